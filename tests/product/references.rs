//! Presets and jobs against answers that NumPy and SciPy work out in `cases/references.py`.

use crate::support::*;

#[track_caller]
pub fn check(sandbox: Sandbox, args: &[&str]) {
    let script = repository("tests/product/cases/references.py");
    let mut python = sandbox.program("/usr/bin/python3");
    let printed = Printed::by(python.arg(script).arg(&sandbox.binary).args(args));
    assert!(
        printed.code == Some(0) && printed.stdout.ends_with("all match\n"),
        "{}{}",
        printed.stdout,
        printed.stderr
    );
}

/// Makes a test of each of the script's cases on each device, such as `fluid::on_pocl`.
macro_rules! cases {
    ($($case:ident),* $(,)?) => {
        pub const CASES: &[&str] = &[$(stringify!($case)),*];

        $(mod $case {
            use super::*;

            #[test]
            fn on_pocl() {
                check(Sandbox::new(), &["pocl", stringify!($case)]);
            }

            #[test]
            fn on_intel() {
                check(Sandbox::new().with_intel(), &["intel", stringify!($case)]);
            }

            #[test]
            #[ignore = "needs an NVIDIA GPU"]
            fn on_nvidia() {
                check(Sandbox::new(), &["nvidia", stringify!($case)]);
            }
        })*

        #[test]
        fn every_preset_has_a_reference() {
            check(Sandbox::new(), &[&["--covered"], CASES].concat());
        }
    };
}

cases![
    elementwise,
    sums_and_sorting,
    matrices,
    planted_bugs,
    photo_filters,
    pyramid,
    mandelbrot,
    life,
    reaction_diffusion,
    fluid,
    nbody,
    volume,
    path_tracer,
    jobs,
];
