//! The model of a GPU's memory: what it costs when the lanes of a bundle make one access together.

use std::ops::Range;

/// Global memory moves in aligned sectors of this size.
pub const SECTOR_BYTES: u64 = 32;
/// Local memory has this many banks, and consecutive words lie in consecutive banks.
pub const BANKS: u64 = 32;
pub const BANK_BYTES: u64 = 4;

/// Sorts the stretches, and joins those that touch.
pub fn merge(stretches: &mut Vec<Range<u64>>) {
    stretches.sort_unstable_by_key(|stretch| stretch.start);
    stretches.dedup_by(|next, kept| {
        let touches = next.start <= kept.end;
        if touches {
            kept.end = kept.end.max(next.end);
        }
        touches
    });
}

/// The units of this size that some bytes lie in.
pub fn units_of(bytes: &Range<u64>, unit: u64) -> Range<u64> {
    bytes.start / unit..bytes.end.div_ceil(unit)
}

/// `merged` is what [`merge`] gives.
pub fn sectors(merged: &[Range<u64>]) -> u64 {
    let mut count = 0;
    let mut counted_up_to = 0;
    for stretch in merged {
        let sectors = units_of(stretch, SECTOR_BYTES);
        count += sectors.end - sectors.start.max(counted_up_to);
        counted_up_to = sectors.end;
    }
    count
}

/// Turns on the banks of local memory.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct BankTurns {
    pub taken: u64,
    /// Without any conflict.
    pub least: u64,
}

/// The banks serve 128 bytes a turn, so wide elements go in batches of neighbouring lanes. Within a batch, a bank gives
/// one word a turn, to all the lanes that want it. `lanes` is sorted by lane.
pub fn bank_turns(lanes: &[(usize, Range<u64>)]) -> BankTurns {
    let widest = lanes.iter().map(|(_, bytes)| bytes.end - bytes.start).max();
    let widest = widest.unwrap_or(0).max(BANK_BYTES).next_power_of_two();
    let batch_lanes = (BANKS * BANK_BYTES / widest).max(1) as usize;
    let mut turns = BankTurns::default();
    let mut words = Vec::with_capacity(batch_lanes);
    for batch in lanes.chunk_by(|a, b| a.0 / batch_lanes == b.0 / batch_lanes) {
        words.clear();
        words.extend(batch.iter().map(|(_, bytes)| units_of(bytes, BANK_BYTES)));
        merge(&mut words);
        let mut loads = [0; BANKS as usize];
        let mut whole_turns = 0;
        for stretch in &words {
            let count = stretch.end - stretch.start;
            whole_turns += count / BANKS;
            for word in stretch.start..stretch.start + count % BANKS {
                loads[(word % BANKS) as usize] += 1;
            }
        }
        turns.taken += whole_turns + loads.into_iter().max().unwrap_or(0);
        turns.least += whole_turns + loads.into_iter().sum::<u64>().div_ceil(BANKS);
    }
    turns
}
