//! CSV and its relatives. The reading of their rows is in `data::table`.

use super::codec::{FileCodec, FileFormat, FileToSave, ReadRegion};
use crate::data::array::chunks;
use crate::data::atomic::write_atomic;
use crate::data::contents::is_text;
use crate::data::file::{DataFile, ReadOptions};
use crate::data::file_bytes::FileBytes;
use crate::data::table::{CsvTable, text_cell};
use crate::model::{Column, Error, Layout, Result, limits, units};
use std::io::{self, Write};

pub struct TextCodec {
    /// For saving. A file that is loaded may have any.
    pub separator: u8,
}

impl FileCodec for TextCodec {
    fn format(&self) -> FileFormat {
        FileFormat::Text(self.separator)
    }

    fn recognises(&self, head: &[u8]) -> bool {
        is_text(head)
    }

    fn check_size(&self, file_bytes: u64) -> Result<()> {
        let limit = limits::TEXT_DATA_BYTES as u64;
        if file_bytes > limit {
            let message = format!(
                "the text is larger than the limit of {}",
                units::bytes(limit)
            );
            return Err(Error::input(message).help("save it as .npy"));
        }
        Ok(())
    }

    fn read(&self, body: FileBytes, options: &ReadOptions) -> Result<DataFile> {
        let text = encoding_rs::UTF_8
            .decode(&body.into_bytes()?)
            .0
            .into_owned();
        Ok(DataFile::Table(CsvTable::new(text, options.decimal)))
    }

    fn save(&self, file: &FileToSave<'_>, read: ReadRegion<'_>) -> Result<()> {
        write_atomic(file.path, |out| self.write(out, file.layout, read))
    }
}

impl TextCodec {
    /// A row for each vector or struct, or for each run of the last axis of scalars. Structs get a header.
    fn write(
        &self,
        out: &mut dyn Write,
        layout: &Layout,
        read: ReadRegion<'_>,
    ) -> Result<io::Result<()>> {
        let columns = layout.elem.columns();
        let size = layout.elem.size();
        let elements_per_row = match (layout.elem.vector(), &layout.shape[..]) {
            (Some((_, 1)), [_, .., last]) => *last,
            _ => 1,
        };
        let mut text = Vec::new();
        if layout.elem.vector().is_none() {
            self.write_header(&columns, &mut text);
        }
        for run in chunks(layout.len(), size) {
            for (element, index) in read(run)?.chunks_exact(size).zip(run.first..) {
                for column in &columns {
                    let value = column.scalar.read(&element[column.offset..]);
                    text.extend(column.scalar.text(value).bytes());
                    text.push(self.separator);
                }
                if (index + 1) % elements_per_row == 0 {
                    text.pop();
                    text.push(b'\n');
                }
            }
            if let Err(error) = out.write_all(&text) {
                return Ok(Err(error));
            }
            text.clear();
        }
        Ok(Ok(()))
    }

    fn write_header(&self, columns: &[Column], text: &mut Vec<u8>) {
        // A spreadsheet may split at any separator, and run what follows it in a name as a formula.
        let holds_separator = |column: &Column| column.name.contains([',', ';', '|', '\t', ' ']);
        let quoting = if columns.iter().any(holds_separator) {
            csv::QuoteStyle::Always
        } else {
            csv::QuoteStyle::Necessary
        };
        let names = columns
            .iter()
            .map(|column| text_cell(&column.name).into_owned());
        csv::WriterBuilder::new()
            .delimiter(self.separator)
            .quote_style(quoting)
            .from_writer(text)
            .write_record(names)
            .expect("writing to memory cannot fail");
    }
}
