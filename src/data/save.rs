//! Writing a resource to a file, in the format that its extension names.

use super::formats::{self, ExistingArrays, FileCodec, FileFormat, FileToSave, ReadRegion};
use super::picture::BitDepth;
use super::save_path::split_depth;
use crate::model::{Error, Layout, Region, Result};
use std::io::{self, Write};
use std::path::Path;

/// Says early whether saving could work, so that a long run does not end in a refusal.
pub fn check_savable(target: &Path, layout: &Layout) -> Result<FileFormat> {
    let items = layout.of_array_items();
    let (codec, _) = prepare(
        target,
        "",
        ExistingArrays::Keep,
        items.as_ref().unwrap_or(layout),
    )?;
    Ok(codec.format())
}

/// Saves the resource called `name`. `target` is a path, which may end in a bit depth, as in `out.png:16`.
pub fn save(
    target: &Path,
    name: &str,
    existing: ExistingArrays,
    layout: &Layout,
    read: ReadRegion<'_>,
) -> Result<()> {
    if let Some(items) = layout.of_array_items() {
        let mut read_items = |region| read_array_items(layout, items.elem.size(), region, read);
        return save(target, name, existing, &items, &mut read_items);
    }
    let (codec, file) = prepare(target, name, existing, layout)?;
    codec.save(&file, read)
}

/// The bytes of an `.npy` file, for a reader that is no file. The inner error is one of writing.
pub fn stream_npy(
    out: &mut dyn Write,
    layout: &Layout,
    read: ReadRegion<'_>,
) -> Result<io::Result<()>> {
    match layout.of_array_items() {
        Some(items) => formats::write_npy(out, &items, &mut |region| {
            read_array_items(layout, items.elem.size(), region, read)
        }),
        None => formats::write_npy(out, layout, read),
    }
}

/// Reads a region of items from a resource whose elements are arrays of them.
fn read_array_items(
    arrays: &Layout,
    item_size: usize,
    items: Region,
    read: ReadRegion<'_>,
) -> Result<Vec<u8>> {
    let per_array = arrays.elem.size() / item_size;
    let first = items.first / per_array;
    let held = read(Region::run(first, items.end().div_ceil(per_array) - first))?;
    let mut bytes = Vec::with_capacity(items.len() * item_size);
    for row in 0..items.rows {
        for column in 0..items.columns {
            let item = items.first % per_array + row * items.row_step + column * items.step;
            bytes.extend_from_slice(&held[item * item_size..][..item_size]);
        }
    }
    Ok(bytes)
}

fn prepare<'a>(
    target: &'a Path,
    name: &'a str,
    existing: ExistingArrays,
    layout: &'a Layout,
) -> Result<(&'static dyn FileCodec, FileToSave<'a>)> {
    let (path, digits) = split_depth(target);
    let mut file = FileToSave {
        path,
        name,
        existing,
        layout,
        depth: None,
    };
    let codec = formats::by_path(path).ok_or_else(|| file.failed(unknown_extension()))?;
    if let Some(digits) = digits {
        file.depth = Some(parse_depth(digits, codec).map_err(|error| file.failed(error))?);
    }
    codec.check(&file).map_err(|error| file.failed(error))?;
    Ok((codec, file))
}

fn unknown_extension() -> Error {
    Error::input("its extension names no format that clpad knows")
        .help(format!("use one of {}", FileFormat::EXTENSIONS.join(", ")))
}

fn parse_depth(digits: &str, codec: &dyn FileCodec) -> Result<BitDepth> {
    let depth = match digits {
        "8" => Some(BitDepth::Eight),
        "16" => Some(BitDepth::Sixteen),
        _ => None,
    };
    let supported = depth.filter(|depth| codec.depths().contains(depth));
    supported.ok_or_else(|| {
        let format = codec.format().description();
        Error::input(format!("{format} cannot be asked for {digits} bits"))
            .help("write :8 or :16 after a .png, .tif, .pgm, .ppm or .pam file, or leave it out")
    })
}
