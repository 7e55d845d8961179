//! Small results that are slow to get and safe to lose.

use crate::data::prune;
use crate::model::{Key, folders, limits};
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::fs;
use std::path::PathBuf;

fn path(kind: &str, key: Key) -> PathBuf {
    folders::cache().join(kind).join(format!(
        "{}.json",
        Key::of(&(key, crate::protocol::VERSION))
    ))
}

/// A torn or outdated entry does not parse, and so counts as missing.
pub fn get<T: DeserializeOwned>(kind: &str, key: Key) -> Option<T> {
    serde_json::from_slice(&fs::read(path(kind, key)).ok()?).ok()
}

pub fn put(kind: &str, key: Key, value: &impl Serialize) {
    let folder = folders::cache().join(kind);
    if let (Ok(()), Ok(text)) = (fs::create_dir_all(&folder), serde_json::to_vec(value)) {
        let _ = fs::write(path(kind, key), text);
        prune(&folder, limits::CACHED_BUILDS, limits::CACHE_BYTES / 16);
    }
}
