//! BMP.

use super::codec::{FileCodec, FileFormat, FileToSave, ReadRegion};
use super::decoding::{DecodedPicture, PALETTE_NOTE, USUAL_PACKING, damaged};
use super::encoding::{PictureEncoding, SHORT_SIDE};
use crate::data::file::{DataFile, ReadOptions};
use crate::data::file_bytes::FileBytes;
use crate::data::picture::BitDepth;
use crate::model::{Result, Scalar, units};
use image::codecs::bmp::{BmpDecoder, BmpEncoder};
use std::io::Cursor;

// Where the headers have their fields.
const PIXELS_START_OFFSET: usize = 10;
const HEADER_SIZE_OFFSET: usize = 14;
const PIXEL_BITS_OFFSET: usize = 28;
const COMPRESSION_OFFSET: usize = 30;
const MASKS_OFFSET: usize = 54;

/// The oldest header, which has neither masks nor pixels of 16 or 32 bits.
const OS2_HEADER_SIZE: u32 = 12;

/// The "compression" of a file that has a mask for each colour.
const BIT_FIELDS: u32 = 3;

pub struct BmpCodec;

impl FileCodec for BmpCodec {
    fn format(&self) -> FileFormat {
        FileFormat::Picture("a BMP picture")
    }

    fn recognises(&self, head: &[u8]) -> bool {
        head.starts_with(b"BM")
    }

    fn read(&self, body: FileBytes, _options: &ReadOptions) -> Result<DataFile> {
        let bytes = body.into_bytes()?;
        let decoder = BmpDecoder::new(Cursor::new(&bytes)).map_err(damaged)?;
        let has_grey_ramp = decoder.get_palette().map(is_grey_ramp);
        let mut picture = DecodedPicture::decode(decoder, bytes.len() as u64, USUAL_PACKING)?;
        match has_grey_ramp {
            Some(true) => keep_first_channel(&mut picture),
            Some(false) => picture.note(PALETTE_NOTE),
            None => picture.info.notes.extend(changed_samples_note(&bytes)),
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
            encoding.encode(&pixels, BmpEncoder::new(out))
        })
    }
}

fn encoding(file: &FileToSave<'_>) -> Result<PictureEncoding> {
    PictureEncoding::new(file, Scalar::U8, SHORT_SIDE)
}

/// BMP stores a grey picture as a palette in which each index stands for itself.
fn is_grey_ramp(palette: &[[u8; 3]]) -> bool {
    palette
        .iter()
        .copied()
        .eq((0..=u8::MAX).map(|index| [index; 3]))
}

fn keep_first_channel(picture: &mut DecodedPicture) {
    picture.bytes = picture
        .bytes
        .iter()
        .copied()
        .step_by(picture.channels)
        .collect();
    picture.channels = 1;
}

/// Says what the decoder did to pixels that are not three or four whole bytes of colour.
fn changed_samples_note(bmp: &[u8]) -> Option<String> {
    let field = |offset: usize| Some(u32::from_le_bytes(*bmp.get(offset..)?.first_chunk()?));
    if field(HEADER_SIZE_OFFSET)? == OS2_HEADER_SIZE {
        return None;
    }
    let has_masks = field(COMPRESSION_OFFSET)? == BIT_FIELDS;
    let bits = match bmp.get(PIXEL_BITS_OFFSET)? {
        _ if has_masks => {
            let masks = [
                field(MASKS_OFFSET)?,
                field(MASKS_OFFSET + 4)?,
                field(MASKS_OFFSET + 8)?,
            ];
            masks.map(u32::count_ones)
        }
        16 => [5; 3],
        32 => return fourth_byte_note(bmp.get(field(PIXELS_START_OFFSET)? as usize..)?),
        _ => return None,
    };
    let listed = units::join(bits, ", ");
    (bits != [8; 3]).then(|| format!("its colours of {listed} bits are scaled to 8 bits each"))
}

/// Without masks, the fourth byte of a pixel is unused. Some programs put the alpha there all the same.
fn fourth_byte_note(pixels: &[u8]) -> Option<String> {
    let is_always = |value: u8| pixels.chunks_exact(4).all(|pixel| pixel[3] == value);
    let is_unused = is_always(0) || is_always(u8::MAX);
    (!is_unused).then(|| {
        "the fourth byte of each pixel is left out, as the file does not call it alpha".into()
    })
}
