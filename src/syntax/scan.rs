//! From a file's text to lexemes: continued lines joined, comments dropped, operators whole, and each with its place.

use super::lex::{self, Lexer, Token, TokenKind};
use super::lexeme::{Lexeme, LexemeKind, LineColumn, Span, Word};
use std::collections::HashSet;

/// Longer ones come first.
const LONG_PUNCTUATORS: [&str; 27] = [
    "<<=", ">>=", "...", "->", "++", "--", "<<", ">>", "<=", ">=", "==", "!=", "&&", "||", "+=",
    "-=", "*=", "/=", "%=", "&=", "^=", "|=", "##", "<:", ":>", "<%", "%>",
];

/// A text without the backslashes and line breaks that continue its lines.
pub struct JoinedText {
    text: String,
    /// Where each of the file's lines starts in `text`.
    line_starts: Vec<usize>,
}

impl JoinedText {
    pub fn new(original: &str) -> Self {
        let mut text = String::with_capacity(original.len());
        let mut line_starts = Vec::new();
        for line in original.split_inclusive('\n') {
            line_starts.push(text.len());
            // Compilers forgive spaces after the backslash.
            text += line.trim_ascii_end().strip_suffix('\\').unwrap_or(line);
        }
        Self { text, line_starts }
    }

    pub fn scan(&self, file: u32) -> Scanner<'_> {
        Scanner {
            source: self,
            tokens: lex::tokens(&self.text),
            file,
            line: 0,
            done: 0,
            words: HashSet::new(),
        }
    }
}

pub enum Scanned {
    Code(Lexeme),
    /// The text of `name` is the directive's word, without the `#`.
    Directive {
        name: Lexeme,
        rest: Vec<Lexeme>,
    },
}

pub struct Scanner<'a> {
    source: &'a JoinedText,
    tokens: Lexer<'a>,
    file: u32,
    /// The index of the line that the last lexeme ended on.
    line: usize,
    /// The offset just past the last lexeme.
    done: usize,
    words: HashSet<Word>,
}

impl<'a> Scanner<'a> {
    fn position(&mut self, offset: usize) -> LineColumn {
        let starts = &self.source.line_starts;
        while starts
            .get(self.line + 1)
            .is_some_and(|&next| next <= offset)
        {
            self.line += 1;
        }
        LineColumn {
            line: self.line as u32 + 1,
            column: (offset - starts[self.line]) as u32 + 1,
        }
    }

    fn shared(&mut self, text: &str) -> Word {
        if let Some(word) = self.words.get(text) {
            return word.clone();
        }
        let word = Word::from(text);
        self.words.insert(word.clone());
        word
    }

    /// The next token that is neither a comment nor the rest of an operator.
    fn next_token(&mut self) -> Option<Token<'a>> {
        let done = self.done;
        self.tokens
            .find(|token| token.kind != TokenKind::Comment && token.at >= done)
    }

    fn lexeme(&mut self, token: Token<'a>) -> Lexeme {
        let written = match token.kind {
            TokenKind::Punct => {
                long_punctuator(&self.source.text[token.at..]).unwrap_or(token.text)
            }
            _ => token.text,
        };
        let follows_space = token.at > self.done;
        self.done = token.at + written.len();
        let start = self.position(token.at);
        let mut end = self.position(self.done - 1);
        end.column += 1;
        let text = token.directive().unwrap_or(without_digraph(written));
        Lexeme {
            kind: kind_of(&token),
            text: self.shared(text),
            span: Span {
                file: self.file,
                start,
                end,
            },
            follows_space,
            is_final: false,
        }
    }
}

impl Iterator for Scanner<'_> {
    type Item = Scanned;

    fn next(&mut self) -> Option<Scanned> {
        let token = self.next_token()?;
        let mut first = self.lexeme(token);
        if token.kind != TokenKind::Directive {
            return Some(Scanned::Code(first));
        }
        let mut rest = Vec::new();
        while let Some(token) = self
            .next_token()
            .filter(|token| token.kind != TokenKind::End)
        {
            rest.push(self.lexeme(token));
        }
        // A comment may stand between the `#` and its word.
        if first.is("") && !rest.is_empty() {
            first = rest.remove(0);
        }
        Some(Scanned::Directive { name: first, rest })
    }
}

fn long_punctuator(text: &str) -> Option<&'static str> {
    let could_continue = text
        .as_bytes()
        .get(1)
        .is_some_and(|next| b"<>.+-=&|#:%".contains(next));
    let mut candidates = LONG_PUNCTUATORS.iter().copied();
    could_continue.then(|| candidates.find(|candidate| text.starts_with(candidate)))?
}

fn without_digraph(text: &str) -> &str {
    match text {
        "<:" => "[",
        ":>" => "]",
        "<%" => "{",
        "%>" => "}",
        _ => text,
    }
}

fn kind_of(token: &Token<'_>) -> LexemeKind {
    match token.kind {
        TokenKind::Word | TokenKind::Directive => LexemeKind::Word,
        TokenKind::Number => LexemeKind::Number,
        TokenKind::Quoted if token.text.starts_with('\'') => LexemeKind::Character,
        TokenKind::Quoted => LexemeKind::String,
        TokenKind::Punct | TokenKind::Comment | TokenKind::End => LexemeKind::Punctuator,
    }
}

/// The kind of `text`, if it is exactly one lexeme.
pub fn kind_of_whole(text: &str) -> Option<LexemeKind> {
    if LONG_PUNCTUATORS.contains(&text) {
        return Some(LexemeKind::Punctuator);
    }
    let token = lex::tokens(text).next()?;
    let is_code = !matches!(token.kind, TokenKind::Comment | TokenKind::Directive);
    (is_code && token.text == text).then(|| kind_of(&token))
}

/// The lexemes of a text that is in no file, all placed at `span`.
pub fn lexemes_at(text: &str, span: Span) -> Vec<Lexeme> {
    let placed = |scanned| match scanned {
        Scanned::Code(lexeme) => Some(Lexeme { span, ..lexeme }),
        Scanned::Directive { .. } => None,
    };
    JoinedText::new(text)
        .scan(span.file)
        .filter_map(placed)
        .collect()
}
