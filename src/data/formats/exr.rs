//! OpenEXR, with red, green and blue channels.

use super::codec::{FileCodec, FileFormat, FileToSave, ReadRegion};
use super::decoding::{DecodedPicture, USUAL_PACKING, damaged};
use super::encoding::{LONG_SIDE, PictureEncoding};
use crate::data::file::{DataFile, ReadOptions};
use crate::data::file_bytes::FileBytes;
use crate::model::{Error, Result, Scalar, units};
use exr::meta::MetaData;
use exr::meta::attribute::SampleType;
use image::codecs::openexr::{OpenExrDecoder, OpenExrEncoder};

const LOADED_CHANNELS: [&str; 4] = ["R", "G", "B", "A"];

pub struct ExrCodec;

impl FileCodec for ExrCodec {
    fn format(&self) -> FileFormat {
        FileFormat::Picture("an OpenEXR picture")
    }

    fn recognises(&self, head: &[u8]) -> bool {
        head.starts_with(b"\x76\x2f\x31\x01")
    }

    fn read(&self, body: FileBytes, _options: &ReadOptions) -> Result<DataFile> {
        let decoder = OpenExrDecoder::new(body.reader()?).map_err(damaged)?;
        let meta = MetaData::read_from_buffered(body.reader()?, false).map_err(damaged)?;
        refuse_integer_channels(&meta)?;
        let mut picture = DecodedPicture::decode(decoder, body.len(), USUAL_PACKING)?;
        note_what_is_left_out(&meta, &mut picture);
        picture.into_file()
    }

    fn check(&self, file: &FileToSave<'_>) -> Result<()> {
        encoding(file)?.check()
    }

    fn save(&self, file: &FileToSave<'_>, read: ReadRegion<'_>) -> Result<()> {
        let encoding = encoding(file)?;
        encoding.save(file, read, |pixels, out| {
            encoding.encode(&pixels, OpenExrEncoder::new(out))
        })
    }
}

fn encoding(file: &FileToSave<'_>) -> Result<PictureEncoding> {
    Ok(PictureEncoding::new(file, Scalar::F32, LONG_SIDE)?.in_colour())
}

/// The decoder gives floats, which would round 32-bit integers.
fn refuse_integer_channels(meta: &MetaData) -> Result<()> {
    for channel in meta.headers.iter().flat_map(|part| &part.channels.list) {
        let name = channel.name.to_string();
        if channel.sample_type == SampleType::U32 && LOADED_CHANNELS.contains(&name.as_str()) {
            let message = format!(
                "its channel {name} holds integers, and clpad reads only floats from OpenEXR"
            );
            return Err(Error::input(message).help("export it as .tif or .npy"));
        }
    }
    Ok(())
}

fn note_what_is_left_out(meta: &MetaData, picture: &mut DecodedPicture) {
    let [part] = &meta.headers[..] else {
        return picture.note("only the first part with colours is loaded");
    };
    let names = part
        .channels
        .list
        .iter()
        .map(|channel| channel.name.to_string());
    let others: Vec<String> = names
        .filter(|name| !LOADED_CHANNELS.contains(&name.as_str()))
        .collect();
    if !others.is_empty() {
        let shown = units::join(others.iter().take(10), ", ");
        picture.note(format!("only R, G, B and A are loaded, and not {shown}"));
    }
    if part.data_window() != part.shared_attributes.display_window {
        picture.note("its data is cropped or padded with zeros to its display window");
    }
}
