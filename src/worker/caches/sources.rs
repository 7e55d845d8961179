//! The sources of each build, in a folder named by their hash.

use super::folder::{self, renew};
use super::pocl;
use crate::data::{io_error, prune};
use crate::model::{Key, Program, Result, limits};
use crate::worker::system;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

static FOLDER: LazyLock<PathBuf> = LazyLock::new(|| folder::part("sources"));

/// Writes a build's files unless they are there, and gives their folder.
pub fn write(files: &[Arc<str>], keys: &[Key]) -> Result<PathBuf> {
    let folder = FOLDER.join(Key::of(&keys).to_string());
    let is_new = !folder.is_dir();
    write_files(&folder, files).map_err(|error| {
        io_error("write", &FOLDER, &error)
            .help("free some space, or set XDG_CACHE_HOME to a folder that can be written")
    })?;
    renew(&folder);
    if is_new {
        std::thread::spawn(|| {
            prune(&FOLDER, limits::CACHED_BUILDS, limits::CACHE_BYTES);
            pocl::prune();
        });
    }
    Ok(folder)
}

fn write_files(folder: &Path, files: &[Arc<str>]) -> io::Result<()> {
    system::create_private_folder(folder)?;
    for (at, text) in files.iter().enumerate() {
        let path = folder.join(Program::file_name(at));
        if fs::read(&path).is_ok_and(|bytes| bytes == text.as_bytes()) {
            continue;
        }
        // Every writer of this path writes the same bytes. Without truncation, none can harm another's build.
        let mut file = File::options()
            .write(true)
            .create(true)
            .truncate(false)
            .open(path)?;
        file.write_all(text.as_bytes())?;
        file.set_len(text.len() as u64)?;
    }
    Ok(())
}

/// A driver that finds a program in its cache drops the warnings. So this keeps the log of a build that succeeded,
/// and gives the fullest one so far.
pub fn fullest_log(folder: &Path, build: Key, log: String) -> String {
    let path = folder.join(format!("{build}.log"));
    // A power cut can leave a file full of zeros.
    let kept = fs::read_to_string(&path)
        .ok()
        .filter(|kept| !kept.contains('\0'));
    if let Some(kept) = kept.filter(|kept| kept.len() > log.len()) {
        return kept;
    }
    if !log.is_empty() {
        let _ = fs::write(&path, &log);
    }
    log
}
