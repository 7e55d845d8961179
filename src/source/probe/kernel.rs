//! The kernel that every probe ends in.

use crate::model::Program;

/// A program whose kernel [`Self::KERNEL`] writes at most `count` numbers of type `uint`.
pub struct Probe {
    pub program: Program,
    pub count: usize,
}

impl Probe {
    pub const KERNEL: &'static str = "clpad_probe";

    /// Follows `program` with `code`, which must declare the constant array `clpad_answers`.
    pub(super) fn new(program: Program, code: &str, count: usize) -> Self {
        let kernel = Self::KERNEL;
        let epilogue = format!(
            "{code}__kernel void {kernel}(__global unsigned* clpad_out) {{
                unsigned clpad_count = sizeof(clpad_answers) / sizeof(clpad_answers[0]);
                for (unsigned clpad_at = 0; clpad_at < clpad_count && clpad_at < {count}; clpad_at++)
                    clpad_out[clpad_at] = clpad_answers[clpad_at];
            }}\n"
        );
        // The probe's own warnings are no fault of the source.
        let options = program
            .options
            .split(' ')
            .filter(|option| !option.starts_with("-Werror"));
        let options = options.collect::<Vec<_>>().join(" ");
        Self {
            program: Program {
                epilogue,
                options,
                ..program
            },
            count,
        }
    }

    /// A probe that builds if the driver takes these options.
    pub fn of_options(options: &str) -> Self {
        let mut probe = Self::new(
            Program::default(),
            "__constant unsigned clpad_answers[] = { 1 };\n",
            1,
        );
        probe.program.options = options.into();
        probe
    }
}
