//! Putting a TIFF page together from its strips or tiles.

use super::compression::decompress;
use super::page::TiffPage;
use crate::data::file_bytes::BufReadSeek;
use crate::data::formats::decoding::{damaged, swap_bytes, unpack_bits};
use crate::model::Result;
use std::io::{Read, SeekFrom};
use tiff::tags::Predictor;

/// Fills `out` with the page's samples: little-endian, a whole type each, and with each pixel's together.
pub fn decode_page(page: &TiffPage, file: &mut dyn BufReadSeek, out: &mut [u8]) -> Result<()> {
    let blocks = &page.blocks;
    let across = page.width.div_ceil(blocks.width);
    let per_plane = across * page.height.div_ceil(blocks.height);
    let out_row_bytes = out.len() / page.height;
    for index in 0..per_plane * page.planes {
        let left = index % across * blocks.width;
        let top = index % per_plane / across * blocks.height;
        let rows = blocks.height.min(page.height - top);
        let mut block = decompress(page, read_block(page, file, index)?, rows)?;
        let stored_rows = block.chunks_exact_mut(page.block_row_bytes());
        let out_rows = out[top * out_row_bytes..].chunks_exact_mut(out_row_bytes);
        for (stored, out_row) in stored_rows.zip(out_rows) {
            let plane = index / per_plane;
            if page.is_packed() {
                place_row(page, &widen_row(page, stored), plane, left, out_row);
            } else {
                restore_row(page, stored);
                place_row(page, stored, plane, left, out_row);
            }
        }
    }
    Ok(())
}

/// A block's bytes as the file holds them.
fn read_block(page: &TiffPage, file: &mut dyn BufReadSeek, index: usize) -> Result<Vec<u8>> {
    let blocks = &page.blocks;
    let (Some(&offset), Some(&size)) = (blocks.offsets.get(index), blocks.sizes.get(index)) else {
        return Err(damaged("it lists too few strips or tiles"));
    };
    // No compression swells data this much. Without a bound, each of many small blocks could claim the whole file.
    let most_bytes = 8 * page.block_row_bytes() * blocks.height + 4096;
    let mut bytes = Vec::new();
    file.seek(SeekFrom::Start(offset)).map_err(damaged)?;
    file.take(size.min(most_bytes as u64))
        .read_to_end(&mut bytes)
        .map_err(damaged)?;
    if page.has_reversed_bits {
        bytes
            .iter_mut()
            .for_each(|byte| *byte = byte.reverse_bits());
    }
    Ok(bytes)
}

/// Gives each sample of a packed row its own one or two bytes.
fn widen_row(page: &TiffPage, stored: &[u8]) -> Vec<u8> {
    let samples = unpack_bits(stored, page.bits).take(page.blocks.width * page.block_channels());
    match page.scalar.size() {
        1 => samples.map(|sample| sample as u8).collect(),
        _ => samples.flat_map(u16::to_le_bytes).collect(),
    }
}

/// Undoes the byte order and the predictor.
fn restore_row(page: &TiffPage, row: &mut [u8]) {
    let size = page.scalar.size();
    if page.predictor == Predictor::FloatingPoint {
        return undo_float_predictor(row, size, page.block_channels());
    }
    if page.is_big_endian {
        swap_bytes(row, size);
    }
    if page.predictor == Predictor::Horizontal {
        add_up_differences(row, size, page.block_channels());
    }
}

/// Each integer of `size` bytes is stored as its difference from the one `stride` samples before it.
fn add_up_differences(row: &mut [u8], size: usize, stride: usize) {
    match size {
        1 => add_up::<1>(row, stride),
        2 => add_up::<2>(row, stride),
        4 => add_up::<4>(row, stride),
        _ => add_up::<8>(row, stride),
    }
}

fn add_up<const SIZE: usize>(row: &mut [u8], stride: usize) {
    let widen = |sample: [u8; SIZE]| {
        let mut wide = [0; 8];
        wide[..SIZE].copy_from_slice(&sample);
        u64::from_le_bytes(wide)
    };
    let (samples, _) = row.as_chunks_mut::<SIZE>();
    for index in stride..samples.len() {
        let sum = widen(samples[index]).wrapping_add(widen(samples[index - stride]));
        samples[index].copy_from_slice(&sum.to_le_bytes()[..SIZE]);
    }
}

/// The row holds the highest byte of every float, then the next highest and so on, all as differences.
fn undo_float_predictor(row: &mut [u8], size: usize, stride: usize) {
    add_up::<1>(row, stride);
    let by_significance = row.to_vec();
    let count = row.len() / size;
    for (index, float) in row.chunks_exact_mut(size).enumerate() {
        for (rank, byte) in float.iter_mut().rev().enumerate() {
            *byte = by_significance[rank * count + index];
        }
    }
}

/// Copies a block's row into the page's row from column `left`. What a tile has past the page's edge is dropped.
fn place_row(page: &TiffPage, samples: &[u8], plane: usize, left: usize, out_row: &mut [u8]) {
    let pixel_bytes = page.channels * page.scalar.size();
    let out = &mut out_row[left * pixel_bytes..];
    if page.planes == 1 {
        let len = samples.len().min(out.len());
        out[..len].copy_from_slice(&samples[..len]);
        return;
    }
    let size = pixel_bytes / page.planes;
    for (pixel, sample) in out
        .chunks_exact_mut(pixel_bytes)
        .zip(samples.chunks_exact(size))
    {
        pixel[plane * size..][..size].copy_from_slice(sample);
    }
}
