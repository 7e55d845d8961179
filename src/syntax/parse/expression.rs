//! Expressions, by precedence climbing.

use super::stream::{CParser, Parsed};
use crate::model::Elem;
use crate::syntax::lexeme::{LexemeKind, Span};
use crate::syntax::symbols::TypeKind;
use crate::syntax::tree::*;

impl CParser<'_> {
    fn node(&self, start: Span, kind: ExpressionKind) -> Expression {
        Expression {
            kind,
            span: self.since(start),
        }
    }

    pub fn expression(&mut self) -> Parsed<Expression> {
        self.nested(Self::comma_list)
    }

    pub fn assignment(&mut self) -> Parsed<Expression> {
        self.nested(Self::target_and_value)
    }

    pub fn conditional(&mut self) -> Parsed<Expression> {
        self.nested(Self::condition_and_choices)
    }

    fn comma_list(&mut self) -> Parsed<Expression> {
        let first = self.assignment()?;
        if !self.is_at(",") {
            return Ok(first);
        }
        self.wrap()?;
        let mut rest = Vec::new();
        while self.accept(",") {
            rest.push((BinaryOperator::Comma, self.assignment()?));
        }
        Ok(self.node(
            first.span,
            ExpressionKind::Binary {
                first: Box::new(first),
                rest,
            },
        ))
    }

    fn target_and_value(&mut self) -> Parsed<Expression> {
        let target = self.conditional()?;
        let operator = match self.text(0) {
            "=" => None,
            "*=" | "/=" | "%=" | "+=" | "-=" | "<<=" | ">>=" | "&=" | "^=" | "|=" => {
                BinaryOperator::from_text(self.text(0).trim_end_matches('='))
            }
            _ => return Ok(target),
        };
        self.take()?;
        self.wrap()?;
        let value = Box::new(self.deeper(Self::assignment)?);
        Ok(self.node(
            target.span,
            ExpressionKind::Assignment {
                target: Box::new(target),
                operator,
                value,
            },
        ))
    }

    fn condition_and_choices(&mut self) -> Parsed<Expression> {
        let condition = self.binary_above(Precedence::Conditional)?;
        if !self.accept("?") {
            return Ok(condition);
        }
        self.wrap()?;
        let then = (!self.is_at(":"))
            .then(|| self.deeper(Self::expression))
            .transpose()?;
        self.expect(":")?;
        let otherwise = self.deeper(Self::conditional)?;
        let start = condition.span;
        let kind = ExpressionKind::Conditional {
            condition: Box::new(condition),
            then: then.map(Box::new),
            otherwise: Box::new(otherwise),
        };
        Ok(self.node(start, kind))
    }

    fn binary_operator(&self) -> Option<BinaryOperator> {
        BinaryOperator::from_text(self.text(0))
    }

    /// Reads operands joined by the operators that bind more tightly than `floor`.
    fn binary_above(&mut self, floor: Precedence) -> Parsed<Expression> {
        let mut left = self.unary()?;
        while let Some(level) = self
            .binary_operator()
            .map(BinaryOperator::precedence)
            .filter(|&level| level > floor)
        {
            self.wrap()?;
            let mut rest = Vec::new();
            while let Some(operator) = self
                .binary_operator()
                .filter(|next| next.precedence() == level)
            {
                self.take()?;
                rest.push((operator, self.deeper(|parser| parser.binary_above(level))?));
            }
            rest.shrink_to_fit();
            left = self.node(
                left.span,
                ExpressionKind::Binary {
                    first: Box::new(left),
                    rest,
                },
            );
        }
        Ok(left)
    }

    fn unary(&mut self) -> Parsed<Expression> {
        self.deeper(|parser| {
            let start = parser.here();
            if let Some(operator) = PrefixOperator::from_text(parser.text(0)) {
                parser.take()?;
                let is_of_type =
                    operator == PrefixOperator::SizeOf && parser.is_at_parenthesized_type();
                let operand = if is_of_type {
                    parser.sizeof_operand()?
                } else {
                    parser.unary()?
                };
                Ok(parser.node(start, ExpressionKind::Prefix(operator, Box::new(operand))))
            } else if parser.is_at_parenthesized_type() {
                let target = parser.parenthesized_type()?;
                parser.after_type(start, target)
            } else {
                let operand = parser.primary()?;
                parser.postfixes(operand)
            }
        })
    }

    fn is_at_parenthesized_type(&self) -> bool {
        self.is_at("(") && self.starts_type(1)
    }

    fn parenthesized_type(&mut self) -> Parsed<Box<TypedName>> {
        self.expect("(")?;
        let named = self.typed_name()?;
        self.expect(")")?;
        Ok(Box::new(named))
    }

    fn sizeof_operand(&mut self) -> Parsed<Expression> {
        let start = self.here();
        let named = self.parenthesized_type()?;
        if self.is_at("{") || self.is_at("(") {
            return self.after_type(start, named);
        }
        let inner = Expression {
            span: named.span,
            kind: ExpressionKind::Type(named),
        };
        Ok(self.node(start, ExpressionKind::Parenthesized(Box::new(inner))))
    }

    /// Reads the rest of a cast, a vector literal or a compound literal.
    fn after_type(&mut self, start: Span, target: Box<TypedName>) -> Parsed<Expression> {
        let opens_lanes = self.is_at("(") && !self.starts_type(1) && self.text(1) != "{";
        let literal = if self.is_at("{") {
            ExpressionKind::CompoundLiteral(target, self.initializer_list()?)
        } else if opens_lanes && self.is_vector(&target) {
            self.expect("(")?;
            ExpressionKind::VectorLiteral(target, self.list_until(")", Self::assignment)?)
        } else {
            let operand = Box::new(self.unary()?);
            return Ok(self.node(start, ExpressionKind::Cast(target, operand)));
        };
        self.postfixes(self.node(start, literal))
    }

    fn is_vector(&self, named: &TypedName) -> bool {
        match &self.names.table[named.declarator.type_id].kind {
            TypeKind::Builtin(name) => matches!(Elem::parse(name), Some(Elem::Vector(_, 2..))),
            kind => *kind == TypeKind::CustomVector,
        }
    }

    fn postfixes(&mut self, mut operand: Expression) -> Parsed<Expression> {
        while matches!(self.text(0), "(" | "[" | "." | "->" | "++" | "--") {
            self.wrap()?;
            let start = operand.span;
            let inner = Box::new(operand);
            let kind = match &*self.take()?.text {
                "(" => ExpressionKind::Call {
                    callee: inner,
                    arguments: self.list_until(")", Self::argument)?,
                },
                "[" => {
                    let index = Box::new(self.expression()?);
                    self.expect("]")?;
                    ExpressionKind::Index {
                        array: inner,
                        index,
                    }
                }
                "++" => ExpressionKind::Increment(inner),
                "--" => ExpressionKind::Decrement(inner),
                access => ExpressionKind::Member {
                    object: inner,
                    is_arrow: access == "->",
                    name: self.identifier()?,
                },
            };
            operand = self.node(start, kind);
        }
        Ok(operand)
    }

    /// Built-ins such as `vec_step` and `__builtin_astype` take types.
    fn argument(&mut self) -> Parsed<Expression> {
        if self.starts_type(0) {
            self.type_operand()
        } else {
            self.assignment()
        }
    }

    pub fn type_or_expression(&mut self) -> Parsed<Expression> {
        if self.starts_type(0) {
            self.type_operand()
        } else {
            self.expression()
        }
    }

    fn type_operand(&mut self) -> Parsed<Expression> {
        let named = self.typed_name()?;
        Ok(Expression {
            span: named.span,
            kind: ExpressionKind::Type(Box::new(named)),
        })
    }

    fn primary(&mut self) -> Parsed<Expression> {
        let start = self.here();
        let kind = if self.is_at_kind(LexemeKind::Number) || self.is_at_kind(LexemeKind::Character)
        {
            ExpressionKind::Literal(self.take()?)
        } else if self.is_at_kind(LexemeKind::String) {
            let mut pieces = Vec::new();
            while self.is_at_kind(LexemeKind::String) {
                pieces.push(self.take()?);
            }
            ExpressionKind::Strings(pieces)
        } else if self.accept("(") {
            let inside = if self.is_at("{") {
                ExpressionKind::Statements(self.block()?)
            } else {
                ExpressionKind::Parenthesized(Box::new(self.expression()?))
            };
            self.expect(")")?;
            inside
        } else if self.accept("^") {
            self.block_literal(start)?
        } else if self.accept("_Generic") {
            self.generic_selection()?
        } else if self.is_name(0) {
            let mut name = self.identifier()?;
            name.symbol = self.names.lookup(&name.text);
            ExpressionKind::Name(name)
        } else {
            return Err(self.expected("an expression"));
        };
        Ok(self.node(start, kind))
    }

    fn block_literal(&mut self, start: Span) -> Parsed<ExpressionKind> {
        let specifiers = if self.starts_type(0) {
            self.specifiers()?
        } else {
            Specifiers {
                list: Vec::new(),
                type_id: self.names.plain_type(TypeKind::Inferred),
                span: start,
            }
        };
        let declarator = self.declarator(&specifiers)?;
        let span = self.since(start);
        let body = match declarator.parameter_list() {
            Some(list) => {
                self.names.reopen(list.scope);
                self.block_in(list.scope)?
            }
            None => self.block()?,
        };
        let signature = TypedName {
            specifiers,
            declarator,
            span,
        };
        Ok(ExpressionKind::BlockLiteral(
            Box::new(signature),
            Box::new(body),
        ))
    }

    fn generic_selection(&mut self) -> Parsed<ExpressionKind> {
        self.expect("(")?;
        let selector = Box::new(self.assignment()?);
        self.expect(",")?;
        let choices = self.list_until(")", |parser| {
            let matched = (!parser.accept("default"))
                .then(|| parser.typed_name())
                .transpose()?;
            parser.expect(":")?;
            Ok((matched, parser.assignment()?))
        })?;
        Ok(ExpressionKind::Generic { selector, choices })
    }
}
