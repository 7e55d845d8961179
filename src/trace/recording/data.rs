//! What a recording holds. Values stay in the log until they are asked for.

use crate::model::Elem;
use crate::syntax::Span;
use crate::syntax::symbols::TagId;
use crate::trace::log::{Access, RawValue, RegionSizes};
use crate::trace::rewrite::RecordingKernel;
use crate::trace::sites::{RegionId, SiteId, SiteKind, SiteMap, VariableId};
use std::collections::HashMap;
use std::sync::Arc;
use typed_index_collections::TiVec;

/// A step is known by its position. It shows the work-item just before a statement runs.
///
/// A statement that calls a function has a further step for what it does once the call returns. The last step of a
/// run that ends well is at the kernel's closing brace.
#[derive(Debug)]
pub struct Recording {
    /// Why the work-item did not run to its end. A bad access is known only if it is kept, as the last step.
    pub stop: Option<EarlyStop>,
    /// The step that first made a NaN or an infinity, if operands were recorded.
    pub origin: Option<usize>,
    /// How many statements ran before the first that is kept.
    pub skipped: u32,
    /// How many statements are kept.
    pub kept: u32,
    /// How many statements ran in all, up to any stop.
    pub total: u32,
    pub(super) kernel: Arc<RecordingKernel>,
    pub(super) facts: LaunchFacts,
    pub(super) log: Vec<u32>,
    pub(super) steps: Vec<Step>,
    pub(super) events: Vec<Event>,
    pub(super) calls: Vec<RecordedCall>,
    /// For each statement, the steps that begin it.
    pub(super) runs: TiVec<SiteId, Vec<u32>>,
    pub(super) histories: TiVec<VariableId, Vec<VariableChange>>,
    pub(super) sizes: TiVec<RegionId, RegionSizes>,
    pub(super) barriers: Vec<Barrier>,
    /// How many barriers were passed before the first step that is kept.
    pub(super) barriers_before: u32,
}

/// What a log does not say.
#[derive(Clone, Debug, Default)]
pub struct LaunchFacts {
    /// For each argument: a buffer's bytes, or an image's pixels along each axis.
    pub extents: Vec<[u64; 3]>,
    /// For each argument, whether the kernel can write to it.
    pub is_writable: Vec<bool>,
    pub structs: HashMap<TagId, Elem>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum EarlyStop {
    /// With a phrase such as "writes `out[64]`, and `out` has 64 elements".
    OutOfBounds(String),
    StepLimit,
}

/// Some bytes of a region. In an image, `offset` counts pixels and `bytes` is 1.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Location {
    pub region: RegionId,
    pub offset: u64,
    pub bytes: u64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum EffectKind {
    Assigns,
    Writes,
    Reads,
    Tests,
    Returns,
    Operand,
}

#[derive(Debug)]
pub(super) struct Step {
    pub site: SiteId,
    pub call: u32,
    /// Which statement of the whole run it belongs to.
    pub number: u32,
    pub first_event: u32,
    pub is_resumed: bool,
    /// The step at which its statement goes on after a call.
    pub resumed_at: Option<u32>,
}

#[derive(Debug)]
pub(super) struct Event {
    pub site: SiteId,
    pub kind: EffectKind,
    pub access: Option<Access>,
    pub value: Option<RawValue>,
}

#[derive(Debug)]
pub(super) struct RecordedCall {
    pub function: SiteId,
    pub depth: u32,
    pub caller: Option<u32>,
    pub caller_site: Option<SiteId>,
    /// `None` if that step is not kept.
    pub caller_step: Option<u32>,
    pub first_step: u32,
}

/// A change to a variable.
#[derive(Debug)]
pub(super) struct VariableChange {
    /// The first step that sees it.
    pub seen_from: u32,
    pub site: SiteId,
    pub offset: u32,
    /// `None` where the variable is declared anew.
    pub value: Option<RawValue>,
}

#[derive(Debug)]
pub(super) struct Barrier {
    pub seen_from: u32,
    pub site: SiteId,
    /// Local memory, as the barrier left it.
    pub copies: Vec<(RegionId, RawValue)>,
}

impl Recording {
    /// There is at least one, unless the window lies past the end of the run.
    pub fn step_count(&self) -> usize {
        self.steps.len()
    }

    pub(super) fn map(&self) -> &SiteMap {
        &self.kernel.map
    }

    pub fn span(&self, step: usize) -> Span {
        self.map().sites[self.steps[step].site].span
    }

    /// Which statement of the whole run a step belongs to, from 0.
    pub fn number(&self, step: usize) -> u32 {
        self.steps[step].number
    }

    pub(super) fn call_of(&self, step: usize) -> &RecordedCall {
        &self.calls[self.steps[step].call as usize]
    }

    /// How many calls are open, the kernel's left out.
    pub fn depth(&self, step: usize) -> usize {
        self.call_of(step).depth as usize
    }

    pub(super) fn name_of(&self, call: &RecordedCall) -> &str {
        match &self.map().sites[call.function].kind {
            SiteKind::Function { name, .. } => name,
            _ => "",
        }
    }

    pub fn function(&self, step: usize) -> &str {
        self.name_of(self.call_of(step))
    }

    /// Whether its statement goes on at a later step, once a call has returned.
    pub fn is_interrupted(&self, step: usize) -> bool {
        self.steps[step].resumed_at.is_some()
    }

    /// Whether it is the step at the closing brace, which is no statement.
    pub fn is_end(&self, step: usize) -> bool {
        let kind = &self.map().sites[self.call_of(step).function].kind;
        matches!(kind, SiteKind::Function { end, .. } if *end == self.steps[step].site)
    }

    pub(super) fn events_of(&self, step: usize) -> &[Event] {
        let end = self
            .steps
            .get(step + 1)
            .map(|next| next.first_event as usize);
        &self.events[self.steps[step].first_event as usize..end.unwrap_or(self.events.len())]
    }

    /// The last variable declared before a step's site.
    pub(super) fn scope_at(&self, site: SiteId) -> Option<VariableId> {
        match self.map().sites[site].kind {
            SiteKind::Step { scope } => scope,
            _ => None,
        }
    }

    /// The barriers that a step has behind it, and that are kept.
    pub(super) fn barriers_at(&self, step: usize) -> &[Barrier] {
        let is_passed = |barrier: &Barrier| barrier.seen_from as usize <= step;
        &self.barriers[..self.barriers.partition_point(is_passed)]
    }
}
