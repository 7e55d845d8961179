//! The `[program]` of an imported project, which keeps what the flags said to the compiler.

use crate::model::Result;
use crate::plan::BuildFlags;
use crate::project::edit::{Edit, Editor, Value};
use crate::project::relative_to;
use std::path::{Path, PathBuf};

/// Writes the table, and gives each source that is to be copied into `folder`, with the path of its copy.
pub fn write(
    editor: &mut Editor,
    source: &Path,
    flags: &BuildFlags,
    has_headers: bool,
    folder: &Path,
) -> Result<Vec<(PathBuf, PathBuf)>> {
    let copy_of = |source: &Path| folder.join(source.file_name().unwrap_or_default());
    let mut copies = vec![(source.to_owned(), copy_of(source))];
    let mut sources = Vec::new();
    for added in &flags.sources {
        let copy = copy_of(added);
        // One whose name is taken stays where it is.
        if copies.iter().any(|(_, taken)| *taken == copy) {
            sources.push(added.clone());
        } else {
            sources.push(copy.clone());
            copies.push((added.clone(), copy));
        }
    }
    sources.push(copy_of(source));

    let settings = flags.compiler_settings()?;
    let mut include = Vec::new();
    if has_headers {
        // Headers are not copied, and a source finds them beside itself first.
        include.extend(
            copies
                .iter()
                .map(|(original, _)| original.with_file_name("")),
        );
        include.dedup();
    }
    include.extend(settings.folders);

    let mut set = |keys: &[&str], value: Value| editor.apply(Edit::set(keys, value));
    let paths = |paths: &[PathBuf]| paths.iter().map(|path| relative_to(path, folder)).collect();
    set(&["program", "sources"], paths(&sources))?;
    if !include.is_empty() {
        set(&["program", "include"], paths(&include))?;
    }
    if !settings.options.is_empty() {
        set(&["program", "options"], settings.options.join(" ").into())?;
    }
    for (name, value) in &settings.defines.0 {
        set(&["program", "defines", name], value.into())?;
    }
    Ok(copies)
}
