//! How many floating-point operations an expression stands for. `docs/profiling.md` gives the rules.

use super::call_graph::call_of;
use super::numbers;
use super::types::Types;
use crate::model::{Elem, Scalar};
use crate::syntax::Span;
use crate::syntax::symbols::SymbolKind;
use crate::syntax::tree::*;
use crate::syntax::walk::{self, TreeNode};

/// What one node of an expression does, without its operands.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Arithmetic {
    pub span: Span,
    pub operations: u32,
    pub is_double: bool,
    /// A constant such as `0.5`, where that alone turns an operation on floats into one on doubles.
    pub widening_constant: Option<Span>,
}

/// These count as one operation for each lane, whatever they cost.
const ONE_OPERATION: &str = "sqrt rsqrt cbrt recip divide exp exp2 exp10 expm1 log log2 log10 log1p pow powr pown rootn \
    sin cos tan sinpi cospi tanpi asin acos atan atan2 asinpi acospi atanpi atan2pi sinh cosh tanh asinh acosh atanh \
    erf erfc tgamma lgamma hypot fmod remainder fdim ldexp degrees radians";

fn operations_of_builtin(name: &str, lanes: u32) -> u32 {
    let mut variants = ["native_", "half_", "fast_"].into_iter();
    let plain = variants.find_map(|prefix| name.strip_prefix(prefix));
    match plain.unwrap_or(name) {
        "fma" | "mad" | "sincos" | "length" => 2 * lanes,
        "dot" => 2 * lanes - 1,
        "mix" | "distance" | "normalize" => 3 * lanes,
        "smoothstep" => 7 * lanes,
        "cross" => 9,
        name if ONE_OPERATION.split_whitespace().any(|each| each == name) => lanes,
        _ => 0,
    }
}

fn is_arithmetic(operator: BinaryOperator) -> bool {
    use BinaryOperator::*;
    matches!(operator, Add | Subtract | Multiply | Divide)
}

fn scalar_of(elem: Option<&Elem>) -> Option<Scalar> {
    Some(elem?.vector()?.0)
}

/// One side of an operator.
struct Operand {
    elem: Option<Elem>,
    is_constant: bool,
    span: Span,
}

impl Types<'_> {
    /// Whether the compiler works it out.
    fn is_constant(&self, expression: &Expression) -> bool {
        let mut is_constant = true;
        walk::expression(expression, &mut |node| {
            if let TreeNode::Expression(Expression { kind, .. }) = node {
                is_constant &= match kind {
                    ExpressionKind::Name(name) => name
                        .symbol
                        .is_none_or(|id| self.symbols[id].kind == SymbolKind::EnumConstant),
                    ExpressionKind::Call { callee, .. } => {
                        matches!(&callee.kind, ExpressionKind::Name(name) if operations_of_builtin(&name.text, 1) > 0)
                    }
                    _ => true,
                };
            }
        });
        is_constant
    }

    fn operand(&self, expression: &Expression) -> Operand {
        Operand {
            elem: self.of(expression).elem().cloned(),
            is_constant: self.is_constant(expression),
            span: expression.span,
        }
    }

    pub fn arithmetic(&self, expression: &Expression) -> Vec<Arithmetic> {
        match &expression.kind {
            ExpressionKind::Binary { first, rest } => self.chain(first, rest),
            ExpressionKind::Assignment {
                target,
                operator: Some(operator),
                value,
            } => Vec::from_iter(apply(
                &self.operand(target),
                *operator,
                &self.operand(value),
            )),
            ExpressionKind::Increment(target)
            | ExpressionKind::Decrement(target)
            | ExpressionKind::Prefix(
                PrefixOperator::Increment | PrefixOperator::Decrement,
                target,
            ) => {
                let target = self.operand(target);
                Vec::from_iter(apply(&target, BinaryOperator::Add, &target))
            }
            _ => Vec::from_iter(self.builtin_arithmetic(expression)),
        }
    }

    fn chain(&self, first: &Expression, rest: &[(BinaryOperator, Expression)]) -> Vec<Arithmetic> {
        let mut found = Vec::new();
        let mut left = self.operand(first);
        for (operator, right) in rest {
            let right = self.operand(right);
            found.extend(apply(&left, *operator, &right));
            let both = left.elem.zip(right.elem);
            left = Operand {
                elem: both.and_then(|(left, right)| numbers::of_binary(&left, *operator, &right)),
                is_constant: left.is_constant && right.is_constant,
                span: left.span.to(right.span),
            };
        }
        found
    }

    fn builtin_arithmetic(&self, call: &Expression) -> Option<Arithmetic> {
        let (callee, arguments) = call_of(call).filter(|(callee, _)| callee.symbol.is_none())?;
        if arguments.iter().all(|argument| self.is_constant(argument)) {
            return None;
        }
        let (scalar, lanes) = self.of(arguments.first()?).elem()?.vector()?;
        let operations = operations_of_builtin(&callee.text, lanes as u32);
        (scalar.is_float() && operations > 0).then_some(Arithmetic {
            span: callee.span,
            operations,
            is_double: scalar == Scalar::F64,
            widening_constant: None,
        })
    }

    pub fn has_arithmetic(&self, expression: &Expression) -> bool {
        let mut has_any = false;
        walk::expression(expression, &mut |node| {
            if let TreeNode::Expression(inner) = node {
                has_any = has_any || !self.arithmetic(inner).is_empty();
            }
        });
        has_any
    }
}

fn apply(left: &Operand, operator: BinaryOperator, right: &Operand) -> Option<Arithmetic> {
    if !is_arithmetic(operator) || left.is_constant && right.is_constant {
        return None;
    }
    let (scalar, lanes) = numbers::common(left.elem.as_ref()?, right.elem.as_ref()?)?.vector()?;
    let is_double = scalar == Scalar::F64;
    let widens = |(constant, other): &(&Operand, &Operand)| {
        is_double && constant.is_constant && scalar_of(other.elem.as_ref()) == Some(Scalar::F32)
    };
    let widening = [(left, right), (right, left)].into_iter().find(widens);
    scalar.is_float().then_some(Arithmetic {
        span: right.span,
        operations: lanes as u32,
        is_double,
        widening_constant: widening.map(|(constant, _)| constant.span),
    })
}
