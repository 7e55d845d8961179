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

/// The launch's groups are cut into boxes, and one group of each box stands for the rest of it. The first and the last
/// group often have work of their own, so they are always there, and stand for no other.
#[derive(Clone, Debug, PartialEq)]
pub struct GroupSample {
    pub(super) boxes: [u64; 3],
    /// One for each box, along the first axis first. The first and the last group follow, unless they are boxes.
    pub groups: Vec<SampledGroup>,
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
        let last_id = groups.map(|count| count - 1);
        let pick = |index: u64, draw: u64| {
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
                group.id[axis] = start + scramble((draw << 40) + 3 * index + axis as u64) % length;
                group.weight *= length;
            }
            group
        };
        let count: u64 = boxes.iter().product();
        let mut picked: Vec<SampledGroup> = (0..count).map(|index| pick(index, 0)).collect();
        let ends = [(0, [0; 3]), (count - 1, last_id)];
        for (index, id) in ends {
            let is_free = |other: &SampledGroup| {
                other.id != id
                    && !picked[count as usize..]
                        .iter()
                        .any(|end| end.id == other.id)
            };
            let weight = picked[index as usize].weight;
            if weight > 1
                && let Some(other) = (0..).map(|draw| pick(index, draw)).find(is_free)
            {
                picked[index as usize] = SampledGroup {
                    id: other.id,
                    weight: weight - 1,
                };
                picked.push(SampledGroup { id, weight: 1 });
            }
        }
        Self {
            boxes,
            groups: picked,
        }
    }

    /// As many as were wanted, or fewer.
    pub fn box_count(&self) -> u64 {
        self.boxes.iter().product()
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
