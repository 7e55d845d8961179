//! A program's sources as a compiler meets them: gathering the files, reading the log, and asking what the text
//! alone cannot say.

mod arguments;
pub mod builtins;
mod bundle;
mod calls;
mod follow;
mod hints;
mod log;
mod probe;
mod references;
mod renamed;
mod signatures;
mod subset;
#[cfg(test)]
mod tests;
mod text;

pub use bundle::{Bundle, ReadSource, SourceFile};
pub use follow::follow_line;
pub use hints::{build_help, option_groups};
pub use log::{diagnostics, readable_log, registers, spilled_bytes};
pub use probe::{MacroProbe, Probe, ResolvedType, TypeProbe, WantedType};
pub use references::{NameIndex, Reference, RenamedFile};
pub use renamed::{named_as_in, restore_names};
pub use signatures::ProgramInterface;
pub use subset::with_only_kernels;
pub use text::{decode, encode_like};
