//! Asking for a line of text, and acting on the answer.

use super::{App, add_data};
use crate::data::saved_file;
use crate::engine::{self, Setup, Target, presets};
use crate::gui::command::ProjectCommand;
use crate::gui::dialogs::{Dialog, PromptBox};
use crate::gui::disk::DiskEvent;
use crate::gui::opening::OpenedProject;
use crate::gui::prompt::{DataUse, PromptAnswer, PromptPurpose, ReportKind};
use crate::gui::state::Workspace;
use crate::gui::view::ShownData;
use crate::model::{Error, Result};
use crate::ops::export::export;
use crate::ops::guard::WriteGuard;
use crate::ops::record::GifRequest;
use crate::ops::report::Report;
use crate::project::ViewMode;
use crate::project::edit::Edit;
use std::path::{Path, PathBuf};
use std::sync::Arc;

const RECORDED_SECONDS: u64 = 4;

fn not_loaded() -> Error {
    Error::input("the project has not loaded").help("mend its errors first")
}

fn create_project(folder: &Path) -> Result<DiskEvent> {
    let (starter, text) = presets::setup(presets::STARTER)?;
    WriteGuard::create_files(presets::files_for(&starter, &text, folder)?)?;
    let setup = Setup::new(Target::find(folder)?);
    Ok(DiskEvent::Opened(
        OpenedProject::read_users_own(setup)?.into(),
    ))
}

/// Asking.
impl App {
    pub(super) fn ask(&mut self, purpose: PromptPurpose) -> Result<()> {
        if let PromptPurpose::Export(kind) = purpose {
            self.report_to_export(kind)?;
        }
        self.ask_with(purpose, &self.suggested_path(purpose));
        Ok(())
    }

    pub(super) fn ask_with(&mut self, purpose: PromptPurpose, suggestion: &Path) {
        let project = self.state.workspace.as_ref().and_then(Workspace::project);
        let answer = PromptAnswer {
            purpose,
            text: suggestion.to_string_lossy().into(),
            data_use: project.map_or(DataUse::NewByFormat, add_data::likely_use),
            may_replace: false,
        };
        self.ask_again(answer, None);
    }

    pub(super) fn ask_for_data(&mut self, data_use: DataUse, dropped: Option<PathBuf>) {
        let answer = PromptAnswer {
            purpose: PromptPurpose::AddData,
            text: dropped.iter().map(|file| file.to_string_lossy()).collect(),
            data_use,
            may_replace: false,
        };
        match dropped {
            Some(_) => self.take_answer(answer),
            None => self.ask_again(answer, None),
        }
    }

    /// The prompt comes back with what was typed, and why it did not work.
    pub(super) fn ask_again(&mut self, answer: PromptAnswer, error: Option<Error>) {
        let mut prompt = PromptBox::new(answer);
        prompt.error = error;
        self.screen.dialog = Some(Dialog::Prompt(prompt));
    }

    fn suggested_path(&self, purpose: PromptPurpose) -> PathBuf {
        let here = std::env::current_dir().unwrap_or_default();
        let workspace = self.state.workspace.as_ref();
        let target = workspace.map(|open| &open.setup.target);
        let on_disk = workspace.filter(|open| !engine::is_builtin(open.setup.target.file()));
        let folder = on_disk.map_or(&here, |open| &open.real_folder);
        let shown = self.screen.views.shown();
        let name = shown.as_ref().map_or("output", |shown| &shown.label);
        let is_picture = shown
            .as_ref()
            .is_some_and(|shown| shown.mode == ViewMode::Image);
        match purpose {
            PromptPurpose::NewProject => here.join("my-project"),
            PromptPurpose::SaveAs => match target {
                Some(Target::Project(file)) => here.join(file.file_stem().unwrap_or_default()),
                _ => folder.clone(),
            },
            PromptPurpose::SaveResource if is_picture => folder.join(format!("{name}.png")),
            PromptPurpose::SaveResource => folder.join(format!("{name}.npy")),
            PromptPurpose::Record => folder.join(format!("{name}.gif")),
            PromptPurpose::Export(ReportKind::Timing) => here.join("timing.json"),
            PromptPurpose::Export(ReportKind::Profile) => here.join("profile.csv"),
            PromptPurpose::Export(ReportKind::Comparison) => here.join("comparison.html"),
            PromptPurpose::Export(ReportKind::Tuning) => here.join("trials.csv"),
            PromptPurpose::ExportProgram(_) => here.join("exported"),
            PromptPurpose::Export(ReportKind::Sweep) => here.join("sweep.svg"),
            PromptPurpose::Rename => workspace
                .map_or("", |open| open.tabs.shown().name_at_cursor().0)
                .into(),
            PromptPurpose::Open
            | PromptPurpose::AddData
            | PromptPurpose::AddHost
            | PromptPurpose::Capture
            | PromptPurpose::GoToLine => PathBuf::new(),
        }
    }

    pub(super) fn look_for_file(&self, path: PathBuf) {
        self.disk.run(|| {
            Ok(if saved_file(&path).exists() {
                DiskEvent::FileExists(path)
            } else {
                DiskEvent::Nothing
            })
        });
    }
}

/// Answers.
impl App {
    pub(super) fn take_answer(&mut self, answer: PromptAnswer) {
        if let Err(error) = self.act_on(answer.clone()) {
            self.ask_again(answer, Some(error));
        }
    }

    fn act_on(&mut self, answer: PromptAnswer) -> Result<()> {
        match answer.purpose {
            PromptPurpose::Open => self.answer_on_disk(answer, |path| {
                let setup = Setup::new(Target::find(&path)?);
                Ok(DiskEvent::Opened(OpenedProject::read(setup)?.into()))
            }),
            PromptPurpose::NewProject => {
                self.answer_on_disk(answer, |folder| create_project(&folder))
            }
            PromptPurpose::SaveAs => self.answer_on_disk(answer.clone(), |folder| {
                WriteGuard::refuse_existing(&folder.join(Target::PROJECT_FILE))?;
                Ok(DiskEvent::FolderIsFree(answer))
            }),
            PromptPurpose::AddData => self.choose_data(answer)?,
            PromptPurpose::SaveResource => self.save_shown_resource(answer)?,
            PromptPurpose::Record => self.record_shown_resource(answer)?,
            PromptPurpose::Export(kind) => self.export_report(kind, answer)?,
            PromptPurpose::AddHost => self.add_host(answer.text.trim())?,
            PromptPurpose::Capture => self.list_launches(&answer.text)?,
            PromptPurpose::ExportProgram(language) => self.start_export(answer.path(), language)?,
            PromptPurpose::Rename => self.rename(answer)?,
            PromptPurpose::GoToLine => self.go_to_line(answer.text.trim())?,
        }
        Ok(())
    }

    /// Runs `work` on the answer's path. If it fails, or would replace a file that the user has
    /// not been told of, the prompt comes back.
    pub(super) fn answer_on_disk(
        &self,
        answer: PromptAnswer,
        work: impl FnOnce(PathBuf) -> Result<DiskEvent> + Send + 'static,
    ) {
        self.disk.run_for_project(move || {
            let path = answer.path();
            if answer.purpose.writes_file() && !answer.may_replace && saved_file(&path).exists() {
                return Ok(DiskEvent::AnswerRefused(answer, None));
            }
            work(path).or_else(|error| Ok(DiskEvent::AnswerRefused(answer, Some(error))))
        });
    }

    /// The same, with a guard that protects every file that the project reads.
    fn answer_with_guard(
        &self,
        answer: PromptAnswer,
        work: impl FnOnce(PathBuf, &mut WriteGuard) -> Result<DiskEvent> + Send + 'static,
    ) -> Result<()> {
        let workspace = self.state.workspace.as_ref().ok_or_else(not_loaded)?;
        let setup = workspace.snapshot();
        let prepared = workspace.run.prepared.clone();
        let touched = workspace.draft.touched.clone();
        self.answer_on_disk(answer, move |path| {
            let mut guard = WriteGuard::for_project(&setup, prepared.as_deref());
            for input in &touched {
                guard.protect(input);
            }
            work(path, &mut guard)
        });
        Ok(())
    }

    fn go_to_line(&mut self, text: &str) -> Result<()> {
        let line = text
            .parse()
            .map_err(|_| Error::input("that is not a line's number"))?;
        if let Some(workspace) = &mut self.state.workspace {
            workspace.tabs.active().go_to(line, 1);
        }
        Ok(())
    }

    fn choose_data(&self, answer: PromptAnswer) -> Result<()> {
        let workspace = self.state.workspace.as_ref().ok_or_else(not_loaded)?;
        let project = workspace.draft.project.clone().ok_or_else(not_loaded)?;
        let folder = workspace.setup.target.folder().to_owned();
        let data_use = answer.data_use.clone();
        self.answer_on_disk(answer, move |file| {
            let (name, edits) = add_data::edits(&project, &folder, &file, &data_use)?;
            let is_bound = matches!(data_use, DataUse::Bind { .. });
            let is_new = project.resource(&name).is_none() && !is_bound;
            Ok(DiskEvent::DataChosen {
                edits,
                new_resource: is_new.then_some(name),
            })
        });
        Ok(())
    }

    pub(super) fn add_data(
        &mut self,
        edits: Vec<Edit>,
        new_resource: Option<String>,
    ) -> Result<()> {
        self.apply_to_project(ProjectCommand::Edit(edits))?;
        if let Some(name) = new_resource {
            self.screen.views.show_new_resource(&name);
        }
        Ok(())
    }

    fn shown_data(&self) -> Result<ShownData> {
        let shown = self.screen.views.shown();
        shown.ok_or_else(|| Error::input("no resource is shown").help("choose one above the view"))
    }

    fn save_shown_resource(&self, answer: PromptAnswer) -> Result<()> {
        let resource = self.shown_data()?.label;
        self.answer_with_guard(answer, |path, guard| {
            guard.claim_save(&resource, &path)?;
            Ok(DiskEvent::MaySaveResource { resource, path })
        })
    }

    fn record_shown_resource(&self, answer: PromptAnswer) -> Result<()> {
        let shown = self.shown_data()?;
        self.answer_with_guard(answer, move |path, guard| {
            guard.claim_new(&path)?;
            Ok(DiskEvent::MayRecord(GifRequest {
                resource: shown.label,
                range: shown.range,
                seconds: RECORDED_SECONDS,
                path,
            }))
        })
    }

    fn report_to_export(&self, kind: ReportKind) -> Result<Arc<dyn Report + Send + Sync>> {
        let workspace = self.state.workspace.as_ref();
        let report = workspace.and_then(|open| open.results.report(kind));
        report.ok_or_else(|| {
            Error::input("there is nothing to export").help("measure it first, from the Run menu")
        })
    }

    fn export_report(&self, kind: ReportKind, answer: PromptAnswer) -> Result<()> {
        let report = self.report_to_export(kind)?;
        self.answer_with_guard(answer, move |path, guard| {
            export(&*report, &path, guard)?;
            Ok(DiskEvent::Wrote(path))
        })
    }
}
