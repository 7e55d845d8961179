//! The log. Its latest lines are always kept for a bug report, and `CLPAD_LOG` also prints them.

use std::collections::VecDeque;
use std::io::{self, Write};
use std::sync::{Arc, Mutex};
use tracing_subscriber::EnvFilter;

const VARIABLE: &str = "CLPAD_LOG";
const DEFAULT_FILTER: &str = "clpad=info";
const KEPT_LINES: usize = 200;

static RECENT: Mutex<VecDeque<String>> = Mutex::new(VecDeque::new());

fn users_filter() -> Option<String> {
    std::env::var(VARIABLE).ok().filter(|text| !text.is_empty())
}

/// Which events are logged, in `tracing`'s syntax. Workers are told it, on other machines too.
pub fn filter() -> String {
    users_filter().unwrap_or(DEFAULT_FILTER.into())
}

/// Starts the log of the process that the user started.
pub fn init() {
    init_with(&filter(), write_line);
}

/// Starts a log that gives each line to `sink`. Only the first call in a process counts.
pub fn init_with(filter: &str, sink: impl Fn(&str) + Send + Sync + 'static) {
    let _ = tracing_subscriber::fmt()
        .with_env_filter(EnvFilter::new(filter))
        .with_writer(Arc::new(LineWriter(sink)))
        .try_init();
}

/// Adds a line that is formatted already, such as a worker's.
pub fn write_line(line: &str) {
    if users_filter().is_some() {
        let _ = writeln!(io::stderr(), "{line}");
    }
    let mut recent = RECENT.lock().expect("no holder panics");
    if recent.len() == KEPT_LINES {
        recent.pop_front();
    }
    recent.push_back(line.into());
}

pub fn recent_lines() -> Vec<String> {
    let recent = RECENT.lock().expect("no holder panics");
    recent.iter().cloned().collect()
}

/// The subscriber writes each event in one call.
struct LineWriter<F>(F);

impl<F: Fn(&str)> Write for &LineWriter<F> {
    fn write(&mut self, event: &[u8]) -> io::Result<usize> {
        (self.0)(String::from_utf8_lossy(event).trim_end());
        Ok(event.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
