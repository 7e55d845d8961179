//! Seeded random kernels, whose every step is checked against an interpreter here.

mod interpreter;
mod program;

use super::{record, with_kernel};
use crate::support::*;
use program::RandomKernel;
use serde_json::{Value, json};

fn check(seeds: std::ops::Range<u64>, device: &str, add_driver: fn(Sandbox) -> Sandbox) {
    let mut steps = 0;
    for seed in seeds {
        let kernel = RandomKernel::new(seed);
        let item = seed as u32 % 16;
        let flags = format!("--arg in=range:16 --arg out=zeros:16 --item {item} -d {device}");
        let report = record(&add_driver(with_kernel(&kernel.text)), &flags);
        let recorded = elements(&report["steps"]).iter();
        let recorded: Vec<Value> = recorded
            .map(|step| json!([step["line"], step["set"]]))
            .collect();
        assert_eq!(
            recorded,
            interpreter::steps(&kernel, item),
            "seed {seed}:\n{}",
            kernel.text
        );
        steps += recorded.len();
    }
    assert!(steps > 300, "the kernels ran only {steps} steps");
}

#[test]
fn on_pocl() {
    check(0..12, "pocl", |sandbox| sandbox);
}

#[test]
fn on_intel() {
    check(12..24, "intel", Sandbox::with_intel);
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn on_nvidia() {
    check(0..24, "nvidia", |sandbox| sandbox);
}
