//! Data as lines. The worker thins what is in view to the lowest and highest value of each run, so
//! no spike is lost.

use super::debugging::debug_menu;
use super::feed::{DataFeed, Move, QuerySlot};
use super::navigator::Selection;
use super::raster::named_columns;
use super::summary_line::summary_line;
use crate::data::Bucket;
use crate::engine::{QueryData, QueryKind};
use crate::gui::charts::{Scale, chart, plot_line};
use crate::gui::theme::palette;
use crate::gui::widgets::named;
use crate::model::{Region, units};
use eframe::egui::{Color32, Id, Ui};
use egui_plot::{Legend, Plot, PlotUi, Points, VLine};

const MOST_LINES: usize = 6;

#[derive(Default)]
pub struct PlotView {
    /// The indices in view, where the user has zoomed in.
    zoomed_span: Option<(f64, f64)>,
    has_been_fitted: bool,
}

impl PlotView {
    pub fn show(&mut self, ui: &mut Ui, feed: &mut DataFeed<'_>, selection: Selection) {
        let len = feed.layout.len();
        let columns = named_columns(&feed.layout);
        let plotted: Vec<usize> = (0..columns.len().min(MOST_LINES)).collect();
        ui.horizontal_wrapped(|ui| self.show_header(ui, feed, &plotted));
        // A plot that is new starts whole.
        let go_to = selection
            .element
            .filter(|_| selection.is_new && self.has_been_fitted);

        let (run, width) = self.run_to_fetch(len, ui.available_width());
        let query = QueryKind::Buckets {
            columns: plotted,
            run,
            width,
        };
        let (lines, width) = match feed.ask(QuerySlot::Buckets, query) {
            Some((QueryKind::Buckets { width, .. }, QueryData::Buckets(lines))) => {
                (&lines[..], *width)
            }
            _ => (&[][..], width),
        };

        let colours = palette(ui);
        let shown = self.axes(ui, len, columns.len() > 1).show(ui, |plot| {
            if let Some(index) = go_to {
                plot.set_plot_bounds_x(index as f64 - 20.0..=index as f64 + 20.0);
            }
            for (at, (line, column)) in lines.iter().zip(&columns).enumerate() {
                draw_line(plot, &column.name, line, width, colours.series(at));
            }
            if let Some(index) = selection.element {
                plot.vline(VLine::new("", index as f64).color(colours.warning));
            }
        });
        let pointer = shown.response.hover_pos();
        let pointed =
            pointer.map(|pointer| shown.transform.value_from_position(pointer).x.round() as usize);
        if shown.response.clicked() {
            feed.wanted_move = pointed.filter(|&element| element < len).map(Move::Select);
        }
        debug_menu(&named(shown.response, "Line plot"), feed, pointed);

        let bounds = shown.transform.bounds();
        let is_zoomed = bounds.min()[0] > 0.0 || bounds.max()[0] < (len - 1) as f64;
        let span = is_zoomed.then_some((bounds.min()[0], bounds.max()[0]));
        if span != self.zoomed_span {
            self.zoomed_span = span;
            ui.ctx().request_repaint();
        }
    }

    fn show_header(&mut self, ui: &mut Ui, feed: &mut DataFeed<'_>, plotted: &[usize]) {
        if ui
            .button("Fit")
            .on_hover_text("Drag to pan, and Ctrl+wheel to zoom")
            .clicked()
        {
            *self = Self::default();
        }
        if let Some((summary, _)) = feed.summary(plotted.into()) {
            summary_line(ui, summary, plotted, feed);
        }
        let columns = feed.layout.elem.columns().len();
        if columns > MOST_LINES {
            ui.weak(format!("the first {MOST_LINES} of {columns} columns"));
        }
    }

    /// The elements to thin, and how many of them make one bucket.
    fn run_to_fetch(&self, len: usize, plot_width: f32) -> (Region, usize) {
        let (low, high) = self.zoomed_span.unwrap_or((0.0, len as f64));
        let per_point = (high - low).min(len as f64) / f64::from(plot_width.max(100.0));
        let width = (per_point as usize).next_power_of_two();
        // A margin, and ends on a coarse grid, let a small pan use what is already here.
        let grain = 256 * width;
        let first = ((low as usize).min(len - 1) / grain).saturating_sub(1) * grain;
        let end = ((high as usize).min(len) + grain)
            .next_multiple_of(grain)
            .min(len);
        (Region::run(first, end - first), width)
    }

    fn axes(&mut self, ui: &Ui, len: usize, has_legend: bool) -> Plot<'static> {
        let mut plot = chart(ui, "data", [Scale::Counts, Scale::Linear])
            .link_axis(Id::unique(("plots", len)), [true, false])
            .include_x(0.0)
            .include_x((len - 1) as f64)
            .y_axis_formatter(|mark, _| units::brief(mark.value));
        if has_legend {
            plot = plot.legend(Legend::default().follow_insertion_order(true));
        }
        if !self.has_been_fitted {
            self.has_been_fitted = true;
            plot = plot.reset();
        }
        plot
    }
}

fn draw_line(plot: &mut PlotUi<'_>, name: &str, line: &[Bucket], width: usize, colour: Color32) {
    for points in unbroken_stretches(line, width) {
        if points.len() == 1 {
            plot.points(Points::new(name, points).radius(1.5).color(colour));
        } else {
            plot.line(plot_line(name, points).color(colour));
        }
    }
}

/// The line's points, broken where a run of `width` has no finite value.
fn unbroken_stretches(line: &[Bucket], width: usize) -> impl Iterator<Item = Vec<[f64; 2]>> {
    let run_number = move |bucket: &Bucket| bucket[0].0 / width;
    let stretches = line.chunk_by(move |left, right| run_number(left) + 1 == run_number(right));
    stretches.map(|stretch| {
        let extremes = stretch.iter().flatten();
        let mut points: Vec<_> = extremes
            .map(|&(index, value)| [index as f64, value])
            .collect();
        points.dedup();
        points
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{Elem, Scalar};

    #[test]
    fn a_line_is_not_drawn_through_nan() {
        let elem = Elem::from(Scalar::F32);
        let values = [1.0, 2.0, f32::NAN, 4.0];
        let line = crate::data::buckets(
            0,
            bytemuck::cast_slice(&values),
            &elem,
            &elem.columns()[0],
            1,
        );
        let stretches: Vec<_> = unbroken_stretches(&line, 1).collect();
        assert_eq!(stretches, [vec![[0.0, 1.0], [1.0, 2.0]], vec![[3.0, 4.0]]]);
    }
}
