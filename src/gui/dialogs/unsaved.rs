//! Asking what is to become of unsaved edits.

use super::parts::{DialogReply, buttons, take_key};
use crate::engine::Document;
use crate::engine::recovery::Backup;
use crate::model::{TextId, units};
use eframe::egui::{Key, Ui};

pub fn ask_to_save<'a>(
    ui: &mut Ui,
    edited: impl Iterator<Item = &'a Document>,
) -> Option<DialogReply> {
    let names = units::join(edited.map(Document::name), ", ");
    ui.heading("Save your edits?");
    ui.label(format!("There are unsaved edits in {names}."));
    buttons(
        ui,
        &[
            ("Cancel", DialogReply::Cancel),
            ("Discard them", DialogReply::No),
            ("Save", DialogReply::Yes),
        ],
    )
}

pub fn ask_to_restore(ui: &mut Ui, backup: &Backup) -> Option<DialogReply> {
    ui.heading("Restore unsaved edits?");
    ui.label("clpad ended before these were saved:");
    for text in backup.texts() {
        ui.monospace(match text.id {
            TextId::File(path) => path.display().to_string(),
            TextId::GeneratedProject => format!("the project for {}", backup.target.display()),
        });
    }
    let choices = [
        ("Ask next time", DialogReply::Cancel),
        ("Discard them", DialogReply::No),
        ("Restore", DialogReply::Yes),
    ];
    buttons(ui, &choices).or_else(|| take_key(ui, Key::Enter).then_some(DialogReply::Yes))
}
