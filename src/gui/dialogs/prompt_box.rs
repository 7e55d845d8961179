//! Asking for one line of text, which is most often a path.

use super::parts::{DialogReply, buttons, take_key};
use crate::data::FileFormat;
use crate::gui::command::Command;
use crate::gui::prompt::{DataUse, PromptAnswer, PromptPurpose, ReportKind};
use crate::gui::theme::palette;
use crate::gui::widgets::{dropdown, named};
use crate::model::Error;
use crate::project::Project;
use eframe::egui::text::{CCursor, CCursorRange};
use eframe::egui::{self, Button, Key, TextEdit, Ui};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{Receiver, channel};

pub struct PromptBox {
    answer: PromptAnswer,
    /// Why the last answer did not work.
    pub error: Option<Error>,
    /// A path that was found to exist.
    pub existing: Option<PathBuf>,
    looked_for: Option<PathBuf>,
    has_browsed_in_vain: bool,
    /// The answer of the system's file dialog, while that is open.
    browsing: Option<Receiver<Option<PathBuf>>>,
    must_select_all: bool,
}

struct Wording {
    title: &'static str,
    button: &'static str,
    hint: &'static str,
}

fn wording(purpose: PromptPurpose) -> Wording {
    let new = |title, button, hint| Wording {
        title,
        button,
        hint,
    };
    match purpose {
        PromptPurpose::Open => new(
            "Open",
            "Open",
            "A project file, a folder, a .cl file or a preset's name",
        ),
        PromptPurpose::NewProject => new("New project", "Create", "A folder for its files"),
        PromptPurpose::SaveAs => new(
            "Save as project",
            "Save",
            "A folder for clpad.toml and any built-in files. \
             Your own sources are saved where they are.",
        ),
        PromptPurpose::AddData => new(
            "Add data from a file",
            "Add",
            "A picture, a NumPy array, a table or raw bytes",
        ),
        PromptPurpose::SaveResource => new(
            "Save the shown data",
            "Save",
            "The extension sets the format: png, png:16, tif, exr, npy, csv and more",
        ),
        PromptPurpose::Record => new(
            "Record an animation",
            "Record",
            "A GIF of the first four seconds",
        ),
        PromptPurpose::Export(ReportKind::Timing) => new(
            "Export the timing",
            "Save",
            "Ends in .json, which serves as a baseline, or .csv or .md",
        ),
        PromptPurpose::Export(ReportKind::Profile) => new(
            "Export the profile",
            "Save",
            "Ends in .csv, .json, .md or .html",
        ),
        PromptPurpose::Export(ReportKind::Comparison) => new(
            "Export the comparison",
            "Save",
            "Ends in .html, for one page with its plots, or .csv",
        ),
        PromptPurpose::Export(ReportKind::Tuning) => new(
            "Export the trials",
            "Save",
            "Ends in .csv, or in .json for the T4 format",
        ),
        PromptPurpose::Export(ReportKind::Sweep) => new(
            "Export the sweep",
            "Save",
            "Ends in .svg for the plot, or in .csv, .json or .md",
        ),
        PromptPurpose::AddHost => new(
            "Add host",
            "Connect",
            "A name that ssh knows; after a space, \
             the path of clpad there if it is not on the PATH. \
             For a cluster, slurm and then srun's options, as in slurm -p gpu",
        ),
        PromptPurpose::Capture => new(
            "Capture from a program",
            "Run it",
            "The program and its arguments. When it ends, its kernels are listed.",
        ),
        PromptPurpose::ExportProgram(_) => new(
            "Export as a program",
            "Export",
            "A folder for the host code, the kernels and the data",
        ),
        PromptPurpose::GoToLine => new("Go to line", "Go", "Its number"),
        PromptPurpose::Rename => new("Rename", "Rename", "The new name"),
    }
}

fn data_use_text(data_use: &DataUse) -> String {
    match data_use {
        DataUse::NewByFormat => "A new resource, of the kind that suits the file".into(),
        DataUse::NewImage => "A new image".into(),
        DataUse::NewBuffer => "A new buffer".into(),
        DataUse::Bind { argument, .. } => format!("A new resource for the argument {argument}"),
        DataUse::Replace(name) => format!("The contents of {name}"),
    }
}

impl PromptBox {
    pub fn new(suggestion: PromptAnswer) -> Self {
        Self {
            answer: suggestion,
            error: None,
            existing: None,
            looked_for: None,
            has_browsed_in_vain: false,
            browsing: None,
            must_select_all: true,
        }
    }

    fn would_replace(&self) -> bool {
        self.existing == Some(self.answer.path())
    }

    pub fn into_answer(self) -> PromptAnswer {
        PromptAnswer {
            may_replace: self.would_replace(),
            ..self.answer
        }
    }

    pub fn show(
        &mut self,
        ui: &mut Ui,
        project: Option<&Project>,
        commands: &mut Vec<Command>,
    ) -> Option<DialogReply> {
        let wording = wording(self.answer.purpose);
        ui.heading(wording.title);
        ui.weak(wording.hint);
        let is_entered = ui.horizontal(|ui| self.show_field(ui, wording.hint)).inner;
        self.take_browsed_path();
        // Without a desktop portal or zenity, the system's dialog answers as if cancelled.
        if self.has_browsed_in_vain {
            ui.weak("If no dialog appeared, type the path or drop the file on the window.");
        }

        if self.answer.purpose == PromptPurpose::AddData {
            ui.horizontal(|ui| self.show_data_use(ui, project));
        }
        if let Some(error) = &self.error {
            ui.colored_label(palette(ui).error, error.with_help());
        }
        self.look_for_file(commands);
        let mut button = wording.button;
        if self.would_replace() {
            ui.colored_label(palette(ui).warning, "That file exists already.");
            button = "Replace it";
        }
        let clicked = buttons(
            ui,
            &[("Cancel", DialogReply::Cancel), (button, DialogReply::Yes)],
        );
        // Enter alone never replaces a file.
        if is_entered && !self.would_replace() {
            Some(DialogReply::Yes)
        } else {
            clicked
        }
    }

    /// Gives whether Enter was pressed in it.
    fn show_field(&mut self, ui: &mut Ui, name: &str) -> bool {
        let is_path = self.answer.purpose.is_path();
        let width = if is_path { 470.0 } else { f32::INFINITY };
        let mut field = TextEdit::singleline(&mut self.answer.text)
            .desired_width(width)
            .show(ui);
        let response = named(egui::Response::clone(&field.response), name);
        let is_entered = response.lost_focus() && take_key(ui, Key::Enter);
        if std::mem::take(&mut self.must_select_all) {
            let end = CCursor::new(self.answer.text.chars().count());
            field
                .state
                .cursor
                .set_char_range(Some(CCursorRange::two(CCursor::new(0), end)));
            field.state.store(ui.ctx(), response.id);
            response.request_focus();
        }
        if is_path
            && ui
                .add_enabled(self.browsing.is_none(), Button::new("Browse…"))
                .clicked()
        {
            self.browse(ui.ctx().clone());
        }
        is_entered
    }

    fn show_data_use(&mut self, ui: &mut Ui, project: Option<&Project>) {
        let resources = project.iter().flat_map(|project| &project.resources);
        let choices = resources
            .map(|resource| DataUse::Replace(resource.name.value.clone()))
            .chain([DataUse::NewByFormat, DataUse::NewImage, DataUse::NewBuffer]);
        ui.label("Use as");
        dropdown(
            ui,
            "Use as",
            &data_use_text(&self.answer.data_use),
            320.0,
            |ui| {
                for choice in choices {
                    let text = data_use_text(&choice);
                    ui.selectable_value(&mut self.answer.data_use, choice, text);
                }
            },
        );
    }

    fn look_for_file(&mut self, commands: &mut Vec<Command>) {
        let path = self.answer.path();
        if self.answer.purpose.writes_file() && self.looked_for.as_ref() != Some(&path) {
            self.looked_for = Some(path.clone());
            commands.push(Command::LookForFile(path));
        }
    }

    fn browse(&mut self, ctx: egui::Context) {
        let (send, picked) = channel();
        let purpose = self.answer.purpose;
        let typed = self.answer.path();
        std::thread::spawn(move || {
            let _ = send.send(pick_path(purpose, &typed));
            ctx.request_repaint();
        });
        self.browsing = Some(picked);
    }

    fn take_browsed_path(&mut self) {
        let Some(Ok(picked)) = self.browsing.as_ref().map(Receiver::try_recv) else {
            return;
        };
        self.browsing = None;
        self.must_select_all = true;
        self.error = None;
        self.has_browsed_in_vain = picked.is_none();
        if let Some(path) = picked {
            self.answer.text = path.to_string_lossy().into();
        }
    }
}

/// Shows the system's file dialog, and waits.
fn pick_path(purpose: PromptPurpose, typed: &Path) -> Option<PathBuf> {
    let mut dialog = rfd::FileDialog::new().set_title(wording(purpose).title);
    let absolute = std::path::absolute(typed).unwrap_or_default();
    if let Some(folder) = absolute.ancestors().find(|path| path.is_dir()) {
        dialog = dialog.set_directory(folder);
    }

    match purpose {
        PromptPurpose::Open => dialog
            .add_filter("Projects and kernels", &["toml", "cl"])
            .pick_file(),
        PromptPurpose::AddData => dialog
            .add_filter("Data", &FileFormat::EXTENSIONS)
            .pick_file(),
        PromptPurpose::NewProject | PromptPurpose::SaveAs | PromptPurpose::ExportProgram(_) => {
            dialog.pick_folder()
        }
        _ => dialog
            .set_file_name(typed.file_name().unwrap_or_default().to_string_lossy())
            .save_file(),
    }
}
