// Reads past the border give the nearest edge pixel.
constant sampler_t EDGE = CLK_NORMALIZED_COORDS_FALSE |
    CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;

// Sharpens a one-channel float image. A LUMINANCE pixel reads as (v, v, v, 1), and takes its value from x when
// written. Where a device lacks the format, clpad keeps the image as RGBA, and the kernel cannot tell.
kernel void sharpen(read_only image2d_t src, write_only image2d_t dst, float amount, int zoom) {
    int2 at = (int2)(get_global_id(0), get_global_id(1)), from = at / zoom;
    float mean = 0.0f;
    for (int y = -1; y <= 1; y++)
        for (int x = -1; x <= 1; x++) mean += read_imagef(src, EDGE, from + (int2)(x, y)).y / 9.0f;
    float value = read_imagef(src, EDGE, from).x;
    write_imagef(dst, at, (float4)(value + amount * (value - mean)));
}
