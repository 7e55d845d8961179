//! Putting a data file into the project.

use crate::data::{FileBytes, FileFormat};
use crate::expr::is_name;
use crate::gui::prompt::DataUse;
use crate::model::Result;
use crate::project::edit::{Address, Edit};
use crate::project::{Init, Project, ResourceKind, relative_to};
use std::path::Path;

/// Most often a file is meant to take the place of the project's input.
pub fn likely_use(project: &Project) -> DataUse {
    let resources = || project.resources.iter();
    let from_file = resources().find(|resource| matches!(*resource.init, Init::File { .. }));
    let random = resources().find(|resource| matches!(*resource.init, Init::Random { .. }));
    match from_file.or(random) {
        Some(input) => DataUse::Replace(input.name.value.clone()),
        None => DataUse::NewByFormat,
    }
}

/// The resource that the file goes into, and the edits that put it there. It looks at the disk.
pub fn edits(
    project: &Project,
    folder: &Path,
    file: &Path,
    data_use: &DataUse,
) -> Result<(String, Vec<Edit>)> {
    FileBytes::file(file)?;
    let format = FileFormat::of(file);
    let name = match data_use {
        DataUse::Replace(name) => name.clone(),
        _ => project.free_name(&name_for(file)),
    };
    let existing = project.resource(&name);
    let is_image = match data_use {
        DataUse::Replace(_) => {
            existing.is_some_and(|resource| matches!(resource.kind, ResourceKind::Image { .. }))
        }
        DataUse::NewByFormat => matches!(format, Some(FileFormat::Picture(_))),
        DataUse::Bind { is_image, .. } => *is_image,
        DataUse::NewImage => true,
        DataUse::NewBuffer => false,
    };

    let table = Address::of(&[if is_image { "images" } else { "buffers" }, &name]);
    let mut edits = vec![Edit::Set(
        table.key("file"),
        relative_to(file, folder).into(),
    )];
    let mut outdated_keys = vec!["init", "seed", "array", "format", "decimal"];
    // Raw bytes bring no size of their own.
    if format != Some(FileFormat::Raw) {
        outdated_keys.extend(["shape", "size"]);
    }
    edits.extend(outdated_keys.iter().map(|key| Edit::Remove(table.key(key))));
    let has_no_type = matches!(format, Some(FileFormat::Text(_) | FileFormat::Raw));
    if let DataUse::Bind { address, .. } = data_use {
        edits.push(Edit::Set(address.clone(), name.as_str().into()));
    } else if has_no_type && !is_image && existing.is_none() {
        edits.push(Edit::Set(table.key("type"), "float".into()));
    }
    Ok((name, edits))
}

/// The file's name, made fit for expressions.
fn name_for(file: &Path) -> String {
    let stem = file.file_stem().unwrap_or_default().to_string_lossy();
    let name = stem.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
    if is_name(&name) {
        name
    } else {
        format!("data_{name}")
    }
}
