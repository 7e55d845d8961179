//! The menus, the choice of device, and the buttons that run things.

use super::arrangement::Activity;
use super::command::Command;
use super::icons::Icon;
use super::menu::{MenuContext, MenuItem};
use super::panels::{DevicePanel, Panel};
use super::state::Devices;
use super::theme::palette;
use super::widgets::{dropdown, named};
use crate::engine::presets::{self, Preset};
use eframe::egui::{self, Atom, Button, Color32, RichText, Ui, Vec2};

pub struct ToolbarInput<'a> {
    pub devices: &'a Devices,
    pub presets: &'a [Preset],
    pub context: MenuContext,
    pub is_playing: bool,
    pub activity: Activity,
}

pub fn show(ui: &mut Ui, input: &ToolbarInput<'_>, commands: &mut Vec<Command>) {
    ui.add_space(2.0);
    ui.horizontal(|ui| {
        ui.scope(|ui| show_menus(ui, input, commands));
        ui.separator();
        let room = ui.available_width() - ui.spacing().item_spacing.x;
        show_platform_choice(ui, input.devices, (0.42 * room).min(260.0), commands);
        show_device_choice(ui, input.devices, (0.56 * room).min(380.0), commands);
    });
    if input.context != MenuContext::StartPage {
        ui.horizontal(|ui| {
            show_actions(ui, input.is_playing, commands);
            let from_right = egui::Layout::right_to_left(egui::Align::Center);
            ui.with_layout(from_right, |ui| {
                show_arrangements(ui, input.activity, commands)
            });
        });
    }
    ui.add_space(1.0);
}

fn show_menus(ui: &mut Ui, input: &ToolbarInput<'_>, commands: &mut Vec<Command>) {
    ui.visuals_mut().widgets.inactive.weak_bg_fill = Color32::TRANSPARENT;
    ui.spacing_mut().item_spacing.x = 0.0;
    for (title, items) in MenuItem::MENUS {
        ui.menu_button(*title, |ui| {
            for item in *items {
                let button = Button::new(item.text()).shortcut_text(item.keys(ui.ctx()));
                let response = ui.add_enabled(item.is_available(input.context), button);
                if response.on_hover_text(item.about()).clicked() {
                    commands.push(item.command());
                }
            }
        });
    }
    ui.menu_button("Presets", |ui| show_presets(ui, input.presets, commands));
}

fn show_presets(ui: &mut Ui, presets: &[Preset], commands: &mut Vec<Command>) {
    for group in presets::GROUPS {
        ui.menu_button(group.title, |ui| {
            for preset in group.among(presets) {
                let button = ui.button(&preset.title).on_hover_text(&preset.description);
                if button.clicked() {
                    commands.push(Command::Open(preset.path.clone()));
                }
            }
        });
    }
}

/// They are laid out from the right.
fn show_arrangements(ui: &mut Ui, active: Activity, commands: &mut Vec<Command>) {
    for (activity, item, label) in [
        (Activity::Measuring, MenuItem::Measuring, "Measuring"),
        (Activity::Debugging, MenuItem::Debugging, "Debugging"),
        (Activity::Editing, MenuItem::Editing, "Editing"),
    ] {
        let button = ui.selectable_label(activity == active, label);
        if button.on_hover_text(item.tooltip(ui.ctx())).clicked() {
            commands.push(item.command());
        }
    }
}

struct Action(MenuItem, Icon, &'static str);

const MEASUREMENTS: [Action; 5] = [
    Action(MenuItem::Time, Icon::Clock, "Time"),
    Action(MenuItem::Profile, Icon::Bars, "Profile"),
    Action(MenuItem::Compare, Icon::Pair, "Compare"),
    Action(MenuItem::Tune, Icon::Sliders, "Tune"),
    Action(MenuItem::Sanitize, Icon::Shield, "Sanitize"),
];

fn show_actions(ui: &mut Ui, is_playing: bool, commands: &mut Vec<Command>) {
    ui.spacing_mut().item_spacing.x = 2.0;
    let play = if is_playing {
        Action(MenuItem::Play, Icon::Pause, "Pause")
    } else {
        Action(MenuItem::Play, Icon::Play, "Play")
    };
    let runs = [
        Action(MenuItem::Run, Icon::RunOnce, "Run a frame"),
        play,
        Action(MenuItem::StepPass, Icon::Step, "Step"),
        Action(MenuItem::Reset, Icon::Reset, "Reset"),
        Action(MenuItem::Stop, Icon::Stop, "Stop"),
    ];
    for action in runs {
        show_action(ui, action, commands);
    }
    ui.add(egui::Separator::default().spacing(14.0));
    for action in MEASUREMENTS {
        show_action(ui, action, commands);
    }
}

fn show_action(ui: &mut Ui, Action(item, icon, label): Action, commands: &mut Vec<Command>) {
    let palette = palette(ui);
    let is_primary = item == MenuItem::Run;
    let (icon_colour, text_colour) = if is_primary {
        (palette.well, palette.well)
    } else {
        (palette.weak, palette.text)
    };
    let icon_id = egui::IdSalt::new("icon");
    let icon_room = Atom::custom(icon_id, Vec2::splat(Icon::SIZE));
    let button = Button::new((icon_room, RichText::new(label).color(text_colour)));
    let button = if is_primary {
        button.fill(palette.accent)
    } else {
        button.frame_when_inactive(false)
    };
    // Play and Pause take the same room, so that no button moves under the pointer.
    let least_width = if item == MenuItem::Play { 68.0 } else { 0.0 };
    let shown = button.min_size(egui::vec2(least_width, 0.0)).atom_ui(ui);
    if let Some(rect) = shown.rect(icon_id) {
        icon.paint(ui.painter(), rect, icon_colour);
    }
    let response = named(shown.response, label).on_hover_text(item.tooltip(ui.ctx()));
    if response.clicked() {
        commands.push(item.command());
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
