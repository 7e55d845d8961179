//! Spaces, lines and indentation.

use crate::syntax::lexeme::{Lexeme, LexemeKind};

#[derive(Default)]
pub struct SourcePrinter {
    text: String,
    indent: usize,
    is_mid_line: bool,
    /// Whether the next word follows without a space.
    is_glued: bool,
}

impl SourcePrinter {
    pub fn finish(self) -> String {
        self.text
    }

    /// Writes after a space, unless [`Self::opening`] came last.
    pub fn word(&mut self, word: &str) {
        // `- -x` must not become `--x`.
        let joins = |c: char| "+-&".contains(c) && self.text.ends_with(c);
        if self.is_mid_line && (!self.is_glued || word.starts_with(joins)) {
            self.text.push(' ');
        }
        self.attached(word);
    }

    /// Writes without a space before it.
    pub fn attached(&mut self, word: &str) {
        const DEEPEST_INDENT: usize = 16;
        if !self.is_mid_line {
            self.text += &"    ".repeat(self.indent.min(DEEPEST_INDENT));
        }
        self.text += word;
        self.is_mid_line = true;
        self.is_glued = false;
    }

    /// Writes without a space after it.
    pub fn opening(&mut self, word: &str) {
        self.word(word);
        self.is_glued = true;
    }

    /// Writes without a space on either side.
    pub fn joining(&mut self, word: &str) {
        self.attached(word);
        self.is_glued = true;
    }

    pub fn end_line(&mut self) {
        if self.is_mid_line {
            self.text.push('\n');
        }
        self.is_mid_line = false;
    }

    pub fn empty_line(&mut self) {
        self.end_line();
        if !self.text.is_empty() && !self.text.ends_with("\n\n") {
            self.text.push('\n');
        }
    }

    /// Writes on lines of their own, one level further in.
    pub fn indented(&mut self, write: impl FnOnce(&mut Self)) {
        self.end_line();
        self.indent += 1;
        write(self);
        self.end_line();
        self.indent -= 1;
    }

    pub fn commas<T>(&mut self, items: &[T], mut write: impl FnMut(&mut Self, &T)) {
        for (index, item) in items.iter().enumerate() {
            if index > 0 {
                self.attached(",");
            }
            write(self, item);
        }
    }

    pub fn lexemes(&mut self, lexemes: &[Lexeme]) {
        let mut follows_word = false;
        for lexeme in lexemes {
            match &*lexeme.text {
                line if lexeme.kind == LexemeKind::Directive => {
                    self.end_line();
                    self.word(line);
                    self.end_line();
                }
                "(" if follows_word => self.joining("("),
                "(" => self.opening("("),
                text @ (")" | "," | ";") => self.attached(text),
                text => self.word(text),
            }
            follows_word = lexeme.is_word();
        }
    }
}
