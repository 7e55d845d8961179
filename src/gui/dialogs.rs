//! Questions that the window asks, one at a time.

use super::actions::Action;
use super::commands::Command;
use super::graphics::Graphics;
use super::settings::Settings;
use super::theme::palette;
use super::widgets::{combo, named};
use super::workspace::Workspace;
use crate::engine::presets::Preset;
use crate::engine::recovery::Orphan;
use crate::model::{Error, units};
use eframe::egui::{self, Key, Modifiers, RichText, Ui};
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
            Self::SaveResource | Self::Record | Self::ExportTiming | Self::ExportComparison | Self::ExportTuning
        )
    }

    /// The title, the button, and what to type.
    fn words(self) -> [&'static str; 3] {
        match self {
            Self::Open => ["Open", "Open", "A project file, a folder, a .cl file or a preset's name"],
            Self::New => ["New project", "Create", "A folder for its files"],
            Self::SaveAs => ["Save as project", "Save", "A folder for clpad.toml and any built-in files that it uses"],
            Self::AddData => ["Add data from a file", "Add", "A picture, a NumPy array, a table or raw bytes"],
            Self::SaveResource => {
                ["Save the shown data", "Save", "The extension sets the format: png, tif, exr, npy, csv and more"]
            }
            Self::Record => ["Record an animation", "Record", "A GIF of the first four seconds"],
            Self::ExportTiming => {
                ["Export the timing", "Save", "Ends in .json, which serves as a baseline, or .csv or .md"]
            }
            Self::ExportComparison => ["Export the comparison", "Save", "One HTML page, with its plots"],
            Self::ExportTuning => ["Export the trials", "Save", "Ends in .csv, or in .json for the T4 format"],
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

pub enum Dialog {
    Prompt(Prompt),
    Unsaved(Box<Action>),
    Recover(Orphan),
    /// What is typed, and which match is chosen.
    Palette(String, usize),
    /// A title, and a unified diff.
    Diff(String, String),
    Settings,
    Help,
}

/// What the user did with a dialog in this frame.
#[derive(Clone, Copy, PartialEq)]
enum Reply {
    None,
    Yes,
    No,
    Cancel,
}

fn buttons(ui: &mut Ui, choices: &[(&str, Reply)]) -> Reply {
    ui.add_space(6.0);
    let row = |ui: &mut Ui| {
        choices.iter().rev().fold(Reply::None, |reply, (text, meaning)| {
            if ui.add(egui::Button::new(*text).selected(*meaning == Reply::Yes)).clicked() { *meaning } else { reply }
        })
    };
    ui.horizontal(|ui| ui.with_layout(egui::Layout::right_to_left(egui::Align::Center), row).inner).inner
}

fn took(ui: &Ui, key: Key) -> bool {
    ui.input_mut(|input| input.consume_key(Modifiers::NONE, key))
}

impl Dialog {
    pub fn prompt(purpose: Purpose, text: String, data_use: DataUse, error: Option<Error>) -> Self {
        Self::Prompt(Prompt { purpose, text, data_use, error, browsing: None, is_new: true })
    }

    pub fn export(purpose: Purpose, name: &str) -> Action {
        Action::Dialog(Self::prompt(
            purpose,
            std::env::current_dir().unwrap_or_default().join(name).to_string_lossy().into(),
            DataUse::ByFormat,
            None,
        ))
    }

    /// Gives itself back while it stays open.
    pub fn show(
        mut self,
        ctx: &egui::Context,
        workspace: Option<&Workspace>,
        settings: &Settings,
        graphics: Option<&Graphics>,
        presets: &[Preset],
        actions: &mut Vec<Action>,
    ) -> Option<Self> {
        let modal = egui::Modal::new(egui::Id::unique("dialog"))
            .frame(egui::Frame::popup(&ctx.global_style()).inner_margin(16))
            .show(ctx, |ui| {
                ui.set_width(560.0);
                match &mut self {
                    Self::Prompt(prompt) => prompt.show(ui, workspace),
                    Self::Unsaved(_) => {
                        ui.heading("Save your edits?");
                        ui.label(format!(
                            "There are unsaved edits in {}.",
                            units::join(
                                workspace.iter().flat_map(|open| open.edited()).map(|document| document.name()),
                                ", "
                            )
                        ));
                        buttons(ui, &[("Cancel", Reply::Cancel), ("Discard them", Reply::No), ("Save", Reply::Yes)])
                    }
                    Self::Recover(orphan) => {
                        ui.heading("Restore unsaved edits?");
                        ui.label("clpad ended before these were saved:");
                        orphan.unsaved.texts.iter().for_each(|(path, _)| drop(ui.monospace(path.to_string_lossy())));
                        let reply = buttons(
                            ui,
                            &[("Ask next time", Reply::Cancel), ("Discard them", Reply::No), ("Restore", Reply::Yes)],
                        );
                        if reply == Reply::None && took(ui, Key::Enter) { Reply::Yes } else { reply }
                    }
                    Self::Palette(text, chosen) => {
                        command_palette(ui, text, chosen, workspace.is_some(), presets, actions)
                    }
                    Self::Diff(title, diff) => scrolled(ui, title, |ui| {
                        for line in diff.lines() {
                            let colour = [('+', palette(ui).good), ('-', palette(ui).error), ('@', palette(ui).weak)]
                                .into_iter()
                                .find(|(lead, _)| line.starts_with(*lead));
                            ui.add(
                                egui::Label::new(
                                    RichText::new(line)
                                        .monospace()
                                        .color(colour.map_or(palette(ui).text, |(_, colour)| colour)),
                                )
                                .extend(),
                            );
                        }
                    }),
                    Self::Settings => scrolled(ui, "Settings", |ui| show_settings(ui, settings, graphics, actions)),
                    Self::Help => scrolled(ui, "Keys and mouse", help),
                }
            });
        match (if modal.inner == Reply::None && modal.should_close() { Reply::Cancel } else { modal.inner }, self) {
            (Reply::None, dialog) => return Some(dialog),
            (Reply::Yes, Self::Prompt(prompt)) => {
                actions.push(Action::Answered(prompt.purpose, prompt.text, prompt.data_use))
            }
            (reply @ (Reply::Yes | Reply::No), Self::Unsaved(then)) => {
                actions.push(Action::Proceed { then, save: reply == Reply::Yes })
            }
            (Reply::Yes, Self::Recover(orphan)) => actions.push(Action::Recover(orphan)),
            (Reply::No, Self::Recover(orphan)) => orphan.discard(),
            _ => ctx.request_repaint(),
        }
        None
    }
}

fn scrolled(ui: &mut Ui, title: &str, contents: impl FnOnce(&mut Ui)) -> Reply {
    ui.heading(title);
    egui::ScrollArea::both().max_height(440.0).min_scrolled_height(440.0).auto_shrink([false, true]).show(ui, contents);
    buttons(ui, &[("Close", Reply::Cancel)])
}

impl Prompt {
    fn show(&mut self, ui: &mut Ui, workspace: Option<&Workspace>) -> Reply {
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
            if is_path && ui.add_enabled(self.browsing.is_none(), egui::Button::new("Browse…")).clicked() {
                self.browse(ui.ctx());
            }
        });
        if let Some(picked) = self.browsing.as_ref().and_then(|browsing| browsing.try_recv().ok()) {
            // Without a desktop portal or zenity, the system's dialog answers as if it were cancelled.
            self.error = picked.is_none().then(|| {
                Error::input("nothing was chosen")
                    .help("if no dialog appeared, type the path or drop the file on the window")
            });
            (self.text, self.browsing, self.is_new) =
                (picked.map_or(self.text.clone(), |path| path.to_string_lossy().into()), None, true);
        }
        if self.purpose == Purpose::AddData {
            let resources =
                workspace.iter().flat_map(|open| &open.draft.project).flat_map(|project| &project.resources);
            let uses = resources.map(|resource| DataUse::Replace(resource.name.value.clone())).chain([
                DataUse::ByFormat,
                DataUse::Image,
                DataUse::Buffer,
            ]);
            ui.horizontal(|ui| {
                ui.label("Use as");
                combo(ui, "Use as", &self.data_use.text(), 320.0, |ui| {
                    uses.for_each(|choice| drop(ui.selectable_value(&mut self.data_use, choice.clone(), choice.text())))
                });
            });
        }
        if let Some(error) = &self.error {
            ui.colored_label(palette(ui).error, error.with_help());
        }
        // Enter alone never replaces a file.
        let replaces = self.purpose.writes_file() && super::actions::typed_path(self.text.trim()).exists();
        if replaces {
            ui.colored_label(palette(ui).warning, "That file exists already.");
        }
        let reply = buttons(ui, &[("Cancel", Reply::Cancel), (if replaces { "Replace it" } else { verb }, Reply::Yes)]);
        if is_entered && !replaces { Reply::Yes } else { reply }
    }

    fn browse(&mut self, ctx: &egui::Context) {
        let ((send, picked), purpose, ctx) = (channel(), self.purpose, ctx.clone());
        let (typed, dialog) = (PathBuf::from(&self.text), rfd::FileDialog::new().set_title(purpose.words()[0]));
        std::thread::spawn(move || {
            let _ = send.send(match purpose {
                Purpose::Open => dialog.add_filter("Projects and kernels", &["toml", "cl"]).pick_file(),
                Purpose::AddData => dialog.add_filter("Data", &crate::data::Format::EXTENSIONS).pick_file(),
                Purpose::New | Purpose::SaveAs => dialog.pick_folder(),
                _ => dialog.set_file_name(typed.file_name().unwrap_or_default().to_string_lossy()).save_file(),
            });
            ctx.request_repaint();
        });
        self.browsing = Some(picked);
    }
}

fn command_palette(
    ui: &mut Ui,
    text: &mut String,
    chosen: &mut usize,
    has_project: bool,
    presets: &[Preset],
    actions: &mut Vec<Action>,
) -> Reply {
    const SHOWN: usize = 12;
    let [up, down, enter] = [Key::ArrowUp, Key::ArrowDown, Key::Enter].map(|key| took(ui, key));
    named(
        ui.add(egui::TextEdit::singleline(text).hint_text("Type a command or a preset").desired_width(f32::INFINITY)),
        "Command",
    )
    .request_focus();
    let commands = Command::all()
        .filter(|command| has_project || !command.needs_project())
        .map(|command| (command.text().to_owned(), command.keys(ui.ctx()), Action::Command(command)));
    let presets = presets
        .iter()
        .map(|preset| (format!("Preset: {}", preset.title), String::new(), Action::Open(preset.path.clone())));
    let typed = text.to_lowercase();
    let mut matches: Vec<_> = commands
        .chain(presets)
        .filter(|(name, ..)| typed.split_whitespace().all(|word| name.to_lowercase().contains(word)))
        .collect();
    matches.sort_by_key(|(name, ..)| !name.to_lowercase().starts_with(&typed));
    matches.truncate(SHOWN);
    *chosen = (*chosen + usize::from(down)).saturating_sub(up.into()).min(matches.len().saturating_sub(1));
    if matches.is_empty() {
        ui.weak("Nothing has that name");
    }
    for (at, (name, keys, action)) in matches.into_iter().enumerate() {
        let button = egui::Button::selectable(at == *chosen, name)
            .shortcut_text(keys)
            .min_size(egui::vec2(ui.available_width(), 0.0));
        if ui.add(button).clicked() || enter && at == *chosen {
            actions.push(action);
            return Reply::Cancel;
        }
    }
    Reply::None
}

fn show_settings(ui: &mut Ui, settings: &Settings, graphics: Option<&Graphics>, actions: &mut Vec<Action>) {
    let (mut judge, mut keep, mut timeout) = (settings.judge_edits, settings.keep_state, settings.timeout_s);
    let judged = ui.checkbox(&mut judge, "Time each edit, and compare its output with the last");
    let kept = ui.checkbox(&mut keep, "Keep the resources' contents when an edit reloads");
    let limited = ui
        .horizontal(|ui| {
            ui.label("Stop a frame after")
                | named(ui.add(egui::DragValue::new(&mut timeout).range(0.1..=3600.0).suffix(" s")), "Time limit")
        })
        .inner;
    if (judged | kept | limited).changed() {
        actions.push(Action::setting(move |settings| {
            (settings.judge_edits, settings.keep_state, settings.timeout_s) = (judge, keep, timeout)
        }));
    }
    ui.horizontal(|ui| {
        ui.label("From the next start, draw the window with");
        combo(ui, "Graphics card", settings.gpu.as_deref().unwrap_or("The fastest card"), 260.0, |ui| {
            for name in
                [None].into_iter().chain(graphics.iter().flat_map(|graphics| graphics.all_names.clone()).map(Some))
            {
                if ui.selectable_label(name == settings.gpu, name.as_deref().unwrap_or("The fastest card")).clicked() {
                    actions.push(Action::setting(move |settings| settings.gpu.clone_from(&name)));
                }
            }
        });
    });
    for host in settings.hosts.clone() {
        if ui.button(format!("Forget the host {}", host.name)).clicked() {
            actions.extend([
                Action::setting(move |settings| settings.hosts.retain(|other| *other != host)),
                Action::Command(Command::Rescan),
            ]);
        }
    }
}

fn help(ui: &mut Ui) {
    const GESTURES: [[&str; 2]; 8] = [
        ["Complete a name; Tab accepts", "Ctrl+Space"],
        ["Leave the editor", "Esc, then Tab"],
        ["Zoom a view", "Wheel, or + and -"],
        ["Pan a view", "Drag, or arrows"],
        ["Pan and zoom where the kernel uses the mouse", "Right drag, Ctrl+wheel"],
        ["Fit a view", "Double click, or 0"],
        ["Flip to what a view is compared with", "Hold Space"],
        ["Open a project, or add data", "Drop its file"],
    ];
    let keyed = Command::all()
        .filter(|command| command.shortcut().is_some())
        .map(|command| vec![command.text().into(), command.keys(ui.ctx())]);
    let rows = keyed.chain(GESTURES.map(|row| row.map(String::from).into())).collect();
    super::widgets::table(
        ui,
        "keys",
        &crate::ops::export::Table { rows, ..crate::ops::export::Table::new(["To", "Use"]) },
    );
}
