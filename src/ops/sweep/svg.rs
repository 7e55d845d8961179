//! A sweep's chart as an SVG file, to print in colour or in grey.

use super::chart::{ChartAxis, ChartSeries, SweepChart};
use crate::model::{Error, Result};
use plotters::coord::Shift;
use plotters::coord::ranged1d::{KeyPointHint, NoDefaultFormatting, ValueFormatter};
use plotters::coord::types::RangedCoordf64;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};
use std::ops::Range;

const WIDTH: u32 = 640;
const PLOT_HEIGHT: u32 = 400;
const LEGEND_ROW: i32 = 20;
const FONT: &str = "Helvetica, Arial, sans-serif";
/// Okabe and Ito's, which readers who are colour-blind can tell apart.
const COLOURS: [RGBColor; 6] = [
    RGBColor(0, 114, 178),
    RGBColor(213, 94, 0),
    RGBColor(0, 158, 115),
    RGBColor(204, 121, 167),
    RGBColor(230, 159, 0),
    RGBColor(86, 180, 233),
];
const GRID: RGBColor = RGBColor(228, 228, 228);
const CEILING: RGBColor = RGBColor(90, 90, 90);
const FAILURE: RGBColor = RGBColor(190, 30, 30);

type Area<'a> = DrawingArea<SVGBackend<'a>, Shift>;
type Pixel = (i32, i32);
type Drawn = std::result::Result<(), DrawingAreaErrorKind<std::io::Error>>;

/// An axis with the chart's own ticks.
struct TickedAxis<'a>(&'a ChartAxis);

impl Ranged for TickedAxis<'_> {
    type FormatOption = NoDefaultFormatting;
    type ValueType = f64;

    fn map(&self, position: &f64, pixels: (i32, i32)) -> i32 {
        RangedCoordf64::from(self.range()).map(position, pixels)
    }

    fn key_points<Hint: KeyPointHint>(&self, hint: Hint) -> Vec<f64> {
        let ticks = self
            .0
            .ticks
            .iter()
            .filter(|_| !hint.weight().allow_light_points());
        ticks.map(|&(position, _)| position).collect()
    }

    fn range(&self) -> Range<f64> {
        self.0.bounds[0]..self.0.bounds[1]
    }
}

impl ValueFormatter<f64> for TickedAxis<'_> {
    fn format_ext(&self, position: &f64) -> String {
        let tick = self.0.ticks.iter().find(|(at, _)| at == position);
        tick.map(|(_, label)| printable(label)).unwrap_or_default()
    }
}

/// XML has no way to write a control character.
fn printable(text: &str) -> String {
    text.replace(char::is_control, " ")
}

fn colour(series: usize) -> RGBColor {
    COLOURS[series % COLOURS.len()]
}

/// There are five shapes and six colours, so thirty series differ.
fn draw_marker(area: &Area<'_>, series: usize, (x, y): Pixel) -> Drawn {
    let style = colour(series).filled();
    let corners: &[Pixel] = match series % 5 {
        0 => return area.draw(&Circle::new((x, y), 4, style)),
        1 => &[(-4, -4), (4, -4), (4, 4), (-4, 4)],
        2 => &[(0, -5), (5, 4), (-5, 4)],
        3 => &[(0, -5), (5, 0), (0, 5), (-5, 0)],
        _ => &[(0, 5), (5, -4), (-5, -4)],
    };
    area.draw(&Polygon::new(
        Vec::from_iter(corners.iter().map(|(right, down)| (x + right, y + down))),
        style,
    ))
}

fn draw_series(
    area: &Area<'_>,
    number: usize,
    series: &ChartSeries,
    pixel: &dyn Fn(f64, f64) -> Pixel,
) -> Drawn {
    for run in &series.runs {
        let line = Vec::from_iter(run.iter().map(|point| pixel(point.x, point.y)));
        area.draw(&PathElement::new(line, colour(number).stroke_width(2)))?;
        for point in run {
            let [(x, low), (_, high)] = point.interval.map(|end| pixel(point.x, end));
            let whisker = [
                (x - 4, low),
                (x + 4, low),
                (x, low),
                (x, high),
                (x - 4, high),
                (x + 4, high),
            ];
            area.draw(&PathElement::new(whisker, colour(number)))?;
            draw_marker(area, number, pixel(point.x, point.y))?;
        }
    }
    Ok(())
}

fn draw_label(area: &Area<'_>, text: &str, at: Pixel, anchor: Pos, colour: &RGBColor) -> Drawn {
    area.draw_text(
        &printable(text),
        &(FONT, 16).into_font().color(colour).pos(anchor),
        at,
    )
}

fn draw_plot(area: &Area<'_>, chart: &SweepChart) -> Drawn {
    let mut plot = ChartBuilder::on(area)
        .caption(printable(&chart.title), (FONT, 17))
        .margin(12)
        .margin_right(28)
        .x_label_area_size(46)
        .y_label_area_size(68)
        .build_cartesian_2d(TickedAxis(&chart.x), TickedAxis(&chart.y))?;
    plot.configure_mesh()
        .bold_line_style(GRID)
        .label_style((FONT, 16))
        .axis_desc_style((FONT, 18))
        .x_desc(printable(&chart.x.title))
        .y_desc(&chart.y.title)
        .draw()?;
    let pixel = |x: f64, y: f64| plot.backend_coord(&(x, y));
    for (label, y) in &chart.ceilings {
        let [start, end] = chart.x.bounds.map(|x| pixel(x, *y));
        area.draw(&plotters::element::DashedPathElement::new(
            [start, end],
            6,
            4,
            CEILING,
        ))?;
        draw_label(
            area,
            label,
            (start.0 + 8, start.1 - 3),
            Pos::new(HPos::Left, VPos::Bottom),
            &CEILING,
        )?;
    }
    for (number, series) in chart.series.iter().enumerate() {
        draw_series(area, number, series, &pixel)?;
    }
    for &failure in &chart.failures {
        let (x, bottom) = pixel(failure, chart.y.bounds[0]);
        area.draw(&Cross::new((x, bottom - 9), 4, FAILURE.stroke_width(2)))?;
    }
    Ok(())
}

/// A lone series needs none, since the title names it.
fn legend_rows(chart: &SweepChart) -> impl Iterator<Item = (usize, &ChartSeries)> {
    chart
        .series
        .iter()
        .enumerate()
        .filter(|(_, series)| !series.label.is_empty())
}

/// Below the plot, where it covers no data.
fn draw_legend(area: &Area<'_>, chart: &SweepChart) -> Drawn {
    const LEFT: i32 = 80;
    let beside = Pos::new(HPos::Left, VPos::Center);
    let mut y = PLOT_HEIGHT as i32 + LEGEND_ROW / 2;
    for (number, series) in legend_rows(chart) {
        area.draw(&PathElement::new(
            [(LEFT, y), (LEFT + 28, y)],
            colour(number).stroke_width(2),
        ))?;
        draw_marker(area, number, (LEFT + 14, y))?;
        draw_label(area, &series.label, (LEFT + 36, y), beside, &BLACK)?;
        y += LEGEND_ROW;
    }
    let mut key = "Medians, with 95% intervals.".to_owned();
    if !chart.failures.is_empty() {
        key += " A cross marks a point that failed.";
    }
    draw_label(area, &key, (LEFT, y), beside, &CEILING)
}

fn draw_page(area: Area<'_>, chart: &SweepChart) -> Drawn {
    area.fill(&WHITE)?;
    draw_plot(&area.split_vertically(PLOT_HEIGHT).0, chart)?;
    draw_legend(&area, chart)?;
    area.present()
}

pub fn draw(chart: &SweepChart) -> Result<String> {
    if chart.series.is_empty() {
        return Err(Error::input(format!(
            "no point has a value for the axis \"{}\"",
            chart.y.title
        ))
        .help("plot the time, or give the passes `bytes` and `flops`"));
    }
    let height = PLOT_HEIGHT + LEGEND_ROW as u32 * (legend_rows(chart).count() as u32 + 1) + 8;
    let mut text = String::new();
    draw_page(
        SVGBackend::with_string(&mut text, (WIDTH, height)).into_drawing_area(),
        chart,
    )
    .map_err(|why| Error::input(format!("the plot cannot be drawn: {why}")))?;
    Ok(text)
}
