//! Data as a table. It scrolls by row number, since a float cannot address a hundred million rows.

use super::eye::{Eye, Need};
use super::summary_line;
use crate::engine::{Ask, Data};
use crate::gui::theme::palette;
use crate::gui::widgets::named;
use crate::model::{Column, Region, units};
use eframe::egui::{self, Key, Rect, RichText, Sense, Ui, vec2};

const ROW: f32 = 19.0;
const MOST_COLUMNS: usize = 64;

#[derive(Default)]
pub struct TableView {
    top: usize,
    /// Scrolling that has not yet made a whole row.
    spare: f32,
    is_hex: bool,
    marked: Option<usize>,
}

impl TableView {
    fn text(&self, column: &Column, element: &[u8]) -> String {
        let bytes = &element[column.offset..][..column.scalar.size()];
        if self.is_hex {
            format!(
                "0x{}",
                units::join(bytes.iter().rev().map(|byte| format!("{byte:02x}")), "")
            )
        } else {
            column.scalar.text(column.scalar.read(bytes))
        }
    }

    pub(super) fn show(&mut self, ui: &mut Ui, eye: &mut Eye<'_>, mut goal: Option<usize>) {
        let (layout, mut columns) = (eye.layout.clone(), eye.layout.elem.columns());
        let (len, summary, hidden) = (
            layout.len(),
            eye.summary((0..columns.len()).collect()),
            columns.len().saturating_sub(MOST_COLUMNS),
        );
        columns.truncate(MOST_COLUMNS);
        let mut copies = false;
        ui.horizontal_wrapped(|ui| {
            let mut index = self.marked.unwrap_or(0);
            goal = named(
                ui.add(
                    egui::DragValue::new(&mut index)
                        .range(0..=len - 1)
                        .prefix("Go to "),
                ),
                "Go to index",
            )
            .changed()
            .then_some(index)
            .or(goal);
            ui.toggle_value(&mut self.is_hex, "Hex");
            copies = ui
                .button("Copy")
                .on_hover_text("Copies the rows in view")
                .clicked();
            goal = summary
                .and_then(|(summary, _)| summary_line(ui, summary))
                .or(goal);
            if hidden > 0 {
                ui.weak(format!("{hidden} more columns are not shown"));
            }
        });
        let (rect, response) = ui.allocate_exact_size(
            ui.available_size().max(vec2(20.0, 2.0 * ROW)),
            Sense::click(),
        );
        let rows = ((rect.height() / ROW) as usize - 1).clamp(1, len);
        if let Some(index) = goal {
            (self.top, self.marked) = (index.saturating_sub(rows / 2), Some(index));
        }
        self.scroll(ui, &named(response, "Rows"), rows, len);
        ui.painter().rect_filled(rect, 0, palette(ui).well);
        let Some((Ask::Values(region), Data::Values(bytes))) =
            eye.ask(Need::Values, Ask::Values(Region::run(self.top, rows)))
        else {
            return;
        };
        let header = ["index".into()]
            .into_iter()
            .chain(columns.iter().map(|column| {
                if column.name.is_empty() {
                    "value".into()
                } else {
                    column.name.clone()
                }
            }))
            .collect();
        let row = |(element, index): (&[u8], usize)| {
            [layout.position(index)]
                .into_iter()
                .chain(columns.iter().map(|column| self.text(column, element)))
                .collect()
        };
        let cells: Vec<Vec<String>> = [header]
            .into_iter()
            .chain(
                bytes
                    .chunks_exact(layout.elem.size())
                    .zip(region.first..)
                    .map(row),
            )
            .collect();
        if copies {
            ui.ctx()
                .copy_text(cells.iter().map(|row| row.join("\t") + "\n").collect());
        }
        let widths: Vec<usize> = (0..cells[0].len())
            .map(|at| {
                cells
                    .iter()
                    .map(|row| row[at].len())
                    .max()
                    .unwrap_or(0)
                    .max(if at == 0 { 9 } else { 13 })
                    + 2
            })
            .collect();
        let mut inner =
            ui.new_child(egui::UiBuilder::new().max_rect(rect.with_max_x(rect.right() - 14.0)));
        egui::ScrollArea::horizontal()
            .auto_shrink(false)
            .show(&mut inner, |ui| {
                ui.spacing_mut().item_spacing.y = 0.0;
                for (at, row) in cells.iter().enumerate() {
                    let text = RichText::new(
                        row.iter()
                            .zip(&widths)
                            .map(|(cell, width)| format!("{cell:>width$}"))
                            .collect::<String>(),
                    )
                    .monospace()
                    .line_height(Some(ROW));
                    let fill = if at > 0 && self.marked == Some(region.first + at - 1) {
                        palette(ui).selection
                    } else {
                        [palette(ui).panel, palette(ui).well]
                            [(at + region.first * usize::from(at > 0)) % 2]
                    };
                    ui.painter().rect_filled(
                        Rect::from_min_size(ui.cursor().min, vec2(1e5, ROW)),
                        0,
                        fill,
                    );
                    let is_bad = row
                        .iter()
                        .any(|cell| ["NaN", "inf", "-inf"].contains(&cell.as_str()));
                    ui.add(
                        egui::Label::new(if at == 0 {
                            text.weak()
                        } else if is_bad {
                            text.color(palette(ui).error)
                        } else {
                            text
                        })
                        .extend()
                        .selectable(false),
                    );
                }
            });
        let track = rect.with_min_x(rect.right() - 10.0);
        let bar = ui.interact(track, ui.scope_id().with("bar"), Sense::DRAG);
        if let Some(pointer) = bar.interact_pointer_pos() {
            self.top = (f64::from((pointer.y - track.top()) / track.height()).clamp(0.0, 1.0)
                * (len - rows) as f64) as usize;
            ui.ctx().request_repaint();
        }
        let handle = track.top()
            + (track.height() - 24.0) * (self.top as f64 / (len - rows).max(1) as f64) as f32;
        ui.painter().rect_filled(
            Rect::from_x_y_ranges(track.x_range(), handle..=handle + 24.0),
            4,
            palette(ui).hover,
        );
    }

    fn scroll(&mut self, ui: &Ui, response: &egui::Response, rows: usize, len: usize) {
        if response.clicked() {
            response.request_focus();
        }
        ui.memory_mut(|memory| {
            memory.set_focus_lock_filter(
                response.id,
                egui::EventFilter {
                    vertical_arrows: true,
                    ..Default::default()
                },
            )
        });
        let key =
            |key| isize::from(response.has_focus() && ui.input(|input| input.key_pressed(key)));
        self.spare -= if response.contains_pointer() {
            ui.input(|input| input.smooth_scroll_delta.y) / ROW
        } else {
            0.0
        };
        let by = self.spare as isize + key(Key::ArrowDown) - key(Key::ArrowUp)
            + rows as isize * (key(Key::PageDown) - key(Key::PageUp))
            + len as isize * (key(Key::End) - key(Key::Home));
        (self.top, self.spare) = (
            self.top.saturating_add_signed(by).min(len - rows),
            self.spare.fract(),
        );
    }
}
