use half::f16;
use serde::{Deserialize, Serialize};
use std::fmt;

/// One of OpenCL C's numeric types.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Scalar {
    I8,
    U8,
    I16,
    U16,
    I32,
    U32,
    I64,
    U64,
    F16,
    F32,
    F64,
}

/// The exact value of any scalar.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Number {
    Int(i64),
    /// Only for values above `i64::MAX`, so that each integer has one form.
    Big(u64),
    Float(f64),
}

impl Number {
    pub fn from_whole(value: i128) -> Option<Self> {
        i64::try_from(value)
            .map(Self::Int)
            .or_else(|_| u64::try_from(value).map(Self::Big))
            .ok()
    }

    #[inline]
    pub fn to_f64(self) -> f64 {
        match self {
            Self::Int(v) => v as f64,
            Self::Big(v) => v as f64,
            Self::Float(v) => v,
        }
    }

    /// An integer is rounded once, and not by way of a double.
    #[inline]
    fn to_f32(self) -> f32 {
        match self {
            Self::Int(v) => v as f32,
            Self::Big(v) => v as f32,
            Self::Float(v) => v as f32,
        }
    }

    /// Compares the exact values, also of integers that round to the same double.
    #[inline]
    pub fn is_less_than(self, other: Self) -> bool {
        match (self, other) {
            (Self::Int(a), Self::Int(b)) => a < b,
            (Self::Float(a), Self::Float(b)) => a < b,
            _ => match (self.whole(), other.whole()) {
                (Some(a), Some(b)) => a < b,
                _ => self.to_f64() < other.to_f64(),
            },
        }
    }

    /// The value as an integer, unless it has a fraction or is not finite.
    #[inline]
    pub fn whole(self) -> Option<i128> {
        match self {
            Self::Int(v) => Some(v.into()),
            Self::Big(v) => Some(v.into()),
            Self::Float(v) => (v.fract() == 0.0).then_some(v as i128),
        }
    }
}

impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Int(v) => v.fmt(f),
            Self::Big(v) => v.fmt(f),
            Self::Float(v) => write!(f, "{v:?}"),
        }
    }
}

#[inline]
fn first<const N: usize>(bytes: &[u8]) -> [u8; N] {
    *bytes
        .first_chunk()
        .expect("the caller passes a whole scalar")
}

impl Scalar {
    pub const ALL: [Self; 11] = {
        use Scalar::*;
        [I8, U8, I16, U16, I32, U32, I64, U64, F16, F32, F64]
    };

    pub fn name(self) -> &'static str {
        match self {
            Self::I8 => "char",
            Self::U8 => "uchar",
            Self::I16 => "short",
            Self::U16 => "ushort",
            Self::I32 => "int",
            Self::U32 => "uint",
            Self::I64 => "long",
            Self::U64 => "ulong",
            Self::F16 => "half",
            Self::F32 => "float",
            Self::F64 => "double",
        }
    }

    #[inline]
    pub fn size(self) -> usize {
        match self {
            Self::I8 | Self::U8 => 1,
            Self::I16 | Self::U16 | Self::F16 => 2,
            Self::I32 | Self::U32 | Self::F32 => 4,
            Self::I64 | Self::U64 | Self::F64 => 8,
        }
    }

    /// How many significant binary digits a value can have.
    #[inline]
    pub fn precision_bits(self) -> u32 {
        match self {
            Self::F16 => f16::MANTISSA_DIGITS,
            Self::F32 => f32::MANTISSA_DIGITS,
            Self::F64 => f64::MANTISSA_DIGITS,
            integer => 8 * integer.size() as u32,
        }
    }

    #[inline]
    pub fn is_float(self) -> bool {
        matches!(self, Self::F16 | Self::F32 | Self::F64)
    }

    #[inline]
    pub fn is_signed(self) -> bool {
        !matches!(self, Self::U8 | Self::U16 | Self::U32 | Self::U64)
    }

    /// The smallest and largest value of an integer type.
    #[inline]
    pub fn int_range(self) -> (i128, i128) {
        let bits = 8 * self.size() as u32;
        if self.is_signed() {
            (-(1 << (bits - 1)), (1 << (bits - 1)) - 1)
        } else {
            (0, (1 << bits) - 1)
        }
    }

    /// Reads the little-endian value at the start of `bytes`.
    #[inline]
    pub fn read(self, bytes: &[u8]) -> Number {
        match self {
            Self::I8 => Number::Int((bytes[0] as i8).into()),
            Self::U8 => Number::Int(bytes[0].into()),
            Self::I16 => Number::Int(i16::from_le_bytes(first(bytes)).into()),
            Self::U16 => Number::Int(u16::from_le_bytes(first(bytes)).into()),
            Self::I32 => Number::Int(i32::from_le_bytes(first(bytes)).into()),
            Self::U32 => Number::Int(u32::from_le_bytes(first(bytes)).into()),
            Self::I64 => Number::Int(i64::from_le_bytes(first(bytes))),
            Self::U64 => {
                let value = u64::from_le_bytes(first(bytes));
                i64::try_from(value).map_or(Number::Big(value), Number::Int)
            }
            Self::F16 => Number::Float(f16::from_le_bytes(first(bytes)).to_f64()),
            Self::F32 => Number::Float(f32::from_le_bytes(first(bytes)).into()),
            Self::F64 => Number::Float(f64::from_le_bytes(first(bytes))),
        }
    }

    /// Writes `value` at the start of `out`. Floats round; a value that the type cannot hold is refused in words.
    #[inline]
    pub fn write(self, value: Number, out: &mut [u8]) -> Result<(), String> {
        let float = value.to_f64();
        let fits = match self {
            Self::F16 => {
                let half = f16::from_f64(float);
                out[..2].copy_from_slice(&half.to_le_bytes());
                half.is_finite() == float.is_finite()
            }
            Self::F32 => {
                let single = value.to_f32();
                out[..4].copy_from_slice(&single.to_le_bytes());
                single.is_finite() == float.is_finite()
            }
            Self::F64 => {
                out[..8].copy_from_slice(&float.to_le_bytes());
                true
            }
            _ => {
                let (min, max) = self.int_range();
                let whole = value.whole().filter(|whole| (min..=max).contains(whole));
                out[..self.size()]
                    .copy_from_slice(&whole.unwrap_or(0).to_le_bytes()[..self.size()]);
                whole.is_some()
            }
        };
        if fits {
            Ok(())
        } else {
            Err(self.misfit(value))
        }
    }

    #[cold]
    fn misfit(self, value: Number) -> String {
        if self.is_float() {
            format!("{value} is too large for {}", self.name())
        } else if value.whole().is_none() {
            format!("{value} is not a whole number, as {} requires", self.name())
        } else {
            let (min, max) = self.int_range();
            format!(
                "{value} is outside the range of {}, {min} to {max}",
                self.name()
            )
        }
    }

    /// The shortest text that reads back as the same value of this type.
    pub fn text(self, value: Number) -> String {
        match (self, value) {
            (Self::F16 | Self::F32, Number::Float(wide)) => {
                let short = format!("{:?}", wide as f32);
                // Text is read through f64, and that second rounding can miss by one place.
                let reads_back = short
                    .parse::<f64>()
                    .is_ok_and(|back| back as f32 == wide as f32);
                if reads_back { short } else { value.to_string() }
            }
            _ => value.to_string(),
        }
    }
}
