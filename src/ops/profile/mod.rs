//! Why a launch is slow: counts for each line, and what to do about them.
//!
//! `counter` runs the counting kernel on as many work-groups as a `budget` allows, `findings` reads the figures, and
//! `rates` counts a frame's passes for `bench`. They replay the project as the debugger does.

mod budget;
mod counter;
mod findings;
mod hardware;
mod metric;
mod rates;
mod render;
mod report;

pub use findings::Finding;
pub use hardware::Hardware;
pub use metric::LineMetric;
pub use rates::count_unstated_work;
pub use report::{ProfileOptions, ProfileReport, profile};
