//! From a log to a recording.

use super::data::*;
use crate::trace::control::{RunAnswers, StepWindow};
use crate::trace::log::{Access, RawValue, Record, Records, Violation};
use crate::trace::rewrite::RecordingKernel;
use crate::trace::sites::{RegionId, SiteId, SiteKind, SiteMap, VariableId};
use std::collections::HashMap;
use std::sync::Arc;
use typed_index_collections::TiVec;

struct Decoder<'a> {
    map: &'a SiteMap,
    recording: Recording,
    open_call: Option<u32>,
    /// A call that has just returned, whose caller's statement may go on.
    returned: Option<u32>,
    /// Each site's latest access, whose value follows.
    accesses: TiVec<SiteId, Option<Access>>,
    variable_in: HashMap<RegionId, VariableId>,
    violation: Option<(Access, Violation)>,
}

/// `None` if the log is damaged.
pub fn decode(
    kernel: &Arc<RecordingKernel>,
    facts: LaunchFacts,
    window: StepWindow,
    answers: &RunAnswers,
    log: &[u8],
) -> Option<Recording> {
    let log: Vec<u32> = bytemuck::pod_collect_to_vec(log);
    let mut decoder = Decoder::new(kernel, facts, window, answers);
    let mut records = Records::new(&log);
    while !records.is_at_end() {
        let (site, record) = records.read()?;
        decoder.take(site, record)?;
    }
    let mut recording = decoder.recording;
    recording.log = log;
    if answers.is_log_full != 0 {
        recording.drop_last_step();
    }
    if let Some((access, violation)) = decoder.violation {
        let text = recording.violation_text(access, violation);
        recording.stop = Some(EarlyStop::OutOfBounds(text));
    } else if answers.has_reached_limit() {
        recording.stop = Some(EarlyStop::StepLimit);
    }
    Some(recording)
}

impl Recording {
    /// The log filled up during it, so it may lack what it did.
    fn drop_last_step(&mut self) {
        let Some(last) = self.steps.pop() else {
            return;
        };
        let dropped = self.steps.len() as u32;
        self.events.truncate(last.first_event as usize);
        self.runs[last.site].retain(|&step| step != dropped);
        self.kept -= u32::from(!last.is_resumed);
        self.origin.take_if(|origin| *origin == dropped as usize);
        for step in &mut self.steps {
            step.resumed_at.take_if(|resumed| *resumed == dropped);
        }
    }
}

impl<'a> Decoder<'a> {
    fn new(
        kernel: &'a Arc<RecordingKernel>,
        facts: LaunchFacts,
        window: StepWindow,
        answers: &RunAnswers,
    ) -> Self {
        let map = &kernel.map;
        let variables = map.variables.iter_enumerated();
        let in_regions = variables.filter_map(|(id, variable)| Some((variable.region?, id)));
        let after_stop = answers.stop_step().map(|step| step.wrapping_add(1));
        Self {
            map,
            open_call: None,
            returned: None,
            accesses: map.sites.iter().map(|_| None).collect(),
            variable_in: in_regions.collect(),
            violation: None,
            recording: Recording {
                stop: None,
                origin: None,
                skipped: window.first_step,
                kept: 0,
                total: after_stop.unwrap_or(answers.steps),
                kernel: kernel.clone(),
                facts,
                log: Vec::new(),
                steps: Vec::new(),
                events: Vec::new(),
                calls: Vec::new(),
                runs: map.sites.iter().map(|_| Vec::new()).collect(),
                histories: map.variables.iter().map(|_| Vec::new()).collect(),
                sizes: map.regions.iter().map(|_| Default::default()).collect(),
                barriers: Vec::new(),
                barriers_before: answers.barriers_before,
            },
        }
    }

    fn next_step(&self) -> u32 {
        self.recording.steps.len() as u32
    }

    fn take(&mut self, site: SiteId, record: Record) -> Option<()> {
        let kind = &self.map.sites.get(site)?.kind;
        match (record, kind) {
            (Record::Step, SiteKind::Step { .. }) => self.begin_step(site)?,
            (Record::Enter { caller }, SiteKind::Function { .. }) => self.enter(site, caller)?,
            (Record::Leave, _) => self.leave()?,
            (Record::Sizes(sizes), SiteKind::Region(region)) => {
                self.recording.sizes[*region] = sizes;
            }
            (Record::Declare, SiteKind::Declare(variable)) => self.change(*variable, site, 0, None),
            (Record::Declare, SiteKind::Region(region)) => {
                if let Some(&variable) = self.variable_in.get(region) {
                    self.change(variable, site, 0, None);
                }
            }
            (Record::Access(access, violation), _) => self.access(site, access, violation)?,
            (Record::ValueRead(value), SiteKind::Barrier) => self.copy_of_local(site, value)?,
            (Record::ValueRead(value), _) => self.event(site, EffectKind::Reads, Some(value)),
            (Record::Value(value), _) => self.value(site, kind, value)?,
            (Record::Barrier, _) => self.barrier(site),
            (Record::Origin, _) => {
                self.resume();
                let latest = self.recording.steps.len().checked_sub(1);
                self.recording.origin = self.recording.origin.or(latest);
            }
            _ => return None,
        }
        Some(())
    }

    fn push_step(&mut self, site: SiteId, number: u32, is_resumed: bool) -> Option<()> {
        self.recording.steps.push(Step {
            site,
            call: self.open_call?,
            number,
            first_event: self.recording.events.len() as u32,
            is_resumed,
            resumed_at: None,
        });
        Some(())
    }

    fn begin_step(&mut self, site: SiteId) -> Option<()> {
        self.returned = None;
        let step = self.next_step();
        self.recording.runs[site].push(step);
        let number = self.recording.skipped.wrapping_add(self.recording.kept);
        self.recording.kept += 1;
        self.push_step(site, number, false)
    }

    /// What happens after a return, and before the next statement, is the rest of the caller's statement.
    fn resume(&mut self) -> Option<()> {
        let returned = &self.recording.calls[self.returned.take()? as usize];
        let site = returned.caller_site?;
        let caller_step = returned.caller_step;
        let resumed = self.next_step();
        let number = self.recording.steps.last()?.number;
        if let Some(step) = caller_step {
            self.recording.steps[step as usize].resumed_at = Some(resumed);
        }
        self.push_step(site, number, true)
    }

    fn enter(&mut self, function: SiteId, caller_site: Option<SiteId>) -> Option<()> {
        if let Some(site) = caller_site {
            self.map.sites.get(site)?;
        }
        self.resume();
        let calls = &self.recording.calls;
        let depth = self
            .open_call
            .map_or(0, |open| calls[open as usize].depth + 1);
        let first_step = self.next_step();
        self.recording.calls.push(RecordedCall {
            function,
            depth,
            caller: self.open_call,
            caller_site,
            caller_step: first_step.checked_sub(1),
            first_step,
        });
        self.open_call = Some(self.recording.calls.len() as u32 - 1);
        Some(())
    }

    fn leave(&mut self) -> Option<()> {
        let open = self.open_call?;
        let RecordedCall {
            function, caller, ..
        } = self.recording.calls[open as usize];
        if caller.is_none()
            && let SiteKind::Function { end, .. } = self.map.sites[function].kind
        {
            let step = self.next_step();
            self.recording.runs[end].push(step);
            self.push_step(end, self.recording.total, false)?;
        }
        self.open_call = caller;
        self.returned = Some(open);
        Some(())
    }

    fn event(&mut self, site: SiteId, kind: EffectKind, value: Option<RawValue>) {
        self.resume();
        self.recording.events.push(Event {
            site,
            kind,
            access: self.accesses[site],
            value,
        });
    }

    fn change(&mut self, variable: VariableId, site: SiteId, offset: u32, value: Option<RawValue>) {
        let change = VariableChange {
            seen_from: self.next_step(),
            site,
            offset,
            value,
        };
        self.recording.histories[variable].push(change);
    }

    fn access(&mut self, site: SiteId, access: Access, violation: Option<Violation>) -> Option<()> {
        if let Some(region) = access.region() {
            self.map.regions.get(region)?;
        }
        self.accesses[site] = Some(access);
        if let Some(violation) = violation {
            self.resume();
            self.violation = Some((access, violation));
        }
        Some(())
    }

    fn value(&mut self, site: SiteId, kind: &SiteKind, value: RawValue) -> Option<()> {
        let effect = match kind {
            SiteKind::Assign {
                variable, is_shown, ..
            } => {
                if *is_shown {
                    self.event(site, EffectKind::Assigns, Some(value));
                }
                self.change(*variable, site, 0, Some(value));
                return Some(());
            }
            SiteKind::Access { .. } | SiteKind::Transfer { writes: true } => EffectKind::Writes,
            SiteKind::Transfer { writes: false } => EffectKind::Reads,
            SiteKind::Condition | SiteKind::Switch => EffectKind::Tests,
            SiteKind::Return(_) => EffectKind::Returns,
            SiteKind::Operand(_) => EffectKind::Operand,
            SiteKind::Result => return Some(()),
            _ => return None,
        };
        self.event(site, effect, Some(value));
        if let Some(Access::Memory {
            region: Some(region),
            offset,
            ..
        }) = self.accesses[site]
            && effect == EffectKind::Writes
            && let Some(&variable) = self.variable_in.get(&region)
        {
            self.change(variable, site, offset as u32, Some(value));
        }
        Some(())
    }

    fn barrier(&mut self, site: SiteId) {
        let barrier = Barrier {
            seen_from: self.next_step(),
            site,
            copies: Vec::new(),
        };
        self.recording.barriers.push(barrier);
    }

    fn copy_of_local(&mut self, site: SiteId, value: RawValue) -> Option<()> {
        let region = self.accesses[site]?.region()?;
        self.recording
            .barriers
            .last_mut()?
            .copies
            .push((region, value));
        Some(())
    }
}
