//! A text's breakpoints, and what a probe takes from it. Lines count from 1.

use super::tab::{Breakpoint, Tab};

impl Tab {
    fn line_number(&self, offset: usize) -> usize {
        self.document.line_at(offset.min(self.text().len())) + 1
    }

    /// Each one's line and condition, in the order of the lines.
    pub fn breakpoints(&self) -> Vec<(usize, &str)> {
        let all = self.breakpoints.iter();
        let mut all: Vec<_> = all
            .map(|each| (self.line_number(each.offset), &*each.condition))
            .collect();
        all.sort_unstable();
        all.dedup_by_key(|(line, _)| *line);
        all
    }

    /// `None` removes the line's breakpoint.
    pub fn set_breakpoint(&mut self, line: usize, condition: Option<String>) {
        self.follow_changes();
        if line == 0 || line > self.document.line_count() || self.is_toml() {
            return;
        }
        let bytes = self.document.line(line - 1);
        self.breakpoints
            .retain(|each| !(bytes.start..=bytes.end).contains(&each.offset));
        // Inside the code, so that it stays with it when a line is broken before or after it.
        let indent = bytes.len() - self.text()[bytes.clone()].trim_start().len();
        let offset = (bytes.start + indent + 1).min(bytes.end);
        self.breakpoints
            .extend(condition.map(|condition| Breakpoint { offset, condition }));
    }

    pub fn toggle_breakpoint(&mut self, line: usize) {
        let is_set = self.breakpoints().iter().any(|&(own, _)| own == line);
        self.set_breakpoint(line, (!is_set).then(String::new));
    }

    pub fn cursor_line(&self) -> usize {
        self.line_number(self.cursor)
    }

    /// The selection, or else the name at the cursor, with its first line.
    pub fn expression_at_cursor(&self) -> Option<(usize, &str)> {
        let selection = self.selection();
        let bytes = if selection.is_empty() {
            self.word_at(self.cursor)
        } else {
            selection
        };
        let text = self.text()[bytes.clone()].trim();
        (!text.is_empty() && !self.is_toml()).then(|| (self.line_number(bytes.start), text))
    }

    /// Scrolls to a line, and leaves the focus where it is.
    pub fn reveal(&mut self, line: usize) {
        self.follow_changes();
        self.move_to(self.offset(line.saturating_sub(1), 0));
    }
}
