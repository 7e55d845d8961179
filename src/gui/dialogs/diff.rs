//! How the present text differs from a version in the history.

use crate::gui::state::Workspace;
use crate::gui::theme::palette;
use eframe::egui::{Label, RichText, Ui};

/// A unified diff of each text.
pub fn since_version(workspace: &Workspace, number: usize) -> String {
    let mut unified = String::new();
    for (id, old) in workspace
        .results
        .version(number)
        .iter()
        .flat_map(|version| &version.texts)
    {
        if let Some(now) = workspace.tabs.document(id) {
            let name = now.name();
            let diff = similar::TextDiff::from_lines(&**old, now.text());
            unified += &diff.unified_diff().header(&name, &name).to_string();
        }
    }
    unified
}

pub fn show(ui: &mut Ui, unified: &str) {
    if unified.is_empty() {
        ui.label("They are the same.");
    }
    let colours = palette(ui);
    for line in unified.lines() {
        let colour = match line.chars().next() {
            Some('+') => colours.good,
            Some('-') => colours.error,
            Some('@') => colours.weak,
            _ => colours.text,
        };
        ui.add(Label::new(RichText::new(line).monospace().color(colour)).extend());
    }
}
