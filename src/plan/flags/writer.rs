//! Writing one flag into a project's text, and remembering where it went.

use super::given::{ArgFlag, FileFlag, sizes};
use crate::data::{DataFile, DecimalMark, FileFormat, ReadOptions};
use crate::model::{ChannelOrder, ChannelType, Elem, Error, Place, Result};
use crate::plan::OpenData;
use crate::project::edit::{Address, Edit, Editor, Value};
use crate::project::{flag_place, relative_to};
use std::path::Path;

pub struct ProjectWriter<'a> {
    pub editor: Editor,
    /// A later entry wins, so that an error can quote the flag that caused it.
    pub flag_places: Vec<(Address, Place)>,
    folder: &'a Path,
    open: OpenData<'a>,
}

/// The table of a buffer or an image.
pub struct ResourceTable {
    pub address: Address,
    /// `None` for a buffer.
    image_axes: Option<usize>,
}

impl ResourceTable {
    pub fn new(name: &str, image_axes: Option<usize>) -> Self {
        let section = image_axes.map_or("buffers", |_| "images");
        Self {
            address: Address::of(&[section, name]),
            image_axes,
        }
    }

    fn size_key(&self) -> &'static str {
        self.image_axes.map_or("shape", |_| "size")
    }
}

impl<'a> ProjectWriter<'a> {
    pub fn new(text: &str, folder: &'a Path, open: OpenData<'a>) -> Result<Self> {
        Ok(Self {
            editor: Editor::new(text)?,
            flag_places: Vec::new(),
            folder,
            open,
        })
    }

    pub fn set(&mut self, table: &Address, key: &str, value: impl Into<Value>) -> Result<()> {
        self.editor.apply(Edit::Set(table.key(key), value.into()))
    }

    /// `path` is relative to the working directory.
    pub fn set_path(&mut self, table: &Address, key: &str, path: &Path) -> Result<()> {
        self.set(table, key, relative_to(path, self.folder))
    }

    /// Makes errors about what is at `address` point at a flag.
    pub fn attribute(&mut self, address: Address, flag: Place) {
        self.flag_places.push((address, flag));
    }

    /// Writes `--global` or `--local`, whose key has the flag's name.
    pub fn set_sizes(&mut self, pass: &Address, key: &str, given: &str) -> Result<()> {
        self.attribute(pass.key(key), flag_place(&format!("--{key} {given}")));
        self.set(pass, key, sizes(given))
    }

    /// Writes a resource from an `--arg`, and gives its number of axes.
    pub fn set_resource(&mut self, given: ArgFlag<'_>, image_axes: Option<usize>) -> Result<usize> {
        let table = ResourceTable::new(given.name, image_axes);
        self.attribute(table.address.clone(), given.place());
        for key in [
            "file",
            "array",
            "format",
            "decimal",
            "init",
            "seed",
            table.size_key(),
        ] {
            self.editor.apply(Edit::Remove(table.address.key(key)))?;
        }
        let axes = match given.value.split_once(':') {
            Some((init @ ("zeros" | "random" | "range"), shape)) => {
                self.set_generated(&table, init, shape)
            }
            _ => self.set_file(&table, given),
        };
        axes.map_err(|error| error.context(format_args!("--arg {}", given.name)))
    }

    fn set_generated(&mut self, table: &ResourceTable, init: &str, shape: &str) -> Result<usize> {
        let shape = sizes(shape);
        let axes = shape.as_array().map_or(1, |list| list.len());
        self.set(&table.address, table.size_key(), shape)?;
        self.set(&table.address, "init", init)?;
        Ok(axes)
    }

    fn set_file(&mut self, table: &ResourceTable, given: ArgFlag<'_>) -> Result<usize> {
        let file = FileFlag::parse(given.value).ok_or_else(|| unknown_data(given.value))?;
        self.set_path(&table.address, "file", &file.path)?;
        let mut options = ReadOptions {
            resource: given.name.into(),
            ..ReadOptions::default()
        };
        for suffix in &file.suffixes {
            self.set_suffix(table, file.format, suffix, &mut options)?;
        }
        let (_, contents) = (self.open)(&file.path, &options)?;
        match &*contents {
            // An array with one axis more than the image has its channels there.
            DataFile::Array(layout, _)
                if table
                    .image_axes
                    .is_some_and(|axes| layout.shape.len() == axes + 1) =>
            {
                if let Some(order) = order_of_channels(layout.extent()[0]) {
                    self.set(&table.address, "order", order)?;
                }
                Ok(layout.shape.len() - 1)
            }
            other => Ok(other.axes()),
        }
    }

    /// Writes what stands between two colons after a file, under the key that its form suggests.
    fn set_suffix(
        &mut self,
        table: &ResourceTable,
        format: FileFormat,
        suffix: &str,
        options: &mut ReadOptions,
    ) -> Result<()> {
        if suffix.starts_with(|c: char| c.is_ascii_digit()) {
            return self.set(&table.address, table.size_key(), sizes(suffix));
        }
        let is_image = table.image_axes.is_some();
        let is_channel = |channel: &ChannelType| channel.name().eq_ignore_ascii_case(suffix);
        let is_order = |order: &ChannelOrder| order.name() == suffix;
        let key = match suffix {
            _ if is_image && ChannelType::ALL.iter().any(is_channel) => "channel",
            _ if is_image && ChannelOrder::ALL.iter().any(is_order) => "order",
            "," => {
                options.decimal = Some(DecimalMark::Comma);
                "decimal"
            }
            "." => {
                options.decimal = Some(DecimalMark::Point);
                "decimal"
            }
            _ if format == FileFormat::Npz && Elem::parse(suffix).is_none() => {
                options.array = Some(suffix.into());
                "array"
            }
            _ => "type",
        };
        self.set(&table.address, key, suffix)
    }
}

fn order_of_channels(channels: usize) -> Option<&'static str> {
    match channels {
        1 => Some("R"),
        2 => Some("RG"),
        3 => Some("RGB"),
        4 => Some("RGBA"),
        _ => None,
    }
}

fn unknown_data(value: &str) -> Error {
    Error::input(format!("`{value}` names no data that clpad knows")).help(format!(
        "give zeros:SHAPE, random:SHAPE, range:SHAPE, or a file that ends in {}",
        FileFormat::EXTENSIONS.join(", ")
    ))
}
