//! The Problems panel: errors, warnings and notes, with links to their places.

use super::panel::{Panel, PanelStatus};
use crate::gui::command::{Command, DebugCommand, EditorCommand, PanelId};
use crate::gui::state::{State, debug_command};
use crate::gui::theme::palette;
use crate::gui::widgets::{named, placeholder};
use crate::model::{Diagnostic, Severity};
use crate::ops::sanitize::SanitizeReport;
use eframe::egui::Ui;
use std::path::Path;

const MOST_LOG_BYTES: usize = 100_000;

pub struct ProblemsPanel;

pub struct ProblemsInput<'a> {
    /// Each with what opens the debugger at its cause.
    problems: Vec<(Diagnostic, Option<DebugCommand>)>,
    sanitized: Option<&'a SanitizeReport>,
    driver_log: String,
}

impl Panel for ProblemsPanel {
    const ID: PanelId = PanelId("Problems");
    type Input<'a> = ProblemsInput<'a>;

    fn input(state: &State) -> Option<ProblemsInput<'_>> {
        let workspace = state.workspace.as_ref()?;
        let driver_log = match (&workspace.run.error, &workspace.draft.programs) {
            (Some(error), _) => error.log.clone(),
            (None, Some(programs)) => programs.log(),
            (None, None) => String::new(),
        };
        let with_command = |problem| {
            let command = debug_command(workspace, &problem);
            (problem, command)
        };
        Some(ProblemsInput {
            problems: state.problems().into_iter().map(with_command).collect(),
            sanitized: workspace.results.sanitized.as_ref(),
            driver_log,
        })
    }

    fn status(input: &ProblemsInput<'_>) -> PanelStatus {
        let worst = input
            .problems
            .iter()
            .map(|(problem, _)| problem.severity)
            .min();
        PanelStatus {
            count: input.problems.len(),
            alarm: worst.filter(|worst| *worst != Severity::Note),
            is_empty: input.problems.is_empty() && input.sanitized.is_none(),
            ..PanelStatus::default()
        }
    }

    fn show(&mut self, ui: &mut Ui, input: ProblemsInput<'_>, commands: &mut Vec<Command>) {
        if input.problems.is_empty() {
            placeholder(
                ui,
                "No problems. Errors and warnings appear here as you type.",
            );
        }
        for (problem, debug) in input.problems {
            ui.horizontal_wrapped(|ui| show_problem(ui, &problem, debug, commands));
        }
        if let Some(report) = input.sanitized {
            for what in &report.checked {
                ui.weak(format!("Checked {what}"));
            }
            for what in &report.not_checked {
                ui.weak(format!("Not checked: {what}"));
            }
        }
        let log = &input.driver_log[..input.driver_log.floor_char_boundary(MOST_LOG_BYTES)];
        if !log.is_empty() {
            ui.collapsing("The driver's own log", |ui| ui.monospace(log));
        }
    }
}

fn show_problem(
    ui: &mut Ui,
    problem: &Diagnostic,
    debug: Option<DebugCommand>,
    commands: &mut Vec<Command>,
) {
    ui.colored_label(
        palette(ui).of_severity(problem.severity),
        problem.severity.name(),
    );
    if let Some(place) = &problem.place {
        let name = Path::new(&place.file).file_name().unwrap_or_default();
        let link = ui.link(format!(
            "{}:{}:{}",
            name.display(),
            place.line,
            place.column
        ));
        if link.on_hover_text(&place.file).clicked() {
            commands.push(EditorCommand::GoTo(place.clone()).into());
        }
    }
    if let Some(debug) = debug
        && named(ui.button("Debug"), "Debug this problem")
            .on_hover_text("Steps through the work-item behind it")
            .clicked()
    {
        commands.push(debug.into());
    }
    ui.label(&problem.message);
    if let Some(help) = &problem.help {
        ui.weak(format!("– {help}"));
    }
}
