//! Kernels that go out of bounds or never end are recorded without harm.

use super::{values_of, with_kernel};
use crate::support::*;
use serde_json::{Value, json};

#[track_caller]
fn stop_of(kernel: &str, flags: &str) -> Value {
    with_kernel(kernel).clpad(0, &format!("debug k.cl {flags}"))["stopped"].take()
}

#[test]
fn a_wild_write_is_stopped_at_its_index() {
    let kernel = "kernel void k(global int* out) {
        long i = get_global_id(0);
        if (i >= 5) i *= 100000000000;
        out[i] = 1;
    }";
    let report = with_kernel(kernel).clpad(0, "debug k.cl --global 8");
    assert_eq!(report["item"], json!([5, 0, 0]));
    assert_eq!(values_of(&report, "i"), json!([5, 500_000_000_000u64]));
    assert_eq!(report["stopped"]["line"], 4);
    assert_eq!(
        report["stopped"]["message"],
        "work-item 5 writes `out[500000000000]`, and `out` has 8 elements"
    );
    assert_eq!(report["identical"], Value::Null);
}

#[test]
fn each_kind_of_memory_has_its_bounds() {
    let kernel = |statement: &str| {
        format!(
            "constant int table[3] = {{ 1, 2, 3 }};
            int get(const int* from, int at) {{ return from[at]; }}
            kernel void k(global int* out, int n) {{
                local int tile[2][2];
                int first[4] = {{ 0 }}, second[4] = {{ 0 }};
                global int* nowhere = 0;
                {statement};
            }}"
        )
    };
    for (statement, message) in [
        (
            "out[0] = out[n - 5]",
            "reads `out[-1]`, and `out` has 6 elements",
        ),
        (
            "first[n] = second[0]",
            "writes `first[4]`, and `first` has 4 elements",
        ),
        ("out[0] = get(second, n)", "reads `second[4]`"),
        (
            "tile[n / 2][1] = 1",
            "writes `tile[2][1]`, and `tile` has 2×2 elements",
        ),
        ("out[0] = table[n]", "reads `table[4]`"),
        ("vstore4((int4)(1), n / 4, out)", "writes `out[4..8]`"),
        ("atomic_inc(out + 2 * n)", "writes `out[8]`"),
        (
            "async_work_group_copy(out + n, tile[0], n, 0)",
            "writes `out[4..8]`",
        ),
        (
            "nowhere[n] = 1",
            "writes through a pointer that leads to no buffer",
        ),
    ] {
        let stop = stop_of(&kernel(statement), "--arg out=zeros:6 --arg n=4 --global 1");
        assert_eq!(stop["reason"], "out-of-bounds", "{statement}");
        assert_mentions(
            &stop["message"].as_str().unwrap().replace(" × ", "×"),
            &[message],
        );
    }
}

#[test]
fn a_pixel_outside_its_image_is_not_written() {
    let sandbox = with_kernel(
        "kernel void k(write_only image2d_t dst) { write_imagef(dst, (int2)(get_global_id(0), 1), (float4)(1)); }",
    );
    sandbox.write("clpad.toml", "program.sources = 'k.cl'\nimages.dst.size = [4, 2]\npasses = [{ kernel = 'k', global = [8] }]");
    let stop = sandbox.clpad(0, "debug .")["stopped"].take();
    assert_mentions(
        stop["message"].as_str().unwrap(),
        &["work-item 4 writes `dst(4,1)`"],
    );
}

#[test]
fn every_kind_of_endless_loop_is_stopped() {
    for endless in [
        "while (out[0] == 0) i++;",
        "for (;;) {}",
        "again: i++; goto again;",
        "do { barrier(CLK_LOCAL_MEM_FENCE); } while (out[0] == 0);",
    ] {
        let kernel =
            format!("kernel void k(global int* out) {{\nint i = 0;\n{endless}\nout[1] = i; }}");
        let stop = stop_of(
            &kernel,
            "--global 65536 --local 16 --item 4000 --step-limit 20000 --max-steps 50",
        );
        assert_eq!(stop["reason"], "step-limit", "{endless}");
        assert_eq!(stop["line"], 3, "{endless}");
    }
}

const LONG_WAY: &str = "int next(int i) { return i + 1; }
kernel void k(global int* out) {
    int i = 0;
    while (i < 1000) i = next(i);
    out[i] = 1;
}";

#[test]
fn a_long_run_keeps_a_stated_window() {
    let report = with_kernel(LONG_WAY).clpad(
        0,
        "debug k.cl --arg out=zeros:1001 --global 1 --item 0 --from-step 302 --max-steps 6",
    );
    assert_eq!(
        report["window"],
        json!({ "first": 302, "kept": 6, "total": 3003 })
    );
    assert_eq!(values_of(&report, "i"), json!([101, 102]));
    assert_eq!(
        report["notes"],
        json!(["The recording keeps steps 302 to 307 of 3003."])
    );
}

#[test]
fn the_window_moves_to_a_late_bad_access() {
    let report =
        with_kernel(LONG_WAY).clpad(0, "debug k.cl --arg out=zeros:4 --global 1 --max-steps 40");
    assert_eq!(report["stopped"]["line"], 5);
    assert_eq!(elements(&values_of(&report, "i")).last().unwrap(), 1000);
}
