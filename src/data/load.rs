//! Opening a data file, before anything is known of the resource that it will fill.

use super::table::{CsvTable, DecimalMark};
use super::{Array, io_error, npy, picture};
use crate::model::{Error, Layout, Result, limits, units};
use image::ImageFormat as Codec;
use std::fs::File;
use std::io::{BufRead, BufReader, Cursor, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum FileFormat {
    Npy,
    Npz,
    /// Text, with the separator that it is saved with.
    Text(u8),
    Picture(Codec),
    Raw,
}

impl FileFormat {
    pub const EXTENSIONS: [&str; 21] = [
        "npy", "npz", "csv", "tsv", "txt", "png", "jpg", "jpeg", "bmp", "pbm", "pgm", "ppm", "pnm",
        "pam", "tif", "tiff", "exr", "hdr", "raw", "bin", "dat",
    ];

    pub fn of(path: &Path) -> Option<Self> {
        let extension = path.extension()?.to_str()?.to_ascii_lowercase();
        Some(match extension.as_str() {
            "npy" => Self::Npy,
            "npz" => Self::Npz,
            "csv" => Self::Text(b','),
            "tsv" => Self::Text(b'\t'),
            "txt" => Self::Text(b' '),
            "raw" | "bin" | "dat" => Self::Raw,
            "pnm" => Self::Picture(Codec::Pnm),
            known if Self::EXTENSIONS.contains(&known) => {
                Self::Picture(Codec::from_extension(known)?)
            }
            _ => return None,
        })
    }
}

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
            return Err(
                Error::input(format!("{} is not a regular file", path.display()))
                    .help("name a data file"),
            );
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

    pub(super) fn reader(&self) -> Result<Box<dyn Source + '_>> {
        match self {
            Self::Memory(bytes) => Ok(Box::new(Cursor::new(bytes))),
            Self::Disk { path, offset, .. } => File::open(path)
                .and_then(|mut file| file.seek(SeekFrom::Start(*offset)).map(|_| file))
                .map(|file| Box::new(BufReader::new(file)) as _)
                .map_err(|error| io_error("read", path, &error)),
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

    pub(super) fn into_bytes(self) -> Result<Vec<u8>> {
        if let Self::Memory(bytes) = self {
            Ok(bytes)
        } else {
            self.bytes()
        }
    }

    pub(super) fn bytes(&self) -> Result<Vec<u8>> {
        let mut bytes = super::reserve(self.len() as usize)?;
        self.reader()?
            .take(self.len())
            .read_to_end(&mut bytes)
            .map_err(|error| Error::input(error.to_string()))?;
        if (bytes.len() as u64) < self.len() {
            return Err(Error::input("the file shrank while it was read")
                .help("run again once it is written"));
        }
        Ok(bytes)
    }
}

pub(super) trait Source: BufRead + Seek {}
impl<T: BufRead + Seek> Source for T {}

#[derive(Debug)]
pub enum DataFile {
    /// Little-endian and in C order.
    Array(Layout, FileBytes),
    /// Scalars of shape `[height, width, channels]`, or `[pages, height, width, channels]`, with 1, 2 or 4 channels.
    /// The text says what of the file was left out.
    Picture(Array, Option<String>),
    Table(CsvTable),
    Raw(FileBytes),
}

/// Reads `body` in the format that `path` names.
pub fn load(path: &Path, body: FileBytes, options: &ReadOptions) -> Result<DataFile> {
    let format = match options.raw {
        Some(true) => Some(FileFormat::Raw),
        Some(false) => Some(FileFormat::Text(b',')),
        None => FileFormat::of(path),
    };
    let loaded = match format {
        _ if body.len() == 0 => {
            Err(Error::input("the file is empty").help("write the data to it first"))
        }
        Some(FileFormat::Npy) => npy::read(body),
        Some(FileFormat::Npz) => npy::read_archive(&body, options),
        Some(FileFormat::Picture(codec)) => picture::read(&body, codec)
            .map(|(picture, left_out)| DataFile::Picture(picture, left_out)),
        Some(FileFormat::Text(_)) if body.len() > limits::TEXT_DATA_BYTES as u64 => {
            let limit = units::bytes(limits::TEXT_DATA_BYTES as u64);
            Err(
                Error::input(format!("the text is larger than the limit of {limit}"))
                    .help("save it as .npy"),
            )
        }
        Some(FileFormat::Text(_)) => body.into_bytes().and_then(|bytes| {
            CsvTable::parse(&encoding_rs::UTF_8.decode(&bytes).0, options.decimal)
                .map(DataFile::Table)
        }),
        Some(FileFormat::Raw) => Ok(DataFile::Raw(body)),
        None => Err(
            Error::input("its extension names no format that clpad knows").help(format!(
                "use one of {}, or say format = \"raw\" or format = \"text\"",
                FileFormat::EXTENSIONS.join(", ")
            )),
        ),
    };
    loaded.map_err(|error| error.context(format_args!("cannot load {}", path.display())))
}
