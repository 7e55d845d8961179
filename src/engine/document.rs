//! An open text, and its relation to what is on disk.
//!
//! A [`Document`] never touches the disk. [`FileContents::read`] and [`SaveRequest::write`] do, on
//! another thread, and the document takes in their results in the order in which they ran.

use super::files;
use super::text_buffer::TextBuffer;
use crate::data::write_bytes;
use crate::model::{Error, Key, Result, TextId, limits};
use crate::source;
use std::collections::VecDeque;
use std::ops::{Deref, DerefMut};
use std::path::{Path, PathBuf};

/// A file as it was when it was read.
#[derive(Debug)]
pub struct FileContents {
    pub path: PathBuf,
    /// `None` where there is no such file.
    bytes: Option<Vec<u8>>,
}

impl FileContents {
    pub fn read(path: &Path) -> Result<Self> {
        Ok(Self {
            path: path.into(),
            bytes: files::read_bytes(path, limits::SOURCE_BYTES)?,
        })
    }
}

/// What the edits started from: the bytes that were last read or saved, and their text.
#[derive(Debug, Default)]
struct SavedText {
    bytes: Vec<u8>,
    text: String,
}

impl SavedText {
    fn decode(bytes: Vec<u8>) -> Self {
        Self {
            text: source::decode(&bytes),
            bytes,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum FileState {
    NeverExisted,
    Present,
    Deleted,
}

/// Which text wins, where a file changed under unsaved edits.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Resolution {
    KeepEdits,
    TakeFile,
}

#[derive(Debug)]
pub struct Document {
    pub id: TextId,
    buffer: TextBuffer,
    saved: SavedText,
    file: FileState,
    /// What is on disk now, where it changed under unsaved edits. Only the user may resolve that.
    conflict: Option<Vec<u8>>,
    /// The texts of the saves that have not reported back yet, oldest first.
    being_saved: VecDeque<String>,
}

impl Deref for Document {
    type Target = TextBuffer;

    fn deref(&self) -> &TextBuffer {
        &self.buffer
    }
}

impl DerefMut for Document {
    fn deref_mut(&mut self) -> &mut TextBuffer {
        &mut self.buffer
    }
}

impl Document {
    fn new(id: TextId, bytes: Vec<u8>, file: FileState) -> Self {
        let saved = SavedText::decode(bytes);
        Self {
            id,
            buffer: TextBuffer::new(saved.text.clone()),
            saved,
            file,
            conflict: None,
            being_saved: VecDeque::new(),
        }
    }

    pub fn of_file(contents: FileContents) -> Self {
        let id = TextId::File(contents.path);
        match contents.bytes {
            Some(bytes) => Self::new(id, bytes, FileState::Present),
            None => Self::new(id, Vec::new(), FileState::NeverExisted),
        }
    }

    pub fn generated_project(text: &str) -> Self {
        Self::new(
            TextId::GeneratedProject,
            text.into(),
            FileState::NeverExisted,
        )
    }

    pub fn name(&self) -> String {
        self.id.short_name()
    }

    /// The text of a file that has been deleted counts as edited, since this is its only copy.
    pub fn is_edited(&self) -> bool {
        self.file == FileState::Deleted || self.text() != self.saved.text
    }

    pub fn is_being_saved(&self) -> bool {
        !self.being_saved.is_empty()
    }

    /// Which of a build's files it is. `None` too if its text has changed since, as its lines may have moved.
    pub fn index_among(&self, files: &[crate::source::SourceFile]) -> Option<usize> {
        let index = files
            .iter()
            .position(|file| Some(&*file.path) == self.id.path())?;
        (*files[index].text == *self.text()).then_some(index)
    }

    pub fn has_conflict(&self) -> bool {
        self.conflict.is_some()
    }

    /// The file to save it to. A preset's files and a generated project have none.
    pub fn own_file(&self) -> Option<&Path> {
        self.id.path().filter(|path| !files::is_builtin(path))
    }

    /// Takes in what another program wrote, unless that would cost unsaved edits.
    pub fn take_contents(&mut self, contents: FileContents) {
        let Some(bytes) = contents.bytes else {
            if self.file == FileState::Present {
                self.file = FileState::Deleted;
            }
            return;
        };
        self.file = FileState::Present;
        let loses_nothing = self.text() == self.saved.text || source::decode(&bytes) == self.text();
        self.conflict = (bytes != self.saved.bytes).then_some(bytes);
        if loses_nothing {
            self.resolve_conflict(Resolution::TakeFile);
        }
    }

    /// Taking the file's text can be undone.
    pub fn resolve_conflict(&mut self, resolution: Resolution) {
        let Some(bytes) = self.conflict.take() else {
            return;
        };
        self.saved = SavedText::decode(bytes);
        if resolution == Resolution::TakeFile {
            self.buffer.set_text(&self.saved.text);
        }
    }

    /// A hash of the text that the edits started from.
    pub fn base(&self) -> String {
        Key::of(&self.saved.text).to_string()
    }

    /// Takes back edits from a backup. They conflict with a file that is no longer their `base`.
    pub fn restore(&mut self, text: &str, base: Option<&str>) {
        self.set_text(text);
        let has_moved_on = base.is_some_and(|base| base != self.base());
        if self.file == FileState::Present && self.is_edited() && has_moved_on {
            self.conflict = Some(std::mem::take(&mut self.saved).bytes);
        }
    }

    /// `None` where it has no file of its own. Each request's result must go to `finish_save`.
    pub fn begin_save(&mut self) -> Option<SaveRequest> {
        let path = self.own_file()?.into();
        self.being_saved.push_back(self.text().into());
        Some(SaveRequest {
            path,
            expected_bytes: self.saved.bytes.clone(),
            own_texts: self.being_saved.clone().into(),
            text: self.text().into(),
        })
    }

    pub fn finish_save(&mut self, result: Result<SaveOutcome>) -> Result<()> {
        self.being_saved.pop_front();
        match result? {
            SaveOutcome::Written(saved) => {
                self.saved = saved.0;
                self.file = FileState::Present;
                self.conflict = None;
                Ok(())
            }
            SaveOutcome::ChangedOnDisk(bytes) => {
                self.conflict = Some(bytes);
                Err(Error::input(format!(
                    "{} changed on disk, so it was not saved",
                    self.name()
                ))
                .help("choose which text to keep, above the editor"))
            }
        }
    }
}

#[derive(Debug)]
pub struct SaveRequest {
    pub path: PathBuf,
    /// The file may be replaced if it still holds these bytes, or one of these texts.
    expected_bytes: Vec<u8>,
    own_texts: Vec<String>,
    text: String,
}

#[derive(Debug)]
pub struct WrittenText(SavedText);

#[derive(Debug)]
pub enum SaveOutcome {
    Written(WrittenText),
    ChangedOnDisk(Vec<u8>),
}

impl SaveRequest {
    /// Keeps the file's encoding and line endings.
    pub fn write(self) -> Result<SaveOutcome> {
        let on_disk = FileContents::read(&self.path)
            .ok()
            .and_then(|contents| contents.bytes);
        let old = on_disk.unwrap_or_else(|| self.expected_bytes.clone());
        if old != self.expected_bytes && !self.own_texts.contains(&source::decode(&old)) {
            return Ok(SaveOutcome::ChangedOnDisk(old));
        }
        let bytes = source::encode_like(&old, &self.text);
        write_bytes(&self.path, &bytes)?;
        Ok(SaveOutcome::Written(WrittenText(SavedText {
            bytes,
            text: self.text,
        })))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    struct OpenFile {
        document: Document,
        path: PathBuf,
        _folder: tempfile::TempDir,
    }

    impl OpenFile {
        fn holding(text: &str) -> Self {
            let folder = tempfile::tempdir().unwrap();
            let path = folder.path().join("a.cl");
            std::fs::write(&path, text).unwrap();
            let document = Document::of_file(FileContents::read(&path).unwrap());
            Self {
                document,
                path,
                _folder: folder,
            }
        }

        fn reread(&mut self) {
            self.document
                .take_contents(FileContents::read(&self.path).unwrap());
        }

        fn save(&mut self) -> Result<()> {
            let request = self.document.begin_save().unwrap();
            self.document.finish_save(request.write())
        }

        fn on_disk(&self) -> String {
            std::fs::read_to_string(&self.path).unwrap()
        }
    }

    #[test]
    fn an_unedited_document_follows_its_file() {
        let mut file = OpenFile::holding("one\r\n");
        std::fs::write(&file.path, "two\r\n").unwrap();
        file.reread();
        assert_eq!(file.document.text(), "two\n");
        assert!(!file.document.is_edited());
    }

    #[test]
    fn a_change_on_disk_never_costs_unsaved_edits() {
        let mut file = OpenFile::holding("two\r\n");
        file.document.replace(0..0, "my ");
        std::fs::write(&file.path, "three\r\n").unwrap();
        assert!(file.save().is_err());
        assert!(file.document.has_conflict());
        assert_eq!(file.on_disk(), "three\r\n");

        file.document.resolve_conflict(Resolution::TakeFile);
        file.document.undo();
        file.save().unwrap();
        assert_eq!(file.on_disk(), "my two\r\n");
    }

    #[test]
    fn the_only_copy_of_a_deleted_file_is_unsaved() {
        let mut file = OpenFile::holding("one");
        std::fs::remove_file(&file.path).unwrap();
        file.reread();
        assert!(file.document.is_edited());
    }

    #[test]
    fn a_second_save_does_not_conflict_with_one_that_is_under_way() {
        let mut file = OpenFile::holding("");
        let requests = ["one", "two"].map(|text| {
            file.document.set_text(text);
            file.document.begin_save().unwrap()
        });
        file.document.set_text("three");
        for result in requests.map(SaveRequest::write) {
            file.document.finish_save(result).unwrap();
        }
        assert_eq!(file.on_disk(), "two");
        assert_eq!(file.document.text(), "three");
        assert!(file.document.is_edited());
    }

    fn restored(on_disk: &str, base: Option<&str>) -> OpenFile {
        let mut file = OpenFile::holding(on_disk);
        file.document.restore("mine", base);
        file
    }

    #[test]
    fn restored_edits_replace_the_file_that_they_started_from() {
        let base = restored("old", None).document.base();
        let mut file = restored("old", Some(&base));
        file.save().unwrap();
        assert_eq!(file.on_disk(), "mine");
    }

    #[test]
    fn restored_edits_do_not_replace_a_file_that_has_changed_since() {
        let base = restored("old", None).document.base();
        let mut file = restored("theirs", Some(&base));
        assert!(file.save().is_err());
        assert_eq!(file.document.text(), "mine");
        let again = restored("theirs", Some(&file.document.base()));
        assert!(again.document.has_conflict(), "after a second kill too");

        file.document.resolve_conflict(Resolution::TakeFile);
        assert_eq!(file.document.text(), "theirs");
        assert!(!file.document.is_edited());
    }
}
