// The Gray–Scott model. Food (x) is fed in everywhere, the catalyst (y) eats it and dies off, and both spread.
kernel void react(global const float2* state, global float2* next, float feed, float kill, float3 mouse) {
    int x = get_global_id(0), y = get_global_id(1), width = get_global_size(0), height = get_global_size(1);
    float2 here = state[y * width + x];
    float2 spread = state[y * width + (x + 1) % width] + state[y * width + (x + width - 1) % width]
                  + state[(y + 1) % height * width + x] + state[(y + height - 1) % height * width + x] - 4.0f * here;
    float eaten = here.x * here.y * here.y;
    here += (float2)(0.2f, 0.1f) * spread + (float2)(feed * (1.0f - here.x) - eaten, eaten - (feed + kill) * here.y);
    if (mouse.z > 0.0f && distance(mouse.xy, (float2)(x, y)) < 4.0f) here = (float2)(0.5f, 0.25f);
    // Subnormal numbers are very slow on a CPU.
    next[y * width + x] = (float2)(here.x, here.y < 1e-9f ? 0.0f : here.y);
}

kernel void shade(global const float2* state, write_only image2d_t dst) {
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    float amount = 3.0f * state[at.y * get_global_size(0) + at.x].y;
    write_imagef(dst, at, (float4)(pow((float3)(amount), (float3)(2.5f, 1.1f, 0.6f)) + 0.05f, 1.0f));
}
