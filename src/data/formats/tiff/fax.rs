//! The CCITT compressions of one-bit TIFFs. Each row is runs of white and black in turn, and black is a 1.

use super::page::{TiffPage, unsupported};
use crate::data::array::zeroed;
use crate::data::formats::decoding::damaged;
use crate::model::Result;
use fax::decoder::{DecodeStatus, Group4Decoder, pels};
use fax::{BitReader, Color};
use std::convert::Infallible;
use tiff::tags::CompressionMethod;

/// The first `rows` rows of a block, with eight pixels to a byte.
pub fn decode(page: &TiffPage, stored: &[u8], rows: usize) -> Result<Vec<u8>> {
    let is_one_bit = page.bits == 1 && page.block_channels() == 1;
    let Some(width) = u16::try_from(page.blocks.width).ok().filter(|_| is_one_bit) else {
        return Err(unsupported("fax compression of rows like these"));
    };
    let mut bytes = zeroed(rows * page.block_row_bytes())?;
    let out_rows = bytes.chunks_exact_mut(page.block_row_bytes());
    // The decoders look further ahead than the last code is long.
    let padded = [stored, &[0; 4]].concat();
    let decoded = match page.compression {
        CompressionMethod::Fax4 => decode_group_4(&padded, width, out_rows),
        method => decode_runs(&padded, width, method == CompressionMethod::Fax3, out_rows),
    };
    decoded.ok_or_else(|| damaged("its fax codes are not valid"))?;
    Ok(bytes)
}

fn decode_group_4<'a>(
    stored: &[u8],
    width: u16,
    rows: impl Iterator<Item = &'a mut [u8]>,
) -> Option<()> {
    let bytes = stored.iter().copied().map(Ok::<u8, Infallible>);
    let mut decoder = Group4Decoder::new(bytes, width).ok()?;
    for row in rows {
        // Some writers leave out the white rows at the end.
        if decoder.advance().ok()? == DecodeStatus::End {
            break;
        }
        draw_row(decoder.transition(), width, row);
    }
    Some(())
}

/// Rows that are coded each on its own. In Group 3 a marker comes before each; otherwise each starts a new byte.
fn decode_runs<'a>(
    stored: &[u8],
    width: u16,
    has_markers: bool,
    rows: impl Iterator<Item = &'a mut [u8]>,
) -> Option<()> {
    let mut bits = fax::slice_reader(stored);
    for row in rows {
        if has_markers {
            skip_marker(&mut bits)?;
        } else {
            bits.consume(bits.bits_to_byte_boundary()).ok()?;
        }
        let mut changes = Vec::new();
        let mut column = 0u16;
        let mut colour = Color::White;
        while column < width {
            column = column.checked_add(read_run(&mut bits, colour)?)?;
            changes.push(column);
            colour = !colour;
        }
        draw_row(&changes, width, row);
    }
    Some(())
}

/// A marker is any number of zeros and a one.
fn skip_marker(bits: &mut impl BitReader) -> Option<()> {
    while bits.peek(1)? == 0 {
        bits.consume(1).ok()?;
    }
    bits.consume(1).ok()
}

/// A run's length is a sum of codes, of which the last is under 64.
fn read_run(bits: &mut impl BitReader, colour: Color) -> Option<u16> {
    let mut length = 0u16;
    loop {
        let part = match colour {
            Color::White => fax::maps::white::decode(bits)?,
            Color::Black => fax::maps::black::decode(bits)?,
        };
        length = length.checked_add(part)?;
        if part < 64 {
            return Some(length);
        }
    }
}

/// `changes` are the columns at which the colour changes.
fn draw_row(changes: &[u16], width: u16, row: &mut [u8]) {
    for (column, colour) in pels(changes, width).enumerate() {
        if colour == Color::Black {
            row[column / 8] |= 0x80 >> (column % 8);
        }
    }
}
