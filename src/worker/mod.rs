//! The child process that serves one device: the only code that calls OpenCL. It holds nothing that the engine
//! cannot rebuild, and ends when its input does.

#![allow(unsafe_code)]

mod build;
mod caches;
mod cl;
mod devices;
mod drivers;
mod fetch;
mod gl;
mod link;
mod machine;
mod memory;
mod preview;
mod selftest;
mod system;
mod timing;

use crate::data;
use crate::model::{Error, ErrorKind, Result};
use crate::protocol::{Ending, Reply, Request};
use link::Link;
use machine::Machine;
use std::io;

/// What ssh starts: it runs a remote worker on its own streams, and gives an exit code that says how that ended.
pub fn supervise() -> io::Result<u8> {
    let status = std::process::Command::new(std::env::current_exe()?)
        .args(["worker", "remote"])
        .status()?;
    Ok(Ending::of(status).map_or(u8::from(!status.success()), Ending::exit_code))
}

/// Serves requests on standard input and output, and returns only if it cannot start.
pub fn serve(is_remote: bool) -> io::Result<u8> {
    caches::adopt_pocl_cache();
    let link = Link::open(is_remote)?;
    let (mut platforms, mut machine) = (Vec::new(), None);
    loop {
        let reply = match (link.next(), &mut machine) {
            // What is left of an upload that failed.
            (
                Request::Sources(_)
                | Request::Hash(_)
                | Request::Chunk(_)
                | Request::Abandon
                | Request::Beat,
                _,
            ) => {
                continue;
            }
            (Request::Drivers { with_simulator }, _) => {
                Ok(Reply::Drivers(drivers::installed(with_simulator)))
            }
            (
                Request::List {
                    driver,
                    formats,
                    env,
                },
                _,
            ) => devices::list(driver, formats, &env).map(|(found, infos)| {
                platforms = found;
                Reply::Platforms(infos)
            }),
            (
                Request::Open {
                    platform,
                    device,
                    with_gl,
                },
                slot,
            ) => {
                let found = platforms
                    .get(platform)
                    .and_then(|devices: &Vec<cl::Device>| devices.get(device));
                found
                    .ok_or_else(|| Error::new(ErrorKind::Device, "the device is gone"))
                    .and_then(|device| {
                        Ok(Reply::Device(
                            slot.insert(Machine::open(*device, with_gl, &link)?)
                                .info
                                .clone()
                                .into(),
                        ))
                    })
            }
            (request, Some(machine)) => answer(request, machine),
            (_, None) => Err(Error::new(ErrorKind::Device, "no device is open")),
        };
        link.reply(reply);
    }
}

fn answer(request: Request, machine: &mut Machine<'_>) -> Result<Reply> {
    Ok(match request {
        Request::Build(sources) => Reply::Built(machine.build(sources)?),
        Request::Evaluate {
            sources,
            kernel,
            count,
        } => Reply::Values(machine.evaluate(sources, &kernel, count)?),
        Request::Load(plan, options) => Reply::Progress(machine.load(*plan, options)?),
        Request::Run { stride, mouse } => Reply::Progress(machine.run(stride, mouse)?),
        Request::Read { resource, region } => {
            let memory = machine.memory(resource)?;
            let mut bytes = vec![0; region.len() * memory.layout().elem.size()];
            memory.read_region(&machine.queue, region, &mut bytes)?;
            Reply::Bytes(bytes)
        }
        Request::Summarise {
            resource,
            columns,
            bins,
        } => summarise(machine, resource, columns, bins)?,
        Request::Buckets {
            resource,
            column,
            run,
            width,
        } => {
            let (memory, mut found) = (machine.memory(resource)?, Vec::new());
            let elem = &memory.layout().elem;
            if let Some(column) = elem.columns().get(column) {
                memory.scan(&machine.queue, run, width, |first, bytes| {
                    found.extend(data::buckets(first, bytes, elem, column, width));
                })?;
            }
            Reply::Buckets(found)
        }
        Request::Sample {
            budget_ns,
            cold,
            timer,
        } => Reply::Samples(timing::sample(machine, budget_ns, cold, timer)?),
        Request::CheckTimer => Reply::Timer(timing::check_timer(machine)?),
        Request::Transfer { bytes } => {
            timing::transfer(machine, bytes).map(|(up, down)| Reply::Transfer(up, down))?
        }
        Request::Test(test) => Reply::Tested(selftest::run(machine, test)),
        Request::Attach { slot, route, bytes } => {
            preview::attach(machine, slot, route, bytes).map(|()| Reply::Done)?
        }
        Request::Present {
            resource,
            region,
            slot,
        } => preview::present(machine, resource, region, slot).map(|()| Reply::Done)?,
        Request::Prove { slot, seed, bytes } => {
            preview::prove(machine, slot, seed, bytes).map(|()| Reply::Done)?
        }
        Request::Drivers { .. }
        | Request::List { .. }
        | Request::Open { .. }
        | Request::Sources(_)
        | Request::Hash(_)
        | Request::Chunk(_)
        | Request::Abandon
        | Request::Beat => unreachable!("`serve` answers these"),
    })
}

fn summarise(
    machine: &Machine<'_>,
    resource: usize,
    picked: Option<Vec<usize>>,
    bins: usize,
) -> Result<Reply> {
    let memory = machine.memory(resource)?;
    let (elem, whole) = (
        &memory.layout().elem,
        crate::model::Region::run(0, memory.layout().len()),
    );
    let mut columns = elem.columns();
    if let Some(picked) = picked {
        columns = picked
            .iter()
            .filter_map(|&at| columns.get(at).cloned())
            .collect();
    }
    let (mut summary, mut counts) = (data::Summary::default(), vec![0; bins]);
    memory.scan(&machine.queue, whole, 1, |first, bytes| {
        machine.link.alive();
        data::summarise(&mut summary, first, bytes, elem, &columns);
    })?;
    if let Some((low, high)) = summary.range.filter(|_| bins > 0) {
        let range = (low.to_f64(), high.to_f64());
        memory.scan(&machine.queue, whole, 1, |_, bytes| {
            data::histogram(&mut counts, bytes, elem, &columns, range)
        })?;
    }
    Ok(Reply::Summary(summary, counts))
}
