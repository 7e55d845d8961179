//! The text editor. It lays out only the lines in view, so a long file types as fast as a short one.

mod assist;
mod find;
mod highlight;
mod keys;
mod paint;

use super::actions::Action;
use super::theme::palette;
use super::widgets::{banner, named};
use crate::engine::Document;
use crate::model::{Diagnostic, Severity};
use eframe::egui::{self, RichText, Ui};
use std::ops::Range;
use std::path::Path;

/// A document, with the cursor and all else that belongs to looking at it.
pub struct Tab {
    pub document: Document,
    pub has_focus: bool,
    /// Byte offsets: the cursor, and the other end of the selection.
    cursor: usize,
    anchor: usize,
    /// The column that moving up and down aims for.
    goal: Option<usize>,
    must_reveal: bool,
    must_focus: bool,
    /// For each line lexed so far: whether it starts inside a comment.
    in_comment: Vec<bool>,
    widest: f32,
    find: Option<find::Find>,
    completion: Option<assist::Completion>,
}

impl Tab {
    pub fn new(document: Document) -> Self {
        Self {
            document,
            has_focus: false,
            cursor: 0,
            anchor: 0,
            goal: None,
            must_reveal: false,
            must_focus: false,
            in_comment: vec![false],
            widest: 0.0,
            find: None,
            completion: None,
        }
    }

    fn is_toml(&self) -> bool {
        self.document.path.extension().is_some_and(|end| {
            end.eq_ignore_ascii_case("toml") || end.to_string_lossy().ends_with("(project)")
        })
    }

    fn selection(&self) -> Range<usize> {
        self.cursor.min(self.anchor)..self.cursor.max(self.anchor)
    }

    /// Carries the cursor and the highlighting over changes to the text, whoever made them.
    fn follow_changes(&mut self) {
        for (at, gone, come) in self.document.take_moves() {
            for place in [&mut self.cursor, &mut self.anchor] {
                *place = if *place >= at + gone && *place > at {
                    *place + come - gone
                } else {
                    (*place).min(at + come)
                };
            }
            self.in_comment
                .truncate(self.document.line_at(at.min(self.document.text().len())) + 1);
        }
        (self.cursor, self.anchor) = (
            self.document.text().floor_char_boundary(self.cursor),
            self.document.text().floor_char_boundary(self.anchor),
        );
    }

    fn move_to(&mut self, at: usize, extend: bool) {
        (self.cursor, self.anchor, self.goal, self.must_reveal) =
            (at, if extend { self.anchor } else { at }, None, true);
    }

    fn select(&mut self, range: Range<usize>) {
        self.move_to(range.start, false);
        self.move_to(range.end, true);
    }

    fn replace(&mut self, range: Range<usize>, text: &str) {
        self.document.replace(range.clone(), text);
        self.follow_changes();
        self.move_to(range.start + text.len(), false);
    }

    /// The offset of a column of a line, both counted from 0.
    fn offset(&self, line: usize, column: usize) -> usize {
        let range = self.document.line(line);
        self.document.text()[range.clone()]
            .char_indices()
            .nth(column)
            .map_or(range.end, |(at, _)| range.start + at)
    }

    /// Both are counted from 1.
    pub fn go_to(&mut self, line: usize, column: usize) {
        self.follow_changes();
        self.move_to(
            self.offset(line.saturating_sub(1), column.saturating_sub(1)),
            false,
        );
        self.must_focus = true;
    }

    pub fn undo(&mut self, is_redo: bool) {
        let cursor = if is_redo {
            self.document.redo()
        } else {
            self.document.undo()
        };
        self.follow_changes();
        if let Some(cursor) = cursor {
            self.move_to(cursor, false);
        }
    }
}

/// Nothing under a dialog can take the focus. This holds for one more frame after it closes.
fn is_under_dialog(ui: &Ui) -> bool {
    ui.memory(|memory| memory.top_modal_layer().is_some())
}

/// Shows the tabs and the active one's text, and says whether that was edited.
pub fn show(
    ui: &mut Ui,
    tabs: &mut [Tab],
    active: &mut usize,
    problems: &[Diagnostic],
    font_size: f32,
    actions: &mut Vec<Action>,
) -> bool {
    let is_in = |problem: &Diagnostic, tab: &Tab| {
        problem
            .place
            .as_ref()
            .is_some_and(|place| Path::new(&place.file) == tab.document.path)
    };
    egui::Frame::new()
        .fill(palette(ui).panel)
        .inner_margin(4)
        .show(ui, |ui| {
            ui.set_width(ui.available_width());
            egui::ScrollArea::horizontal()
                .id_salt("tabs")
                .show(ui, |ui| {
                    ui.horizontal(|ui| {
                        for (at, tab) in tabs.iter_mut().enumerate() {
                            let title = RichText::new(format!(
                                "{}{}",
                                tab.document.name(),
                                if tab.document.is_edited() { " ●" } else { "" }
                            ));
                            let is_troubled = tab.document.has_conflict()
                                || problems.iter().any(|problem| {
                                    problem.severity == Severity::Error && is_in(problem, tab)
                                });
                            let response = ui.selectable_label(
                                at == *active,
                                if is_troubled {
                                    title.color(palette(ui).error)
                                } else {
                                    title
                                },
                            );
                            if named(response, &tab.document.name())
                                .on_hover_text(tab.document.path.to_string_lossy())
                                .clicked()
                            {
                                (*active, tab.must_focus) = (at, true);
                            }
                        }
                    });
                });
        });
    for tab in tabs.iter_mut().filter(|tab| tab.document.has_conflict()) {
        banner(
            ui,
            &format!(
                "{} changed on disk, and has unsaved edits here.",
                tab.document.name()
            ),
            |ui| {
                for (text, take_disk) in [("Keep my edits", false), ("Take the file's text", true)]
                {
                    if ui.button(text).clicked() {
                        tab.document.settle(take_disk);
                        actions.push(Action::Dismiss);
                    }
                }
            },
        );
    }
    let tab = &mut tabs[*active];
    tab.follow_changes();
    let (revision, own): (_, Vec<&Diagnostic>) = (
        tab.document.revision,
        problems
            .iter()
            .filter(|problem| is_in(problem, tab))
            .collect(),
    );
    ui.push_id(tab.document.path.clone(), |ui| {
        tab.show_find(ui);
        tab.show_text(ui, &own, font_size);
    });
    tab.document.revision != revision
}
