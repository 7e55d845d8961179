//! What the calls in a kernel show: how it reads each image, and how many axes of ids it uses.

use crate::model::Accessor;
use crate::syntax::tree::{Expression, ExpressionKind, FunctionDefinition, StatementKind};
use crate::syntax::walk::{self, TreeNode};
use crate::syntax::{Lexeme, integer_value};
use std::collections::{BTreeSet, HashMap, HashSet};

/// A call of a function by its name.
struct CallSite<'a> {
    callee: &'a str,
    arguments: Vec<CallArgument>,
}

#[derive(Clone, Copy, PartialEq)]
enum CallArgument {
    /// The caller's parameter at this position.
    Parameter(usize),
    Integer(u64),
    Other,
}

/// The functions of a program by name. A name has several if it is overloaded.
pub struct CallIndex<'a> {
    functions: Vec<(&'a FunctionDefinition, Vec<CallSite<'a>>)>,
    by_name: HashMap<&'a str, Vec<usize>>,
}

impl<'a> CallIndex<'a> {
    pub fn new(definitions: impl Iterator<Item = &'a FunctionDefinition>) -> Self {
        let functions: Vec<_> = definitions
            .map(|function| (function, call_sites(function)))
            .collect();
        let mut by_name: HashMap<&str, Vec<usize>> = HashMap::new();
        for (index, (function, _)) in functions.iter().enumerate() {
            by_name.entry(function.name()).or_default().push(index);
        }
        Self { functions, by_name }
    }

    /// The functions that a call with this many arguments may mean, each by its position in the source.
    pub fn named(&self, name: &str, arity: usize) -> impl Iterator<Item = usize> {
        let candidates = self.by_name.get(name).into_iter().flatten().copied();
        candidates.filter(move |&index| self.definition(index).parameters().len() == arity)
    }

    pub fn definition(&self, function: usize) -> &'a FunctionDefinition {
        self.functions[function].0
    }

    /// The image functions that are called on a parameter, by the function or by any that it passes the image to.
    pub fn accessors(&self, function: usize, parameter: usize) -> Vec<Accessor> {
        let mut found = BTreeSet::new();
        let mut seen = HashSet::from([(function, parameter)]);
        let mut waiting = vec![(function, parameter)];
        while let Some((function, parameter)) = waiting.pop() {
            for call in &self.functions[function].1 {
                for (position, argument) in call.arguments.iter().enumerate() {
                    if *argument == CallArgument::Parameter(parameter) {
                        found.extend(accessor_named(call.callee));
                        let helpers = self.named(call.callee, call.arguments.len());
                        waiting.extend(
                            helpers
                                .map(|helper| (helper, position))
                                .filter(|&next| seen.insert(next)),
                        );
                    }
                }
            }
        }
        found.into_iter().collect()
    }

    /// How many axes the function's own body asks for. A helper often asks for all three, whatever the launch has.
    pub fn axes(&self, function: usize) -> Option<usize> {
        let calls = self.functions[function].1.iter();
        let of_ids = calls.filter(|call| matches!(call.callee, "get_global_id" | "get_group_id"));
        let axes = of_ids.map(|call| match call.arguments[..] {
            [CallArgument::Integer(axis @ 0..3)] => axis as usize + 1,
            _ => 3,
        });
        axes.max()
    }
}

fn accessor_named(function: &str) -> Option<Accessor> {
    let suffix = function
        .strip_prefix("read_image")
        .or(function.strip_prefix("write_image"))?;
    Accessor::of_suffix(suffix)
}

fn call_sites(function: &FunctionDefinition) -> Vec<CallSite<'_>> {
    let mut calls = Vec::new();
    walk::block(&function.body, &mut |node| match node {
        TreeNode::Expression(Expression {
            kind: ExpressionKind::Call { callee, arguments },
            ..
        }) => {
            if let ExpressionKind::Name(name) = &callee.without_parentheses().kind {
                let arguments = arguments
                    .iter()
                    .map(|argument| parsed_argument(function, argument))
                    .collect();
                calls.push(CallSite {
                    callee: &name.text,
                    arguments,
                });
            }
        }
        TreeNode::Statement(statement) => {
            if let StatementKind::Unreadable(lexemes) = &statement.kind {
                calls.extend(
                    lexemes
                        .windows(3)
                        .filter_map(|window| unparsed_call(function, window)),
                );
            }
        }
        TreeNode::Expression(_) => {}
    });
    calls
}

fn parsed_argument(caller: &FunctionDefinition, argument: &Expression) -> CallArgument {
    match &argument.without_parentheses().kind {
        ExpressionKind::Name(name) => {
            let mut names = caller
                .parameters()
                .iter()
                .map(|parameter| parameter.declarator.name.as_ref());
            let position = names.position(|declared| {
                declared.is_some_and(|declared| declared.symbol == name.symbol)
            });
            position.map_or(CallArgument::Other, CallArgument::Parameter)
        }
        ExpressionKind::Literal(literal) => {
            integer_value(&literal.text).map_or(CallArgument::Other, CallArgument::Integer)
        }
        _ => CallArgument::Other,
    }
}

/// In a statement that could not be parsed, `name ( first` is still a call. The built-ins need no more than that.
fn unparsed_call<'a>(caller: &FunctionDefinition, window: &'a [Lexeme]) -> Option<CallSite<'a>> {
    let [callee, open, first] = window else {
        return None;
    };
    if !callee.is_word() || !open.is("(") {
        return None;
    }
    let mut names = caller
        .parameters()
        .iter()
        .map(|parameter| parameter.declarator.name.as_ref());
    let position =
        names.position(|declared| declared.is_some_and(|declared| declared.text == first.text));
    let argument = position
        .map(CallArgument::Parameter)
        .or(integer_value(&first.text).map(CallArgument::Integer));
    Some(CallSite {
        callee: &callee.text,
        arguments: vec![argument.unwrap_or(CallArgument::Other)],
    })
}
