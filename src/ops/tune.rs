//! Searching for the fastest correct parameters. A candidate may be wrong, crash or hang; the search goes on.

mod record;
mod space;
mod trial;

pub use record::{Status, Trial, Tuned};
pub use space::Space;

use super::bench::{self, BenchOptions};
use crate::analysis::Search;
use crate::engine::{Control, DeviceRef, Draft, Session, Setup};
use crate::model::{DeviceKind, Error, ErrorKind, Key, Result};
use crate::protocol::LoadOptions;
use record::Store;
use std::sync::{Mutex, RwLock};
use std::time::{Duration, Instant};
use trial::{Judge, Runner};

#[derive(Clone, Debug, Default)]
pub struct TuneOptions {
    /// No new candidate is started after this.
    pub budget: Option<Duration>,
    pub max_trials: Option<usize>,
    pub jobs: Option<usize>,
    /// Ignores what an earlier search found.
    pub fresh: bool,
}

const FINALISTS: usize = 4;
/// A GPU's driver opens contexts one at a time, so more workers cost more than they save.
const MOST_JOBS_ON_A_GPU: usize = 8;

struct Board {
    search: Search,
    store: Store,
    started: usize,
    failure: Option<Error>,
}

/// The candidates are shared out between the session's device and `others` like it. `on_trial` sees the results so far.
pub fn tune(
    mut session: Session,
    others: &[DeviceRef],
    setup: &Setup,
    options: &TuneOptions,
    on_trial: &(dyn Fn(&Tuned) + Sync),
) -> Result<(Tuned, Space)> {
    let (devices, control) = (&[std::slice::from_ref(&session.device), others].concat(), &session.control.clone());
    let (device, began) = (&devices[0], Instant::now());
    if let Some(other) = devices.iter().find(|other| other.info.name != device.info.name) {
        return Err(Error::input(format!("{} and {} are not alike", device.name(), other.name()))
            .help("tune on one kind of device at a time"));
    }
    let quiet = Control { progress: Control::default().progress, ..control.silent() };
    (control.progress)("Running the default parameters", 0.0);
    session.control = quiet.clone();
    let prepared = session.prepare(setup, &mut Draft::default())?;
    super::run::require_passes(&prepared)?;
    let space = Space::of(&mut session, setup, &prepared)?;
    let judge = Judge::new(&mut session, setup, &prepared)?;
    let key = Key::of(&(
        prepared.source_key(),
        &*prepared.text,
        &prepared.compiled.bundle.program.prelude,
        &setup.set,
        device.key(),
        prepared.plan().resources.iter().map(|resource| &resource.fill.value).collect::<Vec<_>>(),
    ));
    let store = Store::open(
        key,
        Tuned {
            device: device.name(),
            driver: device.info.driver_version.clone(),
            candidates: space.candidates.len(),
            trials: Vec::new(),
        },
        options.fresh,
    );
    let mut search = Search::new(space.candidates.clone());
    for trial in &store.tuned.trials {
        space.find(&trial.params).into_iter().for_each(|candidate| search.record(candidate, trial.median_ns));
    }
    let resumed = store.tuned.trials.len();
    on_trial(&store.tuned);

    let bytes: u64 = prepared.plan().resources.iter().map(|resource| 2 * resource.layout.size_bytes() as u64).sum();
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let to_try = space.candidates.len().saturating_sub(resumed).min(options.max_trials.unwrap_or(usize::MAX));
    let jobs = options
        .jobs
        .unwrap_or(
            cores
                .min(if device.info.kind == DeviceKind::Gpu { MOST_JOBS_ON_A_GPU } else { 16 })
                .min((device.info.global_mem_bytes / 2 / bytes.max(1)) as usize)
                .min(to_try.div_ceil(4)),
        )
        .max(devices.len());
    // One lock for each processor: timing holds it alone.
    let processor = |at: usize| {
        devices
            .iter()
            .position(|other| {
                other.is_same(&devices[at]) || other.info.kind != DeviceKind::Gpu && other.host == devices[at].host
            })
            .unwrap_or(at)
    };
    let locks: Vec<RwLock<()>> = devices.iter().map(|_| RwLock::new(())).collect();
    let board = Mutex::new(Board { search, store, started: 0, failure: None });
    let lock = || board.lock().expect("no holder panics");
    let (mut first, kept) = (Some(session), Mutex::new(None));
    std::thread::scope(|scope| {
        for job in 0..jobs {
            let at = job % devices.len();
            let mut runner = Runner {
                device: &devices[at],
                session: first.take(),
                control: &quiet,
                processor: &locks[processor(at)],
                judge: &judge,
            };
            let (space, lock, kept) = (&space, &lock, &kept);
            scope.spawn(move || {
                loop {
                    let mut board = lock();
                    let is_over = board.failure.is_some()
                        || board.started >= to_try
                        || options.budget.is_some_and(|budget| began.elapsed() >= budget && board.started > 0);
                    let Some(candidate) = board.search.pick().filter(|_| !is_over) else {
                        if job == 0 {
                            *kept.lock().expect("no holder panics") = runner.session;
                        }
                        return;
                    };
                    board.started += 1;
                    let best_ns = board.store.tuned.best().and_then(|best| best.median_ns);
                    drop(board);
                    let params = space.params(&candidate);
                    let result = space.setup(setup, &params).and_then(|setup| runner.run(&setup, params, best_ns));
                    let mut board = lock();
                    match result {
                        Ok(trial) => {
                            board.search.record(candidate, trial.median_ns);
                            board.store.add(trial);
                            on_trial(&board.store.tuned);
                            let done = board.store.tuned.trials.len();
                            let by_time = options
                                .budget
                                .map_or(0.0, |budget| began.elapsed().as_secs_f32() / budget.as_secs_f32());
                            (control.progress)(
                                &format!("Tried {done} of {}", space.candidates.len()),
                                by_time.max((done - resumed) as f32 / to_try as f32),
                            );
                        }
                        Err(error) => board.failure = Some(error),
                    }
                }
            });
        }
    });
    let Board { mut store, failure, .. } = board.into_inner().expect("no holder panics");
    failure.map_or(Ok(()), Err)?;
    (control.progress)("Measuring the finalists again", 1.0);
    finals(&mut store, kept.into_inner().expect("no holder panics"), device, setup, &space, &quiet)?;
    store.save();
    Ok((store.tuned, space))
}

/// The fastest of many noisy times is partly luck, so the leaders are timed properly, until the best is one of them.
fn finals(
    store: &mut Store,
    mut session: Option<Session>,
    device: &DeviceRef,
    setup: &Setup,
    space: &Space,
    control: &Control,
) -> Result<()> {
    let options = BenchOptions { warmup: Duration::from_millis(20), budget: Duration::from_millis(200), cold: false };

    for round in 0..3 * FINALISTS {
        let trials = &store.tuned.trials;
        let mut ranked: Vec<(usize, f64)> =
            trials.iter().enumerate().filter_map(|(at, trial)| Some((at, trial.median_ns?))).collect();
        ranked.sort_by(|a, b| a.1.total_cmp(&b.1));
        let close = ranked
            .iter()
            .take(if round < FINALISTS { FINALISTS } else { 1 })
            .filter(|(_, ns)| *ns <= 1.25 * ranked[0].1);
        let Some(at) = close.map(|(at, _)| *at).find(|&at| !trials[at].finalist) else { break };
        let timed = session.take().map_or_else(|| Session::open(device, control), Ok).and_then(|mut open| {
            let prepared = open.start(&space.setup(setup, &trials[at].params)?, LoadOptions::default())?;
            let timing = bench::measure(&mut open, &prepared, &options)?;
            session = Some(open);
            Ok(timing.frame)
        });
        let trial = &mut store.tuned.trials[at];
        match timed {
            Ok(frame) => {
                (trial.median_ns, trial.samples, trial.finalist) = (Some(frame.median_ns), frame.samples, true)
            }
            Err(error) if error.kind == ErrorKind::Cancelled => return Err(error),
            Err(error) => *trial = Trial::failed(trial.params.clone(), &error),
        }
        store.save();
    }
    Ok(())
}
