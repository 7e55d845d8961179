//! The rows at the top: choosing a work-item, and stepping.

use crate::gui::command::{Command, DebugCommand};
use crate::gui::menu::MenuItem;
use crate::gui::state::{DebugSession, RunState};
use crate::gui::widgets::{dropdown, named};
use crate::model::units;
use crate::ops::debug::{ItemTarget, LaunchFilter, Question, parse_item};

use eframe::egui::{self, Align, Button, Key, Label, Layout, RichText, TextEdit, Ui};

/// Room for the text after the slider.
const POSITION_WIDTH: f32 = 400.0;

#[derive(Default)]
pub struct ItemChooser {
    /// `None` follows the recording, or takes the last pass.
    pass: Option<String>,
    ids: String,
}

impl ItemChooser {
    pub fn show(
        &mut self,
        ui: &mut Ui,
        run: &RunState,
        session: Option<&DebugSession>,
        commands: &mut Vec<Command>,
    ) {
        let Some(prepared) = &run.prepared else {
            return;
        };
        let launches = &prepared.plan().launches;
        let wanted = self
            .pass
            .as_ref()
            .or(session.map(|session| &session.report().run.pass));
        let chosen = launches.position(|launch| Some(&launch.name) == wanted);
        let Some(chosen) = chosen.or(launches.last_key()) else {
            return;
        };
        let pass = &launches[chosen].name;
        dropdown(ui, "Pass to debug", pass, 130.0, |ui| {
            for launch in launches {
                if ui
                    .selectable_label(launch.name == *pass, &launch.name)
                    .clicked()
                {
                    self.pass = Some(launch.name.clone());
                }
            }
        });
        let field = TextEdit::singleline(&mut self.ids)
            .hint_text("x, y, z")
            .desired_width(90.0);
        let field = named(ui.add(field), "Work-item's ids");
        let is_entered = field.lost_focus() && ui.input(|input| input.key_pressed(Key::Enter));
        let item = parse_item(&self.ids);
        let button = named(
            ui.add_enabled(item.is_some(), Button::new("Debug")),
            "Debug this work-item",
        );
        let is_clicked = button
            .on_disabled_hover_text("Type one to three ids, as in 17 or 3, 4")
            .clicked();
        let Some(item) = item.filter(|_| is_clicked || is_entered) else {
            return;
        };
        let command = match session.filter(|session| session.report().run.pass == *pass) {
            Some(session) => DebugCommand::FollowUp(session.question_about(item)),
            None => {
                let launch = LaunchFilter::of_pass(prepared.plan(), chosen, shown_frame(run));
                DebugCommand::Ask(Question::Item(ItemTarget::new(launch, item)))
            }
        };
        commands.push(command.into());
        self.pass = None;
    }
}

fn shown_frame(run: &RunState) -> u64 {
    match &run.progress {
        Some(progress) if progress.paused.is_some() => progress.frame,
        Some(progress) => progress.frame.saturating_sub(1),
        None => 0,
    }
}

pub fn show_heading(
    ui: &mut Ui,
    session: &DebugSession,
    can_go_back: bool,
    commands: &mut Vec<Command>,
) {
    ui.separator();
    if can_go_back
        && ui
            .button("Back")
            .on_hover_text("Returns to where you came from")
            .clicked()
    {
        commands.push(DebugCommand::GoBack.into());
    }
    ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
        MenuItem::EndDebugging.button(ui, "Stop debugging", commands);
        ui.with_layout(Layout::left_to_right(Align::Center), |ui| {
            ui.strong(session.report().heading());
            ui.add(
                Label::new(RichText::new(format!("on {}", session.report().device)).weak())
                    .truncate(),
            );
        });
    });
}

pub fn show_stepping(ui: &mut Ui, session: &DebugSession, commands: &mut Vec<Command>) {
    for (item, label) in [
        (MenuItem::ContinueBack, "◀◀"),
        (MenuItem::StepBack, "◀"),
        (MenuItem::StepOver, "▶"),
        (MenuItem::Continue, "▶▶"),
        (MenuItem::StepInto, "Into"),
        (MenuItem::StepOut, "Out"),
    ] {
        item.button(ui, label, commands);
    }
    let recording = &session.report().recording;
    let mut step = session.step;
    ui.spacing_mut().slider_width = (ui.available_width() - POSITION_WIDTH).max(80.0);
    let slider = egui::Slider::new(&mut step, 0..=recording.step_count() - 1)
        .show_value(false)
        .smart_aim(false);
    if named(ui.add(slider), "Step").changed() {
        commands.push(DebugCommand::GoTo(step).into());
    }
    let position = match recording.is_end(session.step) {
        true => format!("The end, after {}", units::count(recording.total, "step")),
        false => format!(
            "Step {} of {}",
            recording.number(session.step),
            recording.total
        ),
    };
    ui.label(position);
    let rounds = session.stack.iter().rev().flat_map(|call| &call.rounds);
    let rounds = rounds.map(|(line, round)| format!("round {round} of line {line}"));
    ui.add(Label::new(RichText::new(units::join(rounds, " › ")).weak()).truncate());
}
