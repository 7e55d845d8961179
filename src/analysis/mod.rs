//! Statistics, verdicts and differences between outputs. Pure.

mod diff;
mod search;
mod stats;

pub use diff::{Diff, Tolerance};
pub use search::Search;
pub use stats::{Change, Stats, Stop, StoppingRule, Verdict};
