use super::Value::{Float, Int};
use super::{Binary, Expr, Function, Unary, Value};
use std::cmp::Ordering;

/// A name being looked up.
#[derive(Clone, Copy, Debug)]
pub struct Ref<'a> {
    pub name: &'a str,
    pub field: Option<&'a str>,
    pub index: Option<usize>,
}

/// Gives names their values. `Ok(None)` means that the value is known only later, when frames run.
pub type Env<'a> = &'a dyn Fn(Ref<'_>) -> Result<Option<Value>, String>;

impl Expr {
    pub fn eval(&self, env: Env<'_>) -> Result<Value, String> {
        match self {
            Self::Literal(value) => Ok(*value),
            Self::Big(big) => Err(format!(
                "{big} is 2^63 or more, so it can only stand alone, as an argument or in a list"
            )),
            Self::Name { name, field, index } => {
                let index = index
                    .as_ref()
                    .map(|index| index.eval(env)?.to_count())
                    .transpose()?;
                env(Ref {
                    name,
                    field: field.as_deref(),
                    index,
                })?
                .ok_or_else(|| {
                    format!("`{name}` changes while frames run, so it cannot be used here")
                })
            }
            Self::Unary(op, operand) => unary(*op, operand.eval(env)?),
            Self::Binary(op, sides) => match (op, sides[0].eval(env)?) {
                (Binary::And, left) if !left.is_true() => Ok(Int(0)),
                (Binary::Or, left) if left.is_true() => Ok(Int(1)),
                (_, left) => binary(*op, left, sides[1].eval(env)?),
            },
            Self::Choose(parts) => {
                parts[if parts[0].eval(env)?.is_true() { 1 } else { 2 }].eval(env)
            }
            Self::Call(function, args) => {
                let first = args[0].eval(env)?;
                match &args[1..] {
                    [] => call1(*function, first),
                    rest => rest
                        .iter()
                        .try_fold(first, |left, arg| call2(*function, left, arg.eval(env)?)),
                }
            }
        }
    }

    /// Replaces the names that `env` knows, and gives a literal when none is left. Every name is checked, but
    /// arithmetic that fails in a branch not taken is no error.
    pub fn fold(&self, env: Env<'_>) -> Result<Self, String> {
        let replaced = self.substitute(env)?;
        if replaced.names().is_empty() && !matches!(replaced, Self::Big(_)) {
            replaced.eval(env).map(Self::Literal)
        } else {
            Ok(replaced)
        }
    }

    fn substitute(&self, env: Env<'_>) -> Result<Self, String> {
        let sub = |child: &Self| child.substitute(env);
        Ok(match self {
            Self::Literal(_) | Self::Big(_) => self.clone(),
            Self::Name { name, field, index } => {
                let index = index.as_ref().map(|index| index.fold(env)).transpose()?;
                let known = index
                    .as_ref()
                    .map(|index| index.literal().map(Value::to_count).transpose())
                    .transpose()?;
                // An index that is known only later is looked up as 0, to check the name.
                let value = env(Ref {
                    name,
                    field: field.as_deref(),
                    index: known.map(|known| known.unwrap_or(0)),
                })?;
                match value.filter(|_| known != Some(None)) {
                    Some(value) => Self::Literal(value),
                    None => Self::Name {
                        name: name.clone(),
                        field: field.clone(),
                        index: index.map(Box::new),
                    },
                }
            }
            Self::Unary(op, operand) => Self::Unary(*op, Box::new(sub(operand)?)),
            Self::Binary(op, sides) => {
                Self::Binary(*op, Box::new([sub(&sides[0])?, sub(&sides[1])?]))
            }
            Self::Choose(parts) => Self::Choose(Box::new([
                sub(&parts[0])?,
                sub(&parts[1])?,
                sub(&parts[2])?,
            ])),
            Self::Call(function, args) => {
                Self::Call(*function, args.iter().map(sub).collect::<Result<_, _>>()?)
            }
        })
    }
}

fn checked(result: Option<i64>) -> Result<Value, String> {
    result
        .map(Int)
        .ok_or_else(|| "the result does not fit in 64 bits".into())
}

fn unary(op: Unary, value: Value) -> Result<Value, String> {
    match (op, value) {
        (Unary::Negate, Int(v)) => checked(v.checked_neg()),
        (Unary::Negate, Float(v)) => Ok(Float(-v)),
        (Unary::Not, _) => Ok(Int((!value.is_true()).into())),
        (Unary::Invert, _) => Ok(Int(!value.to_int()?)),
    }
}

fn order(left: Value, right: Value) -> Option<Ordering> {
    match (left, right) {
        (Int(a), Int(b)) => Some(a.cmp(&b)),
        _ => left.to_f64().partial_cmp(&right.to_f64()),
    }
}

fn floor_divide(a: i64, b: i64) -> Option<i64> {
    Some(a.checked_div(b)? - i64::from(a % b != 0 && (a < 0) != (b < 0)))
}

fn binary(op: Binary, left: Value, right: Value) -> Result<Value, String> {
    use Binary::*;
    let truth = |yes: bool| Ok(Int(yes.into()));
    let arithmetic =
        |int: fn(i64, i64) -> Option<i64>, float: fn(f64, f64) -> f64| match (left, right) {
            (Int(a), Int(b)) => checked(int(a, b)),
            _ => Ok(Float(float(left.to_f64(), right.to_f64()))),
        };
    let shift = || match right.to_int()? {
        count @ 0..64 => Ok(count),
        count => Err(format!("cannot shift by {count} bits")),
    };
    match op {
        Or | And => truth(right.is_true()),
        Equal => truth(order(left, right) == Some(Ordering::Equal)),
        NotEqual => truth(order(left, right) != Some(Ordering::Equal)),
        Less => truth(order(left, right).is_some_and(Ordering::is_lt)),
        LessEqual => truth(order(left, right).is_some_and(Ordering::is_le)),
        Greater => truth(order(left, right).is_some_and(Ordering::is_gt)),
        GreaterEqual => truth(order(left, right).is_some_and(Ordering::is_ge)),
        BitOr => Ok(Int(left.to_int()? | right.to_int()?)),
        BitXor => Ok(Int(left.to_int()? ^ right.to_int()?)),
        BitAnd => Ok(Int(left.to_int()? & right.to_int()?)),
        ShiftLeft => checked((i128::from(left.to_int()?) << shift()?).try_into().ok()),
        ShiftRight => Ok(Int(left.to_int()? >> shift()?)),
        Add => arithmetic(i64::checked_add, |a, b| a + b),
        Subtract => arithmetic(i64::checked_sub, |a, b| a - b),
        Multiply => arithmetic(i64::checked_mul, |a, b| a * b),
        Divide | FloorDivide | Remainder if !right.is_true() => {
            Err(format!("{left} is divided by zero"))
        }
        Divide => Ok(Float(left.to_f64() / right.to_f64())),
        FloorDivide => arithmetic(floor_divide, |a, b| (a / b).floor()),
        Remainder => arithmetic(i64::checked_rem, |a, b| a % b),
    }
}

/// A rounded float as an integer, where it fits.
fn rounded(value: f64) -> Value {
    Float(value).to_int().map_or(Float(value), Int)
}

fn call1(function: Function, value: Value) -> Result<Value, String> {
    let x = value.to_f64();
    Ok(match (function, value) {
        (Function::Abs, Int(v)) => return checked(v.checked_abs()),
        (Function::Abs, _) => Float(x.abs()),
        (Function::Floor, Float(_)) => rounded(x.floor()),
        (Function::Ceil, Float(_)) => rounded(x.ceil()),
        (Function::Sqrt, _) => Float(x.sqrt()),
        (Function::Exp, _) => Float(x.exp()),
        (Function::Log2, _) => Float(x.log2()),
        (Function::Sin, _) => Float(x.sin()),
        (Function::Cos, _) => Float(x.cos()),
        _ => value,
    })
}

fn call2(function: Function, left: Value, right: Value) -> Result<Value, String> {
    let (x, y) = (left.to_f64(), right.to_f64());
    match (function, left, right) {
        (Function::Min, Int(a), Int(b)) => Ok(Int(a.min(b))),
        (Function::Min, ..) => Ok(Float(x.min(y))),
        (Function::Max, Int(a), Int(b)) => Ok(Int(a.max(b))),
        (Function::Max, ..) => Ok(Float(x.max(y))),
        (Function::CeilDiv, ..) => {
            let floor = binary(Binary::FloorDivide, unary(Unary::Negate, left)?, right)?;
            call1(Function::Ceil, unary(Unary::Negate, floor)?)
        }
        (Function::RoundUp, ..) => binary(
            Binary::Multiply,
            call2(Function::CeilDiv, left, right)?,
            right,
        ),
        (_, Int(a), Int(b @ 0..)) => checked(b.try_into().ok().and_then(|b| a.checked_pow(b))),
        _ => Ok(Float(x.powf(y))),
    }
}
