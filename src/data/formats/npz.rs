//! NumPy's `.npz`: a zip archive of `.npy` files.

use super::codec::ExistingArrays;
use super::codec::{FileCodec, FileFormat, FileToSave, ReadRegion};
use super::npy::{NpyCodec, NpyHeader, damaged, write_array};
use crate::data::array::reserve;
use crate::data::atomic::{lock_for_update, write_atomic};
use crate::data::file::{DataFile, ReadOptions};
use crate::data::file_bytes::FileBytes;
use crate::model::{Error, Layout, Result, limits, suggest, units};
use std::fs::File;
use std::io::{Read, Seek, Write};
use std::path::Path;
use zip::result::ZipResult;
use zip::{ZipArchive, ZipWriter};

/// Deflate makes at most this many bytes of one.
const TIGHTEST_PACKING: u64 = 1032;

pub struct NpzCodec;

impl FileCodec for NpzCodec {
    fn format(&self) -> FileFormat {
        FileFormat::Npz
    }

    fn recognises(&self, head: &[u8]) -> bool {
        head.starts_with(b"PK")
    }

    fn read(&self, body: FileBytes, options: &ReadOptions) -> Result<DataFile> {
        let mut archive = ZipArchive::new(body.reader()?).map_err(damaged)?;
        let names: Vec<String> = archive
            .file_names()
            .filter_map(|name| Some(name.ok()?.strip_suffix(".npy")?.to_owned()))
            .collect();
        let name = choose_array(&names, options)?;
        let mut entry = archive.by_name(&format!("{name}.npy")).map_err(damaged)?;
        let size = entry.size();
        let header = NpyHeader::read(&mut entry, size)?;
        check_unpacked_size(&header.layout)?;
        if size > body.len().saturating_mul(TIGHTEST_PACKING) {
            return Err(damaged(format!(
                "`{name}` claims {size} bytes, in a file of {}",
                body.len()
            )));
        }
        let needed = header.layout.size_bytes();
        let mut bytes = reserve(needed)?;
        // Reading on to the end is what checks the CRC.
        entry
            .take(needed as u64 + 1)
            .read_to_end(&mut bytes)
            .map_err(damaged)?;
        if bytes.len() < needed {
            return Err(damaged(format!("`{name}` ends early")));
        }
        bytes.truncate(needed);
        header.into_file(FileBytes::Memory(bytes))
    }

    fn check(&self, file: &FileToSave<'_>) -> Result<()> {
        NpyCodec.check(file)?;
        check_unpacked_size(file.layout)?;
        open_existing(file.path).map(drop).map_err(|why| {
            Error::input(format!(
                "it may hold other arrays, and cannot be read: {why}"
            ))
            .help("delete it, or use another name")
        })
    }

    fn save(&self, file: &FileToSave<'_>, read: ReadRegion<'_>) -> Result<()> {
        // Two runs that copied the same old archive would each drop the other's array.
        let _lock = lock_for_update(file.path)?;
        write_atomic(file.path, |out| {
            let mut archive = ZipWriter::new_stream(out);
            if let Err(why) = start_entry(&mut archive, file) {
                return Ok(Err(why.into()));
            }
            let written = write_array(&mut archive, file.layout, read)?;
            Ok(written.and_then(|()| archive.finish().map(drop).map_err(Into::into)))
        })
    }
}

fn choose_array<'a>(names: &'a [String], options: &'a ReadOptions) -> Result<&'a str> {
    match (&options.array, names) {
        (Some(name), _) if !names.contains(name) => {
            Err(Error::input(format!("it has no array `{name}`")).maybe_help(suggest(name, names)))
        }
        (Some(name), _) | (None, [name]) => Ok(name),
        (None, _) if names.contains(&options.resource) => Ok(&options.resource),
        (None, []) => Err(Error::input("it holds no arrays").help("save it with numpy.savez")),
        (None, _) => {
            let count = units::count(names.len(), "array");
            Err(
                Error::input(format!("it holds {count}: {}", names.join(", ")))
                    .help("choose one with array = \"NAME\", or FILE.npz:NAME on the command line"),
            )
        }
    }
}

fn check_unpacked_size(layout: &Layout) -> Result<()> {
    if layout.size_bytes() as u64 > limits::DECODED_BYTES {
        let limit = units::bytes(limits::DECODED_BYTES);
        let message =
            format!("{layout} is more than the limit of {limit} for an array in an archive");
        return Err(Error::input(message).help("save it as .npy"));
    }
    Ok(())
}

fn open_existing(path: &Path) -> ZipResult<Option<ZipArchive<File>>> {
    if path
        .metadata()
        .is_ok_and(|meta| meta.is_file() && meta.len() > 0)
    {
        ZipArchive::new(File::open(path)?).map(Some)
    } else {
        Ok(None)
    }
}

/// Copies the other arrays of the old archive, which may never have been loaded, and starts the new one's entry.
fn start_entry(archive: &mut ZipWriter<impl Write + Seek>, file: &FileToSave<'_>) -> ZipResult<()> {
    let own_name = format!("{}.npy", file.name);
    let is_kept = |old: &ZipArchive<File>| file.existing == ExistingArrays::Keep || old.len() > 1;
    if let Some(mut old) = open_existing(file.path)?.filter(is_kept) {
        for index in 0..old.len() {
            let entry = old.by_index_raw(index)?;
            if entry.name_raw() != own_name.as_bytes() {
                archive.raw_copy_file(entry)?;
            }
        }
    }
    let options = zip::write::SimpleFileOptions::default().large_file(true);
    archive.start_file(own_name, options)
}
