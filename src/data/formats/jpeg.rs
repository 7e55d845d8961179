//! JPEG.

use super::codec::{FileCodec, FileFormat, FileToSave, ReadRegion};
use super::decoding::{CMYK_NOTE, DecodedPicture, USUAL_PACKING, damaged};
use super::encoding::{PictureEncoding, SHORT_SIDE};
use crate::data::file::{DataFile, ReadOptions};
use crate::data::file_bytes::FileBytes;
use crate::data::picture::BitDepth;
use crate::model::{Result, Scalar};
use image::codecs::jpeg::{JpegDecoder, JpegEncoder};
use std::io::Cursor;

const QUALITY: u8 = 95;

const START_OF_FRAME: [u8; 3] = [0xc0, 0xc1, 0xc2];
const START_OF_SCAN: u8 = 0xda;
const END_OF_IMAGE: [u8; 2] = [0xff, 0xd9];

/// Where the frame's segment has the number of components.
const COMPONENTS_OFFSET: usize = 9;

pub struct JpegCodec;

impl FileCodec for JpegCodec {
    fn format(&self) -> FileFormat {
        FileFormat::Picture("a JPEG picture")
    }

    fn recognises(&self, head: &[u8]) -> bool {
        head.starts_with(b"\xff\xd8")
    }

    fn read(&self, body: FileBytes, _options: &ReadOptions) -> Result<DataFile> {
        let bytes = body.into_bytes()?;
        let decoder = JpegDecoder::new(Cursor::new(&bytes)).map_err(damaged)?;
        let mut picture = DecodedPicture::decode(decoder, bytes.len() as u64, USUAL_PACKING)?;
        if has_four_inks(&bytes) {
            picture.note(CMYK_NOTE);
        }
        if lacks_end(&bytes) {
            picture.note(
                "the file has no end marker, so it may be cut short, with grey for what is missing",
            );
        }
        picture.into_file()
    }

    fn depths(&self) -> &'static [BitDepth] {
        &[BitDepth::Eight]
    }

    fn check(&self, file: &FileToSave<'_>) -> Result<()> {
        encoding(file)?.check()
    }

    fn save(&self, file: &FileToSave<'_>, read: ReadRegion<'_>) -> Result<()> {
        let encoding = encoding(file)?;
        encoding.save(file, read, |pixels, out| {
            encoding.encode(&pixels, JpegEncoder::new_with_quality(out, QUALITY))
        })
    }
}

fn encoding(file: &FileToSave<'_>) -> Result<PictureEncoding> {
    Ok(PictureEncoding::new(file, Scalar::U8, SHORT_SIDE)?.without_alpha())
}

/// The rest of the file from the first segment with one of these markers. Thumbnails, which lie inside other
/// segments, are passed over.
fn from_segment<'a>(jpeg: &'a [u8], markers: &[u8]) -> Option<&'a [u8]> {
    let mut rest = jpeg.get(2..)?;
    while let [0xff, marker @ 0xc0..=0xfe, high, low, ..] = *rest {
        if markers.contains(&marker) {
            return Some(rest);
        }
        let length = usize::from(u16::from_be_bytes([high, low]));
        rest = rest.get(2 + length..)?;
    }
    None
}

fn has_four_inks(jpeg: &[u8]) -> bool {
    from_segment(jpeg, &START_OF_FRAME)
        .is_some_and(|frame| frame.get(COMPONENTS_OFFSET) == Some(&4))
}

/// The decoder says nothing of a file that is cut short.
fn lacks_end(jpeg: &[u8]) -> bool {
    from_segment(jpeg, &[START_OF_SCAN])
        .is_some_and(|scan| !scan.windows(2).any(|pair| pair == END_OF_IMAGE))
}
