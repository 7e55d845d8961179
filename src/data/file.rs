//! What a data file holds, before anything is known of the resource that it will fill.

use super::array::Array;
use super::file_bytes::FileBytes;
use super::picture::PictureInfo;
use super::table::{CsvTable, DecimalMark};
use crate::model::Layout;

/// What a project may say about how to read a file.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, serde::Serialize)]
pub struct ReadOptions {
    /// Which array of an `.npz`.
    pub array: Option<String>,
    /// The array to take from an `.npz` of several when none is named.
    pub resource: String,
    pub decimal: Option<DecimalMark>,
    /// `Some(true)` for raw bytes and `Some(false)` for text, whatever the extension.
    pub raw: Option<bool>,
}

#[derive(Debug)]
pub enum DataFile {
    /// Little-endian and in C order. A complex number is a 2-vector.
    Array(Layout, FileBytes),
    /// Scalars of shape `[height, width, channels]` or `[pages, height, width, channels]`. The one to four channels
    /// are grey, grey and alpha, RGB, or RGBA.
    Picture(Array, PictureInfo),
    Table(CsvTable),
    Raw(FileBytes),
}

impl DataFile {
    /// How many axes the data has. A picture's channels are not one of them.
    pub fn axes(&self) -> usize {
        match self {
            Self::Array(layout, _) => layout.shape.len(),
            Self::Picture(picture, _) => picture.layout.shape.len() - 1,
            Self::Table(table) => table.shape().len(),
            Self::Raw(_) => 1,
        }
    }
}
