//! What the engine last said of the project as it runs.

use super::printed::PrintedLines;
use crate::data::Thumbnail;
use crate::engine::Prepared;
use crate::model::{Diagnostic, Error, ResourceId};
use crate::plan::Plan;
use crate::protocol::{PassThumbnails, Progress};
use std::sync::Arc;

/// Thumbnails of a pass's resources, with their names.
pub struct PassPictures {
    pub inputs: Vec<(String, Arc<Thumbnail>)>,
    pub outputs: Vec<(String, Arc<Thumbnail>)>,
}

impl PassPictures {
    /// With the name of their pass.
    pub fn named(taken: PassThumbnails, plan: &Plan) -> Option<(String, Self)> {
        let name = |(resource, thumbnail): (ResourceId, Thumbnail)| {
            Some((
                plan.resources.get(resource)?.name.value.clone(),
                thumbnail.into(),
            ))
        };
        let pictures = Self {
            inputs: taken.inputs.into_iter().filter_map(name).collect(),
            outputs: taken.outputs.into_iter().filter_map(name).collect(),
        };
        Some((plan.launches.get(taken.launch)?.name.clone(), pictures))
    }
}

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
