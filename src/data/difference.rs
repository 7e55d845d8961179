//! How far apart two arrays are, element by element, as data that a view can show.

use super::Array;
use crate::model::{Error, Layout, Number, Result, Scalar};

/// The largest distance between each element's numbers. It is infinite where only one is NaN.
pub fn difference(a: &Array, b: &Array) -> Result<Array> {
    if (&a.layout.elem, a.layout.len()) != (&b.layout.elem, b.layout.len()) {
        return Err(
            Error::input(format!("{} and {} cannot be compared", a.layout, b.layout))
                .help("pin the result again"),
        );
    }
    let (size, columns) = (a.layout.elem.size(), a.layout.elem.columns());
    let apart = |a: Number, b: Number| match (a.whole().zip(b.whole()), a.to_f64(), b.to_f64()) {
        (_, x, y) if a == b || x.is_nan() && y.is_nan() => 0.0,
        (Some((x, y)), ..) if !matches!(a, Number::Float(_)) => x.abs_diff(y) as f64,
        (_, x, y) => Some((x - y).abs())
            .filter(|apart| !apart.is_nan())
            .unwrap_or(f64::INFINITY),
    };
    let largest = |(a, b): (&[u8], &[u8])| {
        columns
            .iter()
            .map(|column| {
                apart(
                    column.scalar.read(&a[column.offset..]),
                    column.scalar.read(&b[column.offset..]),
                )
            })
            .fold(0.0, f64::max)
    };
    let bytes = a
        .bytes
        .chunks_exact(size)
        .zip(b.bytes.chunks_exact(size))
        .flat_map(|pair| largest(pair).to_le_bytes())
        .collect();
    Ok(Array {
        layout: difference_layout(&a.layout),
        bytes,
    })
}

pub fn difference_layout(of: &Layout) -> Layout {
    Layout {
        elem: Scalar::F64.into(),
        shape: of.shape.clone(),
        image: None,
    }
}
