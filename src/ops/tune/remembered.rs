//! Using the best trial of a search in a later run.

use super::space::SearchSpace;
use super::store::TrialStore;
use super::trial::Trial;
use crate::engine::{Draft, Session, Setup};
use crate::model::{Error, Result};

/// The setup with the best trial of its search on this device, and that trial.
pub fn with_winner(session: &mut Session, setup: &Setup) -> Result<(Setup, Trial)> {
    // A search that applied the checks also serves a run that leaves them out.
    for skip_checks in [false, true]
        .into_iter()
        .filter(|&skips| setup.skip_checks || !skips)
    {
        let mut searched = setup.clone();
        searched.skip_checks = skip_checks;
        let prepared = match session.prepare(&searched, &mut Draft::default()) {
            Err(_) if skip_checks != setup.skip_checks => continue,
            prepared => prepared?,
        };
        let report = TrialStore::open(session, &searched, &prepared, false)?.report;
        if let Some(best) = report.best() {
            let space = SearchSpace::of(session, &searched, &prepared, report.pass.as_deref())?;
            return Ok((space.setup(setup, &best.params)?, best.clone()));
        }
    }
    let message = format!(
        "this target has not been tuned on {}",
        session.device.name()
    );
    Err(Error::input(message).help("run `clpad tune` with the same flags; a change to the source or the project needs a new search"))
}
