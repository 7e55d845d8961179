//! Comparing a timing with a stored one.

use super::bench::Timing;
use crate::analysis::{Change, Verdict};
use crate::data::io_error;
use crate::model::{Error, Result, limits, units};
use serde::Serialize;
use std::fs::File;
use std::io::Read;
use std::path::Path;

#[derive(Clone, Debug, Serialize)]
pub struct BaselineComparison {
    #[serde(flatten)]
    pub frame: Change,
    pub passes: Vec<PassChange>,
    /// Ways in which the two runs are not alike.
    pub notes: Vec<String>,
}

#[derive(Clone, Debug, Serialize)]
pub struct PassChange {
    pub name: String,
    #[serde(flatten)]
    pub change: Change,
}

/// A timing as [`load`] reads it.
pub fn text(timing: &Timing) -> String {
    let mut stored = serde_json::json!(timing);
    stored["format"] = 1.into();
    format!("{stored:#}\n")
}

pub fn load(path: &Path) -> Result<Timing> {
    let mut bytes = Vec::new();
    // It may be a pipe, which has no size to go by.
    let read = File::open(path).and_then(|file| {
        file.take(limits::BASELINE_BYTES + 1)
            .read_to_end(&mut bytes)
    });
    read.map_err(|error| io_error("read", path, &error))?;
    let unreadable = |why: String| {
        Error::input(format!("{} is not a baseline: {why}", path.display()))
            .help("make one with `clpad bench TARGET --json > FILE.json`")
    };
    if bytes.len() as u64 > limits::BASELINE_BYTES {
        return Err(unreadable(format!(
            "it is past the limit of {}",
            units::bytes(limits::BASELINE_BYTES)
        )));
    }
    let stored: serde_json::Value = serde_json::from_str(&encoding_rs::UTF_8.decode(&bytes).0)
        .map_err(|why| unreadable(why.to_string()))?;
    match stored["format"].as_u64() {
        Some(1) if stored["frame"].is_null() && !stored["error"].is_null() => {
            Err(unreadable("it is the output of a run that failed".into()))
        }
        Some(1) => serde_json::from_value(stored).map_err(|why| unreadable(why.to_string())),
        Some(newer) => Err(unreadable(format!(
            "it has format {newer}, from a newer clpad"
        ))),
        None => Err(unreadable("it has no format".into())),
    }
}

impl BaselineComparison {
    pub fn new(old: &Timing, new: &Timing) -> Self {
        let floor = old.noise_floor.max(new.noise_floor);
        let twin = |pass: &super::bench::PassTiming| {
            let before = old.passes.iter().find(|before| before.name == pass.name)?;
            Some(PassChange {
                name: pass.name.clone(),
                change: Change::between(&before.stats, &pass.stats, floor),
            })
        };
        let passes: Vec<PassChange> = new.passes.iter().filter_map(twin).collect();
        let changed = old
            .params
            .iter()
            .filter(|(name, value)| new.params.get(*name) != Some(value))
            .map(|(name, value)| format!("{name} = {value}"));
        let resized = old
            .sizes
            .iter()
            .filter(|(name, size)| new.sizes.get(*name).is_some_and(|now| now != *size));
        let changed = units::join(
            changed.chain(resized.map(|(name, size)| format!("{name} = {size}"))),
            ", ",
        );
        let notes = [
            ((&old.device, &old.driver) != (&new.device, &new.driver))
                .then(|| format!("the baseline is from {}, driver {}", old.device, old.driver)),
            (!changed.is_empty()).then(|| format!("the baseline had {changed}")),
            (old.cold != new.cold).then(|| "only one of the two runs evicted the cache".into()),
            (old.timer != new.timer).then(|| "the two runs used different timers".into()),
            (passes.len() != old.passes.len().max(new.passes.len()))
                .then(|| "the two runs have different passes".into()),
        ];
        Self {
            frame: Change::between(&old.frame, &new.frame, floor),
            passes,
            notes: notes.into_iter().flatten().collect(),
        }
    }

    /// What is slower by more than `most`, a fraction.
    pub fn regressions(&self, most: f64) -> Vec<String> {
        let passes = self
            .passes
            .iter()
            .map(|pass| (format!("pass \"{}\"", pass.name), pass.change));
        let all = passes.chain([("the frame".into(), self.frame)]);
        all.filter(|(_, change)| change.verdict == Verdict::Slower && change.ratio > 1.0 + most)
            .map(|(what, change)| format!("{what} is {}", change.text()))
            .collect()
    }
}
