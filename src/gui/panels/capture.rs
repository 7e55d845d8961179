//! The Capture panel: an application's kernels, each a click from being a project.

use super::panel::Panel;
use crate::gui::command::{Command, PanelId};
use crate::gui::menu::MenuItem;
use crate::gui::state::{CaptureState, State};
use crate::gui::theme::palette;
use crate::gui::widgets::named;
use eframe::egui::{Grid, Ui};

pub struct CapturePanel;

impl Panel for CapturePanel {
    const ID: PanelId = PanelId("Capture");
    type Input<'a> = &'a CaptureState;

    fn input(state: &State) -> Option<&CaptureState> {
        state.capture.as_ref()
    }

    fn show(&mut self, ui: &mut Ui, capture: &CaptureState, commands: &mut Vec<Command>) {
        ui.horizontal(|ui| {
            MenuItem::Capture.button(ui, "Another program…", commands);
            ui.weak(format!(
                "{}. Opening a launch runs it again.",
                capture.summary
            ));
        });
        for warning in &capture.warnings {
            ui.colored_label(palette(ui).warning, &warning.message);
        }
        Grid::new("captured kernels")
            .striped(true)
            .spacing([16.0, 3.0])
            .show(ui, |ui| {
                for title in &capture.table.header {
                    ui.weak(title);
                }
                for (row, kernel) in capture.table.rows.iter().zip(&capture.kernels) {
                    ui.end_row();
                    for cell in row {
                        ui.label(cell.as_str());
                    }
                    for (which, number) in [("first", 0), ("slowest", kernel.slowest)] {
                        let button = ui.button(format!("Open the {which}"));
                        if named(
                            button,
                            &format!("Open the {which} launch of {}", kernel.name),
                        )
                        .clicked()
                        {
                            commands.push(Command::CaptureLaunch {
                                kernel: kernel.name.clone(),
                                number,
                            });
                        }
                    }
                }
            });
    }
}
