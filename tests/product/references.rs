//! Presets and jobs against answers that NumPy and SciPy work out in `cases/references.py`.

use crate::support::*;

fn check(sandbox: &Sandbox, device: &str) {
    let script = repository("tests/product/cases/references.py");
    let mut python = sandbox.program("/usr/bin/python3");
    let printed = Printed::by(python.arg(script).args([CLPAD, device]));
    assert!(
        printed.code == Some(0) && printed.stdout.ends_with("all match\n"),
        "{}{}",
        printed.stdout,
        printed.stderr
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
