//! The menus, the choice of device, and the buttons that run things.

use super::actions::Action;
use super::commands::Command;
use super::devices::Devices;
use super::panels::Pane;
use super::widgets::combo;
use super::workspace::Workspace;
use crate::engine::presets::Preset;
use eframe::egui::{self, Ui};

pub fn show(
    ui: &mut Ui,
    workspace: Option<&Workspace>,
    devices: &Devices,
    presets: &[Preset],
    actions: &mut Vec<Action>,
) {
    ui.add_space(2.0);
    ui.horizontal(|ui| {
        let is_narrow = ui.available_width() < 1280.0;
        ui.scope(|ui| {
            (
                ui.visuals_mut().widgets.inactive.weak_bg_fill,
                ui.spacing_mut().item_spacing.x,
            ) = (egui::Color32::TRANSPARENT, 0.0);
            for (title, commands) in Command::MENUS {
                ui.menu_button(*title, |ui| {
                    for &command in *commands {
                        let button =
                            egui::Button::new(command.text()).shortcut_text(command.keys(ui.ctx()));
                        let is_clicked = ui
                            .add_enabled(workspace.is_some() || !command.needs_project(), button)
                            .on_hover_text(command.about())
                            .clicked();
                        actions.extend(is_clicked.then_some(Action::Command(command)));
                    }
                });
            }
        });
        ui.separator();
        device_choice(ui, devices, if is_narrow { 90.0 } else { 200.0 }, actions);
        ui.menu_button("Presets", |ui| {
            for preset in presets {
                actions.extend(
                    ui.button(&preset.title)
                        .on_hover_text(&preset.description)
                        .clicked()
                        .then(|| Action::Open(preset.path.clone())),
                );
            }
        });
        ui.separator();
        ui.add_enabled_ui(workspace.is_some(), |ui| {
            let play = if workspace.is_some_and(Workspace::is_playing) {
                "Pause"
            } else {
                "Play"
            };
            for (command, label) in [
                (Command::Run, "▶ Run"),
                (Command::Play, play),
                (Command::StepPass, "Step"),
                (Command::Reset, "↺"),
                (Command::Stop, "■"),
            ] {
                command.button(ui, label, actions);
            }
            ui.separator();
            for command in [
                Command::Time,
                Command::Compare,
                Command::Tune,
                Command::Sanitize,
            ] {
                command.button(ui, command.text(), actions);
            }
        });
    });
    ui.add_space(1.0);
}

fn device_choice(ui: &mut Ui, devices: &Devices, width: f32, actions: &mut Vec<Action>) {
    let is_current = |device: &crate::engine::DeviceRef| {
        devices
            .current
            .as_ref()
            .is_some_and(|current| current.is_same(device))
    };
    let platform = devices
        .survey
        .platforms
        .iter()
        .find(|platform| platform.devices().any(|device| is_current(&device)));
    let nothing = if devices.listing.is_some() {
        "Looking…"
    } else {
        "None"
    };
    combo(
        ui,
        "Platform",
        &platform.map_or(nothing.into(), |platform| platform.name()),
        width,
        |ui| {
            ui.style_mut().wrap_mode = Some(egui::TextWrapMode::Extend);
            for other in &devices.survey.platforms {
                let response = ui.add_enabled(
                    other.info.problem.is_none(),
                    egui::Button::selectable(platform == Some(other), other.name()),
                );
                if response
                    .on_disabled_hover_text(other.info.problem.as_deref().unwrap_or_default())
                    .clicked()
                    && platform != Some(other)
                {
                    actions.extend(
                        other
                            .devices()
                            .next()
                            .map(|device| Action::UseDevice(device.into())),
                    );
                }
            }
            ui.separator();
            for (text, action) in [
                ("Add host…", Action::Command(Command::AddHost)),
                ("Details and problems", Action::Pane(Pane::Device)),
            ] {
                actions.extend(ui.selectable_label(false, text).clicked().then_some(action));
            }
        },
    );
    combo(
        ui,
        "Device",
        devices
            .current
            .as_ref()
            .map_or(nothing, |device| &device.info.name),
        width,
        |ui| {
            ui.style_mut().wrap_mode = Some(egui::TextWrapMode::Extend);
            for device in platform.iter().flat_map(|platform| platform.devices()) {
                if ui
                    .selectable_label(is_current(&device), &device.info.name)
                    .clicked()
                    && !is_current(&device)
                {
                    actions.push(Action::UseDevice(device.into()));
                }
            }
        },
    );
}
