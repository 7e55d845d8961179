//! The folder that one capture records into.
//!
//! It is in the cache, which is on a disk and may hold programs. That cannot be said of every /tmp.

use crate::model::folders;
use std::fs::{self, File};
use std::io;
use std::path::Path;
use tempfile::TempDir;

/// It is removed when this is dropped.
pub struct Scratch {
    _in_use: File,
    folder: TempDir,
}

/// What stands for a folder in a lock. Windows cannot lock the folder itself.
fn lock_file(folder: &Path) -> io::Result<File> {
    File::options()
        .create(true)
        .write(true)
        .truncate(false)
        .open(folder.join("lock"))
}

impl Scratch {
    pub fn new() -> io::Result<Self> {
        Self::among(&folders::cache().join("captures"))
    }

    /// It also removes the folders of captures that were killed, which may be large.
    fn among(all: &Path) -> io::Result<Self> {
        fs::create_dir_all(all)?;
        let alone = lock_file(all)?;
        // Where nothing can be locked, nothing is removed either.
        let _ = alone.lock();
        for other in fs::read_dir(all)?.flatten().map(|entry| entry.path()) {
            if lock_file(&other).is_ok_and(|file| file.try_lock().is_ok()) {
                let _ = fs::remove_dir_all(other);
            }
        }
        let folder = tempfile::tempdir_in(all)?;
        let in_use = lock_file(folder.path())?;
        let _ = in_use.lock();
        // A process that another thread is starting may share the descriptor, and would keep the lock.
        let _ = alone.unlock();
        Ok(Self {
            folder,
            _in_use: in_use,
        })
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }
}

#[test]
fn only_abandoned_folders_are_removed() {
    let all = tempfile::tempdir().unwrap();
    let running = Scratch::among(all.path()).unwrap();
    let abandoned = all.path().join("abandoned");
    fs::create_dir(&abandoned).unwrap();
    let _next = Scratch::among(all.path()).unwrap();
    assert!(running.path().exists() && !abandoned.exists());
}
