// Turns random numbers into a spinning disc. A position's w is its mass.
kernel void make_disc(global float4* position, global float4* velocity) {
    int i = get_global_id(0);
    float4 random = position[i];
    float radius = 0.05f + random.x, c = cospi(2.0f * random.y), s = sinpi(2.0f * random.y);
    position[i] = (float4)(radius * c, 0.06f * (random.z - 0.5f), radius * s, 1.0f / get_global_size(0));
    velocity[i] = 1.05f * sqrt(random.x / radius) * (float4)(-s, 0.0f, c, 0.0f);
}

// Every body pulls on every other. A group loads the bodies a tile at a time, and each work-item sums for EACH
// bodies, so that one read of local memory serves several pairs.
kernel void attract(global const float4* restrict position, global float4* restrict acceleration, int n, float softening) {
    local float4 tile[GROUP];
    int first = get_global_id(0), stride = get_global_size(0);
    float3 own[EACH], pull[EACH];
    float least = softening * softening;
#pragma unroll
    for (int e = 0; e < EACH; e++) own[e] = position[first + e * stride].xyz, pull[e] = 0.0f;

    for (int start = 0; start < n; start += GROUP) {
        tile[get_local_id(0)] = position[start + get_local_id(0)];
        barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll 32
        for (int j = 0; j < GROUP; j++) {
            float4 other = tile[j];
#pragma unroll
            for (int e = 0; e < EACH; e++) {
                float3 d = other.xyz - own[e];
                float squared = fma(d.x, d.x, fma(d.y, d.y, fma(d.z, d.z, least)));
                // On NVIDIA, native_rsqrt ignores -cl-denorms-are-zero, and is slower for that.
                float near = half_rsqrt(squared);
                pull[e] += near * near * near * other.w * d;
            }
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }

#pragma unroll
    for (int e = 0; e < EACH; e++) acceleration[first + e * stride] = (float4)(pull[e], 0.0f);
}

kernel void advance(global const float4* position, global const float4* acceleration, global float4* velocity,
                    global float4* next, float dt) {
    int i = get_global_id(0);
    velocity[i] += dt * acceleration[i];
    next[i] = position[i] + dt * velocity[i];
}
