//! Deciding whether a candidate's output is right.

use crate::analysis::Diff;
use crate::data::Array;
use crate::engine::{Prepared, Session, Setup};
use crate::model::{Error, ErrorKind, ResourceId, Result};
use crate::ops::check::{self, CheckResult, References};
use crate::ops::sampling;
use crate::plan::{Expected, PlannedCheck};
use crate::protocol::{LoadOptions, Mouse, Stride};
use std::sync::Arc;
use std::time::{Duration, Instant};

pub const TRIAL_LOAD: LoadOptions = LoadOptions {
    keep_state: false,
    guards: false,
    resets_often: true,
    holds_once: false,
    thumbnails: false,
};

/// What a candidate's output must be: what the checks say, or else what the default parameters give.
pub struct OutputVerifier {
    references: References,
    /// Empty where the checks decide.
    default_outputs: Vec<(ResourceId, Array)>,
    /// A frame this long counts as a hang, unless the user gave a shorter limit.
    pub hang_timeout: Duration,
}

/// A reference with the default parameters cannot fail the default run, but it can fail the others.
fn can_reject_a_candidate(check: &PlannedCheck) -> bool {
    check.cannot_fail.is_none() || matches!(check.expected, Expected::Reference(_))
}

impl OutputVerifier {
    /// Runs the default parameters.
    pub fn new(session: &mut Session, setup: &Setup, prepared: &Arc<Prepared>) -> Result<Self> {
        let references = References::compute(session, setup, prepared, 1)?;
        session.load(prepared, TRIAL_LOAD)?;
        let started = Instant::now();
        session.run(Stride::Frames(1), Mouse::default())?;
        let hang_timeout = Duration::from_secs(10) + 50 * started.elapsed();
        let mut default_outputs = Vec::new();
        if !prepared.planned.checks.iter().any(can_reject_a_candidate) {
            for resource in prepared.plan().outputs() {
                default_outputs.push((resource, session.read_all(resource)?));
            }
        }
        // Other workers would disturb this later.
        sampling::timer_check(session)?;
        Ok(Self {
            references,
            default_outputs,
            hang_timeout,
        })
    }

    /// Judges the frame that the session has just run.
    pub fn verify(&self, session: &mut Session, prepared: &Prepared) -> Result<()> {
        if let Some(overrun) = session.progress.overruns.first() {
            return Err(wrong(prepared.describe_overrun(overrun).message));
        }
        let results = check::apply(session, prepared, &self.references)?;
        if let Some(failure) = results.iter().find_map(CheckResult::failure) {
            return Err(wrong(failure.message));
        }
        if self.default_outputs.is_empty() {
            return Ok(());
        }
        self.compare_with_defaults(session, prepared)
    }

    fn compare_with_defaults(&self, session: &mut Session, prepared: &Prepared) -> Result<()> {
        let plan = prepared.plan();
        let mut has_compared = false;
        for (resource, want) in &self.default_outputs {
            let name = plan.resources[*resource].name.as_str();
            let layout = session.layout(*resource)?;
            // Scratch space between two passes may change size with a parameter. An error in it
            // shows in what is made from it.
            if layout != want.layout && plan.uses_of(*resource).count() > 1 {
                continue;
            }
            if !Diff::can_compare(&layout, &want.layout) {
                let why = format!("`{name}` is {layout}, and {} by default", want.layout);
                return Err(uncheckable(&why));
            }
            has_compared = true;
            let diff = check::diff_with(session, *resource, want, check::BETWEEN_RUNS)?;
            if !diff.matches() {
                let how = diff.text();
                return Err(wrong(format!(
                    "`{name}` differs from the default parameters' output: {how}"
                )));
            }
        }
        if !has_compared {
            return Err(uncheckable(
                "every output's size differs from the default's",
            ));
        }
        Ok(())
    }
}

fn wrong(why: String) -> Error {
    Error::new(ErrorKind::Check, why)
}

fn uncheckable(why: &str) -> Error {
    Error::input(format!("it cannot be checked without [[checks]]: {why}"))
}
