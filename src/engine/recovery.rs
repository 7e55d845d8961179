//! Unsaved text, kept on disk so that it outlives a killed window. Each window holds a lock beside its file; a file
//! whose lock is free was left behind.

use crate::data::write_bytes;
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{Sender, channel};
use std::thread::JoinHandle;

/// This is a stored form: fields may be added with a default, and never changed. Paths are absolute or built in.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Unsaved {
    pub format: u32,
    pub target: PathBuf,
    pub texts: Vec<(PathBuf, String)>,
    /// For each text, a hash of the file that it is an edit of.
    #[serde(default)]
    pub bases: Vec<String>,
}

/// Unsaved text that a window left behind.
#[derive(Debug)]
pub struct Orphan {
    pub unsaved: Unsaved,
    file: PathBuf,
    _lock: File,
}

impl Orphan {
    pub fn find(folder: &Path) -> Option<Self> {
        let mut found = None;
        let paths = fs::read_dir(folder)
            .ok()?
            .flatten()
            .map(|entry| entry.path());
        let own = paths.filter(|path| {
            path.extension()
                .is_some_and(|end| end == "json" || end == "lock")
        });
        for lock_path in own
            .map(|path| path.with_extension("lock"))
            .collect::<BTreeSet<_>>()
        {
            // NFS locks only what is open for writing. Where there are no locks at all, the text is offered.
            let lock = File::options().append(true).create(true).open(&lock_path);
            let is_free =
                |lock: &File| !matches!(lock.try_lock(), Err(fs::TryLockError::WouldBlock));
            let Some(lock) = lock.ok().filter(is_free) else {
                continue;
            };
            let file = lock_path.with_extension("json");
            if !file.exists() {
                let _ = fs::remove_file(lock_path);
            } else if let Some(unsaved) = fs::read(&file)
                .ok()
                .and_then(|text| serde_json::from_slice::<Unsaved>(&text).ok())
            {
                found = Some(Self {
                    unsaved,
                    file,
                    _lock: lock,
                });
            }
        }
        found
    }

    pub fn discard(self) {
        let _ = fs::remove_file(&self.file)
            .and_then(|()| fs::remove_file(self.file.with_extension("lock")));
    }
}

type Update = (Option<Unsaved>, Option<Orphan>);

/// Writes on a thread of its own, since a safe write waits for the disk.
pub struct BackupWriter(Option<(Sender<Update>, JoinHandle<()>)>);

impl BackupWriter {
    pub fn new(folder: PathBuf, failed: impl Fn(crate::model::Error) + Send + 'static) -> Self {
        let (send, updates) = channel::<Update>();
        let thread = std::thread::spawn(move || {
            let name = crate::model::Key::of(&(std::process::id(), std::time::SystemTime::now()));
            let (file, lock_path, mut lock) = (
                folder.join(format!("{name}.json")),
                folder.join(format!("{name}.lock")),
                None,
            );
            for (unsaved, replaced) in updates {
                let Some(unsaved) = unsaved else {
                    let _ = fs::remove_file(&file);
                    replaced.into_iter().for_each(Orphan::discard);
                    continue;
                };
                if lock.is_none() {
                    lock = fs::create_dir_all(&folder)
                        .and_then(|()| File::create(&lock_path))
                        .ok()
                        .filter(|lock| lock.lock().is_ok());
                }
                let text = serde_json::to_vec(&unsaved)
                    .map_err(|why| crate::model::Error::input(why.to_string()));
                match text.and_then(|text| write_bytes(&file, &text)) {
                    Ok(()) => replaced.into_iter().for_each(Orphan::discard),
                    Err(error) => failed(error.context("unsaved text is not being backed up")),
                }
            }
            if !file.exists() {
                let _ = fs::remove_file(lock_path);
            }
        });
        Self(Some((send, thread)))
    }

    /// `replaces` is let go only once its text is safe here.
    pub fn keep(&self, unsaved: Option<Unsaved>, replaces: Option<Orphan>) {
        let _ = self
            .0
            .as_ref()
            .map(|(send, _)| send.send((unsaved, replaces)).is_ok());
    }
}

impl Drop for BackupWriter {
    fn drop(&mut self) {
        if let Some((send, thread)) = self.0.take() {
            drop(send);
            let _ = thread.join();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_of_format_1_is_offered_once_its_window_is_gone() {
        let folder = tempfile::tempdir().unwrap();
        fs::write(
            folder.path().join("a.json"),
            include_bytes!("../../tests/frozen/unsaved-1.json"),
        )
        .unwrap();
        let lock = File::create(folder.path().join("a.lock")).unwrap();
        lock.lock().unwrap();
        assert!(Orphan::find(folder.path()).is_none());
        lock.unlock().unwrap();
        fs::remove_file(folder.path().join("a.lock")).unwrap();
        let orphan = Orphan::find(folder.path()).unwrap();
        assert_eq!(orphan.unsaved.texts[0].1, "// mine\n");
        orphan.discard();
        assert_eq!(folder.path().read_dir().unwrap().count(), 0);
    }
}
