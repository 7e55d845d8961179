//! Finding a folder that can be written, for each part of the cache.

use crate::model::folders;
use crate::worker::system;
use std::io;
use std::path::{Path, PathBuf};

/// The folder for one part of the cache. Where the user's cache cannot be written, as in many containers and on
/// clusters, it is in the folder for temporary files.
pub fn part(name: &str) -> PathBuf {
    let usual = folders::cache().join(name);
    let Err(why) = check_writable(&usual) else {
        return usual;
    };
    let spare = system::private_temporary_folder().map(|folder| folder.join(name));
    match spare {
        Ok(spare) if check_writable(&spare).is_ok() => {
            tracing::info!(?usual, ?spare, "the cache cannot be written: {why}");
            spare
        }
        _ => usual,
    }
}

/// Makes the folder if it is missing.
pub fn check_writable(folder: &Path) -> io::Result<()> {
    system::create_private_folder(folder)?;
    tempfile::tempfile_in(folder).map(drop)
}

/// The oldest entries are pruned first, so one that is used again is made new.
pub fn renew(path: &Path) {
    let _ = filetime::set_file_mtime(path, filetime::FileTime::now());
}
