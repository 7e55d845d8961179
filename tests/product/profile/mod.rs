//! `clpad profile`, on real drivers, against figures that are worked out by hand.

mod counts;
mod findings;
mod rates;
mod sampling;

use crate::support::*;
use serde_json::Value;

/// Profiles `k.cl` with this text.
#[track_caller]
fn profile_in(sandbox: &Sandbox, kernel: &str, flags: &str) -> Value {
    sandbox.write("k.cl", kernel);
    sandbox.clpad(0, &format!("profile k.cl {flags}"))
}

#[track_caller]
fn profile(kernel: &str, flags: &str) -> Value {
    profile_in(&Sandbox::new(), kernel, flags)
}

#[track_caller]
fn line(report: &Value, number: u64) -> &Value {
    let found = elements(&report["lines"])
        .iter()
        .find(|line| line["line"] == number);
    found.unwrap_or_else(|| panic!("line {number} is missing from {}", report["lines"]))
}

#[track_caller]
fn assert_near(actual: &Value, expected: f64, tolerance: f64) {
    let is_near = actual
        .as_f64()
        .is_some_and(|actual| (actual - expected).abs() <= tolerance * expected);
    assert!(is_near, "{actual} is not {expected}");
}

#[track_caller]
fn assert_figure(report: &Value, number: u64, field: &str, expected: f64) {
    assert_near(&line(report, number)[field], expected, 1e-9);
}

/// Each one's kind and line, but for the one that depends on how busy the machine is.
fn findings_of(report: &Value) -> Vec<(&str, u64)> {
    let all = elements(&report["findings"]).iter();
    let all = all.map(|finding| {
        (
            finding["kind"].as_str().unwrap(),
            finding["line"].as_u64().unwrap(),
        )
    });
    all.filter(|(kind, _)| *kind != "short_launch").collect()
}
