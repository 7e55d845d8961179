//! A search's results: kept between runs, and exported.

use crate::analysis::Stats;
use crate::data::{prune, write_bytes};
use crate::model::{Error, ErrorKind, Key, folders, limits, units};
use crate::ops::export::Table;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use std::path::PathBuf;

pub type Values = Map<String, Value>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Ok,
    Wrong,
    Build,
    Limit,
    Crash,
    Timeout,
}

impl Status {
    pub fn name(self) -> &'static str {
        ["ok", "wrong", "build", "limit", "crash", "timeout"][self as usize]
    }
}

/// This is a stored form: fields may be added with a default, and never changed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Trial {
    pub params: Values,
    pub status: Status,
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
        Self { params, status: Status::Ok, median_ns, samples, finalist: false, reason: None, device: None }
    }

    pub fn failed(params: Values, error: &Error) -> Self {
        let status = match error.kind {
            ErrorKind::Check => Status::Wrong,
            ErrorKind::Build => Status::Build,
            ErrorKind::Input | ErrorKind::Limit => Status::Limit,
            ErrorKind::Timeout => Status::Timeout,
            ErrorKind::Crash | ErrorKind::Device | ErrorKind::Cancelled => Status::Crash,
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
    pub fn assignments(params: &Values) -> Vec<(String, String)> {
        params
            .iter()
            .map(|(name, value)| (name.clone(), value.as_str().map_or_else(|| value.to_string(), Into::into)))
            .collect()
    }

    pub fn params_text(&self) -> String {
        units::join(Self::assignments(&self.params).iter().map(|(name, value)| format!("{name} = {value}")), ", ")
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Tuned {
    pub device: String,
    pub driver: String,
    /// The size of the space.
    pub candidates: usize,
    pub trials: Vec<Trial>,
}

impl Tuned {
    pub fn best(&self) -> Option<&Trial> {
        self.ranked().into_iter().next().filter(|trial| trial.status == Status::Ok)
    }

    /// The fastest first, and failures last.
    pub fn ranked(&self) -> Vec<&Trial> {
        let mut trials: Vec<&Trial> = self.trials.iter().collect();
        trials.sort_by(|a, b| {
            a.status.cmp(&b.status).then(a.median_ns.unwrap_or(0.0).total_cmp(&b.median_ns.unwrap_or(0.0)))
        });
        trials
    }

    /// For people, or with `is_plain` in plain numbers.
    pub fn table(&self, is_plain: bool) -> Table {
        let names = self.trials.first().into_iter().flat_map(|trial| trial.params.keys().map(String::as_str));
        let rest = if is_plain {
            ["status", "median_ns", "samples", "reason"]
        } else {
            ["Status", "Median", "Samples", "Reason"]
        };
        let row = |trial: &Trial| {
            let median = trial.median_ns.map(|ns| if is_plain { ns.round().to_string() } else { units::duration(ns) });
            let rest = [
                Some(trial.status.name().into()),
                median,
                trial.median_ns.map(|_| trial.samples.to_string()),
                trial.reason.clone(),
            ];
            Trial::assignments(&trial.params)
                .into_iter()
                .map(|(_, value)| value)
                .chain(rest.map(Option::unwrap_or_default))
                .collect()
        };
        Table { rows: self.ranked().into_iter().map(row).collect(), ..Table::new(names.chain(rest)) }
    }

    /// The T4 format for auto-tuning results, version 1.0.0. Times are in milliseconds.
    pub fn t4(&self) -> String {
        let result = |trial: &Trial| {
            let ms = trial.median_ns.map(|ns| ns / 1e6);
            json!({
                "configuration": trial.params,
                "times": { "runtimes": ms.as_slice() },
                "invalidity": (["correct", "correctness", "compile", "constraints", "runtime", "timeout"][trial.status as usize]),
                "correctness": u8::from(trial.status == Status::Ok),
                "objectives": ["time"],
                "measurements": ms.map(|ms| json!({ "name": "time", "value": ms, "unit": "ms" })).as_slice(),
            })
        };
        let results: Vec<Value> = self.trials.iter().map(result).collect();
        format!(
            "{:#}\n",
            json!({ "schema_version": "1.0.0", "metadata": { "timeunit": "milliseconds", "device": self.device }, "results": results })
        )
    }
}

#[derive(Serialize, Deserialize)]
struct Stored {
    format: u32,
    #[serde(flatten)]
    tuned: Tuned,
}

pub struct Store {
    path: PathBuf,
    pub tuned: Tuned,
}

fn read(text: &[u8]) -> Option<Tuned> {
    serde_json::from_slice::<Stored>(text).ok().filter(|stored| stored.format == 1).map(|stored| stored.tuned)
}

impl Store {
    pub fn open(key: Key, empty: Tuned, fresh: bool) -> Self {
        let folder = folders::state().join("tuning");
        prune(&folder, 5 * limits::CACHED_BUILDS, limits::CACHE_BYTES);
        let path = folder.join(format!("{key}.json"));
        let stored = std::fs::read(&path).ok().filter(|_| !fresh).and_then(|text| read(&text));
        Self { path, tuned: stored.unwrap_or(empty) }
    }

    pub fn add(&mut self, trial: Trial) {
        self.tuned.trials.push(trial);
        // Past a few hundred, writing them all after each one would cost more than trying a few again.
        if self.tuned.trials.len().is_multiple_of(self.tuned.trials.len() / 256 + 1) {
            self.save();
        }
    }

    /// A search that cannot be kept can still finish, and its results are returned.
    pub fn save(&self) {
        let text =
            serde_json::to_vec(&Stored { format: 1, tuned: self.tuned.clone() }).expect("plain data always serialises");
        let _ = write_bytes(&self.path, &text);
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn results_of_format_1_still_open() {
        let tuned = super::read(include_bytes!("../../../tests/frozen/tuning-1.json")).unwrap();
        assert_eq!(tuned.trials.iter().map(|trial| trial.status.name()).collect::<Vec<_>>(), ["wrong", "ok", "ok"]);
        assert_eq!(
            (tuned.best().unwrap().params_text().as_str(), tuned.best().unwrap().median_ns),
            ("TILE = 16", Some(1250.0))
        );
    }
}
