//! The Device panel: what the device in use offers, and why any driver is missing.

use super::panel::Panel;
use crate::gui::command::{Command, PanelId};
use crate::gui::menu::MenuItem;
use crate::gui::state::{Devices, State};
use crate::gui::theme::palette;
use crate::gui::widgets::placeholder;
use crate::model::{DeviceInfo, TestOutcome};
use crate::ops::peak::Peak;
use eframe::egui::{Grid, Label, Ui};

pub struct DevicePanel;

impl Panel for DevicePanel {
    const ID: PanelId = PanelId("Device");
    type Input<'a> = &'a Devices;

    fn input(state: &State) -> Option<&Devices> {
        Some(&state.devices)
    }

    fn show(&mut self, ui: &mut Ui, devices: &Devices, commands: &mut Vec<Command>) {
        ui.horizontal_wrapped(|ui| show_header(ui, devices, commands));
        match (&devices.problem, &devices.current) {
            (Some(problem), _) => {
                ui.colored_label(palette(ui).error, problem.to_string());
                if let Some(help) = &problem.main.help {
                    ui.label(help);
                }
            }
            (None, Some(device)) => show_facts(ui, &device.info, devices.peak.as_ref()),
            (None, None) => placeholder(ui, "Looking for devices…"),
        }
        for platform in &devices.survey.platforms {
            if let Some(problem) = &platform.info.problem {
                ui.weak(format!("{}: {problem}", platform.name()));
            }
        }
    }
}

fn show_header(ui: &mut Ui, devices: &Devices, commands: &mut Vec<Command>) {
    ui.add_enabled_ui(devices.current.is_some(), |ui| {
        MenuItem::TestDevice.button(ui, "Test", commands);
        MenuItem::MeasurePeak.button(ui, "Measure ceilings", commands);
    });
    MenuItem::ScanDevices.button(ui, MenuItem::ScanDevices.text(), commands);
    if let Some(device) = &devices.current {
        ui.strong(device.name());
    }
    for test in &devices.tests {
        let colour = match test.outcome {
            TestOutcome::Passed => palette(ui).good,
            TestOutcome::Failed(_) => palette(ui).error,
            TestOutcome::NotOffered => palette(ui).weak,
        };
        ui.colored_label(colour, format!("{} {}", test.name, test.outcome.text()));
    }
}

fn show_facts(ui: &mut Ui, info: &DeviceInfo, peak: Option<&Peak>) {
    let ceilings = peak.map(|peak| peak.table().rows).unwrap_or_default();
    let mut facts: Vec<(&str, String)> = ceilings
        .iter()
        .map(|row| (row[0].as_str(), row[1].to_string()))
        .collect();
    facts.extend(info.facts());
    show_pairs(ui, "facts", facts);
    ui.collapsing("Image formats", |ui| {
        show_pairs(ui, "formats", info.format_lines())
    });
    ui.collapsing("Extensions", |ui| ui.label(info.extensions.join("   ")));
}

fn show_pairs(ui: &mut Ui, name: &str, pairs: Vec<(&str, String)>) {
    let grid = Grid::new(name).min_col_width(120.0).spacing([12.0, 2.0]);
    grid.show(ui, |ui| {
        for (label, text) in pairs {
            ui.weak(label);
            ui.add(Label::new(text).extend());
            ui.end_row();
        }
    });
}
