// One step of a bitonic sort. Runs of `run` elements are being merged, up and down by turns, and each work-item
// orders one pair that stands `gap` apart. Step through it by loop round to watch the order appear.
kernel void merge_step(global float* keys, uint run, uint gap) {
    uint pair = get_global_id(0);
    uint low = 2 * pair - (pair & (gap - 1)), high = low + gap;
    float a = keys[low], b = keys[high];
    if ((a > b) == ((low & run) == 0)) {
        keys[low] = b;
        keys[high] = a;
    }
}
