//! Standard output, which remembers a write that failed.

use crate::model::{Error, Result};
use std::io::{self, ErrorKind, Write};
use std::sync::{Arc, OnceLock};

#[derive(Clone, Default)]
pub struct Stdout {
    failure: Arc<OnceLock<io::Error>>,
}

impl Stdout {
    pub fn write(&self, text: &str) {
        if self.failure.get().is_none() {
            self.note(io::stdout().write_all(text.as_bytes()));
        }
    }

    /// Takes the outcome of a write, and flushes.
    pub fn note(&self, written: io::Result<()>) {
        if let Err(error) = written.and_then(|()| io::stdout().flush()) {
            let _ = self.failure.set(error);
        }
    }

    /// Fails if a write did. A reader that has seen enough and gone, as `head` does, is no error.
    pub fn check(&self) -> Result<()> {
        match self.failure.get() {
            Some(error) if error.kind() != ErrorKind::BrokenPipe => Err(Error::input(format!(
                "cannot write to standard output: {error}"
            ))
            .help("free some space, or send the output elsewhere")),
            _ => Ok(()),
        }
    }

    /// Whether nothing more that is written would arrive.
    pub fn is_closed(&self) -> bool {
        self.failure.get().is_some() || has_reader_gone()
    }
}

#[cfg(target_os = "linux")]
fn has_reader_gone() -> bool {
    use rustix::event::{PollFd, PollFlags, Timespec, poll};
    let stdout = io::stdout();
    // Errors and hang-ups are reported without being asked for.
    let mut polled = [PollFd::new(&stdout, PollFlags::empty())];
    poll(&mut polled, Some(&Timespec::default())).is_ok_and(|ready| ready > 0)
}

/// Other systems say so at the next write.
#[cfg(not(target_os = "linux"))]
fn has_reader_gone() -> bool {
    false
}
