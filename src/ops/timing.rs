//! The times of a frame and its passes on one device.

use super::table::{Table, TableCell};
use crate::analysis::{Stats, Stop};
use crate::model::units;
use crate::protocol::TimingMethod;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// Parameters by name, each with the JSON value that its text spells.
pub type ParamValues = serde_json::Map<String, serde_json::Value>;

/// A parameter's text as the JSON value that it spells, or else as a string.
pub fn json_value(text: &str) -> serde_json::Value {
    serde_json::from_str(text).unwrap_or_else(|_| text.into())
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PassTiming {
    pub name: String,
    pub kernel: String,
    /// Of the pass's sum over a frame.
    #[serde(flatten)]
    pub stats: Stats,
    pub timer: TimingMethod,
    pub launches: u64,
    pub gb_per_s: Option<f64>,
    pub gflop_per_s: Option<f64>,
    /// Whether a launch is too short to tell from the cost of launching.
    pub too_short: bool,
    /// What the rates rest on where the project gives no formula.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub counted: Option<CountedWork>,
}

/// A pass's work in one frame, as a profile counts it. What a formula states is left out.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct CountedWork {
    /// Each byte of global memory once for a launch that loads it, and once for one that stores it.
    pub distinct_bytes: Option<u64>,
    pub asked_bytes: Option<u64>,
    pub flops: Option<u64>,
    /// Whether they are estimates from a sample.
    pub sampled: bool,
}

impl PassTiming {
    pub fn take_counts(&mut self, counted: CountedWork) {
        let median_ns = self.stats.median_ns;
        let per_ns = |amount: Option<u64>| {
            let amount = amount.filter(|&amount| amount > 0 && median_ns > 0.0)?;
            Some(amount as f64 / median_ns)
        };
        self.gb_per_s = self.gb_per_s.or(per_ns(counted.distinct_bytes));
        self.gflop_per_s = self.gflop_per_s.or(per_ns(counted.flops));
        self.counted = Some(counted);
    }
}

/// This is also the stored form of a baseline: fields may be added with a default, and never
/// changed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Timing {
    pub device: String,
    pub platform: String,
    pub driver: String,
    pub source_hash: String,
    pub params: ParamValues,
    /// The type and shape of each resource, and the global size of each pass where that is fixed.
    #[serde(default)]
    pub sizes: BTreeMap<String, String>,
    pub cold: bool,
    pub timer: TimingMethod,
    pub stop: Stop,
    /// The least fraction by which two runs on this kind of device must differ to count.
    pub noise_floor: f64,
    pub frame: Stats,
    pub passes: Vec<PassTiming>,
    pub build_ns: u64,
    pub upload_ns: u64,
    pub readback_ns: u64,
    pub notes: Vec<String>,
}

/// The columns of [`Timing::record`] that hold what was measured.
const MEASURED_COLUMNS: [&str; 12] = [
    "pass",
    "kernel",
    "median_ns",
    "low_ns",
    "high_ns",
    "spread_ns",
    "min_ns",
    "samples",
    "launches",
    "gb_per_s",
    "gflop_per_s",
    "timer",
];

impl Timing {
    pub fn pass(&self, name: &str) -> Option<&PassTiming> {
        self.passes.iter().find(|pass| pass.name == name)
    }

    /// The timer, why sampling ended, and the costs outside a frame.
    pub fn method_text(&self) -> String {
        let timer = match self.timer {
            TimingMethod::Event => "events",
            TimingMethod::Wall => "the wall clock",
        };
        let [build, upload, readback] =
            [self.build_ns, self.upload_ns, self.readback_ns].map(|ns| units::duration(ns as f64));
        format!(
            "Timed by {timer}: {}. Not included: build {build}, upload {upload}, readback {readback}.",
            self.stop_text()
        )
    }

    /// `None` if every rate is from a formula.
    pub fn counting_text(&self) -> Option<String> {
        let counted: Vec<CountedWork> = self
            .passes
            .iter()
            .filter_map(|pass| pass.counted)
            .filter(|work| work.distinct_bytes.max(work.flops) > Some(0))
            .collect();
        let how = match counted.iter().any(|work| work.sampled) {
            true => "estimated from a sample of work-groups",
            false => "counted from the source",
        };
        (!counted.is_empty())
            .then(|| format!("Rates with no formula are {how}, and GB/s takes each byte once."))
    }

    fn stop_text(&self) -> String {
        let precision = units::rounded(100.0 * self.frame.precision());
        let samples = units::count(self.frame.samples, "sample");
        match self.stop {
            Stop::Precise => format!("the median is known to {precision}% after {samples}"),
            Stop::Budget => format!(
                "the time budget ended after {samples}, with the frame's median known to {precision}%"
            ),
        }
    }

    /// An empty table for [`Self::records`], with more columns at its end.
    pub fn records_table(more_columns: &[&str]) -> Table {
        let about = ["device", "driver", "source_hash", "params"];
        Table::new([&MEASURED_COLUMNS[..], &about, more_columns].concat())
    }

    /// A row of plain numbers for each pass, and one for the frame.
    pub fn records(&self) -> Vec<Vec<TableCell>> {
        let passes = self.passes.iter().map(|pass| self.record(Some(pass)));
        passes.chain([self.record(None)]).collect()
    }

    /// The row that stands in for the records of a device that could not be timed.
    pub fn missing_record(device: &str, driver: &str) -> Vec<TableCell> {
        let mut row = vec![TableCell::Empty; MEASURED_COLUMNS.len()];
        row.extend([device, driver, "", ""].map(TableCell::from));
        row
    }

    fn record(&self, pass: Option<&PassTiming>) -> Vec<TableCell> {
        let stats = pass.map_or(self.frame, |pass| pass.stats);
        let whole_ns = |ns: f64| TableCell::number(ns.round());
        let params = self.params.iter();
        let params = params.map(|(name, value)| format!("{name}={value}"));
        vec![
            pass.map_or("frame", |pass| &pass.name).into(),
            pass.map(|pass| pass.kernel.as_str()).into(),
            whole_ns(stats.median_ns),
            whole_ns(stats.interval_ns[0]),
            whole_ns(stats.interval_ns[1]),
            whole_ns(stats.spread_ns),
            whole_ns(stats.min_ns),
            TableCell::number(stats.samples),
            pass.map(|pass| TableCell::number(pass.launches)).into(),
            pass.and_then(|pass| pass.gb_per_s.map(TableCell::number))
                .into(),
            pass.and_then(|pass| pass.gflop_per_s.map(TableCell::number))
                .into(),
            self.timer.name().into(),
            self.device.as_str().into(),
            self.driver.as_str().into(),
            self.source_hash.as_str().into(),
            units::join(params, " ").into(),
        ]
    }
}
