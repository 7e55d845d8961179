//! The one way that clpad writes a file.

use crate::model::{Error, Result};
use atomic_write_file::AtomicWriteFile;
use std::fs;
use std::io::{self, BufWriter, ErrorKind, Write};
use std::path::Path;

/// An operating system's refusal, with the file and the next step.
pub fn io_error(verb: &str, path: &Path, error: &io::Error) -> Error {
    let help = match error.kind() {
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
pub fn write_atomic(
    path: &Path,
    fill: impl FnOnce(&mut dyn Write) -> Result<io::Result<()>>,
) -> Result<()> {
    let failed = |error: io::Error| io_error("write", path, &error);
    let finish = |out: &mut dyn Write| {
        let mut out = BufWriter::new(out);
        fill(&mut out)?.and_then(|()| out.flush()).map_err(failed)
    };
    match fs::metadata(path) {
        // A device or a pipe must be written to, never replaced.
        Ok(old) if !old.is_file() => return finish(&mut fs::File::create(path).map_err(failed)?),
        Ok(old) if old.permissions().readonly() => {
            return Err(failed(ErrorKind::PermissionDenied.into()));
        }
        _ => {}
    }
    let folder = path.parent().unwrap_or(Path::new(""));
    let target =
        fs::canonicalize(path).or_else(|_| fs::read_link(path).map(|link| folder.join(link)));
    fs::create_dir_all(folder).map_err(failed)?;
    let mut file = AtomicWriteFile::open(target.as_deref().unwrap_or(path)).map_err(failed)?;
    finish(&mut file)?;
    file.commit().map_err(failed)
}

pub fn write_bytes(path: &Path, bytes: &[u8]) -> Result<()> {
    write_atomic(path, |out| Ok(out.write_all(bytes)))
}
