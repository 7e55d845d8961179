//! How much a profile may count. It is in statements and not in seconds, so that a profile is the same each time.

use crate::model::{DeviceInfo, DeviceKind};
use crate::trace::profile::Grid;
use crate::trace::profile::control::LOG_WORDS;

/// The sampled groups are started along the third axis, which NVIDIA limits to this. Below it, PoCL also compiles the
/// kernel only once.
const LONGEST_AXIS: u64 = 65_534;
/// Starting a work-item, and adding one of its counts to the launch's, each cost as much as this many statements.
const STEPS_TO_START: u64 = 20;
const STEPS_TO_ADD: u64 = 8;

#[derive(Clone, Copy, Debug)]
pub struct Budget {
    steps: u64,
    /// The map of work has four bytes for each.
    pub items: u64,
    pub log_words: u32,
    /// `None` where work-items run one after another, so that only their sum matters.
    steps_of_item: Option<u64>,
    /// How many groups take no longer than one.
    parallel_groups: u64,
}

impl Budget {
    /// Each run then takes about a fifth of a second.
    pub fn of(device: &DeviceInfo) -> Self {
        let on_a_cpu = Self {
            steps: 40_000_000,
            items: 1 << 20,
            log_words: LOG_WORDS,
            steps_of_item: None,
            parallel_groups: 1,
        };
        match device.kind {
            DeviceKind::Gpu => Self {
                steps: 20_000_000 * device.compute_units.max(1),
                items: 9 << 18,
                steps_of_item: Some(8_000_000),
                parallel_groups: device.compute_units.max(1),
                ..on_a_cpu
            },
            DeviceKind::Simulator => on_a_cpu.shared_by(400),
            DeviceKind::Cpu | DeviceKind::Accelerator => on_a_cpu,
        }
    }

    pub fn shared_by(self, launches: u64) -> Self {
        Self {
            steps: self.steps / launches,
            items: self.items / launches,
            log_words: (self.log_words / launches as u32).max(LOG_WORDS / 16),
            ..self
        }
    }

    /// Even one group may be too long to count to its end.
    pub fn step_limit(&self, grid: &Grid) -> u32 {
        let shared = (self.steps / grid.group_items()).max(50_000);
        self.steps_of_item.unwrap_or(shared) as u32
    }

    pub fn first_groups(&self, grid: &Grid) -> u64 {
        self.parallel_groups.min(self.most_groups(grid))
    }

    fn most_groups(&self, grid: &Grid) -> u64 {
        let fitting =
            (self.items / grid.group_items()).min((LONGEST_AXIS / grid.local[2]).saturating_sub(2));
        fitting.clamp(1, grid.group_count())
    }

    /// How many groups can be counted, if the whole launch runs `steps` statements at this many sites.
    pub fn groups(&self, grid: &Grid, steps: u64, sites: u64) -> u64 {
        let overhead = grid.group_items() * (STEPS_TO_START + STEPS_TO_ADD * sites);
        let of_group = steps / grid.group_count() + overhead;
        (self.steps / of_group).clamp(1, self.most_groups(grid))
    }

    /// Whether a launch of this many statements may be over before it has paid for its start.
    pub fn may_be_short(&self, steps: u64) -> bool {
        steps <= self.steps / self.steps_of_item.map_or(100, |_| 4)
    }
}
