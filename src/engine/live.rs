//! A project kept running on a thread of its own. No call here waits for a driver.

mod pace;
mod runner;

use super::preview::{Card, RouteStatus};
use super::{Answer, Control, DeviceRef, Draft, Prepared, Query, Setup};
use crate::model::{Error, limits};
use crate::protocol::{Mouse, Progress, Route, Stride};
use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::mpsc::{Sender, channel};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

/// Which view asks, and for which of its needs.
pub type Tag = (usize, usize);

pub enum Command {
    Device(Box<DeviceRef>),
    /// `None` closes the project. With `keep_state`, an edit does not reset.
    Load {
        setup: Option<Box<Setup>>,
        keep_state: bool,
    },
    Step(Stride),
    Play(bool),
    Reset,
    Mouse(Mouse),
    /// All that the views want to see, from now on.
    Look(Vec<(Tag, Query)>),
    Save(String, PathBuf),
    Timeout(Duration),
}

pub enum Event {
    /// How far a load got, and what it is a load of.
    Drafted(PathBuf, Box<Draft>),
    Loaded(Arc<Prepared>),
    Failed(Error),
    Opened(Box<DeviceRef>, RouteStatus),
    Saved(PathBuf),
    /// Something went wrong that leaves the project as it is.
    Trouble(Error),
    FilesChanged,
}

/// What has happened since the last look. Of pictures and progress, the latest wins.
#[derive(Default)]
pub struct News {
    pub events: Vec<Event>,
    pub answers: HashMap<Tag, Answer>,
    pub progress: Option<Progress>,
    pub printed: String,
    /// What the runner is waiting for, and since when.
    pub busy: Option<(&'static str, Instant)>,
}

#[derive(Clone)]
struct Outbox {
    news: Arc<Mutex<News>>,
    wake: Arc<dyn Fn() + Send + Sync>,
}

impl Outbox {
    fn post(&self, write: impl FnOnce(&mut News)) {
        write(&mut self.news.lock().expect("no holder panics"));
        (self.wake)();
    }

    fn event(&self, event: Event) {
        self.post(|news| news.events.push(event));
    }
}

pub struct Live {
    commands: Sender<Command>,
    outbox: Outbox,
    control: Control,
}

impl Live {
    /// `wake` is called, on any thread, when there is news.
    pub fn start(
        state_folder: PathBuf,
        card: Option<Arc<dyn Card>>,
        route: Option<Route>,
        wake: impl Fn() + Send + Sync + 'static,
    ) -> Self {
        let (outbox, (commands, received)) = (Outbox { news: Arc::default(), wake: Arc::new(wake) }, channel());
        let printer = outbox.clone();
        let printed = Arc::new(move |text: &str| {
            printer.post(|news| news.printed += if news.printed.len() <= limits::PRINTED_BYTES { text } else { "" })
        });
        let control = Control { printed, ..Control::default() };
        let (own_outbox, own_control) = (outbox.clone(), control.clone());
        std::thread::spawn(move || {
            runner::Runner::new(own_outbox, own_control, state_folder, card, route).serve(&received)
        });
        Self { commands, outbox, control }
    }

    pub fn send(&self, command: Command) {
        let _ = self.commands.send(command);
    }

    /// Ends a frame that is still running after `grace`, because it is of code that has been replaced.
    pub fn outdate(&self, grace: Duration) {
        self.control.cancel_frames.after(grace);
    }

    /// Pauses, and kills the worker unless what it is doing ends at once.
    pub fn stop(&self) {
        self.control.cancel.after(Duration::from_millis(80));
        self.send(Command::Play(false));
    }

    pub fn news(&self) -> News {
        let mut news = self.outbox.news.lock().expect("no holder panics");
        let busy = news.busy;
        std::mem::replace(&mut news, News { busy, ..News::default() })
    }
}

impl Drop for Live {
    fn drop(&mut self) {
        self.control.cancel.after(Duration::ZERO);
    }
}
