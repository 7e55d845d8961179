// Each group counts into local memory, where atomics are cheap, and adds its counts to the whole once.
// The photograph is walked `copies` times, which gives a GPU enough to do.
kernel void histogram(global const uchar4* photo, uint pixels, uint copies, global uint* counts) {
    local uint mine[256];
    int id = get_local_id(0);
    mine[id] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint i = get_global_id(0); i < pixels * copies; i += get_global_size(0)) {
        uint4 colour = convert_uint4(photo[i % pixels]);
        atomic_inc(&mine[(54 * colour.x + 183 * colour.y + 19 * colour.z) >> 8]);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_add(&counts[id], mine[id]);
}
