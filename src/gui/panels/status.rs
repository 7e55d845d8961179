//! The status bar.

use super::Pane;
use crate::gui::actions::Action;
use crate::gui::devices::Devices;
use crate::gui::tasks::Outcome;
use crate::gui::theme::palette;
use crate::gui::widgets::{icon_button, named};
use crate::gui::workspace::Workspace;
use crate::model::{Error, units};
use crate::ops::job::Job;
use eframe::egui::{self, Align, Label, Layout, RichText, Ui};
use std::time::{Duration, Instant};

pub struct Status<'a> {
    pub workspace: Option<&'a Workspace>,
    pub devices: &'a Devices,
    pub task: Option<&'a Job<Outcome>>,
    pub busy: Option<(&'static str, Instant)>,
    pub notice: Option<&'a Result<String, Error>>,
    pub judges: bool,
}

impl Status<'_> {
    pub fn show(&self, ui: &mut Ui, actions: &mut Vec<Action>) {
        ui.horizontal(|ui| {
            ui.set_height(24.0);
            ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                if let Some(status) = &self.devices.route {
                    let reasons = units::join(
                        status
                            .refused
                            .iter()
                            .map(|(route, why)| format!("Not {}: {why}", route.name())),
                        "\n",
                    );
                    let name = status
                        .route
                        .map_or("readback through the stream", |route| route.name());
                    ui.weak(format!("Preview: {name}"))
                        .on_hover_text(if reasons.is_empty() {
                            "This is the fastest route"
                        } else {
                            &reasons
                        });
                }
                if let Some(task) = self.task {
                    let (what, part) = task.progress();
                    actions.extend(ui.button("Cancel").clicked().then_some(Action::CancelTask));
                    named(
                        ui.add(
                            egui::ProgressBar::new(part)
                                .desired_width(140.0)
                                .desired_height(8.0),
                        ),
                        "Progress",
                    );
                    ui.label(what);
                }
                ui.with_layout(Layout::left_to_right(Align::Center), |ui| {
                    self.summary(ui, actions)
                });
            });
        });
    }

    fn summary(&self, ui: &mut Ui, actions: &mut Vec<Action>) {
        const WORTH_TELLING: Duration = Duration::from_millis(250);
        let failed = |ui: &mut Ui, error: &Error| {
            ui.add(
                Label::new(RichText::new(error.with_help()).color(palette(ui).error))
                    .truncate()
                    .sense(egui::Sense::click()),
            )
            .clicked()
        };
        if let Some(Err(error)) = self.notice {
            actions.extend(icon_button(ui, "×", "Dismiss").then_some(Action::Dismiss));
            failed(ui, error);
            return;
        }
        if let Some((what, since)) = self.busy {
            ui.ctx().request_repaint_after(WORTH_TELLING);
            if since.elapsed() > WORTH_TELLING {
                ui.label(format!("{what}… {:.0} s", since.elapsed().as_secs_f32()));
                return;
            }
        }
        let error = self
            .workspace
            .and_then(|workspace| workspace.error.as_ref())
            .map(|error| (error, Pane::Problems));
        if let Some((error, pane)) = self
            .devices
            .problem
            .as_ref()
            .map(|error| (error, Pane::Device))
            .or(error)
        {
            return actions.extend(failed(ui, error).then_some(Action::Pane(pane)));
        }
        let mut parts = self
            .workspace
            .map(|workspace| self.facts(workspace))
            .unwrap_or_default();
        parts.extend(
            self.devices
                .listing
                .as_ref()
                .map(|_| "Looking for devices…".into()),
        );
        parts.extend(self.notice.and_then(|notice| notice.clone().ok()));
        ui.add(Label::new(parts.join("  ·  ")).truncate());
    }

    fn facts(&self, workspace: &Workspace) -> Vec<String> {
        let Some(prepared) = &workspace.prepared else {
            return Vec::new();
        };
        let position = workspace
            .progress
            .as_ref()
            .map(|progress| match &progress.paused {
                None if progress.frame == 0 => "at the start".into(),
                None => format!("after frame {}", progress.frame - 1),
                Some(paused) => {
                    let rounds = paused.rounds.iter().map(|(index, round)| {
                        format!(
                            ", {} {round}",
                            index
                                .as_ref()
                                .map_or("round".into(), |index| format!("{index} ="))
                        )
                    });
                    let after = paused
                        .after
                        .map(|launch| format!(", after {}", prepared.blame(&[launch])))
                        .unwrap_or_default();
                    format!(
                        "in frame {}{after}{}",
                        progress.frame,
                        rounds.collect::<String>()
                    )
                }
            });
        let verdict = match workspace.results.verdict() {
            Some(version) => Some(version.verdict.clone()),
            None => (self.judges && workspace.is_playing()).then(|| "timed when paused".into()),
        };
        [
            Some(format!(
                "Built in {}",
                units::duration(prepared.compiled.build_ns as f64)
            )),
            verdict,
            position,
        ]
        .into_iter()
        .flatten()
        .collect()
    }
}
