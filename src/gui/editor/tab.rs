//! A document, with the cursor and all else that belongs to looking at it.

use super::rows::{Row, Rows};
use crate::engine::Document;
use crate::model::TextId;
use crate::syntax::lex::is_word_char;
use std::ops::Range;

pub struct Tab {
    pub document: Document,
    pub has_focus: bool,
    /// From 1.
    pub hovered_line: Option<usize>,
    /// Byte offsets: the cursor, and the other end of the selection.
    pub(super) cursor: usize,
    pub(super) anchor: usize,
    /// The column that moving up and down aims for.
    pub(super) goal_column: Option<usize>,
    pub(super) must_scroll_to_cursor: bool,
    pub(super) must_focus: bool,
    /// For each line lexed so far: whether it starts inside a comment.
    pub(super) starts_in_comment: Vec<bool>,
    /// Of the lines that have been in view.
    pub(super) widest_line: f32,
    pub(super) find: Option<FindBar>,
    pub(super) completion: Option<Completion>,
    pub(super) breakpoints: Vec<Breakpoint>,
    pub(super) rows: Rows,
    /// The offsets of the brackets that the editor closed by itself, innermost last.
    pub(super) own_closers: Vec<usize>,
    /// Whether the parameters of the call around the cursor are shown.
    pub(super) shows_signature: bool,
    /// The bytes that conditions left out of the last build.
    pub(super) inactive: Vec<Range<usize>>,
    seen_revision: u64,
}

pub(super) struct Breakpoint {
    /// Of a byte in its line.
    pub offset: usize,
    /// Empty for one that always stops.
    pub condition: String,
}

#[derive(Default)]
pub(super) struct FindBar {
    pub needle: String,
    pub replacement: String,
    pub is_whole_word: bool,

    pub must_focus: bool,
}

pub(super) struct Completion {
    pub names: Vec<String>,
    pub chosen: usize,
    /// After a whole name, Enter ends the line, unless the user has turned to the list.
    pub accepts_enter: bool,
}

fn is_whole_word(text: &str, found: &Range<usize>) -> bool {
    !text[..found.start].ends_with(is_word_char) && !text[found.end..].starts_with(is_word_char)
}

impl FindBar {
    pub fn matches<'a>(&'a self, text: &'a str) -> impl Iterator<Item = Range<usize>> {
        text.match_indices(self.needle.as_str())
            .take_while(|(_, found)| !found.is_empty())
            .map(|(at, found)| at..at + found.len())
            .filter(move |found| !self.is_whole_word || is_whole_word(text, found))
    }
}

impl Tab {
    pub fn new(document: Document) -> Self {
        let mut rows = Rows::default();
        rows.follow(&document);
        Self {
            rows,
            own_closers: Vec::new(),
            shows_signature: false,
            inactive: Vec::new(),
            document,
            has_focus: false,
            hovered_line: None,
            cursor: 0,
            anchor: 0,
            goal_column: None,
            must_scroll_to_cursor: false,
            must_focus: false,
            starts_in_comment: vec![false],
            widest_line: 0.0,
            find: None,
            completion: None,
            breakpoints: Vec::new(),
            seen_revision: 0,
        }
    }

    /// Whether the text has changed since this was last asked.
    pub fn take_change(&mut self) -> bool {
        let revision = self.document.revision();
        std::mem::replace(&mut self.seen_revision, revision) != revision
    }

    pub fn focus(&mut self) {
        self.must_focus = true;
    }

    /// Both are counted from 1.
    pub fn place_cursor(&mut self, line: usize, column: usize) {
        self.follow_changes();
        self.move_to(self.offset(line.saturating_sub(1), column.saturating_sub(1)));
    }

    pub fn go_to(&mut self, line: usize, column: usize) {
        self.place_cursor(line, column);
        self.focus();
    }

    /// From 1.
    pub fn cursor_column(&self) -> usize {
        let cursor = self.text().floor_char_boundary(self.cursor);
        self.line_before(cursor).chars().count() + 1
    }

    pub fn undo(&mut self) {
        let cursor = self.document.undo();
        self.follow_changes();
        self.move_to(cursor.unwrap_or(self.cursor));
    }

    pub fn redo(&mut self) {
        let cursor = self.document.redo();
        self.follow_changes();
        self.move_to(cursor.unwrap_or(self.cursor));
    }

    pub fn is_toml(&self) -> bool {
        match &self.document.id {
            TextId::GeneratedProject => true,
            TextId::File(path) => path
                .extension()
                .is_some_and(|extension| extension.eq_ignore_ascii_case("toml")),
        }
    }

    pub(super) fn text(&self) -> &str {
        self.document.text()
    }

    pub(super) fn selection(&self) -> Range<usize> {
        self.cursor.min(self.anchor)..self.cursor.max(self.anchor)
    }

    pub(super) fn selected_text(&self) -> &str {
        &self.text()[self.selection()]
    }

    /// The part of a line that comes before this offset.
    pub(super) fn line_before(&self, at: usize) -> &str {
        &self.text()[self.document.line_around(at).start..at]
    }

    pub(super) fn word_at(&self, at: usize) -> Range<usize> {
        let (before, after) = self.text().split_at(at);
        let start = before.trim_end_matches(is_word_char).len();
        let len_after = after.len() - after.trim_start_matches(is_word_char).len();
        start..at + len_after
    }

    /// The offset of a column of a line, both counted from 0.
    pub(super) fn offset(&self, line: usize, column: usize) -> usize {
        let range = self.document.line(line);
        let mut chars = self.text()[range.clone()].char_indices();
        chars
            .nth(column)
            .map_or(range.end, |(at, _)| range.start + at)
    }

    pub(super) fn row(&self, index: usize) -> Row {
        self.rows.get(index, &self.document)
    }

    pub(super) fn cursor_row(&self) -> usize {
        self.rows.index_at(self.cursor, &self.document)
    }

    /// Lines count from 1.
    pub fn set_inactive_lines(&mut self, lines: impl Iterator<Item = Range<u32>>) {
        self.follow_changes();
        let start_of = |line: u32| self.document.line(line as usize - 1).start;
        let bytes = lines.map(|lines| start_of(lines.start)..start_of(lines.end));
        self.inactive = bytes.collect();
    }

    /// The name at the cursor, and the offset of its start.
    pub fn name_at_cursor(&self) -> (&str, usize) {
        let word = self.word_at(self.text().floor_char_boundary(self.selection().start));
        (&self.text()[word.clone()], word.start)
    }

    /// Carries the cursor and the highlighting over changes to the text, whoever made them.
    pub(super) fn follow_changes(&mut self) {
        for splice in self.document.take_splices() {
            let breakpoints = self.breakpoints.iter_mut().map(|each| &mut each.offset);
            let inactive = self.inactive.iter_mut();
            for offset in [&mut self.cursor, &mut self.anchor]
                .into_iter()
                .chain(breakpoints)
                .chain(inactive.flat_map(|bytes| [&mut bytes.start, &mut bytes.end]))
            {
                let is_after = *offset > splice.at && *offset >= splice.at + splice.removed;
                *offset = if is_after {
                    *offset + splice.inserted - splice.removed
                } else {
                    (*offset).min(splice.at + splice.inserted)
                };
            }
            let end = splice.at + splice.removed;
            self.own_closers.retain(|at| !(splice.at..end).contains(at));
            for at in self.own_closers.iter_mut().filter(|at| **at >= end) {
                *at = *at + splice.inserted - splice.removed;
            }
            let line = self.document.line_at(splice.at.min(self.text().len()));
            self.starts_in_comment.truncate(line + 1);
        }
        self.rows.follow(&self.document);
        self.cursor = self.text().floor_char_boundary(self.cursor);
        self.anchor = self.text().floor_char_boundary(self.anchor);
    }

    pub(super) fn move_to(&mut self, at: usize) {
        self.anchor = at;
        self.extend_to(at);
    }

    pub(super) fn extend_to(&mut self, at: usize) {
        self.cursor = at;
        self.goal_column = None;
        self.must_scroll_to_cursor = true;
    }

    pub(super) fn select(&mut self, range: Range<usize>) {
        self.move_to(range.start);
        self.extend_to(range.end);
    }

    pub(super) fn replace(&mut self, range: Range<usize>, text: &str) {
        self.document.replace(range.clone(), text);
        self.follow_changes();
        self.move_to(range.start + text.len());
    }
}
