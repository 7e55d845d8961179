//! Applying a project's checks to a session's outputs.

use crate::analysis::{Diff, Tolerance};
use crate::data::{Array, chunks};
use crate::engine::{Prepared, Session, Setup};
use crate::model::{Diagnostic, Error, Region, Result, Severity};
use crate::plan::{Expected, PlannedCheck};
use crate::project::Check;
use crate::protocol::{LoadOptions, Mouse, Stride};
use std::collections::HashMap;

pub struct CheckResult {
    pub check: Check,
    pub diff: Diff,
}

impl CheckResult {
    pub fn failure(&self) -> Option<Diagnostic> {
        let message = format!(
            "the check of `{}` fails: {}",
            *self.check.output,
            self.diff.text()
        );
        (!self.diff.matches())
            .then(|| Diagnostic::new(Severity::Error, message).at(&self.check.against.place))
    }
}

/// For comparing two runs of a project with each other, where a NaN in both is no difference.
pub const BETWEEN_RUNS: Tolerance = Tolerance {
    rtol: Check::RTOL,
    atol: Check::ATOL,
    equal_nan: true,
};

pub fn tolerance(check: &Check) -> Tolerance {
    Tolerance {
        rtol: check.rtol,
        atol: check.atol,
        equal_nan: check.equal_nan,
    }
}

/// The outputs that `reference` checks compare with, by the check's position.
#[derive(Default)]
pub struct References(pub HashMap<usize, Array>);

impl References {
    /// Runs the project once for each such check. The session is left with the last of them loaded.
    pub fn compute(
        session: &mut Session,
        setup: &Setup,
        prepared: &Prepared,
        frames: u64,
    ) -> Result<Self> {
        let silent = session.control.silent();
        let control = std::mem::replace(&mut session.control, silent);
        let checks = prepared.planned.checks.iter().enumerate();
        let wanted = checks.filter_map(|(at, check)| {
            if let Expected::Reference(set) = &check.expected {
                Some((at, check, set))
            } else {
                None
            }
        });
        let arrays = wanted.map(|(at, check, set)| {
            let array = session
                .start(
                    &setup.varied(set, &prepared.project),
                    LoadOptions::default(),
                )
                .and_then(|_| {
                    session.run(Stride::Frames(frames), Mouse::default())?;
                    session.read_all(check.output)
                });
            Ok((
                at,
                array.map_err(|error| {
                    error
                        .at(&check.check.against.place)
                        .context("the reference run")
                })?,
            ))
        });
        let arrays = arrays.collect::<Result<_>>();
        session.control = control;
        arrays.map(Self)
    }
}

/// Compares a resource with values on the host, a piece at a time.
pub fn diff_with(
    session: &mut Session,
    resource: crate::model::ResourceId,
    want: &Array,
    tolerance: Tolerance,
) -> Result<Diff> {
    let layout = session.layout(resource)?;
    if (&layout.elem, layout.len()) != (&want.layout.elem, want.layout.len()) {
        return Err(Error::input(format!(
            "it is {layout} here, but {} in the reference",
            want.layout
        ))
        .help("compare outputs of one size and type"));
    }
    let mut diff = Diff::default();
    for run in chunks(layout.len(), layout.elem.size()) {
        diff.add(
            &layout,
            &session.read(resource, run)?,
            &want.pick(run),
            tolerance,
            usize::MAX,
        );
    }
    Ok(diff)
}

fn apply_one(
    session: &mut Session,
    planned: &PlannedCheck,
    reference: Option<&Array>,
) -> Result<Diff> {
    let (output, tolerance) = (planned.output, tolerance(&planned.check));
    let (layout, mut diff) = (session.layout(output)?, Diff::default());
    let mut add = |session: &mut Session, want: &[u8], scalars: usize| {
        let got = session.read(
            output,
            Region::run(diff.compared, want.len() / layout.elem.size()),
        )?;
        diff.add(&layout, &got, want, tolerance, scalars);
        Ok(())
    };
    match &planned.expected {
        Expected::File(file) => file.stream(&mut |want| add(session, want, usize::MAX))?,
        Expected::Start { values, scalars } => add(session, &values.bytes, *scalars)?,
        Expected::Resource(other) => {
            chunks(layout.len(), layout.elem.size()).try_for_each(|run| {
                let want = session.read(*other, run)?;
                add(session, &want, usize::MAX)
            })?
        }
        Expected::Reference(_) => {
            return diff_with(
                session,
                output,
                reference.expect("computed for each such check"),
                tolerance,
            );
        }
    }
    Ok(diff)
}

pub fn apply(
    session: &mut Session,
    prepared: &Prepared,
    references: &References,
) -> Result<Vec<CheckResult>> {
    let apply = |(at, planned): (usize, &PlannedCheck)| {
        let about = |error: Error| {
            error
                .at(&planned.check.against.place)
                .context(format_args!("the check of `{}`", *planned.check.output))
        };
        Ok(CheckResult {
            check: planned.check.clone(),
            diff: apply_one(session, planned, references.0.get(&at)).map_err(about)?,
        })
    };
    prepared
        .planned
        .checks
        .iter()
        .enumerate()
        .map(apply)
        .collect()
}
