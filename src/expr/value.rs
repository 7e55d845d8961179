//! The numbers that expressions work on.

use serde::{Deserialize, Serialize};
use std::cmp::Ordering;
use std::fmt;

/// A float, or an integer from -2^63 to 2^64 - 1, which covers both `long` and `ulong`.
// Stored tuning keys hash the variants' positions.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Value {
    Int(i64),
    Float(f64),
    /// Only for values above `i64::MAX`, so that each integer has one form.
    Big(u64),
}

impl Value {
    /// Fails where neither `long` nor `ulong` holds the integer.
    #[inline]
    pub fn from_integer(integer: i128) -> Result<Self, String> {
        i64::try_from(integer)
            .map(Self::Int)
            .or_else(|_| u64::try_from(integer).map(Self::Big))
            .map_err(|_| overflow())
    }

    /// The value, unless it is a float.
    #[inline]
    pub fn integer(self) -> Option<i128> {
        match self {
            Self::Int(value) => Some(value.into()),
            Self::Big(value) => Some(value.into()),
            Self::Float(_) => None,
        }
    }

    pub fn is_float(self) -> bool {
        matches!(self, Self::Float(_))
    }

    /// Whether it is an integer that [`Self::to_f64`] would round.
    #[inline]
    pub fn is_too_precise_for_float(self) -> bool {
        const EXACT_UP_TO: u128 = 1 << f64::MANTISSA_DIGITS;
        self.integer().is_some_and(|integer| {
            integer.unsigned_abs() > EXACT_UP_TO && self.to_f64() as i128 != integer
        })
    }

    #[inline]
    pub fn to_f64(self) -> f64 {
        match self {
            Self::Int(value) => value as f64,
            Self::Big(value) => value as f64,
            Self::Float(value) => value,
        }
    }

    pub fn is_true(self) -> bool {
        self.to_f64() != 0.0
    }

    /// The value for a place that takes an integer. A float must be a whole number.
    pub fn to_integer(self) -> Result<i128, String> {
        const INTEGERS: std::ops::Range<f64> = i64::MIN as f64..u64::MAX as f64;
        match self {
            Self::Int(value) => Ok(value.into()),
            Self::Big(value) => Ok(value.into()),
            Self::Float(value) if value.fract() != 0.0 => {
                Err(format!("{self} is not a whole number"))
            }
            Self::Float(value) if INTEGERS.contains(&value) => Ok(value as i128),
            Self::Float(_) => Err(format!("{self} does not fit in 64 bits")),
        }
    }

    /// The value as a size or a count.
    pub fn to_count(self) -> Result<usize, String> {
        match self.to_integer()? {
            ..0 => Err(format!("{self} is negative")),
            count => usize::try_from(count).map_err(|_| format!("{self} is too large for a size")),
        }
    }

    /// Compares exactly, also an integer with a float. `None` if either is NaN.
    pub fn compare(self, other: Self) -> Option<Ordering> {
        match (self.integer(), other.integer()) {
            (Some(left), Some(right)) => Some(left.cmp(&right)),
            (Some(left), None) => {
                // Rounding keeps the order, so only a tie needs a closer look.
                let rough = self.to_f64().partial_cmp(&other.to_f64())?;
                Some(rough.then_with(|| left.cmp(&(other.to_f64() as i128))))
            }
            (None, Some(_)) => other.compare(self).map(Ordering::reverse),
            (None, None) => self.to_f64().partial_cmp(&other.to_f64()),
        }
    }
}

pub(super) fn overflow() -> String {
    "the result does not fit in 64 bits".into()
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Int(value) => value.fmt(f),
            Self::Big(value) => value.fmt(f),
            Self::Float(value) => write!(f, "{value:?}"),
        }
    }
}
