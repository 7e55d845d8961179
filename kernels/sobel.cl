// Reads past the border give the nearest edge pixel.
constant sampler_t EDGE = CLK_NORMALIZED_COORDS_FALSE |
    CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;

// How steeply the brightness changes at each pixel, from two 3 × 3 differences.
kernel void sobel(read_only image2d_t src, write_only image2d_t dst, float gain, float3 tint) {
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    float2 slope = 0.0f;
    for (int y = -1; y <= 1; y++) {
        for (int x = -1; x <= 1; x++) {
            float light = dot(read_imagef(src, EDGE, at + (int2)(x, y)).xyz, (float3)(0.2126f, 0.7152f, 0.0722f));
            // The middle row or column counts twice.
            slope += light * (float2)(x * (2 - y * y), y * (2 - x * x));
        }
    }
    write_imagef(dst, at, (float4)(gain * length(slope) * tint, 1.0f));
}
