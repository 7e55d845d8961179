//! Compiles the recorder that `clpad capture` loads into other programs. Cargo installs no libraries, so the binary holds it.

use std::env;
use std::path::Path;
use std::process::Command;

const RECORDER: &str = "src/capture/recorder";

fn variable(name: &str) -> String {
    env::var(name).unwrap_or_else(|_| panic!("Cargo sets {name}"))
}

fn main() {
    println!("cargo::rerun-if-changed={RECORDER}");
    let library = Path::new(&variable("OUT_DIR")).join("recorder.so");
    if variable("CARGO_CFG_TARGET_OS") != "linux"
        || variable("CARGO_CFG_TARGET_FEATURE").contains("crt-static")
    {
        return std::fs::write(library, []).expect("OUT_DIR can be written");
    }
    let mut rustc = Command::new(variable("RUSTC"));
    rustc
        .arg(format!("{RECORDER}/mod.rs"))
        .args([
            "--crate-name=clpad_recorder",
            "--crate-type=cdylib",
            "--edition=2024",
        ])
        .args(["-Copt-level=2", "-Cpanic=abort", "-Cstrip=symbols", "-Clto"])
        // A loader unloads a driver that offers no platform, and the hooks must stay.
        .arg("-Clink-arg=-Wl,-z,nodelete")
        .args(["--target", &variable("TARGET"), "-o"])
        .arg(library);
    if let Ok(linker) = env::var("RUSTC_LINKER") {
        rustc.arg(format!("-Clinker={linker}"));
    }
    assert!(
        rustc.status().expect("rustc runs").success(),
        "the recorder does not build"
    );
}
