//! The file formats. Each has a file of its own that implements [`FileCodec`], and a line in [`FORMATS`].

mod bmp;
mod codec;
mod decoding;
mod encoding;
mod exr;
mod gif;
mod hdr;
mod jpeg;
mod netpbm;
mod npy;
mod npz;
mod pfm;
mod png;
mod raw;
mod text;
mod tiff;
mod webp;

pub use codec::{ExistingArrays, FileCodec, FileFormat, FileToSave, ReadRegion};
pub use npy::{NPY_SIGNATURE, write_array as write_npy};

use std::path::Path;

/// Each extension with its codec. Loading, saving, messages and the window's file picker all go by this list.
const FORMATS: &[(&str, &dyn FileCodec)] = &[
    ("npy", &npy::NpyCodec),
    ("npz", &npz::NpzCodec),
    ("csv", &text::TextCodec { separator: b',' }),
    ("tsv", &text::TextCodec { separator: b'\t' }),
    ("txt", &text::TextCodec { separator: b' ' }),
    ("png", &png::PngCodec),
    ("jpg", &jpeg::JpegCodec),
    ("jpeg", &jpeg::JpegCodec),
    ("webp", &webp::WebpCodec),
    ("gif", &gif::GifCodec),
    ("bmp", &bmp::BmpCodec),
    ("pbm", &netpbm::NetpbmCodec::Grey),
    ("pgm", &netpbm::NetpbmCodec::Grey),
    ("ppm", &netpbm::NetpbmCodec::Colour),
    ("pnm", &netpbm::NetpbmCodec::GreyOrColour),
    ("pam", &netpbm::NetpbmCodec::Pam),
    ("pfm", &pfm::PfmCodec),
    ("tif", &tiff::TiffCodec),
    ("tiff", &tiff::TiffCodec),
    ("exr", &exr::ExrCodec),
    ("hdr", &hdr::HdrCodec),
    ("raw", &raw::RawCodec),
    ("bin", &raw::RawCodec),
    ("dat", &raw::RawCodec),
];

impl FileFormat {
    pub const EXTENSIONS: [&str; FORMATS.len()] = {
        let mut extensions = [""; FORMATS.len()];
        let mut index = 0;
        while index < FORMATS.len() {
            extensions[index] = FORMATS[index].0;
            index += 1;
        }
        extensions
    };

    /// The format that a path's extension names.
    pub fn of(path: &Path) -> Option<Self> {
        by_path(path).map(FileCodec::format)
    }
}

pub fn all() -> impl Iterator<Item = &'static dyn FileCodec> {
    FORMATS.iter().map(|(_, codec)| *codec)
}

pub fn by_extension(extension: &str) -> Option<&'static dyn FileCodec> {
    let mut formats = FORMATS.iter();
    let (_, codec) = formats.find(|(known, _)| known.eq_ignore_ascii_case(extension))?;
    Some(*codec)
}

pub fn by_path(path: &Path) -> Option<&'static dyn FileCodec> {
    by_extension(path.extension()?.to_str()?)
}
