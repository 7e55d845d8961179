//! Taking what the engine, the disk and background tasks report into the state.

use super::{App, revisit};
use crate::engine::live::{LiveEvent, LiveRequest, LoadChange};
use crate::engine::preview::RouteStatus;
use crate::engine::{DeviceRef, Draft, FileContents, Prepared};
use crate::gui::command::EditorCommand;
use crate::gui::dialogs::Dialog;
use crate::gui::disk::DiskEvent;
use crate::gui::opening::{Destination, read_all};
use crate::gui::panels::{OutputPanel, Panel, ProblemsPanel};
use crate::gui::state::{CodeState, Review, Timer};
use crate::model::{Error, ErrorKind, Result};

use std::sync::Arc;

impl App {
    pub(super) fn fold_events(&mut self) {
        if let Some(outcome) = self.state.devices.poll_scan(&self.state.settings) {
            self.finish_scan(outcome);
        }
        self.fold_engine_update();
        while let Some(event) = self.disk.next_event() {
            if let Err(error) = self.fold_disk_event(event) {
                self.report(error);
            }
        }
        self.poll_task();
        self.poll_verdict();
        self.poll_code();
        self.poll_whole_build();
        if let Some(error) = self.graphics_errors.try_iter().last() {
            self.report(error);
        }
    }

    fn fold_engine_update(&mut self) {
        let update = self.live.take_update();
        self.state.engine = update.status;
        for event in update.events {
            self.fold_engine_event(event);
        }
        if let Some(workspace) = &mut self.state.workspace {
            workspace.run.printed.append(&update.printed);
            if let Some(progress) = update.progress {
                if let Some(probe) = &mut workspace.debug.probe {
                    probe.result = progress.probe.as_deref().cloned();
                }
                workspace.take_progress(progress);
            }
            self.screen.views.take_answers(update.answers);
        }
    }

    fn fold_engine_event(&mut self, event: LiveEvent) {
        match event {
            LiveEvent::DeviceOpened(device, route) => self.take_opened_device(*device, route),
            LiveEvent::Drafted(draft) => self.take_draft(*draft),
            LiveEvent::Loaded(prepared, change) => self.take_loaded(prepared, change),
            LiveEvent::Failed(error) => self.take_failure(error),
            LiveEvent::FilesChanged => self.read_changed_files(),
            LiveEvent::ProbeChecked { line, problem } => self.take_probe_check(line, problem),
            LiveEvent::ProbeEnded(cause) => {
                self.end_probe();
                self.report(cause);
            }
            LiveEvent::Saved(path) => self.report_saved(&path),
            LiveEvent::Warning(error) => self.report(error),
        }
    }

    fn fold_disk_event(&mut self, event: DiskEvent) -> Result<()> {
        match event {
            DiskEvent::Nothing => {}
            DiskEvent::Failed(error) => return Err(error),
            DiskEvent::Wrote(path) => self.report_saved(&path),

            DiskEvent::Opened(project) => self.leave(Destination::Project(project)),
            DiskEvent::ReadyToLeave(destination) => self.leave(destination),
            DiskEvent::FilesRead(files) => self.take_files(files),
            DiskEvent::ChangedFilesRead(files) => self.take_changed_files(files),
            DiskEvent::Saved(results, then) => self.finish_save(results, then)?,
            DiskEvent::SavedAs {
                project,
                change_count,
            } => self.finish_save_as(project, change_count),

            DiskEvent::FileExists(path) => {
                if let Some(Dialog::Prompt(prompt)) = &mut self.screen.dialog {
                    prompt.existing = Some(path);
                }
            }
            DiskEvent::AnswerRefused(answer, error) => self.ask_again(answer, error),
            DiskEvent::FolderIsFree(answer) => self.save_sources_then_project(answer),
            DiskEvent::MaySaveResource { resource, path } => {
                self.live.send(LiveRequest::Save { resource, path })
            }
            DiskEvent::MayRecord(recording) => self.start_recording(recording)?,
            DiskEvent::DataChosen {
                edits,
                new_resource,
            } => self.add_data(edits, new_resource)?,

            DiskEvent::DefinitionFound(place) => self.apply_to_editor(EditorCommand::GoTo(place)),
            DiskEvent::ReferencesFound(references) => self.show_references(references),
            DiskEvent::MayRename { files, new_name } => self.finish_rename(&files, &new_name)?,

            DiskEvent::PeakRead(device, peak) => {
                if self.state.devices.is_current(&device) {
                    self.state.devices.peak = peak;
                }
            }
            DiskEvent::Reviewed(reviews) => self.take_reviews(&reviews),
            DiskEvent::SanitizerReportHolds(report) => self.show_sanitizer_report(report),
        }
        Ok(())
    }

    /// An open device knows more of itself than the scan did.
    fn take_opened_device(&mut self, device: DeviceRef, route: RouteStatus) {
        let devices = &mut self.state.devices;
        let name = device.name();
        if devices.is_current(&device) {
            devices.current = Some(device);
            devices.route = Some(route);
            let code = self
                .state
                .workspace
                .as_mut()
                .map(|workspace| &mut workspace.code);
            let is_for_another = |code: &&mut CodeState| {
                code.chip.is_none()
                    && code
                        .present
                        .as_ref()
                        .is_none_or(|report| report.target != name)
            };
            if let Some(code) = code.filter(is_for_another) {
                code.forget();
            }
        }
    }

    fn take_draft(&mut self, draft: Draft) {
        let Some(workspace) = &mut self.state.workspace else {
            return;
        };
        let paths = workspace.take_draft(draft);
        revisit::restore_sliders(workspace);
        workspace.mark_inactive_lines();

        if !paths.is_empty() {
            self.disk
                .run_for_project(move || Ok(DiskEvent::FilesRead(read_all(&paths))));
        }
    }

    fn take_loaded(&mut self, prepared: Arc<Prepared>, change: LoadChange) {
        if change.is_new_program() {
            self.screen.views.program_changed();
        }
        if let Some(workspace) = &mut self.state.workspace {
            workspace.take_loaded(prepared, change);
        }
    }

    fn take_failure(&mut self, error: Error) {
        let Some(workspace) = &mut self.state.workspace else {
            return self.report(error);
        };
        // Build errors come and go while typing, and the editor marks them.
        let panels = &mut self.screen.panels;
        if error.kind != ErrorKind::Build || panels.active() == OutputPanel::ID {
            panels.bring_forward(ProblemsPanel::ID);
        }
        workspace.take_failure(error);
    }

    fn read_changed_files(&self) {
        if let Some(workspace) = &self.state.workspace {
            let paths = workspace.tabs.paths();
            self.disk
                .run_for_project(move || Ok(DiskEvent::ChangedFilesRead(read_all(&paths))));
        }
    }

    fn take_files(&mut self, files: Vec<FileContents>) {
        if let Some(workspace) = &mut self.state.workspace {
            workspace.tabs.take_files(files, &workspace.draft.sources);
            revisit::restore_cursor(workspace);
            workspace.mark_inactive_lines();
        }
    }

    fn take_changed_files(&mut self, files: Vec<FileContents>) {
        self.take_files(files);
        if let Some(workspace) = &mut self.state.workspace {
            workspace.reload_timer = Timer::now();
            // The file may hold a check's expected values, which change nothing that is loaded.
            workspace.results.request_verdict();
        }
    }

    fn take_reviews(&mut self, reviews: &[Review]) {
        let Some(workspace) = &mut self.state.workspace else {
            return;
        };
        let was_stale = workspace.results.has_stale_comparison();
        workspace.results.take_reviews(reviews);
        if workspace.results.has_stale_comparison() && !was_stale {
            self.screen.views.end_pair();
        }
    }
}
