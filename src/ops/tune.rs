//! Searching for the fastest correct parameters. A candidate may be wrong, crash or hang; the
//! search goes on.

mod finals;
mod pool;
mod remembered;
mod report;
mod runner;
mod space;
mod store;
mod trial;
mod verify;
mod winner;

pub use remembered::with_winner;
pub use report::{TrialOrder, TrialPlot, TuneReport};
pub use space::{SearchSpace, require_effect};
pub use trial::{Trial, TrialStatus, ends_search};
use winner::WinningLaunch;

use crate::engine::{self, Control, DeviceRef, Draft, Prepared, RestartingSession, Session, Setup};
use crate::model::{DeviceKind, Error, Result};
use pool::{TrialPool, TrialQueue};
use std::time::{Duration, Instant};
use store::TrialStore;
use verify::OutputVerifier;

/// A GPU's driver opens contexts one at a time, and sshd turns away more than ten logins at once.
const MOST_JOBS_ON_A_GPU_OR_HOST: usize = 8;
const MOST_JOBS: usize = 16;
/// A worker is worth starting for this many candidates.
const CANDIDATES_PER_JOB: usize = 4;

#[derive(Clone, Debug, Default)]
pub struct TuneOptions {
    /// No new candidate is started after this.
    pub budget: Option<Duration>,
    pub max_trials: Option<usize>,
    pub jobs: Option<usize>,
    /// Ignores what an earlier search found.
    pub fresh: bool,
}

#[derive(Debug)]
pub struct TuneOutcome {
    pub report: TuneReport,
    /// Writes a trial's values into the project.
    pub space: SearchSpace,
}

/// The candidates are shared out between the session's device and `others` like it. `on_trial`
/// sees the results so far.
pub fn search(
    mut session: Session,
    others: &[DeviceRef],
    setup: &Setup,
    options: &TuneOptions,
    on_trial: &(dyn Fn(&TuneReport) + Sync),
) -> Result<TuneOutcome> {
    let began = Instant::now();
    let setup = &setup.pinned();
    let control = session.control.clone();
    let others = &[others, &engine::on_other_tasks(&session.device, &control)].concat();
    let devices = like_devices(&session.device, others)?;
    (control.progress)("Running the default parameters", 0.0);
    // Only the search as a whole reports progress.
    session.control = Control {
        progress: Control::default().progress,
        ..control.silent()
    };

    let prepared = session.prepare(setup, &mut Draft::default())?;
    super::run::require_passes(&prepared)?;
    let mut store = TrialStore::open(&session, setup, &prepared, options.fresh)?;
    let space = SearchSpace::of(&mut session, setup, &prepared, store.report.pass.as_deref())?;
    let verifier = OutputVerifier::new(&mut session, setup, &prepared)?;
    store.report.candidates = space.candidates.len();
    store.report.pass = space.pass().map(Into::into);
    store.report.other_devices = others.iter().map(DeviceRef::name).collect();
    on_trial(&store.report);

    let queue = TrialQueue::resume(store, &space, options.max_trials, options.budget, began);
    let usual_jobs = usual_jobs(&session.device, &prepared, queue.most_trials);
    let pool = TrialPool {
        setup,
        space: &space,
        verifier: &verifier,
        devices: &devices,
        jobs: options.jobs.unwrap_or(usual_jobs).max(devices.len()),
        worker_control: session.control.clone(),
        on_progress: &|report, fraction| {
            on_trial(report);
            (control.progress)(&report.progress_text(), fraction);
        },
    };
    let mut first_worker = RestartingSession::of(session);
    let mut store = pool.run(queue, &mut first_worker)?;

    (control.progress)("Measuring the finalists again", 1.0);
    finals::time_finalists(&mut store, &mut first_worker, setup, &space)?;
    let mut report = store.report;
    if let Some(best) = report.best() {
        let best = space.setup(setup, &best.params)?;
        report.winner = Some(first_worker.with(|session| WinningLaunch::of(session, &best))?);
    }
    Ok(TuneOutcome { report, space })
}

fn like_devices(first: &DeviceRef, others: &[DeviceRef]) -> Result<Vec<DeviceRef>> {
    if let Some(other) = others.iter().find(|other| !other.is_like(first)) {
        let message = format!("{} and {} are not alike", first.name(), other.name());
        return Err(Error::input(message).help("tune on one kind of device at a time"));
    }
    Ok([std::slice::from_ref(first), others].concat())
}

/// A worker for each core, as far as the device's memory and the number of candidates allow.
fn usual_jobs(device: &DeviceRef, prepared: &Prepared, trials: usize) -> usize {
    let resources = prepared.plan().resources.iter();
    let data_bytes: usize = resources.map(|resource| resource.layout.size_bytes()).sum();
    // Each worker also keeps a copy of the first contents, and half the memory is left free.
    let that_fit = device.info.global_mem_bytes / (4 * data_bytes.max(1) as u64);
    let most = if device.info.kind == DeviceKind::Gpu || device.host.is_some() {
        MOST_JOBS_ON_A_GPU_OR_HOST
    } else {
        MOST_JOBS
    };
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    cores
        .min(most)
        .min(that_fit as usize)
        .min(trials.div_ceil(CANDIDATES_PER_JOB))
}
