// Reads past the border give the nearest edge pixel.
constant sampler_t EDGE = CLK_NORMALIZED_COORDS_FALSE |
    CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;

// A Gaussian blur along one direction. Across and then down
// makes the 2-D blur, for 2n reads a pixel in place of n × n.
kernel void blur(read_only image2d_t src, write_only image2d_t dst,
                 int2 direction, float sigma) {
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    int radius = ceil(3.0f * sigma);
    float4 sum = 0.0f;
    float total = 0.0f;
    for (int i = -radius; i <= radius; i++) {
        float weight = exp(-0.5f * i * i / (sigma * sigma));
        sum += weight * read_imagef(src, EDGE, at + i * direction);
        total += weight;
    }
    write_imagef(dst, at, sum / total);
}
