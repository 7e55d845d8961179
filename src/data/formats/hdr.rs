//! Radiance HDR, whose three colours have 8 bits each and share an exponent.

use super::codec::{FileCodec, FileFormat, FileToSave, ReadRegion};
use super::decoding::{DecodedPicture, USUAL_PACKING, damaged};
use super::encoding::{LONG_SIDE, PictureEncoding};
use crate::data::file::{DataFile, ReadOptions};
use crate::data::file_bytes::FileBytes;
use crate::model::{Result, Scalar};
use image::codecs::hdr::{HdrDecoder, HdrEncoder};

const LARGEST: f32 = 1.69e38;

pub struct HdrCodec;

impl FileCodec for HdrCodec {
    fn format(&self) -> FileFormat {
        FileFormat::Picture("a Radiance HDR picture")
    }

    fn recognises(&self, head: &[u8]) -> bool {
        head.starts_with(b"#?")
    }

    fn read(&self, body: FileBytes, _options: &ReadOptions) -> Result<DataFile> {
        let decoder = HdrDecoder::new(body.reader()?).map_err(damaged)?;
        DecodedPicture::decode(decoder, body.len(), USUAL_PACKING)?.into_file()
    }

    fn check(&self, file: &FileToSave<'_>) -> Result<()> {
        encoding(file)?.check()
    }

    fn save(&self, file: &FileToSave<'_>, read: ReadRegion<'_>) -> Result<()> {
        let encoding = encoding(file)?;
        encoding.save(file, read, |pixels, out| {
            encoding.encode(&clamp(&pixels), HdrEncoder::new(out))
        })
    }
}

fn encoding(file: &FileToSave<'_>) -> Result<PictureEncoding> {
    Ok(PictureEncoding::new(file, Scalar::F32, LONG_SIDE)?
        .in_colour()
        .without_alpha())
}

/// The format has no negative numbers, NaNs or infinities, and its exponent has a narrower range than a float's.
fn clamp(pixels: &[u8]) -> Vec<u8> {
    let (samples, _) = pixels.as_chunks();
    let clamped = samples
        .iter()
        .map(|&sample| match f32::from_le_bytes(sample) {
            value if value >= f32::MIN_POSITIVE => value.min(LARGEST),
            _ => 0.0,
        });
    clamped.flat_map(f32::to_le_bytes).collect()
}
