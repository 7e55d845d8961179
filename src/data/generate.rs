//! Data made from a rule. The random streams are part of the project format, and never change.

use crate::model::{Column, Layout, Number, Region, Scalar};
use serde::{Deserialize, Serialize};

/// FNV-1a of the resource's name.
pub fn default_seed(name: &str) -> u64 {
    name.bytes().fold(0xcbf2_9ce4_8422_2325, |hash, byte| {
        (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3)
    })
}

/// SplitMix64, one draw for each scalar in order.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Random {
    pub seed: u64,
    /// The half-open range; by default [0, 1) for floats and [0, 100) for integers.
    pub range: Option<(f64, f64)>,
}

impl Random {
    /// Draws from `low` up to, but not including, `high`. `None` if that range is empty or endless.
    pub fn within(seed: u64, low: Number, high: Number) -> Option<Self> {
        let width = high.to_f64() - low.to_f64();
        let range = Some((low.to_f64(), high.to_f64()));
        (width.is_finite() && low.is_less_than(high)).then_some(Self { seed, range })
    }

    /// The range that numbers of this type are drawn from.
    pub fn bounds(&self, scalar: Scalar) -> [f64; 2] {
        match (self.range, scalar.is_float()) {
            (None, true) => [0.0, 1.0],
            (None, false) => [0.0, 100.0],
            (Some((low, high)), true) => [low, high],
            (Some((low, high)), false) => [low.ceil(), high.ceil()],
        }
    }

    #[inline]
    pub fn bits(&self, index: usize) -> u64 {
        let steps = (index as u64).wrapping_add(1);
        let z = self
            .seed
            .wrapping_add(steps.wrapping_mul(0x9e37_79b9_7f4a_7c15));
        let z = (z ^ (z >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let z = (z ^ (z >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        z ^ (z >> 31)
    }

    #[inline]
    pub fn draw(&self, index: usize, scalar: Scalar) -> Number {
        let bits = self.bits(index);
        if scalar.is_float() {
            Number::Float(self.float_from(bits, scalar))
        } else {
            self.integer_from(bits)
        }
    }

    #[inline]
    fn integer_from(&self, bits: u64) -> Number {
        let (low, high) = match self.range {
            Some((low, high)) => (low.ceil() as i128, high.ceil() as i128),
            None => (0, 100),
        };
        let count = high.saturating_sub(low).clamp(1, u64::MAX.into()) as u64;
        let value = low.saturating_add((bits % count).into());
        // A value that no integer type holds is refused when it is written.
        Number::from_whole(value).unwrap_or(Number::Float(value as f64))
    }

    #[inline]
    fn float_from(&self, bits: u64, scalar: Scalar) -> f64 {
        let precision = scalar.precision_bits();
        let unit = (bits >> (64 - precision)) as f64 / (1u64 << precision) as f64;
        let Some((low, high)) = self.range else {
            return unit;
        };
        let value = low + unit * (high - low);
        let mut stored = [0; 8];
        // Rounding to the scalar's precision can land on the open end of the range.
        let rounds_to_end = scalar.write(Number::Float(value), &mut stored).is_ok()
            && scalar.read(&stored).to_f64() >= high;
        if rounds_to_end { low } else { value }
    }
}

/// Stores a value as kernels see it, so that 1 is white in a normalized image.
#[inline]
pub fn write_sample(
    layout: &Layout,
    column: &Column,
    value: Number,
    element: &mut [u8],
) -> Result<(), String> {
    let out = &mut element[column.offset..];
    let Some(format) = layout.image.filter(|format| format.channel.is_normalized()) else {
        return column.scalar.write(value, out);
    };
    let stored = Number::Float((value.to_f64() * layout.white()).round());
    column.scalar.write(stored, out).map_err(|_| {
        let low = if column.scalar.is_signed() { -1 } else { 0 };
        let channel = format.channel.name();
        format!("{value} is outside the range of {channel}, {low} to 1")
    })
}

/// The bytes of a run of elements. `value` is given the element's index and the column's.
pub fn generate(
    layout: &Layout,
    run: Region,
    mut value: impl FnMut(usize, usize) -> Result<Number, String>,
) -> Result<Vec<u8>, String> {
    let columns = layout.elem.columns();
    let size = layout.elem.size();
    let mut out = vec![0; run.len() * size];
    for (element, index) in out.chunks_exact_mut(size).zip(run.first..) {
        for (lane, column) in columns.iter().enumerate() {
            value(index, lane)
                .and_then(|value| write_sample(layout, column, value, element))
                .map_err(|why| format!("element {index}: {why}"))?;
        }
    }
    Ok(out)
}
