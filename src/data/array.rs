//! Elements in host memory, and the pieces that they move in.

use crate::model::{Error, Layout, Region, Result, units};

/// Data moves in pieces of about this size, so that no step holds a second copy of a large array.
pub const CHUNK_BYTES: usize = 4 << 20;

/// A resource's contents in host memory.
#[derive(Clone, Debug, PartialEq)]
pub struct Array {
    pub layout: Layout,
    pub bytes: Vec<u8>,
}

impl Array {
    pub fn pick(&self, region: Region) -> Vec<u8> {
        let size = self.layout.elem.size();
        let mut out = vec![0; region.len() * size];
        gather(&self.bytes, size, region, &mut out);
        out
    }
}

/// An empty buffer with room for `bytes`, or an error where a plain allocation would end the process.
pub fn reserve(bytes: usize) -> Result<Vec<u8>> {
    let mut buffer = Vec::new();
    buffer
        .try_reserve_exact(bytes)
        .map_err(|_| no_memory(bytes))?;
    Ok(buffer)
}

/// A buffer of `bytes` zeros, or an error where a plain allocation would end the process.
pub fn zeroed(bytes: usize) -> Result<Vec<u8>> {
    bytemuck::try_zeroed_vec(bytes).map_err(|()| no_memory(bytes))
}

pub fn no_memory(bytes: usize) -> Error {
    let size = units::bytes(bytes as u64);
    Error::limit(format!("there is no memory for {size}"))
        .help("use smaller data, or a .npy file, which is read and saved in pieces")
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
    let row_bytes = (region.columns * size).max(1);
    let rows = out.chunks_exact_mut(row_bytes).take(region.rows);
    for (row, out) in rows.enumerate() {
        let from = &bytes[(region.first + row * region.row_step) * size..];
        if region.step == 1 {
            out.copy_from_slice(&from[..out.len()]);
            continue;
        }
        let picked = from.chunks(region.step * size);
        for (out, from) in out.chunks_exact_mut(size).zip(picked) {
            out.copy_from_slice(&from[..size]);
        }
    }
}
