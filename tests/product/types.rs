//! Every type that a kernel can take has its meaning, or a warning that says why not.

use crate::support::*;
use serde_json::{Value, json};

fn with_source(source: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("k.cl", source);
    sandbox
}

/// Runs `k.cl` without a warning, and gives the numbers in `out`.
#[track_caller]
fn output(sandbox: &Sandbox, flags: &str) -> Vec<f64> {
    let result = sandbox.clpad(0, &format!("run k.cl {flags} --save out=out.txt"));
    assert_eq!(warnings(&result), "");
    let text = sandbox.read("out.txt");
    text.split_whitespace()
        .map(|number| number.parse().unwrap())
        .collect()
}

fn warnings(result: &Value) -> String {
    let all = result["warnings"].as_array().into_iter().flatten();
    all.filter(|warning| warning["severity"] == "warning")
        .map(|warning| format!("{}: {}\n", warning["line"], warning["message"]))
        .collect()
}

fn argument_types(sandbox: &Sandbox, flags: &str) -> Value {
    let result = sandbox.clpad(0, &format!("inspect k.cl {flags}"));
    assert_eq!(warnings(&result), "", "{flags}");
    elements(&result["kernels"][0]["args"])
        .iter()
        .map(|arg| arg["type"].clone())
        .collect()
}

#[test]
fn atomics_are_the_numbers_that_they_hold() {
    let sandbox = with_source(
        "typedef atomic_uint Counter;
        typedef struct { atomic_flag lock; Counter hits[2]; atomic_float sum; } Cell;
        kernel void k(global atomic_int* out, volatile global Counter* counts, global Cell* cells) {
            atomic_fetch_add_explicit(out, (int)get_global_id(0), memory_order_relaxed, memory_scope_device);
        }",
    )
    .with_intel();
    for device in ["pocl", "intel"] {
        let flags = format!("-d {device} --options -cl-std=CL3.0");
        assert_eq!(
            argument_types(&sandbox, &flags),
            json!(["int*", "uint*", "Cell*"])
        );
        assert_eq!(
            output(&sandbox, &format!("{flags} --global 100 --arg out=zeros:1")),
            [4950.0]
        );
    }
}

#[test]
fn typedefs_of_enums_arrays_and_pointers_resolve_on_every_driver() {
    let sandbox = with_source(
        "typedef enum { LOW = -1, HIGH } Level;
        typedef enum __attribute__((packed)) { SMALL = 200 } Small;
        enum Mask { TOP = 0x80000000 };
        typedef float Row[3];
        typedef global const Row* Rows;
        typedef float4 __attribute__((aligned(16))) Colour;
        kernel void k(Level level, global Small* small, global enum Mask* masks, Rows rows,
                      global short grid[][2][4], global Row flat, global bool* flags, constant Colour (*pairs)[2]) {}",
    )
    .with_intel()
    .with_mesa();
    let expected = json!([
        "int",
        "uchar*",
        "uint*",
        "float[3]*",
        "short[2][4]*",
        "float*",
        "uchar*",
        "float4[2]*"
    ]);
    for device in ["pocl", "intel", "rusticl", "clover", "oclgrind"] {
        assert_eq!(
            argument_types(&sandbox, &format!("-d {device}")),
            expected,
            "{device}"
        );
    }
}

const MODES: &str = "
    #define FIRST 4
    typedef enum { ADD = FIRST, MIX = 2 * ADD, NONE = -1 } Mode;
    typedef struct { bool on; Mode modes[2]; } Step;
    kernel void k(Mode mode, global const Step* steps, global int* out) {
        Step step = steps[get_global_id(0)];
        out[get_global_id(0)] = step.on ? 100 * mode + 10 * step.modes[0] + step.modes[1] : 0;
    }";

fn modes_with_table(table: &str) -> Sandbox {
    let sandbox = with_source(MODES);
    sandbox.write("steps.csv", format!("on,modes[0],modes[1]\n{table}"));
    sandbox
}

#[test]
fn enums_and_bools_take_their_names_in_flags_and_tables() {
    let sandbox = modes_with_table("true,ADD,MIX\nfalse,ADD,ADD\n1,3,NONE\n");
    assert_eq!(
        output(&sandbox, "--arg steps=steps.csv --arg mode=MIX"),
        [848.0, 0.0, 829.0]
    );
    assert_eq!(
        output(&sandbox, "--arg steps=steps.csv --arg 'mode=ADD | MIX'")[0],
        1248.0
    );
}

#[test]
fn enums_take_their_names_in_lists_fills_and_checks() {
    let sandbox = with_source(&format!(
        "{MODES}\nkernel void pick(global Mode* picked) {{ picked[1] = NONE; }}"
    ));
    sandbox.write(
        "clpad.toml",
        "program.sources = 'k.cl'
        buffers = { steps.init = [1, 'MIX', 'ADD'], out.shape = [1], picked.shape = [2] }
        passes = [
            { kernel = 'k', global = [1], args.mode = 'ADD' },
            { fill.picked = 'MIX' },
            { kernel = 'pick', global = [1] },
        ]
        checks = [{ output = 'out', expected = [484] }, { output = 'picked', expected = ['MIX', 'NONE'] }]",
    );
    assert_eq!(elements(&sandbox.clpad(0, "run .")["checks"]).len(), 2);
}

#[test]
fn a_misspelt_constant_gets_a_suggestion() {
    let failed = modes_with_table("1,1,1\n").fails(
        2,
        "run k.cl --arg steps=steps.csv --arg mode=MIXX",
        &["MIXX"],
    );
    assert_eq!(
        failed["error"]["diagnostics"][0]["help"],
        "did you mean `MIX`?"
    );
}

#[test]
fn a_bool_holds_only_0_or_1() {
    let sandbox = modes_with_table("1,1,1\n2,1,1\n");
    sandbox.fails(
        2,
        "run k.cl --arg steps=steps.csv --arg mode=0",
        &["element 1 has 2 in `on`"],
    );
    let random = sandbox.clpad(0, "run k.cl --arg steps=random:4 --arg mode=0");
    assert_mentions(&warnings(&random), &["other than 0 and 1"]);
}

#[test]
fn a_buffer_of_bools_takes_numpys_and_random_ones() {
    let sandbox = with_source(
        "kernel void k(global const bool* a, global int* out) { out[get_global_id(0)] = ((global uchar*)a)[get_global_id(0)]; }",
    );
    sandbox.python("import numpy; numpy.save('a.npy', [True, False])");
    assert_eq!(output(&sandbox, "--arg a=a.npy"), [1.0, 0.0]);
    let random = output(&sandbox, "--arg a=random:64");
    assert!(random.contains(&0.0) && random.contains(&1.0) && random.iter().all(|&bit| bit <= 1.0));
}

const ROW_SUMS: &str = "kernel void k(global const float (*m)[3], global float* out) {
    int i = get_global_id(0);
    out[i] = m[i][0] + m[i][1] + m[i][2];
}";

#[test]
fn a_pointer_to_an_array_takes_a_matrix_from_any_file() {
    let sandbox = with_source(ROW_SUMS);
    sandbox.write("m.csv", "0,1,2\n3,4,5\n");
    sandbox.python(
        "import numpy as np
m = np.arange(6, dtype='f4')
np.save('m.npy', m.reshape(2, 3)); np.save('flat.npy', m); np.save('wide.npy', m.astype('f8')); m.tofile('m.bin')",
    );
    for source in [
        "range:2",
        "m.csv",
        "m.npy",
        "flat.npy",
        "wide.npy:float",
        "m.bin",
    ] {
        assert_eq!(
            output(&sandbox, &format!("--arg m={source}")),
            [3.0, 12.0],
            "{source}"
        );
    }
}

#[test]
fn a_matrix_with_other_rows_is_refused() {
    let sandbox = with_source(ROW_SUMS);
    sandbox.write("m.csv", "0,1\n2,3\n4,5\n");
    sandbox.fails(
        2,
        "run k.cl --arg m=m.csv",
        &["[3, 2] do not make float[3]"],
    );
}

#[test]
fn arrays_are_saved_with_their_bounds_as_axes_and_load_again() {
    let sandbox = with_source(
        "kernel void k(global int3 (*out)[2]) { int i = get_global_id(0); out[i][0] += i; out[i][1] += (int3)(1, 2, 3); }",
    );
    sandbox.clpad(
        0,
        "run k.cl --global 2 --save out=a.npy --save out=a.csv --save out=a.bin",
    );
    for file in ["a.npy", "a.csv", "a.bin"] {
        sandbox.clpad(
            0,
            &format!("run k.cl --global 2 --arg out={file} --save out=b.npy"),
        );
        let twice = sandbox.python(
            "import numpy; print(numpy.load('b.npy').reshape(numpy.load('a.npy').shape).tolist())",
        );
        assert_eq!(
            twice, "[[[0, 0, 0], [2, 4, 6]], [[2, 2, 2], [2, 4, 6]]]\n",
            "{file}"
        );
    }
}

#[test]
fn macros_can_make_a_struct_its_fields_and_its_kernel() {
    let sandbox = with_source(
        "#define BOUNDS(T) T lo, hi;
        #define PAIR(T) typedef struct { BOUNDS(T) } pair_##T
        #define KERNEL(T) kernel void k(global const pair_##T* a, global T* out)
        PAIR(int);
        KERNEL(int) { int i = get_global_id(0); out[i] = a[i].hi - a[i].lo; }
        #define lo 1",
    );
    sandbox.write("a.csv", "hi,lo\n4,1\n10,2\n");
    assert_eq!(output(&sandbox, "--arg a=a.csv"), [3.0, 8.0]);
}

#[test]
fn a_header_may_be_shared_with_cpp() {
    let sandbox = with_source(
        "#include \"p.h\"\nkernel void k(P p, global float* out) { out[0] = p.length + p.b; }",
    );
    sandbox.write(
        "p.h",
        "#ifdef __cplusplus\nextern \"C\" {\n#endif\ntypedef struct { float length; int b; } P;\n#ifdef __cplusplus\n}\n#endif",
    );
    assert_eq!(
        output(&sandbox, "--global 1 --arg p={length=0.5,b=2}"),
        [2.5]
    );
}

#[test]
fn what_is_bytes_has_a_warning_with_its_cause_and_place() {
    let sandbox = with_source(
        "typedef union { int i; float f; } Either;
        typedef struct { int n;
            global float* next; } List;
        kernel void k(global Either* out, global List* list) {}
        kernel void other(global int* plain) {}",
    );
    let found = warnings(&sandbox.clpad(0, "run k.cl --kernel k --global 1"));
    assert_mentions(
        &found,
        &[
            "1: \"`out` is passed as bytes: it is a union",
            "3: \"`list.next` is passed as bytes: it is a pointer",
        ],
    );
    assert_eq!(warnings(&sandbox.clpad(0, "inspect k.cl")), found);
    assert_eq!(
        warnings(&sandbox.clpad(0, "run k.cl --kernel other --global 1")),
        ""
    );
}

#[test]
fn a_file_that_does_not_fit_bytes_is_refused_with_the_cause() {
    let sandbox = with_source(
        "typedef union { int i; float f; } Either;\nkernel void k(global Either* a) {}",
    );
    sandbox.write("a.csv", "i\n1\n");
    assert_mentions(
        &sandbox.terminal("run k.cl --arg a=a.csv").stderr,
        &["error", "it is a union"],
    );
}

/// `S1` holds one `int`, and each further struct holds `copies` of the one before it.
fn nested_structs(count: usize, copies: &str) -> String {
    let wrap = |level: usize| format!("typedef struct {{ S{} {copies}; }} S{level};\n", level - 1);
    let structs: String = (2..=count).map(wrap).collect();
    format!("typedef struct {{ int a; }} S1;\n{structs}")
}

#[test]
fn structs_nest_up_to_the_limit() {
    let kernel = "kernel void k(global S32* fits, global S33* deep) {}";
    let found =
        warnings(&with_source(&(nested_structs(33, "a") + kernel)).clpad(0, "inspect k.cl"));
    assert_eq!(
        found,
        "33: \"`deep` is passed as bytes: it nests past the limit of 32 levels\"\n"
    );
}

#[test]
fn a_struct_that_doubles_at_each_level_is_too_large_to_list() {
    let kernel = "kernel void k(global S22* huge) {}";
    let found =
        warnings(&with_source(&(nested_structs(22, "a, b") + kernel)).clpad(0, "inspect k.cl"));
    assert_mentions(&found, &["`huge` has no element type", "1048576 numbers"]);
}

#[test]
fn one_struct_among_a_thousand_is_resolved() {
    let declare = |index| format!("typedef struct {{ float a; int b{index}; }} S{index};\n");
    let structs: String = (0..1000).map(declare).collect();
    let sandbox = with_source(
        &(structs + "kernel void k(S500 s, global float* out) { out[0] = s.a + s.b500; }"),
    );
    assert_eq!(output(&sandbox, "--global 1 --arg s={a=0.5,b500=2}"), [2.5]);
}

#[test]
fn an_image_is_followed_through_helpers_and_macros() {
    let sandbox = with_source(
        "#define FETCH(image, at) read_imageui((image), at)
        uint inner(int2 at, read_only image2d_t picture) { return FETCH(picture, at).x; }
        uint outer(read_only image2d_t mask, read_only image2d_t src) {
            return inner((int2)(0), mask) + read_imagef(src, (int2)(0)).x;
        }
        kernel void k(read_only image2d_t src, read_only image2d_t weights, global uint* out) { *out = outer(src, weights); }",
    );
    sandbox.python("import numpy; from PIL import Image; Image.fromarray(numpy.array([[512]], 'u2')).save('a.png')");
    let result = sandbox.clpad(0, "run k.cl --arg src=a.png --arg weights=a.png");
    assert_eq!(warnings(&result).lines().count(), 1);
    assert_mentions(
        &result["warnings"].to_string(),
        &["read_imageui", "`src`", "UNSIGNED_INT16"],
    );
}
