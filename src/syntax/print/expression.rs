//! Printing expressions.

use super::layout::SourcePrinter;
use crate::syntax::tree::*;

impl SourcePrinter {
    /// Adds brackets if the expression binds less tightly than `needed`.
    pub fn expression(&mut self, expression: &Expression, needed: Precedence) {
        if expression.precedence() < needed {
            return self.parenthesized(expression);
        }
        match &expression.kind {
            ExpressionKind::Name(name) => self.word(&name.text),
            ExpressionKind::Literal(literal) => self.word(&literal.text),
            ExpressionKind::Strings(pieces) => self.lexemes(pieces),
            ExpressionKind::Parenthesized(inner) => self.parenthesized(inner),
            ExpressionKind::Type(named) => self.typed_name(named),
            ExpressionKind::Prefix(operator, operand) => self.prefix(*operator, operand),
            ExpressionKind::Increment(operand) => self.postfix(operand, "++"),
            ExpressionKind::Decrement(operand) => self.postfix(operand, "--"),
            ExpressionKind::Binary { first, rest } => {
                self.binary(expression.precedence(), first, rest)
            }
            ExpressionKind::Assignment {
                target,
                operator,
                value,
            } => self.assignment(target, *operator, value),
            ExpressionKind::Conditional {
                condition,
                then,
                otherwise,
            } => self.conditional(condition, then.as_deref(), otherwise),
            ExpressionKind::Call { callee, arguments } => {
                self.expression(callee, Precedence::Postfix);
                self.arguments(arguments);
            }
            ExpressionKind::Index { array, index } => self.index(array, index),
            ExpressionKind::Member {
                object,
                is_arrow,
                name,
            } => self.member(object, *is_arrow, name),
            ExpressionKind::Cast(target, operand) => {
                self.cast(target);
                self.expression(operand, Precedence::Prefix);
            }
            ExpressionKind::VectorLiteral(target, lanes) => {
                self.cast(target);
                self.arguments(lanes);
            }
            ExpressionKind::CompoundLiteral(target, list) => {
                self.cast(target);
                self.initializer_list(list);
            }
            ExpressionKind::Statements(block) => self.statement_expression(block),
            ExpressionKind::BlockLiteral(signature, body) => self.block_literal(signature, body),
            ExpressionKind::Generic { selector, choices } => {
                self.generic_selection(selector, choices)
            }
        }
    }

    fn parenthesized(&mut self, inner: &Expression) {
        self.opening("(");
        self.expression(inner, Precedence::Comma);
        self.attached(")");
    }

    fn prefix(&mut self, operator: PrefixOperator, operand: &Expression) {
        match operator {
            PrefixOperator::SizeOf | PrefixOperator::Extension => self.word(operator.text()),
            _ => self.opening(operator.text()),
        }
        self.expression(operand, Precedence::Prefix);
    }

    fn postfix(&mut self, operand: &Expression, operator: &str) {
        self.expression(operand, Precedence::Postfix);
        self.after_operand(operand, operator);
    }

    /// A number would swallow a `.` that touched it, and `0xe` a sign.
    fn after_operand(&mut self, operand: &Expression, operator: &str) {
        match operand.kind {
            ExpressionKind::Literal(_) => self.word(operator),
            _ => self.attached(operator),
        }
    }

    fn member(&mut self, object: &Expression, is_arrow: bool, name: &Identifier) {
        self.postfix(object, if is_arrow { "->" } else { "." });
        self.attached(&name.text);
    }

    fn index(&mut self, array: &Expression, index: &Expression) {
        self.expression(array, Precedence::Postfix);
        self.joining("[");
        self.expression(index, Precedence::Comma);
        self.attached("]");
    }

    fn binary(
        &mut self,
        level: Precedence,
        first: &Expression,
        rest: &[(BinaryOperator, Expression)],
    ) {
        self.expression(first, level);
        for (operator, operand) in rest {
            match operator {
                BinaryOperator::Comma => self.attached(","),
                _ => self.word(operator.text()),
            }
            if operand.precedence() == level {
                self.parenthesized(operand);
            } else {
                self.expression(operand, level);
            }
        }
    }

    fn assignment(
        &mut self,
        target: &Expression,
        operator: Option<BinaryOperator>,
        value: &Expression,
    ) {
        self.expression(target, Precedence::Conditional);
        self.word(&format!("{}=", operator.map_or("", BinaryOperator::text)));
        self.expression(value, Precedence::Assignment);
    }

    fn conditional(
        &mut self,
        condition: &Expression,
        then: Option<&Expression>,
        otherwise: &Expression,
    ) {
        self.expression(condition, Precedence::Or);
        self.word("?");
        if let Some(then) = then {
            self.expression(then, Precedence::Comma);
        }
        self.word(":");
        self.expression(otherwise, Precedence::Conditional);
    }

    fn arguments(&mut self, arguments: &[Expression]) {
        self.joining("(");
        self.commas(arguments, |printer, argument| {
            printer.expression(argument, Precedence::Assignment)
        });
        self.attached(")");
    }

    fn cast(&mut self, target: &TypedName) {
        self.opening("(");
        self.typed_name(target);
        self.joining(")");
    }

    fn statement_expression(&mut self, block: &Block) {
        self.opening("(");
        self.block(block);
        self.attached(")");
    }

    fn block_literal(&mut self, signature: &TypedName, body: &Block) {
        self.opening("^");
        self.typed_name(signature);
        self.block(body);
    }

    fn generic_selection(
        &mut self,
        selector: &Expression,
        choices: &[(Option<TypedName>, Expression)],
    ) {
        self.word("_Generic");
        self.joining("(");
        self.expression(selector, Precedence::Assignment);
        self.attached(",");
        self.commas(choices, |printer, (matched, value)| {
            match matched {
                Some(matched) => printer.typed_name(matched),
                None => printer.word("default"),
            }
            printer.attached(":");
            printer.expression(value, Precedence::Assignment);
        });
        self.attached(")");
    }
}
