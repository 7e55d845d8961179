// One work-item makes each pixel. Change a number, and the picture follows.
kernel void paint(write_only image2d_t dst, float rings) {
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    float2 uv = convert_float2(at) / convert_float2(get_image_dim(dst));
    float wave = 0.5f + 0.5f * cospi(rings * distance(uv, (float2)(0.5f)));
    write_imagef(dst, at, (float4)(uv.x, uv.y, wave, 1.0f));
}
