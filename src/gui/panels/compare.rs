//! The Compare pane.

use super::Bottom;
use crate::engine::Source;
use crate::gui::actions::Action;
use crate::gui::commands::Command;
use crate::gui::devices::Devices;
use crate::gui::dialogs::{Dialog, Purpose};
use crate::gui::theme::palette;
use crate::gui::widgets::{empty, table};
use crate::model::units;
use crate::ops::bench::Timing;
use crate::ops::compare::Comparison;
use eframe::egui::{self, Rect, Ui, pos2, vec2};

pub fn show(
    ui: &mut Ui,
    bottom: &mut Bottom,
    comparison: Option<&Comparison>,
    devices: &Devices,
    actions: &mut Vec<Action>,
) {
    ui.horizontal_wrapped(|ui| {
        let ticked = bottom.compared(devices);
        ui.add_enabled_ui(!ticked.is_empty(), |ui| {
            Command::Compare.button(ui, "Compare these", actions)
        });
        for device in devices.survey.devices() {
            if ui
                .checkbox(
                    &mut ticked.iter().any(|other| other.is_same(&device)),
                    device.name(),
                )
                .on_hover_text(&device.platform)
                .changed()
            {
                match bottom
                    .toggled
                    .iter()
                    .position(|other| other.is_same(&device))
                {
                    Some(at) => _ = bottom.toggled.remove(at),
                    None => bottom.toggled.push(device),
                }
            }
        }
        actions.extend(
            (comparison.is_some() && ui.button("Export…").clicked())
                .then(|| Dialog::export(Purpose::ExportComparison, "comparison.html")),
        );
    });
    let Some(comparison) = comparison else {
        return empty(
            ui,
            "Runs the project on each ticked device, and says which is faster and whether they agree.",
        );
    };
    table(ui, "speed", &comparison.speed_table());
    for note in &comparison.notes() {
        ui.colored_label(palette(ui).warning, note);
    }
    ui.add_space(4.0);
    ui.horizontal_wrapped(|ui| {
        for name in comparison.pass_names() {
            bars(ui, name, comparison, |timing| {
                timing
                    .passes
                    .iter()
                    .find(|pass| pass.name == name)
                    .map(|pass| (pass.stats.median_ns, pass.stats.interval_ns))
            });
        }
        bars(ui, "Upload", comparison, |timing| {
            Some((timing.upload_ns as f64, [timing.upload_ns as f64; 2]))
        });
        bars(ui, "Readback", comparison, |timing| {
            Some((timing.readback_ns as f64, [timing.readback_ns as f64; 2]))
        });
    });
    let Some((reference, wanted)) = comparison.reference() else {
        return;
    };
    for (at, (row, measured)) in comparison.measured().enumerate() {
        ui.colored_label(palette(ui).nth(at), format!("■ {}", row.label()));
        for output in measured.outputs.iter().filter(|_| at > 0) {
            ui.horizontal_wrapped(|ui| {
                let want = wanted
                    .outputs
                    .iter()
                    .find(|other| other.name == output.name)
                    .and_then(|other| other.values.clone());
                if let Some((want, got)) = want
                    .zip(output.values.clone())
                    .filter(|_| ui.button(format!("Show {}", output.name)).clicked())
                {
                    let side = |row: &crate::ops::compare::Row, values| {
                        (
                            format!("{} on {}", output.name, row.device.name()),
                            Source::Kept(values),
                        )
                    };
                    actions.push(Action::ShowPair(Box::new([
                        side(reference, want),
                        side(row, got),
                    ])));
                }
                ui.colored_label(
                    if output.diff.matches() {
                        palette(ui).good
                    } else {
                        palette(ui).error
                    },
                    output.diff.text(),
                );
            });
        }
    }
}

/// A bar for each device, with a whisker for its interval.
fn bars(
    ui: &mut Ui,
    title: &str,
    comparison: &Comparison,
    time: impl Fn(&Timing) -> Option<(f64, [f64; 2])>,
) {
    const ROW: f32 = 17.0;
    let times: Vec<_> = comparison
        .measured()
        .map(|(_, measured)| time(&measured.timing))
        .collect();
    let (colours, (rect, _)) = (
        palette(ui),
        ui.allocate_exact_size(
            vec2(250.0, ROW * (times.len() + 1) as f32),
            egui::Sense::hover(),
        ),
    );
    let most = times
        .iter()
        .flatten()
        .map(|(_, [_, high])| *high)
        .fold(1.0, f64::max);
    let (painter, font, x) = (
        ui.painter(),
        egui::TextStyle::Small.resolve(ui.style()),
        |ns: f64| rect.left() + (180.0 * ns / most) as f32,
    );
    painter.text(
        rect.min,
        egui::Align2::LEFT_TOP,
        title,
        egui::TextStyle::Body.resolve(ui.style()),
        colours.text,
    );
    for (at, (ns, [low, high])) in times
        .iter()
        .enumerate()
        .filter_map(|(at, time)| Some((at, (*time)?)))
    {
        let y = rect.top() + ROW * (at as f32 + 1.5);
        painter.rect_filled(
            Rect::from_x_y_ranges(
                rect.left()..=x(ns).max(rect.left() + 1.0),
                y - 6.0..=y + 6.0,
            ),
            2,
            colours.nth(at),
        );
        if high > low {
            painter.hline(x(low)..=x(high), y, (1.0, colours.text));
            for end in [low, high] {
                painter.vline(x(end), y - 4.0..=y + 4.0, (1.0, colours.text));
            }
        }
        painter.text(
            pos2(x(high) + 5.0, y),
            egui::Align2::LEFT_CENTER,
            units::duration(ns),
            font.clone(),
            colours.text,
        );
    }
}
