//! How far apart two arrays are, element by element, as data that a view can show.

use super::array::Array;
use crate::model::{Column, Error, Layout, Number, Result, Scalar};

/// The largest distance between each element's numbers. It is infinite where only one is NaN.
pub fn difference(a: &Array, b: &Array) -> Result<Array> {
    if a.layout.elem != b.layout.elem || a.layout.len() != b.layout.len() {
        let message = format!("{} and {} cannot be compared", a.layout, b.layout);
        return Err(Error::input(message).help("pin the result again"));
    }
    let size = a.layout.elem.size();
    let columns = a.layout.elem.columns();
    let scalar = distance_type(&columns);
    let layout = difference_layout(&a.layout);
    let mut bytes = vec![0; layout.size_bytes()];
    let pairs = a.bytes.chunks_exact(size).zip(b.bytes.chunks_exact(size));
    for ((a, b), out) in pairs.zip(bytes.chunks_exact_mut(scalar.size())) {
        let largest = largest_distance(&columns, a, b);
        scalar.write(largest, out).map_err(Error::input)?;
    }
    Ok(Array { layout, bytes })
}

pub fn difference_layout(of: &Layout) -> Layout {
    Layout {
        elem: distance_type(&of.elem.columns()).into(),
        shape: of.shape.clone(),
        image: None,
    }
}

/// A double, unless the numbers are integers whose distance a double would round.
fn distance_type(columns: &[Column]) -> Scalar {
    let has_floats = columns.iter().any(|column| column.scalar.is_float());
    let has_64_bits = columns.iter().any(|column| column.scalar.size() == 8);
    if has_64_bits && !has_floats {
        Scalar::U64
    } else {
        Scalar::F64
    }
}

fn largest_distance(columns: &[Column], a: &[u8], b: &[u8]) -> Number {
    let mut largest = Number::Int(0);
    for column in columns {
        let read = |element: &[u8]| column.scalar.read(&element[column.offset..]);
        let apart = distance(read(a), read(b));
        if largest.is_less_than(apart) {
            largest = apart;
        }
    }
    largest
}

/// The distance between two values of one type.
fn distance(a: Number, b: Number) -> Number {
    if let (Number::Float(a), Number::Float(b)) = (a, b) {
        return Number::Float(float_distance(a, b));
    }
    let apart = a.whole().zip(b.whole()).map(|(a, b)| (a - b).abs());
    apart
        .and_then(Number::from_whole)
        .unwrap_or(Number::Float(f64::INFINITY))
}

fn float_distance(a: f64, b: f64) -> f64 {
    match (a.is_nan(), b.is_nan()) {
        (true, true) => 0.0,
        (true, false) | (false, true) => f64::INFINITY,
        // Subtracting equal infinities would give NaN.
        (false, false) if a == b => 0.0,
        (false, false) => (a - b).abs(),
    }
}
