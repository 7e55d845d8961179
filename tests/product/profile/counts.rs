//! The figures of each line, where every work-group is counted.

use super::*;
use serde_json::json;

const MEMORY: &str = "typedef struct { float mass, charge; } Body;
float pick(global const float* from, int at) { return from[at]; }
kernel void k(global const float* a, global const float4* v, global const Body* bodies, global float* out) {
    local float tile[32][32];
    int i = get_global_id(0), id = get_local_id(0);
    float sum = a[i];
    sum += a[i + 1];
    sum += a[8 * i];
    sum += a[0];
    sum += v[i].y;
    sum += bodies[i].mass;
    sum += vload4(i, a).x;
    tile[id % 32][id / 32] = sum;
    tile[id / 32][id % 32] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);
    sum += tile[0][0] + pick(a, i) + pick((global const float*)v, i);
    out[i] += sum;
}";
const MEMORY_FLAGS: &str = "--global 1024 --local 64 --arg a=zeros:8192 --arg v=zeros:1024 --arg bodies=zeros:1024 --lanes 32";

fn check_memory(sandbox: &Sandbox, flags: &str) {
    let report = profile_in(sandbox, MEMORY, &format!("{MEMORY_FLAGS} {flags}"));
    assert_eq!(report["sampled"], false);
    for (number, bytes, coalescing) in [
        (2, 8192.0, 1.0),
        (6, 4096.0, 1.0),
        (7, 4096.0, 0.8),
        (8, 4096.0, 0.125),
        (9, 4096.0, 1.0),
        (10, 4096.0, 0.25),
        (11, 4096.0, 0.5),
        (12, 16384.0, 1.0),
        (17, 4096.0, 1.0),
    ] {
        assert_figure(&report, number, "load_bytes", bytes);
        assert_figure(&report, number, "coalescing", coalescing);
    }
    assert_figure(&report, 17, "store_bytes", 4096.0);
    assert_figure(&report, 17, "sectors", 256.0);
    for (number, ways) in [(13, 32.0), (14, 1.0), (16, 1.0)] {
        assert_figure(&report, number, "bank_ways", ways);
        assert_eq!(line(&report, number)["store_bytes"], 0);
    }
    assert_eq!(line(&report, 5)["coalescing"], Value::Null);
    // Of `a`, the first 4096 floats and every eighth after them. Of `v`, its first 1024 floats and each later `y`.
    let distinct_floats = (4096 + 512) + (1024 + 768) + 1024 + 1024;
    assert_eq!(report["totals"]["distinct_load_bytes"], 4 * distinct_floats);
    assert_eq!(report["totals"]["distinct_store_bytes"], 4096);
}

#[test]
fn memory_is_priced_by_sectors_and_banks() {
    check_memory(&Sandbox::new(), "");
}

#[test]
fn it_is_the_same_on_intel_with_generic_pointers() {
    let sandbox = Sandbox::new().with_intel();
    check_memory(&sandbox, "-d intel");
    check_memory(&sandbox, "-d intel --options -cl-std=CL2.0");
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn it_is_the_same_on_nvidia() {
    check_memory(&Sandbox::new(), "-d nvidia");
    check_lanes(&Sandbox::new(), "-d nvidia");
}

const LANES: &str = "int twice(int x) {
    if (x % 4 == 0) return 0;
    return 2 * x;
}
kernel void k(global int* out) {
    int i = get_global_id(0), lane = i % 32, sum = 0;
    if (lane < 8)
        sum += 1;
    else
        sum += 2;
    for (int k = 0; k < lane; k++)
        sum += k;
    int left = 4;
    while (left-- > 0) {
        if (lane % 2 == 0)
            continue;
        sum += 3;
    }
    sum += twice(i);
    for (int k = 0; k < 5; k++) sum += 1;
    if (i >= 48) return;
    out[i] = sum;
}";

fn check_lanes(sandbox: &Sandbox, flags: &str) {
    let report = profile_in(
        sandbox,
        LANES,
        &format!("--global 64 --local 64 --lanes 32 {flags}"),
    );
    for (number, runs, active) in [
        (3, 48.0, 0.75),
        (7, 64.0, 1.0),
        (8, 16.0, 0.25),
        (10, 48.0, 0.75),
        // Lane 31 takes 31 rounds, and the lanes 496 in all.
        (12, 992.0, 0.5),
        (13, 64.0, 1.0),
        (14, 320.0, 1.0),
        (15, 256.0, 1.0),
        (17, 128.0, 0.5),
        (19, 64.0, 1.0),
        (20, 320.0, 1.0),
        (22, 48.0, 0.75),
    ] {
        assert_figure(&report, number, "runs", runs);
        assert_figure(&report, number, "active", active);
    }
}

#[test]
fn lanes_part_at_branches_and_meet_again_after_them() {
    check_lanes(&Sandbox::new(), "");
}

#[test]
fn a_bundle_has_as_many_lanes_as_are_asked_for() {
    let narrow = profile(LANES, "--global 64 --local 64 --lanes 8");
    assert_figure(&narrow, 8, "active", 1.0);
    let wide = profile(LANES, "--global 64 --local 16 --lanes 64");
    assert_figure(&wide, 7, "active", 0.25);
}

#[test]
fn operations_are_counted_by_lane_and_only_where_they_run() {
    let kernel = "kernel void k(global float4* out, float x) {
        int i = get_global_id(0);
        float a = x * x + 2.0f * 3.0f;
        float4 v = fma((float4)(a), (float4)(x), (float4)(i)) / a;
        a += i % 4 == 0 ? sqrt(a) : fabs(a);
        a = dot(v, v) +
            i * 2;
        out[i] = v * a;
    }";
    let report = profile(kernel, "--global 64 --local 32 --arg x=2");
    for (number, flops) in [
        (2, 0.0),
        (3, 128.0),
        (4, 768.0),
        (5, 80.0),
        (6, 448.0),
        (7, 64.0),
        (8, 256.0),
    ] {
        assert_figure(&report, number, "flops", flops);
    }
    assert_figure(&report, 7, "runs", 64.0);
}

#[test]
fn images_count_their_pixels_and_atomics_go_both_ways() {
    let sandbox = Sandbox::new();
    let blur = sandbox.clpad(0, "profile sobel");
    assert_eq!(blur["totals"]["distinct_load_bytes"], 600 * 400 * 4);
    let kernel = "kernel void k(global int* count) { atomic_inc(&count[get_global_id(0) % 2]); }";
    let report = profile_in(&sandbox, kernel, "--global 256 --local 64");
    assert_eq!(
        json!([
            line(&report, 1)["load_bytes"],
            line(&report, 1)["store_bytes"]
        ]),
        json!([1024, 1024])
    );
    assert_eq!(report["totals"]["distinct_store_bytes"], 8);
}

#[test]
fn the_launch_is_the_one_that_is_asked_for_and_sees_the_data_of_its_time() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "k.cl",
        "kernel void fill(global int* n) { n[get_global_id(0)] = 1; }
        kernel void grow(global int* n) {
            int i = get_global_id(0), rounds = n[i];
            for (int k = 0; k < rounds; k++)
                n[i] += 1;
        }",
    );
    let passes = "[{ kernel = 'fill', global = [4096], once = true }, { kernel = 'grow', global = [4096], local = [32], repeat = 3 }]";
    sandbox.write(
        "clpad.toml",
        format!("program.sources = 'k.cl'\nbuffers.n.shape = [4096]\npasses = {passes}"),
    );
    for (flags, rounds) in [("", 1.0), ("--round 2", 4.0), ("--frame 1 --round 1", 16.0)] {
        assert_figure(
            &sandbox.clpad(0, &format!("profile . {flags}")),
            5,
            "runs",
            4096.0 * rounds,
        );
    }
    assert_eq!(sandbox.clpad(0, "profile . --pass fill")["kernel"], "fill");
    sandbox.fails(2, "profile . --pass gro", &["no pass \"gro\""]);
}

#[test]
fn a_bad_index_is_named_and_does_no_harm() {
    let report = profile(
        "kernel void k(global int* out) {\n out[get_global_id(0) << 24] = 1; }",
        "--global 64",
    );
    assert_mentions(
        report["notes"][0].as_str().unwrap(),
        &["k.cl:2", "out of bounds"],
    );
}

#[test]
fn addresses_and_work_are_listed_and_saved() {
    let sandbox = Sandbox::new();
    sandbox.write("k.cl", LANES);
    let printed =
        sandbox.terminal("profile k.cl --global 64 --local 64 --addresses 22 --work work.npy");
    assert_mentions(
        &printed.stdout,
        &[
            "`out[i]` on line 22",
            "4 sectors",
            "31       124      4       3",
        ],
    );
    let steps = sandbox
        .python("import numpy; w = numpy.load('work.npy').ravel(); print(len(w), w[11] - w[9])");
    assert_eq!(steps, "64 6\n", "two more rounds of three statements");
    sandbox.fails(
        2,
        "profile k.cl --global 64 --addresses 3",
        &["line 3 has no access"],
    );
    sandbox.fails(2, "profile k.cl --global 64 --work k.cl", &["k.cl"]);
}

#[test]
fn a_kernel_that_cannot_be_rewritten_says_why() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "k.cl",
        "kernel void k(global int* out) {\n __asm__(\"\"); }",
    );
    let failed = sandbox.fails(
        2,
        "profile k.cl --global 4",
        &["cannot be profiled", "inline assembly"],
    );
    assert_eq!(failed["error"]["diagnostics"][0]["line"], 2);
}

#[test]
fn a_local_array_that_a_helper_gets_twice_is_the_kernels_own() {
    let kernel = "float first(local float* t, float v) { t[get_local_id(0)] = v; barrier(CLK_LOCAL_MEM_FENCE); return t[0]; }
    kernel void k(global float* out) {
        local float t[64];
        float v = first(t, 1);
        barrier(CLK_LOCAL_MEM_FENCE);
        out[get_global_id(0)] = first(t, v);
    }";
    let sandbox = Sandbox::new();
    assert_eq!(
        profile_in(&sandbox, kernel, "--global 64 --local 64")["notes"],
        json!([])
    );
    assert_eq!(
        sandbox.clpad(0, "debug k.cl --global 64 --local 64")["identical"],
        true
    );
}

#[test]
fn a_groups_copies_count_once_with_their_stride() {
    let kernel = "kernel void k(global const float* a, global float* out) {
        local float t[64];
        event_t copied = async_work_group_strided_copy(t, a + 256 * get_group_id(0), 64, 4, 0);
        wait_group_events(1, &copied);
        t[get_local_id(0)]++;
        barrier(CLK_LOCAL_MEM_FENCE);
        copied = async_work_group_copy(out + 64 * get_group_id(0), t, 64, 0);
        wait_group_events(1, &copied);
    }";
    let report = profile(kernel, "--global 1024 --local 64 --arg a=zeros:4096");
    assert_figure(&report, 3, "load_bytes", 4096.0);
    assert_figure(&report, 3, "coalescing", 0.25);
    assert_figure(&report, 5, "flops", 1024.0);
    assert_figure(&report, 7, "store_bytes", 4096.0);
}
