//! A comparison as tables, charts and JSON.

use super::outcome::{CompareReport, ComparedDevice, ComparedOutput, DeviceRun, DeviceStanding};
use crate::analysis::Diff;
use crate::model::{Error, units};
use crate::ops::check::CheckStatus;
use crate::ops::json::error_json;
use crate::ops::report::{BarChart, ChartBar, Report, ReportBlock};
use crate::ops::table::{Table, TableCell};
use crate::ops::timing::Timing;
use serde_json::{Value, json};

/// A bar's time, and its interval where it has one.
type BarTime = (f64, Option<[f64; 2]>);

impl CompareReport {
    /// A row for each device.
    pub fn speed_table(&self) -> Table {
        let mut table = Table::new([
            "Device",
            "Frame",
            "95% interval",
            "Speed",
            "Build",
            "Upload",
            "Readback",
            "Checks",
            "Output",
        ]);
        for device in &self.devices {
            let measured = device.result.as_ref().map(|run| self.speed_cells(run));
            let mut row = vec![device.label().into()];
            row.extend(measured.unwrap_or_default());
            row.push(self.standing(device).text().into());
            table.push(row);
        }
        table.without_empty_columns()
    }

    fn speed_cells(&self, run: &DeviceRun) -> [TableCell; 7] {
        let timing = &run.timing;
        // A wrong answer is never called faster.
        let reference = self.reference().filter(|_| !run.checks.any_failed());
        let speed = reference.map(|reference| {
            let ratio = reference.timing.frame.median_ns / timing.frame.median_ns.max(1.0);
            TableCell::Number(format!("{}×", units::rounded(ratio)))
        });
        [
            TableCell::duration(timing.frame.median_ns),
            TableCell::interval(timing.frame.interval_ns),
            speed.into(),
            TableCell::duration(timing.build_ns as f64),
            TableCell::duration(timing.upload_ns as f64),
            TableCell::duration(timing.readback_ns as f64),
            run.checks.status().map(CheckStatus::name).into(),
        ]
    }

    /// Each pass's name, in the order first met.
    fn pass_names(&self) -> Vec<&str> {
        let mut names = Vec::new();
        for pass in self.runs().flat_map(|run| &run.timing.passes) {
            if !names.contains(&pass.name.as_str()) {
                names.push(&pass.name);
            }
        }
        names
    }

    fn pass_table(&self) -> Table {
        let names = self.pass_names();
        let mut table = Table::new([&["Device"], &names[..]].concat());
        for run in self.runs() {
            let mut row = vec![TableCell::from(run.label())];
            for name in &names {
                let median_ns = run.timing.pass(name).map(|pass| pass.stats.median_ns);
                row.push(median_ns.map(TableCell::duration).into());
            }
            table.push(row);
        }
        table
    }

    /// How each output differs from the reference's. `None` where nothing was compared.
    fn output_table(&self) -> Option<Table> {
        let mut table = Table::new([
            "Device",
            "Output",
            "Mismatches",
            "Absolute",
            "Relative",
            "ULP",
            "First mismatch",
        ]);
        for run in self.compared_runs() {
            for ComparedOutput { name, diff, .. } in &run.outputs {
                if let Some(diff) = diff {
                    let mut row = vec![run.label().into(), name.as_str().into()];
                    row.extend(diff_cells(diff));
                    table.push(row);
                }
            }
        }
        (!table.rows.is_empty()).then(|| table.without_empty_columns())
    }

    fn conditions_table(&self) -> Table {
        let mut table = Table::new([
            "Device",
            "Driver",
            "Timer",
            "Samples",
            "Parameters",
            "Source hash",
        ]);
        for run in self.runs() {
            table.push([
                run.label().into(),
                run.timing.driver.as_str().into(),
                run.timing.timer.name().into(),
                TableCell::number(run.timing.frame.samples),
                run.prepared.params.text().into(),
                run.timing.source_hash.as_str().into(),
            ]);
        }
        table
    }

    /// A chart for each pass, then for the upload and the readback.
    pub fn charts(&self) -> Vec<BarChart> {
        [self.pass_charts(), self.transfer_charts()].concat()
    }

    fn pass_charts(&self) -> Vec<BarChart> {
        let chart_of = |name| {
            self.chart(name, |timing| {
                let stats = timing.pass(name)?.stats;
                Some((stats.median_ns, Some(stats.interval_ns)))
            })
        };
        self.pass_names().into_iter().map(chart_of).collect()
    }

    fn transfer_charts(&self) -> Vec<BarChart> {
        vec![
            self.chart("Upload", |timing| Some((timing.upload_ns as f64, None))),
            self.chart("Readback", |timing| Some((timing.readback_ns as f64, None))),
        ]
    }

    fn chart(&self, title: &str, time_of: impl Fn(&Timing) -> Option<BarTime>) -> BarChart {
        let bar = |(series, run): (usize, &DeviceRun)| {
            let (ns, interval_ns) = time_of(&run.timing)?;
            Some(ChartBar {
                label: run.label(),
                series,
                ns,
                interval_ns,
            })
        };
        BarChart {
            title: title.into(),
            bars: self.runs().enumerate().filter_map(bar).collect(),
        }
    }

    fn device_json(&self, device: &ComparedDevice) -> Value {
        let run = device.result.as_ref().ok();
        let outputs = run.map(|run| Value::from_iter(run.outputs.iter().map(output_json)));
        json!({
            "name": device.device.name(),
            "platform": device.device.platform,
            "median_ns": run.map(|run| run.timing.frame.median_ns),
            "reference": self.standing(device) == DeviceStanding::Reference,
            "matches": run.map(DeviceRun::matches),
            "checks": run.map(|run| run.checks.json()),
            "outputs": outputs,
            "timing": run.map(|run| &run.timing),
            "error": device.result.as_ref().err().map(error_json),
        })
    }
}

fn diff_cells(diff: &Diff) -> [TableCell; 5] {
    let first = diff.first.as_ref();
    let first =
        first.map(|first| format!("element {}: {}, not {}", first.at, first.got, first.want));
    [
        TableCell::Number(format!("{} of {}", diff.mismatches, diff.compared)),
        TableCell::Number(units::brief(diff.max_abs)),
        TableCell::Number(units::brief(diff.max_rel)),
        TableCell::number(diff.max_ulp),
        first.into(),
    ]
}

fn output_json(output: &ComparedOutput) -> Value {
    json!({
        "name": output.name,
        "matches": output.diff.as_ref().map(Diff::matches),
        "diff": output.diff,
    })
}

/// A device's rows, with the cells for `checks`, `error` and `matches`.
fn device_records(compared: &ComparedDevice) -> Vec<Vec<TableCell>> {
    let device = &compared.device;
    let (mut rows, ending) = match &compared.result {
        Ok(run) => {
            let checks = run.checks.status().map(CheckStatus::name).into();
            let matches = TableCell::number(run.matches());
            (run.timing.records(), [checks, TableCell::Empty, matches])
        }
        Err(error) => {
            let row = Timing::missing_record(&device.name(), &device.info.driver_version);
            let error = error.to_string().into();
            (vec![row], [TableCell::Empty, error, TableCell::Empty])
        }
    };
    for row in &mut rows {
        row.extend_from_slice(&ending);
    }
    rows
}

impl Report for CompareReport {
    fn title(&self) -> String {
        self.title.clone()
    }

    fn blocks(&self) -> Vec<ReportBlock> {
        if self.runs().next().is_none() {
            return Vec::new();
        }
        let mut tables = vec![self.speed_table()];
        if self.pass_names().len() > 1 {
            tables.push(self.pass_table());
        }
        tables.extend(self.output_table());
        tables.into_iter().map(ReportBlock::Table).collect()
    }

    fn page_blocks(&self) -> Vec<ReportBlock> {
        use ReportBlock::{Chart, Heading, Paragraph};
        let mut blocks = vec![
            ReportBlock::Table(self.speed_table()),
            Heading("Passes".into()),
            Paragraph("Medians, with their 95% confidence intervals. Shorter is faster.".into()),
        ];
        blocks.extend(self.pass_charts().into_iter().map(Chart));
        blocks.push(Heading("Transfers".into()));
        blocks.extend(self.transfer_charts().into_iter().map(Chart));
        if let Some(table) = self.output_table() {
            blocks.push(Heading("Outputs".into()));
            blocks.push(Paragraph(
                "The largest errors against the reference device.".into(),
            ));
            blocks.push(ReportBlock::Table(table));
        }
        blocks.push(Heading("What was run".into()));
        blocks.push(ReportBlock::Table(self.conditions_table()));
        blocks
    }

    fn json(&self) -> Value {
        let devices = self.devices.iter().map(|device| self.device_json(device));
        json!({ "devices": Value::from_iter(devices), "notes": self.notes() })
    }

    fn records(&self) -> Option<Table> {
        let mut table = Timing::records_table(&["checks", "error", "matches"]);
        for row in self.devices.iter().flat_map(device_records) {
            table.push(row);
        }
        Some(table)
    }

    fn notes(&self) -> Vec<String> {
        let mut notes = Vec::new();
        let run_count = self.runs().count();
        if run_count == 1 {
            notes.push("the project ran on only one device, so no outputs were compared".into());
        }
        // Where nothing ran, the first device's error is the comparison's own.
        for device in self.devices.iter().skip(usize::from(run_count == 0)) {
            let own_notes = match &device.result {
                Ok(run) => run.timing.notes.clone(),
                Err(error) => vec![error.to_string()],
            };
            let label = device.label();
            notes.extend(own_notes.iter().map(|note| format!("{label}: {note}")));
        }
        notes
    }

    fn failure(&self) -> Option<Error> {
        self.blame()
    }
}
