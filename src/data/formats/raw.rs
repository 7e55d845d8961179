//! Bare little-endian elements, with nothing to say what they are.

use super::codec::{FileCodec, FileFormat, FileToSave, ReadRegion};
use crate::data::array::chunks;
use crate::data::atomic::write_atomic;
use crate::data::file::{DataFile, ReadOptions};
use crate::data::file_bytes::FileBytes;
use crate::data::mapping::Mapping;
use crate::model::{Layout, Result};
use std::io::{self, Write};

pub struct RawCodec;

impl FileCodec for RawCodec {
    fn format(&self) -> FileFormat {
        FileFormat::Raw
    }

    fn recognises(&self, _head: &[u8]) -> bool {
        true
    }

    fn read(&self, body: FileBytes, _options: &ReadOptions) -> Result<DataFile> {
        Ok(DataFile::Raw(body))
    }

    fn save(&self, file: &FileToSave<'_>, read: ReadRegion<'_>) -> Result<()> {
        write_atomic(file.path, |out| write_elements(out, file.layout, read))
    }
}

/// Writes every element, with 3-vectors packed. The outer error is the device's, and the inner one the disk's.
pub fn write_elements(
    out: &mut dyn Write,
    layout: &Layout,
    read: ReadRegion<'_>,
) -> Result<io::Result<()>> {
    for run in chunks(layout.len(), layout.elem.size()) {
        let mut bytes = read(run)?;
        if let Some((scalar, 3)) = layout.elem.vector() {
            bytes = Mapping::strip(scalar, 3)
                .apply(&bytes)
                .expect("a copy cannot fail");
        }
        if let Err(error) = out.write_all(&bytes) {
            return Ok(Err(error));
        }
    }
    Ok(Ok(()))
}
