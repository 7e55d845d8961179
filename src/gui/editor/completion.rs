//! Completing OpenCL C's names and the file's own.

use super::signature::word_starts;
use super::tab::{Completion, Tab};
use crate::model::Elem;
use crate::source::builtins;
use eframe::egui::{self, Key, Pos2, RichText, Ui};
use std::collections::BTreeSet;

const MOST_SHOWN: usize = 8;
const MOST_WORDS_SEARCHED: usize = 2000;
const LEAST_LETTERS_TYPED: usize = 2;

pub fn offer_while_typing(tab: &mut Tab) {
    tab.completion = completion_for(tab, LEAST_LETTERS_TYPED);
}

pub fn offer_on_request(tab: &mut Tab) {
    tab.completion = completion_for(tab, 0).map(|completion| Completion {
        accepts_enter: true,
        ..completion
    });
}

fn completion_for(tab: &Tab, least_letters: usize) -> Option<Completion> {
    let start = tab.word_at(tab.cursor).start;
    let prefix = &tab.text()[start..tab.cursor];
    let is_number = prefix.starts_with(|c: char| c.is_ascii_digit());
    let is_in_comment = tab.line_before(start).contains("//");
    if prefix.len() < least_letters || is_number || is_in_comment || tab.is_toml() {
        return None;
    }
    let own = word_starts(tab.text(), prefix)
        .filter(|&at| at != start)
        .take(MOST_WORDS_SEARCHED)
        .map(|at| tab.text()[tab.word_at(at)].to_owned());
    let mut shortest_first: BTreeSet<(usize, String)> = own
        .chain(builtin_names(prefix))
        .map(|name| (name.len(), name))
        .collect();
    let is_whole_name = shortest_first.remove(&(prefix.len(), prefix.into()));

    let names: Vec<String> = shortest_first
        .into_iter()
        .take(MOST_SHOWN)
        .map(|(_, name)| name)
        .collect();
    (!names.is_empty()).then_some(Completion {
        names,
        chosen: 0,
        accepts_enter: !is_whole_name,
    })
}

fn builtin_names(prefix: &str) -> impl Iterator<Item = String> {
    let lists = [
        builtins::KEYWORDS,
        builtins::OTHER_TYPES,
        builtins::CONSTANTS,
    ];
    let words =
        builtins::functions().chain(lists.into_iter().flat_map(str::split_ascii_whitespace));
    let types = Elem::builtins().map(|elem| elem.to_string());
    words
        .map(String::from)
        .chain(types)
        .filter(move |name| name.starts_with(prefix))
}

/// Gives whether the key was for the list. Any other key closes it.
pub fn take_key(tab: &mut Tab, key: Key) -> bool {
    let Some(mut completion) = tab.completion.take() else {
        return false;
    };
    let accepts = key == Key::Tab || key == Key::Enter && completion.accepts_enter;
    if accepts {
        let typed = tab.word_at(tab.cursor).start..tab.cursor;
        tab.replace(typed, &completion.names[completion.chosen]);
        return true;
    }
    let count = completion.names.len();
    let step = match key {
        Key::ArrowDown => 1,
        Key::ArrowUp => count - 1,
        _ => return key == Key::Escape,
    };
    completion.chosen = (completion.chosen + step) % count;
    completion.accepts_enter = true;
    tab.completion = Some(completion);
    true
}

pub fn show(ui: &Ui, completion: &Completion, at: Pos2) {
    let area = egui::Area::new(ui.scope_id().with("completion"))
        .order(egui::Order::Foreground)
        .fixed_pos(at)
        .interactable(false)
        .fade_in(false);
    area.show(ui.ctx(), |ui| {
        egui::Frame::popup(ui.style())
            .inner_margin(4)
            .show(ui, |ui| show_names(ui, completion));
    });
}

fn show_names(ui: &mut Ui, completion: &Completion) {
    ui.spacing_mut().item_spacing.y = 2.0;
    ui.style_mut().wrap_mode = Some(egui::TextWrapMode::Extend);
    for (index, name) in completion.names.iter().enumerate() {
        let text = if index == completion.chosen {
            let signature = builtins::signature(name).unwrap_or(name.clone());
            RichText::new(signature).background_color(ui.visuals().selection.bg_fill)
        } else {
            RichText::new(name)
        };
        ui.label(text.monospace());
    }
}
