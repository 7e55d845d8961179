//! Statistics, verdicts and differences between outputs. Pure.

mod diff;
mod search;
mod stats;
mod verdict;

pub use diff::{Diff, Tolerance};
pub use search::{Candidate, CandidatePicker};
pub use stats::{Stats, Stop, StoppingRule};
pub use verdict::{Change, TimePair, Verdict};
