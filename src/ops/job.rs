//! Running an operation on a thread of its own.

use crate::engine::Control;
use crate::model::{Error, ErrorKind, Result};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::{Receiver, channel};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

/// A window that draws in software takes its time from the device being timed, so progress wakes
/// it no more often than this.
const WAKE_INTERVAL: Duration = Duration::from_millis(400);

#[derive(Clone, Debug)]
pub struct TaskProgress {
    pub what: String,
    /// From 0 to 1.
    pub fraction: f32,
}

impl TaskProgress {
    /// Until the work reports anything.
    pub const STARTING: &str = "Starting";
}

/// Dropping it cancels it.
pub struct BackgroundTask<T> {
    control: Control,
    progress: Arc<Mutex<TaskProgress>>,
    result: Receiver<Result<T>>,
}

impl<T: Send + 'static> BackgroundTask<T> {
    /// `wake` is called when there is progress, and at the end.
    pub fn spawn(
        frame_timeout: Duration,
        wake: impl Fn() + Clone + Send + Sync + 'static,
        work: impl FnOnce(&Control) -> Result<T> + Send + 'static,
    ) -> Self {
        let progress = Arc::new(Mutex::new(TaskProgress {
            what: TaskProgress::STARTING.into(),
            fraction: 0.0,
        }));
        let control = Control {
            frame_timeout,
            progress: Arc::new(progress_handler(progress.clone(), wake.clone())),
            ..Control::default()
        };
        let (sender, result) = channel();
        let thread_control = control.clone();
        std::thread::spawn(move || {
            let outcome = catch_unwind(AssertUnwindSafe(|| work(&thread_control)));
            // Nobody listens to a task that was dropped.
            let _ = sender.send(outcome.unwrap_or_else(|_| Err(panic_error())));
            wake();
        });
        Self {
            control,
            progress,
            result,
        }
    }
}

fn progress_handler(progress: Arc<Mutex<TaskProgress>>, wake: impl Fn()) -> impl Fn(&str, f32) {
    let last_wake = Mutex::new(Instant::now());
    move |what, fraction| {
        *progress.lock().expect("no holder panics") = TaskProgress {
            what: what.into(),
            fraction,
        };
        let mut last_wake = last_wake.lock().expect("no holder panics");
        if last_wake.elapsed() > WAKE_INTERVAL {
            *last_wake = Instant::now();
            wake();
        }
    }
}

fn panic_error() -> Error {
    Error::new(ErrorKind::Crash, "clpad met a bug of its own").help("the terminal says where")
}

impl<T> BackgroundTask<T> {
    pub fn progress(&self) -> TaskProgress {
        self.progress.lock().expect("no holder panics").clone()
    }

    /// The result, once.
    pub fn poll(&self) -> Option<Result<T>> {
        self.result.try_recv().ok()
    }
}

impl<T> Drop for BackgroundTask<T> {
    fn drop(&mut self) {
        self.control.cancel.after(Duration::ZERO);
    }
}

#[cfg(test)]
#[test]
fn a_task_that_panics_ends_in_an_error() {
    let (wake, woken) = channel();
    let task = BackgroundTask::<()>::spawn(
        Duration::MAX,
        move || _ = wake.send(()),
        |_| panic!("on purpose"),
    );
    woken.recv().unwrap();
    let error = task.poll().unwrap().unwrap_err();
    assert!(error.to_string().contains("a bug"));
}
