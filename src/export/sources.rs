//! The kernels' files, and what each program is built from.

use crate::expr::Value;
use crate::model::{Program, UniqueNames};
use crate::plan::Params;
use crate::project::{ParamValue, Project};
use crate::source::Bundle;
use std::collections::HashMap;

pub const FOLDER: &str = "kernels";

pub enum DefineValue {
    Text(String),
    /// It follows the parameter of the define's name.
    Integer,
    Float,
}

pub struct HostProgram {
    pub name: String,
    pub paths: Vec<String>,
    pub defines: Vec<(String, DefineValue)>,
    pub options: String,
}

#[derive(Default)]
pub struct HostSources {
    /// Each path, with its text.
    pub files: Vec<(String, String)>,
    pub programs: Vec<HostProgram>,
}

/// A `-D` may have replaced the parameter's value, and is then kept as it is.
fn define(line: &str, project: &Project, params: &Params) -> Option<(String, DefineValue)> {
    let rest = line.strip_prefix("#define ")?;
    let (name, text) = rest.split_once(' ').unwrap_or((rest, ""));
    let value = match params
        .get(name)
        .filter(|_| project.param(name).is_some_and(|param| param.define))
    {
        Some(ParamValue::Number(Value::Int(value))) if text == value.to_string() => {
            DefineValue::Integer
        }
        Some(ParamValue::Bool(flag)) if text == u8::from(*flag).to_string() => DefineValue::Integer,
        Some(ParamValue::Number(Value::Float(value))) if text == format!("{value:?}f") => {
            DefineValue::Float
        }
        _ => DefineValue::Text(text.into()),
    };
    Some((name.into(), value))
}

impl HostSources {
    /// All files go into one folder, with their includes pointed at their new names.
    pub fn of(bundles: &[(&str, &Bundle)], project: &Project, params: &Params) -> Self {
        let mut sources = Self::default();
        let mut stems = UniqueNames::new(&[]);
        // A file that includes nothing is the same in every program.
        let mut shared = HashMap::new();
        for &(name, bundle) in bundles {
            let mut file_names = Vec::new();
            for (file, text) in bundle.files.iter().zip(&bundle.program.files) {
                let ending = if file.path.extension().is_some_and(|ending| ending == "h") {
                    "h"
                } else {
                    "cl"
                };
                let new_name = || {
                    format!(
                        "{}.{ending}",
                        stems.take(&file.path.file_stem().unwrap_or_default().to_string_lossy())
                    )
                };
                let owner = text.contains(Program::FILE_PREFIX).then_some(name);
                file_names.push(
                    shared
                        .entry((&file.path, owner))
                        .or_insert_with(new_name)
                        .clone(),
                );
            }
            let renamed = |text: &str| {
                let names = file_names.iter().enumerate();
                names.fold(text.to_owned(), |text, (index, name)| {
                    text.replace(&Program::file_name(index), name)
                })
            };
            let path = |index: usize| format!("{FOLDER}/{}", file_names[index]);
            for (index, text) in bundle.program.files.iter().enumerate() {
                if sources.files.iter().all(|(known, _)| *known != path(index)) {
                    sources.files.push((
                        path(index),
                        format!("{}\n", renamed(text).trim_end_matches('\n')),
                    ));
                }
            }
            sources.programs.push(HostProgram {
                name: name.into(),
                paths: bundle
                    .program
                    .roots
                    .iter()
                    .map(|&root| path(root))
                    .collect(),
                defines: renamed(&bundle.program.prelude)
                    .lines()
                    .filter_map(|line| define(line, project, params))
                    .collect(),
                options: format!("-I {FOLDER} {}", bundle.program.options)
                    .trim_end()
                    .into(),
            });
        }
        sources
    }
}

impl HostProgram {
    /// A format for `printf` or for Python's `%`, and the parameters that go into it.
    pub fn defines_format(&self, integer: &str) -> (String, Vec<&str>) {
        let mut format = String::new();
        let mut params = Vec::new();
        for (name, value) in &self.defines {
            let text = match value {
                DefineValue::Text(text) => &text.replace('%', "%%"),
                DefineValue::Integer => integer,
                DefineValue::Float => "%#.17gf",
            };
            format += &format!("#define {} {text}\n", name.replace('%', "%%"));
            params.extend((!matches!(value, DefineValue::Text(_))).then_some(name.as_str()));
        }
        (format, params)
    }
}
