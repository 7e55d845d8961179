//! Stepping through a frame's operations.

use super::Machine;
use crate::expr::{Ref, Value};
use crate::model::{Error, LaunchId, Region, ResourceId, Result};
use crate::plan::{
    Bound, Launch, Op, Resolved, ResolvedArg, Term, element_column, property, to_value,
};

use crate::protocol::{Note, Overrun, Stride};
use crate::worker::cl::{Event, Kernel};
use std::cell::Cell;

/// A launch's own kernel object, and what its arguments were last set to.
pub struct Pass {
    pub kernel: Kernel,
    pub kernel_name: String,
    pub resolved: Option<Resolved>,
    is_constant: bool,
    set: Vec<Option<ResolvedArg>>,
}

impl Pass {
    pub fn new(kernel: Kernel, launch: &Launch) -> Self {
        Self {
            kernel,
            kernel_name: launch.kernel.value.clone(),
            resolved: None,
            is_constant: launch.is_constant(),
            set: vec![None; launch.args.len()],
        }
    }
}

struct Loop {
    begin: usize,
    round: usize,
    rounds: usize,
}

#[derive(Default)]
pub struct Cursor {
    next: usize,
    loops: Vec<Loop>,
    last_launch: Option<LaunchId>,
    /// The rounds of the loops around the last launch.
    last_rounds: Vec<(usize, usize)>,
}

fn index_name(ops: &[Op], begin: usize) -> Option<&String> {
    if let Op::Begin { index, .. } = &ops[begin] {
        index.as_ref()
    } else {
        None
    }
}

impl Cursor {
    pub fn position(&self, ops: &[Op]) -> Option<crate::protocol::Paused> {
        let rounds = self
            .last_rounds
            .iter()
            .map(|&(begin, round)| (index_name(ops, begin).cloned(), round));
        (self.next > 0).then(|| crate::protocol::Paused {
            after: self.last_launch,
            rounds: rounds.collect(),
        })
    }
}

/// Sees each launch go by.
pub trait Observer {
    /// Says whether the launch needs an event.
    fn before(&mut self, machine: &Machine<'_>, launch: LaunchId) -> Result<bool>;

    fn after(
        &mut self,
        _machine: &Machine<'_>,
        _launch: LaunchId,
        _sizes: &Resolved,
        _event: Option<Event>,
    ) -> Result<()> {
        Ok(())
    }
}

/// Waits whenever the pass changes, so that a crash or an overrun can be laid at one pass's door.
#[derive(Default)]
pub struct Watch {
    queued: Vec<LaunchId>,
    /// Each resource that a queued launch can write, with the memory that it had then.
    written: Vec<(LaunchId, ResourceId, ResourceId)>,
    waits: usize,
    pub overruns: Vec<Overrun>,
}

impl Watch {
    /// After this many waits in a frame, passes are queued freely and share the blame.
    const MOST_WAITS: usize = 32;

    fn wait(&mut self, machine: &Machine<'_>) -> Result<()> {
        machine.queue.finish()?;
        for &(_, resource, storage) in &self.written {
            let memory = &machine.memories[storage];
            for elements in memory.check_guards(&machine.queue)? {
                let mut launches: Vec<LaunchId> = self
                    .written
                    .iter()
                    .filter(|other| other.2 == storage)
                    .map(|other| other.0)
                    .collect();
                launches.dedup();
                if !self.overruns.iter().any(|seen| {
                    seen.resource == resource
                        && seen.launches == launches
                        && (seen.elements.0 < 0) == (elements.0 < 0)
                }) {
                    self.overruns.push(Overrun {
                        launches,
                        resource,
                        elements,
                        len: memory.layout().len(),
                    });
                }
            }
        }
        self.queued.clear();
        self.written.clear();
        Ok(())
    }

    /// Ends a frame, or the part of one that was asked for.
    pub fn settle(&mut self, machine: &Machine<'_>) -> Result<()> {
        self.waits = 0;
        self.wait(machine)
    }
}

impl Observer for Watch {
    fn before(&mut self, machine: &Machine<'_>, launch: LaunchId) -> Result<bool> {
        if !self.queued.contains(&launch) {
            if !self.queued.is_empty() && self.waits < Self::MOST_WAITS {
                self.waits += 1;
                self.wait(machine)?;
            }
            self.queued.push(launch);
            machine.link.note(Note::Running(self.queued.clone()));
        }
        for (_, bound) in machine.plan.launches[launch]
            .args
            .iter()
            .filter(|_| machine.options.guards)
        {
            if let Bound::Resource {
                index,
                writable: true,
            } = *bound
                && !self
                    .written
                    .contains(&(launch, index, machine.storage[index]))
            {
                self.written.push((launch, index, machine.storage[index]));
            }
        }
        Ok(false)
    }
}

/// Long loops wait this often, so that the driver's queue stays small.
const LAUNCHES_PER_WAIT: usize = 1 << 15;

impl Machine<'_> {
    fn lookup(
        &self,
        ops: &[Op],
        at: Ref<'_>,
        fault: &Cell<Option<Error>>,
    ) -> Result<Value, String> {
        if let Some(open) = self
            .cursor
            .loops
            .iter()
            .find(|open| index_name(ops, open.begin).is_some_and(|name| name == at.name))
        {
            return Ok(Value::Int(open.round as i64));
        }
        let Some(resource) = self.plan.resource(at.name) else {
            return Ok(match (at.name, at.field) {
                ("frame", _) => Value::Int(self.frame as i64),
                ("time", _) => Value::Float(self.frame as f64 / 60.0),
                (_, Some("x")) => Value::Float(self.mouse.x),
                (_, Some("y")) => Value::Float(self.mouse.y),
                _ => Value::Int(self.mouse.down.into()),
            });
        };
        let memory = &self.memories[self.storage[resource]];
        property(memory.layout(), at).unwrap_or_else(|| {
            let (index, column) = element_column(memory.layout(), at)?;
            let mut bytes = vec![0; memory.layout().elem.size()];
            memory
                .read_region(&self.queue, Region::run(index, 1), &mut bytes)
                .map_err(|error| {
                    fault.set(Some(error));
                    String::new()
                })?;
            Ok(to_value(column.scalar.read(&bytes[column.offset..])))
        })
    }

    /// Runs `work` with the frame's names. A device that faults while an element is read is no mistake in the project.
    fn with_env<T>(
        &self,
        ops: &[Op],
        work: impl FnOnce(crate::expr::Env<'_>) -> Result<T>,
    ) -> Result<T> {
        let fault = Cell::new(None);
        work(&|at| self.lookup(ops, at, &fault).map(Some))
            .map_err(|error| fault.take().unwrap_or(error))
    }

    fn value(&self, ops: &[Op], term: &Term) -> Result<Value> {
        self.with_env(ops, |env| term.eval(env).map_err(|why| term.error(why)))
    }

    /// Runs `ops` from the cursor, and says whether they ended. After a mistake they start again from the top.
    pub fn advance(
        &mut self,
        ops: &[Op],
        stride: Stride,
        observer: &mut dyn Observer,
    ) -> Result<bool> {
        for memory in &mut self.memories {
            memory.dirty |= memory.allocation.changes;
        }
        let ended = self.step_through(ops, stride, observer);
        if !matches!(ended, Ok(false)) {
            self.cursor = Cursor::default();
        }
        ended
    }

    fn step_through(
        &mut self,
        ops: &[Op],
        stride: Stride,
        observer: &mut dyn Observer,
    ) -> Result<bool> {
        let (mut launches, mut may_pause) = (0usize, false);
        while let Some(op) = ops.get(self.cursor.next) {
            if may_pause && matches!(op, Op::Launch(_) | Op::Fill { .. }) {
                return Ok(false);
            }
            let at = self.cursor.next;
            self.cursor.next += 1;
            match op {
                Op::Skip { when, past } if !self.value(ops, when)?.is_true() => {
                    self.cursor.next = *past
                }
                Op::Skip { .. } => {}
                Op::Begin { repeat, past, .. } => {
                    match self
                        .value(ops, repeat)?
                        .to_count()
                        .map_err(|why| repeat.error(format!("repeat: {why}")))?
                    {
                        0 => self.cursor.next = *past,
                        rounds => self.cursor.loops.push(Loop {
                            begin: at,
                            round: 0,
                            rounds,
                        }),
                    }
                }
                Op::Fill { resource, value } => {
                    let memory = self.memory(*resource)?;
                    memory.fill_with(
                        &self.queue,
                        &self.with_env(ops, |env| value.pack(env, Some(memory.layout())))?,
                    )?;
                    may_pause = stride == Stride::Pass;
                }
                Op::Launch(index) => {
                    self.launch(ops, *index, observer)?;
                    launches += 1;
                    if launches.is_multiple_of(LAUNCHES_PER_WAIT) {
                        self.queue.finish()?;
                    }
                    if !matches!(stride, Stride::Frames(_)) {
                        self.cursor.last_launch = Some(*index);
                        self.cursor.last_rounds = self
                            .cursor
                            .loops
                            .iter()
                            .map(|open| (open.begin, open.round))
                            .collect();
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
                    let is_met = until
                        .as_ref()
                        .map(|until| self.value(ops, until))
                        .transpose()?
                        .is_some_and(Value::is_true);
                    match self.cursor.loops.last_mut() {
                        Some(open) if !is_met && open.round + 1 < open.rounds => {
                            (open.round, self.cursor.next) = (open.round + 1, *start)
                        }
                        _ => {
                            self.cursor.loops.pop();
                            let unmet = until
                                .as_ref()
                                .filter(|until| !is_met && !self.unmet.contains(&until.place));
                            self.unmet.extend(unmet.map(|until| until.place.clone()));
                        }
                    }
                    may_pause |= stride == Stride::Round && launches > 0;
                }
            }
        }
        Ok(true)
    }

    fn launch(&mut self, ops: &[Op], index: LaunchId, observer: &mut dyn Observer) -> Result<()> {
        let plan = self.plan.clone();
        let launch = &plan.launches[index];
        if !self.passes[index].is_constant || self.passes[index].resolved.is_none() {
            self.passes[index].resolved =
                Some(self.with_env(ops, |env| launch.resolve(env, &self.info))?);
        }
        let about = |error: Error| match error.kind.ends_worker() {
            true => error,
            false => error
                .at(&launch.kernel.place)
                .context(format_args!("pass \"{}\"", launch.name)),
        };
        self.set_args(index).map_err(about)?;
        let Pass {
            kernel,
            resolved: Some(sizes),
            ..
        } = &self.passes[index]
        else {
            unreachable!("resolved above")
        };
        if sizes.is_empty() {
            return Ok(());
        }
        let timed = observer.before(self, index)?;
        let event = self.queue.launch(kernel, sizes, timed).map_err(about)?;
        observer.after(self, index, sizes, event)?;
        for (_, bound) in &launch.args {
            if let Bound::Resource {
                index,
                writable: true,
            } = *bound
                && plan.resources[index].stand_in.is_some()
                && is_read_anywhere(&plan, index)
            {
                self.memory(index)?.settle_stand_in(&self.queue)?;
            }
        }
        Ok(())
    }

    fn set_args(&mut self, index: LaunchId) -> Result<()> {
        let Pass {
            kernel,
            resolved,
            set,
            ..
        } = &mut self.passes[index];
        for (at, (arg, set)) in resolved
            .iter()
            .flat_map(|resolved| &resolved.args)
            .zip(set)
            .enumerate()
        {
            let swapped;
            let arg = match arg {
                ResolvedArg::Resource(name) => {
                    swapped = ResolvedArg::Resource(self.storage[*name]);
                    &swapped
                }
                other => other,
            };
            if set.as_ref() == Some(arg) {
                continue;
            }
            match arg {
                ResolvedArg::Resource(storage) => {
                    kernel.set_handle(at, self.memories[*storage].mem.0)
                }
                ResolvedArg::Null => kernel.set_handle(at, std::ptr::null_mut()),
                ResolvedArg::Value(bytes) => kernel.set_bytes(at, bytes),
                ResolvedArg::LocalBytes(bytes) => kernel.set_local(at, *bytes),
                ResolvedArg::Sampler(sampler) => {
                    if !self.samplers.contains_key(sampler) {
                        self.samplers
                            .insert(*sampler, self.context.sampler(*sampler)?);
                    }
                    kernel.set_handle(at, self.samplers[sampler].0)
                }
            }?;
            *set = Some(arg.clone());
        }
        Ok(())
    }
}

/// Whether a kernel may read what is written to an image, under this name or after a swap.
fn is_read_anywhere(plan: &crate::plan::Plan, resource: ResourceId) -> bool {
    let format = plan.resources[resource].layout.image;
    let reads = |bound: &Bound| match *bound {
        Bound::Resource {
            index,
            writable: false,
        } => plan.resources[index].changes && plan.resources[index].layout.image == format,
        _ => false,
    };
    plan.launches
        .iter()
        .flat_map(|launch| &launch.args)
        .any(|(_, bound)| reads(bound))
}
