//! The settings that have no menu item of their own.

use crate::gui::command::Command;
use crate::gui::settings::{SettingChange, Settings};
use crate::gui::widgets::{dropdown, named};
use eframe::egui::{DragValue, Ui};

const NO_CARD_CHOSEN: &str = "The fastest card";

pub fn show(ui: &mut Ui, settings: &Settings, cards: &[String], commands: &mut Vec<Command>) {
    let mut change = |change| commands.push(Command::ChangeSetting(change));
    let mut judges = settings.judge_edits;
    if ui
        .checkbox(
            &mut judges,
            "Time each edit, and compare its output with the last",
        )
        .changed()
    {
        change(SettingChange::JudgeEdits(judges));
    }
    let mut keeps = settings.keep_state;
    if ui
        .checkbox(
            &mut keeps,
            "Keep the resources' contents when an edit reloads",
        )
        .changed()
    {
        change(SettingChange::KeepState(keeps));
    }
    ui.horizontal(|ui| {
        ui.label("Stop a frame after");
        let mut seconds = settings.timeout_s;
        let drag = DragValue::new(&mut seconds)
            .range(0.1..=3600.0)
            .suffix(" s");
        if named(ui.add(drag), "Time limit").changed() {
            change(SettingChange::TimeoutSeconds(seconds));
        }
    });
    ui.horizontal(|ui| show_card_choice(ui, settings.gpu.as_deref(), cards, commands));
    for host in &settings.hosts {
        if ui
            .button(format!("Forget the host {}", host.name))
            .clicked()
        {
            commands.push(Command::ChangeSetting(SettingChange::ForgetHost(
                host.clone(),
            )));
            commands.push(Command::ScanDevices);
        }
    }
}

fn show_card_choice(
    ui: &mut Ui,
    chosen: Option<&str>,
    cards: &[String],
    commands: &mut Vec<Command>,
) {
    ui.label("From the next start, draw the window with");
    dropdown(
        ui,
        "Graphics card",
        chosen.unwrap_or(NO_CARD_CHOSEN),
        260.0,
        |ui| {
            let named_cards = cards.iter().map(|name| Some(name.as_str()));
            for card in [None].into_iter().chain(named_cards) {
                if ui
                    .selectable_label(card == chosen, card.unwrap_or(NO_CARD_CHOSEN))
                    .clicked()
                {
                    commands.push(Command::ChangeSetting(SettingChange::Gpu(
                        card.map(Into::into),
                    )));
                }
            }
        },
    );
}
