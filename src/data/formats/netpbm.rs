//! PBM, PGM, PPM and PAM. The `image` crate reads the header; it would rescale the samples, so they are read here.

use super::codec::{FileCodec, FileFormat, FileToSave, ReadRegion};
use super::decoding::{ClaimedSize, DecodedPicture, damaged, swap_bytes, unpack_bits};
use super::encoding::PictureEncoding;
use crate::data::array::{reserve, zeroed};
use crate::data::file::{DataFile, ReadOptions};
use crate::data::file_bytes::FileBytes;
use crate::data::picture::{BitDepth, PictureInfo};
use crate::model::{Error, Number, Result, Scalar};
use image::ImageDecoder;
use image::codecs::pnm::{PnmDecoder, PnmHeader, PnmSubtype, SampleEncoding};
use std::io::{BufRead, Read};

/// PBM has eight pixels in a byte.
const TIGHTEST_PACKING: u64 = 8;

/// What an extension is saved as. Each of them loads all four formats.
pub enum NetpbmCodec {
    Grey,
    Colour,
    GreyOrColour,
    Pam,
}

impl FileCodec for NetpbmCodec {
    fn format(&self) -> FileFormat {
        FileFormat::Picture("a Netpbm picture")
    }

    fn recognises(&self, head: &[u8]) -> bool {
        matches!(head, [b'P', b'1'..=b'7', ..])
    }

    fn read(&self, body: FileBytes, _options: &ReadOptions) -> Result<DataFile> {
        let decoder = PnmDecoder::new(body.reader()?).map_err(damaged)?;
        let channels = decoder.color_type().channel_count().into();
        let (mut reader, header) = decoder.into_inner();
        let mut picture = empty_picture(&header, channels);
        let claimed = ClaimedSize::new(picture.width, picture.height, picture.pixel_bytes());
        claimed.check(body.len(), TIGHTEST_PACKING)?;
        let size = claimed.decoded_bytes as usize;
        picture.bytes = match header.subtype() {
            PnmSubtype::Bitmap(SampleEncoding::Binary) => {
                read_bits(&mut reader, picture.width, size)?
            }
            PnmSubtype::Bitmap(SampleEncoding::Ascii) => read_digits(&mut reader, size)?,
            other if other.sample_encoding() == SampleEncoding::Ascii => {
                read_words(&mut reader, picture.scalar, size)?
            }
            _ => read_binary(&mut reader, picture.scalar, size)?,
        };
        if self.recognises(reader.fill_buf().map_err(damaged)?.trim_ascii_start()) {
            picture.note("only the file's first picture is loaded");
        }
        picture.into_file()
    }

    fn depths(&self) -> &'static [BitDepth] {
        &[BitDepth::Eight, BitDepth::Sixteen]
    }

    fn check(&self, file: &FileToSave<'_>) -> Result<()> {
        self.encoding(file)?.check()
    }

    fn save(&self, file: &FileToSave<'_>, read: ReadRegion<'_>) -> Result<()> {
        let encoding = self.encoding(file)?;
        encoding.save(file, read, |mut pixels, out| {
            swap_bytes(&mut pixels, encoding.scalar.size());
            out.get_mut().extend(self.header(&encoding).bytes());
            out.get_mut().extend(pixels);
            Ok(())
        })
    }
}

impl NetpbmCodec {
    fn encoding(&self, file: &FileToSave<'_>) -> Result<PictureEncoding> {
        let encoding = PictureEncoding::of_either_depth(file)?;
        Ok(match self {
            Self::Grey => PictureEncoding {
                lanes: "l",
                ..encoding
            },
            Self::Colour => encoding.in_colour().without_alpha(),
            Self::GreyOrColour => encoding.without_alpha(),
            Self::Pam => encoding,
        })
    }

    fn header(&self, encoding: &PictureEncoding) -> String {
        let width = encoding.shape.width;
        let height = encoding.shape.height;
        let (_, white) = encoding.scalar.int_range();
        let (signature, tuple_type) = match encoding.lanes {
            "l" => ("P5", "GRAYSCALE"),
            "rgb" => ("P6", "RGB"),
            _ => ("P7", "RGB_ALPHA"),
        };
        let channels = encoding.lanes.len();
        match self {
            Self::Pam => format!(
                "P7\nWIDTH {width}\nHEIGHT {height}\nDEPTH {channels}\nMAXVAL {white}\nTUPLTYPE {tuple_type}\nENDHDR\n"
            ),
            _ => format!("{signature}\n{width} {height}\n{white}\n"),
        }
    }
}

fn empty_picture(header: &PnmHeader, channels: usize) -> DecodedPicture {
    let white = u16::try_from(header.maximal_sample()).unwrap_or(u16::MAX);
    let fills_its_type = white == u16::from(u8::MAX) || white == u16::MAX;
    DecodedPicture {
        scalar: if white > u16::from(u8::MAX) {
            Scalar::U16
        } else {
            Scalar::U8
        },
        pages: 1,
        height: header.height() as usize,
        width: header.width() as usize,
        channels,
        bytes: Vec::new(),
        info: PictureInfo {
            has_added_alpha: false,
            white: (!fills_its_type).then_some(white),
            is_inverted: matches!(header.subtype(), PnmSubtype::Bitmap(_)),
            notes: Vec::new(),
        },
    }
}

fn cut_short() -> Error {
    damaged("it ends before its last pixel")
}

/// Big-endian samples, `size` bytes of them.
fn read_binary(reader: &mut dyn Read, scalar: Scalar, size: usize) -> Result<Vec<u8>> {
    let mut bytes = zeroed(size)?;
    reader.read_exact(&mut bytes).map_err(|_| cut_short())?;
    swap_bytes(&mut bytes, scalar.size());
    Ok(bytes)
}

/// A bit for each pixel, with each row starting a new byte.
fn read_bits(reader: &mut dyn Read, width: usize, size: usize) -> Result<Vec<u8>> {
    let mut pixels = reserve(size)?;
    let mut row = zeroed(width.div_ceil(8))?;
    while pixels.len() < size {
        reader.read_exact(&mut row).map_err(|_| cut_short())?;
        pixels.extend(unpack_bits(&row, 1).take(width).map(|bit| bit as u8));
    }
    Ok(pixels)
}

/// A digit for each pixel, with or without spaces between them.
fn read_digits(reader: &mut dyn Read, size: usize) -> Result<Vec<u8>> {
    let text = read_text(reader)?;
    let mut digits = words(&text).flat_map(str::chars);
    let mut pixels = reserve(size)?;
    while pixels.len() < size {
        let digit = digits.next().ok_or_else(cut_short)?;
        let bit = digit
            .to_digit(2)
            .ok_or_else(|| damaged(format!("`{digit}` is not a bit")))?;
        pixels.push(bit as u8);
    }
    Ok(pixels)
}

/// A decimal number for each sample.
fn read_words(reader: &mut dyn Read, scalar: Scalar, size: usize) -> Result<Vec<u8>> {
    let text = read_text(reader)?;
    let mut words = words(&text);
    let mut bytes = zeroed(size)?;
    for sample in bytes.chunks_exact_mut(scalar.size()) {
        let word = words.next().ok_or_else(cut_short)?;
        let value = word
            .parse()
            .map_err(|_| damaged(format!("`{word:.40}` is not a sample")))?;
        scalar.write(Number::Int(value), sample).map_err(damaged)?;
    }
    Ok(bytes)
}

fn read_text(reader: &mut dyn Read) -> Result<String> {
    std::io::read_to_string(reader).map_err(damaged)
}

/// The words outside comments.
fn words(text: &str) -> impl Iterator<Item = &str> {
    let lines = text.lines().filter_map(|line| line.split('#').next());
    lines.flat_map(str::split_ascii_whitespace)
}
