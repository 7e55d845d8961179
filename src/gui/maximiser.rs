//! The button in a pane's header that gives it the whole window.

use super::arrangement::Pane;
use super::command::Command;
use super::icons::Icon;
use eframe::egui::Ui;

#[derive(Clone, Copy)]
pub struct Maximiser {
    pub pane: Pane,
    pub is_maximised: bool,
}

impl Maximiser {
    pub fn show(self, ui: &mut Ui, commands: &mut Vec<Command>) {
        let (icon, name) = match self.pane {
            _ if self.is_maximised => (Icon::Restore, "Restore the other panes"),
            Pane::Editor => (Icon::Maximise, "Maximise the editor"),
            Pane::View => (Icon::Maximise, "Maximise the view"),
            Pane::Bottom => (Icon::Maximise, "Maximise the panel"),
        };
        if icon.button(ui, name) {
            commands.push(Command::ToggleMaximised(Some(self.pane)));
        }
    }
}
