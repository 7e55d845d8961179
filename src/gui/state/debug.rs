//! The recording that is being looked at, and the probe.

use super::run::RunState;
use super::timer::Timer;
use crate::engine::{DeviceRef, Document, ProbeRequest};
use crate::gui::editor::DebugMarks;
use crate::model::Error;
use crate::ops::debug::{DebugOptions, DebugReport, Debugger, Focus, ItemTarget, Moment, Question};
use crate::protocol::ProbeProgress;
use crate::syntax::Span;
use crate::trace::{CallFrame, LineNote, NamedValue, RecordedValue};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

/// Recording again waits this long after a change, in case a slider is still moving.
const RECORD_AGAIN_DELAY: Duration = Duration::from_millis(150);
/// A recording can take some hundred megabytes.
const MOST_KEPT_FOR_GOING_BACK: usize = 8;

#[derive(Default)]
pub struct DebugState {
    pub session: Option<DebugSession>,
    /// What `Back` returns to, latest last.
    pub earlier: Vec<DebugSession>,
    pub debugger: SharedDebugger,
    pub record_again: Timer,
    pub probe: Option<OpenProbe>,
}

/// The debugger's worker stays between questions. Only background tasks lock it.
#[derive(Clone, Default)]
pub struct SharedDebugger(Arc<Mutex<Option<Debugger>>>);

pub struct OpenProbe {
    pub request: ProbeRequest,

    /// It stays through a reload, so that the view does not blink.
    pub result: Option<ProbeProgress>,
    pub problem: Option<Error>,
}

/// A report, with all that it takes to ask more about the same run.
pub struct DebuggedRun {
    pub report: DebugReport,
    pub moment: Moment,
    pub options: DebugOptions,
    pub device: DeviceRef,
    pub compared_with: Option<DeviceRef>,
}

pub struct DebugSession {
    pub run: Arc<DebuggedRun>,
    pub step: usize,
    /// Innermost first.
    pub stack: Vec<CallFrame>,
    pub selected_call: usize,
    /// Of the selected call.
    pub variables: Vec<NamedValue>,
    notes: Vec<LineNote>,
    /// The last barrier, and local memory as it left it.
    pub local_memory: Option<(Span, Vec<NamedValue>)>,
    pub group: Option<GroupValues>,
}

/// One variable in each work-item of the group. `None` is for one that did not reach the step.
pub struct GroupValues {
    pub variable: String,
    pub step: usize,
    pub values: Vec<Option<RecordedValue>>,
}

impl DebugState {
    pub fn program_changed(&mut self) {
        if self.session.is_some() {
            self.record_again.restart(RECORD_AGAIN_DELAY);
        }
    }

    /// The open recording is kept to go back to.
    pub fn set_aside(&mut self) {
        self.earlier.extend(self.session.take());
        if self.earlier.len() > MOST_KEPT_FOR_GOING_BACK {
            self.earlier.remove(0);
        }
    }

    /// The worker stays, since opening a GPU takes longer than a recording.
    pub fn end(&mut self) {
        self.session = None;
        self.earlier.clear();
        self.record_again = Timer::default();
        let shared = self.debugger.clone();
        std::thread::spawn(move || {
            let mut slot = shared.lock();
            slot.take_if(|debugger| debugger.free_resources().is_err());
        });
    }

    /// Ending a worker takes a moment, so it is done in the background.
    pub fn end_worker(&mut self) {
        let shared = std::mem::take(&mut self.debugger);
        std::thread::spawn(move || drop(shared));
    }
}

impl SharedDebugger {
    pub fn lock(&self) -> MutexGuard<'_, Option<Debugger>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl DebugSession {
    pub fn new(run: Arc<DebuggedRun>, step: usize) -> Self {
        let mut session = Self {
            run,
            step,
            stack: Vec::new(),
            selected_call: 0,
            variables: Vec::new(),
            notes: Vec::new(),
            local_memory: None,
            group: None,
        };
        session.go_to(step);
        session
    }

    pub fn report(&self) -> &DebugReport {
        &self.run.report
    }

    pub fn go_to(&mut self, step: usize) {
        let recording = &self.run.report.recording;
        self.step = step.min(recording.step_count() - 1);
        self.stack = recording.stack(self.step);
        self.notes = recording.line_notes(self.step);
        self.local_memory = recording.local_memory(self.step);
        self.select_call(0);
    }

    pub fn select_call(&mut self, index: usize) {
        self.selected_call = index.min(self.stack.len() - 1);
        self.variables = self.report().recording.variables(self.call(), self.step);
    }

    pub fn call(&self) -> &CallFrame {
        &self.stack[self.selected_call]
    }

    /// What opens another work-item of the same launch at the same place.
    pub fn question_about(&self, item: [u64; 3]) -> Question {
        let report = self.report();
        Question::Item(ItemTarget {
            item,
            focus: Focus::Place(report.recording.place_of(self.step)),
            ..report.target()
        })
    }

    /// The text that a file had when it was recorded, and the file's index.
    pub fn recorded_text(&self, document: &Document) -> Option<(u32, &Arc<str>)> {
        let files = &self.report().program().bundle.files;
        let index = files
            .iter()
            .position(|file| Some(&*file.path) == document.id.path())?;
        Some((index as u32, &files[index].text))
    }

    /// Whether a text or a parameter has changed since it was recorded.
    pub fn is_stale<'a>(
        &self,
        mut documents: impl Iterator<Item = &'a Document>,
        run: &RunState,
    ) -> bool {
        let recorded = &self.report().prepared;
        let is_edited = |document: &Document| {
            self.recorded_text(document)
                .is_some_and(|(_, text)| **text != *document.text())
        };
        documents.any(is_edited)
            || run
                .prepared
                .as_ref()
                .is_some_and(|now| now.params.text() != recorded.params.text())
    }

    /// `None` while the text is another than the one that was recorded, as its lines may have moved.
    pub fn marks_in(&self, document: &Document) -> Option<DebugMarks<'_>> {
        let (file, _) = self
            .recorded_text(document)
            .filter(|(_, text)| ***text == *document.text())?;
        let line_of =
            |call: &CallFrame| (call.span.file == file).then_some(call.span.start.line as usize);
        let notes = self.notes.iter().filter(|note| note.file == file);
        let call = self.call();
        let lines = *call.lines.start() as usize..*call.lines.end() as usize + 1;
        Some(DebugMarks {
            current_line: line_of(&self.stack[0]),
            calling_lines: self.stack[1..].iter().filter_map(line_of).collect(),
            notes: notes.collect(),
            variables: &self.variables,
            lines_of_variables: if call.span.file == file { lines } else { 0..0 },
        })
    }
}
