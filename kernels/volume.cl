// Marches a ray through a 3-D image that fills the cube from -1 to 1, gathering colour until nothing shines through.
kernel void march(read_only image3d_t density, sampler_t smooth, write_only image2d_t dst,
                  float yaw, float pitch, float away, float level, float opacity, int steps) {
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    float3 from, along;
    camera(yaw, pitch, away, convert_float2(at) + 0.5f, convert_float2(get_image_dim(dst)), &from, &along);

    // Where the ray enters and leaves the cube.
    float3 a = (-1.0f - from) / along, b = (1.0f - from) / along, low = fmin(a, b), high = fmax(a, b);
    float enter = fmax(fmax(low.x, low.y), low.z), leave = fmin(fmin(high.x, high.y), high.z);

    float3 colour = 0.0f;
    float clear = 1.0f, step = (leave - enter) / steps;
    for (int i = 0; i < steps && step > 0.0f && clear > 0.002f; i++) {
        float3 point = from + (enter + (i + 0.5f) * step) * along;
        float excess = fmax(read_imagef(density, smooth, (float4)(0.5f + 0.5f * point, 0.0f)).x - level, 0.0f);
        float taken = 1.0f - exp(-opacity * excess * step);
        colour += clear * taken * (0.55f + 0.45f * point) * dot(point, point) * 1.6f;
        clear *= 1.0f - taken;
    }
    write_imagef(dst, at, (float4)(colour + clear * 0.06f, 1.0f));
}
