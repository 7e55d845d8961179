// Two reads and a write for every two operations: its speed is the memory's.
// A float4 for each work-item keeps more bytes in flight than a float would.
kernel void triad(global float4* restrict a, global const float4* restrict b, global const float4* restrict c,
                  float scale) {
    size_t i = get_global_id(0);
    a[i] = b[i] + scale * c[i];
}
