//! The Timing pane, with its roofline.

use crate::gui::actions::Action;
use crate::gui::commands::Command;
use crate::gui::dialogs::{Dialog, Purpose};
use crate::gui::tasks::Results;
use crate::gui::theme::palette;
use crate::gui::widgets::{empty, named, table};
use crate::model::units;
use crate::ops::bench::Timing;
use crate::ops::export::timing_table;
use crate::ops::peak::Peak;
use eframe::egui::Ui;
use egui_plot::{Legend, Line, Plot, Points};

pub fn show(
    ui: &mut Ui,
    results: &Results,
    peak: Option<&Peak>,
    cold: &mut bool,
    actions: &mut Vec<Action>,
) {
    ui.horizontal(|ui| {
        Command::Time.button(ui, "Time each pass", actions);
        ui.checkbox(cold, "Cold cache")
            .on_hover_text("Evicts the cache between samples");
        if peak.is_none() {
            Command::Peak.button(ui, Command::Peak.text(), actions);
        }
        if let Some(timing) = &results.timing {
            actions.extend(
                ui.button("Export…")
                    .clicked()
                    .then(|| Dialog::export(Purpose::ExportTiming, "timing.json")),
            );
            ui.weak(&timing.device);
        }
    });
    let Some(timing) = &results.timing else {
        return empty(
            ui,
            "Time the project to see each pass's median, spread and throughput.",
        );
    };
    let peak = peak.filter(|peak| peak.applies_to(timing));
    let mut rows = timing_table(timing, peak, results.against.as_ref());
    for title in rows.header.iter_mut().filter(|title| *title == "Baseline") {
        *title = "Against the last".into();
    }
    table(ui, "timing", &rows);
    ui.weak(format!(
        "Timed by {}: {}. Apart: {}.",
        timing.timer_text(),
        timing.stop_text(),
        timing.setup_text()
    ));
    for note in timing
        .notes
        .iter()
        .chain(results.against.iter().flat_map(|against| &against.notes))
    {
        ui.colored_label(palette(ui).warning, note);
    }
    if let Some(peak) = peak {
        roofline(ui, timing, peak);
    }
}

/// Both axes are logarithms.
fn roofline(ui: &mut Ui, timing: &Timing, peak: &Peak) {
    let points: Vec<(&str, [f64; 2])> = timing
        .passes
        .iter()
        .filter_map(|pass| {
            Some((
                pass.name.as_str(),
                [
                    (pass.gflop_per_s? / pass.gb_per_s?).log10(),
                    pass.gflop_per_s?.log10(),
                ],
            ))
        })
        .collect();
    if points.is_empty() {
        return empty(
            ui,
            "A pass with both bytes and flops stands on a roofline plot here.",
        );
    }
    let (colours, roof, slope) = (
        palette(ui),
        peak.single_gflop_per_s.log10(),
        peak.bandwidth_gb_per_s.log10(),
    );
    let (left, right) = points.iter().fold(
        (roof - slope, roof - slope),
        |(left, right), (_, [x, _])| (left.min(*x), right.max(*x)),
    );
    let power = |mark: egui_plot::GridMark, _: &std::ops::RangeInclusive<f64>| {
        units::rounded(10f64.powf(mark.value))
    };
    let plot = Plot::new("roofline")
        .height(200.0)
        .legend(
            Legend::default()
                .follow_insertion_order(true)
                .position(egui_plot::Corner::RightBottom),
        )
        .x_axis_label("Operations a byte")
        .y_axis_label("GFLOP/s");
    let shown = plot
        .x_axis_formatter(power)
        .y_axis_formatter(power)
        .allow_scroll(false)
        .show_x(false)
        .show_y(false)
        .show(ui, |plot| {
            plot.line(
                Line::new(
                    "Ceiling",
                    vec![
                        [left - 1.0, slope + left - 1.0],
                        [roof - slope, roof],
                        [right + 1.0, roof],
                    ],
                )
                .color(colours.weak),
            );
            for (at, (name, point)) in points.iter().enumerate() {
                plot.points(
                    Points::new(*name, vec![*point])
                        .radius(4.0)
                        .color(colours.nth(at)),
                );
            }
        });
    named(shown.response, "Roofline plot");
}
