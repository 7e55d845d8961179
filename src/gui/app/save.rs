//! Saving the edited texts, and saving a project into a folder of its own.

use super::App;
use crate::engine::{self, SaveOutcome, Setup, Target, presets};
use crate::gui::disk::{AfterSave, DiskEvent};
use crate::gui::opening::{Destination, OpenedProject};
use crate::gui::prompt::{PromptAnswer, PromptPurpose};
use crate::gui::state::{Notice, Workspace};
use crate::model::{Result, TextId};
use crate::ops::guard::WriteGuard;
use crate::plan;
use std::path::Path;

/// A preset's files and a generated project have no place on disk until the user names a folder.
fn needs_folder(workspace: &Workspace) -> bool {
    let mut edited = workspace.tabs.edited();
    engine::is_builtin(workspace.setup.target.file())
        || edited.any(|document| document.own_file().is_none())
}

/// Writes the project, and reads it back with the same overrides.
fn write_project_folder(old: &Setup, text: &str, folder: &Path) -> Result<OpenedProject> {
    // A project with a mistake in it can still be saved.
    let (text, flags_left) = match old.target.parse(text) {
        Ok(project) => plan::write_build_flags(text, &project, &old.build)?,
        Err(_) => (text.into(), old.build.clone()),
    };
    WriteGuard::create_files(presets::files_for(old, &text, folder)?)?;
    let mut setup = Setup::new(Target::find(folder)?).with(&old.set);
    setup.build = flags_left;
    setup.skip_checks = old.skip_checks;
    OpenedProject::read_users_own(setup)
}

impl App {
    pub(super) fn save(&mut self, then: AfterSave) {
        self.save_except(None, then);
    }

    /// The old project file stays as it was: its edits go into the new one.
    pub(super) fn save_sources_then_project(&mut self, answer: PromptAnswer) {
        let project = self
            .state
            .workspace
            .as_ref()
            .map(|open| open.setup.target.project_id());
        self.save_except(project, AfterSave::WriteProjectFolder(answer));
    }

    fn save_except(&mut self, skipped: Option<TextId>, then: AfterSave) {
        let Some(workspace) = &mut self.state.workspace else {
            return;
        };
        let mut requests = Vec::new();
        for document in workspace.tabs.documents_mut() {
            if document.is_edited()
                && skipped.as_ref() != Some(&document.id)
                && let Some(request) = document.begin_save()
            {
                requests.push((document.id.clone(), request));
            }
        }
        self.disk.run_for_project(|| {
            let results = requests
                .into_iter()
                .map(|(id, request)| (id, request.write()));
            Ok(DiskEvent::Saved(results.collect(), then))
        });
    }

    pub(super) fn finish_save(
        &mut self,
        results: Vec<(TextId, Result<SaveOutcome>)>,
        then: AfterSave,
    ) -> Result<()> {
        let Some(workspace) = &mut self.state.workspace else {
            return Ok(());
        };
        let mut saved = Ok(());
        for (id, result) in results {
            if let Some(document) = workspace.tabs.document_mut(&id)
                && let Err(error) = document.finish_save(result)
            {
                workspace.tabs.show(&id);
                saved = Err(error);
            }
        }
        let needs_folder = needs_folder(workspace);
        self.back_up();
        self.remember_visit();
        saved?;
        match then {
            AfterSave::WriteProjectFolder(answer) => self.start_writing_project_folder(answer)?,
            AfterSave::SaySo | AfterSave::Leave(_) if needs_folder => {
                self.ask(PromptPurpose::SaveAs)?
            }
            AfterSave::SaySo => self.state.notice = Some(Notice::Done("Saved".into())),
            AfterSave::Leave(destination) => self.leave(destination),
        }
        Ok(())
    }

    fn start_writing_project_folder(&mut self, answer: PromptAnswer) -> Result<()> {
        self.notice_edits();
        let Some(workspace) = &self.state.workspace else {
            return Ok(());
        };
        let setup = workspace.snapshot();
        let text = workspace.project_text()?.to_owned();
        let change_count = workspace.tabs.change_count;
        self.answer_on_disk(answer, move |folder| {
            let project = write_project_folder(&setup, &text, &folder)?.into();
            Ok(DiskEvent::SavedAs {
                project,
                change_count,
            })
        });
        Ok(())
    }

    pub(super) fn finish_save_as(&mut self, project: Box<OpenedProject>, change_count: u64) {
        self.notice_edits();
        let Some(workspace) = &self.state.workspace else {
            return;
        };
        let old_project = workspace.setup.target.project_id();
        let has_unsaved_source = workspace
            .tabs
            .edited()
            .any(|document| document.own_file().is_some() && document.id != old_project);
        let holds_every_edit = workspace.tabs.change_count == change_count && !has_unsaved_source;
        if holds_every_edit {
            self.install_project(*project);
        } else {
            self.leave(Destination::Project(project));
        }
    }
}
