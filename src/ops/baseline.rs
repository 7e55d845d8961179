//! Comparing a timing with an earlier one.

use super::check::CheckStatus;
use super::timing::Timing;
use crate::analysis::{Change, Verdict};
use crate::data::io_error;
use crate::model::{Error, ErrorKind, Result, limits, units};
use serde::Serialize;
use serde_json::Value;
use std::fs::File;
use std::io::Read;
use std::path::Path;

#[derive(Clone, Debug)]
pub struct Baseline {
    pub timing: Timing,
    pub source: BaselineSource,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum BaselineSource {
    /// A run that is slower than this file by more than the fraction `max_regression` fails.
    File { max_regression: f64 },
    /// The window's last measurement, which is only shown.
    LastRun,
}

impl Baseline {
    /// Reads the JSON of an earlier `bench`.
    pub fn load(path: &Path, max_regression: f64) -> Result<Self> {
        let timing = parse(&read_result_file(path)?).map_err(|why| {
            Error::input(format!("{} is not a baseline: {why}", path.display()))
                .help("make one with `clpad bench TARGET --json > FILE.json`")
        })?;
        Ok(Self {
            timing,
            source: BaselineSource::File { max_regression },
        })
    }
}

/// The text of a file that a command's `--json` was sent to.
pub fn read_result_file(path: &Path) -> Result<String> {
    let mut bytes = Vec::new();
    // It may be a pipe, which has no size to go by.
    File::open(path)
        .and_then(|file| {
            file.take(limits::BASELINE_BYTES + 1)
                .read_to_end(&mut bytes)
        })
        .map_err(|error| io_error("read", path, &error))?;
    if bytes.len() as u64 > limits::BASELINE_BYTES {
        let limit = units::bytes(limits::BASELINE_BYTES);
        let message = format!("{} is past the limit of {limit}", path.display());
        return Err(Error::limit(message).help("name a file that holds the output of --json"));
    }
    Ok(encoding_rs::UTF_8.decode(&bytes).0.into_owned())
}

fn parse(text: &str) -> Result<Timing, String> {
    let stored: Value = serde_json::from_str(text).map_err(|why| why.to_string())?;
    match stored["format"].as_u64() {
        Some(1) => {}
        Some(newer) => return Err(format!("it has format {newer}, from a newer clpad")),
        None => return Err("it has no format".into()),
    }
    if stored["frame"].is_null() && !stored["error"].is_null() {
        return Err("it is the output of a run that failed".into());
    }
    let mut checks = stored["checks"].as_array().into_iter().flatten();
    if checks.any(|check| check["status"] == CheckStatus::Failed.name()) {
        return Err("it is the output of a run that failed its checks".into());
    }
    serde_json::from_value(stored).map_err(|why| why.to_string())
}

#[derive(Clone, Debug, Serialize)]
pub struct BaselineComparison {
    #[serde(flatten)]
    pub frame: Change,
    pub passes: Vec<PassChange>,
    /// Ways in which the two runs are not alike.
    pub notes: Vec<String>,
    #[serde(skip)]
    pub source: BaselineSource,
}

#[derive(Clone, Debug, Serialize)]
pub struct PassChange {
    pub name: String,
    #[serde(flatten)]
    pub change: Change,
}

impl BaselineComparison {
    pub fn new(baseline: &Baseline, new: &Timing) -> Self {
        let old = &baseline.timing;
        let floor = old.noise_floor.max(new.noise_floor);
        let mut passes = Vec::new();
        for pass in &new.passes {
            if let Some(before) = old.pass(&pass.name) {
                passes.push(PassChange {
                    name: pass.name.clone(),
                    change: Change::between(&before.stats, &pass.stats, floor),
                });
            }
        }
        let mut notes = unlike_conditions(old, new);
        if passes.len() != old.passes.len().max(new.passes.len()) {
            notes.push("the two runs have different passes".into());
        }
        Self {
            frame: Change::between(&old.frame, &new.frame, floor),
            passes,
            notes,
            source: baseline.source,
        }
    }

    pub fn of_pass(&self, name: &str) -> Option<Change> {
        let pass = self.passes.iter().find(|pass| pass.name == name)?;
        Some(pass.change)
    }

    /// Names what is slower than the baseline allows.
    pub fn regression(&self) -> Option<Error> {
        let BaselineSource::File { max_regression } = self.source else {
            return None;
        };
        let is_regression = |change: &Change| {
            change.verdict == Verdict::Slower && change.ratio > 1.0 + max_regression
        };
        let mut slower = Vec::new();
        for PassChange { name, change } in &self.passes {
            if is_regression(change) {
                slower.push(format!("pass \"{name}\" is {}", change.text()));
            }
        }
        if is_regression(&self.frame) {
            slower.push(format!("the frame is {}", self.frame.text()));
        }
        if slower.is_empty() {
            return None;
        }
        let message = format!("{} than the baseline", slower.join(" and "));
        let percent = units::brief(100.0 * max_regression);
        let help = format!("--max-regression allows {percent}%");
        Some(Error::new(ErrorKind::Check, message).help(help))
    }
}

fn unlike_conditions(old: &Timing, new: &Timing) -> Vec<String> {
    let mut notes = Vec::new();
    if old.device != new.device || old.driver != new.driver {
        let Timing { device, driver, .. } = old;
        notes.push(format!("the baseline is from {device}, driver {driver}"));
    }
    let mut old_values = Vec::new();
    for (name, value) in &old.params {
        if new.params.get(name) != Some(value) {
            old_values.push(format!("{name} = {value}"));
        }
    }
    for (name, size) in &old.sizes {
        if new.sizes.get(name).is_some_and(|now| now != size) {
            old_values.push(format!("{name} = {size}"));
        }
    }
    if !old_values.is_empty() {
        notes.push(format!("the baseline had {}", old_values.join(", ")));
    }
    if old.cold != new.cold {
        notes.push("only one of the two runs evicted the cache".into());
    }
    if old.timer != new.timer {
        notes.push("the two runs used different timers".into());
    }
    notes
}
