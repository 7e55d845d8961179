//! What the tags of one TIFF page say of its samples, and of where they are.

use crate::data::file_bytes::BufReadSeek;
use crate::data::formats::decoding::{ClaimedSize, DecodedPicture, USUAL_PACKING, damaged};
use crate::data::picture::PictureInfo;
use crate::model::{Error, Result, Scalar};
use tiff::tags::{
    ByteOrder, CompressionMethod, PhotometricInterpretation, Predictor, SampleFormat, Tag,
};

pub type TiffDirectories<'a> = tiff::decoder::Decoder<Box<dyn BufReadSeek + 'a>>;

/// Codes that the `tiff` crate has no name for.
pub const LZMA: CompressionMethod = CompressionMethod::Unknown(34925);
const COMPLEX_FLOAT: SampleFormat = SampleFormat::Unknown(6);
const FAX3_OPTIONS: Tag = Tag::Unknown(292);

pub struct TiffPage {
    pub width: usize,
    pub height: usize,
    /// The samples of a pixel. A complex number counts as two.
    pub channels: usize,
    /// The bits of a sample in the file, and the type that holds it.
    pub bits: usize,
    pub scalar: Scalar,
    pub is_complex: bool,
    pub is_big_endian: bool,
    pub photometric: PhotometricInterpretation,
    pub compression: CompressionMethod,
    pub predictor: Predictor,
    /// Whether each byte has its lowest bit first.
    pub has_reversed_bits: bool,
    /// The tables that the page's JPEG blocks share.
    pub jpeg_tables: Vec<u8>,
    /// 1 if a pixel's samples lie together, and otherwise the number of samples.
    pub planes: usize,
    pub blocks: TiffBlocks,
}

/// The strips or tiles of a page: row by row, and then plane by plane.
pub struct TiffBlocks {
    pub width: usize,
    pub height: usize,
    pub offsets: Vec<u64>,
    pub sizes: Vec<u64>,
}

impl TiffPage {
    pub fn read(file: &mut TiffDirectories<'_>) -> Result<Self> {
        let (width, height) = file.dimensions().map_err(damaged)?;
        let samples = usize::from(number(file, Tag::SamplesPerPixel, 1)?);
        let format = SampleFormat::from_u16_exhaustive(number(file, Tag::SampleFormat, 1)?);
        let is_complex = format == COMPLEX_FLOAT;
        let parts = if is_complex { 2 } else { 1 };
        let bits = usize::from(number(file, Tag::BitsPerSample, 1)?) / parts;
        let photometric = number(file, Tag::PhotometricInterpretation, 1)?;
        let is_planar = number(file, Tag::PlanarConfiguration, 1)? == 2;
        let page = Self {
            width: width as usize,
            height: height as usize,
            channels: samples * parts,
            bits,
            scalar: scalar_type(format, bits)?,
            is_complex,
            is_big_endian: file.byte_order() == ByteOrder::BigEndian,
            photometric: PhotometricInterpretation::from_u16(photometric)
                .ok_or_else(|| unsupported(format!("colour space {photometric}")))?,
            compression: CompressionMethod::from_u16_exhaustive(number(file, Tag::Compression, 1)?),
            predictor: Predictor::from_u16(number(file, Tag::Predictor, 1)?)
                .ok_or_else(|| unsupported("this predictor"))?,
            has_reversed_bits: number(file, Tag::FillOrder, 1)? == 2,
            jpeg_tables: file.get_tag_u8_vec(Tag::JPEGTables).unwrap_or_default(),
            planes: if is_planar { samples } else { 1 },
            blocks: TiffBlocks::read(file, height as usize)?,
        };
        page.refuse_unsupported(file)?;
        Ok(page)
    }

    fn refuse_unsupported(&self, file: &mut TiffDirectories<'_>) -> Result<()> {
        if self.predictor != Predictor::None && (self.is_packed() || self.is_complex) {
            return Err(unsupported("a predictor for samples of this type"));
        }
        if self.compression == CompressionMethod::Fax3 && number(file, FAX3_OPTIONS, 0)? & 1 == 1 {
            return Err(unsupported("two-dimensional Group 3 compression"));
        }
        if self.holds_ycbcr() && number(file, Tag::ChromaSubsampling, 2)? != 1 {
            return Err(unsupported("subsampled YCbCr without JPEG compression"));
        }
        Ok(())
    }

    /// Whether samples are fewer bits than their type, and so share bytes.
    pub fn is_packed(&self) -> bool {
        self.bits != 8 * self.scalar.size()
    }

    /// Whether the decoded samples are Y, Cb and Cr. The JPEG decoder turns those into RGB itself.
    pub fn holds_ycbcr(&self) -> bool {
        let is_converted = self.compression == CompressionMethod::ModernJPEG && self.planes == 1;
        self.photometric == PhotometricInterpretation::YCbCr && !is_converted
    }

    pub fn is_picture(&self) -> bool {
        let is_cmyk = self.photometric == PhotometricInterpretation::CMYK;
        let most_channels = if is_cmyk { 5 } else { 4 };
        !self.is_complex && self.channels <= most_channels
    }

    pub fn stacks_with(&self, other: &Self) -> bool {
        let size = |page: &Self| [page.width, page.height, page.channels, page.bits];
        size(self) == size(other)
            && self.scalar == other.scalar
            && self.photometric == other.photometric
    }

    /// The samples of a pixel that one block holds.
    pub fn block_channels(&self) -> usize {
        self.channels / self.planes
    }

    /// The bytes of one row of a block, once it is decompressed.
    pub fn block_row_bytes(&self) -> usize {
        (self.blocks.width * self.block_channels() * self.bits).div_ceil(8)
    }

    /// Refuses `pages` pages like this one if they pass the limit, or if the file is too small to hold them.
    pub fn check_size(&self, pages: usize, file_bytes: u64) -> Result<()> {
        use CompressionMethod::*;
        let packing = match self.compression {
            // These have no useful bound on what a blank page shrinks to.
            Fax4 | ZSTD | WebP | LZMA => u64::MAX,
            None => 8,
            _ => USUAL_PACKING,
        };
        let pixel_bytes = self.channels * self.scalar.size();
        ClaimedSize::new(self.width, self.height, pages * pixel_bytes)
            .check(file_bytes, packing)?;
        // A tile may be larger than the whole page.
        let block_pixel_bytes = pixel_bytes / self.planes;
        ClaimedSize::new(self.blocks.width, self.blocks.height, block_pixel_bytes)
            .check(file_bytes, packing)
    }

    /// A picture of no pages yet, for pages like this one.
    pub fn empty_picture(&self) -> DecodedPicture {
        DecodedPicture {
            scalar: self.scalar,
            pages: 0,
            height: self.height,
            width: self.width,
            channels: self.channels,
            bytes: Vec::new(),
            info: PictureInfo {
                white: self.is_packed().then(|| (1 << self.bits) - 1),
                ..PictureInfo::default()
            },
        }
    }
}

impl TiffBlocks {
    fn read(file: &mut TiffDirectories<'_>, page_height: usize) -> Result<Self> {
        let (width, height) = file.chunk_dimensions();
        let mut height = height as usize;
        let (offsets, sizes) = match file.get_chunk_type() {
            tiff::decoder::ChunkType::Tile => (Tag::TileOffsets, Tag::TileByteCounts),
            tiff::decoder::ChunkType::Strip => {
                height = height.min(page_height);
                (Tag::StripOffsets, Tag::StripByteCounts)
            }
        };
        Ok(Self {
            width: width as usize,
            height,
            offsets: file.get_tag_u64_vec(offsets).map_err(damaged)?,
            sizes: file.get_tag_u64_vec(sizes).map_err(damaged)?,
        })
    }
}

/// The first number of a tag.
pub fn number(file: &mut TiffDirectories<'_>, tag: Tag, default: u16) -> Result<u16> {
    let numbers = file.find_tag_unsigned_vec(tag).map_err(damaged)?;
    Ok(numbers
        .and_then(|numbers| numbers.first().copied())
        .unwrap_or(default))
}

fn scalar_type(format: SampleFormat, bits: usize) -> Result<Scalar> {
    Ok(match (format, bits) {
        (SampleFormat::Uint, 1..=8) => Scalar::U8,
        (SampleFormat::Uint, 9..=16) => Scalar::U16,
        (SampleFormat::Uint, 32) => Scalar::U32,
        (SampleFormat::Uint, 64) => Scalar::U64,
        (SampleFormat::Int, 8) => Scalar::I8,
        (SampleFormat::Int, 16) => Scalar::I16,
        (SampleFormat::Int, 32) => Scalar::I32,
        (SampleFormat::Int, 64) => Scalar::I64,
        (SampleFormat::IEEEFP, 16) => Scalar::F16,
        (SampleFormat::IEEEFP | COMPLEX_FLOAT, 32) => Scalar::F32,
        (SampleFormat::IEEEFP | COMPLEX_FLOAT, 64) => Scalar::F64,
        _ => {
            return Err(unsupported(format!(
                "samples of {bits} bits in format {}",
                format.to_u16()
            )));
        }
    })
}

pub fn unsupported(what: impl std::fmt::Display) -> Error {
    Error::input(format!("clpad cannot read a TIFF with {what}"))
        .help("export it again as plain grey or RGB, with deflate, LZW or no compression")
}
