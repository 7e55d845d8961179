//! An open device with a program and a plan: loading, resetting and running.
//!
//! `state` has the type, and each other file adds one part of its work.

mod cursor;
mod frame;
mod launch_kernel;
mod load;
mod names;
mod observer;
mod probe;
mod program;
mod replay;
mod revisit;
mod run;
mod state;
mod thumbnails;
mod variants;
mod view_guards;

pub use observer::Observer;
pub use state::Machine;
