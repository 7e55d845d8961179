//! The thread behind `Live`: it gathers what is wanted, and brings one worker into line with it.

use super::pace::Pace;
use super::{Command, Event, Outbox, Tag};
use crate::engine::look::Looker;
use crate::engine::preview::{Card, Preview};
use crate::engine::quarantine::Mark;
use crate::engine::{
    Answer, Ask, Control, DeviceRef, Draft, Prepared, Query, Session, Setup, Watcher,
};
use crate::model::{Error, ErrorKind, Result};
use crate::protocol::{LoadOptions, Mouse, Route, Stride};
use std::collections::VecDeque;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::{Duration, Instant, SystemTime};

struct Wanted {
    tag: Tag,
    query: Query,
    is_fresh: bool,
    /// While frames play, what is slow to answer waits until then.
    not_before: Instant,
}

#[derive(Default)]
struct Wishes {
    reload: bool,
    reset: bool,
    /// Whether the user asked for a run, so that code that crashed may run again.
    asked: bool,
    steps: VecDeque<Stride>,
    saves: Vec<(String, PathBuf)>,
}

pub struct Runner {
    outbox: Outbox,
    control: Control,
    state_folder: PathBuf,
    card: Option<Arc<dyn Card>>,
    route: Option<Route>,
    preview: Preview,
    watcher: Option<Watcher>,
    device: Option<DeviceRef>,
    session: Option<Session>,
    setup: Option<Setup>,
    keep_state: bool,
    wishes: Wishes,
    /// Set from a load of new code until its first frame has run.
    on_trial: Option<Mark>,
    /// Whether what is loaded is older than the text, which has an error.
    is_stale: bool,
    is_playing: bool,
    pace: Pace,
    mouse: Mouse,
    wanted: Vec<Wanted>,
    looker: Looker,
}

impl Runner {
    pub fn new(
        outbox: Outbox,
        control: Control,
        state_folder: PathBuf,
        card: Option<Arc<dyn Card>>,
        route: Option<Route>,
    ) -> Self {
        let notifier = outbox.clone();
        let watcher = Watcher::new(move || notifier.event(Event::FilesChanged));
        Self {
            watcher: watcher
                .map_err(|error| outbox.event(Event::Trouble(error)))
                .ok(),
            preview: Preview::new(card.clone(), route),
            outbox,
            control,
            state_folder,
            card,
            route,
            device: None,
            session: None,
            setup: None,
            keep_state: false,
            wishes: Wishes::default(),
            on_trial: None,
            is_stale: false,
            is_playing: false,
            pace: Pace::new(),
            mouse: Mouse::default(),
            wanted: Vec::new(),
            looker: Looker::default(),
        }
    }

    pub fn serve(mut self, commands: &Receiver<Command>) {
        loop {
            let has_work = self.wishes.reload || !self.wishes.steps.is_empty();
            let patience = if has_work {
                Duration::ZERO
            } else if self.is_playing {
                self.pace.until_next()
            } else {
                Duration::MAX
            };
            let mut next = commands.recv_timeout(patience);
            while let Ok(command) = next {
                self.take(command);
                next = commands.recv_timeout(Duration::ZERO);
            }
            if next.is_err_and(|why| why == RecvTimeoutError::Disconnected) {
                return self.on_trial.into_iter().for_each(Mark::clear);
            }
            // What was to be stopped is over by now.
            self.control.cancel.clear();
            self.control.cancel_frames.clear();
            if let Err(error) = self.work() {
                self.fail(error);
            }
            let was_busy = self
                .outbox
                .news
                .lock()
                .expect("no holder panics")
                .busy
                .take()
                .is_some();
            if was_busy {
                (self.outbox.wake)();
            }
        }
    }

    fn take(&mut self, command: Command) {
        let is_loaded = self
            .session
            .as_ref()
            .is_some_and(|session| session.loaded.is_some());
        let ask = |wishes: &mut Wishes| {
            (wishes.asked, wishes.reload) = (true, wishes.reload || !is_loaded)
        };
        match command {
            Command::Device(device) => {
                (self.device, self.session, self.wishes.reload) = (Some(*device), None, true);
                self.preview = Preview::new(self.card.clone(), self.route);
            }
            Command::Load { setup, keep_state } => {
                (self.setup, self.keep_state, self.wishes.reload) =
                    (Some(*setup), keep_state, true);
            }
            Command::Close => {
                if let Some(session) = &mut self.session {
                    session.loaded = None;
                }
                if let Some(watcher) = &mut self.watcher {
                    watcher.forget();
                }
                (self.setup, self.is_playing, self.wishes) = (
                    None,
                    false,
                    Wishes {
                        reload: true,
                        ..Wishes::default()
                    },
                );
                self.outbox.post(|news| {
                    news.closings -= 1;
                    news.forget_project();
                });
            }
            Command::Step(stride) => {
                ask(&mut self.wishes);
                self.wishes.steps.push_back(stride);
            }
            Command::Play(on) => {
                (self.is_playing, self.pace) = (on, Pace::new());
                if on {
                    ask(&mut self.wishes)
                } else {
                    self.wishes.steps.clear()
                }
            }
            Command::Reset => {
                ask(&mut self.wishes);
                self.wishes.reset = true;
            }
            Command::Mouse(mouse) => self.mouse = mouse,
            Command::Look(queries) => {
                let mut old = std::mem::take(&mut self.wanted);
                let known = |(tag, query): (Tag, Query)| match old
                    .iter()
                    .position(|old| old.tag == tag && old.query == query)
                {
                    Some(at) => old.swap_remove(at),
                    None => Wanted {
                        tag,
                        query,
                        is_fresh: false,
                        not_before: Instant::now(),
                    },
                };
                self.wanted = queries.into_iter().map(known).collect();
                self.wanted
                    .sort_by_key(|wanted| !matches!(wanted.query.ask, Ask::Picture(_)));
            }
            Command::Save(name, path) => self.wishes.saves.push((name, path)),
            Command::Timeout(timeout) => {
                self.control.frame_timeout = timeout;
                if let Some(session) = &mut self.session {
                    session.control.frame_timeout = timeout;
                }
            }
        }
    }

    fn busy(&self, what: &'static str) {
        self.outbox
            .post(|news| news.busy = Some((what, Instant::now())));
    }

    /// Whether an error speaks against running the same code again.
    fn is_to_blame(&self, error: &Error) -> bool {
        const STUCK: Duration = Duration::from_secs(5);
        match error.kind {
            // New code may have taken its whole machine down, which looks like a lost link.
            ErrorKind::Device => self.on_trial.is_some(),
            _ if error.main.place.is_none() => false,
            // An edit, closing and Stop all cut healthy frames short too.
            ErrorKind::Cancelled => {
                let busy = self.outbox.news.lock().expect("no holder panics").busy;
                let is_stopped_unproven =
                    self.on_trial.is_some() && !self.control.cancel_frames.is_pending();
                is_stopped_unproven || busy.is_some_and(|(_, since)| since.elapsed() > STUCK)
            }
            kind => kind.ends_worker(),
        }
    }

    fn fail(&mut self, error: Error) {
        let loaded = self.session.as_ref().and_then(|session| {
            Some(Mark::of(
                &self.state_folder,
                session.loaded.as_ref()?,
                &session.device,
            ))
        });
        let has_route_failed = self.preview.has_failed();
        let is_to_blame = self.is_to_blame(&error);
        match self.on_trial.take().or(loaded) {
            Some(mark) if is_to_blame => mark.set(&error.to_string()),
            Some(mark) => mark.clear(),
            None => {}
        }
        // Dropped last: the worker is already killed, and the news need not wait until its memory is freed.
        let _ended = self
            .session
            .take_if(|_| error.kind.ends_worker() || has_route_failed);
        if has_route_failed {
            self.wishes.reload = true;
            return;
        }
        // An edit that does not build leaves the last good program playing.
        self.is_playing &= error.kind == ErrorKind::Build
            || self
                .session
                .as_ref()
                .is_some_and(|session| session.loaded.is_some())
                && self.wishes.steps.is_empty();
        self.wishes.steps.clear();
        self.outbox.event(Event::Failed(error));
    }

    fn work(&mut self) -> Result<()> {
        let asked = std::mem::take(&mut self.wishes.asked);
        // A worker or a link that died while idle is no fault of the code.
        if let Some(dead) = self.session.take_if(|session| session.worker.has_ended())
            && !std::mem::replace(&mut self.wishes.reload, true)
        {
            let message = format!(
                "the worker for {} ended while idle, so the project starts again",
                dead.device.name()
            );
            self.outbox
                .event(Event::Trouble(Error::new(ErrorKind::Device, message)));
        }
        if std::mem::take(&mut self.wishes.reload) {
            self.reload(asked)?;
        }
        let (saves, reset) = (
            std::mem::take(&mut self.wishes.saves),
            std::mem::take(&mut self.wishes.reset),
        );
        let Some(loaded) = self
            .session
            .as_ref()
            .and_then(|session| session.loaded.clone())
        else {
            if !saves.is_empty() {
                self.outbox.event(Event::Trouble(
                    Error::input("there is nothing to save").help("run the project first"),
                ));
            }
            (self.is_playing, self.wishes.steps) = (false, VecDeque::new());
            return Ok(());
        };
        if reset {
            self.wishes.steps.clear();
            self.load(&loaded, false)?;
        }
        self.step()?;
        if let Some(mark) = self.on_trial.take() {
            mark.clear();
        }
        let session = self.session.as_mut().expect("checked above");
        for (name, path) in saves {
            let resource = loaded
                .plan()
                .resource(&name)
                .ok_or_else(|| Error::input(format!("there is no `{name}` to save")));
            match resource.and_then(|resource| {
                session.save(resource, &path, crate::data::ExistingArrays::Keep)
            }) {
                Ok(()) => self.outbox.event(Event::Saved(path)),
                Err(error) if error.kind.ends_worker() => {
                    return Err(error.context(format_args!("cannot save `{name}`")));
                }
                Err(error) => self.outbox.event(Event::Trouble(error)),
            }
        }
        self.answer_views()
    }

    /// Takes the next step that was asked for, or plays the frames that are due.
    fn step(&mut self) -> Result<()> {
        let is_remote = self
            .session
            .as_ref()
            .is_some_and(|session| session.worker.is_remote());
        if self.is_playing && self.wishes.steps.is_empty() {
            self.wishes
                .steps
                .extend(self.pace.due(is_remote).map(Stride::Frames));
        }
        let Some(&stride) = self.wishes.steps.front() else {
            return Ok(());
        };
        self.busy("Running");
        let session = self.session.as_mut().expect("checked by `work`");
        session.run(stride, self.mouse)?;
        if let Stride::Frames(frames) = stride {
            self.pace
                .ran(frames, Duration::from_nanos(session.progress.run_ns));
        }
        self.wishes.steps.pop_front();
        self.changed();
        Ok(())
    }

    fn answer_views(&mut self) -> Result<()> {
        let session = self.session.as_mut().expect("checked by `work`");
        let is_due = |wanted: &&mut Wanted| {
            !wanted.is_fresh && (!self.is_playing || wanted.not_before <= Instant::now())
        };
        for wanted in self.wanted.iter_mut().filter(is_due) {
            let started = Instant::now();
            let result = self
                .looker
                .answer(session, &mut self.preview, &wanted.query);
            if let Err(error) = &result
                && (error.kind.ends_worker() || self.preview.has_failed())
            {
                return Err(error.clone());
            }
            wanted.is_fresh = true;
            if matches!(wanted.query.ask, Ask::Summary(_) | Ask::Buckets { .. }) {
                wanted.not_before = started + 8 * started.elapsed();
            }
            let answer = Answer {
                query: wanted.query.clone(),
                result,
            };
            self.outbox
                .post(|news| _ = news.answers.insert(wanted.tag, answer));
        }
        Ok(())
    }

    /// The resources may hold something new.
    fn changed(&mut self) {
        self.looker = Looker::default();
        for wanted in &mut self.wanted {
            wanted.is_fresh = false;
        }
        let Some(mut progress) = self
            .session
            .as_ref()
            .map(|session| session.progress.clone())
        else {
            return;
        };
        self.outbox.post(|news| {
            progress.overruns.extend(
                news.progress
                    .take()
                    .into_iter()
                    .flat_map(|unseen| unseen.overruns)
                    .take(16),
            );
            news.progress = Some(progress);
        });
    }

    fn load(&mut self, prepared: &Arc<Prepared>, keep_state: bool) -> Result<()> {
        self.busy("Loading");
        self.session.as_mut().expect("opened by `reload`").load(
            prepared,
            LoadOptions {
                keep_state,
                guards: true,
                resets_often: true,
            },
        )?;
        self.pace = Pace::new();
        self.outbox.post(|news| {
            news.progress = None;
            news.events
                .extend((!self.is_stale).then(|| Event::Loaded(prepared.clone())));
        });
        self.changed();
        Ok(())
    }

    fn reload(&mut self, asked: bool) -> Result<()> {
        let Some(device) = self.device.clone() else {
            return Ok(());
        };
        if self.session.is_none() {
            self.busy("Opening the device");
            let session = self
                .session
                .insert(self.preview.connect(&device, &self.control)?);
            self.outbox.event(Event::Opened(
                session.device.clone().into(),
                self.preview.status.clone(),
            ));
        }
        let Some(setup) = self.setup.clone() else {
            return Ok(());
        };
        self.busy("Building");
        let (session, mut draft) = (
            self.session.as_mut().expect("opened above"),
            Draft::default(),
        );
        let began = SystemTime::now();
        let prepared = session.prepare(&setup, &mut draft);
        self.is_stale = prepared.is_err();
        if let Some(Err(error)) = self
            .watcher
            .as_mut()
            .map(|watcher| watcher.follow(&draft.touched, self.is_stale, began))
        {
            self.outbox.event(Event::Trouble(error));
        }
        self.outbox.event(Event::Drafted(draft.into()));
        let (new, old) = (prepared?, session.loaded.clone());
        let is_same_text = old
            .as_ref()
            .is_some_and(|old| old.text == new.text && old.source_key() == new.source_key());
        let is_same_program = old
            .as_ref()
            .is_some_and(|old| old.compiled.key == new.compiled.key);
        if is_same_text
            && is_same_program
            && old
                .as_ref()
                .is_some_and(|old| old.plan() == new.plan() && old.params == new.params)
        {
            // An expected file may have changed.
            session.loaded = Some(new.clone());
            self.outbox.event(Event::Loaded(new));
            self.changed();
            return Ok(());
        }
        let mark = Mark::of(&self.state_folder, &new, &device);
        if let Some(reason) = mark.reason().filter(|_| !asked) {
            session.loaded = None;
            return Err(
                Error::limit(format!("this code was not run, because last time {reason}"))
                    .help("edit it, or press Run to try it again"),
            );
        } else if !is_same_text || asked {
            self.on_trial = Some(mark.begin_trial());
        }
        let keeps = old.is_some_and(|old| {
            let resets = new.project.params.iter().any(|param| {
                param.resets && old.params.get(&param.name) != new.params.get(&param.name)
            });
            !resets
                && new.plan().starts_like(old.plan())
                && if is_same_text {
                    is_same_program
                } else {
                    self.keep_state
                }
        });
        self.load(&new, keeps)?;
        if self.wishes.steps.is_empty() {
            self.wishes.steps.push_back(Stride::Frames(1));
        }
        Ok(())
    }
}
