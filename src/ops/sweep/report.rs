//! A sweep's results, as a table and for other tools.

use super::chart::{SweepChart, SweepMetric};
use super::{PointPlace, SweepAxis, SweepRequest, svg};
use crate::engine::DeviceRef;
use crate::model::{Error, Override, Result, units};
use crate::ops::bench::BenchReport;
use crate::ops::peak::Peak;
use crate::ops::report::{Report, ReportBlock};
use crate::ops::table::{Table, TableCell};
use crate::ops::timing::{ParamValues, PassTiming, Timing, json_value};
use crate::ops::tune::TrialStatus;
use serde_json::{Value, json};
use std::sync::Arc;

#[derive(Clone, Debug, Default)]
pub struct SweepReport {
    pub axes: Vec<SweepAxis>,
    /// `None` leaves the choice to what was measured.
    pub metric: Option<SweepMetric>,
    pub(super) devices: Vec<DeviceSweep>,
    /// On all devices, once the sweep has ended.
    planned_points: usize,
}

#[derive(Clone, Debug)]
pub(super) struct DeviceSweep {
    pub name: String,
    driver: String,
    pub peak: Option<Peak>,
    /// In the order of the axes' values.
    pub points: Vec<SweepPoint>,
}

#[derive(Clone, Debug)]
pub(super) struct SweepPoint {
    pub place: PointPlace,
    pub values: Vec<Override>,
    /// The device, or one like it in another task of a Slurm job.
    pub measured_on: String,
    pub outcome: Result<Arc<BenchReport>>,
}

impl DeviceSweep {
    pub fn of(device: &DeviceRef) -> Self {
        Self {
            name: device.name(),
            driver: device.info.driver_version.clone(),
            peak: Peak::cached(device),
            points: Vec::new(),
        }
    }
}

impl SweepPoint {
    pub fn passes(&self) -> &[PassTiming] {
        self.outcome
            .as_ref()
            .map_or(&[], |report| &report.timing.passes)
    }

    fn status(&self) -> TrialStatus {
        self.outcome
            .as_ref()
            .map_or_else(TrialStatus::of, |_| TrialStatus::Ok)
    }

    fn reason(&self) -> Option<String> {
        self.outcome.as_ref().err().map(Error::to_string)
    }

    fn value_cells(&self) -> impl Iterator<Item = TableCell> {
        self.values
            .iter()
            .map(|given| match json_value(&given.value) {
                Value::Number(_) => TableCell::number(&given.value),
                _ => given.value.as_str().into(),
            })
    }

    fn json(&self, device: &str) -> Value {
        let mut object = match &self.outcome {
            Ok(report) => report.json(),
            Err(_) => json!({ "params": {}, "passes": [] }),
        };
        let swept = self
            .values
            .iter()
            .map(|given| (given.name.clone(), json_value(&given.value)));
        object["all_params"] = object["params"].take();
        object["params"] = ParamValues::from_iter(swept).into();
        object["device"] = device.into();
        object["measured_on"] = self.measured_on.as_str().into();
        object["status"] = self.status().name().into();
        object["reason"] = self.reason().into();
        object
    }
}

/// Filling it.
impl SweepReport {
    pub(super) fn new(request: &SweepRequest, devices: usize) -> Self {
        Self {
            axes: request.axes.clone(),
            metric: request.metric,
            devices: Vec::new(),
            planned_points: devices * request.point_count(),
        }
    }

    pub(super) fn add_device(&mut self, device: DeviceSweep) {
        self.devices.push(device);
    }

    fn last_device(&mut self) -> &mut DeviceSweep {
        self.devices
            .last_mut()
            .expect("a device is added before its points")
    }

    pub(super) fn add_point(&mut self, point: SweepPoint) {
        let points = &mut self.last_device().points;
        points.insert(
            points.partition_point(|known| known.place < point.place),
            point,
        );
    }

    pub(super) fn lacks_ceiling(&self) -> bool {
        let is_unknown = self
            .devices
            .last()
            .is_some_and(|device| device.peak.is_none());
        is_unknown && self.has_times() && self.shown_metric() != SweepMetric::Time
    }

    pub(super) fn set_peak(&mut self, peak: Option<Peak>) {
        self.last_device().peak = peak;
    }
}

impl SweepReport {
    fn points(&self) -> impl Iterator<Item = (&DeviceSweep, &SweepPoint)> {
        self.devices
            .iter()
            .flat_map(|device| device.points.iter().map(move |point| (device, point)))
    }

    fn failures(&self) -> impl Iterator<Item = (&SweepPoint, &Error)> {
        self.points()
            .filter_map(|(_, point)| Some((point, point.outcome.as_ref().err()?)))
    }

    pub fn is_empty(&self) -> bool {
        self.points().next().is_none()
    }

    pub fn has_times(&self) -> bool {
        self.points().any(|(_, point)| point.outcome.is_ok())
    }

    pub fn shown_metric(&self) -> SweepMetric {
        let usual = || SweepMetric::suited_to(self.points().flat_map(|(_, point)| point.passes()));
        self.metric.unwrap_or_else(usual)
    }

    pub(super) fn fraction_done(&self) -> f32 {
        self.points().count() as f32 / self.planned_points as f32
    }

    pub fn progress_text(&self) -> String {
        let planned = units::count(self.planned_points, "point");
        format!(
            "Ran {} of {planned}; {} failed",
            self.points().count(),
            self.failures().count()
        )
    }

    fn axis_names(&self) -> Vec<&str> {
        self.axes.iter().map(|axis| axis.name.as_str()).collect()
    }

    /// A row for each pass of each point.
    pub fn table(&self) -> Table {
        let titles = [
            "Device",
            "Pass",
            "Median",
            "95% interval",
            "GB/s",
            "GFLOP/s",
            "Of peak",
            "Failure",
        ];
        let mut table = Table::new([&self.axis_names()[..], &titles].concat());
        for (device, point) in self.points() {
            let device_name = (self.devices.len() > 1).then_some(device.name.as_str());
            let row_start = || point.value_cells().chain([device_name.into()]);
            for pass in point.passes() {
                table.push(
                    row_start()
                        .chain(pass_cells(pass, device.peak.as_ref()))
                        .chain([TableCell::Empty]),
                );
            }
            if let Some(reason) = point.reason() {
                let failure = format!("{}: {reason:.100}", point.status().name());
                table.push(
                    row_start()
                        .chain(vec![TableCell::Empty; 6])
                        .chain([failure.into()]),
                );
            }
        }
        table.without_empty_columns()
    }
}

fn pass_cells(pass: &PassTiming, peak: Option<&Peak>) -> [TableCell; 6] {
    let rate = |rate: Option<f64>| rate.map(units::rounded).map(TableCell::Number).into();
    [
        pass.name.as_str().into(),
        TableCell::duration(pass.stats.median_ns),
        TableCell::interval(pass.stats.interval_ns),
        rate(pass.gb_per_s),
        rate(pass.gflop_per_s),
        peak.and_then(|peak| peak.share_text(pass))
            .map(TableCell::Number)
            .into(),
    ]
}

impl Report for SweepReport {
    fn title(&self) -> String {
        format!("Sweep of {}", self.axis_names().join(" and "))
    }

    fn blocks(&self) -> Vec<ReportBlock> {
        let subjects = self
            .devices
            .iter()
            .map(|device| format!("{}, driver {}", device.name, device.driver));
        let reports = || {
            self.points()
                .filter_map(|(_, point)| point.outcome.as_ref().ok())
        };
        let counting = reports().find_map(|report| report.timing.counting_text());
        vec![
            ReportBlock::Paragraph(units::join(subjects, "\n")),
            ReportBlock::Table(self.table()),
            ReportBlock::Paragraph(units::join(
                [self.progress_text()].into_iter().chain(counting),
                "\n",
            )),
        ]
    }

    fn json(&self) -> Value {
        let points = self
            .points()
            .map(|(device, point)| point.json(&device.name));
        json!({ "sweep": Value::from_iter(points) })
    }

    fn records(&self) -> Option<Table> {
        let measured = Timing::records_table(&["status", "reason"]).header;
        let mut table = Table::new(
            self.axis_names()
                .into_iter()
                .map(String::from)
                .chain(measured),
        );
        for (device, point) in self.points() {
            let records = match &point.outcome {
                Ok(report) => report.timing.records(),
                Err(_) => vec![Timing::missing_record(&device.name, &device.driver)],
            };
            for record in records {
                let ending = [point.status().name().into(), point.reason().into()];
                table.push(point.value_cells().chain(record).chain(ending));
            }
        }
        Some(table)
    }

    fn svg(&self) -> Result<String> {
        svg::draw(&SweepChart::of(self, self.shown_metric()))
    }

    /// Each once, however many points it holds for.
    fn notes(&self) -> Vec<String> {
        let reports = self
            .points()
            .filter_map(|(_, point)| point.outcome.as_ref().ok());
        let mut seen = std::collections::HashSet::new();
        let notes = reports.flat_map(|report| report.notes());
        notes.filter(|note| seen.insert(note.clone())).collect()
    }

    fn failure(&self) -> Option<Error> {
        let (point, error) = self.failures().next()?;
        let values = point
            .values
            .iter()
            .map(|given| format!("{} = {}", given.name, given.value));
        let failed = units::count(self.failures().count(), "point");
        Some(error.clone().context(format_args!(
            "{failed} failed, the first at {}",
            units::join(values, ", ")
        )))
    }
}
