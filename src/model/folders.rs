//! Where clpad keeps its own files, by each system's convention.

use std::path::{Path, PathBuf};

fn folder(pick: fn(&directories::ProjectDirs) -> &Path) -> PathBuf {
    let known = directories::ProjectDirs::from("", "", "clpad");
    known.map_or_else(
        || std::env::temp_dir().join("clpad"),
        |known| pick(&known).into(),
    )
}

/// What can be made again.
pub fn cache() -> PathBuf {
    folder(directories::ProjectDirs::cache_dir)
}

pub fn settings() -> PathBuf {
    folder(directories::ProjectDirs::config_dir)
}

/// What cannot be made again, or only slowly: unsaved text and tuning results.
pub fn state() -> PathBuf {
    folder(directories::ProjectDirs::data_local_dir)
}
