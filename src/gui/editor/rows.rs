//! Word wrap: the rows that a text's lines take on the screen. Every character is one column wide.

use crate::engine::Document;
use std::ops::Range;

/// The rest of a longer line is kept, and not drawn.
pub const MOST_BYTES_DRAWN: usize = 4000;
const TAB_COLUMNS: usize = 4;
/// How much further than its line a continued row is indented.
const HANGING_COLUMNS: usize = 4;

/// One line, or a part of a wrapped one.
#[derive(Clone, Debug, PartialEq)]
pub struct Row {
    /// From 0.
    pub line: usize,
    pub bytes: Range<usize>,
    /// In columns.
    pub indent: usize,
    pub starts_line: bool,
    pub ends_line: bool,
}

fn columns_of(c: char) -> usize {
    if c == '\t' { TAB_COLUMNS } else { 1 }
}

fn hanging_indent(line: &str, columns: usize) -> usize {
    let blanks = line.chars().take_while(|c| matches!(c, ' ' | '\t'));
    (blanks.map(columns_of).sum::<usize>() + HANGING_COLUMNS).min(columns / 2)
}

/// Where each row of a line but the first starts: after a space, or within a word that fills a row.
fn breaks(line: &str, columns: usize) -> Vec<usize> {
    let mut breaks = Vec::new();
    if line.len() <= columns && !line.contains('\t') {
        return breaks;
    }
    let indent = hanging_indent(line, columns);
    let drawn = &line[..line.floor_char_boundary(MOST_BYTES_DRAWN)];
    let mut start = 0;
    let mut room = columns;
    while let Some(len) = fitting_bytes(&drawn[start..], room) {
        start += len;
        breaks.push(start);
        room = columns - indent;
    }
    breaks
}

/// `None` if all of the text fits.
fn fitting_bytes(text: &str, room: usize) -> Option<usize> {
    let mut used = 0;
    let (first_outside, _) = text.char_indices().find(|&(at, c)| {
        used += columns_of(c);
        used > room && at > 0
    })?;
    let fitting = &text[..first_outside];
    let after_space = fitting.rfind(' ').map(|space| space + 1);
    let after_words = after_space.filter(|&end| !fitting[..end].trim().is_empty());
    Some(after_words.unwrap_or(first_outside))
}

pub struct Rows {
    columns: usize,
    /// For each line, and last the number of rows.
    first_rows: Vec<usize>,
    /// The document's, when the rows were counted.
    revision: Option<u64>,
}

impl Default for Rows {
    fn default() -> Self {
        Self {
            columns: usize::MAX,
            first_rows: Vec::new(),
            revision: None,
        }
    }
}

impl Rows {
    /// `None` wraps nothing. Says whether this is a change.
    pub fn set_columns(&mut self, columns: Option<usize>, document: &Document) -> bool {
        let columns = columns.unwrap_or(usize::MAX);
        let is_new = std::mem::replace(&mut self.columns, columns) != columns;
        self.revision.take_if(|_| is_new);
        self.follow(document);
        is_new
    }

    pub fn follow(&mut self, document: &Document) {
        if self.revision.replace(document.revision()) == Some(document.revision()) {
            return;
        }
        self.first_rows.clear();
        let mut row = 0;
        for line in 0..document.line_count() {
            self.first_rows.push(row);
            row += 1 + breaks(&document.text()[document.line(line)], self.columns).len();
        }
        self.first_rows.push(row);
    }

    pub fn count(&self) -> usize {
        self.first_rows.last().copied().unwrap_or(1)
    }

    /// Past the end, it is the last row.
    pub fn get(&self, index: usize, document: &Document) -> Row {
        let index = index.min(self.count() - 1);
        let line = self.first_rows.partition_point(|&first| first <= index) - 1;
        let whole = document.line(line);
        let text = &document.text()[whole.clone()];
        let breaks = breaks(text, self.columns);
        let within = index - self.first_rows[line];
        let start = within.checked_sub(1).map_or(0, |before| breaks[before]);
        let end = breaks.get(within).copied().unwrap_or(text.len());
        Row {
            line,
            bytes: whole.start + start..whole.start + end,
            indent: if within == 0 {
                0
            } else {
                hanging_indent(text, self.columns)
            },
            starts_line: within == 0,
            ends_line: within == breaks.len(),
        }
    }

    /// An offset at a break is in the later row.
    pub fn index_at(&self, offset: usize, document: &Document) -> usize {
        let line = document.line_at(offset);
        let whole = document.line(line);
        let breaks = breaks(&document.text()[whole.clone()], self.columns);
        self.first_rows[line] + breaks.partition_point(|&at| whole.start + at <= offset)
    }
}

impl Row {
    /// The offset of one of its characters, or else the last that is still in this row.
    pub fn offset(&self, character: usize, text: &str) -> usize {
        let starts = text[self.bytes.clone()].char_indices();
        let starts = starts.map(|(at, _)| self.bytes.start + at);
        let stops = starts.chain(self.ends_line.then_some(self.bytes.end));
        let reached = stops.take(character.saturating_add(1)).last();
        reached.unwrap_or(self.bytes.start)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    #[test]
    fn a_line_breaks_after_a_space() {
        assert_eq!(breaks("one two three four five", 12), [8, 14, 19]);
    }

    proptest! {
        #![proptest_config(crate::testing::seeded(256))]

        #[test]
        fn rows_fit_and_hold_every_character_once(text in "[aé \t\n]{0,80}", columns in 8..20usize) {
            let document = Document::generated_project(&text);
            let mut rows = Rows::default();
            rows.set_columns(Some(columns), &document);
            let mut joined = String::new();
            for index in 0..rows.count() {
                let row = rows.get(index, &document);
                let shown = &text[row.bytes.clone()];
                prop_assert!(row.indent + shown.chars().map(columns_of).sum::<usize>() <= columns);
                for character in [0, usize::MAX] {
                    prop_assert_eq!(rows.index_at(row.offset(character, &text), &document), index);
                }
                joined += shown;
                joined += if row.ends_line { "\n" } else { "" };
            }
            prop_assert_eq!(joined, text + "\n");
        }
    }
}
