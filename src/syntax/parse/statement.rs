//! Statements and blocks.

use super::stream::{CParser, Parsed};
use crate::syntax::keywords;
use crate::syntax::lexeme::{LexemeKind, Span};
use crate::syntax::symbols::ScopeId;
use crate::syntax::tree::*;

impl CParser<'_> {
    pub fn block(&mut self) -> Parsed<Block> {
        let scope = self.names.open(self.here());
        self.block_in(scope)
    }

    /// Reads a block whose scope is open, and closes that.
    pub fn block_in(&mut self, scope: ScopeId) -> Parsed<Block> {
        let start = self.here();
        self.expect("{")?;
        let mut statements = Vec::new();
        while !self.accept("}") {
            // Text that is being typed keeps the function that it has so far.
            if self.peek().is_none() {
                self.expected("`}`").record(&mut self.errors);
                break;
            }
            let first = self.here();
            let statement = self
                .recovering(Self::statement)
                .unwrap_or_else(|lexemes| Statement {
                    prefixes: Vec::new(),
                    kind: StatementKind::Unreadable(lexemes),
                    span: self.since(first),
                });
            statements.push(statement);
        }
        let span = self.since(start);
        self.names.close(span);
        Ok(Block {
            statements,
            scope,
            span,
        })
    }

    fn statement(&mut self) -> Parsed<Statement> {
        self.deeper(|parser| {
            let mut prefixes = Vec::new();
            while let Some(prefix) = parser.statement_prefix()? {
                prefixes.push(prefix);
            }
            let start = parser.here();
            if !prefixes.is_empty() && parser.is_at("}") {
                return Ok(Statement {
                    prefixes,
                    kind: StatementKind::Absent,
                    span: start,
                });
            }
            let kind = parser.statement_kind(start)?;
            Ok(Statement {
                prefixes,
                kind,
                span: parser.since(start),
            })
        })
    }

    fn statement_prefix(&mut self) -> Parsed<Option<StatementPrefix>> {
        let start = self.here();
        let label = if self.is_at_kind(LexemeKind::Directive) {
            return Ok(Some(StatementPrefix::Directive(self.take()?)));
        } else if keywords::is_attribute(self.text(0)) {
            return Ok(Some(StatementPrefix::Attribute(Attribute(
                self.words_and_group()?,
            ))));
        } else if self.accept("case") {
            StatementPrefix::Case(self.index_range()?)
        } else if self.accept("default") {
            StatementPrefix::Default(start)
        } else if self.text(1) == ":" && self.is_name(0) {
            StatementPrefix::Label(self.identifier()?)
        } else {
            return Ok(None);
        };
        self.expect(":")?;
        Ok(Some(label))
    }

    fn statement_kind(&mut self, start: Span) -> Parsed<StatementKind> {
        if self.is_at("{") {
            self.block().map(StatementKind::Block)
        } else if self.accept("if") {
            self.if_statement()
        } else if self.accept("for") {
            self.for_loop(start)
        } else if self.accept("while") {
            let condition = self.in_parentheses()?;
            Ok(StatementKind::While {
                condition,
                body: Box::new(self.statement()?),
            })
        } else if self.accept("switch") {
            let value = self.in_parentheses()?;
            Ok(StatementKind::Switch {
                value,
                body: Box::new(self.statement()?),
            })
        } else if self.starts_declaration() {
            self.declaration().map(StatementKind::Declaration)
        } else {
            let kind = self.before_semicolon()?;
            self.expect(";")?;
            Ok(kind)
        }
    }

    fn starts_declaration(&self) -> bool {
        self.starts_type(usize::from(self.is_at("__extension__")))
            || (self.is_at_unknown_type(false) && !keywords::is_assembly(self.text(0)))
    }

    /// Reads a statement that ends with `;`, but for that.
    fn before_semicolon(&mut self) -> Parsed<StatementKind> {
        Ok(if self.accept("do") {
            let body = Box::new(self.statement()?);
            self.expect("while")?;
            StatementKind::DoWhile {
                body,
                condition: self.in_parentheses()?,
            }
        } else if self.accept("return") {
            StatementKind::Return(self.expression_unless(";")?)
        } else if self.accept("goto") {
            StatementKind::Goto(self.identifier()?)
        } else if self.accept("break") {
            StatementKind::Break
        } else if self.accept("continue") {
            StatementKind::Continue
        } else if keywords::is_assembly(self.text(0)) && self.names.lookup(self.text(0)).is_none() {
            StatementKind::Assembly(self.words_and_group()?)
        } else {
            self.expression_unless(";")?
                .map_or(StatementKind::Empty, StatementKind::Expression)
        })
    }

    fn expression_unless(&mut self, end: &str) -> Parsed<Option<Expression>> {
        (!self.is_at(end)).then(|| self.expression()).transpose()
    }

    fn in_parentheses(&mut self) -> Parsed<Expression> {
        self.expect("(")?;
        let expression = self.expression()?;
        self.expect(")")?;
        Ok(expression)
    }

    fn if_statement(&mut self) -> Parsed<StatementKind> {
        let mut branches = Vec::new();
        let otherwise = loop {
            branches.push((self.in_parentheses()?, self.statement()?));
            if !self.accept("else") {
                break None;
            } else if !self.accept("if") {
                break Some(Box::new(self.statement()?));
            }
        };
        Ok(StatementKind::If {
            branches,
            otherwise,
        })
    }

    fn for_loop(&mut self, keyword: Span) -> Parsed<StatementKind> {
        self.names.open(keyword);
        self.expect("(")?;
        let start = self.statement()?;
        let condition = self.expression_unless(";")?;
        self.expect(";")?;
        let step = self.expression_unless(")")?;
        self.expect(")")?;
        let body = self.statement()?;
        self.names.close(self.since(keyword));
        Ok(StatementKind::For(Box::new(ForLoop {
            start,
            condition,
            step,
            body,
        })))
    }
}
