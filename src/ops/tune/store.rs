//! Keeping a search's results between runs, so that it resumes.

use super::record::{Trial, TrialStatus, TuneReport};
use crate::data::{prune, write_bytes};
use crate::engine::{Control, DeviceRef, Prepared, Setup};
use crate::model::{Key, KeyMaker, Result, folders, limits};
use crate::plan::Expected;
use serde::{Deserialize, Serialize};
use std::path::PathBuf;

/// What verdicts rest on, beside the project's text, its sources and its inputs.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Terms {
    /// A hash of the checks' files.
    expected: String,
    timeout_s: f64,
}

impl Terms {
    pub fn of(prepared: &Prepared, control: &Control) -> Result<Self> {
        let mut maker = KeyMaker::default();
        for check in &prepared.planned.checks {
            if let Expected::File(file) = &check.expected {
                file.stream(&mut |bytes| {
                    maker.add(bytes);
                    Ok(())
                })?;
            }
        }
        Ok(Self {
            expected: maker.finish().to_string(),
            timeout_s: control.frame_timeout.as_secs_f64(),
        })
    }

    fn upholds(&self, trial: &Trial, then: &Self) -> bool {
        self.expected == then.expected
            && (trial.status != TrialStatus::Timeout || self.timeout_s <= then.timeout_s)
    }
}

/// This is a stored form: fields may be added with a default, and never changed.
#[derive(Serialize, Deserialize)]
struct Stored {
    format: u32,
    #[serde(default)]
    terms: Option<Terms>,
    #[serde(flatten)]
    tuned: TuneReport,
}

pub struct Store {
    path: PathBuf,
    terms: Terms,
    pub tuned: TuneReport,
}

/// The trials that still hold under `terms`.
fn read(text: &[u8], terms: &Terms) -> Option<TuneReport> {
    let mut stored = serde_json::from_slice::<Stored>(text)
        .ok()
        .filter(|stored| stored.format == 1)?;
    stored.tuned.trials.retain(|trial| {
        stored
            .terms
            .as_ref()
            .is_none_or(|then| terms.upholds(trial, then))
    });
    Some(stored.tuned)
}

impl Store {
    pub fn open(
        device: &DeviceRef,
        setup: &Setup,
        prepared: &Prepared,
        terms: Terms,
        fresh: bool,
    ) -> Self {
        let key = Key::of(&(
            prepared.source_key(),
            &*prepared.text,
            &prepared.compiled.bundle.program.prelude,
            &setup.set,
            device.key(),
            prepared
                .plan()
                .resources
                .iter()
                .map(|resource| &resource.fill.value)
                .collect::<Vec<_>>(),
        ));
        let empty = TuneReport {
            device: device.name(),
            driver: device.info.driver_version.clone(),
            ..TuneReport::default()
        };
        let folder = folders::state().join("tuning");
        prune(&folder, 5 * limits::CACHED_BUILDS, limits::CACHE_BYTES);
        let path = folder.join(format!("{key}.json"));
        let stored = std::fs::read(&path)
            .ok()
            .filter(|_| !fresh)
            .and_then(|text| read(&text, &terms));
        Self {
            path,
            terms,
            tuned: stored.unwrap_or(empty),
        }
    }

    pub fn add(&mut self, trial: Trial) {
        self.tuned.trials.push(trial);
        // Past a few hundred, writing them all after each one would cost more than trying a few again.
        if self
            .tuned
            .trials
            .len()
            .is_multiple_of(self.tuned.trials.len() / 256 + 1)
        {
            self.save();
        }
    }

    /// A search that cannot be kept can still finish, and its results are returned.
    pub fn save(&self) {
        let stored = Stored {
            format: 1,
            terms: Some(self.terms.clone()),
            tuned: self.tuned.clone(),
        };
        let _ = write_bytes(
            &self.path,
            &serde_json::to_vec(&stored).expect("plain data always serialises"),
        );
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn results_of_format_1_still_open() {
        let terms = Terms {
            expected: "any".into(),
            timeout_s: 1.0,
        };
        let tuned = read(
            include_bytes!("../../../tests/frozen/tuning-1.json"),
            &terms,
        )
        .unwrap();
        assert_eq!(
            tuned
                .trials
                .iter()
                .map(|trial| trial.status.name())
                .collect::<Vec<_>>(),
            ["wrong", "ok", "ok"]
        );
        let best = tuned.best().unwrap();
        assert_eq!(
            (best.params_text().as_str(), best.median_ns),
            ("TILE = 16", Some(1250.0))
        );
    }
}
