//! Timing frames. The loop runs here so that no sample waits on the engine.

use super::cl::{Event, Kernel, Mem};
use super::machine::{Machine, Observer};
use crate::data::{CHUNK_BYTES, chunks};
use crate::model::{LaunchId, PerLaunch, Result};
use crate::plan::{Op, Resolved};
use crate::protocol::calls::SampleFrames;
use crate::protocol::{Samples, Stride, TimingMethod, Work};
use std::time::Instant;

pub const TOOLS_SOURCE: &str = include_str!("../../kernels/tools/timing.cl");
/// With more launches than this, their events slow the frame, so it is timed again without them.
const MOST_EVENTS_IN_A_FRAME_TIME: u64 = 64;
const MOST_PENDING_EVENTS: usize = 4096;
const MOST_SAMPLES_A_BATCH: usize = 2000;
const SHORT_FRAME_NS: u64 = 500_000_000;

pub fn ns_since(start: Instant) -> u64 {
    start.elapsed().as_nanos() as u64
}

#[derive(Default)]
pub struct FrameTimer {
    /// Made for the first cold sample.
    evictor: Option<CacheEvictor>,
}

impl FrameTimer {
    /// Takes at least one sample, and more until the budget is spent.
    pub fn sample(&mut self, machine: &mut Machine<'_>, call: SampleFrames) -> Result<Samples> {
        let started = Instant::now();
        if call.cold && self.evictor.is_none() {
            self.evictor = Some(CacheEvictor::new(machine)?);
        }
        let evictor = self.evictor.as_ref().filter(|_| call.cold);
        let launches = machine.plan.launches.len();
        let mut samples = Samples {
            pass_ns: vec![Vec::new(); launches].into(),
            ..Samples::default()
        };
        loop {
            let mut stopwatch = Stopwatch::new(call.timer, launches);
            samples
                .frame_ns
                .push(time_frame(machine, evictor, &mut stopwatch)?);
            for (list, ns) in samples.pass_ns.iter_mut().zip(stopwatch.pass_ns) {
                list.push(ns);
            }
            samples.work = stopwatch.work;
            let is_full = samples.frame_ns.len() == MOST_SAMPLES_A_BATCH;
            if is_full || ns_since(started) >= call.budget_ns {
                return Ok(samples);
            }
        }
    }
}

/// Times each pass with `stopwatch`, and gives the time of the whole frame.
fn time_frame(
    machine: &mut Machine<'_>,
    evictor: Option<&CacheEvictor>,
    stopwatch: &mut Stopwatch,
) -> Result<u64> {
    let wall_ns = machine.with_profiling(|machine| {
        let wall_ns = run_frame(machine, evictor, stopwatch)?;
        stopwatch.collect_events(machine)?;
        Ok(wall_ns)
    })?;
    let launches: u64 = stopwatch.work.iter().map(|work| work.launches).sum();
    let has_fills = machine
        .plan
        .frame
        .iter()
        .any(|op| matches!(op, Op::Fill { .. } | Op::Copy { .. }));
    match stopwatch.span {
        Some((start, end)) if launches <= MOST_EVENTS_IN_A_FRAME_TIME && !has_fills => {
            return Ok(end.saturating_sub(start));
        }
        None if launches <= 1 => return Ok(wall_ns),
        _ => {}
    }
    // The driver may still be clearing the events away during the next frame, so a short one runs twice.
    if wall_ns < SHORT_FRAME_NS {
        run_frame(machine, evictor, &mut Unobserved)?;
    }
    run_frame(machine, evictor, &mut Unobserved)
}

/// One frame from the first state, and its time by the wall clock.
fn run_frame(
    machine: &mut Machine<'_>,
    evictor: Option<&CacheEvictor>,
    observer: &mut dyn Observer,
) -> Result<u64> {
    machine.link.alive();
    machine.rewind()?;
    if let Some(evictor) = evictor {
        machine.queue.run(&evictor.kernel, evictor.items)?;
    }
    let plan = machine.plan.clone();
    let started = Instant::now();
    machine.advance(&plan.frame, Stride::Frames(1), observer)?;
    machine.queue.finish()?;
    Ok(ns_since(started))
}

struct Unobserved;

impl Observer for Unobserved {
    fn before(&mut self, _: &Machine<'_>, _: LaunchId) -> Result<bool> {
        Ok(false)
    }
}

struct Stopwatch {
    timer: TimingMethod,
    /// Of the latest launch, when the wall clock is the timer.
    started: Instant,
    events: Vec<(LaunchId, Event)>,
    pass_ns: PerLaunch<u64>,
    work: PerLaunch<Work>,
    /// From the first launch's start to the last one's end.
    span: Option<(u64, u64)>,
}

impl Stopwatch {
    fn new(timer: TimingMethod, launches: usize) -> Self {
        Self {
            timer,
            started: Instant::now(),
            events: Vec::new(),
            pass_ns: vec![0; launches].into(),
            work: vec![Work::default(); launches].into(),
            span: None,
        }
    }

    fn collect_events(&mut self, machine: &Machine<'_>) -> Result<()> {
        machine.queue.finish()?;
        for (launch, event) in self.events.drain(..) {
            let (start, end) = event.span_ns()?;
            self.pass_ns[launch] += end.saturating_sub(start);
            let first_start = self.span.map_or(start, |(first, _)| first);
            self.span = Some((first_start, end));
        }
        Ok(())
    }
}

impl Observer for Stopwatch {
    fn before(&mut self, machine: &Machine<'_>, _: LaunchId) -> Result<bool> {
        if self.timer == TimingMethod::Wall {
            machine.queue.finish()?;
            self.started = Instant::now();
        }
        Ok(self.timer == TimingMethod::Event)
    }

    fn after(
        &mut self,
        machine: &Machine<'_>,
        launch: LaunchId,
        sizes: &Resolved,
        event: Option<Event>,
    ) -> Result<()> {
        if let Some(event) = event {
            self.events.push((launch, event));
        } else {
            machine.queue.finish()?;
            self.pass_ns[launch] += ns_since(self.started);
        }
        let work = &mut self.work[launch];
        work.launches += 1;
        work.bytes += sizes.bytes;
        work.flops += sizes.flops;
        if self.events.len() >= MOST_PENDING_EVENTS {
            self.collect_events(machine)?;
        }
        Ok(())
    }
}

/// Reads a buffer larger than the cache. Reading leaves no dirty lines for the timed kernel to write back.
struct CacheEvictor {
    kernel: Kernel,
    _buffer: Mem,
    items: usize,
}

impl CacheEvictor {
    fn new(machine: &Machine<'_>) -> Result<Self> {
        const BYTES_AN_ITEM: usize = 16;
        // Drivers understate the cache: NVIDIA's figure leaves out its L2.
        let wanted = (2 * machine.info.cache_bytes).max(256 << 20);
        let bytes = wanted.min(machine.info.max_alloc_bytes / 2) as usize;
        let kernel = machine.own_kernel(TOOLS_SOURCE, "evict")?;
        let buffer = machine.context.buffer(bytes, 0)?;
        let ones = vec![1; CHUNK_BYTES];
        for run in chunks(bytes, 1) {
            machine
                .queue
                .write(&buffer, run.first, &ones[..run.len()])?;
        }
        kernel.set_handle(0, buffer.0)?;
        Ok(Self {
            kernel,
            _buffer: buffer,
            // A round number leaves the driver a good choice of work-group size.
            items: bytes / BYTES_AN_ITEM / 256 * 256,
        })
    }
}
