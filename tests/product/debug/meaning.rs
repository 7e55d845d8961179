//! A kernel means the same once it is rewritten, and the recording shows its own values.

use super::{lines_of, record, values_of, with_kernel};
use crate::support::*;
use serde_json::json;

/// Makes a test of each function for each vendor, such as `images_pass_through_helpers::on_intel`.
macro_rules! on_each_vendor {
    ($($check:ident),* $(,)?) => {
        $(mod $check {
            use super::*;

            #[test]
            fn on_pocl() {
                $check(&Sandbox::new(), "-d pocl");
            }

            #[test]
            fn on_intel() {
                $check(&Sandbox::new().with_intel(), "-d intel");
            }

            #[test]
            #[ignore = "needs an NVIDIA GPU"]
            fn on_nvidia() {
                $check(&Sandbox::new(), "-d nvidia");
            }
        })*
    };
}

on_each_vendor![
    side_effects_happen_once_and_short_circuits_hold,
    vectors_structs_arrays_and_pointers_show_their_values,
    barriers_local_memory_and_atomics_keep_their_meaning,
    images_pass_through_helpers,
    unusual_declarations_are_traced,
];

#[test]
fn steps_follow_helpers_headers_and_macros() {
    let sandbox = with_kernel(
        "#include \"square.h\"
        kernel void k(global float* out) {
            float x = get_global_id(0);
            out[get_global_id(0)] = square(x) + TWICE(x);
        }",
    );
    sandbox.write(
        "square.h",
        "#define TWICE(v) ((v) + (v))\nfloat square(float v) {\n    return v * v;\n}\n",
    );
    let report = record(&sandbox, "--global 8 --item 3");
    let steps = elements(&report["steps"]);
    assert_eq!(lines_of(&report), json!([3, 3, 4]));
    assert!(steps[1]["file"].as_str().unwrap().ends_with("square.h"));
    assert_eq!(steps[1]["function"], "square");
    assert_eq!(steps[1]["returns"], 9.0);
    assert_eq!(steps[2]["set"], json!({ "out[3]": 15.0 }));
    assert_eq!(report["item"], json!([3, 0, 0]));
}

fn side_effects_happen_once_and_short_circuits_hold(sandbox: &Sandbox, device: &str) {
    let kernel = "kernel void k(global int* out) {
        int i = 0, calls = 0;
        out[i++] += 5;
        if (i == 0 && ++calls) out[7] = 1;
        if (i == 1 || ++calls) out[i++]++;
        out[3] = i > 1 ? calls-- : calls++;
    }";
    sandbox.write("k.cl", kernel);
    let report = record(
        sandbox,
        &format!("--arg out=range:8 --global 1 --item 0 {device}"),
    );
    assert_eq!(values_of(&report, "i"), json!([0, 1, 2]));
    assert_eq!(values_of(&report, "calls"), json!([0, -1]));
    assert_eq!(values_of(&report, "out[0]"), json!([5]));
    assert_eq!(values_of(&report, "out[1]"), json!([2]));
    assert_eq!(values_of(&report, "out[7]"), json!([]));
}

fn vectors_structs_arrays_and_pointers_show_their_values(sandbox: &Sandbox, device: &str) {
    let kernel = "typedef struct { float4 pos; char flag; short tags[2]; } Body;
    Body heavier(Body body) { body.flag += 1; return body; }
    void push(float4* at) { at->y += 10; }
    kernel void k(global Body* bodies, global float* out) {
        Body body = { (float4)(1, 2, 3, 4), 7, { 8, 9 } };
        push(&body.pos);
        bodies[1] = heavier(body);
        bodies[0].tags[1] = 3;
        int grid[2][3] = { { 1, 2, 3 }, { 4, 5, 6 } };
        grid[1][0] = -1;
        float4 v;
        v.zx = (float2)(5, 6);
        global float* p = out + 2;
        vstore2(v.xz, 1, p);
        float whole, part = modf(2.5f, &whole);
        ulong big = ULONG_MAX;
    }";
    sandbox.write("k.cl", kernel);
    let flags = format!("--arg bodies=zeros:2 --arg out=zeros:8 --global 1 --item 0 {device}");
    let report = record(sandbox, &flags);
    for (name, value) in [
        ("body.pos.y", json!(12.0)),
        (
            "bodies[1]",
            json!({ "pos": [1.0, 12.0, 3.0, 4.0], "flag": 8, "tags": [8, 9] }),
        ),
        ("bodies[0].tags[1]", json!(3)),
        ("grid", json!([[1, 2, 3], [4, 5, 6]])),
        ("grid[1][0]", json!(-1)),
        ("v.zx", json!([5.0, 6.0])),
        ("p", json!("out + 2")),
        ("out[4..6]", json!([6.0, 5.0])),
        ("whole", json!(2.0)),
        ("big", json!(u64::MAX)),
    ] {
        assert_eq!(values_of(&report, name), json!([value]), "{name} {device}");
    }
}

fn barriers_local_memory_and_atomics_keep_their_meaning(sandbox: &Sandbox, device: &str) {
    // The helper is called once and is not inlined, so a compiler may move the array's address into it.
    let kernel = "__attribute__((noinline)) int scan(int value, local int* part) {
        int id = get_local_id(0);
        for (int reach = 1; reach < 8; reach *= 2) {
            part[id] = value;
            barrier(CLK_LOCAL_MEM_FENCE);
            if (id >= reach) value += part[id - reach];
            barrier(CLK_LOCAL_MEM_FENCE);
        }
        return value;
    }
    kernel void k(global int* out, global int* total) {
        local int part[8];
        out[get_global_id(0)] = scan(get_global_id(0), part);
        atomic_add(total, 1);
    }";
    sandbox.write("k.cl", kernel);
    let report = record(
        sandbox,
        &format!("--arg out=zeros:32 --arg total=zeros:1 --global 32 --local 8 --item 15 {device}"),
    );
    assert_eq!(values_of(&report, "value"), json!([29, 54, 92]));
    assert_eq!(report["local_id"], json!([7, 0, 0]));
}

fn images_pass_through_helpers(sandbox: &Sandbox, device: &str) {
    let kernel = "constant sampler_t clamped = CLK_ADDRESS_CLAMP_TO_EDGE;
    float4 left_of(int2 at, read_only image2d_t from) { return read_imagef(from, clamped, at - (int2)(1, 0)); }
    kernel void k(read_only image2d_t src, write_only image2d_t dst) {
        int2 at = (int2)(get_global_id(0), get_global_id(1));
        write_imagef(dst, at, left_of(at, src) + (float4)(convert_float2(at), 0, 0));
    }";
    sandbox.write("k.cl", kernel);
    let project = "program.sources = 'k.cl'
            images = { src = { size = [40, 8], channel = 'FLOAT' }, dst = { size = [40, 8], channel = 'FLOAT' } }
            passes = [{ kernel = 'k', global = [40, 8] }]";
    sandbox.write("clpad.toml", project);
    let report = sandbox.clpad(0, &format!("debug . --writer 'dst(0,5)' {device}"));
    assert_eq!(report["identical"], true);
    assert_eq!(
        report["steps"][1]["read"],
        json!({ "src(-1,5)": [0.0, 0.0, 0.0, 0.0] })
    );
    assert_eq!(
        values_of(&report, "dst(0,5)"),
        json!([[0.0, 5.0, 0.0, 0.0]])
    );
}

fn unusual_declarations_are_traced(sandbox: &Sandbox, device: &str) {
    let kernel = "#define LARGER(a, b) ({ __typeof__(a) left = (a); __auto_type right = (b); left > right ? left : right; })
    typedef struct __attribute__((packed)) { char tag; float4 wide; } Packed;
    enum Mode { OFF, ON = 5 };
    constant int TABLE[] = { 3, 1, 4 };
    static float later(float);
    __attribute__((overloadable)) int half_of(int v) { return v / 2; }
    __attribute__((overloadable)) float half_of(float v) { return v / 2; }
    int nothing(void) { return TABLE[2]; }
    kernel void k(global Packed* packed, global float* out) {
        #pragma OPENCL FP_CONTRACT OFF
        const int count = 2 + 1;
        float sums[count];
        union { float f; uint u; } bits;
        bits.f = 1.0f;
        enum Mode mode = ON;
        bool is_on = mode;
        packed[1].wide = (float4)(LARGER(nothing(), mode));
        #pragma unroll
        for (int i = 0; i < count; i++) sums[i] = TABLE[i] + sizeof(later(0));
        out[0] = half_of(7) + half_of(7.0f) + later(sums[2]) + (bits.u >> 29) + is_on;
    }
    static float later(float later) { return later * 10; }";
    sandbox.write("k.cl", kernel);
    let report = record(
        sandbox,
        &format!("--arg packed=zeros:2 --arg out=zeros:1 --global 1 --item 0 {device}"),
    );
    assert_eq!(
        values_of(&report, "packed[1].wide"),
        json!([[5.0, 5.0, 5.0, 5.0]])
    );
    assert_eq!(values_of(&report, "bits.f"), json!([1.0]));
    assert_eq!(values_of(&report, "out[0]"), json!([88.5]));
}

#[test]
fn generic_pointers_of_opencl_c_2_are_followed() {
    let sandbox = with_kernel(
        "void add(int* to, int amount) { *to += amount; }
        kernel void k(global int* out) {
            local int shared[2];
            int own = 1;
            shared[1] = 10;
            add(&own, 1); add(shared + 1, own); add(out + 2, shared[1]);
        }",
    )
    .with_intel();
    let report = record(
        &sandbox,
        "--arg out=zeros:4 --global 1 --item 0 -d intel --options -cl-std=CL2.0",
    );
    assert_eq!(values_of(&report, "own"), json!([1, 2]));
    assert_eq!(values_of(&report, "out[2]"), json!([12]));
}

#[test]
fn a_recording_that_gives_other_outputs_says_so() {
    // The recorder's own variables move `here`.
    let sandbox = with_kernel(
        "kernel void k(global ulong* dst) {
            int here = 0;
            dst[0] = (ulong)&here;
        }",
    );
    let report = sandbox.clpad(0, "debug k.cl --kernel k --global 1 --item 0");
    assert_eq!(report["identical"], false);
    assert_mentions(
        report["notes"][0].as_str().unwrap(),
        &["`dst` differs", "race"],
    );
}

#[test]
fn what_cannot_be_traced_is_named_with_its_line() {
    let sandbox = with_kernel(
        "kernel void plain(global int* out) { out[0] = 1; }
        kernel void k(global int* out) {
            __asm__ volatile(\"nop\");
        }",
    )
    .with_intel();
    sandbox.fails(
        2,
        "debug k.cl --kernel k --global 1 -d pocl",
        &["k.cl:3", "inline assembly"],
    );
    record(&sandbox, "--kernel plain --global 1 -d pocl");
    let listed = sandbox.clpad(1, "inspect k.cl --traceable -d pocl");
    assert_eq!(
        elements(&listed["kernels"])
            .iter()
            .filter(|kernel| kernel["traceable"] == true)
            .count(),
        1
    );

    sandbox.write("k.cl", "template <typename T> T one() { return 1; }\nkernel void k(global int* out) { out[0] = one<int>(); }");
    sandbox.fails(
        2,
        "debug k.cl --global 1 -d intel --options -cl-std=CLC++",
        &["k.cl:1", "C++ for OpenCL"],
    );
}
