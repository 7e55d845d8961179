//! Comparing paths as this system's file systems usually do.

use std::path::{Path, PathBuf};

const IGNORES_CASE: bool = cfg!(any(windows, target_os = "macos"));

/// The same for two spellings of one name, whether or not its file exists. It is only for comparing.
pub fn comparable(path: impl AsRef<Path>) -> PathBuf {
    match path.as_ref().to_str() {
        Some(text) if IGNORES_CASE => text.to_lowercase().into(),
        _ => path.as_ref().into(),
    }
}

/// What follows `folder` in `path`, as `path` spells it.
pub fn within(path: &Path, folder: &Path) -> Option<PathBuf> {
    let is_inside = comparable(path).starts_with(comparable(folder));
    is_inside.then(|| {
        path.components()
            .skip(folder.components().count())
            .collect()
    })
}

#[test]
fn letter_case_counts_only_where_the_system_minds_it() {
    let inside = |path: &str| within(path.as_ref(), "/w/Proj".as_ref());
    assert_eq!(inside("/w/Proj/Data/a.png"), Some("Data/a.png".into()));
    assert_eq!(inside("/W/proj/a.png").is_some(), IGNORES_CASE);
    assert_eq!(inside("/w/Project/a.png"), None);
}
