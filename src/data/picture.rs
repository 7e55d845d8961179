//! Image files.

use super::mapping::{Mapping, Pixel};
use super::{Array, FileBytes};
use crate::model::{Error, Layout, Result, Scalar, limits, units};
use bytemuck::{cast_slice, pod_collect_to_vec};
use image::codecs::pnm::{PnmEncoder, PnmSubtype, SampleEncoding};
use image::{
    ColorType, DynamicImage, ImageBuffer, ImageDecoder, ImageFormat as Codec, ImageReader,
};
use std::io::{Cursor, Read, Seek};
use std::path::Path;
use tiff::decoder::DecodingResult;
use tiff::encoder::{TiffEncoder, colortype};

/// The most bytes of pixels that one byte of a file can stand for, so that a header that claims more is lying.
fn tightest_packing(codec: Option<Codec>) -> u64 {
    // PBM has a bit for each pixel. Deflate makes 1032 bytes of one, and each may be eight pixels of a palette.
    match codec {
        Some(Codec::Pnm) => 8,
        _ => 40_000,
    }
}

fn damaged(why: impl std::fmt::Display) -> Error {
    Error::input(format!("it is not an image that can be read: {why}"))
        .help("export it again, as a plain grey or RGB PNG")
}

fn check_size(
    width: u32,
    height: u32,
    decoded_bytes: u64,
    body: &FileBytes,
    codec: Option<Codec>,
) -> Result<()> {
    if decoded_bytes > limits::DECODED_BYTES {
        let limit = units::bytes(limits::DECODED_BYTES);
        Err(Error::input(format!(
            "{width} × {height} pixels are more than the limit of {limit}"
        ))
        .help("crop or tile it"))
    } else if decoded_bytes > body.len().saturating_mul(tightest_packing(codec))
        || decoded_bytes == 0
    {
        Err(damaged(format_args!(
            "its header claims {width} × {height} pixels, in {}",
            units::bytes(body.len())
        )))
    } else {
        // The decoders allocate this much at once, and would abort.
        super::reserve(decoded_bytes as usize).map(drop)
    }
}

/// The decoder takes a JPEG that is cut short in silence. A thumbnail has an end of its own, before the scan.
fn lacks_end(mut jpeg: &[u8]) -> bool {
    jpeg = jpeg.get(2..).unwrap_or_default();
    while let [0xff, marker @ 0xc0..=0xfe, high, low, ..] = *jpeg {
        if marker == 0xda {
            return !jpeg.windows(2).any(|pair| pair == [0xff, 0xd9]);
        }
        jpeg = jpeg
            .get(2 + usize::from(u16::from_be_bytes([high, low]))..)
            .unwrap_or_default();
    }
    false
}

/// Gives the picture, and what of the file was left out.
pub fn read(body: &FileBytes, codec: Codec) -> Result<(Array, Option<String>)> {
    let mut reader = ImageReader::with_format(body.reader()?, codec)
        .with_guessed_format()
        .map_err(damaged)?;
    let codec = reader.format();
    let mut left_out = None;
    if codec == Some(Codec::Tiff) {
        let mut decoder = tiff::decoder::Decoder::new(body.reader()?).map_err(damaged)?;
        left_out = decoder
            .more_images()
            .then(|| "only the first page is loaded".into());
        let is_turned = decoder
            .find_tag_unsigned::<u16>(tiff::tags::Tag::Orientation)
            .is_ok_and(|tag| tag > Some(1));
        if let Some((grey, left_out)) = read_grey_tiff(decoder, body)? {
            return Ok((
                grey,
                left_out.or(is_turned.then(|| "its orientation tag is not applied".into())),
            ));
        }
    } else if codec == Some(Codec::Jpeg) && lacks_end(&body.bytes()?) {
        left_out = Some(
            "the file has no end marker, so it may be cut short, with grey for what is missing"
                .into(),
        );
    }
    let mut allowed = image::Limits::default();
    allowed.max_alloc = Some(limits::DECODED_BYTES);
    reader.limits(allowed);
    let mut decoder = reader.into_decoder().map_err(damaged)?;
    let (width, height) = decoder.dimensions();
    check_size(width, height, decoder.total_bytes(), body, codec)?;
    let orientation = decoder.orientation().map_err(damaged)?;
    let mut image = DynamicImage::from_decoder(decoder).map_err(damaged)?;
    image.apply_orientation(orientation);
    let (scalar, image): (_, DynamicImage) = match image.color() {
        ColorType::L8 | ColorType::La8 => (Scalar::U8, image),
        ColorType::L16 | ColorType::La16 => (Scalar::U16, image),
        ColorType::Rgb8 | ColorType::Rgba8 => (Scalar::U8, image.into_rgba8().into()),
        ColorType::Rgb16 | ColorType::Rgba16 => (Scalar::U16, image.into_rgba16().into()),
        _ => (Scalar::F32, image.into_rgba32f().into()),
    };
    let shape = vec![
        image.height() as usize,
        image.width() as usize,
        image.color().channel_count().into(),
    ];
    Ok((
        Array {
            layout: Layout::new(scalar.into(), shape, None).map_err(damaged)?,
            bytes: image.into_bytes(),
        },
        left_out,
    ))
}

/// One-channel TIFFs hold measurements: any scalar type, and a stack of equal pages is a volume.
fn read_grey_tiff(
    decoder: tiff::decoder::Decoder<impl Read + Seek>,
    body: &FileBytes,
) -> Result<Option<(Array, Option<String>)>> {
    let mut allowed = tiff::decoder::Limits::default();
    allowed.decoding_buffer_size = limits::DECODED_BYTES as usize;
    allowed.intermediate_buffer_size = body.len() as usize;
    let mut decoder = decoder.with_limits(allowed);
    let colour @ tiff::ColorType::Gray(bits @ 8..) = decoder.colortype().map_err(damaged)? else {
        return Ok(None);
    };
    let (width, height) = decoder.dimensions().map_err(damaged)?;
    let (mut bytes, mut pages) = (Vec::new(), 0);
    loop {
        pages += 1;
        let pixels = u64::from(width) * u64::from(height);
        check_size(
            width,
            height,
            pixels.saturating_mul(pages * u64::from(bits / 8)),
            body,
            Some(Codec::Tiff),
        )?;
        macro_rules! append {
            ($($variant:ident)*) => { match decoder.read_image().map_err(damaged)? {
                $(DecodingResult::$variant(page) => {
                    bytes.extend(page.iter().flat_map(|value| value.to_le_bytes()));
                    Scalar::$variant
                })*
            } };
        }
        let scalar = append!(I8 U8 I16 U16 I32 U32 I64 U64 F16 F32 F64);
        let has_more = decoder.more_images();
        let stacks = has_more && {
            decoder.next_image().map_err(damaged)?;
            decoder.dimensions().ok() == Some((width, height))
                && decoder.colortype().ok() == Some(colour)
        };
        if !stacks {
            let shape = (pages > 1).then_some(pages as usize).into_iter().chain([
                height as usize,
                width as usize,
                1,
            ]);
            let layout = Layout::new(scalar.into(), shape.collect(), None).map_err(damaged)?;
            return match layout.size_bytes() == bytes.len() {
                true => {
                    let left_out = has_more.then(|| {
                        format!(
                            "page {} has another size or type, so it and the rest are left out",
                            pages + 1
                        )
                    });
                    Ok(Some((Array { layout, bytes }, left_out)))
                }
                false => Err(damaged(format_args!(
                    "{bits} bits a pixel are not supported"
                ))),
            };
        }
    }
}

/// How a resource is read as a picture: its lanes, and its pages, height and width.
pub fn as_picture(layout: &Layout, codec: Codec) -> Result<(Pixel<'static>, [usize; 3])> {
    let refuse =
        |why: &str| Err(Error::input(format!("{layout} {why}")).help("save it as .npy or .csv"));
    let Some((scalar, lanes @ ..=4)) = layout.elem.vector() else {
        return refuse("does not hold pixels");
    };
    let (lanes, shape) = match (layout.image, lanes, &layout.shape[..]) {
        (Some(format), ..) => (format.order.lanes(), &layout.shape[..]),
        (None, 1, [_, _, channels @ (1 | 3 | 4)]) => {
            (["l", "", "rgb", "rgba"][channels - 1], &layout.shape[..2])
        }
        (None, _, shape) => (["l", "rg", "rgb_", "rgba"][lanes - 1], shape),
    };
    let lanes = match lanes {
        "r" | "a" => "l",
        "rgb" if layout.image.is_some() => "rgb_",
        other => other,
    };
    let extent = match *shape {
        [width] if layout.image.is_some() => [1, 1, width],
        [height, width] | [1, height, width] => [1, height, width],
        [pages, height, width] if codec == Codec::Tiff && lanes == "l" => [pages, height, width],
        [_] => return refuse("has one axis, and a picture needs a shape of [height, width]"),
        _ => return refuse("has too many axes for this format"),
    };
    Ok((
        Pixel {
            scalar,
            lanes,
            white: layout.white(),
        },
        extent,
    ))
}

/// The file's bytes. Values are kept where the format can hold them, and otherwise scaled and clamped.
pub fn encode(array: &Array, codec: Codec, path: &Path) -> Result<Vec<u8>> {
    let failed =
        |why: &dyn std::fmt::Display| Error::input(why.to_string()).help("save it as .npy");
    let (from, [pages, height, width]) = as_picture(&array.layout, codec)?;
    let (Ok(width), Ok(height)) = (u32::try_from(width), u32::try_from(height)) else {
        return Err(failed(&"it is too large for a picture"));
    };
    let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
    let grey = from.lanes == "l";
    let lanes = match codec {
        Codec::Pnm if extension == "pgm" || extension == "pbm" => "l",
        Codec::Hdr => "rgb",
        Codec::Pnm if extension == "ppm" => "rgb",
        _ if grey && codec != Codec::OpenExr => "l",
        Codec::Jpeg => "rgb",
        Codec::Pnm if extension != "pam" => "rgb",
        _ if from.lanes.contains('a') => "rgba",
        _ => "rgb",
    };
    let (scalar, white) = match (codec, from.scalar) {
        (Codec::Tiff, scalar) if grey && scalar != Scalar::F16 => (scalar, from.white),
        (Codec::OpenExr | Codec::Hdr, _) => (Scalar::F32, 1.0),
        (Codec::Tiff, scalar) if scalar.is_float() => (Scalar::F32, 1.0),
        (Codec::Png | Codec::Tiff | Codec::Pnm, Scalar::U16) => (Scalar::U16, 65535.0),
        _ => (Scalar::U8, 255.0),
    };
    let mapping = Mapping::pixels(
        from,
        Pixel {
            scalar,
            lanes,
            white,
        },
    );
    let bytes = if mapping.is_identity() {
        array.bytes.clone()
    } else {
        mapping.apply(&array.bytes).map_err(|e| failed(&e.1))?
    };
    let mut out = Cursor::new(Vec::new());
    if codec == Codec::Tiff && grey {
        let mut encoder = TiffEncoder::new(&mut out).map_err(|why| failed(&why))?;
        for page in bytes.chunks(bytes.len() / pages) {
            write_grey_tiff(&mut encoder, scalar, width, height, page)
                .map_err(|why| failed(&why))?;
        }
        return Ok(out.into_inner());
    }
    macro_rules! image {
        ($variant:ident) => {
            ImageBuffer::from_raw(width, height, pod_collect_to_vec(&bytes))
                .map(DynamicImage::$variant)
        };
    }
    let image = match (scalar, lanes.len()) {
        (Scalar::U8, 1) => image!(ImageLuma8),
        (Scalar::U8, 3) => image!(ImageRgb8),
        (Scalar::U8, _) => image!(ImageRgba8),
        (Scalar::U16, 1) => image!(ImageLuma16),
        (Scalar::U16, 3) => image!(ImageRgb16),
        (Scalar::U16, _) => image!(ImageRgba16),
        (_, 3) => image!(ImageRgb32F),
        _ => image!(ImageRgba32F),
    };
    let image = image.expect("the mapping gives one pixel for each element");
    let subtype = if lanes == "l" {
        PnmSubtype::Graymap
    } else {
        PnmSubtype::Pixmap
    };
    match codec {
        Codec::Pnm if extension != "pam" && scalar == Scalar::U16 => {
            // The encoder has 16 bits only for PAM.
            let magic = if lanes == "l" { 5 } else { 6 };
            let samples = bytes
                .chunks_exact(2)
                .flat_map(|sample| [sample[1], sample[0]]);
            return Ok(format!("P{magic}\n{width} {height}\n65535\n")
                .bytes()
                .chain(samples)
                .collect());
        }
        Codec::Pnm if extension != "pam" => image.write_with_encoder(
            PnmEncoder::new(&mut out).with_subtype(subtype(SampleEncoding::Binary)),
        ),
        Codec::Jpeg => image.write_with_encoder(
            image::codecs::jpeg::JpegEncoder::new_with_quality(&mut out, 95),
        ),
        _ => image.write_to(&mut out, codec),
    }
    .map_err(|why| failed(&why))?;
    Ok(out.into_inner())
}

fn write_grey_tiff(
    encoder: &mut TiffEncoder<&mut Cursor<Vec<u8>>>,
    scalar: Scalar,
    width: u32,
    height: u32,
    page: &[u8],
) -> tiff::TiffResult<()> {
    macro_rules! page {
        ($colour:ident) => {
            encoder.write_image::<colortype::$colour>(width, height, &pod_collect_to_vec(page))
        };
    }
    match scalar {
        Scalar::I8 => encoder.write_image::<colortype::GrayI8>(width, height, cast_slice(page)),
        Scalar::U8 => page!(Gray8),
        Scalar::I16 => page!(GrayI16),
        Scalar::U16 => page!(Gray16),
        Scalar::I32 => page!(GrayI32),
        Scalar::U32 => page!(Gray32),
        Scalar::I64 => page!(GrayI64),
        Scalar::U64 => page!(Gray64),
        Scalar::F16 | Scalar::F32 => page!(Gray32Float),
        Scalar::F64 => page!(Gray64Float),
    }
}

/// An opaque picture in which the values from `low` to `high` go from black to white.
pub fn to_rgba8(array: &Array, (low, high): (f64, f64)) -> Result<image::RgbaImage> {
    let (from, [_, height, width]) = as_picture(&array.layout, Codec::Png)?;
    let wide = Mapping::pixels(
        from,
        Pixel {
            scalar: Scalar::F64,
            lanes: "rgb",
            white: from.white,
        },
    )
    .apply(&array.bytes);
    let wide: Vec<f64> = pod_collect_to_vec(&wide.expect("a double holds any value"));
    let level = |value: f64| ((value - low) / (high - low) * 255.0).round() as u8;
    let bytes = wide
        .chunks_exact(3)
        .flat_map(|rgb| [level(rgb[0]), level(rgb[1]), level(rgb[2]), 255])
        .collect();
    ImageBuffer::from_raw(width as u32, height as u32, bytes)
        .ok_or_else(|| Error::input("it is too large for a picture"))
}
