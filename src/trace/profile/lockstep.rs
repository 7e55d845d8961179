//! Running the logs of neighbouring work-items together, as a warp runs them.
//!
//! The lanes that are furthest behind in the source run next, and the others wait. So both sides of a branch run before
//! what follows it, and a round of a loop ends for all lanes before the next begins.

use super::events::{Event, LoggedAccess};
use crate::trace::sites::{SiteId, SiteMap};
use std::cmp::Reverse;
use std::ops::Range;
use typed_index_collections::TiVec;

/// Deeper calls than this are the sign of a damaged log.
const DEEPEST_CALL: usize = 256;

pub trait BundleObserver {
    /// The lanes `active` run a step. Each of the others waits since the branch that `waiting` gives.
    fn step(&mut self, site: SiteId, active: usize, waiting: &mut dyn Iterator<Item = SiteId>);

    /// Some lanes make the access at one site together. Each comes with its lane.
    fn access(&mut self, accesses: &[(usize, LoggedAccess)]);
}

/// Where a lane waits, in the order of the source. Of two loops that end together, the inner one comes first.
type Progress = (SiteId, Reverse<SiteId>, bool);

struct LaneState<'a> {
    events: &'a [Event],
    /// The last branch at which its bundle parted.
    parted_at: Option<SiteId>,
    is_active: bool,
}

pub struct Lockstep {
    /// For each site, the loops around it, innermost first.
    loops: TiVec<SiteId, Vec<Range<SiteId>>>,
}

struct BundleRun<'a, O> {
    lockstep: &'a Lockstep,
    lanes: Vec<LaneState<'a>>,
    observer: &'a mut O,
    accesses: Vec<(usize, LoggedAccess)>,
}

impl Lockstep {
    pub fn new(map: &SiteMap) -> Self {
        let around = |site| {
            map.loops_around(site)
                .map(|each| each.whole.clone())
                .collect()
        };
        Self {
            loops: map.sites.keys().map(around).collect(),
        }
    }

    /// `lanes` has each lane's events. They are empty for a lane with no work-item.
    pub fn run(&self, lanes: &[Vec<Event>], observer: &mut impl BundleObserver) {
        let lane = |events| LaneState {
            events,
            parted_at: None,
            is_active: false,
        };
        let mut run = BundleRun {
            lockstep: self,
            lanes: lanes.iter().map(Vec::as_slice).map(lane).collect(),
            observer,
            accesses: Vec::new(),
        };
        run.finish_statement(&Vec::from_iter(0..lanes.len()), 0);
    }

    /// A lane that goes back to the top of a loop waits at the loop's end.
    fn progress(&self, last: Option<SiteId>, next: SiteId) -> Progress {
        let repeated = last.filter(|&last| next <= last).and_then(|last| {
            let mut around = self.loops[next].iter();
            around.find(|sites| sites.contains(&last))
        });
        match repeated {
            Some(sites) => (sites.end, Reverse(sites.start), false),
            None => (next, Reverse(SiteId(0)), true),
        }
    }
}

impl<O: BundleObserver> BundleRun<'_, O> {
    fn next_step(&self, lane: usize) -> Option<SiteId> {
        match self.lanes[lane].events.first()? {
            Event::Step(site) => Some(*site),
            _ => None,
        }
    }

    fn skip_event(&mut self, lane: usize) {
        let events = &mut self.lanes[lane].events;
        *events = events.get(1..).unwrap_or_default();
    }

    /// Runs a function for the lanes that have just entered it, until all have left it.
    fn call(&mut self, entered: &[usize], depth: usize) {
        self.finish_statement(entered, depth);
        let start = |&lane: &usize| {
            let next = self.next_step(lane)?;
            Some((lane, (self.lockstep.progress(None, next), next)))
        };
        let mut inside: Vec<_> = entered.iter().filter_map(start).collect();
        let mut active = Vec::new();
        while let Some(furthest_behind) = inside.iter().map(|(_, place)| *place).min() {
            let (_, site) = furthest_behind;
            active.clear();
            let behind = inside.iter().filter(|(_, place)| *place == furthest_behind);
            active.extend(behind.map(|(lane, _)| *lane));
            self.step(site, &active, depth);
            inside.retain_mut(|(lane, place)| {
                if *place != furthest_behind {
                    return true;
                }
                let next = self.next_step(*lane);
                if let Some(next) = next {
                    *place = (self.lockstep.progress(Some(site), next), next);
                }
                next.is_some()
            });
        }
        for &lane in entered {
            self.skip_event(lane);
        }
    }

    fn step(&mut self, site: SiteId, active: &[usize], depth: usize) {
        for &lane in active {
            self.lanes[lane].is_active = true;
        }
        let idle = self.lanes.iter().filter(|lane| !lane.is_active);
        let mut waiting = idle.filter_map(|lane| lane.parted_at);
        self.observer.step(site, active.len(), &mut waiting);
        for &lane in active {
            self.lanes[lane].is_active = false;
            self.skip_event(lane);
        }
        self.finish_statement(active, depth);
        let first = self.next_step(active[0]);
        if active.iter().any(|&lane| self.next_step(lane) != first) {
            self.note_parting(site, active);
        }
    }

    fn note_parting(&mut self, site: SiteId, lanes: &[usize]) {
        for &lane in lanes {
            self.lanes[lane].parted_at = Some(site);
        }
    }

    /// Runs the accesses and the calls that come before each lane's next step.
    fn finish_statement(&mut self, active: &[usize], depth: usize) {
        loop {
            self.run_accesses(active);
            let callee = |lane: &usize| match self.lanes[*lane].events.first()? {
                Event::Enter(function) => Some(*function),
                _ => None,
            };
            let Some(function) = active.iter().filter_map(callee).min() else {
                return;
            };
            let callers = active.iter().filter(|lane| callee(lane) == Some(function));
            let callers: Vec<usize> = callers.copied().collect();
            for &lane in &callers {
                self.skip_event(lane);
            }
            if depth < DEEPEST_CALL {
                self.call(&callers, depth + 1);
            }
        }
    }

    fn run_accesses(&mut self, active: &[usize]) {
        self.accesses.clear();
        for &lane in active {
            while let [Event::Access(access), rest @ ..] = self.lanes[lane].events {
                self.accesses.push((lane, *access));
                self.lanes[lane].events = rest;
            }
        }
        self.accesses.sort_by_key(|(_, access)| access.site);
        for together in self.accesses.chunk_by(|a, b| a.1.site == b.1.site) {
            self.observer.access(together);
        }
    }
}
