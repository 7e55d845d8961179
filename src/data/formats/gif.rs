//! GIF, as a still picture.

use super::codec::{FileCodec, FileFormat, FileToSave, ReadRegion};
use super::decoding::{ANIMATION_NOTE, DecodedPicture, PALETTE_NOTE, USUAL_PACKING, damaged};
use super::encoding::{PictureEncoding, SHORT_SIDE};
use crate::data::file::{DataFile, ReadOptions};
use crate::data::file_bytes::FileBytes;
use crate::data::picture::BitDepth;
use crate::model::{Result, Scalar};
use image::AnimationDecoder;
use image::codecs::gif::{GifDecoder, GifEncoder};

/// From 1, which chooses the best 256 colours, to 30, which is the quickest.
const PALETTE_SPEED: i32 = 10;

pub struct GifCodec;

impl FileCodec for GifCodec {
    fn format(&self) -> FileFormat {
        FileFormat::Picture("a GIF picture")
    }

    fn recognises(&self, head: &[u8]) -> bool {
        head.starts_with(b"GIF8")
    }

    fn read(&self, body: FileBytes, _options: &ReadOptions) -> Result<DataFile> {
        let open = || GifDecoder::new(body.reader()?).map_err(damaged);
        let mut picture = DecodedPicture::decode(open()?, body.len(), USUAL_PACKING)?;
        picture.note(PALETTE_NOTE);
        if open()?.into_frames().nth(1).is_some() {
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
            encoding.encode(&pixels, GifEncoder::new_with_speed(out, PALETTE_SPEED))
        })
    }
}

fn encoding(file: &FileToSave<'_>) -> Result<PictureEncoding> {
    Ok(PictureEncoding::new(file, Scalar::U8, SHORT_SIDE)?.in_colour())
}
