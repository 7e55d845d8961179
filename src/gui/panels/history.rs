//! The History panel: each version that was timed.

use super::panel::{Panel, PanelStatus};
use crate::gui::charts::{Scale, plot_line, still_chart};
use crate::gui::command::{Command, DialogKind, PanelId, ProjectCommand};
use crate::gui::state::State;
use crate::gui::theme::palette;
use crate::gui::widgets::{named, placeholder};
use crate::model::units;
use crate::ops::history::{History, Version};
use eframe::egui::{Button, Grid, Ui};
use egui_plot::Points;

pub struct HistoryPanel;

impl Panel for HistoryPanel {
    const ID: PanelId = PanelId("History");
    type Input<'a> = &'a History;

    fn input(state: &State) -> Option<&History> {
        Some(&state.workspace.as_ref()?.results.history)
    }

    fn status(history: &&History) -> PanelStatus {
        PanelStatus {
            has_charts: !history.versions.is_empty(),
            ..PanelStatus::default()
        }
    }

    fn show(&mut self, ui: &mut Ui, history: &History, commands: &mut Vec<Command>) {
        if history.versions.is_empty() {
            return placeholder(
                ui,
                "Each edit that runs is timed and listed here, unless the settings turn that off.",
            );
        }
        ui.horizontal_top(|ui| {
            show_plot(ui, history.plot_points());
            Grid::new("versions").striped(true).show(ui, |ui| {
                for version in history.versions.iter().rev() {
                    show_version(
                        ui,
                        version,
                        history.pinned == Some(version.number),
                        commands,
                    );
                    ui.end_row();
                }
            });
        });
    }
}

fn show_plot(ui: &mut Ui, times: Vec<[f64; 2]>) {
    let colour = palette(ui).accent;
    let plot = still_chart(ui, "history", [Scale::Counts, Scale::Linear])
        .width(380.0)
        .include_y(0.0)
        .x_axis_label("Version")
        .y_axis_formatter(|mark, _| units::duration(mark.value));
    let shown = plot.show(ui, |plot| {
        plot.line(plot_line("", times.clone()).color(colour));
        plot.points(Points::new("", times).radius(3.0).color(colour));
    });
    named(shown.response, "Times of the versions");
}

fn show_version(ui: &mut Ui, version: &Version, is_pinned: bool, commands: &mut Vec<Command>) {
    let number = version.number;
    ui.label(format!("Version {number}"));
    ui.label(version.verdict())
        .on_hover_text(&version.timing.device);
    let pin = ui
        .add(Button::new("Pin").selected(is_pinned))
        .on_hover_text("Later edits are compared with this one");
    if named(pin, &format!("Pin version {number}")).clicked() {
        commands.push(Command::PinVersion((!is_pinned).then_some(number)));
    }
    if named(ui.button("Diff"), &format!("Diff version {number}")).clicked() {
        commands.push(Command::ShowDialog(DialogKind::Diff(number)));
    }
    if named(ui.button("Restore"), &format!("Restore version {number}")).clicked() {
        commands.push(ProjectCommand::RestoreVersion(number).into());
    }
}
