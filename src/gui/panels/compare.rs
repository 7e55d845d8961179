//! The Compare panel: speed and output on several devices.

use super::panel::{Panel, PanelStatus};
use crate::engine::{DataSource, Survey};
use crate::gui::command::{Command, DebugCommand, LabelledData, PanelId, TaskOptions};
use crate::gui::menu::MenuItem;

use crate::gui::state::{Measured, State};
use crate::gui::theme::palette;
use crate::gui::widgets::{placeholder, remarks, table};
use crate::model::units;
use crate::ops::compare::{CompareReport, DeviceRun};
use crate::ops::report::BarChart;
use eframe::egui::{Align2, Rect, Sense, TextStyle, Ui, pos2, vec2};

const CHART_WIDTH: f32 = 250.0;
const LONGEST_BAR: f32 = 180.0;
const BAR_PITCH: f32 = 17.0;

pub struct ComparePanel;

pub struct CompareInput<'a> {
    comparison: Option<&'a Measured<CompareReport>>,
    survey: &'a Survey,
    options: &'a TaskOptions,
}

impl Panel for ComparePanel {
    const ID: PanelId = PanelId("Compare");
    type Input<'a> = CompareInput<'a>;

    fn input(state: &State) -> Option<CompareInput<'_>> {
        Some(CompareInput {
            comparison: state.workspace.as_ref()?.results.comparison.as_ref(),
            survey: &state.devices.survey,
            options: &state.task_options,
        })
    }

    fn status(input: &CompareInput<'_>) -> PanelStatus {
        PanelStatus {
            is_stale: input
                .comparison
                .is_some_and(|comparison| comparison.basis.is_stale),
            has_charts: input.comparison.is_some(),
            ..PanelStatus::default()
        }
    }

    fn show(&mut self, ui: &mut Ui, input: CompareInput<'_>, commands: &mut Vec<Command>) {
        ui.horizontal_wrapped(|ui| show_controls(ui, &input, commands));
        let Some(Measured { report, .. }) = input.comparison else {
            return placeholder(
                ui,
                "Runs the project on each ticked device, \
                 and says which is faster and whether they agree.",
            );
        };
        table(ui, "speed", &report.speed_table());
        remarks(ui, &**report);
        offer_debugging(ui, report, commands);
        ui.add_space(4.0);
        ui.horizontal_wrapped(|ui| {
            for chart in report.charts() {
                show_chart(ui, &chart);
            }
        });
        for (series, run) in report.runs().enumerate() {
            ui.colored_label(palette(ui).series(series), format!("■ {}", run.label()));
            show_outputs(ui, run, report.reference(), commands);
        }
    }
}

fn show_controls(ui: &mut Ui, input: &CompareInput<'_>, commands: &mut Vec<Command>) {
    let is_any_ticked = input
        .survey
        .devices()
        .any(|device| input.options.is_compared(&device));
    ui.add_enabled_ui(is_any_ticked, |ui| {
        MenuItem::Compare.button(ui, "Compare these", commands)
    });
    for device in input.survey.devices() {
        let tick = ui.checkbox(&mut input.options.is_compared(&device), device.name());
        if tick.on_hover_text(&device.platform).changed() {
            let mut options = input.options.clone();
            options.toggle_compared(device);
            commands.push(Command::SetTaskOptions(options));
        }
    }
    if input.comparison.is_some() {
        MenuItem::ExportComparison.button(ui, "Export…", commands);
    }
}

/// A button for each device whose outputs are not the reference's, bit for bit.
fn offer_debugging(ui: &mut Ui, report: &CompareReport, commands: &mut Vec<Command>) {
    let Some(reference) = report.reference() else {
        return;
    };
    let differs = |run: &&DeviceRun| {
        let mut diffs = run.outputs.iter().filter_map(|output| output.diff.as_ref());
        diffs.any(|diff| diff.worst.is_some())
    };
    for run in report.runs().filter(differs) {
        ui.horizontal_wrapped(|ui| {
            let button = ui
                .button("Why do they differ?")
                .on_hover_text("Steps both devices to the first statement where they part");
            if button.clicked() {
                let devices = [reference.device.clone(), run.device.clone()];
                commands.push(DebugCommand::CompareDevices(devices.into()).into());
            }
            ui.weak(format!("{} and the reference", run.label()));
        });
    }
}

/// The checks that a run fails, and how each of its outputs differs from the reference's.
fn show_outputs(
    ui: &mut Ui,
    run: &DeviceRun,
    reference: Option<&DeviceRun>,
    commands: &mut Vec<Command>,
) {
    let colours = palette(ui);
    for failure in run.checks.failures() {
        ui.colored_label(colours.error, failure.message);
    }
    for output in &run.outputs {
        let Some(diff) = &output.diff else {
            continue;
        };
        let wanted = reference.and_then(|reference| labelled_output(reference, &output.name));
        ui.horizontal_wrapped(|ui| {
            if let Some(pair) = wanted.zip(labelled_output(run, &output.name))
                && ui.button(format!("Show {}", output.name)).clicked()
            {
                commands.push(Command::ShowPair(Box::new(pair.into())));
            }

            let colour = if diff.matches() {
                colours.good
            } else {
                colours.error
            };
            ui.colored_label(colour, diff.text());
        });
    }
}

fn labelled_output(run: &DeviceRun, name: &str) -> Option<LabelledData> {
    Some(LabelledData {
        label: format!("{name} on {}", run.device.name()),
        source: DataSource::Kept(run.values(name)?.clone()),
    })
}

/// A bar for each device, with a whisker for its interval.
fn show_chart(ui: &mut Ui, chart: &BarChart) {
    let colours = palette(ui);
    let size = vec2(CHART_WIDTH, BAR_PITCH * (chart.bars.len() + 1) as f32);
    let (rect, _) = ui.allocate_exact_size(size, Sense::hover());
    let painter = ui.painter();
    let write = |at, align, text: &str, style: TextStyle| {
        painter.text(at, align, text, style.resolve(ui.style()), colours.text)
    };
    let x_of = |ns: f64| rect.left() + LONGEST_BAR * (ns / chart.longest_ns()) as f32;
    write(rect.min, Align2::LEFT_TOP, &chart.title, TextStyle::Body);
    for (row, bar) in chart.bars.iter().enumerate() {
        let y = rect.top() + BAR_PITCH * (row as f32 + 1.5);
        let right = x_of(bar.ns).max(rect.left() + 1.0);
        let shape = Rect::from_x_y_ranges(rect.left()..=right, y - 6.0..=y + 6.0);
        painter.rect_filled(shape, 2, colours.series(bar.series));
        if let Some([low, high]) = bar.interval_ns {
            painter.hline(x_of(low)..=x_of(high), y, (1.0, colours.text));
            painter.vline(x_of(low), y - 4.0..=y + 4.0, (1.0, colours.text));
            painter.vline(x_of(high), y - 4.0..=y + 4.0, (1.0, colours.text));
        }
        let label_at = pos2(x_of(bar.end_ns()) + 5.0, y);
        write(
            label_at,
            Align2::LEFT_CENTER,
            &units::duration(bar.ns),
            TextStyle::Small,
        );
    }
}
