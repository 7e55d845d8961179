use super::{Scalar, limits};
use serde::{Deserialize, Serialize};
use std::fmt;
use std::sync::Arc;

/// The type of one element of a buffer, of a pixel, or of a value argument.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Elem {
    /// A scalar has one lane.
    Vector(Scalar, usize),
    Struct(Arc<StructType>),
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct StructType {
    pub name: String,
    pub size: usize,
    pub fields: Vec<Field>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Field {
    pub name: String,
    pub offset: usize,
    pub elem: Elem,
    /// Array bounds, outermost first.
    pub dims: Vec<usize>,
}

/// One scalar inside an element, such as `pos.x` or `taps[2]`.
#[derive(Clone, Debug, PartialEq)]
pub struct Column {
    pub name: String,
    pub offset: usize,
    pub scalar: Scalar,
}

impl From<Scalar> for Elem {
    fn from(scalar: Scalar) -> Self {
        Self::Vector(scalar, 1)
    }
}

impl Elem {
    pub const LANES: [usize; 6] = [1, 2, 3, 4, 8, 16];

    /// Every built-in type, in a fixed order.
    pub fn builtins() -> impl Iterator<Item = Self> {
        Scalar::ALL
            .into_iter()
            .flat_map(|scalar| Self::LANES.map(|lanes| Self::Vector(scalar, lanes)))
    }

    /// Reads a built-in type's name, such as `float4` or `unsigned int`.
    pub fn parse(name: &str) -> Option<Self> {
        let name = name.trim();
        let name = name
            .strip_prefix("unsigned ")
            .map_or(name.to_owned(), |rest| format!("u{rest}"));
        let base = name.trim_end_matches(|c: char| c.is_ascii_digit());
        let scalar = Scalar::ALL
            .into_iter()
            .find(|scalar| scalar.name() == base)?;
        let lanes = match &name[base.len()..] {
            "" => 1,
            digits => Self::LANES[1..]
                .iter()
                .copied()
                .find(|lanes| lanes.to_string() == digits)?,
        };
        Some(Self::Vector(scalar, lanes))
    }

    /// A type of which only the size is known, such as a union.
    pub fn opaque(name: &str, size: usize) -> Self {
        let bytes = Field {
            name: "bytes".into(),
            offset: 0,
            elem: Scalar::U8.into(),
            dims: vec![size],
        };
        Self::Struct(Arc::new(StructType {
            name: name.into(),
            size,
            fields: vec![bytes],
        }))
    }

    /// Whether [`Self::opaque`] made it.
    pub fn is_opaque(&self) -> bool {
        matches!(self, Self::Struct(def) if *self == Self::opaque(&def.name, def.size))
    }

    /// What a pointer to an array points to, such as `float[3]`: a struct whose one field has no name.
    pub fn array(item: Elem, dims: Vec<usize>) -> Self {
        let field = Field {
            name: String::new(),
            offset: 0,
            elem: item,
            dims,
        };
        Self::Struct(Arc::new(StructType {
            name: field.type_name(),
            size: field.size(),
            fields: vec![field],
        }))
    }

    /// The items and bounds of an element that [`Self::array`] made.
    pub fn as_array(&self) -> Option<&Field> {
        match self {
            Self::Struct(def) => def.fields.first().filter(|field| field.name.is_empty()),
            Self::Vector(..) => None,
        }
    }

    /// Bytes from one element to the next: a 3-vector takes the room of four.
    pub fn size(&self) -> usize {
        match self {
            Self::Vector(scalar, 3) => scalar.size() * 4,
            Self::Vector(scalar, lanes) => scalar.size() * lanes,
            Self::Struct(def) => def.size,
        }
    }

    pub fn vector(&self) -> Option<(Scalar, usize)> {
        match *self {
            Self::Vector(scalar, lanes) => Some((scalar, lanes)),
            Self::Struct(_) => None,
        }
    }

    /// How many scalars one element holds.
    pub fn scalars(&self) -> usize {
        match self {
            Self::Vector(_, lanes) => *lanes,
            Self::Struct(def) => def.fields.iter().fold(0, |sum: usize, field| {
                sum.saturating_add(field.count().saturating_mul(field.elem.scalars()))
            }),
        }
    }

    /// Whether listing its scalars one by one stays within [`limits::STRUCT_SCALARS`].
    pub fn is_listable(&self) -> bool {
        self.scalars() <= limits::STRUCT_SCALARS
    }

    /// The element's scalars in declaration order, without padding.
    pub fn columns(&self) -> Vec<Column> {
        let mut columns = Vec::new();
        self.collect_columns("", 0, &mut columns);
        columns
    }

    fn collect_columns(&self, path: &str, offset: usize, out: &mut Vec<Column>) {
        match *self {
            Self::Vector(scalar, lanes) => out.extend((0..lanes).map(|lane| Column {
                name: member_path(path, &lane_name(lane, lanes)),
                offset: offset + lane * scalar.size(),
                scalar,
            })),
            Self::Struct(ref def) => {
                for field in &def.fields {
                    let field_path = member_path(path, &field.name);
                    for index in 0..field.count() {
                        let item_path = format!("{field_path}{}", field.subscripts(index));
                        let at = offset + field.offset + index * field.elem.size();
                        field.elem.collect_columns(&item_path, at, out);
                    }
                }
            }
        }
    }

    /// A struct's fields at every depth: each one's path, its type and offset, and its size.
    pub fn outline(&self) -> Vec<[String; 3]> {
        let Self::Struct(def) = self else {
            return Vec::new();
        };
        let mut lines = Vec::new();
        for field in &def.fields {
            if !field.name.is_empty() {
                let placement = format!("{} at {}", field.type_name(), field.offset);
                lines.push([field.name.clone(), placement, field.size().to_string()]);
            }
            for [name, placement, size] in field.elem.outline() {
                lines.push([member_path(&field.name, &name), placement, size]);
            }
        }
        lines
    }

    /// One element as text: `1.5`, `(1, 2, 3)` or `{ gain = 2.0, taps = 5 }`.
    pub fn text(&self, bytes: &[u8]) -> String {
        const SHOWN: usize = 16;
        let columns = self.columns();
        let value = |column: &Column| {
            column
                .scalar
                .text(column.scalar.read(&bytes[column.offset..]))
        };
        match self {
            Self::Vector(_, 1) => value(&columns[0]),
            Self::Vector(..) => {
                format!("({})", super::units::join(columns.iter().map(value), ", "))
            }
            Self::Struct(_) => {
                let fields = columns
                    .iter()
                    .take(SHOWN)
                    .map(|column| format!("{} = {}", column.name, value(column)));
                format!(
                    "{{ {}{} }}",
                    super::units::join(fields, ", "),
                    if columns.len() > SHOWN { ", …" } else { "" }
                )
            }
        }
    }
}

/// `path.member`, or whichever of the two is not empty.
fn member_path(path: &str, member: &str) -> String {
    let dot = if path.is_empty() || member.is_empty() {
        ""
    } else {
        "."
    };
    format!("{path}{dot}{member}")
}

/// A scalar's one lane has no name.
fn lane_name(lane: usize, lanes: usize) -> String {
    match lanes {
        1 => String::new(),
        2..=4 => "xyzw"[lane..=lane].into(),
        _ => format!("s{lane:x}"),
    }
}

impl Field {
    pub fn size(&self) -> usize {
        self.count().saturating_mul(self.elem.size())
    }

    /// Its type with its bounds, as in `short[2][3]`.
    pub fn type_name(&self) -> String {
        let bounds: String = self.dims.iter().map(|dim| format!("[{dim}]")).collect();
        format!("{}{bounds}", self.elem)
    }

    /// `[1][0]` for the fourth item of a `short[2][3]`.
    fn subscripts(&self, mut index: usize) -> String {
        let mut subscripts = String::new();
        for dim in self.dims.iter().rev() {
            subscripts.insert_str(0, &format!("[{}]", index % dim));
            index /= dim;
        }
        subscripts
    }

    pub fn count(&self) -> usize {
        self.dims
            .iter()
            .fold(1, |count, &dim| count.saturating_mul(dim))
    }
}

impl fmt::Display for Elem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Vector(scalar, 1) => f.write_str(scalar.name()),
            Self::Vector(scalar, lanes) => write!(f, "{}{lanes}", scalar.name()),
            Self::Struct(def) => f.write_str(&def.name),
        }
    }
}
