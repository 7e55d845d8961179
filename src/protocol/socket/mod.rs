//! Passing memory from the engine to a worker on the same machine. Each system's file offers the same functions.

#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod native;

pub use native::*;

use serde::{Deserialize, Serialize};

/// What a worker needs to take a file that was sent to it.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct SentFile {
    /// On Windows, the worker's own handle of it.
    handle: usize,
}
