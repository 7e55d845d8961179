//! What the user opened: a project, or a source file that has none.

use super::files;
use super::presets::catalog;
use crate::model::{Error, Result, TextId, suggest};
use crate::project::{self, Project};
use std::path::{Path, PathBuf};

#[derive(Clone, Debug, PartialEq)]
pub enum Target {
    Project(PathBuf),
    /// clpad generates a project for it.
    Source(PathBuf),
}

impl Target {
    pub const PROJECT_FILE: &str = "clpad.toml";

    /// Reads the name of a project file, a folder, a source file or a preset.
    pub fn find(typed: &Path) -> Result<Self> {
        let name = typed.to_string_lossy();
        if let Some(name) = name.strip_prefix("preset:") {
            return Self::preset(name);
        }
        let in_folder = typed.join(Self::PROJECT_FILE);
        if in_folder.is_file() {
            return Ok(Self::Project(files::identity(&in_folder)));
        }
        if typed.is_file() || files::is_builtin(typed) {
            return Ok(Self::of_file(&files::identity(typed)));
        }
        Self::preset(&name).map_err(|_| not_found(typed))
    }

    pub fn preset(name: &str) -> Result<Self> {
        catalog::find(name).map(|preset| Self::Project(preset.path))
    }

    pub fn of_file(path: &Path) -> Self {
        let extension = path.extension().unwrap_or_default();
        if extension.eq_ignore_ascii_case("toml") {
            Self::Project(path.into())
        } else {
            Self::Source(path.into())
        }
    }

    /// The file that was opened.
    pub fn file(&self) -> &Path {
        match self {
            Self::Project(path) | Self::Source(path) => path,
        }
    }

    /// What the project's paths are relative to.
    pub fn folder(&self) -> &Path {
        self.file().parent().unwrap_or(Path::new(""))
    }

    pub fn is_bare_source(&self) -> bool {
        matches!(self, Self::Source(_))
    }

    pub fn project_id(&self) -> TextId {
        match self {
            Self::Project(path) => TextId::File(path.clone()),
            Self::Source(_) => TextId::GeneratedProject,
        }
    }

    /// Reads the project's text, whether it is a file's or was generated.
    pub fn parse(&self, text: &str) -> Result<Project> {
        match self {
            Self::Project(path) => project::parse(text, path),
            Self::Source(_) => project::parse_generated(text, self.folder()),
        }
    }
}

fn not_found(typed: &Path) -> Error {
    let name = typed.to_string_lossy();
    let error = Error::input(format!(
        "there is no project, source file or preset `{name}`"
    ));
    if typed.is_dir() {
        let file = Target::PROJECT_FILE;
        return error.help(format!(
            "it is a folder without {file}; `clpad new {name}` starts a project there"
        ));
    }
    let error = error.help("check the path");
    if name.contains(['.', '/', '\\']) {
        return error;
    }
    let presets = catalog::list();
    error.maybe_help(suggest(&name, presets.iter().map(|preset| &preset.name)))
}
