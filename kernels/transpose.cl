// Reading rows and writing columns would scatter the writes. So a group reads a tile by rows into local memory, and
// writes it out by rows of the result. Each work-item turns a block of 4 × 4 over in its registers, so that every
// access moves four floats.
#define BLOCKS (TILE / 4)

kernel void transpose(global const float* restrict src, global float* restrict dst, int n) {
    // Each block's place in its row is mixed with the row's number, by ^, so that a column crosses all the banks.
    local float4 tile[TILE][BLOCKS];
    int x = get_local_id(0), pitch = n / 4;
    // Groups that run at the same time write along a row of the result, which memory takes faster.
    size_t top = get_group_id(0) * TILE, left = get_group_id(1) * TILE;
    global const float4* from = (global const float4*)&src[top * n + left];
    global float4* to = (global float4*)&dst[left * n + top];

    for (int y = get_local_id(1); y < BLOCKS; y += ROWS) {
        global const float4* block = from + 4 * y * pitch + x;
        float4 a = block[0], b = block[pitch], c = block[2 * pitch], d = block[3 * pitch];
        tile[4 * x][x ^ y] = (float4)(a.x, b.x, c.x, d.x);
        tile[4 * x + 1][x ^ y] = (float4)(a.y, b.y, c.y, d.y);
        tile[4 * x + 2][x ^ y] = (float4)(a.z, b.z, c.z, d.z);
        tile[4 * x + 3][x ^ y] = (float4)(a.w, b.w, c.w, d.w);
    }
    barrier(CLK_LOCAL_MEM_FENCE);

#pragma unroll
    for (int down = 0; down < TILE; down += ROWS) {
        int y = down + get_local_id(1);
        to[y * pitch + x] = tile[y][x ^ y / 4];
    }
}
