//! Loading a plan, and going back to its start. Whatever has not changed stays on the device.

use super::cursor::Cursor;
use super::launch_kernel::LaunchKernel;
use super::state::Machine;
use crate::model::{Error, POCL_PREFIX, Result};
use crate::plan::{Allocation, Fill, Plan};
use crate::protocol::{LoadOptions, Progress};
use crate::worker::cl::{Kernel, Program};
use crate::worker::memory::{Memory, refill};
use std::rc::Rc;
use std::time::Instant;

/// Past this size a second copy costs more than making the contents again.
const MOST_BYTES_KEPT: usize = 512 << 20;

impl Machine<'_> {
    pub fn load(&mut self, plan: Plan, options: LoadOptions) -> Result<Progress> {
        self.try_load(plan, options).inspect_err(|_| self.unload())
    }

    fn unload(&mut self) {
        self.plan = Rc::default();
        self.kernels.clear();
        self.storage.clear();
        self.cursor = Cursor::default();
    }

    fn try_load(&mut self, plan: Plan, options: LoadOptions) -> Result<Progress> {
        self.frame_start = None;
        self.create_kernels(&plan)?;
        let keeps_state = options.keep_state
            && options.guards == self.options.guards
            && self.has_resources_of(&plan);
        if !keeps_state || plan.frame != self.plan.frame {
            self.cursor = Cursor::default();
        }
        if options.guards != self.options.guards {
            self.switch_guards(options.guards);
        }
        self.plan = Rc::new(plan);
        self.options = options;
        self.snapshot_storage = None;
        for memory in &mut self.memories {
            memory.snapshot = None;
        }
        if keeps_state {
            Ok(self.progress())
        } else {
            self.reset()
        }
    }

    /// Gives each launch a kernel object, and takes the last plan's where the program is the same.
    fn create_kernels(&mut self, plan: &Plan) -> Result<()> {
        let mut old = Vec::from(std::mem::take(&mut self.kernels));
        let new_programs = std::mem::take(&mut self.new_programs);
        old.retain(|kernel| !new_programs.contains(&kernel.program));
        for launch in &plan.launches {
            let program = self.programs.get(&launch.program);
            let program = program.ok_or_else(|| Error::input("no program is built"))?;
            let is_same =
                |old: &LaunchKernel| old.name == *launch.kernel && old.program == launch.program;
            let kernel = match old.iter().position(is_same) {
                Some(at) => old.swap_remove(at).kernel,
                None => find_kernel(program, &launch.kernel)?,
            };
            self.kernels.push(LaunchKernel::new(kernel, launch));
        }
        Ok(())
    }

    fn has_resources_of(&self, plan: &Plan) -> bool {
        let mut pairs = self.plan.resources.iter().zip(&plan.resources);
        self.storage.len() == plan.resources.len()
            && pairs.all(|(old, new)| can_share_memory(old, new))
    }

    /// A buffer that cannot be moved is dropped, and the reset that follows makes it again.
    fn switch_guards(&mut self, guards: bool) {
        let mut old = Vec::from(std::mem::take(&mut self.memories));
        old.retain(|memory| !memory.is_view());
        for memory in old {
            if let Ok(moved) = memory.with_guards(&self.context, &self.queue, &self.info, guards) {
                self.memories.push(moved);
            }
        }
    }

    pub(super) fn reset(&mut self) -> Result<Progress> {
        self.cursor = Cursor::default();
        let plan = self.plan.clone();
        let started = Instant::now();
        // What is not needed is freed before anything new is made.
        let mut old = Vec::from(std::mem::take(&mut self.memories));
        old.retain(|memory| {
            let mut new = plan.resources.iter();
            !memory.is_view() && new.any(|new| can_share_memory(&memory.allocation, new))
        });
        let mut upload_bytes = 0;
        for allocation in plan
            .resources
            .iter()
            .filter(|allocation| allocation.view.is_none())
        {
            let found = old
                .iter()
                .position(|memory| memory.allocation.name == allocation.name);
            // Guard bands make a buffer a sub-buffer, over which PoCL lays no image.
            let is_under_image = carries_image(&plan, allocation);
            let kept = found
                .map(|at| old.swap_remove(at))
                .filter(|memory| !(is_under_image && memory.has_bands()));
            upload_bytes +=
                self.add_memory(allocation, kept, self.options.guards && !is_under_image)
                    .map_err(|error| name_resource(error, allocation))? as u64;
        }
        self.add_views(&plan)?;
        self.queue.finish()?;
        let upload_ns = started.elapsed().as_nanos() as u64;
        tracing::debug!(upload_bytes, upload_ns, "reset");

        self.storage = plan.resources.keys().collect();
        self.frame = 0;
        self.unmet.clear();
        Ok(Progress {
            upload_ns,
            upload_bytes,
            ..self.run_once_passes()?
        })
    }

    /// Puts each view in its place among the resources that have memory of their own.
    fn add_views(&mut self, plan: &Plan) -> Result<()> {
        for (id, allocation) in plan.resources.iter_enumerated() {
            let Some(view) = allocation.view else {
                continue;
            };
            let owner_name = &plan.resources[view.owner].name;
            let owner = self
                .memories
                .iter()
                .find(|memory| memory.allocation.name == *owner_name);
            let owner = owner.expect("a view's owner has memory");
            let memory = owner.view(
                &self.context,
                self.device,
                allocation.clone(),
                view.offset_bytes,
            );
            let memory = memory.map_err(|error| name_resource(error, allocation))?;
            self.memories.insert(id, memory);
        }
        Ok(())
    }

    /// Adds a resource's memory with its first contents, and says how many bytes came from the host.
    fn add_memory(
        &mut self,
        allocation: &Allocation,
        old: Option<Memory>,
        guards: bool,
    ) -> Result<usize> {
        let mut memory = match old {
            Some(old) => old,
            None => Memory::new(
                &self.context,
                &self.queue,
                &self.info,
                allocation.clone(),
                guards,
            )?,
        };
        if memory.allocation.fill != allocation.fill {
            memory.first = None;
            memory.dirty = true;
        }
        memory.allocation = allocation.clone();
        let uploaded = if memory.dirty {
            refill(&memory, &self.queue, self.link)?
        } else {
            0
        };
        memory.dirty = false;
        if self.options.resets_often && memory.first.is_none() && is_worth_a_copy(allocation) {
            memory.first = memory.duplicate(&self.context, &self.queue).ok();
        }
        self.memories.push(memory);
        Ok(uploaded)
    }

    /// Goes back to the state that the first call since the last load found.
    pub fn rewind(&mut self) -> Result<()> {
        self.frame = 0;
        self.cursor = Cursor::default();
        match &self.snapshot_storage {
            Some(storage) => {
                self.storage.clone_from(storage);
                self.restore_snapshots()?;
            }
            None => {
                self.take_snapshots()?;
                self.snapshot_storage = Some(self.storage.clone());
            }
        }
        self.queue.finish()
    }

    /// Copies each resource that a frame can change, unless refilling it is as quick and gives the same.
    fn take_snapshots(&mut self) -> Result<()> {
        for memory in &mut self.memories {
            let is_plain_fill = matches!(*memory.allocation.fill, Fill::Pattern(_))
                && memory.layout().image.is_none();
            let can_refill = !memory.dirty && (memory.first.is_some() || is_plain_fill);
            if memory.holds_changes() && !can_refill {
                memory.snapshot = Some(memory.duplicate(&self.context, &self.queue)?);
            }
        }
        Ok(())
    }

    fn restore_snapshots(&self) -> Result<()> {
        for memory in self.memories.iter().filter(|memory| memory.holds_changes()) {
            match &memory.snapshot {
                Some(snapshot) => memory.restore(&self.queue, snapshot)?,
                None => _ = refill(memory, &self.queue, self.link)?,
            }
        }
        Ok(())
    }
}

/// PoCL renames a kernel that has the name of a built-in.
fn find_kernel(program: &Program, name: &str) -> Result<Kernel> {
    let renamed = |error| {
        program
            .kernel(&format!("{POCL_PREFIX}{name}"))
            .or(Err(error))
    };
    program.kernel(name).or_else(renamed)
}

fn can_share_memory(old: &Allocation, new: &Allocation) -> bool {
    old.name == new.name
        && old.layout == new.layout
        && old.access == new.access
        && old.image_kind == new.image_kind
        && old.view == new.view
}

/// Whether its first contents are needed again, slow to make, and small enough to keep on the device.
fn is_worth_a_copy(allocation: &Allocation) -> bool {
    allocation.changes
        && !matches!(*allocation.fill, Fill::Pattern(_))
        && allocation.layout.size_bytes() <= MOST_BYTES_KEPT
}

fn carries_image(plan: &Plan, buffer: &Allocation) -> bool {
    let images = plan
        .resources
        .iter()
        .filter(|resource| resource.layout.image.is_some());
    images
        .filter_map(|image| image.view)
        .any(|view| plan.resources[view.owner].name == buffer.name)
}

fn name_resource(error: Error, allocation: &Allocation) -> Error {
    if error.main.place.is_some() {
        return error;
    }
    let Allocation { name, layout, .. } = allocation;
    error
        .at(&name.place)
        .context(format_args!("`{}` ({layout})", **name))
}
