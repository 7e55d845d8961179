//! Remembering code that crashed, so that it is not run again unasked. The mark is made before new code first runs
//! and removed when it has, so it also stays when a kernel takes the whole machine down.

use super::{DeviceRef, Prepared};
use crate::data::prune;
use crate::model::{Key, limits};
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

/// A file that holds why the code ended. It is empty during the first run, and locked while that goes on.
pub struct Mark {
    path: PathBuf,
    lock: Option<File>,
}

impl Mark {
    pub fn of(state_folder: &Path, prepared: &Prepared, device: &DeviceRef) -> Self {
        let key = Key::of(&(
            prepared.source_key(),
            &*prepared.text,
            prepared.params.text(),
            device.key(),
        ));
        Self {
            path: state_folder.join("crashed").join(key.to_string()),
            lock: None,
        }
    }

    /// What happened last time, unless it went well or still goes on in another window.
    pub fn reason(&self) -> Option<String> {
        let file = File::open(&self.path).ok()?;
        if matches!(file.try_lock_shared(), Err(fs::TryLockError::WouldBlock)) {
            return None;
        }
        // By its path, since its owner may have removed or replaced it just before letting go.
        let reason = fs::read_to_string(&self.path).ok()?;
        Some(if reason.is_empty() {
            "clpad ended while it ran".into()
        } else {
            reason
        })
    }

    pub fn begin_trial(mut self) -> Self {
        // On a file system without locks, the mark alone must do.
        self.lock = self.replace(|file| Ok(_ = file.try_lock())).ok();
        self
    }

    pub fn set(self, reason: &str) {
        let _ = self.replace(|mut file| file.write_all(reason.as_bytes()));
    }

    pub fn clear(self) {
        let _ = fs::remove_file(&self.path);
    }

    /// No reader sees the file before it is ready. It does not wait for the disk, since every edit comes this way.
    fn replace(&self, prepare: impl FnOnce(&File) -> io::Result<()>) -> io::Result<File> {
        let folder = self.path.parent().expect("joined in `of`");
        fs::create_dir_all(folder)?;
        prune(folder, limits::CACHED_BUILDS, limits::CACHE_BYTES);
        let draft = tempfile::NamedTempFile::new_in(folder)?;
        prepare(draft.as_file())?;
        Ok(draft.persist(&self.path)?)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_first_run_counts_against_code_only_once_its_window_is_gone() {
        let folder = tempfile::tempdir().unwrap();
        let mark = || Mark {
            path: folder.path().join("crashed/key"),
            lock: None,
        };
        let trial = mark().begin_trial();
        assert_eq!(mark().reason(), None);
        trial.lock.unwrap().unlock().unwrap();
        assert_eq!(mark().reason().unwrap(), "clpad ended while it ran");

        let (one, other) = (mark().begin_trial(), mark().begin_trial());
        one.set("it hung");
        assert_eq!(mark().reason().unwrap(), "it hung");
        other.clear();
        assert_eq!(
            (
                mark().reason(),
                folder.path().join("crashed").read_dir().unwrap().count()
            ),
            (None, 0)
        );
    }
}
