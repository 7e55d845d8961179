//! What a name under the pointer stands for.

use super::tab::Tab;
use crate::model::units;
use crate::source::builtins;
use crate::syntax::lex::is_word_char;

const MOST_USES_TRIED: usize = 20;
const MOST_WORDS_SHOWN: usize = 60;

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
