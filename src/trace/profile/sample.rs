//! Choosing the work-groups that stand for a launch.

use crate::model::coordinates;

/// A launch's sizes along three axes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Grid {
    pub axes: usize,
    pub global: [u64; 3],
    pub local: [u64; 3],
    pub offset: [u64; 3],
}

impl Grid {
    pub fn groups(&self) -> [u64; 3] {
        [0, 1, 2].map(|axis| self.global[axis].div_ceil(self.local[axis]))
    }

    pub fn group_count(&self) -> u64 {
        self.groups().iter().product()
    }

    pub fn group_items(&self) -> u64 {
        self.local.iter().product()
    }

    pub fn items(&self) -> u64 {
        self.global.iter().product()
    }

    pub fn has_partial_groups(&self) -> bool {
        (0..3).any(|axis| !self.global[axis].is_multiple_of(self.local[axis]))
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SampledGroup {
    pub id: [u64; 3],
    /// How many of the launch's groups it stands for.
    pub weight: u64,
}

/// The launch's groups are cut into boxes, and one group of each box stands for the rest of it.
#[derive(Clone, Debug, PartialEq)]
pub struct GroupSample {
    boxes: [u64; 3],
    /// Along the first axis first.
    pub groups: Vec<SampledGroup>,
}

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

/// A number that looks random, so that the sample falls in step with no pattern of the kernel's.
fn scramble(seed: u64) -> u64 {
    let mixed = (seed + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    (mixed ^ mixed >> 29).wrapping_mul(0xbf58_476d_1ce4_e5b9) >> 32
}

/// At most `wanted` boxes, in about the launch's own proportions.
fn box_counts(groups: [u64; 3], wanted: u64) -> [u64; 3] {
    let longest = groups.into_iter().max().unwrap_or(1);
    let scaled = |along_longest: u64| {
        let scale =
            |count: u64| u128::from(count) * u128::from(along_longest) / u128::from(longest);
        groups.map(|count| (scale(count) as u64).max(1))
    };
    let mut fitting = 1;
    let mut too_many = longest + 1;
    while too_many - fitting > 1 {
        let middle = fitting.midpoint(too_many);
        if scaled(middle).iter().product::<u64>() <= wanted {
            fitting = middle;
        } else {
            too_many = middle;
        }
    }
    let mut boxes = scaled(fitting);
    for axis in 0..3 {
        let others = boxes.iter().product::<u64>() / boxes[axis];
        boxes[axis] = (wanted / others).min(groups[axis]);
    }
    boxes
}

impl GroupSample {
    pub fn of(grid: &Grid, wanted: u64) -> Self {
        let groups = grid.groups();
        let boxes = box_counts(groups, wanted);
        let pick = |index: u64| {
            let at = coordinates(index, boxes);
            let mut group = SampledGroup {
                id: [0; 3],
                weight: 1,
            };
            for axis in 0..3 {
                let edge =
                    |at: u64| u128::from(at) * u128::from(groups[axis]) / u128::from(boxes[axis]);
                let start = edge(at[axis]) as u64;
                let length = edge(at[axis] + 1) as u64 - start;
                group.id[axis] = start + scramble(3 * index + axis as u64) % length;
                group.weight *= length;
            }
            group
        };
        Self {
            boxes,
            groups: (0..boxes.iter().product()).map(pick).collect(),
        }
    }

    pub fn is_whole(&self) -> bool {
        self.groups.iter().all(|group| group.weight == 1)
    }

    /// The global ids of the work-item in this slot. A group's slots follow each other.
    pub fn item(&self, grid: &Grid, slot: u64) -> [u64; 3] {
        let group = self.groups[(slot / grid.group_items()) as usize].id;
        let local = coordinates(slot % grid.group_items(), grid.local);
        [0, 1, 2].map(|axis| grid.offset[axis] + group[axis] * grid.local[axis] + local[axis])
    }
}

impl WorkMap {
    /// A launch of one axis is wrapped into rows, and the slices of one of three axes are stacked.
    pub fn new(grid: &Grid, sample: &GroupSample, steps_by_slot: &[u32]) -> Self {
        let extent = [0, 1, 2].map(|axis| (sample.boxes[axis] * grid.local[axis]) as usize);
        let count = steps_by_slot.len();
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
        let groups = steps_by_slot.chunks(grid.group_items() as usize);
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
