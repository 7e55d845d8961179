//! Why a launch is slow: counts for each line, and what to do about them.
//!
//! `counter` runs the counting kernel on as many work-groups as a `budget` allows, `findings` reads the figures, and
//! `work` counts a frame's passes for `bench`. They replay the project as the debugger does.

mod budget;
mod counter;
mod findings;
mod metric;
mod render;
mod report;
mod work;

pub use findings::Finding;
pub use metric::LineMetric;
pub use report::{Hardware, ProfileOptions, ProfileReport, profile};
pub use work::count_unstated_work;
