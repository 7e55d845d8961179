//! An open device with a program and a plan: loading, resetting and running.

mod frame;

pub use frame::Observer;

use super::build::Builder;
use super::cl::{self, Context, Device, Kernel, Queue, SamplerObject};
use super::link::Link;
use super::memory::Memory;
use super::{devices, gl, preview};
use crate::model::{
    DeviceInfo, Error, ErrorKind, POCL_PREFIX, PerLaunch, PerResource, Place, ResourceId, Result,
};
use crate::plan::{Fill, Plan, Sampler};
use crate::protocol::{Built, LoadOptions, Mouse, Progress, Sources, Stride};
use frame::{Cursor, Pass, Watch};
use opencl3::device::CL_DEVICE_ENDIAN_LITTLE;
use std::collections::HashMap;
use std::rc::Rc;
use std::time::Instant;

/// Past this size a second copy costs more than making the contents again.
const MOST_BYTES_KEPT: usize = 512 << 20;

pub struct Machine<'a> {
    pub link: &'a Link,
    pub device: Device,
    pub info: DeviceInfo,
    pub context: Context,
    pub queue: Queue,
    /// A queue with profiling, which changes places with `queue` while events are timed.
    pub other_queue: Queue,
    pub gl: Option<gl::Gl>,
    pub slots: HashMap<usize, preview::Slot>,
    pub evictor: Option<super::timing::Evictor>,
    builder: Builder,
    /// The last program built; `passes` keeps the one before alive until a plan for this one is loaded.
    program: Option<cl::Program>,
    is_program_new: bool,
    pub plan: Rc<Plan>,
    options: LoadOptions,
    passes: PerLaunch<Pass>,
    samplers: HashMap<Sampler, SamplerObject>,
    memories: PerResource<Memory>,
    /// For each name, its index in `memories`.
    storage: PerResource<ResourceId>,
    /// `storage` when the snapshots were taken.
    snapshot_storage: Option<PerResource<ResourceId>>,
    frame: u64,
    mouse: Mouse,
    cursor: Cursor,
    unmet: Vec<Place>,
}

impl<'a> Machine<'a> {
    pub fn open(device: Device, with_gl: bool, link: &'a Link) -> Result<Self> {
        if cl3::device::get_device_data(device.id, CL_DEVICE_ENDIAN_LITTLE)
            .is_ok_and(|answer| answer == [0; 4])
        {
            return Err(Error::new(
                ErrorKind::Device,
                "the device is big-endian, and clpad's data is little-endian",
            )
            .help("use another device"));
        }
        let gl = with_gl.then(gl::Gl::open).transpose()?;
        let mut info = devices::describe(device);
        let context = Context::new(
            device,
            &info,
            &gl.as_ref().map(gl::Gl::properties).unwrap_or_default(),
        )?;
        devices::add_formats(&mut info, &context);
        Ok(Self {
            link,
            device,
            info,
            queue: context.queue(device, false)?,
            other_queue: context.queue(device, true)?,
            context,
            gl,
            slots: HashMap::new(),
            evictor: None,
            builder: Builder::default(),
            program: None,
            is_program_new: false,
            plan: Rc::default(),
            options: LoadOptions::default(),
            passes: PerLaunch::new(),
            samplers: HashMap::new(),
            memories: PerResource::new(),
            storage: PerResource::new(),
            snapshot_storage: None,
            frame: 0,
            mouse: Mouse::default(),
            cursor: Cursor::default(),
            unmet: Vec::new(),
        })
    }

    pub fn build(&mut self, sources: Sources) -> Result<Built> {
        let (program, built) =
            self.builder
                .build(&self.context, self.device, &self.info, self.link, sources)?;
        if program.is_some() {
            (self.program, self.is_program_new) = (program, true);
        }
        Ok(built)
    }

    /// Builds a program of clpad's own, and gives one of its kernels.
    pub fn own_kernel(&self, source: &str, name: &str) -> Result<Kernel> {
        let (program, log) = self.context.build(self.device, source, "")?;
        program
            .ok_or_else(|| {
                Error::new(
                    ErrorKind::Build,
                    format!(
                        "it does not build: {}",
                        log.lines().next().unwrap_or_default()
                    ),
                )
            })?
            .kernel(name)
    }

    pub fn evaluate(&mut self, sources: Sources, kernel: &str, count: usize) -> Result<Vec<u32>> {
        let (program, built) =
            self.builder
                .build(&self.context, self.device, &self.info, self.link, sources)?;
        let kernel = program
            .ok_or_else(|| Error::new(ErrorKind::Build, built.log))?
            .kernel(kernel)?;
        let mut values = vec![0u32; count];
        let buffer = self.context.buffer(4 * count, 0)?;
        self.queue
            .write(&buffer, 0, bytemuck::cast_slice(&values))?;
        kernel.set_handle(0, buffer.0)?;
        self.queue.run(&kernel, 1)?;
        self.queue
            .read(&buffer, 0, bytemuck::cast_slice_mut(&mut values))
            .map(|()| values)
    }

    pub fn memory(&self, resource: ResourceId) -> Result<&Memory> {
        self.storage
            .get(resource)
            .map(|&at| &self.memories[at])
            .ok_or_else(|| Error::input("nothing is loaded"))
    }

    pub fn load(&mut self, plan: Plan, options: LoadOptions) -> Result<Progress> {
        let loaded = self.try_load(plan, options);
        if loaded.is_err() {
            (self.plan, self.passes, self.storage, self.cursor) = Default::default();
        }
        loaded
    }

    fn try_load(&mut self, plan: Plan, options: LoadOptions) -> Result<Progress> {
        let program = self
            .program
            .as_ref()
            .ok_or_else(|| Error::input("no program is built"))?;
        let mut old: Vec<Pass> = if std::mem::take(&mut self.is_program_new) {
            Vec::new()
        } else {
            std::mem::take(&mut self.passes).into()
        };
        let pass = |launch: &crate::plan::Launch| match old
            .iter()
            .position(|pass| pass.kernel_name == *launch.kernel)
        {
            Some(at) => Ok(Pass::new(old.swap_remove(at).kernel, launch)),
            None => program
                .kernel(&launch.kernel)
                .or_else(|error| {
                    program
                        .kernel(&format!("{POCL_PREFIX}{}", *launch.kernel))
                        .or(Err(error))
                })
                .map(|kernel| Pass::new(kernel, launch)),
        };
        self.passes = plan.launches.iter().map(pass).collect::<Result<_>>()?;
        let is_alike = |(a, b): (&crate::plan::Allocation, &crate::plan::Allocation)| {
            a.name == b.name && a.layout == b.layout
        };
        let keeps = options.keep_state
            && options.guards == self.options.guards
            && self.storage.len() == plan.resources.len()
            && self
                .plan
                .resources
                .iter()
                .zip(&plan.resources)
                .all(is_alike);
        if !keeps || plan.frame != self.plan.frame {
            self.cursor = Cursor::default();
        }
        if options.guards != self.options.guards {
            let (context, queue, info) = (&self.context, &self.queue, &self.info);
            let rehoused = std::mem::take(&mut self.memories)
                .into_iter()
                .map(|memory| memory.with_guards(context, queue, info, options.guards));
            self.memories = rehoused.flatten().collect();
        }
        (self.plan, self.options, self.snapshot_storage) = (Rc::new(plan), options, None);
        for memory in &mut self.memories {
            memory.snapshot = None;
        }
        if keeps {
            Ok(self.progress(Progress::default()))
        } else {
            self.reset()
        }
    }

    fn reset(&mut self) -> Result<Progress> {
        let (plan, started) = (self.plan.clone(), Instant::now());
        // What is not needed is freed before anything new is made.
        let mut old = Vec::from(std::mem::take(&mut self.memories));
        old.retain(|memory| {
            plan.resources.iter().any(|new| {
                let old = &memory.allocation;
                new.name == old.name && new.layout == old.layout && new.access == old.access
            })
        });
        let mut upload_bytes = 0;
        for allocation in &plan.resources {
            let about = |error: Error| {
                if error.main.place.is_some() {
                    error
                } else {
                    error.at(&allocation.name.place).context(format_args!(
                        "`{}` ({})",
                        *allocation.name, allocation.layout
                    ))
                }
            };
            let mut memory = match old
                .iter()
                .position(|memory| memory.allocation.name == allocation.name)
            {
                Some(at) => old.swap_remove(at),
                None => Memory::new(
                    &self.context,
                    &self.queue,
                    &self.info,
                    allocation.clone(),
                    self.options.guards,
                )
                .map_err(about)?,
            };
            if memory.allocation.fill != allocation.fill {
                (memory.first, memory.dirty) = (None, true);
            }
            memory.allocation = allocation.clone();
            if memory.dirty {
                upload_bytes += memory.refill(&self.queue, self.link).map_err(about)? as u64;
            }
            let is_slow = !matches!(*allocation.fill, Fill::Pattern(_))
                && allocation.layout.size_bytes() <= MOST_BYTES_KEPT;
            if self.options.resets_often && allocation.changes && is_slow && memory.first.is_none()
            {
                memory.first = memory.duplicate(&self.context, &self.queue).ok();
            }
            memory.dirty = false;
            self.memories.push(memory);
        }
        self.queue.finish()?;
        let upload_ns = started.elapsed().as_nanos() as u64;
        (self.storage, self.frame, self.unmet) = (plan.resources.keys().collect(), 0, Vec::new());
        let mut watch = Watch::default();
        if !plan.once.is_empty() {
            self.advance(&plan.once, Stride::Frames(1), &mut watch)?;
            watch.settle(self)?;
        }
        Ok(self.progress(Progress {
            upload_ns,
            upload_bytes,
            overruns: watch.overruns,
            ..Progress::default()
        }))
    }

    pub fn run(&mut self, stride: Stride, mouse: Mouse) -> Result<Progress> {
        let (plan, started, mut watch) = (self.plan.clone(), Instant::now(), Watch::default());
        self.mouse = mouse;
        for _ in 0..if let Stride::Frames(frames) = stride {
            frames
        } else {
            1
        } {
            self.link.alive();
            let is_done = self.advance(&plan.frame, stride, &mut watch)?;
            watch.settle(self)?;
            self.frame += u64::from(is_done);
        }
        Ok(self.progress(Progress {
            run_ns: started.elapsed().as_nanos() as u64,
            overruns: watch.overruns,
            ..Progress::default()
        }))
    }

    fn progress(&self, rest: Progress) -> Progress {
        let launched = self
            .passes
            .iter()
            .map(|pass| pass.resolved.clone())
            .collect();
        Progress {
            frame: self.frame,
            paused: self.cursor.position(&self.plan.frame),
            storage: self.storage.clone(),
            launched,
            unmet: self.unmet.clone(),
            unguarded: self
                .memories
                .keys()
                .filter(|&at| self.memories[at].is_unguarded())
                .collect(),
            ..rest
        }
    }

    /// Goes back to the state that the first call since the last load found.
    pub fn rewind(&mut self) -> Result<()> {
        let is_first = self.snapshot_storage.is_none();
        self.storage = self
            .snapshot_storage
            .get_or_insert_with(|| self.storage.clone())
            .clone();
        (self.frame, self.cursor) = (0, Cursor::default());
        for memory in self
            .memories
            .iter_mut()
            .filter(|memory| memory.allocation.changes)
        {
            let is_cheap_to_refill = memory.first.is_some()
                || matches!(*memory.allocation.fill, Fill::Pattern(_))
                    && memory.layout().image.is_none();
            match &memory.snapshot {
                _ if is_first && (memory.dirty || !is_cheap_to_refill) => {
                    memory.snapshot = Some(memory.duplicate(&self.context, &self.queue)?)
                }
                _ if is_first => {}
                Some(snapshot) => memory.restore(&self.queue, snapshot)?,
                None => _ = memory.refill(&self.queue, self.link)?,
            }
        }
        self.queue.finish()
    }
}
