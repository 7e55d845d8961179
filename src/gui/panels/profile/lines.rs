//! The table of a profile's lines.

use super::ProfilePanel;
use crate::gui::command::{Command, EditorCommand};
use crate::gui::theme::palette;
use crate::gui::widgets::named;
use crate::ops::profile::{LineMetric, ProfileReport};
use crate::trace::profile::LineFigures;
use eframe::egui::{Align2, Button, Label, RichText, Sense, TextStyle, Ui, vec2};

const LINE_WIDTH: f32 = 44.0;
const FILE_WIDTH: f32 = 130.0;
const FIGURE_WIDTH: f32 = 84.0;
const ROW_HEIGHT: f32 = 18.0;

/// A figure's column, and the badness of full heat in it.
type MetricColumn = (LineMetric, f64);

impl ProfilePanel {
    pub(super) fn show_lines(
        &mut self,
        ui: &mut Ui,
        report: &ProfileReport,
        heat: Option<LineMetric>,
        commands: &mut Vec<Command>,
    ) {
        let all = &report.profile.lines;
        let is_used = |metric: &LineMetric| all.iter().any(|line| metric.badness(line).is_some());
        let metrics = LineMetric::ALL.into_iter().filter(is_used);
        let columns: Vec<MetricColumn> = metrics
            .map(|metric| (metric, metric.full_heat(all)))
            .collect();
        let has_files = all.iter().any(|line| line.file != all[0].file);
        let first_width = if has_files { FILE_WIDTH } else { LINE_WIDTH };

        let mut lines: Vec<&LineFigures> = all.iter().collect();
        if let Some(metric) = self.order {
            let badness = |line| metric.badness(line).unwrap_or(-1.0);
            lines.sort_by(|a, b| badness(b).total_cmp(&badness(a)));
        }
        ui.scope(|ui| {
            ui.spacing_mut().item_spacing = vec2(2.0, 1.0);
            ui.spacing_mut().interact_size.y = ROW_HEIGHT;
            ui.spacing_mut().button_padding.y = 0.0;
            ui.horizontal(|ui| self.show_header(ui, &columns, first_width, heat, commands));
            for line in lines {
                if !ui.is_rect_visible(ui.cursor().with_max_y(ui.cursor().top() + ROW_HEIGHT)) {
                    ui.allocate_space(vec2(1.0, ROW_HEIGHT));
                } else if ui
                    .horizontal(|ui| show_row(ui, report, line, &columns, first_width))
                    .inner
                {
                    commands.extend(
                        report
                            .place(line.file, line.line)
                            .map(|place| EditorCommand::GoTo(place).into()),
                    );
                    self.select_access(report, |access| {
                        (access.span.file, access.span.start.line) == (line.file, line.line)
                    });
                }
            }
        });
    }

    /// Sorting by a figure also puts it in the editor's gutter, unless that is switched off.
    fn show_header(
        &mut self,
        ui: &mut Ui,
        columns: &[MetricColumn],
        first_width: f32,
        heat: Option<LineMetric>,
        commands: &mut Vec<Command>,
    ) {
        let orders = [None]
            .into_iter()
            .chain(columns.iter().map(|(metric, _)| Some(*metric)));
        for order in orders {
            let title = order.map_or("Line", LineMetric::title);
            let width = if order.is_some() {
                FIGURE_WIDTH
            } else {
                first_width
            };
            let button = Button::selectable(self.order == order, ()).right_text(title);
            let response = named(
                ui.add_sized([width, ROW_HEIGHT], button),
                &format!("Sort by {title}"),
            );
            if response
                .on_hover_text(order.map_or("In the order of the source", LineMetric::about))
                .clicked()
            {
                self.order = order;
                commands.extend(
                    order
                        .filter(|_| heat.is_some())
                        .map(|metric| Command::SetHeat(Some(metric))),
                );
            }
        }
    }
}

/// Says whether it was clicked.
fn show_row(
    ui: &mut Ui,
    report: &ProfileReport,
    line: &LineFigures,
    columns: &[MetricColumn],
    first_width: f32,
) -> bool {
    let colours = palette(ui);
    let mut is_clicked = false;
    let mut cell = |ui: &mut Ui, width: f32, text: String, level: f32| {
        let (rect, response) = ui.allocate_exact_size(vec2(width, ROW_HEIGHT), Sense::CLICK);
        if level > 0.005 {
            ui.painter().rect_filled(rect, 2, colours.heat(level));
        }
        let at = rect.right_center() - vec2(ui.spacing().button_padding.x, 0.0);
        let font = TextStyle::Body.resolve(ui.style());
        ui.painter_at(rect)
            .text(at, Align2::RIGHT_CENTER, &text, font, colours.text);
        is_clicked |= named(response, &text).clicked();
    };
    cell(ui, first_width, report.line_text(line), 0.0);
    for (metric, full) in columns {
        let level = metric
            .badness(line)
            .filter(|_| metric.shows_waste())
            .unwrap_or(0.0)
            / full;
        cell(
            ui,
            FIGURE_WIDTH,
            metric.text(line).unwrap_or_default(),
            level as f32,
        );
    }
    ui.add_space(8.0);
    let code = Label::new(RichText::new(report.code(line)).monospace().weak());
    ui.add(code.truncate().selectable(false).sense(Sense::CLICK))
        .clicked()
        || is_clicked
}
