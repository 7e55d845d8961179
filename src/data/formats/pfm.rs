//! PFM: a header of three lines, and then grey or RGB floats from the bottom row up.

use super::codec::{FileCodec, FileFormat, FileToSave, ReadRegion};
use super::decoding::{ClaimedSize, DecodedPicture, damaged, swap_bytes};
use super::encoding::{LONG_SIDE, PictureEncoding};
use crate::data::file::{DataFile, ReadOptions};
use crate::data::file_bytes::FileBytes;
use crate::data::picture::PictureInfo;
use crate::model::{Result, Scalar};

pub struct PfmCodec;

impl FileCodec for PfmCodec {
    fn format(&self) -> FileFormat {
        FileFormat::Picture("a PFM picture")
    }

    fn recognises(&self, head: &[u8]) -> bool {
        head.starts_with(b"Pf") || head.starts_with(b"PF")
    }

    fn read(&self, body: FileBytes, _options: &ReadOptions) -> Result<DataFile> {
        let header =
            PfmHeader::parse(&body.head()?).ok_or_else(|| damaged("its header is not a PFM's"))?;
        let pixel_bytes = header.channels * Scalar::F32.size();
        let claimed = ClaimedSize::new(header.width, header.height, pixel_bytes);
        claimed.check(body.len() - header.size_bytes, 1)?;
        let mut bytes = body
            .slice(header.size_bytes, claimed.decoded_bytes)
            .into_bytes()?;
        // The sign of the scale gives the byte order.
        if header.scale > 0.0 {
            swap_bytes(&mut bytes, Scalar::F32.size());
        }
        reverse_rows(&mut bytes, header.width * pixel_bytes);
        let picture = DecodedPicture {
            scalar: Scalar::F32,
            pages: 1,
            height: header.height,
            width: header.width,
            channels: header.channels,
            bytes,
            info: PictureInfo::default(),
        };
        picture.into_file()
    }

    fn check(&self, file: &FileToSave<'_>) -> Result<()> {
        encoding(file)?.check()
    }

    fn save(&self, file: &FileToSave<'_>, read: ReadRegion<'_>) -> Result<()> {
        let encoding = encoding(file)?;
        encoding.save(file, read, |mut pixels, out| {
            let signature = if encoding.shape.is_grey() { "Pf" } else { "PF" };
            let width = encoding.shape.width;
            let height = encoding.shape.height;
            reverse_rows(&mut pixels, width * encoding.pixel_bytes());
            out.get_mut()
                .extend(format!("{signature}\n{width} {height}\n-1.0\n").bytes());
            out.get_mut().extend(pixels);
            Ok(())
        })
    }
}

fn encoding(file: &FileToSave<'_>) -> Result<PictureEncoding> {
    Ok(PictureEncoding::new(file, Scalar::F32, LONG_SIDE)?.without_alpha())
}

struct PfmHeader {
    channels: usize,
    width: usize,
    height: usize,
    scale: f64,
    size_bytes: u64,
}

impl PfmHeader {
    fn parse(head: &[u8]) -> Option<Self> {
        let lines = head.split_inclusive(|&byte| byte == b'\n').take(3);
        let size_bytes: usize = lines.map(<[u8]>::len).sum();
        let mut words = str::from_utf8(&head[..size_bytes])
            .ok()?
            .split_ascii_whitespace();
        Some(Self {
            channels: if words.next()? == "PF" { 3 } else { 1 },
            width: words.next()?.parse().ok()?,
            height: words.next()?.parse().ok()?,
            scale: words.next()?.parse().ok()?,
            size_bytes: size_bytes as u64,
        })
    }
}

fn reverse_rows(bytes: &mut [u8], row_bytes: usize) {
    let (top, bottom) = bytes.split_at_mut(bytes.len() / 2);
    for (upper, lower) in top
        .chunks_exact_mut(row_bytes)
        .zip(bottom.rchunks_exact_mut(row_bytes))
    {
        upper.swap_with_slice(lower);
    }
}
