//! `[[checks]]`.

use super::node::TomlNode;
use super::{Literal, Name};
use crate::model::{Override, Result, Spanned};
use std::path::{Path, PathBuf};

pub(super) const KEYS: &[&str] = &[
    "output",
    "expected",
    "same_as",
    "reference",
    "rtol",
    "atol",
    "equal_nan",
];

#[derive(Clone, Debug, PartialEq)]
pub struct Check {
    pub output: Name,
    pub against: Spanned<CheckAgainst>,
    pub rtol: f64,
    pub atol: f64,
    pub equal_nan: bool,
}

impl Check {
    pub const RTOL: f64 = 1e-5;
    pub const ATOL: f64 = 1e-6;
}

#[derive(Clone, Debug, PartialEq)]
pub enum CheckAgainst {
    File(PathBuf),
    Values(Vec<Literal>),
    SameAs(String),
    /// This project with these parameters.
    Reference(Vec<Override>),
}

pub(super) fn read(node: &TomlNode<'_>, folder: &Path) -> Result<Check> {
    let table = node.table(KEYS)?;
    let (key, given) = table.one_of(&["expected", "same_as", "reference"])?;
    let against = match key {
        "expected" => read_expected(&given, folder)?,
        "same_as" => CheckAgainst::SameAs(given.string()?.value),
        _ => read_reference(&given)?,
    };
    Ok(Check {
        output: table.required("output", "output = \"NAME\"")?.string()?,
        against: given.spanned(against),
        rtol: table.optional("rtol", tolerance)?.unwrap_or(Check::RTOL),
        atol: table.optional("atol", tolerance)?.unwrap_or(Check::ATOL),
        equal_nan: table.or_default("equal_nan", TomlNode::boolean)?,
    })
}

fn read_expected(node: &TomlNode<'_>, folder: &Path) -> Result<CheckAgainst> {
    if node.as_str().is_some() && node.as_number().is_none() {
        return Ok(CheckAgainst::File(node.path(folder)?.value));
    }
    let values = node.literals()?;
    if values.is_empty() {
        return Err(node.expected("at least one value", "[1, 2]"));
    }
    Ok(CheckAgainst::Values(values))
}

fn read_reference(node: &TomlNode<'_>) -> Result<CheckAgainst> {
    let mut overrides = Vec::new();
    for (name, value) in node.named()? {
        overrides.push(Override::new(name.value, value.literal_text()?));
    }
    Ok(CheckAgainst::Reference(overrides))
}

fn tolerance(node: &TomlNode<'_>) -> Result<f64> {
    let value = node.number()?.to_f64();
    if value >= 0.0 {
        Ok(value)
    } else {
        Err(node.expected("0 or more", "1e-5"))
    }
}
