//! Unsaved text, kept on disk so that it outlives a killed window.
//!
//! Each window holds a lock beside its backup. A backup whose lock is free was left behind.

use super::document::Document;
use super::files::is_builtin;
use crate::data::write_bytes;
use crate::model::{Error, Key, Result, TextId};
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

/// This is a stored form: fields may be added with a default, and never changed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Backup {
    format: u32,
    /// Paths are absolute or built in.
    pub target: PathBuf,
    texts: Vec<(PathBuf, String)>,
    /// For each text, a hash of the file that it is an edit of.
    #[serde(default)]
    bases: Vec<String>,
    #[serde(default)]
    generated_project: Option<String>,
}

/// One document's unsaved text.
#[derive(Clone, Debug)]
pub struct BackedUpText {
    pub id: TextId,
    pub text: String,
    pub base: Option<String>,
}

fn absolute(path: &Path) -> PathBuf {
    if is_builtin(path) {
        return path.into();
    }
    std::path::absolute(path).unwrap_or(path.into())
}

impl Backup {
    /// `None` where nothing is edited.
    pub fn of<'a>(target: &Path, edited: impl Iterator<Item = &'a Document>) -> Option<Self> {
        let mut backup = Self {
            format: 1,
            target: absolute(target),
            texts: Vec::new(),
            bases: Vec::new(),
            generated_project: None,
        };
        for document in edited {
            match &document.id {
                TextId::File(path) => {
                    backup.texts.push((absolute(path), document.text().into()));
                    backup.bases.push(document.base());
                }
                TextId::GeneratedProject => backup.generated_project = Some(document.text().into()),
            }
        }
        let has_text = !backup.texts.is_empty() || backup.generated_project.is_some();
        has_text.then_some(backup)
    }

    pub fn texts(&self) -> Vec<BackedUpText> {
        // Backups without `generated_project` list that text under this name.
        let mut generated_name = self.target.clone().into_os_string();
        generated_name.push(" (project)");
        let files = self
            .texts
            .iter()
            .enumerate()
            .map(|(at, (path, text))| BackedUpText {
                id: if *path == generated_name {
                    TextId::GeneratedProject
                } else {
                    TextId::File(path.clone())
                },
                text: text.clone(),
                base: self.bases.get(at).cloned(),
            });
        let generated = self.generated_project.clone().map(|text| BackedUpText {
            id: TextId::GeneratedProject,
            text,
            base: None,
        });
        files.chain(generated).collect()
    }
}

/// A backup that a window left behind. No other window offers it while this exists.
#[derive(Debug)]
pub struct AbandonedBackup {
    pub backup: Backup,
    file: PathBuf,
    _lock: File,
}

impl AbandonedBackup {
    /// Also removes the locks that have no backup.
    pub fn find(folder: &Path) -> Option<Self> {
        let paths = fs::read_dir(folder)
            .ok()?
            .flatten()
            .map(|entry| entry.path());
        let lock_paths: BTreeSet<PathBuf> = paths
            .filter(|path| {
                path.extension()
                    .is_some_and(|end| end == "json" || end == "lock")
            })
            .map(|path| path.with_extension("lock"))
            .collect();
        lock_paths
            .iter()
            .filter_map(|lock_path| Self::claim(lock_path))
            .fold(None, |_, found| Some(found))
    }

    /// The one that a certain window left.
    pub fn at(file: &Path) -> Option<Self> {
        Self::claim(&file.with_extension("lock"))
    }

    fn claim(lock_path: &Path) -> Option<Self> {
        // NFS locks only what is open for writing, and Windows nothing that is open only for appending.
        let lock = File::options()
            .read(true)
            .append(true)
            .create(true)
            .open(lock_path)
            .ok()?;
        // Where there are no locks at all, the text is offered.
        if matches!(lock.try_lock(), Err(fs::TryLockError::WouldBlock)) {
            return None;
        }
        let file = lock_path.with_extension("json");
        if !file.exists() {
            let _ = fs::remove_file(lock_path);
            return None;
        }
        let backup = serde_json::from_slice(&fs::read(&file).ok()?).ok()?;
        Some(Self {
            backup,
            file,
            _lock: lock,
        })
    }

    pub fn discard(self) {
        if fs::remove_file(&self.file).is_ok() {
            let _ = fs::remove_file(self.file.with_extension("lock"));
        }
    }
}

/// Closing alone is not enough while another thread starts a process, which briefly shares every descriptor.
pub(super) fn release(lock: File) {
    let _ = lock.unlock();
}

/// One window's backup. Writing waits for the disk, so this belongs on a thread that may wait.
pub struct BackupWriter {
    file: PathBuf,
    lock: Option<File>,
}

impl BackupWriter {
    pub fn new(folder: &Path) -> Self {
        let name = Key::of(&(std::process::id(), SystemTime::now()));
        Self {
            file: folder.join(format!("{name}.json")),
            lock: None,
        }
    }

    pub fn file(&self) -> &Path {
        &self.file
    }

    /// `None` removes the backup.
    pub fn write(&mut self, backup: Option<&Backup>) -> Result<()> {
        let Some(backup) = backup else {
            let _ = fs::remove_file(&self.file);
            return Ok(());
        };
        if self.lock.is_none() {
            self.lock = self.take_lock().ok();
        }
        serde_json::to_vec(backup)
            .map_err(|why| Error::input(why.to_string()))
            .and_then(|text| write_bytes(&self.file, &text))
            .map_err(|error| error.context("unsaved text is not being backed up"))
    }

    pub fn unlock(&mut self) {
        if let Some(lock) = self.lock.take() {
            release(lock);
        }
    }

    fn take_lock(&self) -> std::io::Result<File> {
        fs::create_dir_all(self.file.with_file_name(""))?;
        let lock = File::create(self.file.with_extension("lock"))?;
        lock.lock()?;
        Ok(lock)
    }
}

impl Drop for BackupWriter {
    fn drop(&mut self) {
        if !self.file.exists() {
            let _ = fs::remove_file(self.file.with_extension("lock"));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_of_format_1_is_offered_once_its_window_is_gone() {
        let folder = tempfile::tempdir().unwrap();
        let frozen = include_bytes!("../../tests/frozen/unsaved-1.json");
        fs::write(folder.path().join("a.json"), frozen).unwrap();
        let lock = File::create(folder.path().join("a.lock")).unwrap();
        lock.lock().unwrap();
        assert!(AbandonedBackup::find(folder.path()).is_none());

        release(lock);
        fs::remove_file(folder.path().join("a.lock")).unwrap();
        let abandoned = AbandonedBackup::find(folder.path()).unwrap();
        assert_eq!(abandoned.backup.texts()[0].text, "// mine\n");
        abandoned.discard();
        assert_eq!(folder.path().read_dir().unwrap().count(), 0);
    }

    #[test]
    fn a_generated_project_that_was_listed_as_a_file_is_restored() {
        let stored = r#"{"format":1,"target":"/a/k.cl","texts":[["/a/k.cl (project)","mine"]]}"#;
        let texts = serde_json::from_str::<Backup>(stored).unwrap().texts();
        assert_eq!(texts[0].id, TextId::GeneratedProject);
        assert_eq!(texts[0].text, "mine");
    }

    #[test]
    fn an_edited_generated_project_outlives_its_window() {
        let folder = tempfile::tempdir().unwrap();
        let mut document = Document::generated_project("");
        document.set_text("mine");
        let backup = Backup::of("k.cl".as_ref(), [&document].into_iter());
        BackupWriter::new(folder.path())
            .write(backup.as_ref())
            .unwrap();
        let found = AbandonedBackup::find(folder.path()).unwrap();
        assert_eq!(Some(&found.backup), backup.as_ref());
        assert_eq!(found.backup.texts()[0].id, TextId::GeneratedProject);
    }
}
