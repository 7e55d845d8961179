//! Colouring one line.

use super::Tab;
use crate::gui::theme::Palette;
use crate::model::Elem;
use crate::source::builtins;
use crate::source::lex::{self, Kind};
use eframe::egui::text::LayoutJob;
use eframe::egui::{FontId, TextFormat};

/// The rest of a longer line is kept, and not drawn.
const MOST_BYTES_DRAWN: usize = 4000;

fn is_among(word: &str, list: &str) -> bool {
    list.split_ascii_whitespace().any(|known| known == word)
}

impl Tab {
    fn starts_in_comment(&mut self, line: usize) -> bool {
        while self.in_comment.len() <= line {
            let last = self.in_comment.len() - 1;
            let text = &self.document.text()[self.document.line(last)];
            let mut lexer = lex::tokens(text);
            lexer.in_comment = self.in_comment[last];
            if text.contains('*') {
                lexer.by_ref().for_each(drop);
            }
            self.in_comment.push(lexer.in_comment);
        }
        self.in_comment[line]
    }

    pub(super) fn highlight(&mut self, line: usize, font: &FontId, colours: &Palette) -> LayoutJob {
        let is_toml = self.is_toml();
        let in_comment = !is_toml && self.starts_in_comment(line);
        let text = &self.document.text()[self.document.line(line)];
        let text = &text[..text.floor_char_boundary(MOST_BYTES_DRAWN)];
        let (mut job, mut done, mut lexer) = (LayoutJob::default(), 0, lex::tokens(text));
        lexer.in_comment = in_comment;
        for token in lexer {
            let (word, after) = (
                token.text.trim_start_matches("__"),
                text[token.span().end..].trim_start(),
            );
            let colour = match token.kind {
                Kind::Directive | Kind::Punct if is_toml && token.text.starts_with('#') => break,
                Kind::Comment => colours.weak,
                Kind::Quoted => colours.quoted,
                Kind::Number => colours.number,
                Kind::Directive => colours.keyword,
                _ if is_toml && text.starts_with('[') => colours.keyword,
                Kind::Word if is_toml => {
                    if after.starts_with('=') {
                        colours.call
                    } else {
                        colours.number
                    }
                }
                Kind::Word if is_among(word, builtins::KEYWORDS) => colours.keyword,
                Kind::Word
                    if is_among(word, builtins::OTHER_TYPES) || Elem::parse(word).is_some() =>
                {
                    colours.kind
                }
                Kind::Word if after.starts_with('(') => colours.call,
                Kind::Word if word.len() > 1 && !word.contains(char::is_lowercase) => {
                    colours.number
                }
                _ => colours.text,
            };
            job.append(
                &text[done..token.span().end],
                0.0,
                TextFormat::simple(font.clone(), colour),
            );
            done = token.span().end;
        }
        job.append(
            &text[done..],
            0.0,
            TextFormat::simple(font.clone(), colours.weak),
        );
        job
    }

    /// The bracket at or before the cursor, and its partner.
    pub(super) fn bracket_pair(&self) -> Option<[usize; 2]> {
        const REACH: usize = 100_000;
        const BRACKETS: &[u8; 6] = b"()[]{}";
        let bytes = self.document.text().as_bytes();
        let kind = |at: usize| {
            Some((
                at,
                BRACKETS
                    .iter()
                    .position(|bracket| Some(bracket) == bytes.get(at))?,
            ))
        };
        let (at, kind) = kind(self.cursor).or_else(|| kind(self.cursor.checked_sub(1)?))?;
        let mut depth = 0;
        let mut closes = |&other: &usize| {
            depth += i32::from(bytes[other] == BRACKETS[kind])
                - i32::from(bytes[other] == BRACKETS[kind ^ 1]);
            depth == 0
        };
        let partner = if kind % 2 == 0 {
            (at..bytes.len()).take(REACH).find(&mut closes)
        } else {
            (0..=at).rev().take(REACH).find(&mut closes)
        };
        Some([at, partner?])
    }
}
