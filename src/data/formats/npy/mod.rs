//! NumPy's `.npy`: a header that is a Python dictionary, and then the elements.

mod descr;
mod dtype;
mod header;
mod literal;

pub use header::{NPY_SIGNATURE, NpyHeader, damaged};

use super::codec::{FileCodec, FileFormat, FileToSave, ReadRegion};
use super::raw::write_elements;
use crate::data::atomic::write_atomic;
use crate::data::file::{DataFile, ReadOptions};
use crate::data::file_bytes::FileBytes;
use crate::model::{Layout, Result};
use std::io::{self, Write};

pub struct NpyCodec;

impl FileCodec for NpyCodec {
    fn format(&self) -> FileFormat {
        FileFormat::Npy
    }

    fn recognises(&self, head: &[u8]) -> bool {
        head.starts_with(NPY_SIGNATURE)
    }

    fn read(&self, body: FileBytes, _options: &ReadOptions) -> Result<DataFile> {
        let header = NpyHeader::read(&mut body.reader()?, body.len())?;
        let elements = body.slice(header.size_bytes, header.layout.size_bytes() as u64);
        header.into_file(elements)
    }

    fn check(&self, file: &FileToSave<'_>) -> Result<()> {
        let header = header::encode(file.layout);
        match NpyHeader::read(&mut &header[..], u64::MAX) {
            Ok(_) => Ok(()),
            Err(error) => Err(error
                .context("it would not load again")
                .help("save it as .bin")),
        }
    }

    fn save(&self, file: &FileToSave<'_>, read: ReadRegion<'_>) -> Result<()> {
        write_atomic(file.path, |out| write_array(out, file.layout, read))
    }
}

/// The outer error is the device's, and the inner one the disk's.
pub fn write_array(
    out: &mut dyn Write,
    layout: &Layout,
    read: ReadRegion<'_>,
) -> Result<io::Result<()>> {
    match out.write_all(&header::encode(layout)) {
        Ok(()) => write_elements(out, layout, read),
        failed => Ok(failed),
    }
}
