//! `[[passes]]`.

use super::node::Node;
use super::{Name, Term};
use crate::model::{Result, Spanned, limits};

pub(super) const KEYS: &[&str] = &[
    "name", "kernel", "fill", "passes", "global", "local", "offset", "args", "bytes", "flops",
    "when", "once", "repeat", "index", "until", "swap",
];

#[derive(Clone, Debug, PartialEq)]
pub struct Pass {
    pub id: crate::model::PassId,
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
    Loop(Vec<Pass>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Call {
    pub kernel: Name,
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
    pub fn place(&self) -> &crate::model::Place {
        match self {
            Self::Term(term) => &term.place,
            Self::List(list) => &list.place,
            Self::Fields(fields) => &fields.place,
        }
    }
}

impl Pass {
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

fn fields(node: &Node<'_>) -> Result<Vec<(Name, ArgValue)>> {
    node.named()?
        .into_iter()
        .map(|(name, node)| Ok((name, arg_value(&node)?)))
        .collect()
}

fn arg_value(node: &Node<'_>) -> Result<ArgValue> {
    Ok(match node {
        _ if node.is_list() => ArgValue::List(node.spanned(node.list(arg_value)?)),
        _ if node.is_table() => ArgValue::Fields(node.spanned(fields(node)?)),
        _ => ArgValue::Term(node.term()?),
    })
}

fn swaps(node: &Node<'_>) -> Result<Vec<[Name; 2]>> {
    let pair = |pair: &Node<'_>| {
        pair.list(Node::string)?
            .try_into()
            .map_err(|_| pair.expected("pairs of names", "[[\"ping\", \"pong\"]]"))
    };
    if node.items().iter().all(Node::is_list) {
        node.list(pair)
    } else {
        Ok(vec![pair(node)?])
    }
}

pub(super) fn read(node: &Node<'_>, depth: usize) -> Result<Pass> {
    if depth > limits::LOOP_DEPTH {
        return Err(node
            .error(format!(
                "loops nest deeper than the limit of {}",
                limits::LOOP_DEPTH
            ))
            .help("merge some"));
    }
    let table = node.table(KEYS)?;
    let (key, given) = table.one_of(&["kernel", "fill", "passes"])?;
    if key != "kernel" {
        table.refuse(
            &["global", "local", "offset", "args", "bytes", "flops"],
            "without `kernel`",
        )?;
    }
    if depth > 0 {
        table.refuse(&["once"], "inside a loop")?;
    }
    let body = match key {
        "kernel" => PassBody::Call(Box::new(Call {
            kernel: given.string()?,
            global: table
                .required("global", "global = [1024], the number of work-items")?
                .axes(3)?,
            local: table.optional("local", |local| local.axes(3))?,
            offset: table.optional("offset", |offset| offset.axes(3))?,
            args: table.or_default("args", fields)?,
            bytes: table.optional("bytes", Node::term)?,
            flops: table.optional("flops", Node::term)?,
        })),
        "fill" => PassBody::Fill(fields(&given)?),
        _ => PassBody::Loop(given.list(|inner| read(inner, depth + 1))?),
    };
    if table.get("until").is_some() {
        table.required(
            "repeat",
            "repeat = 1000, the most rounds that `until` may take",
        )?;
    }
    Ok(Pass {
        // `number` sets it, once all passes are read.
        id: 0.into(),
        body: given.spanned(body),
        name: table.optional("name", Node::string)?,
        when: table.optional("when", Node::term)?,
        once: table.or_default("once", Node::flag)?,
        repeat: table.optional("repeat", Node::term)?,
        index: table.optional("index", Node::string)?,
        until: table.optional("until", Node::term)?,
        swap: table.or_default("swap", swaps)?,
    })
}

/// Gives each pass its id, counting on from `next`.
pub(super) fn number(passes: &mut [Pass], next: &mut usize) {
    for pass in passes {
        pass.id = (*next).into();
        *next += 1;
        if let PassBody::Loop(inner) = &mut pass.body.value {
            number(inner, next);
        }
    }
}
