//! What a name under the pointer stands for, and the parameters of the call that is being typed.

use super::tab::Tab;
use crate::gui::theme::palette;
use crate::model::units;
use crate::source::builtins;
use crate::syntax::lex::is_word_char;
use eframe::egui::text::LayoutJob;
use eframe::egui::{self, Pos2, TextFormat, TextStyle, Ui};
use std::ops::Range;

const MOST_USES_TRIED: usize = 20;
const MOST_WORDS_SHOWN: usize = 60;
const MOST_CHARS_TO_CALL: usize = 2000;

/// Where a word of `text` starts with `prefix`.
pub fn word_starts<'a>(text: &'a str, prefix: &'a str) -> impl Iterator<Item = usize> {
    text.match_indices(prefix)
        .map(|(at, _)| at)
        .filter(|&at| !text[..at].ends_with(is_word_char))
}

/// A built-in function's signature, or the declaration of one of the file's names.
pub fn describe(tab: &Tab, name: &str) -> Option<String> {
    if let Some(signature) = builtins::signature(name) {
        return Some(signature);
    }
    if !crate::expr::is_name(name) || tab.is_toml() {
        return None;
    }
    let mut uses = word_starts(tab.text(), name).take(MOST_USES_TRIED);
    let declaration = uses.find_map(|at| declaration_at(tab, at, name.len()))?;
    Some(units::join(
        declaration.split_whitespace().take(MOST_WORDS_SHOWN),
        " ",
    ))
}

/// A name that follows another word is taken to be declared there, which holds in half-typed text too.
fn declaration_at(tab: &Tab, at: usize, name_len: usize) -> Option<&str> {
    let line = tab.document.line_around(at);
    let name_end = at + name_len;
    let after = &tab.text()[name_end..];
    let before = tab.line_before(at).trim_end_matches([' ', '*']);
    let previous_word = &before[before.trim_end_matches(is_word_char).len()..];
    let is_use = ["", "return", "else", "case"].contains(&previous_word);
    if is_use || before.contains("//") || after.starts_with(is_word_char) {
        return None;
    }
    let start = line.start + before.rfind(['(', ',', ';', '{']).map_or(0, |at| at + 1);
    let end = if previous_word == "define" {
        line.end
    } else if after.starts_with('(') {
        name_end + after.find(')')? + 1
    } else {
        name_end
    };
    Some(&tab.text()[start..end])
}

pub struct SignatureHelp {
    text: String,
    /// The parameter that is being typed.
    current: Range<usize>,
}

/// The name of the innermost call that is open at the end of `text`, and how many commas it has so far.
fn open_call(text: &str) -> Option<(&str, usize)> {
    let mut depth = 0;
    let mut commas = 0;
    for (at, c) in text.char_indices().rev().take(MOST_CHARS_TO_CALL) {
        match c {
            ';' | '{' | '}' => return None,
            ')' | ']' => depth += 1,
            '(' | '[' if depth > 0 => depth -= 1,
            '(' if text[..at].ends_with(is_word_char) => {
                let start = text[..at].trim_end_matches(is_word_char).len();
                return Some((&text[start..at], commas));
            }
            // The commas so far were a vector's or an index's.
            '(' | '[' => commas = 0,
            ',' if depth == 0 => commas += 1,
            _ => {}
        }
    }
    None
}

impl SignatureHelp {
    /// The function may be declared in any of `tabs`.
    pub fn at_cursor(tab: &Tab, tabs: &[Tab]) -> Option<Self> {
        let (name, commas) = open_call(&tab.text()[..tab.cursor])?;
        let text = tabs.iter().find_map(|tab| describe(tab, name))?;
        let mut start = text.find('(')? + 1;
        let mut parameters = text[start..].split_inclusive([',', ')']);
        start += parameters
            .by_ref()
            .take(commas)
            .map(str::len)
            .sum::<usize>();
        let parameter = parameters.next().unwrap_or_default();
        let current = start..start + parameter.trim_end_matches([',', ')']).len();
        Some(Self { text, current })
    }

    /// Above `at`.
    pub fn show(&self, ui: &Ui, at: Pos2) {
        let colours = palette(ui);
        let font = TextStyle::Monospace.resolve(ui.style());
        let mut job = LayoutJob::default();
        for (text, colour) in [
            (&self.text[..self.current.start], colours.weak),
            (&self.text[self.current.clone()], colours.accent),
            (&self.text[self.current.end..], colours.weak),
        ] {
            job.append(text, 0.0, TextFormat::simple(font.clone(), colour));
        }
        let area = egui::Area::new(ui.scope_id().with("signature"))
            .order(egui::Order::Foreground)
            .pivot(egui::Align2::LEFT_BOTTOM)
            .fixed_pos(at)
            .interactable(false)
            .fade_in(false);
        area.show(ui.ctx(), |ui| {
            let frame = egui::Frame::popup(ui.style()).inner_margin(4);
            frame.show(ui, |ui| ui.add(egui::Label::new(job).extend()));
        });
    }
}

#[cfg(test)]
mod tests {
    use super::open_call;

    #[test]
    fn only_the_calls_own_commas_count() {
        assert_eq!(open_call("mix(a, dot(b, c), "), Some(("mix", 2)));
        assert_eq!(open_call("mix(a, (float2)(1, "), Some(("mix", 1)));
        assert_eq!(open_call("mix(a, dot(b"), Some(("dot", 0)));
        assert_eq!(open_call("mix(a, b, c) + "), None);
    }
}
