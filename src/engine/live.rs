//! A project kept running on a thread of its own. No call here waits for a driver.
//!
//! Requests go in through [`Live`], and an [`Update`] comes out. The runner owns what is loaded and
//! whether frames play; a caller only shows what it is told.

mod change;
mod mailbox;
mod messages;
mod pace;
mod probe;
mod queries;
mod runner;
mod state;

pub use change::LoadChange;
#[cfg(feature = "internals")]
pub use messages::Activity;
pub use messages::{LiveEvent, LiveRequest, LiveStatus, QueryId, RunSnapshot, Update};

use super::control::Control;
use super::preview::Card;
use crate::protocol::Route;
use mailbox::Mailbox;
use runner::Runner;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::time::Duration;

/// How long Stop waits for work to end by itself, before it kills the worker.
const STOP_GRACE: Duration = Duration::from_millis(80);
/// The same for a frame of a project that is being left, or of a device that is.
pub const SWITCH_GRACE: Duration = Duration::from_millis(200);

pub struct Live {
    requests: Sender<LiveRequest>,
    mailbox: Mailbox,
    control: Control,
    /// Nothing is sent on it. It disconnects when the runner has ended.
    ended: Receiver<()>,
}

/// No frames play while this exists, so that other work has the device to itself.
pub struct DeviceLoan(Sender<LiveRequest>);

impl Drop for DeviceLoan {
    fn drop(&mut self) {
        let _ = self.0.send(LiveRequest::EndLoan);
    }
}

impl Live {
    /// `wake` is called, on any thread, when there is an update.
    pub fn start(
        state_folder: PathBuf,
        card: Option<Arc<dyn Card>>,
        route: Option<Route>,
        wake: impl Fn() + Send + Sync + 'static,
    ) -> Self {
        let mailbox = Mailbox::new(wake);
        let printer = mailbox.clone();
        let control = Control {
            printed: Arc::new(move |text| printer.print(text)),
            ..Control::default()
        };
        let (requests, received) = channel();
        let (alive, ended) = channel();
        let runners_mailbox = mailbox.clone();
        let runners_control = control.clone();
        std::thread::spawn(move || {
            Runner::new(runners_mailbox, runners_control, state_folder, card, route)
                .serve(&received);
            drop(alive);
        });
        Self {
            requests,
            mailbox,
            control,
            ended,
        }
    }

    pub fn send(&self, request: LiveRequest) {
        let _ = self.requests.send(request);
    }

    /// Ends a frame that is still running after `grace`, because its code has been replaced.
    pub fn abandon_frame(&self, grace: Duration) {
        self.control.cancel_frames.after(grace);
    }

    /// Nothing more is heard of the project after this.
    pub fn close_project(&self) {
        self.abandon_frame(SWITCH_GRACE);
        self.mailbox.begin_close();
        self.send(LiveRequest::Close);
    }

    /// Pauses, and kills the worker unless what it is doing ends at once.
    pub fn stop(&self) {
        self.control.cancel.after(STOP_GRACE);
        self.send(LiveRequest::Pause);
    }

    /// Pauses, and tells where the run then stands. The channel closes without a word if nothing is loaded.
    pub fn pause_and_describe(&self) -> Receiver<RunSnapshot> {
        let (reply, snapshot) = channel();
        self.send(LiveRequest::Pause);
        self.send(LiveRequest::Describe(reply));
        snapshot
    }

    pub fn lend_device(&self) -> DeviceLoan {
        self.send(LiveRequest::BeginLoan);
        DeviceLoan(self.requests.clone())
    }

    /// What has happened since the last call.
    pub fn take_update(&self) -> Update {
        self.mailbox.take()
    }
}

impl Drop for Live {
    /// Waits a little, or code that is in its first frame would stay marked as having ended clpad.
    fn drop(&mut self) {
        self.abandon_frame(Duration::ZERO);
        self.control.cancel.after(Duration::ZERO);
        self.send(LiveRequest::Quit);
        let _ = self.ended.recv_timeout(Duration::from_secs(2));
    }
}

#[cfg(test)]
mod tests;
