//! What a sweep's plot shows. The window and the SVG file draw the same.

use super::axis::SweepAxis;
use super::metric::SweepMetric;
use super::report::{DeviceSweep, SweepPoint, SweepReport};
use crate::model::{ticks, units};

/// The least ratio between the ends of an axis that is drawn logarithmic, for x and for y.
const LOGARITHMIC_FROM: [f64; 2] = [4.0, 30.0];
/// Up to this many values of a parameter are each marked on the axis.
const MOST_VALUES_MARKED: usize = 12;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum AxisScale {
    Linear,
    /// Positions are logarithms to base ten.
    Logarithmic,
}

#[derive(Clone, Debug)]
pub struct ChartAxis {
    pub title: String,
    pub scale: AxisScale,
    /// The positions of its ends.
    pub bounds: [f64; 2],
    /// Each a position and a label.
    pub ticks: Vec<(f64, String)>,
}

/// In positions along the axes.
#[derive(Clone, Copy, Debug)]
pub struct ChartPoint {
    pub x: f64,
    pub y: f64,
    pub interval: [f64; 2],
}

#[derive(Clone, Debug)]
pub struct ChartSeries {
    pub label: String,
    /// By x. A point that failed parts two runs, so that no line hides it.
    pub runs: Vec<Vec<ChartPoint>>,
}

#[derive(Clone, Debug)]
pub struct SweepChart {
    /// What all the series have in common.
    pub title: String,
    pub x: ChartAxis,
    pub y: ChartAxis,
    pub series: Vec<ChartSeries>,
    /// Each a label and a position along y.
    pub ceilings: Vec<(String, f64)>,
    /// Positions along x.
    pub failures: Vec<f64>,
}

impl AxisScale {
    fn position(self, value: f64) -> f64 {
        match self {
            Self::Linear => value,
            Self::Logarithmic => value.log10(),
        }
    }

    fn round_ticks(self, [low, high]: [f64; 2]) -> Vec<(f64, String)> {
        let least_step = (high - low) / 9.0;
        let (positions, value): (_, fn(f64) -> f64) = match self {
            Self::Linear => (ticks::linear((low, high), least_step), |position| position),
            Self::Logarithmic => (ticks::logarithmic((low, high), least_step), |position| {
                10f64.powf(position)
            }),
        };
        positions
            .into_iter()
            .map(|position| (position, units::brief(value(position))))
            .collect()
    }
}

fn extremes(values: impl Iterator<Item = f64>) -> [f64; 2] {
    values.fold([f64::INFINITY, f64::NEG_INFINITY], |[low, high], value| {
        [low.min(value), high.max(value)]
    })
}

fn with_margins([low, high]: [f64; 2]) -> [f64; 2] {
    let margin = if high > low { 0.05 * (high - low) } else { 1.0 };
    [low - margin, high + margin]
}

/// Values that grow by a factor have their middle one nearer the geometric mean.
fn scale_of_values(values: &[f64]) -> AxisScale {
    let mut sorted = values.to_vec();
    sorted.sort_by(f64::total_cmp);
    let (low, middle, high) = (
        sorted[0],
        sorted[(sorted.len() - 1) / 2],
        sorted[sorted.len() - 1],
    );
    let is_geometric = middle < ((low * high).sqrt() + (low + high) / 2.0) / 2.0;
    match sorted.len() > 2 && low > 0.0 && high / low >= LOGARITHMIC_FROM[0] && is_geometric {
        true => AxisScale::Logarithmic,
        false => AxisScale::Linear,
    }
}

/// The axis, and the position of each value. Values that are not numbers stand side by side.
fn parameter_axis(axis: &SweepAxis) -> (ChartAxis, Vec<f64>) {
    let number = |value: &String| value.parse().ok().filter(|number: &f64| number.is_finite());
    let numbers: Option<Vec<f64>> = axis.values.iter().map(number).collect();
    let scale = numbers
        .as_deref()
        .map_or(AxisScale::Linear, scale_of_values);
    let positions: Vec<f64> = match &numbers {
        Some(numbers) => numbers
            .iter()
            .map(|&number| scale.position(number))
            .collect(),
        None => (0..axis.values.len())
            .map(|position| position as f64)
            .collect(),
    };
    let bounds = with_margins(extremes(positions.iter().copied()));
    let least_gap = (bounds[1] - bounds[0]) / (MOST_VALUES_MARKED + 2) as f64;
    let is_crowded = positions.len() > MOST_VALUES_MARKED
        || positions.iter().any(|a| {
            positions
                .iter()
                .any(|b| a != b && (a - b).abs() < least_gap)
        });
    let ticks = match numbers.is_some() && is_crowded {
        true => scale.round_ticks(bounds),
        false => positions
            .iter()
            .copied()
            .zip(axis.values.iter().cloned())
            .collect(),
    };
    (
        ChartAxis {
            title: axis.name.clone(),
            scale,
            bounds,
            ticks,
        },
        positions,
    )
}

/// The axis, and how much of the metric its unit is. A linear one starts at zero.
fn metric_axis(metric: SweepMetric, measured: [f64; 2], highest_ceiling: f64) -> (ChartAxis, f64) {
    let (low, high) = match measured {
        [low, high] if low <= high => (low, high.max(highest_ceiling)),
        _ => (1.0, 1.0),
    };
    let (unit_name, unit) = metric.unit(high);
    let (scale, bounds) = match high / low >= LOGARITHMIC_FROM[1] {
        true => (
            AxisScale::Logarithmic,
            with_margins([low, high].map(|value| (value / unit).log10())),
        ),
        false => (AxisScale::Linear, [0.0, 1.08 * high / unit]),
    };
    let title = format!("{} ({unit_name})", metric.title());
    (
        ChartAxis {
            title,
            scale,
            bounds,
            ticks: scale.round_ticks(bounds),
        },
        unit,
    )
}

/// The points that one line joins.
struct SeriesPoints<'a> {
    device: &'a DeviceSweep,
    pass: &'a str,
    points: Vec<&'a SweepPoint>,
}

impl SeriesPoints<'_> {
    /// One for each device, pass, and combination of the parameters after the first.
    fn all(report: &SweepReport) -> Vec<SeriesPoints<'_>> {
        let mut all = Vec::new();
        for device in &report.devices {
            let mut points = Vec::from_iter(&device.points);
            points.sort_by_key(|point| &point.place[1..]);
            for points in points.chunk_by(|a, b| a.place[1..] == b.place[1..]) {
                let mut passes: Vec<&str> = Vec::new();
                for pass in points.iter().flat_map(|point| point.passes()) {
                    if !passes.contains(&&*pass.name) {
                        passes.push(&pass.name);
                    }
                }
                all.extend(passes.into_iter().map(|pass| SeriesPoints {
                    device,
                    pass,
                    points: points.to_vec(),
                }));
            }
        }
        all
    }

    fn names(&self) -> Vec<String> {
        let others = self.points[0].values[1..]
            .iter()
            .map(|given| format!("{} = {}", given.name, given.value));
        [self.pass.into()]
            .into_iter()
            .chain(others)
            .chain([self.device.name.clone()])
            .collect()
    }

    fn measure(&self, point: &SweepPoint, metric: SweepMetric) -> Option<[f64; 3]> {
        metric.of(point.passes().iter().find(|pass| pass.name == self.pass)?)
    }

    fn runs(
        &self,
        metric: SweepMetric,
        x_positions: &[f64],
        y_position: impl Fn(f64) -> f64,
    ) -> Vec<Vec<ChartPoint>> {
        let x_of = |point: &SweepPoint| x_positions[point.place[0]];
        let mut points = self.points.clone();
        points.sort_by(|a, b| x_of(a).total_cmp(&x_of(b)));
        let place = |point: &&SweepPoint| {
            let [y, low, high] = self.measure(point, metric)?.map(&y_position);
            Some(ChartPoint {
                x: x_of(point),
                y,
                interval: [low, high],
            })
        };
        let runs = points.split(|point| point.outcome.is_err());
        runs.map(|run| Vec::from_iter(run.iter().filter_map(place)))
            .filter(|run| !run.is_empty())
            .collect()
    }
}

impl SweepChart {
    pub fn of(report: &SweepReport, metric: SweepMetric) -> Self {
        let mut lines = SeriesPoints::all(report);
        lines.retain(|line| {
            line.points
                .iter()
                .any(|point| line.measure(point, metric).is_some())
        });
        let ceilings = ceilings(report, metric);
        let measured = lines.iter().flat_map(|line| {
            line.points
                .iter()
                .filter_map(|point| line.measure(point, metric))
        });
        let [_, highest_ceiling] = extremes(ceilings.iter().map(|&(_, value)| value));
        let (x, x_positions) = parameter_axis(&report.axes[0]);
        let (y, unit) = metric_axis(metric, extremes(measured.flatten()), highest_ceiling);
        let y_position = |value: f64| y.scale.position(value / unit);

        let names: Vec<Vec<String>> = lines.iter().map(SeriesPoints::names).collect();
        let is_common = |name: &&String| names.iter().all(|others| others.contains(name));
        let common: Vec<&String> = names.iter().take(1).flatten().filter(is_common).collect();
        let series = lines.iter().zip(&names).map(|(line, names)| ChartSeries {
            label: units::join(names.iter().filter(|name| !common.contains(name)), ", "),
            runs: line.runs(metric, &x_positions, y_position),
        });
        let failed = report
            .devices
            .iter()
            .flat_map(|device| &device.points)
            .filter(|point| point.outcome.is_err());
        Self {
            title: units::join(&common, ", "),
            series: series.collect(),
            ceilings: ceilings
                .into_iter()
                .map(|(label, value)| (label, y_position(value)))
                .collect(),
            failures: failed.map(|point| x_positions[point.place[0]]).collect(),
            x,
            y,
        }
    }
}

fn ceilings(report: &SweepReport, metric: SweepMetric) -> Vec<(String, f64)> {
    let ceiling = |device: &DeviceSweep| {
        let (label, value) = metric
            .ceiling(device.peak.as_ref()?)
            .filter(|&(_, value)| value > 0.0)?;
        Some(match report.devices.len() {
            1 => (label.into(), value),
            _ => (format!("{label}, {}", device.name), value),
        })
    };
    report.devices.iter().filter_map(ceiling).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn scale(values: &str) -> AxisScale {
        parameter_axis(&SweepAxis::parse(values).unwrap()).0.scale
    }

    #[test]
    fn only_values_that_grow_by_a_factor_get_a_logarithmic_axis() {
        for values in ["n=256..4096:x2", "n=8,16,32", "n=1000,10,100"] {
            assert_eq!(scale(values), AxisScale::Logarithmic, "{values}");
        }
        for values in [
            "n=1..100",
            "n=0,1,10,100",
            "n=1,1000",
            "n=true,false",
            "n=5",
        ] {
            assert_eq!(scale(values), AxisScale::Linear, "{values}");
        }
    }
}
