//! Decompressing one strip or tile of a TIFF.

use super::fax;
use super::page::{LZMA, TiffPage, unsupported};
use crate::data::array::zeroed;
use crate::data::formats::decoding::damaged;
use crate::model::{Error, Result};
use image::ImageDecoder;
use std::io::{Cursor, Read};
use tiff::tags::{CompressionMethod, PhotometricInterpretation};
use zune_jpeg::zune_core::bytestream::ZCursor;
use zune_jpeg::zune_core::colorspace::ColorSpace;
use zune_jpeg::zune_core::options::DecoderOptions;

/// The first `rows` rows of a block.
pub fn decompress(page: &TiffPage, stored: Vec<u8>, rows: usize) -> Result<Vec<u8>> {
    use CompressionMethod::*;
    let size = rows * page.block_row_bytes();
    let mut bytes = match page.compression {
        None => stored,
        Deflate | OldDeflate => read_exactly(flate2::bufread::ZlibDecoder::new(&stored[..]), size)?,
        ZSTD => {
            let decoder = ruzstd::decoding::StreamingDecoder::new(&stored[..]).map_err(damaged)?;
            read_exactly(decoder, size)?
        }
        LZMA => read_exactly(lzma_rust2::XzReader::new(&stored[..], false), size)?,
        LZW => unpack_lzw(&stored, size)?,
        PackBits => unpack_runs(&stored, size)?,
        Huffman | Fax3 | Fax4 => fax::decode(page, &stored, rows)?,
        ModernJPEG => decode_jpeg(page, &stored)?,
        WebP => decode_webp(page, &stored)?,
        other => return Err(unsupported(describe(other.to_u16()))),
    };
    if bytes.len() < size {
        return Err(cut_short());
    }
    bytes.truncate(size);
    Ok(bytes)
}

fn describe(compression: u16) -> String {
    let name = match compression {
        6 => "old-style JPEG",
        33003 | 33005 | 34712 => "JPEG 2000",
        34887 => "LERC",
        34933 => "PNG",
        50002 | 52546 => "JPEG XL",
        _ => return format!("compression {compression}"),
    };
    format!("{name} compression")
}

fn cut_short() -> Error {
    damaged("a strip or tile is cut short")
}

fn read_exactly(mut decoder: impl Read, size: usize) -> Result<Vec<u8>> {
    let mut bytes = zeroed(size)?;
    decoder.read_exact(&mut bytes).map_err(damaged)?;
    // A stream's checksum is tested when its end is read.
    decoder.read(&mut [0]).map(drop).map_err(damaged)?;
    Ok(bytes)
}

fn unpack_lzw(mut stored: &[u8], size: usize) -> Result<Vec<u8>> {
    let mut decoder = weezl::decode::Configuration::with_tiff_size_switch(weezl::BitOrder::Msb, 8)
        .with_yield_on_full_buffer(true)
        .build();
    let mut bytes = zeroed(size)?;
    let mut filled = 0;
    while filled < size {
        let step = decoder.decode_bytes(stored, &mut bytes[filled..]);
        stored = &stored[step.consumed_in..];
        filled += step.consumed_out;
        let status = step.status.map_err(damaged)?;
        let has_stalled = step.consumed_out == 0 && !matches!(status, weezl::LzwStatus::Ok);
        if has_stalled && filled < size {
            return Err(cut_short());
        }
    }
    Ok(bytes)
}

/// PackBits: a signed count, and then that many bytes to copy or one byte to repeat.
fn unpack_runs(mut stored: &[u8], size: usize) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    while bytes.len() < size {
        let count = stored
            .split_off_first()
            .ok_or_else(cut_short)?
            .cast_signed();
        let len = usize::from(count.unsigned_abs()) + 1;
        match count {
            i8::MIN => {}
            -127..0 => {
                let repeated = *stored.split_off_first().ok_or_else(cut_short)?;
                bytes.resize(bytes.len() + len, repeated);
            }
            0.. => bytes.extend(stored.split_off(..len).ok_or_else(cut_short)?),
        }
    }
    Ok(bytes)
}

fn decode_jpeg(page: &TiffPage, stored: &[u8]) -> Result<Vec<u8>> {
    // The tables are a JPEG of their own. Its end marker goes, and so does the block's start marker.
    let jpeg = match (page.jpeg_tables.strip_suffix(b"\xff\xd9"), stored.get(2..)) {
        (Some(tables), Some(rest)) => [tables, rest].concat(),
        _ => stored.to_vec(),
    };
    let options = DecoderOptions::default()
        .set_strict_mode(true)
        .set_max_width(page.blocks.width)
        .set_max_height(page.blocks.height.next_multiple_of(16));
    let mut decoder = zune_jpeg::JpegDecoder::new_with_options(ZCursor::new(jpeg), options);
    decoder.decode_headers().map_err(damaged)?;
    let is_ycbcr = page.photometric == PhotometricInterpretation::YCbCr && page.planes == 1;
    let output = match decoder.input_colorspace() {
        Some(stored_space) if !is_ycbcr => stored_space,
        _ => ColorSpace::RGB,
    };
    let width = decoder.dimensions().map_or(0, |(width, _)| width);
    check_block(page, width, output.num_components())?;
    decoder.set_options(options.jpeg_set_out_colorspace(output));
    decoder.decode().map_err(damaged)
}

fn decode_webp(page: &TiffPage, stored: &[u8]) -> Result<Vec<u8>> {
    let decoder = image::codecs::webp::WebPDecoder::new(Cursor::new(stored)).map_err(damaged)?;
    let (width, height) = decoder.dimensions();
    if height as usize > page.blocks.height {
        return Err(mismatch());
    }
    // An encoder leaves out an alpha that is opaque throughout.
    let has_alpha = page.block_channels() == 4;
    check_block(page, width as usize, if has_alpha { 4 } else { 3 })?;
    let image = image::DynamicImage::from_decoder(decoder).map_err(damaged)?;
    Ok(if has_alpha {
        image.into_rgba8().into_raw()
    } else {
        image.into_rgb8().into_raw()
    })
}

/// A block that is a picture of its own must be what the page's tags say.
fn check_block(page: &TiffPage, width: usize, channels: usize) -> Result<()> {
    let agrees = width == page.blocks.width && channels == page.block_channels() && page.bits == 8;
    if agrees { Ok(()) } else { Err(mismatch()) }
}

fn mismatch() -> Error {
    damaged("a strip or tile has another size or type than its page")
}
