//! Putting questions to the debugger's worker, and taking in its recordings.

use super::App;
use crate::engine::live::RunSnapshot;
use crate::engine::{Control, DeviceRef, Setup};
use crate::gui::arrangement::Pane;
use crate::gui::command::PanelId;
use crate::gui::state::{
    DebugPurpose, DebugSession, DebuggedRun, GroupValues, SharedDebugger, TaskOutcome,
};
use crate::model::{Result, TextId};
use crate::ops::debug::{
    self, DebugOptions, Debugger, Focus, ItemTarget, LaunchFilter, Moment, Question,
};
use crate::source::follow_line;

use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::Duration;

const CANCEL_CHECK_INTERVAL: Duration = Duration::from_millis(50);
/// The factor by which the user raises the step limit.
const LIMIT_FACTOR: u32 = 8;

pub struct RunToDebug {
    moment: Moment,
    /// Where the view's run stands. If that comes, it replaces `moment`.
    shown: Option<Receiver<RunSnapshot>>,
    /// `None` takes the device in use.
    device: Option<DeviceRef>,
    options: DebugOptions,
}

impl RunToDebug {
    pub fn at(moment: Moment) -> Self {
        Self {
            moment,
            shown: None,
            device: None,
            options: DebugOptions::default(),
        }
    }

    fn same_as(run: &DebuggedRun) -> Self {
        Self {
            device: Some(run.device.clone()),
            options: DebugOptions {
                from_step: None,
                ..run.options
            },
            ..Self::at(run.moment)
        }
    }

    /// Waits for the view's run to pause.
    fn moment(&self, control: &Control) -> Result<Moment> {
        while let Some(shown) = &self.shown {
            match shown.recv_timeout(CANCEL_CHECK_INTERVAL) {
                Ok(run) => return Ok(Moment::of_run(&run.progress, run.mouse, run.fingerprint)),
                Err(RecvTimeoutError::Timeout) => control.cancel.check()?,
                Err(RecvTimeoutError::Disconnected) => break,
            }
        }
        Ok(self.moment)
    }

    /// Runs `work` in the worker that is there already, if that is of the same device.
    fn with_debugger<T>(
        &self,
        shared: &SharedDebugger,
        device: &DeviceRef,
        setup: &Setup,
        control: &Control,
        work: impl FnOnce(&mut Debugger) -> Result<T>,
    ) -> Result<T> {
        let moment = self.moment(control)?;
        let mut slot = shared.lock();
        slot.take_if(|debugger| !debugger.runs_on(device));
        let mut debugger = match slot.take() {
            Some(debugger) => debugger,
            None => Debugger::open(device, control, setup, moment)?,
        };
        debugger.options = self.options;
        let result = debugger
            .update(control, setup, moment)
            .and_then(|()| work(&mut debugger));
        if !result.as_ref().is_err_and(|error| error.kind.ends_worker()) {
            *slot = Some(debugger);
        }
        result
    }
}

/// Asking.
impl App {
    /// The checks' files are of no use to the debugger.
    fn setup_to_debug(&self) -> Result<(Setup, SharedDebugger)> {
        let mut setup = self.setup_to_measure()?;
        setup.skip_checks = true;
        let workspace = self.state.workspace.as_ref();
        Ok((
            setup,
            workspace
                .map(|open| open.debug.debugger.clone())
                .unwrap_or_default(),
        ))
    }

    fn spawn_debugging(
        &mut self,
        work: impl FnOnce(&DeviceRef, &Control) -> Result<TaskOutcome> + Send + 'static,
    ) -> Result<()> {
        self.spawn(work)?;
        if let Some(task) = &mut self.state.task {
            task.is_debugging = true;
        }
        Ok(())
    }

    pub(super) fn debug_shown_run(&mut self, question: Question) -> Result<()> {
        self.reload_if_pending();
        let run = RunToDebug {
            shown: Some(self.live.pause_and_describe()),
            ..RunToDebug::at(Moment::after_frames(1))
        };
        self.debug(run, question, DebugPurpose::New)
    }

    pub(super) fn debug(
        &mut self,
        run: RunToDebug,
        question: Question,
        purpose: DebugPurpose,
    ) -> Result<()> {
        let (setup, shared) = self.setup_to_debug()?;
        self.spawn_debugging(move |in_use, control| {
            let device = run.device.as_ref().unwrap_or(in_use);
            run.with_debugger(&shared, device, &setup, control, |debugger| {
                let debugged = DebuggedRun {
                    report: debugger.answer(&question)?,
                    moment: debugger.moment(),
                    options: debugger.options,
                    device: device.clone(),
                    compared_with: None,
                };
                Ok(TaskOutcome::Debugged(debugged.into(), purpose))
            })
        })
    }

    pub(super) fn follow_up(
        &mut self,
        question: Question,
        adjust: impl FnOnce(&mut DebugOptions),
    ) -> Result<()> {
        let Some(session) = self.session() else {
            return Ok(());
        };
        let mut run = RunToDebug::same_as(&session.run);
        adjust(&mut run.options);
        self.debug(run, question, DebugPurpose::FollowUp)
    }

    /// A place counts a line's runs from the first step that is kept, so that must stay.
    pub(super) fn follow_up_in_same_steps(&mut self, question: Question) -> Result<()> {
        let is_place = matches!(
            question,
            Question::Item(ItemTarget {
                focus: Focus::Place(_),
                ..
            })
        );
        let skipped = self
            .session()
            .map(|session| session.report().recording.skipped);
        self.follow_up(question, |options| {
            options.from_step = skipped.filter(|&skipped| is_place && skipped > 0)
        })
    }

    pub(super) fn record_from(&mut self, number: u32) -> Result<()> {
        let Some(target) = self.session().map(|session| session.report().target()) else {
            return Ok(());
        };
        self.follow_up(Question::Item(target), |options| {
            options.from_step = Some(number)
        })
    }

    pub(super) fn raise_step_limit(&mut self) -> Result<()> {
        let Some(target) = self.session().map(|session| session.report().target()) else {
            return Ok(());
        };
        self.follow_up(Question::Item(target), |options| {
            options.step_limit = options
                .step_limit
                .saturating_mul(LIMIT_FACTOR)
                .min(DebugOptions::HIGHEST_STEP_LIMIT);
        })
    }

    /// After one frame, as Compare runs them.
    pub(super) fn compare_devices(
        &mut self,
        [device, other]: [DeviceRef; 2],
        purpose: DebugPurpose,
    ) -> Result<()> {
        let (setup, shared) = self.setup_to_debug()?;
        let run = RunToDebug::at(Moment::after_frames(1));
        self.spawn_debugging(move |_, control| {
            let report = run.with_debugger(&shared, &device, &setup, control, |first| {
                let mut second = Debugger::open(&other, control, &setup, run.moment)?;
                debug::find_parting(first, &mut second, &LaunchFilter::default(), None)
            })?;
            let debugged = DebuggedRun {
                report,
                moment: run.moment,
                options: run.options,
                device,
                compared_with: Some(other),
            };
            Ok(TaskOutcome::Debugged(debugged.into(), purpose))
        })
    }

    pub(super) fn sample_group(&mut self, variable: String) -> Result<()> {
        let Some(session) = self.session() else {
            return Ok(());
        };
        let step = session.step;
        let debugged = session.run.clone();
        let (setup, shared) = self.setup_to_debug()?;
        self.spawn_debugging(move |_, control| {
            let run = RunToDebug::same_as(&debugged);
            let values =
                run.with_debugger(&shared, &debugged.device, &setup, control, |debugger| {
                    debugger.sample_group(&debugged.report, &variable, step)
                })?;
            Ok(TaskOutcome::GroupSampled(GroupValues {
                variable,
                step,
                values,
            }))
        })
    }

    /// Records the same work-item with the code and the parameters as they are now, and keeps the place.
    pub(super) fn record_again(&mut self) -> Result<()> {
        let (Some(workspace), Some(session)) = (&self.state.workspace, self.session()) else {
            return Ok(());
        };
        let old = &session.run;
        if let Some(other) = &old.compared_with {
            return self
                .compare_devices([old.device.clone(), other.clone()], DebugPurpose::AfterEdit);
        }
        let mut place = old.report.recording.place_of(session.step);
        let document = workspace
            .tabs
            .document(&TextId::File(old.report.path(place.file).into()));
        if let Some(document) = document
            && let Some((_, recorded)) = session.recorded_text(document)
        {
            place.line = follow_line(recorded, document.text(), place.line as usize) as u32;
        }
        let target = ItemTarget {
            focus: Focus::Place(place),
            ..old.report.target()
        };
        let run = RunToDebug {
            options: DebugOptions {
                from_step: Some(old.report.recording.skipped).filter(|&skipped| skipped > 0),
                ..old.options
            },
            ..RunToDebug::at(old.moment.without_fingerprint())
        };
        self.debug(run, Question::Item(target), DebugPurpose::AfterEdit)
    }
}

/// Taking in.
impl App {
    pub(super) fn take_recording(&mut self, run: DebuggedRun, purpose: DebugPurpose) {
        let step = run.report.focus;
        self.open_session(DebugSession::new(run.into(), step), purpose);
    }

    pub(super) fn open_session(&mut self, session: DebugSession, purpose: DebugPurpose) {
        let Some(workspace) = &mut self.state.workspace else {
            return;
        };
        let debug = &mut workspace.debug;
        match purpose {
            DebugPurpose::FollowUp => debug.set_aside(),
            DebugPurpose::New | DebugPurpose::AfterEdit => debug.earlier.clear(),
        }
        debug.session = Some(session);
        if purpose != DebugPurpose::AfterEdit {
            self.screen.uncover(Pane::Bottom);
            self.screen.panels.bring_forward(PanelId::DEBUG);
            self.change_session(|_| ());
        }
    }

    pub(super) fn take_group_values(&mut self, values: GroupValues) {
        let workspace = self.state.workspace.as_mut();
        if let Some(session) = workspace.and_then(|workspace| workspace.debug.session.as_mut()) {
            session.group = Some(values);
        }
    }
}
