//! The result of trying one candidate.

use crate::analysis::Stats;
use crate::model::{Error, ErrorKind, Override, units};
use crate::ops::timing::ParamValues;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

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
    pub fn of(error: &Error) -> Self {
        match error.kind {
            ErrorKind::Check => Self::Wrong,
            ErrorKind::Build => Self::Build,
            ErrorKind::Input | ErrorKind::Limit => Self::Limit,
            ErrorKind::Timeout => Self::Timeout,
            ErrorKind::Crash | ErrorKind::Device | ErrorKind::Cancelled => Self::Crash,
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Ok => "ok",
            Self::Wrong => "wrong",
            Self::Build => "build",
            Self::Limit => "limit",
            Self::Crash => "crash",
            Self::Timeout => "timeout",
        }
    }

    fn t4_invalidity(self) -> &'static str {
        match self {
            Self::Ok => "correct",
            Self::Wrong => "correctness",
            Self::Build => "compile",
            Self::Limit => "constraints",
            Self::Crash => "runtime",
            Self::Timeout => "timeout",
        }
    }
}

/// This is a stored form: fields may be added with a default, and never changed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Trial {
    pub params: ParamValues,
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

/// Whether the search was stopped or lost its device, which is no fault of a candidate.
pub fn ends_search(error: &Error) -> bool {
    matches!(error.kind, ErrorKind::Cancelled | ErrorKind::Device)
}

/// Each value as `--set` takes it.
pub fn assignments(params: &ParamValues) -> Vec<Override> {
    let assignment = |(name, value): (&String, &Value)| match value {
        Value::String(text) => Override::new(name, text),
        other => Override::new(name, other),
    };
    params.iter().map(assignment).collect()
}

impl Trial {
    pub fn passed(params: ParamValues, stats: &Stats) -> Self {
        Self {
            params,
            status: TrialStatus::Ok,
            median_ns: Some(stats.median_ns),
            samples: stats.samples,
            finalist: false,
            reason: None,
            device: None,
        }
    }

    pub fn failed(params: ParamValues, error: &Error) -> Self {
        Self {
            params,
            status: TrialStatus::of(error),
            median_ns: None,
            samples: 0,
            finalist: false,
            reason: Some(error.to_string()),
            device: None,
        }
    }

    pub fn assignments(&self) -> Vec<Override> {
        assignments(&self.params)
    }

    /// As in "TILE = 16, UNROLL = true".
    pub fn params_text(&self) -> String {
        let text = |given: Override| format!("{} = {}", given.name, given.value);
        units::join(self.assignments().into_iter().map(text), ", ")
    }

    /// One result in the T4 format, whose times are in milliseconds.
    pub(super) fn t4(&self) -> Value {
        let ms = self.median_ns.map(|ns| ns / 1e6);
        let measurement = ms.map(|ms| json!({ "name": "time", "value": ms, "unit": "ms" }));
        json!({
            "configuration": self.params,
            "times": { "runtimes": ms.as_slice() },
            "invalidity": self.status.t4_invalidity(),
            "correctness": u8::from(self.status == TrialStatus::Ok),
            "objectives": ["time"],
            "measurements": measurement.as_slice(),
        })
    }
}
