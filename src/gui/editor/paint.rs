//! Drawing the lines in view, and the mouse.

use super::{Tab, is_under_dialog};
use crate::gui::theme::palette;
use crate::model::{Diagnostic, Severity};
use eframe::egui::text::CCursor;
use eframe::egui::{
    self, Align2, FontId, Galley, Pos2, Rect, Response, Sense, Shape, Ui, pos2, vec2,
};
use std::ops::Range;
use std::sync::Arc;

/// Where things are on the screen.
struct Grid {
    /// The top left of the first line's text.
    origin: Pos2,
    row: f32,
    gutter: f32,
    font: FontId,
}

impl Tab {
    fn galley(&mut self, ui: &Ui, grid: &Grid, line: usize) -> Arc<Galley> {
        let job = self.highlight(line, &grid.font, palette(ui));
        ui.ctx().fonts_mut(|fonts| fonts.layout_job(job))
    }

    /// The rectangle of the part of `span` that is in a line.
    fn rect_of(&self, grid: &Grid, galley: &Galley, line: usize, span: Range<usize>) -> Rect {
        let range = self.document.line(line);
        let x = |at: usize| {
            grid.origin.x
                + galley
                    .pos_from_cursor(CCursor::new(
                        self.document.text()[range.start..at.clamp(range.start, range.end)]
                            .chars()
                            .count(),
                    ))
                    .left()
        };
        let top = grid.origin.y + line as f32 * grid.row;
        Rect::from_x_y_ranges(
            x(span.start)..=x(span.end) + if span.end > range.end { 5.0 } else { 0.0 },
            top..=top + grid.row,
        )
    }

    fn offset_at(&mut self, ui: &Ui, grid: &Grid, at: Pos2) -> usize {
        let line =
            (((at.y - grid.origin.y) / grid.row) as usize).min(self.document.line_count() - 1);
        let column = self
            .galley(ui, grid, line)
            .cursor_from_pos(vec2(at.x - grid.origin.x, 1.0))
            .index;
        self.offset(line, column.into())
    }

    pub(super) fn show_text(&mut self, ui: &mut Ui, problems: &[&Diagnostic], font_size: f32) {
        let font = FontId::monospace(font_size.clamp(8.0, 32.0));
        let (row, digit) = ui.ctx().fonts_mut(|fonts| {
            (
                (1.2 * fonts.row_height(&font)).round(),
                fonts.glyph_width(&font, '0'),
            )
        });
        let (id, page) = (
            ui.scope_id().with("text"),
            (ui.available_height() / row) as isize - 1,
        );
        if is_under_dialog(ui) {
            self.must_focus |= self.has_focus;
        } else if std::mem::take(&mut self.must_focus) {
            ui.memory_mut(|memory| memory.request_focus(id));
        } else if ui.memory(|memory| memory.has_focus(id)) && self.take_input(ui, page) {
            ui.memory_mut(|memory| memory.surrender_focus(id));
        }
        ui.memory_mut(|memory| {
            memory.set_focus_lock_filter(
                id,
                egui::EventFilter {
                    tab: true,
                    horizontal_arrows: true,
                    vertical_arrows: true,
                    escape: true,
                },
            )
        });
        let gutter = digit * (self.document.line_count().ilog10().max(1) + 1) as f32 + 26.0;
        egui::ScrollArea::both()
            .auto_shrink(false)
            .animated(false)
            .show_viewport(ui, |ui, viewport| {
                let size = vec2(
                    gutter + self.widest + 30.0,
                    row * (self.document.line_count() + 2) as f32,
                )
                .max(viewport.size());
                let (_, rect) = ui.allocate_space(size);
                let response = ui
                    .interact(rect, id, Sense::click_and_drag())
                    .on_hover_cursor(egui::CursorIcon::Text);
                let grid = Grid {
                    origin: rect.min + vec2(gutter, 0.0),
                    row,
                    gutter,
                    font,
                };
                self.take_mouse(ui, &grid, &response);
                self.has_focus = response.has_focus();
                let lines = (viewport.top() / row) as usize
                    ..((viewport.bottom() / row) as usize + 1).min(self.document.line_count());
                let pair = self.bracket_pair().filter(|_| self.has_focus);
                for line in lines {
                    self.paint_line(ui, &grid, line, pair, problems);
                }
                self.paint_cursor(ui, &grid);
                ui.ctx().accesskit_node_builder(id, |node| {
                    node.set_role(egui::accesskit::Role::MultilineTextInput);
                    node.set_label("Editor");
                    node.set_value(
                        &self.document.text()
                            [self.document.line(self.document.line_at(self.cursor))],
                    );
                });
                self.explain_hovered(ui, &grid, response, problems);
            });
    }

    fn take_mouse(&mut self, ui: &Ui, grid: &Grid, response: &Response) {
        let Some(pointer) = response.interact_pointer_pos() else {
            return;
        };
        let at = self.offset_at(ui, grid, pointer);
        let (is_pressed, extend) =
            ui.input(|input| (input.pointer.primary_pressed(), input.modifiers.shift));
        if response.triple_clicked() {
            self.select(self.document.line(self.document.line_at(at)));
        } else if response.double_clicked() {
            self.select(self.word_at(at));
        } else if is_pressed || response.dragged() {
            self.move_to(at, extend || !is_pressed);
            (self.must_reveal, self.completion) = (!ui.clip_rect().contains(pointer), None);
        }
        response.request_focus();
    }

    fn paint_line(
        &mut self,
        ui: &Ui,
        grid: &Grid,
        line: usize,
        pair: Option<[usize; 2]>,
        problems: &[&Diagnostic],
    ) {
        let (galley, colours, painter, range) = (
            self.galley(ui, grid, line),
            palette(ui),
            ui.painter(),
            self.document.line(line),
        );
        self.widest = self.widest.max(galley.size().x);
        let (top, selection, is_current) = (
            grid.origin.y + line as f32 * grid.row,
            self.selection(),
            range.contains(&self.cursor) || range.end == self.cursor,
        );
        let whole = Rect::from_x_y_ranges(ui.clip_rect().x_range(), top..=top + grid.row);
        let rect = |span| self.rect_of(grid, &galley, line, span);
        if is_current && selection.is_empty() {
            painter.rect_filled(whole, 0, colours.panel);
        } else if selection.start <= range.end && selection.end > range.start {
            painter.rect_filled(rect(selection), 2, colours.selection);
        }
        let found = self
            .find
            .iter()
            .flat_map(|find| find.matches(&self.document.text()[range.clone()]).take(100))
            .map(|at| {
                (
                    range.start + at.start..range.start + at.end,
                    colours.warning,
                )
            });
        let brackets = pair
            .into_iter()
            .flatten()
            .filter(|at| range.contains(at))
            .map(|at| (at..at + 1, colours.weak));
        for (span, colour) in found.chain(brackets) {
            painter.rect_stroke(rect(span), 2, (1.0, colour), egui::StrokeKind::Inside);
        }
        painter.galley(
            pos2(grid.origin.x, top + (grid.row - galley.size().y) / 2.0),
            galley.clone(),
            colours.text,
        );
        let own = || {
            problems.iter().filter(|problem| {
                problem
                    .place
                    .as_ref()
                    .is_some_and(|place| place.line == line + 1)
            })
        };
        for (problem, place) in own()
            .filter(|problem| problem.severity != Severity::Note)
            .filter_map(|problem| Some((problem, problem.place.as_ref()?)))
        {
            let columns = place
                .excerpt
                .get(place.marked.clone())
                .map_or(1, |marked| marked.chars().count());
            let under = rect(
                self.offset(line, place.column - 1)..self.offset(line, place.column - 1 + columns),
            );
            let zigzag = (0..=(under.width().max(8.0) / 2.0) as usize).map(|step| {
                under.left_bottom() + vec2(2.0 * step as f32, -1.0 - 2.0 * (step % 2) as f32)
            });
            painter.add(Shape::line(
                zigzag.collect(),
                (1.0, colours.of_severity(problem.severity)),
            ));
        }
        // The gutter stays put while the text scrolls sideways.
        let gutter = whole.with_max_x(whole.left() + grid.gutter - 2.0);
        painter.rect_filled(
            gutter,
            0,
            if is_current {
                colours.panel
            } else {
                colours.well
            },
        );
        painter.text(
            gutter.right_center() - vec2(8.0, 0.0),
            Align2::RIGHT_CENTER,
            line + 1,
            grid.font.clone(),
            if is_current {
                colours.text
            } else {
                colours.weak.gamma_multiply(0.7)
            },
        );
        if let Some(worst) = own().min_by_key(|problem| problem.severity) {
            painter.circle_filled(
                gutter.left_center() + vec2(8.0, 0.0),
                3.0,
                colours.of_severity(worst.severity),
            );
        }
    }

    fn paint_cursor(&mut self, ui: &mut Ui, grid: &Grid) {
        let line = self.document.line_at(self.cursor);
        let galley = self.galley(ui, grid, line);
        let caret = self.rect_of(grid, &galley, line, self.cursor..self.cursor);
        if std::mem::take(&mut self.must_reveal) {
            self.widest = self.widest.max(galley.size().x);
            ui.scroll_to_rect_animation(
                caret.expand2(vec2(grid.gutter + 8.0, 2.0 * grid.row)),
                None,
                egui::style::ScrollAnimation::none(),
            );
        }
        if self.has_focus {
            ui.painter()
                .vline(caret.left(), caret.y_range(), (1.5, palette(ui).accent));
            let ime = egui::output::IMEOutput {
                purpose: Default::default(),
                rect: ui.clip_rect(),
                cursor_rect: caret,
                should_interrupt_composition: false,
            };
            ui.ctx().output_mut(|output| output.ime = Some(ime));
            self.show_completion(ui, caret.left_bottom());
        }
    }

    fn explain_hovered(
        &mut self,
        ui: &Ui,
        grid: &Grid,
        response: Response,
        problems: &[&Diagnostic],
    ) {
        let Some(pointer) = response
            .hover_pos()
            .filter(|_| ui.input(|input| input.keys_down.is_empty()) && self.completion.is_none())
        else {
            return;
        };
        let lines = self.hover_text(ui, grid, pointer, problems);
        if !lines.is_empty() {
            response.on_hover_text_at_pointer(egui::RichText::new(lines.join("\n")).monospace());
        }
    }

    fn hover_text(
        &mut self,
        ui: &Ui,
        grid: &Grid,
        pointer: Pos2,
        problems: &[&Diagnostic],
    ) -> Vec<String> {
        let (at, line) = (
            self.offset_at(ui, grid, pointer),
            ((pointer.y - grid.origin.y) / grid.row) as usize,
        );
        let own = problems
            .iter()
            .filter(|problem| {
                problem
                    .place
                    .as_ref()
                    .is_some_and(|place| place.line == line + 1)
            })
            .map(|problem| problem.message.clone());
        let is_on_text = line < self.document.line_count() && at < self.document.line(line).end;
        own.chain(
            self.signature(&self.document.text()[self.word_at(at)])
                .filter(|_| is_on_text),
        )
        .collect()
    }
}
