//! Finding a command or a preset by name.

use super::{Reply, took};
use crate::engine::presets::Preset;
use crate::gui::actions::Action;
use crate::gui::commands::Command;
use crate::gui::widgets::named;
use eframe::egui::{self, Key, Ui};

pub(super) fn show(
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
        ui.add(
            egui::TextEdit::singleline(text)
                .hint_text("Type a command or a preset")
                .desired_width(f32::INFINITY),
        ),
        "Command",
    )
    .request_focus();
    let commands = Command::all()
        .filter(|command| has_project || !command.needs_project())
        .map(|command| {
            (
                command.text().to_owned(),
                command.keys(ui.ctx()),
                Action::Command(command),
            )
        });
    let presets = presets.iter().map(|preset| {
        (
            format!("Preset: {}", preset.title),
            String::new(),
            Action::Open(preset.path.clone()),
        )
    });
    let typed = text.to_lowercase();
    let mut matches: Vec<_> = commands
        .chain(presets)
        .filter(|(name, ..)| {
            typed
                .split_whitespace()
                .all(|word| name.to_lowercase().contains(word))
        })
        .collect();
    matches.sort_by_key(|(name, ..)| !name.to_lowercase().starts_with(&typed));
    matches.truncate(SHOWN);
    *chosen = (*chosen + usize::from(down))
        .saturating_sub(up.into())
        .min(matches.len().saturating_sub(1));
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
