//! `clpad debug`.

use super::args::{DebugArgs, Format, LaunchArgs};
use super::context::Context;
use super::run::save_after;
use crate::engine::{Draft, ProbeRequest, Session, Setup};
use crate::model::{Error, Result};
use crate::ops::debug::{
    self, DebugOptions, DebugReport, Debugger, ItemTarget, LaunchFilter, Moment, Question,
};
use crate::protocol::Stage;

impl LaunchArgs {
    pub fn filter(&self) -> LaunchFilter {
        let mut filter = LaunchFilter::default();
        filter.pass.clone_from(&self.pass);
        filter.round = self.round;
        filter.stage = self.frame.map(Stage::Frame);
        filter
    }
}

pub fn debug(context: &mut Context, args: &DebugArgs) -> Result<()> {
    let mut setup = context.setup(&args.target)?.pinned();
    setup.skip_checks = true;
    let filter = args.launch.filter();
    let question = question(args, &filter);

    if context.common.device.len() > 1 {
        let [mut first, mut second] = on_two_devices(context, args, &setup)?;
        let report = debug::find_parting(&mut first, &mut second, &filter, question.as_ref())?;
        return show(context, &report);
    }
    let mut session = context.connect()?;
    if args.probe.is_none() {
        save_after(context, &mut session, &setup, &args.target)?;
    }
    let mut debugger = open(context, args, &setup, session)?;
    if let Some(request) = &args.probe {
        let request = ProbeRequest {
            pass: args.launch.pass.clone(),
            ..request.clone()
        };
        let report = debug::probe(&mut debugger, &setup, &request, &filter, &args.target.save)?;
        return context.out.show(&report, Format::Table);
    }
    let report = debugger.answer(&question.unwrap_or(Question::FirstFault(filter)))?;
    show(context, &report)
}

fn question(args: &DebugArgs, filter: &LaunchFilter) -> Option<Question> {
    let filter = filter.clone();
    match (args.item, &args.writer) {
        (Some(item), _) => Some(Question::Item(ItemTarget::new(filter, item))),
        (_, Some(element)) => Some(Question::Writer(filter, element.clone())),
        _ if args.ignore_infinities => Some(Question::FirstNan(filter)),
        _ => args.first_nan.then_some(Question::FirstNonFinite(filter)),
    }
}

fn open(
    context: &mut Context,
    args: &DebugArgs,
    setup: &Setup,
    mut session: Session,
) -> Result<Debugger> {
    let prepared = context.prepare(&mut session, setup, &mut Draft::default())?;
    let frames = args
        .launch
        .frame
        .map_or(args.frames, |frame| frame.saturating_add(1));
    let mut debugger = Debugger::new(session, prepared, Moment::after_frames(frames))?;
    debugger.options = DebugOptions {
        from_step: args.from_step,
        max_steps: args.max_steps,
        step_limit: args.step_limit,
        ..DebugOptions::default()
    };
    Ok(debugger)
}

fn on_two_devices(context: &mut Context, args: &DebugArgs, setup: &Setup) -> Result<[Debugger; 2]> {
    if args.probe.is_some() || !args.target.save.is_empty() {
        return Err(Error::input("--probe and --save take one --device")
            .help("run the command once for each"));
    }
    let devices = context.selected(&context.survey(false)?)?;
    let [first, second] = &devices[..] else {
        return Err(Error::input("`clpad debug` takes one --device, or two")
            .help("`clpad compare` takes more"));
    };
    let first = Session::open(first, &context.control)?;
    let first = open(context, args, setup, first)?;
    let mut second = Debugger::open(second, &context.control, setup, first.moment())?;
    second.options = first.options;
    Ok([first, second])
}

fn show(context: &mut Context, report: &DebugReport) -> Result<()> {
    context.out.show(report, Format::Table)?;
    if let Some(stop) = report.stop() {
        context.out.warn(&stop);
    }
    Ok(())
}
