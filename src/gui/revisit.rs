//! How a project was left, so that it comes back that way.

use crate::model::Override;
use crate::project::Project;
use serde::{Deserialize, Serialize};
use std::path::PathBuf;

/// This is a stored form: fields may be added with a default, and never changed.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct LastVisit {
    /// The project's file, or its bare source.
    pub file: PathBuf,
    pub sliders: Vec<MovedSlider>,
    /// The resource that each view was set to show. There are two while the view is split.
    pub views: Vec<Option<String>>,
    pub cursor: Option<CursorPlace>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct MovedSlider {
    name: String,
    value: String,
    /// What the project's text said at the time.
    written: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CursorPlace {
    pub file: PathBuf,
    /// Both are counted from 1.
    pub line: usize,
    pub column: usize,
}

impl MovedSlider {
    /// `None` for what is no parameter's control.
    pub fn of(given: &Override, project: &Project) -> Option<Self> {
        let control = project.param(&given.name)?.control()?;
        Some(Self {
            name: given.name.clone(),
            value: given.value.clone(),
            written: control.value.to_string(),
        })
    }

    /// `None` where the project has since got another value, or no longer takes this one.
    pub fn override_in(&self, project: &Project) -> Option<Override> {
        let control = project.param(&self.name)?.control()?;
        let is_unchanged = control.value.to_string() == self.written;
        let is_valid = control.parse(&self.value).is_ok();
        (is_unchanged && is_valid).then(|| Override::new(&*self.name, &self.value))
    }
}
