//! The build of the whole source, behind a quick one that had only the passes' kernels.

use crate::engine::Programs;
use crate::model::{Diagnostic, Key};
use crate::ops::job::BackgroundTask;

#[derive(Default)]
pub struct WholeBuild {
    /// Of the program that it is for.
    key: Option<Key>,
    pub is_due: bool,
    pub task: Option<BackgroundTask<Programs>>,
    /// What the compiler said of the whole.
    pub problems: Vec<Diagnostic>,
}

impl WholeBuild {
    pub fn follow(&mut self, quick: &Programs) {
        let key = quick.are_partial().then(|| quick.key());
        if key != self.key {
            *self = Self {
                key,
                is_due: key.is_some(),
                ..Self::default()
            };
        }
    }

    pub fn is_pending(&self) -> bool {
        self.is_due || self.task.is_some()
    }
}
