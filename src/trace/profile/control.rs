//! What a run of a counting kernel is asked, and what it answers. The structs mirror those in `profiler.cl`.

use super::sample::{Grid, GroupSample};

use crate::trace::sites::{RegionId, SiteId, SiteMap};
use bytemuck::{Pod, Zeroable};
use std::collections::HashMap;
use std::ops::Range;
use typed_index_collections::TiVec;

const NONE: u32 = u32::MAX;
pub(super) const READS: u32 = 1;
pub(super) const WRITES: u32 = 2;
pub const LOG_WORDS: u32 = 4 << 20;

/// Which of the kernel's added arguments each answer comes back in.
pub const CONTROL_BUFFER: usize = 0;
pub const LOG_BUFFER: usize = 2;
pub const WORK_BUFFER: usize = 4;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct DeviceRequest {
    global_size: [u64; 3],
    global_offset: [u64; 3],
    group_count: [u64; 3],
    local_size: [u32; 3],
    axes: u32,
    step_limit: u32,
    log_words: u32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct DeviceAnswers {
    words: u32,
    is_cut_short: u32,
    stray_site: u32,
    padding: u32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct DeviceSite {
    thinning: u32,
    access: u32,
    region: u32,
    bytes: u32,
    count_low: u32,
    count_high: u32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct DeviceGroup {
    id: [u32; 3],
    is_logged: u32,
    weight: u64,
}

/// Which groups are logged, and which rounds of their loops.
#[derive(Clone, Debug, PartialEq)]
pub struct LogPlan {
    /// Without the launch's first and last, where those come on top.
    pub groups: u64,
    /// By the site that marks a loop's round.
    pub(super) thinned: HashMap<SiteId, u32>,
}

impl LogPlan {
    /// A loop logs one in this many rows of rounds.
    pub(super) fn thinning(&self, round: SiteId) -> u32 {
        self.thinned.get(&round).copied().unwrap_or(1)
    }

    pub fn is_thinned(&self) -> bool {
        !self.thinned.is_empty()
    }

    /// Where more groups run than are logged, the logged ones are spread evenly among them.
    pub(super) fn has_group(&self, index: usize, started: &GroupSample) -> bool {
        let count = started.groups.len() as u64;
        self.groups >= started.box_count() || index as u64 * self.groups % count < self.groups
    }
}

pub struct CountRequest<'a> {
    pub grid: &'a Grid,
    pub sample: &'a GroupSample,
    /// A work-item's loops end once it has run this many statements.
    pub step_limit: u32,
    /// With a log, the counts are of the logged groups alone, and are not scaled up.
    pub log: Option<&'a LogPlan>,
    /// For each of the kernel's arguments: a buffer's bytes, or an image's pixels along each axis and a pixel's bytes.
    pub extents: &'a [[u64; 4]],
}

/// One access that was made at a site.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct AccessKind {
    pub access: u32,
    pub region: RegionId,
    pub bytes: u32,
}

/// What a run counted.
#[derive(Clone, Debug)]
pub struct Counts {
    /// How often each site was passed.
    pub(super) passes: TiVec<SiteId, u64>,
    pub(super) accesses: TiVec<SiteId, Option<AccessKind>>,
    /// Whether a work-item reached the step limit.
    pub is_cut_short: bool,
    /// An access that went out of bounds.
    pub(super) stray: Option<SiteId>,
    log_words: u32,
}

impl CountRequest<'_> {
    /// The first bytes and the size of each argument that a counting kernel adds.
    pub fn buffers(&self, map: &SiteMap) -> [(Vec<u8>, usize); 5] {
        let whole = |bytes: Vec<u8>| {
            let size = bytes.len().max(8);
            (bytes, size)
        };
        // Only the slots of a partial group may stay unwritten.
        let has_gaps = self.grid.has_partial_groups();
        let zeros = vec![0; if has_gaps { self.work_bytes() } else { 0 }];
        [
            whole(self.control(map)),
            whole(bytemuck::cast_slice(self.extents).to_vec()),
            (Vec::new(), 4 * LOG_WORDS as usize),
            whole(bytemuck::cast_slice(&self.groups()).to_vec()),
            (zeros, self.work_bytes()),
        ]
    }

    pub fn work_bytes(&self) -> usize {
        4 * self.sample.groups.len() * self.grid.group_items() as usize
    }

    fn control(&self, map: &SiteMap) -> Vec<u8> {
        let request = DeviceRequest {
            global_size: self.grid.global,
            global_offset: self.grid.offset,
            group_count: self.grid.groups(),
            local_size: self.grid.local.map(|size| size as u32),
            axes: self.grid.axes as u32,
            step_limit: self.step_limit,
            log_words: LOG_WORDS,
        };
        let answers = DeviceAnswers {
            stray_site: NONE,
            ..DeviceAnswers::zeroed()
        };
        let mut bytes = [bytemuck::bytes_of(&request), bytemuck::bytes_of(&answers)].concat();
        for site in map.sites.keys() {
            let site = DeviceSite {
                thinning: self.log.map_or(1, |log| log.thinning(site)),
                ..DeviceSite::zeroed()
            };
            bytes.extend(bytemuck::bytes_of(&site));
        }
        bytes
    }

    fn groups(&self) -> Vec<DeviceGroup> {
        let groups = self.sample.groups.iter().enumerate();
        let for_device = groups.map(|(index, group)| {
            let is_logged = self
                .log
                .is_some_and(|log| log.has_group(index, self.sample));
            DeviceGroup {
                id: group.id.map(|id| id as u32),
                is_logged: is_logged.into(),
                weight: self.log.map_or(group.weight, |_| is_logged.into()),
            }
        });
        for_device.collect()
    }
}

impl Counts {
    /// Where they lie in the control buffer.
    pub fn bytes(map: &SiteMap) -> Range<usize> {
        let start = size_of::<DeviceRequest>();
        start..start + size_of::<DeviceAnswers>() + map.sites.len() * size_of::<DeviceSite>()
    }

    /// `None` if the kernel has damaged them.
    pub fn read(map: &SiteMap, bytes: &[u8]) -> Option<Self> {
        let (answers, sites) = bytes.split_at_checked(size_of::<DeviceAnswers>())?;
        let answers: DeviceAnswers = bytemuck::pod_read_unaligned(answers);
        let sites: Vec<DeviceSite> = bytemuck::pod_collect_to_vec(sites);
        let count =
            |site: &DeviceSite| u64::from(site.count_high) << 32 | u64::from(site.count_low);
        let access = |site: &DeviceSite| {
            (site.access != 0).then_some(AccessKind {
                access: site.access,
                region: RegionId(site.region),
                bytes: site.bytes,
            })
        };
        let counts = Self {
            passes: sites.iter().map(count).collect(),
            accesses: sites.iter().map(access).collect(),
            is_cut_short: answers.is_cut_short != 0,
            stray: (answers.stray_site != NONE).then_some(SiteId(answers.stray_site)),
            log_words: answers.words,
        };
        let mut accesses = counts.accesses.iter().flatten();
        let is_sound = sites.len() == map.sites.len()
            && accesses.all(|kind| map.regions.get(kind.region).is_some())
            && counts
                .stray
                .is_none_or(|site| map.sites.get(site).is_some());
        is_sound.then_some(counts)
    }

    /// How many statements were run.
    pub fn steps(&self, map: &SiteMap) -> u64 {
        let sites = map.sites.iter().zip(&self.passes);
        let steps = sites.filter(|(site, _)| site.kind.is_step());
        steps.fold(0, |sum, (_, &passes)| passes.saturating_add(sum))
    }

    /// How many counters were used.
    pub fn sites_passed(&self) -> u64 {
        self.passes.iter().filter(|&&passes| passes > 0).count() as u64
    }

    /// `None` if the log was too small.
    pub fn log_bytes(&self) -> Option<usize> {
        (self.log_words <= LOG_WORDS).then_some(4 * self.log_words as usize)
    }
}
