//! The figures of a profile. Amounts are for the whole launch: what the log shows of a site is scaled by its count.

use super::control::Counts;
use super::hardware::SECTOR_BYTES;
use super::tally::{BundleAccess, SiteTally, Tallies, Traffic, directions};
use crate::model::Space;
use crate::syntax::Span;
use crate::trace::sites::{RegionId, SiteId, SiteKind, SiteMap};
use std::collections::BTreeMap;

#[derive(Clone, Debug, Default)]
pub struct Profile {
    /// In the order of the source.
    pub lines: Vec<LineFigures>,
    pub accesses: Vec<AccessFigures>,
    pub branches: Vec<BranchFigures>,
    pub widenings: Vec<WideningFigures>,
    pub memories: Vec<MemoryFigures>,
    pub totals: Totals,
    /// An access that went out of bounds.
    pub stray: Option<Span>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct LineFigures {
    pub file: u32,
    pub line: u32,
    pub runs: u64,
    /// Statements run by all work-items, and the turns that bundles took to run them.
    pub steps: u64,
    pub turns: f64,
    pub load_bytes: u64,
    pub store_bytes: u64,
    pub flops: u64,
    pub sectors: f64,
    pub bank_turns: f64,
    /// `None` where the log has no run of the line.
    pub active: Option<f64>,
    pub coalescing: Option<f64>,
    pub bank_ways: Option<f64>,
}

/// One place in the source that reads or writes a buffer or local memory, and that the log shows.
#[derive(Clone, Debug)]
pub struct AccessFigures {
    pub span: Span,
    /// As the compiler sees it, with macros expanded.
    pub text: String,
    /// The name of the buffer or the array.
    pub memory: String,
    pub space: Space,
    pub loads: bool,
    pub stores: bool,
    pub is_atomic: bool,
    /// By work-items, and by bundles.
    pub runs: u64,
    pub requests: f64,
    pub bytes: f64,
    /// In sectors of global memory or turns on the banks, and how few the same bytes could take.
    pub cost: f64,
    pub least_cost: f64,
    /// The most lanes of a bundle that use one address, on average. Only for an atomic function.
    pub sharing: f64,
    /// The share of the accesses that lie near the work-item's own last one.
    pub staying: f64,
    pub costliest: BundleAccess,
}

/// A statement after which the lanes of a bundle go different ways.
#[derive(Clone, Copy, Debug)]
pub struct BranchFigures {
    pub span: Span,
    pub is_loop: bool,
    /// The share of all the lanes' turns that is spent waiting because of it.
    pub idle_share: f64,
}

/// A constant that turns arithmetic on floats into arithmetic on doubles.
#[derive(Clone, Copy, Debug)]
pub struct WideningFigures {
    pub span: Span,
    /// The operations that it widens directly.
    pub flops: u64,
}

/// A buffer or an image. Each pair is of loads, then of stores.
#[derive(Clone, Debug)]
pub struct MemoryFigures {
    pub name: String,
    pub asked_bytes: [u64; 2],
    pub distinct_bytes: [u64; 2],
    /// Whether a sampler picked some pixels, so that its distinct bytes are an estimate.
    pub is_read_by_sampler: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Totals {
    pub steps: u64,
    pub load_bytes: u64,
    pub store_bytes: u64,
    pub distinct_load_bytes: u64,
    pub distinct_store_bytes: u64,
    pub flops: u64,
    pub double_flops: u64,
}

impl Totals {
    /// The least that must move between the device and its memory.
    pub fn distinct_bytes(&self) -> u64 {
        self.distinct_load_bytes + self.distinct_store_bytes
    }
}

impl AccessFigures {
    pub fn coalescing(&self) -> f64 {
        coalescing(self.bytes, self.cost)
    }

    /// `a[i] += 1` is two.
    pub fn instructions(&self) -> f64 {
        if self.loads && self.stores && !self.is_atomic {
            2.0
        } else {
            1.0
        }
    }

    /// The sectors or turns that it takes beyond its need.
    pub fn waste(&self) -> f64 {
        self.instructions() * (self.cost - self.least_cost)
    }

    /// How many times more sectors or turns it takes than it must.
    pub fn excess(&self) -> f64 {
        self.cost / self.least_cost
    }
}

impl BundleAccess {
    /// Whether the lanes' bytes would follow each other, if all lanes were active.
    pub fn is_contiguous(&self) -> bool {
        let bytes = self.lanes.first().map(|(_, bytes)| bytes.end - bytes.start);
        self.stride().map(i64::unsigned_abs) == bytes
    }

    /// The usual distance from one lane's bytes to the next lane's. `None` if there is none.
    pub fn stride(&self) -> Option<i64> {
        let distance = |pair: &[(usize, std::ops::Range<u64>)]| {
            let lanes_apart = (pair[1].0 - pair[0].0).max(1);
            (pair[1].1.start as i64 - pair[0].1.start as i64) / lanes_apart as i64
        };
        let mut distances: Vec<i64> = self.lanes.windows(2).map(distance).collect();
        distances.sort_unstable();
        let median = *distances.get(distances.len() / 2)?;
        let alike = distances.iter().filter(|&&each| each == median).count();
        (4 * alike >= 3 * distances.len()).then_some(median)
    }
}

fn coalescing(bytes: f64, sectors: f64) -> f64 {
    (bytes / (sectors * SECTOR_BYTES as f64)).min(1.0)
}

fn ratio(part: f64, whole: f64) -> Option<f64> {
    (whole > 0.0).then(|| part / whole)
}

/// A line's figures, with the sums that its ratios are made of.
#[derive(Default)]
struct LineSums {
    figures: LineFigures,
    steps: Vec<SiteId>,
    /// Of a statement that began on an earlier line.
    continued: Option<SiteId>,
    priced_bytes: f64,
    least_bank_turns: f64,
}

struct Summing<'a> {
    map: &'a SiteMap,
    counts: &'a Counts,
    tallies: &'a Tallies,
    lines: BTreeMap<(u32, u32), LineSums>,
    profile: Profile,
}

impl Profile {
    /// `sizes` has the bytes of each of the kernel's arguments.
    pub fn new(map: &SiteMap, counts: &Counts, tallies: &Tallies, sizes: &[u64]) -> Self {
        let mut summing = Summing {
            map,
            counts,
            tallies,
            lines: BTreeMap::new(),
            profile: Self::default(),
        };
        let mut statement = None;
        for (id, site) in map.sites.iter_enumerated() {
            if site.kind.is_step() {
                statement = Some(id);
                summing.add_step(id);
            } else {
                summing.add_access(id, statement);
            }
        }
        summing.add_arithmetic();
        summing.add_branches();
        summing.add_memories(sizes);
        summing.finish()
    }
}

impl Summing<'_> {
    fn line(&mut self, span: Span) -> &mut LineSums {
        self.lines.entry((span.file, span.start.line)).or_default()
    }

    /// From the site's logged runs to those of the whole launch.
    fn scale(&self, site: SiteId) -> f64 {
        let logged = self.tallies.sites[site].lanes;
        ratio(self.counts.passes[site] as f64, logged as f64).unwrap_or(0.0)
    }

    /// A site that the log does not show is taken to fill its bundles.
    fn turns(&self, site: SiteId) -> f64 {
        match self.tallies.sites[site].bundles {
            0 => self.counts.passes[site] as f64 / self.tallies.lanes as f64,
            bundles => bundles as f64 * self.scale(site),
        }
    }

    fn add_step(&mut self, site: SiteId) {
        let passes = self.counts.passes[site];
        if passes == 0 {
            return;
        }
        let turns = self.turns(site);
        self.profile.totals.steps += passes;
        let line = self.line(self.map.sites[site].span);
        line.steps.push(site);
        line.figures.steps += passes;
        line.figures.turns += turns;
    }

    fn asked_bytes(&self, counts: &Counts, site: SiteId) -> f64 {
        let tally = &self.tallies.sites[site];
        let described = counts.accesses[site].map_or(0, |kind| kind.bytes);
        let each = ratio(tally.bytes as f64, tally.lanes as f64).unwrap_or(described.into());
        each * counts.passes[site] as f64
    }

    fn add_access(&mut self, site: SiteId, statement: Option<SiteId>) {
        let Some(kind) = self.counts.accesses[site] else {
            return;
        };
        let [loads, stores] = directions(self.map, self.counts, site);
        let is_global = self.map.regions[kind.region].space == Space::Global;
        let bytes = self.asked_bytes(self.counts, site);
        let global_bytes = if is_global { bytes.round() as u64 } else { 0 };
        let priced = self.access_figures(site, bytes);
        let line = self.line(self.map.sites[site].span);
        line.continued = statement;
        line.figures.load_bytes += u64::from(loads) * global_bytes;
        line.figures.store_bytes += u64::from(stores) * global_bytes;
        let Some(access) = priced else {
            return;
        };
        let instructions = access.instructions();
        if is_global {
            line.priced_bytes += instructions * access.bytes;
            line.figures.sectors += instructions * access.cost;
        } else {
            line.least_bank_turns += instructions * access.least_cost;
            line.figures.bank_turns += instructions * access.cost;
        }
        self.profile.accesses.push(access);
    }

    fn access_figures(&self, site: SiteId, bytes: f64) -> Option<AccessFigures> {
        let tally: &SiteTally = &self.tallies.sites[site];
        let (region, costliest) = tally.costliest.clone().filter(|_| tally.least_cost > 0)?;
        let memory = &self.map.regions[region];
        let [loads, stores] = directions(self.map, self.counts, site);
        let scale = self.scale(site);
        Some(AccessFigures {
            span: self.map.sites[site].span,
            text: match &self.map.sites[site].kind {
                SiteKind::Access { text, lanes, .. } => {
                    text.clone() + lanes.as_ref().map_or("", |lanes| &lanes.text)
                }
                _ => memory.name.clone(),
            },
            memory: memory.name.clone(),
            space: memory.space,
            loads,
            stores,
            is_atomic: self.map.is_atomic(site, region),
            runs: self.counts.passes[site],
            requests: scale * tally.bundles as f64,
            bytes,
            cost: scale * tally.cost as f64,
            least_cost: scale * tally.least_cost as f64,
            sharing: tally.sharing_lanes as f64 / tally.bundles as f64,
            staying: tally.staying_lanes as f64 / tally.lanes as f64,
            costliest,
        })
    }

    fn add_arithmetic(&mut self) {
        let all = &self.map.arithmetic;
        for statement in all.chunk_by(|a, b| a.counter == b.counter) {
            let counter = statement[0].counter;
            let passes = self.counts.passes[counter];
            if passes == 0 {
                continue;
            }

            for arithmetic in statement.iter().map(|each| each.arithmetic) {
                let flops = passes * u64::from(arithmetic.operations);
                let line = self.line(arithmetic.span);
                line.figures.flops += flops;
                line.continued.get_or_insert(counter);
                self.profile.totals.double_flops += u64::from(arithmetic.is_double) * flops;
                self.profile.widenings.extend(
                    arithmetic
                        .widening_constant
                        .map(|span| WideningFigures { span, flops }),
                );
            }
        }
    }

    fn add_branches(&mut self) {
        let sites = || self.map.sites.iter().zip(&self.tallies.sites);
        let steps = sites().filter(|(site, _)| site.kind.is_step());
        let all: u64 = steps.map(|(_, tally)| tally.lanes + tally.idle_lanes).sum();
        for (id, tally) in self.tallies.sites.iter_enumerated() {
            if tally.idle_lanes > 0 {
                let innermost = self.map.loops_around(id).next();
                self.profile.branches.push(BranchFigures {
                    span: self.map.sites[id].span,
                    is_loop: innermost.is_some_and(|each| !each.body.contains(&id)),
                    idle_share: tally.idle_lanes as f64 / all as f64,
                });
            }
        }
    }

    /// The bytes that a run asked of a region in one direction. A site may serve several, which the log tells apart.
    fn asked_of(&self, counts: &Counts, region: RegionId, direction: usize) -> f64 {
        let logged = &self.tallies.traffic[region][direction].bytes_by_site;
        let share = |site: SiteId| match self.tallies.sites[site].bytes {
            0 => f64::from(counts.accesses[site].is_some_and(|kind| kind.region == region)),
            all => {
                let own = logged.iter().find(|(each, _)| *each == site);
                own.map_or(0.0, |(_, bytes)| *bytes as f64 / all as f64)
            }
        };
        let sites = self.map.sites.keys();
        let sites = sites.filter(|&site| directions(self.map, counts, site)[direction]);
        sites
            .map(|site| share(site) * self.asked_bytes(counts, site))
            .sum()
    }

    /// Bytes that one logged group had to itself stand for as many in each group of the launch. Those that several
    /// shared are taken to be shared by all.
    fn distinct_bytes(&self, region: RegionId, direction: usize, size: u64) -> u64 {
        let Traffic {
            footprint,
            logged_bytes,
            ..
        } = &self.tallies.traffic[region][direction];
        let asked = self.asked_of(self.counts, region, direction);
        let asked_by_logged_groups = self.asked_of(&self.tallies.counts, region, direction);

        let touched = footprint.touched();
        let estimate = touched.by_one_group as f64 * asked
            + touched.by_several as f64 * asked_by_logged_groups;
        let estimate = (ratio(estimate, *logged_bytes as f64)
            .unwrap_or(asked)
            .round() as u64)
            .min(size);
        // The log has the first group and the last, so few bytes lie outside its span, unless it left rounds out.
        let has_all_rounds = *logged_bytes as f64 >= asked_by_logged_groups.round();
        footprint
            .span()
            .filter(|&span| has_all_rounds && span < estimate / 4 * 3)
            .unwrap_or(estimate)
    }

    fn add_memories(&mut self, sizes: &[u64]) {
        for (id, region) in self.map.regions.iter_enumerated() {
            let asked = [0, 1].map(|direction| self.asked_of(self.counts, id, direction));
            if region.space != Space::Global || asked == [0.0; 2] {
                continue;
            }
            let size = region.argument.map_or(u64::MAX, |position| sizes[position]);
            self.profile.memories.push(MemoryFigures {
                name: region.name.clone(),
                asked_bytes: asked.map(|bytes| bytes.round() as u64),
                distinct_bytes: [0, 1].map(|direction| self.distinct_bytes(id, direction, size)),
                is_read_by_sampler: self.tallies.traffic[id][0].footprint.unplaced_bytes > 0,
            });
        }
    }

    /// A loop that is written on one line has run as often as its body.
    fn runs(&self, steps: &[SiteId]) -> u64 {
        let is_header_of_another = |&step: &SiteId| {
            let innermost = self.map.loops_around(step).next();
            let own = innermost.filter(|each| !each.body.contains(&step));
            own.is_some_and(|each| steps.iter().any(|other| each.body.contains(other)))
        };
        let counted = steps.iter().filter(|step| !is_header_of_another(step));
        counted
            .map(|&step| self.counts.passes[step])
            .max()
            .unwrap_or(0)
    }

    fn active(&self, steps: &[SiteId]) -> Option<f64> {
        let logged = || {
            steps
                .iter()
                .filter(|&&step| self.tallies.sites[step].bundles > 0)
        };
        let runs: u64 = logged().map(|&step| self.counts.passes[step]).sum();
        let turns: f64 = logged().map(|&step| self.turns(step)).sum();
        ratio(runs as f64, turns * self.tallies.lanes as f64).map(|share| share.min(1.0))
    }

    fn finish(mut self) -> Profile {
        for ((file, line), mut sums) in std::mem::take(&mut self.lines) {
            if sums.steps.is_empty() {
                sums.steps.extend(sums.continued);
            }
            let LineFigures {
                sectors,
                bank_turns,
                ..
            } = sums.figures;
            self.profile.lines.push(LineFigures {
                file,
                line,
                runs: self.runs(&sums.steps),
                active: self.active(&sums.steps),
                coalescing: (sectors > 0.0).then(|| coalescing(sums.priced_bytes, sectors)),
                bank_ways: ratio(bank_turns, sums.least_bank_turns),
                ..sums.figures
            });
        }
        let mut profile = self.profile;
        for line in &profile.lines {
            profile.totals.load_bytes += line.load_bytes;
            profile.totals.store_bytes += line.store_bytes;
            profile.totals.flops += line.flops;
        }
        for memory in &profile.memories {
            profile.totals.distinct_load_bytes += memory.distinct_bytes[0];
            profile.totals.distinct_store_bytes += memory.distinct_bytes[1];
        }
        profile.stray = self.counts.stray.map(|site| self.map.sites[site].span);
        profile
    }
}
