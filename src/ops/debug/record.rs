//! Recording one work-item, and checking the recorded run against a plain one.

use super::debugger::{Debugger, Trial, damaged_recording};
use super::question::{Focus, ItemTarget};
use super::replay::LaunchRun;
use super::report::{DebugReport, Fidelity};
use crate::model::{Error, Key, Result};
use crate::protocol::calls::{Fingerprint, TryLaunch};
use crate::trace::control::{self, Answers, Request, Watch};
use crate::trace::{self, EffectKind, LaunchFacts, Recording, Value};
use std::sync::Arc;

/// How often the window is moved, when the log fills up before the step that is wanted.
const MOST_MOVES: usize = 8;

/// One run of the recording kernel.
pub(super) struct Take {
    pub item: [u64; 3],
    pub recording: Recording,
    pub answers: Answers,
    fidelity: Fidelity,
}

impl Take {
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
        Focus::Start if matches!(recording.stop, Some(trace::Stop::OutOfBounds(_))) => last,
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
        let take = self.take(run, target, self.options.from_step.unwrap_or(0), None)?;
        self.report(run, target, take)
    }

    /// Records again if `take` does not keep the step in focus.
    pub(super) fn report(
        &mut self,
        run: &LaunchRun,
        target: &ItemTarget,
        mut take: Take,
    ) -> Result<DebugReport> {
        for _ in 0..MOST_MOVES {
            let wanted = take
                .wanted(target.focus)
                .filter(|_| self.options.from_step.is_none());
            let Some(number) = wanted.filter(|&number| !take.keeps(number)) else {
                break;
            };
            let lead = take.recording.kept / 4 * 3;
            take = self.take(run, target, number.saturating_sub(lead), None)?;
        }
        let Take {
            recording,
            answers,
            fidelity,
            ..
        } = take;
        if recording.step_count() == 0 {
            let message = format!(
                "work-item {} has only {} steps",
                run.item_text(target.item),
                recording.total
            );
            return Err(Error::input(message).help("start from an earlier step"));
        }
        Ok(DebugReport {
            device: self.replay.session.device.name(),
            prepared: self.replay.prepared.clone(),
            run: run.clone(),
            item: target.item,
            local_id: answers.local_id,
            local_size: answers.local_size,
            detail: target.detail,
            focus: step_in_focus(&recording, target.focus),
            recording: Arc::new(recording),
            fidelity,
            is_astray: self.replay.is_astray,
            remark: None,
            writers: None,
            comparison: None,
        })
    }

    pub(super) fn take(
        &mut self,
        run: &LaunchRun,
        target: &ItemTarget,
        first_step: u32,
        watch: Option<Watch>,
    ) -> Result<Take> {
        let request = Request {
            item: run.index_of(target.item),
            window: self.window(first_step),
            watch,
            sample: None,
        };
        let Trial {
            recorder,
            extents,
            answers,
        } = self.begin_trial(run, target.detail, &request)?;
        (self.replay.session.control.progress)("Recording", 0.5);
        let log = self.read_added(control::LOG_BUFFER, 0..answers.log_bytes())?;
        let fidelity = self.finish_trial(run, &answers)?;
        let facts = LaunchFacts {
            extents,
            structs: recorder.structs.clone(),
        };
        let recording = trace::decode(&recorder.kernel, facts, request.window, &answers, &log);
        Ok(Take {
            item: target.item,
            recording: recording.ok_or_else(damaged_recording)?,
            answers,
            fidelity,
        })
    }

    /// Undoes the trial. The plain kernel is not run where the trial shows that it would do harm.
    fn finish_trial(&mut self, run: &LaunchRun, answers: &Answers) -> Result<Fidelity> {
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
            buffers: Vec::new(),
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
    ) -> Result<Vec<Option<Value>>> {
        let prepared = &self.replay.prepared;
        if prepared.compiled.key != report.prepared.compiled.key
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
        let request = Request {
            item: report.run.index_of(report.item),
            sample: Some(sample),
            ..self.plain_request()
        };
        let answers = self.ask(&report.run, report.detail, &request)?;
        let bytes = self.read_added(control::LOG_BUFFER, 0..answers.sample_bytes())?;
        Ok(control::read_samples(&bytes))
    }
}
