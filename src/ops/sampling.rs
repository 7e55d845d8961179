//! Timing the frame that a session has loaded. `docs/timing.md` gives the method.

use super::timing::{ParamValues, PassTiming, Timing, json_value};
use crate::analysis::{Stats, Stop, StoppingRule};
use crate::data::chunks;
use crate::engine::{Prepared, Session, cache};
use crate::model::{DeviceInfo, DeviceKind, Error, Result, units};
use crate::plan::Plan;
use crate::protocol::calls::{CheckTimer, SampleFrames};
use crate::protocol::{Samples, TimerCheck, TimingMethod};
use std::collections::BTreeMap;
use std::time::{Duration, Instant};

/// Sampling ends early when the medians are known to this fraction.
const PRECISION: f64 = 0.01;
const SHORTEST_BATCH: Duration = Duration::from_millis(25);
const GPU_NOISE_FLOOR: f64 = 0.02;
const CPU_NOISE_FLOOR: f64 = 0.08;

#[derive(Clone, Copy, Debug)]
pub struct BenchOptions {
    pub warmup: Duration,
    pub budget: Duration,
    /// Evicts the cache before each sample.
    pub cold: bool,
}

impl Default for BenchOptions {
    fn default() -> Self {
        Self {
            warmup: Duration::from_millis(150),
            budget: Duration::from_secs(2),
            cold: false,
        }
    }
}

/// Whether a driver's events can be believed is a fact about the driver, so the answer is kept.
pub fn timer_check(session: &mut Session) -> Result<TimerCheck> {
    let remembered = || cache::get("timers", session.device.key());
    let check = match session.timer_check.or_else(remembered) {
        Some(known) => known,
        None => try_the_timer(session)?,
    };
    session.timer_check = Some(check);
    Ok(check)
}

/// A busy machine can make good events look too short. So they get three tries, and only a
/// success is remembered.
fn try_the_timer(session: &mut Session) -> Result<TimerCheck> {
    let mut tries_left = 3;
    loop {
        let check = session.ask(CheckTimer {})?;
        tries_left -= 1;
        if timer_for(&check) == TimingMethod::Event {
            cache::put("timers", session.device.key(), &check);
            return Ok(check);
        }
        if tries_left == 0 {
            return Ok(check);
        }
    }
}

pub fn timer_for(check: &TimerCheck) -> TimingMethod {
    let event_over_wall = check.long_event_ns as f64 / check.long_wall_ns as f64;
    if (0.25..=1.1).contains(&event_over_wall) {
        TimingMethod::Event
    } else {
        TimingMethod::Wall
    }
}

pub fn require_timed_passes(prepared: &Prepared) -> Result<()> {
    super::run::require_passes(prepared)?;
    if prepared.plan().frame.is_empty() {
        return Err(Error::input("a frame has no pass to time")
            .help("passes with once = true, or a false `when`, are not timed"));
    }
    Ok(())
}

/// Times frames for about `budget`, and at least one.
pub fn sample(session: &mut Session, budget: Duration, cold: bool) -> Result<Samples> {
    let timer = timer_for(&timer_check(session)?);
    session.ask(SampleFrames {
        budget_ns: budget.as_nanos() as u64,
        cold,
        timer,
    })
}

pub fn append(samples: &mut Samples, batch: Samples) {
    samples.frame_ns.extend(batch.frame_ns);
    samples.pass_ns.resize(batch.pass_ns.len(), Vec::new());
    for (times, more) in samples.pass_ns.iter_mut().zip(batch.pass_ns) {
        times.extend(more);
    }
    samples.work = batch.work;
}

/// Warms up, and samples until the result is precise or the budget ends.
pub fn measure(
    session: &mut Session,
    prepared: &Prepared,
    options: &BenchOptions,
) -> Result<Timing> {
    warm_up(session, options)?;
    let (samples, stop) = sample_until_precise(session, options)?;
    summarise(session, prepared, &samples, stop, options.cold)
}

/// As [`measure`], and then times reading the outputs. `upload_ns` comes from the session's first
/// load, since a later one finds its data in place.
pub fn measure_with_transfers(
    session: &mut Session,
    prepared: &Prepared,
    options: &BenchOptions,
    upload_ns: u64,
) -> Result<Timing> {
    let mut timing = measure(session, prepared, options)?;
    let started = Instant::now();
    for resource in prepared.plan().outputs() {
        let layout = session.layout(resource)?;
        for region in chunks(layout.len(), layout.elem.size()) {
            session.read(resource, region)?;
        }
    }
    timing.readback_ns = started.elapsed().as_nanos() as u64;
    timing.upload_ns = upload_ns;
    Ok(timing)
}

pub fn warm_up(session: &mut Session, options: &BenchOptions) -> Result<()> {
    timer_check(session)?;
    (session.control.progress)("Warming up", 0.0);
    // The first frame may compile, so it is a warm-up only if it takes up the whole budget.
    let started = Instant::now();
    let first = sample(session, Duration::ZERO, options.cold)?;
    let is_slow = Duration::from_nanos(first.frame_ns[0]) >= options.budget;
    if !is_slow || started.elapsed() < options.warmup {
        sample(session, options.warmup, options.cold)?;
    }
    Ok(())
}

fn sample_until_precise(session: &mut Session, options: &BenchOptions) -> Result<(Samples, Stop)> {
    let budget_ns = options.budget.as_nanos() as u64;
    let rule = StoppingRule {
        precision: PRECISION,
        least_ns: budget_ns / 5,
        budget_ns,
    };
    let mut samples = sample(session, SHORTEST_BATCH, options.cold)?;
    let started = Instant::now();
    loop {
        let elapsed = started.elapsed();
        if let Some(stop) = reason_to_stop(&rule, &samples, elapsed) {
            return Ok((samples, stop));
        }
        (session.control.progress)("Timing", elapsed.div_duration_f32(options.budget));
        let batch = sample(session, SHORTEST_BATCH.max(elapsed / 10), options.cold)?;
        append(&mut samples, batch);
    }
}

/// The frame must meet the rule, and so must each pass that takes a twentieth of it or more.
fn reason_to_stop(rule: &StoppingRule, samples: &Samples, elapsed: Duration) -> Option<Stop> {
    let total_ns: u64 = samples.frame_ns.iter().sum();
    let is_long = |times: &&Vec<u64>| times.iter().sum::<u64>() >= total_ns / 20;
    let long_passes = samples.pass_ns.iter().filter(is_long);
    let mut stop = Stop::Precise;
    for times in long_passes.chain([&samples.frame_ns]) {
        if rule.decide(times, elapsed.as_nanos() as u64)? == Stop::Budget {
            stop = Stop::Budget;
        }
    }
    Some(stop)
}

/// The statistics of a session's samples, with what they were measured on.
pub fn summarise(
    session: &mut Session,
    prepared: &Prepared,
    samples: &Samples,
    stop: Stop,
    cold: bool,
) -> Result<Timing> {
    let check = timer_check(session)?;
    let passes = pass_timings(prepared.plan(), samples, &check);
    let device = &session.device;
    Ok(Timing {
        device: device.name(),
        platform: device.platform.clone(),
        driver: device.info.driver_version.clone(),
        source_hash: prepared.source_key().to_string(),
        params: param_values(prepared),
        sizes: sizes(prepared.plan()),
        cold,
        timer: timer_for(&check),
        stop,
        noise_floor: match device.info.kind {
            DeviceKind::Gpu => GPU_NOISE_FLOOR,
            _ => CPU_NOISE_FLOOR,
        },
        frame: Stats::of(&samples.frame_ns),
        notes: notes(&passes, &check, &device.info),
        passes,
        build_ns: prepared.programs.build_ns(),
        upload_ns: 0,
        readback_ns: 0,
    })
}

/// A launch that takes less cannot be told from the cost of launching.
pub fn shortest_launch_ns(check: &TimerCheck) -> u64 {
    let empty_kernel_ns = match timer_for(check) {
        TimingMethod::Event => check.empty_event_ns,
        TimingMethod::Wall => check.empty_wall_ns,
    };
    (2 * empty_kernel_ns).max(check.empty_wall_ns)
}

fn pass_timings(plan: &Plan, samples: &Samples, check: &TimerCheck) -> Vec<PassTiming> {
    let timer = timer_for(check);
    let shortest_launch_ns = shortest_launch_ns(check) as f64;
    let measured = samples.pass_ns.iter().zip(&samples.work);
    let mut passes = Vec::new();
    for (launch, (times, work)) in plan.launches.iter().zip(measured) {
        if work.launches == 0 {
            continue;
        }
        let stats = Stats::of(times);
        let per_ns =
            |amount: f64| (amount > 0.0 && stats.median_ns > 0.0).then(|| amount / stats.median_ns);
        passes.push(PassTiming {
            name: launch.name.clone(),
            kernel: launch.kernel.value.clone(),
            stats,
            timer,
            launches: work.launches,
            gb_per_s: per_ns(work.bytes),
            gflop_per_s: per_ns(work.flops),
            counted: None,
            too_short: stats.median_ns / (work.launches as f64) < shortest_launch_ns,
        });
    }
    passes
}

fn notes(passes: &[PassTiming], check: &TimerCheck, device: &DeviceInfo) -> Vec<String> {
    let mut notes = Vec::new();
    if timer_for(check) == TimingMethod::Wall {
        let event = units::duration(check.long_event_ns as f64);
        let wall = units::duration(check.long_wall_ns as f64);
        notes.push(format!(
            "this driver's events gave {event} for a kernel that took {wall}, so times are by the \
             wall clock, and include the launch"
        ));
    }
    let launch = units::duration(check.empty_wall_ns as f64);
    for pass in passes.iter().filter(|pass| pass.too_short) {
        notes.push(format!(
            "pass \"{}\" is too short to tell from the cost of a launch, about {launch}; give it \
             more work",
            pass.name
        ));
    }
    for pass in passes {
        let launch_ns = pass.stats.median_ns as u64 / pass.launches.max(1);
        let warning = device.watchdog_warning(&pass.name, Duration::from_nanos(launch_ns));
        notes.extend(warning.map(|warning| warning.message));
    }
    notes
}

pub fn param_values(prepared: &Prepared) -> ParamValues {
    let controls = prepared.params.controls();
    controls
        .map(|(name, value)| (name.into(), json_value(&value.to_string())))
        .collect()
}

fn sizes(plan: &Plan) -> BTreeMap<String, String> {
    let mut sizes = BTreeMap::new();
    for resource in &plan.resources {
        sizes.insert(resource.name.value.clone(), resource.layout.to_string());
    }
    for launch in &plan.launches {
        if let Some(global) = launch.fixed_global() {
            sizes.insert(format!("{}.global", launch.name), units::extent(&global));
        }
    }
    sizes
}
