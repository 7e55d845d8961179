//! Remembering code that crashed, so that it is not run again unasked. The mark is made before new code first runs
//! and removed when it has, so it also stays when a kernel takes the whole machine down.

use super::{DeviceRef, Prepared};
use crate::data::prune;
use crate::model::{Key, folders, limits};
use std::fs;
use std::path::PathBuf;

#[derive(PartialEq)]
pub struct Mark(PathBuf);

impl Mark {
    pub fn of(prepared: &Prepared, device: &DeviceRef) -> Self {
        let key = Key::of(&(prepared.source_key(), &*prepared.text, prepared.params.text(), device.key()));
        Self(folders::state().join("crashed").join(key.to_string()))
    }

    /// What happened last time, if it is marked.
    pub fn reason(&self) -> Option<String> {
        fs::read_to_string(&self.0).ok()
    }

    pub fn set(&self, reason: &str) {
        if let Some(folder) = self.0.parent() {
            let _ = fs::create_dir_all(folder).and_then(|()| fs::write(&self.0, reason));
            prune(folder, limits::CACHED_BUILDS, limits::CACHE_BYTES);
        }
    }

    pub fn clear(&self) {
        let _ = fs::remove_file(&self.0);
    }
}
