//! A recorded value, as a tree.

use crate::model::{Elem, Number, Scalar, units};
use std::fmt;

/// How many items of an array or fields of a struct its one-line text shows.
const MOST_SHOWN: usize = 8;
const ROUNDED_DIGITS: usize = 4;

#[derive(Clone, Debug, PartialEq)]
pub enum RecordedValue {
    /// It has not been set, or was set outside the recording.
    Unknown,
    Number(Scalar, Number),
    Truth(bool),
    /// As in `src + 17`.
    Pointer(String),
    Vector(Vec<RecordedValue>),
    Array(Vec<RecordedValue>),
    Struct(Vec<(String, RecordedValue)>),
}

impl RecordedValue {
    pub(super) fn of_bytes(elem: &Elem, bytes: &[u8]) -> Self {
        let bytes: Vec<Option<u8>> = bytes.iter().copied().map(Some).collect();
        Self::of_known(elem, &[], &bytes)
    }

    /// An array with these bounds, or without any one element. Bytes past the end count as unknown.
    pub(super) fn of_known(elem: &Elem, bounds: &[usize], bytes: &[Option<u8>]) -> Self {
        let from = |offset: usize| bytes.get(offset..).unwrap_or_default();
        if let Some((&count, inner)) = bounds.split_first() {
            let stride = inner
                .iter()
                .fold(elem.size(), |size, &bound| size.saturating_mul(bound));
            let kept = count.min(bytes.len().div_ceil(stride.max(1)));
            let item = |index| Self::of_known(elem, inner, from(index * stride));
            return Self::Array((0..kept).map(item).collect());
        }
        match elem {
            Elem::Vector(scalar, 1) => Self::of_scalar(*scalar, bytes),
            Elem::Vector(scalar, lanes) => {
                let lane = |lane| Self::of_scalar(*scalar, from(lane * scalar.size()));
                Self::Vector((0..*lanes).map(lane).collect())
            }
            Elem::Struct(layout) => {
                let fields = layout.fields.iter().map(|field| {
                    let value = Self::of_known(&field.elem, &field.dims, from(field.offset));
                    (field.name.clone(), value)
                });
                Self::Struct(fields.collect())
            }
        }
    }

    fn of_scalar(scalar: Scalar, bytes: &[Option<u8>]) -> Self {
        let own = bytes.get(..scalar.size());
        match own.and_then(|own| own.iter().copied().collect::<Option<Vec<u8>>>()) {
            Some(own) => Self::Number(scalar, scalar.read(&own)),
            None => Self::Unknown,
        }
    }

    /// Some lanes of a vector. One lane is a scalar.
    pub(super) fn lanes(&self, picked: &[usize]) -> Self {
        let Self::Vector(all) = self else {
            return self.clone();
        };
        let lane = |&lane: &usize| all.get(lane).cloned().unwrap_or(Self::Unknown);
        match picked {
            [only] => lane(only),
            _ => Self::Vector(picked.iter().map(lane).collect()),
        }
    }

    /// An array's items or a struct's fields, each with what follows the whole's name, as in `[2]` or `.mass`.
    pub fn parts(&self) -> Vec<(String, &Self)> {
        match self {
            Self::Array(items) => {
                let items = items.iter().enumerate();
                items
                    .map(|(index, item)| (format!("[{index}]"), item))
                    .collect()
            }
            Self::Struct(fields) => {
                let fields = fields.iter();
                fields
                    .map(|(name, field)| (format!(".{name}"), field))
                    .collect()
            }
            _ => Vec::new(),
        }
    }

    /// Every number in it, in order. `None` stands for one that is unknown.
    pub fn numbers(&self) -> Vec<Option<Number>> {
        match self {
            Self::Unknown => vec![None],
            Self::Number(_, number) => vec![Some(*number)],
            Self::Truth(holds) => vec![Some(Number::Int(i64::from(*holds)))],
            Self::Pointer(_) => Vec::new(),
            Self::Vector(items) | Self::Array(items) => {
                items.iter().flat_map(Self::numbers).collect()
            }
            Self::Struct(fields) => fields
                .iter()
                .flat_map(|(_, field)| field.numbers())
                .collect(),
        }
    }

    pub fn is_finite(&self) -> bool {
        let mut numbers = self.numbers().into_iter().flatten();
        numbers.all(|number| number.to_f64().is_finite())
    }
}

fn shortened(parts: impl ExactSizeIterator<Item = String>) -> String {
    let more = if parts.len() > MOST_SHOWN {
        ", …"
    } else {
        ""
    };
    units::join(parts.take(MOST_SHOWN), ", ") + more
}

/// `{:#}` rounds floats, for where there is little room.
impl fmt::Display for RecordedValue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let is_rounded = f.alternate();
        let text = |part: &Self| {
            if is_rounded {
                format!("{part:#}")
            } else {
                part.to_string()
            }
        };
        match self {
            Self::Number(_, Number::Float(float)) if is_rounded => {
                f.write_str(&units::significant(*float, ROUNDED_DIGITS))
            }
            Self::Unknown => f.write_str("?"),
            Self::Number(scalar, number) => f.write_str(&scalar.text(*number)),
            Self::Truth(holds) => holds.fmt(f),
            Self::Pointer(text) => f.write_str(text),
            Self::Vector(lanes) => write!(f, "({})", units::join(lanes.iter().map(text), ", ")),
            Self::Array(items) => write!(f, "[{}]", shortened(items.iter().map(text))),
            Self::Struct(fields) => {
                let fields = fields
                    .iter()
                    .map(|(name, field)| format!("{name} = {}", text(field)));
                write!(f, "{{ {} }}", shortened(fields))
            }
        }
    }
}
