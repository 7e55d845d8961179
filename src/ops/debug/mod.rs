//! The debugger: it replays a project in a worker of its own, and records one work-item of one launch.
//!
//! `debugger` has the type. `search`, `writers` and `devices` each find the launch and the work-item that a question
//! is about, and `record` records it.

mod debugger;
mod devices;
mod element;

mod probe;
mod question;
mod record;
mod render;
mod replay;
mod report;
mod search;
mod writers;

pub use debugger::{Debugger, damaged_recording};
pub use devices::find_parting;
pub use element::{Element, parse_item};

pub use probe::probe;
pub use question::{DebugOptions, Focus, ItemTarget, LaunchFilter, Question};
pub use replay::{LaunchRun, Moment};
pub use report::DebugReport;
pub use search::no_launch;
