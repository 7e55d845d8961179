//! Keeping caches within their limits.

use std::fs;
use std::path::{Path, PathBuf};

fn size(path: &Path) -> u64 {
    match fs::read_dir(path) {
        Ok(entries) => entries.flatten().map(|entry| size(&entry.path())).sum(),
        Err(_) => fs::metadata(path).map_or(0, |meta| meta.len()),
    }
}

/// Removes the oldest entries of `folder` until at most `most` entries and `most_bytes` are left.
pub fn prune(folder: &Path, most: usize, most_bytes: u64) {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    prune_paths(entries.map(|entry| entry.path()), most, most_bytes);
}

/// The same for any list of files and folders. The newest always stays.
pub fn prune_paths(paths: impl Iterator<Item = PathBuf>, most: usize, most_bytes: u64) {
    let dated = |path: PathBuf| (path.metadata().and_then(|meta| meta.modified()).ok(), path);
    let mut entries: Vec<_> = paths.map(dated).collect();
    entries.sort_by(|a, b| b.cmp(a));
    let mut bytes = 0;
    for (rank, (_, path)) in entries.iter().enumerate() {
        bytes += size(path);
        if rank > 0 && (rank >= most || bytes > most_bytes) {
            // Another process may have removed it first.
            let _ = fs::remove_dir_all(path).or_else(|_| fs::remove_file(path));
        }
    }
}

#[cfg(test)]
mod tests {
    use std::time::{Duration, SystemTime};

    #[test]
    fn the_oldest_go_first_by_count_and_by_size() {
        let folder = tempfile::tempdir().unwrap();
        for age in 0..5 {
            let file = std::fs::File::create(folder.path().join(age.to_string())).unwrap();
            file.set_len(10).unwrap();
            file.set_modified(SystemTime::now() - Duration::from_secs(100 * age))
                .unwrap();
        }
        let left = || {
            (0..5)
                .filter(|age| folder.path().join(age.to_string()).exists())
                .collect::<Vec<_>>()
        };
        super::prune(folder.path(), 4, 1000);
        assert_eq!(left(), [0, 1, 2, 3]);
        super::prune(folder.path(), 4, 25);
        assert_eq!(left(), [0, 1]);
    }
}
