//! The thread behind `Live`. `RunnerState` decides what to do, and this does it with a worker.

use super::change::LoadChange;
use super::mailbox::Mailbox;
use super::messages::{Activity, LiveEvent, LiveRequest, LiveStatus, RunSnapshot};
use super::pace::Pace;
use super::probe::LiveProbe;
use super::queries::StandingQueries;
use super::state::{ReloadReason, RunStep, RunnerState, Wait};
use crate::data::ExistingArrays;
use crate::engine::control::Control;
use crate::engine::device::DeviceRef;
use crate::engine::prepare::Draft;
use crate::engine::prepared::Prepared;
use crate::engine::preview::{Card, Preview};
use crate::engine::quarantine::Quarantine;
use crate::engine::session::Session;
use crate::engine::setup::Setup;
use crate::engine::watch::Watcher;
use crate::model::{Error, ErrorKind, Result};
use crate::protocol::calls::{Advance, AdvanceToPass, PeekFrame};
use crate::protocol::{LoadOptions, Mouse, Route, Stride};
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender};
use std::time::{Duration, SystemTime};

/// A frame that is cut short after this long counts as hung.
const HUNG_AFTER: Duration = Duration::from_secs(5);

/// The project, as last sent.
struct LiveProject {
    setup: Setup,
    keep_state: bool,
}

struct PendingSave {
    resource: String,
    path: PathBuf,
}

pub struct Runner {
    state: RunnerState,
    mailbox: Mailbox,
    control: Control,
    device: Option<DeviceRef>,
    project: Option<LiveProject>,
    mouse: Mouse,
    mouse_of_last_frame: Mouse,
    saves: Vec<PendingSave>,
    snapshots_wanted: Vec<Sender<RunSnapshot>>,
    probe: LiveProbe,
    queries: StandingQueries,
    session: Option<Session>,
    preview: Preview,
    watcher: Option<Watcher>,
    quarantine: Quarantine,
    pace: Pace,
}

impl Runner {
    pub fn new(
        mailbox: Mailbox,
        control: Control,
        state_folder: PathBuf,
        card: Option<Arc<dyn Card>>,
        route: Option<Route>,
    ) -> Self {
        let notifier = mailbox.clone();
        let watcher = Watcher::new(move || notifier.event(LiveEvent::FilesChanged));
        let watcher = watcher.map_err(|error| mailbox.event(LiveEvent::Warning(error)));
        Self {
            state: RunnerState::default(),
            mailbox,
            control,
            device: None,
            project: None,
            mouse: Mouse::default(),
            mouse_of_last_frame: Mouse::default(),
            saves: Vec::new(),
            snapshots_wanted: Vec::new(),
            probe: LiveProbe::default(),
            queries: StandingQueries::default(),
            session: None,
            preview: Preview::new(card, route),
            watcher: watcher.ok(),
            quarantine: Quarantine::new(state_folder),
            pace: Pace::new(),
        }
    }

    pub fn serve(mut self, requests: &Receiver<LiveRequest>) {
        while self.take_requests(requests).is_continue() {
            // What was to be stopped is over by now.
            self.control.cancel.clear();
            self.control.cancel_frames.clear();
            self.publish_status();
            if let Err(error) = self.work() {
                self.fail(error);
            }
            self.publish_status();
        }
        self.quarantine.end_trial();
    }

    fn publish_status(&self) {
        self.mailbox.set_status(LiveStatus {
            busy: None,
            is_playing: self.state.is_playing(),
        });
    }

    /// Takes every request that is waiting, so that only the last of several edits is built.
    fn take_requests(&mut self, requests: &Receiver<LiveRequest>) -> ControlFlow<()> {
        let mut timeout = match self.state.wait() {
            Wait::NotAtAll => Duration::ZERO,
            Wait::ForNextFrame => self.pace.until_next(),
            Wait::ForEver => Duration::MAX,
        };
        loop {
            match requests.recv_timeout(timeout) {
                Ok(request) => self.take_request(request)?,
                Err(RecvTimeoutError::Timeout) => return ControlFlow::Continue(()),
                Err(RecvTimeoutError::Disconnected) => return ControlFlow::Break(()),
            }
            timeout = Duration::ZERO;
        }
    }

    fn take_request(&mut self, request: LiveRequest) -> ControlFlow<()> {
        match request {
            LiveRequest::UseDevice(device) => {
                self.device = Some(*device);
                self.session = None;
                self.preview.forget_device();
                self.state.worker_lost();
            }
            LiveRequest::Load { setup, keep_state } => {
                self.project = Some(LiveProject {
                    setup: *setup,
                    keep_state,
                });
                self.state.setup_changed();
            }
            LiveRequest::Play => {
                self.pace = Pace::new();
                self.state.play();
            }
            LiveRequest::Pause => self.state.pause(),
            LiveRequest::Step(stride) => self.state.step(stride),
            LiveRequest::GoToPass(name) => self.state.go_to_pass(name),
            LiveRequest::Reset => self.state.reset(),
            LiveRequest::MoveMouse(mouse) => self.mouse = mouse,
            LiveRequest::SetQueries(queries) => self.queries.replace(queries),
            LiveRequest::Save { resource, path } => self.saves.push(PendingSave { resource, path }),
            LiveRequest::SetTimeout(timeout) => {
                self.control.frame_timeout = timeout;
                if let Some(session) = &mut self.session {
                    session.control.frame_timeout = timeout;
                }
            }
            LiveRequest::StartProbe(request, text) => self.probe.start(request, text),
            LiveRequest::EndProbe => self.probe.end(),
            LiveRequest::HoldNext(reason) => self.quarantine.hold_next(reason),
            LiveRequest::Describe(reply) => self.snapshots_wanted.push(reply),
            LiveRequest::Close => self.close_project(),
            LiveRequest::BeginLoan => self.state.begin_loan(),
            LiveRequest::EndLoan => {
                self.pace = Pace::new();
                self.state.end_loan();
            }
            LiveRequest::Quit => return ControlFlow::Break(()),
        }
        ControlFlow::Continue(())
    }

    fn close_project(&mut self) {
        self.unload();
        if let Some(watcher) = &mut self.watcher {
            watcher.forget();
        }
        self.project = None;
        self.quarantine.forget_hold();
        self.saves.clear();
        self.probe.end();
        self.state.close();
        self.mailbox.end_close();
    }

    fn unload(&mut self) {
        if let Some(session) = &mut self.session {
            session.loaded = None;
        }
    }

    fn loaded(&self) -> Option<Arc<Prepared>> {
        self.session.as_ref()?.loaded.clone()
    }

    fn session(&mut self) -> Result<&mut Session> {
        self.session
            .as_mut()
            .ok_or_else(|| Error::new(ErrorKind::Device, "no device is open"))
    }

    /// One turn: at most one load and one step, then what the views and saves want of the result.
    fn work(&mut self) -> Result<()> {
        let snapshots_wanted = std::mem::take(&mut self.snapshots_wanted);
        self.notice_dead_worker();
        if let Some(reason) = self.state.take_reload() {
            self.reload(reason)?;
        }
        if self.probe.is_new() {
            self.take_new_probe()?;
        }
        match self.state.take_step().or_else(|| self.frames_due()) {
            Some(RunStep::GoToPass(name)) => self.go_to_pass(&name)?,
            Some(RunStep::Reset) => self.reset()?,
            Some(RunStep::Advance(stride)) => self.advance(stride)?,
            None => {}
        }
        self.quarantine.end_trial();
        for save in std::mem::take(&mut self.saves) {
            self.save(&save.resource, &save.path)?;
        }
        for reply in snapshots_wanted {
            self.describe(&reply)?;
        }
        let is_playing = self.state.runs_frames();
        match &mut self.session {
            Some(session) if session.loaded.is_some() => {
                self.queries
                    .answer(session, &mut self.preview, is_playing, &self.mailbox)
            }
            _ => Ok(()),
        }
    }

    fn describe(&mut self, reply: &Sender<RunSnapshot>) -> Result<()> {
        if let Some(session) = self
            .session
            .as_mut()
            .filter(|session| session.loaded.is_some())
        {
            // Whoever asked may have been cancelled.
            let _ = reply.send(RunSnapshot {
                fingerprint: session.fingerprint()?,
                progress: session.progress.clone(),
                mouse: self.mouse_of_last_frame,
            });
        }
        Ok(())
    }

    fn install_probe(&mut self, prepared: &Prepared) -> Result<()> {
        if let Some(session) = &mut self.session {
            let problem = self.probe.install(session, prepared)?;
            if let Some(line) = self.probe.line() {
                self.mailbox
                    .event(LiveEvent::ProbeChecked { line, problem });
            }
        }
        Ok(())
    }

    /// A paused project shows the probe at once, and keeps its state.
    fn take_new_probe(&mut self) -> Result<()> {
        let Some(loaded) = self.loaded() else {
            return Ok(());
        };
        self.mailbox.begin(Activity::Building);
        self.install_probe(&loaded)?;
        let mouse = self.mouse_of_last_frame;
        let progress = &self.session()?.progress;
        let has_run_once = progress.frame == 1 && progress.paused.is_none();
        if self.probe.is_installed() && !self.state.runs_frames() {
            if has_run_once {
                // Running frame 0 again from a reset changes nothing, and lets the probe see that frame.
                self.load(&loaded, false)?;
                self.session()?.run(Stride::Frames(1), mouse)?;
            } else {
                self.mailbox.begin(Activity::Running);
                let session = self.session()?;
                session.progress = session.ask(PeekFrame { mouse })?;
            }
        }
        self.publish_progress();
        Ok(())
    }

    /// A worker or a link that died while idle is no fault of the code.
    fn notice_dead_worker(&mut self) {
        let Some(dead) = self.session.take_if(|session| session.worker.has_ended()) else {
            return;
        };
        if !self.state.needs_reload() {
            let device = dead.device.name();
            let message =
                format!("the worker for {device} ended while idle, so the project starts again");
            self.mailbox
                .event(LiveEvent::Warning(Error::new(ErrorKind::Device, message)));
        }
        self.state.worker_lost();
    }

    fn reload(&mut self, reason: ReloadReason) -> Result<()> {
        let Some(device) = self.device.clone() else {
            return Ok(());
        };
        self.open_device(&device)?;
        let Some(project) = &self.project else {
            return Ok(());
        };
        let keep_on_edit = project.keep_state;
        let new = self.prepare(&project.setup.clone())?;
        let old = self.loaded();
        let change = LoadChange::between(old.as_deref(), &new);
        tracing::debug!(?change, ?reason, "reloading");
        if change == LoadChange::Nothing {
            // A check's expected file may still have changed.
            self.session()?.loaded = Some(new.clone());
        } else {
            self.admit(&new, &device, change, reason)?;
            let keep_state = old.is_some_and(|old| change.keeps_state(&old, &new, keep_on_edit));
            self.install_probe(&new)?;
            self.load(&new, keep_state)?;
            self.state.queue_first_frame();
        }
        self.announce(&new, change);
        self.publish_progress();
        Ok(())
    }

    fn open_device(&mut self, device: &DeviceRef) -> Result<()> {
        if self.session.is_none() {
            self.mailbox.begin(Activity::OpeningDevice);
            let mut session = self.preview.connect(device, &self.control)?;
            session.builds_quickly = true;
            let route = self.preview.status.clone();
            self.mailbox.event(LiveEvent::DeviceOpened(
                session.device.clone().into(),
                route,
            ));
            self.session = Some(session);
        }
        Ok(())
    }

    /// Builds and plans, and watches the files that this took.
    fn prepare(&mut self, setup: &Setup) -> Result<Arc<Prepared>> {
        self.mailbox.begin(Activity::Building);
        let began = SystemTime::now();
        let mut draft = Draft::default();
        let prepared = self.session()?.prepare(setup, &mut draft);
        if let Some(watcher) = &mut self.watcher
            && let Err(error) = watcher.follow(&draft.touched, prepared.is_err(), began)
        {
            self.mailbox.event(LiveEvent::Warning(error));
        }
        self.mailbox.event(LiveEvent::Drafted(draft.into()));
        prepared.inspect_err(|_| self.state.prepare_failed())
    }

    /// Refuses code that crashed before, unless the user asks for it, and puts new code on trial.
    fn admit(
        &mut self,
        new: &Prepared,
        device: &DeviceRef,
        change: LoadChange,
        reason: ReloadReason,
    ) -> Result<()> {
        let is_requested = reason == ReloadReason::Requested;
        let last_failure = self.quarantine.last_failure(new, device);
        if !is_requested && let Some(last_time) = last_failure {
            self.unload();
            return Err(Error::limit(format!(
                "this code was not run, because last time {last_time}"
            ))
            .help("edit it, or press Run to try it again"));
        }
        if is_requested || change.is_new_text() {
            self.quarantine.begin_trial(new, device);
        }
        Ok(())
    }

    fn load(&mut self, prepared: &Arc<Prepared>, keep_state: bool) -> Result<()> {
        self.mailbox.begin(Activity::Loading);
        let options = LoadOptions {
            keep_state,
            guards: true,
            resets_often: true,
            holds_once: false,
            thumbnails: true,
        };
        self.session()?.load(prepared, options)?;
        self.pace = Pace::new();
        Ok(())
    }

    fn announce(&mut self, prepared: &Arc<Prepared>, change: LoadChange) {
        self.state.load_succeeded(prepared.project.view.play);
        self.mailbox.loaded(prepared, change);
    }

    fn reset(&mut self) -> Result<()> {
        let Some(loaded) = self.loaded() else {
            return Ok(());
        };
        self.load(&loaded, false)?;
        // Resetting an earlier version does not mend the error in the present one.
        if self.state.is_current() {
            self.announce(&loaded, LoadChange::Nothing);
        }
        self.publish_progress();
        Ok(())
    }

    fn frames_due(&mut self) -> Option<RunStep> {
        let session = self.session.as_ref().filter(|_| self.state.runs_frames())?;
        let frames = self.pace.due(session.worker.is_remote())?;
        Some(RunStep::Advance(Stride::Frames(frames)))
    }

    fn advance(&mut self, stride: Stride) -> Result<()> {
        self.mailbox.begin(Activity::Running);
        let mouse = self.mouse;
        self.mouse_of_last_frame = mouse;
        let thumbnails = self.pace.take_thumbnails_due() || !self.state.is_playing();
        let session = self.session()?;
        session.progress = session.ask(Advance {
            stride,
            mouse,
            thumbnails,
        })?;
        let took = Duration::from_nanos(session.progress.run_ns);
        if let Stride::Frames(frames) = stride {
            self.pace.ran(frames, took);
        }
        self.publish_progress();
        Ok(())
    }

    fn go_to_pass(&mut self, name: &str) -> Result<()> {
        let Some(loaded) = self.loaded() else {
            return Ok(());
        };
        let plan = loaded.plan();
        let Some(launch) = plan.launches.position(|launch| launch.name == name) else {
            return Ok(());
        };
        if plan.runs_once(launch) {
            return self.reset();
        }
        self.mailbox.begin(Activity::Running);
        let mouse = self.mouse_of_last_frame;
        let session = self.session()?;
        session.progress = session.ask(AdvanceToPass { launch, mouse })?;
        self.publish_progress();
        Ok(())
    }

    /// The resources may hold something new.
    fn publish_progress(&mut self) {
        self.queries.data_changed();
        if let Some(session) = &self.session {
            self.mailbox.progress(session.progress.clone());
        }
    }

    /// Fails only if the worker does.
    fn save(&mut self, name: &str, path: &Path) -> Result<()> {
        let saved = match &mut self.session {
            Some(session) if session.loaded.is_some() => session
                .resource(name)
                .and_then(|resource| session.save(resource, path, ExistingArrays::Keep)),
            _ => Err(Error::input("there is nothing to save").help("run the project first")),
        };
        match saved {
            Ok(()) => self.mailbox.event(LiveEvent::Saved(path.into())),
            Err(error) if error.kind.ends_worker() => {
                return Err(error.context(format_args!("cannot save `{name}`")));
            }
            Err(error) => self.mailbox.event(LiveEvent::Warning(error)),
        }
        Ok(())
    }

    fn fail(&mut self, error: Error) {
        tracing::info!(kind = error.kind.name(), "{error}");
        if error.kind == ErrorKind::Crash && self.probe.give_up() {
            let error = error
                .context("the probe was ended")
                .help("its expression may read out of bounds");
            self.session = None;
            self.state.worker_lost();
            return self.mailbox.event(LiveEvent::ProbeEnded(error));
        }
        let blame = self.is_the_codes_fault(&error).then_some(&error);
        let running = self
            .session
            .as_ref()
            .and_then(|session| Some((session.loaded.as_deref()?, &session.device)));
        self.quarantine.record(running, blame);

        let has_route_failed = self.preview.has_failed();
        // It is dropped last: the report need not wait until the killed worker's memory is freed.
        let _ended = self
            .session
            .take_if(|_| error.kind.ends_worker() || has_route_failed);
        if has_route_failed {
            // The next route gets a new worker.
            self.state.worker_lost();
        } else {
            self.state.failed(error.kind, self.loaded().is_some());
            self.mailbox.event(LiveEvent::Failed(error));
        }
    }

    /// Whether an error speaks against running the same code again.
    fn is_the_codes_fault(&self, error: &Error) -> bool {
        let is_on_trial = self.quarantine.is_on_trial();
        let names_a_pass = error.main.place.is_some();
        match error.kind {
            // New code may have taken its whole machine down, which looks like a lost link.
            ErrorKind::Device => is_on_trial,
            // An edit, closing and Stop all cut healthy frames short too.
            ErrorKind::Cancelled if names_a_pass => {
                let is_stopped_by_user = !self.control.cancel_frames.is_pending();
                let has_hung = self
                    .mailbox
                    .busy()
                    .is_some_and(|busy| busy.since.elapsed() > HUNG_AFTER);
                has_hung || is_on_trial && is_stopped_by_user
            }
            kind => names_a_pass && kind.ends_worker(),
        }
    }
}
