//! What each file format provides.

use crate::data::file::{DataFile, ReadOptions};
use crate::data::file_bytes::FileBytes;
use crate::data::picture::BitDepth;
use crate::model::{Error, Layout, Region, Result};
use std::path::Path;

pub trait FileCodec {
    fn format(&self) -> FileFormat;

    /// Whether a file that starts with `head` can be of this format.
    fn recognises(&self, head: &[u8]) -> bool;

    /// Refuses a file that is too large for the format, before any of it is read.
    fn check_size(&self, _file_bytes: u64) -> Result<()> {
        Ok(())
    }

    fn read(&self, body: FileBytes, options: &ReadOptions) -> Result<DataFile>;

    /// The depths that may follow the path of a save.
    fn depths(&self) -> &'static [BitDepth] {
        &[]
    }

    /// Refuses, before anything runs, a resource that the format cannot hold or that would not load again.
    fn check(&self, _file: &FileToSave<'_>) -> Result<()> {
        Ok(())
    }

    /// Writes a file that has passed [`Self::check`], atomically.
    fn save(&self, file: &FileToSave<'_>, read: ReadRegion<'_>) -> Result<()>;
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum FileFormat {
    Npy,
    Npz,
    /// Text, with the separator that it is saved with.
    Text(u8),
    /// A picture, with its description: "a PNG picture".
    Picture(&'static str),
    Raw,
}

impl FileFormat {
    /// What a file of this format is, in words that follow "it is".
    pub fn description(self) -> &'static str {
        match self {
            Self::Npy => "a NumPy array",
            Self::Npz => "a NumPy archive",
            Self::Text(_) => "a table in text",
            Self::Picture(description) => description,
            Self::Raw => "a raw file",
        }
    }
}

/// Fetches part of the resource that is being saved.
pub type ReadRegion<'a> = &'a mut dyn FnMut(Region) -> Result<Vec<u8>>;

/// What becomes of the other arrays of an archive.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ExistingArrays {
    Keep,
    /// The result takes the place of an only array, so that the next run starts from it.
    ReplaceIfSole,
}

pub struct FileToSave<'a> {
    pub path: &'a Path,
    /// The resource's name, which an archive files it under.
    pub name: &'a str,
    pub existing: ExistingArrays,
    pub layout: &'a Layout,
    /// The depth that the user asked for, if any.
    pub depth: Option<BitDepth>,
}

impl FileToSave<'_> {
    /// Adds the file's name to an error.
    pub fn failed(&self, error: Error) -> Error {
        error.context(format_args!("cannot save {}", self.path.display()))
    }
}
