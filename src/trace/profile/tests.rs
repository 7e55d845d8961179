//! The model against slow, plain versions of itself.

use super::events::EventLog;
use super::hardware::{self, BANK_BYTES, BANKS, SECTOR_BYTES};
use super::{Grid, GroupSample, WorkMap};
use proptest::prelude::*;
use std::collections::BTreeSet;
use std::ops::Range;

fn strided(stride: u64, bytes: u64) -> Vec<(usize, Range<u64>)> {
    let lane = |lane: u64| (lane as usize, lane * stride..lane * stride + bytes);
    (0..32).map(lane).collect()
}

fn ways(lanes: &[(usize, Range<u64>)]) -> f64 {
    let turns = hardware::bank_turns(lanes);
    turns.taken as f64 / turns.least as f64
}

#[test]
fn the_textbook_patterns_take_the_textbook_turns() {
    for (stride, bytes, expected) in [
        (4, 4, 1.0),
        (0, 4, 1.0),
        (1, 1, 1.0),
        (8, 4, 2.0),
        (128, 4, 32.0),
        (132, 4, 1.0),
        (8, 8, 1.0),
        (16, 16, 1.0),
        (32, 16, 2.0),
        (128, 16, 8.0),
    ] {
        assert_eq!(ways(&strided(stride, bytes)), expected, "{stride} {bytes}");
    }
}

fn grids() -> impl Strategy<Value = Grid> {
    ([1..40u64, 1..20u64, 1..4u64], [1..9u64, 1..4u64, 1..3u64]).prop_map(|(groups, local)| Grid {
        axes: 3,
        global: [0, 1, 2].map(|axis| groups[axis] * local[axis]),
        local,
        offset: [5, 0, 0],
    })
}

proptest! {
    #![proptest_config(crate::testing::seeded(200))]

    #[test]
    fn sectors_are_those_that_hold_a_byte(accesses in prop::collection::vec((0..2000u64, 1..70u64), 1..33)) {
        let mut stretches: Vec<_> = accesses.iter().map(|(start, bytes)| *start..start + bytes).collect();
        let expected: BTreeSet<u64> = stretches.iter().cloned().flatten().map(|byte| byte / SECTOR_BYTES).collect();
        hardware::merge(&mut stretches);
        prop_assert_eq!(hardware::sectors(&stretches), expected.len() as u64);
    }

    #[test]
    fn words_take_as_many_turns_as_the_fullest_bank_has(words in prop::collection::vec(0..200u64, 1..33)) {
        let bytes = words.iter().map(|word| word * BANK_BYTES..(word + 1) * BANK_BYTES);
        let lanes: Vec<_> = bytes.enumerate().collect();
        let distinct: BTreeSet<u64> = words.into_iter().collect();
        let load = |bank| distinct.iter().filter(|word| *word % BANKS == bank).count();
        prop_assert_eq!(ways(&lanes), (0..BANKS).map(load).max().unwrap() as f64);
    }

    #[test]
    fn a_sample_stands_for_every_group_once(grid in grids(), wanted in 1..3000u64) {
        let sample = GroupSample::of(&grid, wanted);
        let ids: BTreeSet<_> = sample.groups.iter().map(|group| group.id).collect();
        prop_assert_eq!(ids.len(), sample.groups.len());
        prop_assert!(ids.len() as u64 <= wanted + 2);
        prop_assert!(ids.contains(&[0; 3]) && ids.contains(&grid.groups().map(|count| count - 1)));
        prop_assert!(ids.iter().all(|id| (0..3).all(|axis| id[axis] < grid.groups()[axis])));
        prop_assert_eq!(sample.groups.iter().map(|group| group.weight).sum::<u64>(), grid.group_count());
        prop_assert!(sample.is_whole() || wanted < grid.group_count());
    }

    #[test]
    fn the_map_of_a_whole_launch_has_each_item_in_its_place(grid in grids()) {
        let sample = GroupSample::of(&grid, u64::MAX);
        let steps: Vec<u32> = (1..=grid.items() as u32).collect();
        let map = WorkMap::new(&grid, &sample, &steps);
        for pixel in 0..grid.items() {
            let slot = map.slot(pixel as usize).unwrap();
            let [x, y, z] = crate::model::coordinates(pixel, grid.global);
            prop_assert_eq!(sample.item(&grid, slot), [x + 5, y, z]);
            prop_assert_eq!(u64::from(map.steps[pixel as usize]), slot + 1);
        }
    }

    #[test]
    fn a_damaged_log_never_panics(words in prop::collection::vec(0..64u32, 0..400)) {
        let unit = crate::trace::tests::parsed("kernel void k(global int* a) { for (int i = 0; i < 3; i++) a[i] = 1; }");
        let map = crate::trace::rewrite(&unit, "k", crate::trace::Detail::Counts).unwrap().map;
        let counts = super::control::Counts::bytes(&map);
        let counts = super::control::Counts::read(&map, &vec![0; counts.len()]).unwrap();
        let grid = Grid { axes: 1, global: [64, 1, 1], local: [16, 1, 1], offset: [0; 3] };
        let tallies = super::Tallies::of_log(&map, &grid, &GroupSample::of(&grid, 4), 8, counts, &words);
        let is_whole = EventLog::new(&words).items(&map).all(|(_, events)| events.is_some());
        prop_assert_eq!(tallies.is_some(), is_whole);
    }
}
