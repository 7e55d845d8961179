//! WebP, which is saved without loss.

use super::codec::{FileCodec, FileFormat, FileToSave, ReadRegion};
use super::decoding::{ANIMATION_NOTE, DecodedPicture, damaged};
use super::encoding::PictureEncoding;
use crate::data::file::{DataFile, ReadOptions};
use crate::data::file_bytes::FileBytes;
use crate::data::picture::BitDepth;
use crate::model::{Result, Scalar};
use image::codecs::webp::{WebPDecoder, WebPEncoder};

const LONGEST_SIDE: usize = 16_383;

pub struct WebpCodec;

impl FileCodec for WebpCodec {
    fn format(&self) -> FileFormat {
        FileFormat::Picture("a WebP picture")
    }

    fn recognises(&self, head: &[u8]) -> bool {
        head.starts_with(b"RIFF") && head.get(8..12) == Some(b"WEBP")
    }

    fn read(&self, body: FileBytes, _options: &ReadOptions) -> Result<DataFile> {
        let decoder = WebPDecoder::new(body.reader()?).map_err(damaged)?;
        let is_animated = decoder.has_animation();
        // A picture of one colour takes a few bytes, whatever its size.
        let mut picture = DecodedPicture::decode(decoder, body.len(), u64::MAX)?;
        if is_animated {
            picture.note(ANIMATION_NOTE);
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
            encoding.encode(&pixels, WebPEncoder::new_lossless(out))
        })
    }
}

fn encoding(file: &FileToSave<'_>) -> Result<PictureEncoding> {
    PictureEncoding::new(file, Scalar::U8, LONGEST_SIDE)
}
