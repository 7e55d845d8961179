//! Keeping caches within their limits.

use std::fs;
use std::path::Path;
use std::time::SystemTime;

fn size(path: &Path) -> u64 {
    match fs::read_dir(path) {
        Ok(entries) => entries.flatten().map(|entry| size(&entry.path())).sum(),
        Err(_) => fs::metadata(path).map_or(0, |meta| meta.len()),
    }
}

/// Removes the oldest entries of `folder` until at most `most` entries and `most_bytes` are left.
pub fn prune(folder: &Path, most: usize, most_bytes: u64) {
    let dated = |entry: fs::DirEntry| {
        (entry.metadata().and_then(|meta| meta.modified()).unwrap_or(SystemTime::UNIX_EPOCH), entry.path())
    };
    let mut entries: Vec<_> = fs::read_dir(folder).into_iter().flatten().flatten().map(dated).collect();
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
