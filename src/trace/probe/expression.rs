//! The probed expression: expanding its macros, and checking it at each point.

use super::inject::POINT;
use super::purity::changes_anything;
use crate::model::{Elem, Lines, Program, units};
use crate::syntax::lex::{self, TokenKind};
use crate::syntax::tree::*;
use crate::syntax::walk::{self, TreeNode};
use crate::syntax::{self, CompilerMacros, Span};
use crate::trace::call_graph::{CallGraph, Untraceable, call_of};
use crate::trace::types::{Type, Types};

const START: &str = "clpad_expression_starts";
const END: &str = "clpad_expression_ends";

/// The points of a probe.
pub struct Points {
    /// The function that they are in.
    pub function: String,
    pub elem: Elem,
    /// Each one's macro, and whether the expression has a value of that type there.
    pub macros: Vec<(String, bool)>,
}

/// The expression with the macros that hold at `place` expanded.
pub fn expand(
    program: &Program,
    macros: &CompilerMacros,
    place: Span,
    expression: &str,
) -> Result<String, Untraceable> {
    let mut code = expression.to_owned();
    for comment in lex::tokens(expression).filter(|token| token.kind == TokenKind::Comment) {
        code.replace_range(comment.span(), &" ".repeat(comment.text.len()));
    }
    let code = code.replace(['\n', '\r'], " ");
    let code = code.trim().trim_end_matches(';');
    let refusal = || Untraceable::here(format!("`{expression}` is not an expression"));
    if !is_balanced(code) {
        return Err(refusal());
    }
    let mut marked = program.clone();
    let file = marked
        .files
        .get_mut(place.file as usize)
        .ok_or_else(refusal)?;
    let line = Lines::new("", file).range(place.start.line as usize);
    let at = line.ok_or_else(refusal)?.start + place.start.column as usize - 1;
    let (before, after) = file.split_at_checked(at).ok_or_else(refusal)?;
    *file = format!("{before} {START} {code} {END} {after}").into();

    let source =
        syntax::preprocess(&marked, macros).map_err(|error| Untraceable::here(error.message))?;
    let lexemes = source.lexemes.iter().skip_while(|lexeme| !lexeme.is(START));
    let inside = lexemes.skip(1).take_while(|lexeme| !lexeme.is(END));
    Ok(units::join(inside.map(|lexeme| &lexeme.text), " "))
}

/// Whether it stays within the brackets that are put around it.
fn is_balanced(code: &str) -> bool {
    let mut depth = 0usize;
    for token in lex::tokens(code) {
        match token.text {
            "(" => depth += 1,
            ")" if depth > 0 => depth -= 1,
            ")" | ";" | "#" => return false,
            _ => {}
        }
    }
    depth == 0 && !code.is_empty()
}

/// A point where a name is out of scope is left out. It is an error if that leaves none.
pub fn check_points(
    graph: &CallGraph<'_>,
    types: &Types<'_>,
    written: &str,
) -> Result<Points, Untraceable> {
    let mut found = Vec::new();
    let mut host = "";
    for function in &graph.functions {
        walk::block(&function.body, &mut |node| {
            if let TreeNode::Expression(call) = node
                && let Some((name, [expression])) = call_of(call)
                && name.text.starts_with(POINT)
            {
                host = function.name();
                found.push((
                    name.text.to_string(),
                    elem_of(expression, graph, types, written),
                ));
            }
        });
    }
    let best = found
        .iter()
        .map(|(_, elem)| elem)
        .max_by_key(|elem| elem.is_ok());
    let best = best
        .cloned()
        .unwrap_or(Err("this line has no statement".into()));
    let elem = best.map_err(Untraceable::here)?;
    let is_usable = |(name, own): (String, Result<Elem, String>)| (name, own.as_ref() == Ok(&elem));
    Ok(Points {
        function: host.into(),
        macros: found.into_iter().map(is_usable).collect(),
        elem,
    })
}

fn elem_of(
    expression: &Expression,
    graph: &CallGraph<'_>,
    types: &Types<'_>,
    written: &str,
) -> Result<Elem, String> {
    let mut callees = Vec::new();
    let mut problem = None;
    walk::expression(expression, &mut |node| {
        if let TreeNode::Expression(part) = node {
            callees.extend(call_of(part).map(|(callee, _)| callee.span));
            let change = changes_anything(part, graph, types)
                .then(|| "a probe must not change anything".into());
            problem = problem
                .take()
                .or(change)
                .or(unknown_name(part, &callees, types));
        }
    });
    match (problem, types.of(expression)) {
        (Some(problem), _) => Err(problem),
        (None, Type::Number(Some(elem))) => Ok(elem),
        (None, Type::Number(None) | Type::Other) => Err(format!(
            "clpad cannot tell the type of `{written}`; put a cast such as (float) before it"
        )),
        (None, _) => Err(format!(
            "`{written}` is not a number or a vector; pick a field or an element of it"
        )),
    }
}

fn unknown_name(part: &Expression, callees: &[Span], types: &Types<'_>) -> Option<String> {
    let ExpressionKind::Name(name) = &part.kind else {
        return None;
    };
    // The compiler's own macros are in capitals.
    let is_builtin = callees.contains(&name.span)
        || name.text.starts_with(char::is_uppercase)
        || types.of(part).elem().is_some();
    (name.symbol.is_none() && !is_builtin)
        .then(|| format!("there is no `{}` on this line", name.text))
}
