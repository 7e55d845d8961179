//! The expression language of project files: C's operators over 64-bit integers and floats.

mod arithmetic;
mod eval;
mod parse;
#[cfg(test)]
mod tests;
mod value;

pub use eval::{Env, Ref};
pub use parse::{parse, parse_number};
pub use value::Value;

use serde::{Deserialize, Serialize};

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
            Self::Literal(_) | Self::Name { index: None, .. } => &[],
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
