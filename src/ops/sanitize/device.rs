//! The checks on the real device: guard bands, results that vary, and unwritten elements.

use super::report::{FindingKind, SanitizeReport};
use crate::analysis::Diff;
use crate::data::{self, Array};
use crate::engine::{Prepared, Session};
use crate::model::{
    BufferAccess, Column, Diagnostic, Error, ErrorKind, Layout, Number, Region, ResourceId, Result,
    Severity, units,
};
use crate::ops::check::BETWEEN_RUNS;
use crate::plan::{Fill, Op};
use crate::project::Init;
use crate::protocol::{LoadOptions, Mouse, Overrun, Stride};
use std::sync::Arc;

const GUARDED: LoadOptions = LoadOptions {
    keep_state: false,
    guards: true,
    resets_often: true,
    holds_once: false,
    thumbnails: false,
};
/// How many runs must give the same results.
const RUNS: usize = 4;

pub struct DeviceChecks<'a> {
    pub session: &'a mut Session,
    pub prepared: &'a Arc<Prepared>,
    pub frames: u64,
    pub report: &'a mut SanitizeReport,
}

/// An output after a run in which each of its elements started as `mark`.
struct MarkedRun {
    mark: Vec<u8>,
    bytes: Vec<u8>,
}

impl DeviceChecks<'_> {
    /// Gives the outputs of the first run.
    pub fn run_all(&mut self) -> Result<Vec<Array>> {
        (self.session.control.progress)("Running with guard bands", 0.0);
        let overruns = self.run()?;
        let outputs = self.read_outputs()?;
        self.report_overruns(&overruns);
        self.check_steadiness(&outputs)?;

        (self.session.control.progress)("Looking for unwritten elements", 0.2);
        match self.check_unwritten(&outputs) {
            Ok(()) => {}
            Err(error) if error.kind == ErrorKind::Cancelled => return Err(error),
            Err(error) => self.report.skipped(format!(
                "unwritten elements: with other first contents, {error}"
            )),
        }
        Ok(outputs)
    }

    /// Runs from the start. The overruns include those of the passes that run once.
    fn run(&mut self) -> Result<Vec<Overrun>> {
        self.session.load(self.prepared, GUARDED)?;
        let mut overruns = self.session.progress.overruns.clone();
        self.session
            .run(Stride::Frames(self.frames), Mouse::default())?;
        overruns.extend_from_slice(&self.session.progress.overruns);
        Ok(overruns)
    }

    fn read_outputs(&mut self) -> Result<Vec<Array>> {
        let outputs = self.prepared.plan().outputs();
        outputs
            .map(|resource| self.session.read_all(resource))
            .collect()
    }

    fn quoted_names(&self, resources: &[ResourceId]) -> String {
        let allocations = &self.prepared.plan().resources;
        let quoted = |&resource: &ResourceId| format!("`{}`", *allocations[resource].name);
        units::join(resources.iter().map(quoted), ", ")
    }

    fn report_overruns(&mut self, overruns: &[Overrun]) {
        for overrun in overruns {
            let diagnostic = self.prepared.describe_overrun(overrun);
            let help = "return early when the index is out of range";
            self.report
                .found(FindingKind::Overrun, diagnostic.help(help));
        }
        let unguarded = self.quoted_names(&self.session.progress.unguarded);
        let mut guarded = "each buffer";
        if !unguarded.is_empty() {
            guarded = "the other buffers";
            self.report.skipped(format!(
                "writes just outside {unguarded}: guard bands need room on the device, and a buffer with no image over it"
            ));
        }
        let device = self.session.device.name();
        let what = format!("writes just outside {guarded}, on {device}");
        self.report.checked.push(what);
    }

    fn check_steadiness(&mut self, first_outputs: &[Array]) -> Result<()> {
        let plan = self.prepared.plan();
        let mut unsteady = Vec::new();
        for _ in 1..RUNS {
            self.run()?;
            for (resource, first) in plan.outputs().zip(first_outputs) {
                if unsteady.contains(&resource) {
                    continue;
                }
                let again = self.session.read_all(resource)?;
                // Atomic sums of floats round differently in each order, which is no bug.
                let diff = Diff::of(&first.layout, &again.bytes, &first.bytes, BETWEEN_RUNS);
                if !diff.matches() {
                    unsteady.push(resource);
                    self.report_unsteady(resource, &diff);
                }
            }
        }
        let what = format!("the same results in {RUNS} runs");
        self.report.checked.push(what);
        Ok(())
    }

    fn report_unsteady(&mut self, resource: ResourceId, diff: &Diff) {
        let name = &self.prepared.plan().resources[resource].name;
        let message = format!("`{}` changes from run to run: {}", **name, diff.text());
        let diagnostic = Diagnostic::new(Severity::Error, message).at(&name.place).help(
            "work-items may race for an element, or read local or private memory that was never \
             written; an order that atomics decide varies too, and may be no bug",
        );
        self.report.found(FindingKind::Unsteady, diagnostic);
    }

    fn check_unwritten(&mut self, outputs: &[Array]) -> Result<()> {
        let plan = self.prepared.plan();
        let mut examined = Vec::new();
        for (resource, usual) in plan.outputs().zip(outputs) {
            if !self.must_be_written(resource) {
                continue;
            }
            // Small marks keep a kernel that uses them as indices or counts near its buffers.
            let runs = [
                self.run_marked(resource, &usual.layout, 1)?,
                self.run_marked(resource, &usual.layout, 2)?,
            ];
            let Some(unwritten) = UnwrittenElements::find(usual, &runs) else {
                let name = self.quoted_names(&[resource]);
                self.report.skipped(format!(
                    "unwritten elements of {name}, whose result varies, or builds on its first contents"
                ));
                continue;
            };
            examined.push(resource);
            self.report_unwritten(resource, &usual.layout, &unwritten);
        }
        if !examined.is_empty() {
            let what = format!("unwritten elements of {}", self.quoted_names(&examined));
            self.report.checked.push(what);
        }
        Ok(())
    }

    /// Whether an output's first contents are of no account.
    fn must_be_written(&self, resource: ResourceId) -> bool {
        let plan = self.prepared.plan();
        let declared = &self.prepared.planned.declared[resource];
        let swaps = |op: &Op| matches!(op, Op::End { .. }) && plan.changes(op, resource);
        let is_shared = |other| other != resource && plan.overlap(other, resource);
        *declared.init == Init::Unsaid
            && declared.access != BufferAccess::ReadOnly
            && !plan.once.iter().chain(&plan.frame).any(swaps)
            && !plan.resources.keys().any(is_shared)
    }

    fn run_marked(
        &mut self,
        resource: ResourceId,
        layout: &Layout,
        mark: i64,
    ) -> Result<MarkedRun> {
        let as_buffer = Layout {
            image: None,
            ..layout.clone()
        };
        let mark = data::generate(&as_buffer, Region::run(0, 1), |_, _| Ok(Number::Int(mark)));
        let mark = mark.map_err(Error::input)?;
        let mut plan = self.prepared.plan().clone();
        plan.resources[resource].fill.value = Fill::Pattern(mark.clone());
        self.session.load_changed(self.prepared, plan, GUARDED)?;
        self.session
            .run(Stride::Frames(self.frames), Mouse::default())?;
        let bytes = self.session.read_all(resource)?.bytes;
        Ok(MarkedRun { mark, bytes })
    }

    fn report_unwritten(
        &mut self,
        resource: ResourceId,
        layout: &Layout,
        unwritten: &UnwrittenElements,
    ) {
        let Some(first) = unwritten.first else {
            return;
        };
        let name = &self.prepared.plan().resources[resource].name;
        let message = format!(
            "no pass wrote {} of the {} of `{}`; the first is element {}",
            unwritten.count,
            units::count(layout.len(), "element"),
            **name,
            layout.position(first)
        );
        let diagnostic = Diagnostic::new(Severity::Error, message).at(&name.place).help(
            "check the global size and the kernel's bounds; if they are meant to stay zero, say \
             init = \"zeros\"",
        );
        self.report.found(FindingKind::Unwritten, diagnostic);
    }
}

#[derive(Default)]
struct UnwrittenElements {
    first: Option<usize>,
    count: usize,
}

impl UnwrittenElements {
    /// An element that keeps its mark in both runs was not written. `None` where a mark changes
    /// other elements: the kernel then builds on its output's zeros, as a histogram does.
    fn find(usual: &Array, runs: &[MarkedRun; 2]) -> Option<Self> {
        let size = usual.layout.elem.size();
        let columns = usual.layout.elem.columns();
        let mut unwritten = Self::default();
        for (index, usual_element) in usual.bytes.chunks_exact(size).enumerate() {
            let element_in = |run: usize| &runs[run].bytes[index * size..][..size];
            let keeps_mark =
                |run: usize| is_same_element(&columns, &runs[run].mark, element_in(run));
            if keeps_mark(0) && keeps_mark(1) {
                unwritten.first.get_or_insert(index);
                unwritten.count += 1;
            } else if !is_same_element(&columns, usual_element, element_in(0)) {
                return None;
            }
        }
        Some(unwritten)
    }
}

/// Padding may differ.
fn is_same_element(columns: &[Column], a: &[u8], b: &[u8]) -> bool {
    let has_same_value = |column: &Column| {
        let bytes = column.offset..column.offset + column.scalar.size();
        a[bytes.clone()] == b[bytes]
    };
    a == b || columns.iter().all(has_same_value)
}
