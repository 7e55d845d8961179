//! What each step did, and where the values that it read came from.

use super::data::{EffectKind, Event, Location, Recording};
use crate::model::{Space, units};
use crate::trace::log::{Access, RawValue};
use crate::trace::sites::{Lanes, SiteId, SiteKind, VariableId};
use crate::trace::types::Type;
use crate::trace::value::RecordedValue;
use std::collections::BTreeMap;

#[derive(Clone, Debug, PartialEq)]
pub struct Effect {
    pub kind: EffectKind,
    /// Empty for a condition and for a result.
    pub name: String,
    pub value: RecordedValue,
    /// For a read whose writer can be looked for.
    pub location: Option<Location>,
}

/// What stands beside one line.
#[derive(Clone, Debug, PartialEq)]
pub struct LineNote {
    pub file: u32,
    pub line: u32,
    /// Its floats are rounded.
    pub text: String,
    pub is_finite: bool,
}

/// Who wrote what a step read.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Source {
    /// The work-item itself, at this step.
    Own(usize),
    /// Its group before this many barriers, or else an earlier launch if the memory is that argument's.
    Others {
        barriers: u32,
        argument: Option<usize>,
    },
    /// It is private or a constant, and no step that is kept wrote it.
    Unknown,
    /// The work-item itself may have written it, before the first step that is kept.
    BeforeRecording,
}

impl Effect {
    /// Whether it gives something a new value.
    pub fn sets(&self) -> bool {
        matches!(self.kind, EffectKind::Assigns | EffectKind::Writes)
    }

    /// What comes before the value.
    fn label(&self) -> String {
        match self.kind {
            EffectKind::Tests => String::new(),
            EffectKind::Returns => "returns ".into(),
            _ => format!("{} = ", self.name),
        }
    }

    pub fn text(&self) -> String {
        format!("{}{}", self.label(), self.value)
    }

    fn rounded_text(&self) -> String {
        format!("{}{:#}", self.label(), self.value)
    }
}

impl Recording {
    pub fn effects(&self, step: usize) -> Vec<Effect> {
        let events = self.events_of(step).iter();
        events.filter_map(|event| self.effect(event)).collect()
    }

    /// Whether two steps left the same records, which is quicker to tell than their effects.
    pub fn has_same_records(&self, step: usize, other: &Self) -> bool {
        let (own, others) = (self.events_of(step), other.events_of(step));
        let is_same = |(a, b): (&Event, &Event)| {
            let bytes = a.value.map(|value| value.bytes(&self.log));
            a.access == b.access && bytes == b.value.map(|value| value.bytes(&other.log))
        };
        own.len() == others.len() && own.iter().zip(others).all(is_same)
    }

    /// A step, and those at which its statement goes on.
    pub fn parts_of_statement(&self, step: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(step), |&part| {
            Some(self.steps[part].resumed_at? as usize)
        })
    }

    /// The step that begins the statement that this one is part of, as far as that is kept.
    pub fn start_of_statement(&self, step: usize) -> usize {
        let runs = &self.runs[self.steps[step].site];
        let begun = runs.partition_point(|&run| run as usize <= step);
        runs[..begun].last().map_or(step, |&run| run as usize)
    }

    fn effect(&self, event: &Event) -> Option<Effect> {
        let raw = event.value?;
        let place = event.access.and_then(|access| self.access_text(access));
        let mut location = event.access.and_then(|access| self.location(access));
        let number = || self.value_of(raw, &Type::Other);
        let (name, value) = match &self.map().sites[event.site].kind {
            SiteKind::Assign {
                variable, lanes, ..
            } => {
                let name = self.map().variables[*variable].name.clone();
                narrowed(name, self.assigned(*variable, raw), lanes)
            }
            SiteKind::Access {
                accessed,
                text,
                lanes,
            } => narrowed(
                place.unwrap_or(text.clone()),
                self.value_of(raw, accessed),
                lanes,
            ),
            SiteKind::Transfer { .. } => {
                // What an atomic function reads may be from any work-item.
                location.take_if(|_| matches!(event.access, Some(Access::Memory { .. })));
                (place.unwrap_or("memory".into()), number())
            }
            SiteKind::Condition => (
                String::new(),
                RecordedValue::Truth(raw.bytes(&self.log) != [0]),
            ),
            SiteKind::Return(result) => (String::new(), self.value_of(raw, result)),
            SiteKind::Operand(text) => (text.clone(), number()),
            _ => (String::new(), number()),
        };
        Some(Effect {
            kind: event.kind,
            name,
            value,
            location: location.filter(|_| event.kind == EffectKind::Reads),
        })
    }

    fn assigned(&self, id: VariableId, raw: RawValue) -> RecordedValue {
        let variable = &self.map().variables[id];
        match variable.region.filter(|_| variable.declared.is_aggregate()) {
            Some(region) => {
                let shape = self.shape(region);
                let bytes: Vec<_> = raw.bytes(&self.log).iter().copied().map(Some).collect();
                RecordedValue::of_known(&shape.item, &shape.bounds, &bytes)
            }
            None => self.value_of(raw, &variable.declared),
        }
    }

    /// For each line that the open calls have run in their loops' present rounds, what it did last. The step's own
    /// line has what it is about to do.
    pub fn line_notes(&self, step: usize) -> Vec<LineNote> {
        let mut latest: Vec<usize> = self
            .runs
            .keys()
            .filter_map(|site| self.present_run(site, step))
            .collect();
        latest.sort_unstable();
        let mut lines: BTreeMap<(u32, u32), Vec<Effect>> = BTreeMap::new();
        for run in latest {
            let span = self.span(run);
            let shown = lines.entry((span.file, span.start.line)).or_default();
            let effects = self
                .parts_of_statement(run)
                .flat_map(|part| self.effects(part));
            for effect in effects {
                if !matches!(effect.kind, EffectKind::Reads | EffectKind::Operand) {
                    shown.retain(|older| older.name != effect.name);
                    shown.push(effect);
                }
            }
        }
        let note = |((file, line), effects): (_, Vec<Effect>)| LineNote {
            file,
            line,
            text: units::join(effects.iter().map(Effect::rounded_text), ", "),
            is_finite: effects.iter().all(|effect| effect.value.is_finite()),
        };
        lines
            .into_iter()
            .filter(|(_, shown)| !shown.is_empty())
            .map(note)
            .collect()
    }

    /// A statement's last run up to `step`, unless that was in a call that has ended or in an earlier round.
    fn present_run(&self, site: SiteId, step: usize) -> Option<usize> {
        let runs = &self.runs[site];
        let run = *runs[..runs.partition_point(|&run| run as usize <= step)].last()?;
        let innermost = Some(self.steps[step].call);
        let mut open = std::iter::successors(innermost, |&call| self.calls[call as usize].caller);
        let is_in_open_call = open.any(|call| call == self.steps[run as usize].call);
        let mut rounds = self
            .loops_around(site)
            .filter_map(|id| self.changes(id, step).last());
        (is_in_open_call && rounds.all(|round| round.seen_from <= run)).then_some(run as usize)
    }

    pub fn source_of(&self, location: Location, step: usize) -> Source {
        let region = &self.map().regions[location.region];
        let is_private = region.space == Space::Private
            || region.space == Space::Constant && region.argument.is_none();
        let barriers = self.barriers_at(step);
        // Before a barrier, another work-item may have written it later than this one.
        let last_barrier = barriers.last().filter(|_| !is_private);
        let earliest = last_barrier.map_or(0, |barrier| barrier.seen_from as usize);
        let writes = |earlier: &usize| {
            let mut events = self.events_of(*earlier).iter();
            events.any(|event| self.writes_to(event, location))
        };
        match (earliest..step).rev().find(writes) {
            Some(own) => Source::Own(own),
            None if self.skipped > 0 && last_barrier.is_none() && self.may_write(location) => {
                Source::BeforeRecording
            }
            None if is_private => Source::Unknown,
            None => Source::Others {
                barriers: self.barriers_before + barriers.len() as u32,
                argument: region.argument.filter(|_| region.space != Space::Local),
            },
        }
    }

    fn may_write(&self, location: Location) -> bool {
        let region = &self.map().regions[location.region];
        let argument = region
            .argument
            .and_then(|at| self.facts.is_writable.get(at));
        argument.copied().unwrap_or(region.space != Space::Constant)
    }

    fn writes_to(&self, event: &Event, wanted: Location) -> bool {
        if let SiteKind::Assign { variable, .. } = self.map().sites[event.site].kind {
            return self.map().variables[variable].region == Some(wanted.region);
        }
        let written = event.access.and_then(|access| self.location(access));
        event.kind == EffectKind::Writes
            && written.is_some_and(|written| {
                written.region == wanted.region
                    && written.offset < wanted.offset.saturating_add(wanted.bytes)
                    && wanted.offset < written.offset.saturating_add(written.bytes)
            })
    }
}

fn narrowed(name: String, value: RecordedValue, lanes: &Option<Lanes>) -> (String, RecordedValue) {
    match lanes {
        Some(lanes) => (name + &lanes.text, value.lanes(&lanes.picked)),
        None => (name, value),
    }
}
