//! The whole window without a display, on a real driver, used through its accessible names.

mod debugging;
mod editor;
mod files;
mod following;
mod harness;
mod input;
mod looks;
mod measuring;
mod profiling;
mod revisiting;
mod room;
mod running;
mod sidebar;
mod views;
