//! What the readers of picture formats share.

use crate::data::array::{Array, reserve};
use crate::data::file::DataFile;
use crate::data::picture::PictureInfo;
use crate::model::{Error, Layout, Result, Scalar, limits, units};
use image::metadata::Orientation;
use image::{DynamicImage, ImageBuffer, ImageDecoder};
use std::fmt::Display;

/// The most bytes of pixels that one byte of a PNG can stand for, and so of any format that packs less tightly.
/// Deflate makes 1032 bytes of one, and each of them may be eight pixels from a palette.
pub const USUAL_PACKING: u64 = 40_000;

pub const PALETTE_NOTE: &str =
    "the picture has a palette, so its colours are loaded, not their indices";
pub const ANIMATION_NOTE: &str = "only the first frame is loaded";
pub const NOT_TURNED_NOTE: &str = "its orientation tag is not applied";
const TURNED_NOTE: &str = "the picture is turned upright, as its orientation tag says";
pub const CMYK_NOTE: &str = "its CMYK inks are converted to RGB";

pub fn damaged(why: impl Display) -> Error {
    Error::input(format!("it is not an image that can be read: {why}"))
        .help("export it again, as a plain grey or RGB PNG")
}

/// The size that a header gives its picture.
pub struct ClaimedSize {
    pub width: usize,
    pub height: usize,
    pub decoded_bytes: u64,
}

impl ClaimedSize {
    pub fn new(width: usize, height: usize, pixel_bytes: usize) -> Self {
        let pixels = (width as u64).saturating_mul(height as u64);
        Self {
            width,
            height,
            decoded_bytes: pixels.saturating_mul(pixel_bytes as u64),
        }
    }

    /// Refuses more than the limit, or more than a file of `file_bytes` can hold at `packing` bytes for each.
    pub fn check(&self, file_bytes: u64, packing: u64) -> Result<()> {
        self.check_limit()?;
        if self.decoded_bytes == 0 || self.decoded_bytes > file_bytes.saturating_mul(packing) {
            let Self { width, height, .. } = self;
            let size = units::bytes(file_bytes);
            return Err(damaged(format!(
                "its header claims {width} × {height} pixels, in {size}"
            )));
        }
        Ok(())
    }

    pub fn check_limit(&self) -> Result<()> {
        if self.decoded_bytes > limits::DECODED_BYTES {
            let Self { width, height, .. } = self;
            let limit = units::bytes(limits::DECODED_BYTES);
            let message = format!("{width} × {height} pixels are more than the limit of {limit}");
            return Err(Error::input(message).help("crop or tile it, or use a .npy file"));
        }
        Ok(())
    }
}

/// A picture on its way out of a decoder.
pub struct DecodedPicture {
    pub scalar: Scalar,
    pub pages: usize,
    pub height: usize,
    pub width: usize,
    pub channels: usize,
    /// Little-endian, with each pixel's channels together.
    pub bytes: Vec<u8>,
    pub info: PictureInfo,
}

impl DecodedPicture {
    /// Runs one of the `image` crate's decoders. `packing` is as for [`ClaimedSize::check`].
    pub fn decode(mut decoder: impl ImageDecoder, file_bytes: u64, packing: u64) -> Result<Self> {
        let (width, height) = decoder.dimensions();
        let pixel_bytes = decoder.color_type().bytes_per_pixel();
        let claimed = ClaimedSize::new(width as usize, height as usize, pixel_bytes.into());
        claimed.check(file_bytes, packing)?;
        // The decoders allocate this much at once, and would abort if they could not.
        reserve(claimed.decoded_bytes as usize)?;
        let orientation = decoder.orientation().map_err(damaged)?;
        let image = DynamicImage::from_decoder(decoder).map_err(damaged)?;
        Ok(Self::from_image(image, orientation))
    }

    fn from_image(mut image: DynamicImage, orientation: Orientation) -> Self {
        let mut info = PictureInfo::default();
        if orientation != Orientation::NoTransforms {
            image.apply_orientation(orientation);
            info.notes.push(TURNED_NOTE.into());
        }
        // Most uses need the alpha, and adding it here is quicker than at each upload.
        let own_channels = image.color().channel_count();
        let image = match image {
            DynamicImage::ImageRgb8(_) => image.into_rgba8().into(),
            DynamicImage::ImageRgb16(_) => image.into_rgba16().into(),
            DynamicImage::ImageRgb32F(_) => image.into_rgba32f().into(),
            other => other,
        };
        let channels = image.color().channel_count();
        info.has_added_alpha = channels > own_channels;
        let scalar = match image.color().bytes_per_pixel() / channels {
            1 => Scalar::U8,
            2 => Scalar::U16,
            _ => Scalar::F32,
        };
        Self {
            scalar,
            pages: 1,
            height: image.height() as usize,
            width: image.width() as usize,
            channels: channels.into(),
            bytes: image.into_bytes(),
            info,
        }
    }

    pub fn note(&mut self, note: impl Into<String>) {
        self.info.notes.push(note.into());
    }

    pub fn pixel_bytes(&self) -> usize {
        self.channels * self.scalar.size()
    }

    /// Applies an orientation tag to a picture of one page, or notes that it cannot.
    pub fn turn_upright(&mut self, orientation: Orientation) {
        if orientation == Orientation::NoTransforms {
            return;
        }
        let Some(image) = self.to_image() else {
            return self.note(NOT_TURNED_NOTE);
        };
        let mut notes = std::mem::take(&mut self.info.notes);
        *self = Self::from_image(image, orientation);
        self.info.notes.append(&mut notes);
    }

    /// A copy in the `image` crate's form, if it has one for such pixels.
    fn to_image(&self) -> Option<DynamicImage> {
        if self.info.white.is_some() || self.info.is_inverted {
            return None;
        }
        match (self.scalar, self.channels) {
            (Scalar::U8, 2) => self.to_buffer().map(DynamicImage::ImageLumaA8),
            (Scalar::U8, 3) => self.to_buffer().map(DynamicImage::ImageRgb8),
            (Scalar::U8, 4) => self.to_buffer().map(DynamicImage::ImageRgba8),
            (Scalar::U16, 2) => self.to_buffer().map(DynamicImage::ImageLumaA16),
            (Scalar::U16, 3) => self.to_buffer().map(DynamicImage::ImageRgb16),
            (Scalar::U16, 4) => self.to_buffer().map(DynamicImage::ImageRgba16),
            (Scalar::F32, 3) => self.to_buffer().map(DynamicImage::ImageRgb32F),
            (Scalar::F32, 4) => self.to_buffer().map(DynamicImage::ImageRgba32F),
            _ => None,
        }
    }

    fn to_buffer<P>(&self) -> Option<ImageBuffer<P, Vec<P::Subpixel>>>
    where
        P: image::Pixel<Subpixel: bytemuck::Pod>,
    {
        let samples = bytemuck::pod_collect_to_vec(&self.bytes);
        ImageBuffer::from_raw(self.width as u32, self.height as u32, samples)
    }

    /// `[height, width]`, or `[pages, height, width]` for a stack.
    pub fn shape(&self) -> Vec<usize> {
        match self.pages {
            1 => vec![self.height, self.width],
            pages => vec![pages, self.height, self.width],
        }
    }

    pub fn into_file(self) -> Result<DataFile> {
        let mut shape = self.shape();
        shape.push(self.channels);
        let layout = Layout::new(self.scalar.into(), shape, None).map_err(damaged)?;
        let bytes = self.bytes;
        Ok(DataFile::Picture(Array { layout, bytes }, self.info))
    }
}

/// The samples of a row in which each takes `bits` bits, at most 16, with the highest bit first.
pub fn unpack_bits(row: &[u8], bits: usize) -> impl Iterator<Item = u16> {
    (0..row.len() * 8 / bits).map(move |index| {
        let first_bit = index * bits;
        let byte = |at: usize| row.get(first_bit / 8 + at).copied().unwrap_or(0);
        let window = u32::from_be_bytes([byte(0), byte(1), byte(2), 0]);
        (window << (first_bit % 8) >> (32 - bits)) as u16
    })
}

/// Turns big-endian samples of `size` bytes into little-endian ones, or back.
pub fn swap_bytes(bytes: &mut [u8], size: usize) {
    if size > 1 {
        bytes.chunks_exact_mut(size).for_each(<[u8]>::reverse);
    }
}
