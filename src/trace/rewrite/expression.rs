//! Expressions. Only their leaves and their assignments change, so arithmetic compiles as it did.

use super::rewriter::{Detail, Rewriter};
use crate::model::units;
use crate::syntax::print;
use crate::syntax::symbols::SymbolKind;
use crate::syntax::tree::*;
use crate::trace::call_graph::call_of;
use crate::trace::sites::{SiteId, SiteKind};
use crate::trace::types::Type;

/// An expression with the same value, which also hands that to the recorder.
pub fn recorded(value: &str, site: SiteId, role: &str) -> String {
    let kept = format!("clpad_value_{site}");
    format!(
        "({{ __auto_type {kept} = ({value}); clpad_number(clpad, {site}, {role}, {kept}); {kept}; }})"
    )
}

/// A literal may be a NaN or an infinity on purpose.
fn is_non_finite_constant(name: &str) -> bool {
    matches!(name, "NAN" | "INFINITY" | "HUGE_VALF" | "HUGE_VAL")
}

impl Rewriter<'_> {
    pub fn value(&mut self, expression: &Expression) -> String {
        let text = self.unwatched_value(expression);
        if self.detail == Detail::Operands && self.is_operand(expression) {
            return self.operand(&text, expression);
        }
        text
    }

    pub fn operand(&mut self, text: &str, written: &Expression) -> String {
        let site = self.site(written.span, SiteKind::Operand(print::expression(written)));
        recorded(text, site, "CLPAD_OPERAND")
    }

    /// A value that goes where the recorder does not see it as a number, such as into a struct.
    pub fn result(&mut self, expression: &Expression) -> String {
        let text = self.value(expression);
        if self.detail != Detail::Operands || !self.may_be_float(expression) {
            return text;
        }
        let site = self.site(expression.span, SiteKind::Result);
        recorded(&text, site, "CLPAD_RESULT")
    }

    fn may_be_float(&self, expression: &Expression) -> bool {
        let written = self.types.of(expression);
        let vector = written.elem().and_then(|elem| elem.vector());
        written.is_number() && vector.is_none_or(|(scalar, _)| scalar.is_float())
    }

    /// Whether it is a number that the statement takes in, and does not work out.
    fn is_operand(&self, expression: &Expression) -> bool {
        if let Some((callee, _)) = call_of(expression) {
            let is_own = !self.graph.definitions(callee).is_empty();
            let makes_bits = callee.text.starts_with("as_") || &*callee.text == "nan";
            let loads = callee.text.starts_with("vload") || callee.text.contains("_group_");
            let is_known_number = self.types.of(expression).elem().is_some();
            return (is_own || makes_bits || loads)
                && is_known_number
                && self.may_be_float(expression);
        }
        let is_leaf = match &expression.kind {
            ExpressionKind::Name(name) => match name.symbol {
                Some(id) => self.types.symbols[id].kind != SymbolKind::EnumConstant,
                None => is_non_finite_constant(&name.text),
            },
            ExpressionKind::Index { .. }
            | ExpressionKind::Member { .. }
            | ExpressionKind::Prefix(PrefixOperator::Dereference, _) => self.is_lvalue(expression),
            _ => false,
        };
        is_leaf && self.types.of(expression).is_number()
    }

    pub fn unwatched_value(&mut self, expression: &Expression) -> String {
        use ExpressionKind as Kind;
        self.count_arithmetic(expression);
        match &expression.kind {
            Kind::Name(_) | Kind::Index { .. } | Kind::Member { .. } => self.read(expression),
            Kind::Literal(_) | Kind::Strings(_) | Kind::Type(_) | Kind::BlockLiteral(..) => {
                print::expression(expression)
            }
            Kind::Parenthesized(inner) => format!("({})", self.value(inner)),
            Kind::Prefix(operator, operand) => self.prefix(*operator, operand, expression),
            Kind::Increment(target) => self.modify(target, Modification::After("++")),
            Kind::Decrement(target) => self.modify(target, Modification::After("--")),
            Kind::Assignment {
                target,
                operator,
                value,
            } => {
                let value = self.value(value);
                self.modify(target, Modification::Assign(*operator, value))
            }
            Kind::Binary { first, rest } => self.binary(first, rest),
            Kind::Conditional {
                condition,
                then,
                otherwise,
            } => {
                let condition = self.value(condition);
                let then = then.as_ref().map(|then| self.optional_value(then));
                let then = then.unwrap_or_default();
                format!("{condition} ? {then} : {}", self.optional_value(otherwise))
            }
            Kind::Call { callee, arguments } => self.call(callee, arguments, expression),
            Kind::Cast(target, operand) => {
                format!("({}){}", print::typed_name(target), self.value(operand))
            }
            Kind::VectorLiteral(target, lanes) => {
                format!("({})({})", print::typed_name(target), self.values(lanes))
            }
            Kind::CompoundLiteral(target, list) => {
                let list = self.initializer_list(list);
                format!("({}){list}", print::typed_name(target))
            }
            Kind::Statements(block) => {
                let outer = self.counter;
                let block = self.block(block);
                self.counter = outer;
                format!("({block})")
            }
            Kind::Generic { selector, choices } => self.generic_selection(selector, choices),
        }
    }

    fn binary(&mut self, first: &Expression, rest: &[(BinaryOperator, Expression)]) -> String {
        let mut text = self.value(first);
        for (operator, operand) in rest {
            let operand = match operator {
                BinaryOperator::And | BinaryOperator::Or => self.optional_value(operand),
                _ => self.value(operand),
            };
            text += &format!(" {} {operand}", operator.text());
        }
        text
    }

    pub fn values(&mut self, expressions: &[Expression]) -> String {
        units::join(expressions.iter().map(|each| self.value(each)), ", ")
    }

    fn prefix(
        &mut self,
        operator: PrefixOperator,
        operand: &Expression,
        whole: &Expression,
    ) -> String {
        match operator {
            PrefixOperator::Dereference => self.read(whole),
            PrefixOperator::AddressOf => format!("(&{})", self.place(operand)),
            PrefixOperator::Increment | PrefixOperator::Decrement => {
                self.modify(operand, Modification::Before(operator.text()))
            }
            PrefixOperator::SizeOf => print::expression(whole),
            _ => format!("{} {}", operator.text(), self.value(operand)),
        }
    }

    fn generic_selection(
        &mut self,
        selector: &Expression,
        choices: &[(Option<TypedName>, Expression)],
    ) -> String {
        let choices = choices.iter().map(|(matched, value)| {
            let matched = matched.as_ref().map_or("default".into(), print::typed_name);
            // A choice may be a function's name, and only direct calls lead to the copies.
            let value = match self.types.of(value) {
                Type::Other => print::expression(value),
                _ => self.value(value),
            };
            format!("{matched}: {value}")
        });
        let choices = units::join(choices, ", ");
        format!("_Generic({}, {choices})", print::expression(selector))
    }
}

/// What an expression does to its target.
pub enum Modification {
    /// With the operator of `+=`, and the rewritten value.
    Assign(Option<BinaryOperator>, String),
    Before(&'static str),
    After(&'static str),
}

impl Modification {
    pub fn applied_to(&self, target: &str) -> String {
        match self {
            Self::Assign(operator, value) => {
                let operator = operator.map_or("", BinaryOperator::text);
                format!("{target} {operator}= {value}")
            }
            Self::Before(operator) => format!("{operator}{target}"),
            Self::After(operator) => format!("{target}{operator}"),
        }
    }

    pub fn reads_target(&self) -> bool {
        !matches!(self, Self::Assign(None, _))
    }
}
