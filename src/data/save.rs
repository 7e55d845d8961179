//! Writing a resource to a file, in the format that its extension names.

use super::{Array, FileFormat, Mapping, chunks, npy, picture, write_atomic, write_bytes};
use crate::model::{Error, Layout, Region, Result};
use std::io::{self, Write};
use std::path::Path;

/// Fetches part of a resource.
pub type Reader<'a> = &'a mut dyn FnMut(Region) -> Result<Vec<u8>>;

/// What becomes of the other arrays of an archive.
#[derive(Clone, Copy, PartialEq)]
pub enum ExistingArrays {
    Keep,
    /// The result takes the place of an only array, so that the next run starts from it.
    ReplaceIfSole,
}

/// Says early whether saving could work, so that a long run does not end in a refusal.
pub fn check_savable(path: &Path, layout: &Layout) -> Result<FileFormat> {
    match FileFormat::of(path) {
        Some(FileFormat::Picture(codec)) => {
            picture::as_picture(layout, codec).map(|_| FileFormat::Picture(codec))
        }
        Some(FileFormat::Npz) => old_archive(path).map(|_| FileFormat::Npz).map_err(|why| {
            Error::input(format!(
                "it may hold other arrays, and cannot be read: {why}"
            ))
            .help("delete it, or use another name")
        }),
        Some(format) => Ok(format),
        None => Err(
            Error::input("its extension names no format that clpad knows")
                .help(format!("use one of {}", FileFormat::EXTENSIONS.join(", "))),
        ),
    }
    .map_err(|error| error.context(format_args!("cannot save {}", path.display())))
}

pub fn save(
    path: &Path,
    name: &str,
    old: ExistingArrays,
    layout: &Layout,
    read: Reader<'_>,
) -> Result<()> {
    match check_savable(path, layout)? {
        FileFormat::Raw => write_atomic(path, |out| write_packed(out, &[], layout, read)),
        FileFormat::Npy => write_atomic(path, |out| {
            write_packed(out, &npy::header(layout), layout, read)
        }),
        FileFormat::Npz => write_atomic(path, |out| {
            let mut archive = zip::ZipWriter::new_stream(out);
            let options = zip::write::SimpleFileOptions::default().large_file(true);
            let entry = format!("{name}.npy");
            if let Err(why) = keep_others(path, &entry, old, &mut archive)
                .and_then(|()| archive.start_file(entry, options))
            {
                return Ok(Err(why.into()));
            }
            let written = write_packed(&mut archive, &npy::header(layout), layout, read)?;
            Ok(written.and_then(|()| archive.finish().map(drop).map_err(Into::into)))
        }),
        FileFormat::Text(separator) => {
            write_atomic(path, |out| write_text(out, separator, layout, read))
        }
        FileFormat::Picture(codec) => {
            let mut bytes = super::reserve(layout.size_bytes())?;
            for run in chunks(layout.len(), layout.elem.size()) {
                bytes.extend(read(run)?);
            }
            let encoded = picture::encode(
                &Array {
                    layout: layout.clone(),
                    bytes,
                },
                codec,
                path,
            );
            write_bytes(
                path,
                &encoded.map_err(|error| {
                    error.context(format_args!("cannot save {}", path.display()))
                })?,
            )
        }
    }
}

fn old_archive(path: &Path) -> zip::result::ZipResult<Option<zip::ZipArchive<std::fs::File>>> {
    let is_there = path
        .metadata()
        .is_ok_and(|meta| meta.is_file() && meta.len() > 0);
    is_there
        .then(|| zip::ZipArchive::new(std::fs::File::open(path)?))
        .transpose()
}

/// An archive may hold arrays that were never loaded, so a save replaces only its own.
fn keep_others(
    path: &Path,
    own: &str,
    old: ExistingArrays,
    into: &mut zip::ZipWriter<impl Write + io::Seek>,
) -> zip::result::ZipResult<()> {
    let kept =
        old_archive(path)?.filter(|archive| old == ExistingArrays::Keep || archive.len() > 1);
    let Some(mut archive) = kept else {
        return Ok(());
    };
    for at in 0..archive.len() {
        let entry = archive.by_index_raw(at)?;
        if entry.name_raw() != own.as_bytes() {
            into.raw_copy_file(entry)?;
        }
    }
    Ok(())
}

/// The outer error is the device's, and the inner one the disk's.
fn write_packed(
    out: &mut dyn Write,
    header: &[u8],
    layout: &Layout,
    read: Reader<'_>,
) -> Result<io::Result<()>> {
    let strip = layout
        .elem
        .vector()
        .filter(|(_, lanes)| *lanes == 3)
        .map(|(scalar, _)| Mapping::strip(scalar, 3));
    let mut written = out.write_all(header);
    for run in chunks(layout.len(), layout.elem.size()) {
        if written.is_err() {
            break;
        }
        let bytes = read(run)?;
        written = out.write_all(&match &strip {
            Some(strip) => strip.apply(&bytes).expect("a copy cannot fail"),
            None => bytes,
        });
    }
    Ok(written)
}

/// A row for each vector or struct, or for each run of the last axis of scalars. Structs get a header.
fn write_text(
    out: &mut dyn Write,
    separator: u8,
    layout: &Layout,
    read: Reader<'_>,
) -> Result<io::Result<()>> {
    let columns = layout.elem.columns();
    let is_matrix = columns.len() == 1 && layout.elem.vector().is_some() && layout.shape.len() > 1;
    let per_row = if is_matrix { layout.extent()[0] } else { 1 };
    let mut text = Vec::new();
    if layout.elem.vector().is_none() {
        let mut header = csv::WriterBuilder::new()
            .delimiter(separator)
            .from_writer(&mut text);
        header
            .write_record(columns.iter().map(|column| &column.name))
            .expect("writing to memory cannot fail");
    }
    for run in chunks(layout.len(), layout.elem.size()) {
        for (element, index) in read(run)?.chunks_exact(layout.elem.size()).zip(run.first..) {
            for column in &columns {
                text.extend(
                    column
                        .scalar
                        .text(column.scalar.read(&element[column.offset..]))
                        .bytes(),
                );
                text.push(separator);
            }
            if (index + 1) % per_row == 0 {
                text.pop();
                text.push(b'\n');
            }
        }
        if let Err(error) = out.write_all(&std::mem::take(&mut text)) {
            return Ok(Err(error));
        }
    }
    Ok(Ok(()))
}
