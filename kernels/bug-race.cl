// This should reverse each block of 64 values, and has a bug. Run the sanitizer to find it.
kernel void reverse(global const float* src, global float* dst) {
    local float block[64];
    int id = get_local_id(0);
    block[id] = src[get_global_id(0)];
    dst[get_global_id(0)] = block[63 - id];
}
