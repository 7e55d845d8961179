//! The functions that a kernel can reach, and whether all of them can be traced.

use super::builtins::Builtin;
use crate::model::POCL_PREFIX;
use crate::syntax::Span;
use crate::syntax::tree::*;
use crate::syntax::walk::{self, TreeNode};
use std::collections::{HashMap, HashSet};

/// Why a kernel cannot be rewritten.
#[derive(Clone, Debug, PartialEq)]
pub struct Untraceable {
    pub reason: String,
    pub span: Option<Span>,
}

impl Untraceable {
    pub(super) fn here(reason: impl Into<String>) -> Self {
        Self {
            reason: reason.into(),
            span: None,
        }
    }
    pub(super) fn at(span: Span, reason: impl Into<String>) -> Self {
        Self {
            reason: reason.into(),
            span: Some(span),
        }
    }
}

pub struct CallGraph<'a> {
    pub kernel: &'a FunctionDefinition,
    /// In the order of the source, the kernel included.
    pub functions: Vec<&'a FunctionDefinition>,
    /// How many calls can be open at once.
    pub depth: usize,
    /// Overloads share a name, and count as one function.
    by_name: HashMap<&'a str, Vec<&'a FunctionDefinition>>,
    reached: HashMap<&'a str, Reached<'a>>,
}

#[derive(Default)]
struct Reached<'a> {
    depth: usize,
    is_collective: bool,
    callees: HashSet<&'a str>,
}

/// The name that an expression calls, and its arguments.
pub fn call_of(expression: &Expression) -> Option<(&Identifier, &[Expression])> {
    let ExpressionKind::Call { callee, arguments } = &expression.kind else {
        return None;
    };
    match &callee.without_parentheses().kind {
        ExpressionKind::Name(name) => Some((name, arguments)),
        _ => None,
    }
}

impl<'a> CallGraph<'a> {
    pub fn of(unit: &'a TranslationUnit, kernel: &str) -> Result<Self, Untraceable> {
        let mut by_name: HashMap<&str, Vec<_>> = HashMap::new();
        for function in unit.functions() {
            by_name.entry(function.name()).or_default().push(function);
        }
        refuse_unread_items(unit)?;
        let found = by_name.get(kernel.trim_start_matches(POCL_PREFIX));
        let Some(&[kernel]) = by_name.get(kernel).or(found).map(Vec::as_slice) else {
            return Err(Untraceable {
                reason: format!("clpad finds no definition of `{kernel}`"),
                span: unit.errors.first().map(|error| error.span),
            });
        };
        let mut graph = Self {
            kernel,
            functions: Vec::new(),
            depth: 0,
            by_name,
            reached: HashMap::new(),
        };
        graph.depth = graph.reach(kernel.name(), &mut Vec::new())?.depth;
        let is_reached = |function: &&FunctionDefinition| graph.has(function.name());
        graph.functions = unit.functions().filter(is_reached).collect();
        for function in &graph.functions {
            refuse_unread_parts(unit, function)?;
        }
        Ok(graph)
    }

    /// `open` holds the functions on the way here.
    fn reach(
        &mut self,
        name: &'a str,
        open: &mut Vec<&'a str>,
    ) -> Result<&Reached<'a>, Untraceable> {
        if self.reached.contains_key(name) {
            return Ok(&self.reached[name]);
        }
        let mut calls = Vec::new();
        for function in &self.by_name[name] {
            walk::block(&function.body, &mut |node| {
                if let TreeNode::Expression(expression) = node {
                    calls.extend(call_of(expression).map(|(callee, _)| callee));
                }
            });
        }
        open.push(name);
        let mut reached = Reached::default();
        let overloads = self.by_name[name].len();
        for callee in calls {
            if self.definitions(callee).is_empty() {
                reached.is_collective |= is_collective_builtin(callee);
            } else if !open.contains(&&*callee.text) {
                let inner = self.reach(&callee.text, open)?;
                reached.depth = reached.depth.max(inner.depth);
                reached.is_collective |= inner.is_collective;
                reached.callees.extend(&inner.callees);
                reached.callees.insert(&callee.text);
            } else if overloads == 1 || *callee.text != *name {
                let reason = format!("`{}` calls itself", callee.text);
                return Err(Untraceable::at(callee.span, reason));
            }
        }
        open.pop();
        // Overloads may call each other.
        reached.depth += overloads;
        Ok(self.reached.entry(name).or_insert(reached))
    }

    pub fn has(&self, function: &str) -> bool {
        self.reached.contains_key(function)
    }

    /// Whether `caller` is `function`, or can lead to it.
    pub fn leads_to(&self, caller: &str, function: &str) -> bool {
        let reached = self.reached.get(caller);
        reached.is_some_and(|reached| caller == function || reached.callees.contains(function))
    }

    /// Empty for a built-in.
    pub fn definitions(&self, callee: &Identifier) -> &[&'a FunctionDefinition] {
        let defined = callee.symbol.and(self.by_name.get(&*callee.text));
        defined.map_or(&[], Vec::as_slice)
    }

    /// Whether the node is a call that waits for the rest of the work-group.
    pub fn waits_for_group(&self, node: TreeNode<'_>) -> bool {
        let TreeNode::Expression(expression) = node else {
            return false;
        };
        call_of(expression).is_some_and(|(callee, _)| match self.reached.get(&*callee.text) {
            Some(reached) => reached.is_collective,
            None => is_collective_builtin(callee),
        })
    }

    pub fn is_collective(&self, function: &str) -> bool {
        self.reached[function].is_collective
    }
}

fn is_collective_builtin(callee: &Identifier) -> bool {
    Builtin::named(&callee.text).is_some_and(Builtin::is_collective)
}

/// The error that lies in this stretch, or else the first.
fn unread(unit: &TranslationUnit, span: Span) -> Untraceable {
    let mut errors = unit.errors.iter();
    let within =
        errors.find(|error| error.span.file == span.file && error.span.start >= span.start);
    match within.or(unit.errors.first()) {
        Some(error) => Untraceable::at(
            error.span,
            format!("clpad cannot read this: {}", error.message),
        ),
        None => Untraceable::at(span, "clpad cannot read this"),
    }
}

/// Such an item may be a function that the kernel calls.
fn refuse_unread_items(unit: &TranslationUnit) -> Result<(), Untraceable> {
    for item in &unit.items {
        if let TopLevel::Unreadable(lexemes) = item
            && let Some(first) = lexemes.first()
        {
            return Err(unread(unit, first.span));
        }
    }
    Ok(())
}

fn refuse_unread_parts(
    unit: &TranslationUnit,
    function: &FunctionDefinition,
) -> Result<(), Untraceable> {
    let mut first = None;
    walk::block(&function.body, &mut |node| {
        let obstacle = match node {
            TreeNode::Statement(Statement { kind, span, .. }) => match kind {
                StatementKind::Assembly(_) => Untraceable::at(*span, "it has inline assembly"),
                StatementKind::Unreadable(_) => unread(unit, *span),
                _ => return,
            },
            TreeNode::Expression(Expression { kind, span }) => match kind {
                ExpressionKind::BlockLiteral(..) => Untraceable::at(*span, "it has a block (`^`)"),
                _ => return,
            },
        };
        first.get_or_insert(obstacle);
    });
    first.map_or(Ok(()), Err)
}
