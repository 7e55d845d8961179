// A lit ball, with a bug: part of it is NaN. Click "Why?" below it.
float shine(float3 normal, float3 light, float gloss) {
    float along = dot(normal, light);
    float3 mirrored = 2.0f * along * normal - light;
    return pow(mirrored.z, gloss);
}

kernel void ball(write_only image2d_t dst, float gloss) {
    int x = get_global_id(0), y = get_global_id(1);
    float2 p = ((float2)(x, y) - 127.5f) / 110.0f;
    float3 colour = 0.1f;
    if (length(p) < 1.0f) {
        float z = sqrt(1.0f - dot(p, p));
        float3 normal = (float3)(p, z);
        float3 light = (float3)(-0.36f, -0.48f, 0.8f);
        float lit = max(dot(normal, light), 0.0f);
        colour = lit * (float3)(0.1f, 0.5f, 0.9f);
        colour += shine(normal, light, gloss);
    }
    write_imagef(dst, (int2)(x, y), (float4)(colour, 1.0f));
}
