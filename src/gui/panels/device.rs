//! The Device pane.

use crate::gui::actions::Action;
use crate::gui::commands::Command;
use crate::gui::devices::Devices;
use crate::gui::theme::palette;
use crate::gui::widgets::empty;
use crate::model::TestOutcome;
use eframe::egui::{self, Ui};

fn lines(ui: &mut Ui, name: &str, lines: impl IntoIterator<Item = (String, String)>) {
    egui::Grid::new(name)
        .min_col_width(120.0)
        .spacing([12.0, 2.0])
        .show(ui, |ui| {
            for (label, text) in lines {
                ui.weak(label);
                ui.add(egui::Label::new(text).extend());
                ui.end_row();
            }
        });
}

pub fn show(ui: &mut Ui, devices: &Devices, actions: &mut Vec<Action>) {
    let colours = palette(ui);
    ui.horizontal_wrapped(|ui| {
        if let Some(device) = &devices.current {
            ui.strong(device.name());
        }
        ui.add_enabled_ui(devices.current.is_some(), |ui| {
            Command::TestDevice.button(ui, "Test", actions);
            Command::Peak.button(ui, "Measure ceilings", actions);
        });
        Command::Rescan.button(ui, Command::Rescan.text(), actions);
        for test in &devices.tests {
            let colour = match test.outcome {
                TestOutcome::Passed => colours.good,
                TestOutcome::Failed(_) => colours.error,
                TestOutcome::NotOffered => colours.weak,
            };
            ui.colored_label(colour, format!("{} {}", test.name, test.outcome.text()));
        }
    });
    match (&devices.problem, &devices.current) {
        (Some(problem), _) => {
            ui.colored_label(colours.error, problem.to_string());
            if let Some(help) = &problem.main.help {
                ui.label(help);
            }
        }
        (_, None) => empty(ui, "Looking for devices…"),
        (_, Some(device)) => {
            let owned = |pairs: Vec<(&str, String)>| {
                pairs
                    .into_iter()
                    .map(|(label, text)| (label.to_owned(), text))
                    .collect::<Vec<_>>()
            };
            let peak = devices
                .peak
                .iter()
                .flat_map(|peak| peak.table().rows)
                .map(|row| (row[0].clone(), row[1].clone()));
            lines(ui, "facts", peak.chain(owned(device.info.facts())));
            ui.collapsing("Image formats", |ui| {
                lines(ui, "formats", owned(device.info.format_lines()))
            });
            ui.collapsing("Extensions", |ui| {
                ui.label(device.info.extensions.join("   "))
            });
        }
    }
    for platform in &devices.survey.platforms {
        if let Some(problem) = &platform.info.problem {
            ui.weak(format!("{}: {problem}", platform.name()));
        }
    }
}
