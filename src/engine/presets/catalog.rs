//! The list of built-in projects.

use crate::engine::files::{self, BUILTIN, Presets};
use crate::model::{Error, Result, suggest};
use crate::project;
use std::path::{Path, PathBuf};

#[derive(Clone, Debug)]
pub struct Preset {
    pub name: String,
    pub title: String,
    pub description: String,
    pub path: PathBuf,
}

/// The project that `clpad new` writes by default. It is not listed.
pub const STARTER: &str = "starter";

pub fn path(file: &str) -> PathBuf {
    Path::new(BUILTIN).join("presets").join(file)
}

fn read(name: &str) -> Option<Preset> {
    let path = path(&format!("{name}.toml"));
    let bytes = files::builtin(&path)?;
    let project = project::parse(&String::from_utf8_lossy(&bytes), &path).ok()?;
    Some(Preset {
        name: name.into(),
        title: project.title?,
        description: project.description.unwrap_or_default(),
        path,
    })
}

/// By name, with those that hold a bug on purpose last.
pub fn list() -> Vec<Preset> {
    let mut presets: Vec<Preset> = Presets::iter()
        .filter_map(|file| Some(file.strip_suffix(".toml")?.to_owned()))
        .filter(|name| name != STARTER && !name.contains('/'))
        .filter_map(|name| read(&name))
        .collect();
    presets.sort_by_key(|preset| (preset.name.starts_with("bug-"), preset.name.clone()));
    presets
}

pub fn find(name: &str) -> Result<Preset> {
    read(&name.to_lowercase().replace('_', "-")).ok_or_else(|| {
        Error::input(format!("there is no preset `{name}`"))
            .maybe_help(suggest(name, list().iter().map(|preset| &preset.name)))
    })
}

/// A built-in file by its path in the repository, such as `assets/icon.png`.
pub fn asset(path: &str) -> Option<Vec<u8>> {
    files::builtin(&Path::new(BUILTIN).join(path))
}
