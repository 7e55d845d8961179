//! Finding the launch and the work-item that a question is about.

use super::{record, values_of, with_kernel};
use crate::sshd::Sshd;
use crate::support::*;
use serde_json::json;

/// Each round moves every value one place on, and adds one. The two buffers swap.
fn with_rounds() -> Sandbox {
    let sandbox = with_kernel(
        "kernel void seed(global int* a) { a[get_global_id(0)] = 100 * get_global_id(0); }
        kernel void shift(global const int* a, global int* b, int frame) {
            int i = get_global_id(0);
            b[(i + 1) % 8] = a[i] + 1;
        }
        kernel void mark(global int* a, global int* rare, int frame) { if (frame == 1) rare[2] = a[0]; }",
    );
    sandbox.write(
        "clpad.toml",
        "program.sources = 'k.cl'
        buffers = { a.shape = [8], b.shape = [8], rare.shape = [4] }
        passes = [
            { kernel = 'seed', global = [8], once = true },
            { kernel = 'shift', global = [8], repeat = 3, swap = [['a', 'b']] },
            { kernel = 'mark', global = [1] },
        ]",
    );
    sandbox
}

#[test]
fn a_scattered_write_is_traced_through_rounds_and_swaps() {
    let report = with_rounds().clpad(0, "debug . --writer a[5]");
    assert_eq!(report["pass"], "shift");
    assert_eq!(report["round"], 2);
    assert_eq!(report["item"], json!([4, 0, 0]));
    assert_eq!(values_of(&report, "b[5]"), json!([203]));
    let rounds: Vec<_> = elements(&report["writers"])
        .iter()
        .map(|writer| &writer["round"])
        .collect();
    assert_eq!(rounds, [0, 2]);
}

#[test]
fn a_pass_a_round_and_a_frame_pick_the_launch() {
    let sandbox = with_rounds();
    let report = sandbox.clpad(0, "debug . --item 0 --pass shift --round 1 --frame 2");
    // The value has moved seven places, from element 1.
    assert_eq!(values_of(&report, "b[1]"), json!([108]));
    assert_eq!(report["arguments"]["frame"], 2);
    assert_eq!(sandbox.clpad(0, "debug . --item 7")["pass"], "seed");
    assert_eq!(
        sandbox.clpad(0, "debug . --writer b[5] --pass shift --round 1")["round"],
        1
    );
}

#[test]
fn a_writer_is_found_in_an_earlier_frame() {
    let sandbox = with_rounds();
    let report = sandbox.clpad(0, "debug . --writer rare[2] --frames 4");
    assert_eq!(report["frame"], 1);
    assert_eq!(values_of(&report, "rare[2]"), json!([206]));
    sandbox.fails(
        2,
        "debug . --writer rare[3] --frames 2",
        &["no work-item wrote `rare[3]`", "started with"],
    );
}

#[test]
fn a_question_that_fits_no_launch_says_why() {
    let sandbox = with_rounds();
    sandbox.fails(2, "debug . --item 8", &["(8, 0, 0)", "has 8 work-items"]);
    sandbox.fails(2, "debug . --item 0 --pass shfit", &["no pass", "shift"]);
    sandbox.fails(
        2,
        "debug . --item 0 --pass shift --round 3",
        &["no launch", "round 3"],
    );
    sandbox.fails(2, "debug . --writer a[8]", &["no such element", "int[8]"]);
    sandbox.fails(2, "debug . --writer c[0]", &["no buffer or image `c`"]);
    sandbox.fails(2, "debug . --first-nan", &["no launch makes a NaN"]);
}

#[test]
fn the_first_nan_is_where_it_is_made_and_not_where_it_is_passed_on() {
    let sandbox = with_kernel(
        "float root(float v) {
            return sqrt(v);
        }
        kernel void k(global const float* in, global float* out) {
            int i = get_global_id(0);
            float best = INFINITY;
            float4 lanes = (float4)(in[i], 1, 1, 1);
            lanes.y = 2;
            best = fmin(best, in[i]) + root(5 - i);
            out[i] = best * lanes.x;
        }",
    );
    sandbox.write("in.txt", "1\nnan\ninf\n1\n1\n1\n1\n1\n");
    let report = record(&sandbox, "--arg in=in.txt --first-nan");
    assert_eq!(report["item"], json!([6, 0, 0]));
    assert_eq!(report["origin"]["line"], 2);
    assert_eq!(report["origin"]["operands"], json!({ "v": -1.0 }));
    assert_eq!(values_of(&report, "out[6]"), json!(["NaN"]));
}

#[test]
fn an_overflow_is_found_in_its_own_frame() {
    let sandbox = with_kernel("kernel void k(global float* x) {\n x[get_global_id(0)] *= 1e10f; }");
    let report = record(&sandbox, "--arg x=range:4 --first-nan --frames 9");
    assert_eq!(report["frame"], 3);
    assert_eq!(report["item"], json!([1, 0, 0]));
    assert_eq!(values_of(&report, "x[1]"), json!(["inf"]));
}

#[test]
fn two_devices_part_at_the_first_value_that_differs() {
    let sandbox = with_kernel(
        "#ifdef cl_intel_subgroups
        #define BIAS 7
        #else
        #define BIAS 0
        #endif
        kernel void k(global int* out) {
            int i = get_global_id(0), sum = 0;
            for (int j = 0; j < 50; j++)
                sum += i == 5 && j == 40 ? BIAS : 1;
            out[7 - i] = sum;
        }",
    )
    .with_intel();
    let report = record(&sandbox, "--global 8 -d pocl -d intel --max-steps 50");
    assert_eq!(report["item"], json!([5, 0, 0]));
    assert_eq!(report["parting"]["line"], 9);
    assert_eq!(report["parting"]["values"], json!({ "sum": [40, 47] }));
    assert_eq!(
        record(&sandbox, "--global 8 -d pocl -d intel --item 4")["parting"],
        json!(null)
    );
}

#[test]
fn a_remote_device_is_debugged_and_probed() {
    let mut sandbox = with_rounds();
    let _sshd = Sshd::start(&mut sandbox);
    let report = sandbox.clpad(0, "debug . --writer a[5] --host box -d box/pocl");
    assert!(report["device"].as_str().unwrap().starts_with("box/"));
    assert_eq!(values_of(&report, "b[5]"), json!([203]));
    let probed = sandbox.clpad(0, "debug . --probe k.cl:4:a[i] --host box -d box/pocl");
    assert_eq!(probed["outputs"][0]["max"], 700);
}

#[test]
fn a_kernels_printf_is_not_repeated() {
    let sandbox =
        with_kernel("kernel void k(global int* out) { printf(\"hello %d\\n\", out[0]++); }");
    assert_eq!(record(&sandbox, "--global 1 --item 0")["printed"], "");
}

#[test]
fn infinities_that_are_made_on_purpose_can_be_passed_over() {
    let sandbox = with_kernel(
        "kernel void k(global float* out) {
            float i = get_global_id(0), far = 1 / i;
            out[(int)i] = fmin(far, 1.0f) + sqrt(2 - i);
        }",
    );
    assert_eq!(
        record(&sandbox, "--global 4 --first-nan")["origin"]["line"],
        2
    );
    let report = record(&sandbox, "--global 4 --first-nan --ignore-infinities");
    assert_eq!(report["origin"]["line"], 3);
    assert_eq!(report["item"], json!([3, 0, 0]));
}

#[test]
fn a_search_goes_past_the_step_limit_in_a_kernel_that_ends() {
    let sandbox = with_kernel(
        "kernel void k(global float* out) {
            out[1] = 1;
            for (int i = 0; i < 1000; i++)
                if (i == 900) out[1] = sqrt(-1.0f * i);
        }",
    );
    for question in ["--writer out[1]", "--first-nan"] {
        let report = record(
            &sandbox,
            &format!("--arg out=zeros:2 --global 1 --step-limit 100 {question}"),
        );
        assert_eq!(
            values_of(&report, "out[1]"),
            json!([1.0, "NaN"]),
            "{question}"
        );
    }
}

#[test]
fn a_write_to_other_lanes_is_no_writer() {
    let sandbox = with_kernel(
        "kernel void k(global float* out) {
            global float4* wide = (global float4*)out;
            if (get_global_id(0) == 0) wide->x = 1; else wide->zw = 2;
        }",
    );
    let report = record(&sandbox, "--arg out=zeros:4 --global 2 --writer out[0]");
    assert_eq!(elements(&report["writers"]).len(), 1);
    assert_eq!(report["item"], json!([0, 0, 0]));
}

#[test]
fn a_pass_that_runs_once_is_found_after_many_frames_and_one_that_cannot_be_traced() {
    let sandbox = with_kernel(
        "kernel void odd(global int* table) { __asm__ volatile(\"nop\"); table[0] = table[1] = 1; }
        kernel void fill(global int* table) { table[1] = 2; }
        kernel void use(global const int* table, global int* out) { out[0] += table[1]; }",
    );
    sandbox.write(
        "clpad.toml",
        "program.sources = 'k.cl'
        buffers = { table.shape = [2], out.shape = [1] }
        passes = [
            { kernel = 'odd', global = [1], once = true },
            { kernel = 'fill', global = [1], once = true },
            { kernel = 'use', global = [1] },
        ]",
    );
    assert_eq!(
        sandbox.clpad(0, "debug . --frames 20 --writer table[1]")["pass"],
        "fill"
    );
    sandbox.fails(2, "debug . --writer table[0]", &["inline assembly"]);
}
