//! Every pass of every preset gives the same bits when it is recorded.

use crate::support::*;
use serde_json::Value;
use toml_edit::{DocumentMut, Item, Table};

/// Their outputs are not defined.
const WITH_BAD_ACCESSES: [&str; 2] = ["bug-overrun", "bug-race"];

fn pass_names(table: &Table, names: &mut Vec<String>) {
    let passes = table.get("passes").and_then(Item::as_array_of_tables);
    for pass in passes.into_iter().flatten() {
        let name = pass.get("name").or(pass.get("kernel"));
        names.extend(
            name.filter(|_| pass.contains_key("kernel"))
                .map(|name| name.as_str().unwrap().to_owned()),
        );
        pass_names(pass, names);
    }
}

fn check_presets(sandbox: &Sandbox, device: &str, left_out: &[&str]) {
    let mut recorded = 0;
    for preset in elements(&sandbox.clpad(0, "presets")["presets"]) {
        let preset = preset["name"].as_str().unwrap();
        if WITH_BAD_ACCESSES.contains(&preset) || left_out.contains(&preset) {
            continue;
        }
        let text = std::fs::read_to_string(repository(&format!("presets/{preset}.toml"))).unwrap();
        let mut passes = Vec::new();
        pass_names(&text.parse::<DocumentMut>().unwrap(), &mut passes);
        for pass in passes {
            let report = sandbox.clpad(
                0,
                &format!("debug {preset} -d {device} --pass {pass} --item 0 --max-steps 100"),
            );
            assert_eq!(
                report["identical"], true,
                "{preset}, {pass}: {}",
                report["notes"]
            );
            assert_eq!(report["stopped"], Value::Null);
            recorded += 1;
        }
    }
    assert!(recorded > 30, "only {recorded} passes were found");
}

#[test]
fn on_pocl() {
    check_presets(&Sandbox::new(), "pocl", &[]);
}

#[test]
fn on_intel() {
    check_presets(&Sandbox::new().with_intel(), "intel", &["nbody"]);
}

/// With AVX-512, Intel's runtime approximates `half_rsqrt` one way in vector code and another in scalar code.
#[test]
fn on_intel_nbody_differs_only_by_its_approximate_root() {
    let sandbox = Sandbox::new().with_intel();
    sandbox.clpad(0, "new copy --from nbody");
    let exact = sandbox
        .read("copy/nbody.cl")
        .replace("half_rsqrt(", "1.0f / sqrt(");
    sandbox.write("copy/nbody.cl", exact);
    for pass in ["make_disc", "attract", "advance"] {
        let line = format!("debug copy -d intel --pass {pass} --item 0 --max-steps 100");
        assert_eq!(sandbox.clpad(0, &line)["identical"], true, "{pass}");
    }
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn on_nvidia() {
    check_presets(&Sandbox::new(), "nvidia", &["volume"]);
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn on_nvidia_volume_differs_only_by_fused_multiply_adds() {
    let sandbox = Sandbox::new();
    sandbox.clpad(0, "new copy --from volume");
    let record = || sandbox.clpad(0, "debug copy -d nvidia --item 0");
    assert_mentions(record()["notes"][0].as_str().unwrap(), &["fuses"]);

    let camera = sandbox.read("copy/camera.cl");
    sandbox.write(
        "copy/camera.cl",
        format!("#pragma OPENCL FP_CONTRACT OFF\n{camera}"),
    );
    assert_eq!(record()["identical"], true);
}
