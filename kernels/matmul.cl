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
// registers. Nothing is loaded just when it is needed: the next tiles are on their way from global memory, and the
// next factors from local memory, while the present ones are multiplied.
#define ACROSS (BN / TN)
#define DOWN (BM / TM)
#define ITEMS (ACROSS * DOWN)
#define LOADS_A (BM * BK / 4 / ITEMS)
#define LOADS_B (BN * BK / 4 / ITEMS)
// How many rows of each tile the whole group loads at once.
#define ROWS_A (ITEMS / (BK / 4))
#define ROWS_B (ITEMS / (BN / 4))
// The tile of `a` is stored turned over, and padded so that turning it does not fight over banks.
#define PITCH_A (BM / 4 + 1)

typedef struct { float4 a[BK][PITCH_A], b[BK][BN / 4]; } Tiles;
// One work-item's share of the next tiles.
typedef struct { float4 a[LOADS_A], b[LOADS_B]; } Share;
// What it multiplies in one step of the sum.
typedef struct { float a[TM], b[TN]; } Factors;

void load_share(Share* share, global const float4* a, global const float4* b, int pitch) {
#pragma unroll
    for (int i = 0; i < LOADS_A; i++) share->a[i] = a[i * ROWS_A * pitch];
#pragma unroll
    for (int i = 0; i < LOADS_B; i++) share->b[i] = b[i * ROWS_B * pitch];
}

void store_share(local Tiles* tiles, const Share* share, uint id) {
#pragma unroll
    for (int i = 0; i < LOADS_A; i++) {
        local float* column = (local float*)tiles->a[id % (BK / 4) * 4] + id / (BK / 4) + i * ROWS_A;
        column[0] = share->a[i].x;
        column[4 * PITCH_A] = share->a[i].y;
        column[8 * PITCH_A] = share->a[i].z;
        column[12 * PITCH_A] = share->a[i].w;
    }
#pragma unroll
    for (int i = 0; i < LOADS_B; i++) tiles->b[id / (BN / 4) + i * ROWS_B][id % (BN / 4)] = share->b[i];
}

void load_factors(Factors* factors, local const Tiles* tiles, int k, uint x, uint y) {
#pragma unroll
    for (int i = 0; i < TM / 4; i++) vstore4(tiles->a[k][i * DOWN + y], i, factors->a);
#pragma unroll
    for (int j = 0; j < TN / 4; j++) vstore4(tiles->b[k][j * ACROSS + x], j, factors->b);
}

// Down one column and up the next, so that each product shares a factor with the one before.
void multiply(float sum[TM][TN], Factors factors) {
#pragma unroll
    for (int j = 0; j < TN; j++)
#pragma unroll
        for (int step = 0; step < TM; step++) {
            int i = j % 2 ? TM - 1 - step : step;
            sum[i][j] += factors.a[i] * factors.b[j];
        }
}

kernel __attribute__((reqd_work_group_size(ITEMS, 1, 1)))
void blocked(global const float* restrict a, global const float* restrict b, global float* restrict c, int n) {
    local Tiles tiles[2];
    uint id = get_local_id(0);
    int pitch = n / 4;
    // 32 neighbouring work-items cover 8 × 4 blocks, which keeps the span of their local reads small.
    uint x = id / 2 % 8 + id / 32 % (ACROSS / 8) * 8, y = id % 2 + id / 16 % 2 * 2 + id / (4 * ACROSS) * 4;
    size_t top = get_group_id(1) * BM, left = get_group_id(0) * (BN / 4);
    global const float4* from_a = (global const float4*)a + (top + id / (BK / 4)) * pitch + id % (BK / 4);
    global const float4* from_b = (global const float4*)b + id / (BN / 4) * pitch + left + id % (BN / 4);

    Share share;
    Factors next;
    load_share(&share, from_a, from_b, pitch);
    store_share(&tiles[0], &share, id);
    barrier(CLK_LOCAL_MEM_FENCE);
    load_factors(&next, &tiles[0], 0, x, y);
    float sum[TM][TN] = { 0 };

#pragma unroll 1
    for (int start = 0, side = 0; start < n; start += BK, side ^= 1) {
        // The last round loads its own tiles again, which costs less than a branch around the loads.
        if (start + BK < n) {
            from_a += BK / 4;
            from_b += BK * pitch;
        }
        load_share(&share, from_a, from_b, pitch);
#pragma unroll
        for (int k = 1; k < BK; k++) {
            Factors factors = next;
            load_factors(&next, &tiles[side], k, x, y);
            multiply(sum, factors);
        }
        store_share(&tiles[side ^ 1], &share, id);
        barrier(CLK_LOCAL_MEM_FENCE);
        Factors last = next;
        load_factors(&next, &tiles[side ^ 1], 0, x, y);
        multiply(sum, last);
    }

#pragma unroll
    for (int i = 0; i < TM; i++) {
        global float* row = c + (top + (i / 4 * DOWN + y) * 4 + i % 4) * n;
#pragma unroll
        for (int j = 0; j < TN / 4; j++) vstore4(vload4(j, sum[i]), left + j * ACROSS + x, row);
    }
}
