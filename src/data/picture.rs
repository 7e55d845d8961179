//! What pictures have in common, whatever their file format.

use super::array::Array;
use super::mapping::{Mapping, Pixel};
use crate::model::{Error, Layout, Result, Scalar};

/// What a file says of its pixels, besides their numbers.
#[derive(Debug, Default)]
pub struct PictureInfo {
    /// The number that stands for white, where that is less than the type's largest: 4095 for 12 bits.
    pub white: Option<u16>,
    /// Whether grey counts down, so that 0 is white.
    pub is_inverted: bool,
    /// Whether the file is RGB, and the fourth channel was added when it was decoded.
    pub has_added_alpha: bool,
    /// What was changed or left out in decoding.
    pub notes: Vec<String>,
}

/// The bits of a channel that a user may ask a saved picture to have.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum BitDepth {
    Eight,
    Sixteen,
}

impl BitDepth {
    pub fn scalar(self) -> Scalar {
        match self {
            Self::Eight => Scalar::U8,
            Self::Sixteen => Scalar::U16,
        }
    }
}

/// Whether a picture's samples of this type are fractions of white. Those of other types are plain numbers.
pub fn is_fraction(scalar: Scalar) -> bool {
    matches!(scalar, Scalar::U8 | Scalar::U16) || scalar.is_float()
}

/// Whether kernels see a resource's integers as fractions.
pub fn is_normalized(layout: &Layout) -> bool {
    layout
        .image
        .is_some_and(|format| format.channel.is_normalized())
}

/// The lanes of a file's pixel of one to four channels.
pub fn file_lanes(channels: usize) -> &'static str {
    match channels {
        1 => "l",
        2 => "la",
        3 => "rgb",
        _ => "rgba",
    }
}

/// One element of a resource as a pixel, if it has one to four lanes.
pub fn element_as_pixel(layout: &Layout) -> Option<Pixel<'static>> {
    let (scalar, count) = layout.elem.vector()?;
    let order = layout.image.map(|format| format.order.lanes());
    let lanes = match (count, order) {
        (1, Some("a")) => "a",
        (1, _) => "l",
        (3, _) => "rgb_",
        (_, Some(lanes)) => lanes,
        (2, None) => "rg",
        (4, None) => "rgba",
        _ => return None,
    };
    Some(Pixel {
        scalar,
        lanes,
        white: layout.white(),
    })
}

/// A resource, seen as one or more pictures of the same size.
#[derive(Clone, Copy)]
pub struct PictureShape {
    pub pixel: Pixel<'static>,
    pub pages: usize,
    pub height: usize,
    pub width: usize,
}

impl PictureShape {
    pub fn of(layout: &Layout) -> Result<Self> {
        let mut pixel =
            element_as_pixel(layout).ok_or_else(|| no_picture(layout, "does not hold pixels"))?;
        let mut shape = &layout.shape[..];
        if pixel.lanes == "a" {
            pixel.lanes = "l";
        }
        // A buffer of scalars may have the channels as its last axis.
        if let (None, "l", [_, _, channels @ (1 | 3 | 4)]) = (layout.image, pixel.lanes, shape) {
            pixel.lanes = file_lanes(*channels);
            shape = &shape[..2];
        }
        let [pages, height, width] = match *shape {
            [width] if layout.image.is_some() => [1, 1, width],
            [height, width] => [1, height, width],
            [pages, height, width] => [pages, height, width],
            [_] => {
                let why = "has one axis, and a picture needs a shape of [height, width]";
                return Err(no_picture(layout, why));
            }
            _ => return Err(too_many_axes(layout)),
        };
        Ok(Self {
            pixel,
            pages,
            height,
            width,
        })
    }

    /// The same, for a use that takes only one page.
    pub fn of_one_page(layout: &Layout) -> Result<Self> {
        let shape = Self::of(layout)?;
        if shape.pages > 1 {
            return Err(too_many_axes(layout));
        }
        Ok(shape)
    }

    pub fn is_grey(&self) -> bool {
        self.pixel.lanes == "l"
    }

    /// The fewest of a file's lanes that hold these pixels.
    pub fn lanes_needed(&self) -> &'static str {
        if self.is_grey() {
            "l"
        } else if self.pixel.lanes.contains('a') {
            "rgba"
        } else {
            "rgb"
        }
    }
}

fn too_many_axes(layout: &Layout) -> Error {
    no_picture(layout, "has too many axes for this format")
}

fn no_picture(layout: &Layout, why: &str) -> Error {
    Error::input(format!("{layout} {why}")).help("save it as .npy or .csv")
}

/// An opaque picture in which the values from `low` to `high` go from black to white.
pub fn to_rgba8(array: &Array, (low, high): (f64, f64)) -> Result<image::RgbaImage> {
    let shape = PictureShape::of_one_page(&array.layout)?;
    let doubles = Pixel {
        scalar: Scalar::F64,
        lanes: "rgb",
        white: shape.pixel.white,
    };
    let colours = Mapping::pixels(shape.pixel, doubles)
        .apply(&array.bytes)
        .map_err(|failure| Error::input(failure.reason))?;
    let colours: Vec<f64> = bytemuck::pod_collect_to_vec(&colours);
    let level = |value: f64| ((value - low) / (high - low) * 255.0).round() as u8;
    let bytes = colours
        .chunks_exact(3)
        .flat_map(|rgb| [level(rgb[0]), level(rgb[1]), level(rgb[2]), 255])
        .collect();
    image::RgbaImage::from_raw(shape.width as u32, shape.height as u32, bytes)
        .ok_or_else(|| Error::input("it is too large for a picture"))
}
