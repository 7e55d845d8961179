//! What the engine last said of the project as it runs.

use super::printed::PrintedLines;
use crate::engine::Prepared;
use crate::model::{Diagnostic, Error};
use crate::protocol::Progress;
use std::sync::Arc;

#[derive(Default)]
pub struct RunState {
    /// The last version that loaded.
    pub prepared: Option<Arc<Prepared>>,
    /// Why the present version does not run.
    pub error: Option<Error>,
    pub progress: Option<Progress>,
    /// One for each pass that wrote outside a buffer.
    pub overruns: Vec<Diagnostic>,
    pub printed: PrintedLines,
}

impl RunState {
    pub fn take_progress(&mut self, progress: Progress) {
        let Some(prepared) = &self.prepared else {
            return;
        };
        for overrun in &progress.overruns {
            let found = prepared.describe_overrun(overrun);
            if !self.overruns.iter().any(|known| known.place == found.place) {
                self.overruns.push(found);
            }
        }
        self.progress = Some(progress);
    }
}
