//! A search's results, as tables and for other tools.

use crate::analysis::Stats;
use crate::model::{Error, ErrorKind, units};
use crate::ops::export::Table;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

pub type Values = Map<String, Value>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum TrialStatus {
    Ok,
    Wrong,
    Build,
    Limit,
    Crash,
    Timeout,
}

impl TrialStatus {
    pub fn name(self) -> &'static str {
        ["ok", "wrong", "build", "limit", "crash", "timeout"][self as usize]
    }
}

/// This is a stored form: fields may be added with a default, and never changed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Trial {
    pub params: Values,
    pub status: TrialStatus,
    pub median_ns: Option<f64>,
    pub samples: usize,
    /// Whether it was measured again at the end.
    pub finalist: bool,
    pub reason: Option<String>,
    /// Which of several like devices tried it.
    #[serde(default)]
    pub device: Option<String>,
}

impl Trial {
    pub fn passed(params: Values, stats: &Stats) -> Self {
        let (median_ns, samples) = (Some(stats.median_ns), stats.samples);
        Self {
            params,
            status: TrialStatus::Ok,
            median_ns,
            samples,
            finalist: false,
            reason: None,
            device: None,
        }
    }

    pub fn failed(params: Values, error: &Error) -> Self {
        let status = match error.kind {
            ErrorKind::Check => TrialStatus::Wrong,
            ErrorKind::Build => TrialStatus::Build,
            ErrorKind::Input | ErrorKind::Limit => TrialStatus::Limit,
            ErrorKind::Timeout => TrialStatus::Timeout,
            ErrorKind::Crash | ErrorKind::Device | ErrorKind::Cancelled => TrialStatus::Crash,
        };
        Self {
            params,
            status,
            median_ns: None,
            samples: 0,
            finalist: false,
            reason: Some(error.to_string()),
            device: None,
        }
    }

    /// Each value as `--set` takes it.
    pub fn assignments(params: &Values) -> Vec<crate::model::Override> {
        params
            .iter()
            .map(|(name, value)| {
                crate::model::Override::new(
                    name,
                    value.as_str().map_or_else(|| value.to_string(), Into::into),
                )
            })
            .collect()
    }

    pub fn params_text(&self) -> String {
        units::join(
            Self::assignments(&self.params)
                .iter()
                .map(|given| format!("{} = {}", given.name, given.value)),
            ", ",
        )
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct TuneReport {
    pub device: String,
    pub driver: String,
    /// The pass whose local size is searched, where there is no `[tune]` table.
    #[serde(default)]
    pub pass: Option<String>,
    /// The size of the space.
    pub candidates: usize,
    pub trials: Vec<Trial>,
}

impl TuneReport {
    pub fn progress_text(&self) -> String {
        let what = if self.pass.is_some() {
            "local size"
        } else {
            "candidate"
        };
        let whose = self
            .pass
            .as_ref()
            .map(|pass| format!(" of pass \"{pass}\""))
            .unwrap_or_default();
        format!(
            "Tried {} of {}{whose}",
            self.trials.len(),
            units::count(self.candidates, what)
        )
    }

    pub fn best(&self) -> Option<&Trial> {
        self.ranked()
            .into_iter()
            .next()
            .filter(|trial| trial.status == TrialStatus::Ok)
    }

    /// The fastest first, and failures last.
    pub fn ranked(&self) -> Vec<&Trial> {
        let mut trials: Vec<&Trial> = self.trials.iter().collect();
        trials.sort_by(|a, b| {
            a.status.cmp(&b.status).then(
                a.median_ns
                    .unwrap_or(0.0)
                    .total_cmp(&b.median_ns.unwrap_or(0.0)),
            )
        });
        trials
    }

    /// For people, or with `is_plain` in plain numbers.
    pub fn table(&self, is_plain: bool) -> Table {
        let names = self
            .trials
            .first()
            .into_iter()
            .flat_map(|trial| trial.params.keys().map(String::as_str));
        let rest = if is_plain {
            ["status", "median_ns", "samples", "reason"]
        } else {
            ["Status", "Median", "Samples", "Reason"]
        };
        let row = |trial: &Trial| {
            let median = trial.median_ns.map(|ns| {
                if is_plain {
                    ns.round().to_string()
                } else {
                    units::duration(ns)
                }
            });
            let rest = [
                Some(trial.status.name().into()),
                median,
                trial.median_ns.map(|_| trial.samples.to_string()),
                trial.reason.clone(),
            ];
            Trial::assignments(&trial.params)
                .into_iter()
                .map(|given| given.value)
                .chain(rest.map(Option::unwrap_or_default))
                .collect()
        };
        Table {
            rows: self.ranked().into_iter().map(row).collect(),
            ..Table::new(names.chain(rest))
        }
    }

    /// The T4 format for auto-tuning results, version 1.0.0. Times are in milliseconds.
    pub fn t4(&self) -> String {
        let result = |trial: &Trial| {
            let ms = trial.median_ns.map(|ns| ns / 1e6);
            let invalidity = [
                "correct",
                "correctness",
                "compile",
                "constraints",
                "runtime",
                "timeout",
            ];
            json!({
                "configuration": trial.params,
                "times": { "runtimes": ms.as_slice() },
                "invalidity": invalidity[trial.status as usize],
                "correctness": u8::from(trial.status == TrialStatus::Ok),
                "objectives": ["time"],
                "measurements": ms.map(|ms| json!({ "name": "time", "value": ms, "unit": "ms" })).as_slice(),
            })
        };
        let results: Vec<Value> = self.trials.iter().map(result).collect();
        let metadata = json!({ "timeunit": "milliseconds", "device": self.device });
        format!(
            "{:#}\n",
            json!({ "schema_version": "1.0.0", "metadata": metadata, "results": results })
        )
    }
}
