//! Seeing each launch of a frame go by.

use super::state::Machine;
use crate::model::{LaunchId, Result};
use crate::plan::Resolved;
use crate::worker::cl::Event;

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
