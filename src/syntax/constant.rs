//! Integer expressions, evaluated as `#if` does: in 64 bits, with names as zero.

use super::lexeme::{LexemeKind, SyntaxError};
use super::tree::{BinaryOperator, Expression, ExpressionKind, PrefixOperator};

#[derive(Clone, Copy)]
struct Integer {
    bits: u64,
    is_unsigned: bool,
}

impl Integer {
    fn signed(value: impl Into<i64>) -> Self {
        Self {
            bits: value.into() as u64,
            is_unsigned: false,
        }
    }

    fn exact(self) -> i128 {
        if self.is_unsigned {
            self.bits.into()
        } else {
            (self.bits as i64).into()
        }
    }
}

pub fn is_true(condition: &Expression) -> Result<bool, SyntaxError> {
    Ok(evaluate(condition, true)?.bits != 0)
}

/// The value of an integer literal, such as `0x10u`.
pub fn integer_value(literal: &str) -> Option<u64> {
    let digits = literal.trim_end_matches(['u', 'U', 'l', 'L']);
    match digits.split_at_checked(2) {
        Some(("0x" | "0X", rest)) => u64::from_str_radix(rest, 16).ok(),
        Some(("0b" | "0B", rest)) => u64::from_str_radix(rest, 2).ok(),
        _ if digits.starts_with('0') => u64::from_str_radix(digits, 8).ok(),
        _ => digits.parse().ok(),
    }
}

fn character_value(literal: &str) -> Option<i8> {
    let inside = literal.strip_prefix('\'')?.strip_suffix('\'')?;
    let byte = match inside.as_bytes() {
        [byte] | [b'\\', byte @ (b'\\' | b'\'' | b'"' | b'?')] => *byte,
        [b'\\', b'x', ..] => u8::from_str_radix(&inside[2..], 16).ok()?,
        [b'\\', b'0'..=b'7', ..] => u8::from_str_radix(&inside[1..], 8).ok()?,
        // These stand for the codes from 7 up.
        [b'\\', letter] => 7 + b"abtnvfr".iter().position(|known| known == letter)? as u8,
        _ => return None,
    };
    Some(byte as i8)
}

/// An operand that `&&`, `||` or `?:` passes over is not `live`: it has a type, and may divide by zero.
fn evaluate(expression: &Expression, is_live: bool) -> Result<Integer, SyntaxError> {
    let error = |message| SyntaxError::new(expression.span, message);
    let not_integer = || error("a condition takes only integers");
    match &expression.kind {
        ExpressionKind::Name(name) => Ok(Integer::signed(&*name.text == "true")),
        ExpressionKind::Literal(literal) if literal.kind == LexemeKind::Character => {
            character_value(&literal.text)
                .map(Integer::signed)
                .ok_or_else(not_integer)
        }
        ExpressionKind::Literal(literal) => {
            let bits = integer_value(&literal.text).ok_or_else(not_integer)?;
            let is_unsigned = literal.text.contains(['u', 'U']) || i64::try_from(bits).is_err();
            Ok(Integer { bits, is_unsigned })
        }
        ExpressionKind::Parenthesized(inner) => evaluate(inner, is_live),
        ExpressionKind::Prefix(operator, operand) => {
            prefix(*operator, evaluate(operand, is_live)?).ok_or_else(not_integer)
        }
        ExpressionKind::Binary { first, rest } => {
            let mut left = evaluate(first, is_live)?;
            for (operator, right) in rest {
                let is_decided = match operator {
                    BinaryOperator::And => left.bits == 0,
                    BinaryOperator::Or => left.bits != 0,
                    _ => false,
                };
                let right = evaluate(right, is_live && !is_decided)?;
                let result = binary(left, *operator, right).or((!is_live).then_some(left));
                left = result.ok_or_else(|| error("this condition divides by zero"))?;
            }
            Ok(left)
        }
        ExpressionKind::Conditional {
            condition,
            then: Some(then),
            otherwise,
        } => {
            let holds = evaluate(condition, is_live)?.bits != 0;
            let then = evaluate(then, is_live && holds)?;
            let otherwise = evaluate(otherwise, is_live && !holds)?;
            Ok(Integer {
                bits: if holds { then.bits } else { otherwise.bits },
                is_unsigned: then.is_unsigned || otherwise.is_unsigned,
            })
        }
        _ => Err(not_integer()),
    }
}

fn prefix(operator: PrefixOperator, operand: Integer) -> Option<Integer> {
    let bits = match operator {
        PrefixOperator::Plus => operand.bits,
        PrefixOperator::Negate => operand.bits.wrapping_neg(),
        PrefixOperator::Complement => !operand.bits,
        PrefixOperator::Not => return Some(Integer::signed(operand.bits == 0)),
        _ => return None,
    };
    Some(Integer { bits, ..operand })
}

/// `None` for a division by zero.
fn binary(left: Integer, operator: BinaryOperator, right: Integer) -> Option<Integer> {
    use BinaryOperator::*;
    let is_unsigned = left.is_unsigned || right.is_unsigned;
    let a = Integer {
        is_unsigned,
        ..left
    }
    .exact();
    let b = Integer {
        is_unsigned,
        ..right
    }
    .exact();
    let number = |value: i128| Integer {
        bits: value as u64,
        is_unsigned,
    };
    let shifted = |value: i128| Integer {
        bits: value as u64,
        ..left
    };
    let distance = right.bits.min(64);
    Some(match operator {
        Multiply => number(a.wrapping_mul(b)),
        Divide => number(a.checked_div(b)?),
        Remainder => number(a.checked_rem(b)?),
        Add => number(a + b),
        Subtract => number(a - b),
        ShiftLeft => shifted(left.exact() << distance),
        ShiftRight => shifted(left.exact() >> distance),
        BitAnd => number(a & b),
        BitXor => number(a ^ b),
        BitOr => number(a | b),
        Less => Integer::signed(a < b),
        Greater => Integer::signed(a > b),
        LessOrEqual => Integer::signed(a <= b),
        GreaterOrEqual => Integer::signed(a >= b),
        Equal => Integer::signed(a == b),
        NotEqual => Integer::signed(a != b),
        And => Integer::signed(a != 0 && b != 0),
        Or => Integer::signed(a != 0 || b != 0),
        Comma => right,
    })
}
