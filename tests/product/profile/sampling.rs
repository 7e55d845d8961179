//! Launches that are too large, or too long, to count whole.

use super::*;

#[test]
fn a_sampled_group_has_the_ids_and_sizes_of_its_place_in_the_launch() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "k.cl",
        "kernel void k(global int* out) {
            size_t x = get_global_id(0) - get_global_offset(0), y = get_global_id(1);
            bool is_in_place = x == get_group_id(0) * 16 + get_local_id(0) && get_global_offset(0) == 7;
            if (!is_in_place || get_global_size(1) != 32768 || get_num_groups(0) != 2048 || get_work_dim() != 2)
                out[0] = 1;
            if (x < 8192)
                out[0] = 2;
            if (x < y)
                out[0] = 3;
        }",
    );
    let pass = "{ kernel = 'k', global = [32768, 32768], local = [16, 16], offset = [7, 0] }";
    sandbox.write(
        "clpad.toml",
        format!("program.sources = 'k.cl'\nbuffers.out.shape = [1]\npasses = [{pass}]"),
    );
    let report = sandbox.clpad(0, "profile .");
    let items = 32768.0 * 32768.0;
    assert_eq!(report["sampled"], true);
    assert_figure(&report, 2, "runs", items);
    assert!(
        elements(&report["lines"])
            .iter()
            .all(|line| line["line"] != 5)
    );
    assert_near(&line(&report, 7)["runs"], items / 4.0, 0.02);
    assert_near(&line(&report, 9)["runs"], items / 2.0, 0.02);
    assert_eq!(
        report["totals"]["distinct_store_bytes"], 4,
        "all groups share it"
    );
}

#[test]
fn long_loops_are_thinned_and_what_follows_them_is_still_seen() {
    let kernel = "float at(global const float* a, int k) { return a[k % 65536]; }
    kernel void k(global const float* a, global float* out) {
        float sum = 0;
        for (int k = 0; k < 50000; k++) sum += at(a, 64 * k + get_local_id(0));
        out[2 * get_global_id(0)] = sum;
    }";
    let report = profile(
        kernel,
        "--global 65536 --local 64 --arg a=zeros:65536 --arg out=zeros:131072",
    );
    assert_eq!(report["sample"]["thinned"], true);
    assert_figure(&report, 1, "load_bytes", 65536.0 * 50000.0 * 4.0);
    assert_figure(&report, 1, "coalescing", 1.0);
    assert_figure(&report, 4, "active", 1.0);
    assert_figure(&report, 5, "coalescing", 0.5);
    assert_eq!(report["totals"]["distinct_load_bytes"], 65536 * 4);
    assert_eq!(report["totals"]["distinct_store_bytes"], 65536 * 4);
}

#[test]
fn a_tiled_loop_that_is_cut_short_early_still_fits_the_log() {
    let report = Sandbox::new().clpad(0, "profile nbody --set n=1048576");
    assert_eq!(report["sample"]["cut_short"], true);
    assert_eq!(report["sample"]["thinned"], true);
}

#[test]
fn an_endless_kernel_is_cut_short_and_says_so() {
    for wait in ["", "barrier(CLK_LOCAL_MEM_FENCE);"] {
        let kernel = format!(
            "kernel void k(global int* out, int n) {{ while (n) {{ out[get_global_id(0)]++; {wait} }} }}"
        );
        let report = profile(&kernel, "--global 4096 --local 64 --arg n=1");
        assert_eq!(report["sample"]["cut_short"], true);
        assert_mentions(report["notes"][0].as_str().unwrap(), &["too low"]);
    }
}

#[test]
fn groups_that_share_a_queue_all_run() {
    let kernel = "kernel void k(global int* next, global float* out) {
        for (int job = atomic_inc(next); job < 100000; job = atomic_inc(next))
            out[job] = job;
    }";
    let report = profile(
        kernel,
        "--global 8192 --local 64 --arg next=zeros:1 --arg out=zeros:100000",
    );
    assert_figure(&report, 3, "runs", 100000.0);
}

#[test]
fn partial_groups_are_counted_whole() {
    let kernel = "kernel void k(global int* out) {\n out[get_global_id(0)] = get_local_size(0); }";
    let flags = "-d intel --options -cl-std=CL2.0 --global 100 --local 64";
    let report = profile_in(&Sandbox::new().with_intel(), kernel, flags);
    assert_figure(&report, 2, "runs", 100.0);
    assert_figure(&report, 2, "active", 100.0 / 128.0);
}

#[test]
fn the_first_group_is_always_seen_and_stands_only_for_itself() {
    let kernel = "kernel void k(global const float* a, global float* out) {
        if (get_global_id(0) == 0)
            for (int k = 0; k < 200000; k++) for (int j = 0; j < 1; j++)
                out[0] += a[k];
    }";
    let flags = "--global 16777216 --local 16 --arg a=zeros:1000000 --arg out=zeros:1";
    let report = profile(kernel, flags);
    assert_figure(&report, 4, "runs", 200000.0);
    assert_near(&line(&report, 2)["active"], 0.5, 1e-6);
}

#[test]
fn a_small_table_in_a_large_buffer_is_not_taken_for_all_of_it() {
    let kernel = "kernel void k(global const float* a, global float* out) {
        out[0] = a[get_global_id(0) % 65536];
    }";
    let report = profile(
        kernel,
        "--global 16777216 --local 64 --arg a=zeros:4194304 --arg out=zeros:1",
    );
    assert_eq!(report["totals"]["distinct_load_bytes"], 65536 * 4);
}
