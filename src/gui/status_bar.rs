//! The status bar: what is going on, or else what went wrong, or else how the project stands.

use super::command::{Command, PanelId};
use super::panels::{DevicePanel, Panel, ProblemsPanel};
use super::state::{Notice, RunningTask, State, Workspace};
use super::theme::palette;
use super::widgets::{icon_button, named};
use crate::engine::Prepared;
use crate::engine::preview::RouteStatus;
use crate::model::{Error, units};
use crate::protocol::Progress;
use eframe::egui::{self, Align, Label, Layout, Response, RichText, Ui};
use std::time::Duration;

/// Shorter work would only make the text flicker.
const LEAST_WAIT_SHOWN: Duration = Duration::from_millis(250);

pub fn show(ui: &mut Ui, state: &State, commands: &mut Vec<Command>) {
    ui.horizontal(|ui| {
        ui.set_height(24.0);
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            if let Some(route) = &state.devices.route {
                show_route(ui, route);
            }
            if let Some(task) = &state.task {
                show_task(ui, task, commands);
            }
            if state.devices.scan_wait().is_some() && ui.button("Leave the queue").clicked() {
                commands.push(Command::LeaveQueue);
            }
            ui.with_layout(Layout::left_to_right(Align::Center), |ui| {
                show_message(ui, state, commands)
            });
        });
    });
}

fn show_route(ui: &mut Ui, status: &RouteStatus) {
    let reasons = status
        .refused
        .iter()
        .map(|(route, why)| format!("Not {}: {why}", route.name()));
    let tooltip = if status.refused.is_empty() {
        "This is the fastest route".into()
    } else {
        units::join(reasons, "\n")
    };
    ui.weak(format!("Preview: {}", status.name()))
        .on_hover_text(tooltip);
}

fn show_task(ui: &mut Ui, task: &RunningTask, commands: &mut Vec<Command>) {
    if ui.button("Cancel").clicked() {
        commands.push(Command::CancelTask);
    }
    let progress = task.work.progress();
    let bar = egui::ProgressBar::new(progress.fraction)
        .desired_width(140.0)
        .desired_height(8.0);
    named(ui.add(bar), "Progress");
    ui.label(progress.what);
}

fn show_message(ui: &mut Ui, state: &State, commands: &mut Vec<Command>) {
    if state.engine.busy.is_some() {
        ui.ctx().request_repaint_after(LEAST_WAIT_SHOWN);
    }
    let long_wait = state
        .engine
        .busy
        .filter(|busy| busy.since.elapsed() > LEAST_WAIT_SHOWN);
    if let Some(Notice::Failed(error)) = &state.notice {
        if icon_button(ui, "×", "Dismiss") {
            commands.push(Command::DismissNotice);
        }
        error_label(ui, error);
    } else if let Some(busy) = long_wait {
        let seconds = busy.since.elapsed().as_secs_f32();
        ui.label(format!("{}… {seconds:.0} s", busy.activity.text()));
    } else if let Some((error, panel)) = standing_error(state) {
        if error_label(ui, error).clicked() {
            commands.push(Command::ShowPanel(panel));
        }
    } else {
        ui.add(Label::new(summary(state).join("  ·  ")).truncate());
    }
}

fn error_label(ui: &mut Ui, error: &Error) -> Response {
    let text = RichText::new(error.with_help()).color(palette(ui).error);
    ui.add(Label::new(text).truncate().sense(egui::Sense::click()))
}

/// Why nothing runs, and the panel that says more.
fn standing_error(state: &State) -> Option<(&Error, PanelId)> {
    if let Some(problem) = &state.devices.problem {
        return Some((problem, DevicePanel::ID));
    }
    let error = state.workspace.as_ref()?.run.error.as_ref()?;
    Some((error, ProblemsPanel::ID))
}

fn summary(state: &State) -> Vec<String> {
    let mut parts = Vec::new();
    if let Some(workspace) = &state.workspace
        && let Some(prepared) = &workspace.run.prepared
    {
        parts.push(format!(
            "Built in {}",
            units::duration(prepared.programs.build_ns() as f64)
        ));
        if workspace.whole_build.is_pending() {
            parts.push("checking the other kernels…".into());
        }
        parts.extend(verdict_text(state, workspace));
        parts.extend(
            workspace
                .run
                .progress
                .iter()
                .map(|progress| position_text(prepared, progress)),
        );
    }
    if state.devices.is_scanning() {
        parts.push(
            state
                .devices
                .scan_wait()
                .unwrap_or("Looking for devices…".into()),
        );
    }
    if let Some(Notice::Done(message)) = &state.notice {
        parts.push(message.clone());
    }
    parts
}

fn verdict_text(state: &State, workspace: &Workspace) -> Option<String> {
    match workspace.results.judged_version() {
        Some(version) => Some(version.verdict()),
        None if state.settings.judge_edits && state.engine.is_playing => {
            Some("timed when paused".into())
        }
        None => None,
    }
}

fn position_text(prepared: &Prepared, progress: &Progress) -> String {
    let Some(paused) = &progress.paused else {
        return match progress.frame {
            0 => "at the start".into(),
            next => format!("after frame {}", next - 1),
        };
    };
    let mut parts = vec![format!("in frame {}", progress.frame)];
    if let Some(launch) = paused.after {
        parts.push(format!("after {}", prepared.name_passes(&[launch])));
    }
    for (index, round) in &paused.rounds {
        parts.push(match index {
            Some(index) => format!("{index} = {round}"),
            None => format!("round {round}"),
        });
    }
    parts.join(", ")
}
