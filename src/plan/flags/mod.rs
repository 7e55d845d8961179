//! Writing `--kernel`, `--global`, `--local` and `--arg` into a project's text, so that all else knows only projects.

mod building;
mod expecting;
mod follow;
mod given;
mod guess;
mod kernel;
mod overriding;
mod writer;

pub use building::write_build_flags;
pub use given::LaunchFlags;
pub use kernel::named_kernel;

use super::OpenData;
use crate::data::ReadOptions;
use crate::model::{Error, Place, Result, Signature};
use crate::project::Project;
use crate::project::edit::Address;
use std::path::Path;
use writer::ProjectWriter;

/// A project's text with the flags written into it.
pub struct FlaggedProject {
    pub text: String,
    /// Each guess in words.
    pub guesses: Vec<String>,
    /// What was written, and the flag that it came from.
    pub flag_places: Vec<(Address, Place)>,
}

/// Gives a project without passes one, and applies the flags to any other. `project` is `text`, parsed.
pub fn apply_flags(
    text: &str,
    project: &Project,
    folder: &Path,
    kernels: &[Signature],
    flags: &LaunchFlags,
    open: OpenData<'_>,
) -> Result<FlaggedProject> {
    let mut writer = ProjectWriter::new(text, folder, open)?;
    let guesses = if project.passes.is_empty() {
        guess::write_pass(&mut writer, project, kernels, flags)?
    } else {
        overriding::apply(&mut writer, project, flags)?;
        Vec::new()
    };
    expecting::write_checks(&mut writer, project, &flags.expected)?;
    Ok(FlaggedProject {
        text: writer.editor.text(),
        guesses,
        flag_places: writer.flag_places,
    })
}

/// Adds a pass of `kernel`, with what it needs bound or made up. `project` is `text`, parsed.
pub fn add_pass(
    text: &str,
    project: &Project,
    kernels: &[Signature],
    kernel: &Signature,
) -> Result<String> {
    let mut writer = writer_without_files(text)?;
    let flags = LaunchFlags {
        kernel: Some(kernel.name.clone()),
        invent: true,
        ..LaunchFlags::default()
    };
    guess::write_pass(&mut writer, project, std::slice::from_ref(kernel), &flags)?;
    if kernel.has_namesake_in(kernels) {
        let pass = Address::of(&["passes"]).index(project.passes.len());
        writer.set(&pass, "program", &kernel.program)?;
    }
    Ok(writer.editor.text())
}

/// A project's text, with its passes fitted to the kernels as they are now.
pub struct FollowedProject {
    pub text: String,
    /// In words. There are none where the passes fit already.
    pub changes: Vec<String>,
}

/// `project` is `text`, parsed.
pub fn follow_kernels(
    text: &str,
    project: &Project,
    kernels: &[Signature],
) -> Result<FollowedProject> {
    let mut writer = writer_without_files(text)?;
    let changes = follow::write_changes(&mut writer, project, kernels)?;
    Ok(FollowedProject {
        text: writer.editor.text(),
        changes,
    })
}

/// Only `--arg` opens a file.
fn writer_without_files(text: &str) -> Result<ProjectWriter<'static>> {
    let open = &|_: &Path, _: &ReadOptions| Err(Error::input("no file can be opened here"));
    ProjectWriter::new(text, Path::new(""), open)
}
