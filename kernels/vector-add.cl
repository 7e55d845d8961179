// Each work-item adds one pair. The global size is rounded up to whole work-groups, so the last few do nothing.
kernel void add(global const float* a, global const float* b, global float* sum, int n) {
    int i = get_global_id(0);
    if (i < n) sum[i] = a[i] + b[i];
}
