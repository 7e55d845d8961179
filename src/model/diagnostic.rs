use serde::{Deserialize, Serialize};
use std::fmt;
use std::ops::{Deref, DerefMut, Range};
use std::path::{Path, PathBuf};

/// What kind of text a place is in.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Origin {
    #[default]
    File,
    /// The project that clpad writes for a source file that has none.
    GeneratedProject,
    CommandLine,
}

/// One of the texts that a user can edit.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum TextId {
    File(PathBuf),
    GeneratedProject,
}

impl TextId {
    pub fn path(&self) -> Option<&Path> {
        match self {
            Self::File(path) => Some(path),
            Self::GeneratedProject => None,
        }
    }

    /// What a tab or a message calls it.
    pub fn short_name(&self) -> String {
        match self {
            Self::File(path) => path
                .file_name()
                .unwrap_or_default()
                .to_string_lossy()
                .into(),
            Self::GeneratedProject => GENERATED_PROJECT.into(),
        }
    }
}

const GENERATED_PROJECT: &str = "generated project";

/// A stretch of one line of a file. It carries that line, so it can be shown without the file.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Place {
    pub origin: Origin,
    /// The file's path, or words for a text of another origin.
    pub file: String,
    /// From 1.
    pub line: usize,
    /// In characters, from 1.
    pub column: usize,
    /// The line, or the part of a long one around the place.
    pub excerpt: String,
    /// The bytes of `excerpt` to mark.
    pub marked: Range<usize>,
}

impl Place {
    /// The text to open, to see this place.
    pub fn text(&self) -> Option<TextId> {
        match self.origin {
            Origin::File => Some(TextId::File(self.file.as_str().into())),
            Origin::GeneratedProject => Some(TextId::GeneratedProject),
            Origin::CommandLine => None,
        }
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}:{}", self.file, self.line, self.column)
    }
}

/// Turns byte offsets in a text into places.
pub struct Lines<'a> {
    origin: Origin,
    file: &'a str,
    text: &'a str,
    starts: Vec<usize>,
}

impl<'a> Lines<'a> {
    pub fn new(file: &'a str, text: &'a str) -> Self {
        let starts = std::iter::once(0)
            .chain(text.match_indices('\n').map(|(at, _)| at + 1))
            .collect();
        Self {
            origin: Origin::File,
            file,
            text,
            starts,
        }
    }

    pub fn of_generated_project(text: &'a str) -> Self {
        Self {
            origin: Origin::GeneratedProject,
            ..Self::new(GENERATED_PROJECT, text)
        }
    }

    /// The bytes of a line, counted from 1, without its ending.
    pub fn range(&self, line: usize) -> Option<Range<usize>> {
        let start = *self.starts.get(line.checked_sub(1)?)?;
        let end = self
            .starts
            .get(line)
            .map_or(self.text.len(), |next| next - 1);
        Some(start..start + self.text[start..end].trim_end_matches('\r').len())
    }

    /// From 1.
    pub fn line_at(&self, offset: usize) -> usize {
        self.starts.partition_point(|&start| start <= offset)
    }

    pub fn place(&self, span: Range<usize>) -> Place {
        const CONTEXT: usize = 160;
        let line = self.line_at(span.start);
        let whole = self.range(line).unwrap_or_default();
        let start = self
            .text
            .floor_char_boundary(span.start.clamp(whole.start, whole.end));
        let from = self
            .text
            .floor_char_boundary(start.saturating_sub(CONTEXT).max(whole.start));
        let to = self
            .text
            .floor_char_boundary((start + CONTEXT).min(whole.end));
        let end = self.text.floor_char_boundary(span.end.clamp(start, to));
        Place {
            origin: self.origin,
            file: self.file.into(),
            line,
            column: from - whole.start + self.text[from..start].chars().count() + 1,
            excerpt: self.text[from..to].into(),
            marked: start - from..end - from,
        }
    }
}

/// A value with where it was written. Moving it in the file does not make it another value.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Spanned<T> {
    pub value: T,
    pub place: Place,
}

impl<T: PartialEq> PartialEq for Spanned<T> {
    fn eq(&self, other: &Self) -> bool {
        self.value == other.value
    }
}

impl<T> Deref for Spanned<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.value
    }
}

impl<T> Spanned<T> {
    /// Another value at the same place.
    pub fn with<U>(&self, value: U) -> Spanned<U> {
        Spanned {
            value,
            place: self.place.clone(),
        }
    }

    pub fn error(&self, message: impl Into<String>) -> Error {
        Error::input(message).at(&self.place)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Severity {
    Error,
    Warning,
    Note,
}

impl Severity {
    pub fn name(self) -> &'static str {
        match self {
            Self::Error => "error",
            Self::Warning => "warning",
            Self::Note => "note",
        }
    }
}

/// The cause, the place and the next step.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Diagnostic {
    pub severity: Severity,
    pub message: String,
    pub place: Option<Place>,
    pub help: Option<String>,
}

impl Diagnostic {
    pub fn new(severity: Severity, message: impl Into<String>) -> Self {
        Self {
            severity,
            message: message.into(),
            place: None,
            help: None,
        }
    }

    pub fn at(self, place: &Place) -> Self {
        Self {
            place: Some(place.clone()),
            ..self
        }
    }

    pub fn help(self, help: impl Into<String>) -> Self {
        Self {
            help: Some(help.into()),
            ..self
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ErrorKind {
    /// A check, comparison, baseline or sanitizer failed.
    Check,
    Input,
    /// The job is past what the device can do.
    Limit,
    Build,
    /// There is no such device, or it cannot be reached.
    Device,
    /// The worker died, or the device faulted.
    Crash,
    Timeout,
    Cancelled,
}

impl ErrorKind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Check => "check",
            Self::Input => "input",
            Self::Limit => "limit",
            Self::Build => "build",
            Self::Device => "device",
            Self::Crash => "crash",
            Self::Timeout => "timeout",
            Self::Cancelled => "cancelled",
        }
    }

    /// Whether the worker that met it is gone, or can no longer be trusted.
    pub fn ends_worker(self) -> bool {
        matches!(
            self,
            Self::Device | Self::Crash | Self::Timeout | Self::Cancelled
        )
    }
}

/// What lies behind an error, where code has to act on that.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Cause {
    OutOfMemory,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Failure {
    pub kind: ErrorKind,
    pub cause: Option<Cause>,
    pub main: Diagnostic,
    /// The compiler's messages, for a build that failed.
    pub related: Vec<Diagnostic>,
    /// What the driver itself wrote.
    pub log: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Error(Box<Failure>);

pub type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        let main = Diagnostic::new(Severity::Error, message);
        Self(Box::new(Failure {
            kind,
            cause: None,
            main,
            related: Vec::new(),
            log: String::new(),
        }))
    }

    pub fn input(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Input, message)
    }

    pub fn limit(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Limit, message)
    }

    /// Gives the error a place, unless it has a nearer one already.
    pub fn at(mut self, place: &Place) -> Self {
        self.main.place.get_or_insert_with(|| place.clone());
        self
    }

    pub fn help(mut self, help: impl Into<String>) -> Self {
        self.main.help = Some(help.into());
        self
    }

    pub fn caused_by(mut self, cause: Option<Cause>) -> Self {
        self.cause = cause;
        self
    }

    pub fn maybe_help(mut self, help: Option<String>) -> Self {
        self.main.help = help.or(self.main.help.take());
        self
    }

    /// Says what was being done: "`context`: cause".
    pub fn context(mut self, context: impl fmt::Display) -> Self {
        self.main.message = format!("{context}: {}", self.main.message);
        self
    }

    /// The cause and the next step, on one line.
    pub fn with_help(&self) -> String {
        self.main
            .help
            .as_ref()
            .map_or(self.to_string(), |help| format!("{self}; {help}"))
    }

    /// The messages to list: the compiler's where it gave any, else the error itself.
    pub fn diagnostics(&self) -> Vec<Diagnostic> {
        let explained = self
            .related
            .iter()
            .any(|related| related.severity == Severity::Error);
        let main = (!explained || self.main.help.is_some()).then(|| self.main.clone());
        self.related.iter().cloned().chain(main).collect()
    }
}

impl Deref for Error {
    type Target = Failure;

    fn deref(&self) -> &Failure {
        &self.0
    }
}

impl DerefMut for Error {
    fn deref_mut(&mut self) -> &mut Failure {
        &mut self.0
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self
            .related
            .iter()
            .find(|related| related.severity == Severity::Error)
        {
            Some(Diagnostic {
                message,
                place: Some(place),
                ..
            }) => {
                write!(f, "{}: {place}: {message}", self.main.message)
            }
            Some(first) => write!(f, "{}: {}", self.main.message, first.message),
            None => f.write_str(&self.main.message),
        }
    }
}

/// "did you mean …?" for a near miss, else the list of what exists.
pub fn suggest<S: AsRef<str>>(given: &str, known: impl IntoIterator<Item = S>) -> Option<String> {
    const LISTED: usize = 20;
    let known: Vec<S> = known.into_iter().collect();
    let names = || known.iter().map(AsRef::as_ref);
    let given: String = given
        .chars()
        .take(100)
        .flat_map(char::to_lowercase)
        .collect();
    let distances = names().map(|name| (strsim::osa_distance(&given, &name.to_lowercase()), name));
    match distances.min() {
        Some((distance, name)) if distance <= given.len().div_ceil(3) && distance < given.len() => {
            Some(format!("did you mean `{name}`?"))
        }
        Some(_) => {
            let more = if known.len() > LISTED { ", …" } else { "" };
            Some(format!(
                "choose from {}{more}",
                super::units::join(names().take(LISTED), ", ")
            ))
        }
        None => None,
    }
}
