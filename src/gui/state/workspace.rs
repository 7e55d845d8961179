//! The open project: its texts, and what is known of them.

use super::code::CodeState;
use super::debug::DebugState;
use super::results::Results;
use super::run::{PassPictures, RunState};
use super::tabs::Tabs;
use super::timer::Timer;
use super::whole_build::WholeBuild;
use crate::engine::live::LoadChange;
use crate::engine::recovery::Backup;
use crate::engine::{Document, Draft, Prepared, Programs, Setup, Target, override_survives};
use crate::gui::revisit::LastVisit;
use crate::model::{Error, ErrorKind, Override, Place, Result, Signature, TextId};
use crate::ops::timing::PassTiming;
use crate::plan::{self, FollowedProject, LaunchFlags};
use crate::project::Project;
use crate::project::edit::Editor;
use crate::protocol::Progress;
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// Every use of one name, as the texts were when the user asked.
pub struct References {
    pub name: String,
    pub places: Vec<Place>,
}

pub struct Workspace {
    /// The target with its flags and overrides. `snapshot` adds the unsaved text.
    pub setup: Setup,
    /// The overrides that it was opened with, which hold for this visit alone.
    pub set_by_flags: Vec<Override>,
    /// What of the last visit has not been put back yet.
    pub to_restore: LastVisit,
    pub real_folder: PathBuf,

    pub is_trusted: bool,
    pub tabs: Tabs,
    /// The latest of each part that a load got to, so that a half-typed edit empties no panel.
    pub draft: Draft,
    /// The project's text, for the sidebar to read values from.
    pub fields: Option<Editor>,
    /// What would fit the passes to the kernels again, while they do not load.
    pub offered_changes: Vec<String>,
    pub run: RunState,
    pub references: Option<References>,
    /// By the name of their pass. They outlast a reload, so that they do not flicker.
    pub thumbnails: HashMap<String, PassPictures>,
    pub unused_params: Vec<String>,
    /// Those of the last build that worked, and of an earlier one for any that it left out.
    kernels: Vec<Signature>,
    pub whole_build: WholeBuild,

    pub results: Results,
    pub debug: DebugState,
    pub code: CodeState,
    pub reload_timer: Timer,
    pub backup_timer: Timer,
    /// How often the user has asked for the next problem.
    pub problems_visited: usize,
}

impl Workspace {
    pub fn new(
        mut setup: Setup,
        documents: Vec<Document>,
        real_folder: PathBuf,
        is_trusted: bool,
    ) -> Self {
        setup.launch.invent = true;
        Self {
            tabs: Tabs::new(setup.target.project_id(), documents),
            set_by_flags: setup.set.clone(),
            to_restore: LastVisit::default(),
            setup,
            real_folder,
            is_trusted,
            draft: Draft::default(),
            fields: None,
            offered_changes: Vec::new(),
            run: RunState::default(),
            references: None,
            thumbnails: HashMap::new(),
            unused_params: Vec::new(),
            kernels: Vec::new(),
            whole_build: WholeBuild::default(),
            results: Results::default(),
            debug: DebugState::default(),
            code: CodeState::default(),
            reload_timer: Timer::now(),
            backup_timer: Timer::default(),
            problems_visited: 0,
        }
    }

    pub fn title(&self) -> String {
        if let Some(title) = self.project().and_then(|project| project.title.clone()) {
            return title;
        }
        let file = self.setup.target.file();
        let named_after = if file.ends_with(Target::PROJECT_FILE) {
            &self.real_folder
        } else {
            file
        };
        named_after
            .file_name()
            .unwrap_or_default()
            .to_string_lossy()
            .into()
    }

    pub fn project(&self) -> Option<&Project> {
        self.draft.project.as_deref()
    }

    pub fn kernels(&self) -> &[Signature] {
        &self.kernels
    }

    /// The latest that still hold: from Time, or else from the verdict on the last edit.
    pub fn pass_times(&self, device: &str) -> &[PassTiming] {
        let timed = self
            .results
            .timing
            .as_ref()
            .filter(|timed| !timed.basis.is_stale);
        let judged = self.results.judged_version().map(|version| &version.timing);
        let timing = timed.map(|timed| &timed.report.timing).or(judged);
        let on_device = timing.filter(|timing| timing.device == device);
        on_device.map_or(&[], |timing| &timing.passes)
    }

    pub fn snapshot(&self) -> Setup {
        let mut setup = self.setup.clone();
        let edited = self.tabs.edited();
        setup.unsaved = edited
            .map(|document| (document.id.clone(), document.text().into()))
            .collect();
        setup
    }

    /// A snapshot for the engine, which may meet a value that was typed over an override.
    pub fn snapshot_to_load(&self) -> Setup {
        let mut setup = self.snapshot();
        setup.set_against = self
            .draft
            .project
            .clone()
            .filter(|project| !project.passes.is_empty());
        setup
    }

    pub fn backup(&self) -> Option<Backup> {
        Backup::of(self.setup.target.file(), self.tabs.edited())
    }
}

/// What the engine reports.
impl Workspace {
    /// Gives the files to read: a file is watched only from the load that first uses it.
    pub fn take_draft(&mut self, new: Draft) -> Vec<PathBuf> {
        let has_new_files = self.draft.text.is_none() || new.sources != self.draft.sources;
        let has_new_text = new.text != self.draft.text;
        if self.setup.target.is_bare_source() {
            self.show_generated_project(&new);
        }
        if let Some(programs) = &new.programs {
            self.take_kernels(programs);
            self.whole_build.follow(programs);
            // A version can be restored only into texts that are open.
            let versions = self.results.history.versions.iter();
            let in_history = versions
                .flat_map(|version| &version.texts)
                .filter_map(|(id, _)| id.path());
            let used: Vec<&Path> = new
                .sources
                .iter()
                .map(PathBuf::as_path)
                .chain(in_history)
                .collect();
            self.tabs.close_unused(&used);
        }
        self.drop_outdated_overrides(&new);
        self.merge_draft(new);
        if has_new_text {
            self.read_fields();
        }
        let mut paths = Vec::new();
        if has_new_files {
            paths.extend(self.tabs.paths());
            paths.retain(|path| !self.draft.sources.contains(path));
            paths.extend(self.draft.sources.iter().cloned());
        }
        paths
    }

    pub fn take_kernels(&mut self, programs: &Programs) {
        self.kernels.retain(|kernel| {
            programs
                .get(&kernel.program)
                .left_out
                .contains(&kernel.name)
        });
        self.kernels.splice(..0, programs.kernels().cloned());
    }

    pub fn take_progress(&mut self, mut progress: Progress) {
        if let Some(prepared) = &self.run.prepared {
            let pictures = progress.thumbnails.drain(..);
            self.thumbnails
                .extend(pictures.filter_map(|taken| PassPictures::named(taken, prepared.plan())));
        }
        self.run.take_progress(progress);
    }

    /// While the kernel does not build, the engine has only a stub, which replaces nothing.
    fn show_generated_project(&mut self, new: &Draft) {
        let is_complete = new
            .project
            .as_ref()
            .is_some_and(|project| !project.passes.is_empty());
        let has_tab = self.tabs.document(&TextId::GeneratedProject).is_some();
        if let Some(text) = &new.text
            && (is_complete || !has_tab)
        {
            self.tabs.show_generated_project(text);
        }
    }

    fn drop_outdated_overrides(&mut self, new: &Draft) {
        let (Some(old), Some(new)) = (&self.draft.project, &new.project) else {
            return;
        };
        let count = self.setup.set.len();
        self.setup
            .set
            .retain(|given| old.passes.is_empty() || override_survives(given, old, new));
        if self.setup.set.len() < count {
            self.reload_timer = Timer::now();
        }
    }

    fn merge_draft(&mut self, new: Draft) {
        let draft = &mut self.draft;
        let is_stub = self.setup.target.is_bare_source() && new.programs.is_none();
        if draft.project.is_none() || new.params.is_some() && !is_stub {
            draft.project = new.project;
            draft.params = new.params;
        }
        if !new.sources.is_empty() {
            draft.sources = new.sources;
        }
        draft.programs = new.programs.or(draft.programs.take());
        draft.flagged = new.flagged.or(draft.flagged.take());
        draft.text = new.text;
        draft.touched = new.touched;
    }

    fn read_fields(&mut self) {
        // For a bare source that does not build, the tab has more than the draft's stub.
        let generated = self.tabs.document(&TextId::GeneratedProject);
        let text = generated
            .map(|document| document.text())
            .or(self.draft.text.as_deref());
        self.fields = text.and_then(|text| Editor::new(text).ok());
    }

    /// They are those that every program with the file leaves out. A text that has changed since keeps its marks.
    pub fn mark_inactive_lines(&mut self) {
        for tab in self.tabs.for_editor().0 {
            let programs = self.draft.programs.iter().flat_map(Programs::iter);
            let in_each = programs.filter_map(|program| {
                let file = tab.document.index_among(&program.bundle.files)?;
                let own = program
                    .syntax
                    .inactive
                    .iter()
                    .filter(|inactive| inactive.file as usize == file);
                Some(Vec::from_iter(own.map(|inactive| inactive.lines.clone())))
            });
            let in_all = in_each.reduce(|mut common, more| {
                common.retain(|lines| more.contains(lines));
                common
            });
            if let Some(lines) = in_all {
                tab.set_inactive_lines(lines.into_iter());
            }
        }
    }

    pub fn take_loaded(&mut self, prepared: Arc<Prepared>, change: LoadChange) {
        if change != LoadChange::Nothing || self.run.error.is_some() {
            self.run = RunState::default();
            self.results.sanitized = None;
            self.results.request_verdict();
            self.debug.program_changed();
        }
        self.offered_changes.clear();
        self.code.follow(&prepared);
        self.unused_params = plan::unused_params(&prepared.text, &prepared.project, &self.kernels);
        self.run.prepared = Some(prepared);
    }

    pub fn take_failure(&mut self, error: Error) {
        self.results.drop_verdict();
        self.code.follow_failure();
        if error.kind == ErrorKind::Build {
            self.whole_build = WholeBuild::default();
        }
        self.offered_changes = match error.kind {
            ErrorKind::Input => self
                .followed_project()
                .map_or(Vec::new(), |followed| followed.changes),
            _ => Vec::new(),
        };

        self.run.error = Some(error);
    }
}

/// The project's text.
impl Workspace {
    /// Whether flags such as `--global` override a project file.
    pub fn has_launch_flags(&self) -> bool {
        !self.setup.target.is_bare_source() && !self.setup.launch.is_empty()
    }

    fn project_document(&self) -> Result<&Document> {
        let document = self.tabs.document(&self.setup.target.project_id());
        document
            .ok_or_else(|| Error::input("the project has not loaded").help("try again once it has"))
    }

    /// The present text with the launch flags written into it, once a load has worked that out.
    fn flagged_text(&self) -> Option<&str> {
        let flagged = self
            .draft
            .flagged
            .as_ref()
            .filter(|_| self.has_launch_flags())?;
        let is_current = self.project_document().ok()?.text() == &*flagged.before;
        is_current.then_some(&flagged.after)
    }

    /// The project as it runs.
    pub fn project_text(&self) -> Result<&str> {
        Ok(self
            .flagged_text()
            .unwrap_or(self.project_document()?.text()))
    }

    pub fn followed_project(&self) -> Result<FollowedProject> {
        let text = self.project_text()?;
        plan::follow_kernels(text, &self.setup.target.parse(text)?, self.kernels())
    }

    /// Replaces what `project_text` gave, as one step that can be undone. Launch flags would
    /// override the change, so they end here: the text has them written in.
    pub fn set_project_text(&mut self, text: &str) -> Result<()> {
        if self.has_launch_flags() {
            if self.flagged_text().is_none() {
                return Err(
                    Error::input("flags from the command line would override this change")
                        .help("try again once the project loads, or open it without them"),
                );
            }
            self.setup.launch = LaunchFlags {
                invent: true,
                ..LaunchFlags::default()
            };
        }
        if let Some(document) = self.tabs.document_mut(&self.setup.target.project_id()) {
            document.set_text(text);
        }
        self.fields = Editor::new(text).ok();
        self.reload_timer = Timer::now();
        Ok(())
    }
}
