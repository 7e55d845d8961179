//! Running frames so that a crash or an overrun can be traced to its pass.

use super::observer::Observer;
use super::state::Machine;
use super::thumbnails::ThumbnailTaker;
use super::view_guards::ViewGuards;
use crate::model::{Diagnostic, LaunchId, ResourceId, Result};
use crate::plan::Resolved;
use crate::protocol::calls::Advance;
use crate::protocol::{Note, Overrun, Progress, Stride};
use crate::worker::cl::Event;
use std::time::{Duration, Instant};

/// After this many waits in a frame, passes are queued freely and share the blame.
const MOST_WAITS: usize = 32;

impl Machine<'_> {
    pub fn run(&mut self, call: Advance) -> Result<Progress> {
        let plan = self.plan.clone();
        let started = Instant::now();
        let mut tracker = FaultTracker::new(call.thumbnails);
        self.mouse = call.mouse;
        let steps = match call.stride {
            Stride::Frames(frames) => frames,
            Stride::Pass | Stride::Round | Stride::Operations(_) => 1,
        };
        for _ in 0..steps {
            self.link.alive();
            let has_ended = self.advance(&plan.frame, call.stride, &mut tracker)?;
            tracker.end_frame(self)?;
            self.frame += u64::from(has_ended);
        }
        let shown_frame = self.shown_frame();
        self.frame_start.take_if(|start| start.frame != shown_frame);
        Ok(Progress {
            run_ns: started.elapsed().as_nanos() as u64,
            ..tracker.into_progress(self)
        })
    }

    /// Runs the passes that a reset runs.
    pub(super) fn run_once_passes(&mut self) -> Result<Progress> {
        let plan = self.plan.clone();
        let mut tracker = FaultTracker::new(self.options.thumbnails);
        if !plan.once.is_empty() && !self.options.holds_once {
            self.advance(&plan.once, Stride::Frames(1), &mut tracker)?;
            tracker.end_frame(self)?;
        }
        Ok(tracker.into_progress(self))
    }
}

/// Waits whenever the pass changes, tells the engine what is running, and checks the guard bands.
#[derive(Default)]
pub struct FaultTracker {
    queued: Vec<LaunchId>,
    writes: Vec<QueuedWrite>,
    waits: usize,
    overruns: Vec<Overrun>,
    view_guards: ViewGuards,
    /// For each launch, how many operations of its frame had run after its last.
    last_operations: Vec<Option<usize>>,
    thumbnails: Option<ThumbnailTaker>,
    /// When the first of `queued` was.
    queued_since: Option<Instant>,
    /// A pass in a loop is queued many times.
    queued_launches: u32,
    slowest: Option<SlowestPass>,
}

/// The pass with the longest launches.
struct SlowestPass {
    launch: LaunchId,
    /// Their mean, by the wall clock.
    took: Duration,
}

/// A resource that a queued launch can write.
#[derive(PartialEq)]
struct QueuedWrite {
    launch: LaunchId,
    resource: ResourceId,
    /// The memory that the resource had then.
    storage: ResourceId,
}

impl FaultTracker {
    fn new(takes_thumbnails: bool) -> Self {
        Self {
            thumbnails: takes_thumbnails.then(ThumbnailTaker::default),
            ..Self::default()
        }
    }

    fn into_progress(self, machine: &Machine<'_>) -> Progress {
        Progress {
            watchdog_warning: self.watchdog_warning(machine),
            overruns: self.overruns,
            thumbnails: self.thumbnails.unwrap_or_default().taken,
            ..machine.progress()
        }
    }

    fn watchdog_warning(&self, machine: &Machine<'_>) -> Option<Diagnostic> {
        let &SlowestPass { launch, took } = self.slowest.as_ref()?;
        let launch = &machine.plan.launches[launch];
        let warning = machine.info.watchdog_warning(&launch.name, took)?;
        Some(warning.at(&launch.kernel.place))
    }

    pub fn operations_up_to(&self, launch: LaunchId) -> Option<usize> {
        *self.last_operations.get(usize::from(launch))?
    }

    /// Ends a frame, or the part of one that was asked for.
    pub fn end_frame(&mut self, machine: &Machine<'_>) -> Result<()> {
        self.waits = 0;
        self.view_guards.end_frame();
        self.wait(machine)
    }

    fn wait(&mut self, machine: &Machine<'_>) -> Result<()> {
        machine.queue.finish()?;
        self.note_time();
        for write in &self.writes {
            let memory = &machine.memories[write.storage];
            for elements in memory.take_overruns(&machine.queue)? {
                let overrun = Overrun {
                    launches: self.writers_of(write.storage),
                    resource: write.resource,
                    elements,
                    len: memory.layout().len(),
                };
                add_if_new(&mut self.overruns, overrun);
            }
        }
        self.queued.clear();
        self.writes.clear();
        Ok(())
    }

    fn note_time(&mut self) {
        let launches = std::mem::take(&mut self.queued_launches);
        let (Some(since), &[launch]) = (self.queued_since.take(), &self.queued[..]) else {
            return;
        };
        let took = since.elapsed() / launches;
        if self
            .slowest
            .as_ref()
            .is_none_or(|slowest| took > slowest.took)
        {
            self.slowest = Some(SlowestPass { launch, took });
        }
    }

    fn writers_of(&self, storage: ResourceId) -> Vec<LaunchId> {
        let writes = self.writes.iter().filter(|write| write.storage == storage);
        let mut launches: Vec<LaunchId> = writes.map(|write| write.launch).collect();
        launches.dedup();
        launches
    }
}

fn add_if_new(overruns: &mut Vec<Overrun>, overrun: Overrun) {
    if !overruns.iter().any(|seen| is_same_fault(seen, &overrun)) {
        overruns.push(overrun);
    }
}

fn is_same_fault(a: &Overrun, b: &Overrun) -> bool {
    let is_before_start = |overrun: &Overrun| overrun.elements.0 < 0;
    a.resource == b.resource && a.launches == b.launches && is_before_start(a) == is_before_start(b)
}

impl Observer for FaultTracker {
    fn before(&mut self, machine: &Machine<'_>, launch: LaunchId) -> Result<bool> {
        self.last_operations
            .resize(machine.plan.launches.len(), None);
        self.last_operations[usize::from(launch)] = Some(machine.cursor.operations);
        if let Some(thumbnails) = &mut self.thumbnails {
            thumbnails.before(machine, launch)?;
        }
        if !self.queued.contains(&launch) {
            if !self.queued.is_empty() && self.waits < MOST_WAITS {
                self.waits += 1;
                self.wait(machine)?;
            }
            self.queued.push(launch);
            machine.link.note(Note::Running(self.queued.clone()));
        }
        self.queued_since.get_or_insert_with(Instant::now);
        self.queued_launches = self.queued_launches.saturating_add(1);
        if machine.options.guards {
            self.view_guards.before(machine, launch)?;
            for mut resource in machine.outputs_of(launch) {
                let mut storage = machine.storage[resource];
                // The bands are around the buffer that a view is of.
                if let Some(view) = machine.plan.resources[storage].view {
                    storage = view.owner;
                    resource = machine
                        .storage
                        .position(|&held| held == storage)
                        .unwrap_or(storage);
                }
                let write = QueuedWrite {
                    launch,
                    resource,
                    storage,
                };
                if !self.writes.contains(&write) {
                    self.writes.push(write);
                }
            }
        }
        Ok(false)
    }

    fn after(
        &mut self,
        machine: &Machine<'_>,
        launch: LaunchId,
        sizes: &Resolved,
        _: Option<Event>,
    ) -> Result<()> {
        for overrun in self.view_guards.after(machine, launch, sizes)? {
            add_if_new(&mut self.overruns, overrun);
        }
        match &mut self.thumbnails {
            Some(thumbnails) => thumbnails.after(machine, launch),
            None => Ok(()),
        }
    }
}
