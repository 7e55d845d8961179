//! What a resource holds, in a few numbers.

use crate::model::{Column, Elem, Number, Scalar, units};
use serde::{Deserialize, Serialize};
use std::collections::HashSet;

/// Calls `$visit(index, Number)` on one column of each element, in a loop compiled for that column's type.
macro_rules! scan {
    ($bytes:expr, $size:expr, $column:expr, $visit:expr) => {
        scan!($bytes, $size, $column, $visit, I8 U8 I16 U16 I32 U32 I64 U64 F16 F32 F64)
    };
    ($bytes:expr, $size:expr, $column:expr, $visit:expr, $($scalar:ident)*) => {
        match $column.scalar {
            $(Scalar::$scalar => for (index, element) in $bytes.chunks_exact($size).enumerate() {
                $visit(index, Scalar::$scalar.read(&element[$column.offset..]));
            })*
        }
    };
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Summary {
    /// The smallest and largest finite values.
    pub range: Option<(Number, Number)>,
    pub sum: f64,
    pub finite: u64,
    pub nan: u64,
    pub infinite: u64,
    /// The first element that holds a NaN or an infinity.
    pub first_bad: Option<usize>,
    /// The first element that has such a value in a column that was not asked for.
    pub first_bad_elsewhere: Option<usize>,
}

#[inline]
fn less(a: Number, b: Number) -> bool {
    match (a, b) {
        (Number::Int(a), Number::Int(b)) => a < b,
        (Number::Big(a), Number::Big(b)) => a < b,
        (Number::Int(_), Number::Big(_)) => true,
        _ => a.to_f64() < b.to_f64(),
    }
}

impl Summary {
    #[inline]
    fn widen(&mut self, value: Number) {
        let (min, max) = self.range.get_or_insert((value, value));
        if less(value, *min) {
            *min = value;
        } else if less(*max, value) {
            *max = value;
        }
    }

    #[inline(always)]
    fn add(&mut self, index: usize, value: Number) {
        let float = value.to_f64();
        if float.is_finite() {
            self.widen(value);
            self.sum += float;
            self.finite += 1;
        } else {
            *(if float.is_nan() {
                &mut self.nan
            } else {
                &mut self.infinite
            }) += 1;
            self.first_bad = Some(self.first_bad.map_or(index, |first| first.min(index)));
        }
    }

    pub fn mean(&self) -> Option<f64> {
        (self.finite > 0).then(|| self.sum / self.finite as f64)
    }

    /// "min 0, max 1, mean 0.5, 3 NaN".
    pub fn text(&self) -> String {
        let show = |value: Number| {
            if let Number::Float(float) = value {
                units::brief(float)
            } else {
                value.to_string()
            }
        };
        let mut parts = Vec::new();
        if let Some(((min, max), mean)) = self.range.zip(self.mean()) {
            parts.push(format!(
                "min {}, max {}, mean {}",
                show(min),
                show(max),
                units::brief(mean)
            ));
        }
        parts.extend((self.nan > 0).then(|| format!("{} NaN", self.nan)));
        parts.extend((self.infinite > 0).then(|| format!("{} infinite", self.infinite)));
        parts.join(", ")
    }
}

/// Blocks that stay in the cache while each of their columns is scanned.
fn blocks(bytes: &[u8], size: usize) -> impl Iterator<Item = (usize, &[u8])> {
    let per_block = (64 * 1024 / size).max(1);
    (0..).step_by(per_block).zip(bytes.chunks(per_block * size))
}

/// Adds to `summary` a run of elements, the first of which has the index `start`.
pub fn summarise(
    summary: &mut Summary,
    start: usize,
    bytes: &[u8],
    elem: &Elem,
    columns: &[Column],
) {
    let asked: HashSet<usize> = columns.iter().map(|column| column.offset).collect();
    let mut others = elem.columns();
    others.retain(|column| column.scalar.is_float() && !asked.contains(&column.offset));
    for (first, block) in blocks(bytes, elem.size()) {
        for column in &others {
            scan!(block, elem.size(), column, |index, value: Number| {
                if !value.to_f64().is_finite() {
                    let known = summary.first_bad_elsewhere.get_or_insert(usize::MAX);
                    *known = usize::min(start + first + index, *known);
                }
            });
        }
        for column in columns {
            scan!(block, elem.size(), column, |index, value| summary
                .add(start + first + index, value));
        }
    }
}

/// Adds each finite value to its count, of equal parts of `low..=high`.
pub fn histogram(
    counts: &mut [u64],
    bytes: &[u8],
    elem: &Elem,
    columns: &[Column],
    (low, high): (f64, f64),
) {
    let bins = counts.len();
    let scale = if high > low {
        bins as f64 / (high - low)
    } else {
        0.0
    };
    let mut count = |_, value: Number| {
        if value.to_f64().is_finite() {
            counts[(((value.to_f64() - low) * scale) as usize).min(bins - 1)] += 1;
        }
    };
    for (_, block) in blocks(bytes, elem.size()) {
        for column in columns {
            scan!(block, elem.size(), column, count);
        }
    }
}

/// The lowest and highest finite value of a run, each with its index.
pub type Bucket = [(usize, f64); 2];

/// Thins one column for a plot without losing a spike: the extremes of each run of `width` elements, in order.
pub fn buckets(
    start: usize,
    bytes: &[u8],
    elem: &Elem,
    column: &Column,
    width: usize,
) -> Vec<Bucket> {
    let extremes = |(first, run): (usize, &[u8])| {
        let (mut low, mut high) = ((0, f64::INFINITY), (0, f64::NEG_INFINITY));
        scan!(run, elem.size(), column, |index, value: Number| {
            let value = value.to_f64();
            if value < low.1 && value.is_finite() {
                low = (first + index, value);
            }
            if value > high.1 && value.is_finite() {
                high = (first + index, value);
            }
        });
        low.1.is_finite().then_some(if low.0 <= high.0 {
            [low, high]
        } else {
            [high, low]
        })
    };
    (start..)
        .step_by(width)
        .zip(bytes.chunks(width * elem.size()))
        .filter_map(extremes)
        .collect()
}
