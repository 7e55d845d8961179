//! Going through a stage one operation at a time, and trying variants of the launch that is next.

use super::run::FaultTracker;
use super::state::Machine;
use crate::model::{Error, LaunchId, Result};
use crate::plan::{Op, Plan, Resolved};
use crate::protocol::calls::{ReadAddedBuffer, Replay, TryLaunch};
use crate::protocol::{
    AddedBuffer, Note, Operation, Replayed, Stage, Stride, TrialTime, TriedVariant, WrittenResource,
};
use crate::worker::cl::Kernel;
use serde_bytes::ByteBuf;
use std::rc::Rc;
use std::time::Instant;

/// The driver's queue is emptied this often.
const OPERATIONS_PER_WAIT: usize = 1 << 12;

fn ops_of(plan: &Plan, stage: Stage) -> &[Op] {
    match stage {
        Stage::Once => &plan.once,
        Stage::Frame(_) => &plan.frame,
    }
}

impl Machine<'_> {
    pub fn replay(&mut self, call: Replay) -> Result<Replayed> {
        let plan = self.plan.clone();
        let ops = ops_of(&plan, call.stage);
        self.mouse = call.mouse;
        self.frame = match call.stage {
            Stage::Once => 0,
            Stage::Frame(frame) => frame,
        };
        let mut tracker = FaultTracker::default();
        let mut done = Vec::new();
        let mut has_ended = self.advance_to_operation(ops, &mut tracker)?;
        for count in 1..=call.count {
            if has_ended {
                break;
            }
            done.extend(call.lists.then(|| self.next_operation(ops)).flatten());
            has_ended = self.advance(ops, Stride::Pass, &mut tracker)?;
            if count.is_multiple_of(OPERATIONS_PER_WAIT) {
                self.queue.finish()?;
                self.link.alive();
            }
        }
        tracker.end_frame(self)?;
        let next = self.next_operation(ops).filter(|_| !has_ended);
        let launch = next.as_ref().and_then(|next| next.launch);
        let sizes = launch.map(|launch| self.sizes_of(ops, launch));
        Ok(Replayed {
            done,
            next,
            sizes: sizes.transpose()?,
            progress: self.progress(),
        })
    }

    /// An index that is wrong is left out here. It is reported when the operation runs.
    fn next_operation(&self, ops: &[Op]) -> Option<Operation> {
        let (launch, targets) = match ops.get(self.cursor.next)? {
            Op::Launch(launch) => (
                Some(*launch),
                self.plan.launches[*launch].targets().collect(),
            ),
            Op::Fill { target, .. } => (None, vec![target]),
            Op::Copy { to, .. } => (None, vec![&to.value]),
            _ => return None,
        };
        let written = targets
            .into_iter()
            .filter_map(|target| self.target(ops, target).ok());
        let written = written.map(|resource| WrittenResource {
            resource,
            storage: self.storage[resource],
        });
        Some(Operation {
            launch,
            rounds: self.cursor.rounds().collect(),
            written: written.collect(),
        })
    }

    fn sizes_of(&self, ops: &[Op], launch: LaunchId) -> Result<Resolved> {
        self.with_env(ops, |env| {
            self.plan.launches[launch].resolve(env, &self.info)
        })
    }

    pub fn try_launch(&mut self, call: TryLaunch) -> Result<TrialTime> {
        let plan = self.plan.clone();
        let ops = ops_of(&plan, call.stage);
        let Some(&Op::Launch(launch)) = ops.get(self.cursor.next) else {
            return Err(Error::input("no launch is next"));
        };
        let mut sizes = self.sizes_of(ops, launch)?;
        self.variants.undo.clear();
        for resource in plan.launches[launch]
            .outputs(&sizes)
            .filter(|_| call.can_undo)
        {
            let copy = self.memory(resource)?.duplicate(&self.context, &self.queue);
            let copy = copy.map_err(|error| error.context("the debugger's copy of an output"))?;
            self.variants.undo.push((self.storage[resource], copy));
        }
        self.link.note(Note::Running(vec![launch]));
        let variant = match call.variant {
            Some(variant) => Some(self.bind_variant(variant, &mut sizes)?),
            None => self.bind(ops, launch).map(|_| None)?,
        };
        self.with_profiling(|machine| {
            let kernel = variant
                .as_deref()
                .unwrap_or(&machine.kernels[launch].kernel);
            let started = Instant::now();
            let event = machine.queue.launch(kernel, &sizes, true)?;
            machine.queue.finish()?;
            let wall_ns = started.elapsed().as_nanos() as u64;
            let (start, end) = event.map_or(Ok((0, 0)), |event| event.span_ns())?;
            let event_ns = end.saturating_sub(start);
            Ok(TrialTime { event_ns, wall_ns })
        })
    }

    fn bind_variant(&mut self, variant: TriedVariant, sizes: &mut Resolved) -> Result<Rc<Kernel>> {
        let kernel = self.variants.kernel(variant.key)?;
        self.set_own_args(&kernel, sizes)?;
        self.add_buffers(&variant.buffers)?;
        for (at, (buffer, _)) in (sizes.args.len()..).zip(&self.variants.buffers) {
            kernel.set_handle(at, buffer.0)?;
        }
        if let Some(own) = variant.sizes {
            sizes.global = own.global.into();
            sizes.local = Some(own.local.into());
            sizes.offset = None;
        }
        Ok(kernel)
    }

    /// The last run's buffers are used again where their sizes fit.
    fn add_buffers(&mut self, wanted: &[AddedBuffer]) -> Result<()> {
        let mut old = std::mem::take(&mut self.variants.buffers).into_iter();
        for AddedBuffer { start, size } in wanted {
            let buffer = match old.next() {
                Some((buffer, old_size)) if old_size == *size => buffer,
                _ => self.context.buffer(*size, 0)?,
            };
            if !start.is_empty() {
                self.queue.write(&buffer, 0, start)?;
            }
            self.variants.buffers.push((buffer, *size));
        }
        Ok(())
    }

    pub fn undo_launch(&mut self) -> Result<()> {
        for (storage, copy) in &self.variants.undo {
            self.memories[*storage].restore(&self.queue, copy)?;
        }
        self.queue.finish()?;
        self.variants.undo.clear();
        Ok(())
    }

    pub fn read_added_buffer(&self, call: ReadAddedBuffer) -> Result<ByteBuf> {
        let found = self.variants.buffers.get(call.index);
        let Some((buffer, _)) = found.filter(|(_, size)| call.bytes.end <= *size) else {
            return Err(Error::input("the rewritten kernel has no such buffer"));
        };
        let mut bytes = vec![0; call.bytes.len()];
        self.queue.read(buffer, call.bytes.start, &mut bytes)?;
        Ok(bytes.into())
    }
}
