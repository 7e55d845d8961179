//! Which bytes of a buffer or an image the logged groups touch.

use super::hardware::merge;
use std::ops::Range;

#[derive(Clone, Debug, Default)]
pub struct Footprint {
    of_open_group: Vec<Range<u64>>,
    /// Where each group's stretches begin and end.
    edges: Vec<(u64, i32)>,
    /// Of accesses whose address is not known.
    pub unplaced_bytes: u64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct TouchedBytes {
    pub by_one_group: u64,
    pub by_several: u64,
}

impl Footprint {
    pub fn add(&mut self, stretches: &[Range<u64>]) {
        self.of_open_group.extend_from_slice(stretches);
    }

    pub fn end_group(&mut self) {
        merge(&mut self.of_open_group);
        for stretch in self.of_open_group.drain(..) {
            self.edges.extend([(stretch.start, 1), (stretch.end, -1)]);
        }
    }

    /// From the lowest byte to the highest. `None` where some are not known.
    pub fn span(&self) -> Option<u64> {
        let places = || {
            self.edges
                .iter()
                .map(|(at, _)| *at)
                .filter(|_| self.unplaced_bytes == 0)
        };
        Some(places().max()? - places().min()?)
    }

    pub fn touched(&self) -> TouchedBytes {
        let mut edges = self.edges.clone();
        edges.sort_unstable();
        let mut touched = TouchedBytes {
            by_one_group: self.unplaced_bytes,
            by_several: 0,
        };
        let mut groups = 0;
        let mut last = 0;
        for (at, change) in edges {
            match groups {
                0 => {}
                1 => touched.by_one_group += at - last,
                _ => touched.by_several += at - last,
            }
            groups += change;
            last = at;
        }
        touched
    }
}
