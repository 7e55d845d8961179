//! Running a counting kernel in place of one launch.

use super::budget::Budget;
use crate::engine::Recorder;
use crate::model::{ArgKind, Error, Result, Signature, units};
use crate::ops::debug::{Debugger, LaunchRun, damaged_recording};
use crate::plan::ResolvedArg;
use crate::protocol::calls::TryLaunch;
use crate::protocol::{AddedBuffer, TrialSizes, TriedVariant};
use crate::trace::Detail;
use crate::trace::profile::control::{self, CountRequest, Counts};
use crate::trace::profile::{
    CountedSize, Grid, GroupSample, LogPlan, Profile, Tallies, WorkMap, plan_log,
};
use std::sync::Arc;

/// A sample grows by no more than this at once, since its first groups may be the light ones.
const GROWTH: u64 = 48;
/// Each try at a log keeps at most one round in this many of any loop.
const LEAST_THINNING_OF_TRIES: [u32; 5] = [1, 1, 7, 63, 1023];
/// With more, a count could pass 64 bits.
const MOST_ITEMS: u64 = 1 << 36;

/// How much of a launch the figures rest on.
#[derive(Clone, Debug)]
pub struct Coverage {
    pub sample: GroupSample,
    pub logged_groups: u64,
    /// Whether long loops logged only some of their rounds.
    pub is_thinned: bool,
    /// The limit, if a work-item was stopped at it.
    pub cut_short_at: Option<u32>,
    /// Whether the sampled groups may have done the others' work too.
    pub may_overcount: bool,
}

impl Coverage {
    /// Whether any figure is an estimate.
    pub fn is_sampled(&self, grid: &Grid) -> bool {
        self.logged_groups < grid.group_count() || self.is_thinned || self.cut_short_at.is_some()
    }
}

pub struct Counted {
    pub grid: Grid,
    pub coverage: Coverage,
    pub profile: Profile,
    pub work: WorkMap,
}

pub struct LaunchCounter<'a> {
    debugger: &'a mut Debugger,
    run: &'a LaunchRun,
    budget: Budget,
    recorder: Arc<Recorder>,
    grid: Grid,
    extents: Vec<[u64; 4]>,
    /// Whether the launch reads what it writes, so that each trial must be undone.
    needs_undo: bool,
    /// Whether each run starts the launch as it is, and no sample of it.
    runs_whole: bool,
}

impl<'a> LaunchCounter<'a> {
    pub fn new(debugger: &'a mut Debugger, run: &'a LaunchRun, budget: Budget) -> Result<Self> {
        let recorder = debugger.recorder(run, Detail::Counts)?;
        debugger.replay.seek(run.position)?;
        let grid = grid_of(debugger, run)?;
        let fits = grid.items() <= budget.items;
        if grid.has_partial_groups() && !fits {
            let message = format!(
                "{} has partial work-groups, so all of it must be counted, and the limit is {} work-items",
                run.text(),
                budget.items
            );
            return Err(Error::limit(message)
                .help("round the global size up to whole groups, or make it smaller"));
        }
        Ok(Self {
            extents: extents_of(debugger, run)?,
            needs_undo: reads_an_output(debugger, run, &recorder),
            runs_whole: fits && (grid.has_partial_groups() || recorder.kernel.may_share_a_queue),
            debugger,
            run,
            budget,
            recorder,
            grid,
        })
    }

    pub fn count(&mut self, lanes: usize) -> Result<Counted> {
        let (sample, counts) = self.count_growing_sample()?;
        let work_bytes = self.request(&sample, None).work_bytes();
        let steps = self
            .debugger
            .read_added(control::WORK_BUFFER, 0..work_bytes)?;
        let work = WorkMap::new(&self.grid, &sample, &bytemuck::pod_collect_to_vec(&steps));

        (self.debugger.replay.session.control.progress)("Following addresses", 0.7);
        let (logged_groups, log, tallies) = self.log(&sample, &counts, lanes)?;
        let kernel = &self.recorder.kernel;
        let size = |[x, y, z, pixel]: &[u64; 4]| if *pixel == 0 { *x } else { x * y * z * pixel };
        let sizes: Vec<u64> = self.extents.iter().map(size).collect();
        let profile = Profile::new(&kernel.map, &counts, &tallies, &sizes);
        if !self.needs_undo && (profile.stray.is_some() || counts.is_cut_short) {
            self.debugger.replay.forget_state();
        }
        Ok(Counted {
            grid: self.grid,
            profile,
            work,
            coverage: Coverage {
                logged_groups,
                is_thinned: log.is_thinned(),
                cut_short_at: counts
                    .is_cut_short
                    .then(|| self.budget.step_limit(&self.grid)),
                may_overcount: kernel.may_share_a_queue && !sample.is_whole(),
                sample,
            },
        })
    }

    fn count_growing_sample(&mut self) -> Result<(GroupSample, Counts)> {
        let all = self.grid.group_count();
        let mut wanted = if self.runs_whole {
            all
        } else {
            self.budget.first_groups(&self.grid)
        };
        loop {
            (self.debugger.replay.session.control.progress)("Counting", 0.4);
            let sample = GroupSample::of(&self.grid, wanted);
            let counts = self.start(&sample, None)?;
            let steps = counts.steps(&self.recorder.kernel.map);
            let affordable = self.budget.groups(&self.grid, steps, counts.sites_passed());
            let next = affordable.min(GROWTH * wanted);
            if sample.is_whole() || counts.is_cut_short || next < all.min(2 * wanted) {
                return Ok((sample, counts));
            }
            wanted = next;
        }
    }

    /// The plan rests on the mean group. A log that fills up is planned again, on the counts of the groups that filled it.
    fn log(
        &mut self,
        counted: &GroupSample,
        counts: &Counts,
        lanes: usize,
    ) -> Result<(u64, LogPlan, Tallies)> {
        let kernel = self.recorder.kernel.clone();
        let mut words = self.budget.log_words;
        let mut size = CountedSize {
            groups: self.grid.group_count(),
            group_items: self.grid.group_items(),
        };
        let mut plan = plan_log(&kernel.map, counts, size, words, counted.box_count());
        // Once a work-item is out of steps only its loops with barriers go on, so the mean of the others misleads.
        let first_try = if counts.is_cut_short { 2 } else { 0 };
        for &least_thinning in &LEAST_THINNING_OF_TRIES[first_try..] {
            if least_thinning > 1 {
                plan.thin_every_loop(&kernel.map, least_thinning);
            }

            let started = match self.runs_whole {
                true => counted.clone(),
                false => GroupSample::of(&self.grid, plan.groups),
            };
            let logged = self.start(&started, Some(&plan))?;
            size.groups = if self.runs_whole {
                plan.groups
            } else {
                started.groups.len() as u64
            };
            if let Some(bytes) = logged.log_bytes() {
                let log = self.debugger.read_added(control::LOG_BUFFER, 0..bytes)?;
                let log: Vec<u32> = bytemuck::pod_collect_to_vec(&log);
                let tallies =
                    Tallies::of_log(&kernel.map, &self.grid, &started, lanes, logged, &log);
                return Ok((size.groups, plan, tallies.ok_or_else(damaged_recording)?));
            }
            words /= 2;
            plan = plan_log(&kernel.map, &logged, size, words, plan.groups.div_ceil(16));
        }
        let message = format!(
            "one work-group of {} does too much to be logged",
            self.run.text()
        );
        Err(Error::limit(message)
            .help("profile it with smaller work-groups, or with less work for each"))
    }

    fn request<'r>(
        &'r self,
        sample: &'r GroupSample,
        log: Option<&'r LogPlan>,
    ) -> CountRequest<'r> {
        CountRequest {
            grid: &self.grid,
            sample,
            step_limit: self.budget.step_limit(&self.grid),
            log,
            extents: &self.extents,
        }
    }

    fn start(&mut self, sample: &GroupSample, log: Option<&LogPlan>) -> Result<Counts> {
        let kernel = self.recorder.kernel.clone();
        let buffers = self.request(sample, log).buffers(&kernel.map);
        let [x, y, z] = self.grid.local;
        let global = match self.runs_whole {
            true => self.grid.global,
            false => [x, y, z * sample.groups.len() as u64],
        };
        self.try_launch(TriedVariant {
            key: self.recorder.key,
            buffers: buffers
                .map(|(start, size)| AddedBuffer { start, size })
                .into(),
            sizes: Some(TrialSizes {
                global: global.map(|size| size as usize),
                local: self.grid.local.map(|size| size as usize),
            }),
        })?;
        let bytes = self
            .debugger
            .read_added(control::CONTROL_BUFFER, Counts::bytes(&kernel.map))?;
        Counts::read(&kernel.map, &bytes).ok_or_else(damaged_recording)
    }

    fn try_launch(&mut self, variant: TriedVariant) -> Result<()> {
        self.debugger.replay.session.ask(TryLaunch {
            stage: self.run.position.stage,
            variant: Some(variant),
            can_undo: self.needs_undo,
        })?;
        self.debugger.undo()
    }
}

pub fn signature_of<'a>(debugger: &'a Debugger, run: &LaunchRun) -> Option<&'a Signature> {
    let prepared = &debugger.replay.prepared;
    let name = &prepared.plan().launches[run.id].kernel.value;
    prepared
        .program_of(run.id)
        .kernels
        .iter()
        .find(|kernel| kernel.name == *name)
}

fn grid_of(debugger: &mut Debugger, run: &LaunchRun) -> Result<Grid> {
    let global = &run.sizes.global;
    if run
        .global()
        .into_iter()
        .try_fold(1, u64::checked_mul)
        .is_none_or(|items| items > MOST_ITEMS)
    {
        let message = format!("{} has {} work-items", run.text(), units::extent(global));
        return Err(Error::limit(message).help(format!("a profile takes up to {MOST_ITEMS}")));
    }
    let replay = &mut debugger.replay;
    let local = replay
        .session
        .group_size(&run.sizes, &replay.prepared.plan().launches[run.id].limits)?;
    Ok(Grid {
        axes: global.len(),
        global: run.global(),
        local: local.map(|size| size as u64),
        offset: run.offset(),
    })
}

fn extents_of(debugger: &Debugger, run: &LaunchRun) -> Result<Vec<[u64; 4]>> {
    let with_pixel = |([x, y, z], arg): ([u64; 3], &ResolvedArg)| {
        let ResolvedArg::Resource(resource) = arg else {
            return Ok([x, y, z, 0]);
        };
        let layout = debugger.replay.session.layout(*resource)?;
        Ok([
            x,
            y,
            z,
            layout.image.map_or(0, |_| layout.elem.size() as u64),
        ])
    };
    let extents = debugger.extents(run)?.into_iter();
    extents.zip(&run.sizes.args).map(with_pixel).collect()
}

/// If it does not, a trial that stays in bounds and runs to its end only writes early what the plain kernel will.
fn reads_an_output(debugger: &Debugger, run: &LaunchRun, recorder: &Recorder) -> bool {
    let launch = &debugger.replay.prepared.plan().launches[run.id];
    let declared = signature_of(debugger, run).map_or(&[][..], |kernel| &kernel.args);
    let reads = |position: usize| match declared.get(position).map(|arg| &arg.kind) {
        Some(ArgKind::Image { readable, .. }) => *readable,
        _ => recorder.kernel.map.may_read_argument(position),
    };
    let plan = debugger.replay.prepared.plan();
    launch.given(&run.sizes).any(|given| {
        let mut outputs = launch.outputs(&run.sizes);
        outputs.any(|output| plan.overlap(output, given.resource)) && reads(given.argument)
    })
}
