//! One device in one worker: loading, running and reading, with an explanation when the worker dies.

use super::compile::Builds;
use super::process::{WaitLimits, Worker};
use super::supply::Supply;
use super::{Control, DeviceRef, Draft, Prepared, Setup, survey};
use crate::data::{self, Array, Summary};
use crate::model::{
    Cause, DeviceKind, Error, ErrorKind, LaunchId, Layout, Region, ResourceId, Result, units,
};
use crate::plan::Plan;
use crate::protocol::calls::{Advance, LoadPlan, OpenDevice, ReadRegion, Summarise};
use crate::protocol::{
    LoadOptions, Mouse, Note, Progress, RemoteCall, Reply, Request, Stride, TimerCheck,
};
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

pub struct Session {
    pub device: DeviceRef,
    pub control: Control,
    pub loaded: Option<Arc<Prepared>>,
    /// As of the last load or run.
    pub progress: Progress,
    pub timer_check: Option<TimerCheck>,
    pub(super) worker: Worker,
    pub(super) builds: Builds,
    pub(super) supply: Supply,
}

pub const SANITIZE: &str = "Sanitize (`clpad sanitize`) finds the line";

pub fn garbled_reply() -> Error {
    Error::new(
        ErrorKind::Crash,
        "the worker's answer makes no sense, so a kernel may have overwritten its memory",
    )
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
        let listed = survey::list(
            device.host.as_ref(),
            device.driver.clone(),
            false,
            env,
            control,
        )?;
        let found = listed
            .platforms
            .get(device.platform_index)
            .and_then(|platform| platform.devices.get(device.index));
        if found.is_none_or(|info| (&info.name, info.uuid) != (&device.info.name, device.info.uuid))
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
            worker: listed.worker,
            builds: Builds::default(),
            supply: Supply::default(),
        };
        let info = session.ask(OpenDevice {
            platform: device.platform_index,
            device: device.index,
            with_gl,
        })?;
        session.device.info = *info;
        Ok(session)
    }

    /// Prepares, and loads from the start.
    pub fn start(&mut self, setup: &Setup, options: LoadOptions) -> Result<Arc<Prepared>> {
        let prepared = self.prepare(setup, &mut Draft::default())?;
        self.load(&prepared, options).map(|()| prepared)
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
        self.compile(prepared.compiled.bundle.clone())?;
        // An edit made during the build is no reason to think that this code is stuck.
        self.control.cancel_frames.postpone(Duration::from_secs(2));
        self.loaded = Some(prepared.clone());
        let loaded = self.ask_progress(LoadPlan {
            plan: plan.into(),
            options,
        });
        loaded.inspect_err(|_| self.loaded = None)
    }

    pub fn run(&mut self, stride: Stride, mouse: Mouse) -> Result<()> {
        self.ask_progress(Advance { stride, mouse })
    }

    fn ask_progress(&mut self, call: impl RemoteCall<Output = Progress>) -> Result<()> {
        self.progress = self.ask(call)?;
        Ok(())
    }

    /// A resource's layout now, which a swap may have changed.
    pub fn layout(&self, resource: ResourceId) -> Result<Layout> {
        let allocation = self
            .progress
            .storage
            .get(resource)
            .and_then(|&at| self.loaded.as_ref()?.plan().resources.get(at));
        allocation
            .map(|allocation| allocation.layout.clone())
            .ok_or_else(|| Error::input("nothing is loaded"))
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

    pub fn save(
        &mut self,
        resource: ResourceId,
        path: &Path,
        old: data::ExistingArrays,
    ) -> Result<()> {
        let (layout, name) = (
            self.layout(resource)?,
            self.loaded
                .as_ref()
                .map(|loaded| loaded.plan().resources[resource].name.value.clone()),
        );
        data::save(
            path,
            &name.unwrap_or_default(),
            old,
            &layout,
            &mut |region| self.read(resource, region),
        )
    }

    /// Ends the worker, and gives what its driver wrote to standard error.
    pub fn into_log(mut self) -> String {
        self.worker.finish().1
    }

    pub fn ask<C: RemoteCall>(&mut self, call: C) -> Result<C::Output> {
        self.request(call.into_request())
            .and_then(super::process::output_of::<C>)
    }

    fn request(&mut self, request: Request) -> Result<Reply> {
        let is_build = matches!(request, Request::BuildProgram(_) | Request::Evaluate(_));
        let runs_kernels = matches!(
            request,
            Request::Advance(_) | Request::SampleFrames(_) | Request::LoadPlan(_)
        );
        let control = &self.control;
        let cancels = [&control.cancel, &control.cancel_frames];
        let patience = match (is_build, runs_kernels) {
            (true, _) => WaitLimits {
                timeout: control.build_timeout,
                cancels: &cancels[..1],
            },
            (_, true) => WaitLimits {
                timeout: control.frame_timeout,
                cancels: &cancels,
            },
            _ => WaitLimits {
                timeout: control.build_timeout.max(Duration::from_secs(30)),
                cancels: &cancels[..1],
            },
        };
        let (is_load, mut running) = (matches!(request, Request::LoadPlan(_)), Vec::new());
        let reply = self.worker.ask(request, &patience, &mut |worker, note| {
            match note {
                Note::Running(launches) => running = launches,
                Note::Printed(text) => (control.printed)(&text),
                Note::Need(need) => {
                    self.supply
                        .answer(need, self.loaded.as_deref(), worker, &patience)?
                }
            }
            Ok(())
        });
        self.supply.failure.take().map_or(reply, Err).map_err(|error| match (error.kind, &self.loaded) {
            (ErrorKind::Crash | ErrorKind::Timeout, _) if is_build => error
                .context("the driver's compiler failed")
                .help("undo the last edit, or try another device; a build that is only slow needs a longer --timeout"),
            (ErrorKind::Crash | ErrorKind::Timeout, Some(loaded)) if is_load && running.is_empty() => {
                blame_data(error, loaded)
            }
            (ErrorKind::Cancelled, _) if is_load && running.is_empty() => error,
            (ErrorKind::Crash | ErrorKind::Timeout | ErrorKind::Cancelled, Some(loaded)) if runs_kernels => {
                blame_pass(error, loaded, &running, self.device.info.kind)
            }
            _ => error,
        })
    }
}

fn with_params(loaded: &Prepared) -> String {
    Some(loaded.params.text())
        .filter(|text| !text.is_empty())
        .map(|text| format!(" with {text}"))
        .unwrap_or_default()
}

/// For a worker that died before any launch.
fn blame_data(error: Error, loaded: &Prepared) -> Error {
    let plan = loaded.plan();
    let Some(largest) = plan
        .resources
        .iter()
        .max_by_key(|resource| resource.layout.size_bytes())
    else {
        return error;
    };
    let bytes = units::bytes(
        plan.resources
            .iter()
            .map(|resource| resource.layout.size_bytes() as u64)
            .sum(),
    );
    let passes = match plan.launches.len() {
        0 => String::new(),
        _ => format!(
            " for {}",
            loaded.blame(&plan.launches.keys().take(8).collect::<Vec<_>>())
        ),
    };
    let error = error.at(&largest.name.place).context(format_args!(
        "loading {bytes} of data{passes}{}",
        with_params(loaded)
    ));
    error.help(
        "the likely cause is that it does not fit in the memory that is free; try smaller sizes",
    )
}

/// Adds the pass, the parameters and the likely cause. Without `running`, any pass may be to blame.
fn blame_pass(error: Error, loaded: &Prepared, running: &[LaunchId], device: DeviceKind) -> Error {
    let all: Vec<LaunchId> = loaded.plan().launches.keys().collect();
    let suspects = if running.is_empty() { &all } else { running };
    let Some(first) = suspects
        .first()
        .and_then(|&at| loaded.plan().launches.get(at))
    else {
        return error;
    };
    let help = match error.kind {
        ErrorKind::Timeout | ErrorKind::Cancelled => {
            "a loop may never end, or a barrier may not be reached by every work-item; if it is only slow, raise the \
             time limit (--timeout)"
        }
        _ if error.cause == Some(Cause::OutOfMemory) => {
            "use smaller data, or smaller private arrays"
        }
        _ if device == DeviceKind::Cpu => &format!(
            "the likely cause is an index out of bounds, a barrier that not every work-item reaches, or private \
             arrays too large for the stack; {SANITIZE}"
        ),
        _ => &format!(
            "the likely cause is an index out of bounds or a misaligned pointer; {SANITIZE}"
        ),
    };
    error
        .at(&first.kernel.place)
        .context(format_args!(
            "{}{}",
            loaded.blame(suspects),
            with_params(loaded)
        ))
        .help(help)
}

/// A device for work that may kill its worker: each use gets the last session if it is still good, or a new one.
pub struct RestartingSession {
    device: DeviceRef,
    control: Control,
    session: Option<Session>,
}

impl RestartingSession {
    pub fn new(device: &DeviceRef, control: &Control) -> Self {
        Self {
            device: device.clone(),
            control: control.clone(),
            session: None,
        }
    }

    pub fn of(session: Session) -> Self {
        Self {
            device: session.device.clone(),
            control: session.control.clone(),
            session: Some(session),
        }
    }

    pub fn open(&mut self) -> Result<&mut Session> {
        self.session.take_if(|session| session.worker.has_ended());
        let session = self
            .session
            .take()
            .map_or_else(|| Session::open(&self.device, &self.control), Ok)?;
        Ok(self.session.insert(session))
    }

    pub fn with<T>(&mut self, work: impl FnOnce(&mut Session) -> Result<T>) -> Result<T> {
        let result = work(self.open()?);
        self.session
            .take_if(|_| result.as_ref().is_err_and(|error| error.kind.ends_worker()));
        result
    }
}
