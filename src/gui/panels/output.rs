//! The Output panel: what kernels print.

use super::panel::{Panel, PanelStatus};
use crate::gui::command::{Command, PanelId};
use crate::gui::state::State;
use crate::gui::widgets::placeholder;
use eframe::egui::{Label, RichText, ScrollArea, TextStyle, Ui};

pub struct OutputPanel;

impl Panel for OutputPanel {
    const ID: PanelId = PanelId("Output");
    const IS_SCROLLED: bool = false;
    type Input<'a> = &'a [String];

    fn input(state: &State) -> Option<&[String]> {
        Some(state.workspace.as_ref()?.run.printed.lines())
    }

    fn status(lines: &&[String]) -> PanelStatus {
        PanelStatus {
            count: lines.len(),
            ..PanelStatus::default()
        }
    }

    fn show(&mut self, ui: &mut Ui, lines: &[String], commands: &mut Vec<Command>) {
        let area = ScrollArea::vertical().auto_shrink(false);
        if lines.is_empty() {
            area.show(ui, |ui| {
                placeholder(ui, "What a kernel prints with printf appears here.")
            });
            return;
        }
        ui.horizontal(|ui| {
            if ui.button("Clear").clicked() {
                commands.push(Command::ClearPrinted);
            }
            if ui.button("Copy all").clicked() {
                ui.ctx().copy_text(lines.concat());
            }
        });
        ui.spacing_mut().item_spacing.y = 0.0;
        let row_height = ui.text_style_height(&TextStyle::Monospace);
        area.stick_to_bottom(true)
            .show_rows(ui, row_height, lines.len(), |ui, rows| {
                for line in &lines[rows] {
                    ui.add(Label::new(RichText::new(line.trim_end()).monospace()).truncate());
                }
            });
    }
}
