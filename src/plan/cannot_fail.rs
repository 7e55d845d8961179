//! Finding checks that say nothing about the kernels, so that none is reported as a pass.

use super::{Expected, Params, Plan, PlannedCheck};
use crate::model::{Diagnostic, Layout, Override, Scalar, Severity};
use crate::project::Project;

/// An `atol` this many times the largest expected value, or 1 if that is more, accepts any plausible output.
const ABSURD_RATIO: f64 = 1000.0;
/// The same for an `atol` where the expected values exist only after a run.
const ABSURD_ATOL: f64 = 1e30;
const LARGEST_HALF: f64 = 65504.0;

/// Plans the same project with these parameters set too. `None` if that fails.
pub type Replan<'a> = &'a dyn Fn(&[Override]) -> Option<(Params, Plan)>;

pub struct CheckReview<'a> {
    pub project: &'a Project,
    pub params: &'a Params,
    pub plan: &'a Plan,
    pub replan: Replan<'a>,
}

/// Why a check cannot fail, and how to mend it.
pub struct CheckFlaw {
    pub reason: String,
    help: &'static str,
}

impl CheckFlaw {
    pub fn warning(&self, planned: &PlannedCheck) -> Diagnostic {
        let output = planned.check.output.as_str();
        let message = format!("the check of `{output}` cannot fail: {}", self.reason);
        Diagnostic::new(Severity::Warning, message)
            .at(&planned.check.against.place)
            .help(self.help)
    }
}

impl CheckReview<'_> {
    pub fn flaw(&self, planned: &PlannedCheck) -> Option<CheckFlaw> {
        let layout = &self.plan.resources[planned.output].layout;
        compares_with_itself(planned)
            .or_else(|| absurd_tolerance(planned, layout))
            .or_else(|| self.reference_is_the_same_run(planned))
            .or_else(|| self.nothing_is_written(planned))
    }

    fn reference_is_the_same_run(&self, planned: &PlannedCheck) -> Option<CheckFlaw> {
        let Expected::Reference(set) = &planned.expected else {
            return None;
        };
        let differs = |params: &Params, name: &str| params.get(name) != self.params.get(name);
        let (params, plan) = (self.replan)(set)?;
        let mut defines = self.project.params.iter().filter(|param| param.define);
        if plan != *self.plan || defines.any(|define| differs(&params, &define.name)) {
            return None;
        }
        let reason = match set.iter().find(|given| differs(&params, &given.name)) {
            Some(unused) => format!("`{}` makes no difference to the reference run", unused.name),
            None => "the reference has the same parameters as this run".into(),
        };
        Some(CheckFlaw {
            reason,
            help: "give the reference another value of a parameter that the passes use",
        })
    }

    fn nothing_is_written(&self, planned: &PlannedCheck) -> Option<CheckFlaw> {
        let resources = &self.plan.resources;
        let other_changes = match planned.expected {
            Expected::Resource(other) => resources[other].changes,
            _ => false,
        };
        let output = &resources[planned.output];
        (!output.changes && !other_changes).then(|| CheckFlaw {
            reason: format!("no pass writes `{}`", *output.name),
            help: "check a buffer or image that a kernel writes",
        })
    }
}

fn compares_with_itself(planned: &PlannedCheck) -> Option<CheckFlaw> {
    matches!(planned.expected, Expected::Resource(other) if other == planned.output).then(|| {
        CheckFlaw {
            reason: format!("it compares `{}` with itself", *planned.check.output),
            help: "name another resource in `same_as`, or give `expected` values",
        }
    })
}

fn absurd_tolerance(planned: &PlannedCheck, layout: &Layout) -> Option<CheckFlaw> {
    let check = &planned.check;
    let columns = layout.elem.columns();
    // Integers are compared exactly, whatever the tolerance.
    if !columns.iter().all(|column| column.scalar.is_float()) {
        return None;
    }
    let is_half = columns.iter().all(|column| column.scalar == Scalar::F16);
    let atol_is_absurd = || match largest_expected(&planned.expected, layout) {
        Some(largest) => check.atol >= ABSURD_RATIO * largest.max(1.0),
        None if is_half => check.atol >= LARGEST_HALF,
        None => check.atol >= ABSURD_ATOL,
    };
    let reason = if check.rtol >= 1.0 {
        format!("rtol = {:?} accepts even an output of zeros", check.rtol)
    } else if check.atol >= ABSURD_RATIO && atol_is_absurd() {
        format!("atol = {:?} accepts any plausible output", check.atol)
    } else {
        return None;
    };
    Some(CheckFlaw {
        reason,
        help: "use a tolerance far below the values, such as rtol = 1e-4",
    })
}

/// The largest finite magnitude among the expected values, where they are known before the run.
fn largest_expected(expected: &Expected, layout: &Layout) -> Option<f64> {
    let columns = layout.elem.columns();
    let mut largest: f64 = 0.0;
    let mut add = |bytes: &[u8]| {
        for element in bytes.chunks_exact(layout.elem.size()) {
            for column in &columns {
                let value = column.scalar.read(&element[column.offset..]).to_f64();
                if value.is_finite() {
                    largest = largest.max(value.abs());
                }
            }
        }
        Ok(())
    };
    match expected {
        Expected::File(file) => file.stream(&mut add).ok()?,
        Expected::Start { values, .. } => add(&values.bytes).ok()?,
        Expected::Resource(_) | Expected::Reference(_) => return None,
    }
    Some(largest)
}
