//! What every chart shares: a quiet grid, and ticks at round numbers.

use super::theme::palette;
use crate::model::ticks;
use crate::ops::sweep::ChartAxis;
use eframe::egui::{Ui, vec2};
use egui_plot::{GridInput, GridMark, Plot};

/// The least room between two ticks, along each axis.
const TICK_SPACING: [f64; 2] = [64.0, 30.0];
/// egui_plot states its steps for this spacing.
const BASE_SPACING: f32 = 8.0;

#[derive(Clone, Copy, PartialEq)]
pub enum Scale {
    Linear,
    /// Only whole numbers are marked.
    Counts,
    /// The values are powers of ten.
    Logarithms,
}

fn marks(scale: Scale, axis: usize) -> impl Fn(GridInput) -> Vec<GridMark> {
    move |input| {
        let least_step = input.base_step_size * TICK_SPACING[axis] / f64::from(BASE_SPACING);
        let values = match scale {
            Scale::Linear => ticks::linear(input.bounds, least_step),
            Scale::Counts => ticks::linear(input.bounds, least_step.max(1.0)),
            Scale::Logarithms => ticks::logarithmic(input.bounds, least_step),
        };
        // egui_plot fades the label of a step that it thinks too small.
        let step_size = 3.0 * least_step;
        let mark = |value| GridMark { value, step_size };
        values.into_iter().map(mark).collect()
    }
}

pub fn chart(ui: &Ui, name: &str, [x, y]: [Scale; 2]) -> Plot<'static> {
    Plot::new(name)
        .grid_spacing(BASE_SPACING..=300.0)
        .grid_color(palette(ui).line)
        .grid_fade(0.0)
        .x_grid_spacer(marks(x, 0))
        .y_grid_spacer(marks(y, 1))
        .set_margin_fraction(vec2(0.04, 0.1))
        .y_axis_min_width(52.0)
}

/// One that stays as it is, in a panel that scrolls. It takes the height that is left.
pub fn still_chart(ui: &Ui, name: &str, scales: [Scale; 2]) -> Plot<'static> {
    let height = ui.clip_rect().bottom() - ui.cursor().top() - 6.0;
    chart(ui, name, scales)
        .height(height.clamp(130.0, 480.0))
        .allow_scroll(false)
        .allow_drag(false)
        .allow_zoom(false)
        .allow_boxed_zoom(false)
        .allow_axis_zoom_drag(false)
        .show_x(false)
        .show_y(false)
}

/// One whose axes are laid out already.
pub fn ticked_chart(ui: &Ui, name: &str, [x, y]: [&ChartAxis; 2]) -> Plot<'static> {
    let spacer = |axis: &ChartAxis| {
        let step_size = axis.bounds[1] - axis.bounds[0];
        let marks = Vec::from_iter(
            axis.ticks
                .iter()
                .map(|&(value, _)| GridMark { value, step_size }),
        );
        move |_| marks.clone()
    };
    let label = |ticks: &[(f64, String)], mark: GridMark| {
        let tick = ticks.iter().find(|(position, _)| *position == mark.value);
        tick.map(|(_, label)| label.clone()).unwrap_or_default()
    };
    let [x_ticks, y_ticks] = [x, y].map(|axis| axis.ticks.clone());
    still_chart(ui, name, [Scale::Linear; 2])
        .x_grid_spacer(spacer(x))
        .y_grid_spacer(spacer(y))
        .x_axis_formatter(move |mark, _| label(&x_ticks, mark))
        .y_axis_formatter(move |mark, _| label(&y_ticks, mark))
        .x_axis_label(x.title.clone())
        .y_axis_label(y.title.clone())
        .set_margin_fraction(vec2(0.0, 0.0))
        .include_x(x.bounds[0])
        .include_x(x.bounds[1])
        .include_y(y.bounds[0])
        .include_y(y.bounds[1])
}

/// A line through data. egui_plot would draw a dense one as a band, which overshoots the values
/// at sharp corners.
pub fn plot_line(name: &str, points: Vec<[f64; 2]>) -> egui_plot::Line<'static> {
    egui_plot::Line::new(name, points).allow_band(false)
}

#[cfg(test)]
mod tests {
    use super::*;
    use eframe::egui::{self, Color32, Pos2, Rangef, Rect};

    #[test]
    fn a_dense_line_stays_within_its_values() {
        let context = egui::Context::default();
        let colour = Color32::from_rgb(1, 2, 3);
        let input = egui::RawInput {
            screen_rect: Some(Rect::from_min_size(Pos2::ZERO, [600.0, 600.0].into())),
            ..Default::default()
        };
        let mut allowed = Rangef::NOTHING;
        let mut output = context.run_ui(input, |ui| {
            // The extremes of runs, at uneven places.
            let points = (0..1000)
                .map(|at| [f64::from(at * 256 + at * at * 37 % 256), f64::from(at % 2)])
                .collect();
            let plot = egui_plot::Plot::new("dense").include_y(-1.0).include_y(2.0);
            let shown = plot.show(ui, |plot| plot.line(plot_line("", points).color(colour)));
            let y = |value| shown.transform.position_from_point_y(value);
            allowed = Rangef::new(y(1.0), y(0.0)).expand(3.0);
        });
        output.textures_delta.clear();

        let mut drawn = Rangef::NOTHING;
        for shape in context.tessellate(output.shapes, 1.0) {
            let egui::epaint::Primitive::Mesh(mesh) = shape.primitive else {
                continue;
            };
            for vertex in mesh.vertices.iter().filter(|vertex| vertex.color == colour) {
                drawn = Rangef::new(drawn.min.min(vertex.pos.y), drawn.max.max(vertex.pos.y));
            }
        }
        assert!(
            allowed.contains(drawn.min) && allowed.contains(drawn.max),
            "{drawn:?} is outside {allowed:?}"
        );
    }
}
