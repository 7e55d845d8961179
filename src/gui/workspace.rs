//! The open project: its files, and what the engine last said of them.

use super::editor::Tab;
use super::tasks::Results;
use crate::engine::recovery::Unsaved;
use crate::engine::{self, Document, Draft, Prepared, Setup};
use crate::model::{Diagnostic, Error, ErrorKind, Place, Result, Severity};
use crate::plan::LaunchFlags;
use crate::project::edit::Editor;
use crate::protocol::{Overrun, Progress};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

pub struct Workspace {
    pub setup: Setup,
    pub tabs: Vec<Tab>,
    pub active: usize,
    pub draft: Draft,
    /// The project's text, ready for the panels to read values from.
    pub fields: Option<Editor>,
    pub prepared: Option<Arc<Prepared>>,
    pub error: Option<Error>,
    pub progress: Option<Progress>,
    pub overruns: Vec<Diagnostic>,
    pub printed: Vec<String>,
    pub results: Results,
    pub is_trusted: bool,
    pub wants_play: bool,
    pub reload_at: Option<Instant>,
    /// The file that undo applies to.
    pub last_edited: Option<PathBuf>,
    seen_revisions: u64,
}

impl Workspace {
    pub fn new(mut setup: Setup, is_trusted: bool) -> Result<Self> {
        setup.launch.invent = true;
        let tabs = vec![Tab::new(Document::open(setup.target.file().into())?)];
        let reload_at = Some(Instant::now());
        Ok(Self {
            setup,
            tabs,
            active: 0,
            draft: Draft::default(),
            fields: None,
            prepared: None,
            error: None,
            progress: None,
            overruns: Vec::new(),
            printed: Vec::new(),
            results: Results::default(),
            is_trusted,
            wants_play: false,
            reload_at,
            last_edited: None,
            seen_revisions: 0,
        })
    }

    pub fn title(&self) -> String {
        let file = self.setup.target.file();
        let name = if file.ends_with(engine::Target::PROJECT_FILE) {
            std::path::absolute(file)
                .ok()
                .and_then(|file| Some(file.parent()?.file_name()?.to_owned()))
        } else {
            None
        };
        self.draft
            .project
            .as_ref()
            .and_then(|project| project.title.clone())
            .unwrap_or_else(|| {
                name.as_deref()
                    .or(file.file_name())
                    .unwrap_or_default()
                    .to_string_lossy()
                    .into()
            })
    }

    fn position(&self, path: &Path) -> Option<usize> {
        self.tabs.iter().position(|tab| tab.document.path == path)
    }

    pub fn document(&mut self, path: &Path) -> Result<&mut Document> {
        let at = self.position(path).map_or_else(
            || Document::open(path.into()).map(|document| self.add(document)),
            Ok,
        )?;
        Ok(&mut self.tabs[at].document)
    }

    /// The project's tab stays last.
    fn add(&mut self, document: Document) -> usize {
        let at = self
            .position(&self.setup.target.project)
            .unwrap_or(self.tabs.len());
        self.active += usize::from(self.active >= at && at < self.tabs.len());
        self.tabs.insert(at, Tab::new(document));
        at
    }

    pub fn edited(&self) -> impl Iterator<Item = &Document> {
        self.tabs
            .iter()
            .map(|tab| &tab.document)
            .filter(|document| document.is_edited())
    }

    /// Whether a document has no file of its own to be saved to.
    pub fn is_homeless(&self, document: &Document) -> bool {
        engine::is_builtin(&document.path)
            || self.setup.target.bare_source.is_some() && document.path == self.setup.target.project
    }

    /// Whether any text has changed since this was last asked.
    pub fn take_change(&mut self) -> bool {
        let revisions = self.tabs.iter().map(|tab| tab.document.revision).sum();
        std::mem::replace(&mut self.seen_revisions, revisions) != revisions
    }

    pub fn snapshot(&self) -> Setup {
        let mut setup = self.setup.clone();
        setup.unsaved = self
            .edited()
            .map(|document| {
                (
                    crate::model::TextId::File(document.path.clone()),
                    document.text().into(),
                )
            })
            .collect();
        setup
    }

    pub fn unsaved(&self) -> Option<Unsaved> {
        let anchored = |path: &Path| {
            if engine::is_builtin(path) {
                path.into()
            } else {
                std::path::absolute(path).unwrap_or(path.into())
            }
        };
        let texts: Vec<_> = self
            .edited()
            .map(|document| (anchored(&document.path), document.text().into()))
            .collect();
        let bases = self.edited().map(Document::base).collect();
        (!texts.is_empty()).then(|| Unsaved {
            format: 1,
            target: anchored(self.setup.target.file()),
            texts,
            bases,
        })
    }

    fn has_launch_flags(&self) -> bool {
        self.setup.target.bare_source.is_none() && !self.setup.launch.is_empty()
    }

    /// The present text with the launch flags written into it, once a load has worked that out.
    fn flagged_text(&self) -> Option<&str> {
        let ([given, flagged], at) = (
            self.draft.flagged.as_ref()?,
            self.position(&self.setup.target.project)?,
        );
        (self.has_launch_flags() && self.tabs[at].document.text() == &**given).then_some(flagged)
    }

    /// The project as it runs.
    pub fn project_text(&mut self) -> Result<String> {
        let text = self
            .document(&self.setup.target.project.clone())?
            .text()
            .to_owned();
        Ok(self.flagged_text().map_or(text, Into::into))
    }

    /// Takes in what other programs have written.
    pub fn refresh(&mut self) {
        for tab in &mut self.tabs {
            tab.document.refresh();
        }
    }

    /// Changes the project file's text, as one step that can be undone. Launch flags would override the change, so
    /// they are written in with it.
    pub fn rewrite(&mut self, change: impl FnOnce(&str) -> Result<String>) -> Result<()> {
        if self.has_launch_flags() && self.flagged_text().is_none() {
            return Err(
                Error::input("flags from the command line would override this change")
                    .help("try again once the project loads, or open it without them"),
            );
        }
        let (path, text) = (
            self.setup.target.project.clone(),
            change(&self.project_text()?)?,
        );
        let document = self.document(&path)?;
        document.set_text(&text);
        self.fields = Editor::new(document.text()).ok();
        if self.has_launch_flags() {
            self.setup.launch = LaunchFlags {
                invent: true,
                ..LaunchFlags::default()
            };
        }
        (self.last_edited, self.reload_at) = (Some(path), Some(Instant::now()));
        Ok(())
    }

    pub fn take_draft(&mut self, mut draft: Draft) {
        let project = self.setup.target.project.clone();
        if let Some(text) = draft
            .text
            .as_ref()
            .filter(|_| self.setup.target.bare_source.is_some())
        {
            // A bare source's project follows the kernel until the user edits it.
            let is_guessed = draft
                .project
                .as_ref()
                .is_some_and(|project| !project.passes.is_empty());
            match self.position(&project) {
                Some(at)
                    if self.tabs[at].document.is_edited()
                        || self.tabs[at].document.text() == &**text
                        || !is_guessed => {}
                Some(at) => {
                    self.tabs[at] = Tab::new(Document::new(project.clone(), text.as_bytes().into()))
                }
                None => _ = self.add(Document::new(project.clone(), text.as_bytes().into())),
            }
        }
        // A file is watched only from the load that first reads it.
        if self.draft.text.is_none() || draft.sources != self.draft.sources {
            self.refresh();
        }
        let is_first = self.draft.sources.is_empty();
        let opened: Vec<bool> = draft
            .sources
            .iter()
            .map(|path| self.document(path).is_ok())
            .collect();
        if draft.compiled.is_some() {
            let active = self.tabs[self.active].document.path.clone();
            self.tabs.retain(|tab| {
                tab.document.is_edited()
                    || tab.document.path == project
                    || tab.document.path == active
                    || draft.sources.contains(&tab.document.path)
            });
            self.active = self.position(&active).unwrap_or(0);
        }
        if is_first && opened.contains(&true) && self.last_edited.is_none() {
            // The longest source is the one with the work in it.
            self.active = draft
                .sources
                .iter()
                .filter_map(|path| self.position(path))
                .max_by_key(|&at| self.tabs[at].document.line_count())
                .unwrap_or(0);
        }
        // A value typed into the file wins over where its slider was left.
        if let (Some(old), Some(new)) = (&self.draft.project, &draft.project) {
            let before = self.setup.set.len();
            let value = |project: &crate::project::Project, name: &str| {
                project
                    .param(name)
                    .and_then(|param| Some(param.source.as_ref().ok()?.value.clone()))
            };
            self.setup
                .set
                .retain(|crate::model::Override { name, .. }| {
                    new.passes.is_empty()
                        || value(old, name) == value(new, name) && value(new, name).is_some()
                });
            if self.setup.set.len() < before {
                self.reload_at = Some(Instant::now());
            }
        }
        if draft.text != self.draft.text {
            // For a bare source that does not build, the draft has only a stub.
            let guessed = self
                .position(&project)
                .filter(|_| self.setup.target.bare_source.is_some());
            let text = guessed
                .map(|at| self.tabs[at].document.text())
                .or(draft.text.as_deref());
            self.fields = text.and_then(|text| Editor::new(text).ok());
        }
        // The panels stay as they were while a half-typed edit does not build.
        let is_stub = self.setup.target.bare_source.is_some() && draft.compiled.is_none();
        if draft.params.is_none() || is_stub && self.draft.project.is_some() {
            (draft.project, draft.params) = (
                self.draft.project.take().or(draft.project),
                self.draft.params.take(),
            );
        }
        draft.compiled = draft.compiled.or(self.draft.compiled.take());
        draft.flagged = draft.flagged.or(self.draft.flagged.take());
        if draft.sources.is_empty() {
            draft.sources = std::mem::take(&mut self.draft.sources);
        }
        self.draft = draft;
    }

    pub fn take_progress(&mut self, progress: Progress) {
        let Some(prepared) = &self.prepared else {
            return;
        };
        let plan = prepared.plan();
        // News may be of the plan before this one.
        let is_of_plan = |overrun: &&Overrun| {
            usize::from(overrun.resource) < plan.resources.len()
                && overrun
                    .launches
                    .iter()
                    .all(|&at| usize::from(at) < plan.launches.len())
        };
        for found in progress
            .overruns
            .iter()
            .filter(is_of_plan)
            .map(|overrun| prepared.describe_overrun(overrun))
        {
            if !self.overruns.iter().any(|known| known.place == found.place) {
                self.overruns.push(found);
            }
        }
        self.progress = Some(progress);
    }

    pub fn take_printed(&mut self, text: &str) {
        const MOST_LINES: usize = 20_000;
        for piece in text.split_inclusive('\n') {
            match self
                .printed
                .last_mut()
                .filter(|last| !last.ends_with('\n') && last.len() < 400)
            {
                Some(last) => last.push_str(piece),
                None => self.printed.push(piece.into()),
            }
        }
        self.printed
            .drain(..self.printed.len().saturating_sub(MOST_LINES));
    }

    pub fn is_playing(&self) -> bool {
        self.wants_play
            && self
                .error
                .as_ref()
                .is_none_or(|error| error.kind == ErrorKind::Build)
    }

    pub fn problems(&self) -> Vec<Diagnostic> {
        let mut all = self
            .error
            .as_ref()
            .map(Error::diagnostics)
            .unwrap_or_default();
        all.extend(self.results.judge_error.iter().flat_map(Error::diagnostics));
        all.extend(self.overruns.iter().cloned());
        all.extend(
            self.results
                .verdict()
                .into_iter()
                .flat_map(|version| version.failed_checks.clone()),
        );
        for finding in self
            .results
            .sanitized
            .iter()
            .flat_map(|report| &report.findings)
        {
            if !all
                .iter()
                .any(|known| known.message == finding.diagnostic.message)
            {
                all.push(finding.diagnostic.clone());
            }
        }
        if let Some(prepared) = self.prepared.as_ref().filter(|_| self.error.is_none()) {
            all.extend(prepared.notes());
            all.extend(self.progress.iter().flat_map(Progress::warnings));
            all.extend((!prepared.guesses.is_empty()).then(|| {
                Diagnostic::new(
                    Severity::Note,
                    format!("guessed that {}", prepared.guesses.join("; ")),
                )
                .help("change any of it under Resources and Passes")
            }));
        }
        all.extend(self.has_launch_flags().then(|| {
            Diagnostic::new(
                Severity::Note,
                "flags from the command line override the project's text",
            )
            .help("a change under Resources or Passes writes them into it")
        }));
        all
    }

    pub fn go_to(&mut self, place: &Place) {
        if let Some(at) = self.position(Path::new(&place.file)) {
            self.active = at;
            self.tabs[at].go_to(place.line, place.column);
        }
    }
}
