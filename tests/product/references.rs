//! Presets and jobs against answers that NumPy and SciPy work out in `cases/references.py`.

use crate::support::*;

fn check(sandbox: &Sandbox, device: &str) {
    let output = sandbox
        .program("/usr/bin/python3")
        .arg(repository("tests/product/cases/references.py"))
        .args([CLPAD, device])
        .output()
        .unwrap();
    let (out, err) = (
        String::from_utf8_lossy(&output.stdout),
        String::from_utf8_lossy(&output.stderr),
    );
    assert!(
        output.status.success() && out.ends_with("all match\n"),
        "{out}{err}"
    );
}

#[test]
fn on_pocl() {
    check(&Sandbox::new(), "pocl");
}

#[test]
fn on_intel() {
    check(&Sandbox::new().with_intel(), "intel");
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn on_nvidia() {
    check(&Sandbox::new(), "nvidia");
}
