//! Holding a project's files as they were first read, for work that reads them many times while the user edits.

use super::system;
use crate::model::{Error, Key, Result};
use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

/// Text is kept. Data may be larger than memory, so a change to it is only noticed.
#[derive(Debug, Default)]
pub struct Pins {
    texts: Mutex<HashMap<PathBuf, Option<Arc<str>>>>,
    stamps: Mutex<BTreeMap<PathBuf, Option<String>>>,
}

impl Pins {
    pub fn text(
        &self,
        path: &Path,
        read: impl FnOnce() -> Result<Option<Arc<str>>>,
    ) -> Result<Option<Arc<str>>> {
        let mut texts = self.texts.lock().expect("no holder panics");
        if !texts.contains_key(path) {
            texts.insert(path.into(), read()?);
        }
        Ok(texts[path].clone())
    }

    pub fn text_paths(&self) -> Vec<PathBuf> {
        self.texts
            .lock()
            .expect("no holder panics")
            .keys()
            .cloned()
            .collect()
    }

    pub fn data_key(&self) -> Key {
        let stamps = self.stamps.lock().expect("no holder panics");
        Key::of(
            &stamps
                .iter()
                .map(|(path, stamp)| (path.to_string_lossy(), stamp))
                .collect::<Vec<_>>(),
        )
    }

    pub fn note_data(&self, path: &Path) {
        self.stamps
            .lock()
            .expect("no holder panics")
            .entry(path.into())
            .or_insert_with(|| system::stamp(path));
    }

    pub fn check_data(&self) -> Result<()> {
        let stamps = self.stamps.lock().expect("no holder panics");
        let Some((path, _)) = stamps
            .iter()
            .find(|(path, stamp)| system::stamp(path) != **stamp)
        else {
            return Ok(());
        };
        Err(Error::input(format!(
            "{} changed while it was in use, so the runs cannot be compared",
            path.display()
        ))
        .help("start again"))
    }
}
