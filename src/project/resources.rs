//! `[buffers]` and `[images]`.

use super::node::Node;
use super::{Literal, Name, Term};
use crate::model::{ChannelOrder, ChannelType, Result, Spanned, limits};
use std::path::{Path, PathBuf};

pub(super) const BUFFER_KEYS: &[&str] = &[
    "file", "array", "format", "decimal", "init", "seed", "type", "shape", "packed",
];
pub(super) const IMAGE_KEYS: &[&str] = &[
    "file", "array", "format", "decimal", "init", "seed", "size", "order", "channel",
];

#[derive(Clone, Debug, PartialEq)]
pub struct Resource {
    pub name: Name,
    pub kind: ResourceKind,
    /// Slowest axis first, for images too.
    pub shape: Option<Spanned<Vec<Term>>>,
    pub init: Spanned<Init>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum ResourceKind {
    /// `packed` holds 8-bit RGBA pixels for a kernel that takes each as a `uint`.
    Buffer {
        type_name: Option<Name>,
        packed: bool,
    },
    Image {
        order: Option<ChannelOrder>,
        channel: Option<ChannelType>,
    },
}

#[derive(Clone, Debug, PartialEq)]
pub enum Init {
    /// Zeros, because the project does not say.
    Unsaid,
    Zeros,
    Range,
    Random {
        seed: Option<u64>,
        range: Option<[Term; 2]>,
    },
    Expr(Term),
    List(Vec<Literal>),
    /// `raw` overrides the extension, and `decimal_comma` the guess at a table's decimal mark.
    File {
        path: PathBuf,
        array: Option<String>,
        raw: Option<bool>,
        decimal_comma: Option<bool>,
    },
}

fn init(node: &Node<'_>, seed: Option<u64>) -> Result<Init> {
    Ok(match node.as_str().map(str::to_lowercase).as_deref() {
        Some("zeros") => Init::Zeros,
        Some("range") => Init::Range,
        Some("random") => Init::Random { seed, range: None },
        _ if node.is_list() => Init::List(node.literals()?),
        _ if node.is_table() => match node
            .table(&["random", "expr"])?
            .one_of(&["random", "expr"])?
        {
            ("expr", expr) => Init::Expr(expr.term()?),
            (_, range) => {
                let ends = range.list(Node::term)?.try_into();
                Init::Random {
                    seed,
                    range: Some(
                        ends.map_err(|_| range.expected("a low and a high end", "[-1, 1]"))?,
                    ),
                }
            }
        },
        _ => Init::Expr(node.term()?),
    })
}

pub(super) fn read(name: Name, node: &Node<'_>, is_image: bool, folder: &Path) -> Result<Resource> {
    let table = node.table(if is_image { IMAGE_KEYS } else { BUFFER_KEYS })?;
    let init = if let Some(file) = table.get("file") {
        table.refuse(&["init", "seed"], "beside `file`")?;
        let either = |key, names: [&'static str; 2]| {
            table.optional(key, |node| {
                node.choice(&[false, true], |is| names[usize::from(is)])
            })
        };
        file.spanned(Init::File {
            path: file.path(folder)?.value,
            array: table
                .optional("array", Node::string)?
                .map(|array| array.value),
            raw: either("format", ["text", "raw"])?,
            decimal_comma: either("decimal", [".", ","])?,
        })
    } else {
        table.refuse(&["array", "format", "decimal"], "without `file`")?;
        let seed = table.optional("seed", |seed| {
            seed.number()?
                .to_int()
                .map(|seed| seed as u64)
                .map_err(|why| seed.error(why))
        })?;
        table
            .optional("init", |node| Ok(node.spanned(init(node, seed)?)))?
            .unwrap_or(name.with(Init::Unsaid))
    };
    if !is_image {
        let kind = ResourceKind::Buffer {
            type_name: table.optional("type", Node::string)?,
            packed: table.or_default("packed", Node::flag)?,
        };
        return Ok(Resource {
            name,
            kind,
            shape: table.optional("shape", |shape| shape.axes(limits::AXES))?,
            init,
        });
    }
    let mut shape = table.optional("size", |size| size.axes(3))?;
    if let Some(shape) = &mut shape {
        shape.value.reverse();
    }
    let kind = ResourceKind::Image {
        order: table.optional("order", |order| {
            order.choice(ChannelOrder::ALL, ChannelOrder::name)
        })?,
        channel: table.optional("channel", |channel| {
            channel.choice(ChannelType::ALL, ChannelType::name)
        })?,
    };
    Ok(Resource {
        name,
        kind,
        shape,
        init,
    })
}
