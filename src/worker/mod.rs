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
use crate::protocol::calls::{ReadRegion, Summarise, ThinColumn};
use crate::protocol::{Ending, RemoteCall, Reply, Request, ToWorker};
use link::Link;
use machine::Machine;
use serde_bytes::ByteBuf;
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
    let mut server = Server {
        link: &link,
        platforms: Vec::new(),
        machine: None,
    };
    loop {
        match link.next() {
            ToWorker::Request(request) => link.reply(server.answer(request)),
            ToWorker::StartLog(filter) => link.start_log(&filter),
            // What is left of an upload that failed.
            _ => {}
        }
    }
}

struct Server<'a> {
    link: &'a Link,
    /// The devices of each platform of the driver.
    platforms: Vec<Vec<cl::Device>>,
    machine: Option<Machine<'a>>,
}

impl<'a> Server<'a> {
    fn answer(&mut self, request: Request) -> Result<Reply> {
        match request {
            Request::ListDrivers(call) => {
                call.answer(|call| Ok(drivers::installed(call.with_simulator)))
            }
            Request::ListPlatforms(call) => call.answer(|call| {
                let (platforms, infos) = devices::list(call.driver, call.formats, &call.env)?;
                self.platforms = platforms;
                Ok(infos)
            }),
            Request::OpenDevice(call) => call.answer(|call| {
                let device = self
                    .platforms
                    .get(call.platform)
                    .and_then(|devices| devices.get(call.device));
                let device =
                    device.ok_or_else(|| Error::new(ErrorKind::Device, "the device is gone"))?;
                let machine = self
                    .machine
                    .insert(Machine::open(*device, call.with_gl, self.link)?);
                Ok(machine.info.clone().into())
            }),
            Request::BuildProgram(call) => call.answer(|call| self.machine()?.build(call.sources)),
            Request::Evaluate(call) => call.answer(|call| {
                self.machine()?
                    .evaluate(call.sources, &call.kernel, call.count)
            }),
            Request::LoadPlan(call) => {
                call.answer(|call| self.machine()?.load(*call.plan, call.options))
            }
            Request::Advance(call) => {
                call.answer(|call| self.machine()?.run(call.stride, call.mouse))
            }
            Request::ReadRegion(call) => call.answer(|call| read_region(self.machine()?, call)),
            Request::Summarise(call) => call.answer(|call| summarise(self.machine()?, call)),
            Request::ThinColumn(call) => call.answer(|call| thin_column(self.machine()?, call)),
            Request::SampleFrames(call) => call.answer(|call| {
                timing::sample(self.machine()?, call.budget_ns, call.cold, call.timer)
            }),
            Request::CheckTimer(call) => call.answer(|_| timing::check_timer(self.machine()?)),
            Request::TimeTransfer(call) => call.answer(|call| {
                let (upload_ns, readback_ns) = timing::transfer(self.machine()?, call.bytes)?;
                Ok(crate::protocol::TransferTimes {
                    upload_ns,
                    readback_ns,
                })
            }),
            Request::RunDeviceTest(call) => {
                call.answer(|call| Ok(selftest::run(self.machine()?, call.test)))
            }
            Request::AttachSlot(call) => call
                .answer(|call| preview::attach(self.machine()?, call.slot, call.route, call.bytes)),
            Request::Present(call) => call.answer(|call| {
                preview::present(self.machine()?, call.resource, call.region, call.slot)
            }),
            Request::WriteTestPattern(call) => call
                .answer(|call| preview::prove(self.machine()?, call.slot, call.seed, call.bytes)),
        }
    }

    fn machine(&mut self) -> Result<&mut Machine<'a>> {
        self.machine
            .as_mut()
            .ok_or_else(|| Error::new(ErrorKind::Device, "no device is open"))
    }
}

fn read_region(machine: &Machine<'_>, call: ReadRegion) -> Result<ByteBuf> {
    let memory = machine.memory(call.resource)?;
    let mut bytes = vec![0; call.region.len() * memory.layout().elem.size()];
    memory.read_region(&machine.queue, call.region, &mut bytes)?;
    Ok(bytes.into())
}

fn thin_column(machine: &Machine<'_>, call: ThinColumn) -> Result<Vec<data::Bucket>> {
    let memory = machine.memory(call.resource)?;
    let elem = &memory.layout().elem;
    let mut buckets = Vec::new();
    if let Some(column) = elem.columns().get(call.column) {
        memory.scan(&machine.queue, call.run, call.width, |first, bytes| {
            buckets.extend(data::buckets(first, bytes, elem, column, call.width));
        })?;
    }
    Ok(buckets)
}

fn summarise(machine: &Machine<'_>, call: Summarise) -> Result<(data::Summary, Vec<u64>)> {
    let Summarise {
        resource,
        columns: picked,
        bins,
    } = call;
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
    Ok((summary, counts))
}
