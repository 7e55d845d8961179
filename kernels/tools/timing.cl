// Kernels that the timing loop needs for itself.

// Takes a time that grows with `rounds`, to check the event timer against the wall clock.
kernel void spin(global uint* out, uint rounds) {
    uint x = get_global_id(0) + 1;
    for (uint i = 0; i < rounds; i++) x = (x ^ (x >> 7)) * 2654435761u + i;
    if (x == 0 && rounds > 0) *out = x;
}

// Reads a whole buffer, which pushes all else out of the cache. The buffer holds no zero, so nothing is written.
kernel void evict(global uint4* data) {
    uint4 v = data[get_global_id(0)];
    if ((v.x | v.y | v.z | v.w) == 0) data[0].x = 1;
}

// Tells which size of work-group the driver chooses for a launch that leaves it open.
kernel void tell_group_size(global uint* out) {
    if ((get_global_id(0) | get_global_id(1) | get_global_id(2)) != 0) return;
    for (uint axis = 0; axis < 3; axis++) out[axis] = get_local_size(axis);
}
