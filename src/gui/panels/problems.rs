//! The Problems and Output panes.

use crate::gui::actions::Action;
use crate::gui::theme::palette;
use crate::gui::widgets::empty;
use crate::gui::workspace::Workspace;
use crate::model::Diagnostic;
use eframe::egui::{self, Ui};
use std::path::Path;

pub fn show(
    ui: &mut Ui,
    workspace: &Workspace,
    problems: &[Diagnostic],
    actions: &mut Vec<Action>,
) {
    if problems.is_empty() {
        empty(
            ui,
            "No problems. Errors and warnings appear here as you type.",
        );
    }
    for problem in problems {
        ui.horizontal_wrapped(|ui| {
            ui.colored_label(
                palette(ui).of_severity(problem.severity),
                problem.severity.name(),
            );
            if let Some(place) = &problem.place {
                let name = Path::new(&place.file)
                    .file_name()
                    .unwrap_or_default()
                    .display();
                let link = ui
                    .link(format!("{name}:{}:{}", place.line, place.column))
                    .on_hover_text(&place.file);
                actions.extend(link.clicked().then(|| Action::GoTo(place.clone())));
            }
            ui.label(&problem.message);
            if let Some(help) = &problem.help {
                ui.weak(format!("– {help}"));
            }
        });
    }
    if let Some(report) = &workspace.results.sanitized {
        for what in &report.checked {
            ui.weak(format!("Checked {what}"));
        }
        for what in &report.not_checked {
            ui.weak(format!("Not checked: {what}"));
        }
    }
    let log = workspace
        .error
        .as_ref()
        .map(|error| &error.log)
        .or(workspace
            .draft
            .compiled
            .as_ref()
            .map(|compiled| &compiled.log));
    if let Some(log) = log.filter(|log| !log.is_empty()) {
        ui.collapsing("The driver's own log", |ui| {
            ui.monospace(&log[..log.floor_char_boundary(100_000)])
        });
    }
}

pub fn printed(ui: &mut Ui, area: egui::ScrollArea, lines: &[String], actions: &mut Vec<Action>) {
    if lines.is_empty() {
        area.show(ui, |ui| {
            empty(ui, "What a kernel prints with printf appears here.")
        });
        return;
    }
    ui.horizontal(|ui| {
        actions.extend(ui.button("Clear").clicked().then_some(Action::ClearPrinted));
        if ui.button("Copy all").clicked() {
            ui.ctx().copy_text(lines.concat());
        }
    });
    ui.spacing_mut().item_spacing.y = 0.0;
    area.stick_to_bottom(true).show_rows(
        ui,
        ui.text_style_height(&egui::TextStyle::Monospace),
        lines.len(),
        |ui, rows| {
            for line in &lines[rows] {
                ui.add(
                    egui::Label::new(egui::RichText::new(line.trim_end()).monospace()).truncate(),
                );
            }
        },
    );
}
