//! The engine's dealings with the operating system. Each system's file offers the same functions.

#![allow(unsafe_code)]

#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod native;

pub use native::*;

use std::path::Path;
use std::time::{Duration, Instant};

/// Text that changes when a file does.
pub fn stamp(path: &Path) -> Option<String> {
    let meta = path.metadata().ok()?;
    Some(format!(
        "{:?}",
        (meta.len(), meta.modified().ok(), replaced_at(&meta))
    ))
}

pub fn wait_until(limit: Duration, mut is_done: impl FnMut() -> bool) {
    let started = Instant::now();
    while !is_done() && started.elapsed() < limit {
        std::thread::sleep(Duration::from_millis(1));
    }
}

/// For a process that passes data on in large pieces. glibc would give each piece's memory back to the system, and
/// touching fresh pages for the next takes longer than the copy itself.
pub fn reuse_freed_memory() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: these only tune the allocator.
    unsafe {
        let piece = crate::data::CHUNK_BYTES as libc::c_int;
        libc::mallopt(libc::M_MMAP_THRESHOLD, 4 * piece);
        libc::mallopt(libc::M_TRIM_THRESHOLD, 16 * piece);
    }
}

/// While it lives, Ctrl-C ends only this process's children.
pub struct IgnoredInterrupts {
    earlier_handler: libc::sighandler_t,
}

impl IgnoredInterrupts {
    pub fn begin() -> Self {
        // A child would inherit "ignore", and does not inherit a handler.
        extern "C" fn do_nothing(signal: libc::c_int) {
            // SAFETY: it is this same handler. Windows forgets one when it calls it.
            unsafe { libc::signal(signal, do_nothing as *const () as libc::sighandler_t) };
        }
        // SAFETY: the handler only stays in place.
        let earlier_handler =
            unsafe { libc::signal(libc::SIGINT, do_nothing as *const () as libc::sighandler_t) };
        Self { earlier_handler }
    }
}

impl Drop for IgnoredInterrupts {
    fn drop(&mut self) {
        // SAFETY: it is the handler that was there.
        unsafe { libc::signal(libc::SIGINT, self.earlier_handler) };
    }
}
