//! What the compiler is given.

use super::Params;
use crate::expr::{Value, is_name};
use crate::model::{Error, Result, units};
use crate::project::{Name, ParamValue, Project, flag_place};
use crate::source::{Bundle, ReadSource};
use std::path::{Path, PathBuf};

/// `-D` and `-I` from the command line.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct BuildFlags {
    pub defines: Vec<String>,
    pub include: Vec<PathBuf>,
}

fn c_literal(value: Value) -> String {
    match value {
        Value::Int(int) => int.to_string(),
        Value::Float(float) if float.is_nan() => "NAN".into(),
        Value::Float(float) if float.is_infinite() => {
            format!("{}INFINITY", if float < 0.0 { "-" } else { "" })
        }
        Value::Float(float) => format!("{float:?}f"),
    }
}

fn define_text(value: &ParamValue) -> String {
    match value {
        ParamValue::Number(number) => c_literal(*number),
        ParamValue::Bool(flag) => u8::from(*flag).to_string(),
        ParamValue::Vector(values) => {
            let scalar = if let Value::Int(_) = values[0] {
                "int"
            } else {
                "float"
            };
            format!(
                "(({scalar}{})({}))",
                values.len(),
                units::join(values.iter().copied().map(c_literal), ", ")
            )
        }
    }
}

/// Defines become `#define` lines and never options, so that spaces and quotes in them stay text.
#[derive(Default)]
struct Defines(Vec<(String, String)>);

impl Defines {
    fn set(&mut self, name: &str, value: &Name) -> Result<()> {
        let head = name
            .split_once('(')
            .filter(|_| name.ends_with(')'))
            .map_or(name, |(head, _)| head);
        let spills = value.contains(['\n', '\r', '\0'])
            || value.trim_end().ends_with('\\')
            || value.rfind("/*") > value.rfind("*/");
        if !is_name(head) || name.contains(['\n', '\r', '\0', '/', '\\']) {
            return Err(value
                .error(format!("`{name}` cannot be a macro's name"))
                .help("use letters, digits and _"));
        } else if spills {
            return Err(value
                .error(format!("the value of `{name}` runs past its line"))
                .help("put longer text in a header"));
        }
        self.0
            .retain(|(old, _)| old.split('(').next() != Some(head));
        self.0.push((name.into(), value.value.clone()));
        Ok(())
    }

    /// `NAME` or `NAME=VALUE`.
    fn set_flag(&mut self, flag: &Name) -> Result<()> {
        let (name, value) = flag.split_once('=').unwrap_or((flag, "1"));
        self.set(name, &flag.with(value.into()))
    }
}

/// Gathers the sources of the project in `folder`. Later defines win: options, `defines`, parameters, flags.
pub fn bundle(
    project: &Project,
    folder: &Path,
    params: &Params,
    flags: &BuildFlags,
    read: ReadSource<'_>,
) -> Result<Bundle> {
    let mut folders = [&flags.include[..], &project.include].concat();
    let (mut defines, mut options) = (Defines::default(), Vec::new());
    if let Some(given) = &project.options {
        let words = shlex::split(given)
            .ok_or_else(|| given.error("the options have a quote that is not closed"))?;
        let mut words = words.into_iter();
        while let Some(word) = words.next() {
            let mut operand = || {
                Some(word[2..].to_owned())
                    .filter(|rest| !rest.is_empty())
                    .or_else(|| words.next())
                    .unwrap_or_default()
            };
            match word.get(..2) {
                Some("-D") => defines.set_flag(&given.with(operand()))?,
                Some("-I") => folders.push(folder.join(operand())),
                _ if word.contains(|c: char| c.is_whitespace() || c.is_control() || c == '"') => {
                    return Err(given
                        .error(format!("drivers cannot take the option {word:?}"))
                        .help("remove its spaces and quotes"));
                }
                _ => options.push(word),
            }
        }
    }
    folders.push(folder.into());
    project
        .defines
        .iter()
        .try_for_each(|(name, value)| defines.set(name, value))?;
    for param in project.params.iter().filter(|param| param.define) {
        let value = params
            .get(&param.name)
            .ok_or_else(|| Error::input("a parameter has no value"))?;
        defines.set(&param.name, &param.name.with(define_text(value)))?;
    }
    for flag in &flags.defines {
        defines.set_flag(&Name {
            value: flag.clone(),
            place: flag_place(&format!("-D {flag}")),
        })?;
    }
    Bundle::gather(
        &project.sources,
        &folders,
        &defines.0,
        &options.join(" "),
        read,
    )
}
