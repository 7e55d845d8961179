//! How a caller watches and stops long work.

use crate::model::{Error, ErrorKind, Result};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

/// A shared request to stop, now or after a grace period in which the work may end by itself.
#[derive(Clone, Debug, Default)]
pub struct Cancel(Arc<Mutex<Option<Instant>>>);

impl Cancel {
    pub fn after(&self, grace: Duration) {
        let at = Instant::now() + grace;
        let mut due = self.0.lock().expect("no holder panics");
        *due = Some(due.map_or(at, |due| due.min(at)));
    }

    /// Gives a request that is pending at least this much grace from now.
    pub fn postpone(&self, grace: Duration) {
        let mut due = self.0.lock().expect("no holder panics");
        *due = due.map(|due| due.max(Instant::now() + grace));
    }

    pub fn is_pending(&self) -> bool {
        self.0.lock().expect("no holder panics").is_some()
    }

    pub fn clear(&self) {
        *self.0.lock().expect("no holder panics") = None;
    }

    pub fn check(&self) -> Result<()> {
        match *self.0.lock().expect("no holder panics") {
            Some(due) if due <= Instant::now() => Err(Error::new(ErrorKind::Cancelled, "stopped")),
            _ => Ok(()),
        }
    }
}

type ProgressHandler = Arc<dyn Fn(&str, f32) + Send + Sync>;

#[derive(Clone)]
pub struct Control {
    pub cancel: Cancel,
    /// For code that is no longer wanted. It stops running kernels only, and lets a build finish.
    pub cancel_frames: Cancel,
    pub build_timeout: Duration,
    pub frame_timeout: Duration,
    /// Takes what kernels print.
    pub printed: Arc<dyn Fn(&str) + Send + Sync>,
    /// Takes what is being done, and how far along it is from 0 to 1.
    pub progress: ProgressHandler,
}

impl Default for Control {
    fn default() -> Self {
        Self {
            cancel: Cancel::default(),
            cancel_frames: Cancel::default(),
            build_timeout: Duration::from_secs(120),
            frame_timeout: Duration::from_secs(60),
            printed: Arc::new(|_| ()),
            progress: Arc::new(|_, _| ()),
        }
    }
}

impl Control {
    /// The same, for runs whose printed text would only repeat another's.
    pub fn silent(&self) -> Self {
        Self {
            printed: Arc::new(|_| ()),
            ..self.clone()
        }
    }
}
