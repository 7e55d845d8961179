//! Measuring the device itself: whether its event timer can be trusted, which work-groups it chooses, and how fast data
//! reaches it.

use super::cl::{Kernel, Queue};
use super::machine::Machine;
use super::timing::{TOOLS_SOURCE, ns_since};
use crate::model::Result;
use crate::protocol::{TimerCheck, TransferTimes};
use opencl3::memory::CL_MEM_ALLOC_HOST_PTR;
use std::time::Instant;

const SPIN_ITEMS: usize = 64;
const LEAST_LONG_RUN_NS: u64 = 2_000_000;
const MOST_SPIN_ROUNDS: u32 = 1 << 24;
const TRANSFER_RUNS: usize = 4;

/// Times a launch that does nothing, and a long one, by both clocks.
pub fn check_timer(machine: &mut Machine<'_>) -> Result<TimerCheck> {
    let kernel = machine.own_kernel(TOOLS_SOURCE, "spin")?;
    let out = machine.context.buffer(4, 0)?;
    kernel.set_handle(0, out.0)?;
    machine.with_profiling(|machine| {
        let best = |rounds, runs| best_spin(&machine.queue, &kernel, rounds, runs);
        let empty = best(0, 30)?;
        let long_enough_ns = LEAST_LONG_RUN_NS.max(10 * empty.wall_ns);
        let mut rounds = 256;
        while best(rounds, 2)?.wall_ns < long_enough_ns && rounds < MOST_SPIN_ROUNDS {
            rounds *= 4;
        }
        let long = best(rounds, 4)?;
        Ok(TimerCheck {
            long_event_ns: long.event_ns,
            long_wall_ns: long.wall_ns,
            empty_event_ns: empty.event_ns,
            empty_wall_ns: empty.wall_ns,
        })
    })
}

pub fn chosen_group_size(machine: &Machine<'_>, global: &[usize]) -> Result<[u32; 3]> {
    let kernel = machine.own_kernel(TOOLS_SOURCE, "tell_group_size")?;
    let mut size = [0; 3];
    let out = machine.context.buffer(size_of_val(&size), 0)?;
    kernel.set_handle(0, out.0)?;
    machine.queue.run_over(&kernel, global)?;
    machine
        .queue
        .read(&out, 0, bytemuck::cast_slice_mut(&mut size))?;
    Ok(size)
}

struct SpinTime {
    wall_ns: u64,
    event_ns: u64,
}

/// The run with the shortest wall time is the one that the scheduler disturbed least.
fn best_spin(queue: &Queue, kernel: &Kernel, rounds: u32, runs: usize) -> Result<SpinTime> {
    kernel.set_bytes(1, &rounds.to_ne_bytes())?;
    let mut best = SpinTime {
        wall_ns: u64::MAX,
        event_ns: 0,
    };
    for _ in 0..runs {
        let started = Instant::now();
        let event = queue.run(kernel, SPIN_ITEMS)?;
        let wall_ns = ns_since(started);
        if wall_ns < best.wall_ns {
            let event_ns = event
                .span_ns()
                .map_or(0, |(start, end)| end.saturating_sub(start));
            best = SpinTime { wall_ns, event_ns };
        }
    }
    Ok(best)
}

/// The best times to move `bytes` each way, from memory that the driver allocated for it.
pub fn time_transfer(machine: &Machine<'_>, bytes: usize) -> Result<TransferTimes> {
    let queue = &machine.queue;
    let device = machine.context.buffer(bytes, 0)?;
    let host = machine.context.buffer(bytes, CL_MEM_ALLOC_HOST_PTR)?;
    queue.with_mapped(&host, bytes, |host| {
        host.fill(1);
        let mut best = TransferTimes {
            upload_ns: u64::MAX,
            readback_ns: u64::MAX,
        };
        for _ in 0..TRANSFER_RUNS {
            let started = Instant::now();
            queue.write(&device, 0, host)?;
            queue.finish()?;
            best.upload_ns = best.upload_ns.min(ns_since(started));

            let started = Instant::now();
            queue.read(&device, 0, host)?;
            best.readback_ns = best.readback_ns.min(ns_since(started));
        }
        Ok(best)
    })
}
