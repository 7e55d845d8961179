//! Builds what the binary holds besides its code: the recorder of `clpad capture`, and on Windows its icon and manifest.

use std::env;
use std::path::Path;
use std::process::Command;

const RECORDER: &str = "src/capture/recorder";
const ICON: &str = "assets/icon.ico";
const MANIFEST: &str = "assets/clpad.manifest";

fn variable(name: &str) -> String {
    env::var(name).unwrap_or_else(|_| panic!("Cargo sets {name}"))
}

fn main() {
    for input in [RECORDER, ICON, MANIFEST] {
        println!("cargo::rerun-if-changed={input}");
    }
    let library = Path::new(&variable("OUT_DIR")).join("recorder.bin");
    let is_static = variable("CARGO_CFG_TARGET_FEATURE").contains("crt-static");
    match variable("CARGO_CFG_TARGET_OS").as_str() {
        "windows" => {
            add_windows_resources();
            compile_recorder(&library, &[]);
        }
        // A loader unloads a driver that offers no platform, and the hooks must stay.
        "linux" if !is_static => compile_recorder(&library, &["-Clink-arg=-Wl,-z,nodelete"]),
        _ => std::fs::write(library, []).expect("OUT_DIR can be written"),
    }
}

fn add_windows_resources() {
    winresource::WindowsResource::new()
        .set_icon(ICON)
        .set_manifest_file(MANIFEST)
        .compile()
        .expect("the icon needs rc.exe from the Windows SDK, or MinGW's windres");
}

/// Other programs load it as a library. Cargo installs no libraries, so the binary holds it.
fn compile_recorder(library: &Path, system_flags: &[&str]) {
    let mut rustc = Command::new(variable("RUSTC"));
    rustc
        .arg(format!("{RECORDER}/mod.rs"))
        .args([
            "--crate-name=clpad_recorder",
            "--crate-type=cdylib",
            "--edition=2024",
        ])
        .args(["-Copt-level=2", "-Cpanic=abort", "-Cstrip=symbols", "-Clto"])
        .args(system_flags)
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
