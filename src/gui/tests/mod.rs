//! The whole window without a display, on a real driver, used through its accessible names.

mod debugging;
mod editor;
mod files;
mod following;
mod handing_over;
mod harness;
mod input;
mod linked_views;
mod looks;
mod measuring;
mod names;
mod pipeline;
mod profiling;
mod quick_builds;
mod revisiting;
mod room;
mod running;
#[cfg(target_os = "linux")]
mod sharing;
mod sidebar;
mod views;
