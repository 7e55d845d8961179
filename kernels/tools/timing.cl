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
