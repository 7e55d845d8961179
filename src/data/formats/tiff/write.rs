//! Writing a TIFF, uncompressed, with samples of any type.

use crate::data::formats::codec::FileToSave;
use crate::data::formats::encoding::{PictureEncoding, cannot_encode};
use crate::data::picture::PictureShape;
use crate::model::{Result, Scalar};
use std::io::{Seek, Write};
use tiff::TiffResult;
use tiff::encoder::{DirectoryEncoder, Rational, TiffEncoder, TiffKind};
use tiff::tags::{
    CompressionMethod, ExtraSamples, PhotometricInterpretation, ResolutionUnit, SampleFormat, Tag,
};

/// A plain TIFF has offsets of 32 bits. A file that may need more is written as a BigTIFF.
const PLAIN_FILE_BYTES: usize = u32::MAX as usize;

/// More than the tags of one page take.
const DIRECTORY_BYTES: usize = 512;

pub fn encoding(file: &FileToSave<'_>) -> Result<PictureEncoding> {
    let mut shape = PictureShape::of(file.layout)?;
    if !shape.is_grey() {
        shape = PictureShape::of_one_page(file.layout)?;
    }
    let scalar = match (file.depth, shape.pixel.scalar) {
        (Some(depth), _) => depth.scalar(),
        // Few programs read halves.
        (None, Scalar::F16) => Scalar::F32,
        (None, own) => own,
    };
    let lanes = shape.lanes_needed();
    Ok(PictureEncoding {
        shape,
        scalar,
        lanes,
    })
}

pub fn encode(encoding: &PictureEncoding, pixels: &[u8], out: impl Write + Seek) -> Result<()> {
    let written = if pixels.len() + encoding.shape.pages * DIRECTORY_BYTES <= PLAIN_FILE_BYTES {
        TiffEncoder::new(out).and_then(|file| write_pages(file, encoding, pixels))
    } else {
        TiffEncoder::new_big(out).and_then(|file| write_pages(file, encoding, pixels))
    };
    written.map_err(cannot_encode)
}

fn write_pages<K: TiffKind>(
    mut file: TiffEncoder<impl Write + Seek, K>,
    encoding: &PictureEncoding,
    pixels: &[u8],
) -> TiffResult<()> {
    for page in pixels.chunks(pixels.len() / encoding.shape.pages) {
        let mut directory = file.image_directory()?;
        let offset = directory.write_data(page)?;
        directory.write_tag(Tag::StripOffsets, K::convert_offset(offset)?)?;
        directory.write_tag(Tag::StripByteCounts, K::convert_offset(page.len() as u64)?)?;
        write_size_tags(&mut directory, &encoding.shape)?;
        write_sample_tags(&mut directory, encoding)?;
        directory.finish()?;
    }
    Ok(())
}

fn write_size_tags(
    directory: &mut DirectoryEncoder<'_, impl Write + Seek, impl TiffKind>,
    shape: &PictureShape,
) -> TiffResult<()> {
    let height = u32::try_from(shape.height)?;
    directory.write_tag(Tag::ImageWidth, u32::try_from(shape.width)?)?;
    directory.write_tag(Tag::ImageLength, height)?;
    directory.write_tag(Tag::RowsPerStrip, height)?;
    directory.write_tag(Tag::XResolution, Rational { n: 1, d: 1 })?;
    directory.write_tag(Tag::YResolution, Rational { n: 1, d: 1 })?;
    directory.write_tag(Tag::ResolutionUnit, ResolutionUnit::None.to_u16())
}

fn write_sample_tags(
    directory: &mut DirectoryEncoder<'_, impl Write + Seek, impl TiffKind>,
    encoding: &PictureEncoding,
) -> TiffResult<()> {
    let channels = encoding.lanes.len();
    let bits = 8 * encoding.scalar.size() as u16;
    let format = if encoding.scalar.is_float() {
        SampleFormat::IEEEFP
    } else if encoding.scalar.is_signed() {
        SampleFormat::Int
    } else {
        SampleFormat::Uint
    };
    let photometric = match channels {
        1 => PhotometricInterpretation::BlackIsZero,
        _ => PhotometricInterpretation::RGB,
    };
    directory.write_tag(Tag::Compression, CompressionMethod::None.to_u16())?;
    directory.write_tag(Tag::PhotometricInterpretation, photometric.to_u16())?;
    directory.write_tag(Tag::SamplesPerPixel, channels as u16)?;
    directory.write_tag(Tag::BitsPerSample, &vec![bits; channels][..])?;
    directory.write_tag(Tag::SampleFormat, &vec![format.to_u16(); channels][..])?;
    if channels == 4 {
        directory.write_tag(Tag::ExtraSamples, ExtraSamples::UnassociatedAlpha.to_u16())?;
    }
    Ok(())
}
