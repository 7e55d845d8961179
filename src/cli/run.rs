//! `clpad run` and `clpad sanitize`.

use super::args::Job;
use super::output::diagnostic_json;
use super::{Context, setup};
use crate::engine::{Draft, Prepared, RestartingSession, Session, Setup, Watcher, identity};
use crate::model::{Diagnostic, Error, ErrorKind, Number, Result, Severity, units};
use crate::ops::run::{RunOptions, RunReport};
use crate::ops::{self, sanitize::Finding};
use serde_json::{Value, json};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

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
    let prepared = session.prepare(setup, &mut Draft::default())?;
    let report = ops::run::run(
        session,
        setup,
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

pub fn run(context: &mut Context, job: &Job, frames: u64, watch: bool, guards: bool) -> Result<()> {
    let (setup, options) = (
        setup(&job.target, &job.overrides)?,
        RunOptions {
            frames,
            saves: job.save.clone(),
            guards,
        },
    );
    let mut session = context.connect()?;
    if !watch {
        let setup = setup.pinned();
        let prepared = context.prepare(&mut session, &setup, &mut Draft::default())?;
        return once(context, &mut session, &setup, &prepared, &options);
    }
    let ((changed, changes), hurry) = (
        std::sync::mpsc::channel(),
        context.control.cancel_frames.clone(),
    );
    let mut watcher = Watcher::new(move || {
        // An edit ends a kernel that is stuck.
        hurry.after(Duration::from_secs(1));
        let _ = changed.send(());
    })?;
    let outputs: Vec<_> = job
        .save
        .iter()
        .map(|(_, path)| identity(path.as_ref()))
        .collect();
    let mut restarting = RestartingSession::of(session);
    loop {
        context.control.cancel_frames.clear();
        let result = restarting.with(|session| {
            let (setup, mut draft, began) = (setup.pinned(), Draft::default(), SystemTime::now());
            let prepared = context.prepare(session, &setup, &mut draft);
            // A file that this run writes must not start the next.
            draft
                .touched
                .retain(|path| !outputs.contains(&identity(path)));
            if let Err(error) = watcher.follow(&draft.touched, prepared.is_err(), began) {
                context.out.warn(&Diagnostic {
                    severity: Severity::Warning,
                    ..error.main.clone()
                });
            }
            once(context, session, &setup, &prepared?, &options)
        });
        context.out.finish(result);
        context.out.aside("Waiting for a change; Ctrl-C ends");
        changes
            .recv()
            .expect("the watcher lives as long as this loop");
        changes.try_iter().for_each(drop);
    }
}

fn once(
    context: &mut Context,
    session: &mut Session,
    setup: &Setup,
    prepared: &Arc<Prepared>,
    options: &RunOptions,
) -> Result<()> {
    let report = ops::run::run(session, setup, prepared, options)?;
    for warning in session.progress.warnings() {
        context.out.warn(&warning);
    }
    let [build, run] =
        [prepared.compiled.build_ns, report.run_ns].map(|ns| units::duration(ns as f64));
    context.out.say(format_args!(
        "Ran {} on {} in {run}, first launches included; built in {build}",
        units::count(options.frames, "frame"),
        session.device.name()
    ));
    for output in &report.outputs {
        context.out.say(format_args!(
            "  {}  {}  {}",
            output.name,
            output.layout,
            output.summary.text()
        ));
    }
    for result in report.checks.iter().filter(|result| result.diff.matches()) {
        context.out.say(format_args!(
            "The check of `{}` passes: {}",
            *result.check.output,
            result.diff.text()
        ));
    }
    match &report.saved[..] {
        [first, _, _, _, .., last] => context.out.say(format_args!(
            "Saved {} files, {} to {}",
            report.saved.len(),
            first.display(),
            last.display()
        )),
        few => {
            for path in few {
                context.out.say(format_args!("Saved {}", path.display()));
            }
        }
    }
    context.out.record(
        json!({ "device": session.device.name(), "frames": options.frames, "build_ns": prepared.compiled.build_ns }),
    );
    context.out.record(report_json(&report));
    failed("the run went wrong".into(), report.failures())
}

fn report_json(report: &RunReport) -> Value {
    let number = |number: Number| match number {
        Number::Int(int) => json!(int),
        Number::Big(big) => json!(big),
        Number::Float(float) => json!(float),
    };
    let output = |output: &ops::run::Output| {
        let (layout, summary) = (&output.layout, &output.summary);
        json!({
            "name": output.name,
            "type": layout.image.map_or(layout.elem.to_string(), |format| format.to_string()),
            "shape": layout.shape,
            "min": summary.range.map(|(min, _)| number(min)),
            "max": summary.range.map(|(_, max)| number(max)),
            "mean": summary.mean(),
            "nan": summary.nan,
            "infinite": summary.infinite,
        })
    };
    let check = |result: &ops::check::CheckResult| {
        json!({
            "output": *result.check.output,
            "passed": result.diff.matches(),
            "diff": result.diff,
        })
    };
    json!({
        "run_ns": report.run_ns,
        "outputs": report.outputs.iter().map(output).collect::<Vec<_>>(),
        "checks": report.checks.iter().map(check).collect::<Vec<_>>(),
        "saved": report.saved.iter().map(|path| path.to_string_lossy()).collect::<Vec<_>>(),
    })
}

pub fn sanitize(context: &mut Context, job: &Job, frames: u64) -> Result<()> {
    refuse_saves(job, "sanitize")?;
    let setup = setup(&job.target, &job.overrides)?;
    let mut session = context.connect()?;
    context.prepare(&mut session, &setup, &mut Draft::default())?;
    let report = ops::sanitize::sanitize(session, &setup, frames.max(1))?;
    for what in &report.checked {
        context.out.say(format_args!("Checked {what}"));
    }
    for what in &report.not_checked {
        context.out.say(format_args!("Not checked: {what}"));
    }
    let summary = format!("found {}", units::count(report.findings.len(), "problem"));
    context
        .out
        .say(match (report.findings.len(), report.not_checked.len()) {
            (0, 0) => "Found no problem".into(),
            (0, _) => "Found no problem in what was checked".into(),
            (count, _) => format!("Found {}", units::count(count, "problem")),
        });
    let finding = |finding: &Finding| {
        let mut entry = diagnostic_json(&finding.diagnostic);
        (entry["kind"], entry["count"]) = (json!(finding.kind), json!(finding.count));
        entry
    };
    context.out.record(json!({
        "findings": report.findings.iter().map(finding).collect::<Vec<_>>(),
        "checked": report.checked,
        "not_checked": report.not_checked,
    }));
    failed(
        summary,
        report
            .findings
            .into_iter()
            .map(|finding| finding.diagnostic)
            .collect(),
    )
}
