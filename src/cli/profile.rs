//! `clpad profile`.

use super::args::{AdviceFor, ProfileArgs};
use super::context::Context;
use super::run::save_after;
use crate::data;
use crate::engine::Draft;
use crate::model::{Error, Result, units};
use crate::ops::debug::{Debugger, Moment};
use crate::ops::guard::WriteGuard;
use crate::ops::profile::{self, Hardware, ProfileOptions, ProfileReport};

const WORK: &str = "work";

pub fn profile(context: &mut Context, args: &ProfileArgs) -> Result<()> {
    let mut setup = context.setup(&args.target)?.pinned();
    setup.skip_checks = true;
    let mut session = context.connect()?;
    let prepared = context.prepare(&mut session, &setup, &mut Draft::default())?;
    let mut guard = WriteGuard::for_project(&setup, Some(&prepared));
    let work_file = match args.work.as_deref() {
        Some(path) => Some((path, guard.claim_save(WORK, path)?)),
        None => None,
    };
    save_after(context, &mut session, &setup, &args.target)?;

    let options = ProfileOptions {
        launch: args.launch.filter(),
        lanes: args.lanes.map(usize::from),
        advice: args.advice_for.map(|hardware| match hardware {
            AdviceFor::Gpu => Hardware::Gpu,
            AdviceFor::Cpu => Hardware::Cpu,
        }),
    };
    let frames = args.launch.frame.map_or(1, |frame| frame.saturating_add(1));
    let mut debugger = Debugger::new(session, prepared, Moment::after_frames(frames))?;
    let mut report = profile::profile(&mut debugger, &options)?;
    report.lines_with_addresses.clone_from(&args.addresses);
    check_address_lines(&report)?;
    context.out.show(&report, args.format)?;
    name_other_passes(context, args, &report);

    if let Some((path, existing)) = work_file {
        let work = report.work_array();
        data::save(path, WORK, existing, &work.layout, &mut |region| {
            Ok(work.pick(region))
        })?;
        context
            .out
            .aside(format_args!("Saved {}", data::saved_file(path).display()));
    }
    Ok(())
}

fn check_address_lines(report: &ProfileReport) -> Result<()> {
    let mut lines: Vec<u32> = report
        .profile
        .accesses
        .iter()
        .map(|access| access.span.start.line)
        .collect();
    lines.sort_unstable();
    lines.dedup();
    match report.lines_with_addresses.iter().find(|line| {
        !report
            .profile
            .accesses
            .iter()
            .any(|access| report.is_on_line(access, line))
    }) {
        Some(line) => {
            let help = (!lines.is_empty())
                .then(|| format!("these lines have one: {}", units::join(lines, ", ")));
            Err(Error::input(format!(
                "line {line} has no access to a buffer or to local memory that ran"
            ))
            .maybe_help(help))
        }
        None => Ok(()),
    }
}

fn name_other_passes(context: &Context, args: &ProfileArgs, report: &ProfileReport) {
    let passes = report
        .prepared
        .plan()
        .launches
        .iter()
        .map(|launch| &launch.name);
    let others = units::join(passes.filter(|name| **name != report.run.pass), ", ");
    if args.launch.pass.is_none() && !others.is_empty() {
        context
            .out
            .aside(format_args!("note: --pass picks another pass: {others}"));
    }
}
