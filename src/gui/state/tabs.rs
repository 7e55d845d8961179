//! The open texts, and which of them is shown.

use crate::engine::{Document, FileContents};
use crate::gui::editor::Tab;
use crate::model::TextId;
use std::path::{Path, PathBuf};

/// There is always at least one tab. The project's is the last.
pub struct Tabs {
    tabs: Vec<Tab>,
    active: usize,
    project: TextId,
    last_edited: Option<TextId>,
    has_shown_a_source: bool,
    /// Rises whenever a text is found to have changed.
    pub change_count: u64,
}

impl Tabs {
    pub fn new(project: TextId, documents: Vec<Document>) -> Self {
        let mut tabs = Self {
            tabs: Vec::new(),
            active: 0,
            project,
            last_edited: None,
            has_shown_a_source: false,
            change_count: 0,
        };
        for document in documents {
            tabs.add(document);
        }
        // Restored text is what the user has come back for.
        if let Some(edited) = tabs.tabs.iter().position(|tab| tab.document.is_edited()) {
            tabs.active = edited;
        }
        tabs
    }

    fn position(&self, id: &TextId) -> Option<usize> {
        self.tabs.iter().position(|tab| tab.document.id == *id)
    }

    pub fn add(&mut self, document: Document) {
        let index = self.position(&self.project).unwrap_or(self.tabs.len());
        if (index..self.tabs.len()).contains(&self.active) {
            self.active += 1;
        }
        self.tabs.insert(index, Tab::new(document));
    }

    pub fn all(&self) -> &[Tab] {
        &self.tabs
    }

    pub fn tab_mut(&mut self, id: &TextId) -> Option<&mut Tab> {
        self.tabs.iter_mut().find(|tab| tab.document.id == *id)
    }

    pub fn documents(&self) -> impl Iterator<Item = &Document> {
        self.tabs.iter().map(|tab| &tab.document)
    }

    pub fn documents_mut(&mut self) -> impl Iterator<Item = &mut Document> {
        self.tabs.iter_mut().map(|tab| &mut tab.document)
    }

    pub fn edited(&self) -> impl Iterator<Item = &Document> {
        self.documents().filter(|document| document.is_edited())
    }

    pub fn document(&self, id: &TextId) -> Option<&Document> {
        self.documents().find(|document| document.id == *id)
    }

    pub fn document_mut(&mut self, id: &TextId) -> Option<&mut Document> {
        self.documents_mut().find(|document| document.id == *id)
    }

    pub fn paths(&self) -> Vec<PathBuf> {
        self.documents()
            .filter_map(|document| Some(document.id.path()?.to_owned()))
            .collect()
    }

    /// All of them, and the index of the one that is shown.
    pub fn for_editor(&mut self) -> (&mut [Tab], usize) {
        (&mut self.tabs, self.active)
    }

    pub fn shown(&self) -> &Tab {
        &self.tabs[self.active]
    }

    pub fn active(&mut self) -> &mut Tab {
        &mut self.tabs[self.active]
    }

    pub fn show(&mut self, id: &TextId) -> Option<&mut Tab> {
        self.active = self.position(id)?;
        Some(self.active())
    }

    pub fn show_next(&mut self) {
        self.active = (self.active + 1) % self.tabs.len();
    }

    /// Undo applies to the text that has the focus, or else to the one that was edited last.
    pub fn undo_target(&mut self) -> &mut Tab {
        let last_edited = self.last_edited.as_ref().and_then(|id| self.position(id));
        match last_edited {
            Some(index) if !self.active().has_focus => &mut self.tabs[index],
            _ => self.active(),
        }
    }

    /// Whether any text has changed since this was last asked, whoever changed it.
    pub fn take_change(&mut self) -> bool {
        let before = self.change_count;
        for tab in &mut self.tabs {
            if !tab.take_change() {
                continue;
            }
            self.change_count += 1;
            if tab.document.is_edited() {
                self.last_edited = Some(tab.document.id.clone());
            }
        }
        self.change_count != before
    }

    /// Takes in files as they are on disk. Those among `sources` get a tab if they have none.
    pub fn take_files(&mut self, files: Vec<FileContents>, sources: &[PathBuf]) {
        for contents in files {
            match self.document_mut(&TextId::File(contents.path.clone())) {
                Some(document) => document.take_contents(contents),
                None if sources.contains(&contents.path) => self.add(Document::of_file(contents)),
                None => {}
            }
        }
        if !self.has_shown_a_source && self.last_edited.is_none() {
            self.show_longest(sources);
        }
    }

    /// The longest source is the one with the work in it.
    fn show_longest(&mut self, sources: &[PathBuf]) {
        let open = sources
            .iter()
            .filter_map(|path| self.position(&TextId::File(path.clone())));
        if let Some(longest) = open.max_by_key(|&index| self.tabs[index].document.line_count()) {
            self.active = longest;
            self.has_shown_a_source = true;
        }
    }

    /// Closes the other files, unless they are edited or shown.
    pub fn close_unused(&mut self, used: &[&Path]) {
        let shown = self.active().document.id.clone();
        self.tabs.retain(|Tab { document, .. }| {
            let is_used = document.id.path().is_some_and(|path| used.contains(&path));
            is_used || document.is_edited() || document.id == self.project || document.id == shown
        });
        self.show(&shown);
    }

    /// Shows the project that the engine generated for a bare source. This is no edit, so it
    /// causes no reload, and a text that the user has edited stays as it is.
    pub fn show_generated_project(&mut self, text: &str) {
        let Some(index) = self.position(&TextId::GeneratedProject) else {
            return self.add(Document::generated_project(text));
        };
        let shown = &self.tabs[index].document;
        if !shown.is_edited() && shown.text() != text {
            self.tabs[index] = Tab::new(Document::generated_project(text));
        }
    }
}
