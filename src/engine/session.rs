//! One device in one worker: loading, running and reading. Each call waits for its answer.

use super::blame::{blame_compiler, blame_data, blame_pass};
use super::compiled::Builds;
use super::control::Control;
use super::device::DeviceRef;
use super::prepared::Prepared;
use super::process::{WaitLimits, Worker, garbled_reply, output_of};
use super::supply::Supply;
use super::survey::start_worker;
use crate::data::{self, Array, ExistingArrays, Summary};
use crate::model::{Error, ErrorKind, Key, LaunchId, Layout, Region, ResourceId, Result, Scalar};
use crate::plan::Plan;
use crate::protocol::calls::{
    Advance, Fingerprint, ListPlatforms, LoadPlan, OpenDevice, ReadRegion, Summarise,
};
use crate::protocol::{
    LoadOptions, Mouse, Note, Progress, RemoteCall, Request, Stride, TimerCheck,
};
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

/// However short `--timeout` is, a request that neither builds nor runs kernels gets this long.
const LEAST_TRANSFER_TIMEOUT: Duration = Duration::from_secs(30);

pub struct Session {
    pub device: DeviceRef,
    pub control: Control,
    pub loaded: Option<Arc<Prepared>>,
    /// As of the last load or run.
    pub progress: Progress,
    pub timer_check: Option<TimerCheck>,
    /// Whether a build may leave out the kernels that no pass uses, to be done sooner.
    pub builds_quickly: bool,
    pub(super) worker: Worker,
    pub(super) builds: Builds,
    pub(super) supply: Supply,
}

/// What a request makes the driver do. It sets the time limit, and what a crash is blamed on.
#[derive(Clone, Copy, PartialEq)]
enum DriverWork {
    Build,
    /// Allocating and uploading, and then the passes that run once.
    Load,
    RunKernels,
    Other,
}

impl DriverWork {
    fn of(request: &Request) -> Self {
        match request {
            Request::BuildProgram(_)
            | Request::BuildBinary(_)
            | Request::BuildVariant(_)
            | Request::Evaluate(_) => Self::Build,
            Request::LoadPlan(_) => Self::Load,
            Request::Advance(_)
            | Request::AdvanceToPass(_)
            | Request::SampleFrames(_)
            | Request::Replay(_)
            | Request::TryLaunch(_)
            | Request::ChosenGroupSize(_)
            | Request::PeekFrame(_) => Self::RunKernels,
            _ => Self::Other,
        }
    }

    fn runs_kernels(self) -> bool {
        matches!(self, Self::Load | Self::RunKernels)
    }

    fn timeout(self, control: &Control) -> Duration {
        match self {
            Self::Build => control.build_timeout,
            Self::Load | Self::RunKernels => control.frame_timeout,
            Self::Other => control.build_timeout.max(LEAST_TRANSFER_TIMEOUT),
        }
    }
}

impl Session {
    pub fn open(device: &DeviceRef, control: &Control) -> Result<Self> {
        Self::open_with(device, control, Vec::new(), false)
    }

    /// `env` is set in the worker before its driver loads.
    pub fn open_with(
        device: &DeviceRef,
        control: &Control,
        env: Vec<(String, String)>,
        with_gl: bool,
    ) -> Result<Self> {
        let listing = ListPlatforms {
            driver: device.driver.clone(),
            formats: false,
            env,
        };
        let (worker, platforms) = start_worker(device.host.as_ref(), listing, control)?;
        let listed = platforms
            .get(device.platform_index)
            .and_then(|platform| platform.devices.get(device.index));
        if !listed
            .is_some_and(|info| info.name == device.info.name && info.uuid == device.info.uuid)
        {
            return Err(Error::new(
                ErrorKind::Device,
                format!("{} is no longer there", device.name()),
            )
            .help("list the devices again"));
        }
        let mut session = Self {
            device: device.clone(),
            control: control.clone(),
            loaded: None,
            progress: Progress::default(),
            timer_check: None,
            builds_quickly: false,
            worker,
            builds: Builds::default(),
            supply: Supply::default(),
        };
        session.device.info = *session.ask(OpenDevice {
            platform: device.platform_index,
            device: device.index,
            with_gl,
        })?;
        Ok(session)
    }

    pub fn load(&mut self, prepared: &Arc<Prepared>, options: LoadOptions) -> Result<()> {
        self.load_changed(prepared, prepared.plan().clone(), options)
    }

    /// Loads a variant of the prepared plan, with the same resources and launches.
    pub fn load_changed(
        &mut self,
        prepared: &Arc<Prepared>,
        plan: Plan,
        options: LoadOptions,
    ) -> Result<()> {
        // The worker may have built another program since; if not, this costs nothing.
        for program in prepared.programs.iter() {
            let built = Vec::from_iter(program.kernels.iter().map(|kernel| kernel.name.as_str()));
            self.compile(&program.name, program.bundle.clone(), &built)?;
        }
        // An edit made during the build is no reason to think that this code is stuck.
        self.control.cancel_frames.postpone(Duration::from_secs(2));
        self.loaded = Some(prepared.clone());
        let plan = plan.into();
        self.progress = self
            .ask(LoadPlan { plan, options })
            .inspect_err(|_| self.loaded = None)?;
        Ok(())
    }

    pub fn run(&mut self, stride: Stride, mouse: Mouse) -> Result<()> {
        self.progress = self.ask(Advance {
            stride,
            mouse,
            thumbnails: false,
        })?;
        Ok(())
    }

    pub fn loaded_plan(&self) -> Result<&Plan> {
        let loaded = self.loaded.as_ref().ok_or_else(nothing_loaded)?;
        Ok(loaded.plan())
    }

    pub fn resource(&self, name: &str) -> Result<ResourceId> {
        self.loaded_plan()?
            .resource(name)
            .ok_or_else(|| Error::input(format!("there is no `{name}`")))
    }

    /// A resource's layout now, which a swap may have changed.
    pub fn layout(&self, resource: ResourceId) -> Result<Layout> {
        let plan = self.loaded_plan()?;
        match self
            .progress
            .probe
            .as_ref()
            .map(|probe| probe.layout.clone())
        {
            Some(values) if resource == plan.probe_values() => return Ok(values),
            Some(values) if resource == plan.probe_mask() => {
                let elem = Scalar::U8.into();
                return Ok(Layout { elem, ..values });
            }
            _ => {}
        }
        let storage = self
            .progress
            .storage
            .get(resource)
            .ok_or_else(nothing_loaded)?;
        let allocation = plan.resources.get(*storage).ok_or_else(nothing_loaded)?;
        Ok(allocation.layout.clone())
    }

    pub fn read(&mut self, resource: ResourceId, region: Region) -> Result<Vec<u8>> {
        let bytes = self.ask(ReadRegion { resource, region })?;
        if bytes.len() != region.len() * self.layout(resource)?.elem.size() {
            return Err(garbled_reply());
        }
        Ok(bytes.into_vec())
    }

    pub fn read_all(&mut self, resource: ResourceId) -> Result<Array> {
        let layout = self.layout(resource)?;
        let mut bytes = data::reserve(layout.size_bytes())?;
        for run in data::chunks(layout.len(), layout.elem.size()) {
            bytes.extend(self.read(resource, run)?);
        }
        Ok(Array { layout, bytes })
    }

    pub fn summarise(
        &mut self,
        resource: ResourceId,
        columns: Option<Vec<usize>>,
        bins: usize,
    ) -> Result<(Summary, Vec<u64>)> {
        self.ask(Summarise {
            resource,
            columns,
            bins,
        })
    }

    /// A hash of all that a frame can change.
    pub fn fingerprint(&mut self) -> Result<Key> {
        let resources = self.loaded_plan()?.changing().collect();
        Ok(Key::of(&self.ask(Fingerprint { resources })?))
    }

    pub fn has_ended(&mut self) -> bool {
        self.worker.has_ended()
    }

    pub fn save(
        &mut self,
        resource: ResourceId,
        path: &Path,
        existing: ExistingArrays,
    ) -> Result<()> {
        let layout = self.layout(resource)?;
        let name = self.loaded_plan()?.resources[resource].name.value.clone();
        data::save(path, &name, existing, &layout, &mut |region| {
            self.read(resource, region)
        })
    }

    /// Ends the worker, and gives what its driver wrote to standard error.
    pub fn into_log(mut self) -> String {
        self.worker.finish().1
    }

    pub fn ask<C: RemoteCall>(&mut self, call: C) -> Result<C::Output> {
        let request = call.into_request();
        let work = DriverWork::of(&request);
        let control = &self.control;
        let mut cancels = vec![&control.cancel];
        if work.runs_kernels() {
            cancels.push(&control.cancel_frames);
        }
        let limits = WaitLimits {
            timeout: work.timeout(control),
            cancels: &cancels,
        };
        let mut running = Vec::new();
        let reply = self.worker.ask(request, &limits, &mut |worker, note| {
            match note {
                Note::Running(launches) => running = launches,
                Note::Printed(text) => (control.printed)(&text),
                Note::Need(need) => {
                    self.supply
                        .answer(need, self.loaded.as_deref(), worker, &limits)?
                }
            }
            Ok(())
        });
        let reply = self.supply.failure.take().map_or(reply, Err);
        output_of::<C>(reply.map_err(|error| self.explain(error, work, &running))?)
    }

    fn explain(&self, error: Error, work: DriverWork, running: &[LaunchId]) -> Error {
        let has_died = matches!(error.kind, ErrorKind::Crash | ErrorKind::Timeout);
        let is_stopped = error.kind == ErrorKind::Cancelled;
        match (work, &self.loaded) {
            (DriverWork::Build, _) if has_died => blame_compiler(error),
            (DriverWork::Load, Some(loaded)) if running.is_empty() && has_died => {
                blame_data(error, loaded)
            }
            (DriverWork::Load, _) if running.is_empty() => error,
            (DriverWork::Load | DriverWork::RunKernels, Some(loaded)) if has_died || is_stopped => {
                blame_pass(error, loaded, running, &self.device.info)
            }
            _ => error,
        }
    }
}

fn nothing_loaded() -> Error {
    Error::input("nothing is loaded")
}
