//! Completion and signatures, for OpenCL C's names and the file's own.

use super::Tab;
use crate::model::Elem;
use crate::source::builtins;
use crate::source::lex::is_word_char;
use eframe::egui::{self, Key, Pos2, RichText, Ui};
use std::collections::BTreeSet;

const MOST_SHOWN: usize = 8;

pub struct Completion {
    /// Each name with its signature.
    names: Vec<(String, Option<String>)>,
    chosen: usize,
    /// Enter accepts only after the arrows were used, so that it still ends a line.
    is_steered: bool,
}

/// Where `word` starts a word of `text`.
fn word_starts<'a>(text: &'a str, word: &'a str) -> impl Iterator<Item = usize> {
    text.match_indices(word)
        .map(|(at, _)| at)
        .filter(|&at| !text[..at].ends_with(is_word_char))
}

impl Tab {
    /// A built-in function's signature, or the declaration of one of the file's names.
    pub(super) fn signature(&self, name: &str) -> Option<String> {
        let text = self.document.text();
        let declaration = |at: usize| {
            let (line, after) = (
                self.document.line(self.document.line_at(at)),
                &text[at + name.len()..],
            );
            let before = text[line.start..at].trim_end_matches([' ', '*']);
            let kind = &before[before.trim_end_matches(is_word_char).len()..];
            let is_type = !kind.is_empty()
                && !["return", "else", "case"].contains(&kind)
                && !before.contains("//");
            let start = line.start + before.rfind(['(', ',', ';', '{']).map_or(0, |at| at + 1);
            let len = match after.chars().next() {
                _ if kind == "define" => line.end - at - name.len(),
                Some('(') => after.find(')')? + 1,
                _ => 0,
            };
            (is_type && !after.starts_with(is_word_char)).then(|| {
                crate::model::units::join(
                    text[start..at + name.len() + len]
                        .split_whitespace()
                        .take(60),
                    " ",
                )
            })
        };
        builtins::signature(name).or_else(|| {
            word_starts(text, name)
                .filter(|_| crate::expr::is_name(name) && !self.is_toml())
                .take(20)
                .find_map(declaration)
        })
    }

    /// Offers names for the word before the cursor, once it has `least` letters.
    pub(super) fn complete(&mut self, least: usize) {
        let (text, start) = (self.document.text(), self.word_at(self.cursor).start);
        let (prefix, lead) = (
            &text[start..self.cursor],
            &text[self.document.line(self.document.line_at(start)).start..start],
        );
        if prefix.len() < least
            || prefix.starts_with(|c: char| c.is_ascii_digit())
            || lead.contains("//")
            || self.is_toml()
        {
            return self.completion = None;
        }
        let own = word_starts(text, prefix)
            .filter(|&at| at != start)
            .take(2000)
            .map(|at| text[self.word_at(at)].to_owned());
        let lists = [
            builtins::KEYWORDS,
            builtins::OTHER_TYPES,
            builtins::CONSTANTS,
        ]
        .into_iter()
        .flat_map(str::split_ascii_whitespace);
        let known = builtins::functions()
            .chain(lists)
            .filter(|name| name.starts_with(prefix))
            .map(String::from)
            .chain(Elem::builtins().map(|elem| elem.to_string()));
        let names: BTreeSet<(usize, String)> = own
            .chain(known)
            .filter(|name| name.starts_with(prefix) && name != prefix)
            .map(|name| (name.len(), name))
            .collect();
        let names: Vec<_> = names
            .into_iter()
            .take(MOST_SHOWN)
            .map(|(_, name)| (name.clone(), builtins::signature(&name)))
            .collect();
        self.completion = (!names.is_empty()).then_some(Completion {
            names,
            chosen: 0,
            is_steered: least == 0,
        });
    }

    /// Says whether the key was for the list.
    pub(super) fn steer_completion(&mut self, key: Key) -> bool {
        let Some(mut completion) = self.completion.take() else {
            return false;
        };
        match key {
            Key::ArrowUp | Key::ArrowDown => {
                let count = completion.names.len();
                completion.chosen =
                    (completion.chosen + if key == Key::ArrowDown { 1 } else { count - 1 }) % count;
                self.completion = Some(Completion {
                    is_steered: true,
                    ..completion
                });
            }
            Key::Tab | Key::Enter if key == Key::Tab || completion.is_steered => self.replace(
                self.word_at(self.cursor).start..self.cursor,
                &completion.names[completion.chosen].0,
            ),
            _ => return key == Key::Escape,
        }
        true
    }

    pub(super) fn show_completion(&self, ui: &Ui, at: Pos2) {
        let Some(completion) = &self.completion else {
            return;
        };
        egui::Area::new(ui.scope_id().with("completion"))
            .order(egui::Order::Foreground)
            .fixed_pos(at)
            .interactable(false)
            .fade_in(false)
            .show(ui.ctx(), |ui| {
                egui::Frame::popup(ui.style())
                    .inner_margin(4)
                    .show(ui, |ui| {
                        (ui.spacing_mut().item_spacing.y, ui.style_mut().wrap_mode) =
                            (2.0, Some(egui::TextWrapMode::Extend));
                        for (at, (name, signature)) in completion.names.iter().enumerate() {
                            let fill = if at == completion.chosen {
                                ui.visuals().selection.bg_fill
                            } else {
                                egui::Color32::TRANSPARENT
                            };
                            ui.label(
                                RichText::new(
                                    signature
                                        .as_ref()
                                        .filter(|_| at == completion.chosen)
                                        .unwrap_or(name),
                                )
                                .monospace()
                                .background_color(fill),
                            );
                        }
                    });
            });
    }
}
