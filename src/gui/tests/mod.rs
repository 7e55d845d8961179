//! The whole window without a display, on a real driver, used through its accessible names.

mod debugging;
mod editor;
mod files;
mod harness;
mod input;
mod looks;
mod measuring;
mod profiling;
mod running;
mod sidebar;
mod views;
