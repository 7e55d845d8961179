//! `[params]`.

use super::node::Node;
use super::{Name, Term};
use crate::expr::{self, Value};
use crate::model::{Error, Result, units};
use std::fmt;

pub(super) const KEYS: &[&str] = &[
    "value", "expr", "min", "max", "choices", "define", "drag", "step", "resets", "log", "color",
    "help",
];

#[derive(Clone, Debug, PartialEq)]
pub enum ParamValue {
    Number(Value),
    Bool(bool),
    Vector(Vec<Value>),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Drag {
    X,
    Y,
    Wheel,
}

/// A parameter that the user sets.
#[derive(Clone, Debug, PartialEq)]
pub struct ParamControl {
    pub value: ParamValue,
    pub min: Option<f64>,
    pub max: Option<f64>,
    pub choices: Vec<Value>,
    pub drag: Option<Drag>,
    /// The change for each pixel dragged, or each notch of the wheel.
    pub step: Option<Term>,
    pub log: bool,
    pub color: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Param {
    pub name: Name,
    /// A control, or the expression that derives it.
    pub source: Result<ParamControl, Term>,
    pub define: bool,
    pub resets: bool,
    pub help: Option<String>,
}

impl Param {
    /// Its control, unless it is derived.
    pub fn control(&self) -> Option<&ParamControl> {
        self.source.as_ref().ok()
    }

    /// The expression that gives its value, if it is derived.
    pub fn derivation(&self) -> Option<&Term> {
        self.source.as_ref().err()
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

fn same_type(like: Value, value: Value) -> Result<Value, String> {
    if let Value::Int(_) = like {
        value.to_int().map(Value::Int)
    } else {
        Ok(Value::Float(value.to_f64()))
    }
}

impl ParamControl {
    /// Reads typed text as a value of this parameter's type. The range and choices only shape the control.
    pub fn parse(&self, text: &str) -> Result<ParamValue> {
        let number = |like: Value, text: &str| {
            let value =
                expr::parse(text)?.eval(&|name| Err(format!("`{}` is not a number", name.name)))?;
            same_type(like, value)
        };
        let parsed = match &self.value {
            ParamValue::Number(like) => number(*like, text).map(ParamValue::Number),
            ParamValue::Bool(_) => match text.trim().to_lowercase().as_str() {
                "true" | "1" | "on" | "yes" => Ok(ParamValue::Bool(true)),
                "false" | "0" | "off" | "no" => Ok(ParamValue::Bool(false)),
                _ => Err("it is neither true nor false".into()),
            },
            ParamValue::Vector(like) => match text
                .trim()
                .trim_matches(['[', ']'])
                .split(',')
                .collect::<Vec<_>>()
            {
                parts if parts.len() != like.len() => {
                    Err(format!("it is not {} numbers", like.len()))
                }
                parts => parts
                    .iter()
                    .map(|part| number(like[0], part))
                    .collect::<Result<_, _>>()
                    .map(ParamValue::Vector),
            },
        };
        parsed.map_err(|why| {
            Error::input(why).help(format!("give a value like the project's, {}", self.value))
        })
    }
}

fn value(node: &Node<'_>) -> Result<ParamValue> {
    if !node.is_list() {
        return node.as_bool().map_or_else(
            || node.number().map(ParamValue::Number),
            |flag| Ok(ParamValue::Bool(flag)),
        );
    }
    let values = node.list(Node::number)?;
    if !(2..=16).contains(&values.len()) {
        return Err(node.expected("2 to 16 numbers", "[1.0, 0.5, 0.0]"));
    }
    let is_float = values.iter().any(|value| matches!(value, Value::Float(_)));
    Ok(ParamValue::Vector(
        values
            .into_iter()
            .map(|v| {
                if is_float {
                    Value::Float(v.to_f64())
                } else {
                    v
                }
            })
            .collect(),
    ))
}

pub(super) fn read(name: Name, node: &Node<'_>) -> Result<Param> {
    let plain = |value| ParamControl {
        value,
        min: None,
        max: None,
        choices: Vec::new(),
        drag: None,
        step: None,
        log: false,
        color: false,
    };
    if !node.is_table() {
        let source = if node.as_str().is_some() {
            Err(node.term()?)
        } else {
            Ok(plain(value(node)?))
        };
        return Ok(Param {
            name,
            source,
            define: false,
            resets: false,
            help: None,
        });
    }
    let table = node.table(KEYS)?;
    let choices = table.or_default("choices", |choices| choices.list(Node::number))?;
    let source = match (choices.first(), table.get("value").or(table.get("expr"))) {
        (Some(first), None) => Ok(ParamValue::Number(*first)),
        _ => match table.one_of(&["value", "expr"])? {
            ("value", given) => Ok(value(&given)?),
            (_, derived) => Err(derived.term()?),
        },
    };
    let source = match source {
        Err(term) => {
            table.refuse(
                &["min", "max", "choices", "drag", "step", "log", "color"],
                "on a derived parameter",
            )?;
            Err(term)
        }
        Ok(mut value) => {
            let bound = |key| table.optional(key, |node| node.number().map(Value::to_f64));
            let (min, max) = (bound("min")?, bound("max")?);
            if min.into_iter().chain(max).any(f64::is_nan)
                || min.zip(max).is_some_and(|(min, max)| min > max)
            {
                return Err(node
                    .error("`min` must not be above `max`")
                    .help("exchange them"));
            }
            let mut choices = choices;
            if let ParamValue::Number(number) = &mut value {
                if choices
                    .iter()
                    .chain([&*number])
                    .any(|choice| matches!(choice, Value::Float(_)))
                {
                    for choice in choices.iter_mut().chain([number]) {
                        *choice = Value::Float(choice.to_f64());
                    }
                }
            } else {
                table.refuse(&["choices", "drag"], "unless the value is one number")?;
            }
            let drag = table.optional("drag", |drag| {
                drag.choice(&[Drag::X, Drag::Y, Drag::Wheel], |drag| {
                    ["x", "y", "wheel"][drag as usize]
                })
            })?;
            let (log, color) = (
                table.or_default("log", Node::flag)?,
                table.or_default("color", Node::flag)?,
            );
            Ok(ParamControl {
                value,
                min,
                max,
                choices,
                drag,
                step: table.optional("step", Node::term)?,
                log,
                color,
            })
        }
    };
    Ok(Param {
        name,
        source,
        define: table.or_default("define", Node::flag)?,
        resets: table.or_default("resets", Node::flag)?,
        help: table.optional("help", Node::string)?.map(|help| help.value),
    })
}
