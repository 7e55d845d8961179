// Every construct of OpenCL C 1.2, and the extensions that all compilers take. Each one adds to `out`.
#define PASTE(a, b) a##b
#define VECTOR(type, lanes) PASTE(type, lanes)
#define TEXT(x) #x
#define LANES 4
#define COLOURS(entry) entry(RED) entry(GREEN) entry(BLUE)
#define CONSTANT(name) COLOUR_##name,

typedef VECTOR(float, LANES) Quad;
typedef float Lanes2 __attribute__((ext_vector_type(2)));
typedef int Row[3], *Cursor;
typedef enum Colour { COLOURS(CONSTANT) COLOUR_COUNT = 1 << 3 } Colour;
struct Node;

typedef struct __attribute__((packed)) Node {
    char tag;
    union { uint bits; float value; };
    struct { short low, high; } range[2];
} Node;

constant int TABLE[2][3] = { { 1, 2, 3 }, [1] = { [2] = 6 } };
constant char NAME[] = "two " TEXT(pieces) "\n";
_Static_assert(sizeof(Row) == 3 * sizeof(int), "a row holds three");

static inline int __attribute__((overloadable)) weigh(int x) { return 2 * x; }
static inline int __attribute__((overloadable)) weigh(float x) { return (int)(3.f * x); }
int sum(const Row *rows, unsigned long int count);

int sum(const Row *rows, unsigned long int count) {
    int total = 0;
    while (count--) total += rows[count][0] - -(*rows)[1];
    return total;
}

int control(int n) {
    int steps = 0;
#pragma unroll LANES
    for (int i = 0, j = 8; i < j; i++, --j) {
        if (i == 1) continue;
        else if (i & 2) steps ^= i << 2;
        else if (n) if (j > 7) steps |= 64; else steps += 7;
    }
    do steps++; while (steps % 5);
    switch (n) {
    case COLOUR_RED:
    case COLOUR_GREEN: steps *= 3;
    default: steps -= 1; break;
    }
again:
    if (++n < 4) goto again;
    for (;;) { ; break; }
    return n > 3 && !(steps < 0) ? steps : ~steps;
}

kernel __attribute__((vec_type_hint(int))) void k(__global int *restrict out) {
    Row rows[2] = { { 1, 2, 3 }, { 4, 5, 6 } };
    int (*first)[3] = &rows[0];
    Cursor cursor = *first;
    Node node = { .tag = 'a', .range[1].high = 9 };
    Node *pointer = &node;
    Quad quad = (Quad)(1.5f, (float2)(2, 0x1p2f), .5e1f);
    Lanes2 pair = (Lanes2)(1.0f, 2.0f);
    __typeof__(quad.s0) lane = quad.wzyx.lo.y + (float4)(1, 2, 3, 4).z + pair.y;
    local int shared[4];

    pointer->value = 1.0f;
    shared[0] = TABLE[1][2];
    out[0] = sum(rows, 2) + cursor[2] + shared[0];
    out[1] = control(0) + control(COLOUR_BLUE) + COLOUR_COUNT;
    out[2] = weigh(2) + weigh(lane) + (int)M_PI_F;
    out[3] = (node.bits >> 23) + pointer->range[1].high + sizeof node + sizeof(struct Node) + vec_step(float3);
    out[4] = NAME[4] + __LINE__ + ((struct { int a, b; }){ 1, 2 }).b;
    out[5] = ({ int Quad = 3; Quad * Quad; }) + _Generic(lane, float: 1, default: 2);
    out[6] = __builtin_offsetof(Node, range[1].low) + (0xe + 1, 017) + as_int(quad.x) % 7;
#if defined(__OPENCL_VERSION__) && __OPENCL_VERSION__ >= CL_VERSION_1_1 && true
    out[7] = 1;
#elif defined cl_no_such_extension
    out[7] = 2;
#else
    out[7] = 3;
#endif
}
