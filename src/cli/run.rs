//! `clpad inspect`, `run` and `sanitize`.

use super::args::{Format, InspectArgs, RunArgs, TargetArgs};
use super::context::Context;
use super::watch;
use crate::engine::{Draft, Session, Setup};
use crate::model::Result;
use crate::ops;
use crate::ops::report::Report;
use crate::ops::run::{RunOptions, RunReport};

pub fn inspect(context: &mut Context, args: &InspectArgs) -> Result<()> {
    let mut setup = context.setup_without_saves(&args.target, "inspect")?;
    setup.build.program = args.program.clone();
    let mut session = context.connect()?;
    let report = ops::inspect::inspect(&mut session, &setup)?;
    for warning in report.warnings() {
        context.out.warn(&warning);
    }
    if args.traceable {
        let report = report.traceable(&mut session)?;
        context.out.show(&report, Format::Table)?;
        return report.result();
    }
    if args.expanded {
        for warning in report.picked.unread_parts() {
            context.out.warn(&warning);
        }
        return context.out.show(&report.expanded_source(), Format::Table);
    }
    context.out.show(&report, Format::Table)
}

pub fn run_options(args: &RunArgs) -> RunOptions {
    RunOptions {
        frames: args.frames,
        saves: args.target.save.clone(),
        guards: !args.no_guards,
    }
}

/// Fails if the run went wrong.
pub fn show_run(context: &mut Context, report: &RunReport) -> Result<()> {
    for warning in &report.warnings {
        context.out.warn(warning);
    }
    context.out.show(report, Format::Table)?;
    report.result()
}

pub fn run(context: &mut Context, args: &RunArgs) -> Result<()> {
    let setup = context.setup(&args.target)?;
    let options = run_options(args);
    let run_once = |context: &mut Context, session: &mut Session, setup: &Setup, prepared: &_| {
        show_run(context, &ops::run::run(session, setup, prepared, &options)?)
    };
    let mut session = context.connect()?;
    if args.watch {
        let code = watch::repeat(context, session, &setup, &options.saves, run_once)?;
        context.out.end_with(code);
        return Ok(());
    }
    let setup = setup.pinned();
    let prepared = context.prepare(&mut session, &setup, &mut Draft::default())?;
    run_once(context, &mut session, &setup, &prepared)
}

pub fn sanitize(context: &mut Context, target: &TargetArgs, frames: u64) -> Result<()> {
    let setup = context.setup_without_saves(target, "sanitize")?;
    let mut session = context.connect()?;
    context.prepare(&mut session, &setup, &mut Draft::default())?;
    let report = ops::sanitize::sanitize(session, &setup, frames.max(1))?;
    context.out.show(&report, Format::Table)?;
    report.result()
}

/// Honours `--save` for a command that measures, with one frame on the same device.
pub fn save_after(
    context: &mut Context,
    session: &mut Session,
    setup: &Setup,
    target: &TargetArgs,
) -> Result<()> {
    if target.save.is_empty() {
        return Ok(());
    }
    let mut setup = setup.clone();
    setup.skip_checks = true;
    let prepared = session.prepare(&setup, &mut Draft::default())?;
    let options = RunOptions {
        frames: 1,
        saves: target.save.clone(),
        guards: false,
    };
    for path in ops::run::run(session, &setup, &prepared, &options)?.saved {
        context.out.aside(format_args!("Saved {}", path.display()));
    }
    Ok(())
}
