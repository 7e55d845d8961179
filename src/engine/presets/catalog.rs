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

/// Presets that belong together, the simplest first.
pub struct PresetGroup {
    pub title: &'static str,
    names: &'static [&'static str],
}

/// From first steps to advanced.
pub const GROUPS: [PresetGroup; 5] = [
    PresetGroup {
        title: "First steps",
        names: &["vector-add", "mandelbrot", "sobel", "life"],
    },
    PresetGroup {
        title: "Picture filters",
        names: &["blur", "float-filter", "bilateral", "histogram", "pyramid"],
    },
    PresetGroup {
        title: "Finding bugs",
        names: &["bug-overrun", "bug-nan", "bug-race"],
    },
    PresetGroup {
        title: "Simulation and rendering",
        names: &[
            "reaction-diffusion",
            "nbody",
            "fluid",
            "volume",
            "path-tracer",
        ],
    },
    PresetGroup {
        title: "Making it fast",
        names: &["triad", "transpose", "reduction", "scan", "sort", "matmul"],
    },
];

impl PresetGroup {
    pub fn among<'a>(&self, presets: &'a [Preset]) -> impl Iterator<Item = &'a Preset> + use<'a> {
        let names = self.names.iter();
        names.filter_map(|name| presets.iter().find(|preset| preset.name == *name))
    }
}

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

#[cfg(test)]
#[test]
fn every_preset_is_in_one_group() {
    let mut grouped = GROUPS.map(|group| group.names).concat();
    grouped.sort_unstable();
    let mut listed = Vec::from_iter(list().into_iter().map(|preset| preset.name));
    listed.sort_unstable();
    assert_eq!(grouped, listed);
}
