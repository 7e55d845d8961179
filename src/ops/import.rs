//! Turning an Oclgrind simulation file into a project.

mod pass;
mod program;
pub mod sim;

pub use pass::write_pass;

use super::new_project::NewProjectReport;
use crate::data::io_error;
use crate::engine::{self, Draft, Session, Setup, Target};
use crate::model::{Result, Signature, Spanned, limits, suggest};
use crate::plan::BuildFlags;
use crate::project::bare_stub;
use crate::project::edit::Editor;
use sim::SimReader;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

/// Writes the project and its files into `folder`. The session's compiler names the arguments.
pub fn import(
    session: &mut Session,
    file: &Path,
    folder: &Path,
    flags: &BuildFlags,
) -> Result<NewProjectReport> {
    let text = crate::source::decode(&read(file, limits::ALL_SOURCES_BYTES)?);
    let name = file.to_string_lossy();
    let mut reader = SimReader::new(&name, &text);
    let source_name = reader.word("the source file's name")?;
    let source = find_source(file, &source_name)?;
    let kernel = reader.word("the kernel's name")?;

    let mut setup = Setup::new(Target::find(&source)?);
    setup.build = flags.clone();
    let compiled = session
        .build(&setup, &mut Draft::default())?
        .first()
        .clone();
    let signature = find_kernel(&compiled.kernels, &kernel, &source_name)?;

    let mut editor = Editor::new(&bare_stub(&source))?;
    let has_headers = compiled.bundle.files.len() > 1 + flags.sources.len();
    let mut files = Vec::new();
    for (original, copy) in program::write(&mut editor, &source, flags, has_headers, folder)? {
        files.push((copy, read(&original, limits::SOURCE_BYTES)?));
    }
    for (name, bytes) in write_pass(&mut editor, reader, signature)? {
        files.push((folder.join(name), bytes));
    }
    files.push((folder.join(Target::PROJECT_FILE), editor.text().into()));
    // Importing into the simulation's own folder leaves its source where it is.
    files.retain(|(path, bytes)| !holds(path, bytes));
    NewProjectReport::create(folder, files)
}

fn read(path: &Path, most: usize) -> Result<Vec<u8>> {
    let bytes = engine::read_bytes(path, most)?;
    bytes.ok_or_else(|| io_error("read", path, &ErrorKind::NotFound.into()))
}

fn holds(path: &Path, bytes: &[u8]) -> bool {
    engine::read_bytes(path, bytes.len()).is_ok_and(|old| old.as_deref() == Some(bytes))
}

/// Oclgrind looks in the working directory, which is usually the simulation's own folder.
fn find_source(simulation: &Path, name: &Spanned<&str>) -> Result<PathBuf> {
    let candidates = [
        simulation.with_file_name("").join(**name),
        name.value.into(),
    ];
    candidates
        .into_iter()
        .find(|path| path.is_file())
        .ok_or_else(|| {
            name.error(format!("there is no file {}", **name))
                .help("put the kernel's source beside the simulation file")
        })
}

fn find_kernel<'a>(
    kernels: &'a [Signature],
    name: &Spanned<&str>,
    source: &str,
) -> Result<&'a Signature> {
    let found = kernels.iter().find(|kernel| kernel.name == **name);
    found.ok_or_else(|| {
        let help = suggest(name, kernels.iter().map(|kernel| &kernel.name));
        name.error(format!("{source} has no kernel `{}`", **name))
            .maybe_help(help)
    })
}
