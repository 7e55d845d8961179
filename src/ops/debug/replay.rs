//! Running a project to just before any of its launches, forwards or back.

use crate::engine::{Prepared, Session};
use crate::model::{Key, LaunchId, PerResource, ResourceId, Result, coordinates, units};
use crate::plan::Resolved;
use crate::protocol::calls::{self, Checkpoint};
use crate::protocol::{LoadOptions, Mouse, Operation, Progress, Stage, Stride};
use std::sync::Arc;
use std::time::{Duration, Instant};

const FRAMES_PER_REQUEST: u64 = 16;
const SHORT_REPLAY: Duration = Duration::from_millis(300);
/// As a position's index: after every operation of the stage.
const END: usize = usize::MAX;

/// Before one launch or fill of a stage.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Position {
    pub stage: Stage,
    pub index: usize,
}

/// The state that a question is about.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Moment {
    /// Nothing from here on has run.
    pub end: Position,
    mouse: Mouse,
    /// Of the resources then, where they are known from a run elsewhere.
    fingerprint: Option<Key>,
}

/// One run of a pass.
#[derive(Clone, Debug)]
pub struct LaunchRun {
    pub position: Position,
    pub id: LaunchId,
    pub pass: String,
    pub operation: Operation,
    pub sizes: Resolved,
}

/// The operations of a stage up to some position, and where the resources' memory is after them.
#[derive(Debug)]
pub struct Listing {
    end: Position,
    pub operations: Vec<Operation>,
    pub storage: PerResource<ResourceId>,
}

pub struct Replayer {
    pub session: Session,
    pub prepared: Arc<Prepared>,
    pub moment: Moment,
    /// Whether the replay fails to reach the state that the moment has the fingerprint of.
    pub differs_from_view: bool,
    /// The frames before this one are left out, since the last alone gave the same resources.
    pub first_frame: u64,
    is_shortest_known: bool,
    /// `None` when the worker's state is not known.
    at: Option<Position>,
    /// `None` at the end of a stage.
    next: Option<(Operation, Option<Resolved>)>,
    /// The stage at whose end the worker keeps a copy of the resources.
    checkpoint: Option<Stage>,
    listing: Option<Arc<Listing>>,
}

impl Position {
    pub fn start_of(stage: Stage) -> Self {
        Self { stage, index: 0 }
    }

    pub fn next(self) -> Self {
        Self {
            index: self.index + 1,
            ..self
        }
    }

    pub fn end_of(stage: Stage) -> Self {
        Self { stage, index: END }
    }
}

impl Moment {
    pub fn after_frames(frames: u64) -> Self {
        Self {
            end: Position::end_of(frames.checked_sub(1).map_or(Stage::Once, Stage::Frame)),
            mouse: Mouse::default(),
            fingerprint: None,
        }
    }

    /// Where another worker's run stands.
    pub fn of_run(progress: &Progress, mouse: Mouse, fingerprint: Key) -> Self {
        let within_frame = progress.paused.as_ref().map(|paused| Position {
            stage: Stage::Frame(progress.frame),
            index: paused.operations,
        });
        Self {
            end: within_frame.unwrap_or(Self::after_frames(progress.frame).end),
            mouse,
            fingerprint: Some(fingerprint),
        }
    }

    /// The same place, for code that has changed and so may give other values.
    pub fn without_fingerprint(self) -> Self {
        Self {
            fingerprint: None,
            ..self
        }
    }
}

impl Replayer {
    pub fn new(session: Session, prepared: Arc<Prepared>, moment: Moment) -> Self {
        Self {
            session,
            prepared,
            moment,
            differs_from_view: false,
            first_frame: 0,
            is_shortest_known: false,
            at: None,
            next: None,
            checkpoint: None,
            listing: None,
        }
    }

    pub fn forget_state(&mut self) {
        self.at = None;
        self.checkpoint = None;
        self.listing = None;
    }

    pub fn set_moment(&mut self, moment: Moment) {
        if moment == self.moment {
            return;
        }
        // An edit keeps the frames that were left out, or each one would cost a whole replay.
        if moment != self.moment.without_fingerprint() {
            self.is_shortest_known = false;
            self.first_frame = 0;
        }
        self.differs_from_view = false;
        self.moment = moment;
        self.forget_state();
    }

    /// Replays every frame, unless that takes long and the last frame alone gives the moment's resources.
    pub fn find_shortest_replay(&mut self) -> Result<()> {
        let Some(wanted) = self.moment.fingerprint.filter(|_| !self.is_shortest_known) else {
            return Ok(());
        };
        let end = self.moment.end;
        let mut needs_all = true;
        if let Stage::Frame(last @ 1..) = end.stage {
            let took = self.replay_from(last, wanted)?;
            needs_all = self.differs_from_view || took.mul_f64(last as f64) < SHORT_REPLAY;
        }
        if needs_all {
            self.replay_from(0, wanted)?;
        }
        self.is_shortest_known = true;
        Ok(())
    }

    /// Gives the time of the last stage.
    fn replay_from(&mut self, first_frame: u64, wanted: Key) -> Result<Duration> {
        let end = self.moment.end;
        self.first_frame = first_frame;
        self.forget_state();
        self.seek(Position::start_of(end.stage))?;
        let started = Instant::now();
        self.list(end)?;
        let took = started.elapsed();
        self.differs_from_view = self.session.fingerprint()? != wanted;
        Ok(took)
    }

    pub fn stage_after(&self, stage: Stage) -> Stage {
        match stage {
            Stage::Once => Stage::Frame(self.first_frame),
            Stage::Frame(frame) => Stage::Frame(frame.saturating_add(1)),
        }
    }

    pub fn stage_before(&self, stage: Stage) -> Option<Stage> {
        match stage {
            Stage::Once => None,
            Stage::Frame(frame) if frame <= self.first_frame => Some(Stage::Once),
            Stage::Frame(frame) => Some(Stage::Frame(frame - 1)),
        }
    }

    /// The operations of a stage up to `end`.
    pub fn list(&mut self, end: Position) -> Result<Arc<Listing>> {
        if let Some(listing) = self.listing.clone().filter(|listing| listing.end == end) {
            return Ok(listing);
        }
        self.seek(Position::start_of(end.stage))?;
        let operations = match self.next {
            Some(_) => self.run(Position::start_of(end.stage), end.index, true)?,
            None => Vec::new(),
        };
        let listing = Listing {
            end,
            operations,
            storage: self.session.progress.storage.clone(),
        };
        Ok(self.listing.insert(listing.into()).clone())
    }

    /// Goes to a position. Says whether the stage has an operation there.
    pub fn seek(&mut self, target: Position) -> Result<bool> {
        if matches!(target.stage, Stage::Frame(frame) if frame < self.first_frame) {
            self.first_frame = 0;
            self.forget_state();
        }
        let mut at = match self.at.filter(|&at| at <= target) {
            Some(at) => at,
            None => self.go_back(target)?,
        };
        while at.stage < target.stage {
            at = self.go_to_next_stage(at, target.stage)?;
        }
        if at.index < target.index && self.next.is_some() {
            self.run(at, target.index - at.index, false)?;
        }
        Ok(self.next.is_some())
    }

    /// The launch that the replay stands before. `None` before a fill, and before a launch of no work-items.
    pub fn next_launch(&self) -> Option<LaunchRun> {
        let (operation, sizes) = self.next.clone()?;
        let id = operation.launch?;
        Some(LaunchRun {
            position: self.at?,
            id,
            pass: self.prepared.plan().launches.get(id)?.name.clone(),
            operation,
            sizes: sizes.filter(|sizes| !sizes.is_empty())?,
        })
    }

    fn go_back(&mut self, target: Position) -> Result<Position> {
        self.at = None;
        self.next = None;
        if let Some(stage) = self.checkpoint.filter(|&stage| stage < target.stage) {
            self.session.ask(Checkpoint {})?;
            return Ok(Position::end_of(stage));
        }
        self.checkpoint = None;
        let options = LoadOptions {
            guards: true,
            resets_often: true,
            holds_once: true,
            keep_state: false,
            thumbnails: false,
        };
        self.session.load(&self.prepared, options)?;
        self.begin(Stage::Once)
    }

    fn go_to_next_stage(&mut self, at: Position, wanted: Stage) -> Result<Position> {
        if self.next.is_some() {
            self.run(at, END, false)?;
        }
        let stage = self.stage_after(at.stage);
        if stage == wanted && at.stage != Stage::Once && self.checkpoint.is_none() {
            self.session.ask(Checkpoint {})?;
            self.checkpoint = Some(at.stage);
        }
        let begun = self.begin(stage)?;
        match (stage, wanted) {
            (Stage::Frame(first), Stage::Frame(end)) if first < end && self.next.is_some() => {
                self.run_frames(first..end)
            }
            _ => Ok(begun),
        }
    }

    /// Runs whole frames. The worker must stand at the first operation of the first one.
    fn run_frames(&mut self, frames: std::ops::Range<u64>) -> Result<Position> {
        self.at = None;
        self.next = None;
        for frame in frames.clone().step_by(FRAMES_PER_REQUEST as usize) {
            (self.session.control.progress)("Replaying", frame as f32 / frames.end as f32);
            let count = FRAMES_PER_REQUEST.min(frames.end - frame);
            self.session.run(Stride::Frames(count), self.moment.mouse)?;
        }
        Ok(Position::end_of(Stage::Frame(frames.end - 1)))
    }

    fn begin(&mut self, stage: Stage) -> Result<Position> {
        let start = Position::start_of(stage);
        self.run(start, 0, false)?;
        Ok(start)
    }

    fn run(&mut self, from: Position, count: usize, lists: bool) -> Result<Vec<Operation>> {
        self.at = None;
        let replayed = *self.session.ask(calls::Replay {
            stage: from.stage,
            count,
            lists,
            mouse: self.moment.mouse,
        })?;
        self.session.progress = replayed.progress;
        self.next = replayed.next.map(|next| (next, replayed.sizes));
        self.at = Some(Position {
            index: from.index.saturating_add(count),
            ..from
        });
        Ok(replayed.done)
    }
}

impl LaunchRun {
    fn along_axes(sizes: Option<&Vec<usize>>, missing: u64) -> [u64; 3] {
        [0, 1, 2].map(|axis| {
            let size = sizes.and_then(|sizes| sizes.get(axis));
            size.map_or(missing, |&size| size as u64)
        })
    }

    pub fn global(&self) -> [u64; 3] {
        Self::along_axes(Some(&self.sizes.global), 1)
    }

    pub fn offset(&self) -> [u64; 3] {
        Self::along_axes(self.sizes.offset.as_ref(), 0)
    }

    /// A work-item's place in the launch, without the offset. `None` if the launch has no such work-item.
    pub fn index_of(&self, item: [u64; 3]) -> Option<[u32; 3]> {
        let index = |axis: usize| {
            let index = item[axis].checked_sub(self.offset()[axis])?;
            u32::try_from(index)
                .ok()
                .filter(|_| index < self.global()[axis])
        };
        Some([index(0)?, index(1)?, index(2)?])
    }

    /// The work-item with this number, counted along the first axis first.
    pub fn item_numbered(&self, number: u32) -> [u64; 3] {
        let index = coordinates(number.into(), self.global());
        [0, 1, 2].map(|axis| index[axis] + self.offset()[axis])
    }

    /// As in `(3, 4)`, with the launch's own number of axes.
    pub fn item_text(&self, item: [u64; 3]) -> String {
        match &item[..self.sizes.global.len().min(3)] {
            [only] => only.to_string(),
            ids => format!("({})", units::join(ids, ", ")),
        }
    }

    /// As in `pass "blur", round 2, frame 0`.
    pub fn text(&self) -> String {
        let mut text = format!("pass \"{}\"", self.pass);
        if !self.operation.rounds.is_empty() {
            text += &format!(", round {}", units::join(&self.operation.rounds, "."));
        }
        match self.position.stage {
            Stage::Once => text + ", at the reset",
            Stage::Frame(frame) => format!("{text}, frame {frame}"),
        }
    }
}
