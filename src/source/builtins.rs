//! OpenCL C's own names, for highlighting and completion. `T` stands for any scalar or vector type that suits.

pub const KEYWORDS: &str = "\
    kernel global local constant private read_only write_only read_write const restrict volatile static inline \
    extern typedef struct union enum sizeof if else for while do switch case default break continue return \
    goto unsigned signed true false";

pub const OTHER_TYPES: &str =
    "void bool size_t ptrdiff_t intptr_t uintptr_t event_t sampler_t image1d_t image2d_t image3d_t";

pub const CONSTANTS: &str = "\
    CLK_LOCAL_MEM_FENCE CLK_GLOBAL_MEM_FENCE CLK_NORMALIZED_COORDS_TRUE CLK_NORMALIZED_COORDS_FALSE \
    CLK_ADDRESS_NONE CLK_ADDRESS_CLAMP CLK_ADDRESS_CLAMP_TO_EDGE CLK_ADDRESS_REPEAT \
    CLK_ADDRESS_MIRRORED_REPEAT CLK_FILTER_NEAREST CLK_FILTER_LINEAR M_PI_F M_E_F M_SQRT2_F INFINITY NAN \
    FLT_MAX FLT_MIN FLT_EPSILON INT_MAX INT_MIN UINT_MAX reqd_work_group_size";

/// Functions that share a form: their result, their names, and their arguments.
const FAMILIES: &[(&str, &str, &str)] = &[
    (
        "size_t",
        "get_global_id get_global_size get_global_offset get_local_id get_local_size get_group_id get_num_groups",
        "uint axis",
    ),
    ("uint", "get_work_dim", ""),
    (
        "void",
        "barrier mem_fence read_mem_fence write_mem_fence",
        "cl_mem_fence_flags flags",
    ),
    (
        "T",
        "abs acos acosh acospi asin asinh asinpi atan atanh atanpi cbrt ceil clz cos cosh cospi degrees erf erfc \
         exp exp2 exp10 expm1 fabs floor lgamma log log2 log10 log1p logb normalize fast_normalize popcount radians \
         rint round rsqrt sign sin sinh sinpi sqrt tan tanh tanpi tgamma trunc native_cos native_exp native_exp2 \
         native_log native_log2 native_recip native_rsqrt native_sin native_sqrt native_tan",
        "T x",
    ),
    (
        "T",
        "abs_diff add_sat sub_sat copysign cross fdim fmax fmin fmod hadd hypot max min mul24 mul_hi native_divide \
         native_powr nextafter pow powr remainder rotate",
        "T x, T y",
    ),
    ("T", "atan2 atan2pi", "T y, T x"),
    ("T", "pown rootn ldexp", "T x, int n"),
    ("T", "fma mad mad24 mad_hi mad_sat", "T a, T b, T addend"),
    ("T", "select bitselect", "T if_false, T if_true, mask"),
    ("T", "clamp", "T x, T low, T high"),
    ("T", "mix", "T x, T y, T part_of_y"),
    ("T", "step", "T edge, T x"),
    ("T", "smoothstep", "T low, T high, T x"),
    ("T", "fract modf", "T x, T* whole"),
    ("T", "sincos", "T x, T* cosine"),
    ("T", "shuffle", "T x, mask"),
    ("float", "dot distance fast_distance", "T p, T q"),
    ("float", "length fast_length", "T p"),
    (
        "int",
        "any all isfinite isinf isnan isnormal signbit",
        "T x",
    ),
    (
        "T",
        "atomic_add atomic_sub atomic_min atomic_max atomic_and atomic_or atomic_xor atomic_xchg",
        "volatile T* at, T value",
    ),
    ("T", "atomic_inc atomic_dec", "volatile T* at"),
    ("T", "atomic_cmpxchg", "volatile T* at, T expected, T value"),
    (
        "T",
        "vload2 vload3 vload4 vload8 vload16 vload_half",
        "size_t offset, const scalar* from",
    ),
    (
        "void",
        "vstore2 vstore3 vstore4 vstore8 vstore16 vstore_half",
        "T value, size_t offset, scalar* to",
    ),
    (
        "T",
        "convert_float convert_float2 convert_float4 convert_int convert_int2 convert_int4 convert_uint4 \
         convert_uchar4_sat as_float as_int as_uint",
        "x",
    ),
    (
        "float4",
        "read_imagef",
        "image, sampler_t sampler, position",
    ),
    ("int4", "read_imagei", "image, sampler_t sampler, position"),
    (
        "uint4",
        "read_imageui",
        "image, sampler_t sampler, position",
    ),
    ("void", "write_imagef", "image, position, float4 colour"),
    ("void", "write_imagei", "image, position, int4 colour"),
    ("void", "write_imageui", "image, position, uint4 colour"),
    (
        "int",
        "get_image_width get_image_height get_image_depth",
        "image",
    ),
    ("int2", "get_image_dim", "image2d_t image"),
    (
        "event_t",
        "async_work_group_copy",
        "T* to, const T* from, size_t count, event_t event",
    ),
    ("void", "wait_group_events", "int count, event_t* events"),
    ("int", "printf", "constant char* format, ..."),
];

pub fn functions() -> impl Iterator<Item = &'static str> {
    FAMILIES
        .iter()
        .flat_map(|(_, names, _)| names.split_whitespace())
}

pub fn signature(name: &str) -> Option<String> {
    let (result, _, args) = FAMILIES
        .iter()
        .find(|(_, names, _)| names.split_whitespace().any(|known| known == name))?;
    Some(format!("{result} {name}({args})"))
}
