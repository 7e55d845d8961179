//! Why two devices differ: the first launch whose outputs do, and the first statement.

use super::debugger::Debugger;
use super::element::Element;
use super::question::{ItemTarget, LaunchFilter, Question};
use super::replay::LaunchRun;
use super::report::{Comparison, DebugReport};
use super::search::no_launch;
use crate::analysis::{Diff, Tolerance};
use crate::model::{Number, ResourceId, Result};
use crate::ops::check::BETWEEN_RUNS;
use crate::protocol::Stage;
use crate::protocol::calls::Fingerprint;
use crate::trace::first_parting;

/// An element that one launch leaves differently on the two devices.
struct Difference {
    run: LaunchRun,
    resource: ResourceId,
    index: usize,
    text: String,
}

/// Records a work-item on both devices. Without a question, it is the writer of the first element that differs.
pub fn find_parting(
    first: &mut Debugger,
    second: &mut Debugger,
    filter: &LaunchFilter,
    question: Option<&Question>,
) -> Result<DebugReport> {
    let (target, remark) = match question {
        None => differing_item(first, second, filter)?,
        Some(Question::Item(target)) => {
            let differing =
                first_difference(first, second, filter)?.map(|difference| difference.run);
            let differing = differing.filter(|run| run.index_of(target.item).is_some());
            let launch = differing
                .as_ref()
                .map_or(filter.clone(), LaunchFilter::exactly);
            (ItemTarget::new(launch, target.item), None)
        }
        Some(question) => (first.answer(question)?.target(), None),
    };
    let mut report = record_both(first, second, &Question::Item(target))?;
    report.remark = remark;
    Ok(report)
}

/// With a sentence that says why it was chosen.
fn differing_item(
    first: &mut Debugger,
    second: &mut Debugger,
    filter: &LaunchFilter,
) -> Result<(ItemTarget, Option<String>)> {
    let Some(Difference {
        run,
        resource,
        index,
        text,
    }) = first_difference(first, second, filter)?
    else {
        let run = first.find_launch(filter, Stage::Once, |_, run| Ok(Some(run.clone())))?;
        let run = run.ok_or_else(|| no_launch(filter))?;
        let target = ItemTarget::new(LaunchFilter::exactly(&run), run.offset());
        return Ok((
            target,
            Some("Every output is the same on both devices.".into()),
        ));
    };
    first.is_known_to_end = true;
    second.is_known_to_end = true;
    let writer = match first.writer_in_launch(&run, resource, index)? {
        Some(writer) => Some(writer),
        None => second.writer_in_launch(&run, resource, index)?,
    };
    let item = writer.map_or(run.offset(), |writer| writer.item);
    Ok((
        ItemTarget::new(LaunchFilter::exactly(&run), item),
        Some(text),
    ))
}

/// The first beyond the tolerance, or else the first of any size.
fn first_difference(
    first: &mut Debugger,
    second: &mut Debugger,
    filter: &LaunchFilter,
) -> Result<Option<Difference>> {
    let mut small = None;
    let large = first.find_launch(filter, Stage::Once, |first, run| {
        first.replay.seek(run.position.next())?;
        second.replay.seek(run.position.next())?;
        for written in &run.operation.written {
            let tolerances = [BETWEEN_RUNS, Tolerance::EXACT];
            let [large, any] = differences(
                first,
                second,
                run,
                written.resource,
                written.storage,
                tolerances,
            )?;
            if large.is_some() {
                return Ok(large);
            }
            small = small.take().or(any);
        }
        Ok(None)
    })?;
    Ok(large.or(small))
}

/// For each tolerance, the first element of a launch's output that differs by more.
fn differences(
    first: &mut Debugger,
    second: &mut Debugger,
    run: &LaunchRun,
    resource: ResourceId,
    storage: ResourceId,
    tolerances: [Tolerance; 2],
) -> Result<[Option<Difference>; 2]> {
    // A swap after the launch may have given its output another name.
    let names = &first.replay.session.progress.storage;
    let now = names.position(|&held| held == storage).unwrap_or(resource);
    let fingerprint = || Fingerprint {
        resources: vec![now],
    };
    if first.replay.session.ask(fingerprint())? == second.replay.session.ask(fingerprint())? {
        return Ok([None, None]);
    }
    let own = first.replay.session.read_all(now)?;
    let other = second.replay.session.read_all(now)?;
    let name = &first.replay.prepared.plan().resources[resource].name;
    Ok(tolerances.map(|tolerance| {
        let can_compare = Diff::can_compare(&own.layout, &other.layout);
        let diff =
            can_compare.then(|| Diff::of(&own.layout, &own.bytes, &other.bytes, tolerance))?;
        let mismatch = diff.first?;
        let element = Element::text(name, &own.layout, mismatch.index);
        Some(Difference {
            run: run.clone(),
            resource,
            index: mismatch.index,
            text: format!(
                "`{element}` is the first element that differs: {} and {}.",
                mismatch.got, mismatch.want
            ),
        })
    }))
}

/// Goes on to later steps until the two part, or one ends.
fn record_both(
    first: &mut Debugger,
    second: &mut Debugger,
    question: &Question,
) -> Result<DebugReport> {
    let options = first.options;
    let mut from_step = options.from_step.unwrap_or(0);
    loop {
        let record = |debugger: &mut Debugger| {
            debugger.options.from_step = Some(from_step);
            let report = debugger.answer(question);
            debugger.options = options;
            report
        };
        let mut own = record(first)?;
        let other = record(second)?;
        let recordings = [&*own.recording, &*other.recording];
        let parting = first_parting(recordings, is_same);
        let kept = own.recording.kept.min(other.recording.kept);
        from_step += kept;
        let have_more = recordings
            .iter()
            .all(|recording| from_step < recording.total);
        if parting.is_none() && have_more && kept > 0 {
            continue;
        }
        let beyond_tolerance = first_parting(recordings, is_close);
        let paths = first_parting(recordings, |_, _| true);
        own.focus = parting.as_ref().map_or(0, |parting| parting.step);
        own.comparison = Some(Box::new(Comparison {
            other,
            parting,
            beyond_tolerance,
            paths,
        }));
        return Ok(own);
    }
}

fn is_same(a: Number, b: Number) -> bool {
    a == b || a.to_f64().is_nan() && b.to_f64().is_nan()
}

fn is_close(a: Number, b: Number) -> bool {
    let Tolerance { rtol, atol, .. } = BETWEEN_RUNS;
    match (a, b) {
        (Number::Float(a), Number::Float(b)) if b.is_finite() => {
            (a - b).abs() <= atol + rtol * b.abs()
        }
        _ => is_same(a, b),
    }
}
