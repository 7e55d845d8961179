//! The tokens that the preprocessor and the parser work on, and their places.

use std::sync::Arc;

/// The text of a token. Copies share it.
pub type Word = Arc<str>;

/// A line and a column in bytes, both from 1.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct LineColumn {
    pub line: u32,
    pub column: u32,
}

/// A stretch of one file. What a macro's body makes has the span of the macro's use.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Span {
    /// An index into the program's files. The prelude follows the last.
    pub file: u32,
    pub start: LineColumn,
    /// Just past the last byte.
    pub end: LineColumn,
}

impl Span {
    /// The span that covers both. Across files, it is the first.
    pub fn to(self, other: Self) -> Self {
        if self.file != other.file {
            return self;
        }
        Self {
            file: self.file,
            start: self.start.min(other.start),
            end: self.end.max(other.end),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LexemeKind {
    /// A name or a keyword.
    Word,
    Number,
    String,
    Character,
    Punctuator,
    /// A whole line that the compiler must still see, such as `#pragma unroll 4`.
    Directive,
}

#[derive(Clone, Debug)]
pub struct Lexeme {
    pub kind: LexemeKind,
    pub text: Word,
    pub span: Span,
    pub follows_space: bool,
    /// A macro's name that was met inside its own expansion never expands.
    pub is_final: bool,
}

impl Lexeme {
    pub fn new(kind: LexemeKind, text: impl Into<Word>, span: Span) -> Self {
        Self {
            kind,
            text: text.into(),
            span,
            follows_space: true,
            is_final: false,
        }
    }

    pub fn is(&self, text: &str) -> bool {
        *self.text == *text
    }

    pub fn is_word(&self) -> bool {
        self.kind == LexemeKind::Word
    }
}

/// The lexemes as text, with a space wherever the source had any.
pub fn spell(lexemes: &[Lexeme]) -> String {
    let mut text = String::new();
    for lexeme in lexemes {
        if lexeme.follows_space && !text.is_empty() {
            text.push(' ');
        }
        text += &lexeme.text;
    }
    text
}

#[derive(Clone, Debug, PartialEq)]
pub struct SyntaxError {
    pub message: String,
    pub span: Span,
}

impl SyntaxError {
    pub fn new(span: Span, message: impl Into<String>) -> Self {
        Self {
            message: message.into(),
            span,
        }
    }

    /// Adds it to a list that keeps only the first errors, as later ones mostly follow from those.
    pub(super) fn record(self, errors: &mut Vec<Self>) {
        const KEPT: usize = 100;
        if errors.len() < KEPT {
            errors.push(self);
        }
    }
}
