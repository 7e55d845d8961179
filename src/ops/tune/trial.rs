//! Trying one candidate: build, check, then time.

use super::record::{Trial, Values};
use crate::analysis::Stats;
use crate::data::Array;
use crate::engine::{DeviceRef, Draft, Prepared, RestartingSession, Session, Setup};
use crate::model::{DeviceKind, Error, ErrorKind, Result};
use crate::ops::bench;
use crate::ops::check::{self, References};
use crate::protocol::{LoadOptions, Mouse, Stride};
use std::sync::{Arc, LockResult, RwLock, RwLockReadGuard};
use std::time::{Duration, Instant};

const OPTIONS: LoadOptions = LoadOptions {
    keep_state: false,
    guards: false,
    resets_often: true,
};

/// What a candidate's output must be: what the checks say, or else what the default parameters give.
pub struct Judge {
    references: References,
    defaults: Vec<(crate::model::ResourceId, Array)>,
    /// A frame this long counts as a hang, unless the user gave a shorter limit.
    patience: Duration,
}

impl Judge {
    pub fn new(session: &mut Session, setup: &Setup, prepared: &Arc<Prepared>) -> Result<Self> {
        let references = References::compute(session, setup, prepared, 1)?;
        session.load(prepared, OPTIONS)?;
        let started = Instant::now();
        session.run(Stride::Frames(1), Mouse::default())?;
        let patience = Duration::from_secs(10) + 50 * started.elapsed();
        let outputs = prepared
            .plan()
            .outputs()
            .filter(|_| prepared.planned.checks.is_empty());
        let defaults = outputs
            .map(|resource| Ok((resource, session.read_all(resource)?)))
            .collect::<Result<_>>()?;
        bench::timer_check(session)?;
        Ok(Self {
            references,
            defaults,
            patience,
        })
    }

    fn verify(&self, session: &mut Session, prepared: &Prepared) -> Result<()> {
        let wrong = |why: String| Err(Error::new(ErrorKind::Check, why));
        if let Some(overrun) = session.progress.overruns.first() {
            return wrong(prepared.describe_overrun(overrun).message);
        }
        if let Some(failure) = check::apply(session, prepared, &self.references)?
            .iter()
            .find_map(check::CheckResult::failure)
        {
            return wrong(failure.message);
        }
        let mut is_compared = self.defaults.is_empty();
        for (resource, want) in &self.defaults {
            let (name, layout) = (
                &*prepared.plan().resources[*resource].name,
                session.layout(*resource)?,
            );
            // Scratch space between two passes may follow a tuned parameter, and shows in what is made from it.
            if layout != want.layout && prepared.plan().uses_of(*resource).count() > 1 {
                continue;
            } else if (&layout.elem, layout.len()) != (&want.layout.elem, want.layout.len()) {
                return Err(uncheckable(&format!(
                    "`{name}` is {layout}, and {} by default",
                    want.layout
                )));
            }
            is_compared = true;
            let diff = check::diff_with(session, *resource, want, check::BETWEEN_RUNS)?;
            if !diff.matches() {
                return wrong(format!(
                    "`{name}` differs from the default parameters' output: {}",
                    diff.text()
                ));
            }
        }
        if is_compared {
            Ok(())
        } else {
            Err(uncheckable(
                "every output's size differs from the default's",
            ))
        }
    }
}

fn uncheckable(why: &str) -> Error {
    Error::input(format!("it cannot be checked without [[checks]]: {why}"))
}

/// One worker's share of a search.
pub struct Runner<'a> {
    pub device: &'a DeviceRef,
    pub processor: &'a RwLock<()>,
    pub judge: &'a Judge,
    /// Whether its device has another worker, so that the search can do without this one.
    pub is_spare: bool,
}

impl Runner<'_> {
    pub fn open(&self, restarting: &mut RestartingSession) -> Result<()> {
        let _busy = self.share_a_cpu();
        let timeout = &mut restarting.open()?.control.frame_timeout;
        *timeout = self.judge.patience.min(*timeout);
        Ok(())
    }

    /// An error ends the whole search, and is not held against the candidate: it was stopped, or the device is gone.
    pub fn run(
        &self,
        restarting: &mut RestartingSession,
        setup: &Setup,
        params: Values,
        best_ns: Option<f64>,
    ) -> Result<Trial> {
        let trial = match restarting.with(|session| self.measure(session, setup, best_ns)) {
            Ok(stats) => Trial::passed(params, &stats),
            Err(error) if matches!(error.kind, ErrorKind::Cancelled | ErrorKind::Device) => {
                return Err(error);
            }
            Err(error) => Trial::failed(params, &error),
        };
        Ok(Trial {
            device: Some(self.device.name()),
            ..trial
        })
    }

    /// Opening and building disturb a CPU's timing, and not a GPU's.
    fn share_a_cpu(&self) -> Option<LockResult<RwLockReadGuard<'_, ()>>> {
        (self.device.info.kind != DeviceKind::Gpu).then(|| self.processor.read())
    }

    fn measure(&self, session: &mut Session, setup: &Setup, best_ns: Option<f64>) -> Result<Stats> {
        let building = self.share_a_cpu();
        let prepared = session.prepare(setup, &mut Draft::default())?;
        let running = building.unwrap_or_else(|| self.processor.read());
        session.load(
            &prepared,
            LoadOptions {
                guards: true,
                ..OPTIONS
            },
        )?;
        session.run(Stride::Frames(1), Mouse::default())?;
        self.judge.verify(session, &prepared)?;
        session.load(&prepared, OPTIONS)?;
        drop(running);
        let _alone = self.processor.write();
        let mut times = bench::sample(session, Duration::from_millis(1), false)?.frame_ns;
        let is_loser = |times: &[u64], by: f64| {
            best_ns.is_some_and(|best| times.iter().all(|&ns| ns as f64 > by * best))
        };
        // Clear losers are dropped after a sample or two.
        while times.len() < 5 && !is_loser(&times, if times.len() == 1 { 2.0 } else { 1.25 }) {
            times.extend(bench::sample(session, Duration::from_millis(3), false)?.frame_ns);
        }
        Ok(Stats::of(&times))
    }
}
