//! The Tune panel: a search's trials, as a plot and a table.

use super::panel::{Panel, PanelStatus};
use crate::gui::charts::{Scale, plot_line, still_chart};
use crate::gui::command::{Command, PanelId, ProjectCommand, TaskOptions};
use crate::gui::menu::MenuItem;
use crate::gui::state::{State, Tuning};
use crate::gui::theme::palette;
use crate::gui::widgets::{named, placeholder};
use crate::model::units;
use crate::ops::tune::{Trial, TrialOrder, TrialPlot, TrialStatus, TuneReport};
use eframe::egui::{Button, DragValue, Grid, Ui};
use egui_plot::Points;

const MOST_ROWS: usize = 200;

#[derive(Default)]
pub struct TunePanel {
    /// `None` puts the fastest first.
    order: Option<TrialOrder>,
}

pub struct TuneInput<'a> {
    /// `None` until there is a trial.
    tuning: Option<&'a Tuning>,
    options: &'a TaskOptions,
    identical_devices: usize,
}

impl Panel for TunePanel {
    const ID: PanelId = PanelId("Tune");
    type Input<'a> = TuneInput<'a>;

    fn input(state: &State) -> Option<TuneInput<'_>> {
        let tuning = state.workspace.as_ref()?.results.tuning.as_ref();
        Some(TuneInput {
            tuning: tuning.filter(|tuning| !tuning.trials.report.trials.is_empty()),
            options: &state.task_options,
            identical_devices: state.devices.identical_others().len(),
        })
    }

    fn status(input: &TuneInput<'_>) -> PanelStatus {
        PanelStatus {
            is_stale: input
                .tuning
                .is_some_and(|tuning| tuning.trials.basis.is_stale),
            has_charts: input.tuning.is_some(),
            ..PanelStatus::default()
        }
    }

    fn show(&mut self, ui: &mut Ui, input: TuneInput<'_>, commands: &mut Vec<Command>) {
        ui.horizontal(|ui| show_controls(ui, &input, commands));
        let Some(tuning) = input.tuning else {
            return placeholder(
                ui,
                "Searches the parameters under [tune], or else the local size, \
                 and checks each candidate's output.",
            );
        };
        if let Some(winner) = &tuning.trials.report.winner {
            ui.collapsing("The best one's build options and launch sizes", |ui| {
                ui.monospace(winner.text())
            });
        }
        ui.horizontal_top(|ui| {
            show_plot(ui, tuning.trials.report.plot_points());
            let grid = Grid::new("trials").striped(true).spacing([14.0, 3.0]);
            grid.show(ui, |ui| self.show_table(ui, tuning, commands));
        });
    }
}

impl TunePanel {
    fn show_table(&mut self, ui: &mut Ui, tuning: &Tuning, commands: &mut Vec<Command>) {
        let report = &tuning.trials.report;
        let order = self.order.unwrap_or(report.fastest_first());
        self.show_header(ui, report, order);
        for (index, trial) in report.sorted_by(order).into_iter().take(MOST_ROWS) {
            ui.end_row();
            if show_trial(ui, trial, tuning.space.is_some()) {
                commands.push(ProjectCommand::ApplyTrial(index).into());
            }
        }
    }

    fn show_header(&mut self, ui: &mut Ui, report: &TuneReport, order: TrialOrder) {
        for (column, title) in report.sortable_columns().into_iter().enumerate() {
            let is_sorted = column == order.column;
            let arrow = match (is_sorted, order.is_descending) {
                (false, _) => "",
                (true, false) => " ↑",
                (true, true) => " ↓",
            };
            let header = ui.selectable_label(false, format!("{title}{arrow}"));
            if named(header, &format!("Sort by {title}")).clicked() {
                self.order = Some(TrialOrder {
                    column,
                    is_descending: is_sorted && !order.is_descending,
                });
            }
        }
    }
}

fn show_controls(ui: &mut Ui, input: &TuneInput<'_>, commands: &mut Vec<Command>) {
    MenuItem::Tune.button(ui, "Search", commands);
    let mut options = input.options.clone();
    let budget = DragValue::new(&mut options.tune_budget_s)
        .range(1..=86_400)
        .prefix("for up to ")
        .suffix(" s");
    named(ui.add(budget), "Time budget");
    ui.checkbox(&mut options.tune_afresh, "Start again")
        .on_hover_text("Otherwise an earlier search of the same source resumes");
    if input.identical_devices > 0 {
        let others = units::count(input.identical_devices, "identical device");
        ui.checkbox(
            &mut options.tune_on_identical_devices,
            format!("Share with {others}"),
        );
    }
    if options != *input.options {
        commands.push(Command::SetTaskOptions(options));
    }
    if let Some(tuning) = input.tuning {
        MenuItem::ExportTuning.button(ui, "Export…", commands);
        ui.weak(tuning.trials.report.summary_text());
    }
}

/// Times are on a logarithmic axis.
fn show_plot(ui: &mut Ui, points: TrialPlot) {
    let colours = palette(ui);
    let plot = still_chart(ui, "trial times", [Scale::Counts, Scale::Logarithms])
        .width(380.0)
        .x_axis_label("Trial")
        .y_axis_formatter(|mark, _| units::duration(10f64.powf(mark.value)));
    let shown = plot.show(ui, |plot| {
        plot.points(
            Points::new("", points.times)
                .radius(2.5)
                .color(colours.accent),
        );
        plot.line(plot_line("", points.best_so_far).color(colours.good));
    });
    named(shown.response, "Times of the trials");
}

/// Gives whether its Apply button was clicked.
fn show_trial(ui: &mut Ui, trial: &Trial, can_apply: bool) -> bool {
    for assignment in trial.assignments() {
        ui.label(assignment.value);
    }
    if trial.status != TrialStatus::Ok {
        let reason = trial.reason.as_deref().unwrap_or_default();
        ui.colored_label(palette(ui).error, trial.status.name());
        ui.weak(format!("{reason:.110}")).on_hover_text(reason);
        return false;
    }
    ui.label(trial.median_ns.map(units::duration).unwrap_or_default());
    let apply = ui
        .add_enabled(can_apply, Button::new("Apply"))
        .on_hover_text("Writes these into the project")
        .on_disabled_hover_text("When a search has ended");
    named(apply, &format!("Apply {}", trial.params_text())).clicked()
}
