//! `clpad debug`, on real drivers.

mod faults;
mod meaning;
mod presets;
mod probes;
mod questions;
mod random;

use crate::support::*;
use serde_json::Value;

/// A sandbox with this kernel in `k.cl`.
fn with_kernel(kernel: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("k.cl", kernel);
    sandbox
}

/// Records a work-item of `k.cl`, whose recorded run must give the plain run's outputs.
#[track_caller]
fn record(sandbox: &Sandbox, flags: &str) -> Value {
    let report = sandbox.clpad(0, &format!("debug k.cl {flags}"));
    assert_eq!(report["identical"], true, "{}", report["notes"]);
    report
}

/// Each value that something was set to, in order.
fn values_of(report: &Value, name: &str) -> Value {
    let steps = elements(&report["steps"]).iter();
    steps
        .filter_map(|step| step["set"].get(name))
        .cloned()
        .collect()
}

fn lines_of(report: &Value) -> Value {
    let steps = elements(&report["steps"]).iter();
    steps.map(|step| step["line"].clone()).collect()
}
