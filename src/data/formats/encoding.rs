//! What the writers of picture formats share.

use super::codec::{FileToSave, ReadRegion};
use super::decoding::ClaimedSize;
use crate::data::array::{chunks, reserve};
use crate::data::atomic::write_bytes;
use crate::data::mapping::{Mapping, Pixel};
use crate::data::picture::{PictureShape, is_fraction, is_normalized};
use crate::model::{Error, Layout, Number, Result, Scalar};
use image::{ExtendedColorType, ImageEncoder};
use std::fmt::Display;
use std::io::Cursor;

/// The longest side in a format whose header has 32 bits for it, which some readers take as signed.
pub const LONG_SIDE: usize = i32::MAX as usize;

/// The longest side in a format whose header has 16 bits for it.
pub const SHORT_SIDE: usize = u16::MAX as usize;

/// A resource, and the pixels that a file will hold for it.
pub struct PictureEncoding {
    pub shape: PictureShape,
    pub scalar: Scalar,
    /// `l`, `rgb` or `rgba`.
    pub lanes: &'static str,
}

impl PictureEncoding {
    /// One page of `scalar`, with the lanes that the resource needs.
    pub fn new(file: &FileToSave<'_>, scalar: Scalar, longest_side: usize) -> Result<Self> {
        let shape = PictureShape::of_one_page(file.layout)?;
        if shape.width.max(shape.height) > longest_side {
            let why = format!("this format holds at most {longest_side} pixels a side");
            return Err(cannot_encode(why));
        }
        let lanes = shape.lanes_needed();
        Ok(Self {
            shape,
            scalar,
            lanes,
        })
    }

    /// The same for a format of 8 or 16 bits. Unless the user chose, only 16-bit data gets 16 bits.
    pub fn of_either_depth(file: &FileToSave<'_>) -> Result<Self> {
        let scalar = match (file.depth, file.layout.elem.vector()) {
            (Some(depth), _) => depth.scalar(),
            (None, Some((Scalar::U16, _))) => Scalar::U16,
            (None, _) => Scalar::U8,
        };
        Self::new(file, scalar, LONG_SIDE)
    }

    pub fn without_alpha(mut self) -> Self {
        if self.lanes == "rgba" {
            self.lanes = "rgb";
        }
        self
    }

    pub fn in_colour(mut self) -> Self {
        if self.lanes == "l" {
            self.lanes = "rgb";
        }
        self
    }

    pub fn pixel_bytes(&self) -> usize {
        self.lanes.len() * self.scalar.size()
    }

    /// Refuses a picture that would be too large to load again.
    pub fn check(&self) -> Result<()> {
        let shape = &self.shape;
        ClaimedSize::new(shape.width, shape.height, shape.pages * self.pixel_bytes()).check_limit()
    }

    /// Fetches the resource, and writes the file that `encode` makes of its converted pixels.
    pub fn save(
        &self,
        file: &FileToSave<'_>,
        read: ReadRegion<'_>,
        encode: impl FnOnce(Vec<u8>, &mut Cursor<Vec<u8>>) -> Result<()>,
    ) -> Result<()> {
        let mut held = reserve(file.layout.size_bytes())?;
        for run in chunks(file.layout.len(), file.layout.elem.size()) {
            held.extend(read(run)?);
        }
        let mut out = Cursor::new(Vec::new());
        self.convert(file.layout, held)
            .and_then(|pixels| encode(pixels, &mut out))
            .map_err(|error| file.failed(error))?;
        write_bytes(file.path, out.get_ref())
    }

    /// Fractions of white are scaled to the file's white. Other integers keep their numbers, clamped to its type.
    fn convert(&self, layout: &Layout, held: Vec<u8>) -> Result<Vec<u8>> {
        let from = self.shape.pixel;
        let holds_fractions = is_fraction(from.scalar) || is_normalized(layout);
        let white = if !holds_fractions || from.scalar == self.scalar {
            from.white
        } else if self.scalar.is_float() {
            1.0
        } else {
            self.scalar.int_range().1 as f64
        };
        if !holds_fractions && self.scalar == Scalar::F32 {
            refuse_rounding(layout, &held)?;
        }
        let to = Pixel {
            scalar: self.scalar,
            lanes: self.lanes,
            white,
        };
        let mapping = Mapping::pixels(from, to);
        if mapping.is_identity() {
            return Ok(held);
        }
        mapping
            .apply(&held)
            .map_err(|failure| cannot_encode(failure.reason))
    }

    /// Gives converted pixels to one of the `image` crate's encoders.
    pub fn encode(&self, pixels: &[u8], encoder: impl ImageEncoder) -> Result<()> {
        let colour = match (self.scalar, self.lanes) {
            (Scalar::U8, "l") => ExtendedColorType::L8,
            (Scalar::U8, "rgb") => ExtendedColorType::Rgb8,
            (Scalar::U8, _) => ExtendedColorType::Rgba8,
            (Scalar::U16, "l") => ExtendedColorType::L16,
            (Scalar::U16, "rgb") => ExtendedColorType::Rgb16,
            (Scalar::U16, _) => ExtendedColorType::Rgba16,
            (_, "rgb") => ExtendedColorType::Rgb32F,
            _ => ExtendedColorType::Rgba32F,
        };
        let width = self.shape.width as u32;
        let height = self.shape.height as u32;
        encoder
            .write_image(pixels, width, height, colour)
            .map_err(cannot_encode)
    }
}

/// Refuses an integer that a float would change.
fn refuse_rounding(layout: &Layout, bytes: &[u8]) -> Result<()> {
    let columns = layout.elem.columns();
    for (index, element) in bytes.chunks_exact(layout.elem.size()).enumerate() {
        for column in &columns {
            let value = column.scalar.read(&element[column.offset..]);
            let as_float = Number::Float((value.to_f64() as f32).into());
            if as_float.whole() != value.whole() {
                let position = layout.position(index);
                let message = format!(
                    "element {position}: this format holds floats, which would round {value}"
                );
                return Err(Error::input(message).help("save it as .tif or .npy"));
            }
        }
    }
    Ok(())
}

pub fn cannot_encode(why: impl Display) -> Error {
    Error::input(why.to_string()).help("save it as .npy")
}
