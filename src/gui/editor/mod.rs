//! The text editor. It lays out only the lines in view, so a long file types as fast as a short one.
//!
//! Typing goes straight into the tab's document, so that it shows in the same frame. All else
//! that the editor wants is a command.

mod breakpoints;
mod completion;
mod editing;
mod find;
mod highlight;
mod keys;
mod line;
mod marks;
mod rows;
mod signature;
mod tab;
mod text_area;

pub use marks::{DebugMarks, LineHeat, SpeedMarks};
pub use tab::Tab;
pub use text_area::TextStyle;

use super::command::{Command, EditorCommand};
use super::maximiser::Maximiser;
use super::theme::palette;
use super::widgets::{self, banner, named};
use crate::engine::{Document, Resolution};
use crate::model::{Diagnostic, Place, Severity};
use eframe::egui::{self, RichText, Ui};
use signature::SignatureHelp;

pub struct EditorInput<'a> {
    pub tabs: &'a mut [Tab],
    pub active: usize,
    pub problems: &'a [Diagnostic],
    /// For the tab that is shown.
    pub marks: DebugMarks<'a>,
    pub speed: SpeedMarks<'a>,
    pub style: TextStyle,
    pub maximiser: Maximiser,
}

pub fn show(ui: &mut Ui, input: EditorInput<'_>, commands: &mut Vec<Command>) {
    show_tab_bar(ui, &input, commands);
    for tab in input.tabs.iter().filter(|tab| tab.document.has_conflict()) {
        show_conflict(ui, &tab.document, commands);
    }
    input.tabs[input.active].follow_changes();
    let signature = Some(&input.tabs[input.active])
        .filter(|tab| tab.shows_signature)
        .and_then(|tab| SignatureHelp::at_cursor(tab, input.tabs));
    let tab = &mut input.tabs[input.active];
    tab.shows_signature = signature.is_some();
    let problems: Vec<&Diagnostic> = problems_in(&tab.document, input.problems).collect();
    ui.push_id(tab.document.id.clone(), |ui| {
        find::show(ui, tab);
        let annotations = line::Annotations {
            problems: &problems,
            marks: &input.marks,
            speed: &input.speed,
            signature,
        };
        text_area::show(ui, tab, &annotations, input.style, commands);
    });
}

fn problems_in<'a>(
    document: &Document,
    problems: &'a [Diagnostic],
) -> impl Iterator<Item = &'a Diagnostic> {
    problems.iter().filter(|problem| {
        problem.place.as_ref().and_then(Place::text).as_ref() == Some(&document.id)
    })
}

fn show_tab_bar(ui: &mut Ui, input: &EditorInput<'_>, commands: &mut Vec<Command>) {
    let show_tabs = |ui: &mut Ui, commands: &mut Vec<Command>| {
        for (index, tab) in input.tabs.iter().enumerate() {
            let document = &tab.document;
            let title = tab_title(ui, document, input.problems);
            let mut response = named(
                widgets::tab(ui, index == input.active, title),
                &document.name(),
            );
            if let Some(path) = document.id.path() {
                response = response.on_hover_text(path.to_string_lossy());
            }
            if response.clicked() {
                commands.push(EditorCommand::ShowTab(document.id.clone()).into());
            }
        }
    };
    widgets::band(ui, |ui| {
        input.maximiser.show(ui, commands);
        ui.with_layout(egui::Layout::left_to_right(egui::Align::Center), |ui| {
            let area = egui::ScrollArea::horizontal().id_salt("tabs");
            area.show(ui, |ui| show_tabs(ui, commands));
        });
    });
}

fn tab_title(ui: &Ui, document: &Document, problems: &[Diagnostic]) -> RichText {
    let mark = if document.is_edited() { " ●" } else { "" };
    let title = RichText::new(format!("{}{mark}", document.name()));
    let has_error =
        problems_in(document, problems).any(|problem| problem.severity == Severity::Error);
    if has_error || document.has_conflict() {
        title.color(palette(ui).error)
    } else {
        title
    }
}

fn show_conflict(ui: &mut Ui, document: &Document, commands: &mut Vec<Command>) {
    let message = format!(
        "{} changed on disk, and has unsaved edits here.",
        document.name()
    );
    let choices = [
        ("Keep my edits", Resolution::KeepEdits),
        ("Take the file's text", Resolution::TakeFile),
    ];
    banner(ui, &message, |ui| {
        for (label, resolution) in choices {
            if ui.button(label).clicked() {
                commands
                    .push(EditorCommand::ResolveConflict(document.id.clone(), resolution).into());
                commands.push(Command::DismissNotice);
            }
        }
    });
}
