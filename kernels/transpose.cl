// Reading rows and writing columns would scatter the writes. So a group reads a tile by rows into local memory, and
// writes it out by rows of the result. The spare column puts each row of the tile in another bank.
//
// A work-item moves four floats at once. With 8 work-items across, 32 neighbours cover 4 rows and all 32 banks.
#define ACROSS (TILE < 32 ? TILE / 4 : 8)
#if ROWS > TILE
#error "a work-group must not be higher than its tile"
#endif

kernel void transpose(global const float* restrict src, global float* restrict dst, int n) {
    local float tile[TILE][TILE + 1];
    // Groups that run at the same time write along a row of the result, which memory takes faster.
    size_t top = get_group_id(0) * TILE, left = get_group_id(1) * TILE;

#pragma unroll
    for (int down = 0; down < TILE; down += ROWS)
#pragma unroll
        for (int across = 0; across < TILE; across += 4 * ACROSS) {
            int x = across + 4 * get_local_id(0), y = down + get_local_id(1);
            float4 four = *(global const float4*)&src[(top + y) * n + left + x];
            vstore4(four, 0, &tile[y][x]);
        }
    barrier(CLK_LOCAL_MEM_FENCE);

#pragma unroll
    for (int down = 0; down < TILE; down += ROWS)
#pragma unroll
        for (int across = 0; across < TILE; across += 4 * ACROSS) {
            int x = across + 4 * get_local_id(0), y = down + get_local_id(1);
            float4 four = (float4)(tile[x][y], tile[x + 1][y], tile[x + 2][y], tile[x + 3][y]);
            *(global float4*)&dst[(left + y) * n + top + x] = four;
        }
}
