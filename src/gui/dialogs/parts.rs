//! What all dialogs are made of.

use eframe::egui::{self, Align, Button, Key, Layout, Modifiers, Ui};

/// How the user closed a dialog.
#[derive(Clone, Copy, PartialEq)]
pub enum DialogReply {
    Yes,
    No,
    Cancel,
}

/// A row of buttons at the right, in the order given.
pub fn buttons(ui: &mut Ui, choices: &[(&str, DialogReply)]) -> Option<DialogReply> {
    let mut clicked = None;
    ui.add_space(6.0);
    ui.horizontal(|ui| {
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            for &(label, reply) in choices.iter().rev() {
                let button = Button::new(label).selected(reply == DialogReply::Yes);
                if ui.add(button).clicked() {
                    clicked = Some(reply);
                }
            }
        });
    });
    clicked
}

pub fn take_key(ui: &Ui, key: Key) -> bool {
    ui.input_mut(|input| input.consume_key(Modifiers::NONE, key))
}

/// A dialog that asks nothing.
pub fn scrolled(ui: &mut Ui, title: &str, contents: impl FnOnce(&mut Ui)) -> Option<DialogReply> {
    ui.heading(title);
    egui::ScrollArea::both()
        .max_height(440.0)
        .min_scrolled_height(440.0)
        .auto_shrink([false, true])
        .show(ui, contents);
    buttons(ui, &[("Close", DialogReply::Cancel)])
}
