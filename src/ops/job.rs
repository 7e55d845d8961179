//! Running an operation on a thread of its own.

use crate::engine::Control;
use crate::model::{Error, ErrorKind, Result};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::{Receiver, channel};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

/// Dropping it cancels it.
pub struct Job<T> {
    control: Control,
    progress: Arc<Mutex<(String, f32)>>,
    result: Receiver<Result<T>>,
}

impl<T: Send + 'static> Job<T> {
    /// `wake` is called when there is progress, and at the end.
    pub fn spawn(
        frame_timeout: Duration,
        wake: impl Fn() + Clone + Send + Sync + 'static,
        work: impl FnOnce(&Control) -> Result<T> + Send + 'static,
    ) -> Self {
        let (progress, (send, result)) = (
            Arc::new(Mutex::new(("Starting".to_owned(), 0.0))),
            channel(),
        );
        let (shared, on_progress) = (progress.clone(), wake.clone());
        let woken = Mutex::new(Instant::now());
        let report = Arc::new(move |what: &str, part| {
            *shared.lock().expect("no holder panics") = (what.into(), part);
            // A window that draws in software takes its time from the device being timed, so it is woken seldom.
            let mut woken = woken.lock().expect("no holder panics");
            if woken.elapsed() > Duration::from_millis(400) {
                *woken = Instant::now();
                on_progress();
            }
        });
        let control = Control {
            frame_timeout,
            progress: report,
            ..Control::default()
        };
        let own = control.clone();
        std::thread::spawn(move || {
            let bug = |_| {
                Err(Error::new(ErrorKind::Crash, "clpad met a bug of its own")
                    .help("the terminal says where"))
            };
            let _ = send.send(catch_unwind(AssertUnwindSafe(|| work(&own))).unwrap_or_else(bug));
            wake();
        });
        Self {
            control,
            progress,
            result,
        }
    }
}

impl<T> Job<T> {
    pub fn progress(&self) -> (String, f32) {
        self.progress.lock().expect("no holder panics").clone()
    }

    /// The result, once.
    pub fn poll(&self) -> Option<Result<T>> {
        self.result.try_recv().ok()
    }
}

impl<T> Drop for Job<T> {
    fn drop(&mut self) {
        self.control.cancel.after(Duration::ZERO);
    }
}

#[cfg(test)]
#[test]
fn a_job_that_panics_ends_in_an_error() {
    let (wake, woken) = channel();
    let job = Job::<()>::spawn(
        Duration::MAX,
        move || _ = wake.send(()),
        |_| panic!("on purpose"),
    );
    woken.recv().unwrap();
    assert!(
        job.poll()
            .unwrap()
            .unwrap_err()
            .to_string()
            .contains("a bug")
    );
}
