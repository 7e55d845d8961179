// Copies a picture into a larger one, each pixel as a square.
kernel void enlarge(read_only image2d_t photo, write_only image2d_t src, int zoom) {
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    sampler_t nearest = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_NONE | CLK_FILTER_NEAREST;
    write_imagef(src, at, read_imagef(photo, nearest, at / zoom));
}
