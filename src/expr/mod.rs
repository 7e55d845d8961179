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
    /// A part of one of an array's resources, as in `level[r].width`.
    Member(Box<MemberPart>),
}

/// `array[member].field`, `array[member][index]` or `array[member].field[index]`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct MemberPart {
    pub array: String,
    pub field: Option<String>,
    /// The member, and then the index if there is one.
    pub indices: Vec<Expr>,
}

/// What an array's resource is called.
pub fn member_name(array: &str, member: impl std::fmt::Display) -> String {
    format!("{array}[{member}]")
}

/// `level` for `level[2]`, and any other name as it is.
pub fn array_name(name: &str) -> &str {
    name.split('[').next().unwrap_or(name).trim_end()
}

impl MemberPart {
    /// The same as a plain name, once the member is known.
    fn of_member(&self, member: Value) -> Result<Expr, String> {
        Ok(Expr::Name {
            name: member_name(&self.array, member.to_integer()?),
            field: self.field.clone(),
            index: self.indices.get(1).cloned().map(Box::new),
        })
    }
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

    /// The name and any index, where the expression is `name` or `name[index]`.
    pub fn resource_name(&self) -> Option<(&str, Option<&Self>)> {
        match self {
            Self::Name {
                name,
                field: None,
                index,
            } => Some((name, index.as_deref())),
            _ => None,
        }
    }

    fn children_mut(&mut self) -> &mut [Self] {
        match self {
            Self::Literal(_) | Self::Name { index: None, .. } => &mut [],
            Self::Name {
                index: Some(child), ..
            }
            | Self::Unary(_, child) => std::slice::from_mut(child),
            Self::Binary(_, children) => &mut children[..],
            Self::Choose(children) => &mut children[..],
            Self::Call(_, children) => children,
            Self::Member(part) => &mut part.indices,
        }
    }

    /// Puts a number in place of a plain name.
    pub fn set_name(&mut self, name: &str, value: Value) {
        if self.bare_name() == Some(name) {
            *self = Self::Literal(value);
        }
        for child in self.children_mut() {
            child.set_name(name, value);
        }
    }

    /// Turns each member that `env` can tell into a plain name. A branch that is not taken may name one that does
    /// not exist, as in `k == 0 ? n : level[k - 1].len`, so it is dropped.
    pub fn name_members(&mut self, env: Env<'_>) {
        let has_member = |expr: &Self| expr.any(&|part| matches!(part, Self::Member(_)));
        if let Self::Choose(parts) = &*self
            && has_member(self)
            && let Ok(condition) = parts[0].eval(env)
        {
            *self = parts[if condition.is_true() { 1 } else { 2 }].clone();
            return self.name_members(env);
        }
        for child in self.children_mut() {
            child.name_members(env);
        }
        if let Self::Member(part) = self
            && let Ok(named) = part.indices[0]
                .eval(env)
                .and_then(|member| part.of_member(member))
        {
            *self = named;
        }
    }

    fn any(&self, holds: &dyn Fn(&Self) -> bool) -> bool {
        holds(self) || self.children().iter().any(|child| child.any(holds))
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
            Self::Member(part) => &part.indices,
        }
    }

    /// Every name that the expression uses.
    pub fn names(&self) -> Vec<&str> {
        let own = match self {
            Self::Name { name, .. } => Some(name.as_str()),
            Self::Member(part) => Some(part.array.as_str()),
            _ => None,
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
