//! What each operator and function computes. No integer is rounded on its way to a whole result.

use super::Value::{Float, Int};
use super::value::overflow;
use super::{Binary, Function, Unary, Value};
use std::cmp::Ordering;

/// From here on, a float has no room for a fraction.
const FRACTIONLESS_FLOAT: f64 = (1u64 << (f64::MANTISSA_DIGITS - 1)) as f64;

fn truth(is_true: bool) -> Value {
    Int(is_true.into())
}

fn checked(result: Option<i128>) -> Result<Value, String> {
    Value::from_integer(result.ok_or_else(overflow)?)
}

/// A result that is a float by type, but stays an integer where a float would round it.
fn float_unless_rounded(value: Value) -> Value {
    if value.is_too_precise_for_float() {
        value
    } else {
        Float(value.to_f64())
    }
}

/// A float that has no fraction, as an integer where one holds it.
fn whole(value: f64) -> Value {
    let integer = Float(value).to_integer().and_then(Value::from_integer);
    integer.unwrap_or(Float(value))
}

pub fn unary(op: Unary, value: Value) -> Result<Value, String> {
    match op {
        Unary::Negate => match value.integer() {
            Some(integer) => Value::from_integer(-integer),
            None => Ok(Float(-value.to_f64())),
        },
        Unary::Not => Ok(truth(!value.is_true())),
        Unary::Invert => match Value::from_integer(value.to_integer()?)? {
            Value::Big(big) => Value::from_integer((!big).into()),
            other => Value::from_integer(!other.to_integer()?),
        },
    }
}

pub fn binary(op: Binary, left: Value, right: Value) -> Result<Value, String> {
    use Binary::*;
    let ordered = |test: fn(Ordering) -> bool| Ok(truth(left.compare(right).is_some_and(test)));
    let shift = || match right.to_integer()? {
        count @ 0..64 => Ok(count),
        count => Err(format!("cannot shift by {count} bits")),
    };
    match op {
        // The left side has not decided the result, or the right one would not be evaluated.
        Or | And => Ok(truth(right.is_true())),
        Equal => ordered(Ordering::is_eq),
        NotEqual => Ok(truth(left.compare(right) != Some(Ordering::Equal))),
        Less => ordered(Ordering::is_lt),
        LessEqual => ordered(Ordering::is_le),
        Greater => ordered(Ordering::is_gt),
        GreaterEqual => ordered(Ordering::is_ge),
        BitOr => Value::from_integer(left.to_integer()? | right.to_integer()?),
        BitXor => Value::from_integer(left.to_integer()? ^ right.to_integer()?),
        BitAnd => Value::from_integer(left.to_integer()? & right.to_integer()?),
        ShiftLeft => Value::from_integer(left.to_integer()? << shift()?),
        ShiftRight => Value::from_integer(left.to_integer()? >> shift()?),
        Add => arithmetic(left, right, i128::checked_add, |a, b| a + b),
        Subtract => arithmetic(left, right, i128::checked_sub, |a, b| a - b),
        Multiply => arithmetic(left, right, i128::checked_mul, |a, b| a * b),
        Divide | FloorDivide | Remainder if !right.is_true() => Err(divided_by_zero(left)),
        Divide => divide(left, right),
        FloorDivide => arithmetic(left, right, floor_divide, |a, b| (a / b).floor()),
        Remainder => arithmetic(left, right, i128::checked_rem, |a, b| a % b),
    }
}

fn divided_by_zero(dividend: Value) -> String {
    format!("{dividend} is divided by zero")
}

/// Both operands as integers, where both are whole and a float would round one of them.
#[inline]
fn precise_operands(left: Value, right: Value) -> Option<(i128, i128)> {
    if !left.is_too_precise_for_float() && !right.is_too_precise_for_float() {
        return None;
    }
    left.to_integer().ok().zip(right.to_integer().ok())
}

fn arithmetic(
    left: Value,
    right: Value,
    on_integers: impl Fn(i128, i128) -> Option<i128>,
    on_floats: impl Fn(f64, f64) -> f64,
) -> Result<Value, String> {
    if let Some((a, b)) = left.integer().zip(right.integer()) {
        return checked(on_integers(a, b));
    }
    let exact = precise_operands(left, right).and_then(|(a, b)| checked(on_integers(a, b)).ok());
    Ok(match exact {
        Some(exact) => float_unless_rounded(exact),
        None => Float(on_floats(left.to_f64(), right.to_f64())),
    })
}

fn floor_divide(a: i128, b: i128) -> Option<i128> {
    let is_rounded_up = a % b != 0 && (a < 0) != (b < 0);
    Some(a / b - i128::from(is_rounded_up))
}

fn divide(left: Value, right: Value) -> Result<Value, String> {
    if let Some((a, b)) = precise_operands(left, right)
        && a % b == 0
        && let Ok(exact) = Value::from_integer(a / b)
    {
        return Ok(float_unless_rounded(exact));
    }
    let quotient = left.to_f64() / right.to_f64();
    match left.integer().zip(right.integer()) {
        // The rounded quotient would pass for a whole number.
        Some((a, b)) if quotient.abs() >= FRACTIONLESS_FLOAT && a % b != 0 => Err(format!(
            "{a} / {b} has a fraction that so large a float cannot hold; \
             write // to round down, or {b}.0 for the nearest float"
        )),
        _ => Ok(Float(quotient)),
    }
}

/// A function of one argument.
pub fn call_with_one(function: Function, value: Value) -> Result<Value, String> {
    let x = value.to_f64();
    Ok(match (function, value.integer()) {
        (Function::Abs, Some(integer)) => Value::from_integer(integer.abs())?,
        (Function::Abs, None) => Float(x.abs()),
        (Function::Floor, None) => whole(x.floor()),
        (Function::Ceil, None) => whole(x.ceil()),
        (Function::Sqrt, _) => Float(x.sqrt()),
        (Function::Exp, _) => Float(x.exp()),
        (Function::Log2, _) => Float(x.log2()),
        (Function::Sin, _) => Float(x.sin()),
        (Function::Cos, _) => Float(x.cos()),
        _ => value,
    })
}

/// A function of two arguments. `min` and `max` take more, two at a time.
pub fn call_with_two(function: Function, left: Value, right: Value) -> Result<Value, String> {
    match function {
        Function::Min => Ok(extreme(left, right, Ordering::Less)),
        Function::Max => Ok(extreme(left, right, Ordering::Greater)),
        Function::CeilDiv => ceil_divide(left, right),
        Function::RoundUp => binary(Binary::Multiply, ceil_divide(left, right)?, right),
        _ => power(left, right),
    }
}

/// The lesser or the greater. As in C's `fmin`, a NaN loses to any number.
fn extreme(left: Value, right: Value, wanted: Ordering) -> Value {
    let left_wins = left.compare(right) == Some(wanted) || right.to_f64().is_nan();
    let winner = if left_wins { left } else { right };
    if left.is_float() || right.is_float() {
        float_unless_rounded(winner)
    } else {
        winner
    }
}

fn ceil_divide(left: Value, right: Value) -> Result<Value, String> {
    if !right.is_true() {
        return Err(divided_by_zero(left));
    }
    let on_integers = |a: i128, b| floor_divide(-a, b).map(|floor| -floor);
    let quotient = arithmetic(left, right, on_integers, |a, b| a / b)?;
    call_with_one(Function::Ceil, quotient)
}

fn power(base: Value, exponent: Value) -> Result<Value, String> {
    match (base.integer(), exponent.integer()) {
        (Some(base), Some(exponent @ 0..)) => {
            let exponent = u32::try_from(exponent).ok();
            checked(exponent.and_then(|exponent| base.checked_pow(exponent)))
        }
        _ => Ok(Float(base.to_f64().powf(exponent.to_f64()))),
    }
}
