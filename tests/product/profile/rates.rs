//! `bench` counts the work of a pass that has no formula.

use super::*;

fn bench(pass_keys: &str, flags: &str) -> Value {
    let sandbox = Sandbox::new();
    let kernel = "kernel void k(global const float* a, global float* out) {
        int i = get_global_id(0);
        out[i] = 2 * a[i] + a[i ^ 1];
    }";
    sandbox.write("k.cl", kernel);
    let project = "program.sources = 'k.cl'\nbuffers = { a.shape = [4096], out.shape = [4096] }";
    sandbox.write(
        "clpad.toml",
        format!("{project}\n[[passes]]\nkernel = 'k'\nglobal = [4096]\n{pass_keys}"),
    );
    sandbox.clpad(0, &format!("bench . --budget 0.05 {flags}"))
}

#[track_caller]
fn assert_work(report: &Value, rate: &str, expected: f64) {
    let pass = &report["passes"][0];
    assert_near(
        &pass[rate],
        expected / pass["median_ns"].as_f64().unwrap(),
        1e-9,
    );
}

#[test]
fn rates_are_of_distinct_bytes_over_all_rounds() {
    let report = bench("repeat = 3", "");
    assert_work(&report, "gb_per_s", 3.0 * 8.0 * 4096.0);
    assert_work(&report, "gflop_per_s", 3.0 * 2.0 * 4096.0);
    assert_eq!(report["passes"][0]["counted"]["asked_bytes"], 3 * 12 * 4096);
}

#[test]
fn a_formula_wins() {
    let report = bench("bytes = 1000", "");
    assert_work(&report, "gb_per_s", 1000.0);
    assert_work(&report, "gflop_per_s", 2.0 * 4096.0);
}

#[test]
fn what_is_not_counted_has_no_rate() {
    assert_eq!(
        bench("", "--no-counts")["passes"][0]["gb_per_s"],
        Value::Null
    );
    let many = bench("repeat = 300", "");
    assert_eq!(many["passes"][0]["gb_per_s"], Value::Null);
    assert_mentions(&many["notes"].to_string(), &["more than 256 launches"]);
}
