// The kernels of `clpad peak`. Each writes only on a condition that never holds, which keeps the compiler from
// dropping the work and adds no traffic.

// A GPU spreads scalars over its lanes by itself, and a CPU driver may need vectors to fill its own.
#if GPU
#define WIDE(type) type
#define FIRST(value) (value)
#else
#define WIDE(type) type##16
#define FIRST(value) (value.s0 + value.s1 + value.s2 + value.s3 + value.s4 + value.s5 + value.s6 + value.s7 \
                      + value.s8 + value.s9 + value.sa + value.sb + value.sc + value.sd + value.se + value.sf)
#endif

// Work-items read side by side, 16 times over.
kernel void read_together(global const float4* restrict data, global float* out) {
    data += get_group_id(0) * get_local_size(0) * 16 + get_local_id(0);
    float4 sum = 0.0f;
#pragma unroll
    for (int k = 0; k < 16; k++) sum += data[k * get_local_size(0)];
    if (sum.x + sum.y + sum.z + sum.w < 0.0f) *out = 1.0f;
}

// Each work-item reads a run of its own, which suits a CPU's prefetcher.
kernel void read_alone(global const float16* restrict data, global float* out) {
    data += get_global_id(0) * 256;
    float16 sum = 0.0f;
    for (int k = 0; k < 256; k++) sum += data[k];
    if (any(sum < 0.0f)) *out = 1.0f;
}

// Six chains of multiply-adds that do not wait for each other: 6 × 64 × 2 operations a lane in each round.
#define SIX a = a * m + m, b = b * m + m, c = c * m + m, d = d * m + m, e = e * m + m, f = f * m + m;
#define EIGHT(x) x x x x x x x x
#define CHAINS(name, type, wide, first) \
    kernel void name(global float* out, int rounds, float factor, global const float* data) { \
        wide m = (wide)((type)factor), k = (wide)((type)data[0]); \
        wide a = k + (wide)((type)get_local_id(0)), b = a + k, c = b + k, d = c + k, e = d + k, f = e + k; \
        SPREAD(a, wide, type) SPREAD(b, wide, type) SPREAD(c, wide, type) \
        SPREAD(d, wide, type) SPREAD(e, wide, type) SPREAD(f, wide, type) \
        for (int i = 0; i < rounds; i++) { EIGHT(EIGHT(SIX)) } \
        wide all = a + b + c + d + e + f; \
        if (first(all) == (type)-12345) *out = 1.0f; \
    }

// Lanes that held the same value could be folded into one.
#if GPU
#define SPREAD(x, wide, type)
#else
#define SPREAD(x, wide, type) x += (wide)(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
#endif

CHAINS(single, float, WIDE(float), FIRST)

// A linear chain of integers can be solved ahead of time, so each one multiplies by its neighbour.
#undef SIX
#define SIX a = a * b + k, b = b * c + k, c = c * d + k, d = d * e + k, e = e * f + k, f = f * a + k;
CHAINS(integer, uint, WIDE(uint), FIRST)
#undef SIX
#define SIX a = a * m + m, b = b * m + m, c = c * m + m, d = d * m + m, e = e * m + m, f = f * m + m;

#if FP64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
CHAINS(doubles, double, WIDE(double), FIRST)
#endif

#if FP16
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#if GPU
// GPUs work on halves in pairs.
#undef SPREAD
#define SPREAD(x, wide, type) x.y += (half)1;
#define BOTH(value) (value.x + value.y)
CHAINS(halves, half, half2, BOTH)
#else
CHAINS(halves, half, half16, FIRST)
#endif
#endif
