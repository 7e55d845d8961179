// Reading rows and writing columns would scatter the writes. So a group reads a tile by rows into local memory, and
// writes it out by rows of the result. The spare column puts each row of the tile in another bank.
kernel void transpose(global const float* restrict src, global float* restrict dst, int n) {
    local float tile[TILE][TILE + 1];
    int x = get_local_id(0), y = get_local_id(1);
    size_t left = get_group_id(0) * TILE, top = get_group_id(1) * TILE;
    for (int k = 0; k < TILE; k += ROWS) tile[y + k][x] = src[(top + y + k) * n + left + x];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int k = 0; k < TILE; k += ROWS) dst[(left + y + k) * n + top + x] = tile[x][y + k];
}
