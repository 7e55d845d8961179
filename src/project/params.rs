//! `[params]`.

use super::node::{TableNode, TomlNode};
use super::{Name, Term};
use crate::expr::{self, Value};
use crate::model::{Error, Result, units};
use std::cmp::Ordering;
use std::fmt;
use std::ops::RangeInclusive;

pub(super) const KEYS: &[&str] = &[
    "value",
    "expr",
    "min",
    "max",
    "choices",
    "define",
    "overrides_source",
    "drag",
    "step",
    "resets",
    "log",
    "color",
    "help",
];
const CONTROL_KEYS: &[&str] = &["min", "max", "choices", "drag", "step", "log", "color"];

#[derive(Clone, Debug, PartialEq)]
pub struct Param {
    pub name: Name,
    pub source: ParamSource,
    pub define: bool,
    /// Whether the sources' own `#define` of its name gives way.
    pub overrides_source: bool,
    pub resets: bool,
    pub help: Option<String>,
}

/// Where a parameter's value comes from.
#[derive(Clone, Debug, PartialEq)]
pub enum ParamSource {
    /// The user sets it.
    Control(ParamControl),
    /// An expression over other parameters gives it.
    Derived(Term),
}

#[derive(Clone, Debug, PartialEq)]
pub struct ParamControl {
    pub value: ParamValue,
    pub min: Option<Value>,
    pub max: Option<Value>,
    pub choices: Vec<Value>,
    pub drag: Option<Drag>,
    /// The change for each pixel dragged, or each notch of the wheel.
    pub step: Option<Term>,
    pub log: bool,
    pub color: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum ParamValue {
    Number(Value),
    Bool(bool),
    Vector(Vec<Value>),
}

/// The movement of the mouse that changes a parameter.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Drag {
    X,
    Y,
    Wheel,
}

impl Drag {
    const ALL: [Self; 3] = [Self::X, Self::Y, Self::Wheel];

    fn name(self) -> &'static str {
        match self {
            Self::X => "x",
            Self::Y => "y",
            Self::Wheel => "wheel",
        }
    }
}

impl Param {
    /// Its control, unless it is derived.
    pub fn control(&self) -> Option<&ParamControl> {
        match &self.source {
            ParamSource::Control(control) => Some(control),
            ParamSource::Derived(_) => None,
        }
    }

    /// The expression that gives its value, if it is derived.
    pub fn derivation(&self) -> Option<&Term> {
        match &self.source {
            ParamSource::Control(_) => None,
            ParamSource::Derived(term) => Some(term),
        }
    }
}

impl fmt::Display for ParamValue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(value) => value.fmt(f),
            Self::Bool(flag) => flag.fmt(f),
            Self::Vector(values) => write!(f, "[{}]", units::join(values, ", ")),
        }
    }
}

impl ParamControl {
    fn plain(value: ParamValue) -> Self {
        Self {
            value,
            min: None,
            max: None,
            choices: Vec::new(),
            drag: None,
            step: None,
            log: false,
            color: false,
        }
    }

    /// The whole numbers from `min` to `max`, for an integer parameter that has both.
    pub fn integer_range(&self) -> Option<RangeInclusive<i128>> {
        if !matches!(self.value, ParamValue::Number(number) if !number.is_float()) {
            return None;
        }
        let (min, max) = self.min.zip(self.max)?;
        let first = min.integer().unwrap_or(min.to_f64().ceil() as i128);
        let last = max.integer().unwrap_or(max.to_f64().floor() as i128);
        Some(first..=last)
    }

    /// Reads typed text as a value of this parameter's type. It may lie outside the range and the
    /// choices, which only shape the control.
    pub fn parse(&self, text: &str) -> Result<ParamValue> {
        let parsed = match &self.value {
            ParamValue::Number(like) => parse_number(text, *like).map(ParamValue::Number),
            ParamValue::Bool(_) => parse_bool(text).map(ParamValue::Bool),
            ParamValue::Vector(like) => parse_vector(text, like).map(ParamValue::Vector),
        };
        parsed.map_err(|why| {
            Error::input(why).help(format!("give a value like the project's, {}", self.value))
        })
    }
}

/// Evaluates `text` to a float or an integer, whichever `like` is.
fn parse_number(text: &str, like: Value) -> Result<Value, String> {
    let no_names = |name: expr::Ref<'_>| Err(format!("`{}` is not a number", name.name));
    let value = expr::parse(text)?.eval(&no_names)?;
    if like.is_float() {
        Ok(Value::Float(value.to_f64()))
    } else {
        Value::from_integer(value.to_integer()?)
    }
}

fn parse_bool(text: &str) -> Result<bool, String> {
    match text.trim().to_lowercase().as_str() {
        "true" | "1" | "on" | "yes" => Ok(true),
        "false" | "0" | "off" | "no" => Ok(false),
        _ => Err("it is neither true nor false".into()),
    }
}

fn parse_vector(text: &str, like: &[Value]) -> Result<Vec<Value>, String> {
    let parts: Vec<&str> = text.trim().trim_matches(['[', ']']).split(',').collect();
    if parts.len() != like.len() {
        return Err(format!("it is not {} numbers", like.len()));
    }
    let lanes = parts.iter().map(|part| parse_number(part, like[0]));
    lanes.collect()
}

/// Makes all the numbers floats, if any is one.
fn unify_types(mut numbers: Vec<&mut Value>) {
    if numbers.iter().any(|number| number.is_float()) {
        for number in &mut numbers {
            **number = Value::Float(number.to_f64());
        }
    }
}

fn read_value(node: &TomlNode<'_>) -> Result<ParamValue> {
    if let Some(flag) = node.as_bool() {
        return Ok(ParamValue::Bool(flag));
    }
    if !node.is_list() {
        return node.number().map(ParamValue::Number);
    }
    let mut lanes = node.list(TomlNode::number)?;
    if !(2..=16).contains(&lanes.len()) {
        return Err(node.expected("2 to 16 numbers", "[1.0, 0.5, 0.0]"));
    }
    unify_types(lanes.iter_mut().collect());
    Ok(ParamValue::Vector(lanes))
}

pub(super) fn read(name: Name, node: &TomlNode<'_>) -> Result<Param> {
    if !node.is_table() {
        let source = if node.as_str().is_some() && node.as_number().is_none() {
            ParamSource::Derived(node.term()?)
        } else {
            ParamSource::Control(ParamControl::plain(read_value(node)?))
        };
        return Ok(Param {
            name,
            source,
            define: false,
            overrides_source: false,
            resets: false,
            help: None,
        });
    }
    let table = node.table(KEYS)?;
    let overrides_source = table.or_default("overrides_source", TomlNode::boolean)?;
    Ok(Param {
        name,
        source: read_source(&table)?,
        define: table.or_default("define", TomlNode::boolean)? || overrides_source,
        overrides_source,
        resets: table.or_default("resets", TomlNode::boolean)?,
        help: table.optional_text("help")?,
    })
}

fn read_source(table: &TableNode<'_>) -> Result<ParamSource> {
    let choices = table.or_default("choices", |choices| choices.list(TomlNode::number))?;
    let value = match choices.first() {
        Some(first) if !table.has("value") && !table.has("expr") => ParamValue::Number(*first),
        _ => match table.one_of(&["value", "expr"])? {
            ("value", given) => read_value(&given)?,
            (_, derivation) => {
                let term = derivation.term()?;
                table.refuse(CONTROL_KEYS, "on a derived parameter")?;
                return Ok(ParamSource::Derived(term));
            }
        },
    };
    read_control(table, value, choices).map(ParamSource::Control)
}

fn read_control(
    table: &TableNode<'_>,
    mut value: ParamValue,
    mut choices: Vec<Value>,
) -> Result<ParamControl> {
    let min = table.optional("min", TomlNode::number)?;
    let max = table.optional("max", TomlNode::number)?;
    let lowest = min.unwrap_or(Value::Float(f64::NEG_INFINITY));
    let highest = max.unwrap_or(Value::Float(f64::INFINITY));
    if !lowest.compare(highest).is_some_and(Ordering::is_le) {
        let error = table.error("`min` must not be above `max`");
        return Err(error.help("exchange them"));
    }
    match &mut value {
        ParamValue::Number(number) => unify_types(choices.iter_mut().chain([number]).collect()),
        _ => table.refuse(&["choices", "drag"], "unless the value is one number")?,
    }
    Ok(ParamControl {
        value,
        min,
        max,
        choices,
        drag: table.optional("drag", |drag| drag.choice(&Drag::ALL, Drag::name))?,
        step: table.optional("step", TomlNode::term)?,
        log: table.or_default("log", TomlNode::boolean)?,
        color: table.or_default("color", TomlNode::boolean)?,
    })
}
