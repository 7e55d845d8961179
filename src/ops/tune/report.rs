//! A search's results, as tables, as a plot and for other tools.

use super::trial::{Trial, TrialStatus};
use super::winner::WinningLaunch;
use crate::model::{Error, ErrorKind, units};
use crate::ops::report::{Report, ReportBlock};
use crate::ops::table::{Table, TableCell};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

/// The terminal shows this many of the fastest trials, and this many failures.
const TRIALS_SHOWN: usize = 10;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct TuneReport {
    pub device: String,
    pub driver: String,
    /// The pass whose local size is searched, where there is no `[tune]` table.
    #[serde(default)]
    pub pass: Option<String>,
    /// The size of the space.
    pub candidates: usize,
    /// In the order in which they ended.
    pub trials: Vec<Trial>,
    /// The like devices that share this run of the search.
    #[serde(skip)]
    pub other_devices: Vec<String>,
    /// Known once the search has ended.
    #[serde(skip)]
    pub winner: Option<WinningLaunch>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TrialOrder {
    /// A position in [`TuneReport::sortable_columns`].
    pub column: usize,
    pub is_descending: bool,
}

/// Each point is a trial's number, from 1, and the base-10 logarithm of a time in nanoseconds.
#[derive(Clone, Debug, Default)]
pub struct TrialPlot {
    pub times: Vec<[f64; 2]>,
    pub best_so_far: Vec<[f64; 2]>,
}

impl TuneReport {
    pub fn progress_text(&self) -> String {
        let tried = self.trials.len();
        match &self.pass {
            Some(pass) => {
                let sizes = units::count(self.candidates, "local size");
                format!("Tried {tried} of {sizes} of pass \"{pass}\"")
            }
            None => format!(
                "Tried {tried} of {}",
                units::count(self.candidates, "candidate")
            ),
        }
    }

    /// As in "Tried 4 of 9 candidates on NVIDIA H100; 1 failed".
    pub fn summary_text(&self) -> String {
        let devices = std::iter::once(&self.device).chain(&self.other_devices);
        let failures = self.trials.len() - self.passed().count();
        format!(
            "{} on {}; {failures} failed",
            self.progress_text(),
            units::join(devices, " and ")
        )
    }

    fn passed(&self) -> impl Iterator<Item = &Trial> {
        let trials = self.trials.iter();
        trials.filter(|trial| trial.status == TrialStatus::Ok)
    }

    pub fn best(&self) -> Option<&Trial> {
        self.passed()
            .min_by(|a, b| time_key(a).total_cmp(&time_key(b)))
    }

    pub fn best_ns(&self) -> Option<f64> {
        self.best()?.median_ns
    }

    /// The fastest first, and failures last.
    fn ranked(&self) -> Vec<&Trial> {
        let mut trials: Vec<&Trial> = self.trials.iter().collect();
        trials.sort_by(|a, b| {
            let by_time = time_key(a).total_cmp(&time_key(b));
            a.status.cmp(&b.status).then(by_time)
        });
        trials
    }

    fn param_names(&self) -> Vec<&str> {
        let names = self
            .trials
            .iter()
            .take(1)
            .flat_map(|trial| trial.params.keys());
        names.map(String::as_str).collect()
    }

    /// The parameters, and then the median.
    pub fn sortable_columns(&self) -> Vec<&str> {
        [self.param_names(), vec!["Median"]].concat()
    }

    pub fn fastest_first(&self) -> TrialOrder {
        TrialOrder {
            column: self.param_names().len(),
            is_descending: false,
        }
    }

    /// Each trial with its position in `trials`.
    pub fn sorted_by(&self, order: TrialOrder) -> Vec<(usize, &Trial)> {
        let key = |trial: &Trial| match trial.params.values().nth(order.column) {
            Some(Value::Bool(flag)) => f64::from(*flag),
            Some(value) => value.as_f64().unwrap_or(f64::INFINITY),
            None => time_key(trial),
        };
        let sign = if order.is_descending { -1.0 } else { 1.0 };
        let mut trials: Vec<(usize, &Trial)> = self.trials.iter().enumerate().collect();
        trials.sort_by(|(_, a), (_, b)| (sign * key(a)).total_cmp(&(sign * key(b))));
        trials
    }

    pub fn plot_points(&self) -> TrialPlot {
        let mut plot = TrialPlot::default();
        let mut best = f64::MAX;
        for (trial, number) in self.trials.iter().zip(1..) {
            if let Some(ns) = trial.median_ns {
                let time = ns.max(1.0).log10();
                best = best.min(time);
                plot.times.push([f64::from(number), time]);
                plot.best_so_far.push([f64::from(number), best]);
            }
        }
        plot
    }

    fn table(&self, trials: &[&Trial], titles: [&str; 4], time: fn(f64) -> TableCell) -> Table {
        let mut table = Table::new([&self.param_names()[..], &titles].concat());
        for trial in trials {
            let mut row: Vec<TableCell> = trial.params.values().map(value_cell).collect();
            row.extend([
                trial.status.name().into(),
                trial.median_ns.map(time).into(),
                trial
                    .median_ns
                    .map(|_| TableCell::number(trial.samples))
                    .into(),
                trial.reason.clone().into(),
            ]);
            table.push(row);
        }
        table
    }
}

/// A failure sorts as the slowest.
fn time_key(trial: &Trial) -> f64 {
    trial.median_ns.unwrap_or(f64::INFINITY)
}

fn value_cell(value: &Value) -> TableCell {
    match value {
        Value::Number(_) | Value::Bool(_) => TableCell::number(value),
        Value::String(text) => text.as_str().into(),
        other => other.to_string().into(),
    }
}

impl Report for TuneReport {
    fn title(&self) -> String {
        format!("Tuning on {}", self.device)
    }

    fn blocks(&self) -> Vec<ReportBlock> {
        let ranked = self.ranked();
        let (passed, failed) = ranked.split_at(self.passed().count());
        let shown = [passed, failed].map(|trials| &trials[..trials.len().min(TRIALS_SHOWN)]);
        let titles = ["Status", "Median", "Samples", "Reason"];
        let table = self.table(&shown.concat(), titles, TableCell::duration);
        let mut closing = self.summary_text();
        if let Some(best) = self.best() {
            let time = units::duration(time_key(best));
            closing += &format!("\nBest: {} at {time}", best.params_text());
        }
        if let Some(winner) = &self.winner {
            closing += &format!("\n{}", winner.text());
        }
        vec![
            ReportBlock::Table(table.without_empty_columns()),
            ReportBlock::Paragraph(closing),
        ]
    }

    fn json(&self) -> Value {
        let mut object = json!(self);
        object["best"] = json!(self.best());
        if let Some(winner) = &self.winner {
            object["best"]["programs"] = json!(winner.programs);
            object["best"]["launches"] = json!(winner.launches);
        }
        object
    }

    fn records(&self) -> Option<Table> {
        let titles = ["status", "median_ns", "samples", "reason"];
        Some(self.table(&self.ranked(), titles, |ns| TableCell::number(ns.round())))
    }

    fn failure(&self) -> Option<Error> {
        self.best().is_none().then(|| {
            Error::new(ErrorKind::Check, "no candidate gave a correct result")
                .help("the reasons are listed with the trials")
        })
    }

    /// The T4 format for auto-tuning results, which other tools read.
    fn json_file(&self) -> Value {
        json!({
            "schema_version": "1.0.0",
            "metadata": { "timeunit": "milliseconds", "device": self.device },
            "results": Value::from_iter(self.trials.iter().map(Trial::t4)),
        })
    }
}
