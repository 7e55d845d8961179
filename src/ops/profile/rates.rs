//! Counting the bytes and the operations of the passes that have no formula for them.

use super::budget::Budget;
use super::counter::{LaunchCounter, signature_of};
use super::hardware::own_lanes;
use crate::engine::{Prepared, Session, Setup, cache};
use crate::model::{Error, ErrorKind, Key, Result, units};
use crate::ops::debug::{Debugger, LaunchFilter, LaunchRun, Moment};
use crate::ops::timing::{CountedWork, PassTiming, Timing};
use crate::plan::{Launch, Plan};
use crate::protocol::{LoadOptions, Stage};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::sync::Arc;

const MOST_LAUNCHES: u64 = 256;
/// Raise it when the rules of counting change, so that remembered counts are made again.
const COUNTING_VERSION: u32 = 1;

/// A pass's sums over a frame.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
struct PassWork {
    distinct_bytes: u64,
    asked_bytes: u64,
    flops: u64,
    sampled: bool,
}

/// By the pass's name: its work, or why it is not known.
type FrameWork = BTreeMap<String, std::result::Result<PassWork, String>>;

/// Fills in the rates that no formula gives. What cannot be counted becomes a note. It unloads the session's plan.
pub fn count_unstated_work(
    session: &mut Session,
    setup: &Setup,
    prepared: &Arc<Prepared>,
    timing: &mut Timing,
) -> Result<()> {
    let launch_of = |pass: &PassTiming| {
        prepared
            .plan()
            .launches
            .iter()
            .find(|launch| launch.name == pass.name)
    };
    let lacks_formula = |launch: &Launch| launch.bytes.is_none() || launch.flops.is_none();
    let unstated = timing
        .passes
        .iter()
        .filter(|pass| launch_of(pass).is_some_and(lacks_formula));
    let launches: BTreeMap<String, u64> = unstated
        .map(|pass| (pass.name.clone(), pass.launches))
        .collect();
    if launches.is_empty() {
        return Ok(());
    }
    let frame = remembered_or_counted(session, setup, prepared, &launches)?;
    for pass in &mut timing.passes {
        match (frame.get(&pass.name), launch_of(pass)) {
            (Some(Ok(work)), Some(launch)) => pass.take_counts(CountedWork {
                distinct_bytes: launch.bytes.is_none().then_some(work.distinct_bytes),
                asked_bytes: launch.bytes.is_none().then_some(work.asked_bytes),
                flops: launch.flops.is_none().then_some(work.flops),
                sampled: work.sampled,
            }),
            (Some(Err(why)), Some(launch)) if launch.bytes.is_none() && launch.flops.is_none() => {
                let note = format!(
                    "pass \"{}\" has no rates, since {why}; give it `bytes` and `flops`",
                    pass.name
                );
                timing.notes.push(note);
            }
            _ => {}
        }
    }
    Ok(())
}

fn remembered_or_counted(
    session: &mut Session,
    setup: &Setup,
    prepared: &Arc<Prepared>,
    launches: &BTreeMap<String, u64>,
) -> Result<FrameWork> {
    let key = Key::of(&(
        COUNTING_VERSION,
        prepared.programs.key(),
        prepared.plan(),
        session.device.key(),
    ));
    if let Some(remembered) = cache::get("counts", key) {
        return Ok(remembered);
    }
    let unknown = |why: &str| {
        launches
            .keys()
            .map(|pass| (pass.clone(), Err(why.into())))
            .collect()
    };
    if launches.values().sum::<u64>() > MOST_LAUNCHES {
        return Ok(unknown(&format!(
            "a frame has more than {MOST_LAUNCHES} launches to count"
        )));
    }
    // The counting has a worker of its own, so that it cannot cost the times. The device may not have room for both.
    session.load_changed(prepared, Plan::default(), LoadOptions::default())?;
    let mut setup = setup.clone();
    setup.skip_checks = true;
    let debugger = Debugger::open(
        &session.device,
        &session.control,
        &setup,
        Moment::after_frames(1),
    );
    match debugger.and_then(|mut debugger| count_frame(&mut debugger, launches)) {
        Ok(frame) => {
            if frame.values().all(|work| work.is_ok()) {
                cache::put("counts", key, &frame);
            }
            Ok(frame)
        }
        Err(error) if error.kind == ErrorKind::Cancelled => Err(error),
        Err(error) => Ok(unknown(&error.main.message)),
    }
}

fn count_frame(debugger: &mut Debugger, launches: &BTreeMap<String, u64>) -> Result<FrameWork> {
    let mut left: u64 = launches.values().sum();
    let budget = Budget::of(&debugger.replay.session.device.info).shared_by(left.div_ceil(4));
    let mut frame = FrameWork::new();
    debugger.find_launch(
        &LaunchFilter::default(),
        Stage::Frame(0),
        |debugger, run| {
            if !launches.contains_key(&run.pass) {
                return Ok(None);
            }
            let so_far = frame
                .entry(run.pass.clone())
                .or_insert(Ok(PassWork::default()));
            if let Ok(sum) = so_far {
                match add_launch(debugger, run, budget, sum) {
                    Err(error)
                        if matches!(
                            error.kind,
                            ErrorKind::Input | ErrorKind::Limit | ErrorKind::Build
                        ) =>
                    {
                        *so_far = Err(error.main.message.clone());
                    }
                    added => added?,
                }
            }
            left = left.saturating_sub(1);
            Ok((left == 0).then_some(()))
        },
    )?;
    Ok(frame)
}

fn add_launch(
    debugger: &mut Debugger,
    run: &LaunchRun,
    budget: Budget,
    sum: &mut PassWork,
) -> Result<()> {
    let lanes = own_lanes(
        &debugger.replay.session.device.info,
        signature_of(debugger, run),
    );
    let counted = LaunchCounter::new(debugger, run, budget)?.count(lanes)?;
    let coverage = &counted.coverage;
    if let Some(limit) = coverage.cut_short_at {
        let limit = units::quantity(limit.into());
        return Err(Error::limit(format!(
            "a work-item runs more than {limit} statements"
        )));
    }
    if counted.profile.stray.is_some() {
        return Err(Error::limit("it goes out of bounds"));
    }
    if coverage.may_overcount {
        return Err(Error::limit(
            "its work-groups share their work, and are too many to count",
        ));
    }
    let totals = counted.profile.totals;
    sum.distinct_bytes += totals.distinct_bytes();
    sum.asked_bytes += totals.load_bytes + totals.store_bytes;
    sum.flops += totals.flops;
    sum.sampled |= coverage.is_sampled(&counted.grid);
    Ok(())
}
