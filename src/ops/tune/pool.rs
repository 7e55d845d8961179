//! Sharing the candidates out between workers.

use super::report::TuneReport;
use super::runner::TrialRunner;
use super::space::SearchSpace;
use super::store::TrialStore;
use super::trial::Trial;
use super::verify::OutputVerifier;
use crate::analysis::{Candidate, CandidatePicker};
use crate::engine::{Control, DeviceRef, RestartingSession, Setup};
use crate::model::{Error, Result};
use std::sync::{Mutex, MutexGuard, RwLock};
use std::time::{Duration, Instant};

/// What the workers share: the candidates that are left, and the results so far.
pub struct TrialQueue {
    picker: CandidatePicker,
    store: TrialStore,
    /// How many candidates this run may start.
    pub most_trials: usize,
    started_trials: usize,
    began: Instant,
    budget: Option<Duration>,
    failure: Option<Error>,
}

impl TrialQueue {
    pub fn resume(
        store: TrialStore,
        space: &SearchSpace,
        most_new_trials: Option<usize>,
        budget: Option<Duration>,
        began: Instant,
    ) -> Self {
        let trials = &store.report.trials;
        let mut picker = CandidatePicker::new(space.candidates.clone());
        for trial in trials {
            if let Some(candidate) = space.find(&trial.params) {
                picker.record(candidate, trial.median_ns);
            }
        }
        let untried = space.candidates.len().saturating_sub(trials.len());
        Self {
            picker,
            store,
            most_trials: untried.min(most_new_trials.unwrap_or(usize::MAX)),
            started_trials: 0,
            began,
            budget,
            failure: None,
        }
    }

    fn budget_used(&self) -> f32 {
        let used = |budget| self.began.elapsed().div_duration_f32(budget);
        self.budget.map_or(0.0, used)
    }

    /// However short the budget is, one candidate is tried.
    fn is_over(&self) -> bool {
        let is_late = self.budget_used() >= 1.0 && self.started_trials > 0;
        self.failure.is_some() || self.started_trials >= self.most_trials || is_late
    }

    fn fraction_done(&self) -> f32 {
        let by_count = self.started_trials as f32 / self.most_trials as f32;
        by_count.max(self.budget_used())
    }

    fn take(&mut self) -> Option<Candidate> {
        if self.is_over() {
            return None;
        }
        let candidate = self.picker.pick()?;
        self.started_trials += 1;
        Some(candidate)
    }

    fn add(&mut self, candidate: Candidate, trial: Trial) {
        self.picker.record(candidate, trial.median_ns);
        self.store.add(trial);
    }
}

pub struct TrialPool<'a> {
    pub setup: &'a Setup,
    pub space: &'a SearchSpace,
    pub verifier: &'a OutputVerifier,
    pub devices: &'a [DeviceRef],
    /// How many workers there are, dealt to the devices in turn. Each device has at least one.
    pub jobs: usize,
    pub worker_control: Control,
    /// Takes the results so far, and how far along the search is from 0 to 1.
    pub on_progress: &'a (dyn Fn(&TuneReport, f32) + Sync),
}

fn lock(queue: &Mutex<TrialQueue>) -> MutexGuard<'_, TrialQueue> {
    queue.lock().expect("no holder panics")
}

impl TrialPool<'_> {
    /// Tries candidates until the queue ends. `first_worker` is on the first device.
    pub fn run(
        &self,
        mut queue: TrialQueue,
        first_worker: &mut RestartingSession,
    ) -> Result<TrialStore> {
        // Each device gets its first candidate now, so that one that is slow to connect takes part.
        let mut dealt: Vec<_> = self.devices.iter().map(|_| queue.take()).collect();
        dealt.resize(self.jobs, None);
        let processors: Vec<RwLock<()>> = self.devices.iter().map(|_| RwLock::new(())).collect();
        let queue = Mutex::new(queue);
        std::thread::scope(|scope| {
            let queue = &queue;
            for (job, candidate) in dealt.iter().cloned().enumerate().skip(1) {
                let runner = self.runner(job, &processors);
                let mut worker = RestartingSession::new(runner.device, &self.worker_control);
                scope.spawn(move || self.work(queue, &runner, &mut worker, candidate));
            }
            let runner = self.runner(0, &processors);
            self.work(queue, &runner, first_worker, dealt[0].clone());
        });
        let queue = queue.into_inner().expect("no holder panics");
        queue.store.save();
        queue.failure.map_or(Ok(queue.store), Err)
    }

    fn runner<'a>(&'a self, job: usize, processors: &'a [RwLock<()>]) -> TrialRunner<'a> {
        let device = &self.devices[job % self.devices.len()];
        let processor = self
            .devices
            .iter()
            .position(|other| other.shares_processor(device));
        TrialRunner {
            device,
            processor: &processors[processor.expect("the device itself is in the list")],
            verifier: self.verifier,
            is_spare: job >= self.devices.len(),
        }
    }

    fn work(
        &self,
        queue: &Mutex<TrialQueue>,
        runner: &TrialRunner<'_>,
        worker: &mut RestartingSession,
        mut dealt: Option<Candidate>,
    ) {
        while dealt.is_some() || !lock(queue).is_over() {
            if let Err(error) = runner.open(worker) {
                if !runner.is_spare {
                    lock(queue).failure = Some(error);
                }
                return;
            }
            let Some(candidate) = dealt.take().or_else(|| lock(queue).take()) else {
                return;
            };
            let best_ns = lock(queue).store.report.best_ns();
            let params = self.space.params(&candidate);
            let setup = self.space.setup(self.setup, &params);
            let tried = setup.and_then(|setup| runner.run(worker, &setup, params, best_ns));
            let mut queue = lock(queue);
            match self.setup.check_data().and(tried) {
                Ok(trial) => {
                    queue.add(candidate, trial);
                    (self.on_progress)(&queue.store.report, queue.fraction_done());
                }
                Err(error) => queue.failure = Some(error),
            }
        }
    }
}
