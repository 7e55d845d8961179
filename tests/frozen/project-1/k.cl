typedef struct { float gain; int taps; } Options;

kernel void step_up(global const REAL* ping, global REAL* pong, global int* changed, local int* tile, Options options,
                    int k) {
    int i = get_global_id(0);
    tile[get_local_id(0)] = k;
    pong[i] = ping[i] + options.gain;
    if (tile[get_local_id(0)] < options.taps) *changed = 1;
}

kernel void shade(read_only image2d_t src, write_only image2d_t dst, sampler_t nearest, float3 tint) {
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    write_imagef(dst, at, (float4)(tint * read_imagef(src, nearest, at).xyz, TILE / TILE));
}
