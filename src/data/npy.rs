//! NumPy's `.npy` and `.npz`.

use super::{DataFile, FileBytes, ReadOptions, reserve};
use crate::model::{
    Elem, Error, Field, Layout, Result, Scalar, StructType, limits, suggest, units,
};
use npyz::{DType, Endianness, NpyHeader, Order, TypeChar};
use std::io::Read;
use std::sync::Arc;

/// Deflate packs no tighter than this.
const MOST_DEFLATED: u64 = 1032;

fn damaged(why: impl std::fmt::Display) -> Error {
    Error::input(format!(
        "it is not a whole NumPy file: {:.200}",
        why.to_string()
    ))
    .help("save it again with numpy.save")
}

/// Reads the header, which is bounded first because its parser recurses and allocates as the file says.
fn read_header(reader: &mut dyn Read) -> Result<(NpyHeader, u64)> {
    let mut head = vec![0; 12];
    reader
        .read_exact(&mut head)
        .map_err(|_| damaged("it ends in the header"))?;
    if !head.starts_with(b"\x93NUMPY") {
        return Err(damaged("it does not start as one"));
    }
    let len = match head[6] {
        1 => 10 + usize::from(u16::from_le_bytes([head[8], head[9]])),
        _ => 12 + u32::from_le_bytes([head[8], head[9], head[10], head[11]]) as usize,
    };
    if !(12..=limits::ARRAY_HEADER_BYTES).contains(&len) {
        return Err(damaged(format_args!(
            "its header claims {}",
            units::bytes(len as u64)
        )));
    }
    head.resize(len, 0);
    reader
        .read_exact(&mut head[12..])
        .map_err(|_| damaged("it ends in the header"))?;
    let mut depth = 0usize;
    for byte in &head[10..] {
        depth = (depth + usize::from(b"([{".contains(byte)))
            .saturating_sub(usize::from(b")]}".contains(byte)));
        if depth > limits::ARRAY_HEADER_DEPTH {
            return Err(
                Error::input("its fields nest too deeply").help("flatten them, or save raw bytes")
            );
        }
    }
    let text = String::from_utf8_lossy(&head[10..]);
    let axes = text
        .rsplit("shape")
        .next()
        .and_then(|rest| rest.split([')', ']']).next())
        .unwrap_or_default();
    let mut axes = axes
        .split(|c: char| !c.is_ascii_digit())
        .filter(|axis| !axis.is_empty());
    if axes
        .try_fold(1u64, |len, axis| {
            len.checked_mul(axis.parse::<u64>().ok()?.max(1))
        })
        .is_none()
    {
        return Err(damaged(
            "its header claims more elements than any file holds",
        ));
    }
    Ok((
        NpyHeader::from_reader(&head[..]).map_err(damaged)?,
        len as u64,
    ))
}

/// The element type, and its array bounds. `swaps` gathers the offset and size of each big-endian scalar.
fn convert(
    dtype: &DType,
    offset: usize,
    swaps: &mut Vec<(usize, usize)>,
) -> Result<(Elem, Vec<usize>)> {
    let too_large = || {
        Error::input("one of its elements is too large").help("move the long axis into the shape")
    };
    match dtype {
        DType::Plain(ty) => {
            let size = ty.size_field() as usize;
            let (lanes, letter) = match ty.type_char() {
                TypeChar::Bool => (1, "u"),
                TypeChar::Complex => (2, "f"),
                other => (1, other.to_str()),
            };
            let code = format!("{letter}{}", size / lanes);
            let scalar = Scalar::ALL
                .into_iter()
                .find(|&scalar| type_code(scalar) == code)
                .ok_or_else(|| {
                    Error::input(format!("OpenCL has no type for NumPy's `{ty}`"))
                        .help("convert it to numbers first, as in array.astype(\"float32\")")
                })?;
            if ty.endianness() == Endianness::Big {
                swaps.extend((0..lanes).map(|lane| (offset + lane * scalar.size(), scalar.size())));
            }
            Ok((Elem::Vector(scalar, lanes), Vec::new()))
        }
        DType::Array(count, inner) => {
            let mut inner_swaps = Vec::new();
            let (elem, mut dims) = convert(inner, offset, &mut inner_swaps)?;
            let stride = dims.iter().product::<usize>() * elem.size();
            let count = *count as usize;
            if count == 0 || count.saturating_mul(stride) > 8 * limits::STRUCT_SCALARS {
                return Err(too_large());
            }
            swaps.extend((0..count).flat_map(|i| {
                inner_swaps
                    .iter()
                    .map(move |(at, size)| (at + i * stride, *size))
            }));
            dims.insert(0, count);
            Ok((elem, dims))
        }
        DType::Record(members) => {
            let (mut size, mut fields) = (0, Vec::new());
            for member in members {
                match &member.dtype {
                    DType::Plain(ty)
                        if ty.type_char() == TypeChar::RawData && member.name.is_empty() =>
                    {
                        size += ty.size_field().min(u32::MAX.into()) as usize;
                    }
                    dtype => {
                        let (elem, dims) = convert(dtype, offset + size, swaps)?;
                        let field = Field {
                            name: member.name.clone(),
                            offset: size,
                            elem,
                            dims,
                        };
                        size += field.count() * field.elem.size();
                        fields.push(field);
                    }
                }
                if size > 8 * limits::STRUCT_SCALARS {
                    return Err(too_large());
                }
            }
            if fields.is_empty() {
                return Err(damaged("a record has no fields"));
            }
            Ok((
                Elem::Struct(Arc::new(StructType {
                    name: "record".into(),
                    size,
                    fields,
                })),
                Vec::new(),
            ))
        }
    }
}

/// What a header says of the bytes after it.
struct Head {
    layout: Layout,
    start: u64,
    /// The offset and size of each big-endian scalar of an element.
    swaps: Vec<(usize, usize)>,
    is_transposed: bool,
}

impl Head {
    /// Reads the header of a file of `file_bytes`, and refuses one that claims more.
    fn read(reader: &mut dyn Read, file_bytes: u64) -> Result<Self> {
        let (header, start) = read_header(reader)?;
        let mut swaps = Vec::new();
        let (elem, dims) = convert(&header.dtype(), 0, &mut swaps)?;
        let mut shape: Vec<usize> = header
            .shape()
            .iter()
            .map(|&axis| axis as usize)
            .chain(dims)
            .collect();
        if shape.is_empty() {
            shape.push(1);
        }
        let layout = Layout::new(elem, shape, None).map_err(damaged)?;
        let (needed, held) = (layout.size_bytes() as u64, file_bytes.saturating_sub(start));
        if needed > held {
            return Err(damaged(format_args!(
                "its header claims {layout}, {needed} bytes, but it holds {held}"
            )));
        }
        let is_transposed = header.order() == Order::Fortran && layout.shape.len() > 1;
        Ok(Self {
            layout,
            start,
            swaps,
            is_transposed,
        })
    }

    /// Makes the elements little-endian and in C order.
    fn into_file(self, elements: FileBytes) -> Result<DataFile> {
        let Self {
            layout,
            swaps,
            is_transposed,
            ..
        } = self;
        if swaps.is_empty() && !is_transposed {
            return Ok(DataFile::Array(layout, elements));
        }
        let mut bytes = elements.into_bytes()?;
        for element in bytes.chunks_exact_mut(layout.elem.size()) {
            for &(at, size) in &swaps {
                element[at..at + size].reverse();
            }
        }
        if is_transposed {
            bytes = to_c_order(&bytes, &layout)?;
        }
        Ok(DataFile::Array(layout, FileBytes::Memory(bytes)))
    }
}

pub fn read(body: FileBytes) -> Result<DataFile> {
    let head = Head::read(&mut body.reader()?, body.len())?;
    let elements = body.slice(head.start, head.layout.size_bytes() as u64);
    head.into_file(elements)
}

fn to_c_order(fortran: &[u8], layout: &Layout) -> Result<Vec<u8>> {
    let size = layout.elem.size();
    let mut out = reserve(fortran.len())?;
    out.resize(fortran.len(), 0);
    for (index, element) in fortran.chunks_exact(size).enumerate() {
        let (_, at) = layout.shape.iter().fold((index, 0), |(rest, at), axis| {
            (rest / axis, at * axis + rest % axis)
        });
        out[at * size..][..size].copy_from_slice(element);
    }
    Ok(out)
}

pub fn read_archive(body: &FileBytes, options: &ReadOptions) -> Result<DataFile> {
    let mut archive = zip::ZipArchive::new(body.reader()?).map_err(damaged)?;
    let entries = archive
        .file_names()
        .filter_map(|name| Some(name.ok()?.strip_suffix(".npy")?.to_owned()));
    let names: Vec<String> = entries.collect();
    let name = match (&options.array, &names[..]) {
        (Some(name), _) if !names.contains(name) => {
            return Err(
                Error::input(format!("it has no array `{name}`")).maybe_help(suggest(name, &names))
            );
        }
        (Some(name), _) | (None, [name]) => name,
        (None, _) if names.contains(&options.resource) => &options.resource,
        (None, _) => {
            return Err(Error::input(format!(
                "it holds {}: {}",
                units::count(names.len(), "array"),
                names.join(", ")
            ))
            .help("choose one with array = \"NAME\", or FILE.npz:NAME on the command line"));
        }
    };
    let mut entry = archive.by_name(&format!("{name}.npy")).map_err(damaged)?;
    let size = entry.size();
    if size > limits::DECODED_BYTES {
        let limit = units::bytes(limits::DECODED_BYTES);
        return Err(Error::input(format!(
            "`{name}` unpacks to more than the limit of {limit}"
        ))
        .help("save it as .npy"));
    }
    if size > body.len().saturating_mul(MOST_DEFLATED) {
        return Err(damaged(format_args!(
            "`{name}` claims {size} bytes, in a file of {}",
            body.len()
        )));
    }
    let head = Head::read(&mut entry, size)?;
    let (needed, mut bytes) = (head.layout.size_bytes(), reserve(head.layout.size_bytes())?);
    // Reading on to the end is what checks the CRC.
    entry
        .take(needed as u64 + 1)
        .read_to_end(&mut bytes)
        .map_err(damaged)?;
    if bytes.len() < needed {
        return Err(damaged(format_args!("`{name}` ends early")));
    }
    bytes.truncate(needed);
    head.into_file(FileBytes::Memory(bytes))
}

fn type_code(scalar: Scalar) -> String {
    let letter = if scalar.is_float() {
        'f'
    } else {
        ['u', 'i'][usize::from(scalar.is_signed())]
    };
    format!("{letter}{}", scalar.size())
}

fn tuple(axes: &[usize]) -> String {
    format!(
        "({}{})",
        units::join(axes, ", "),
        if axes.len() == 1 { "," } else { "" }
    )
}

/// A struct keeps its device layout, with unnamed fields for the padding, as NumPy writes it.
fn descr(elem: &Elem) -> String {
    let def = match elem {
        Elem::Vector(scalar, _) => {
            return format!(
                "'{}{}'",
                if scalar.size() == 1 { '|' } else { '<' },
                type_code(*scalar)
            );
        }
        Elem::Struct(def) => def,
    };
    let (mut parts, mut end) = (Vec::new(), 0);
    let pad = |parts: &mut Vec<String>, gap: usize| {
        parts.extend((gap > 0).then(|| format!("('', '|V{gap}')")))
    };
    for field in &def.fields {
        pad(&mut parts, field.offset - end);
        let mut dims = field.dims.clone();
        let mut size = field.count() * field.elem.size();
        match field.elem.vector() {
            Some((scalar, 3)) if dims.is_empty() => (dims, size) = (vec![3], 3 * scalar.size()),
            // An array of 3-vectors has gaps that no NumPy type can leave out.
            Some((scalar, 2..)) => dims.push(field.elem.size() / scalar.size()),
            _ => {}
        }
        let shape = if dims.is_empty() {
            String::new()
        } else {
            format!(", {}", tuple(&dims))
        };
        let name = field
            .name
            .replace('\\', "\\\\")
            .replace('\'', "\\'")
            .replace('\n', "\\n");
        parts.push(format!("('{name}', {}{shape})", descr(&field.elem)));
        end = field.offset + size;
    }
    pad(&mut parts, def.size - end);
    format!("[{}]", parts.join(", "))
}

/// The header for `layout`; a vector's lanes become the last axis.
pub fn header(layout: &Layout) -> Vec<u8> {
    let lanes = layout
        .elem
        .vector()
        .map(|(_, lanes)| lanes)
        .filter(|&lanes| lanes > 1);
    let shape: Vec<usize> = layout.shape.iter().copied().chain(lanes).collect();
    let text = format!(
        "{{'descr': {}, 'fortran_order': False, 'shape': {}, }}",
        descr(&layout.elem),
        tuple(&shape)
    );
    let (version, length_bytes) = if text.is_ascii() && text.len() < 65_000 {
        (1, 2)
    } else {
        (3, 4)
    };
    let start = 8 + length_bytes;
    let total = (start + text.len() + 1).next_multiple_of(64);
    let mut out = [
        b"\x93NUMPY",
        &[version, 0][..],
        &(total - start).to_le_bytes()[..length_bytes],
    ]
    .concat();
    out.extend(text.bytes());
    out.resize(total - 1, b' ');
    out.push(b'\n');
    out
}
