//! `[[passes]]`.

use super::node::{TableNode, TomlNode};
use super::{Name, Term};
use crate::model::{PassId, Place, Result, Spanned, limits};

pub(super) const KEYS: &[&str] = &[
    "name", "kernel", "program", "fill", "copy", "passes", "global", "local", "offset", "args",
    "bytes", "flops", "when", "once", "repeat", "index", "until", "swap",
];
pub(super) const COPY_KEYS: &[&str] = &["from", "to"];
const CALL_KEYS: &[&str] = &[
    "program", "global", "local", "offset", "args", "bytes", "flops",
];

#[derive(Clone, Debug, PartialEq)]
pub struct Pass {
    pub id: PassId,
    pub body: Spanned<PassBody>,
    pub name: Option<Name>,
    pub when: Option<Term>,
    pub once: bool,
    pub repeat: Option<Term>,
    pub index: Option<Name>,
    pub until: Option<Term>,
    pub swap: Vec<[Name; 2]>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum PassBody {
    Call(Box<Call>),
    Fill(Vec<(Name, ArgValue)>),
    Copy(Box<CopyEnds>),
    Loop(Vec<Pass>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct CopyEnds {
    pub from: Term,
    pub to: Term,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Call {
    pub kernel: Name,
    pub program: Option<Name>,
    pub global: Spanned<Vec<Term>>,
    pub local: Option<Spanned<Vec<Term>>>,
    pub offset: Option<Spanned<Vec<Term>>>,
    pub args: Vec<(Name, ArgValue)>,
    pub bytes: Option<Term>,
    pub flops: Option<Term>,
}

/// An argument as written. What it means depends on the kernel's signature.
#[derive(Clone, Debug, PartialEq)]
pub enum ArgValue {
    Term(Term),
    List(Spanned<Vec<ArgValue>>),
    Fields(Spanned<Vec<(Name, ArgValue)>>),
}

impl ArgValue {
    pub fn place(&self) -> &Place {
        match self {
            Self::Term(term) => &term.place,
            Self::List(list) => &list.place,
            Self::Fields(fields) => &fields.place,
        }
    }
}

impl Pass {
    /// This pass, and all the passes in it.
    pub fn flatten(&self) -> Vec<&Self> {
        let inner = if let PassBody::Loop(passes) = &*self.body {
            &passes[..]
        } else {
            &[]
        };
        [self]
            .into_iter()
            .chain(inner.iter().flat_map(Self::flatten))
            .collect()
    }

    pub fn call(&self) -> Option<&Call> {
        if let PassBody::Call(call) = &*self.body {
            Some(call)
        } else {
            None
        }
    }
}

pub(super) fn read_all(list: &TomlNode<'_>) -> Result<Vec<Pass>> {
    let mut reader = PassReader::default();
    list.list(|node| reader.pass(node))
}

#[derive(Default)]
struct PassReader {
    passes_read: usize,
    /// How many loops are around the pass that is being read.
    depth: usize,
}

impl PassReader {
    fn pass(&mut self, node: &TomlNode<'_>) -> Result<Pass> {
        let id = PassId::from(self.passes_read);
        self.passes_read += 1;
        let table = node.table(KEYS)?;
        if self.depth > 0 {
            table.refuse(&["once"], "inside a loop")?;
        }
        let body = self.body(&table)?;
        if table.has("until") {
            let example = "repeat = 1000, the most rounds that `until` may take";
            table.required("repeat", example)?;
        }
        Ok(Pass {
            id,
            body,
            name: table.optional("name", TomlNode::string)?,
            when: table.optional("when", TomlNode::term)?,
            once: table.or_default("once", TomlNode::boolean)?,
            repeat: table.optional("repeat", TomlNode::term)?,
            index: table.optional("index", TomlNode::string)?,
            until: table.optional("until", TomlNode::term)?,
            swap: table.or_default("swap", read_swaps)?,
        })
    }

    fn body(&mut self, table: &TableNode<'_>) -> Result<Spanned<PassBody>> {
        let (key, given) = table.one_of(&["kernel", "fill", "copy", "passes"])?;
        if key != "kernel" {
            table.refuse(CALL_KEYS, "without `kernel`")?;
        }
        let body = match key {
            "kernel" => PassBody::Call(Box::new(read_call(given.string()?, table)?)),
            "fill" => PassBody::Fill(read_fields(&given)?),
            "copy" => PassBody::Copy(read_copy(&given)?.into()),
            _ => PassBody::Loop(self.loop_body(&given)?),
        };
        Ok(given.spanned(body))
    }

    fn loop_body(&mut self, list: &TomlNode<'_>) -> Result<Vec<Pass>> {
        if self.depth == limits::LOOP_DEPTH {
            let message = format!("loops nest deeper than the limit of {}", self.depth);
            return Err(list.error(message).help("merge some"));
        }
        self.depth += 1;
        let passes = list.list(|inner| self.pass(inner));
        self.depth -= 1;
        passes
    }
}

fn read_call(kernel: Name, table: &TableNode<'_>) -> Result<Call> {
    let global = table.required("global", "global = [1024], the number of work-items")?;
    Ok(Call {
        kernel,
        program: table.optional("program", TomlNode::string)?,
        global: global.axes(3)?,
        local: table.optional("local", |local| local.axes(3))?,
        offset: table.optional("offset", |offset| offset.axes(3))?,
        args: table.or_default("args", read_fields)?,
        bytes: table.optional("bytes", TomlNode::term)?,
        flops: table.optional("flops", TomlNode::term)?,
    })
}

fn read_copy(node: &TomlNode<'_>) -> Result<CopyEnds> {
    let table = node.table(COPY_KEYS)?;
    Ok(CopyEnds {
        from: table.required("from", "from = \"NAME\"")?.resource()?,
        to: table.required("to", "to = \"NAME\"")?.resource()?,
    })
}

fn read_fields(node: &TomlNode<'_>) -> Result<Vec<(Name, ArgValue)>> {
    node.named()?
        .into_iter()
        .map(|(name, node)| Ok((name, read_arg_value(&node)?)))
        .collect()
}

fn read_arg_value(node: &TomlNode<'_>) -> Result<ArgValue> {
    Ok(if node.is_list() {
        ArgValue::List(node.spanned(node.list(read_arg_value)?))
    } else if node.is_table() {
        ArgValue::Fields(node.spanned(read_fields(node)?))
    } else {
        ArgValue::Term(node.term()?)
    })
}

/// A list of pairs, or one pair by itself.
fn read_swaps(node: &TomlNode<'_>) -> Result<Vec<[Name; 2]>> {
    let pair = |pair: &TomlNode<'_>| {
        pair.list(TomlNode::string)?
            .try_into()
            .map_err(|_| pair.expected("pairs of names", "[[\"ping\", \"pong\"]]"))
    };
    if node.items().iter().all(TomlNode::is_list) {
        node.list(pair)
    } else {
        Ok(vec![pair(node)?])
    }
}
