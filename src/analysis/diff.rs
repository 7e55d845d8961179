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
    let bits = bytes[..scalar.size()]
        .iter()
        .rev()
        .fold(0i128, |bits, &byte| bits << 8 | i128::from(byte));
    let sign = 1 << (8 * scalar.size() - 1);
    if bits & sign == 0 { bits } else { sign - bits }
}

impl Diff {
    /// Adds the next run of elements. Only the first `scalars` numbers of the whole output count.
    pub fn add(
        &mut self,
        layout: &Layout,
        got: &[u8],
        want: &[u8],
        tolerance: Tolerance,
        scalars: usize,
    ) {
        let (size, columns, first) = (layout.elem.size(), layout.elem.columns(), self.compared);
        self.compared += got.len() / size;
        let has_floats = columns.iter().any(|column| column.scalar.is_float());
        if got == want && (tolerance.equal_nan || !has_floats) {
            return;
        }
        for ((got, want), index) in got
            .chunks_exact(size)
            .zip(want.chunks_exact(size))
            .zip(first..)
        {
            let mut is_wrong = false;
            for column in columns
                .iter()
                .take(scalars.saturating_sub(index * columns.len()))
            {
                if !self.agree(
                    column,
                    index,
                    &got[column.offset..],
                    &want[column.offset..],
                    tolerance,
                ) {
                    is_wrong = true;
                    let text = |bytes: &[u8]| {
                        column
                            .scalar
                            .text(column.scalar.read(&bytes[column.offset..]))
                    };
                    let part = if column.name.is_empty() { "" } else { "." };
                    self.first.get_or_insert_with(|| Mismatch {
                        index,
                        at: format!("{}{part}{}", layout.position(index), column.name),
                        got: text(got),
                        want: text(want),
                    });
                }
            }
            self.mismatches += usize::from(is_wrong);
        }
    }

    #[inline]
    fn agree(
        &mut self,
        column: &Column,
        index: usize,
        got_bytes: &[u8],
        want_bytes: &[u8],
        tolerance: Tolerance,
    ) -> bool {
        let (got, want) = (
            column.scalar.read(got_bytes),
            column.scalar.read(want_bytes),
        );
        let (error, ulp, agrees) = match (got, want) {
            _ if got == want => return true,
            (Number::Float(a), Number::Float(b))
                if a.is_nan() && b.is_nan() && tolerance.equal_nan =>
            {
                return true;
            }
            (Number::Float(a), Number::Float(b)) if !(a - b).is_finite() => {
                (f64::INFINITY, 0, false)
            }
            (Number::Float(a), Number::Float(b)) => {
                let ulp =
                    ordinal(column.scalar, got_bytes).abs_diff(ordinal(column.scalar, want_bytes));
                (
                    (a - b).abs(),
                    ulp,
                    (a - b).abs() <= tolerance.atol + tolerance.rtol * b.abs(),
                )
            }
            _ => {
                let apart = got.whole().unwrap_or(0).abs_diff(want.whole().unwrap_or(0));
                (apart as f64, apart, false)
            }
        };
        if error > self.worst_error {
            (self.worst_error, self.worst) = (error, Some(index));
        }
        if error.is_finite() {
            (self.max_abs, self.max_ulp) = (self.max_abs.max(error), self.max_ulp.max(ulp as u64));
            self.max_rel = Some(error / want.to_f64().abs())
                .filter(|rel| rel.is_finite())
                .map_or(self.max_rel, |rel| self.max_rel.max(rel));
        }
        agrees
    }

    pub fn of(layout: &Layout, got: &[u8], want: &[u8], tolerance: Tolerance) -> Self {
        let mut diff = Self::default();
        diff.add(layout, got, want, tolerance, usize::MAX);
        diff
    }

    pub fn of_identical(compared: usize) -> Self {
        Self {
            compared,
            ..Self::default()
        }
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
        match &self.first {
            Some(Mismatch { at, got, want, .. }) => {
                let largest = if self.max_abs > 0.0 {
                    format!("; largest error {}", self.errors_text())
                } else {
                    String::new()
                };
                format!(
                    "{} of {} differ; the first is element {at}: {got}, not {want}{largest}",
                    self.mismatches,
                    units::count(self.compared, "element")
                )
            }
            None if self.worst.is_none() => {
                format!("identical in {}", units::count(self.compared, "element"))
            }
            None => format!(
                "within tolerance in {}; largest error {}",
                units::count(self.compared, "element"),
                self.errors_text()
            ),
        }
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
        assert_eq!(
            (
                found.mismatches,
                found.max_abs,
                found.max_rel,
                found.max_ulp,
                found.worst
            ),
            (1, 0.5, 0.25, 1 << 21, Some(1))
        );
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
