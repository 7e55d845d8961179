//! A sweep's results, as a table and for other tools.

use super::chart::SweepChart;
use super::report::{SweepPoint, SweepReport};
use super::svg;
use crate::model::{Error, Result, units};
use crate::ops::peak::Peak;
use crate::ops::report::{Report, ReportBlock};
use crate::ops::table::{Table, TableCell};
use crate::ops::timing::{ParamValues, PassTiming, Timing, json_value};
use crate::ops::tune::TrialStatus;
use serde_json::{Value, json};

impl SweepPoint {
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

impl SweepReport {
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
