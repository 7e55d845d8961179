//! `[buffers]` and `[images]`.

use super::node::{TableNode, TomlNode};
use super::{Literal, Name, Term};
use crate::model::{BufferAccess, ChannelOrder, ChannelType, PerResource, Result, Spanned, limits};
use std::path::{Path, PathBuf};

pub(super) const BUFFER_KEYS: &[&str] = &[
    "file", "array", "format", "decimal", "init", "seed", "type", "shape", "packed", "access",
    "count", "index", "of", "offset",
];
pub(super) const IMAGE_KEYS: &[&str] = &[
    "file", "array", "format", "decimal", "init", "seed", "size", "order", "channel", "count",
    "index", "of", "offset",
];

#[derive(Clone, Debug, PartialEq)]
pub struct Resource {
    pub name: Name,
    pub kind: ResourceKind,
    /// Slowest axis first, for images too.
    pub shape: Option<Spanned<Vec<Term>>>,
    pub init: Spanned<Init>,
    pub access: BufferAccess,
    pub array: Option<ResourceArray>,
    pub view: Option<Viewed>,
}

/// Makes a resource stand for several, which are called `NAME[0]`, `NAME[1]` and so on.
#[derive(Clone, Debug, PartialEq)]
pub struct ResourceArray {
    pub count: Term,
    /// What the resource's own expressions call a member's number.
    pub index: Option<Name>,
}

/// The buffer whose memory a view shares.
#[derive(Clone, Debug, PartialEq)]
pub struct Viewed {
    pub of: Term,
    /// In that buffer's elements.
    pub offset: Option<Term>,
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

/// Reads `[buffers]` and `[images]` together, in the file's order.
pub(super) fn read_all(root: &TableNode<'_>, folder: &Path) -> Result<PerResource<Resource>> {
    let mut by_offset = Vec::new();
    for (name, node) in root.or_default("buffers", TomlNode::named)? {
        by_offset.push((node.offset(), read_buffer(name, &node, folder)?));
    }
    for (name, node) in root.or_default("images", TomlNode::named)? {
        by_offset.push((node.offset(), read_image(name, &node, folder)?));
    }
    by_offset.sort_by_key(|(offset, _)| *offset);
    Ok(by_offset
        .into_iter()
        .map(|(_, resource)| resource)
        .collect())
}

fn read_buffer(name: Name, node: &TomlNode<'_>, folder: &Path) -> Result<Resource> {
    let table = node.table(BUFFER_KEYS)?;
    Ok(Resource {
        init: read_contents(&name, &table, folder)?,
        kind: ResourceKind::Buffer {
            type_name: table.optional("type", TomlNode::string)?,
            packed: table.or_default("packed", TomlNode::boolean)?,
        },
        shape: table.optional("shape", |shape| shape.axes(limits::AXES))?,
        access: table.or_default("access", |access| {
            access.choice(BufferAccess::ALL, BufferAccess::name)
        })?,
        array: read_array(&table)?,
        view: read_view(&table)?,
        name,
    })
}

fn read_image(name: Name, node: &TomlNode<'_>, folder: &Path) -> Result<Resource> {
    let table = node.table(IMAGE_KEYS)?;
    let init = read_contents(&name, &table, folder)?;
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
        access: BufferAccess::ReadWrite,
        array: read_array(&table)?,
        view: read_view(&table)?,
    })
}

fn read_array(table: &TableNode<'_>) -> Result<Option<ResourceArray>> {
    let Some(count) = table.optional("count", TomlNode::term)? else {
        return table.refuse(&["index"], "without `count`").map(|()| None);
    };
    let index = table.optional("index", TomlNode::string)?;
    Ok(Some(ResourceArray { count, index }))
}

fn read_view(table: &TableNode<'_>) -> Result<Option<Viewed>> {
    let Some(of) = table.optional("of", TomlNode::resource)? else {
        return table.refuse(&["offset"], "without `of`").map(|()| None);
    };
    table.refuse(
        &["file", "init", "seed", "access"],
        "in a view, which has its buffer's contents",
    )?;
    let offset = table.optional("offset", TomlNode::term)?;
    Ok(Some(Viewed { of, offset }))
}

fn read_contents(name: &Name, table: &TableNode<'_>, folder: &Path) -> Result<Spanned<Init>> {
    if let Some(file) = table.get("file") {
        table.refuse(&["init", "seed"], "beside `file`")?;
        return Ok(file.spanned(Init::File {
            path: file.path(folder)?.value,
            array: table.optional_text("array")?,
            raw: table.optional("format", |node| is_second(node, "text", "raw"))?,
            decimal_comma: table.optional("decimal", |node| is_second(node, ".", ","))?,
        }));
    }
    table.refuse(&["array", "format", "decimal"], "without `file`")?;
    let seed = table.optional("seed", read_seed)?;
    Ok(match table.get("init") {
        Some(node) => node.spanned(read_init(&node, seed)?),
        None => name.with(Init::Unsaid),
    })
}

/// Whether a value that must be one of two words is the second.
fn is_second(node: &TomlNode<'_>, first: &'static str, second: &'static str) -> Result<bool> {
    Ok(node.choice(&[first, second], |word| word)? == second)
}

/// A negative seed stands for its two's complement.
fn read_seed(node: &TomlNode<'_>) -> Result<u64> {
    let seed = node.number()?.to_integer().map_err(|why| node.error(why))?;
    Ok(seed as u64)
}

fn read_init(node: &TomlNode<'_>, seed: Option<u64>) -> Result<Init> {
    if node.is_list() {
        return Ok(Init::List(node.literals()?));
    }
    if node.is_table() {
        return read_init_table(node, seed);
    }
    Ok(match node.as_str().map(str::to_lowercase).as_deref() {
        Some("zeros") => Init::Zeros,
        Some("range") => Init::Range,
        Some("random") => Init::Random { seed, range: None },
        _ => Init::Expr(node.term()?),
    })
}

fn read_init_table(node: &TomlNode<'_>, seed: Option<u64>) -> Result<Init> {
    const KEYS: &[&str] = &["random", "expr"];
    let (key, given) = node.table(KEYS)?.one_of(KEYS)?;
    if key == "expr" {
        return Ok(Init::Expr(given.term()?));
    }
    let Ok(ends) = given.list(TomlNode::term)?.try_into() else {
        return Err(given.expected("a low and a high end", "[-1, 1]"));
    };
    let range = Some(ends);
    Ok(Init::Random { seed, range })
}
