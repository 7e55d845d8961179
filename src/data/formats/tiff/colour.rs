//! What a TIFF's samples mean as colours. Whatever changes a number leaves a note.

use super::page::{TiffDirectories, TiffPage, number, unsupported};
use crate::data::array::reserve;
use crate::data::formats::decoding::{CMYK_NOTE, DecodedPicture, PALETTE_NOTE, damaged};
use crate::model::{Result, Scalar};
use tiff::tags::{PhotometricInterpretation, Tag};

/// The kind of extra sample that the colours have been multiplied by.
const PREMULTIPLIED_ALPHA: u16 = 1;

pub fn interpret(
    picture: &mut DecodedPicture,
    page: &TiffPage,
    file: &mut TiffDirectories<'_>,
) -> Result<()> {
    use PhotometricInterpretation::*;
    match page.photometric {
        WhiteIsZero if picture.channels <= 2 => picture.info.is_inverted = true,
        RGBPalette => apply_palette(
            picture,
            &file.get_tag_u16_vec(Tag::ColorMap).map_err(damaged)?,
        )?,
        CMYK => convert_cmyk(picture)?,
        YCbCr if page.holds_ycbcr() => convert_ycbcr(picture)?,
        CIELab | IccLab | ItuLab => {
            picture.note("its channels are L, a and b as the file stores them, not RGB")
        }
        _ => {}
    }
    if number(file, Tag::ExtraSamples, 0)? == PREMULTIPLIED_ALPHA {
        picture.note("its colours are premultiplied by alpha, and are loaded so");
    }
    Ok(())
}

/// `map` holds every red, then every green, then every blue. A sample after the index is an alpha.
fn apply_palette(picture: &mut DecodedPicture, map: &[u16]) -> Result<()> {
    let has_alpha =
        picture.channels == 2 && picture.scalar == Scalar::U8 && picture.info.white.is_none();
    if picture.channels > 1 && !has_alpha {
        return Err(unsupported("a palette and further samples of this type"));
    }
    let (scalar, levels) = palette_levels(map);
    let entries = levels.len() / 3;
    let channels = if has_alpha { 4 } else { 3 };
    let mut colours = reserve(picture.width * picture.height * channels * scalar.size())?;
    for pixel in picture.bytes.chunks_exact(picture.pixel_bytes()) {
        let index = picture
            .scalar
            .read(pixel)
            .whole()
            .and_then(|index| usize::try_from(index).ok());
        let index = index
            .filter(|index| *index < entries)
            .ok_or_else(|| damaged("a pixel is past the end of its palette"))?;
        for level in levels[index..].iter().step_by(entries).take(3) {
            colours.extend(&level.to_le_bytes()[..scalar.size()]);
        }
        if has_alpha {
            // Repeating the byte makes 65535 of 255.
            colours.extend(std::iter::repeat_n(pixel[1], scalar.size()));
        }
    }
    picture.scalar = scalar;
    picture.channels = channels;
    picture.bytes = colours;
    picture.info.white = None;
    picture.note(PALETTE_NOTE);
    Ok(())
}

/// A palette has 16 bits a level. Most are 8-bit colours times 256 or 257, and some are 8-bit colours as they are.
fn palette_levels(map: &[u16]) -> (Scalar, Vec<u16>) {
    let is_8_bits_times = |factor: &u16| {
        map.iter()
            .all(|level| level % factor == 0 && level / factor < 256)
    };
    match [257, 256, 1].into_iter().find(is_8_bits_times) {
        Some(factor) => (Scalar::U8, map.iter().map(|level| level / factor).collect()),
        None => (Scalar::U16, map.to_vec()),
    }
}

/// Each colour is the light that its ink and the black ink let through. A fifth sample is an alpha.
fn convert_cmyk(picture: &mut DecodedPicture) -> Result<()> {
    let has_usual_depth =
        matches!(picture.scalar, Scalar::U8 | Scalar::U16) && picture.info.white.is_none();
    if picture.channels < 4 || !has_usual_depth {
        picture.note("its channels are amounts of ink, not RGB");
        return if picture.channels > 4 {
            Err(unsupported("more than four inks"))
        } else {
            Ok(())
        };
    }
    let size = picture.scalar.size();
    let white = (1u64 << (8 * size)) - 1;
    let mut colours = reserve(picture.bytes.len())?;
    for pixel in picture.bytes.chunks_exact(picture.pixel_bytes()) {
        let light = |ink: usize| {
            white
                - picture
                    .scalar
                    .read(&pixel[ink * size..])
                    .whole()
                    .unwrap_or(0) as u64
        };
        for ink in 0..3 {
            let level = (light(ink) * light(3) + white / 2) / white;
            colours.extend(&level.to_le_bytes()[..size]);
        }
        colours.extend(&pixel[4 * size..]);
    }
    picture.channels -= 1;
    picture.bytes = colours;
    picture.note(CMYK_NOTE);
    Ok(())
}

/// By Rec. 601 over the full range, which is TIFF's default.
fn convert_ycbcr(picture: &mut DecodedPicture) -> Result<()> {
    if picture.channels != 3 || picture.scalar != Scalar::U8 || picture.info.white.is_some() {
        return Err(unsupported("YCbCr that is not three samples of 8 bits"));
    }
    for pixel in picture.bytes.as_chunks_mut::<3>().0 {
        let luma = f32::from(pixel[0]);
        let blue = f32::from(pixel[1]) - 128.0;
        let red = f32::from(pixel[2]) - 128.0;
        let rgb = [
            luma + 1.402 * red,
            luma - 0.344_136 * blue - 0.714_136 * red,
            luma + 1.772 * blue,
        ];
        *pixel = rgb.map(|level| level.round() as u8);
    }
    picture.note("its YCbCr samples are converted to RGB");
    Ok(())
}
