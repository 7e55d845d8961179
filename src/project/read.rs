//! The top level of the file, and its small tables.

use super::node::{TableNode, TomlNode};
use super::places::{PlaceFinder, Rewrite};
use super::{
    FORMAT, MAIN_PROGRAM, Name, Param, ProgramSources, Project, Tune, View, ViewMode, checks,
    names, params, passes, resources,
};
use crate::expr;
use crate::model::{Error, Lines, Result, Spanned};
use std::ops::Range;
use std::path::{Path, PathBuf};
use toml_edit::Document;

pub(super) const KEYS: &[&str] = &[
    "format",
    "title",
    "description",
    "program",
    "programs",
    "params",
    "buffers",
    "images",
    "passes",
    "checks",
    "tune",
    "view",
];
pub(super) const PROGRAM_KEYS: &[&str] = &["sources", "include", "options", "defines"];
pub(super) const TUNE_KEYS: &[&str] = &["params", "constraints"];
pub(super) const VIEW_KEYS: &[&str] = &["show", "mode", "play", "range"];

/// Reads the project whose file is at `path`.
pub fn parse(text: &str, path: &Path) -> Result<Project> {
    let name = path.to_string_lossy();
    let folder = path.parent().unwrap_or(Path::new(""));
    parse_unchanged(text, Lines::new(&name, text), folder)
}

/// Reads the project that clpad wrote for a source file in `folder`.
pub fn parse_generated(text: &str, folder: &Path) -> Result<Project> {
    parse_unchanged(text, Lines::of_generated_project(text), folder)
}

/// Reads a project that flags were written into. Its places are in the flags and the original.
pub fn parse_rewritten(text: &str, folder: &Path, rewrite: &Rewrite<'_>) -> Result<Project> {
    let document = Document::parse(text).map_err(|error| Error::input(error.message()))?;
    let places = PlaceFinder::rewritten(&document, rewrite);
    read_project(&document, &places, folder)
}

fn parse_unchanged(text: &str, lines: Lines<'_>, folder: &Path) -> Result<Project> {
    let document = Document::parse(text).map_err(|error| syntax_error(&error, text, &lines))?;
    read_project(&document, &PlaceFinder::Unchanged(lines), folder)
}

fn syntax_error(error: &toml_edit::TomlError, text: &str, lines: &Lines<'_>) -> Error {
    let span = before_trailing_blanks(error.span().unwrap_or_default(), text);
    let written = text.get(span.clone()).unwrap_or_default();
    let help = match expr::parse_number(written) {
        Some(expr::Value::Big(_)) => {
            format!("TOML's integers end at 2^63 - 1; write this one in quotes, as \"{written}\"")
        }
        _ => "text and expressions go in double quotes, and a Windows path in single quotes".into(),
    };
    Error::input(error.message().trim().replace('\n', "; "))
        .at(&lines.place(span))
        .help(help)
}

/// Moves a span at the very end of the file to just after the last thing written, where it shows.
fn before_trailing_blanks(span: Range<usize>, text: &str) -> Range<usize> {
    let end = text.trim_end().len();
    if span.start > end { end..end } else { span }
}

fn read_project(
    document: &Document<&str>,
    places: &PlaceFinder<'_>,
    folder: &Path,
) -> Result<Project> {
    // The format comes first: a newer file's keys are not mistakes.
    check_format(document, places)?;
    let root = TomlNode::root(document, places).table(KEYS)?;
    let programs = read_programs(&root, folder)?;
    let project = Project {
        title: root.optional_text("title")?,
        description: root.optional_text("description")?,
        folder: folder.into(),
        programs,
        params: root.or_default("params", read_params)?,
        resources: resources::read_all(&root, folder)?,
        passes: root.or_default("passes", passes::read_all)?,
        checks: root.or_default("checks", |list| {
            list.list(|check| checks::read(check, folder))
        })?,
        tune: root.optional("tune", read_tune)?,
        view: root.or_default("view", read_view)?,
    };
    names::check(&project)?;
    Ok(project)
}

fn check_format(document: &Document<&str>, places: &PlaceFinder<'_>) -> Result<()> {
    let Some(format) = document.get("format") else {
        return Ok(());
    };
    if format.as_integer() == Some(FORMAT) {
        return Ok(());
    }
    let written = format.to_string();
    let message = format!("this clpad reads format {FORMAT}, not {}", written.trim());
    let help = format!("write format = {FORMAT}, or open the project with a newer clpad");
    let place = places.place(format.span().unwrap_or_default());
    Err(Error::input(message).at(&place).help(help))
}

fn read_programs(root: &TableNode<'_>, folder: &Path) -> Result<Vec<ProgramSources>> {
    let mut tables = root.or_default("programs", TomlNode::named)?;
    if root.has("program") || tables.is_empty() {
        let main = root.required("program", "[program] with sources = [\"kernel.cl\"]")?;
        if let Some((name, _)) = tables.iter().find(|(name, _)| **name == MAIN_PROGRAM) {
            let message = format!("[program] is called `{MAIN_PROGRAM}` already");
            return Err(name.error(message).help("give this one another name"));
        }
        tables.insert(0, (main.spanned(MAIN_PROGRAM.into()), main));
    }
    let read = |(name, node): (Name, TomlNode<'_>)| {
        let table = node.table(PROGRAM_KEYS)?;
        Ok(ProgramSources {
            name,
            sources: read_sources(&table, folder)?,
            include: table.or_default("include", |include| {
                include.list(|item| Ok(item.path(folder)?.value))
            })?,
            options: table.optional("options", read_options)?,
            defines: table.or_default("defines", read_defines)?,
        })
    };
    tables.into_iter().map(read).collect()
}

fn read_sources(program: &TableNode<'_>, folder: &Path) -> Result<Vec<Spanned<PathBuf>>> {
    let node = program.required("sources", "sources = [\"kernel.cl\"]")?;
    let sources = node.list(|source| source.path(folder))?;
    if sources.is_empty() {
        return Err(node.expected("at least one file", "[\"kernel.cl\"]"));
    }
    Ok(sources)
}

fn read_options(node: &TomlNode<'_>) -> Result<Name> {
    let options = node.list(|item| Ok(item.string()?.value))?;
    Ok(node.spanned(options.join(" ")))
}

fn read_defines(node: &TomlNode<'_>) -> Result<Vec<(String, Name)>> {
    let entries = node.named()?.into_iter();
    entries
        .map(|(name, value)| Ok((name.value, value.spanned(value.literal_text()?))))
        .collect()
}

fn read_params(node: &TomlNode<'_>) -> Result<Vec<Param>> {
    let entries = node.named()?.into_iter();
    entries
        .map(|(name, value)| params::read(name, &value))
        .collect()
}

fn read_tune(node: &TomlNode<'_>) -> Result<Tune> {
    let table = node.table(TUNE_KEYS)?;
    let params = table.required("params", "params = [\"TILE\"]")?;
    Ok(Tune {
        params: params.list(TomlNode::string)?,
        constraints: table.or_default("constraints", |list| list.list(TomlNode::term))?,
    })
}

fn read_view(node: &TomlNode<'_>) -> Result<View> {
    let table = node.table(VIEW_KEYS)?;
    Ok(View {
        show: table.optional("show", TomlNode::string)?,
        mode: table.optional("mode", |mode| mode.choice(&ViewMode::ALL, ViewMode::name))?,
        play: table.or_default("play", TomlNode::boolean)?,
        range: table.optional("range", TomlNode::range)?,
    })
}
