//! The one way that clpad writes a file.

use crate::model::{Error, Result};
use atomic_write_file::AtomicWriteFile;
use std::fs;
use std::io::{self, BufWriter, ErrorKind, Write};
use std::path::{Path, PathBuf};

/// An operating system's refusal, with the file and the next step.
pub fn io_error(verb: &str, path: &Path, error: &io::Error) -> Error {
    const SHARING_VIOLATION: i32 = 32;
    let help = match error.kind() {
        _ if cfg!(windows) && error.raw_os_error() == Some(SHARING_VIOLATION) => {
            "another program has it open; close it there, and try again"
        }
        ErrorKind::InvalidFilename if cfg!(windows) => {
            "check the path; in a project, write it with / or in single quotes"
        }
        ErrorKind::NotFound => {
            "check the path; paths in a project are relative to the project file"
        }
        ErrorKind::StorageFull | ErrorKind::QuotaExceeded => {
            "free some space, or save elsewhere; the old file is whole"
        }
        ErrorKind::PermissionDenied | ErrorKind::ReadOnlyFilesystem => {
            "check its permissions, or use another folder"
        }
        _ => "check the path",
    };
    Error::input(format!("cannot {verb} {}: {error}", path.display())).help(help)
}

/// Replaces `path` with what `fill` writes, or leaves it as it was. Links and permissions are kept.
///
/// `fill` has two ways to fail. Its outer error is passed on as it is. Its inner error is one of writing, and is
/// reported with the path.
pub fn write_atomic(
    path: &Path,
    fill: impl FnOnce(&mut dyn Write) -> Result<io::Result<()>>,
) -> Result<()> {
    let failed = |error: io::Error| io_error("write", path, &error);
    let fill_and_flush = |out: &mut dyn Write| {
        let mut out = BufWriter::new(out);
        fill(&mut out)?.map_err(failed)?;
        out.flush().map_err(failed)
    };
    if let Ok(old) = fs::metadata(path) {
        if !old.is_file() {
            // A device or a pipe must be written to, never replaced.
            return fill_and_flush(&mut fs::File::create(path).map_err(failed)?);
        }
        if old.permissions().readonly() {
            return Err(failed(ErrorKind::PermissionDenied.into()));
        }
        #[cfg(windows)]
        check_replaceable(path).map_err(failed)?;
    }
    fs::create_dir_all(folder_of(path)).map_err(failed)?;
    let mut file = AtomicWriteFile::open(follow_links(path)).map_err(failed)?;
    fill_and_flush(&mut file)?;
    file.commit().map_err(failed)
}

/// Windows does not replace a file that another program holds, and a failed try would leave the new one beside it.
#[cfg(windows)]
fn check_replaceable(path: &Path) -> io::Result<()> {
    use std::os::windows::fs::OpenOptionsExt;
    const MAY_DELETE: u32 = 0x1_0000;
    fs::File::options()
        .access_mode(MAY_DELETE)
        .open(path)
        .map(drop)
}

pub fn write_bytes(path: &Path, bytes: &[u8]) -> Result<()> {
    write_atomic(path, |out| Ok(out.write_all(bytes)))
}

/// Waits until no other process is updating `path`, and keeps them waiting until the result is dropped.
///
/// The lock is on the folder, since a write replaces the file itself. Where a folder cannot be locked, as on Windows,
/// it is on a hidden file in that folder.
pub fn lock_for_update(path: &Path) -> Result<fs::File> {
    let lock = |file: fs::File| file.lock().map(|()| file);
    let failed = |error: io::Error| io_error("write", path, &error);
    fs::create_dir_all(folder_of(path)).map_err(failed)?;
    let real_path = follow_links(path);
    let folder = folder_of(&real_path);
    fs::File::open(folder)
        .and_then(lock)
        .or_else(|_| fs::File::create(folder.join(".clpad-lock")).and_then(lock))
        .map_err(failed)
}

fn folder_of(path: &Path) -> &Path {
    let parent = path.parent().filter(|parent| *parent != Path::new(""));
    parent.unwrap_or(Path::new("."))
}

/// The file that `path` leads to, which need not exist yet.
fn follow_links(path: &Path) -> PathBuf {
    fs::canonicalize(path)
        .or_else(|_| fs::read_link(path).map(|link| folder_of(path).join(link)))
        .unwrap_or_else(|_| path.into())
}
