//! What the debugger can be asked.

use super::element::Element;
use super::replay::{LaunchRun, Position};
use crate::engine::Prepared;
use crate::model::{Error, LaunchId, Result, limits, suggest};
use crate::plan::Plan;
use crate::protocol::{Operation, ProbeProgress, Stage};
use crate::trace::{Detail, Location, StepPlace};

#[derive(Clone, Debug)]
pub enum Question {
    Item(ItemTarget),
    /// Who last wrote an element.
    Writer(LaunchFilter, Element),
    /// Who wrote what a recorded work-item read, if that was not the work-item itself.
    Source {
        reader: ItemTarget,
        name: String,
        location: Location,
        barriers: u32,
        argument: Option<usize>,
    },
    /// The first statement that makes a NaN or an infinity.
    FirstNonFinite(LaunchFilter),
    /// The same, where infinities may be made on purpose.
    FirstNan(LaunchFilter),
    /// The first work-item that goes out of bounds or never ends, or else the very first.
    FirstFault(LaunchFilter),
}

#[derive(Clone, Debug)]
pub struct ItemTarget {
    pub launch: LaunchFilter,
    /// Its global ids.
    pub item: [u64; 3],
    pub focus: Focus,
    pub detail: Detail,
}

/// The step to open at.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Focus {
    /// The first, or the bad access if there is one.
    Start,
    /// Where this statement of the whole run writes.
    Write(u32),
    /// Where a NaN or an infinity is first made.
    Origin,
    Place(StepPlace),
}

/// Which launches may be meant. What is left out allows all.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct LaunchFilter {
    pub pass: Option<String>,
    pub kernel: Option<String>,
    /// Of the innermost loop around the pass.
    pub round: Option<usize>,
    pub stage: Option<Stage>,
    /// Where to look first.
    pub(super) position: Option<Position>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct DebugOptions {
    /// `None` keeps the steps that lead to what was asked about.
    pub from_step: Option<u32>,
    pub max_steps: u32,
    pub step_limit: u32,
    /// The last search set it. It holds for the recordings that follow from that one.
    pub ignores_infinities: bool,
}

impl Default for DebugOptions {
    fn default() -> Self {
        Self {
            from_step: None,
            max_steps: limits::RECORDED_STEPS,
            step_limit: Self::STEP_LIMIT,
            ignores_infinities: false,
        }
    }
}

impl DebugOptions {
    pub const STEP_LIMIT: u32 = 4_000_000;
    pub const HIGHEST_STEP_LIMIT: u32 = i32::MAX as u32;
}

impl ItemTarget {
    pub fn new(launch: LaunchFilter, item: [u64; 3]) -> Self {
        Self {
            launch,
            item,
            focus: Focus::Start,
            detail: Detail::Steps,
        }
    }
}

impl LaunchFilter {
    /// A pass in one frame, or at the reset if that is when it runs.
    pub fn of_pass(plan: &Plan, launch: LaunchId, frame: u64) -> Self {
        let stage = if plan.runs_once(launch) {
            Stage::Once
        } else {
            Stage::Frame(frame)
        };
        Self {
            pass: plan.launches.get(launch).map(|launch| launch.name.clone()),
            stage: Some(stage),
            ..Self::default()
        }
    }

    /// The launch that a probe's values are from.
    pub fn of_probe(plan: &Plan, probe: &ProbeProgress) -> Self {
        let filter = Self::of_pass(plan, probe.launch, probe.frame);
        let position = filter.stage.map(|stage| Position {
            stage,
            index: probe.operation,
        });
        Self {
            round: probe.round,
            position,
            ..filter
        }
    }

    pub fn exactly(run: &LaunchRun) -> Self {
        Self {
            pass: Some(run.pass.clone()),
            kernel: None,
            round: run.operation.rounds.last().copied(),
            stage: Some(run.position.stage),
            position: Some(run.position),
        }
    }

    pub fn picks_launches(&self) -> bool {
        self.pass.is_some() || self.kernel.is_some() || self.round.is_some()
    }

    /// The stage is left to the caller.
    pub(super) fn allows(&self, operation: &Operation, prepared: &Prepared) -> bool {
        let launch = operation
            .launch
            .and_then(|id| prepared.plan().launches.get(id));
        let round = operation.rounds.last().copied().unwrap_or(0);
        launch.is_some_and(|launch| {
            self.pass.as_ref().is_none_or(|pass| *pass == launch.name)
                && self
                    .kernel
                    .as_ref()
                    .is_none_or(|kernel| *kernel == *launch.kernel)
                && self.round.is_none_or(|wanted| wanted == round)
        })
    }

    pub(super) fn check(&self, prepared: &Prepared) -> Result<()> {
        let names = || prepared.plan().launches.iter().map(|launch| &launch.name);
        match &self.pass {
            Some(pass) if !names().any(|name| name == pass) => {
                let error = Error::input(format!("there is no pass \"{pass}\""));
                Err(error.maybe_help(suggest(pass, names())))
            }
            _ => Ok(()),
        }
    }

    /// As in ` of pass "blur" in round 2`. Empty if it allows all.
    pub(super) fn text(&self) -> String {
        let mut text = String::new();
        text.extend(self.pass.iter().map(|pass| format!(" of pass \"{pass}\"")));
        text.extend(self.round.iter().map(|round| format!(" in round {round}")));
        if let Some(Stage::Frame(frame)) = self.stage {
            text += &format!(" in frame {frame}");
        }
        text
    }
}
