//! `clpad run` and `clpad sanitize`.

use super::args::{Format, Job};
use super::{Context, setup, watch};
use crate::engine::{Draft, Session, Setup};
use crate::model::{Diagnostic, Error, ErrorKind, Number, Result, units};
use crate::ops::check::CheckResult;
use crate::ops::report::Report;

use crate::ops;
use crate::ops::run::{OutputSummary, RunOptions, RunReport};
use serde_json::{Value, json};

pub fn refuse_saves(job: &Job, command: &str) -> Result<()> {
    match job.save.is_empty() {
        true => Ok(()),
        false => Err(
            Error::input(format!("`clpad {command}` has nothing to save"))
                .help("use --save with `clpad run`"),
        ),
    }
}

/// Honours `--save` for a command that measures, with one frame on the same device.
pub fn save_after(
    context: &mut Context,
    session: &mut Session,
    setup: &Setup,
    job: &Job,
) -> Result<()> {
    if job.save.is_empty() {
        return Ok(());
    }
    let mut setup = setup.clone();
    setup.skip_checks = true;
    let prepared = session.prepare(&setup, &mut Draft::default())?;
    let report = ops::run::run(
        session,
        &setup,
        &prepared,
        &RunOptions {
            frames: 1,
            saves: job.save.clone(),
            guards: false,
        },
    )?;
    for path in &report.saved {
        context.out.aside(format_args!("Saved {}", path.display()));
    }
    Ok(())
}

fn failed(summary: String, failures: Vec<Diagnostic>) -> Result<()> {
    let mut error = Error::new(ErrorKind::Check, summary);
    error.related = failures;
    if error.related.is_empty() {
        Ok(())
    } else {
        Err(error)
    }
}

pub fn run(context: &mut Context, job: &Job, options: &RunOptions, watch: bool) -> Result<()> {
    let setup = setup(&job.target, &job.overrides)?;
    let mut session = context.connect()?;
    let run_once = |context: &mut Context, session: &mut Session, setup: &Setup, prepared: &_| {
        let report = ops::run::run(session, setup, prepared, options)?;
        show(context, &report)
    };
    if watch {
        // Each run has been reported, and there is nowhere left to report to.
        let code = watch::repeat(context, session, &setup, &options.saves, run_once)?;
        context.out.end_with(code);
        return Ok(());
    }
    let setup = setup.pinned();
    let prepared = context.prepare(&mut session, &setup, &mut Draft::default())?;
    run_once(context, &mut session, &setup, &prepared)
}

fn show(context: &mut Context, report: &RunReport) -> Result<()> {
    for warning in &report.warnings {
        context.out.warn(warning);
    }
    context.out.say(report_lines(report).join("\n"));
    context.out.record(report_json(report));
    failed("the run went wrong".into(), report.failures())
}

fn report_lines(report: &RunReport) -> Vec<String> {
    let mut lines = vec![format!(
        "Ran {} on {} in {}, first launches included; built in {}",
        units::count(report.frames, "frame"),
        report.device,
        units::duration(report.run_ns as f64),
        units::duration(report.build_ns as f64),
    )];
    for output in &report.outputs {
        let summary = output.summary.text();
        lines.push(format!("  {}  {}  {summary}", output.name, output.layout));
    }
    lines.extend(report.checks.iter().filter_map(CheckResult::pass_text));
    match &report.saved[..] {
        [first, _, _, _, .., last] => lines.push(format!(
            "Saved {} files, {} to {}",
            report.saved.len(),
            first.display(),
            last.display()
        )),
        few => lines.extend(few.iter().map(|path| format!("Saved {}", path.display()))),
    }
    lines
}

fn report_json(report: &RunReport) -> Value {
    let saved = report.saved.iter().map(|path| path.to_string_lossy());
    json!({
        "device": report.device,
        "frames": report.frames,
        "build_ns": report.build_ns,
        "run_ns": report.run_ns,
        "outputs": report.outputs.iter().map(output_json).collect::<Vec<_>>(),
        "checks": report.checks.iter().map(CheckResult::json).collect::<Vec<_>>(),
        "saved": saved.collect::<Vec<_>>(),
    })
}

fn output_json(output: &OutputSummary) -> Value {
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

pub fn sanitize(context: &mut Context, job: &Job, frames: u64) -> Result<()> {
    refuse_saves(job, "sanitize")?;
    let setup = setup(&job.target, &job.overrides)?;
    let mut session = context.connect()?;
    context.prepare(&mut session, &setup, &mut Draft::default())?;
    let report = ops::sanitize::sanitize(session, &setup, frames.max(1))?;
    context.out.show(&report, Format::Table)?;
    report.result()
}
