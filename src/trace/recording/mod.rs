//! What one work-item did, step by step.
//!
//! `data` has the type, and each other file answers one kind of question about it.

mod data;
mod decode;
mod effects;
mod naming;
mod navigate;
mod variables;

pub use data::{EarlyStop, EffectKind, LaunchFacts, Location, Recording};
pub use decode::decode;
pub use effects::{Effect, LineNote, Source};
pub use navigate::{Direction, Motion, StepPlace};
pub use variables::{CallFrame, NamedValue};
