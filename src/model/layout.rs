use super::{Elem, Scalar, limits, units};
use serde::{Deserialize, Serialize};
use std::fmt;

/// Declares an enum of OpenCL constants with their names (less `CL_`) and codes.
macro_rules! named_codes {
    ($type:ident { $($variant:ident = $name:literal $code:literal,)* }) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
        pub enum $type { $($variant,)* }

        impl $type {
            pub const ALL: &[Self] = &[$(Self::$variant,)*];

            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $name,)* }
            }

            pub fn code(self) -> u32 {
                match self { $(Self::$variant => $code,)* }
            }
        }
    };
}

named_codes!(ChannelOrder {
    R = "R" 0x10B0,
    A = "A" 0x10B1,
    Rg = "RG" 0x10B2,
    Ra = "RA" 0x10B3,
    Rgb = "RGB" 0x10B4,
    Rgba = "RGBA" 0x10B5,
    Bgra = "BGRA" 0x10B6,
    Argb = "ARGB" 0x10B7,
    Intensity = "INTENSITY" 0x10B8,
    Luminance = "LUMINANCE" 0x10B9,
    Srgba = "sRGBA" 0x10C1,
    Sbgra = "sBGRA" 0x10C2,
    Abgr = "ABGR" 0x10C3,
});

named_codes!(ChannelType {
    SnormInt8 = "SNORM_INT8" 0x10D0,
    SnormInt16 = "SNORM_INT16" 0x10D1,
    UnormInt8 = "UNORM_INT8" 0x10D2,
    UnormInt16 = "UNORM_INT16" 0x10D3,
    SignedInt8 = "SIGNED_INT8" 0x10D7,
    SignedInt16 = "SIGNED_INT16" 0x10D8,
    SignedInt32 = "SIGNED_INT32" 0x10D9,
    UnsignedInt8 = "UNSIGNED_INT8" 0x10DA,
    UnsignedInt16 = "UNSIGNED_INT16" 0x10DB,
    UnsignedInt32 = "UNSIGNED_INT32" 0x10DC,
    HalfFloat = "HALF_FLOAT" 0x10DD,
    Float = "FLOAT" 0x10DE,
});

impl ChannelOrder {
    /// What each stored lane holds: `r`, `g`, `b`, `a`, or `l` for grey.
    pub fn lanes(self) -> &'static str {
        match self {
            Self::R => "r",
            Self::A => "a",
            Self::Rg => "rg",
            Self::Ra => "ra",
            Self::Rgb => "rgb",
            Self::Rgba | Self::Srgba => "rgba",
            Self::Bgra | Self::Sbgra => "bgra",
            Self::Argb => "argb",
            Self::Abgr => "abgr",
            Self::Intensity | Self::Luminance => "l",
        }
    }
}

/// A family of `read_image` and `write_image` functions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Accessor {
    Float,
    Signed,
    Unsigned,
}

impl Accessor {
    pub const ALL: [Self; 3] = [Self::Float, Self::Signed, Self::Unsigned];

    /// The end of the functions' names.
    pub fn suffix(self) -> &'static str {
        match self {
            Self::Float => "f",
            Self::Signed => "i",
            Self::Unsigned => "ui",
        }
    }

    pub fn of_suffix(suffix: &str) -> Option<Self> {
        Self::ALL
            .into_iter()
            .find(|accessor| accessor.suffix() == suffix)
    }

    /// The channel type that holds every value that these functions can pass.
    pub fn widest_channel(self) -> ChannelType {
        match self {
            Self::Float => ChannelType::Float,
            Self::Signed => ChannelType::SignedInt32,
            Self::Unsigned => ChannelType::UnsignedInt32,
        }
    }
}

impl ChannelType {
    pub fn scalar(self) -> Scalar {
        match self {
            Self::SnormInt8 | Self::SignedInt8 => Scalar::I8,
            Self::SnormInt16 | Self::SignedInt16 => Scalar::I16,
            Self::UnormInt8 | Self::UnsignedInt8 => Scalar::U8,
            Self::UnormInt16 | Self::UnsignedInt16 => Scalar::U16,
            Self::SignedInt32 => Scalar::I32,
            Self::UnsignedInt32 => Scalar::U32,
            Self::HalfFloat => Scalar::F16,
            Self::Float => Scalar::F32,
        }
    }

    /// Whether kernels see the stored integers as fractions.
    pub fn is_normalized(self) -> bool {
        matches!(
            self,
            Self::SnormInt8 | Self::SnormInt16 | Self::UnormInt8 | Self::UnormInt16
        )
    }

    /// The `read_image` and `write_image` functions that suit it.
    pub fn accessor(self) -> Accessor {
        match self.scalar() {
            scalar if self.is_normalized() || scalar.is_float() => Accessor::Float,
            scalar if scalar.is_signed() => Accessor::Signed,
            _ => Accessor::Unsigned,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ImageFormat {
    pub order: ChannelOrder,
    pub channel: ChannelType,
}

impl ImageFormat {
    pub fn elem(self) -> Elem {
        Elem::Vector(self.channel.scalar(), self.order.lanes().len())
    }
}

impl fmt::Display for ImageFormat {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.order.name(), self.channel.name())
    }
}

/// The x, y and z of a flat index, where x counts fastest.
pub fn coordinates(index: u64, [width, height, _]: [u64; 3]) -> [u64; 3] {
    let row = index / width.max(1);
    [
        index % width.max(1),
        row % height.max(1),
        row / height.max(1),
    ]
}

/// How a resource's bytes are arranged.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Layout {
    pub elem: Elem,
    /// Slowest axis first, for images too.
    pub shape: Vec<usize>,
    pub image: Option<ImageFormat>,
}

impl Layout {
    /// Refuses a size that would overflow, so that the other methods cannot.
    pub fn new(elem: Elem, shape: Vec<usize>, image: Option<ImageFormat>) -> Result<Self, String> {
        let bytes = shape.iter().try_fold(elem.size() as u64, |bytes, &axis| {
            bytes.checked_mul(axis.max(1) as u64)
        });
        if shape.len() > limits::AXES {
            Err(format!(
                "{} axes are more than the limit of {}",
                shape.len(),
                limits::AXES
            ))
        } else if bytes.is_none_or(|bytes| bytes > limits::ARRAY_BYTES) {
            let limit = units::bytes(limits::ARRAY_BYTES);
            Err(format!(
                "{} elements of {elem} are more than the limit of {limit}",
                units::extent(&shape)
            ))
        } else if !elem.is_listable() {
            Err(format!(
                "{elem} holds more than the limit of {} numbers in one element",
                limits::STRUCT_SCALARS
            ))
        } else {
            Ok(Self { elem, shape, image })
        }
    }

    /// Where each element is an array, the same bytes as items, with the array's bounds as further axes.
    pub fn of_array_items(&self) -> Option<Self> {
        let array = self.elem.as_array()?;
        Some(Self {
            elem: array.elem.clone(),
            shape: [&self.shape[..], &array.dims].concat(),
            image: None,
        })
    }

    pub fn len(&self) -> usize {
        self.shape.iter().product()
    }

    pub fn size_bytes(&self) -> usize {
        self.len() * self.elem.size()
    }

    /// Width, height and depth; axes beyond the third count as depth.
    pub fn extent(&self) -> [usize; 3] {
        let mut axes = self.shape.iter().rev().copied();
        [
            axes.next().unwrap_or(1),
            axes.next().unwrap_or(1),
            axes.product(),
        ]
    }

    /// The x, y and z of a flat index.
    pub fn coordinates(&self, index: usize) -> [u64; 3] {
        coordinates(index as u64, self.extent().map(|size| size as u64))
    }

    /// A flat index as `[y, x]`, or plainly for one axis.
    pub fn position(&self, index: usize) -> String {
        if self.shape.len() < 2 {
            return index.to_string();
        }
        let mut rest = index;
        let mut at: Vec<usize> = Vec::new();
        for &axis in self.shape.iter().rev() {
            at.insert(0, rest % axis);
            rest /= axis;
        }
        format!("[{}]", units::join(at, ", "))
    }

    /// The stored value that stands for 1 in a picture: 255 for 8-bit data, 1 for floats.
    pub fn white(&self) -> f64 {
        match self.elem.vector() {
            Some((scalar, _))
                if self
                    .image
                    .is_some_and(|format| format.channel.is_normalized()) =>
            {
                scalar.int_range().1 as f64
            }
            Some((scalar, _)) if !scalar.is_float() => match scalar {
                Scalar::U16 => 65535.0,
                _ => 255.0,
            },
            _ => 1.0,
        }
    }
}

impl fmt::Display for Layout {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.image {
            Some(format) => write!(f, "{} {format}", units::extent(self.shape.iter().rev())),
            None if self.elem.as_array().is_some() => {
                write!(f, "({})[{}]", self.elem, units::join(&self.shape, ", "))
            }
            None => write!(f, "{}[{}]", self.elem, units::join(&self.shape, ", ")),
        }
    }
}

/// A grid of elements picked from a resource, by flat index: `first + row * row_step + column * step`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Region {
    pub first: usize,
    pub columns: usize,
    pub rows: usize,
    pub step: usize,
    pub row_step: usize,
}

impl Region {
    pub fn run(first: usize, count: usize) -> Self {
        Self {
            first,
            columns: count,
            rows: 1,
            step: 1,
            row_step: count,
        }
    }

    pub fn len(&self) -> usize {
        self.columns * self.rows
    }

    pub fn is_contiguous(&self) -> bool {
        self.step == 1 && (self.rows == 1 || self.row_step == self.columns)
    }

    /// One past the last index picked.
    pub fn end(&self) -> usize {
        match self.len() {
            0 => self.first,
            _ => self.first + (self.rows - 1) * self.row_step + (self.columns - 1) * self.step + 1,
        }
    }
}

/// What kernels may do with a buffer. Only the simulator enforces it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum BufferAccess {
    #[default]
    ReadWrite,
    ReadOnly,
    WriteOnly,
}

impl BufferAccess {
    pub const ALL: &[Self] = &[Self::ReadWrite, Self::ReadOnly, Self::WriteOnly];

    pub fn name(self) -> &'static str {
        match self {
            Self::ReadWrite => "read_write",
            Self::ReadOnly => "read_only",
            Self::WriteOnly => "write_only",
        }
    }
}
