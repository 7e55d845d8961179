//! Applying a project's checks to a session's outputs.

use crate::analysis::{Diff, Tolerance};
use crate::data::{Array, chunks};
use crate::engine::{Prepared, Session, Setup};
use crate::model::{Diagnostic, Error, Override, Region, ResourceId, Result, Severity};
use crate::plan::{Expected, PlannedCheck};
use crate::project::Check;
use crate::protocol::{LoadOptions, Mouse, Stride};
use serde_json::json;
use std::collections::HashMap;
use std::sync::Arc;

/// For comparing two runs of a project with each other, where a NaN in both is no difference.
pub const BETWEEN_RUNS: Tolerance = Tolerance {
    rtol: Check::RTOL,
    atol: Check::ATOL,
    equal_nan: true,
};

/// From the least to the most telling, so that the greatest sums up several checks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum CheckStatus {
    /// The output matches, but so would a wrong one.
    CannotFail,
    Passed,
    Failed,
}

impl CheckStatus {
    pub fn name(self) -> &'static str {
        match self {
            Self::CannotFail => "cannot-fail",
            Self::Passed => "passed",
            Self::Failed => "failed",
        }
    }
}

#[derive(Clone, Debug)]
pub struct CheckResult {
    pub check: Check,
    pub diff: Diff,
    /// Why a match says nothing about the kernels, where that is so.
    pub cannot_fail: Option<String>,
}

impl CheckResult {
    pub fn status(&self) -> CheckStatus {
        if !self.diff.matches() {
            CheckStatus::Failed
        } else if self.cannot_fail.is_some() {
            CheckStatus::CannotFail
        } else {
            CheckStatus::Passed
        }
    }

    pub fn failure(&self) -> Option<Diagnostic> {
        if self.diff.matches() {
            return None;
        }
        let output = self.check.output.as_str();
        let message = format!("the check of `{output}` fails: {}", self.diff.text());
        Some(Diagnostic::new(Severity::Error, message).at(&self.check.against.place))
    }

    /// A sentence for a check that passed, and could have failed.
    pub fn pass_text(&self) -> Option<String> {
        let output = self.check.output.as_str();
        (self.status() == CheckStatus::Passed)
            .then(|| format!("The check of `{output}` passes: {}", self.diff.text()))
    }

    pub fn json(&self) -> serde_json::Value {
        json!({
            "output": *self.check.output,
            "passed": self.status() == CheckStatus::Passed,
            "status": self.status().name(),
            "cannot_fail": self.cannot_fail,
            "diff": self.diff,
        })
    }
}

/// All the checks of one run.
#[derive(Clone, Debug, Default)]
pub struct CheckResults(pub Vec<CheckResult>);

impl CheckResults {
    /// `None` where there are no checks.
    pub fn status(&self) -> Option<CheckStatus> {
        self.0.iter().map(CheckResult::status).max()
    }

    pub fn any_failed(&self) -> bool {
        self.status() == Some(CheckStatus::Failed)
    }

    pub fn failures(&self) -> Vec<Diagnostic> {
        self.0.iter().filter_map(CheckResult::failure).collect()
    }

    pub fn summary_text(&self) -> Option<&'static str> {
        self.status().map(|status| match status {
            CheckStatus::CannotFail => "the checks cannot fail",
            CheckStatus::Passed => "checks pass",
            CheckStatus::Failed => "a check fails",
        })
    }

    pub fn json(&self) -> serde_json::Value {
        self.0.iter().map(CheckResult::json).collect()
    }
}

/// The outputs that `reference` checks compare with, by the check's position.
#[derive(Default)]
pub struct References(HashMap<usize, Array>);

impl References {
    pub fn of_check(&self, position: usize) -> Option<&Array> {
        self.0.get(&position)
    }

    /// Runs the project once for each such check. The session is left with the last of them loaded.
    pub fn compute(
        session: &mut Session,
        setup: &Setup,
        prepared: &Prepared,
        frames: u64,
    ) -> Result<Self> {
        let mut references = Self::default();
        for (position, planned) in prepared.planned.checks.iter().enumerate() {
            let Expected::Reference(set) = &planned.expected else {
                continue;
            };
            let place = &planned.check.against.place;
            let output = reference_output(session, setup, prepared, set, planned.output, frames)
                .map_err(|error| error.at(place).context("the reference run"))?;
            references.0.insert(position, output);
        }
        Ok(references)
    }
}

/// Runs with other parameters, and without showing what the kernels print.
fn reference_output(
    session: &mut Session,
    setup: &Setup,
    prepared: &Prepared,
    set: &[Override],
    output: ResourceId,
    frames: u64,
) -> Result<Array> {
    let control = session.control.clone();
    session.control = control.silent();
    let ran = session
        .start(
            &setup.varied(set, &prepared.project),
            LoadOptions::default(),
        )
        .and_then(|_| session.run(Stride::Frames(frames), Mouse::default()));
    session.control = control;
    ran?;
    session.read_all(output)
}

/// Runs a project that has just been loaded with `load`, and applies its checks. The session is
/// left holding the outputs.
pub fn run_and_apply(
    session: &mut Session,
    setup: &Setup,
    prepared: &Arc<Prepared>,
    frames: u64,
    load: LoadOptions,
) -> Result<CheckResults> {
    let references = References::compute(session, setup, prepared, frames)?;
    if !references.0.is_empty() {
        session.load(prepared, load)?;
    }
    session.run(Stride::Frames(frames), Mouse::default())?;
    apply(session, prepared, &references).map(CheckResults)
}

/// Compares the outputs that the session holds now with what each check expects.
pub fn apply(
    session: &mut Session,
    prepared: &Prepared,
    references: &References,
) -> Result<Vec<CheckResult>> {
    let mut results = Vec::new();
    for (position, planned) in prepared.planned.checks.iter().enumerate() {
        let check = &planned.check;
        let diff = apply_one(session, planned, references.0.get(&position)).map_err(|error| {
            let what = format!("the check of `{}`", *check.output);
            error.at(&check.against.place).context(what)
        })?;
        results.push(CheckResult {
            check: check.clone(),
            diff,
            cannot_fail: planned.cannot_fail.clone(),
        });
    }
    Ok(results)
}

fn apply_one(
    session: &mut Session,
    planned: &PlannedCheck,
    reference: Option<&Array>,
) -> Result<Diff> {
    let output = planned.output;
    let tolerance = Tolerance {
        rtol: planned.check.rtol,
        atol: planned.check.atol,
        equal_nan: planned.check.equal_nan,
    };
    let layout = session.layout(output)?;
    let mut diff = Diff::default();
    let mut compare_next = |session: &mut Session, want: &[u8], scalars: usize| {
        let region = Region::run(diff.compared, want.len() / layout.elem.size());
        let got = session.read(output, region)?;
        diff.add(&layout, &got, want, tolerance, scalars);
        Ok(())
    };
    match &planned.expected {
        Expected::File(file) => file.stream(&mut |want| compare_next(session, want, usize::MAX))?,
        Expected::Start { values, scalars } => compare_next(session, &values.bytes, *scalars)?,
        Expected::Resource(other) => {
            for region in chunks(layout.len(), layout.elem.size()) {
                let want = session.read(*other, region)?;
                compare_next(session, &want, usize::MAX)?;
            }
        }
        Expected::Reference(_) => {
            let want = reference.expect("computed for each such check");
            return diff_with(session, output, want, tolerance);
        }
    }
    Ok(diff)
}

/// Compares a resource with values on the host, a piece at a time.
pub fn diff_with(
    session: &mut Session,
    resource: ResourceId,
    want: &Array,
    tolerance: Tolerance,
) -> Result<Diff> {
    let layout = session.layout(resource)?;
    if !Diff::can_compare(&layout, &want.layout) {
        let message = format!("it is {layout} here, but {} in the reference", want.layout);
        return Err(Error::input(message).help("compare outputs of one size and type"));
    }
    let mut diff = Diff::default();
    for region in chunks(layout.len(), layout.elem.size()) {
        let got = session.read(resource, region)?;
        diff.add(&layout, &got, &want.pick(region), tolerance, usize::MAX);
    }
    Ok(diff)
}
