//! Timing loops, which run here so that no sample waits on the engine.

use super::cl::{Event, Kernel, Mem};
use super::machine::{Machine, Observer};
use crate::model::Result;
use crate::model::{LaunchId, PerLaunch};
use crate::plan::{Op, Resolved};
use crate::protocol::{Samples, Stride, Timer, TimerCheck, Work};
use std::time::Instant;

const SOURCE: &str = include_str!("../../kernels/tools/timing.cl");
/// With more launches than this, their events slow the frame, so it is timed again without them.
const MOST_EVENTS_IN_A_FRAME_TIME: u64 = 64;
const MOST_SAMPLES_A_BATCH: usize = 2000;

fn since(start: Instant) -> u64 {
    start.elapsed().as_nanos() as u64
}

struct Unobserved;

impl Observer for Unobserved {
    fn before(&mut self, _: &Machine<'_>, _: LaunchId) -> Result<bool> {
        Ok(false)
    }
}

struct Stopwatch {
    timer: Timer,
    started: Instant,
    events: Vec<(LaunchId, Event)>,
    pass_ns: PerLaunch<u64>,
    work: PerLaunch<Work>,
    /// From the first launch's start to the last one's end.
    span: Option<(u64, u64)>,
}

impl Stopwatch {
    fn collect(&mut self, machine: &Machine<'_>) -> Result<()> {
        machine.queue.finish()?;
        for (launch, event) in self.events.drain(..) {
            let (start, end) = event.span_ns()?;
            self.pass_ns[launch] += end.saturating_sub(start);
            self.span = Some((self.span.map_or(start, |(first, _)| first), end));
        }
        Ok(())
    }
}

impl Observer for Stopwatch {
    fn before(&mut self, machine: &Machine<'_>, _: LaunchId) -> Result<bool> {
        if self.timer == Timer::Wall {
            machine.queue.finish()?;
            self.started = Instant::now();
        }
        Ok(self.timer == Timer::Event)
    }

    fn after(
        &mut self,
        machine: &Machine<'_>,
        launch: LaunchId,
        sizes: &Resolved,
        event: Option<Event>,
    ) -> Result<()> {
        match event {
            Some(event) => self.events.push((launch, event)),
            None => machine
                .queue
                .finish()
                .map(|()| self.pass_ns[launch] += since(self.started))?,
        }
        let work = &mut self.work[launch];
        *work = Work {
            launches: work.launches + 1,
            bytes: work.bytes + sizes.bytes,
            flops: work.flops + sizes.flops,
        };
        if self.events.len() >= 4096 {
            self.collect(machine)
        } else {
            Ok(())
        }
    }
}

/// Reads a buffer larger than the cache. Reading leaves no dirty lines for the timed kernel to write back.
pub struct Evictor {
    kernel: Kernel,
    _buffer: Mem,
    items: usize,
}

fn evict(machine: &mut Machine<'_>) -> Result<()> {
    if machine.evictor.is_none() {
        // Drivers understate the cache: NVIDIA's figure leaves out its L2.
        let bytes = (2 * machine.info.cache_bytes)
            .max(256 << 20)
            .min(machine.info.max_alloc_bytes / 2) as usize;
        let (kernel, buffer) = (
            machine.own_kernel(SOURCE, "evict")?,
            machine.context.buffer(bytes, 0)?,
        );
        let ones = vec![1; crate::data::CHUNK_BYTES];
        crate::data::chunks(bytes, 1)
            .try_for_each(|run| machine.queue.write(&buffer, run.first, &ones[..run.len()]))?;
        kernel.set_handle(0, buffer.0)?;
        machine.evictor = Some(Evictor {
            kernel,
            _buffer: buffer,
            items: bytes / 16 / 256 * 256,
        });
    }
    machine
        .evictor
        .iter()
        .try_for_each(|evictor| machine.queue.run(&evictor.kernel, evictor.items).map(drop))
}

/// One frame from the first state, and its time by the wall clock.
fn frame(machine: &mut Machine<'_>, cold: bool, observer: &mut dyn Observer) -> Result<u64> {
    machine.link.alive();
    machine.rewind()?;
    if cold {
        evict(machine)?;
    }
    let (plan, started) = (machine.plan.clone(), Instant::now());
    machine.advance(&plan.frame, Stride::Frames(1), observer)?;
    machine.queue.finish().map(|()| since(started))
}

/// Runs `work` on the queue that has profiling.
fn profiled<T>(
    machine: &mut Machine<'_>,
    work: impl FnOnce(&mut Machine<'_>) -> Result<T>,
) -> Result<T> {
    machine.queue.finish()?;
    std::mem::swap(&mut machine.queue, &mut machine.other_queue);
    let result = work(machine);
    let finished = machine.queue.finish();
    std::mem::swap(&mut machine.queue, &mut machine.other_queue);
    finished.and(result)
}

pub fn sample(
    machine: &mut Machine<'_>,
    budget_ns: u64,
    cold: bool,
    timer: Timer,
) -> Result<Samples> {
    let (count, started) = (machine.plan.launches.len(), Instant::now());
    let has_fills = machine
        .plan
        .frame
        .iter()
        .any(|op| matches!(op, Op::Fill { .. }));
    let mut samples = Samples {
        pass_ns: vec![Vec::new(); count].into(),
        ..Samples::default()
    };
    while samples.frame_ns.is_empty()
        || (since(started) < budget_ns && samples.frame_ns.len() < MOST_SAMPLES_A_BATCH)
    {
        let mut watch = Stopwatch {
            timer,
            started,
            events: Vec::new(),
            pass_ns: vec![0; count].into(),
            work: vec![Work::default(); count].into(),
            span: None,
        };
        let wall_ns = profiled(machine, |machine| {
            frame(machine, cold, &mut watch).and_then(|ns| watch.collect(machine).map(|()| ns))
        })?;
        let launches: u64 = watch.work.iter().map(|work| work.launches).sum();
        samples.frame_ns.push(match watch.span {
            Some((start, end)) if launches <= MOST_EVENTS_IN_A_FRAME_TIME && !has_fills => {
                end.saturating_sub(start)
            }
            None if launches <= 1 => wall_ns,
            // The driver may still be clearing the events away during the next frame, so a short one runs twice.
            _ if wall_ns < 500_000_000 => frame(machine, cold, &mut Unobserved)
                .and_then(|_| frame(machine, cold, &mut Unobserved))?,
            _ => frame(machine, cold, &mut Unobserved)?,
        });
        for (list, ns) in samples.pass_ns.iter_mut().zip(watch.pass_ns) {
            list.push(ns);
        }
        samples.work = watch.work;
    }
    Ok(samples)
}

pub fn check_timer(machine: &mut Machine<'_>) -> Result<TimerCheck> {
    const LONG_NS: u64 = 2_000_000;
    let (kernel, out) = (
        machine.own_kernel(SOURCE, "spin")?,
        machine.context.buffer(4, 0)?,
    );
    kernel.set_handle(0, out.0)?;
    profiled(machine, |machine| {
        // The run with the shortest wall time is the one that the scheduler disturbed least.
        let best = |items: usize, rounds: u32, runs: usize| {
            kernel.set_bytes(1, &rounds.to_ne_bytes())?;
            let once = |_| {
                let started = Instant::now();
                let event = machine.queue.run(&kernel, items)?;
                let wall_ns = since(started);
                Ok((
                    wall_ns,
                    event
                        .span_ns()
                        .map_or(0, |(start, end)| end.saturating_sub(start)),
                ))
            };
            (0..runs)
                .map(once)
                .try_fold((u64::MAX, 0), |best, run: Result<(u64, u64)>| {
                    run.map(|run| run.min(best))
                })
        };
        let (empty_wall_ns, empty_event_ns) = best(64, 0, 30)?;
        let mut rounds = 256;
        while best(64, rounds, 2)?.0 < LONG_NS.max(10 * empty_wall_ns) && rounds < 1 << 24 {
            rounds *= 4;
        }
        let (long_wall_ns, long_event_ns) = best(64, rounds, 4)?;
        Ok(TimerCheck {
            long_event_ns,
            long_wall_ns,
            empty_event_ns,
            empty_wall_ns,
        })
    })
}

/// The best times to move `bytes` each way, from memory that the driver allocated for it.
pub fn transfer(machine: &Machine<'_>, bytes: usize) -> Result<(u64, u64)> {
    let (device, host) = (
        machine.context.buffer(bytes, 0)?,
        machine
            .context
            .buffer(bytes, opencl3::memory::CL_MEM_ALLOC_HOST_PTR)?,
    );
    machine.queue.with_mapped(&host, bytes, |host| {
        host.fill(1);
        (0..4).try_fold((u64::MAX, u64::MAX), |(up, down), _| {
            let started = Instant::now();
            machine
                .queue
                .write(&device, 0, host)
                .and_then(|()| machine.queue.finish())?;
            let written = Instant::now();
            machine.queue.read(&device, 0, host)?;
            Ok((
                up.min((written - started).as_nanos() as u64),
                down.min(since(written)),
            ))
        })
    })
}
