//! One kernel's instructions as rows. Only those in view are drawn.

use crate::assembly::{self, DiffRow, Instruction, KernelCode, SourceLine};
use crate::gui::command::{Command, EditorCommand};
use crate::gui::theme::palette;
use crate::gui::widgets::named;
use crate::model::{Lines, Place};
use crate::ops::assembly::{AssemblyReport, change_counts, counterpart};
use eframe::egui::text::LayoutJob;
use eframe::egui::{
    Align, Align2, Frame, Rect, ScrollArea, Sense, TextFormat, TextStyle, Ui, vec2,
};
use std::collections::{HashMap, HashSet};
use std::sync::Arc;

const ROW_HEIGHT: f32 = 17.0;
const NUMBER_WIDTH: f32 = 36.0;
const TEXT_LEFT: f32 = 56.0;

#[derive(Clone, Copy)]
enum ListingRow {
    /// Of the instruction with this index.
    Label(usize),
    Instruction(DiffRow),
}

pub struct Listing {
    report: Arc<AssemblyReport>,
    kernel: usize,
    earlier: Option<Arc<AssemblyReport>>,
    rows: Vec<ListingRow>,
    /// Instructions added and removed, where the earlier report has this kernel.
    change: Option<[usize; 2]>,
    lines_by_file: HashMap<usize, HashSet<usize>>,
    longest_text: usize,
}

impl Listing {
    pub fn new(
        report: &Arc<AssemblyReport>,
        kernel: usize,
        earlier: Option<&Arc<AssemblyReport>>,
    ) -> Self {
        let code = &report.kernels[kernel];
        let before = earlier.and_then(|earlier| counterpart(&earlier.kernels, code));
        let diff = match before {
            Some(before) => assembly::diff(&before.instructions, &code.instructions),
            None => (0..code.instructions.len()).map(DiffRow::Kept).collect(),
        };
        let mut rows = Vec::new();
        for &row in &diff {
            if let DiffRow::Kept(index) | DiffRow::Added(index) = row {
                rows.extend(
                    code.instructions[index]
                        .label
                        .as_ref()
                        .map(|_| ListingRow::Label(index)),
                );
            }
            rows.push(ListingRow::Instruction(row));
        }
        let mut lines_by_file: HashMap<usize, HashSet<usize>> = HashMap::new();
        for source in code
            .instructions
            .iter()
            .filter_map(|instruction| instruction.source)
        {
            lines_by_file
                .entry(source.file)
                .or_default()
                .insert(source.line as usize);
        }
        Self {
            report: report.clone(),
            kernel,
            earlier: earlier.cloned(),
            rows,
            change: before.map(|_| change_counts(&diff)),
            lines_by_file,
            longest_text: code
                .instructions
                .iter()
                .map(|each| each.text.len())
                .max()
                .unwrap_or(0),
        }
    }

    pub fn is_of(&self, report: Option<&Arc<AssemblyReport>>) -> bool {
        report.is_some_and(|report| Arc::ptr_eq(&self.report, report))
    }

    pub fn is_made_of(
        &self,
        report: &Arc<AssemblyReport>,
        kernel: usize,
        earlier: Option<&Arc<AssemblyReport>>,
    ) -> bool {
        let is_same_earlier = self.earlier.as_ref().map(Arc::as_ptr) == earlier.map(Arc::as_ptr);
        self.is_of(Some(report)) && self.kernel == kernel && is_same_earlier
    }

    pub fn lines_in(&self, file: usize) -> Option<&HashSet<usize>> {
        self.lines_by_file.get(&file)
    }

    fn code(&self) -> &KernelCode {
        &self.report.kernels[self.kernel]
    }

    fn earlier_code(&self) -> Option<&KernelCode> {
        counterpart(&self.earlier.as_ref()?.kernels, self.code())
    }

    pub fn change_text(&self, earlier_name: &str) -> String {
        match (self.change, self.earlier_code()) {
            (Some([0, 0]), _) => format!("The instructions are those of {earlier_name}."),
            (Some([added, removed]), Some(before)) => {
                format!(
                    "{added} added and {removed} removed since {earlier_name}, which had {}.",
                    before.summary()
                )
            }
            _ => format!("This kernel is not in {earlier_name}."),
        }
    }

    fn instruction(&self, row: DiffRow) -> Option<&Instruction> {
        match row {
            DiffRow::Kept(index) | DiffRow::Added(index) => self.code().instructions.get(index),
            DiffRow::Removed(index) => self.earlier_code()?.instructions.get(index),
        }
    }

    /// A removed instruction's line is in a text that is gone.
    fn source(&self, row: ListingRow) -> Option<SourceLine> {
        match row {
            ListingRow::Instruction(DiffRow::Kept(index) | DiffRow::Added(index)) => {
                self.code().instructions[index].source
            }
            _ => None,
        }
    }

    fn place(&self, source: SourceLine) -> Option<Place> {
        let file = self.report.files.get(source.file)?;
        let name = file.path.to_string_lossy();
        let lines = Lines::new(&name, &file.text);
        Some(lines.place(lines.range(source.line as usize)?))
    }

    /// Scrolls to `wanted` unless some of its instructions are in view. Gives the line under the pointer.
    pub fn show(
        &self,
        ui: &mut Ui,
        lit: Option<SourceLine>,
        wanted: Option<SourceLine>,
        commands: &mut Vec<Command>,
    ) -> Option<SourceLine> {
        let letter_width = ui
            .ctx()
            .fonts_mut(|fonts| fonts.glyph_width(&TextStyle::Monospace.resolve(ui.style()), '0'));
        let size = vec2(
            TEXT_LEFT + letter_width * (self.longest_text + 2) as f32,
            ROW_HEIGHT * self.rows.len() as f32,
        );
        let contents = |ui: &mut Ui, viewport: Rect| {
            let (whole, response) = ui.allocate_exact_size(size.max(viewport.size()), Sense::CLICK);
            let rect_of = |index: usize| {
                Rect::from_min_size(
                    whole.min + vec2(0.0, index as f32 * ROW_HEIGHT),
                    vec2(whole.width(), ROW_HEIGHT),
                )
            };
            let first = (viewport.top() / ROW_HEIGHT) as usize;
            let in_view = first
                ..self
                    .rows
                    .len()
                    .min((viewport.bottom() / ROW_HEIGHT) as usize + 1);
            for index in in_view.clone() {
                self.paint_row(ui, self.rows[index], rect_of(index), lit);
            }
            let is_wanted = |index: &usize| self.source(self.rows[*index]) == wanted;
            if wanted.is_some()
                && !in_view.clone().any(|index| is_wanted(&index))
                && let Some(index) = (0..self.rows.len()).find(is_wanted)
            {
                ui.scroll_to_rect(rect_of(index).with_max_x(whole.left()), Some(Align::Center));
            }
            let under_pointer = response
                .hover_pos()
                .map(|pointer| ((pointer.y - whole.top()) / ROW_HEIGHT) as usize);
            let hovered = under_pointer.and_then(|index| self.source(*self.rows.get(index)?));
            if named(response, "Instructions").clicked() {
                commands.extend(
                    hovered
                        .and_then(|line| self.place(line))
                        .map(|place| EditorCommand::GoTo(place).into()),
                );
            }
            hovered
        };
        let area = ScrollArea::both().auto_shrink(false).animated(false);
        let well = Frame::new().fill(palette(ui).well);
        well.show(ui, |ui| area.show_viewport(ui, contents).inner)
            .inner
    }

    fn paint_row(&self, ui: &Ui, row: ListingRow, rect: Rect, lit: Option<SourceLine>) {
        let (painter, colours) = (ui.painter(), palette(ui));
        let font = TextStyle::Monospace.resolve(ui.style());
        let write = |x: f32, align, text: &str, ink| {
            _ = painter.text(
                rect.left_center() + vec2(x, 0.0),
                align,
                text,
                font.clone(),
                ink,
            )
        };
        let diff_row = match row {
            ListingRow::Label(index) => {
                let label = self.code().instructions[index]
                    .label
                    .as_deref()
                    .unwrap_or_default();
                return write(
                    NUMBER_WIDTH + 6.0,
                    Align2::LEFT_CENTER,
                    &format!("{label}:"),
                    colours.quoted,
                );
            }
            ListingRow::Instruction(diff_row) => diff_row,
        };
        if let Some(source) = self.source(row) {
            painter.rect_filled(
                rect,
                0,
                colours.tint_of_line(source.line as usize, Some(source) == lit),
            );
            write(
                NUMBER_WIDTH,
                Align2::RIGHT_CENTER,
                &source.line.to_string(),
                colours.weak,
            );
        }
        let (mark, inks) = match diff_row {
            DiffRow::Kept(_) => ("", [colours.call, colours.text]),
            DiffRow::Added(_) => ("+", [colours.good; 2]),
            DiffRow::Removed(_) => ("−", [colours.error; 2]),
        };
        write(NUMBER_WIDTH + 6.0, Align2::LEFT_CENTER, mark, inks[0]);
        let text = self
            .instruction(diff_row)
            .map_or("", |instruction| &instruction.text);
        // A predicate comes before the operation.
        let operation_end = text
            .match_indices(' ')
            .nth(usize::from(text.starts_with('@')));
        let (operation, operands) = text.split_at(operation_end.map_or(text.len(), |(at, _)| at));
        let mut job = LayoutJob::default();
        job.append(operation, 0.0, TextFormat::simple(font.clone(), inks[0]));
        job.append(operands, 0.0, TextFormat::simple(font.clone(), inks[1]));
        let galley = painter.layout_job(job);
        let at = rect.left_center() + vec2(TEXT_LEFT, -galley.size().y / 2.0);
        painter.galley(at, galley, colours.text);
    }
}
