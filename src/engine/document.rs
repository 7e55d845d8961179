//! An open text file: its edits, their undo, and its relation to what is on disk.

use super::files;
use crate::data::write_bytes;
use crate::model::{Error, Key, Result, limits};
use crate::source;
use std::ops::Range;
use std::path::PathBuf;
use std::time::{Duration, Instant};

#[derive(Clone, Debug)]
struct Change {
    at: usize,
    old: String,
    new: String,
    /// Whether it is undone together with the change before it.
    continues: bool,
}

#[derive(Debug)]
pub struct Document {
    pub path: PathBuf,
    text: String,
    /// The bytes that the text was read from or last saved as, and their text.
    disk: (Vec<u8>, String),
    /// What is on disk now, where it changed under unsaved edits. Only the user may settle that.
    conflict: Option<Vec<u8>>,
    had_file: bool,
    is_gone: bool,
    undo: Vec<Change>,
    redo: Vec<Change>,
    last_edit: Option<Instant>,
    line_starts: Vec<usize>,
    /// Each change since they were last taken: where, and how many bytes went and came.
    moves: Vec<(usize, usize, usize)>,
    pub revision: u64,
}

impl Document {
    pub fn new(path: PathBuf, bytes: Vec<u8>) -> Self {
        let text = source::decode(&bytes);
        let mut document = Self {
            path,
            disk: (bytes, text.clone()),
            text: String::new(),
            conflict: None,
            had_file: false,
            is_gone: false,
            undo: Vec::new(),
            redo: Vec::new(),
            last_edit: None,
            line_starts: vec![0],
            moves: Vec::new(),
            revision: 0,
        };
        document.splice(0, 0, &text);
        document.moves.clear();
        Self {
            revision: 0,
            ..document
        }
    }

    pub fn open(path: PathBuf) -> Result<Self> {
        let bytes = files::read_bytes(&path, limits::SOURCE_BYTES)?;
        Ok(Self {
            had_file: bytes.is_some(),
            ..Self::new(path, bytes.unwrap_or_default())
        })
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn name(&self) -> String {
        self.path
            .file_name()
            .unwrap_or_default()
            .to_string_lossy()
            .into()
    }

    pub fn is_edited(&self) -> bool {
        self.is_gone || self.text != self.disk.1
    }

    pub fn has_conflict(&self) -> bool {
        self.conflict.is_some()
    }

    pub fn line_count(&self) -> usize {
        self.line_starts.len()
    }

    /// The bytes of a line, counted from 0, without its break.
    pub fn line(&self, line: usize) -> Range<usize> {
        let line = line.min(self.line_count() - 1);
        self.line_starts[line]
            ..self
                .line_starts
                .get(line + 1)
                .map_or(self.text.len(), |next| next - 1)
    }

    pub fn line_at(&self, at: usize) -> usize {
        self.line_starts.partition_point(|&start| start <= at) - 1
    }

    pub fn take_moves(&mut self) -> Vec<(usize, usize, usize)> {
        std::mem::take(&mut self.moves)
    }

    fn splice(&mut self, at: usize, len: usize, new: &str) {
        let (first, last) = (self.line_at(at) + 1, self.line_at(at + len) + 1);
        for start in &mut self.line_starts[last..] {
            *start = *start + new.len() - len;
        }
        self.line_starts.splice(
            first..last,
            new.match_indices('\n').map(|(offset, _)| at + offset + 1),
        );
        self.text.replace_range(at..at + len, new);
        self.moves.push((at, len, new.len()));
        self.revision += 1;
    }

    /// Typing that runs on without a pause or a new line is one step of undo.
    pub fn replace(&mut self, range: Range<usize>, new: &str) {
        if self.text[range.clone()] == *new {
            return;
        }
        let is_recent = self
            .last_edit
            .replace(Instant::now())
            .is_some_and(|last| last.elapsed() < Duration::from_millis(700));
        let is_keystroke =
            new.chars().count() + self.text[range.clone()].chars().count() == 1 && new != "\n";
        let follows = self
            .undo
            .last()
            .is_some_and(|last| last.at + last.new.len() == range.end);
        self.undo.push(Change {
            at: range.start,
            old: self.text[range.clone()].into(),
            new: new.into(),
            continues: is_recent && is_keystroke && follows,
        });
        self.redo.clear();
        self.splice(range.start, range.len(), new);
    }

    /// Replaces only what differs, so that cursors elsewhere stay where they are.
    pub fn set_text(&mut self, new: &str) {
        let same = |pairs: &mut dyn Iterator<Item = (char, char)>| {
            pairs
                .take_while(|(a, b)| a == b)
                .map(|(c, _)| c.len_utf8())
                .sum::<usize>()
        };
        let start = same(&mut self.text.chars().zip(new.chars()));
        let end = same(
            &mut self.text[start..]
                .chars()
                .rev()
                .zip(new[start..].chars().rev()),
        );
        self.last_edit = None;
        self.replace(start..self.text.len() - end, &new[start..new.len() - end]);
        self.last_edit = None;
    }

    /// Gives where the cursor belongs afterwards.
    pub fn undo(&mut self) -> Option<usize> {
        loop {
            let change = self.undo.pop()?;
            self.splice(change.at, change.new.len(), &change.old);
            self.redo.push(change.clone());
            if !change.continues {
                return Some(change.at + change.old.len());
            }
        }
    }

    pub fn redo(&mut self) -> Option<usize> {
        loop {
            let change = self.redo.pop()?;
            self.splice(change.at, change.old.len(), &change.new);
            self.undo.push(change.clone());
            if !self.redo.last().is_some_and(|next| next.continues) {
                return Some(change.at + change.new.len());
            }
        }
    }

    /// Takes in what another program wrote, unless that would cost unsaved edits.
    /// The text of a file that is gone counts as unsaved.
    pub fn refresh(&mut self) {
        let Ok(read) = files::read_bytes(&self.path, limits::SOURCE_BYTES) else {
            return;
        };
        self.is_gone = read.is_none() && self.had_file;
        let Some(bytes) = read else { return };
        let is_harmless = self.text == self.disk.1 || source::decode(&bytes) == self.text;
        self.conflict = (bytes != self.disk.0).then_some(bytes);
        if is_harmless {
            self.settle(true);
        }
    }

    /// A hash of the text that the edits started from.
    pub fn base(&self) -> String {
        Key::of(&self.disk.1).to_string()
    }

    /// Takes back edits from a backup. They conflict with a file that is no longer their `base`.
    pub fn restore(&mut self, text: &str, base: Option<&str>) {
        self.set_text(text);
        if self.had_file && self.is_edited() && base.is_some_and(|base| base != self.base()) {
            self.conflict = Some(std::mem::take(&mut self.disk).0);
        }
    }

    /// Ends a conflict with the disk's text or with the editor's. Taking the disk's can be undone.
    pub fn settle(&mut self, take_disk: bool) {
        let Some(bytes) = self.conflict.take() else {
            return;
        };
        self.disk = (bytes.clone(), source::decode(&bytes));
        if take_disk {
            self.set_text(&self.disk.1.clone());
        }
    }

    pub fn save(&mut self) -> Result<()> {
        self.refresh();
        if self.has_conflict() {
            return Err(Error::input(format!(
                "{} changed on disk, so it was not saved",
                self.name()
            ))
            .help("choose which text to keep, above the editor"));
        }
        let bytes = source::encode_like(&self.disk.0, &self.text);
        write_bytes(&self.path, &bytes)?;
        (self.disk, self.had_file, self.is_gone) = ((bytes, self.text.clone()), true, false);
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    #[test]
    fn a_change_on_disk_never_costs_unsaved_edits() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("a.cl");
        std::fs::write(&path, "one\r\n").unwrap();
        let mut document = Document::open(path.clone()).unwrap();
        std::fs::write(&path, "two\r\n").unwrap();
        document.refresh();
        assert_eq!((document.text(), document.is_edited()), ("two\n", false));
        document.replace(0..0, "my ");
        std::fs::write(&path, "three\r\n").unwrap();
        assert!(document.save().is_err() && document.has_conflict());
        assert_eq!(std::fs::read(&path).unwrap(), b"three\r\n");
        document.settle(true);
        document.undo();
        document.save().unwrap();
        assert_eq!(std::fs::read(&path).unwrap(), b"my two\r\n");
        std::fs::remove_file(&path).unwrap();
        document.refresh();
        assert!(
            document.is_edited(),
            "the only copy of a deleted file is unsaved"
        );
    }

    #[test]
    fn restored_edits_do_not_replace_a_file_that_has_changed_since() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("a.cl");
        let restored = |on_disk: &str, base: Option<&str>| {
            std::fs::write(&path, on_disk).unwrap();
            let mut document = Document::open(path.clone()).unwrap();
            document.restore("mine", base);
            document
        };
        let base = restored("old", None).base();
        restored("old", Some(&base)).save().unwrap();
        let mut document = restored("theirs", Some(&base));
        assert!(document.save().is_err() && document.text() == "mine");
        assert!(
            restored("theirs", Some(&document.base())).has_conflict(),
            "after a second kill too"
        );
        document.settle(true);
        assert_eq!((document.text(), document.is_edited()), ("theirs", false));
    }

    proptest! {
        #![proptest_config(crate::testing::seeded(256))]

        #[test]
        fn lines_and_undo_follow_any_edits(texts in prop::collection::vec("[aé\n]{0,6}", 2..6)) {
            let mut document = Document::new(PathBuf::new(), texts[0].clone().into());
            for text in &texts {
                document.set_text(text);
                let lines: Vec<&str> = (0..document.line_count()).map(|line| &document.text()[document.line(line)]).collect();
                prop_assert_eq!(lines, text.split('\n').collect::<Vec<_>>());
            }
            while document.undo().is_some() {}
            prop_assert_eq!(document.text(), &texts[0]);
            while document.redo().is_some() {}
            prop_assert_eq!(document.text(), texts.last().unwrap());
        }
    }
}
