// c = a × b for square matrices stored by rows, three ways. Each reuses what it loads more than the one before.

// Every product costs two loads from global memory.
kernel void naive(global const float* a, global const float* b, global float* c, int n) {
    int column = get_global_id(0), row = get_global_id(1);
    float sum = 0.0f;
    for (int k = 0; k < n; k++) sum += a[row * n + k] * b[k * n + column];
    c[row * n + column] = sum;
}

// A group shares a tile of each matrix in local memory, so each global load serves 16 products.
kernel void tiled(global const float* a, global const float* b, global float* c, int n) {
    local float tile_a[16][16], tile_b[16][16];
    int x = get_local_id(0), y = get_local_id(1), column = get_global_id(0), row = get_global_id(1);
    float sum = 0.0f;
    for (int start = 0; start < n; start += 16) {
        tile_a[y][x] = a[row * n + start + x];
        tile_b[y][x] = b[(start + y) * n + column];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int k = 0; k < 16; k++) sum += tile_a[y][k] * tile_b[k][x];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    c[row * n + column] = sum;
}

// A group makes BM × BN results, BK steps of the sum at a time, and each work-item keeps TM × TN of them in
// registers. While one pair of tiles is used, the next is on its way from global memory.
#define ACROSS (BN / TN)
#define DOWN (BM / TM)
#define ITEMS (ACROSS * DOWN)
#define LOADS_A (BM * BK / 4 / ITEMS)
#define LOADS_B (BN * BK / 4 / ITEMS)
// The tile of `a` is stored turned over, and padded so that turning it does not fight over banks.
#define PITCH_A (BM / 4 + 1)

kernel __attribute__((reqd_work_group_size(ITEMS, 1, 1)))
void blocked(global const float* restrict a, global const float* restrict b, global float* restrict c, int n) {
    local float4 tile_a[2][BK][PITCH_A], tile_b[2][BK][BN / 4];
    int id = get_local_id(0), pitch = n / 4;
    // 32 neighbouring work-items cover 8 × 4 blocks, which keeps the span of their local reads small.
    int x = id % 8 + id / 32 % (ACROSS / 8) * 8, y = id / 8 % 4 + id / (4 * ACROSS) * 4;
    global const float4* rows = (global const float4*)a + get_group_id(1) * BM * pitch;
    global const float4* columns = (global const float4*)b + get_group_id(0) * (BN / 4);

    float4 sum[TM][TN / 4], next_a[LOADS_A], next_b[LOADS_B];
#pragma unroll
    for (int i = 0; i < TM * TN / 4; i++) sum[i / (TN / 4)][i % (TN / 4)] = 0.0f;

    // The round before the first only loads.
    for (int start = -BK, side = 1; start < n; start += BK, side ^= 1) {
        int ahead = min(start + BK, n - BK);
#pragma unroll
        for (int i = 0, at = id; i < LOADS_A; i++, at += ITEMS)
            next_a[i] = rows[at / (BK / 4) * pitch + ahead / 4 + at % (BK / 4)];
#pragma unroll
        for (int i = 0, at = id; i < LOADS_B; i++, at += ITEMS)
            next_b[i] = columns[(ahead + at / (BN / 4)) * pitch + at % (BN / 4)];

        if (start >= 0) {
#pragma unroll
            for (int k = 0; k < BK; k++) {
#pragma unroll
                for (int i = 0; i < TM / 4; i++) {
                    float4 left = tile_a[side][k][i * DOWN + y];
#pragma unroll
                    for (int j = 0; j < TN / 4; j++) {
                        float4 right = tile_b[side][k][j * ACROSS + x];
                        sum[4 * i][j] += left.x * right;
                        sum[4 * i + 1][j] += left.y * right;
                        sum[4 * i + 2][j] += left.z * right;
                        sum[4 * i + 3][j] += left.w * right;
                    }
                }
            }
        }

#pragma unroll
        for (int i = 0, at = id; i < LOADS_A; i++, at += ITEMS) {
            local float* column = (local float*)tile_a[side ^ 1][at % (BK / 4) * 4] + at / (BK / 4);
            column[0] = next_a[i].x;
            column[4 * PITCH_A] = next_a[i].y;
            column[8 * PITCH_A] = next_a[i].z;
            column[12 * PITCH_A] = next_a[i].w;
        }
#pragma unroll
        for (int i = 0, at = id; i < LOADS_B; i++, at += ITEMS)
            tile_b[side ^ 1][at / (BN / 4)][at % (BN / 4)] = next_b[i];
        barrier(CLK_LOCAL_MEM_FENCE);
    }

    global float4* out = (global float4*)c + get_group_id(1) * BM * pitch + get_group_id(0) * (BN / 4);
#pragma unroll
    for (int i = 0; i < TM; i++)
#pragma unroll
        for (int j = 0; j < TN / 4; j++) out[((i / 4 * DOWN + y) * 4 + i % 4) * pitch + j * ACROSS + x] = sum[i][j];
}
