//! Timing the leaders properly, since the fastest of many quick, noisy times is partly luck.

use super::space::SearchSpace;
use super::store::TrialStore;
use super::trial::{Trial, ends_search};
use crate::engine::{RestartingSession, Setup};
use crate::model::Result;
use crate::ops::sampling::{self, BenchOptions};
use crate::protocol::LoadOptions;
use std::time::Duration;

const FINALISTS: usize = 4;
/// A trial that takes more than this many times the best one's time is no finalist.
const CLOSE_RATIO: f64 = 1.25;
const FINAL_TIMING: BenchOptions = BenchOptions {
    warmup: Duration::from_millis(20),
    budget: Duration::from_millis(200),
    cold: false,
};

/// Times the leaders again, and then each new leader, until the best has been timed again.
pub fn time_finalists(
    store: &mut TrialStore,
    worker: &mut RestartingSession,
    setup: &Setup,
    space: &SearchSpace,
) -> Result<()> {
    for round in 0..3 * FINALISTS {
        let leaders = if round < FINALISTS { FINALISTS } else { 1 };
        let Some(trial) = next_finalist(&mut store.report.trials, leaders) else {
            break;
        };
        let timed = worker.with(|session| {
            let setup = space.setup(setup, &trial.params)?;
            let prepared = session.start(&setup, LoadOptions::default())?;
            sampling::measure(session, &prepared, &FINAL_TIMING)
        });
        setup.check_data()?;
        match timed {
            Ok(timing) => {
                trial.median_ns = Some(timing.frame.median_ns);
                trial.samples = timing.frame.samples;
                trial.finalist = true;
            }
            Err(error) if ends_search(&error) => return Err(error),
            Err(error) => *trial = Trial::failed(trial.params.clone(), &error),
        }
        store.save();
    }
    Ok(())
}

/// Of the fastest few, the first that is close to the best and has not been timed again.
fn next_finalist(trials: &mut [Trial], leaders: usize) -> Option<&mut Trial> {
    let timed = trials
        .iter_mut()
        .filter_map(|trial| Some((trial.median_ns?, trial)));
    let mut ranked: Vec<(f64, &mut Trial)> = timed.collect();
    ranked.sort_by(|(a_ns, _), (b_ns, _)| a_ns.total_cmp(b_ns));
    let slowest_ns = CLOSE_RATIO * ranked.first()?.0;
    let mut leaders = ranked.into_iter().take(leaders);
    let (_, trial) = leaders.find(|(ns, trial)| *ns <= slowest_ns && !trial.finalist)?;
    Some(trial)
}
