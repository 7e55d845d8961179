//! A verdict on every edit: each version's time and output, against the one before or a pinned one.

#[cfg(test)]
mod tests;

use super::check::{self, CheckResults};
use super::sampling::{self, BenchOptions};
use super::timing::Timing;
use crate::analysis::{Change, Diff, Stats, Stop, TimePair, Tolerance};
use crate::data::Array;
use crate::engine::{Control, DeviceRef, Prepared, Session, Setup};
use crate::model::{ErrorKind, ResourceId, Result, TextId, units};
use crate::protocol::{LoadOptions, Samples};
use std::sync::Arc;
use std::time::{Duration, Instant};

const MOST_VERSIONS: usize = 200;
/// Outputs are kept for comparing up to this size, for as many of the latest versions as fit.
const MOST_OUTPUT_BYTES: usize = 512 << 20;
/// Of one version on a host, since they cross the network after every edit.
const MOST_FETCHED_BYTES: usize = 8 << 20;

const LOAD: LoadOptions = LoadOptions {
    keep_state: false,
    guards: false,
    resets_often: true,
    holds_once: false,
    thumbnails: false,
};
/// For each version that is timed.
const QUICK_TIMING: BenchOptions = BenchOptions {
    warmup: Duration::from_millis(40),
    budget: Duration::from_millis(400),
    cold: false,
};
/// How long one version runs before it is the other's turn.
const TURN: Duration = Duration::from_millis(10);

type NamedOutputs = Arc<Vec<(String, Array)>>;
type VersionTexts = Vec<(TextId, Arc<str>)>;

/// How a version's first frame differs from that of the version it was compared with.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum OutputChange {
    Same,
    Values { elements: usize },
    SizeOrType,
}

#[derive(Clone, Debug)]
pub struct Version {
    /// From 1. [`History::add`] sets it.
    pub number: usize,
    /// The project and its sources.
    pub texts: VersionTexts,
    pub timing: Timing,
    pub checks: CheckResults,
    /// `None` where there is no earlier version to compare with, or either fails a check.
    pub speed_change: Option<Change>,
    pub output_change: Option<OutputChange>,
    /// It is pinned, so it builds this version again whatever the files hold by then.
    pub setup: Setup,
    outputs: Option<NamedOutputs>,
}

#[derive(Debug, Default)]
pub struct History {
    pub versions: Vec<Version>,
    /// The number of the version that edits are compared with, in place of the last.
    pub pinned: Option<usize>,
}

impl OutputChange {
    fn between(old: &NamedOutputs, new: &NamedOutputs) -> Self {
        if old.len() != new.len() {
            return Self::SizeOrType;
        }
        let mut elements = 0;
        for (name, new) in new.iter() {
            let same_name = old.iter().find(|(old_name, _)| old_name == name);
            let Some((_, old)) = same_name.filter(|(_, old)| old.layout == new.layout) else {
                return Self::SizeOrType;
            };
            elements += Diff::of(&new.layout, &new.bytes, &old.bytes, Tolerance::EXACT).mismatches;
        }
        match elements {
            0 => Self::Same,
            _ => Self::Values { elements },
        }
    }

    pub fn text(self) -> String {
        match self {
            Self::Same => "same output".into(),
            Self::Values { elements } => {
                format!("output changed in {}", units::count(elements, "element"))
            }
            Self::SizeOrType => "output changed in size or type".into(),
        }
    }
}

impl Version {
    fn is_timed(&self) -> bool {
        !self.timing.passes.is_empty()
    }

    /// As in "312 µs, 12% faster, same output, checks pass".
    pub fn verdict(&self) -> String {
        let mut parts = vec![if self.is_timed() {
            units::duration(self.timing.frame.median_ns)
        } else {
            "no pass to time".into()
        }];
        parts.extend(self.speed_change.map(|change| change.text()));
        parts.extend(self.output_change.map(OutputChange::text));
        parts.extend(self.checks.summary_text().map(String::from));
        parts.join(", ")
    }

    /// A moved slider, another device or new data is no edit, and leaves nothing to compare.
    fn has_conditions_of(&self, device: &DeviceRef, setup: &Setup, prepared: &Prepared) -> bool {
        self.timing.device == device.name()
            && self.timing.platform == device.platform
            && self.timing.params == sampling::param_values(prepared)
            && self.setup.data_key() == setup.data_key()
    }

    fn output_bytes(&self) -> usize {
        let outputs = self.outputs.iter().flat_map(|outputs| outputs.iter());
        outputs.map(|(_, array)| array.bytes.len()).sum()
    }
}

/// Checks and times the first frame in a worker of its own, so that the picture and its state are
/// left alone. `earlier` comes from [`History::before`].
pub fn measure_version(
    device: &DeviceRef,
    setup: &Setup,
    earlier: &[Version],
    control: &Control,
) -> Result<Version> {
    let setup = setup.pinned();
    let mut session = Session::open(device, &control.silent())?;
    let prepared = session.start(&setup, LOAD)?;
    let checks = check::run_and_apply(&mut session, &setup, &prepared, 1, LOAD)?;
    let outputs = read_outputs(&mut session, &prepared)?;
    session.load(&prepared, LOAD)?;

    let texts = texts_of(&setup, &prepared);
    let previous = earlier.iter().find(|version| version.texts != texts);
    let previous = previous.filter(|version| version.has_conditions_of(device, &setup, &prepared));
    let can_time_both = !checks.any_failed() && !prepared.plan().frame.is_empty();
    let to_time_again = previous
        .filter(|version| can_time_both && version.is_timed() && !version.checks.any_failed());
    let (timing, speed_change) = time_version(&mut session, &prepared, to_time_again)?;
    let previous_outputs = previous.and_then(|version| version.outputs.as_ref());
    let output_change = previous_outputs
        .zip(outputs.as_ref())
        .map(|(old, new)| OutputChange::between(old, new));
    Ok(Version {
        number: 0,
        texts,
        timing,
        checks,
        speed_change,
        output_change,
        setup,
        outputs,
    })
}

fn texts_of(setup: &Setup, prepared: &Prepared) -> VersionTexts {
    let files = prepared.programs.files();
    let sources = files.map(|file| (TextId::File(file.path.clone()), file.text.clone()));
    let project = (setup.target.project_id(), prepared.text.clone());
    sources.chain([project]).collect()
}

/// `None` where two versions' outputs would be too large to keep, or one's to fetch.
fn read_outputs(session: &mut Session, prepared: &Prepared) -> Result<Option<NamedOutputs>> {
    let plan = prepared.plan();
    let size_of = |resource: ResourceId| plan.resources[resource].layout.size_bytes();
    let most = match session.device.host {
        Some(_) => MOST_FETCHED_BYTES,
        None => MOST_OUTPUT_BYTES / 2,
    };
    if plan.outputs().map(size_of).sum::<usize>() > most {
        return Ok(None);
    }
    let mut outputs = Vec::new();
    for resource in plan.outputs() {
        let name = plan.resources[resource].name.value.clone();
        outputs.push((name, session.read_all(resource)?));
    }
    Ok(Some(Arc::new(outputs)))
}

/// Times the loaded version in turns with the previous one, or alone where that cannot run now.
fn time_version(
    session: &mut Session,
    prepared: &Prepared,
    previous: Option<&Version>,
) -> Result<(Timing, Option<Change>)> {
    if let Some(previous) = previous.filter(|_| has_room_for_two(&session.device, prepared)) {
        match start_again(previous, session) {
            Ok(mut old_session) => {
                let (timing, change) = time_in_turns(&mut old_session, session, prepared)?;
                return Ok((timing, Some(change)));
            }
            Err(error) if error.kind == ErrorKind::Cancelled => return Err(error),
            Err(error) => tracing::debug!(%error, "the previous version cannot be timed again"),
        }
    }
    Ok((sampling::measure(session, prepared, &QUICK_TIMING)?, None))
}

/// Each version holds its resources, and a copy of their first contents.
fn has_room_for_two(device: &DeviceRef, prepared: &Prepared) -> bool {
    let resources = prepared.plan().resources.iter();
    let bytes: usize = resources.map(|resource| resource.layout.size_bytes()).sum();
    4 * bytes as u64 <= device.info.global_mem_bytes
}

/// A worker holds one program, so an earlier version gets a second worker on the same device.
fn start_again(version: &Version, beside: &Session) -> Result<Session> {
    let mut session = Session::open(&beside.device, &beside.control)?;
    session.timer_check = beside.timer_check;
    session.start(&version.setup, LOAD)?;
    sampling::warm_up(&mut session, &QUICK_TIMING)?;
    Ok(session)
}

/// Whatever else the machine is doing slows both turns of a round alike, and leaves their ratio.
fn time_in_turns(
    old: &mut Session,
    new: &mut Session,
    prepared: &Prepared,
) -> Result<(Timing, Change)> {
    // Both must use one timer.
    new.timer_check = old.timer_check;
    sampling::warm_up(new, &QUICK_TIMING)?;
    let budget = 2 * QUICK_TIMING.budget;
    let mut samples = Samples::default();
    let mut rounds = Vec::new();
    let started = Instant::now();
    while rounds.len() < Change::LEAST_PAIRS || started.elapsed() < budget {
        (new.control.progress)("Timing", started.elapsed().div_duration_f32(budget));
        // Going first may help or hurt, so the versions swap places in each round.
        let (old_turn, new_turn) = if rounds.len() % 2 == 0 {
            (take_turn(old)?, take_turn(new)?)
        } else {
            let new_turn = take_turn(new)?;
            (take_turn(old)?, new_turn)
        };
        rounds.push(TimePair {
            old_ns: Stats::of(&old_turn.frame_ns).median_ns,
            new_ns: Stats::of(&new_turn.frame_ns).median_ns,
        });
        sampling::append(&mut samples, new_turn);
    }
    let timing = sampling::summarise(new, prepared, &samples, Stop::Budget, false)?;
    let change = Change::of_pairs(&rounds, timing.noise_floor);
    Ok((timing, change))
}

fn take_turn(session: &mut Session) -> Result<Samples> {
    sampling::sample(session, TURN, false)
}

impl History {
    fn is_pinned(&self, version: &Version) -> bool {
        self.pinned == Some(version.number)
    }

    /// What the next version may be compared with: the pinned one, if any, and then the last two.
    /// The last may have the same text as the next.
    pub fn before(&self) -> Vec<Version> {
        let versions = || self.versions.iter();
        let pinned = versions().filter(|version| self.is_pinned(version));
        pinned.chain(versions().rev().take(2)).cloned().collect()
    }

    /// The same text measured again takes the place of its last measurement, unless that is pinned.
    pub fn add(&mut self, mut version: Version) {
        version.number = 1;
        if let Some(last) = self.versions.last() {
            version.number = last.number + 1;
            if last.texts == version.texts && !self.is_pinned(last) {
                version.number = last.number;
                self.versions.pop();
            }
        }
        self.versions.push(version);
        self.drop_old_outputs();
        if self.versions.len() > MOST_VERSIONS {
            let oldest_unpinned = usize::from(self.is_pinned(&self.versions[0]));
            self.versions.remove(oldest_unpinned);
        }
    }

    fn drop_old_outputs(&mut self) {
        let mut bytes = 0;
        for version in self.versions.iter_mut().rev() {
            if self.pinned == Some(version.number) {
                continue;
            }
            bytes += version.output_bytes();
            if bytes > MOST_OUTPUT_BYTES {
                version.outputs = None;
            }
        }
    }

    /// The number of each timed version, with its median in nanoseconds.
    pub fn plot_points(&self) -> Vec<[f64; 2]> {
        let timed = self.versions.iter().filter(|version| version.is_timed());
        timed
            .map(|version| [version.number as f64, version.timing.frame.median_ns])
            .collect()
    }
}
