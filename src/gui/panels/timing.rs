//! The Timing panel, with its roofline.

use super::panel::{Panel, PanelStatus};
use crate::gui::charts::{Scale, still_chart};
use crate::gui::command::{Command, PanelId, TaskOptions};
use crate::gui::menu::MenuItem;
use crate::gui::state::{Measured, State};
use crate::gui::theme::palette;
use crate::gui::widgets::{named, placeholder, remarks, table};
use crate::model::units;
use crate::ops::bench::BenchReport;
use crate::ops::peak::Roofline;
use eframe::egui::{self, Ui};
use egui_plot::{Corner, GridMark, Legend, Line, Points};
use std::ops::RangeInclusive;

const TABLE_WIDTH: f32 = 740.0;

pub struct TimingPanel;

pub struct TimingInput<'a> {
    timing: Option<&'a Measured<BenchReport>>,
    has_peak: bool,
    options: &'a TaskOptions,
}

impl Panel for TimingPanel {
    const ID: PanelId = PanelId("Timing");
    const IS_SCROLLED: bool = false;
    type Input<'a> = TimingInput<'a>;

    fn input(state: &State) -> Option<TimingInput<'_>> {
        Some(TimingInput {
            timing: state.workspace.as_ref()?.results.timing.as_ref(),
            has_peak: state.devices.peak.is_some(),
            options: &state.task_options,
        })
    }

    fn status(input: &TimingInput<'_>) -> PanelStatus {
        PanelStatus {
            is_stale: input.timing.is_some_and(|timing| timing.basis.is_stale),
            has_charts: input.timing.is_some() && input.has_peak,
            ..PanelStatus::default()
        }
    }

    fn show(&mut self, ui: &mut Ui, input: TimingInput<'_>, commands: &mut Vec<Command>) {
        // Beside the table, the chart has the panel's whole height.
        let roofline = input.timing.and_then(|timing| timing.report.roofline());
        if let Some(roofline) = &roofline {
            let width = (ui.available_width() - TABLE_WIDTH).clamp(300.0, 720.0);
            let side = egui::Panel::right("roofline")
                .exact_size(width)
                .resizable(false);
            side.show(ui, |ui| show_roofline(ui, roofline));
        }
        let area = egui::ScrollArea::vertical().auto_shrink(false);
        area.show(ui, |ui| {
            show_report(ui, &input, roofline.is_some(), commands)
        });
    }
}

fn show_report(
    ui: &mut Ui,
    input: &TimingInput<'_>,
    has_roofline: bool,
    commands: &mut Vec<Command>,
) {
    ui.horizontal_wrapped(|ui| show_controls(ui, input, commands));
    let Some(Measured { report, .. }) = input.timing else {
        return placeholder(
            ui,
            "Time the project to see each pass's median, spread and throughput.",
        );
    };
    remarks(ui, &**report);
    egui::ScrollArea::horizontal().show(ui, |ui| table(ui, "timing", &report.table()));
    ui.weak(report.method_text());
    if input.has_peak && !has_roofline {
        placeholder(
            ui,
            "A pass that moves bytes and does arithmetic on floats stands on a roofline plot here.",
        );
    }
}

fn show_controls(ui: &mut Ui, input: &TimingInput<'_>, commands: &mut Vec<Command>) {
    MenuItem::Time.button(ui, "Time each pass", commands);
    let mut options = input.options.clone();
    let cold = ui.checkbox(&mut options.cold_cache, "Cold cache");
    if cold
        .on_hover_text("Evicts the cache between samples")
        .changed()
    {
        commands.push(Command::SetTaskOptions(options));
    }
    if !input.has_peak {
        MenuItem::MeasurePeak.button(ui, MenuItem::MeasurePeak.text(), commands);
    }
    if let Some(timing) = input.timing {
        MenuItem::ExportTiming.button(ui, "Export…", commands);
        ui.weak(&timing.report.timing.device);
    }
}

/// Both axes are logarithms.
fn show_roofline(ui: &mut Ui, roofline: &Roofline) {
    let colours = palette(ui);
    let power_of_ten =
        |mark: GridMark, _: &RangeInclusive<f64>| units::brief(10f64.powf(mark.value));
    let legend = Legend::default()
        .follow_insertion_order(true)
        .position(Corner::RightBottom);
    let plot = still_chart(ui, "roofline", [Scale::Logarithms; 2])
        .legend(legend)
        .x_axis_label("Operations a byte")
        .y_axis_label("GFLOP/s")
        .x_axis_formatter(power_of_ten)
        .y_axis_formatter(power_of_ten);
    let shown = plot.show(ui, |plot| {
        plot.line(Line::new("Ceiling", roofline.ceiling.to_vec()).color(colours.weak));
        for (index, (name, point)) in roofline.passes.iter().enumerate() {
            let dot = Points::new(name, vec![*point]).radius(4.0);
            plot.points(dot.color(colours.series(index)));
        }
    });
    named(shown.response, "Roofline plot");
}
