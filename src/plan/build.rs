//! What the compiler is given.

use super::Params;
use crate::expr::{Value, is_name};
use crate::model::{Error, Origin, Result, Spanned, units, words};
use crate::project::{Name, ParamValue, ProgramSources, Project, flag_place};
use crate::source::{Bundle, ReadSource};
use serde::{Deserialize, Serialize};
use std::path::{Path, PathBuf};

/// What the command line adds to a project's `[program]`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct BuildFlags {
    /// Each `-D`, as `NAME` or `NAME=VALUE`.
    pub defines: Vec<String>,
    /// Each `-I`.
    pub include: Vec<PathBuf>,
    /// Each `--options`. They follow the project's own.
    pub options: Vec<String>,
    /// Each `--source`. They are joined in order, before the project's own, which can then use what they declare.
    pub sources: Vec<PathBuf>,
    /// `--program`: the one to look at, for a command that shows one program.
    pub program: Option<String>,
}

fn c_literal(value: Value) -> String {
    match value {
        // C reads the digits before it negates them, and no `long` holds 2^63.
        Value::Int(i64::MIN) => format!("({}L - 1)", i64::MIN + 1),
        Value::Int(integer) => integer.to_string(),
        Value::Big(integer) => format!("{integer}UL"),
        Value::Float(float) if float.is_nan() => "NAN".into(),
        Value::Float(float) if float.is_infinite() => {
            format!("{}INFINITY", if float < 0.0 { "-" } else { "" })
        }
        Value::Float(float) => format!("{float:?}f"),
    }
}

/// The narrowest of `int`, `long` and `ulong` that holds a vector's integers, or else `float`.
fn lane_type(lanes: &[Value]) -> &'static str {
    let fits_int =
        |lane: &Value| matches!(*lane, Value::Int(value) if i32::try_from(value).is_ok());
    if lanes.iter().any(|lane| lane.is_float()) {
        "float"
    } else if lanes.iter().any(|lane| matches!(lane, Value::Big(_))) {
        "ulong"
    } else if lanes.iter().all(fits_int) {
        "int"
    } else {
        "long"
    }
}

fn define_text(value: &ParamValue) -> String {
    match value {
        ParamValue::Number(number) => c_literal(*number),
        ParamValue::Bool(flag) => u8::from(*flag).to_string(),
        ParamValue::Vector(values) => {
            let scalar = lane_type(values);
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
pub struct Defines(pub Vec<(String, String)>);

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

    /// So that a program is not built again for another program's parameter.
    fn without_unused_params(&self, project: &Project, bundle: &Bundle) -> Self {
        let is_used = |(name, _): &&(String, String)| {
            let is_in_a_macro = self.0.iter().any(|(_, text)| text.contains(name));
            project.param(name).is_none() || bundle.may_use(name) || is_in_a_macro
        };
        Self(self.0.iter().filter(is_used).cloned().collect())
    }

    /// `NAME` or `NAME=VALUE`.
    fn set_flag(&mut self, flag: &Name) -> Result<()> {
        let (name, value) = flag.split_once('=').unwrap_or((flag, "1"));
        self.set(name, &flag.with(value.into()))
    }
}

/// What the project and the flags say to the compiler, sorted by how each part reaches it.
#[derive(Default)]
pub struct CompilerSettings {
    pub folders: Vec<PathBuf>,
    pub defines: Defines,
    pub options: Vec<String>,
}

impl BuildFlags {
    /// What the flags alone say.
    pub fn compiler_settings(&self) -> Result<CompilerSettings> {
        let mut settings = CompilerSettings {
            folders: self.include.clone(),
            ..CompilerSettings::default()
        };
        settings.add_flags(self)?;
        Ok(settings)
    }
}

impl CompilerSettings {
    /// Takes `-D` and `-I` out of a line of options. The paths in it are relative to `folder`.
    fn add_options(&mut self, line: &Name, folder: &Path) -> Result<()> {
        // A project means the same on every system.
        let words = match line.place.origin {
            Origin::CommandLine => words::split(line),
            _ => shlex::split(line),
        };
        let words = words.ok_or_else(|| {
            line.error("the options have a quote that is not closed")
                .help("close it; a quote that follows a backslash does not count")
        })?;
        let mut words = words.into_iter();
        while let Some(word) = words.next() {
            let mut operand = |joined: &str| match joined {
                "" => words.next().unwrap_or_default(),
                _ => joined.to_owned(),
            };
            if let Some(joined) = word.strip_prefix("-D") {
                self.defines.set_flag(&line.with(operand(joined)))?;
            } else if let Some(joined) = word.strip_prefix("-I") {
                self.folders.push(folder.join(operand(joined)));
            } else if word.contains(|c: char| c.is_whitespace() || c.is_control() || c == '"') {
                return Err(line
                    .error(format!("drivers cannot take the option {word:?}"))
                    .help("remove its spaces and quotes"));
            } else {
                self.add_option(word);
            }
        }
        Ok(())
    }

    fn add_option(&mut self, option: String) {
        // Drivers disagree on which of two language versions counts.
        const VERSION: &str = "-cl-std=";
        if option.starts_with(VERSION) {
            self.options.retain(|earlier| !earlier.starts_with(VERSION));
        }
        self.options.push(option);
    }

    /// Adds `--options`, and then `-D`.
    fn add_flags(&mut self, flags: &BuildFlags) -> Result<()> {
        for line in &flags.options {
            let working_folder = Path::new("");
            self.add_options(&flag_value("--options", line, line.clone()), working_folder)?;
        }
        for define in &flags.defines {
            self.defines
                .set_flag(&flag_value("-D", define, define.clone()))?;
        }
        Ok(())
    }

    /// Later defines win: the program's options, its `defines`, the parameters, `--options`, then `-D`.
    fn of(
        project: &Project,
        program: &ProgramSources,
        params: &Params,
        flags: &BuildFlags,
    ) -> Result<Self> {
        let mut settings = Self {
            folders: [&flags.include[..], &program.include].concat(),
            ..Self::default()
        };
        if let Some(line) = &program.options {
            settings.add_options(line, &project.folder)?;
        }
        for (name, value) in &program.defines {
            settings.defines.set(name, value)?;
        }
        settings.add_params(project, params)?;
        settings.add_flags(flags)?;
        settings.folders.push(project.folder.clone());
        Ok(settings)
    }

    fn add_params(&mut self, project: &Project, params: &Params) -> Result<()> {
        for param in project.params.iter().filter(|param| param.define) {
            let value = params
                .get(&param.name)
                .ok_or_else(|| Error::input("a parameter has no value"))?;
            self.defines
                .set(&param.name, &param.name.with(define_text(value)))?;
        }
        Ok(())
    }
}

/// A flag's value, with the flag as its place.
fn flag_value<T>(flag: &str, shown: impl std::fmt::Display, value: T) -> Spanned<T> {
    let place = flag_place(&format!("{flag} {shown}"));
    Spanned { value, place }
}

/// For each program, its name and the options that would make a driver build its sources as clpad does.
pub fn option_lines(
    project: &Project,
    params: &Params,
    flags: &BuildFlags,
) -> Result<Vec<(String, String)>> {
    let quoted = |word: String| match word.contains([' ', '\t', '"']) {
        true => format!("\"{}\"", word.replace('\\', "\\\\").replace('"', "\\\"")),
        false => word,
    };
    let mut lines = Vec::new();
    for program in &project.programs {
        let mut settings = CompilerSettings::of(project, program, params, flags)?;
        settings.folders.retain(|folder| *folder != project.folder);
        let defines = settings
            .defines
            .0
            .into_iter()
            .map(|(name, value)| format!("-D{name}={}", quoted(value)));
        let folders = settings
            .folders
            .iter()
            .map(|folder| format!("-I{}", quoted(folder.display().to_string())));
        lines.push((
            program.name.value.clone(),
            units::join(defines.chain(folders).chain(settings.options), " "),
        ));
    }
    Ok(lines)
}

/// Gathers the sources of each of the project's programs, and gives them with its name.
pub fn bundles(
    project: &Project,
    params: &Params,
    flags: &BuildFlags,
    read: ReadSource<'_>,
) -> Result<Vec<(String, Bundle)>> {
    let mut bundles = Vec::new();
    for (position, program) in project.programs.iter().enumerate() {
        let added = flags.sources.iter().filter(|_| position == 0);
        let added = added.map(|path| flag_value("--source", path.display(), path.clone()));
        let sources: Vec<_> = added.chain(program.sources.iter().cloned()).collect();
        let settings = CompilerSettings::of(project, program, params, flags)?;
        let options = settings.options.join(" ");
        let mut gather = |defines: &Defines| {
            Bundle::gather(&sources, &settings.folders, &defines.0, &options, read)
        };
        let mut bundle = gather(&settings.defines)?;
        if project.programs.len() > 1 {
            bundle = gather(&settings.defines.without_unused_params(project, &bundle))?;
        }
        for param in project.params.iter().filter(|param| param.overrides_source) {
            bundle.drop_definitions(&param.name);
        }
        bundles.push((program.name.value.clone(), bundle));
    }
    Ok(bundles)
}
