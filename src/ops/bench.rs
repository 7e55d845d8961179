//! Timing a frame and its passes. `docs/timing.md` gives the method.

use crate::analysis::{Stats, Stop, StoppingRule};
use crate::data::chunks;
use crate::engine::{Prepared, Session, cache};
use crate::model::{DeviceKind, Error, Result, units};
use crate::plan::Plan;
use crate::protocol::calls::{CheckTimer, SampleFrames};
use crate::protocol::{LoadOptions, Samples, Timer, TimerCheck};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

#[derive(Clone, Copy, Debug)]
pub struct BenchOptions {
    pub warmup: Duration,
    pub budget: Duration,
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

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PassTiming {
    pub name: String,
    pub kernel: String,
    /// Of the pass's sum over a frame.
    #[serde(flatten)]
    pub stats: Stats,
    pub timer: Timer,
    pub launches: u64,
    pub gb_per_s: Option<f64>,
    pub gflop_per_s: Option<f64>,
    /// Whether a launch is too short to tell from the cost of launching.
    pub too_short: bool,
}

/// This is also the stored form of a baseline: fields may be added with a default, and never changed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Timing {
    pub device: String,
    pub platform: String,
    pub driver: String,
    pub source_hash: String,
    pub params: serde_json::Map<String, serde_json::Value>,
    /// The type and shape of each resource, and the global size of each pass where that is fixed.
    #[serde(default)]
    pub sizes: BTreeMap<String, String>,
    pub cold: bool,
    pub timer: Timer,
    pub stop: Stop,
    /// The least fraction by which two runs on this kind of device must differ to count.
    pub noise_floor: f64,
    pub frame: Stats,
    pub passes: Vec<PassTiming>,
    pub build_ns: u64,
    pub upload_ns: u64,
    pub readback_ns: u64,
    pub notes: Vec<String>,
}

fn params_json(params: &crate::plan::Params) -> serde_json::Map<String, serde_json::Value> {
    params
        .controls()
        .map(|(name, value)| (name.into(), json_value(&value.to_string())))
        .collect()
}

fn sizes(plan: &Plan) -> BTreeMap<String, String> {
    let resources = plan
        .resources
        .iter()
        .map(|resource| (resource.name.value.clone(), resource.layout.to_string()));
    let passes = plan.launches.iter().filter_map(|launch| {
        Some((
            format!("{}.global", launch.name),
            units::extent(&launch.fixed_global()?),
        ))
    });
    resources.chain(passes).collect()
}

/// A parameter's text as the JSON value that it spells.
pub fn json_value(text: &str) -> serde_json::Value {
    serde_json::from_str(text).unwrap_or_else(|_| text.into())
}

impl Timing {
    pub fn timer_text(&self) -> &'static str {
        ["events", "the wall clock"][self.timer as usize]
    }

    /// Why sampling ended.
    pub fn stop_text(&self) -> String {
        let precision = units::rounded(100.0 * self.frame.precision());
        match self.stop {
            Stop::Precise => {
                format!(
                    "the median is known to {precision}% after {}",
                    units::count(self.frame.samples, "sample")
                )
            }
            Stop::Budget => format!(
                "the time budget ended after {}, with the frame's median known to {precision}%",
                units::count(self.frame.samples, "sample")
            ),
        }
    }

    pub fn setup_text(&self) -> String {
        let [build, upload, readback] =
            [self.build_ns, self.upload_ns, self.readback_ns].map(|ns| units::duration(ns as f64));
        format!("build {build}, upload {upload}, readback {readback}")
    }
}

/// Whether a driver's events can be believed is a fact about the driver, so the answer is kept.
pub fn timer_check(session: &mut Session) -> Result<TimerCheck> {
    if let Some(known) = session
        .timer_check
        .or_else(|| cache::get("timers", session.device.key()))
    {
        return Ok(*session.timer_check.insert(known));
    }
    // A busy machine can make an honest timer look short, so it has three tries, and only trust is remembered.
    for _ in 0..3 {
        let check = session.ask(CheckTimer {})?;
        session.timer_check = Some(check);
        if timer_for(&check) == Timer::Event {
            cache::put("timers", session.device.key(), &check);
            break;
        }
    }
    Ok(session.timer_check.expect("set by each try"))
}

fn timer_for(check: &TimerCheck) -> Timer {
    if (0.25..=1.1).contains(&(check.long_event_ns as f64 / check.long_wall_ns as f64)) {
        Timer::Event
    } else {
        Timer::Wall
    }
}

pub fn sample(session: &mut Session, budget: Duration, cold: bool) -> Result<Samples> {
    let timer = timer_for(&timer_check(session)?);
    session.ask(SampleFrames {
        budget_ns: budget.as_nanos() as u64,
        cold,
        timer,
    })
}

/// Loads without guard bands, and times.
pub fn bench(
    session: &mut Session,
    prepared: &Arc<Prepared>,
    options: &BenchOptions,
) -> Result<Timing> {
    super::run::require_passes(prepared)?;
    if prepared.plan().frame.is_empty() {
        return Err(Error::input("a frame has no pass to time")
            .help("passes with once = true, or a false `when`, are not timed"));
    }
    session.load(prepared, LoadOptions::default())?;
    let upload_ns = session.progress.upload_ns;
    let timing = measure(session, prepared, options)?;
    let started = Instant::now();
    for resource in prepared.plan().outputs() {
        let layout = session.layout(resource)?;
        chunks(layout.len(), layout.elem.size())
            .try_for_each(|run| session.read(resource, run).map(drop))?;
    }
    Ok(Timing {
        upload_ns,
        readback_ns: started.elapsed().as_nanos() as u64,
        ..timing
    })
}

/// Times what is loaded.
pub fn measure(
    session: &mut Session,
    prepared: &Prepared,
    options: &BenchOptions,
) -> Result<Timing> {
    const BATCH: Duration = Duration::from_millis(25);
    let (check, progress) = (timer_check(session)?, session.control.progress.clone());
    let timer = timer_for(&check);
    progress("Warming up", 0.0);
    // The first frame may compile, so it does not count towards the warm-up.
    let started = Instant::now();
    if sample(session, Duration::ZERO, options.cold)?.frame_ns[0] < options.budget.as_nanos() as u64
        || started.elapsed() < options.warmup
    {
        sample(session, options.warmup, options.cold)?;
    }
    let budget_ns = options.budget.as_nanos() as u64;
    let rule = StoppingRule {
        precision: 0.01,
        least_ns: budget_ns / 5,
        budget_ns,
    };
    let (mut all, started) = (sample(session, BATCH, options.cold)?, Instant::now());
    let stop = loop {
        let elapsed_ns = started.elapsed().as_nanos() as u64;
        // A pass that is a sliver of the frame does not hold the run up.
        let total: u64 = all.frame_ns.iter().sum();
        let weighty = all
            .pass_ns
            .iter()
            .filter(|pass| pass.iter().sum::<u64>() >= total / 20);
        let stops: Option<Vec<Stop>> = weighty
            .chain([&all.frame_ns])
            .map(|samples| rule.decide(samples, elapsed_ns))
            .collect();
        if let Some(stops) = stops {
            break if stops.contains(&Stop::Budget) {
                Stop::Budget
            } else {
                Stop::Precise
            };
        }
        progress("Timing", elapsed_ns as f32 / budget_ns as f32);
        let batch = sample(session, BATCH.max(started.elapsed() / 10), options.cold)?;
        all.frame_ns.extend(batch.frame_ns);
        for (all, batch) in all.pass_ns.iter_mut().zip(batch.pass_ns) {
            all.extend(batch);
        }
    };
    let empty_ns = if timer == Timer::Event {
        check.empty_event_ns
    } else {
        check.empty_wall_ns
    } as f64;
    let timed = prepared
        .plan()
        .launches
        .iter()
        .zip(all.pass_ns.iter().zip(&all.work))
        .filter(|(_, (_, work))| work.launches > 0);
    let passes: Vec<PassTiming> = timed
        .map(|(launch, (samples, work))| {
            let stats = Stats::of(samples);
            let rate = |amount: f64| {
                (amount > 0.0 && stats.median_ns > 0.0).then(|| amount / stats.median_ns)
            };
            let too_short = stats.median_ns / (work.launches as f64)
                < (2.0 * empty_ns).max(check.empty_wall_ns as f64);
            let (name, kernel) = (launch.name.clone(), launch.kernel.value.clone());
            PassTiming {
                name,
                kernel,
                stats,
                timer,
                launches: work.launches,
                gb_per_s: rate(work.bytes),
                gflop_per_s: rate(work.flops),
                too_short,
            }
        })
        .collect();
    let mut notes = Vec::new();
    if timer == Timer::Wall {
        let [event, wall] =
            [check.long_event_ns, check.long_wall_ns].map(|ns| units::duration(ns as f64));
        notes.push(format!(
            "this driver's events gave {event} for a kernel that took {wall}, so times are by the wall clock, and \
             include the launch"
        ));
    }
    for pass in passes.iter().filter(|pass| pass.too_short) {
        let launch = units::duration(check.empty_wall_ns as f64);
        notes.push(format!(
            "pass \"{}\" is too short to tell from the cost of a launch, about {launch}; give it more work",
            pass.name
        ));
    }
    let device = &session.device;
    Ok(Timing {
        device: device.name(),
        platform: device.platform.clone(),
        driver: device.info.driver_version.clone(),
        source_hash: prepared.source_key().to_string(),
        params: params_json(&prepared.params),
        sizes: sizes(prepared.plan()),
        cold: options.cold,
        timer,
        stop,
        noise_floor: if device.info.kind == DeviceKind::Gpu {
            0.02
        } else {
            0.08
        },
        frame: Stats::of(&all.frame_ns),
        passes,
        build_ns: prepared.compiled.build_ns,
        upload_ns: 0,
        readback_ns: 0,
        notes,
    })
}
