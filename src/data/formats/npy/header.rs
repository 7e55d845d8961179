//! Reading and writing the header of a `.npy` file.

use super::descr::{describe, python_tuple};
use super::dtype::Dtype;
use super::literal::{PyLiteral, PyLiteralError};
use crate::data::array::zeroed;
use crate::data::file::DataFile;
use crate::data::file_bytes::FileBytes;
use crate::model::{Error, Layout, Result, limits, units};
use std::fmt::Display;
use std::io::Read;
use std::ops::Range;

pub const NPY_SIGNATURE: &[u8] = b"\x93NUMPY";

/// The signature and two bytes of version. The length of the header's text follows them.
const PREFIX_BYTES: usize = 8;

/// The elements start at a multiple of this.
const ALIGNMENT: usize = 64;

pub fn damaged(why: impl Display) -> Error {
    Error::input(format!(
        "it is not a whole NumPy file: {:.200}",
        why.to_string()
    ))
    .help("save it again with numpy.save")
}

/// What a header says of the bytes after it.
pub struct NpyHeader {
    pub layout: Layout,
    /// The header's own size.
    pub size_bytes: u64,
    /// The bytes of each big-endian scalar within an element.
    big_endian: Vec<Range<usize>>,
    is_fortran_order: bool,
}

impl NpyHeader {
    /// Reads the header of a file of `file_bytes`, and refuses one that claims more.
    pub fn read(reader: &mut dyn Read, file_bytes: u64) -> Result<Self> {
        let (text, size_bytes) = read_text(reader)?;
        let header = Self::parse(&text, size_bytes)?;
        let layout = &header.layout;
        let needed = layout.size_bytes() as u64;
        let held = file_bytes.saturating_sub(size_bytes);
        if needed > held {
            return Err(damaged(format!(
                "its header claims {layout}, {needed} bytes, but it holds {held}"
            )));
        }
        Ok(header)
    }

    fn parse(text: &str, size_bytes: u64) -> Result<Self> {
        let dictionary = PyLiteral::parse(text).map_err(explain)?;
        let lacks = |key: &str| damaged(format!("its header has no valid `{key}`"));
        let descr = dictionary.get("descr").ok_or_else(|| lacks("descr"))?;
        let shape = dictionary.get("shape").and_then(PyLiteral::as_shape);
        let mut shape = shape.ok_or_else(|| lacks("shape"))?;
        let Some(&PyLiteral::Boolean(is_fortran_order)) = dictionary.get("fortran_order") else {
            return Err(lacks("fortran_order"));
        };
        let dtype = Dtype::parse(descr)?;
        let elem = dtype.elem.ok_or_else(|| no_numbers(descr))?;
        if shape.is_empty() {
            shape.push(1);
        }
        Ok(Self {
            layout: Layout::new(elem, shape, None).map_err(|why| {
                Error::input(why).help("save a smaller array, or one with fewer axes")
            })?,
            size_bytes,
            big_endian: dtype.big_endian,
            is_fortran_order,
        })
    }

    /// Makes the elements little-endian and in C order.
    pub fn into_file(self, elements: FileBytes) -> Result<DataFile> {
        let is_transposed = self.is_fortran_order && self.layout.shape.len() > 1;
        if self.big_endian.is_empty() && !is_transposed {
            return Ok(DataFile::Array(self.layout, elements));
        }
        let mut bytes = elements.into_bytes()?;
        for element in bytes.chunks_exact_mut(self.layout.elem.size()) {
            for scalar in &self.big_endian {
                element[scalar.clone()].reverse();
            }
        }
        if is_transposed {
            bytes = to_c_order(&bytes, &self.layout)?;
        }
        Ok(DataFile::Array(self.layout, FileBytes::Memory(bytes)))
    }
}

/// The header's text, and the number of bytes read.
fn read_text(reader: &mut dyn Read) -> Result<(String, u64)> {
    let mut fill = |buffer: &mut [u8]| {
        reader
            .read_exact(buffer)
            .map_err(|_| damaged("it ends in the header"))
    };
    let mut prefix = [0; PREFIX_BYTES];
    fill(&mut prefix)?;
    if !prefix.starts_with(NPY_SIGNATURE) {
        return Err(damaged("it does not start as one"));
    }
    let version = prefix[NPY_SIGNATURE.len()];
    if !(1..=3).contains(&version) {
        return Err(damaged(format!(
            "its version is {version}, and clpad knows 1 to 3"
        )));
    }
    let mut length = [0; 4];
    fill(&mut length[..length_bytes(version)])?;
    let length = u32::from_le_bytes(length) as usize;
    if length > limits::ARRAY_HEADER_BYTES {
        let claimed = units::bytes(length as u64);
        let limit = units::bytes(limits::ARRAY_HEADER_BYTES as u64);
        return Err(Error::input(format!(
            "its header claims {claimed} ({length} bytes), more than the limit of {limit}"
        ))
        .help("use fewer fields, or save raw bytes"));
    }
    let mut bytes = vec![0; length];
    fill(&mut bytes)?;
    let text = match version {
        3 => String::from_utf8_lossy(&bytes),
        _ => encoding_rs::mem::decode_latin1(&bytes),
    };
    let read = PREFIX_BYTES + length_bytes(version) + length;
    Ok((text.into_owned(), read as u64))
}

/// The size of the number that says how long the header's text is.
fn length_bytes(version: u8) -> usize {
    if version == 1 { 2 } else { 4 }
}

fn explain(error: PyLiteralError) -> Error {
    match error {
        PyLiteralError::Malformed => damaged("its header is not a Python dictionary"),
        PyLiteralError::TooDeep => {
            let limit = limits::ARRAY_HEADER_DEPTH;
            Error::input(format!(
                "its fields nest too deeply, past the limit of {limit} brackets"
            ))
            .help("flatten them, or save raw bytes")
        }
    }
}

fn no_numbers(descr: &PyLiteral) -> Error {
    let message = match descr {
        PyLiteral::Text(code) => format!("OpenCL has no type for NumPy's `{code:.40}`"),
        _ => "OpenCL has no type for any field of its records".into(),
    };
    Error::input(message).help("convert it to numbers first, as in array.astype(\"float32\")")
}

fn to_c_order(fortran: &[u8], layout: &Layout) -> Result<Vec<u8>> {
    let size = layout.elem.size();
    let mut out = zeroed(fortran.len())?;
    for (fortran_index, element) in fortran.chunks_exact(size).enumerate() {
        let mut rest = fortran_index;
        let mut c_index = 0;
        for axis in &layout.shape {
            c_index = c_index * axis + rest % axis;
            rest /= axis;
        }
        out[c_index * size..][..size].copy_from_slice(element);
    }
    Ok(out)
}

/// The header for `layout`. A vector's lanes become the last axis.
pub fn encode(layout: &Layout) -> Vec<u8> {
    let mut shape = layout.shape.clone();
    if let Some((_, lanes @ 2..)) = layout.elem.vector() {
        shape.push(lanes);
    }
    let descr = describe(&layout.elem);
    let shape = python_tuple(&shape);
    let text = format!("{{'descr': {descr}, 'fortran_order': False, 'shape': {shape}, }}");
    let fits_version_1 = text.is_ascii() && text.len() + ALIGNMENT <= u16::MAX.into();
    let version = if fits_version_1 { 1 } else { 3 };
    let text_start = PREFIX_BYTES + length_bytes(version);
    let total = (text_start + text.len() + 1).next_multiple_of(ALIGNMENT);
    let mut out = NPY_SIGNATURE.to_vec();
    out.extend([version, 0]);
    out.extend(&(total - text_start).to_le_bytes()[..length_bytes(version)]);
    out.extend(text.bytes());
    out.resize(total - 1, b' ');
    out.push(b'\n');
    out
}
