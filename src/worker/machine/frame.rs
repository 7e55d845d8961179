//! Stepping through a frame's operations.

use super::cursor::{Cursor, OpenLoop};
use super::launch_kernel::ArgObjects;
use super::observer::Observer;
use super::state::Machine;
use crate::model::{Error, LaunchId, ResourceId, Result};
use crate::plan::{Launch, Op, Packing, Plan, ResourceRef, Term, check_copy};
use crate::protocol::Stride;

/// Long loops wait this often, so that the driver's queue stays small.
const LAUNCHES_PER_WAIT: usize = 1 << 15;

impl Machine<'_> {
    /// Runs `ops` from the cursor, and says whether they ended. After an error they start again from the top.
    pub fn advance(
        &mut self,
        ops: &[Op],
        stride: Stride,
        observer: &mut dyn Observer,
    ) -> Result<bool> {
        self.advance_from(ops, stride, false, observer)
    }

    /// Goes on until a launch or a fill is next, and says whether `ops` ended first.
    pub(super) fn advance_to_operation(
        &mut self,
        ops: &[Op],
        observer: &mut dyn Observer,
    ) -> Result<bool> {
        self.advance_from(ops, Stride::Pass, true, observer)
    }

    fn advance_from(
        &mut self,
        ops: &[Op],
        stride: Stride,
        may_pause: bool,
        observer: &mut dyn Observer,
    ) -> Result<bool> {
        for memory in &mut self.memories {
            memory.dirty |= memory.allocation.changes;
        }
        let ended = self.step_through(ops, stride, may_pause, observer);
        if !matches!(ended, Ok(false)) {
            self.cursor = Cursor::default();
        }
        ended
    }

    fn step_through(
        &mut self,
        ops: &[Op],
        stride: Stride,
        mut may_pause: bool,
        observer: &mut dyn Observer,
    ) -> Result<bool> {
        let mut launches = 0usize;
        while let Some(op) = ops.get(self.cursor.next) {
            let is_operation = op.is_operation();
            if may_pause && is_operation || stride == Stride::Operations(self.cursor.operations) {
                return Ok(false);
            }
            self.cursor.operations += usize::from(is_operation);
            self.cursor.next += 1;
            match op {
                Op::Skip { when, past } => {
                    if !self.value(ops, when)?.is_true() {
                        self.cursor.next = *past;
                    }
                }
                Op::Begin { repeat, past, .. } => self.begin_loop(ops, repeat, *past)?,
                Op::Fill { target, value } => {
                    self.fill(ops, self.target(ops, target)?, value)?;
                    may_pause = stride == Stride::Pass;
                }
                Op::Copy { from, to } => {
                    self.copy(ops, from, to)
                        .map_err(|error| error.at(&to.place))?;
                    may_pause = stride == Stride::Pass;
                }
                Op::Launch(launch) => {
                    self.launch(ops, *launch, observer)?;
                    launches += 1;
                    if launches.is_multiple_of(LAUNCHES_PER_WAIT) {
                        self.queue.finish()?;
                    }
                    if !matches!(stride, Stride::Frames(_)) {
                        self.cursor.remember_launch(*launch);
                        may_pause = stride == Stride::Pass;
                    }
                }
                Op::End {
                    start,
                    swaps,
                    until,
                } => {
                    for &[a, b] in swaps {
                        self.storage.swap(a, b);
                    }
                    self.end_round(ops, *start, until.as_ref())?;
                    may_pause |= stride == Stride::Round && launches > 0;
                }
            }
        }
        Ok(true)
    }

    fn begin_loop(&mut self, ops: &[Op], repeat: &Term, past: usize) -> Result<()> {
        let rounds = self.value(ops, repeat)?.to_count();
        match rounds.map_err(|why| repeat.error(format!("repeat: {why}")))? {
            0 => self.cursor.next = past,
            rounds => self.cursor.loops.push(OpenLoop {
                begin: self.cursor.next - 1,
                round: 0,
                rounds,
            }),
        }
        Ok(())
    }

    fn end_round(&mut self, ops: &[Op], start: usize, until: Option<&Term>) -> Result<()> {
        let is_met = match until {
            Some(until) => self.value(ops, until)?.is_true(),
            None => false,
        };
        if let Some(open) = self.cursor.loops.last_mut()
            && !is_met
            && open.round + 1 < open.rounds
        {
            open.round += 1;
            self.cursor.next = start;
            return Ok(());
        }
        self.cursor.loops.pop();
        if let Some(until) = until
            && !is_met
            && !self.unmet.contains(&until.place)
        {
            self.unmet.push(until.place.clone());
        }
        Ok(())
    }

    pub(super) fn target(&self, ops: &[Op], target: &ResourceRef) -> Result<ResourceId> {
        self.with_env(ops, |env| target.resolve(env))
    }

    fn copy(&self, ops: &[Op], from: &ResourceRef, to: &ResourceRef) -> Result<()> {
        let from = self.storage[self.target(ops, from)?];
        let to = self.storage[self.target(ops, to)?];
        check_copy(from, to, &self.plan.resources)?;
        self.memories[from].copy_to(&self.queue, &self.memories[to])
    }

    fn fill(&self, ops: &[Op], resource: ResourceId, value: &Packing) -> Result<()> {
        let memory = self.memory(resource)?;
        let element = self.with_env(ops, |env| value.pack(env, Some(memory.layout())))?;
        memory.fill_with(&self.queue, &element)
    }

    /// Works out a launch's sizes, and sets its kernel's arguments.
    pub(super) fn bind(&mut self, ops: &[Op], id: LaunchId) -> Result<()> {
        let launch = &self.plan.launches[id];
        if self.kernels[id].needs_resolving() {
            let resolved = self.with_env(ops, |env| launch.resolve(env, &self.info))?;
            self.kernels[id].resolved = Some(resolved);
        }
        let objects = ArgObjects {
            context: &self.context,
            memories: &self.memories,
            storage: &self.storage,
            samplers: &mut self.samplers,
        };
        let set = self.kernels[id].set_args(objects);
        set.map_err(|error| name_pass(error, launch))
    }

    fn launch(&mut self, ops: &[Op], id: LaunchId, observer: &mut dyn Observer) -> Result<()> {
        let plan = self.plan.clone();
        let launch = &plan.launches[id];
        let about = |error| name_pass(error, launch);
        self.bind(ops, id)?;
        let probing = self.probing_kernel(id).map_err(about)?;

        let kernel = &self.kernels[id];
        let Some(sizes) = kernel.resolved.as_ref().filter(|sizes| !sizes.is_empty()) else {
            return Ok(());
        };
        let is_timed = observer.before(self, id)?;
        let event = self
            .queue
            .launch(
                probing.as_deref().unwrap_or(&kernel.kernel),
                sizes,
                is_timed,
            )
            .map_err(about)?;
        observer.after(self, id, sizes, event)?;
        for image in launch.outputs(sizes) {
            if plan.resources[image].stand_in.is_some() && is_read_anywhere(&plan, image) {
                self.memory(image)?.settle_stand_in(&self.queue)?;
            }
        }
        Ok(())
    }
}

/// A fault may come from any queued launch, so the engine names the pass for those.
fn name_pass(error: Error, launch: &Launch) -> Error {
    if error.kind.ends_worker() {
        return error;
    }
    let error = error.at(&launch.kernel.place);
    error.context(format_args!("pass \"{}\"", launch.name))
}

/// Whether a kernel may read what is written to an image, under this name or after a swap.
fn is_read_anywhere(plan: &Plan, image: ResourceId) -> bool {
    let format = plan.resources[image].layout.image;
    let mut given = plan.launches.iter().flat_map(Launch::resources);
    given.any(|(resource, writable)| {
        let read = &plan.resources[resource];
        !writable && read.changes && read.layout.image == format
    })
}
