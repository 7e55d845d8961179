//! Find and replace.

use super::{Tab, is_under_dialog};
use crate::gui::theme::palette;
use crate::gui::widgets::{icon_button, named};
use eframe::egui::{self, Key, Ui};
use std::ops::Range;

#[derive(Default)]
pub struct Find {
    needle: String,
    replacement: String,
    must_focus: bool,
}

impl Find {
    pub fn matches<'a>(&'a self, text: &'a str) -> impl Iterator<Item = Range<usize>> {
        text.match_indices(self.needle.as_str())
            .take_while(|(_, found)| !found.is_empty())
            .map(|(at, found)| at..at + found.len())
    }
}

impl Tab {
    pub fn open_find(&mut self) {
        self.follow_changes();
        let selected = Some(&self.document.text()[self.selection()])
            .filter(|selected| !selected.is_empty() && !selected.contains('\n'))
            .map(String::from);
        let find = self.find.get_or_insert_default();
        (find.needle, find.must_focus) = (selected.unwrap_or(find.needle.clone()), true);
        self.must_focus = false;
    }

    /// Selects the nearest match from `from`, going round the ends.
    fn find_from(&mut self, find: &Find, from: usize, is_forward: bool) {
        let all = || find.matches(self.document.text());
        let found = if is_forward {
            all().find(|found| found.start >= from).or(all().next())
        } else {
            all()
                .take_while(|found| found.end <= from)
                .last()
                .or(all().last())
        };
        if let Some(found) = found {
            self.select(found);
        }
    }

    pub(super) fn show_find(&mut self, ui: &mut Ui) {
        let Some(mut find) = self.find.take() else {
            return;
        };
        let mut closes = false;
        egui::Frame::new()
            .fill(palette(ui).panel)
            .inner_margin(4)
            .show(ui, |ui| {
                ui.set_width(ui.available_width());
                ui.horizontal_wrapped(|ui| {
                    let field = |ui: &mut Ui, text: &mut String, name: &str| {
                        named(
                            ui.add(
                                egui::TextEdit::singleline(text)
                                    .hint_text(name)
                                    .desired_width(120.0),
                            ),
                            name,
                        )
                    };
                    let needle = field(ui, &mut find.needle, "Find");
                    let (enter, escape, shift) = ui.input(|input| {
                        (
                            input.key_pressed(Key::Enter),
                            input.key_pressed(Key::Escape),
                            input.modifiers.shift,
                        )
                    });
                    let is_entered = needle.lost_focus() && enter;
                    if !is_under_dialog(ui) && std::mem::take(&mut find.must_focus) || is_entered {
                        needle.request_focus();
                    }
                    let [previous, next] = [("↑", "Previous match"), ("↓", "Next match")]
                        .map(|(icon, name)| icon_button(ui, icon, name));
                    if needle.changed() || previous || is_entered && shift {
                        self.find_from(&find, self.selection().start, needle.changed());
                    } else if next || is_entered {
                        self.find_from(&find, self.selection().end, true);
                    }
                    let replacement = field(ui, &mut find.replacement, "Replace with");
                    if ui.button("Replace").clicked() {
                        if !find.needle.is_empty()
                            && self.document.text()[self.selection()] == find.needle
                        {
                            self.replace(self.selection(), &find.replacement);
                        }
                        self.find_from(&find, self.selection().end, true);
                    }
                    if named(ui.button("All"), "Replace all").clicked() && !find.needle.is_empty() {
                        self.document.set_text(
                            &self
                                .document
                                .text()
                                .replace(&find.needle, &find.replacement),
                        );
                        self.follow_changes();
                    }
                    ui.weak(crate::model::units::count(
                        find.matches(self.document.text()).count(),
                        "match",
                    ));
                    closes = icon_button(ui, "×", "Close find")
                        || escape && (needle.lost_focus() || replacement.lost_focus());
                });
            });
        (self.find, self.must_focus) = ((!closes).then_some(find), self.must_focus || closes);
    }
}
