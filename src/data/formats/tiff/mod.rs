//! TIFF.
//!
//! The `tiff` crate reads the directories of tags. Its own decoding inverts some samples, and refuses palettes, 12 bits
//! and several compressions, so the strips and tiles are put together here.

mod colour;
mod compression;
mod fax;
mod page;
mod samples;
mod write;

use super::codec::{FileCodec, FileFormat, FileToSave, ReadRegion};
use super::decoding::{DecodedPicture, NOT_TURNED_NOTE, damaged};
use crate::data::array::no_memory;
use crate::data::file::{DataFile, ReadOptions};
use crate::data::file_bytes::FileBytes;
use crate::data::picture::BitDepth;
use crate::model::{Elem, Layout, Result};
use image::metadata::Orientation;
use page::{TiffDirectories, TiffPage};
use tiff::tags::Tag;

pub struct TiffCodec;

impl FileCodec for TiffCodec {
    fn format(&self) -> FileFormat {
        FileFormat::Picture("a TIFF picture")
    }

    fn recognises(&self, head: &[u8]) -> bool {
        matches!(
            head,
            [b'I', b'I', 42 | 43, 0, ..] | [b'M', b'M', 0, 42 | 43, ..]
        )
    }

    fn read(&self, body: FileBytes, _options: &ReadOptions) -> Result<DataFile> {
        let mut file = TiffDirectories::new(body.reader()?).map_err(damaged)?;
        let page = TiffPage::read(&mut file)?;
        let orientation = read_orientation(&mut file);
        let promised_pages = imagej_page_count(&mut file);
        let mut picture = page.empty_picture();
        append_page(&mut picture, &page, &mut file, body.len())?;
        if !page.is_picture() {
            return read_as_array(picture, &page, &mut file, body.len());
        }
        colour::interpret(&mut picture, &page, &mut file)?;
        if picture.channels == 1 {
            append_equal_pages(&mut picture, &page, &mut file, body.len())?;
            if promised_pages > Some(1) && picture.pages == 1 {
                picture.note("only the first page is loaded");
            }
            // One channel is taken for measurements, whose rows and columns must stay as they are.
            if orientation != Orientation::NoTransforms {
                picture.note(NOT_TURNED_NOTE);
            }
        } else {
            if next_page(&mut file)? {
                picture.note("only the first page is loaded");
            }
            picture.turn_upright(orientation);
        }
        picture.into_file()
    }

    fn depths(&self) -> &'static [BitDepth] {
        &[BitDepth::Eight, BitDepth::Sixteen]
    }

    fn check(&self, file: &FileToSave<'_>) -> Result<()> {
        write::encoding(file)?.check()
    }

    fn save(&self, file: &FileToSave<'_>, read: ReadRegion<'_>) -> Result<()> {
        let encoding = write::encoding(file)?;
        encoding.save(file, read, |pixels, out| {
            write::encode(&encoding, &pixels, out)
        })
    }
}

fn read_orientation(file: &mut TiffDirectories<'_>) -> Orientation {
    let tag = file.find_tag_unsigned(Tag::Orientation).ok().flatten();
    tag.and_then(Orientation::from_exif)
        .unwrap_or(Orientation::NoTransforms)
}

/// ImageJ gives a large stack only one directory, and says in its description how many pages follow.
fn imagej_page_count(file: &mut TiffDirectories<'_>) -> Option<usize> {
    let description = file.get_tag_ascii_string(Tag::ImageDescription).ok()?;
    let count = description
        .lines()
        .find_map(|line| line.strip_prefix("images="))?;
    count.parse().ok()
}

/// Moves to the next page that is not a thumbnail, if there is one.
fn next_page(file: &mut TiffDirectories<'_>) -> Result<bool> {
    const REDUCED_RESOLUTION: u32 = 1;
    while file.more_images() {
        file.next_image().map_err(damaged)?;
        let kind: Option<u32> = file
            .find_tag_unsigned(Tag::NewSubfileType)
            .map_err(damaged)?;
        if kind.is_none_or(|kind| kind & REDUCED_RESOLUTION == 0) {
            return Ok(true);
        }
    }
    Ok(false)
}

fn append_page(
    picture: &mut DecodedPicture,
    page: &TiffPage,
    file: &mut TiffDirectories<'_>,
    file_bytes: u64,
) -> Result<()> {
    picture.pages += 1;
    page.check_size(picture.pages, file_bytes)?;
    let start = picture.bytes.len();
    let page_bytes = picture.width * picture.height * picture.pixel_bytes();
    let end = start + page_bytes;
    picture
        .bytes
        .try_reserve(page_bytes)
        .map_err(|_| no_memory(end))?;
    picture.bytes.resize(end, 0);
    samples::decode_page(page, file.inner(), &mut picture.bytes[start..])
}

/// A stack of equal pages is a volume.
fn append_equal_pages(
    picture: &mut DecodedPicture,
    first: &TiffPage,
    file: &mut TiffDirectories<'_>,
    file_bytes: u64,
) -> Result<()> {
    while next_page(file)? {
        let Some(page) = TiffPage::read(file)
            .ok()
            .filter(|page| page.stacks_with(first))
        else {
            let number = picture.pages + 1;
            picture.note(format!(
                "page {number} has another size or type, so it and the rest are left out"
            ));
            break;
        };
        append_page(picture, &page, file, file_bytes)?;
    }
    Ok(())
}

/// Complex numbers, and more bands than a picture has, load as an array does.
fn read_as_array(
    mut picture: DecodedPicture,
    page: &TiffPage,
    file: &mut TiffDirectories<'_>,
    file_bytes: u64,
) -> Result<DataFile> {
    append_equal_pages(&mut picture, page, file, file_bytes)?;
    if !picture.info.notes.is_empty() {
        return Err(
            damaged("its pages differ in size or type").help("save each in a file of its own")
        );
    }
    let lanes = if page.is_complex { 2 } else { 1 };
    let mut shape = picture.shape();
    if picture.channels > lanes {
        shape.push(picture.channels / lanes);
    }
    let layout = Layout::new(Elem::Vector(picture.scalar, lanes), shape, None).map_err(damaged)?;
    Ok(DataFile::Array(layout, FileBytes::Memory(picture.bytes)))
}
