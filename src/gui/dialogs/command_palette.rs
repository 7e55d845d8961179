//! Finding a command, a preset or a device by name.

use super::parts::{DialogReply, take_key};
use crate::gui::command::Command;
use crate::gui::menu::MenuItem;
use crate::gui::state::State;
use crate::gui::widgets::named;
use eframe::egui::{self, Button, Key, TextEdit, Ui};

const MOST_SHOWN: usize = 12;

#[derive(Default)]
pub struct CommandPalette {
    typed: String,
    chosen: usize,
}

struct PaletteEntry {
    name: String,
    keys: String,
    command: Command,
}

impl CommandPalette {
    pub fn show(
        &mut self,
        ui: &mut Ui,
        state: &State,
        commands: &mut Vec<Command>,
    ) -> Option<DialogReply> {
        // These are taken first, so that the text field does not get them.
        if take_key(ui, Key::ArrowDown) {
            self.chosen += 1;
        }
        if take_key(ui, Key::ArrowUp) {
            self.chosen = self.chosen.saturating_sub(1);
        }
        let is_entered = take_key(ui, Key::Enter);
        let field = TextEdit::singleline(&mut self.typed)
            .hint_text("Type a command, a preset or a device")
            .desired_width(f32::INFINITY);
        named(ui.add(field), "Command").request_focus();

        let matches = self.best_matches(entries(ui.ctx(), state));
        self.chosen = self.chosen.min(matches.len().saturating_sub(1));
        if matches.is_empty() {
            ui.weak("Nothing has that name");
        }
        for (index, entry) in matches.into_iter().enumerate() {
            let is_chosen = index == self.chosen;
            let button = Button::selectable(is_chosen, entry.name)
                .shortcut_text(entry.keys)
                .min_size(egui::vec2(ui.available_width(), 0.0));
            if ui.add(button).clicked() || is_entered && is_chosen {
                commands.push(entry.command);
                return Some(DialogReply::Yes);
            }
        }
        None
    }

    /// Those with every word that was typed. Names that start with the text come first.
    fn best_matches(&self, mut entries: Vec<PaletteEntry>) -> Vec<PaletteEntry> {
        let typed = self.typed.to_lowercase();
        entries.retain(|entry| {
            let name = entry.name.to_lowercase();
            typed.split_whitespace().all(|word| name.contains(word))
        });
        entries.sort_by_key(|entry| !entry.name.to_lowercase().starts_with(&typed));
        entries.truncate(MOST_SHOWN);
        entries
    }
}

fn entries(ctx: &egui::Context, state: &State) -> Vec<PaletteEntry> {
    let available = MenuItem::all().filter(|item| item.is_available(state.menu_context()));
    let items = available.map(|item| PaletteEntry {
        name: item.text().into(),
        keys: item.keys(ctx),
        command: item.command(),
    });
    let presets = state.presets.iter().map(|preset| PaletteEntry {
        name: format!("Preset: {}", preset.title),
        keys: String::new(),
        command: Command::Open(preset.path.clone()),
    });
    let devices = state.devices.survey.devices().map(|device| PaletteEntry {
        name: format!("Device: {} ({})", device.name(), device.platform),
        keys: String::new(),
        command: Command::UseDevice(device.into()),
    });
    items.chain(presets).chain(devices).collect()
}
