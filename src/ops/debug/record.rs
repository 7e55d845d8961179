//! Recording one work-item, and checking the recorded run against a plain one.

use super::debugger::{Debugger, VariantRun, damaged_recording};
use super::question::{Focus, ItemTarget};
use super::replay::LaunchRun;
use super::report::{DebugReport, Fidelity};
use crate::model::{Error, Key, Result, units};
use crate::plan::Bound;
use crate::protocol::calls::{Fingerprint, TryLaunch};
use crate::trace::control::{self, RunAnswers, RunRequest, Watch};
use crate::trace::{self, EffectKind, LaunchFacts, RecordedValue, Recording};
use std::sync::Arc;

/// How often the window is moved, when the log fills up before the step that is wanted.
const MOST_MOVES: usize = 8;

/// One run of the recording kernel.
pub(super) struct RecordedRun {
    pub item: [u64; 3],
    pub recording: Recording,
    pub answers: RunAnswers,
    fidelity: Fidelity,
}

impl RecordedRun {
    /// The statement of the whole run that must be among those that are kept.
    fn wanted(&self, focus: Focus) -> Option<u32> {
        match focus {
            Focus::Write(number) => Some(number),
            Focus::Origin => self.answers.origin_step(),
            Focus::Start => self.answers.out_of_bounds_step(),
            Focus::Place(_) => None,
        }
    }

    fn keeps(&self, number: u32) -> bool {
        !self.recording.steps_numbered(number).is_empty()
    }
}

fn step_in_focus(recording: &Recording, focus: Focus) -> usize {
    let last = recording.step_count() - 1;
    match focus {
        Focus::Start if matches!(recording.stop, Some(trace::EarlyStop::OutOfBounds(_))) => last,
        Focus::Start => 0,
        Focus::Origin => recording.origin.unwrap_or(0),
        Focus::Place(place) => recording
            .step_at(place)
            .unwrap_or_else(|| recording.step_near(place)),
        Focus::Write(number) => {
            let writes = |&step: &usize| {
                let mut effects = recording.effects(step).into_iter();
                effects.any(|effect| effect.kind == EffectKind::Writes)
            };
            let parts = recording.steps_numbered(number);
            parts.clone().rfind(writes).unwrap_or(parts.start.min(last))
        }
    }
}

impl Debugger {
    pub(super) fn record(&mut self, run: &LaunchRun, target: &ItemTarget) -> Result<DebugReport> {
        let recorded = self.record_once(run, target, self.options.from_step.unwrap_or(0), None)?;
        self.report(run, target, recorded)
    }

    /// Records again if `recorded` does not keep the step in focus.
    pub(super) fn report(
        &mut self,
        run: &LaunchRun,
        target: &ItemTarget,
        mut recorded: RecordedRun,
    ) -> Result<DebugReport> {
        for _ in 0..MOST_MOVES {
            let wanted = recorded
                .wanted(target.focus)
                .filter(|_| self.options.from_step.is_none());
            let Some(number) = wanted.filter(|&number| !recorded.keeps(number)) else {
                break;
            };
            let lead = recorded.recording.kept / 4 * 3;
            recorded = self.record_once(run, target, number.saturating_sub(lead), None)?;
        }
        let RecordedRun {
            recording,
            answers,
            fidelity,
            ..
        } = recorded;
        if recording.step_count() == 0 {
            let message = format!(
                "work-item {} has only {}",
                run.item_text(target.item),
                units::count(recording.total, "step")
            );
            return Err(Error::input(message).help("start from an earlier step"));
        }
        let focus = step_in_focus(&recording, target.focus);
        let remark = match target.focus {
            Focus::Place(place) if !recording.is_at(focus, place) => Some(format!(
                "It does not get to the same run of line {}. This is the nearest step.",
                place.line
            )),
            _ => None,
        };
        Ok(DebugReport {
            device: self.replay.session.device.name(),
            prepared: self.replay.prepared.clone(),
            run: run.clone(),
            item: target.item,
            local_id: answers.local_id,
            local_size: answers.local_size,
            detail: target.detail,
            focus,
            recording: Arc::new(recording),
            fidelity,
            differs_from_view: self.replay.differs_from_view,
            frames_left_out: self.replay.first_frame,
            remark,
            writers: None,
            comparison: None,
        })
    }

    pub(super) fn record_once(
        &mut self,
        run: &LaunchRun,
        target: &ItemTarget,
        first_step: u32,
        watch: Option<Watch>,
    ) -> Result<RecordedRun> {
        let request = RunRequest {
            item: run.index_of(target.item),
            window: self.window(first_step),
            watch,
            ..self.plain_request()
        };
        let VariantRun {
            recorder,
            extents,
            answers,
        } = self.begin_trial(run, target.detail, &request)?;
        (self.replay.session.control.progress)("Recording", 0.5);
        let log = self.read_added(control::LOG_BUFFER, 0..answers.log_bytes())?;
        let fidelity = self.finish_trial(run, &answers)?;
        let args = self.replay.prepared.plan().launches[run.id].args.iter();
        let is_read_only = |bound: &Bound| {
            matches!(
                bound,
                Bound::Resource {
                    writable: false,
                    ..
                }
            )
        };
        let facts = LaunchFacts {
            is_writable: args.map(|(_, bound)| !is_read_only(bound)).collect(),
            extents,
            structs: recorder.structs.clone(),
        };
        let recording = trace::decode(&recorder.kernel, facts, request.window, &answers, &log);
        Ok(RecordedRun {
            item: target.item,
            recording: recording.ok_or_else(damaged_recording)?,
            answers,
            fidelity,
        })
    }

    /// Undoes the trial. The plain kernel is not run where the trial shows that it would do harm.
    fn finish_trial(&mut self, run: &LaunchRun, answers: &RunAnswers) -> Result<Fidelity> {
        let out_of_bounds = answers
            .first_out_of_bounds()
            .map(|item| Fidelity::OutOfBounds(run.item_numbered(item)));
        let endless = answers
            .first_endless()
            .map(|item| Fidelity::Endless(run.item_numbered(item)));
        if let Some(fault) = endless.or(out_of_bounds) {
            self.undo()?;
            return Ok(fault);
        }
        let recorded = self.outputs_then_undo(run)?;
        self.replay.session.ask(TryLaunch {
            stage: run.position.stage,
            variant: None,
            can_undo: true,
        })?;
        let plain = self.outputs_then_undo(run)?;
        let resources = &self.replay.prepared.plan().resources;
        let outputs = run
            .operation
            .written
            .iter()
            .zip(recorded.iter().zip(&plain));
        let differing = outputs.filter(|(_, (recorded, plain))| recorded != plain);
        let names: Vec<String> = differing
            .map(|(output, _)| resources[output.resource].name.value.clone())
            .collect();
        Ok(if names.is_empty() {
            Fidelity::Identical
        } else {
            Fidelity::Differs(names)
        })
    }

    fn outputs_then_undo(&mut self, run: &LaunchRun) -> Result<Vec<Key>> {
        let resources = run
            .operation
            .written
            .iter()
            .map(|output| output.resource)
            .collect();
        let keys = self.replay.session.ask(Fingerprint { resources })?;
        self.undo()?;
        Ok(keys)
    }

    /// A variable's value in each work-item of the group, counted along the first axis first.
    pub fn sample_group(
        &mut self,
        report: &DebugReport,
        variable: &str,
        step: usize,
    ) -> Result<Vec<Option<RecordedValue>>> {
        let prepared = &self.replay.prepared;
        if prepared.programs.key() != report.prepared.programs.key()
            || prepared.plan() != report.prepared.plan()
        {
            return Err(
                Error::input("the project has changed since this was recorded")
                    .help("debug it again"),
            );
        }
        let sample = report.recording.sample(variable, step).ok_or_else(|| {
            Error::input(format!("`{variable}` cannot be shown across the group here"))
                .help("that needs a number or a vector whose address is not taken; a probe has no such limit")
        })?;
        let request = RunRequest {
            item: report.run.index_of(report.item),
            sample: Some(sample),
            ..self.plain_request()
        };
        let answers = self.run_unrecorded(&report.run, report.detail, &request)?;
        let bytes = self.read_added(control::LOG_BUFFER, 0..answers.sample_bytes())?;
        Ok(control::read_samples(&bytes))
    }
}
