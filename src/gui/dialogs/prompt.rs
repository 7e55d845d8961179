//! Asking for one line of text, which is most often a path.

use super::{Reply, buttons, took};
use crate::gui::actions::{Action, typed_path};
use crate::gui::theme::palette;
use crate::gui::widgets::{combo, named};
use crate::gui::workspace::Workspace;
use crate::model::Error;
use eframe::egui::{self, Key, Ui};
use std::path::PathBuf;
use std::sync::mpsc::{Receiver, channel};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Purpose {
    Open,
    New,
    SaveAs,
    AddData,
    SaveResource,
    Record,
    ExportTiming,
    ExportComparison,
    ExportTuning,
    AddHost,
    GoToLine,
}

impl Purpose {
    pub fn writes_file(self) -> bool {
        matches!(
            self,
            Self::SaveResource
                | Self::Record
                | Self::ExportTiming
                | Self::ExportComparison
                | Self::ExportTuning
        )
    }

    /// The title, the button, and what to type.
    fn words(self) -> [&'static str; 3] {
        match self {
            Self::Open => [
                "Open",
                "Open",
                "A project file, a folder, a .cl file or a preset's name",
            ],
            Self::New => ["New project", "Create", "A folder for its files"],
            Self::SaveAs => [
                "Save as project",
                "Save",
                "A folder for clpad.toml and any built-in files. Your own sources are saved where they are.",
            ],
            Self::AddData => [
                "Add data from a file",
                "Add",
                "A picture, a NumPy array, a table or raw bytes",
            ],
            Self::SaveResource => [
                "Save the shown data",
                "Save",
                "The extension sets the format: png, tif, exr, npy, csv and more",
            ],
            Self::Record => [
                "Record an animation",
                "Record",
                "A GIF of the first four seconds",
            ],
            Self::ExportTiming => [
                "Export the timing",
                "Save",
                "Ends in .json, which serves as a baseline, or .csv or .md",
            ],
            Self::ExportComparison => [
                "Export the comparison",
                "Save",
                "One HTML page, with its plots",
            ],
            Self::ExportTuning => [
                "Export the trials",
                "Save",
                "Ends in .csv, or in .json for the T4 format",
            ],
            Self::AddHost => [
                "Add host",
                "Connect",
                "A name that ssh knows; after a space, the path of clpad there if it is not on the PATH",
            ],
            Self::GoToLine => ["Go to line", "Go", "Its number"],
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum DataUse {
    ByFormat,
    Image,
    Buffer,
    Replace(String),
}

impl DataUse {
    fn text(&self) -> String {
        match self {
            Self::ByFormat => "A new resource, of the kind that suits the file".into(),
            Self::Image => "A new image".into(),
            Self::Buffer => "A new buffer".into(),
            Self::Replace(name) => format!("The contents of {name}"),
        }
    }
}

pub struct Prompt {
    purpose: Purpose,
    text: String,
    data_use: DataUse,
    error: Option<Error>,
    browsing: Option<Receiver<Option<PathBuf>>>,
    is_new: bool,
}

impl Prompt {
    pub fn new(purpose: Purpose, text: String, data_use: DataUse, error: Option<Error>) -> Self {
        Self {
            purpose,
            text,
            data_use,
            error,
            browsing: None,
            is_new: true,
        }
    }

    pub fn into_answer(self) -> Action {
        Action::Answered(self.purpose, self.text, self.data_use)
    }

    pub(super) fn show(&mut self, ui: &mut Ui, workspace: Option<&Workspace>) -> Reply {
        let [title, verb, hint] = self.purpose.words();
        ui.heading(title);
        ui.weak(hint);
        let mut is_entered = false;
        ui.horizontal(|ui| {
            let is_path = !matches!(self.purpose, Purpose::AddHost | Purpose::GoToLine);
            let mut field = egui::TextEdit::singleline(&mut self.text)
                .desired_width(if is_path { 470.0 } else { f32::INFINITY })
                .show(ui);
            let response = named(egui::Response::clone(&field.response), hint);
            is_entered = response.lost_focus() && took(ui, Key::Enter);
            if std::mem::take(&mut self.is_new) {
                let all = egui::text::CCursorRange::two(
                    egui::text::CCursor::new(0),
                    egui::text::CCursor::new(self.text.chars().count()),
                );
                field.state.cursor.set_char_range(Some(all));
                field.state.store(ui.ctx(), response.id);
                response.request_focus();
            }
            if is_path
                && ui
                    .add_enabled(self.browsing.is_none(), egui::Button::new("Browse…"))
                    .clicked()
            {
                self.browse(ui.ctx());
            }
        });
        if let Some(picked) = self
            .browsing
            .as_ref()
            .and_then(|browsing| browsing.try_recv().ok())
        {
            // Without a desktop portal or zenity, the system's dialog answers as if it were cancelled.
            self.error = picked.is_none().then(|| {
                Error::input("nothing was chosen")
                    .help("if no dialog appeared, type the path or drop the file on the window")
            });
            (self.text, self.browsing, self.is_new) = (
                picked.map_or(self.text.clone(), |path| path.to_string_lossy().into()),
                None,
                true,
            );
        }
        if self.purpose == Purpose::AddData {
            let resources = workspace
                .iter()
                .flat_map(|open| &open.draft.project)
                .flat_map(|project| &project.resources);
            let uses = resources
                .map(|resource| DataUse::Replace(resource.name.value.clone()))
                .chain([DataUse::ByFormat, DataUse::Image, DataUse::Buffer]);
            ui.horizontal(|ui| {
                ui.label("Use as");
                combo(ui, "Use as", &self.data_use.text(), 320.0, |ui| {
                    for choice in uses {
                        ui.selectable_value(&mut self.data_use, choice.clone(), choice.text());
                    }
                });
            });
        }
        if let Some(error) = &self.error {
            ui.colored_label(palette(ui).error, error.with_help());
        }
        // Enter alone never replaces a file.
        let replaces = self.purpose.writes_file() && typed_path(self.text.trim()).exists();
        if replaces {
            ui.colored_label(palette(ui).warning, "That file exists already.");
        }
        let reply = buttons(
            ui,
            &[
                ("Cancel", Reply::Cancel),
                (if replaces { "Replace it" } else { verb }, Reply::Yes),
            ],
        );
        if is_entered && !replaces {
            Reply::Yes
        } else {
            reply
        }
    }

    fn browse(&mut self, ctx: &egui::Context) {
        let ((send, picked), purpose, ctx) = (channel(), self.purpose, ctx.clone());
        let (typed, dialog) = (
            PathBuf::from(&self.text),
            rfd::FileDialog::new().set_title(purpose.words()[0]),
        );
        std::thread::spawn(move || {
            let _ = send.send(match purpose {
                Purpose::Open => dialog
                    .add_filter("Projects and kernels", &["toml", "cl"])
                    .pick_file(),
                Purpose::AddData => dialog
                    .add_filter("Data", &crate::data::FileFormat::EXTENSIONS)
                    .pick_file(),
                Purpose::New | Purpose::SaveAs => dialog.pick_folder(),
                _ => dialog
                    .set_file_name(typed.file_name().unwrap_or_default().to_string_lossy())
                    .save_file(),
            });
            ctx.request_repaint();
        });
        self.browsing = Some(picked);
    }
}
