//! Thumbnails of what each launch reads and writes, taken as it goes by.

use super::state::Machine;
use crate::data::Thumbnail;
use crate::model::{LaunchId, ResourceId, Result};
use crate::protocol::PassThumbnails;

/// Each costs a wait for the device.
const MOST_TAKEN: usize = 128;
const MOST_FOR_A_SIDE: usize = 3;

#[derive(Default)]
pub struct ThumbnailTaker {
    pub taken: Vec<PassThumbnails>,
    count: usize,
    /// Of the launch that is running.
    inputs: Option<Vec<(ResourceId, Thumbnail)>>,
}

/// Of the launch's resources that it can write, or of those that it cannot.
fn take(
    machine: &Machine<'_>,
    launch: LaunchId,
    of_outputs: bool,
) -> Result<Vec<(ResourceId, Thumbnail)>> {
    let given = machine
        .given_to(launch)
        .filter(|given| given.writable == of_outputs);
    let resources = given.map(|given| given.resource);
    let take_one = |resource| {
        let memory = machine.memory(resource)?;
        let thumbnail = Thumbnail::of(memory.layout(), |region| {
            memory.read(&machine.queue, region)
        })?;
        Ok((resource, thumbnail))
    };
    resources.take(MOST_FOR_A_SIDE).map(take_one).collect()
}

impl ThumbnailTaker {
    pub fn before(&mut self, machine: &Machine<'_>, launch: LaunchId) -> Result<()> {
        let is_first = || self.taken.iter().all(|taken| taken.launch != launch);
        if self.count < MOST_TAKEN && (machine.cursor.is_in_last_round() || is_first()) {
            self.count += 1;
            self.inputs = Some(take(machine, launch, false)?);
        }
        Ok(())
    }

    pub fn after(&mut self, machine: &Machine<'_>, launch: LaunchId) -> Result<()> {
        if let Some(inputs) = self.inputs.take() {
            self.taken.retain(|taken| taken.launch != launch);
            self.taken.push(PassThumbnails {
                launch,
                inputs,
                outputs: take(machine, launch, true)?,
            });
        }
        Ok(())
    }
}
