//! The Sweep panel: times against a parameter, drawn as they come.

use super::panel::{Panel, PanelStatus};
use crate::gui::charts::{plot_line, ticked_chart};
use crate::gui::command::{Command, PanelId, TaskOptions};
use crate::gui::menu::MenuItem;
use crate::gui::state::{Measured, State};
use crate::gui::theme::palette;
use crate::gui::widgets::{dropdown, hint, named, placeholder, table};
use crate::ops::sweep::{SweepChart, SweepMetric, SweepReport};
use eframe::egui::{Color32, Key, ScrollArea, TextEdit, Ui};
use egui_plot::{HLine, LineStyle, MarkerShape, PlotUi, Points};

const MOST_ROWS: usize = 200;

pub struct SweepPanel;

pub struct SweepInput<'a> {
    /// `None` until there is a point.
    sweep: Option<&'a Measured<SweepReport>>,
    options: &'a TaskOptions,
    has_several_devices: bool,
}

impl Panel for SweepPanel {
    const ID: PanelId = PanelId("Sweep");
    type Input<'a> = SweepInput<'a>;

    fn input(state: &State) -> Option<SweepInput<'_>> {
        let sweep = state.workspace.as_ref()?.results.sweep.as_ref();
        Some(SweepInput {
            sweep: sweep.filter(|sweep| !sweep.report.is_empty()),
            options: &state.task_options,
            has_several_devices: state.devices.to_compare(&state.task_options).len() > 1,
        })
    }

    fn status(input: &SweepInput<'_>) -> PanelStatus {
        PanelStatus {
            is_stale: input.sweep.is_some_and(|sweep| sweep.basis.is_stale),
            has_charts: input.sweep.is_some(),
            ..PanelStatus::default()
        }
    }

    fn show(&mut self, ui: &mut Ui, input: SweepInput<'_>, commands: &mut Vec<Command>) {
        ui.horizontal(|ui| show_controls(ui, &input, commands));
        let Some(Measured { report, .. }) = input.sweep else {
            return placeholder(
                ui,
                "Times the project at each value of one or more parameters, and applies its checks at each.",
            );
        };
        let metric = input
            .options
            .sweep_metric
            .unwrap_or_else(|| report.shown_metric());
        ui.horizontal_top(|ui| {
            let chart = SweepChart::of(report, metric);
            let width = (0.5 * ui.available_width()).max(340.0);
            ui.vertical(|ui| {
                ui.set_width(width);
                ui.horizontal_wrapped(|ui| show_legend(ui, &chart));
                show_chart(ui, &chart);
            });
            let mut rows = report.table();
            rows.rows.truncate(MOST_ROWS);
            ScrollArea::both().show(ui, |ui| ui.vertical(|ui| table(ui, "sweep", &rows)));
        });
    }
}

fn show_controls(ui: &mut Ui, input: &SweepInput<'_>, commands: &mut Vec<Command>) {
    let mut options = input.options.clone();
    let field = TextEdit::singleline(&mut options.sweep_text)
        .hint_text(hint(ui, "n=256..4096:x2; TILE=8,16"))
        .desired_width(230.0);
    let field = named(ui.add(field), "Values to sweep")
        .on_hover_text("A list, or a range such as 1..8 or 0..1:0.25 or 256..4096:x2. A semicolon adds a parameter.");
    if field.lost_focus() && ui.input(|input| input.key_pressed(Key::Enter)) {
        commands.push(MenuItem::Sweep.command());
    }
    MenuItem::Sweep.button(ui, "Run the sweep", commands);
    if input.has_several_devices {
        ui.checkbox(&mut options.sweep_on_compared_devices, "On every device")
            .on_hover_text("Those that are ticked in the Compare panel");
    }
    if let Some(Measured { report, .. }) = input.sweep {
        let shown = options
            .sweep_metric
            .unwrap_or_else(|| report.shown_metric());
        dropdown(ui, "Plotted figure", shown.title(), 100.0, |ui| {
            for metric in SweepMetric::ALL {
                if ui
                    .selectable_label(metric == shown, metric.title())
                    .clicked()
                {
                    options.sweep_metric = Some(metric);
                }
            }
        });
        MenuItem::ExportSweep.button(ui, "Export…", commands);
        ui.weak(report.progress_text());
    }
    if options != *input.options {
        commands.push(Command::SetTaskOptions(options));
    }
}

/// Above the plot, where it covers no data.
fn show_legend(ui: &mut Ui, chart: &SweepChart) {
    let colours = palette(ui);
    for (number, series) in chart.series.iter().enumerate() {
        if !series.label.is_empty() {
            ui.colored_label(colours.series(number), format!("● {}", series.label));
        }
    }
    for (label, _) in &chart.ceilings {
        ui.weak(format!("- - {label}"));
    }
    if !chart.failures.is_empty() {
        ui.colored_label(colours.error, "× Failed");
    }
}

fn show_chart(ui: &mut Ui, chart: &SweepChart) {
    let colours = palette(ui);
    let plot = ticked_chart(ui, "sweep chart", [&chart.x, &chart.y]).width(ui.available_width());
    let shown = plot.show(ui, |plot| {
        for (label, y) in &chart.ceilings {
            plot.hline(
                HLine::new(label, *y)
                    .color(colours.weak)
                    .style(LineStyle::dashed_loose()),
            );
        }
        for number in 0..chart.series.len() {
            draw_series(plot, chart, number, colours.series(number));
        }
        let [bottom, top] = chart.y.bounds;
        let failures = Vec::from_iter(
            chart
                .failures
                .iter()
                .map(|&x| [x, bottom + 0.04 * (top - bottom)]),
        );
        if !failures.is_empty() {
            plot.points(
                Points::new("Failed", failures)
                    .shape(MarkerShape::Cross)
                    .radius(5.0)
                    .color(colours.error),
            );
        }
    });
    named(shown.response, "Plot of the sweep");
}

fn draw_series(plot: &mut PlotUi<'_>, chart: &SweepChart, number: usize, colour: Color32) {
    let series = &chart.series[number];
    for run in &series.runs {
        let points = Vec::from_iter(run.iter().map(|point| [point.x, point.y]));
        plot.line(
            plot_line(&series.label, points.clone())
                .color(colour)
                .width(1.5),
        );
        plot.points(Points::new("", points).radius(3.0).color(colour));
        for point in run {
            let interval = point.interval.map(|end| [point.x, end]);
            plot.line(plot_line("", interval.into()).color(colour));
        }
    }
}
