//! The state of the work-item at a step: its calls, its variables, and local memory.

use super::data::{RecordedCall, Recording, VariableChange};
use crate::model::Elem;
use crate::syntax::Span;
use crate::trace::control::Sample;
use crate::trace::sites::{Lanes, SiteId, SiteKind, VariableId, VariableRole};
use crate::trace::types::Type;
use crate::trace::value::RecordedValue;

/// The recorder keeps no more of one variable.
const LONGEST_VALUE: u64 = 65_536;

/// One open call.
#[derive(Clone, Debug)]
pub struct CallFrame {
    pub function: String,
    /// The statement that it is in.
    pub span: Span,
    /// The lines of its function.
    pub lines: std::ops::RangeInclusive<u32>,
    /// The loops around that, outermost first: each one's line, and its round from 0.
    pub rounds: Vec<(u32, u32)>,
    site: SiteId,
    first_step: u32,
}

#[derive(Clone, Debug, PartialEq)]
pub struct NamedValue {
    pub name: String,
    pub value: RecordedValue,
}

impl Recording {
    /// Innermost first.
    pub fn stack(&self, step: usize) -> Vec<CallFrame> {
        let innermost = (self.call_of(step), self.steps[step].site);
        let outer = |&(call, _): &(&RecordedCall, SiteId)| {
            Some((&self.calls[call.caller? as usize], call.caller_site?))
        };
        let frame = |(call, site): (&RecordedCall, SiteId)| CallFrame {
            function: self.name_of(call).into(),
            span: self.map().sites[site].span,
            lines: self.lines_of(call),
            rounds: self.rounds(site, step),
            site,
            first_step: call.first_step,
        };
        std::iter::successors(Some(innermost), outer)
            .map(frame)
            .collect()
    }

    fn lines_of(&self, call: &RecordedCall) -> std::ops::RangeInclusive<u32> {
        let sites = &self.map().sites;
        let start = &sites[call.function];
        let end = match start.kind {
            SiteKind::Function { end, .. } => &sites[end],
            _ => start,
        };
        start.span.start.line..=end.span.start.line
    }

    /// The variables that count the rounds of the loops around a site, innermost first.
    pub(super) fn loops_around(&self, site: SiteId) -> impl Iterator<Item = VariableId> {
        let map = self.map();
        let scope = map.scope(self.scope_at(site));
        scope.filter(|&id| map.variables[id].role == VariableRole::LoopRound)
    }

    fn rounds(&self, site: SiteId, step: usize) -> Vec<(u32, u32)> {
        let round = |id: VariableId| {
            let RecordedValue::Number(_, round) = self.variable(id, step) else {
                return None;
            };
            Some((
                self.map().variables[id].span.start.line,
                round.to_f64() as u32,
            ))
        };
        let mut rounds: Vec<_> = self.loops_around(site).filter_map(round).collect();
        rounds.reverse();
        rounds
    }

    /// The variables of the source that a frame can name, latest first.
    fn visible(&self, site: SiteId) -> impl Iterator<Item = VariableId> {
        let map = self.map();
        let scope = map.scope(self.scope_at(site));
        scope.filter(|&id| map.variables[id].role != VariableRole::LoopRound)
    }

    /// In the order of their declarations.
    pub fn variables(&self, frame: &CallFrame, step: usize) -> Vec<NamedValue> {
        let mut all: Vec<NamedValue> = Vec::new();
        for id in self.visible(frame.site) {
            let name = &self.map().variables[id].name;
            if all.iter().any(|inner| inner.name == *name) {
                continue;
            }
            // A jump may have passed over its declaration, and left what an earlier call set.
            let is_of_this_call = |change: &VariableChange| change.seen_from >= frame.first_step;
            let value = match self.changes(id, step).last().is_some_and(is_of_this_call) {
                true => self.variable(id, step),
                false => RecordedValue::Unknown,
            };
            let name = name.clone();
            all.push(NamedValue { name, value });
        }
        all.reverse();
        all
    }

    /// The arguments of the call that begins at this step. Empty for other steps.
    pub fn arguments(&self, step: usize) -> Vec<NamedValue> {
        if self.call_of(step).first_step as usize != step || step == 0 && self.skipped > 0 {
            return Vec::new();
        }
        let variables = &self.map().variables;
        let parameters = self.visible(self.steps[step].site);
        let parameters = parameters.filter(|&id| variables[id].role == VariableRole::Parameter);
        let named = |id: VariableId| NamedValue {
            name: variables[id].name.clone(),
            value: self.variable(id, step),
        };
        let mut arguments: Vec<NamedValue> = parameters.map(named).collect();
        arguments.reverse();
        arguments
    }

    fn find(&self, name: &str, step: usize) -> Option<VariableId> {
        let mut visible = self.visible(self.steps[step].site);
        visible.find(|&id| self.map().variables[id].name == name)
    }

    /// `None` if the step's own function has no such variable in scope.
    pub fn value_named(&self, name: &str, step: usize) -> Option<RecordedValue> {
        Some(self.variable(self.find(name, step)?, step))
    }

    /// How to ask a whole group for a variable at this step. `None` for what is no number, or may change through a
    /// pointer, and where the recording does not show how often the statement has run.
    pub fn sample(&self, name: &str, step: usize) -> Option<Sample> {
        let id = self.find(name, step)?;
        let variable = &self.map().variables[id];
        let site = self.steps[step].site;
        let arrival = self.runs[site].binary_search(&(step as u32)).ok()?;
        let is_plain = variable.declared.is_number() && variable.region.is_none();
        (is_plain && self.skipped == 0 && !self.is_end(step)).then_some(Sample {
            variable: id,
            site,
            arrival: arrival as u32,
        })
    }

    pub(super) fn changes(&self, id: VariableId, step: usize) -> &[VariableChange] {
        let history = &self.histories[id];
        &history[..history.partition_point(|change| change.seen_from as usize <= step)]
    }

    fn variable(&self, id: VariableId, step: usize) -> RecordedValue {
        let variable = &self.map().variables[id];
        let changes = self.changes(id, step);
        let Some(latest) = changes.last().and_then(|change| change.value) else {
            return RecordedValue::Unknown;
        };
        if matches!(variable.declared, Type::Pointer(_)) {
            return self.value_of(latest, &variable.declared);
        }
        match (variable.region, latest.elem()) {
            (Some(region), _) => {
                let shape = self.shape(region);
                let bytes = self.overlay(changes, shape.bytes.min(LONGEST_VALUE) as usize);
                RecordedValue::of_known(&shape.item, &shape.bounds, &bytes)
            }
            (None, Some(elem)) => {
                RecordedValue::of_known(&elem, &[], &self.overlay(changes, elem.size()))
            }
            (None, None) => RecordedValue::Unknown,
        }
    }

    /// The bytes that these changes leave, the latest winning.
    fn overlay(&self, changes: &[VariableChange], size: usize) -> Vec<Option<u8>> {
        let mut bytes = vec![None; size];
        let mut missing = size;
        for change in changes.iter().rev() {
            let Some(value) = change.value.filter(|_| missing > 0) else {
                break;
            };
            let lanes = self.lanes_set(change);
            let slots = bytes.iter_mut().skip(change.offset as usize);
            for (at, (slot, &byte)) in slots.zip(value.bytes(&self.log)).enumerate() {
                let is_set = lanes.is_none_or(|(lanes, size)| lanes.picked.contains(&(at / size)));
                if slot.is_none() && is_set {
                    *slot = Some(byte);
                    missing -= 1;
                }
            }
        }
        bytes
    }

    /// The lanes that a change is limited to, and the size of one.
    fn lanes_set(&self, change: &VariableChange) -> Option<(&Lanes, usize)> {
        let (lanes, vector) = match &self.map().sites[change.site].kind {
            SiteKind::Assign {
                lanes, variable, ..
            } => (lanes, &self.map().variables[*variable].declared),
            SiteKind::Access {
                lanes, accessed, ..
            } => (lanes, accessed),
            _ => return None,
        };
        let (scalar, _) = vector.elem().and_then(Elem::vector)?;
        Some((lanes.as_ref()?, scalar.size()))
    }

    /// The last barrier before a step, and local memory as that left it. The list is empty where no copy was kept.
    pub fn local_memory(&self, step: usize) -> Option<(Span, Vec<NamedValue>)> {
        let barrier = self.barriers_at(step).last()?;
        let copies = barrier.copies.iter().map(|&(region, value)| {
            let shape = self.shape(region);
            let bytes: Vec<_> = value.bytes(&self.log).iter().copied().map(Some).collect();
            NamedValue {
                name: self.map().regions[region].name.clone(),
                value: RecordedValue::of_known(&shape.item, &shape.bounds, &bytes),
            }
        });
        Some((self.map().sites[barrier.site].span, copies.collect()))
    }
}
