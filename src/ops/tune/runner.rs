//! Trying one candidate: build, check, then time.

use super::trial::{Trial, ends_search};
use super::verify::{OutputVerifier, TRIAL_LOAD};
use crate::analysis::Stats;
use crate::engine::{DeviceRef, Draft, RestartingSession, Session, Setup};
use crate::model::{DeviceKind, Result};
use crate::ops::sampling::sample;
use crate::ops::timing::ParamValues;
use crate::protocol::{LoadOptions, Mouse, Stride};
use std::sync::{LockResult, RwLock, RwLockReadGuard};
use std::time::Duration;

const SAMPLES_PER_TRIAL: usize = 5;

/// One worker's share of a search.
pub struct TrialRunner<'a> {
    pub device: &'a DeviceRef,
    /// Timing locks it for writing, and so has the processor to itself. Other work locks it for
    /// reading.
    pub processor: &'a RwLock<()>,
    pub verifier: &'a OutputVerifier,
    /// Whether its device has another worker, so that the search can do without this one.
    pub is_spare: bool,
}

impl TrialRunner<'_> {
    pub fn open(&self, worker: &mut RestartingSession) -> Result<()> {
        let _opening = self.lock_if_cpu();
        let control = &mut worker.open()?.control;
        control.frame_timeout = control.frame_timeout.min(self.verifier.hang_timeout);
        Ok(())
    }

    /// An error ends the whole search, and is not held against the candidate.
    pub fn run(
        &self,
        worker: &mut RestartingSession,
        setup: &Setup,
        params: ParamValues,
        best_ns: Option<f64>,
    ) -> Result<Trial> {
        let mut trial = match worker.with(|session| self.measure(session, setup, best_ns)) {
            Ok(stats) => Trial::passed(params, &stats),
            Err(error) if ends_search(&error) => return Err(error),
            Err(error) => Trial::failed(params, &error),
        };
        trial.device = Some(self.device.name());
        Ok(trial)
    }

    /// Opening and building disturb a CPU's timing, and not a GPU's.
    fn lock_if_cpu(&self) -> Option<LockResult<RwLockReadGuard<'_, ()>>> {
        (self.device.info.kind != DeviceKind::Gpu).then(|| self.processor.read())
    }

    fn measure(&self, session: &mut Session, setup: &Setup, best_ns: Option<f64>) -> Result<Stats> {
        let building = self.lock_if_cpu();
        let prepared = session.prepare(setup, &mut Draft::default())?;

        let checking = building.unwrap_or_else(|| self.processor.read());
        let guarded = LoadOptions {
            guards: true,
            ..TRIAL_LOAD
        };
        session.load(&prepared, guarded)?;
        session.run(Stride::Frames(1), Mouse::default())?;
        self.verifier.verify(session, &prepared)?;
        session.load(&prepared, TRIAL_LOAD)?;
        drop(checking);

        let _timing = self.processor.write();
        let mut times = sample(session, Duration::from_millis(1), false)?.frame_ns;
        while times.len() < SAMPLES_PER_TRIAL && !is_clear_loser(&times, best_ns) {
            times.extend(sample(session, Duration::from_millis(3), false)?.frame_ns);
        }
        Ok(Stats::of(&times))
    }
}

/// A single sample may be a hiccup, so it must be further behind.
fn is_clear_loser(times: &[u64], best_ns: Option<f64>) -> bool {
    let ratio = if times.len() == 1 { 2.0 } else { 1.25 };
    best_ns.is_some_and(|best_ns| times.iter().all(|&ns| ns as f64 > ratio * best_ns))
}
