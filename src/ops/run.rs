//! Running frames, then checking, saving and summing up.

use super::check::{self, CheckResult, References};
use super::guard::WriteGuard;
use super::report::{Report, ReportBlock};
use super::saves::{SaveTarget, Saves};
use crate::data::Summary;
use crate::engine::{Prepared, Session, Setup};
use crate::model::{Diagnostic, Error, ErrorKind, Layout, Number, Result, units};
use crate::protocol::{LoadOptions, Mouse, Overrun, Stride};
use serde_json::{Value, json};
use std::path::PathBuf;
use std::sync::Arc;

#[derive(Clone, Debug)]
pub struct RunOptions {
    pub frames: u64,
    pub saves: Vec<SaveTarget>,
    /// Whether buffers get guard bands, which catch writes just outside them.
    pub guards: bool,
}

pub struct OutputSummary {
    pub name: String,
    pub layout: Layout,
    pub summary: Summary,
}

pub struct RunReport {
    pub device: String,
    pub frames: u64,
    pub build_ns: u64,
    pub run_ns: u64,
    pub outputs: Vec<OutputSummary>,
    pub checks: Vec<CheckResult>,
    pub overruns: Vec<Diagnostic>,
    pub warnings: Vec<Diagnostic>,
    pub saved: Vec<PathBuf>,
}

impl RunReport {
    pub fn failures(&self) -> Vec<Diagnostic> {
        let failed_checks = self.checks.iter().filter_map(CheckResult::failure);
        self.overruns.iter().cloned().chain(failed_checks).collect()
    }
}

impl Report for RunReport {
    fn title(&self) -> String {
        format!("Run on {}", self.device)
    }

    fn blocks(&self) -> Vec<ReportBlock> {
        let mut lines = vec![format!(
            "Ran {} on {} in {}, first launches included; built in {}",
            units::count(self.frames, "frame"),
            self.device,
            units::duration(self.run_ns as f64),
            units::duration(self.build_ns as f64),
        )];
        for output in &self.outputs {
            let summary = output.summary.text();
            lines.push(format!("  {}  {}  {summary}", output.name, output.layout));
        }
        lines.extend(self.checks.iter().filter_map(CheckResult::pass_text));
        match &self.saved[..] {
            [first, _, _, _, .., last] => lines.push(format!(
                "Saved {} files, {} to {}",
                self.saved.len(),
                first.display(),
                last.display()
            )),
            few => lines.extend(few.iter().map(|path| format!("Saved {}", path.display()))),
        }
        vec![ReportBlock::Paragraph(lines.join("\n"))]
    }

    fn json(&self) -> Value {
        let saved = self.saved.iter().map(|path| path.to_string_lossy());
        json!({
            "device": self.device,
            "frames": self.frames,
            "build_ns": self.build_ns,
            "run_ns": self.run_ns,
            "outputs": self.outputs.iter().map(output_json).collect::<Vec<_>>(),
            "checks": self.checks.iter().map(CheckResult::json).collect::<Vec<_>>(),
            "saved": saved.collect::<Vec<_>>(),
        })
    }

    fn failure(&self) -> Option<Error> {
        let mut error = Error::new(ErrorKind::Check, "the run went wrong");
        error.related = self.failures();
        (!error.related.is_empty()).then_some(error)
    }
}

pub fn require_passes(prepared: &Prepared) -> Result<()> {
    if prepared.project.passes.is_empty() {
        return Err(Error::input("the project has no passes")
            .help("add [[passes]] with a kernel and a global size"));
    }
    Ok(())
}

pub fn run(
    session: &mut Session,
    setup: &Setup,
    prepared: &Arc<Prepared>,
    options: &RunOptions,
) -> Result<RunReport> {
    let report = run_without_summaries(session, setup, prepared, options)?;
    Ok(RunReport {
        outputs: summarise_outputs(session, prepared)?,
        ..report
    })
}

/// For a caller that takes the outputs themselves.
pub fn run_without_summaries(
    session: &mut Session,
    setup: &Setup,
    prepared: &Arc<Prepared>,
    options: &RunOptions,
) -> Result<RunReport> {
    require_passes(prepared)?;
    let mut guard = WriteGuard::for_project(setup, Some(prepared));
    let mut saves = Saves::claim(&mut guard, prepared, &options.saves, options.frames)?;
    let references = References::compute(session, setup, prepared, options.frames)?;
    let load = LoadOptions {
        guards: options.guards,
        ..LoadOptions::default()
    };
    session.load(prepared, load)?;

    let totals = run_frames(session, options.frames, &mut saves, &mut guard)?;
    let checks = check::apply(session, prepared, &references)?;
    saves.write_stills(session)?;
    let describe = |overrun| prepared.describe_overrun(overrun);
    Ok(RunReport {
        device: session.device.name(),
        frames: options.frames,
        build_ns: prepared.programs.build_ns(),
        run_ns: totals.run_ns,
        outputs: Vec::new(),
        checks,
        overruns: totals.overruns.iter().map(describe).collect(),
        warnings: session.progress.warnings().collect(),
        saved: saves.written,
    })
}

/// What the frames of one run add up to.
struct FrameTotals {
    run_ns: u64,
    overruns: Vec<Overrun>,
}

fn run_frames(
    session: &mut Session,
    frames: u64,
    saves: &mut Saves,
    guard: &mut WriteGuard,
) -> Result<FrameTotals> {
    let mut totals = FrameTotals {
        run_ns: 0,
        overruns: session.progress.overruns.clone(),
    };
    let stride = if saves.has_sequences() { 1 } else { frames };
    let mut frame = 0;
    while frame < frames {
        (session.control.progress)("Running", frame as f32 / frames as f32);
        session.run(Stride::Frames(stride), Mouse::default())?;
        totals.run_ns += session.progress.run_ns;
        for new in &session.progress.overruns {
            let is_same =
                |old: &Overrun| old.resource == new.resource && old.launches == new.launches;
            if !totals.overruns.iter().any(is_same) {
                totals.overruns.push(new.clone());
            }
        }
        saves.write_frame(session, guard, frame)?;
        frame += stride;
    }
    Ok(totals)
}

fn summarise_outputs(session: &mut Session, prepared: &Prepared) -> Result<Vec<OutputSummary>> {
    let plan = prepared.plan();
    let mut outputs = Vec::new();
    for resource in plan.outputs() {
        let (summary, _) = session.summarise(resource, None, 0)?;
        outputs.push(OutputSummary {
            name: plan.resources[resource].name.value.clone(),
            layout: session.layout(resource)?,
            summary,
        });
    }
    Ok(outputs)
}

pub fn output_json(output: &OutputSummary) -> Value {
    let OutputSummary {
        name,
        layout,
        summary,
    } = output;
    json!({
        "name": name,
        "type": layout.image.map_or(layout.elem.to_string(), |format| format.to_string()),
        "shape": layout.shape,
        "min": summary.range.map(|(min, _)| number_json(min)),
        "max": summary.range.map(|(_, max)| number_json(max)),
        "mean": summary.mean(),
        "nan": summary.nan,
        "infinite": summary.infinite,
    })
}

fn number_json(number: Number) -> Value {
    match number {
        Number::Int(int) => json!(int),
        Number::Big(big) => json!(big),
        Number::Float(float) => json!(float),
    }
}
