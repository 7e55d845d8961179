//! A project kept running on a thread of its own. No call here waits for a driver.

mod pace;
mod runner;

use super::preview::{Card, RouteStatus};
use super::{Answer, Control, DeviceRef, Draft, Prepared, Query, Setup};
use crate::model::{Error, limits};
use crate::protocol::{Mouse, Progress, Route, Stride};
use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

/// Which view asks, and for which of its needs.
pub type Tag = (usize, usize);

pub enum Command {
    Device(Box<DeviceRef>),
    /// With `keep_state`, an edit does not reset.
    Load {
        setup: Box<Setup>,
        keep_state: bool,
    },
    /// Sent by [`Live::close`], which must come between two projects.
    Close,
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
    /// How far a load got.
    Drafted(Box<Draft>),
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
    /// How many times the project was closed, that the runner has yet to hear of.
    closings: usize,
}

impl News {
    fn forget_project(&mut self) {
        self.events.retain(|event| {
            !matches!(
                event,
                Event::Drafted(..) | Event::Loaded(_) | Event::Failed(_)
            )
        });
        (self.answers, self.progress, self.printed) = Default::default();
    }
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
    /// Nothing is sent: it disconnects when the runner has ended.
    ended: Receiver<()>,
}

impl Live {
    /// `wake` is called, on any thread, when there is news.
    pub fn start(
        state_folder: PathBuf,
        card: Option<Arc<dyn Card>>,
        route: Option<Route>,
        wake: impl Fn() + Send + Sync + 'static,
    ) -> Self {
        let (outbox, (commands, received)) = (
            Outbox {
                news: Arc::default(),
                wake: Arc::new(wake),
            },
            channel(),
        );
        let printer = outbox.clone();
        let printed = Arc::new(move |text: &str| {
            printer.post(|news| {
                news.printed += if news.printed.len() <= limits::PRINTED_BYTES {
                    text
                } else {
                    ""
                }
            })
        });
        let control = Control {
            printed,
            ..Control::default()
        };
        let (own_outbox, own_control) = (outbox.clone(), control.clone());
        let (alive, ended) = channel();
        std::thread::spawn(move || {
            runner::Runner::new(own_outbox, own_control, state_folder, card, route)
                .serve(&received);
            drop(alive);
        });
        Self {
            commands,
            outbox,
            control,
            ended,
        }
    }

    pub fn send(&self, command: Command) {
        let _ = self.commands.send(command);
    }

    /// Ends a frame that is still running after `grace`, because it is of code that has been replaced.
    pub fn outdate(&self, grace: Duration) {
        self.control.cancel_frames.after(grace);
    }

    /// No more news of the project comes after this.
    pub fn close(&self) {
        self.outdate(Duration::from_millis(200));
        self.outbox.post(|news| news.closings += 1);
        self.send(Command::Close);
    }

    /// Pauses, and kills the worker unless what it is doing ends at once.
    pub fn stop(&self) {
        self.control.cancel.after(Duration::from_millis(80));
        self.send(Command::Play(false));
    }

    pub fn news(&self) -> News {
        let mut news = self.outbox.news.lock().expect("no holder panics");
        let (busy, closings) = (news.busy, news.closings);
        if closings > 0 {
            news.forget_project();
        }
        std::mem::replace(
            &mut news,
            News {
                busy,
                closings,
                ..News::default()
            },
        )
    }
}

impl Drop for Live {
    /// Waits a little, or code that is in its first frame would stay marked as having ended clpad.
    fn drop(&mut self) {
        self.outdate(Duration::ZERO);
        self.control.cancel.after(Duration::ZERO);
        self.commands = channel().0;
        let _ = self.ended.recv_timeout(Duration::from_secs(2));
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::engine::Target;

    #[test]
    fn a_first_frame_that_is_cut_short_is_marked_only_by_stop() {
        let folder = tempfile::tempdir().unwrap();
        let source = folder.path().join("k.cl");
        std::fs::write(
            &source,
            "kernel void k(global volatile int* out) { while (!out[0]) {} }",
        )
        .unwrap();
        let mut setup = Setup::new(Target::of_file(&source));
        setup.launch.invent = true;
        let until = |live: &Live, is_done: &dyn Fn(News) -> bool| {
            let started = Instant::now();
            while !is_done(live.news()) {
                assert!(started.elapsed() < Duration::from_secs(60));
                std::thread::sleep(Duration::from_millis(10));
            }
        };
        let running = || {
            let live = Live::start(folder.path().into(), None, None, || ());
            live.send(Command::Device(crate::testing::pocl().into()));
            live.send(Command::Load {
                setup: setup.clone().into(),
                keep_state: false,
            });
            until(&live, &|news| {
                news.busy.is_some_and(|(what, _)| what == "Running")
            });
            live
        };
        let marks = || folder.path().join("crashed").read_dir().unwrap().count();
        let marks_after = |end: fn(&Live)| {
            let live = running();
            end(&live);
            until(&live, &|news| {
                news.events
                    .iter()
                    .any(|event| matches!(event, Event::Failed(_)))
            });
            marks()
        };
        drop(running());
        // On a busy machine, the runner may outlast the wait.
        let quit = Instant::now();
        while marks() > 0 {
            assert!(quit.elapsed() < Duration::from_secs(60), "quitting");
            std::thread::sleep(Duration::from_millis(10));
        }
        assert_eq!(
            marks_after(|live| live.outdate(Duration::ZERO)),
            0,
            "editing"
        );
        let live = running();
        live.close();
        until(&live, &|news| {
            assert!(
                !news
                    .events
                    .iter()
                    .any(|event| matches!(event, Event::Failed(_))),
                "news of a closed project"
            );
            news.closings == 0
        });
        assert_eq!(marks(), 0, "closing");
        assert_eq!(marks_after(Live::stop), 1);
    }
}
