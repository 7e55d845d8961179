//! The menus, the choice of device, and the buttons that run things.

use super::command::Command;
use super::menu::{MenuContext, MenuItem};
use super::panels::{DevicePanel, Panel};
use super::state::Devices;
use super::widgets::dropdown;
use crate::engine::presets::Preset;
use eframe::egui::{self, Button, Ui};

pub struct ToolbarInput<'a> {
    pub devices: &'a Devices,
    pub presets: &'a [Preset],
    pub context: MenuContext,
    pub is_playing: bool,
}

pub fn show(ui: &mut Ui, input: &ToolbarInput<'_>, commands: &mut Vec<Command>) {
    ui.add_space(2.0);
    ui.horizontal(|ui| {
        let dropdown_width = if ui.available_width() < 1280.0 {
            90.0
        } else {
            200.0
        };
        ui.scope(|ui| show_menus(ui, input.context, commands));
        ui.separator();
        show_platform_choice(ui, input.devices, dropdown_width, commands);
        show_device_choice(ui, input.devices, dropdown_width, commands);
        ui.menu_button("Presets", |ui| show_presets(ui, input.presets, commands));
        ui.separator();
        ui.add_enabled_ui(input.context != MenuContext::StartPage, |ui| {
            show_run_buttons(ui, input.is_playing, commands)
        });
    });
    ui.add_space(1.0);
}

fn show_menus(ui: &mut Ui, context: MenuContext, commands: &mut Vec<Command>) {
    ui.visuals_mut().widgets.inactive.weak_bg_fill = egui::Color32::TRANSPARENT;
    ui.spacing_mut().item_spacing.x = 0.0;
    for (title, items) in MenuItem::MENUS {
        ui.menu_button(*title, |ui| {
            for item in *items {
                let button = Button::new(item.text()).shortcut_text(item.keys(ui.ctx()));
                let response = ui.add_enabled(item.is_available(context), button);
                if response.on_hover_text(item.about()).clicked() {
                    commands.push(item.command());
                }
            }
        });
    }
}

fn show_presets(ui: &mut Ui, presets: &[Preset], commands: &mut Vec<Command>) {
    for preset in presets {
        let button = ui.button(&preset.title).on_hover_text(&preset.description);
        if button.clicked() {
            commands.push(Command::Open(preset.path.clone()));
        }
    }
}

fn show_run_buttons(ui: &mut Ui, is_playing: bool, commands: &mut Vec<Command>) {
    MenuItem::Run.button(ui, "▶ Run", commands);
    MenuItem::Play.button(ui, if is_playing { "Pause" } else { "Play" }, commands);
    MenuItem::StepPass.button(ui, "Step", commands);
    MenuItem::Reset.button(ui, "↺", commands);
    MenuItem::Stop.button(ui, "■", commands);
    ui.separator();
    for item in [
        MenuItem::Time,
        MenuItem::Profile,
        MenuItem::Compare,
        MenuItem::Tune,
        MenuItem::Sanitize,
    ] {
        item.button(ui, item.text(), commands);
    }
}

fn nothing_chosen(devices: &Devices) -> &'static str {
    if devices.is_scanning() {
        "Looking…"
    } else {
        "None"
    }
}

fn show_platform_choice(ui: &mut Ui, devices: &Devices, width: f32, commands: &mut Vec<Command>) {
    let current = devices.current_platform();
    let selected = current.map_or(nothing_chosen(devices).into(), |platform| platform.name());
    dropdown(ui, "Platform", &selected, width, |ui| {
        ui.style_mut().wrap_mode = Some(egui::TextWrapMode::Extend);
        for platform in &devices.survey.platforms {
            let is_current = current == Some(platform);
            let problem = platform.info.problem.as_deref();
            let response = ui.add_enabled(
                problem.is_none(),
                Button::selectable(is_current, platform.name()),
            );
            if response
                .on_disabled_hover_text(problem.unwrap_or_default())
                .clicked()
                && !is_current
                && let Some(first) = platform.devices().next()
            {
                commands.push(Command::UseDevice(first.into()));
            }
        }
        ui.separator();
        if ui
            .selectable_label(false, MenuItem::AddHost.text())
            .clicked()
        {
            commands.push(MenuItem::AddHost.command());
        }
        if ui.selectable_label(false, "Details and problems").clicked() {
            commands.push(Command::ShowPanel(DevicePanel::ID));
        }
    });
}

fn show_device_choice(ui: &mut Ui, devices: &Devices, width: f32, commands: &mut Vec<Command>) {
    let selected = devices
        .current
        .as_ref()
        .map_or(nothing_chosen(devices), |device| &device.info.name);
    dropdown(ui, "Device", selected, width, |ui| {
        ui.style_mut().wrap_mode = Some(egui::TextWrapMode::Extend);
        for device in devices
            .current_platform()
            .iter()
            .flat_map(|platform| platform.devices())
        {
            let is_current = devices.is_current(&device);
            if ui.selectable_label(is_current, &device.info.name).clicked() && !is_current {
                commands.push(Command::UseDevice(device.into()));
            }
        }
    });
}
