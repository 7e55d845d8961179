//! Evaluating an expression, wholly or as far as its names are known.

use super::arithmetic::{binary, call_with_one, call_with_two, unary};
use super::{Binary, Expr, MemberPart, Value};

/// A name being looked up: `name.field[index]`.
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
            Self::Name { name, field, index } => {
                let index = index.as_ref().map(|index| index.eval(env)?.to_count());
                let reference = Ref {
                    name,
                    field: field.as_deref(),
                    index: index.transpose()?,
                };
                env(reference)?.ok_or_else(|| {
                    format!("`{name}` changes while frames run, so it cannot be used here")
                })
            }
            Self::Member(part) => part.of_member(part.indices[0].eval(env)?)?.eval(env),
            Self::Unary(op, operand) => unary(*op, operand.eval(env)?),
            Self::Binary(op, sides) => match (op, sides[0].eval(env)?) {
                (Binary::And, left) if !left.is_true() => Ok(Value::Int(0)),
                (Binary::Or, left) if left.is_true() => Ok(Value::Int(1)),
                (_, left) => binary(*op, left, sides[1].eval(env)?),
            },
            Self::Choose(parts) => {
                let [condition, if_true, if_false] = &**parts;
                if condition.eval(env)?.is_true() {
                    if_true.eval(env)
                } else {
                    if_false.eval(env)
                }
            }
            Self::Call(function, args) => {
                let first = args[0].eval(env)?;
                match &args[1..] {
                    [] => call_with_one(*function, first),
                    rest => rest.iter().try_fold(first, |left, arg| {
                        call_with_two(*function, left, arg.eval(env)?)
                    }),
                }
            }
        }
    }

    /// Replaces the names that `env` knows, and gives a literal when none is left. Every name is
    /// checked, but arithmetic that fails in a branch not taken is no error.
    pub fn fold(&self, env: Env<'_>) -> Result<Self, String> {
        let replaced = self.substitute(env)?;
        if replaced.names().is_empty() {
            replaced.eval(env).map(Self::Literal)
        } else {
            Ok(replaced)
        }
    }

    fn substitute(&self, env: Env<'_>) -> Result<Self, String> {
        let sub = |child: &Self| child.substitute(env);
        Ok(match self {
            Self::Literal(_) => self.clone(),
            Self::Name { name, field, index } => {
                substitute_name(name, field.as_deref(), index.as_deref(), env)?
            }
            Self::Member(part) => substitute_member(part, env)?,
            Self::Unary(op, operand) => Self::Unary(*op, Box::new(sub(operand)?)),
            Self::Binary(op, sides) => {
                Self::Binary(*op, Box::new([sub(&sides[0])?, sub(&sides[1])?]))
            }
            Self::Choose(parts) => {
                let parts = [sub(&parts[0])?, sub(&parts[1])?, sub(&parts[2])?];
                Self::Choose(Box::new(parts))
            }
            Self::Call(function, args) => {
                Self::Call(*function, args.iter().map(sub).collect::<Result<_, _>>()?)
            }
        })
    }
}

fn substitute_member(part: &MemberPart, env: Env<'_>) -> Result<Expr, String> {
    let indices = part.indices.iter().map(|index| index.fold(env));
    let folded = MemberPart {
        indices: indices.collect::<Result<_, _>>()?,
        ..part.clone()
    };
    if let Some(member) = folded.indices[0].literal() {
        return part.of_member(member)?.substitute(env);
    }
    // A member that is known only later is looked up as the first, to check the names.
    part.of_member(Value::Int(0))?.substitute(env)?;
    Ok(Expr::Member(folded.into()))
}

fn substitute_name(
    name: &str,
    field: Option<&str>,
    index: Option<&Expr>,
    env: Env<'_>,
) -> Result<Expr, String> {
    let index = index.map(|index| index.fold(env)).transpose()?;
    let is_index_known = index.as_ref().is_none_or(|index| index.literal().is_some());
    // An index that is known only later is looked up as 0, to check the name.
    let position = index
        .as_ref()
        .map(|index| index.literal().map_or(Ok(0), Value::to_count));
    let value = env(Ref {
        name,
        field,
        index: position.transpose()?,
    })?;
    Ok(match value {
        Some(value) if is_index_known => Expr::Literal(value),
        _ => Expr::Name {
            name: name.into(),
            field: field.map(Into::into),
            index: index.map(Box::new),
        },
    })
}
