// Adds up one value from each work-item of the group, by halving in local memory.
float group_sum(float value, local float* part) {
    int id = get_local_id(0);
    part[id] = value;
    for (int rest = GROUP / 2; rest > 0; rest /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (id < rest) part[id] += part[id + rest];
    }
    return id == 0 ? part[0] : 0.0f;
}

// Each group sums one stretch. Neighbouring work-items read neighbouring elements, so the reads merge.
kernel void partial_sums(global const float4* restrict values, global float* restrict partial) {
    local float part[GROUP];
    global const float4* mine = values + get_group_id(0) * (GROUP * EACH) + get_local_id(0);
    float4 sum = 0.0f;
    for (int k = 0; k < EACH; k++) sum += mine[k * GROUP];
    float all = group_sum((sum.x + sum.y) + (sum.z + sum.w), part);
    if (get_local_id(0) == 0) partial[get_group_id(0)] = all;
}

// One group sums what is left.
kernel void total_sum(global const float* partial, int groups, global float* total) {
    local float part[GROUP];
    float sum = 0.0f;
    for (int i = get_local_id(0); i < groups; i += GROUP) sum += partial[i];
    float all = group_sum(sum, part);
    if (get_local_id(0) == 0) *total = all;
}
