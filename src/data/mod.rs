//! Arrays, images and their files.

mod atomic;
mod contents;
mod difference;
mod fit;
mod generate;
mod load;
mod mapping;
mod npy;
mod picture;
mod prune;
mod save;
mod save_path;
mod summary;
mod table;
#[cfg(test)]
mod tests;

pub use atomic::{io_error, write_atomic, write_bytes};
pub use contents::describe_contents;
pub use difference::{difference, difference_layout};
pub use fit::{Fitted, Want, fit, regroup};
pub use generate::{Random, default_seed, generate, write_sample};
pub use load::{DataFile, FileBytes, FileFormat, ReadOptions, load};
pub use mapping::Mapping;
pub use picture::to_rgba8;
pub use prune::{prune, prune_paths};
pub use save::{ExistingArrays, check_savable, save};
pub use save_path::saved_file;
pub use summary::{Bucket, Summary, buckets, histogram, summarise};
pub use table::DecimalMark;

use crate::model::{Error, Layout, Region, Result, units};

/// Data moves in pieces of about this size, so that no step holds a second copy of a large array.
pub const CHUNK_BYTES: usize = 4 << 20;

/// A resource's contents in host memory.
#[derive(Clone, Debug, PartialEq)]
pub struct Array {
    pub layout: Layout,
    pub bytes: Vec<u8>,
}

/// An empty buffer with room for `bytes`, or an error where a plain allocation would end the process.
pub fn reserve(bytes: usize) -> Result<Vec<u8>> {
    let mut buffer = Vec::new();
    buffer
        .try_reserve_exact(bytes)
        .map(|()| buffer)
        .map_err(|_| {
            Error::limit(format!(
                "there is no memory for {}",
                units::bytes(bytes as u64)
            ))
            .help("use smaller data, or a .npy file, which is read and saved in pieces")
        })
}

/// Runs of about [`CHUNK_BYTES`] that cover `len` elements of `size` bytes.
pub fn chunks(len: usize, size: usize) -> impl Iterator<Item = Region> {
    let per_chunk = (CHUNK_BYTES / size.max(1)).max(1);
    (0..len)
        .step_by(per_chunk)
        .map(move |first| Region::run(first, per_chunk.min(len - first)))
}

/// Copies the elements that `region` picks from `bytes` into `out`.
pub fn gather(bytes: &[u8], size: usize, region: Region, out: &mut [u8]) {
    for (row, out) in out
        .chunks_exact_mut((region.columns * size).max(1))
        .take(region.rows)
        .enumerate()
    {
        let from = &bytes[(region.first + row * region.row_step) * size..];
        if region.step == 1 {
            out.copy_from_slice(&from[..out.len()]);
        } else {
            for (out, from) in out
                .chunks_exact_mut(size)
                .zip(from.chunks(region.step * size))
            {
                out.copy_from_slice(&from[..size]);
            }
        }
    }
}

impl Array {
    pub fn pick(&self, region: Region) -> Vec<u8> {
        let mut out = vec![0; region.len() * self.layout.elem.size()];
        gather(&self.bytes, self.layout.elem.size(), region, &mut out);
        out
    }
}
