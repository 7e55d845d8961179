//! The worker's dealings with the operating system. Each system's file offers the same functions.

#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod native;

pub use native::*;

use std::fs::File;
use std::io::PipeReader;

/// The process's standard streams, once drivers can no longer disturb them.
pub struct Streams {
    pub requests: File,
    pub replies: File,
    /// What kernels and drivers write to standard output.
    pub printed: PipeReader,
}
