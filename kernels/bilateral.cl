// Reads past the border give the nearest edge pixel.
constant sampler_t EDGE = CLK_NORMALIZED_COORDS_FALSE |
    CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;

// A blur that keeps edges: a neighbour counts for less the further away it is, and the more its colour differs.
kernel void bilateral(read_only image2d_t src, write_only image2d_t dst, int radius, float tolerance) {
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    float4 centre = read_imagef(src, EDGE, at), sum = 0.0f;
    float total = 0.0f;
    for (int y = -radius; y <= radius; y++) {
        for (int x = -radius; x <= radius; x++) {
            float4 colour = read_imagef(src, EDGE, at + (int2)(x, y));
            float4 apart = (colour - centre) / tolerance;
            float weight = exp(-2.0f * (x * x + y * y) / (radius * radius) - 0.5f * dot(apart, apart));
            sum += weight * colour;
            total += weight;
        }
    }
    write_imagef(dst, at, sum / total);
}
