//! The Tune pane.

use super::Bottom;
use crate::gui::actions::Action;
use crate::gui::commands::Command;
use crate::gui::dialogs::{Dialog, Purpose};
use crate::gui::tasks::Results;
use crate::gui::theme::palette;
use crate::gui::widgets::{empty, named, plot_line};
use crate::model::units;
use crate::ops::tune::{Trial, TrialStatus};
use eframe::egui::{self, Ui};
use egui_plot::{Plot, Points};

const MOST_ROWS: usize = 200;

pub fn show(
    ui: &mut Ui,
    bottom: &mut Bottom,
    results: &Results,
    twins: usize,
    actions: &mut Vec<Action>,
) {
    let tuned = results.tuned.lock().expect("no holder panics");
    ui.horizontal(|ui| {
        Command::Tune.button(ui, "Search", actions);
        named(
            ui.add(
                egui::DragValue::new(&mut bottom.tune_budget_s)
                    .range(1..=86_400)
                    .prefix("for up to ")
                    .suffix(" s"),
            ),
            "Time budget",
        );
        ui.checkbox(&mut bottom.tune_fresh, "Start again")
            .on_hover_text("Otherwise an earlier search of the same source resumes");
        if twins > 0 {
            ui.checkbox(
                &mut bottom.tune_shared,
                format!("Share with {}", units::count(twins, "identical device")),
            );
        }
        if !tuned.trials.is_empty() {
            actions.extend(
                ui.button("Export…")
                    .clicked()
                    .then(|| Dialog::export(Purpose::ExportTuning, "trials.csv")),
            );
            ui.weak(format!("{} on {}", tuned.progress_text(), tuned.device));
        }
    });
    let Some(first) = tuned.trials.first() else {
        return empty(
            ui,
            "Searches the parameters under [tune], or else the local size, and checks each candidate's output.",
        );
    };
    let titles: Vec<&str> = first
        .params
        .keys()
        .map(String::as_str)
        .chain(["Median"])
        .collect();
    let key = |trial: &Trial, column: usize| {
        trial
            .params
            .values()
            .nth(column)
            .map_or(trial.median_ns, |value| {
                value.as_f64().or(value.as_bool().map(f64::from))
            })
            .unwrap_or(f64::INFINITY)
    };
    let (column, is_down) = bottom.tune_order.unwrap_or((titles.len() - 1, false));
    let mut order: Vec<(usize, &Trial)> = tuned.trials.iter().enumerate().collect();
    order.sort_by(|(_, a), (_, b)| {
        if is_down {
            key(b, column).total_cmp(&key(a, column))
        } else {
            key(a, column).total_cmp(&key(b, column))
        }
    });
    ui.horizontal_top(|ui| {
        let times: Vec<[f64; 2]> = tuned
            .trials
            .iter()
            .zip(1..)
            .filter_map(|(trial, at)| Some([f64::from(at), trial.median_ns?.max(1.0).log10()]))
            .collect();
        let best: Vec<[f64; 2]> = times
            .iter()
            .scan(f64::MAX, |best, [at, time]| {
                Some([*at, *{
                    *best = best.min(*time);
                    best
                }])
            })
            .collect();
        let plot = Plot::new("trial times")
            .width(320.0)
            .height(130.0)
            .allow_scroll(false)
            .allow_drag(false)
            .show_y(false)
            .y_axis_min_width(52.0);
        let colours = palette(ui);
        let shown = plot
            .y_axis_formatter(|mark, _| units::duration(10f64.powf(mark.value)))
            .show(ui, |plot| {
                plot.points(Points::new("", times).radius(2.5).color(colours.accent));
                plot.line(plot_line("", best).color(colours.good));
            });
        named(shown.response, "Times of the trials");
        egui::Grid::new("trials")
            .striped(true)
            .spacing([14.0, 3.0])
            .show(ui, |ui| {
                for (at, title) in titles.iter().enumerate() {
                    let arrow = if at == column {
                        [" ↑", " ↓"][usize::from(is_down)]
                    } else {
                        ""
                    };
                    if named(
                        ui.selectable_label(false, format!("{title}{arrow}")),
                        &format!("Sort by {title}"),
                    )
                    .clicked()
                    {
                        bottom.tune_order = Some((at, at == column && !is_down));
                    }
                }
                for (index, trial) in order.into_iter().take(MOST_ROWS) {
                    ui.end_row();
                    for crate::model::Override { value, .. } in Trial::assignments(&trial.params) {
                        ui.label(value);
                    }
                    if trial.status != TrialStatus::Ok {
                        ui.colored_label(colours.error, trial.status.name());
                        ui.weak(format!(
                            "{:.110}",
                            trial.reason.as_deref().unwrap_or_default()
                        ))
                        .on_hover_text(trial.reason.as_deref().unwrap_or_default());
                        continue;
                    }
                    ui.label(units::duration(trial.median_ns.unwrap_or(0.0)));
                    let apply = named(
                        ui.add_enabled(results.space.is_some(), egui::Button::new("Apply")),
                        &format!("Apply {}", trial.params_text()),
                    );
                    actions.extend(
                        apply
                            .on_hover_text("Writes these into the project")
                            .on_disabled_hover_text("When a search has ended")
                            .clicked()
                            .then_some(Action::ApplyTrial(index)),
                    );
                }
            });
    });
}
