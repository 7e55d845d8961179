//! Fitting bytes that say nothing of their type or shape.

use super::fitted::BinaryFit;
use crate::data::file_bytes::FileBytes;
use crate::data::formats::NPY_SIGNATURE;
use crate::data::mapping::Mapping;
use crate::model::{Elem, Error, ImageFormat, Layout, Result};

pub fn fit_raw(
    body: &FileBytes,
    elem: Elem,
    shape: Option<&[usize]>,
    image: Option<ImageFormat>,
) -> Result<BinaryFit> {
    let file_bytes = body.len() as usize;
    let wrong_size = |why: String| {
        Error::input(format!("the file holds {file_bytes} bytes, but {why}"))
            .help("check its type and shape")
    };
    let count = shape.map(|shape| shape.iter().copied().fold(1, usize::saturating_mul));
    // A dump of device memory holds 3-vectors with their padding; the shape tells it from a packed file.
    let is_dump = count.is_some_and(|count| count.saturating_mul(elem.size()) == file_bytes);
    let mapping = match elem.vector() {
        Some((scalar, lanes)) if !is_dump => Mapping::group(scalar, scalar, lanes),
        _ => Mapping::identity(elem.size()),
    };
    let stride = mapping.from_size;
    let needed = count.map_or(file_bytes, |count| count.saturating_mul(stride));
    if needed != file_bytes {
        return Err(wrong_size(format!("its shape of {elem} needs {needed}")));
    }
    if !file_bytes.is_multiple_of(stride) {
        let why = format!("that is no multiple of the {stride} that one {elem} takes");
        return Err(wrong_size(why));
    }
    let notes = Vec::from_iter(other_format_note(&body.head()?, &elem));
    let layout = Layout::new(elem, vec![file_bytes / stride], image).map_err(Error::input)?;
    Ok(BinaryFit {
        layout,
        mapping,
        notes,
    })
}

/// Any bytes pass for numbers, and `.dat` and `.bin` are given to all kinds of files.
fn other_format_note(head: &[u8], elem: &Elem) -> Option<String> {
    let is_table_byte =
        |byte: &u8| byte.is_ascii_whitespace() || b"0123456789+-.,;eE".contains(byte);
    let is_table = head.contains(&b'\n') && head.iter().all(is_table_byte);
    if head.starts_with(NPY_SIGNATURE) {
        Some("the file is read as raw bytes, but starts as a NumPy array; name it .npy".into())
    } else if is_table && elem.size() > 1 {
        Some("the file is read as raw bytes, but looks like text; say format = \"text\"".into())
    } else {
        None
    }
}
