// What `clpad devices --test` runs.

#ifdef WITH_IMAGE
kernel void test(global float* out, read_only image2d_t image) {
    int i = get_global_id(0);
    sampler_t nearest = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_NONE | CLK_FILTER_NEAREST;
    out[i] = read_imagef(image, nearest, (int2)(i % 8, i / 8)).y;
}
#else
kernel void test(global float* out) {
    int i = get_global_id(0);
    out[i] = 4 * i + 1;
}
#endif
