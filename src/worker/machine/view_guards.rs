//! Finding a write that leaves a view and stays in its buffer, where no band can be painted.
//!
//! The bytes on each side are read before the launch and after it.

use super::state::Machine;
use crate::model::{LaunchId, ResourceId, Result};
use crate::plan::{MemorySpan, Resolved};
use crate::protocol::Overrun;

const WIDTH: usize = 4096;
/// Each costs two waits for the device.
const MOST_SIDES_IN_A_FRAME: usize = 128;

#[derive(Default)]
pub struct ViewGuards {
    sides: Vec<ViewSide>,
    read_in_frame: usize,
}

/// What lay beside a view before the launch.
struct ViewSide {
    view: ResourceId,
    owner: ResourceId,
    /// In the owner's bytes.
    start: usize,
    bytes: Vec<u8>,
}

fn span_of(machine: &Machine<'_>, resource: ResourceId) -> MemorySpan {
    MemorySpan::of(machine.storage[resource], &machine.plan.resources)
}

fn read(machine: &Machine<'_>, owner: ResourceId, start: usize, len: usize) -> Result<Vec<u8>> {
    let mut bytes = vec![0; len];
    machine
        .queue
        .read(&machine.memories[owner].mem, start, &mut bytes)?;
    Ok(bytes)
}

impl ViewGuards {
    pub fn end_frame(&mut self) {
        self.read_in_frame = 0;
    }

    pub fn before(&mut self, machine: &Machine<'_>, launch: LaunchId) -> Result<()> {
        for view in machine.outputs_of(launch) {
            let MemorySpan { owner, bytes } = span_of(machine, view);
            let owner_len = machine.memories[owner].layout().size_bytes();
            let below = bytes.start.saturating_sub(WIDTH)..bytes.start;
            let above = bytes.end..owner_len.min(bytes.end + WIDTH);
            for side in [below, above] {
                if !side.is_empty() && self.read_in_frame < MOST_SIDES_IN_A_FRAME {
                    self.read_in_frame += 1;
                    let bytes = read(machine, owner, side.start, side.len())?;
                    self.sides.push(ViewSide {
                        view,
                        owner,
                        start: side.start,
                        bytes,
                    });
                }
            }
        }
        Ok(())
    }

    /// What the launch may write through its other arguments is left out.
    pub fn after(
        &mut self,
        machine: &Machine<'_>,
        launch: LaunchId,
        sizes: &Resolved,
    ) -> Result<Vec<Overrun>> {
        if self.sides.is_empty() {
            return Ok(Vec::new());
        }
        let outputs = machine.plan.launches[launch]
            .given(sizes)
            .filter(|given| given.writable);
        let outputs: Vec<ResourceId> = outputs.map(|given| given.resource).collect();
        let allowed: Vec<MemorySpan> = outputs
            .iter()
            .map(|&output| span_of(machine, output))
            .collect();
        let mut overruns = Vec::new();
        for side in self
            .sides
            .drain(..)
            .filter(|side| outputs.contains(&side.view))
        {
            let now = read(machine, side.owner, side.start, side.bytes.len())?;
            let is_allowed = |at: usize| {
                allowed
                    .iter()
                    .any(|span| span.owner == side.owner && span.bytes.contains(&at))
            };
            let changed = (0..now.len()).filter(|&at| now[at] != side.bytes[at]);
            let mut stray = changed
                .map(|at| side.start + at)
                .filter(|&at| !is_allowed(at));
            let Some(first) = stray.next() else {
                continue;
            };
            let layout = &machine.plan.resources[side.view].layout;
            let view_start = span_of(machine, side.view).bytes.start;
            let element =
                |at: usize| (at as i64 - view_start as i64).div_euclid(layout.elem.size() as i64);
            overruns.push(Overrun {
                launches: vec![launch],
                resource: side.view,
                elements: (element(first), element(stray.next_back().unwrap_or(first))),
                len: layout.len(),
            });
        }
        Ok(overruns)
    }
}
