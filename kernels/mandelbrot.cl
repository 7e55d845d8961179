// Each pixel is a point c, coloured by how soon z → z² + c flies off. Drag to pan, and use the wheel to zoom.
kernel void mandelbrot(write_only image2d_t dst, float centre_x, float centre_y, float span, int rounds, float time) {
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    float2 size = convert_float2(get_image_dim(dst));
    float2 c = (float2)(centre_x, centre_y) + (convert_float2(at) + 0.5f - 0.5f * size) * (span / size.x);
    float2 z = 0.0f;
    int i = 0;
    for (; i < rounds && dot(z, z) < 256.0f; i++) z = (float2)(z.x * z.x - z.y * z.y, 2.0f * z.x * z.y) + c;

    // How far past the bound z landed gives the fraction of a round, which smooths the bands.
    float smooth = sqrt(i + 4.0f - log2(log2(max(dot(z, z), 256.0f))));
    float3 colour = 0.5f + 0.5f * cos(1.1f * smooth + time + (float3)(0.6f, 1.2f, 1.7f));
    write_imagef(dst, at, (float4)(i < rounds ? colour : (float3)(0.0f), 1.0f));
}
