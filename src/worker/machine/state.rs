//! What a machine holds.

use super::cursor::Cursor;
use super::launch_kernel::LaunchKernel;
use super::variants::Variants;
use crate::model::{
    DeviceInfo, Error, ErrorKind, LaunchId, PerLaunch, PerResource, Place, ResourceId, Result,
};
use crate::plan::{GivenResource, Plan, Sampler};
use crate::protocol::{LoadOptions, Mouse, Progress};
use crate::worker::build::Builder;
use crate::worker::cl::{self, ClContext, Device, Queue, SamplerObject};
use crate::worker::devices;
use crate::worker::gl::Gl;
use crate::worker::link::Link;
use crate::worker::memory::Memory;
use opencl3::device::CL_DEVICE_ENDIAN_LITTLE;
use std::collections::HashMap;
use std::rc::Rc;

pub struct Machine<'a> {
    pub link: &'a Link,
    pub device: Device,
    pub info: DeviceInfo,
    pub context: ClContext,
    pub queue: Queue,
    /// A queue with profiling, which changes places with `queue` while events are timed.
    other_queue: Queue,
    pub gl: Option<Gl>,
    pub plan: Rc<Plan>,

    pub(super) builder: Builder,
    /// The last build of each program. `kernels` keeps the one before alive until a plan for this one is loaded.
    pub(super) programs: HashMap<String, cl::Program>,
    /// Those that were built since the last load.
    pub(super) new_programs: Vec<String>,
    pub(super) options: LoadOptions,
    pub(super) kernels: PerLaunch<LaunchKernel>,
    pub(super) samplers: HashMap<Sampler, SamplerObject>,
    pub(super) memories: PerResource<Memory>,
    /// For each name, its index in `memories`. Swaps change it.
    pub(super) storage: PerResource<ResourceId>,
    /// `storage` when the snapshots were taken.
    pub(super) snapshot_storage: Option<PerResource<ResourceId>>,
    pub(super) frame: u64,
    pub(super) mouse: Mouse,
    pub(super) cursor: Cursor,
    /// Each `until` whose loop ran out of rounds.
    pub(super) unmet: Vec<Place>,
    pub(super) variants: Variants,
    /// Of the frame that is shown, once the user has looked into it.
    pub(super) frame_start: Option<SavedState>,
}

/// All that running changes.
pub(super) struct SavedState {
    /// Of each memory that can change.
    pub copies: Vec<cl::Mem>,
    pub storage: PerResource<ResourceId>,
    pub cursor: Cursor,
    pub unmet: Vec<Place>,
    pub frame: u64,
}

impl<'a> Machine<'a> {
    pub fn open(device: Device, with_gl: bool, link: &'a Link) -> Result<Self> {
        check_little_endian(device)?;
        let gl = with_gl.then(Gl::open).transpose()?;
        let mut info = devices::describe(device);
        let sharing = gl.as_ref().map(Gl::properties).unwrap_or_default();
        let context = ClContext::new(device, &info, &sharing)?;
        devices::add_formats(&mut info, &context);
        Ok(Self {
            link,
            device,
            info,
            queue: context.queue(device, false)?,
            other_queue: context.queue(device, true)?,
            context,
            gl,
            plan: Rc::default(),
            builder: Builder::default(),
            programs: HashMap::new(),
            new_programs: Vec::new(),
            options: LoadOptions::default(),
            kernels: PerLaunch::new(),
            samplers: HashMap::new(),
            memories: PerResource::new(),
            storage: PerResource::new(),
            snapshot_storage: None,
            frame: 0,
            mouse: Mouse::default(),
            cursor: Cursor::default(),
            unmet: Vec::new(),
            variants: Variants::default(),
            frame_start: None,
        })
    }

    /// The memory that a resource's name stands for now.
    pub fn memory(&self, resource: ResourceId) -> Result<&Memory> {
        match (self.storage.get(resource), self.variants.probe_result()) {
            (Some(&storage), _) => Ok(&self.memories[storage]),
            (None, Some(probe)) if resource == self.plan.probe_values() => Ok(&probe.values),
            (None, Some(probe)) if resource == self.plan.probe_mask() => Ok(&probe.mask),
            (None, _) => Err(Error::input("nothing is loaded")),
        }
    }

    /// The resources that a launch was given when it was last bound.
    pub(super) fn given_to(&self, launch: LaunchId) -> impl Iterator<Item = GivenResource> {
        let resolved = self.kernels[launch].resolved.iter();
        resolved.flat_map(move |resolved| self.plan.launches[launch].given(resolved))
    }

    pub(super) fn outputs_of(&self, launch: LaunchId) -> impl Iterator<Item = ResourceId> {
        self.given_to(launch)
            .filter_map(|given| given.writable.then_some(given.resource))
    }

    /// The frame that is under way, or else the last that ended.
    pub(super) fn shown_frame(&self) -> u64 {
        self.frame
            .saturating_sub((!self.cursor.is_in_frame()).into())
    }

    /// Runs `work` on the queue that has profiling.
    pub fn with_profiling<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.queue.finish()?;
        std::mem::swap(&mut self.queue, &mut self.other_queue);
        let result = work(self);
        let finished = self.queue.finish();
        std::mem::swap(&mut self.queue, &mut self.other_queue);
        finished.and(result)
    }

    /// Where it stands. The caller adds the times and the overruns of its own work.
    pub(super) fn progress(&self) -> Progress {
        let launched = self.kernels.iter().map(|kernel| kernel.resolved.clone());
        let unguarded = self
            .memories
            .keys()
            .filter(|&at| self.memories[at].is_unguarded());
        Progress {
            frame: self.frame,
            paused: self.cursor.position(&self.plan.frame),
            storage: self.storage.clone(),
            launched: launched.collect(),
            unmet: self.unmet.clone(),
            unguarded: unguarded.collect(),
            probe: self.variants.probe_progress().map(Box::new),
            ..Progress::default()
        }
    }
}

fn check_little_endian(device: Device) -> Result<()> {
    let answer = device.info(CL_DEVICE_ENDIAN_LITTLE);
    if answer.is_ok_and(|answer| answer == [0; 4]) {
        let message = "the device is big-endian, and clpad's data is little-endian";
        return Err(Error::new(ErrorKind::Device, message).help("use another device"));
    }
    Ok(())
}
