// This should scale n values, and has a bug. Run the sanitizer to find it.
kernel void scale(global float* out, int n, float factor) {
    int i = get_global_id(0);
    if (i > n) return;
    out[i] = factor * i;
}
