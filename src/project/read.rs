//! The top level of the file, and the rules that span its tables.

use super::node::Node;
use super::{
    Check, CheckAgainst, FORMAT, Name, Project, Tune, View, ViewMode, params, passes, resources,
};
use crate::expr::{Value, is_name};
use crate::model::{Error, Lines, Result, suggest};
use std::collections::HashSet;
use std::path::Path;

pub(super) const KEYS: &[&str] = &[
    "format",
    "title",
    "description",
    "program",
    "params",
    "buffers",
    "images",
    "passes",
    "checks",
    "tune",
    "view",
];
pub(super) const PROGRAM_KEYS: &[&str] = &["sources", "include", "options", "defines"];
pub(super) const CHECK_KEYS: &[&str] = &[
    "output",
    "expected",
    "same_as",
    "reference",
    "rtol",
    "atol",
    "equal_nan",
];
pub(super) const TUNE_KEYS: &[&str] = &["params", "constraints"];
pub(super) const VIEW_KEYS: &[&str] = &["show", "mode", "play", "range"];

/// Reads the project whose file is at `path`.
pub fn parse(text: &str, path: &Path) -> Result<Project> {
    let name = path.to_string_lossy();
    let folder = path.parent().unwrap_or(Path::new(""));
    read_project(text, Lines::new(&name, text), folder)
}

/// Reads the project that clpad wrote for a source file in `folder`.
pub fn parse_generated(text: &str, folder: &Path) -> Result<Project> {
    read_project(text, Lines::of_generated_project(text), folder)
}

fn read_project(text: &str, lines: Lines<'_>, folder: &Path) -> Result<Project> {
    let document = toml_edit::Document::parse(text).map_err(|error| {
        let help = "text and expressions go in double quotes, and a Windows path in single quotes";
        Error::input(error.message().trim().replace('\n', "; "))
            .at(&lines.place(error.span().unwrap_or_default()))
            .help(help)
    })?;
    // The format comes first: a newer file's keys are not mistakes.
    if let Some(format) = document
        .get("format")
        .filter(|format| format.as_integer() != Some(FORMAT))
    {
        return Err(Error::input(format!(
            "this clpad reads format {FORMAT}, not {}",
            format.to_string().trim()
        ))
        .at(&lines.place(format.span().unwrap_or_default()))
        .help(format!(
            "write format = {FORMAT}, or open the project with a newer clpad"
        )));
    }
    let root = Node::root(document.as_table(), &lines).table(KEYS)?;
    let program = root
        .required("program", "[program] with sources = [\"kernel.cl\"]")?
        .table(PROGRAM_KEYS)?;
    let sources = program.required("sources", "sources = [\"kernel.cl\"]")?;
    let mut resources = Vec::new();
    for (key, is_image) in [("buffers", false), ("images", true)] {
        for (name, node) in root.or_default(key, Node::named)? {
            resources.push(resources::read(name, &node, is_image, folder)?);
        }
    }
    resources.sort_by_key(|resource| resource.name.place.line);
    let mut project = Project {
        title: root
            .optional("title", Node::string)?
            .map(|title| title.value),
        description: root
            .optional("description", Node::string)?
            .map(|text| text.value),
        sources: sources.list(|source| source.path(folder))?,
        include: program.or_default("include", |include| {
            include.list(|item| Ok(item.path(folder)?.value))
        })?,
        options: program.optional("options", |options| {
            Ok(options.spanned(options.list(|item| Ok(item.string()?.value))?.join(" ")))
        })?,
        defines: program
            .or_default("defines", Node::named)?
            .into_iter()
            .map(|(name, node)| Ok((name.value, node.spanned(literal_text(&node)?))))
            .collect::<Result<_>>()?,
        params: root
            .or_default("params", Node::named)?
            .into_iter()
            .map(|(name, node)| params::read(name, &node))
            .collect::<Result<_>>()?,
        resources: resources.into(),
        passes: root.or_default("passes", |list| list.list(|pass| passes::read(pass, 0)))?,
        checks: root.or_default("checks", |list| {
            list.list(|check| read_check(check, folder))
        })?,
        tune: root.optional("tune", read_tune)?,
        view: root.or_default("view", read_view)?,
    };
    if project.sources.is_empty() {
        return Err(sources.expected("at least one file", "[\"kernel.cl\"]"));
    }
    passes::number(&mut project.passes, &mut 0);
    check_names(&project)?;
    Ok(project)
}

/// A value as the text that a define or `--set` would give it.
fn literal_text(node: &Node<'_>) -> Result<String> {
    match (node.as_str(), node.as_bool()) {
        (Some(text), _) => Ok(text.into()),
        (_, Some(flag)) => Ok(u8::from(flag).to_string()),
        _ if node.is_list() => Ok(node.list(literal_text)?.join(", ")),
        _ => node.number().map(|number| number.to_string()),
    }
}

fn read_check(node: &Node<'_>, folder: &Path) -> Result<Check> {
    let table = node.table(CHECK_KEYS)?;
    let (key, given) = table.one_of(&["expected", "same_as", "reference"])?;
    let against = match key {
        "expected" if given.as_str().is_some() => CheckAgainst::File(given.path(folder)?.value),
        "expected" => match given.literals()? {
            values if values.is_empty() => {
                return Err(given.expected("at least one value", "[1, 2]"));
            }
            values => CheckAgainst::Values(values),
        },
        "same_as" => CheckAgainst::SameAs(given.string()?.value),
        _ => CheckAgainst::Reference(
            given
                .named()?
                .into_iter()
                .map(|(name, node)| {
                    Ok(crate::model::Override::new(
                        name.value,
                        literal_text(&node)?,
                    ))
                })
                .collect::<Result<_>>()?,
        ),
    };
    let tolerance = |key| {
        table.optional(key, |node| {
            Some(Value::to_f64(node.number()?))
                .filter(|value| *value >= 0.0)
                .ok_or_else(|| node.expected("0 or more", "1e-5"))
        })
    };
    Ok(Check {
        output: table.required("output", "output = \"NAME\"")?.string()?,
        against: given.spanned(against),
        rtol: tolerance("rtol")?.unwrap_or(Check::RTOL),
        atol: tolerance("atol")?.unwrap_or(Check::ATOL),
        equal_nan: table.or_default("equal_nan", Node::flag)?,
    })
}

impl Check {
    pub const RTOL: f64 = 1e-5;
    pub const ATOL: f64 = 1e-6;
}

fn read_tune(node: &Node<'_>) -> Result<Tune> {
    let table = node.table(TUNE_KEYS)?;
    Ok(Tune {
        params: table
            .required("params", "params = [\"TILE\"]")?
            .list(Node::string)?,
        constraints: table.or_default("constraints", |list| list.list(Node::term))?,
    })
}

fn read_view(node: &Node<'_>) -> Result<View> {
    let table = node.table(VIEW_KEYS)?;
    Ok(View {
        show: table.optional("show", Node::string)?,
        mode: table.optional("mode", |mode| mode.choice(&ViewMode::ALL, ViewMode::name))?,
        play: table.or_default("play", Node::flag)?,
        range: table.optional("range", Node::range)?,
    })
}

fn check_names(project: &Project) -> Result<()> {
    let passes = project.all_passes();
    let params = || project.params.iter().map(|param| &param.name);
    let resources = || project.resources.iter().map(|resource| &resource.name);
    let mut seen = HashSet::new();
    let indices = passes.iter().filter_map(|pass| pass.index.as_ref());
    for (name, is_index) in params()
        .chain(resources())
        .map(|name| (name, false))
        .chain(indices.map(|name| (name, true)))
    {
        if !is_name(name) {
            return Err(name
                .error(format!("`{}` cannot be a name", **name))
                .help("use letters, digits and _, and start with a letter"));
        }
        // Loops side by side may use the same index.
        if seen.contains(&name.value) {
            return Err(name
                .error(format!("`{}` is defined twice", **name))
                .help("parameters, resources and loop indices need different names"));
        }
        seen.extend((!is_index).then_some(&name.value));
    }
    let mut named = HashSet::new();
    if let Some(twice) = passes
        .iter()
        .filter_map(|pass| pass.name.as_ref())
        .find(|name| !named.insert(&name.value))
    {
        return Err(twice
            .error(format!("two passes are named `{}`", **twice))
            .help("rename one"));
    }
    let mut used: Vec<Name> = passes
        .iter()
        .flat_map(|pass| pass.swap.concat())
        .chain(project.view.show.clone())
        .collect();
    let mut set: Vec<Name> = project
        .tune
        .iter()
        .flat_map(|tune| tune.params.clone())
        .collect();
    for check in &project.checks {
        used.push(check.output.clone());
        match &*check.against {
            CheckAgainst::SameAs(other) => used.push(check.against.with(other.clone())),
            CheckAgainst::Reference(values) => set.extend(
                values
                    .iter()
                    .map(|given| check.against.with(given.name.clone())),
            ),
            _ => {}
        }
    }
    require(&used, "buffer or image", resources())?;
    require(&set, "parameter", params())
}

fn require<'a>(
    used: &[Name],
    what: &str,
    known: impl Iterator<Item = &'a Name> + Clone,
) -> Result<()> {
    let names = known.map(|name| name.as_str());
    let known: HashSet<&str> = names.clone().collect();
    match used.iter().find(|name| !known.contains(name.as_str())) {
        Some(name) => Err(name
            .error(format!("there is no {what} `{}`", **name))
            .maybe_help(suggest(name, names))),
        None => Ok(()),
    }
}
