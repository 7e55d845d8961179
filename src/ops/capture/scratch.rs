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
    folder: TempDir,
    _in_use: File,
}

impl Scratch {
    pub fn new() -> io::Result<Self> {
        Self::among(&folders::cache().join("captures"))
    }

    /// It also removes the folders of captures that were killed, which may be large.
    fn among(all: &Path) -> io::Result<Self> {
        fs::create_dir_all(all)?;
        let alone = File::open(all)?;
        // Where nothing can be locked, nothing is removed either.
        let _ = alone.lock();
        for other in fs::read_dir(all)?.flatten().map(|entry| entry.path()) {
            if File::open(&other).is_ok_and(|folder| folder.try_lock().is_ok()) {
                let _ = fs::remove_dir_all(other);
            }
        }
        let folder = tempfile::tempdir_in(all)?;
        let in_use = File::open(&folder)?;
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

#[cfg(all(test, target_os = "linux"))]
#[test]
fn only_abandoned_folders_are_removed() {
    let all = tempfile::tempdir().unwrap();
    let running = Scratch::among(all.path()).unwrap();
    let abandoned = all.path().join("abandoned");
    fs::create_dir(&abandoned).unwrap();
    let _next = Scratch::among(all.path()).unwrap();
    assert!(running.path().exists() && !abandoned.exists());
}
