//! Questions that the window asks, one at a time.

mod command_palette;
mod preferences;
mod prompt;

pub use prompt::{DataUse, Purpose};

use super::actions::Action;
use super::commands::Command;
use super::graphics::Graphics;
use super::settings::Settings;
use super::theme::palette;
use super::workspace::Workspace;
use crate::engine::presets::Preset;
use crate::engine::recovery::Orphan;
use crate::model::{Error, units};
use eframe::egui::{self, Key, Modifiers, RichText, Ui};
use prompt::Prompt;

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
        choices
            .iter()
            .rev()
            .fold(Reply::None, |reply, (text, meaning)| {
                if ui
                    .add(egui::Button::new(*text).selected(*meaning == Reply::Yes))
                    .clicked()
                {
                    *meaning
                } else {
                    reply
                }
            })
    };
    ui.horizontal(|ui| {
        ui.with_layout(egui::Layout::right_to_left(egui::Align::Center), row)
            .inner
    })
    .inner
}

fn took(ui: &Ui, key: Key) -> bool {
    ui.input_mut(|input| input.consume_key(Modifiers::NONE, key))
}

impl Dialog {
    pub fn prompt(purpose: Purpose, text: String, data_use: DataUse, error: Option<Error>) -> Self {
        Self::Prompt(Prompt::new(purpose, text, data_use, error))
    }

    pub fn export(purpose: Purpose, name: &str) -> Action {
        Action::Dialog(Self::prompt(
            purpose,
            std::env::current_dir()
                .unwrap_or_default()
                .join(name)
                .to_string_lossy()
                .into(),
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
        let contents = |ui: &mut Ui| {
            ui.set_width(560.0);
            match &mut self {
                Self::Prompt(prompt) => prompt.show(ui, workspace),
                Self::Unsaved(_) => ask_to_save(ui, workspace),
                Self::Recover(orphan) => ask_to_restore(ui, orphan),
                Self::Palette(text, chosen) => {
                    command_palette::show(ui, text, chosen, workspace.is_some(), presets, actions)
                }
                Self::Diff(title, diff) => scrolled(ui, title, |ui| show_diff(ui, diff)),
                Self::Settings => scrolled(ui, "Settings", |ui| {
                    preferences::show(ui, settings, graphics, actions)
                }),
                Self::Help => scrolled(ui, "Keys and mouse", help),
            }
        };
        let frame = egui::Frame::popup(&ctx.global_style()).inner_margin(16);
        let modal = egui::Modal::new(egui::Id::unique("dialog"))
            .frame(frame)
            .show(ctx, contents);
        match (
            if modal.inner == Reply::None && modal.should_close() {
                Reply::Cancel
            } else {
                modal.inner
            },
            self,
        ) {
            (Reply::None, dialog) => return Some(dialog),
            (Reply::Yes, Self::Prompt(prompt)) => actions.push(prompt.into_answer()),
            (reply @ (Reply::Yes | Reply::No), Self::Unsaved(then)) => {
                actions.push(Action::Proceed {
                    then,
                    save: reply == Reply::Yes,
                })
            }
            (Reply::Yes, Self::Recover(orphan)) => actions.push(Action::Recover(orphan)),
            (Reply::No, Self::Recover(orphan)) => orphan.discard(),
            _ => ctx.request_repaint(),
        }
        None
    }
}

fn ask_to_save(ui: &mut Ui, workspace: Option<&Workspace>) -> Reply {
    let names = workspace
        .iter()
        .flat_map(|open| open.edited())
        .map(|document| document.name());
    ui.heading("Save your edits?");
    ui.label(format!(
        "There are unsaved edits in {}.",
        units::join(names, ", ")
    ));
    buttons(
        ui,
        &[
            ("Cancel", Reply::Cancel),
            ("Discard them", Reply::No),
            ("Save", Reply::Yes),
        ],
    )
}

fn ask_to_restore(ui: &mut Ui, orphan: &Orphan) -> Reply {
    ui.heading("Restore unsaved edits?");
    ui.label("clpad ended before these were saved:");
    for (path, _) in &orphan.unsaved.texts {
        ui.monospace(path.to_string_lossy());
    }
    let reply = buttons(
        ui,
        &[
            ("Ask next time", Reply::Cancel),
            ("Discard them", Reply::No),
            ("Restore", Reply::Yes),
        ],
    );
    if reply == Reply::None && took(ui, Key::Enter) {
        Reply::Yes
    } else {
        reply
    }
}

fn show_diff(ui: &mut Ui, diff: &str) {
    let colours = palette(ui);
    for line in diff.lines() {
        let colour = match line.chars().next() {
            Some('+') => colours.good,
            Some('-') => colours.error,
            Some('@') => colours.weak,
            _ => colours.text,
        };
        ui.add(egui::Label::new(RichText::new(line).monospace().color(colour)).extend());
    }
}

fn scrolled(ui: &mut Ui, title: &str, contents: impl FnOnce(&mut Ui)) -> Reply {
    ui.heading(title);
    egui::ScrollArea::both()
        .max_height(440.0)
        .min_scrolled_height(440.0)
        .auto_shrink([false, true])
        .show(ui, contents);
    buttons(ui, &[("Close", Reply::Cancel)])
}

fn help(ui: &mut Ui) {
    const GESTURES: [[&str; 2]; 8] = [
        ["Complete a name; Tab accepts", "Ctrl+Space"],
        ["Leave the editor", "Esc, then Tab"],
        ["Zoom a view", "Wheel, or + and -"],
        ["Pan a view", "Drag, or arrows"],
        [
            "Pan and zoom where the kernel uses the mouse",
            "Right drag, Ctrl+wheel",
        ],
        ["Fit a view", "Double click, or 0"],
        ["Flip to what a view is compared with", "Hold Space"],
        ["Open a project, or add data", "Drop its file"],
    ];
    let keyed = Command::all()
        .filter(|command| command.shortcut().is_some())
        .map(|command| vec![command.text().into(), command.keys(ui.ctx())]);
    let rows = keyed
        .chain(GESTURES.map(|row| row.map(String::from).into()))
        .collect();
    super::widgets::table(
        ui,
        "keys",
        &crate::ops::export::Table {
            rows,
            ..crate::ops::export::Table::new(["To", "Use"])
        },
    );
}
