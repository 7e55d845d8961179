//! Kernel text: includes, lexing, build logs, and what the text says of types.

pub mod builtins;
mod bundle;
mod log;
mod outline;
mod probe;
mod renamed;
#[cfg(test)]
mod tests;
mod text;

pub use bundle::{Bundle, ReadSource};
pub use log::{diagnostics, readable_log, registers};
pub use outline::Outline;
pub use probe::{Probe, Types, signature, unresolved_types};
pub use renamed::{named_as_in, restore_names};
pub use text::{decode, encode_like};
