//! Adding up, for each site, what the logged bundles did there.

use super::control::{Counts, READS, WRITES};
use super::events::{Event, EventLog, LoggedAccess};
use super::footprint::Footprint;
use super::hardware::{self, BankTurns, SECTOR_BYTES};
use super::lockstep::{BundleObserver, Lockstep};
use super::sample::{Grid, GroupSample};
use crate::model::Space;
use crate::trace::sites::{RegionId, SiteId, SiteMap};
use std::ops::Range;
use typed_index_collections::TiVec;

/// A work-item whose next address is this near its last one still has it in a CPU's cache.
const CACHE_LINE_BYTES: u64 = 64;

/// One access by the lanes of one bundle.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct BundleAccess {
    /// The global ids of the bundle's first work-item.
    pub first_item: [u64; 3],
    /// The active lanes, each with its bytes of the region.
    pub lanes: Vec<(usize, Range<u64>)>,
    /// In sectors of global memory, or in turns on the banks.
    pub cost: u64,
}

/// Each bundle counts as often as its group's weight says.
#[derive(Clone, Debug, Default)]
pub(super) struct SiteTally {
    /// How often a bundle came here, and how many lanes in all.
    pub bundles: u64,
    pub lanes: u64,
    /// For a branch: the steps that lanes sat out after they parted here.
    pub idle_lanes: u64,
    pub bytes: u64,
    /// Sectors or turns, and how few the same bytes could take.
    pub cost: u64,
    pub least_cost: u64,
    /// The sum over bundles of the most lanes that share an address.
    pub sharing_lanes: u64,
    /// How many lanes stayed near their own last address.
    pub staying_lanes: u64,
    pub costliest: Option<(RegionId, BundleAccess)>,
}

/// One direction of one region.
#[derive(Clone, Debug, Default)]
pub(super) struct Traffic {
    pub footprint: Footprint,
    /// As the log has them, with no weights.
    pub logged_bytes: u64,
    pub bytes_by_site: Vec<(SiteId, u64)>,
}

/// What a log shows.
#[derive(Clone, Debug)]
pub struct Tallies {
    pub(super) lanes: usize,
    pub(super) sites: TiVec<SiteId, SiteTally>,
    /// Loads, then stores.
    pub(super) traffic: TiVec<RegionId, [Traffic; 2]>,
    /// All that the logged groups did, with the rounds that were left out of the log.
    pub(super) counts: Counts,
}

struct TallyKeeper<'a> {
    map: &'a SiteMap,
    tallies: Tallies,
    first_item: [u64; 3],
    weight: u64,
    /// For each site, each lane's last offset.
    last_offsets: TiVec<SiteId, Vec<u64>>,
    placed: Vec<(usize, Range<u64>)>,
    merged: Vec<Range<u64>>,
}

impl Tallies {
    /// `None` if the log is damaged.
    pub fn of_log(
        map: &SiteMap,
        grid: &Grid,
        started: &GroupSample,
        lanes: usize,
        counts: Counts,
        log: &[u32],
    ) -> Option<Self> {
        let lockstep = Lockstep::new(map);
        let mut keeper = TallyKeeper::new(map, lanes, counts);
        let group_items = grid.group_items();
        let bundle_of = |slot: u32| {
            let slot = u64::from(slot);
            (slot / group_items, slot % group_items / lanes as u64)
        };
        let log = EventLog::new(log);
        let mut items = log.items(map).peekable();
        while let Some(&(first, _)) = items.peek() {
            let (group, bundle) = bundle_of(first);
            keeper.weight = started.groups.get(group as usize)?.weight;
            let mut events: Vec<Vec<Event>> = vec![Vec::new(); lanes];
            while let Some((slot, own)) =
                items.next_if(|(slot, _)| bundle_of(*slot) == (group, bundle))
            {
                events[(u64::from(slot) % group_items) as usize % lanes] = own?;
            }
            keeper.begin_bundle(started.item(grid, first.into()));
            lockstep.run(&events, &mut keeper);
            if items
                .peek()
                .is_none_or(|(next, _)| bundle_of(*next).0 != group)
            {
                keeper.end_group();
            }
        }
        Some(keeper.tallies)
    }
}

/// Which of a region's two directions an access uses. An atomic function both loads and stores.
pub(super) fn directions(map: &SiteMap, counts: &Counts, site: SiteId) -> [bool; 2] {
    counts.accesses[site].map_or([false; 2], |kind| {
        let loads = kind.access & READS != 0 || map.is_atomic(site, kind.region);
        [loads, kind.access & WRITES != 0]
    })
}

impl<'a> TallyKeeper<'a> {
    fn new(map: &'a SiteMap, lanes: usize, counts: Counts) -> Self {
        Self {
            map,
            tallies: Tallies {
                lanes,
                sites: vec![SiteTally::default(); map.sites.len()].into(),
                traffic: vec![Default::default(); map.regions.len()].into(),
                counts,
            },
            first_item: [0; 3],
            weight: 1,
            last_offsets: vec![Vec::new(); map.sites.len()].into(),
            placed: Vec::new(),
            merged: Vec::new(),
        }
    }

    fn begin_bundle(&mut self, first_item: [u64; 3]) {
        self.first_item = first_item;
        self.last_offsets.iter_mut().for_each(Vec::clear);
    }

    fn end_group(&mut self) {
        for traffic in self.tallies.traffic.iter_mut().flatten() {
            traffic.footprint.end_group();
        }
    }

    /// The lanes' accesses lie in one region.
    fn access_region(
        &mut self,
        site: SiteId,
        region: RegionId,
        accesses: &[(usize, LoggedAccess)],
    ) {
        let placed = |(lane, access): &(usize, LoggedAccess)| {
            Some((
                *lane,
                access.offset?..access.offset? + u64::from(access.bytes),
            ))
        };
        self.placed.clear();
        self.placed.extend(accesses.iter().filter_map(placed));
        self.merged.clear();
        self.merged
            .extend(self.placed.iter().map(|(_, bytes)| bytes.clone()));
        hardware::merge(&mut self.merged);

        let bytes = accesses
            .iter()
            .map(|(_, access)| u64::from(access.bytes))
            .sum();
        self.tallies.sites[site].bytes += self.weight * bytes;
        if self.map.regions[region].space == Space::Global {
            self.add_traffic(site, region, bytes);
        }
        if !self.map.regions[region].is_image() {
            self.price(site, region);
            self.compare_addresses(site, region);
        }
    }

    fn add_traffic(&mut self, site: SiteId, region: RegionId, bytes: u64) {
        let used = directions(self.map, &self.tallies.counts, site);
        let traffic = self.tallies.traffic[region].iter_mut().zip(used);
        for (traffic, _) in traffic.filter(|(_, is_used)| *is_used) {
            traffic.footprint.add(&self.merged);
            traffic.logged_bytes += bytes;
            if self.placed.is_empty() {
                traffic.footprint.unplaced_bytes += bytes;
            }
            match traffic
                .bytes_by_site
                .iter_mut()
                .find(|(known, _)| *known == site)
            {
                Some((_, sum)) => *sum += self.weight * bytes,
                None => traffic.bytes_by_site.push((site, self.weight * bytes)),
            }
        }
    }

    fn price(&mut self, site: SiteId, region: RegionId) {
        let (cost, least_cost) = if self.map.regions[region].space == Space::Local {
            let BankTurns { taken, least } = hardware::bank_turns(&self.placed);
            (taken, least)
        } else {
            let distinct: u64 = self
                .merged
                .iter()
                .map(|bytes| bytes.end - bytes.start)
                .sum();
            (
                hardware::sectors(&self.merged),
                distinct.div_ceil(SECTOR_BYTES),
            )
        };
        let tally = &mut self.tallies.sites[site];
        tally.cost += self.weight * cost;
        tally.least_cost += self.weight * least_cost;
        if tally
            .costliest
            .as_ref()
            .is_none_or(|(_, kept)| cost > kept.cost)
        {
            let access = BundleAccess {
                first_item: self.first_item,
                lanes: self.placed.clone(),
                cost,
            };
            tally.costliest = Some((region, access));
        }
    }

    /// With each lane's last address here, and for an atomic function with each other.
    fn compare_addresses(&mut self, site: SiteId, region: RegionId) {
        let tally = &mut self.tallies.sites[site];
        let last_offsets = &mut self.last_offsets[site];
        last_offsets.resize(self.tallies.lanes, u64::MAX);
        for (lane, bytes) in &self.placed {
            let last = std::mem::replace(&mut last_offsets[*lane], bytes.start);
            tally.staying_lanes +=
                self.weight * u64::from(last.abs_diff(bytes.start) <= CACHE_LINE_BYTES);
        }
        if self.map.is_atomic(site, region) {
            self.placed.sort_unstable_by_key(|(_, bytes)| bytes.start);
            let sharing = self.placed.chunk_by(|a, b| a.1 == b.1).map(<[_]>::len);
            tally.sharing_lanes += self.weight * sharing.max().unwrap_or(0) as u64;
        }
    }
}

impl BundleObserver for TallyKeeper<'_> {
    fn step(&mut self, site: SiteId, active: usize, waiting: &mut dyn Iterator<Item = SiteId>) {
        self.tallies.sites[site].bundles += self.weight;
        self.tallies.sites[site].lanes += self.weight * active as u64;
        for branch in waiting {
            self.tallies.sites[branch].idle_lanes += self.weight;
        }
    }

    fn access(&mut self, accesses: &[(usize, LoggedAccess)]) {
        let LoggedAccess { site, region, .. } = accesses[0].1;
        self.tallies.sites[site].bundles += self.weight;
        self.tallies.sites[site].lanes += self.weight * accesses.len() as u64;
        if accesses.iter().all(|(_, access)| access.region == region) {
            return self.access_region(site, region, accesses);
        }
        let mut sorted = accesses.to_vec();
        sorted.sort_by_key(|(_, access)| access.region);
        for within in sorted.chunk_by(|a, b| a.1.region == b.1.region) {
            self.access_region(site, within[0].1.region, within);
        }
    }
}
