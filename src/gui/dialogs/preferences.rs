//! The settings that have no command of their own.

use crate::gui::actions::Action;
use crate::gui::commands::Command;
use crate::gui::graphics::Graphics;
use crate::gui::settings::Settings;
use crate::gui::widgets::{combo, named};
use eframe::egui::{self, Ui};

pub fn show(
    ui: &mut Ui,
    settings: &Settings,
    graphics: Option<&Graphics>,
    actions: &mut Vec<Action>,
) {
    let (mut judge, mut keep, mut timeout) = (
        settings.judge_edits,
        settings.keep_state,
        settings.timeout_s,
    );
    let judged = ui.checkbox(
        &mut judge,
        "Time each edit, and compare its output with the last",
    );
    let kept = ui.checkbox(
        &mut keep,
        "Keep the resources' contents when an edit reloads",
    );
    let limited = ui
        .horizontal(|ui| {
            ui.label("Stop a frame after")
                | named(
                    ui.add(
                        egui::DragValue::new(&mut timeout)
                            .range(0.1..=3600.0)
                            .suffix(" s"),
                    ),
                    "Time limit",
                )
        })
        .inner;
    if (judged | kept | limited).changed() {
        actions.push(Action::setting(move |settings| {
            (
                settings.judge_edits,
                settings.keep_state,
                settings.timeout_s,
            ) = (judge, keep, timeout)
        }));
    }
    ui.horizontal(|ui| {
        ui.label("From the next start, draw the window with");
        combo(
            ui,
            "Graphics card",
            settings.gpu.as_deref().unwrap_or("The fastest card"),
            260.0,
            |ui| {
                for name in [None].into_iter().chain(
                    graphics
                        .iter()
                        .flat_map(|graphics| graphics.all_names.clone())
                        .map(Some),
                ) {
                    if ui
                        .selectable_label(
                            name == settings.gpu,
                            name.as_deref().unwrap_or("The fastest card"),
                        )
                        .clicked()
                    {
                        actions.push(Action::setting(move |settings| {
                            settings.gpu.clone_from(&name)
                        }));
                    }
                }
            },
        );
    });
    for host in settings.hosts.clone() {
        if ui
            .button(format!("Forget the host {}", host.name))
            .clicked()
        {
            actions.extend([
                Action::setting(move |settings| settings.hosts.retain(|other| *other != host)),
                Action::Command(Command::Rescan),
            ]);
        }
    }
}
