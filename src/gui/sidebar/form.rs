//! Rows of controls that each stand for one key of the project's text.

use crate::engine::Prepared;
use crate::gui::command::{Command, ProjectCommand};
use crate::gui::prompt::DataUse;
use crate::gui::state::PassPictures;
use crate::gui::widgets::{dropdown, form_field, named, take_dropped_files};
use crate::model::{Override, Signature};
use crate::ops::timing::PassTiming;
use crate::plan::Params;
use crate::project::Project;
use crate::project::edit::{Address, Edit, Editor, typed, typed_list};
use crate::protocol::Progress;
use eframe::egui::collapsing_header::{CollapsingState, paint_default_icon};
use eframe::egui::{self, Align, Layout, Ui};
use std::collections::HashMap;

const LABEL_WIDTH: f32 = 76.0;

/// What the project's keys are called in a form.
fn label_of(key: &str) -> &str {
    match key {
        "kernel" => "Kernel",
        "global" => "Work-items",
        "local" => "Group size",
        "offset" => "First id",
        "name" => "Name",
        "once" => "Once",
        "when" => "Only if",
        "repeat" => "Rounds",
        "index" => "Counter",
        "until" => "Stop when",
        "swap" => "Then swap",
        "bytes" => "Bytes moved",
        "flops" => "Operations",
        "fill" => "Fill",
        "file" => "File",
        "init" => "Starts as",
        "shape" => "Shape",
        "type" => "Type",
        "size" => "Size",
        "order" => "Channels",
        "channel" => "Each is",
        other => other,
    }
}

/// A row for one of the project's own keys.
fn key_row(ui: &mut Ui, key: &str, about: &str, control: impl FnOnce(&mut Ui)) {
    let about = format!("{about}\nIn the project's text: {key}");
    row(ui, label_of(key), about.trim_start(), control);
}

#[derive(Clone, Copy)]
pub struct SidebarInput<'a> {
    pub project: &'a Project,
    /// The project's text, for values as they are written.
    pub fields: &'a Editor,
    pub params: Option<&'a Params>,
    pub overrides: &'a [Override],
    pub kernels: &'a [Signature],
    pub prepared: Option<&'a Prepared>,
    pub progress: Option<&'a Progress>,
    pub thumbnails: &'a HashMap<String, PassPictures>,
    pub times: &'a [PassTiming],
    pub unused_params: &'a [String],
}

/// How what is typed into a field becomes TOML.
#[derive(Clone, Copy, PartialEq)]
pub enum FieldKind {
    Text,
    /// A number, a boolean, a table or an expression.
    Value,
    /// Values with commas between them.
    List,
}

pub struct Choice<'a> {
    pub key: &'a str,
    pub about: &'a str,
    /// What holds while the project does not set the key.
    pub default: &'a str,
    pub options: Vec<&'a str>,
}

pub struct Form<'a> {
    pub input: SidebarInput<'a>,
    pub commands: &'a mut Vec<Command>,
}

pub fn row(ui: &mut Ui, label: &str, about: &str, control: impl FnOnce(&mut Ui)) {
    ui.horizontal(|ui| {
        let size = egui::vec2(LABEL_WIDTH, ui.spacing().interact_size.y);
        ui.allocate_ui_with_layout(size, Layout::left_to_right(Align::Center), |ui| {
            ui.set_width(LABEL_WIDTH);
            ui.add(egui::Label::new(label).truncate())
                .on_hover_text(about);
        });
        control(ui);
    });
}

/// The triangle that opens a form.
pub fn toggle_button(ui: &mut Ui, state: &mut CollapsingState, name: &str) {
    named(state.show_toggle_button(ui, paint_default_icon), name);
}

impl Form<'_> {
    /// The edits are one step of undo.
    pub fn edit(&mut self, edits: impl Into<Vec<Edit>>) {
        self.commands
            .push(ProjectCommand::Edit(edits.into()).into());
    }

    /// Takes a file that is dropped on what `ui` has drawn.
    pub fn take_drop(&mut self, ui: &Ui, data_use: DataUse) {
        if ui.rect_contains_pointer(ui.min_rect())
            && let Some(file) = take_dropped_files(ui).pop()
        {
            self.commands
                .push(Command::AskForData(data_use, Some(file)));
        }
    }

    /// An empty field removes its key.
    pub fn commit(&mut self, address: Address, text: &str, kind: FieldKind) {
        let edit = match kind {
            _ if text.trim().is_empty() => Edit::Remove(address),
            FieldKind::Text => Edit::Set(address, text.trim().into()),
            FieldKind::Value => Edit::Set(address, typed(text)),
            FieldKind::List => Edit::Set(address, typed_list(text)),
        };
        // It goes before the click or the key that ended the typing, which may move the pass or
        // save the file.
        self.commands.insert(0, edit.into());
    }

    pub fn field(&mut self, ui: &mut Ui, table: &Address, key: &str, kind: FieldKind, hint: &str) {
        let address = table.key(key);
        let written = self.input.fields.shown(&address, kind == FieldKind::List);
        key_row(ui, key, "", |ui| {
            if let Some(text) = form_field(ui, key, &written, hint) {
                self.commit(address, &text, kind);
            }
        });
    }

    /// For a key that is false unless it is written.
    pub fn switch(
        &mut self,
        ui: &mut Ui,
        table: &Address,
        key: &str,
        mut is_on: bool,
        about: &str,
    ) {
        key_row(ui, key, about, |ui| {
            if named(ui.checkbox(&mut is_on, about), key).changed() {
                let text = if is_on { "true" } else { "" };
                self.commit(table.key(key), text, FieldKind::Value);
            }
        });
    }

    pub fn choice(&mut self, ui: &mut Ui, table: &Address, choice: Choice<'_>) {
        let address = table.key(choice.key);
        let written = self.input.fields.shown(&address, false);
        let current = if written.is_empty() {
            choice.default
        } else {
            &written
        };
        key_row(ui, choice.key, choice.about, |ui| {
            dropdown(ui, choice.key, current, ui.available_width(), |ui| {
                for option in choice.options {
                    if ui.selectable_label(option == current, option).clicked() {
                        self.edit([Edit::Set(address.clone(), option.into())]);
                    }
                }
            });
        });
    }
}
