//! A breakpoint's condition: an expression of OpenCL C over the recorded variables.

use super::numbers;
use super::recording::Recording;
use super::value::RecordedValue;
use crate::model::{Number, Scalar};
use crate::syntax::tree::*;
use crate::syntax::{self, print};

pub struct Condition(Expression);

type Evaluated<T = RecordedValue> = Result<T, String>;

impl Condition {
    pub fn parse(text: &str) -> Evaluated<Self> {
        let parsed = syntax::parse_expression(text);
        parsed.map(Self).map_err(|error| error.message)
    }

    /// It does not hold where a value that it needs is not set yet.
    pub fn holds(&self, recording: &Recording, step: usize) -> Evaluated<bool> {
        let value = Evaluator { recording, step }.value(&self.0)?;
        Ok(number(&value)?.is_some_and(is_true))
    }
}

struct Evaluator<'a> {
    recording: &'a Recording,
    step: usize,
}

/// `None` for a value that is not known.
fn number(value: &RecordedValue) -> Evaluated<Option<Number>> {
    match value {
        RecordedValue::Unknown => Ok(None),
        RecordedValue::Number(_, number) => Ok(Some(*number)),
        RecordedValue::Truth(holds) => Ok(Some(Number::Int(i64::from(*holds)))),
        other => Err(format!(
            "{other} is not one number; pick a lane, a field or an item"
        )),
    }
}

fn is_true(number: Number) -> bool {
    number.to_f64() != 0.0
}

fn float(value: f64) -> RecordedValue {
    RecordedValue::Number(Scalar::F64, Number::Float(value))
}

fn whole(value: Option<i128>) -> Evaluated {
    let number = value.and_then(Number::from_whole);
    Ok(RecordedValue::Number(
        Scalar::I64,
        number.ok_or("it overflows, or divides by zero")?,
    ))
}

impl Evaluator<'_> {
    fn value(&self, expression: &Expression) -> Evaluated {
        match &expression.kind {
            ExpressionKind::Parenthesized(inner) => self.value(inner),
            ExpressionKind::Literal(literal) => literal_value(&literal.text),
            ExpressionKind::Name(name) => match (
                &*name.text,
                self.recording.value_named(&name.text, self.step),
            ) {
                (_, Some(value)) => Ok(value),
                (word @ ("true" | "false"), None) => Ok(RecordedValue::Truth(word == "true")),
                (name, None) => Err(format!("there is no variable `{name}` here")),
            },
            ExpressionKind::Member {
                object,
                name,
                is_arrow: false,
            } => member(self.value(object)?, &name.text),
            ExpressionKind::Index { array, index } => item(self.value(array)?, &self.value(index)?),
            ExpressionKind::Prefix(PrefixOperator::Not, operand) => {
                let operand = number(&self.value(operand)?)?;
                Ok(operand.map_or(RecordedValue::Unknown, |operand| {
                    RecordedValue::Truth(!is_true(operand))
                }))
            }
            ExpressionKind::Prefix(PrefixOperator::Negate, operand) => binary(
                &whole(Some(0))?,
                BinaryOperator::Subtract,
                &self.value(operand)?,
            ),
            ExpressionKind::Binary { first, rest } => self.chain(first, rest),
            ExpressionKind::Call { callee, arguments } if arguments.len() == 1 => {
                call(&print::expression(callee), &self.value(&arguments[0])?)
            }
            ExpressionKind::Assignment { .. } => Err("write == to compare".into()),
            _ => Err(format!(
                "a condition cannot use `{}`",
                print::expression(expression)
            )),
        }
    }

    fn chain(&self, first: &Expression, rest: &[(BinaryOperator, Expression)]) -> Evaluated {
        let mut left = self.value(first)?;
        for (operator, right) in rest {
            let holds = number(&left)?.map(is_true);
            left = match (operator, holds) {
                (BinaryOperator::And, Some(false)) => RecordedValue::Truth(false),
                (BinaryOperator::Or, Some(true)) => RecordedValue::Truth(true),
                _ => binary(&left, *operator, &self.value(right)?)?,
            };
        }
        Ok(left)
    }
}

fn literal_value(text: &str) -> Evaluated {
    if let Some(value) = syntax::integer_value(text) {
        return whole(Some(value.into()));
    }
    let parsed = match text.strip_suffix(['f', 'F']) {
        Some(digits) => digits.parse::<f32>().map(f64::from),
        None => text.parse(),
    };
    parsed
        .map(float)
        .map_err(|_| format!("`{text}` is not a number"))
}

fn member(object: RecordedValue, name: &str) -> Evaluated {
    let found = match &object {
        RecordedValue::Unknown => Some(RecordedValue::Unknown),
        RecordedValue::Vector(lanes) => {
            numbers::swizzle(name, lanes.len()).map(|picked| object.lanes(&picked))
        }
        RecordedValue::Struct(fields) => {
            let field = fields.iter().find(|(own, _)| own == name);
            field.map(|(_, value)| value.clone())
        }
        _ => None,
    };
    found.ok_or_else(|| format!("{object} has no `{name}`"))
}

fn item(array: RecordedValue, index: &RecordedValue) -> Evaluated {
    let index = number(index)?.and_then(|index| usize::try_from(index.whole()?).ok());
    match array {
        RecordedValue::Unknown => Ok(RecordedValue::Unknown),
        RecordedValue::Array(items) | RecordedValue::Vector(items) => {
            let found = index.and_then(|index| items.get(index));
            Ok(found.cloned().unwrap_or(RecordedValue::Unknown))
        }
        _ => Err(
            "a condition can index only private arrays; use the variable that is read into".into(),
        ),
    }
}

/// The tests for a NaN and an infinity hold if they do for any number in the value.
fn call(function: &str, argument: &RecordedValue) -> Evaluated {
    let mut numbers = argument.numbers().into_iter().flatten().map(Number::to_f64);
    Ok(match function {
        "isnan" => RecordedValue::Truth(numbers.any(f64::is_nan)),
        "isinf" => RecordedValue::Truth(numbers.any(f64::is_infinite)),
        "isfinite" => RecordedValue::Truth(argument.is_finite()),
        "fabs" | "abs" => match number(argument)? {
            Some(Number::Float(value)) => float(value.abs()),
            Some(integer) => whole(integer.whole().map(i128::abs))?,
            None => RecordedValue::Unknown,
        },
        _ => return Err("a condition can call only isnan, isinf, isfinite, fabs and abs".into()),
    })
}

fn binary(left: &RecordedValue, operator: BinaryOperator, right: &RecordedValue) -> Evaluated {
    use BinaryOperator::*;
    let (Some(a), Some(b)) = (number(left)?, number(right)?) else {
        return Ok(RecordedValue::Unknown);
    };
    let integer = |number: Number| {
        number
            .whole()
            .filter(|_| !matches!(number, Number::Float(_)))
    };
    let integers = integer(a).zip(integer(b));
    let is_equal = integers.map_or(a.to_f64() == b.to_f64(), |(a, b)| a == b);
    Ok(match (operator, integers) {
        (Equal, _) => RecordedValue::Truth(is_equal),
        (NotEqual, _) => RecordedValue::Truth(!is_equal),
        (Less, _) => RecordedValue::Truth(a.is_less_than(b)),
        (Greater, _) => RecordedValue::Truth(b.is_less_than(a)),
        (LessOrEqual, _) => RecordedValue::Truth(a.is_less_than(b) || is_equal),
        (GreaterOrEqual, _) => RecordedValue::Truth(b.is_less_than(a) || is_equal),
        (And, _) => RecordedValue::Truth(is_true(a) && is_true(b)),
        (Or, _) => RecordedValue::Truth(is_true(a) || is_true(b)),
        (_, Some((a, b))) => whole(integer_result(a, operator, b))?,
        (Add, None) => float(a.to_f64() + b.to_f64()),
        (Subtract, None) => float(a.to_f64() - b.to_f64()),
        (Multiply, None) => float(a.to_f64() * b.to_f64()),
        (Divide, None) => float(a.to_f64() / b.to_f64()),
        (_, None) => return Err(format!("`{}` needs integers", operator.text())),
    })
}

fn integer_result(a: i128, operator: BinaryOperator, b: i128) -> Option<i128> {
    use BinaryOperator::*;
    match operator {
        Add => a.checked_add(b),
        Subtract => a.checked_sub(b),
        Multiply => a.checked_mul(b),
        Divide => a.checked_div(b),
        Remainder => a.checked_rem(b),
        ShiftLeft => a.checked_shl(b.try_into().ok()?),
        ShiftRight => a.checked_shr(b.try_into().ok()?),
        BitAnd => Some(a & b),
        BitXor => Some(a ^ b),
        BitOr => Some(a | b),
        _ => Some(b),
    }
}
