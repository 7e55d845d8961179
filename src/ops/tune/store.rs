//! Keeping a search's results between runs, so that it resumes.

use super::report::TuneReport;
use super::trial::{Trial, TrialStatus};
use crate::data::{prune, write_bytes};
use crate::engine::{Control, DeviceRef, Prepared, Session, Setup};
use crate::model::{Key, KeyMaker, Result, folders, limits};
use crate::plan::Expected;
use serde::{Deserialize, Serialize};
use std::path::PathBuf;

/// Up to this many trials, the file is written after each. Beyond, ever more seldom, since writing
/// would cost more than trying a few again.
const TRIALS_SAVED_EACH: usize = 256;

/// What a trial's status depends on, beside what is in the file's key.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct TrialConditions {
    /// A hash of the checks' files.
    expected: String,
    timeout_s: f64,
}

impl TrialConditions {
    fn of(prepared: &Prepared, control: &Control) -> Result<Self> {
        let mut hasher = KeyMaker::default();
        for check in &prepared.planned.checks {
            if let Expected::File(file) = &check.expected {
                file.stream(&mut |bytes| {
                    hasher.add(bytes);
                    Ok(())
                })?;
            }
        }
        Ok(Self {
            expected: hasher.finish().to_string(),
            timeout_s: control.frame_timeout.as_secs_f64(),
        })
    }

    /// Whether a trial that was made under `earlier` would end the same way now.
    fn would_repeat(&self, trial: &Trial, earlier: &Self) -> bool {
        let has_more_time = self.timeout_s > earlier.timeout_s;
        let may_finish_now = trial.status == TrialStatus::Timeout && has_more_time;
        self.expected == earlier.expected && !may_finish_now
    }
}

/// This is a stored form: fields may be added with a default, and never changed.
#[derive(Serialize, Deserialize)]
struct StoredSearch {
    format: u32,
    #[serde(default, rename = "terms")]
    conditions: Option<TrialConditions>,
    #[serde(flatten)]
    report: TuneReport,
}

pub struct TrialStore {
    path: PathBuf,
    conditions: TrialConditions,
    pub report: TuneReport,
}

/// A stored search, with the trials that still hold `now`.
fn read(text: &[u8], now: &TrialConditions) -> Option<TuneReport> {
    let mut stored: StoredSearch = serde_json::from_slice(text).ok()?;
    if let Some(earlier) = &stored.conditions {
        let trials = &mut stored.report.trials;
        trials.retain(|trial| now.would_repeat(trial, earlier));
    }
    (stored.format == 1).then_some(stored.report)
}

/// A change to this hash loses every stored search.
fn search_key(device: &DeviceRef, setup: &Setup, prepared: &Prepared) -> Key {
    let resources = prepared.plan().resources.iter();
    let fills: Vec<_> = resources.map(|resource| &resource.fill.value).collect();
    let programs = prepared.programs.iter();
    let preludes: String = programs
        .map(|program| &*program.bundle.program.prelude)
        .collect();
    let key = Key::of(&(
        prepared.source_key(),
        &*prepared.text,
        preludes,
        &setup.set,
        device.key(),
        fills,
    ));
    // A candidate that was never checked must not come back as one that passed.
    if setup.skip_checks {
        return Key::of(&(key, "without checks"));
    }
    key
}

impl TrialStore {
    /// Resumes the same search on the same device, unless `fresh` is set.
    pub fn open(
        session: &Session,
        setup: &Setup,
        prepared: &Prepared,
        fresh: bool,
    ) -> Result<Self> {
        let device = &session.device;
        let conditions = TrialConditions::of(prepared, &session.control)?;
        let folder = folders::state().join("tuning");
        prune(&folder, 5 * limits::CACHED_BUILDS, limits::CACHE_BYTES);
        let path = folder.join(format!("{}.json", search_key(device, setup, prepared)));
        let text = std::fs::read(&path).ok().filter(|_| !fresh);
        let stored = text.and_then(|text| read(&text, &conditions));
        let report = stored.unwrap_or_else(|| TuneReport {
            device: device.name(),
            driver: device.info.driver_version.clone(),
            ..TuneReport::default()
        });
        Ok(Self {
            path,
            conditions,
            report,
        })
    }

    pub fn add(&mut self, trial: Trial) {
        self.report.trials.push(trial);
        let count = self.report.trials.len();
        if count.is_multiple_of(count / TRIALS_SAVED_EACH + 1) {
            self.save();
        }
    }

    /// A search that cannot be kept can still finish, so a failure is only logged.
    pub fn save(&self) {
        let stored = StoredSearch {
            format: 1,
            conditions: Some(self.conditions.clone()),
            report: self.report.clone(),
        };
        let text = serde_json::to_vec(&stored).expect("plain data always serialises");
        if let Err(error) = write_bytes(&self.path, &text) {
            tracing::warn!(%error, "the search will not resume");
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn results_of_format_1_still_open() {
        let now = TrialConditions {
            expected: "any".into(),
            timeout_s: 1.0,
        };
        let frozen = include_bytes!("../../../tests/frozen/tuning-1.json");
        let report = read(frozen, &now).unwrap();
        let statuses = Vec::from_iter(report.trials.iter().map(|trial| trial.status.name()));
        assert_eq!(statuses, ["wrong", "ok", "ok"]);
        let best = report.best().unwrap();
        assert_eq!(best.params_text(), "TILE = 16");
        assert_eq!(best.median_ns, Some(1250.0));
    }
}
