//! A recursive-descent parser. C cannot be parsed without knowing which names are types, so it resolves names as it goes.

mod declaration;
mod declarator;
mod expression;
mod scopes;
mod specifiers;
mod statement;
mod stream;
mod tagged;

use super::lexeme::{Lexeme, Span, SyntaxError};
use super::tree::{Expression, TranslationUnit};
use std::collections::HashMap;
use stream::CParser;

pub fn translation_unit(lexemes: &[Lexeme]) -> TranslationUnit {
    let mut parser = CParser::new(lexemes, Span::default());
    let items = parser.top_level_items();
    TranslationUnit {
        inactive: Vec::new(),
        items,
        symbols: parser.names.table,
        macros: HashMap::new(),
        errors: parser.errors,
    }
}

/// The condition of the directive that is `at`.
pub fn lone_expression(lexemes: &[Lexeme], at: Span) -> Result<Expression, SyntaxError> {
    let mut parser = CParser::new(lexemes, at);
    let expression = parser.expression()?;
    match parser.peek() {
        None => Ok(expression),
        Some(_) => Err(parser.expected("the end of the condition")),
    }
}
