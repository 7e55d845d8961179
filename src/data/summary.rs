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
    /// The sum of the finite floats.
    pub float_sum: f64,
    /// Integers are summed apart, so that large ones cancel exactly.
    pub integer_sum: i128,
    pub finite: u64,
    pub nan: u64,
    pub infinite: u64,
    /// The first element that holds a NaN or an infinity.
    pub first_bad: Option<usize>,
    /// The first element that holds a NaN or an infinity in a column that is not summarised.
    pub first_bad_elsewhere: Option<usize>,
}

impl Summary {
    #[inline]
    fn widen(&mut self, value: Number) {
        let (min, max) = self.range.get_or_insert((value, value));
        if value.is_less_than(*min) {
            *min = value;
        } else if max.is_less_than(value) {
            *max = value;
        }
    }

    #[inline(always)]
    fn add(&mut self, index: usize, value: Number) {
        match value {
            Number::Int(int) => self.integer_sum += i128::from(int),
            Number::Big(big) => self.integer_sum += i128::from(big),
            Number::Float(float) if float.is_finite() => self.float_sum += float,
            Number::Float(float) => return self.add_not_finite(index, float),
        }
        self.widen(value);
        self.finite += 1;
    }

    fn add_not_finite(&mut self, index: usize, value: f64) {
        if value.is_nan() {
            self.nan += 1;
        } else {
            self.infinite += 1;
        }
        keep_lowest(&mut self.first_bad, index);
    }

    pub fn mean(&self) -> Option<f64> {
        let sum = self.float_sum + self.integer_sum as f64;
        (self.finite > 0).then(|| sum / self.finite as f64)
    }

    /// "min 0, max 1, mean 0.5, 3 NaN".
    pub fn text(&self) -> String {
        let show = |value: Number| match value {
            Number::Float(float) => units::brief(float),
            integer => integer.to_string(),
        };
        let mut parts = Vec::new();
        if let Some(((min, max), mean)) = self.range.zip(self.mean()) {
            parts.push(format!("min {}", show(min)));
            parts.push(format!("max {}", show(max)));
            parts.push(format!("mean {}", units::brief(mean)));
        }
        if self.nan > 0 {
            parts.push(format!("{} NaN", self.nan));
        }
        if self.infinite > 0 {
            parts.push(format!("{} infinite", self.infinite));
        }
        parts.join(", ")
    }
}

/// Looks for the nearest element to one side that holds a NaN or an infinity. It goes round at the end.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct NonFiniteSearch {
    /// `None` starts outside the data.
    pub from: Option<usize>,
    pub is_backwards: bool,
}

impl NonFiniteSearch {
    /// Improves on `nearest` with a run of elements, the first of which has the index `start`.
    pub fn scan(self, nearest: &mut Option<usize>, start: usize, bytes: &[u8], elem: &Elem) {
        let distance = |element: usize| match (self.from, self.is_backwards) {
            (None, false) => element,
            (None, true) => usize::MAX - element,
            (Some(from), false) => element.wrapping_sub(from).wrapping_sub(1),
            (Some(from), true) => from.wrapping_sub(element).wrapping_sub(1),
        };
        for column in elem
            .columns()
            .iter()
            .filter(|column| column.scalar.is_float())
        {
            scan!(bytes, elem.size(), column, |index, value: Number| {
                let is_nearer = |known| distance(start + index) < distance(known);
                if !value.to_f64().is_finite() && nearest.is_none_or(is_nearer) {
                    *nearest = Some(start + index);
                }
            });
        }
    }
}

fn keep_lowest(lowest: &mut Option<usize>, index: usize) {
    *lowest = Some(lowest.map_or(index, |known| known.min(index)));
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
                    keep_lowest(&mut summary.first_bad_elsewhere, start + first + index);
                }
            });
        }
        for column in columns {
            scan!(block, elem.size(), column, |index, value| {
                summary.add(start + first + index, value);
            });
        }
    }
}

/// Counts each finite value in its bin. The bins divide `low..=high` equally.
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
        let value = value.to_f64();
        if value.is_finite() {
            let bin = ((value - low) * scale) as usize;
            counts[bin.min(bins - 1)] += 1;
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
        let mut low = (0, f64::INFINITY);
        let mut high = (0, f64::NEG_INFINITY);
        scan!(run, elem.size(), column, |index, value: Number| {
            let value = value.to_f64();
            if value < low.1 && value.is_finite() {
                low = (first + index, value);
            }
            if value > high.1 && value.is_finite() {
                high = (first + index, value);
            }
        });
        let mut bucket = [low, high];
        bucket.sort_by_key(|(index, _)| *index);
        low.1.is_finite().then_some(bucket)
    };
    (start..)
        .step_by(width)
        .zip(bytes.chunks(width * elem.size()))
        .filter_map(extremes)
        .collect()
}
