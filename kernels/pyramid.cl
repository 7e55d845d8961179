// Reads past the border give the nearest edge pixel.
constant sampler_t EDGE = CLK_NORMALIZED_COORDS_FALSE |
    CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;

// Blurs with the weights 1 2 1, and keeps every second pixel.
kernel void shrink(read_only image2d_t fine, write_only image2d_t coarse) {
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    float4 sum = 0.0f;
    for (int y = -1; y <= 1; y++) {
        for (int x = -1; x <= 1; x++) {
            float weight = (2 - x * x) * (2 - y * y) / 16.0f;
            sum += weight * read_imagef(fine, EDGE, 2 * at + (int2)(x, y));
        }
    }
    write_imagef(coarse, at, sum);
}

// The coarse level at a pixel of the fine one. Odd pixels lie between two.
float4 grown(read_only image2d_t coarse, int2 at) {
    float4 sum = 0.0f;
    for (int y = 0; y <= 1; y++) {
        for (int x = 0; x <= 1; x++) {
            sum += read_imagef(coarse, EDGE, (at + (int2)(x, y)) / 2);
        }
    }
    return sum / 4.0f;
}

// Keeps what shrinking lost.
kernel void split(read_only image2d_t fine, read_only image2d_t coarse, write_only image2d_t detail) {
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    write_imagef(detail, at, read_imagef(fine, EDGE, at) - grown(coarse, at));
}

// Puts it back, stronger or weaker.
kernel void join(read_only image2d_t coarse, read_only image2d_t detail, write_only image2d_t fine, float gain) {
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    write_imagef(fine, at, grown(coarse, at) + gain * read_imagef(detail, EDGE, at));
}
