//! What a `#define` says.

use crate::syntax::lexeme::{Lexeme, Span, SyntaxError, Word};
use std::cell::Cell;
use std::collections::HashMap;

pub struct MacroDefinition {
    pub name: Lexeme,
    /// How many parameters it has, if it is written like a function.
    pub arity: Option<usize>,
    /// Whether the last parameter takes all remaining arguments.
    pub is_variadic: bool,
    pub body: Vec<BodyPart>,
    /// A macro does not expand inside its own expansion.
    pub is_expanding: Cell<bool>,
}

pub struct BodyPart {
    pub lexeme: Lexeme,
    /// The parameter that the lexeme names.
    pub parameter: Option<usize>,
}

impl MacroDefinition {
    /// Reads what follows the word `define`, which is `at`.
    pub fn read(at: Span, line: Vec<Lexeme>) -> Result<Self, SyntaxError> {
        let Some((name, mut body)) = line.split_first().filter(|(name, _)| name.is_word()) else {
            return Err(SyntaxError::new(at, "#define needs a name"));
        };
        let mut list = None;
        if body
            .first()
            .is_some_and(|open| open.is("(") && !open.follows_space)
        {
            let close = body.iter().position(|lexeme| lexeme.is(")"));
            let close = close.ok_or_else(|| {
                SyntaxError::new(body[0].span, "the macro's parameters have no `)`")
            })?;
            list = Some(&body[1..close]);
            body = &body[close + 1..];
        }
        let parameters = parameter_names(list.unwrap_or_default(), name.span)?;
        let positions: HashMap<&Word, usize> = parameters.iter().zip(0..).collect();
        let part = |lexeme: &Lexeme| BodyPart {
            parameter: positions.get(&lexeme.text).copied(),
            lexeme: lexeme.clone(),
        };
        Ok(Self {
            name: name.clone(),
            arity: list.map(|_| parameters.len()),
            is_variadic: list
                .and_then(<[_]>::last)
                .is_some_and(|last| last.is("...")),
            body: body.iter().map(part).collect(),
            is_expanding: Cell::new(false),
        })
    }

    pub fn variadic_parameter(&self) -> Option<usize> {
        self.arity.filter(|_| self.is_variadic)?.checked_sub(1)
    }
}

fn parameter_names(list: &[Lexeme], at: Span) -> Result<Vec<Word>, SyntaxError> {
    if list.is_empty() {
        return Ok(Vec::new());
    }
    let name = |parameter: &[Lexeme]| match parameter {
        [dots] if dots.is("...") => Ok("__VA_ARGS__".into()),
        [name] if name.is_word() => Ok(name.text.clone()),
        [name, dots] if name.is_word() && dots.is("...") => Ok(name.text.clone()),
        _ => Err(SyntaxError::new(at, "a macro's parameters must be names")),
    };
    list.split(|lexeme| lexeme.is(",")).map(name).collect()
}
