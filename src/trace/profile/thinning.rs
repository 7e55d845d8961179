//! Deciding what to log, so that the log has room: how many groups, and which rounds of long loops.

use super::control::{Counts, LogPlan};
use super::events::{ACCESS_WORDS, CHUNK_WORDS};
use crate::trace::sites::{SiteId, SiteKind, SiteMap};
use std::collections::HashMap;

/// As in `profiler.cl`.
const ROUNDS_IN_A_ROW: f64 = 4.0;
/// A chunk has a header, and often no room for one more access.
const CHUNK_OVERHEAD: f64 = 1.15;

/// What some counts are of.
#[derive(Clone, Copy)]
pub struct CountedSize {
    pub groups: u64,
    pub group_items: u64,
}

struct LogEstimate<'a> {
    map: &'a SiteMap,
    counts: &'a Counts,
    size: CountedSize,
    plan: LogPlan,
}

/// No more than `most_groups` are logged.
pub fn plan_log(
    map: &SiteMap,
    counts: &Counts,
    size: CountedSize,
    words: u32,
    most_groups: u64,
) -> LogPlan {
    let mut estimate = LogEstimate {
        map,
        counts,
        size,
        plan: LogPlan {
            groups: 1,
            thinned: HashMap::new(),
        },
    };
    // The first group, the last, and two between them, which show the bytes that are shared.
    let room = f64::from(words) / size.groups.min(4) as f64;
    while estimate.words_of_group() > room {
        let Some(longest) = estimate.longest_loop() else {
            break;
        };
        // An odd number does not fall in step with the powers of two that kernels use.
        let thinner = 2 * estimate.plan.thinning(longest) + 1;
        estimate.plan.thinned.insert(longest, thinner);
    }
    let fitting = (f64::from(words) / estimate.words_of_group()) as u64;
    LogPlan {
        groups: if fitting >= size.groups {
            most_groups
        } else {
            fitting.saturating_sub(2).clamp(1, most_groups)
        },
        ..estimate.plan
    }
}

impl LogPlan {
    /// For loops whose mean misleads, because a few of their runs have nearly all the rounds.
    pub fn thin_every_loop(&mut self, map: &SiteMap, least: u32) {
        for round in map.loops.iter().map(|each| each.body.start) {
            self.thinned.insert(round, self.thinning(round).max(least));
        }
    }
}

impl LogEstimate<'_> {
    /// How many rounds the loop takes each time that it begins.
    fn rounds(&self, round: SiteId) -> f64 {
        let passes = |site: SiteId| self.counts.passes[site] as f64;
        let outer = self.map.loops_around(round).nth(1);
        let begun = outer
            .map(|outer| outer.body.start)
            .or(self.map.function_of(round));
        passes(round) / begun.map_or(1.0, passes).max(1.0)
    }

    fn logged_rounds(&self, round: SiteId) -> f64 {
        let rounds = self.rounds(round);
        let thinned = rounds / f64::from(self.plan.thinning(round));
        match self.plan.thinning(round) {
            1 => rounds,
            _ => rounds.min(thinned + ROUNDS_IN_A_ROW),
        }
    }

    fn longest_loop(&self) -> Option<SiteId> {
        let loops = self.map.loops.iter().map(|each| each.body.start);
        let shrinkable = loops.filter(|&round| self.logged_rounds(round) > 1.5 * ROUNDS_IN_A_ROW);
        shrinkable.max_by(|&a, &b| self.logged_rounds(a).total_cmp(&self.logged_rounds(b)))
    }

    /// The share of a site's passes that is logged. It is too high for a function that a thinned loop calls.
    fn logged_share(&self, site: SiteId) -> f64 {
        let share =
            |round: SiteId| self.logged_rounds(round) / self.rounds(round).max(f64::MIN_POSITIVE);
        let around = self.map.loops_around(site);
        around.map(|each| share(each.body.start)).product()
    }

    fn words_of_group(&self) -> f64 {
        let mut words = 0.0;
        for (id, site) in self.map.sites.iter_enumerated() {
            let each = match self.counts.accesses[id] {
                Some(_) => ACCESS_WORDS as f64,
                None if site.kind.is_step() => 1.0,
                None if matches!(site.kind, SiteKind::Function { .. }) => 2.0,
                None => continue,
            };
            words += each * self.counts.passes[id] as f64 * self.logged_share(id);
        }
        let of_item = CHUNK_OVERHEAD * words / (self.size.groups * self.size.group_items) as f64;
        let chunks = (of_item / CHUNK_WORDS as f64).floor() + 1.0;
        chunks * CHUNK_WORDS as f64 * self.size.group_items as f64
    }
}
