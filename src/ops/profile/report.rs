//! Profiling one launch, and what comes of it.

use super::budget::Budget;
use super::counter::{Counted, Coverage, LaunchCounter, signature_of};
use super::findings::{self, Evidence, Finding, ShortLaunch};
use super::hardware::{Hardware, own_lanes};
use crate::engine::{Compiled, Prepared};
use crate::model::{ErrorKind, Result};
use crate::ops::debug::{Debugger, LaunchFilter, LaunchRun, no_launch};
use crate::ops::sampling;
use crate::protocol::calls::TryLaunch;
use crate::protocol::{Stage, TimingMethod};
use crate::source;
use crate::trace::profile::{Grid, Profile, WorkMap};
use std::sync::Arc;

const TIMED_RUNS: usize = 5;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct ProfileOptions {
    pub launch: LaunchFilter,
    /// `None` takes the device's own.
    pub lanes: Option<usize>,
    pub advice: Option<Hardware>,
}

#[derive(Clone, Debug)]
pub struct ProfileReport {
    pub device: String,
    pub prepared: Arc<Prepared>,
    pub run: LaunchRun,
    pub grid: Grid,
    pub lanes: usize,
    pub advice: Hardware,
    pub coverage: Coverage,
    pub profile: Profile,
    pub work: WorkMap,
    /// The costliest first.
    pub findings: Vec<Finding>,
    /// The terminal lists the lanes' addresses for the accesses on these lines.
    pub lines_with_addresses: Vec<String>,
}

pub fn profile(debugger: &mut Debugger, options: &ProfileOptions) -> Result<ProfileReport> {
    let profiled = find_launch(debugger, &options.launch)
        .and_then(|run| profile_launch(debugger, run, options));
    profiled.map_err(|error| {
        debugger.replay.forget_state();
        let has_died = matches!(error.kind, ErrorKind::Crash | ErrorKind::Timeout);
        error.maybe_help(
            has_died.then(|| "`clpad debug` finds a bad index or an endless loop".into()),
        )
    })
}

/// The passes that run once only prepare the data, so they come last unless they are asked for.
fn find_launch(debugger: &mut Debugger, filter: &LaunchFilter) -> Result<LaunchRun> {
    let has_frames = !debugger.replay.prepared.plan().frame.is_empty();
    let first = match filter.picks_launches() || !has_frames {
        true => Stage::Once,
        false => Stage::Frame(0),
    };
    let found = debugger.find_launch(filter, first, |_, run| Ok(Some(run.clone())))?;
    found.ok_or_else(|| no_launch(filter))
}

fn profile_launch(
    debugger: &mut Debugger,
    run: LaunchRun,
    options: &ProfileOptions,
) -> Result<ProfileReport> {
    let device = debugger.replay.session.device.clone();
    let prepared = debugger.replay.prepared.clone();
    let signature = signature_of(debugger, &run).cloned();
    let lanes = options
        .lanes
        .unwrap_or(own_lanes(&device.info, signature.as_ref()));
    let advice = options.advice.unwrap_or(Hardware::of(&device.info));
    let budget = Budget::of(&device.info);
    let counted = LaunchCounter::new(debugger, &run, budget)?.count(lanes)?;

    let is_own_advice = advice == Hardware::of(&device.info);
    let is_sound = counted.profile.stray.is_none() && counted.coverage.cut_short_at.is_none();
    let is_worth_timing =
        is_own_advice && is_sound && budget.may_be_short(counted.profile.totals.steps);
    let short_launch = match is_worth_timing {
        true => time_short_launch(debugger, &run)?,
        false => None,
    };
    let compiled = prepared.program_of(run.id);
    let kernel = &prepared.plan().launches[run.id].kernel;
    let findings = findings::find(&Evidence {
        bundle: &compiled.bundle,
        kernel: compiled.place_of_kernel(kernel),
        profile: &counted.profile,
        grid: counted.grid,
        lanes,
        are_lanes_given: options.lanes.is_some(),
        advice,
        device: &device.info,
        is_own_advice,
        is_local_size_given: run.sizes.local.is_some(),
        spilled_bytes: source::spilled_bytes(&compiled.log, kernel),
        signature: signature.as_ref(),
        short_launch,
    });
    let Counted {
        grid,
        coverage,
        profile,
        work,
    } = counted;
    Ok(ProfileReport {
        device: device.name(),
        prepared,
        run,
        grid,
        lanes,
        advice,
        coverage,
        profile,
        work,
        findings,
        lines_with_addresses: Vec::new(),
    })
}

/// `None` if it takes long enough to matter.
fn time_short_launch(debugger: &mut Debugger, run: &LaunchRun) -> Result<Option<ShortLaunch>> {
    (debugger.replay.session.control.progress)("Timing", 0.9);
    let check = sampling::timer_check(&mut debugger.replay.session)?;
    let mut least_ns = u64::MAX;
    for _ in 0..TIMED_RUNS {
        let time = debugger.replay.session.ask(TryLaunch {
            stage: run.position.stage,
            variant: None,
            can_undo: true,
        })?;
        debugger.undo()?;
        least_ns = least_ns.min(match sampling::timer_for(&check) {
            TimingMethod::Event => time.event_ns,
            TimingMethod::Wall => time.wall_ns,
        });
    }

    Ok(
        (least_ns < sampling::shortest_launch_ns(&check)).then_some(ShortLaunch {
            ns: least_ns,
            empty_launch_ns: check.empty_wall_ns,
        }),
    )
}

impl ProfileReport {
    /// The program whose files its lines are in.
    pub fn program(&self) -> &Compiled {
        self.prepared.program_of(self.run.id)
    }
}
