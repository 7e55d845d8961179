//! The work of each counted work-item, laid out as a picture.

use super::sample::{Grid, GroupSample};
use crate::model::coordinates;

/// How many statements each counted work-item ran. The sampled groups lie side by side, as they do in the launch.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct WorkMap {
    pub width: usize,
    pub height: usize,
    /// By rows. 0 where there is no work-item.
    pub steps: Vec<u32>,
    /// The fewest statements that a work-item ran, the mean, and the most.
    pub spread: (u32, f64, u32),
    slots: Vec<u32>,
}

fn spread(steps_by_slot: &[u32]) -> (u32, f64, u32) {
    let steps = || steps_by_slot.iter().copied().filter(|&steps| steps > 0);
    let sum: u64 = steps().map(u64::from).sum();
    let mean = sum as f64 / steps().count().max(1) as f64;
    (steps().min().unwrap_or(0), mean, steps().max().unwrap_or(0))
}

impl WorkMap {
    /// A launch of one axis is wrapped into rows, and the slices of one of three axes are stacked.
    pub fn new(grid: &Grid, sample: &GroupSample, steps_by_slot: &[u32]) -> Self {
        let extent = [0, 1, 2].map(|axis| (sample.boxes[axis] * grid.local[axis]) as usize);
        let count = extent.iter().product::<usize>();
        let width = match extent {
            [_, 1, 1] => (count.isqrt() * 3 / 2).next_power_of_two().min(count),
            [width, ..] => width,
        };
        let height = count.div_ceil(width);
        let mut map = Self {
            width,
            height,
            steps: vec![0; width * height],
            spread: spread(steps_by_slot),
            slots: vec![0; width * height],
        };
        let local = grid.local.map(|size| size as usize);
        let groups = steps_by_slot[..count].chunks(grid.group_items() as usize);
        for (group, steps) in groups.enumerate() {
            let corner = coordinates(group as u64, sample.boxes).map(|at| at as usize);
            for (row, row_steps) in steps.chunks(local[0]).enumerate() {
                let y = corner[1] * local[1] + row % local[1];
                let z = corner[2] * local[2] + row / local[1];
                let start = (z * extent[1] + y) * extent[0] + corner[0] * local[0];
                let first_slot = (group * steps.len() + row * local[0]) as u32;
                map.steps[start..][..local[0]].copy_from_slice(row_steps);
                for (slot, at) in (first_slot..).zip(&mut map.slots[start..][..local[0]]) {
                    *at = slot;
                }
            }
        }
        map
    }

    /// The slot of the work-item that a pixel shows.
    pub fn slot(&self, pixel: usize) -> Option<u64> {
        let has_item = *self.steps.get(pixel)? > 0;
        has_item.then(|| self.slots[pixel].into())
    }
}
