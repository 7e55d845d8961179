//! From the `descr` of a NumPy header to an element type.

use super::literal::PyLiteral;
use crate::model::{Elem, Error, Field, Result, Scalar, StructType, limits};
use std::ops::Range;
use std::sync::Arc;

/// No element within [`limits::STRUCT_SCALARS`] is larger, even if it is all complex doubles.
const MOST_ELEMENT_BYTES: usize = 16 * limits::STRUCT_SCALARS;

/// A NumPy type.
pub struct Dtype {
    /// `None` for what holds no numbers that OpenCL has a type for, such as text and dates.
    pub elem: Option<Elem>,
    size: usize,
    /// The bytes of each big-endian scalar within the element.
    pub big_endian: Vec<Range<usize>>,
}

impl Dtype {
    pub fn parse(descr: &PyLiteral) -> Result<Self> {
        match descr {
            PyLiteral::Text(code) => Self::plain(code),
            PyLiteral::Sequence(members) => Self::record(members),
            _ => Err(malformed()),
        }
    }

    /// From a code such as `<f4`, `|b1` or `<M8[ns]`.
    fn plain(code: &str) -> Result<Self> {
        let unordered = code.trim_start_matches(['<', '>', '|', '=']);
        let without_unit = unordered.split('[').next().unwrap_or_default();
        let (kind, digits) = without_unit.split_at_checked(1).ok_or_else(malformed)?;
        if kind == "O" {
            return Err(
                Error::input("it holds Python objects, which only Python can read")
                    .help("convert them to numbers first, as in array.astype(\"float32\")"),
            );
        }
        let count: usize = digits.parse().map_err(|_| malformed())?;
        // Text is counted in characters of four bytes.
        let size = if kind == "U" {
            count.saturating_mul(4)
        } else {
            count
        };
        let (scalar_code, lanes) = match kind {
            "b" => (format!("u{size}"), 1),
            "c" if size.is_multiple_of(2) => (format!("f{}", size / 2), 2),
            _ => (format!("{kind}{size}"), 1),
        };
        let scalar = Scalar::ALL
            .into_iter()
            .find(|&scalar| type_code(scalar) == scalar_code);
        let mut big_endian = Vec::new();
        if scalar.is_some() && code.starts_with('>') {
            let lane_size = size / lanes;
            big_endian.extend((0..lanes).map(|lane| lane * lane_size..(lane + 1) * lane_size));
        }
        Ok(Self {
            elem: scalar.map(|scalar| Elem::Vector(scalar, lanes)),
            size,
            big_endian,
        })
    }

    /// Members without numbers become padding, so that a struct can take the others.
    fn record(members: &[PyLiteral]) -> Result<Self> {
        let mut fields = Vec::new();
        let mut big_endian = Vec::new();
        let mut size = 0usize;
        for member in members {
            let (name, descr, dims) = split_member(member).ok_or_else(malformed)?;
            let dtype = Self::parse(descr)?;
            let count = dims.iter().copied().fold(1, usize::saturating_mul);
            let offset = size;
            size = size.saturating_add(count.saturating_mul(dtype.size));
            if size > MOST_ELEMENT_BYTES {
                return Err(Error::input("one of its elements is too large")
                    .help("move the long axis into the shape"));
            }
            let Some(elem) = dtype.elem.filter(|_| count > 0) else {
                continue;
            };
            for scalar in &dtype.big_endian {
                let starts = (offset..size).step_by(dtype.size);
                big_endian.extend(starts.map(|start| start + scalar.start..start + scalar.end));
            }
            fields.push(Field {
                name: name.into(),
                offset,
                elem,
                dims,
            });
        }
        let name = "record".into();
        let elem =
            (!fields.is_empty()).then(|| Elem::Struct(Arc::new(StructType { name, size, fields })));
        Ok(Self {
            elem,
            size,
            big_endian,
        })
    }
}

/// Parts `(name, descr)` or `(name, descr, shape)`. The name may be `(title, name)`.
fn split_member(member: &PyLiteral) -> Option<(&str, &PyLiteral, Vec<usize>)> {
    let PyLiteral::Sequence(parts) = member else {
        return None;
    };
    let (name, descr, dims) = match &parts[..] {
        [name, descr] => (name, descr, Vec::new()),
        [name, descr, shape] => (name, descr, shape.as_shape()?),
        _ => return None,
    };
    let name = match name {
        PyLiteral::Sequence(title_and_name) => title_and_name.last()?,
        plain => plain,
    };
    match name {
        PyLiteral::Text(name) => Some((name, descr, dims)),
        _ => None,
    }
}

/// NumPy's code for a scalar, without the byte order: `f4`.
pub fn type_code(scalar: Scalar) -> String {
    let kind = if scalar.is_float() {
        'f'
    } else if scalar.is_signed() {
        'i'
    } else {
        'u'
    };
    format!("{kind}{}", scalar.size())
}

fn malformed() -> Error {
    Error::input("its header describes no NumPy type").help("save it again with numpy.save")
}
