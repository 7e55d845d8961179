//! Numbers, operators and functions.

use super::Translator;
use super::translated::{Binding, NumberKind, Translated, call, infix, widest};
use crate::export::code::HostLanguage;
use crate::expr::{Binary, Expr, Function, Unary, Value};
use crate::model::{Error, Result};
use crate::plan::Term;
use crate::project::flag_place;

impl Translator<'_> {
    pub(super) fn pick<T>(&self, c: T, python: T) -> T {
        match self.language {
            HostLanguage::C => c,
            HostLanguage::Python => python,
        }
    }

    pub(super) fn literal(&self, value: Value) -> Translated {
        let text = match value {
            Value::Float(value) if value.is_nan() => self.pick("NAN", "math.nan").into(),
            Value::Float(value) if value.is_infinite() => format!(
                "{}{}",
                if value < 0.0 { "-" } else { "" },
                self.pick("INFINITY", "math.inf")
            ),
            Value::Int(i64::MIN) => self.pick("INT64_MIN".into(), value.to_string()),
            Value::Big(_) => format!("{value}{}", self.pick("ULL", "")),
            Value::Int(_) | Value::Float(_) => value.to_string(),
        };
        let binding = if text.starts_with('-') {
            Binding::Loose
        } else {
            Binding::Atom
        };
        Translated {
            text,
            binding,
            kind: if value.is_float() {
                NumberKind::Float
            } else {
                NumberKind::Integer
            },
        }
    }

    fn cast(&self, value: &Translated, kind: NumberKind) -> Translated {
        let (c, python) = if kind == NumberKind::Float {
            ("double", "float")
        } else {
            ("int64_t", "int")
        };
        Translated::atom(
            self.pick(
                format!("({c}){}", value.at_least(Binding::Atom)),
                format!("{python}({})", value.text),
            ),
            kind,
        )
    }

    pub(super) fn as_integer(&self, value: Translated) -> Translated {
        if value.kind == NumberKind::Integer {
            value
        } else {
            self.cast(&value, NumberKind::Integer)
        }
    }

    pub(super) fn as_number(&self, value: Translated) -> Translated {
        if value.kind == NumberKind::Truth {
            self.as_integer(value)
        } else {
            value
        }
    }

    pub(super) fn as_truth(&self, value: Translated) -> Translated {
        match value.kind {
            NumberKind::Truth => value,
            _ => infix(
                &value,
                "!=",
                &self.literal(Value::Int(0)),
                Binding::Loose,
                NumberKind::Truth,
            ),
        }
    }

    pub(super) fn translate(&self, expr: &Expr) -> Result<Translated> {
        // C would work out literals alone in 32 bits.
        if let Some(value) = expr
            .names()
            .is_empty()
            .then(|| expr.eval(&|_| Ok(None)).ok())
            .flatten()
        {
            return Ok(self.literal(value));
        }
        if let Some(value) = self.beyond_signed_integers(expr)? {
            return Ok(self.literal(value));
        }
        Ok(match expr {
            Expr::Literal(value) => self.literal(*value),
            Expr::Name { name, field, index } => {
                self.name(name, field.as_deref(), index.as_deref())?
            }
            Expr::Member(part) => {
                let (memory, layout) = self.member(&part.array, &part.indices[0])?;
                self.part_of(&memory, layout, part.field.as_deref(), part.indices.get(1))?
            }
            Expr::Unary(op, operand) => self.unary(*op, self.translate(operand)?),
            Expr::Binary(op, sides) => {
                self.binary(*op, self.translate(&sides[0])?, self.translate(&sides[1])?)
            }
            Expr::Choose(parts) => {
                let condition = self
                    .as_truth(self.translate(&parts[0])?)
                    .at_least(Binding::Atom);
                let branches = [
                    self.as_number(self.translate(&parts[1])?),
                    self.as_number(self.translate(&parts[2])?),
                ];
                let [yes, no] = branches
                    .each_ref()
                    .map(|branch| branch.at_least(Binding::Sum));
                let text = self.pick(
                    format!("{condition} ? {yes} : {no}"),
                    format!("{yes} if {condition} else {no}"),
                );
                Translated {
                    text,
                    kind: widest(&branches),
                    binding: Binding::Loose,
                }
            }
            Expr::Call(function, arguments) => {
                let mut arguments = arguments
                    .iter()
                    .map(|argument| Ok(self.as_number(self.translate(argument)?)));
                let first = self.call_with_one(
                    *function,
                    arguments.next().expect("a call has an argument")?,
                );
                arguments.try_fold(first, |left, right: Result<Translated>| {
                    Ok::<_, Error>(self.call_with_two(*function, &left, &right?))
                })?
            }
        })
    }

    /// C works in `int64_t`. So where a number is past that, this gives the result itself.
    fn beyond_signed_integers(&self, expr: &Expr) -> Result<Option<Value>> {
        let operands = match expr {
            _ if self.language != HostLanguage::C => return Ok(None),
            Expr::Unary(_, operand) => std::slice::from_ref(&**operand),
            Expr::Binary(_, sides) => &sides[..],
            Expr::Choose(parts) => &parts[..],
            Expr::Call(_, arguments) => &arguments[..],
            Expr::Literal(_) | Expr::Name { .. } | Expr::Member(_) => return Ok(None),
        };
        let value_of = |expr: &Expr| {
            let term = Term {
                value: expr.clone(),
                place: flag_place("export"),
            };
            self.host.plan.value_of(&term, self.host.input.params).ok()
        };
        let Some(big) = operands
            .iter()
            .chain([expr])
            .filter_map(value_of)
            .find(|value| matches!(value, Value::Big(_)))
        else {
            return Ok(None);
        };
        let refusal = || {
            Error::limit(format!("an expression that changes while frames run uses {big}, which C's int64_t cannot hold"))
            .help("pass that number to the kernel by itself, or export to Python")
        };
        value_of(expr).map(Some).ok_or_else(refusal)
    }

    fn unary(&self, op: Unary, operand: Translated) -> Translated {
        let (sign, operand) = match op {
            Unary::Negate => ("-", self.as_number(operand)),
            Unary::Not => (self.pick("!", "not "), self.as_truth(operand)),
            Unary::Invert => ("~", self.as_integer(operand)),
        };
        Translated {
            text: format!("{sign}{}", operand.at_least(Binding::Atom)),
            kind: operand.kind,
            binding: Binding::Loose,
        }
    }

    pub(super) fn binary(&self, op: Binary, left: Translated, right: Translated) -> Translated {
        use {Binary::*, Binding::*, NumberKind::*};
        if let Or | And = op {
            let sign = if op == Or {
                self.pick("||", "or")
            } else {
                self.pick("&&", "and")
            };
            return infix(
                &self.as_truth(left),
                sign,
                &self.as_truth(right),
                Loose,
                Truth,
            );
        }
        let [left, right] = match op {
            BitOr | BitXor | BitAnd | ShiftLeft | ShiftRight => {
                [left, right].map(|side| self.as_integer(side))
            }
            _ => [left, right].map(|side| self.as_number(side)),
        };
        let kind = widest([&left, &right]);
        let is_c = self.language == HostLanguage::C;
        let (sign, binding, kind) = match op {
            Divide if is_c && kind == Integer => {
                return infix(&self.cast(&left, Float), "/", &right, Product, Float);
            }
            ShiftLeft if is_c && left.text.parse::<u64>().is_err() => {
                return call("shift_left", &[&left, &right], Integer);
            }
            ShiftLeft if is_c => {
                return infix(&self.cast(&left, Integer), "<<", &right, Loose, Integer);
            }
            FloorDivide if kind == Float => {
                return call(
                    self.pick("floor", "math.floor"),
                    &[&infix(&left, "/", &right, Product, Float)],
                    Float,
                );
            }
            FloorDivide if is_c => return call("floor_div", &[&left, &right], Integer),
            Remainder if kind == Float => {
                return call(self.pick("fmod", "math.fmod"), &[&left, &right], Float);
            }
            Remainder if !is_c => return call("remainder", &[&left, &right], Integer),
            Equal => ("==", Loose, Truth),
            NotEqual => ("!=", Loose, Truth),
            Less => ("<", Loose, Truth),
            LessEqual => ("<=", Loose, Truth),
            Greater => (">", Loose, Truth),
            GreaterEqual => (">=", Loose, Truth),
            Or | BitOr => ("|", Loose, kind),
            And | BitAnd => ("&", Loose, kind),
            BitXor => ("^", Loose, kind),
            ShiftLeft => ("<<", Loose, kind),
            ShiftRight => (">>", Loose, kind),
            Add => ("+", Sum, kind),
            Subtract => ("-", Sum, kind),
            Multiply => ("*", Product, kind),
            Divide => ("/", Product, Float),
            FloorDivide => ("//", Product, kind),
            Remainder => ("%", Product, kind),
        };
        infix(&left, sign, &right, binding, kind)
    }

    /// A function of two arguments leaves its first as it is.
    fn call_with_one(&self, function: Function, value: Translated) -> Translated {
        let of_floats = |name: &str| {
            call(
                &format!("{}{name}", self.pick("", "math.")),
                &[&value],
                NumberKind::Float,
            )
        };
        match (function, value.kind == NumberKind::Float) {
            (Function::Abs, true) => of_floats("fabs"),
            (Function::Abs, false) => {
                call(self.pick("llabs", "abs"), &[&value], NumberKind::Integer)
            }
            (Function::Floor, true) => self.as_integer(of_floats("floor")),
            (Function::Ceil, true) => self.as_integer(of_floats("ceil")),
            (Function::Sqrt, _) => of_floats("sqrt"),
            (Function::Exp, _) => of_floats("exp"),
            (Function::Log2, _) => of_floats("log2"),
            (Function::Sin, _) => of_floats("sin"),
            (Function::Cos, _) => of_floats("cos"),
            _ => value,
        }
    }

    fn call_with_two(
        &self,
        function: Function,
        left: &Translated,
        right: &Translated,
    ) -> Translated {
        let kind = widest([left, right]);
        let both = |name, kind| call(name, &[left, right], kind);
        let quotient = || match kind {
            NumberKind::Float => self.call_with_one(
                Function::Ceil,
                infix(left, "/", right, Binding::Product, kind),
            ),
            _ => both("ceil_div", kind),
        };
        match (function, kind == NumberKind::Float) {
            (Function::Min, true) => both(self.pick("fmin", "min"), kind),
            (Function::Max, true) => both(self.pick("fmax", "max"), kind),
            (Function::Min, false) => both(self.pick("least", "min"), kind),
            (Function::Max, false) => both(self.pick("greatest", "max"), kind),
            (Function::CeilDiv, _) => quotient(),
            (Function::RoundUp, false) => both("round_up", kind),
            (Function::RoundUp, true) => infix(&quotient(), "*", right, Binding::Product, kind),
            _ => both(self.pick("pow", "math.pow"), NumberKind::Float),
        }
    }
}
