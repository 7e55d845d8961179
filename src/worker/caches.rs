//! What a worker leaves on its machine's disk, and keeping each within its limit.

use super::system;
use crate::data::{prune, prune_paths};
use crate::model::{Key, KeyMaker, Program, folders, limits};
use atomic_write_file::AtomicWriteFile;
use std::fs::{self, File};
use std::io::{self, Seek, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

/// The oldest are pruned first, so what is used again is made new.
fn renew(path: &Path) {
    let _ = filetime::set_file_mtime(path, filetime::FileTime::now());
}

pub fn sources_folder() -> PathBuf {
    folders::cache().join("sources")
}

/// Writes a build's files into a folder named by their hash, unless they are there.
pub fn write_sources(files: &[Arc<str>], keys: &[Key]) -> io::Result<PathBuf> {
    let folder = sources_folder().join(Key::of(&keys).to_string());
    let is_new = !folder.is_dir();
    system::create_private_folder(&folder)?;
    for (at, text) in files.iter().enumerate() {
        let path = folder.join(Program::file_name(at));
        // Every writer of this path writes the same bytes, so without truncation none can harm another's build, and
        // no draft is left by one that is killed.
        if !fs::read(&path).is_ok_and(|bytes| bytes == text.as_bytes()) {
            let mut file = File::options()
                .write(true)
                .create(true)
                .truncate(false)
                .open(path)?;
            file.write_all(text.as_bytes())?;
            file.set_len(text.len() as u64)?;
        }
    }
    renew(&folder);
    if is_new {
        std::thread::spawn(|| {
            prune(
                &sources_folder(),
                limits::CACHED_BUILDS,
                limits::CACHE_BYTES,
            );
            prune_pocl();
        });
    }
    Ok(folder)
}

/// PoCL keeps every build for ever, and an editor makes thousands. So they go where clpad may prune them.
pub fn adopt_pocl_cache() {
    let folder = folders::cache().join("pocl");
    if std::env::var_os("POCL_CACHE_DIR").is_none()
        && system::create_private_folder(&folder).is_ok()
    {
        system::set_env("POCL_CACHE_DIR", folder);
    }
}

/// Its builds are two folders down, and it leaves an empty file at the top each time it starts.
fn prune_pocl() {
    const EVERY: Duration = Duration::from_secs(300);
    let (folder, stamp) = (
        folders::cache().join("pocl"),
        folders::cache().join("pocl-pruned"),
    );
    let is_recent = |path: &Path| {
        path.metadata()
            .and_then(|meta| meta.modified())
            .is_ok_and(|at| at.elapsed().is_ok_and(|age| age < EVERY))
    };
    if is_recent(&stamp) {
        return;
    }
    let entries = |folder: &Path| {
        fs::read_dir(folder)
            .into_iter()
            .flatten()
            .flatten()
            .map(|entry| entry.path())
    };
    for left in entries(&folder).filter(|path| path.is_file() && !is_recent(path)) {
        let _ = fs::remove_file(left);
    }
    prune_paths(
        entries(&folder).flat_map(|group| entries(&group)),
        limits::CACHED_FILES,
        limits::CACHE_BYTES,
    );
    let _ = File::create(&stamp);
    renew(&stamp);
}

fn received_folder() -> PathBuf {
    folders::cache().join("received")
}

/// What came over the network before with this hash. It is checked, since a disk is no more trusted than a link.
pub fn received(hash: Key) -> Option<File> {
    let path = received_folder().join(hash.to_string());
    let (mut file, mut maker) = (File::open(&path).ok()?, KeyMaker::default());
    maker.add_all(&file).and_then(|()| file.rewind()).ok()?;
    renew(&path);
    (maker.finish() == hash).then_some(file)
}

/// Keeps what comes over the network, so that it need not come again. Failing to is no error.
pub struct Receipt(Option<AtomicWriteFile>);

impl Receipt {
    pub fn new(hash: Key, bytes: usize) -> Self {
        let open = || {
            system::create_private_folder(&received_folder())?;
            AtomicWriteFile::open(received_folder().join(hash.to_string()))
        };
        Self(
            (bytes as u64 <= limits::RECEIVED_BYTES)
                .then(open)
                .and_then(Result::ok),
        )
    }

    pub fn add(&mut self, bytes: &[u8]) {
        self.0.take_if(|file| file.write_all(bytes).is_err());
    }

    pub fn keep(self) {
        if self.0.is_some_and(|file| file.commit().is_ok()) {
            prune(
                &received_folder(),
                limits::CACHED_FILES,
                limits::RECEIVED_BYTES,
            );
        }
    }
}
