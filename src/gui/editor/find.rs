//! Find and replace.

use super::tab::{FindBar, Tab};
use crate::gui::theme::palette;
use crate::gui::widgets::{icon_button, is_under_dialog, named};
use crate::model::units;
use eframe::egui::{self, Key, Response, Ui};

impl Tab {
    pub fn open_find(&mut self) {
        self.follow_changes();
        let selected = self.selected_text().to_owned();
        let find = self.find.get_or_insert_default();
        if !selected.is_empty() && !selected.contains('\n') {
            find.needle = selected;
        }
        find.must_focus = true;
        self.must_focus = false;
    }
}

pub fn show(ui: &mut Ui, tab: &mut Tab) {
    let Some(mut find) = tab.find.take() else {
        return;
    };
    let frame = egui::Frame::new().fill(palette(ui).panel).inner_margin(4);
    let shown = frame.show(ui, |ui| {
        ui.set_width(ui.available_width());
        ui.horizontal_wrapped(|ui| show_controls(ui, tab, &mut find))
            .inner
    });
    let closes = shown.inner;
    if closes {
        tab.focus();
    } else {
        tab.find = Some(find);
    }
}

/// Gives whether the bar closes.
fn show_controls(ui: &mut Ui, tab: &mut Tab, find: &mut FindBar) -> bool {
    let needle = show_search(ui, tab, find);
    let replacement = show_replace(ui, tab, find);
    ui.weak(units::count(find.matches(tab.text()).count(), "match"));
    let is_left = needle.lost_focus() || replacement.lost_focus();
    let is_escaped = is_left && ui.input(|input| input.key_pressed(Key::Escape));
    icon_button(ui, "×", "Close find") || is_escaped
}

fn text_field(ui: &mut Ui, text: &mut String, name: &str) -> Response {
    let field = egui::TextEdit::singleline(text)
        .hint_text(name)
        .desired_width(120.0);
    named(ui.add(field), name)
}

fn show_search(ui: &mut Ui, tab: &mut Tab, find: &mut FindBar) -> Response {
    let field = text_field(ui, &mut find.needle, "Find");
    let is_entered = field.lost_focus() && ui.input(|input| input.key_pressed(Key::Enter));
    let is_opening = !is_under_dialog(ui) && std::mem::take(&mut find.must_focus);
    if is_opening || is_entered {
        field.request_focus();
    }
    let previous = icon_button(ui, "↑", "Previous match");
    let next = icon_button(ui, "↓", "Next match");
    let whole_word = ui.toggle_value(&mut find.is_whole_word, "Word");
    let whole_word = named(whole_word, "Whole words only").on_hover_text("Whole words only");
    if field.changed() || whole_word.changed() {
        select_next(tab, find, tab.selection().start);
    } else if previous || is_entered && ui.input(|input| input.modifiers.shift) {
        select_previous(tab, find);
    } else if next || is_entered {
        select_next(tab, find, tab.selection().end);
    }
    field
}

fn show_replace(ui: &mut Ui, tab: &mut Tab, find: &mut FindBar) -> Response {
    let field = text_field(ui, &mut find.replacement, "Replace with");
    let has_needle = !find.needle.is_empty();
    if ui.button("Replace").clicked() && has_needle {
        if find
            .matches(tab.text())
            .any(|found| found == tab.selection())
        {
            tab.replace(tab.selection(), &find.replacement);
        }
        select_next(tab, find, tab.selection().end);
    }
    if named(ui.button("All"), "Replace all").clicked() && has_needle {
        let replaced = with_all_replaced(tab.text(), find);

        tab.document.set_text(&replaced);
        tab.follow_changes();
    }
    field
}

fn with_all_replaced(text: &str, find: &FindBar) -> String {
    let mut replaced = String::new();
    let mut copied_to = 0;
    for found in find.matches(text) {
        replaced += &text[copied_to..found.start];
        replaced += &find.replacement;
        copied_to = found.end;
    }
    replaced + &text[copied_to..]
}

/// After the last match comes the first.
fn select_next(tab: &mut Tab, find: &FindBar, from: usize) {
    let next = find.matches(tab.text()).find(|found| found.start >= from);
    if let Some(found) = next.or_else(|| find.matches(tab.text()).next()) {
        tab.select(found);
    }
}

fn select_previous(tab: &mut Tab, find: &FindBar) {
    let from = tab.selection().start;
    let previous = find
        .matches(tab.text())
        .take_while(|found| found.end <= from)
        .last();
    if let Some(found) = previous.or_else(|| find.matches(tab.text()).last()) {
        tab.select(found);
    }
}
