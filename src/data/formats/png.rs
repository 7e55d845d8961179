//! PNG.

use super::codec::{FileCodec, FileFormat, FileToSave, ReadRegion};
use super::decoding::{ANIMATION_NOTE, DecodedPicture, PALETTE_NOTE, USUAL_PACKING, damaged};
use super::encoding::PictureEncoding;
use crate::data::file::{DataFile, ReadOptions};
use crate::data::file_bytes::FileBytes;
use crate::data::picture::BitDepth;
use crate::model::{Result, limits};
use image::codecs::png::{PngDecoder, PngEncoder};

/// Where the header has the bits of a sample. The colour type follows.
const DEPTH_OFFSET: usize = 24;
const GREY: u8 = 0;
const PALETTE: u8 = 3;

pub struct PngCodec;

impl FileCodec for PngCodec {
    fn format(&self) -> FileFormat {
        FileFormat::Picture("a PNG picture")
    }

    fn recognises(&self, head: &[u8]) -> bool {
        head.starts_with(b"\x89PNG")
    }

    fn read(&self, body: FileBytes, _options: &ReadOptions) -> Result<DataFile> {
        let decoder = PngDecoder::with_limits(body.reader()?, decoder_limits()).map_err(damaged)?;
        let is_animated = decoder.is_apng().map_err(damaged)?;
        let mut picture = DecodedPicture::decode(decoder, body.len(), USUAL_PACKING)?;
        match body.head()?.get(DEPTH_OFFSET..) {
            Some(&[bits @ (1 | 2 | 4), GREY, ..]) => restore_depth(&mut picture, bits),
            Some([_, PALETTE, ..]) => picture.note(PALETTE_NOTE),
            _ => {}
        }
        if is_animated {
            picture.note(ANIMATION_NOTE);
        }
        picture.into_file()
    }

    fn depths(&self) -> &'static [BitDepth] {
        &[BitDepth::Eight, BitDepth::Sixteen]
    }

    fn check(&self, file: &FileToSave<'_>) -> Result<()> {
        PictureEncoding::of_either_depth(file)?.check()
    }

    fn save(&self, file: &FileToSave<'_>, read: ReadRegion<'_>) -> Result<()> {
        let encoding = PictureEncoding::of_either_depth(file)?;
        encoding.save(file, read, |pixels, out| {
            encoding.encode(&pixels, PngEncoder::new(out))
        })
    }
}

/// Bounds what the decoder unpacks besides the pixels, such as text and colour profiles.
fn decoder_limits() -> image::Limits {
    let mut allowed = image::Limits::default();
    allowed.max_alloc = Some(limits::DECODED_BYTES);
    allowed
}

/// The decoder stretches samples of fewer than 8 bits to reach 255. This takes them back to the file's numbers.
fn restore_depth(picture: &mut DecodedPicture, bits: u8) {
    let white: u8 = (1 << bits) - 1;
    let stretch = u8::MAX / white;
    for sample in &mut picture.bytes {
        *sample /= stretch;
    }
    picture.info.white = Some(white.into());
}
