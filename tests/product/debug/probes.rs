//! `clpad debug --probe`.

use super::with_kernel;

const KERNEL: &str = "#define HALF(v) ((v) * 0.5f)
typedef float real;
float square(float v) {
    return v * v;
}
kernel void k(global float* out) {
    int x = get_global_id(0), y = get_global_id(1);
    if (x >= 3) return;
    float sum = 0;
    for (int j = 0; j <= y; j++)
        sum += square(x + j);
    for (int j = 0; j < 4; j++) if (j <= x) sum -= 1;
    out[y * 4 + x] = sum;
}";

/// The probe's values as NumPy reads them, and how many work-items reached the line.
fn probed(line: usize, expression: &str) -> (String, u64) {
    let sandbox = with_kernel(KERNEL);
    let flags = format!("--global 4,2 --probe 'k.cl:{line}:{expression}' --save probe=p.npy");
    let report = sandbox.clpad(0, &format!("debug k.cl {flags}"));
    let values =
        sandbox.python("import numpy; p = numpy.load('p.npy'); print(p.dtype, p.tolist())");
    (values.trim().into(), report["reached"].as_u64().unwrap())
}

#[test]
fn a_probe_has_the_value_after_the_last_run_of_its_line() {
    let expected = "float32 [[0.0, 1.0, 4.0, nan], [1.0, 5.0, 13.0, nan]]";
    assert_eq!(probed(11, "sum"), (expected.into(), 6));
}

#[test]
fn a_probe_takes_macros_typedefs_and_calls() {
    let expected = "float32 [[0.0, 0.5, 2.0, nan], [1.0, 1.5, 3.0, nan]]";
    assert_eq!(probed(9, "HALF(square((real)x)) + y"), (expected.into(), 6));
}

#[test]
fn a_probe_works_in_a_helper() {
    let expected = "float32 [[0.0, 1.0, 2.0, nan], [1.0, 2.0, 3.0, nan]]";
    assert_eq!(probed(4, "v"), (expected.into(), 6));
}

#[test]
fn a_probe_keeps_the_expressions_own_type() {
    assert_eq!(
        probed(8, "x > 1 ? x : -y"),
        ("int32 [[0, 0, 2, 3], [-1, -1, 2, 3]]".into(), 8)
    );
    assert_eq!(probed(12, "j").0, "int32 [[0, 1, 2, 0], [0, 1, 2, 0]]");
    assert!(
        probed(7, "(uchar2)(x, y).yx")
            .0
            .starts_with("uint8 [[[0, 0], [0, 1],")
    );
}

#[test]
fn the_summary_leaves_out_work_items_that_did_not_reach_the_line() {
    let report = with_kernel(KERNEL).clpad(0, "debug k.cl --global 4,2 --probe k.cl:9:x+10");
    assert_eq!(report["outputs"][0]["min"], 10);
    assert_eq!(report["outputs"][0]["mean"], 11.0);
}

#[test]
fn a_probe_that_cannot_work_says_why() {
    let sandbox = with_kernel(KERNEL);
    for (probe, words) in [
        ("k.cl:7:sum", "there is no `sum` on this line"),
        ("k.cl:9:x++", "must not change anything"),
        ("k.cl:9:out", "not a number"),
        ("k.cl:9:x +", "not an expression"),
        ("k.cl:9:x)); out[0] = ((1", "not an expression"),
        ("k.cl:4:square(v)", "calls itself"),
        ("k.cl:2:x", "no pass runs line 2"),
        ("j.cl:9:x", "no file j.cl"),
    ] {
        sandbox.fails(
            2,
            &format!("debug k.cl --global 4,2 --probe '{probe}'"),
            &[words],
        );
    }
    sandbox.fails(
        2,
        "debug k.cl --global 4,2 --probe k.cl:9:x --save probe=k.cl",
        &["k.cl"],
    );
    assert_eq!(sandbox.read("k.cl"), KERNEL);
}

#[test]
fn a_probe_may_call_a_function_that_only_reads() {
    let sandbox = with_kernel(
        "typedef struct { global int* at; } Cursor;
        int peek(Cursor cursor) { int seen[1]; seen[0] = *cursor.at; return seen[0]; }
        int next(Cursor cursor) { return ++*cursor.at; }
        int twice(Cursor cursor) { return 2 * next(cursor); }
        kernel void k(global int* out) {
            Cursor cursor = { out + get_global_id(0) };
        }",
    );
    let probe =
        |expression| format!("debug k.cl --arg out=range:4 --global 4 --probe k.cl:6:{expression}");
    assert_eq!(
        sandbox.clpad(0, &probe("'peek(cursor)'"))["outputs"][0]["max"],
        3
    );
    sandbox.fails(2, &probe("'twice(cursor)'"), &["must not change anything"]);
}

#[test]
fn a_guarded_return_counts_only_the_work_items_that_take_it() {
    let sandbox = with_kernel(
        "int pick(int x) {
            if (x > 2) return x * 10;
            return 0;
        }
        kernel void k(global int* out) { out[get_global_id(0)] = pick(get_global_id(0)); }",
    );
    assert_eq!(
        sandbox.clpad(0, "debug k.cl --global 4 --probe k.cl:2:x")["reached"],
        1
    );
}
