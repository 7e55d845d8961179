//! The built-in projects, and copying a project into a folder of its own.

pub(super) mod catalog;

pub use catalog::{GROUPS, Preset, STARTER, asset, list, path};

use super::files;
use super::setup::Setup;
use super::target::Target;
use crate::model::{Result, TextId};
use crate::project::{self, edit::Editor};
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// A preset, and its project's text.
pub fn setup(name: &str) -> Result<(Setup, Arc<str>)> {
    let setup = Setup::new(Target::preset(name)?);
    let text = setup.project_text()?;
    Ok((setup, text))
}

/// The files that make `folder` a project whose text is `text`. Built-in files are copied, with
/// any unsaved edits. The user's own files are referred to where they are.
pub fn files_for(setup: &Setup, text: &str, folder: &Path) -> Result<Vec<(PathBuf, Vec<u8>)>> {
    let mut editor = Editor::new(text)?;
    let mut builtins = Vec::new();
    editor.map_paths(&mut |written| {
        let path = files::identity(&setup.target.folder().join(written));
        if !files::is_builtin(&path) {
            return project::relative_to(&path, folder);
        }
        let name = path
            .file_name()
            .unwrap_or_default()
            .to_string_lossy()
            .into_owned();
        builtins.push(path);
        name
    });
    // An edited file that the project no longer names is still the user's work.
    let edited = setup.unsaved.keys().filter_map(TextId::path);
    let edited = edited.filter(|path| files::is_builtin(path) && *path != setup.target.file());
    builtins.extend(edited.map(Path::to_owned));

    let mut copies: Vec<(PathBuf, Vec<u8>)> = Vec::new();
    for builtin in &builtins {
        let copy = folder.join(builtin.file_name().unwrap_or_default());
        if !copies.iter().any(|(path, _)| *path == copy) {
            copies.extend(contents(setup, builtin).map(|bytes| (copy, bytes)));
        }
    }
    let is_photograph =
        |path: &PathBuf| path.extension().is_some_and(|extension| extension == "jpg");
    if builtins.iter().any(is_photograph) {
        let credits = asset("assets/CREDITS.md");
        copies.extend(credits.map(|credits| (folder.join("CREDITS.md"), credits)));
    }
    copies.push((folder.join(Target::PROJECT_FILE), editor.text().into()));
    Ok(copies)
}

fn contents(setup: &Setup, builtin: &Path) -> Option<Vec<u8>> {
    match setup.unsaved.get(&TextId::File(builtin.into())) {
        Some(text) => Some(text.as_bytes().into()),
        None => files::builtin(builtin),
    }
}
