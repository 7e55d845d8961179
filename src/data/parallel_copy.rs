//! Copying a large picture on several cores. One core moves less than the memory can take.

/// The pieces that are shared out.
pub const COPY_BLOCK_BYTES: usize = 1 << 18;
const MOST_THREADS: usize = 8;
/// Fewer are copied before a thread has started.
const LEAST_BLOCKS_PER_THREAD: usize = 8;

/// Calls `copy` with each block of the destination, and the bytes that belong in it.
pub fn copy_blocks<Block: Send>(
    blocks: impl Iterator<Item = Block>,
    from: &[u8],
    copy: impl Fn(Block, &[u8]) + Sync,
) {
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let mut pairs = Vec::from_iter(blocks.zip(from.chunks(COPY_BLOCK_BYTES)));
    let per_thread = pairs
        .len()
        .div_ceil(cores.min(MOST_THREADS))
        .max(LEAST_BLOCKS_PER_THREAD);
    let copy_all = |pairs: Vec<(Block, &[u8])>| {
        for (block, bytes) in pairs {
            copy(block, bytes);
        }
    };
    std::thread::scope(|scope| {
        while pairs.len() > per_thread {
            let share = pairs.split_off(pairs.len() - per_thread);
            scope.spawn(|| copy_all(share));
        }
        copy_all(pairs);
    });
}

#[cfg(test)]
#[test]
fn every_byte_arrives() {
    let from = Vec::from_iter((0..20 * COPY_BLOCK_BYTES + 5).map(|at| (at % 251) as u8));
    let mut to = vec![0; from.len()];
    copy_blocks(
        to.chunks_mut(COPY_BLOCK_BYTES),
        &from,
        <[u8]>::copy_from_slice,
    );
    assert!(to == from);
}
