//! Tokens of OpenCL C, for highlighting and for the preprocessor. Any text lexes.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TokenKind {
    Comment,
    /// A string, a character, or the `<name>` of an include.
    Quoted,
    Number,
    Word,
    Punct,
    /// The `#` that starts a directive, with its word.
    Directive,
    /// The line break that ends a directive.
    End,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Token<'a> {
    pub kind: TokenKind,
    pub text: &'a str,
    pub at: usize,
}

impl<'a> Token<'a> {
    /// `include` for `# include`.
    pub fn directive(&self) -> Option<&'a str> {
        (self.kind == TokenKind::Directive).then(|| self.text[1..].trim_start())
    }

    pub fn span(&self) -> std::ops::Range<usize> {
        self.at..self.at + self.text.len()
    }
}

pub struct Lexer<'a> {
    text: &'a str,
    at: usize,
    starts_line: bool,
    directive: Option<&'a str>,
    /// Whether the text so far ends inside a block comment; set it to resume there.
    pub in_comment: bool,
}

pub fn tokens(text: &str) -> Lexer<'_> {
    Lexer {
        text,
        at: 0,
        starts_line: true,
        directive: None,
        in_comment: false,
    }
}

pub fn is_word_char(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

fn word_len(text: &str) -> usize {
    text.find(|c| !is_word_char(c)).unwrap_or(text.len())
}

/// Up to and including `close`, or to the end of the line.
fn quoted_len(text: &str, close: char) -> usize {
    let mut escaped = false;
    for (at, c) in text.char_indices().skip(1) {
        match c {
            '\n' if !escaped => return at,
            _ if c == close && !escaped => return at + 1,
            _ => escaped = c == '\\' && !escaped,
        }
    }
    text.len()
}

fn number_len(text: &str) -> usize {
    let bytes = text.as_bytes();
    let continues = |at: usize| match bytes[at] {
        b'+' | b'-' => b"eEpP".contains(&bytes[at - 1]),
        byte => byte.is_ascii_alphanumeric() || matches!(byte, b'.' | b'_'),
    };
    (1..bytes.len())
        .find(|&at| !continues(at))
        .unwrap_or(bytes.len())
}

impl<'a> Lexer<'a> {
    fn emit(&mut self, kind: TokenKind, len: usize) -> Option<Token<'a>> {
        let token = Token {
            kind,
            text: &self.text[self.at..self.at + len],
            at: self.at,
        };
        self.at += len;
        self.starts_line =
            kind == TokenKind::End || (self.starts_line && kind == TokenKind::Comment);
        Some(token)
    }

    fn comment(&mut self, opener: usize) -> Option<Token<'a>> {
        let rest = &self.text[self.at..];
        let end = rest[opener..].find("*/");
        self.in_comment = end.is_none();
        self.emit(
            TokenKind::Comment,
            end.map_or(rest.len(), |end| opener + end + 2),
        )
    }
}

impl<'a> Iterator for Lexer<'a> {
    type Item = Token<'a>;

    fn next(&mut self) -> Option<Token<'a>> {
        loop {
            let rest = &self.text[self.at..];
            let Some(first) = rest.chars().next() else {
                return self
                    .directive
                    .take()
                    .and_then(|_| self.emit(TokenKind::End, 0));
            };
            match first {
                _ if self.in_comment => return self.comment(0),
                '\n' if self.directive.take().is_some() => return self.emit(TokenKind::End, 1),
                '\n' => {
                    self.at += 1;
                    self.starts_line = true;
                }
                '\\' if rest.starts_with("\\\n") => self.at += 2,
                _ if first.is_whitespace() => self.at += first.len_utf8(),
                '/' if rest.starts_with("/*") => return self.comment(2),
                '/' if rest.starts_with("//") => {
                    return self.emit(TokenKind::Comment, rest.find('\n').unwrap_or(rest.len()));
                }
                '#' if self.starts_line => {
                    let word = rest[1..].trim_start_matches([' ', '\t']);
                    self.directive = Some(&word[..word_len(word)]);
                    return self.emit(
                        TokenKind::Directive,
                        rest.len() - word.len() + word_len(word),
                    );
                }
                '"' | '\'' => return self.emit(TokenKind::Quoted, quoted_len(rest, first)),
                '<' if self.directive == Some("include") => {
                    return self.emit(TokenKind::Quoted, quoted_len(rest, '>'));
                }
                '0'..='9' => return self.emit(TokenKind::Number, number_len(rest)),
                '.' if rest[1..].starts_with(|c: char| c.is_ascii_digit()) => {
                    return self.emit(TokenKind::Number, number_len(rest));
                }
                _ if is_word_char(first) => return self.emit(TokenKind::Word, word_len(rest)),
                _ => return self.emit(TokenKind::Punct, first.len_utf8()),
            }
        }
    }
}

/// A directive with the tokens after its word.
pub struct DirectiveLine<'a> {
    pub head: Token<'a>,
    pub word: &'a str,
    pub rest: Vec<Token<'a>>,
}

/// Every directive in the text, whether or not its branch is compiled.
pub fn directives(text: &str) -> impl Iterator<Item = DirectiveLine<'_>> {
    let mut tokens = tokens(text).filter(|token| token.kind != TokenKind::Comment);
    std::iter::from_fn(move || {
        let head = tokens.find(|token| token.kind == TokenKind::Directive)?;
        let rest = tokens
            .by_ref()
            .take_while(|token| token.kind != TokenKind::End);
        Some(DirectiveLine {
            head,
            word: head.directive()?,
            rest: rest.collect(),
        })
    })
}
