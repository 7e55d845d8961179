//! Making a kernel record itself, and reading what it recorded.
//!
//! ```text
//! tree ─ rewrite ─► source and SiteMap ─ (the device runs it) ─► log ─ decode ─► Recording
//! ```
//!
//! The rewritten source keeps every arithmetic expression whole, so that the compiler rounds it as it did before. It
//! calls the functions in `kernels/tools/recorder.cl`. For a profile it calls those of `profiler.cl`, which count.

mod arithmetic;
mod builtins;
mod call_graph;
mod condition;
pub mod control;

mod log;
mod memory;

mod numbers;
mod parting;
pub mod probe;
pub mod profile;
mod recording;
mod rewrite;
mod sites;
#[cfg(test)]
mod tests;
mod types;
mod value;

pub use call_graph::Untraceable;
pub use condition::Condition;

pub use parting::{Parting, first_parting};
pub use recording::{
    CallFrame, Direction, EarlyStop, Effect, EffectKind, LaunchFacts, LineNote, Location, Motion,
    NamedValue, Recording, Source, StepPlace, decode,
};
pub use rewrite::{Detail, RecordingKernel, rewrite};
pub use value::RecordedValue;
