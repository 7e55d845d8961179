//! How two outputs differ.

use crate::model::{Column, Layout, Number, Scalar, units};
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Tolerance {
    pub rtol: f64,
    pub atol: f64,
    pub equal_nan: bool,
}

impl Tolerance {
    pub const EXACT: Self = Self {
        rtol: 0.0,
        atol: 0.0,
        equal_nan: true,
    };
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Mismatch {
    pub index: usize,
    /// The element's position, with its lane or field.
    pub at: String,
    pub got: String,
    pub want: String,
}

/// The errors are the largest over the pairs in which both values are finite.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Diff {
    pub compared: usize,
    /// Elements with a value outside the tolerance.
    pub mismatches: usize,
    pub first: Option<Mismatch>,
    pub max_abs: f64,
    pub max_rel: f64,
    pub max_ulp: u64,
    /// The element with the largest error.
    pub worst: Option<usize>,
    #[serde(skip)]
    worst_error: f64,
}

/// A float's position among the floats of its type, in order.
fn ordinal(scalar: Scalar, bytes: &[u8]) -> i128 {
    let mut padded = [0; 16];
    padded[..scalar.size()].copy_from_slice(&bytes[..scalar.size()]);
    let bits = i128::from_le_bytes(padded);
    let sign = 1 << (8 * scalar.size() - 1);
    if bits & sign == 0 { bits } else { sign - bits }
}

/// How far apart two unequal values are.
struct ValueError {
    /// Infinite where either value is not finite.
    absolute: f64,
    relative: f64,
    ulp: u64,
    is_tolerated: bool,
}

impl ValueError {
    /// Compares the scalars that two slices start with. `None` where they count as equal.
    #[inline]
    fn between(scalar: Scalar, got: &[u8], want: &[u8], tolerance: Tolerance) -> Option<Self> {
        let wanted = scalar.read(want);
        let (absolute, ulp) = match (scalar.read(got), wanted) {
            (a, b) if a == b => return None,
            (Number::Float(a), Number::Float(b)) if !(a - b).is_finite() => {
                if a.is_nan() && b.is_nan() && tolerance.equal_nan {
                    return None;
                }
                (f64::INFINITY, 0)
            }
            (Number::Float(a), Number::Float(b)) => {
                let ulp = ordinal(scalar, got).abs_diff(ordinal(scalar, want));
                ((a - b).abs(), ulp)
            }
            (a, b) => {
                let difference = a.whole().unwrap_or(0).abs_diff(b.whole().unwrap_or(0));
                (difference as f64, difference)
            }
        };
        let magnitude = wanted.to_f64().abs();
        let allowed = tolerance.atol + tolerance.rtol * magnitude;
        Some(Self {
            absolute,
            relative: absolute / magnitude,
            ulp: ulp as u64,
            // Integers must be exact.
            is_tolerated: scalar.is_float() && absolute.is_finite() && absolute <= allowed,
        })
    }
}

impl Mismatch {
    /// `got` and `want` start at the column's value.
    fn new(layout: &Layout, index: usize, column: &Column, got: &[u8], want: &[u8]) -> Self {
        let text = |bytes| column.scalar.text(column.scalar.read(bytes));
        let separator = if column.name.is_empty() { "" } else { "." };
        Self {
            index,
            at: format!("{}{separator}{}", layout.position(index), column.name),
            got: text(got),
            want: text(want),
        }
    }
}

impl Diff {
    /// Whether two outputs have elements of one type, and equally many.
    pub fn can_compare(a: &Layout, b: &Layout) -> bool {
        a.elem == b.elem && a.len() == b.len()
    }

    /// Adds the next run of elements. Only the first `scalars` numbers of the whole output count.
    pub fn add(
        &mut self,
        layout: &Layout,
        got: &[u8],
        want: &[u8],
        tolerance: Tolerance,
        scalars: usize,
    ) {
        let size = layout.elem.size();
        let columns = layout.elem.columns();
        let first_index = self.compared;
        self.compared += got.len() / size;
        // Equal bytes can still hold a NaN.
        let has_floats = columns.iter().any(|column| column.scalar.is_float());
        if got == want && (tolerance.equal_nan || !has_floats) {
            return;
        }
        let elements = got.chunks_exact(size).zip(want.chunks_exact(size));
        for ((got, want), index) in elements.zip(first_index..) {
            let scalars_left = scalars.saturating_sub(index * columns.len());
            let mut is_wrong = false;
            for column in columns.iter().take(scalars_left) {
                let got = &got[column.offset..];
                let want = &want[column.offset..];
                let Some(error) = ValueError::between(column.scalar, got, want, tolerance) else {
                    continue;
                };
                self.track_largest(&error, index);
                if !error.is_tolerated {
                    is_wrong = true;
                    self.first
                        .get_or_insert_with(|| Mismatch::new(layout, index, column, got, want));
                }
            }
            self.mismatches += usize::from(is_wrong);
        }
    }

    #[inline]
    fn track_largest(&mut self, error: &ValueError, index: usize) {
        if error.absolute > self.worst_error {
            self.worst_error = error.absolute;
            self.worst = Some(index);
        }
        if error.absolute.is_finite() {
            self.max_abs = self.max_abs.max(error.absolute);
            self.max_ulp = self.max_ulp.max(error.ulp);
        }
        if error.relative.is_finite() {
            self.max_rel = self.max_rel.max(error.relative);
        }
    }

    pub fn of(layout: &Layout, got: &[u8], want: &[u8], tolerance: Tolerance) -> Self {
        let mut diff = Self::default();
        diff.add(layout, got, want, tolerance, usize::MAX);
        diff
    }

    pub fn matches(&self) -> bool {
        self.mismatches == 0
    }

    fn errors_text(&self) -> String {
        // An error where zero is wanted has no relative size.
        let relative = if self.max_rel > 0.0 {
            format!(", {} relative", units::brief(self.max_rel))
        } else {
            String::new()
        };
        format!(
            "{} absolute{relative}, {} ULP",
            units::brief(self.max_abs),
            self.max_ulp
        )
    }

    pub fn text(&self) -> String {
        let elements = units::count(self.compared, "element");
        let Some(Mismatch { at, got, want, .. }) = &self.first else {
            return match self.worst {
                None => format!("identical in {elements}"),
                Some(_) => format!(
                    "within tolerance in {elements}; largest error {}",
                    self.errors_text()
                ),
            };
        };
        let count = self.mismatches;
        let mut text =
            format!("{count} of {elements} differ; the first is element {at}: {got}, not {want}");
        if self.max_abs > 0.0 {
            text += &format!("; largest error {}", self.errors_text());
        }
        text
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use bytemuck::cast_slice;

    const USUAL: Tolerance = Tolerance {
        rtol: 1e-5,
        atol: 1e-6,
        equal_nan: false,
    };

    fn diff<T: bytemuck::Pod>(scalar: Scalar, got: &[T], want: &[T], tolerance: Tolerance) -> Diff {
        Diff::of(
            &Layout::new(scalar.into(), vec![got.len()], None).unwrap(),
            cast_slice(got),
            cast_slice(want),
            tolerance,
        )
    }

    #[test]
    fn floats_have_a_tolerance_and_nan_fails() {
        let found = diff(
            Scalar::F32,
            &[1.0f32.next_up(), 2.5, f32::INFINITY, -0.0],
            &[1.0, 2.0, f32::INFINITY, 0.0],
            USUAL,
        );
        assert_eq!(found.mismatches, 1);
        assert_eq!(found.max_abs, 0.5);
        assert_eq!(found.max_rel, 0.25);
        assert_eq!(found.max_ulp, 1 << 21);
        assert_eq!(found.worst, Some(1));
        assert_eq!(
            diff(Scalar::F32, &[0f32.next_up()], &[0f32.next_down()], USUAL).max_ulp,
            2
        );
        assert!(!diff(Scalar::F32, &[f32::NAN], &[f32::NAN], USUAL).matches());
        assert!(diff(Scalar::F32, &[f32::NAN], &[-f32::NAN], Tolerance::EXACT).matches());
        assert!(!diff(Scalar::F32, &[1.0], &[f32::INFINITY], USUAL).matches());
    }

    #[test]
    fn an_error_from_zero_has_no_relative_size() {
        assert!(
            diff(Scalar::I32, &[3], &[0], USUAL)
                .text()
                .ends_with("largest error 3 absolute, 3 ULP")
        );
    }

    #[test]
    fn integers_are_exact_to_the_last_bit() {
        let found = diff(Scalar::U64, &[u64::MAX], &[u64::MAX - 1], USUAL);
        assert_eq!(
            (found.mismatches, found.first.unwrap().want.as_str()),
            (1, "18446744073709551614")
        );
    }
}
