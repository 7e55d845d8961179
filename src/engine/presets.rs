//! The built-in projects, and copying a project into a folder of its own.

use super::files::{self, BUILTIN, Presets};
use super::{Setup, Target};
use crate::data::write_bytes;
use crate::model::{Error, Result, suggest};
use crate::project::{self, edit::Editor};
use std::path::{Path, PathBuf};

#[derive(Clone, Debug)]
pub struct Preset {
    pub name: String,
    pub title: String,
    pub description: String,
    pub path: PathBuf,
}

/// The project that `clpad new` writes by default; it is not listed.
pub const STARTER: &str = "starter";

pub fn path(file: &str) -> PathBuf {
    Path::new(BUILTIN).join("presets").join(file)
}

fn read(name: &str) -> Option<Preset> {
    let path = path(&format!("{name}.toml"));
    let project = project::parse(&String::from_utf8_lossy(&files::builtin(&path)?), &path).ok()?;
    Some(Preset {
        name: name.into(),
        title: project.title?,
        description: project.description.unwrap_or_default(),
        path,
    })
}

pub fn list() -> Vec<Preset> {
    let names = Presets::iter().filter_map(|file| Some(file.strip_suffix(".toml")?.to_owned()));
    let mut presets: Vec<Preset> = names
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

/// Writes the project, whose text is `text`, as `folder/clpad.toml`. Built-in files are copied beside it, with any
/// unsaved edits, and the user's own files are referred to where they are. Nothing is overwritten.
pub fn export(setup: &Setup, text: &str, folder: &Path) -> Result<Vec<PathBuf>> {
    let (mut editor, mut copies) = (Editor::new(text)?, Vec::new());
    let mut copy = |from: &Path| {
        let name = from.file_name().unwrap_or_default();
        let unsaved = setup
            .unsaved
            .get(&crate::model::TextId::File(from.into()))
            .map(|text| text.as_bytes().to_vec());
        copies.extend(
            unsaved
                .or_else(|| files::builtin(from))
                .map(|bytes| (folder.join(name), bytes)),
        );
        name.to_string_lossy().into_owned()
    };
    editor.map_paths(
        &mut |path| match files::identity(&setup.target.folder().join(path)) {
            from if files::is_builtin(&from) => copy(&from),
            from => crate::project::relative_to(&from, folder),
        },
    );
    // An edited file that the project no longer names is still the user's work.
    for (from, text) in setup
        .unsaved
        .iter()
        .filter_map(|(id, text)| Some((id.path()?, text)))
        .filter(|(from, _)| files::is_builtin(from) && *from != setup.target.project)
    {
        let to = folder.join(from.file_name().unwrap_or_default());
        if !copies.iter().any(|(path, _)| *path == to) {
            copies.push((to, text.as_bytes().into()));
        }
    }
    if copies
        .iter()
        .any(|(path, _)| path.extension().is_some_and(|extension| extension == "jpg"))
    {
        copies
            .extend(asset("assets/CREDITS.md").map(|credits| (folder.join("CREDITS.md"), credits)));
    }
    copies.push((folder.join(Target::PROJECT_FILE), editor.text().into()));
    refuse_to_overwrite(copies.iter().map(|(path, _)| path))?;
    copies
        .into_iter()
        .map(|(path, bytes)| write_bytes(&path, &bytes).map(|()| path))
        .collect()
}

/// Starts a project in `folder` from a preset.
pub fn create(preset: &str, folder: &Path) -> Result<Vec<PathBuf>> {
    let setup = Setup::new(Target {
        project: find(preset)?.path,
        bare_source: None,
    });
    export(&setup, &setup.project_text()?, folder)
}

pub fn refuse_to_overwrite<'a>(paths: impl DoubleEndedIterator<Item = &'a PathBuf>) -> Result<()> {
    match paths.rev().find(|path| path.symlink_metadata().is_ok()) {
        Some(taken) => Err(Error::input(format!("{} exists already", taken.display()))
            .help("choose another folder; nothing was written")),
        None => Ok(()),
    }
}
