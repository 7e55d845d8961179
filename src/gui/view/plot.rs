//! Data as lines. The worker thins what is in view to the lowest and highest of each run, so no spike is lost.

use super::eye::{Eye, Need};
use super::summary_line;
use crate::data::Bucket;
use crate::engine::{Ask, Data};
use crate::gui::theme::palette;
use crate::gui::widgets::{named, plot_line};
use crate::model::{Region, units};
use eframe::egui::Ui;
use egui_plot::{Legend, Plot, Points, VLine};

const MOST_LINES: usize = 6;

#[derive(Default)]
pub struct PlotView {
    /// The indices in view, where the user has zoomed.
    span: Option<(f64, f64)>,
    marked: Option<usize>,
    has_shown: bool,
}

impl PlotView {
    pub(super) fn show(&mut self, ui: &mut Ui, eye: &mut Eye<'_>, mut goal: Option<usize>) {
        let (len, columns, colours) = (eye.layout.len(), eye.layout.elem.columns(), palette(ui));
        let shown: Vec<usize> = (0..columns.len().min(MOST_LINES)).collect();
        let mut fits = !std::mem::replace(&mut self.has_shown, true);
        ui.horizontal_wrapped(|ui| {
            fits |= ui
                .button("Fit")
                .on_hover_text("Drag to pan, and Ctrl+wheel to zoom")
                .clicked();
            goal = eye
                .summary(shown.clone())
                .and_then(|(summary, _)| summary_line(ui, summary))
                .or(goal);
            if columns.len() > MOST_LINES {
                ui.weak(format!(
                    "the first {MOST_LINES} of {} columns",
                    columns.len()
                ));
            }
        });
        // A margin, and ends on a coarse grid, let a small pan use what is already here.
        let (low, high) = self.span.filter(|_| !fits).unwrap_or((0.0, len as f64));
        let width = (((high - low).min(len as f64) / f64::from(ui.available_width().max(100.0)))
            as usize)
            .next_power_of_two();
        let grain = 256 * width;
        let first = ((low as usize).min(len - 1) / grain).saturating_sub(1) * grain;
        let run = Region::run(
            first,
            ((high as usize).min(len) + grain)
                .next_multiple_of(grain)
                .min(len)
                - first,
        );
        let (lines, width) = match eye.ask(
            Need::Buckets,
            Ask::Buckets {
                columns: shown,
                run,
                width,
            },
        ) {
            Some((Ask::Buckets { width, .. }, Data::Buckets(lines))) => (&lines[..], *width),
            _ => (&[][..], width),
        };
        let mut plot = Plot::new("data")
            .include_x(0.0)
            .include_x((len - 1) as f64)
            .y_axis_min_width(40.0)
            .y_axis_formatter(|mark, _| units::brief(mark.value));
        plot = if columns.len() > 1 {
            plot.legend(Legend::default().follow_insertion_order(true))
        } else {
            plot
        };
        self.marked = goal.or(self.marked).filter(|_| !fits || goal.is_some());
        let response = if fits { plot.reset() } else { plot }.show(ui, |plot| {
            if let Some(index) = goal {
                plot.set_plot_bounds_x(index as f64 - 20.0..=index as f64 + 20.0);
            }
            for (at, (line, column)) in lines.iter().zip(&columns).enumerate() {
                for points in stretches(line, width) {
                    match points.len() {
                        1 => plot.points(
                            Points::new(&column.name, points)
                                .radius(1.5)
                                .color(colours.nth(at)),
                        ),
                        _ => plot.line(plot_line(&column.name, points).color(colours.nth(at))),
                    }
                }
            }
            if let Some(index) = self.marked {
                plot.vline(VLine::new("", index as f64).color(colours.warning));
            }
        });
        let (bounds, before) = (response.transform.bounds(), self.span);
        self.span = Some((bounds.min()[0], bounds.max()[0]))
            .filter(|(low, high)| *low > 0.0 || *high < (len - 1) as f64);
        if self.span != before {
            ui.ctx().request_repaint();
        }
        named(response.response, "Line plot");
    }
}

/// The line's points, broken where a run of `width` has no finite value.
fn stretches(line: &[Bucket], width: usize) -> impl Iterator<Item = Vec<[f64; 2]>> {
    line.chunk_by(move |left, right| left[0].0 / width + 1 == right[0].0 / width)
        .map(|stretch| {
            let mut points: Vec<_> = stretch
                .iter()
                .flatten()
                .map(|&(index, value)| [index as f64, value])
                .collect();
            points.dedup();
            points
        })
}

#[cfg(test)]
#[test]
fn a_line_is_not_drawn_through_nan() {
    let (elem, values) = (
        crate::model::Elem::from(crate::model::Scalar::F32),
        [1.0, 2.0, f32::NAN, 4.0],
    );
    let line = crate::data::buckets(
        0,
        bytemuck::cast_slice(&values),
        &elem,
        &elem.columns()[0],
        1,
    );
    assert_eq!(
        stretches(&line, 1).collect::<Vec<_>>(),
        [vec![[0.0, 1.0], [1.0, 2.0]], vec![[3.0, 4.0]]]
    );
}
