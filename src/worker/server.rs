//! Handing each request to the code that answers it.

use super::caches::pocl::{self, CacheRepair};
use super::link::Link;
use super::machine::Machine;
use super::preview::Slots;
use super::timing::FrameTimer;
use super::{cl, devices, drivers, probes, queries, selftest};
use crate::model::{DeviceInfo, Error, ErrorKind, PlatformInfo, Result};
use crate::protocol::calls::{ListPlatforms, OpenDevice};
use crate::protocol::{RemoteCall, Reply, Request};

pub struct Server<'a> {
    link: &'a Link,
    /// The devices of each platform of the driver.
    platforms: Vec<Vec<cl::Device>>,
    /// It runs while the driver loads.
    cache_repair: Option<CacheRepair>,
    slots: Slots,
    timer: FrameTimer,
    machine: Option<Machine<'a>>,
}

impl<'a> Server<'a> {
    pub fn new(link: &'a Link) -> Self {
        Self {
            link,
            platforms: Vec::new(),
            cache_repair: None,
            slots: Slots::default(),
            timer: FrameTimer::default(),
            machine: None,
        }
    }

    pub fn answer(&mut self, request: Request) -> Result<Reply> {
        let Self {
            slots,
            timer,
            machine,
            ..
        } = self;
        let machine = machine.as_mut().ok_or_else(no_device);
        match request {
            Request::ListDrivers(call) => {
                call.answer(|call| Ok(drivers::installed(call.with_simulator)))
            }
            Request::ListPlatforms(call) => call.answer(|call| self.list_platforms(call)),
            Request::OpenDevice(call) => call.answer(|call| self.open_device(call)),
            Request::BuildProgram(call) => call.answer(|call| machine?.build(call)),
            Request::BuildBinary(call) => call.answer(|call| machine?.build_binary(call.sources)),
            Request::Evaluate(call) => call.answer(|call| machine?.evaluate(call)),
            Request::LoadPlan(call) => call.answer(|call| machine?.load(*call.plan, call.options)),
            Request::Advance(call) => call.answer(|call| machine?.run(call)),
            Request::AdvanceToPass(call) => call.answer(|call| machine?.run_to_pass(call)),
            Request::FindNonFinite(call) => {
                call.answer(|call| queries::find_non_finite(machine?, call))
            }
            Request::ReadRegion(call) => call.answer(|call| queries::read_region(machine?, call)),
            Request::Summarise(call) => call.answer(|call| queries::summarise(machine?, call)),
            Request::ThinColumn(call) => call.answer(|call| queries::thin_column(machine?, call)),
            Request::SampleFrames(call) => call.answer(|call| timer.sample(machine?, call)),
            Request::BuildVariant(call) => call.answer(|call| machine?.build_variant(call)),
            Request::Replay(call) => call.answer(|call| machine?.replay(call).map(Box::new)),
            Request::Checkpoint(call) => call.answer(|_| machine?.rewind()),
            Request::TryLaunch(call) => call.answer(|call| machine?.try_launch(call)),
            Request::ChosenGroupSize(call) => {
                call.answer(|call| probes::chosen_group_size(machine?, &call.global))
            }
            Request::UndoLaunch(call) => call.answer(|_| machine?.undo_launch()),
            Request::ReadAddedBuffer(call) => call.answer(|call| machine?.read_added_buffer(call)),
            Request::Fingerprint(call) => call.answer(|call| queries::fingerprint(machine?, call)),
            Request::SetProbe(call) => call.answer(|call| machine?.set_probe(call.probe)),
            Request::PeekFrame(call) => call.answer(|call| machine?.peek_frame(call.mouse)),
            Request::CheckTimer(call) => call.answer(|_| probes::check_timer(machine?)),
            Request::TimeTransfer(call) => {
                call.answer(|call| probes::time_transfer(machine?, call.bytes))
            }
            Request::RunDeviceTest(call) => {
                call.answer(|call| Ok(selftest::run(machine?, call.test)))
            }
            Request::AttachSlot(call) => call.answer(|call| slots.attach(machine?, call)),
            Request::Present(call) => call.answer(|call| slots.present(machine?, call)),
            Request::WriteTestPattern(call) => {
                call.answer(|call| slots.write_test_pattern(machine?, call))
            }
        }
    }

    fn list_platforms(&mut self, call: ListPlatforms) -> Result<Vec<PlatformInfo>> {
        pocl::adopt();
        // Without a library's name, the loader may load any driver.
        if call
            .driver
            .as_ref()
            .is_none_or(|library| library.contains("pocl"))
        {
            self.cache_repair = CacheRepair::start();
        }
        let (platforms, infos) = devices::list(call.driver, call.formats, &call.env)?;
        self.platforms = platforms;
        Ok(infos)
    }

    fn open_device(&mut self, call: OpenDevice) -> Result<Box<DeviceInfo>> {
        let devices = self.platforms.get(call.platform);
        let device = devices.and_then(|devices| devices.get(call.device));
        let device = device.ok_or_else(|| Error::new(ErrorKind::Device, "the device is gone"))?;
        let machine = Machine::open(*device, call.with_gl, self.link)?;
        let info = machine.info.clone();
        tracing::info!(device = info.name, driver = info.driver_version, "opened");
        self.slots = Slots::default();
        self.timer = FrameTimer::default();
        self.machine = Some(machine);
        if let Some(repair) = self.cache_repair.take() {
            repair.wait();
        }
        Ok(info.into())
    }
}

fn no_device() -> Error {
    Error::new(ErrorKind::Device, "no device is open")
}
