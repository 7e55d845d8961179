//! Colouring one line, and pairing brackets.

use super::rows::{MOST_BYTES_DRAWN, Row};
use super::tab::Tab;
use crate::gui::theme::Palette;
use crate::model::Elem;
use crate::source::builtins;
use crate::syntax::lex::{self, TokenKind};
use eframe::egui::text::LayoutJob;
use eframe::egui::{Color32, FontId, TextFormat};
use std::ops::Range;

const INACTIVE_OPACITY: f32 = 0.42;
/// A bracket's partner is not looked for any further away.
const MOST_BYTES_TO_PARTNER: usize = 100_000;

pub fn layout_job(tab: &mut Tab, row: &Row, font: &FontId, colours: &Palette) -> LayoutJob {
    let line_start = tab.document.line(row.line).start;
    let is_inactive = tab.inactive.iter().any(|bytes| bytes.contains(&line_start));
    let opacity = if is_inactive { INACTIVE_OPACITY } else { 1.0 };
    let mut job = LayoutJob::default();
    for (bytes, colour) in coloured_runs(tab, row.line, colours) {
        let in_row = |at: usize| (line_start + at).clamp(row.bytes.start, row.bytes.end);
        let text = &tab.text()[in_row(bytes.start)..in_row(bytes.end)];
        if !text.is_empty() || job.sections.is_empty() {
            let format = TextFormat::simple(font.clone(), colour.gamma_multiply(opacity));
            job.append(text, 0.0, format);
        }
    }
    job
}

/// The offsets count from the start of the line.
fn coloured_runs(tab: &mut Tab, line: usize, colours: &Palette) -> Vec<(Range<usize>, Color32)> {
    let is_toml = tab.is_toml();
    let in_comment = !is_toml && starts_in_comment(tab, line);
    let text = &tab.text()[tab.document.line(line)];
    let text = &text[..text.floor_char_boundary(MOST_BYTES_DRAWN)];
    let mut tokens = lex::tokens(text);
    tokens.in_comment = in_comment;

    let mut runs = Vec::new();
    let mut done = 0;
    for token in tokens {
        if is_toml && token.text.starts_with('#') {
            break;
        }
        let end = token.span().end;
        let after = text[end..].trim_start();
        let colour = match token.kind {
            TokenKind::Comment => colours.weak,
            TokenKind::Quoted => colours.quoted,
            TokenKind::Number => colours.number,
            TokenKind::Directive => colours.keyword,
            _ if is_toml && text.starts_with('[') => colours.keyword,
            TokenKind::Word if is_toml && after.starts_with('=') => colours.call,
            TokenKind::Word if is_toml => colours.number,
            TokenKind::Word => word_colour(token.text, after, colours),
            _ => colours.text,
        };
        runs.push((done..end, colour));
        done = end;
    }
    // What is left is white space, or a comment in TOML.
    runs.push((done..text.len(), colours.weak));
    runs
}

fn word_colour(word: &str, after: &str, colours: &Palette) -> Color32 {
    let word = word.trim_start_matches("__");
    let is_among = |list: &str| list.split_ascii_whitespace().any(|known| known == word);
    let is_constant = word.len() > 1 && !word.contains(char::is_lowercase);
    if is_among(builtins::KEYWORDS) {
        colours.keyword
    } else if is_among(builtins::OTHER_TYPES) || Elem::parse(word).is_some() {
        colours.kind
    } else if after.starts_with('(') {
        colours.call
    } else if is_constant {
        colours.number
    } else {
        colours.text
    }
}

fn starts_in_comment(tab: &mut Tab, line: usize) -> bool {
    while tab.starts_in_comment.len() <= line {
        let last = tab.starts_in_comment.len() - 1;
        let text = &tab.document.text()[tab.document.line(last)];
        let mut tokens = lex::tokens(text);
        tokens.in_comment = tab.starts_in_comment[last];
        // A line without a star neither opens a comment nor closes one.
        if text.contains('*') {
            tokens.by_ref().for_each(drop);
        }
        tab.starts_in_comment.push(tokens.in_comment);
    }
    tab.starts_in_comment[line]
}

/// The bracket at or before the cursor, and its partner.
pub fn bracket_pair(tab: &Tab) -> Option<[usize; 2]> {
    let bytes = tab.text().as_bytes();
    let bracket_at = |at: usize| Some((at, opposite_bracket(*bytes.get(at)?)?));
    let (at, opposite) =
        bracket_at(tab.cursor).or_else(|| bracket_at(tab.cursor.checked_sub(1)?))?;
    let mut depth = 0;
    let is_partner = |&other: &usize| {
        depth += i32::from(bytes[other] == bytes[at]) - i32::from(bytes[other] == opposite);
        depth == 0
    };
    let partner = if b"([{".contains(&bytes[at]) {
        (at..bytes.len())
            .take(MOST_BYTES_TO_PARTNER)
            .find(is_partner)
    } else {
        (0..=at).rev().take(MOST_BYTES_TO_PARTNER).find(is_partner)
    };
    Some([at, partner?])
}

fn opposite_bracket(byte: u8) -> Option<u8> {
    match byte {
        b'(' => Some(b')'),
        b')' => Some(b'('),
        b'[' => Some(b']'),
        b']' => Some(b'['),
        b'{' => Some(b'}'),
        b'}' => Some(b'{'),
        _ => None,
    }
}
