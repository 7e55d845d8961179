// What every rewritten kernel begins with, before `recorder.cl` or `profiler.cl`.

#if __OPENCL_C_VERSION__ >= 120
#define CLPAD_STATIC static
#else
#define CLPAD_STATIC
#endif
#define CLPAD_CALL CLPAD_STATIC __attribute__((noinline))
// For a function that may be given a local array's address. If it were static, the compiler could move that address
// into it, and PoCL crashes on a function that is not inlined and names a local array.
#define CLPAD_EXTERN_CALL __attribute__((noinline))
#define CLPAD_OVERLOAD __attribute__((overloadable))

#if __OPENCL_C_VERSION__ == 200 || (__OPENCL_C_VERSION__ > 200 && defined(__opencl_c_generic_address_space))
// Addresses are then compared in the generic space, since a pointer no longer tells its own.
#define CLPAD_HAS_GENERIC 1
#define CLPAD_FLAT(space)
#else
#define CLPAD_HAS_GENERIC 0
#define CLPAD_FLAT(space) space
#endif

// Intel's CPU runtime passes wrong values to functions that are not inlined, when it runs work-items as SIMD lanes.
#ifdef cl_intel_vec_len_hint
#define CLPAD_ONE_LANE __attribute__((intel_vec_len_hint(1)))
#else
#define CLPAD_ONE_LANE
#endif

#define CLPAD_NONE 0xffffffffu

// What an access does. One with a sampler may lie outside its image.
enum { CLPAD_READS = 1, CLPAD_WRITES = 2, CLPAD_SAMPLES = 4 };
// Added to that for an access to some lanes of a vector: how many bytes it leaves alone at each end.
#define CLPAD_SPARES(before, after) ((before) << 8 | (after) << 16)
#define CLPAD_SPARED_BEFORE(use) ((use) >> 8 & 0xff)
#define CLPAD_SPARED_AFTER(use) ((use) >> 16)

// Defines `clpad_pixel` for each type of coordinates. It passes them on as an `int3`, which may hold floats' bits.
#define CLPAD_COORDINATES(type, as_int3, is_float) \
    CLPAD_STATIC CLPAD_OVERLOAD bool clpad_pixel(CLPAD_SELF, uint site, uint region, uint use, type at) { \
        return clpad_allows_pixel(c, site, region, use, as_int3, is_float); \
    }
#define CLPAD_ALL_COORDINATES \
    CLPAD_COORDINATES(int, (int3)(at, 0, 0), false) \
    CLPAD_COORDINATES(uint, (int3)((int)at, 0, 0), false) \
    CLPAD_COORDINATES(long, (int3)((int)at, 0, 0), false) \
    CLPAD_COORDINATES(ulong, (int3)((int)at, 0, 0), false) \
    CLPAD_COORDINATES(int2, (int3)(at, 0), false) \
    CLPAD_COORDINATES(int4, at.xyz, false) \
    CLPAD_COORDINATES(float, (int3)(as_int(at), 0, 0), true) \
    CLPAD_COORDINATES(float2, (int3)(as_int2(at), 0), true) \
    CLPAD_COORDINATES(float4, as_int4(at).xyz, true)

#define CLPAD_SELF __private clpad_state* c
