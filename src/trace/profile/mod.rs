//! From a kernel's counts and addresses to figures for each line.
//!
//! ```text
//! sample ─ control ─► (the device counts) ─► Counts ──────────────────────────┐
//!                     (and logs some groups) ─► events ─ lockstep ─► Tallies ─┴─► Profile
//! ```
//!
//! The counts say how much is done. The log says how well: `lockstep` runs neighbouring work-items together, as a warp
//! does, and `hardware` prices each access that they make.

pub mod control;
mod events;
mod figures;
mod footprint;
pub mod hardware;
mod lockstep;
mod sample;
mod tally;
#[cfg(test)]
mod tests;
mod thinning;
mod work_map;

pub use control::LogPlan;
pub use figures::{AccessFigures, BranchFigures, LineFigures, Profile, WideningFigures};
pub use sample::{Grid, GroupSample};
pub use tally::{BundleAccess, Tallies};
pub use thinning::{CountedSize, plan_log};
pub use work_map::WorkMap;
