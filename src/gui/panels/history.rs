//! The History pane: each version that was timed.

use crate::gui::actions::Action;
use crate::gui::dialogs::Dialog;
use crate::gui::theme::palette;
use crate::gui::widgets::{empty, named, plot_line};
use crate::gui::workspace::Workspace;
use crate::model::units;
use crate::ops::history::Version;
use eframe::egui::{self, Ui};
use egui_plot::{Plot, Points};

pub fn show(ui: &mut Ui, workspace: &Workspace, actions: &mut Vec<Action>) {
    let history = &workspace.results.history;
    if history.versions.is_empty() {
        return empty(
            ui,
            "Each edit that runs is timed and listed here, unless the settings turn that off.",
        );
    }
    ui.horizontal_top(|ui| {
        let (colour, times): (_, Vec<[f64; 2]>) = (
            palette(ui).accent,
            history
                .versions
                .iter()
                .filter(|version| !version.timing.passes.is_empty())
                .map(|version| [version.number as f64, version.timing.frame.median_ns])
                .collect(),
        );
        let plot = Plot::new("history")
            .width(320.0)
            .height(130.0)
            .include_y(0.0)
            .allow_scroll(false)
            .allow_drag(false)
            .y_axis_min_width(52.0)
            .y_axis_formatter(|mark, _| units::duration(mark.value));
        let shown = plot.show(ui, |plot| {
            plot.line(plot_line("", times.clone()).color(colour));
            plot.points(Points::new("", times).radius(3.0).color(colour));
        });
        named(shown.response, "Times of the versions");
        egui::Grid::new("versions").striped(true).show(ui, |ui| {
            for version in history.versions.iter().rev() {
                let (number, is_pinned) = (version.number, history.pinned == Some(version.number));
                ui.label(format!("Version {number}"));
                ui.label(&version.verdict)
                    .on_hover_text(&version.timing.device);
                let pin = named(
                    ui.add(egui::Button::new("Pin").selected(is_pinned)),
                    &format!("Pin version {number}"),
                );
                actions.extend(
                    pin.on_hover_text("Later edits are compared with this one")
                        .clicked()
                        .then_some(Action::PinVersion((!is_pinned).then_some(number))),
                );
                if named(ui.button("Diff"), &format!("Diff version {number}")).clicked() {
                    actions.push(Action::Dialog(Dialog::Diff(
                        format!("From version {number} to the present text"),
                        diff(version, workspace),
                    )));
                }
                actions.extend(
                    named(ui.button("Restore"), &format!("Restore version {number}"))
                        .clicked()
                        .then_some(Action::RestoreVersion(number)),
                );
                ui.end_row();
            }
        });
    });
}

fn diff(version: &Version, workspace: &Workspace) -> String {
    let of_file = |(path, old): &(crate::model::TextId, std::sync::Arc<str>)| {
        let now = &workspace
            .tabs
            .iter()
            .find(|tab| Some(&*tab.document.path) == path.path())?
            .document;
        Some(
            similar::TextDiff::from_lines(&**old, now.text())
                .unified_diff()
                .header(&now.name(), &now.name())
                .to_string(),
        )
    };
    Some(version.texts.iter().filter_map(of_file).collect::<String>())
        .filter(|diff| !diff.is_empty())
        .unwrap_or("They are the same.".into())
}
