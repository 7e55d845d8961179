//! One row on the screen: where its characters are, and drawing it.

use super::highlight;
use super::marks::{DebugMarks, SpeedMarks};
use super::rows::Row;
use super::signature::SignatureHelp;
use super::tab::Tab;
use crate::gui::theme::palette;
use crate::model::{Diagnostic, Severity};
use eframe::egui::text::CCursor;
use eframe::egui::{Align2, FontId, Galley, Pos2, Rect, Shape, StrokeKind, Ui, pos2, vec2};
use std::ops::Range;
use std::sync::Arc;

const MOST_MATCHES_MARKED: usize = 100;
/// How wide a selected line break is drawn.
const LINE_BREAK_WIDTH: f32 = 5.0;

/// Between a line's code and its values.
const NOTE_GAP: f32 = 18.0;
const LONGEST_NOTE: usize = 160;

/// What is drawn on the text and beside it.
pub struct Annotations<'a> {
    pub problems: &'a [&'a Diagnostic],
    pub marks: &'a DebugMarks<'a>,
    pub speed: &'a SpeedMarks<'a>,
    pub signature: Option<SignatureHelp>,
}

/// Where the text is on the screen.
pub struct TextMetrics {
    /// The top left of the first line's text.
    pub origin: Pos2,
    pub row_height: f32,
    pub column_width: f32,
    pub gutter_width: f32,
    /// The right part of the gutter, which shows a profile.
    pub heat_width: f32,
    pub font: FontId,
}

impl TextMetrics {
    /// It may lie beyond the last row.
    pub fn row_at(&self, point: Pos2) -> usize {
        ((point.y - self.origin.y) / self.row_height) as usize
    }
}

pub struct ScreenRow<'a> {
    tab: &'a Tab,
    metrics: &'a TextMetrics,
    index: usize,
    row: Row,
    galley: Arc<Galley>,
}

/// `line` is counted from 0.
pub fn is_on_line(problem: &Diagnostic, line: usize) -> bool {
    problem
        .place
        .as_ref()
        .is_some_and(|place| place.line == line + 1)
}

impl<'a> ScreenRow<'a> {
    pub fn lay_out(ui: &Ui, tab: &'a mut Tab, metrics: &'a TextMetrics, index: usize) -> Self {
        let row = tab.row(index);
        let job = highlight::layout_job(tab, &row, &metrics.font, palette(ui));
        let galley = ui.ctx().fonts_mut(|fonts| fonts.layout_job(job));
        Self {
            row,
            tab,
            metrics,
            index,
            galley,
        }
    }

    pub fn offset_at(&self, x: f32) -> usize {
        let cursor = self.galley.cursor_from_pos(vec2(x - self.left(), 1.0));
        self.row.offset(cursor.index.into(), self.tab.text())
    }

    /// From 1.
    fn line_number(&self) -> usize {
        self.row.line + 1
    }

    fn line_holds(&self, offset: usize) -> bool {
        self.tab.document.line_at(offset) == self.row.line
    }

    fn left(&self) -> f32 {
        self.metrics.origin.x + self.row.indent as f32 * self.metrics.column_width
    }

    fn top(&self) -> f32 {
        self.metrics.origin.y + self.index as f32 * self.metrics.row_height
    }

    fn x_of(&self, offset: usize) -> f32 {
        let offset = offset.clamp(self.row.bytes.start, self.row.bytes.end);
        let column = self.tab.text()[self.row.bytes.start..offset]
            .chars()
            .count();
        self.left() + self.galley.pos_from_cursor(CCursor::new(column)).left()
    }

    /// Of the part of `span` that is in this row.
    pub fn rect_of(&self, span: Range<usize>) -> Rect {
        let line_break = if span.end > self.row.bytes.end && self.row.ends_line {
            LINE_BREAK_WIDTH
        } else {
            0.0
        };
        let xs = self.x_of(span.start)..=self.x_of(span.end) + line_break;
        Rect::from_x_y_ranges(xs, self.top()..=self.top() + self.metrics.row_height)
    }

    fn whole_row(&self, ui: &Ui) -> Rect {
        Rect::from_x_y_ranges(
            ui.clip_rect().x_range(),
            self.top()..=self.top() + self.metrics.row_height,
        )
    }

    fn has_cursor(&self) -> bool {
        self.line_holds(self.tab.cursor)
    }

    /// Gives how far to the right of the origin it reaches.
    pub fn paint(
        &self,
        ui: &Ui,
        brackets: Option<[usize; 2]>,
        annotations: &Annotations<'_>,
    ) -> f32 {
        let Annotations {
            problems,
            marks,
            speed,
            ..
        } = annotations;
        let own = || {
            problems
                .iter()
                .filter(|problem| is_on_line(problem, self.row.line))
        };
        self.paint_background(ui, marks, speed);
        self.paint_outlines(ui, brackets);
        let y = self.top() + (self.metrics.row_height - self.galley.size().y) / 2.0;
        ui.painter()
            .galley(pos2(self.left(), y), self.galley.clone(), palette(ui).text);
        for problem in own().filter(|problem| problem.severity != Severity::Note) {
            self.paint_underline(ui, problem);
        }
        let right = self.paint_note(ui, marks);
        self.paint_gutter(ui, own().map(|problem| problem.severity).min());
        if self.row.starts_line {
            self.paint_heat(ui, speed);
            self.paint_debug_signs(ui, marks);
        }
        right - self.metrics.origin.x
    }

    /// Gives where the line then ends.
    fn paint_note(&self, ui: &Ui, marks: &DebugMarks<'_>) -> f32 {
        let end = self.left() + self.galley.size().x;
        let Some(note) = marks
            .note(self.line_number())
            .filter(|_| self.row.ends_line)
        else {
            return end;
        };
        let colours = palette(ui);
        let is_current = marks.current_line == Some(self.line_number());
        let ink = match (note.is_finite, is_current) {
            (false, _) => colours.error,
            (true, true) => colours.warning,
            (true, false) => colours.good,
        };
        let text = &note.text[..note.text.floor_char_boundary(LONGEST_NOTE)];
        let more = if text.len() < note.text.len() {
            "…"
        } else {
            ""
        };
        let font = FontId::monospace(self.metrics.font.size - 1.0);
        let galley = ui
            .painter()
            .layout_no_wrap(format!("{text}{more}"), font, ink);
        let at = pos2(end + NOTE_GAP, self.whole_row(ui).center().y);
        let rect = Align2::LEFT_CENTER.anchor_size(at, galley.size());
        ui.painter()
            .rect_filled(rect.expand2(vec2(4.0, 0.0)), 3, ink.gamma_multiply(0.12));
        ui.painter().galley(rect.min, galley, ink);
        rect.right()
    }

    /// A breakpoint is a disc, or a ring if it has a condition. The line that is about to run has an arrow.
    fn paint_debug_signs(&self, ui: &Ui, marks: &DebugMarks<'_>) {
        let colours = palette(ui);
        let centre = self.whole_row(ui).left_center() + vec2(8.0, 0.0);
        let mut breakpoints = self.tab.breakpoints.iter();
        match breakpoints.find(|each| self.line_holds(each.offset)) {
            Some(each) if each.condition.is_empty() => {
                _ = ui.painter().circle_filled(centre, 5.5, colours.error)
            }
            Some(_) => {
                _ = ui
                    .painter()
                    .circle_stroke(centre, 4.5, (2.0, colours.error))
            }
            None => {}
        }
        if marks.current_line == Some(self.line_number()) {
            let corners =
                [vec2(-3.0, -4.5), vec2(5.0, 0.0), vec2(-3.0, 4.5)].map(|corner| centre + corner);
            ui.painter().add(Shape::convex_polygon(
                corners.into(),
                colours.warning,
                (1.0, colours.well),
            ));
        }
    }

    fn paint_heat(&self, ui: &Ui, speed: &SpeedMarks<'_>) {
        let Some(heat) = speed.heat.get(&(self.line_number())) else {
            return;
        };
        let colours = palette(ui);
        let row = self.whole_row(ui);
        let right = row.left() + self.metrics.gutter_width - 6.0;
        let cell = row
            .with_min_x(right - self.metrics.heat_width + 4.0)
            .with_max_x(right);
        ui.painter()
            .rect_filled(cell.shrink2(vec2(0.0, 0.5)), 2, colours.heat(heat.level));
        let font = FontId::monospace(self.metrics.font.size - 2.0);
        let at = cell.right_center() - vec2(4.0, 0.0);
        ui.painter()
            .text(at, Align2::RIGHT_CENTER, &heat.text, font, colours.text);
    }

    fn paint_background(&self, ui: &Ui, marks: &DebugMarks<'_>, speed: &SpeedMarks<'_>) {
        let line = self.line_number();
        let selection = self.tab.selection();
        let colours = palette(ui);
        let fill = if marks.current_line == Some(self.line_number()) {
            Some(colours.warning.gamma_multiply(0.16))
        } else if marks.calling_lines.contains(&(self.line_number())) {
            Some(colours.warning.gamma_multiply(0.07))
        } else if speed
            .compiled_lines
            .is_some_and(|lines| lines.contains(&line))
        {
            Some(colours.tint_of_line(line, speed.lit_line == Some(line)))
        } else {
            (selection.is_empty() && self.has_cursor()).then_some(colours.panel)
        };
        if let Some(fill) = fill {
            ui.painter().rect_filled(self.whole_row(ui), 0, fill);
        }
        if !selection.is_empty()
            && selection.start <= self.row.bytes.end
            && selection.end > self.row.bytes.start
        {
            ui.painter()
                .rect_filled(self.rect_of(selection), 2, palette(ui).selection);
        }
    }

    /// Around what was found, and around a pair of brackets.
    fn paint_outlines(&self, ui: &Ui, brackets: Option<[usize; 2]>) {
        let outline = |span, colour| {
            ui.painter()
                .rect_stroke(self.rect_of(span), 2, (1.0, colour), StrokeKind::Inside);
        };
        if let Some(find) = &self.tab.find {
            let start = self.row.bytes.start;
            for found in find
                .matches(&self.tab.text()[self.row.bytes.clone()])
                .take(MOST_MATCHES_MARKED)
            {
                outline(start + found.start..start + found.end, palette(ui).warning);
            }
        }
        for at in brackets
            .into_iter()
            .flatten()
            .filter(|at| self.row.bytes.contains(at))
        {
            outline(at..at + 1, palette(ui).weak);
        }
    }

    fn paint_underline(&self, ui: &Ui, problem: &Diagnostic) {
        let Some(place) = &problem.place else {
            return;
        };
        let columns = place
            .excerpt
            .get(place.marked.clone())
            .map_or(1, |marked| marked.chars().count());
        let start = self.tab.offset(self.row.line, place.column - 1);
        let end = self.tab.offset(self.row.line, place.column - 1 + columns);
        let starts_later = start >= self.row.bytes.end && !self.row.ends_line;
        let ends_earlier = end <= self.row.bytes.start && start < self.row.bytes.start;
        if starts_later || ends_earlier {
            return;
        }
        let marked = self.rect_of(start..end);
        let steps = (marked.width().max(8.0) / 2.0) as usize;
        let zigzag = (0..=steps).map(|step| {
            marked.left_bottom() + vec2(2.0 * step as f32, -1.0 - 2.0 * (step % 2) as f32)
        });
        let colour = palette(ui).of_severity(problem.severity);
        ui.painter()
            .add(Shape::line(zigzag.collect(), (1.0, colour)));
    }

    /// The gutter stays put while the text scrolls sideways.
    fn paint_gutter(&self, ui: &Ui, worst: Option<Severity>) {
        let colours = palette(ui);
        let row = self.whole_row(ui);
        let gutter = row.with_max_x(row.left() + self.metrics.gutter_width - 2.0);
        let (fill, ink) = if self.has_cursor() {
            (colours.panel, colours.text)
        } else {
            (colours.well, colours.weak.gamma_multiply(0.7))
        };
        let painter = ui.painter();
        painter.rect_filled(gutter, 0, fill);
        if !self.row.starts_line {
            return;
        }
        let number_at = gutter.right_center() - vec2(8.0 + self.metrics.heat_width, 0.0);
        painter.text(
            number_at,
            Align2::RIGHT_CENTER,
            self.line_number(),
            self.metrics.font.clone(),
            ink,
        );
        if let Some(worst) = worst {
            painter.circle_filled(
                gutter.left_center() + vec2(8.0, 0.0),
                3.0,
                colours.of_severity(worst),
            );
        }
    }
}
