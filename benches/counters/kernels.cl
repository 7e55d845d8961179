// Each kernel has a twin in kernels.cu. All take `in` of 8 * N * N floats and `out` of N * N.
#define N 1024

kernel void copy(global const float* in, global float* out) {
    int i = get_global_id(0);
    out[i] = in[i];
}

kernel void shifted(global const float* in, global float* out) {
    int i = get_global_id(0);
    out[i] = in[i + 1];
}

kernel void field(global const float* in, global float* out) {
    int i = get_global_id(0);
    out[i] = in[3 * i];
}

kernel void gather(global const float* in, global float* out) {
    uint i = get_global_id(0);
    out[i] = in[i / 256 * 256 + (i * 2654435761u >> 24)];
}

kernel void naive(global const float* in, global float* out) {
    int x = get_global_id(0), y = get_global_id(1);
    out[x * N + y] = in[y * N + x];
}

kernel void tiled(global const float* in, global float* out) {
    local float tile[32][32];
    int x = get_local_id(0), y = get_local_id(1), left = 32 * get_group_id(0), top = 32 * get_group_id(1);
    for (int k = y; k < 32; k += 8) tile[k][x] = in[(top + k) * N + left + x];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int k = y; k < 32; k += 8) out[(left + k) * N + top + x] = tile[x][k];
}

kernel void padded(global const float* in, global float* out) {
    local float tile[32][33];
    int x = get_local_id(0), y = get_local_id(1), left = 32 * get_group_id(0), top = 32 * get_group_id(1);
    for (int k = y; k < 32; k += 8) tile[k][x] = in[(top + k) * N + left + x];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int k = y; k < 32; k += 8) out[(left + k) * N + top + x] = tile[x][k];
}

kernel void reduce(global const float* in, global float* out, int items) {
    local float sums[256];
    int id = get_local_id(0);
    sums[id] = in[get_global_id(0)];
    for (int step = 1; step < items; step *= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        int at = 2 * step * id;
        if (at < items) sums[at] += sums[at + step];
    }
    if (id == 0) out[get_group_id(0)] = sums[0];
}

kernel void wide(global const float* in, global float* out) {
    local float4 spread[512];
    int id = get_local_id(0), i = get_global_id(0);
    spread[2 * id] = ((global const float4*)in)[i];
    barrier(CLK_LOCAL_MEM_FENCE);
    float4 other = spread[2 * (255 - id)];
    out[i] = other.x + other.y + other.z + other.w;
}

kernel void unaligned(global const float* in, global float* out) {
    int i = get_global_id(0);
    float4 four = vload4(i, in);
    out[i] = four.x + four.y + four.z + four.w;
}
