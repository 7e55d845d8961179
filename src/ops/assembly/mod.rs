//! What the compiler made of a project's kernels.
//!
//! `driver` asks a device's own compiler, and `clang` compiles for an AMD chip that need not be there. Both build
//! twice, with source lines and without, to tell whether asking for lines changes the code.

mod clang;
mod driver;
mod report;
mod sass;
mod saved;

pub use clang::compile_for_chip;
pub use driver::compile_on_device;
pub use report::{AssemblyReport, change_counts, counterpart};
pub use saved::load_earlier_code;
