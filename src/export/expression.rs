//! A project's expressions in C or in Python, with the same values.

use super::code::HostLanguage;
use super::host_plan::HostPlan;
use crate::expr::{Binary, Expr, Function, Ref, Unary, Value, array_name, member_name};
use crate::model::{Elem, Error, Layout, ResourceId, Result, Scalar, units};
use crate::plan::{Launch, Packing, ResourceRef, Term, element_column};
use crate::project::ParamValue;
use std::cell::RefCell;

#[derive(Clone, Copy, PartialEq)]
enum NumberKind {
    Truth,
    Integer,
    Float,
}

/// How tightly an expression holds together, from the loosest.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Binding {
    /// The languages disagree on these, and compilers warn of them, so they always get brackets.
    Loose,
    Sum,
    Product,
    Atom,
}

struct Translated {
    text: String,
    kind: NumberKind,
    binding: Binding,
}

pub struct Translator<'a> {
    pub host: &'a HostPlan<'a>,
    language: HostLanguage,
    /// The constants that have been used, each after those that it needs: an identifier and its value.
    constants: RefCell<Vec<(String, String)>>,
    /// The indices of the loops around what is being written.
    indices: RefCell<Vec<String>>,
}

impl Translated {
    fn atom(text: impl Into<String>, kind: NumberKind) -> Self {
        Self {
            text: text.into(),
            kind,
            binding: Binding::Atom,
        }
    }

    fn at_least(&self, binding: Binding) -> String {
        if self.binding >= binding {
            self.text.clone()
        } else {
            format!("({})", self.text)
        }
    }
}

fn widest<'a>(parts: impl IntoIterator<Item = &'a Translated>) -> NumberKind {
    match parts.into_iter().any(|part| part.kind == NumberKind::Float) {
        true => NumberKind::Float,
        false => NumberKind::Integer,
    }
}

fn call(function: &str, arguments: &[&Translated], kind: NumberKind) -> Translated {
    Translated::atom(
        format!(
            "{function}({})",
            units::join(arguments.iter().map(|argument| &argument.text), ", ")
        ),
        kind,
    )
}

fn infix(
    left: &Translated,
    sign: &str,
    right: &Translated,
    binding: Binding,
    kind: NumberKind,
) -> Translated {
    let [for_left, for_right] = match binding {
        Binding::Sum => [Binding::Sum, Binding::Product],
        Binding::Product => [Binding::Product, Binding::Atom],
        Binding::Loose if kind == NumberKind::Truth => [Binding::Sum; 2],
        Binding::Loose | Binding::Atom => [Binding::Atom; 2],
    };
    Translated {
        text: format!(
            "{} {sign} {}",
            left.at_least(for_left),
            right.at_least(for_right)
        ),
        kind,
        binding,
    }
}

/// What the support code calls the type.
pub fn scalar_name(scalar: Scalar, language: HostLanguage) -> String {
    let kind = if scalar.is_float() {
        "float"
    } else if scalar.is_signed() {
        "int"
    } else {
        "uint"
    };
    let name = format!("{kind}{}", 8 * scalar.size());
    match language {
        HostLanguage::C => name.to_uppercase(),
        HostLanguage::Python => format!("np.{name}"),
    }
}

/// What the writers of programs ask for.
impl<'a> Translator<'a> {
    pub fn new(host: &'a HostPlan<'a>, language: HostLanguage) -> Self {
        Self {
            host,
            language,
            constants: RefCell::default(),
            indices: RefCell::default(),
        }
    }

    pub fn constants(&self) -> Vec<(String, String)> {
        self.constants.borrow().clone()
    }

    pub fn integer(&self, expr: &Expr) -> Result<String> {
        Ok(self.as_integer(self.translate(expr)?).text)
    }

    /// With the type that `printf` is told of.
    pub fn define_value(&self, expr: &Expr) -> Result<String> {
        let value = self.translate(expr)?;
        let c_type = if value.kind == NumberKind::Float {
            "double"
        } else {
            "long long"
        };
        Ok(self.pick(format!("({c_type}){}", value.text), value.text))
    }

    pub fn condition(&self, expr: &Expr) -> Result<String> {
        Ok(self.as_truth(self.translate(expr)?).text)
    }

    pub fn number(&self, value: f64) -> String {
        self.literal(Value::Float(value)).text
    }

    pub fn integers(&self, terms: &[Term]) -> Result<Vec<String>> {
        terms.iter().map(|term| self.integer(term)).collect()
    }

    /// The global size, the local size and the offset. A list is empty where the driver chooses.
    pub fn launch_sizes(&self, launch: &Launch) -> Result<[Vec<String>; 3]> {
        let optional = |sizes: Option<&[Term]>| self.integers(sizes.unwrap_or_default());
        let local = match (&launch.local, launch.limits.required_local) {
            (None, Some(required)) => required[..launch.global.len()]
                .iter()
                .map(usize::to_string)
                .collect(),
            (local, _) => optional(local.as_ref().map(|local| &local[..]))?,
        };
        Ok([
            self.integers(&launch.global)?,
            local,
            optional(launch.offset.as_ref().map(|offset| &offset[..]))?,
        ])
    }

    pub fn local_bytes(&self, count: &Term, elem_size: usize) -> Result<String> {
        self.integer(&Expr::Binary(
            Binary::Multiply,
            Box::new([count.value.clone(), Expr::int(elem_size as i64)]),
        ))
    }

    /// Each number of an element, with its offset and its type. `layout` is that of a resource which it fills.
    pub fn parts(
        &self,
        packing: &Packing,
        layout: Option<&Layout>,
    ) -> Result<Vec<(usize, Scalar, String)>> {
        let white = layout
            .filter(|layout| {
                layout
                    .image
                    .is_some_and(|format| format.channel.is_normalized())
            })
            .map(Layout::white);
        let part = |(offset, scalar, term): &(usize, Scalar, Term)| {
            let value = self.translate(term)?;
            let value = match white {
                Some(white) => call(
                    "nearest",
                    &[&self.binary(Binary::Multiply, value, self.literal(Value::Float(white)))],
                    NumberKind::Integer,
                ),
                None if scalar.is_float() => self.as_number(value),
                None => self.as_integer(value),
            };
            Ok((*offset, *scalar, value.text))
        };
        packing.parts.iter().map(part).collect()
    }

    pub fn memory(&self, id: ResourceId) -> String {
        let resource = &self.host.plan.resources[id];
        let member = &resource.name[array_name(&resource.name).len()..];
        format!(
            "{}{}{member}",
            self.pick("scene->", "scene."),
            self.host.names.resource(&resource.name, &resource.layout)
        )
    }

    pub fn target(&self, target: &ResourceRef) -> Result<String> {
        match (
            target.array().zip(target.index()),
            target.candidates().next(),
        ) {
            (Some((array, index)), _) => Ok(self.member(array, index)?.0),
            (None, first) => Ok(self.memory(first.expect("a resource is its own candidate"))),
        }
    }

    /// The name for the index of a loop that is about to be written.
    pub fn enter_loop(&self, index: Option<&str>) -> String {
        let mut indices = self.indices.borrow_mut();
        indices.push(index.unwrap_or_default().into());
        index.map_or(format!("round_{}", indices.len()), |index| {
            self.host.names.index(index)
        })
    }

    pub fn leave_loop(&self) {
        self.indices.borrow_mut().pop();
    }
}

/// Numbers and operators.
impl Translator<'_> {
    fn pick<T>(&self, c: T, python: T) -> T {
        match self.language {
            HostLanguage::C => c,
            HostLanguage::Python => python,
        }
    }

    fn literal(&self, value: Value) -> Translated {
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

    fn as_integer(&self, value: Translated) -> Translated {
        if value.kind == NumberKind::Integer {
            value
        } else {
            self.cast(&value, NumberKind::Integer)
        }
    }

    fn as_number(&self, value: Translated) -> Translated {
        if value.kind == NumberKind::Truth {
            self.as_integer(value)
        } else {
            value
        }
    }

    fn as_truth(&self, value: Translated) -> Translated {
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

    fn translate(&self, expr: &Expr) -> Result<Translated> {
        // C would work out literals alone in 32 bits.
        if let Some(value) = expr
            .names()
            .is_empty()
            .then(|| expr.eval(&|_| Ok(None)).ok())
            .flatten()
        {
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

    fn binary(&self, op: Binary, left: Translated, right: Translated) -> Translated {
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

/// Names.
impl<'a> Translator<'a> {
    fn name(&self, name: &str, field: Option<&str>, index: Option<&Expr>) -> Result<Translated> {
        let (plan, params) = (&self.host.plan, self.host.input.params);
        if field.is_none()
            && index.is_none()
            && self.indices.borrow().iter().any(|known| known == name)
        {
            return Ok(Translated::atom(
                self.host.names.index(name),
                NumberKind::Integer,
            ));
        }
        if let Some(value) = params.get(name) {
            return self.param(name, value, index);
        }
        if let Some(id) = plan.resource(name) {
            return self.part_of(&self.memory(id), &plan.resources[id].layout, field, index);
        }
        if let Some(index) = index.filter(|_| plan.resource(&member_name(name, 0)).is_some()) {
            let (memory, layout) = self.member(name, index)?;
            return self.part_of(&memory, layout, field, None);
        }
        Ok(match (name, field) {
            ("frame", _) => Translated::atom("frame", NumberKind::Integer),
            ("time", _) => Translated {
                text: "frame / 60.0".into(),
                kind: NumberKind::Float,
                binding: Binding::Product,
            },
            ("mouse", Some("down")) => self.literal(Value::Int(0)),
            ("mouse", _) => self.literal(Value::Float(0.0)),
            _ => {
                let limit = params
                    .lookup(Ref {
                        name,
                        field,
                        index: None,
                    })
                    .unwrap_or(Err(format!("there is no `{name}`")));
                self.literal(limit.map_err(Error::input)?)
            }
        })
    }

    fn param(&self, name: &str, value: &ParamValue, lane: Option<&Expr>) -> Result<Translated> {
        let lanes = match value {
            ParamValue::Vector(lanes) => lanes,
            ParamValue::Bool(flag) => {
                return Ok(self.constant(name, None, self.literal(Value::Int((*flag).into()))));
            }
            ParamValue::Number(number) => {
                let derivation = self
                    .host
                    .input
                    .project
                    .param(name)
                    .and_then(|param| param.derivation());
                let value =
                    derivation.map_or(Ok(self.literal(*number)), |term| self.translate(term))?;
                let value = if number.is_float() {
                    self.as_number(value)
                } else {
                    self.as_integer(value)
                };
                return Ok(self.constant(name, None, value));
            }
        };
        let of_lane = |lane: usize| self.constant(name, Some(lane), self.literal(lanes[lane]));
        match lane
            .and_then(Expr::literal)
            .and_then(|lane| lane.to_count().ok())
            .filter(|&lane| lane < lanes.len())
        {
            Some(lane) => Ok(of_lane(lane)),
            None => {
                let all = Vec::from_iter((0..lanes.len()).map(of_lane));
                let list = units::join(all.iter().map(|lane| &lane.text), ", ");
                let lane = lane.map_or(Ok("0".into()), |lane| self.integer(lane))?;
                let text = self.pick(
                    format!("((const double[]){{{list}}})[{lane}]"),
                    format!("({list})[{lane}]"),
                );
                Ok(Translated::atom(text, NumberKind::Float))
            }
        }
    }

    /// In C it is a macro, with 64 bits as in the project.
    fn constant(&self, name: &str, lane: Option<usize>, value: Translated) -> Translated {
        let identifier = self.host.names.param(name, lane);
        let ending = if value.text.parse::<i64>().is_ok() {
            "LL"
        } else {
            ""
        };
        let in_c = Translated {
            text: format!("{}{ending}", value.text),
            ..value
        }
        .at_least(Binding::Atom);
        let mut constants = self.constants.borrow_mut();
        if constants.iter().all(|(known, _)| *known != identifier) {
            constants.push((identifier.clone(), self.pick(in_c, value.text)));
        }
        Translated::atom(identifier, value.kind)
    }

    /// A member of an array, and the layout of the first.
    fn member(&self, array: &str, index: &Expr) -> Result<(String, &'a Layout)> {
        let plan = &self.host.plan;
        let first = plan
            .resource(&member_name(array, 0))
            .ok_or_else(|| Error::input(format!("there is no array `{array}`")))?;
        let memory = self
            .memory(first)
            .replace("[0]", &format!("[{}]", self.integer(index)?));
        Ok((memory, &plan.resources[first].layout))
    }

    fn part_of(
        &self,
        memory: &str,
        layout: &Layout,
        field: Option<&str>,
        index: Option<&Expr>,
    ) -> Result<Translated> {
        let index = index.map(|index| self.integer(index)).transpose()?;
        let size = |text| Ok(Translated::atom(text, NumberKind::Integer));
        match (field, index) {
            (Some("shape"), Some(axis)) => size(format!("{memory}.shape[{axis}]")),
            (field, None) => size(format!("{memory}.{}", field.unwrap_or("len"))),
            (field, Some(index)) => {
                let (_, column) = element_column(
                    layout,
                    Ref {
                        name: memory,
                        field,
                        index: Some(0),
                    },
                )
                .map_err(Error::input)?;
                let (kind, reader) = match column.scalar.is_float() {
                    true => (NumberKind::Float, "read_float"),
                    false => (NumberKind::Integer, "read_integer"),
                };
                let [offset, scalar] = [
                    column.offset.to_string(),
                    scalar_name(column.scalar, self.language),
                ];
                let text = self.pick(
                    format!("{reader}(device, &{memory}, {index}, {offset}, {scalar})"),
                    format!("device.read_number({memory}, {index}, {offset}, {scalar})"),
                );
                Ok(Translated::atom(text, kind))
            }
        }
    }
}

/// The type and the numbers of an element that is a whole scalar or vector.
pub fn as_vector<'a>(
    elem: &Elem,
    parts: &'a [(usize, Scalar, String)],
) -> Option<(Scalar, Vec<&'a str>)> {
    let (scalar, _) = elem.vector().filter(|&(_, lanes)| lanes == parts.len())?;
    Some((
        scalar,
        parts.iter().map(|(.., text)| text.as_str()).collect(),
    ))
}
