// The running sum of one value from each work-item. In each step a work-item adds what stands `reach` to its left.
int group_scan(int value, local int* part) {
    int id = get_local_id(0);
    for (int reach = 1; reach < GROUP; reach *= 2) {
        part[id] = value;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (id >= reach) value += part[id - reach];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    return value;
}

// First, each group scans its own block, and notes the block's total.
kernel void scan_blocks(global const int* steps, global int* sums, global int* totals) {
    local int part[GROUP];
    int sum = group_scan(steps[get_global_id(0)], part);
    sums[get_global_id(0)] = sum;
    if (get_local_id(0) == GROUP - 1) totals[get_group_id(0)] = sum;
}

// Then one group scans the totals: each work-item takes a run of them.
kernel void scan_totals(global int* totals, int blocks) {
    local int part[GROUP];
    int each = (blocks + GROUP - 1) / GROUP, first = get_local_id(0) * each, end = min(first + each, blocks);
    int own = 0;
    for (int i = first; i < end; i++) own += totals[i];
    int sum = group_scan(own, part) - own;
    for (int i = first; i < end; i++) totals[i] = sum += totals[i];
}

// Last, each block adds all that came before it.
kernel void add_totals(global int* sums, global const int* totals) {
    if (get_group_id(0) > 0) sums[get_global_id(0)] += totals[get_group_id(0) - 1];
}
