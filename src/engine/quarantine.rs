//! Remembering code that crashed, so that it is not run again unasked.
//!
//! New code is on trial until its first frame has run. Its mark is made before that frame and
//! removed after it, so the mark also stays when a kernel takes the whole machine down.

use super::device::DeviceRef;
use super::prepared::Prepared;
use crate::data::prune;
use crate::model::{Error, Key, limits};
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

pub struct Quarantine {
    state_folder: PathBuf,
    trial: Option<CrashMark>,
    /// Why the next code is not to be run unasked.
    hold: Option<&'static str>,
}

impl Quarantine {
    pub fn new(state_folder: PathBuf) -> Self {
        Self {
            state_folder,
            trial: None,
            hold: None,
        }
    }

    pub fn hold_next(&mut self, reason: &'static str) {
        self.hold = Some(reason);
    }

    pub fn forget_hold(&mut self) {
        self.hold = None;
    }

    /// How this code ended last time, unless it went well. Code that was to be held is marked now.
    pub fn last_failure(&mut self, prepared: &Prepared, device: &DeviceRef) -> Option<String> {
        let mark = CrashMark::of(&self.state_folder, prepared, device);
        let Some(reason) = self.hold.take() else {
            return mark.reason();
        };
        mark.set(reason);
        Some(reason.into())
    }

    pub fn begin_trial(&mut self, prepared: &Prepared, device: &DeviceRef) {
        self.trial = Some(CrashMark::of(&self.state_folder, prepared, device).begin_trial());
    }

    pub fn is_on_trial(&self) -> bool {
        self.trial.is_some()
    }

    /// Ends a trial with nothing held against the code.
    pub fn end_trial(&mut self) {
        if let Some(mark) = self.trial.take() {
            mark.clear();
        }
    }

    /// After a failure, marks the code on trial or else the `running` code, or clears its mark.
    pub fn record(&mut self, running: Option<(&Prepared, &DeviceRef)>, blame: Option<&Error>) {
        let running =
            running.map(|(prepared, device)| CrashMark::of(&self.state_folder, prepared, device));
        match (self.trial.take().or(running), blame) {
            (Some(mark), Some(error)) => mark.set(&error.to_string()),
            (Some(mark), None) => mark.clear(),
            (None, _) => {}
        }
    }
}

/// A file that holds why the code ended. During a trial it is empty and locked.
struct CrashMark {
    path: PathBuf,
    lock: Option<File>,
}

impl CrashMark {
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
        self.lock = self
            .replace(|file| {
                let _ = file.try_lock();
                Ok(())
            })
            .ok();
        self
    }

    pub fn set(mut self, reason: &str) {
        // Not every Windows file system replaces a file that is open.
        self.lock = None;
        let _ = self.replace(|mut file| file.write_all(reason.as_bytes()));
    }

    pub fn clear(self) {
        let _ = fs::remove_file(&self.path);
    }

    /// No reader sees the file before it is ready. Every edit comes this way, so it does not wait
    /// for the disk.
    fn replace(&self, prepare: impl FnOnce(&File) -> io::Result<()>) -> io::Result<File> {
        let folder = self.path.parent().expect("joined in `of`");
        fs::create_dir_all(folder)?;
        prune(folder, limits::CACHED_BUILDS, limits::CACHE_BYTES);
        let draft = tempfile::NamedTempFile::new_in(folder)?;
        prepare(draft.as_file())?;
        // On Windows, only the standard library's rename replaces a file that another window has open.
        let (file, path) = draft.keep()?;
        fs::rename(&path, &self.path).inspect_err(|_| drop(fs::remove_file(&path)))?;
        Ok(file)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_first_run_counts_against_code_only_once_its_window_is_gone() {
        let folder = tempfile::tempdir().unwrap();
        let mark = || CrashMark {
            path: folder.path().join("crashed/key"),
            lock: None,
        };
        let trial = mark().begin_trial();
        assert_eq!(mark().reason(), None);
        crate::engine::recovery::release(trial.lock.unwrap());
        assert_eq!(mark().reason().unwrap(), "clpad ended while it ran");

        let one = mark().begin_trial();
        let other = mark().begin_trial();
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
