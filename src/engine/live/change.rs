//! How one load differs from the one before. This is worked out here alone.

use crate::engine::prepared::Prepared;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum LoadChange {
    /// Nothing was loaded before: the project, the device or the worker is new.
    First,
    Nothing,
    /// A parameter or a data file, with no need to build.
    Values,
    /// A parameter that is a define.
    Defines,
    /// The project's text, with no need to build.
    Project,
    /// A source, or the part of the project that goes to the compiler.
    Code,
}

impl LoadChange {
    pub(super) fn between(old: Option<&Prepared>, new: &Prepared) -> Self {
        let Some(old) = old else {
            return Self::First;
        };
        let is_same_text = old.text == new.text && old.source_key() == new.source_key();
        let is_same_program = old.programs.key() == new.programs.key();
        match (is_same_text, is_same_program) {
            (true, true) if old.plan() == new.plan() && old.params == new.params => Self::Nothing,
            (true, true) => Self::Values,
            (true, false) => Self::Defines,
            (false, true) => Self::Project,
            (false, false) => Self::Code,
        }
    }

    /// Whether this text has not run in this worker yet.
    pub(super) fn is_new_text(self) -> bool {
        matches!(self, Self::First | Self::Project | Self::Code)
    }

    pub fn is_new_program(self) -> bool {
        matches!(self, Self::Defines | Self::Code)
    }

    /// Whether the resources keep their contents. `keep_on_edit` is the user's setting.
    pub(super) fn keeps_state(self, old: &Prepared, new: &Prepared, keep_on_edit: bool) -> bool {
        let may_keep = match self {
            Self::Nothing | Self::Values => true,
            Self::First | Self::Defines => false,
            Self::Project | Self::Code => keep_on_edit,
        };
        let has_changed = |name: &str| old.params.get(name) != new.params.get(name);
        let mut params = new.project.params.iter();
        let resets = params.any(|param| param.resets && has_changed(&param.name));
        may_keep && !resets && new.plan().starts_like(old.plan())
    }
}
