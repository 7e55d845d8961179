//! Writing what the flags say to the compiler into a project's text.

use crate::model::Result;
use crate::plan::BuildFlags;
use crate::project::edit::{Address, Edit, Editor, Value};
use crate::project::{MAIN_PROGRAM, ProgramSources, Project, relative_to};
use std::path::PathBuf;

/// Gives the new text, and the flags that it cannot hold: each `-D` that overrides a parameter.
pub fn write_build_flags(
    text: &str,
    project: &Project,
    flags: &BuildFlags,
) -> Result<(String, BuildFlags)> {
    let mut editor = Editor::new(text)?;
    for (position, program) in project.programs.iter().enumerate() {
        let is_main = *program.name == MAIN_PROGRAM && editor.is_table(&Address::of(&["program"]));
        let table: &[&str] = if is_main {
            &["program"]
        } else {
            &["programs", &program.name]
        };
        let added_sources = if position == 0 {
            &flags.sources[..]
        } else {
            &[]
        };
        for (keys, value) in changes(program, project, added_sources, flags)? {
            let keys = table.iter().copied().chain(keys.iter().map(String::as_str));
            editor.apply(Edit::set(&Vec::from_iter(keys), value))?;
        }
    }
    let defines = flags.compiler_settings()?.defines.0.into_iter();
    let over_params =
        defines.filter(|(name, _)| project.param(name).is_some_and(|param| param.define));
    let left = BuildFlags {
        defines: over_params
            .map(|(name, value)| format!("{name}={value}"))
            .collect(),
        ..BuildFlags::default()
    };
    Ok((editor.text(), left))
}

/// The keys of a program's table that change, with their new values.
fn changes(
    program: &ProgramSources,
    project: &Project,
    added_sources: &[PathBuf],
    flags: &BuildFlags,
) -> Result<Vec<(Vec<String>, Value)>> {
    let settings = flags.compiler_settings()?;
    let from_flag = |path: &PathBuf| relative_to(path, &project.folder);
    let as_written = |path: &PathBuf| {
        let written = path.strip_prefix(&project.folder).unwrap_or(path);
        written.to_string_lossy().into_owned()
    };
    let mut changes = Vec::new();
    if !added_sources.is_empty() {
        let own = program.sources.iter().map(|source| as_written(source));
        let sources = added_sources.iter().map(from_flag).chain(own);
        changes.push((vec!["sources".into()], sources.collect()));
    }
    if !settings.folders.is_empty() {
        // Each -I comes before the project's own folders, and those in --options after them.
        let (before, after) = settings.folders.split_at(flags.include.len());
        let own = program.include.iter().map(as_written);
        let folders = before
            .iter()
            .map(from_flag)
            .chain(own)
            .chain(after.iter().map(from_flag));
        changes.push((vec!["include".into()], folders.collect()));
    }
    if !settings.options.is_empty() {
        let own = program.options.iter().map(|line| line.value.clone());
        let line = Vec::from_iter(own.chain(settings.options)).join(" ");
        changes.push((vec!["options".into()], line.into()));
    }
    for (name, value) in settings.defines.0 {
        changes.push((vec!["defines".into(), name], value.into()));
    }
    Ok(changes)
}
