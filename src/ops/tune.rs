//! Searching for the fastest correct parameters. A candidate may be wrong, crash or hang; the search goes on.

mod record;
mod space;
mod store;
mod trial;

pub use record::{Trial, TrialStatus, TuneReport};
pub use space::SearchSpace;

use super::bench::{self, BenchOptions};
use crate::analysis::Search;
use crate::engine::{Control, DeviceRef, Draft, Prepared, RestartingSession, Session, Setup};
use crate::model::{DeviceKind, Error, ErrorKind, Result};
use crate::protocol::LoadOptions;
use std::sync::{Mutex, MutexGuard, RwLock};
use std::time::{Duration, Instant};
use store::{Store, Terms};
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
/// A GPU's driver opens contexts one at a time, and sshd turns away more than ten logins at once.
const FEW_JOBS: usize = 8;

/// What the workers share.
struct Board {
    search: Search,
    store: Store,
    started: usize,
    failure: Option<Error>,
}

struct Tuner<'a> {
    setup: &'a Setup,
    options: &'a TuneOptions,
    control: &'a Control,
    on_trial: &'a (dyn Fn(&TuneReport) + Sync),
    space: &'a SearchSpace,
    began: Instant,
    /// How many candidates this run may start.
    to_try: usize,
    board: Mutex<Board>,
}

/// The candidates are shared out between the session's device and `others` like it. `on_trial` sees the results so far.
pub fn tune(
    mut session: Session,
    others: &[DeviceRef],
    setup: &Setup,
    options: &TuneOptions,
    on_trial: &(dyn Fn(&TuneReport) + Sync),
) -> Result<(TuneReport, SearchSpace)> {
    let (devices, control) = (
        &[std::slice::from_ref(&session.device), others].concat(),
        &session.control.clone(),
    );
    let (device, setup, began) = (&devices[0], &setup.pinned(), Instant::now());
    if let Some(other) = others.iter().find(|other| !other.is_like(device)) {
        return Err(Error::input(format!(
            "{} and {} are not alike",
            device.name(),
            other.name()
        ))
        .help("tune on one kind of device at a time"));
    }
    let quiet = Control {
        progress: Control::default().progress,
        ..control.silent()
    };
    (control.progress)("Running the default parameters", 0.0);
    session.control = quiet.clone();
    let prepared = session.prepare(setup, &mut Draft::default())?;
    super::run::require_passes(&prepared)?;
    let store = Store::open(
        device,
        setup,
        &prepared,
        Terms::of(&prepared, control)?,
        options.fresh,
    );
    let space = SearchSpace::of(&mut session, setup, &prepared, store.tuned.pass.as_deref())?;
    let judge = Judge::new(&mut session, setup, &prepared)?;

    let board = Board::resume(store, &space);
    on_trial(&board.store.tuned);
    let untried = space
        .candidates
        .len()
        .saturating_sub(board.store.tuned.trials.len());
    let to_try = untried.min(options.max_trials.unwrap_or(usize::MAX));
    let jobs = options
        .jobs
        .unwrap_or_else(|| usual_jobs(device, &prepared, to_try))
        .max(devices.len());
    let tuner = Tuner {
        setup,
        options,
        control,
        on_trial,
        space: &space,
        began,
        to_try,
        board: Mutex::new(board),
    };

    // One lock for each processor: timing holds it alone. The CPU devices of one machine are one processor.
    let locks: Vec<RwLock<()>> = devices.iter().map(|_| RwLock::new(())).collect();
    let processor = |device: &DeviceRef| {
        let shares = |other: &DeviceRef| {
            other.is_same(device) || other.info.kind != DeviceKind::Gpu && other.host == device.host
        };
        &locks[devices.iter().position(shares).expect("it is one of them")]
    };
    let mut first = RestartingSession::of(session);
    // Each device is dealt its first candidate now, so that one that is slow to connect still takes part.
    let mut dealt: Vec<_> = devices.iter().map(|_| tuner.pick()).collect();
    dealt.resize(jobs, None);
    std::thread::scope(|scope| {
        let mut shares =
            devices
                .iter()
                .cycle()
                .zip(dealt)
                .enumerate()
                .map(|(job, (device, dealt))| {
                    (
                        Runner {
                            device,
                            processor: processor(device),
                            judge: &judge,
                            is_spare: job >= devices.len(),
                        },
                        dealt,
                    )
                });
        let (own, own_dealt) = shares.next().expect("there is a device");
        for (runner, dealt) in shares {
            let (tuner, mut restarting) = (&tuner, RestartingSession::new(runner.device, &quiet));
            scope.spawn(move || tuner.work(&runner, &mut restarting, dealt));
        }
        tuner.work(&own, &mut first, own_dealt);
    });
    let Board {
        mut store, failure, ..
    } = tuner.board.into_inner().expect("no holder panics");
    store.save();
    failure.map_or(Ok(()), Err)?;
    (control.progress)("Measuring the finalists again", 1.0);
    finals(&mut store, &mut first, setup, &space)?;
    Ok((store.tuned, space))
}

/// A worker for each core, as far as the device's memory and the number of candidates allow.
fn usual_jobs(device: &DeviceRef, prepared: &Prepared, to_try: usize) -> usize {
    let bytes: u64 = prepared
        .plan()
        .resources
        .iter()
        .map(|resource| 2 * resource.layout.size_bytes() as u64)
        .sum();
    let most = if device.info.kind == DeviceKind::Gpu || device.host.is_some() {
        FEW_JOBS
    } else {
        2 * FEW_JOBS
    };
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    cores
        .min(most)
        .min((device.info.global_mem_bytes / 2 / bytes.max(1)) as usize)
        .min(to_try.div_ceil(4))
}

impl Board {
    fn resume(mut store: Store, space: &SearchSpace) -> Self {
        (store.tuned.candidates, store.tuned.pass) =
            (space.candidates.len(), space.pass().map(Into::into));
        let mut search = Search::new(space.candidates.clone());
        for trial in &store.tuned.trials {
            if let Some(candidate) = space.find(&trial.params) {
                search.record(candidate, trial.median_ns);
            }
        }
        Self {
            search,
            store,
            started: 0,
            failure: None,
        }
    }
}

impl Tuner<'_> {
    fn board(&self) -> MutexGuard<'_, Board> {
        self.board.lock().expect("no holder panics")
    }

    fn is_over(&self, board: &Board) -> bool {
        let is_late = self
            .options
            .budget
            .is_some_and(|budget| self.began.elapsed() >= budget && board.started > 0);
        board.failure.is_some() || board.started >= self.to_try || is_late
    }

    fn pick(&self) -> Option<Vec<usize>> {
        let mut board = Some(self.board()).filter(|board| !self.is_over(board))?;
        let candidate = board.search.pick()?;
        board.started += 1;
        Some(candidate)
    }

    fn work(
        &self,
        runner: &Runner<'_>,
        restarting: &mut RestartingSession,
        mut dealt: Option<Vec<usize>>,
    ) {
        while dealt.is_some() || !self.is_over(&self.board()) {
            match runner.open(restarting) {
                Err(_) if runner.is_spare => return,
                Err(error) => return self.board().failure = Some(error),
                Ok(()) => {}
            }
            let Some(candidate) = dealt.take().or_else(|| self.pick()) else {
                return;
            };
            let best_ns = self
                .board()
                .store
                .tuned
                .best()
                .and_then(|best| best.median_ns);
            let params = self.space.params(&candidate);
            let tried = self
                .space
                .setup(self.setup, &params)
                .and_then(|setup| runner.run(restarting, &setup, params, best_ns));
            let mut board = self.board();
            match self.setup.check_data().and(tried) {
                Ok(trial) => {
                    board.search.record(candidate, trial.median_ns);
                    board.store.add(trial);
                    self.report(&board);
                }
                Err(error) => board.failure = Some(error),
            }
        }
    }

    fn report(&self, board: &Board) {
        (self.on_trial)(&board.store.tuned);
        let by_time = self
            .options
            .budget
            .map_or(0.0, |budget| self.began.elapsed().div_duration_f32(budget));
        let what = board.store.tuned.progress_text();
        (self.control.progress)(
            &what,
            by_time.max(board.started as f32 / self.to_try as f32),
        );
    }
}

/// The fastest of many noisy times is partly luck, so the leaders are timed properly, until the best is one of them.
fn finals(
    store: &mut Store,
    restarting: &mut RestartingSession,
    setup: &Setup,
    space: &SearchSpace,
) -> Result<()> {
    let options = BenchOptions {
        warmup: Duration::from_millis(20),
        budget: Duration::from_millis(200),
        cold: false,
    };

    for round in 0..3 * FINALISTS {
        let trials = &store.tuned.trials;
        let mut ranked: Vec<(usize, f64)> = trials
            .iter()
            .enumerate()
            .filter_map(|(at, trial)| Some((at, trial.median_ns?)))
            .collect();
        ranked.sort_by(|a, b| a.1.total_cmp(&b.1));
        let close = ranked
            .iter()
            .take(if round < FINALISTS { FINALISTS } else { 1 })
            .filter(|(_, ns)| *ns <= 1.25 * ranked[0].1);
        let Some(at) = close.map(|(at, _)| *at).find(|&at| !trials[at].finalist) else {
            break;
        };
        let timed = restarting.with(|session| {
            let prepared = session.start(
                &space.setup(setup, &trials[at].params)?,
                LoadOptions::default(),
            )?;
            Ok(bench::measure(session, &prepared, &options)?.frame)
        });
        setup.check_data()?;
        let trial = &mut store.tuned.trials[at];
        match timed {
            Ok(frame) => {
                (trial.median_ns, trial.samples, trial.finalist) =
                    (Some(frame.median_ns), frame.samples, true)
            }
            Err(error) if matches!(error.kind, ErrorKind::Cancelled | ErrorKind::Device) => {
                return Err(error);
            }
            Err(error) => *trial = Trial::failed(trial.params.clone(), &error),
        }
        store.save();
    }
    Ok(())
}
