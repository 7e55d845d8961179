//! A file's bytes, which stay on disk for as long as they can.

use super::array::reserve;
use super::atomic::io_error;
use super::contents::HEAD_BYTES;
use crate::model::{Error, Result};
use std::fs::File;
use std::io::{BufRead, BufReader, Cursor, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

pub trait BufReadSeek: BufRead + Seek {}

impl<T: BufRead + Seek> BufReadSeek for T {}

/// Bytes that are in memory, or are left on disk until they are sent.
#[derive(Debug)]
pub enum FileBytes {
    Memory(Vec<u8>),
    Disk {
        path: PathBuf,
        offset: u64,
        len: u64,
    },
}

impl FileBytes {
    pub fn file(path: &Path) -> Result<Self> {
        let meta = std::fs::metadata(path).map_err(|error| io_error("read", path, &error))?;
        if !meta.is_file() {
            let message = format!("{} is not a regular file", path.display());
            return Err(Error::input(message).help("name a data file"));
        }
        Ok(Self::Disk {
            path: path.into(),
            offset: 0,
            len: meta.len(),
        })
    }

    pub fn len(&self) -> u64 {
        match self {
            Self::Memory(bytes) => bytes.len() as u64,
            Self::Disk { len, .. } => *len,
        }
    }

    pub(super) fn reader(&self) -> Result<Box<dyn BufReadSeek + '_>> {
        match self {
            Self::Memory(bytes) => Ok(Box::new(Cursor::new(bytes))),
            Self::Disk { path, offset, .. } => {
                let failed = |error| io_error("read", path, &error);
                let mut file = File::open(path).map_err(failed)?;
                file.seek(SeekFrom::Start(*offset)).map_err(failed)?;
                Ok(Box::new(BufReader::new(file)))
            }
        }
    }

    /// The `len` bytes from `start`.
    pub(super) fn slice(self, start: u64, len: u64) -> Self {
        match self {
            Self::Memory(mut bytes) => {
                bytes.truncate((start + len) as usize);
                bytes.drain(..start as usize);
                Self::Memory(bytes)
            }
            Self::Disk { path, offset, .. } => Self::Disk {
                path,
                offset: offset + start,
                len,
            },
        }
    }

    /// Enough of the start to tell what the file is.
    pub(super) fn head(&self) -> Result<Vec<u8>> {
        self.read_start(self.len().min(HEAD_BYTES as u64))
    }

    pub(super) fn into_bytes(self) -> Result<Vec<u8>> {
        match self {
            Self::Memory(bytes) => Ok(bytes),
            Self::Disk { len, .. } => self.read_start(len),
        }
    }

    fn read_start(&self, len: u64) -> Result<Vec<u8>> {
        let mut bytes = reserve(len as usize)?;
        self.reader()?
            .take(len)
            .read_to_end(&mut bytes)
            .map_err(|error| Error::input(error.to_string()))?;
        if (bytes.len() as u64) < len {
            return Err(Error::input("the file shrank while it was read")
                .help("run again once it is written"));
        }
        Ok(bytes)
    }
}
