//! Finding kernels' bugs: guard bands, unwritten elements and unsteady results on the real device, then Oclgrind.

pub mod log;
mod oclgrind;
mod report;

pub use report::{Finding, FindingKind, SanitizeReport};

use crate::analysis::Diff;
use crate::data::{self, Array};
use crate::engine::{Draft, Prepared, Session, Setup, Survey, SurveyOptions};
use crate::model::{
    DeviceKind, Diagnostic, Error, ErrorKind, Number, Region, Result, Severity, units,
};
use crate::plan::{Fill, Plan};
use crate::project::Init;
use crate::protocol::{LoadOptions, Mouse, Stride};
use oclgrind::Simulation;
use std::sync::Arc;

const GUARDED: LoadOptions = LoadOptions {
    keep_state: false,
    guards: true,
    resets_often: true,
};

pub fn sanitize(mut session: Session, setup: &Setup, frames: u64) -> Result<SanitizeReport> {
    let (device, control, mut report) = (
        session.device.clone(),
        &session.control.silent(),
        SanitizeReport::default(),
    );
    session.control = control.clone();
    let setup = &setup.pinned();
    let prepared = session.prepare(setup, &mut Draft::default())?;
    super::run::require_passes(&prepared)?;
    let mut outputs = Vec::new();
    if device.info.kind != DeviceKind::Simulator {
        match on_device(&mut session, &prepared, frames, &mut report) {
            Err(error) if matches!(error.kind, ErrorKind::Crash | ErrorKind::Timeout) => report
                .found(
                    FindingKind::Crash,
                    Diagnostic {
                        help: None,
                        ..error.main.clone()
                    },
                ),
            other => outputs = other?,
        }
    }
    drop(session);
    let hosts = device.host.iter().cloned().collect();
    let survey = Survey::take(
        &SurveyOptions {
            hosts,
            formats: false,
            with_simulator: true,
        },
        control,
    );
    match survey
        .devices()
        .filter(|found| found.info.kind == DeviceKind::Simulator)
        .min_by_key(|found| found.host != device.host)
    {
        Some(simulator) => Simulation {
            simulator: &simulator,
            real: &device.info,
            prepared: &prepared,
            outputs: &outputs,
            setup,
            frames,
            control,
        }
        .check(&mut report)?,
        None => report.not_checked.push(
            "reads out of bounds, races, barriers and uninitialised values, which need Oclgrind: \
             install the package oclgrind (Debian, Ubuntu, conda-forge, Homebrew)"
                .into(),
        ),
    }
    control
        .cancel
        .check()
        .and_then(|()| setup.check_data())
        .map(|()| report)
}

fn outputs_of(
    session: &mut Session,
    prepared: &Arc<Prepared>,
    plan: Plan,
    frames: u64,
) -> Result<Vec<Array>> {
    session.load_changed(prepared, plan, GUARDED)?;
    let mut overruns = session.progress.overruns.clone();
    session.run(Stride::Frames(frames), Mouse::default())?;
    overruns.append(&mut session.progress.overruns);
    session.progress.overruns = overruns;
    prepared
        .plan()
        .outputs()
        .map(|resource| session.read_all(resource))
        .collect()
}

/// Gives the outputs of the first run.
fn on_device(
    session: &mut Session,
    prepared: &Arc<Prepared>,
    frames: u64,
    report: &mut SanitizeReport,
) -> Result<Vec<Array>> {
    const RUNS: usize = 4;
    let (plan, progress) = (prepared.plan(), session.control.progress.clone());
    progress("Running with guard bands", 0.0);
    let first = outputs_of(session, prepared, plan.clone(), frames)?;
    for overrun in &session.progress.overruns {
        let help = Some("return early when the index is out of range".into());
        report.found(
            FindingKind::Overrun,
            Diagnostic {
                help,
                ..prepared.describe_overrun(overrun)
            },
        );
    }
    let bare = units::join(
        session
            .progress
            .unguarded
            .iter()
            .map(|&at| format!("`{}`", *plan.resources[at].name)),
        ", ",
    );
    let which = if bare.is_empty() {
        "each buffer"
    } else {
        "the other buffers"
    };
    report.checked.push(format!(
        "writes just outside {which}, on {}",
        session.device.name()
    ));
    if !bare.is_empty() {
        report.not_checked.push(format!(
            "writes just outside {bare}: the device has no room for guard bands"
        ));
    }
    let mut unsteady = vec![false; first.len()];
    for _ in 1..RUNS {
        let again = outputs_of(session, prepared, plan.clone(), frames)?;
        for (((first, again), resource), unsteady) in first
            .iter()
            .zip(&again)
            .zip(plan.outputs())
            .zip(&mut unsteady)
        {
            let name = &plan.resources[resource].name;
            // Atomic sums of floats round differently in each order, which is no bug.
            let diff = Diff::of(
                &first.layout,
                &again.bytes,
                &first.bytes,
                super::check::BETWEEN_RUNS,
            );
            if !diff.matches() && !std::mem::replace(unsteady, true) {
                let message = format!("`{}` changes from run to run: {}", **name, diff.text());
                let help = "work-items may race for an element, or read local or private memory that was never \
                            written; an order that atomics decide varies too, and may be no bug";
                report.found(
                    FindingKind::Unsteady,
                    Diagnostic::new(Severity::Error, message)
                        .at(&name.place)
                        .help(help),
                );
            }
        }
    }
    report
        .checked
        .push(format!("the same results in {RUNS} runs"));
    progress("Looking for unwritten elements", 0.2);
    match unwritten(session, prepared, frames, &first, report) {
        Err(error) if error.kind != ErrorKind::Cancelled => report.not_checked.push(format!(
            "unwritten elements: with other first contents, {error}"
        )),
        other => other?,
    }
    Ok(first)
}

/// Runs twice with other first contents. An element that keeps both was not written. Where the contents change
/// other elements, the kernel builds on its output's zeros, as a histogram does, and nothing can be said.
fn unwritten(
    session: &mut Session,
    prepared: &Arc<Prepared>,
    frames: u64,
    plain: &[Array],
    report: &mut SanitizeReport,
) -> Result<()> {
    let plan = prepared.plan();
    let is_swapped = |name: &str| {
        prepared
            .project
            .all_passes()
            .iter()
            .flat_map(|pass| pass.swap.iter().flatten())
            .any(|side| **side == name)
    };
    let mut examined = Vec::new();
    for (resource, plain) in plan.outputs().zip(plain) {
        let (name, layout) = (&plan.resources[resource].name, &plain.layout);
        if *prepared.project.resources[resource].init != Init::Unsaid || is_swapped(name) {
            continue;
        }
        let mut marked = Vec::new();
        // Small marks keep a kernel that uses them as indices or counts near its buffers.
        for mark in [1, 2] {
            let pattern = data::generate(
                &crate::model::Layout {
                    image: None,
                    ..layout.clone()
                },
                Region::run(0, 1),
                |_, _| Ok(Number::Int(mark)),
            )
            .map_err(Error::input)?;
            let mut changed = plan.clone();
            changed.resources[resource].fill.value = Fill::Pattern(pattern.clone());
            session.load_changed(prepared, changed, GUARDED)?;
            session.run(Stride::Frames(frames), Mouse::default())?;
            marked.push((pattern, session.read_all(resource)?.bytes));
        }
        let (size, columns) = (layout.elem.size(), layout.elem.columns());
        let same = |a: &[u8], b: &[u8]| {
            a[..size] == b[..size]
                || columns.iter().all(|column| {
                    a[column.offset..][..column.scalar.size()]
                        == b[column.offset..][..column.scalar.size()]
                })
        };
        let kept = |at: &usize| {
            marked
                .iter()
                .all(|(pattern, bytes)| same(pattern, &bytes[at * size..]))
        };
        if (0..layout.len())
            .any(|at| !kept(&at) && !same(&plain.bytes[at * size..], &marked[0].1[at * size..]))
        {
            report.not_checked.push(format!(
                "unwritten elements of `{}`, whose result varies, or builds on its first contents",
                **name
            ));
            continue;
        }
        examined.push(format!("`{}`", **name));
        if let Some(first) = (0..layout.len()).find(kept) {
            let message = format!(
                "no pass wrote {} of the {} of `{}`; the first is element {}",
                (first..layout.len()).filter(kept).count(),
                units::count(layout.len(), "element"),
                **name,
                layout.position(first)
            );
            let help = "check the global size and the kernel's bounds; if they are meant to stay zero, say init = \"zeros\"";
            report.found(
                FindingKind::Unwritten,
                Diagnostic::new(Severity::Error, message)
                    .at(&name.place)
                    .help(help),
            );
        }
    }
    report.checked.extend(
        (!examined.is_empty()).then(|| format!("unwritten elements of {}", examined.join(", "))),
    );
    Ok(())
}
