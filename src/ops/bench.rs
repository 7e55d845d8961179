//! Checking a project's output, and timing its passes.

pub use super::sampling::BenchOptions;

use super::baseline::{Baseline, BaselineComparison, BaselineSource};
use super::check::{self, CheckResult, CheckResults, CheckStatus};
use super::peak::{Peak, Roofline};
use super::profile::count_unstated_work;
use super::report::{Report, ReportBlock};
use super::sampling;
use super::table::{Table, TableCell};
use super::timing::{PassTiming, Timing};
use crate::analysis::{Change, Stats};
use crate::engine::{Prepared, Session, Setup};
use crate::model::{Error, ErrorKind, Result, units};
use crate::protocol::LoadOptions;
use serde_json::json;
use std::sync::Arc;

#[derive(Clone, Debug, Default)]
pub struct BenchRequest {
    pub options: BenchOptions,
    pub baseline: Option<Baseline>,
    /// Leaves out the rates of passes that state no bytes or flops, and so saves a build.
    pub skips_counting: bool,
}

#[derive(Clone, Debug)]
pub struct BenchReport {
    pub timing: Timing,
    /// As applied to the first frame.
    pub checks: CheckResults,
    /// `None` without a baseline, and also where a check failed: a wrong answer is never faster.
    pub comparison: Option<BaselineComparison>,
    /// The device's ceilings, where they have been measured. Those of another device are ignored.
    pub peak: Option<Peak>,
    params_text: String,
}

/// Applies the checks to one frame, and then times frames without guard bands.
pub fn bench(
    session: &mut Session,
    setup: &Setup,
    prepared: &Arc<Prepared>,
    request: &BenchRequest,
) -> Result<BenchReport> {
    sampling::require_timed_passes(prepared)?;
    let load = LoadOptions::default();
    session.load(prepared, load)?;
    let upload_ns = session.progress.upload_ns;
    let mut checks = CheckResults::default();
    if !prepared.planned.checks.is_empty() {
        (session.control.progress)("Checking", 0.0);
        checks = check::run_and_apply(session, setup, prepared, 1, load)?;
        session.load(prepared, load)?;
    }
    let mut timing =
        sampling::measure_with_transfers(session, prepared, &request.options, upload_ns)?;
    if !request.skips_counting {
        count_unstated_work(session, setup, prepared, &mut timing)?;
    }
    let baseline = request.baseline.as_ref().filter(|_| !checks.any_failed());
    Ok(BenchReport {
        comparison: baseline.map(|baseline| BaselineComparison::new(baseline, &timing)),
        peak: Peak::cached(&session.device),
        params_text: prepared.params.text(),
        timing,
        checks,
    })
}

impl BenchReport {
    /// This run, for the next one to be compared with. A run that failed its checks is none.
    pub fn as_baseline(&self) -> Option<Baseline> {
        (!self.checks.any_failed()).then(|| Baseline {
            timing: self.timing.clone(),
            source: BaselineSource::LastRun,
        })
    }

    fn own_peak(&self) -> Option<&Peak> {
        self.peak
            .as_ref()
            .filter(|peak| peak.applies_to(&self.timing))
    }

    /// `None` without the device's ceilings, or without a pass that has both rates.
    pub fn roofline(&self) -> Option<Roofline> {
        self.own_peak()?.roofline(&self.timing.passes)
    }

    pub fn method_text(&self) -> String {
        let sentences = [Some(self.timing.method_text()), self.timing.counting_text()];
        units::join(sentences.into_iter().flatten(), "\n")
    }

    /// The device, the source and the parameters.
    pub fn subject_text(&self) -> String {
        let timing = &self.timing;
        let mut text = format!(
            "{}, driver {}, source {:.8}",
            timing.device, timing.driver, timing.source_hash
        );
        if !self.params_text.is_empty() {
            text += &format!("; {}", self.params_text);
        }
        text
    }

    /// A row for each pass, and one for the frame.
    pub fn table(&self) -> Table {
        let comparison = self.comparison.as_ref();
        let change_title = match comparison.map(|comparison| comparison.source) {
            Some(BaselineSource::LastRun) => "Since the last run",
            Some(BaselineSource::File { .. }) | None => "Baseline",
        };
        let mut table = Table::new([
            "Pass",
            "Median",
            "95% interval",
            "Spread",
            "Minimum",
            "Samples",
            "Launches",
            "GB/s",
            "GFLOP/s",
            "Of peak",
            change_title,
        ]);
        for pass in &self.timing.passes {
            let change = comparison.and_then(|comparison| comparison.of_pass(&pass.name));
            table.push(row(&pass.name, &pass.stats, self.work_cells(pass), change));
        }
        let change = comparison.map(|comparison| comparison.frame);
        table.push(row("frame", &self.timing.frame, Default::default(), change));
        table.without_empty_columns()
    }

    /// Launches, bandwidth, arithmetic, and the share of the peak.
    fn work_cells(&self, pass: &PassTiming) -> [TableCell; 4] {
        let has_loops = self.timing.passes.iter().any(|pass| pass.launches > 1);
        let texts = [
            has_loops.then(|| pass.launches.to_string()),
            pass.gb_per_s.map(units::rounded),
            pass.gflop_per_s.map(units::rounded),
            self.own_peak().and_then(|peak| peak.share_text(pass)),
        ];
        texts.map(|text| text.map_or(TableCell::Empty, TableCell::Number))
    }
}

fn row(name: &str, stats: &Stats, work: [TableCell; 4], change: Option<Change>) -> Vec<TableCell> {
    let mut row = vec![
        name.into(),
        TableCell::duration(stats.median_ns),
        TableCell::interval(stats.interval_ns),
        TableCell::duration(stats.spread_ns),
        TableCell::duration(stats.min_ns),
        TableCell::number(stats.samples),
    ];
    row.extend(work);
    row.push(change.map(|change| change.text()).into());
    row
}

impl Report for BenchReport {
    fn title(&self) -> String {
        format!("Timing on {}", self.timing.device)
    }

    fn blocks(&self) -> Vec<ReportBlock> {
        let mut closing = vec![self.method_text()];
        closing.extend(self.checks.0.iter().filter_map(CheckResult::pass_text));
        vec![
            ReportBlock::Paragraph(self.subject_text()),
            ReportBlock::Table(self.table()),
            ReportBlock::Paragraph(closing.join("\n")),
        ]
    }

    fn json(&self) -> serde_json::Value {
        let mut object = json!(self.timing);
        object["checks"] = self.checks.json();
        object["baseline"] = json!(self.comparison);
        object
    }

    fn records(&self) -> Option<Table> {
        let mut table = Timing::records_table(&["checks"]);
        for mut row in self.timing.records() {
            row.push(self.checks.status().map(CheckStatus::name).into());
            table.push(row);
        }
        Some(table)
    }

    fn notes(&self) -> Vec<String> {
        let mut notes = self.timing.notes.clone();
        if let Some(comparison) = &self.comparison {
            notes.extend_from_slice(&comparison.notes);
        }
        notes
    }

    fn failure(&self) -> Option<Error> {
        if !self.checks.any_failed() {
            return self.comparison.as_ref()?.regression();
        }
        let mut error = Error::new(ErrorKind::Check, "these are the times of a wrong answer")
            .help("fix the kernel or the check; --no-checks times it anyway");
        error.related = self.checks.failures();
        Some(error)
    }
}
