//! Data as a table. It scrolls by row number, since a float cannot address a hundred million rows.

use super::debugging::debug_menu;
use super::feed::{DataFeed, Move};
use super::input::{key_direction, wheel_delta};
use super::navigator::Selection;
use super::raster::{element_name, named_columns};
use super::summary_line::summary_line;
use crate::gui::theme::palette;
use crate::gui::widgets::named;
use crate::model::{Column, Layout, Region, units};
use eframe::egui::{self, Color32, Key, Rect, Response, RichText, Sense, Ui, vec2};

const ROW_HEIGHT: f32 = 19.0;
const HANDLE_HEIGHT: f32 = 24.0;
const MOST_COLUMNS: usize = 64;

#[derive(Default)]
pub struct TableView {
    top: usize,
    /// Scrolling that has not yet made a whole row.
    partial_scroll: f32,
    is_hex: bool,
    marked: Option<usize>,
}

struct TableRow {
    /// `None` for the header.
    element: Option<usize>,
    cells: Vec<String>,
    has_non_finite: bool,
}

impl TableView {
    pub fn show(&mut self, ui: &mut Ui, feed: &mut DataFeed<'_>, selection: Selection) {
        let copies = ui
            .horizontal_wrapped(|ui| self.show_controls(ui, feed))
            .inner;
        let size = ui.available_size().max(vec2(20.0, 2.0 * ROW_HEIGHT));
        let response = named(ui.allocate_response(size, Sense::click()), "Rows");
        let len = feed.layout.len();
        let page = ((size.y / ROW_HEIGHT) as usize - 1).clamp(1, len);
        self.marked = selection.element;
        if let Some(element) = selection.element.filter(|_| selection.is_new) {
            self.top = element.saturating_sub(page / 2);
        }
        self.scroll(&response, page, len);

        ui.painter().rect_filled(response.rect, 0, palette(ui).well);
        let Some((region, bytes)) = feed.values(Region::run(self.top, page)) else {
            return;
        };
        let mut rows = self.rows(&feed.layout, region.first, bytes);
        let unreached = feed.unreached(*region);
        for row in rows.iter_mut().filter(|row| {
            row.element
                .is_some_and(|element| unreached.contains(&element))
        }) {
            row.cells[1..].fill("not reached".into());
            row.has_non_finite = false;
        }
        let pointed = response.hover_pos().and_then(|pointer| {
            rows.get(((pointer.y - response.rect.top()) / ROW_HEIGHT) as usize)?
                .element
        });
        debug_menu(&response, feed, pointed);
        if response.clicked() || response.secondary_clicked() {
            feed.wanted_move = pointed.map(Move::Select);
        }
        if copies {
            ui.ctx()
                .copy_text(rows.iter().map(|row| row.cells.join("\t") + "\n").collect());
        }
        self.show_rows(ui, response.rect, &rows);
        self.show_scroll_bar(ui, response.rect, len - page);
    }

    /// Gives whether the user asked for a copy.
    fn show_controls(&mut self, ui: &mut Ui, feed: &mut DataFeed<'_>) -> bool {
        ui.toggle_value(&mut self.is_hex, "Hex");
        let copy = ui.button("Copy").on_hover_text("Copies the rows in view");
        let columns = Vec::from_iter(0..feed.layout.elem.columns().len());
        if let Some((summary, _)) = feed.summary(columns.clone()) {
            summary_line(ui, summary, &columns, feed);
        }
        if columns.len() > MOST_COLUMNS {
            ui.weak(format!(
                "{} more columns are not shown",
                columns.len() - MOST_COLUMNS
            ));
        }
        copy.clicked()
    }

    fn scroll(&mut self, response: &Response, page: usize, len: usize) {
        if response.clicked() {
            response.request_focus();
        }
        let filter = egui::EventFilter {
            vertical_arrows: true,
            ..Default::default()
        };
        response
            .ctx
            .memory_mut(|memory| memory.set_focus_lock_filter(response.id, filter));

        self.partial_scroll -= wheel_delta(response) / ROW_HEIGHT;
        let mut rows = self.partial_scroll as isize;
        self.partial_scroll = self.partial_scroll.fract();
        for (back, forward, stride) in [
            (Key::ArrowUp, Key::ArrowDown, 1),
            (Key::PageUp, Key::PageDown, page),
            (Key::Home, Key::End, len),
        ] {
            rows += isize::from(key_direction(response, back, forward)) * stride as isize;
        }
        self.top = self.top.saturating_add_signed(rows).min(len - page);
    }

    /// The header, and a row for each element in `bytes`.
    fn rows(&self, layout: &Layout, first: usize, bytes: &[u8]) -> Vec<TableRow> {
        let mut columns = named_columns(layout);
        columns.truncate(MOST_COLUMNS);
        let title = |column: &Column| {
            if column.name.is_empty() {
                "value".into()
            } else {
                column.name.clone()
            }
        };
        let mut rows = vec![TableRow {
            element: None,
            cells: [if layout.image.is_some() {
                "pixel"
            } else {
                "index"
            }
            .into()]
            .into_iter()
            .chain(columns.iter().map(title))
            .collect(),
            has_non_finite: false,
        }];
        for (element, index) in bytes.chunks_exact(layout.elem.size()).zip(first..) {
            let values = columns.iter().map(|column| self.cell_text(column, element));
            let is_finite = |column: &Column| {
                column
                    .scalar
                    .read(&element[column.offset..])
                    .to_f64()
                    .is_finite()
            };
            rows.push(TableRow {
                element: Some(index),
                cells: [element_name(layout, index)]
                    .into_iter()
                    .chain(values)
                    .collect(),
                has_non_finite: !columns.iter().all(is_finite),
            });
        }
        rows
    }

    fn cell_text(&self, column: &Column, element: &[u8]) -> String {
        let bytes = &element[column.offset..][..column.scalar.size()];
        if self.is_hex {
            let digits = bytes.iter().rev().map(|byte| format!("{byte:02x}"));
            format!("0x{}", units::join(digits, ""))
        } else {
            column.scalar.text(column.scalar.read(bytes))
        }
    }

    fn show_rows(&self, ui: &mut Ui, rect: Rect, rows: &[TableRow]) {
        let widths = column_widths(rows);
        let beside_scroll_bar = rect.with_max_x(rect.right() - 14.0);
        let mut ui = ui.new_child(egui::UiBuilder::new().max_rect(beside_scroll_bar));
        egui::ScrollArea::horizontal()
            .auto_shrink(false)
            .show(&mut ui, |ui| {
                ui.spacing_mut().item_spacing.y = 0.0;
                for row in rows {
                    let stripe = Rect::from_min_size(ui.cursor().min, vec2(1e5, ROW_HEIGHT));
                    ui.painter()
                        .rect_filled(stripe, 0, self.background(ui, row));
                    let cells = row.cells.iter().zip(&widths);
                    let line: String = cells
                        .map(|(cell, width)| format!("{cell:>width$}"))
                        .collect();
                    let mut text = RichText::new(line)
                        .monospace()
                        .line_height(Some(ROW_HEIGHT));
                    if row.element.is_none() {
                        text = text.weak();
                    } else if row.has_non_finite {
                        text = text.color(palette(ui).error);
                    }
                    ui.add(egui::Label::new(text).extend().selectable(false));
                }
            });
    }

    fn background(&self, ui: &Ui, row: &TableRow) -> Color32 {
        match row.element {
            Some(element) if self.marked == Some(element) => palette(ui).selection,
            Some(element) if element % 2 == 0 => palette(ui).well,
            _ => palette(ui).panel,
        }
    }

    fn show_scroll_bar(&mut self, ui: &Ui, table: Rect, last_top: usize) {
        let track = table.with_min_x(table.right() - 10.0);
        let bar = ui.interact(track, ui.scope_id().with("bar"), Sense::DRAG);
        if let Some(pointer) = bar.interact_pointer_pos() {
            let part = f64::from((pointer.y - track.top()) / track.height()).clamp(0.0, 1.0);
            self.top = (part * last_top as f64) as usize;
            ui.ctx().request_repaint();
        }
        let part = (self.top as f64 / last_top.max(1) as f64) as f32;
        let top = track.top() + (track.height() - HANDLE_HEIGHT) * part;
        let handle = Rect::from_x_y_ranges(track.x_range(), top..=top + HANDLE_HEIGHT);
        ui.painter().rect_filled(handle, 4, palette(ui).hover);
    }
}

/// In characters. The least widths keep columns still while most numbers scroll by.
fn column_widths(rows: &[TableRow]) -> Vec<usize> {
    let width = |column: usize| {
        let least = if column == 0 { 9 } else { 13 };
        rows.iter()
            .map(|row| row.cells[column].len())
            .fold(least, usize::max)
            + 2
    };
    (0..rows[0].cells.len()).map(width).collect()
}
