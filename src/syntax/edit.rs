//! Changing a tree that is then printed. What is added as text is not parsed, and has no symbols.

use super::keywords::Qualifier;
use super::lexeme::{Lexeme, LexemeKind, Span};
use super::symbols::ScopeId;
use super::tree::*;

impl Expression {
    /// `text` must bind as tightly as a name does, or stand alone.
    pub fn verbatim(text: &str, span: Span) -> Self {
        let name = Identifier {
            text: text.into(),
            span,
            symbol: None,
        };
        Self {
            kind: ExpressionKind::Name(name),
            span,
        }
    }
}

impl Statement {
    /// `expression` comes without its semicolon.
    pub fn verbatim(expression: &str, span: Span) -> Self {
        Self {
            prefixes: Vec::new(),
            kind: StatementKind::Expression(Expression::verbatim(expression, span)),
            span,
        }
    }

    /// The statements in braces.
    pub fn group(statements: Vec<Self>, span: Span) -> Self {
        let block = Block {
            statements,
            scope: ScopeId::FILE,
            span,
        };
        Self {
            prefixes: Vec::new(),
            kind: StatementKind::Block(block),
            span,
        }
    }
}

impl StatementPrefix {
    /// The line of a pragma that applies to the whole block, such as FP_CONTRACT, and not just to a loop.
    pub fn block_pragma(&self) -> Option<&str> {
        let Self::Directive(line) = self else {
            return None;
        };
        let is_about_loop = line.text.contains("unroll") || line.text.contains("loop");
        (!is_about_loop).then_some(&line.text)
    }
}

impl Block {
    /// Puts a statement first, but after the pragmas that must open the block.
    pub fn prepend(&mut self, mut statement: Statement) {
        if let Some(first) = self.statements.first_mut() {
            let pragmas = first
                .prefixes
                .extract_if(.., |prefix| prefix.block_pragma().is_some());
            statement.prefixes = pragmas.collect();
        }
        self.statements.insert(0, statement);
    }
}

impl Attribute {
    pub fn is_overloadable(&self) -> bool {
        let mut words = self.0.iter();
        words.any(|word| word.text.trim_matches('_') == "overloadable")
    }
}

impl Specifiers {
    /// A function's specifiers without `kernel`, its storage class, and every attribute but `overloadable`.
    pub fn of_result(&self) -> Self {
        let mut kept = self.clone();
        kept.list.retain(|specifier| match specifier {
            Specifier::Attribute(attribute) => attribute.is_overloadable(),
            _ => !matches!(
                specifier.qualifier(),
                Some(Qualifier::Kernel | Qualifier::Storage)
            ),
        });
        kept
    }
}

impl Declarator {
    pub fn rename(&mut self, new_name: impl FnOnce(&str) -> String) {
        if let Some(name) = &mut self.name {
            name.text = new_name(&name.text).into();
        }
    }

    /// Adds parameters to a function, before the one at `position`.
    pub fn add_parameters(&mut self, position: usize, texts: &[impl AsRef<str>]) {
        let span = self.span;
        let nameless = Self {
            name: None,
            derivations: Vec::new(),
            attributes: Vec::new(),
            type_id: self.type_id,
            span,
        };
        let parameter = |text: &str| TypedName {
            specifiers: Specifiers {
                list: vec![Specifier::Keyword(Lexeme::new(
                    LexemeKind::Word,
                    text,
                    span,
                ))],
                type_id: nameless.type_id,
                span,
            },
            declarator: nameless.clone(),
            span,
        };
        let count = self.parameters().len();
        if let Some(Derivation::Function(list)) = self.derivations.first_mut() {
            // This drops a `void`.
            list.parameters.truncate(count);
            let added = texts.iter().map(|text| parameter(text.as_ref()));
            list.parameters.splice(position..position, added);
        }
    }
}
