//! Text that is being edited: its lines, and undo.

use std::ops::Range;
use std::time::{Duration, Instant};

/// Keystrokes that follow each other within this are one step of undo.
const TYPING_BURST: Duration = Duration::from_millis(700);

#[derive(Clone, Debug)]
struct UndoEntry {
    at: usize,
    old: String,
    new: String,
    /// Whether it is undone together with the entry before it.
    continues: bool,
}

/// Where the text changed, in bytes, so that cursors can follow.
#[derive(Clone, Copy, Debug)]
pub struct Splice {
    pub at: usize,
    pub removed: usize,
    pub inserted: usize,
}

#[derive(Debug)]
pub struct TextBuffer {
    text: String,
    line_starts: Vec<usize>,
    undo: Vec<UndoEntry>,
    redo: Vec<UndoEntry>,
    last_edit: Option<Instant>,
    splices: Vec<Splice>,
    revision: u64,
}

fn line_starts(text: &str, offset: usize) -> impl Iterator<Item = usize> {
    text.match_indices('\n').map(move |(at, _)| offset + at + 1)
}

/// How many bytes two runs of characters have in common before they part.
fn common_len(a: impl Iterator<Item = char>, b: impl Iterator<Item = char>) -> usize {
    a.zip(b)
        .take_while(|(a, b)| a == b)
        .map(|(c, _)| c.len_utf8())
        .sum()
}

impl TextBuffer {
    pub fn new(text: String) -> Self {
        Self {
            line_starts: [0].into_iter().chain(line_starts(&text, 0)).collect(),
            text,
            undo: Vec::new(),
            redo: Vec::new(),
            last_edit: None,
            splices: Vec::new(),
            revision: 0,
        }
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    /// Rises with every change.
    pub fn revision(&self) -> u64 {
        self.revision
    }

    pub fn line_count(&self) -> usize {
        self.line_starts.len()
    }

    /// The bytes of a line, counted from 0, without its break.
    pub fn line(&self, line: usize) -> Range<usize> {
        let line = line.min(self.line_count() - 1);
        let end = self
            .line_starts
            .get(line + 1)
            .map_or(self.text.len(), |next| next - 1);
        self.line_starts[line]..end
    }

    pub fn line_at(&self, at: usize) -> usize {
        self.line_starts.partition_point(|&start| start <= at) - 1
    }

    /// The bytes of the line that holds this offset.
    pub fn line_around(&self, at: usize) -> Range<usize> {
        self.line(self.line_at(at))
    }

    /// Each change since this was last called.
    pub fn take_splices(&mut self) -> Vec<Splice> {
        std::mem::take(&mut self.splices)
    }

    fn splice(&mut self, at: usize, removed: usize, new: &str) {
        let first = self.line_at(at) + 1;
        let last = self.line_at(at + removed) + 1;
        for start in &mut self.line_starts[last..] {
            *start = *start + new.len() - removed;
        }
        self.line_starts.splice(first..last, line_starts(new, at));
        self.text.replace_range(at..at + removed, new);
        self.splices.push(Splice {
            at,
            removed,
            inserted: new.len(),
        });
        self.revision += 1;
    }

    /// Typing that runs on without a pause or a new line is one step of undo.
    pub fn replace(&mut self, range: Range<usize>, new: &str) {
        let old = self.text[range.clone()].to_owned();
        if old == new {
            return;
        }
        let last_edit = self.last_edit.replace(Instant::now());
        let is_recent = last_edit.is_some_and(|last| last.elapsed() < TYPING_BURST);
        let is_keystroke = new.chars().count() + old.chars().count() == 1 && new != "\n";
        let follows = self
            .undo
            .last()
            .is_some_and(|last| last.at + last.new.len() == range.end);
        self.undo.push(UndoEntry {
            at: range.start,
            old,
            new: new.into(),
            continues: is_recent && is_keystroke && follows,
        });
        self.redo.clear();
        self.splice(range.start, range.len(), new);
    }

    /// As one step of undo. The ranges are in the order of the text.
    pub fn replace_each(&mut self, ranges: &[Range<usize>], new: &str) {
        let first_entry = self.undo.len();
        for range in ranges.iter().rev() {
            self.last_edit = None;
            self.replace(range.clone(), new);
        }
        self.last_edit = None;
        for entry in self.undo.iter_mut().skip(first_entry + 1) {
            entry.continues = true;
        }
    }

    /// Replaces only what differs, so that cursors elsewhere stay where they are.
    pub fn set_text(&mut self, new: &str) {
        let start = common_len(self.text.chars(), new.chars());
        let end = common_len(self.text[start..].chars().rev(), new[start..].chars().rev());
        self.last_edit = None;
        self.replace(start..self.text.len() - end, &new[start..new.len() - end]);
        self.last_edit = None;
    }

    /// Gives where the cursor belongs afterwards.
    pub fn undo(&mut self) -> Option<usize> {
        loop {
            let entry = self.undo.pop()?;
            self.splice(entry.at, entry.new.len(), &entry.old);
            self.redo.push(entry.clone());
            if !entry.continues {
                return Some(entry.at + entry.old.len());
            }
        }
    }

    /// Gives where the cursor belongs afterwards.
    pub fn redo(&mut self) -> Option<usize> {
        loop {
            let entry = self.redo.pop()?;
            self.splice(entry.at, entry.old.len(), &entry.new);
            self.undo.push(entry.clone());
            if !self.redo.last().is_some_and(|next| next.continues) {
                return Some(entry.at + entry.new.len());
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    proptest! {
        #![proptest_config(crate::testing::seeded(256))]

        #[test]
        fn lines_and_undo_follow_any_edits(texts in prop::collection::vec("[aé\n]{0,6}", 2..6)) {
            let mut buffer = TextBuffer::new(texts[0].clone());
            for text in &texts {
                buffer.set_text(text);
                let lines: Vec<&str> = (0..buffer.line_count())
                    .map(|line| &buffer.text()[buffer.line(line)])
                    .collect();
                prop_assert_eq!(lines, text.split('\n').collect::<Vec<_>>());
            }
            while buffer.undo().is_some() {}
            prop_assert_eq!(buffer.text(), &texts[0]);
            while buffer.redo().is_some() {}
            prop_assert_eq!(buffer.text(), texts.last().unwrap());
        }
    }
}
