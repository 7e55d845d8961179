//! A file that has been fitted to a resource, and the streaming of its bytes.

use crate::data::array::{Array, chunks, reserve};
use crate::data::file::DataFile;
use crate::data::generate::write_sample;
use crate::data::mapping::Mapping;
use crate::data::table::NumberGrid;
use crate::model::{Error, Layout, Result, Scalar};
use std::io::Read;
use std::sync::Arc;

/// Takes a resource's bytes in order, a whole number of elements at a time.
type ByteSink<'a> = &'a mut dyn FnMut(&[u8]) -> Result<()>;

/// A file with the way to turn it into a resource's bytes.
#[derive(Clone, Debug)]
pub struct Fitted {
    pub layout: Layout,
    /// Something done to the data that its user should know.
    pub note: Option<String>,
    conversion: Conversion,
}

#[derive(Clone, Debug)]
enum Conversion {
    Bytes(Arc<DataFile>, Mapping),
    /// A table's numbers, and for each scalar of the element, which of the element's cells fills it.
    Cells(Arc<NumberGrid>, Vec<usize>),
    /// Each element is an array of this one's elements.
    Items(Box<Fitted>),
}

/// How the bytes of a binary file become a resource.
pub struct BinaryFit {
    pub layout: Layout,
    pub mapping: Mapping,
    pub notes: Vec<String>,
}

impl BinaryFit {
    pub fn of(self, file: &Arc<DataFile>) -> Fitted {
        Fitted {
            layout: self.layout,
            note: (!self.notes.is_empty()).then(|| self.notes.join("; ")),
            conversion: Conversion::Bytes(file.clone(), self.mapping),
        }
    }
}

impl Fitted {
    pub(super) fn from_cells(layout: Layout, grid: Arc<NumberGrid>, order: Vec<usize>) -> Self {
        Self {
            layout,
            note: grid.note.clone(),
            conversion: Conversion::Cells(grid, order),
        }
    }

    /// The same bytes, as the arrays that `layout` has for elements.
    pub(super) fn grouped_as(self, layout: Layout) -> Self {
        Self {
            layout,
            note: self.note.clone(),
            conversion: Conversion::Items(Box::new(self)),
        }
    }

    /// Gives `sink` the resource's bytes in order, a whole number of elements at a time.
    pub fn stream(&self, sink: ByteSink<'_>) -> Result<()> {
        match &self.conversion {
            Conversion::Bytes(file, mapping) => self.stream_bytes(file, mapping, sink),
            Conversion::Cells(grid, order) => self.stream_cells(grid, order, sink),
            Conversion::Items(items) => self.stream_items(items, sink),
        }
    }

    /// The type of the file's own numbers, where it says that.
    pub fn file_scalar(&self) -> Option<Scalar> {
        let Conversion::Bytes(file, _) = &self.conversion else {
            return None;
        };
        let layout = match &**file {
            DataFile::Array(layout, _) => layout,
            DataFile::Picture(picture, _) => &picture.layout,
            DataFile::Table(_) | DataFile::Raw(_) => return None,
        };
        layout.elem.vector().map(|(scalar, _)| scalar)
    }

    pub fn to_array(&self) -> Result<Array> {
        let mut bytes = reserve(self.layout.size_bytes())?;
        self.stream(&mut |chunk| {
            bytes.extend_from_slice(chunk);
            Ok(())
        })?;
        let layout = self.layout.clone();
        Ok(Array { layout, bytes })
    }

    fn stream_bytes(&self, file: &DataFile, mapping: &Mapping, sink: ByteSink<'_>) -> Result<()> {
        let mut reader: Box<dyn Read> = match file {
            DataFile::Array(_, body) | DataFile::Raw(body) => body.reader()?,
            DataFile::Picture(picture, _) => Box::new(&picture.bytes[..]),
            DataFile::Table(table) => Box::new(table.text().as_bytes()),
        };
        let mut buffer = Vec::new();
        for run in chunks(self.layout.len(), mapping.from_size.max(mapping.to_size)) {
            buffer.resize(run.len() * mapping.from_size, 0);
            reader.read_exact(&mut buffer).map_err(|why| {
                Error::input(format!("the file changed while it was read: {why}"))
                    .help("run again once it is written")
            })?;
            if mapping.is_identity() {
                sink(&buffer)?;
                continue;
            }
            let converted = mapping.apply(&buffer).map_err(|failure| {
                let position = self.layout.position(run.first + failure.index);
                Error::input(format!("element {position}: {}", failure.reason))
                    .help("use a type that holds every value")
            })?;
            sink(&converted)?;
        }
        Ok(())
    }

    fn stream_items(&self, items: &Self, sink: ByteSink<'_>) -> Result<()> {
        let mut waiting = Vec::new();
        items.stream(&mut |chunk| {
            waiting.extend_from_slice(chunk);
            let whole = waiting.len() - waiting.len() % self.layout.elem.size();
            if whole > 0 {
                sink(&waiting[..whole])?;
                waiting.drain(..whole);
            }
            Ok(())
        })
    }

    fn stream_cells(&self, grid: &NumberGrid, order: &[usize], sink: ByteSink<'_>) -> Result<()> {
        let columns = self.layout.elem.columns();
        let size = self.layout.elem.size();
        let cells_per_element = grid.cells.len() / self.layout.len();
        for run in chunks(self.layout.len(), size) {
            let mut out = vec![0; run.len() * size];
            for (element, index) in out.chunks_exact_mut(size).zip(run.first..) {
                for (column, cell) in columns.iter().zip(order) {
                    let cell = index * cells_per_element + cell;
                    grid.number_for(cell, column.scalar)
                        .and_then(|value| write_sample(&self.layout, column, value, element))
                        .map_err(|why| {
                            Error::input(format!("{}: {why}", grid.position(cell)))
                                .help("correct it, or use another type")
                        })?;
                }
            }
            sink(&out)?;
        }
        Ok(())
    }
}
