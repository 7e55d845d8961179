//! Recording another program's launches, and turning that record into a project.

mod bindings;
mod fold;
pub mod journal;
mod project_text;
/// It is part of this crate only to be checked and formatted with it.
#[cfg(test)]
#[allow(dead_code)]
mod recorder;
mod resources;
mod timeline;

pub use bindings::ReplayedLaunch;
pub use project_text::{CapturedProgram, CapturedProject, programs_text};

/// The recorder as a shared library. It is empty on a system that has none.
pub const RECORDER: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/recorder.bin"));
