//! A compiler's output as instructions with source lines. Pure.
//!
//! Each of `nvidia`, `amd` and `x86` reads one kind of output, and gives a [`KernelCode`] for each kernel.

pub mod amd;
mod code;
mod diff;
mod directives;
pub mod nvidia;
mod occupancy;
#[cfg(test)]
mod tests;
pub mod x86;

pub use code::{CodeResources, Instruction, KernelCode, Language, SourceLine};
pub use diff::{DiffRow, diff, same_instructions};
pub use occupancy::{Occupancy, nvidia_occupancy};
