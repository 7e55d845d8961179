//! The expression language of project files: C's operators over `i64` and `f64`.

mod eval;
mod parse;
#[cfg(test)]
mod tests;

pub use eval::{Env, Ref};
pub use parse::parse;

use serde::{Deserialize, Serialize};
use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Value {
    Int(i64),
    Float(f64),
}

impl Value {
    pub fn to_f64(self) -> f64 {
        match self {
            Self::Int(v) => v as f64,
            Self::Float(v) => v,
        }
    }

    pub fn is_true(self) -> bool {
        self.to_f64() != 0.0
    }

    /// The value for an integer slot, which takes no fraction.
    pub fn to_int(self) -> Result<i64, String> {
        match self {
            Self::Int(v) => Ok(v),
            Self::Float(v) if v.fract() != 0.0 => Err(format!("{self} is not a whole number")),
            Self::Float(v) if v >= i64::MIN as f64 && v < i64::MAX as f64 => Ok(v as i64),
            Self::Float(_) => Err(format!("{self} does not fit in 64 bits")),
        }
    }

    /// The value as a size or a count.
    pub fn to_count(self) -> Result<usize, String> {
        usize::try_from(self.to_int()?).map_err(|_| format!("{self} is negative"))
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Int(v) => v.fmt(f),
            Self::Float(v) => write!(f, "{v:?}"),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Expr {
    Literal(Value),
    /// `name`, `name.field`, `name[index]` or `name.field[index]`.
    Name {
        name: String,
        field: Option<String>,
        index: Option<Box<Expr>>,
    },
    Unary(Unary, Box<Expr>),
    Binary(Binary, Box<[Expr; 2]>),
    Choose(Box<[Expr; 3]>),
    Call(Function, Vec<Expr>),
    /// A literal above `i64::MAX`, which may be the value of a `ulong` but takes no part in arithmetic.
    Big(u64),
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Unary {
    Negate,
    Not,
    Invert,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Binary {
    Or,
    And,
    BitOr,
    BitXor,
    BitAnd,
    Equal,
    NotEqual,
    Less,
    LessEqual,
    Greater,
    GreaterEqual,
    ShiftLeft,
    ShiftRight,
    Add,
    Subtract,
    Multiply,
    Divide,
    FloorDivide,
    Remainder,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Function {
    Min,
    Max,
    Abs,
    Floor,
    Ceil,
    Sqrt,
    Pow,
    Exp,
    Log2,
    Sin,
    Cos,
    CeilDiv,
    RoundUp,
}

impl Expr {
    pub fn int(value: i64) -> Self {
        Self::Literal(Value::Int(value))
    }

    pub fn name(name: &str) -> Self {
        Self::Name {
            name: name.into(),
            field: None,
            index: None,
        }
    }

    pub fn literal(&self) -> Option<Value> {
        if let Self::Literal(value) = self {
            Some(*value)
        } else {
            None
        }
    }

    /// The name, where the expression is nothing else.
    pub fn bare_name(&self) -> Option<&str> {
        if let Self::Name {
            name,
            field: None,
            index: None,
        } = self
        {
            Some(name)
        } else {
            None
        }
    }

    fn children(&self) -> &[Self] {
        match self {
            Self::Literal(_) | Self::Big(_) | Self::Name { index: None, .. } => &[],
            Self::Name {
                index: Some(child), ..
            }
            | Self::Unary(_, child) => std::slice::from_ref(child),
            Self::Binary(_, children) => &children[..],
            Self::Choose(children) => &children[..],
            Self::Call(_, children) => children,
        }
    }

    /// Every name that the expression uses.
    pub fn names(&self) -> Vec<&str> {
        let own = if let Self::Name { name, .. } = self {
            Some(name.as_str())
        } else {
            None
        };
        own.into_iter()
            .chain(self.children().iter().flat_map(Self::names))
            .collect()
    }
}

/// Whether an expression can refer to something of this name.
pub fn is_name(text: &str) -> bool {
    text.starts_with(|c: char| c.is_alphabetic() || c == '_')
        && text.chars().all(|c| c.is_alphanumeric() || c == '_')
}
