//! Gathering the sources and every header that they include.

use crate::model::{Error, Lines, Place, Program, Result, Spanned, limits, units};
use crate::syntax::lex::{DirectiveLine, TokenKind, directives};
use std::collections::hash_map::Entry;
use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// Gives a file's one true path and its text, or `None` where there is no such file.
pub type ReadSource<'a> = &'a mut dyn FnMut(&Path) -> Result<Option<(PathBuf, Arc<str>)>>;

#[derive(Clone, Debug)]
pub struct SourceFile {
    pub path: PathBuf,
    pub text: Arc<str>,
}

#[derive(Clone, Debug)]
pub struct Bundle {
    pub files: Vec<SourceFile>,
    /// The same files, with their includes pointed at each other and every line where it was.
    pub program: Program,
}

struct Gatherer<'a> {
    read: ReadSource<'a>,
    folders: &'a [PathBuf],
    files: Vec<SourceFile>,
    /// Each file's index by its true path, and what each path that was asked for led to.
    known: HashMap<PathBuf, usize>,
    asked: HashMap<PathBuf, Option<(PathBuf, Arc<str>)>>,
    edits: Vec<Vec<(Range<usize>, String)>>,
    /// The files being read, innermost last, each with whether it has anything that could end a cycle.
    open: Vec<(usize, bool)>,
    /// Macros named by `#include MACRO`, each with the file that does so.
    computed: Vec<(String, usize)>,
    bytes: usize,
}

impl Bundle {
    pub fn gather(
        sources: &[Spanned<PathBuf>],
        folders: &[PathBuf],
        defines: &[(String, String)],
        options: &str,
        read: ReadSource<'_>,
    ) -> Result<Self> {
        let mut gatherer = Gatherer {
            read,
            folders,
            files: Vec::new(),
            known: HashMap::new(),
            asked: HashMap::new(),
            edits: Vec::new(),
            open: Vec::new(),
            computed: Vec::new(),
            bytes: 0,
        };
        let mut roots = Vec::new();
        for source in sources {
            let index = gatherer
                .visit(source)
                .map_err(|error| error.at(&source.place))?;
            let missing = || source.error(format!("there is no file {}", source.display()));
            roots.push(
                index.ok_or_else(|| missing().help("paths are relative to the project file"))?,
            );
        }
        let mut defines = defines.to_vec();
        gatherer.follow_computed(&mut defines)?;
        let files = gatherer
            .files
            .iter()
            .zip(gatherer.edits)
            .map(|(file, edits)| rewrite(&file.text, edits))
            .collect();
        let prelude = defines
            .iter()
            .map(|(name, value)| format!("#define {name} {value}\n"))
            .collect();
        let program = Program {
            files,
            roots,
            prelude,
            epilogue: String::new(),
            options: options.into(),
        };
        Ok(Self {
            files: gatherer.files,
            program,
        })
    }

    /// Blanks each `#define` and `#undef` of this name in what the compiler is given. Every line stays where it was.
    pub fn drop_definitions(&mut self, name: &str) {
        for text in &mut self.program.files {
            let is_of_name = |line: &DirectiveLine<'_>| {
                matches!(line.word, "define" | "undef")
                    && line.rest.first().is_some_and(|first| first.text == name)
            };
            let blank = |line: DirectiveLine<'_>| {
                let end = line
                    .rest
                    .last()
                    .map_or(line.head.at, |last| last.span().end);
                (line.head.at..end, String::new())
            };
            let edits: Vec<_> = directives(text).filter(is_of_name).map(blank).collect();
            if !edits.is_empty() {
                *text = rewrite(text, edits);
            }
        }
    }

    /// Whether a macro of this name could change what the files mean.
    pub fn may_use(&self, name: &str) -> bool {
        let mut texts = self.program.files.iter();
        texts.any(|text| text.contains(name) || text.contains("##"))
    }

    /// Where the text defines `name` whatever the command line says, which silently beats a parameter.
    pub fn redefinition(&self, name: &str) -> Option<Place> {
        self.files
            .iter()
            .filter(|file| file.text.contains(name))
            .find_map(|file| {
                let mut guards = Vec::new();
                let found = directives(&file.text).find(|directive| {
                    let mentions = directive.rest.iter().any(|token| token.text == name);
                    match directive.word {
                        "if" | "ifdef" | "ifndef" => guards.push(mentions),
                        "endif" => _ = guards.pop(),
                        _ => {}
                    }
                    let defines = directive.word == "define"
                        && directive
                            .rest
                            .first()
                            .is_some_and(|token| token.text == name);
                    defines && !guards.contains(&true)
                })?;
                Some(
                    Lines::new(&file.path.to_string_lossy(), &file.text)
                        .place(found.rest[0].span()),
                )
            })
    }
}

/// Applies the edits, and keeps every line where it was.
fn rewrite(text: &Arc<str>, mut edits: Vec<(Range<usize>, String)>) -> Arc<str> {
    edits.sort_by_key(|(span, _)| span.start);
    let mut out = String::with_capacity(text.len() + 1);
    let mut done = 0;
    for (span, replacement) in edits {
        out += &text[done..span.start];
        out += &replacement;
        out.extend(text[span.clone()].matches('\n').map(|_| "\\\n"));
        done = span.end;
    }
    (out + &text[done..] + "\n").into()
}

/// The include may be in a branch that is not compiled, so the compiler decides whether it matters.
fn missing_header(quoted: &str) -> String {
    let header = quoted.replace(['"', '\\', '\n'], "");
    format!(
        "#error \"the header {header} is not found; add its folder to include in the project, or with -I\""
    )
}

fn header_name(quoted: &str) -> Option<&str> {
    quoted
        .strip_prefix('"')
        .and_then(|rest| rest.strip_suffix('"'))
        .or_else(|| quoted.strip_prefix('<')?.strip_suffix('>'))
}

impl Gatherer<'_> {
    /// A header that is included many times is read once.
    fn read_once(&mut self, path: &Path) -> Result<Option<(PathBuf, Arc<str>)>> {
        if !self.asked.contains_key(path) {
            if self.asked.len() >= limits::SOURCE_LOOKUPS {
                let message = format!(
                    "the includes name more than the limit of {} paths",
                    limits::SOURCE_LOOKUPS
                );
                return Err(Error::input(message).help("include less, or search fewer folders"));
            }
            let found = (self.read)(path)?.map(|(path, text)| match self.known.get(&path) {
                Some(&index) => (path, self.files[index].text.clone()),
                None => (path, text),
            });
            self.asked.insert(path.into(), found);
        }
        Ok(self.asked[path].clone())
    }

    /// Gathers a file and all that it includes, and gives its index.
    fn visit(&mut self, path: &Path) -> Result<Option<usize>> {
        let Some((path, text)) = self.read_once(path)? else {
            return Ok(None);
        };
        if let Some(&index) = self.known.get(&path) {
            self.check_cycle(index)?;
            return Ok(Some(index));
        }
        self.bytes += text.len();
        self.check_limits()?;
        let index = self.files.len();
        self.known.insert(path.clone(), index);
        self.files.push(SourceFile { path, text });
        self.edits.push(Vec::new());
        self.open.push((index, false));
        self.follow_directives(index)?;
        self.open.pop();
        Ok(Some(index))
    }

    fn check_cycle(&self, included: usize) -> Result<()> {
        let start = self.open.iter().position(|(open, _)| *open == included);
        if start.is_some_and(|start| self.open[start..].iter().all(|(_, guarded)| !guarded)) {
            let path = self.files[included].path.display();
            return Err(Error::input(format!("{path} includes itself without end"))
                .help("start the header with #pragma once"));
        }
        Ok(())
    }

    /// Refuses one more file.
    fn check_limits(&self) -> Result<()> {
        // A source is open too, and is not an include.
        let limit = if self.open.len() > limits::INCLUDE_DEPTH {
            format!("{} nested includes", limits::INCLUDE_DEPTH)
        } else if self.files.len() >= limits::SOURCE_FILES {
            format!("{} files", limits::SOURCE_FILES)
        } else if self.bytes > limits::ALL_SOURCES_BYTES {
            units::bytes(limits::ALL_SOURCES_BYTES as u64)
        } else {
            return Ok(());
        };
        Err(Error::input(format!("the sources pass the limit of {limit}")).help("include less"))
    }

    fn follow_directives(&mut self, index: usize) -> Result<()> {
        let SourceFile { path, text } = self.files[index].clone();
        let mut flat_names: HashMap<&str, Option<String>> = HashMap::new();
        for directive in directives(&text) {
            let whole =
                directive.head.at..directive.rest.last().unwrap_or(&directive.head).span().end;
            match (directive.word, directive.rest.first()) {
                ("if" | "ifdef" | "ifndef" | "pragma", _) => {
                    self.open.last_mut().expect("this file is open").1 = true
                }
                // The compiler must report the file's real lines.
                ("line", _) => self.edits[index].push((whole, String::new())),
                ("include", Some(name)) if name.kind == TokenKind::Word => {
                    self.computed.push((name.text.into(), index))
                }
                ("include", Some(name)) => {
                    let place = || Lines::new(&path.to_string_lossy(), &text).place(name.span());
                    let flat = match flat_names.entry(name.text) {
                        Entry::Occupied(known) => known.into_mut(),
                        Entry::Vacant(new) => new.insert(
                            self.find(name.text, index)
                                .map_err(|error| error.at(&place()))?,
                        ),
                    };
                    match flat {
                        Some(flat) => self.edits[index].push((name.span(), flat.clone())),
                        None if name.text.starts_with('"') => {
                            self.edits[index].push((whole, missing_header(name.text)))
                        }
                        None => {}
                    }
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// The quoted name that the header has in the bundle.
    fn find(&mut self, quoted: &str, includer: usize) -> Result<Option<String>> {
        let Some(name) = header_name(quoted).map(|name| name.replace('\\', "/")) else {
            return Ok(None);
        };
        let beside = self.files[includer].path.with_file_name("").join(&name);
        for path in [beside]
            .into_iter()
            .chain(self.folders.iter().map(|folder| folder.join(&name)))
        {
            if let Some(index) = self.visit(&path)? {
                return Ok(Some(format!("\"{}\"", Program::file_name(index))));
            }
        }
        Ok(None)
    }

    /// Points each definition of a macro that is included at its header.
    fn follow_computed(&mut self, defines: &mut [(String, String)]) -> Result<()> {
        let mut done = HashSet::new();
        while let Some((name, includer)) = self.computed.pop() {
            if !done.insert(name.clone()) || done.len() > limits::INCLUDE_DEPTH {
                continue;
            }
            for (_, value) in defines.iter_mut().filter(|(defined, _)| *defined == name) {
                *value = self.find(value, includer)?.unwrap_or(value.clone());
            }
            for index in 0..self.files.len() {
                let text = self.files[index].text.clone();
                for directive in directives(&text).filter(|directive| directive.word == "define") {
                    if let [defined, value] = directive.rest[..]
                        && defined.text == name
                        && let Some(flat) = self.find(value.text, includer)?
                    {
                        self.edits[index].push((value.span(), flat));
                    }
                }
            }
        }
        Ok(())
    }
}
