//! Opening a project, and leaving one.

use super::App;
use crate::data::FileFormat;
use crate::engine::recovery::AbandonedBackup;
use crate::engine::{self, Document, Setup, Target};
use crate::gui::dialogs::Dialog;
use crate::gui::disk::DiskEvent;
use crate::gui::opening::{Destination, OpenedProject, read_all};
use crate::gui::panels::{DevicePanel, Panel};
use crate::gui::prompt::PromptPurpose;
use crate::gui::settings::SettingChange;
use crate::gui::state::Workspace;
use crate::model::{Error, Result};
use eframe::egui::ViewportCommand;
use std::path::PathBuf;

impl App {
    pub(super) fn open(&self, path: PathBuf) {
        self.disk.run(move || {
            let setup = Setup::new(Target::find(&path)?);
            Ok(DiskEvent::Opened(OpenedProject::read(setup)?.into()))
        });
    }

    pub(super) fn take_dropped_file(&mut self, path: PathBuf) -> Result<()> {
        if FileFormat::of(&path).is_none() {
            self.open(path);
        } else if self.state.workspace.is_some() {
            self.ask_with(PromptPurpose::AddData, &path);
        } else {
            return Err(Error::input("data needs a project to go into")
                .help("open a preset or a project first"));
        }
        Ok(())
    }

    pub(super) fn restore(&self, backup: AbandonedBackup) {
        self.disk
            .run(|| Ok(DiskEvent::Opened(OpenedProject::restore(backup)?.into())));
    }

    pub(super) fn discard_backup(&self, backup: AbandonedBackup) {
        self.disk.run(|| {
            backup.discard();
            Ok(DiskEvent::Nothing)
        });
    }

    /// Asks first if edits would be lost.
    pub(super) fn leave(&mut self, destination: Destination) {
        let workspace = self.state.workspace.as_ref();
        let is_saving =
            workspace.is_some_and(|open| open.tabs.documents().any(Document::is_being_saved));
        if is_saving {
            self.disk.run(|| Ok(DiskEvent::ReadyToLeave(destination)));
        } else if self.state.has_unsaved_edits() {
            self.screen.dialog = Some(Dialog::UnsavedEdits(destination));
        } else {
            self.go_to(destination);
        }
    }

    pub(super) fn go_to(&mut self, destination: Destination) {
        match destination {
            Destination::StartPage => self.close_project(),
            Destination::Project(project) => self.install_project(*project),
            Destination::Quit => {
                self.state.is_quitting = true;
                self.ctx.send_viewport_cmd(ViewportCommand::Close);
            }
        }
    }

    fn close_project(&mut self) {
        self.remember_visit();

        self.live.close_project();
        self.disk.forget_project();
        self.disk.back_up(None, None);
        self.screen.views.forget_project();
        if let Some(mut workspace) = self.state.workspace.take() {
            workspace.debug.end_worker();
        }
        self.state.task = None;
        self.state.notice = None;
    }

    pub(super) fn install_project(&mut self, project: OpenedProject) {
        self.close_project();
        let file = project.setup.target.file().to_owned();
        tracing::info!(file = %file.display(), "opening");
        let is_builtin = engine::is_builtin(&file);
        let is_trusted = is_builtin || self.state.settings.trusted.contains(&project.real_folder);
        let workspace = Workspace::new(
            project.setup,
            project.documents,
            project.real_folder,
            is_trusted,
        );
        self.disk.back_up(workspace.backup(), project.backup);
        // The files may have been saved since they were read, while the user was being asked.
        let paths = workspace.tabs.paths();
        self.disk
            .run_for_project(move || Ok(DiskEvent::FilesRead(read_all(&paths))));
        self.state.workspace = Some(workspace);
        self.start_revisit();

        let has_device_problem = self.state.devices.problem.is_some();
        self.screen.start_project();
        if has_device_problem {
            self.screen.panels.bring_forward(DevicePanel::ID);
        }
        if !is_builtin && let Ok(file) = std::path::absolute(file) {
            self.change_setting(SettingChange::AddRecent(file));
        }
        if project.is_users_own && !is_trusted {
            self.trust();
        }
    }

    pub(super) fn trust(&mut self) {
        if let Some(workspace) = &mut self.state.workspace {
            workspace.is_trusted = true;
            let folder = workspace.real_folder.clone();
            self.change_setting(SettingChange::TrustFolder(folder));
        }
    }
}
