//! Questions that the window asks, one at a time.

mod command_palette;
mod diff;
mod parts;
mod preferences;
mod prompt_box;
mod shortcuts;
mod unsaved;

pub use prompt_box::PromptBox;

use super::command::{Command, DialogKind};
use super::opening::Destination;
use super::state::State;
use crate::engine::recovery::AbandonedBackup;
use command_palette::CommandPalette;
use eframe::egui::{self, Ui};
use parts::{DialogReply, scrolled};

pub enum Dialog {
    Prompt(PromptBox),
    UnsavedEdits(Destination),
    Restore(Box<AbandonedBackup>),
    CommandPalette(CommandPalette),
    Diff { title: String, unified: String },
    Preferences,
    Shortcuts,
}

impl Dialog {
    pub fn new(kind: DialogKind, state: &State) -> Self {
        match kind {
            DialogKind::CommandPalette => Self::CommandPalette(CommandPalette::default()),
            DialogKind::Preferences => Self::Preferences,
            DialogKind::Shortcuts => Self::Shortcuts,
            DialogKind::Diff(number) => Self::Diff {
                title: format!("From version {number} to the present text"),
                unified: state
                    .workspace
                    .iter()
                    .map(|workspace| diff::since_version(workspace, number))
                    .collect(),
            },
        }
    }

    /// Gives itself back while it stays open. `cards` are the graphics cards to choose from.
    pub fn show(
        mut self,
        ctx: &egui::Context,
        state: &State,
        cards: &[String],
        commands: &mut Vec<Command>,
    ) -> Option<Self> {
        let frame = egui::Frame::popup(&ctx.global_style()).inner_margin(16);
        let modal = egui::Modal::new(egui::Id::unique("dialog")).frame(frame);
        let shown = modal.show(ctx, |ui| self.show_contents(ui, state, cards, commands));
        let reply = match shown.inner {
            Some(reply) => reply,
            None if shown.should_close() => DialogReply::Cancel,
            None => return Some(self),
        };
        commands.extend(self.into_command(reply));
        ctx.request_repaint();
        None
    }

    fn show_contents(
        &mut self,
        ui: &mut Ui,
        state: &State,
        cards: &[String],
        commands: &mut Vec<Command>,
    ) -> Option<DialogReply> {
        ui.set_width(560.0);
        let workspace = state.workspace.as_ref();
        match self {
            Self::Prompt(prompt) => {
                prompt.show(ui, workspace.and_then(|open| open.project()), commands)
            }
            Self::UnsavedEdits(_) => {
                unsaved::ask_to_save(ui, workspace.iter().flat_map(|open| open.tabs.edited()))
            }
            Self::Restore(abandoned) => unsaved::ask_to_restore(ui, &abandoned.backup),
            Self::CommandPalette(palette) => palette.show(ui, state, commands),
            Self::Diff { title, unified } => scrolled(ui, title, |ui| diff::show(ui, unified)),
            Self::Preferences => scrolled(ui, "Settings", |ui| {
                preferences::show(ui, &state.settings, cards, commands)
            }),
            Self::Shortcuts => scrolled(ui, "Keys and mouse", shortcuts::show),
        }
    }

    fn into_command(self, reply: DialogReply) -> Option<Command> {
        match (self, reply) {
            (Self::Prompt(prompt), DialogReply::Yes) => Some(Command::Answer(prompt.into_answer())),
            (Self::UnsavedEdits(to), DialogReply::Yes) => Some(Command::SaveAndLeave(to)),
            (Self::UnsavedEdits(to), DialogReply::No) => Some(Command::DiscardAndLeave(to)),
            (Self::Restore(backup), DialogReply::Yes) => Some(Command::Restore(backup)),
            (Self::Restore(backup), DialogReply::No) => Some(Command::DiscardBackup(backup)),
            _ => None,
        }
    }
}
