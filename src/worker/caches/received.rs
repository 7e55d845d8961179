//! What a remote worker was sent before, so that it need not be sent again.

use super::folder::{self, renew};
use crate::data::prune;
use crate::model::{Key, KeyMaker, limits};
use crate::worker::system;
use atomic_write_file::AtomicWriteFile;
use std::fs::File;
use std::io::{Seek, Write};
use std::path::PathBuf;
use std::sync::LazyLock;

static FOLDER: LazyLock<PathBuf> = LazyLock::new(|| folder::part("received"));

/// What came over the network before with this hash. It is checked, since a disk is no more trusted than a link.
pub fn received(hash: Key) -> Option<File> {
    let path = FOLDER.join(hash.to_string());
    let mut file = File::open(&path).ok()?;
    let mut maker = KeyMaker::default();
    maker.add_all(&file).and_then(|()| file.rewind()).ok()?;
    renew(&path);
    (maker.finish() == hash).then_some(file)
}

/// Keeps what comes over the network, so that it need not come again. Failing to is no error.
pub struct Receipt(Option<AtomicWriteFile>);

impl Receipt {
    pub fn new(hash: Key, bytes: usize) -> Self {
        let open = || {
            system::create_private_folder(&FOLDER)?;
            AtomicWriteFile::open(FOLDER.join(hash.to_string()))
        };
        if bytes as u64 > limits::RECEIVED_BYTES {
            return Self(None);
        }
        Self(open().ok())
    }

    pub fn add(&mut self, bytes: &[u8]) {
        self.0.take_if(|file| file.write_all(bytes).is_err());
    }

    pub fn keep(self) {
        if self.0.is_some_and(|file| file.commit().is_ok()) {
            prune(&FOLDER, limits::CACHED_FILES, limits::RECEIVED_BYTES);
        }
    }
}
