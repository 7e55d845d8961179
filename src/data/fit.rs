//! Fitting a file to the resource that it fills. Nothing is converted unless the project asks.

use super::mapping::{Mapping, Pixel};
use super::table::CsvTable;
use super::{Array, DataFile, FileBytes, chunks, write_sample};
use crate::model::{
    ChannelOrder, ChannelType, Column, Elem, Error, ImageFormat, Layout, Result, Scalar, units,
};
use std::collections::HashMap;
use std::sync::Arc;

/// What the project and the kernel say of a resource.
#[derive(Clone, Debug, PartialEq, serde::Serialize)]
pub enum Want {
    Buffer {
        elem: Option<Elem>,
        convert: bool,
        shape: Option<Vec<usize>>,
    },
    Image {
        order: Option<ChannelOrder>,
        channel: Option<ChannelType>,
        shape: Option<Vec<usize>>,
    },
}

#[derive(Clone, Debug)]
enum Conversion {
    Bytes(Mapping),
    /// For each column of the element, which of a row's cells fills it.
    Cells(Vec<usize>),
}

/// A file with the way to turn it into a resource's bytes.
#[derive(Clone, Debug)]
pub struct Fitted {
    pub layout: Layout,
    /// Something done to the data that its user should know.
    pub note: Option<String>,
    file: Arc<DataFile>,
    conversion: Conversion,
}

pub fn fit(file: &Arc<DataFile>, want: &Want) -> Result<Fitted> {
    let (Want::Buffer { shape: asked, .. } | Want::Image { shape: asked, .. }) = want;
    let (elem, convert, image) = match want {
        Want::Buffer { elem, convert, .. } => (elem.clone(), *convert, None),
        Want::Image { order, channel, .. } => {
            let format = image_format(file, *order, *channel)?;
            (Some(format.elem()), true, Some(format))
        }
    };
    let needs_type =
        || Error::input("the file does not say its type").help("give one, as in type = \"float\"");
    let mut note = None;
    let (elem, shape, conversion) = match &**file {
        DataFile::Array(layout, _) => {
            fit_array(layout, elem.unwrap_or(layout.elem.clone()), convert, image)?
        }
        DataFile::Picture(picture, left_out) => {
            let fit = fit_picture(picture, elem, image, &mut note)?;
            note = note
                .into_iter()
                .chain(left_out.clone())
                .reduce(|first, second| format!("{first}; {second}"));
            fit
        }
        DataFile::Table(table) => {
            note.clone_from(&table.left_out);
            fit_table(table, elem.ok_or_else(needs_type)?)?
        }
        DataFile::Raw(body) => fit_raw(body, elem.ok_or_else(needs_type)?, asked.as_deref())?,
    };
    let found = Layout::new(elem, shape, image).map_err(Error::input)?;
    let layout = match asked {
        Some(asked) => reshape(found, asked)?,
        None => found,
    };
    Ok(Fitted {
        layout,
        note,
        file: file.clone(),
        conversion,
    })
}

fn reshape(found: Layout, shape: &[usize]) -> Result<Layout> {
    let asked =
        Layout::new(found.elem.clone(), shape.to_vec(), found.image).map_err(Error::input)?;
    let transposed = shape.len() > 1 && shape.len() == found.shape.len() && shape != found.shape;
    if asked.len() == found.len() && !transposed {
        return Ok(asked);
    } else if asked.len() == found.len() {
        return Err(Error::input(format!(
            "the file holds {found}, whose axes are not those of {asked}"
        ))
        .help("correct their order, or leave the size out to take the file's"));
    }
    let (held, needed) = (units::count(found.len(), "element"), asked.len());
    Err(Error::input(format!(
        "the file holds {found}, {held}, but {asked} needs {needed}"
    ))
    .help("correct the size, or leave it out to take the file's"))
}

/// The shape of the vectors that scalars of `shape` make: the last axis is the lanes, or a flat length is divided.
pub fn regroup(shape: &[usize], elem: &Elem) -> Result<Vec<usize>> {
    match (elem.scalars(), shape) {
        (1, _) => Ok(shape.to_vec()),
        (lanes, [len]) if len % lanes == 0 => Ok(vec![len / lanes]),
        (lanes, [rest @ .., last]) if *last == lanes => Ok(rest.to_vec()),
        (lanes, _) => Err(Error::input(format!(
            "numbers of shape [{}] do not make {elem}",
            units::join(shape, ", ")
        ))
        .help(format!(
            "{elem} needs a last axis of {lanes}, or one axis that {lanes} divides"
        ))),
    }
}

fn image_format(
    file: &DataFile,
    order: Option<ChannelOrder>,
    channel: Option<ChannelType>,
) -> Result<ImageFormat> {
    let (scalar, usual_order) = match file {
        DataFile::Picture(picture, _) => (picture.layout.elem.vector(), ChannelOrder::Rgba),
        DataFile::Array(layout, _) => (layout.elem.vector(), ChannelOrder::R),
        DataFile::Table(_) => (Some((Scalar::F32, 1)), ChannelOrder::R),
        DataFile::Raw(_) => (None, ChannelOrder::R),
    };
    let own = |scalar: Scalar| {
        let usual = |channel: &ChannelType| !(channel.is_normalized() && scalar.is_signed());
        ChannelType::ALL
            .iter()
            .copied()
            .filter(usual)
            .find(|channel| channel.scalar() == scalar)
    };
    let channel = channel.or_else(|| own(scalar?.0)).ok_or_else(|| {
        let held = scalar.map_or("this file's contents", |(scalar, _)| scalar.name());
        Error::input(format!("no image channel type suits {held}"))
            .help("choose one, as in channel = \"FLOAT\" in the project, or FILE:FLOAT after --arg")
    })?;
    Ok(ImageFormat {
        order: order.unwrap_or(usual_order),
        channel,
    })
}

type Fit = Result<(Elem, Vec<usize>, Conversion)>;

fn fit_array(from: &Layout, elem: Elem, convert: bool, image: Option<ImageFormat>) -> Fit {
    let mismatch = |held: &str, wanted: &str| {
        Error::input(format!(
            "the file holds {held}, but the kernel takes {wanted}"
        ))
        .help(format!(
            "convert it with type = \"{elem}\" in the project, or FILE:{elem} after --arg"
        ))
    };
    let (shape, mapping) = match (from.elem.vector(), elem.vector()) {
        (Some((held, held_lanes)), Some((wanted, lanes))) => {
            if held != wanted && !convert {
                return Err(mismatch(held.name(), &elem.to_string()));
            }
            let scalars: Vec<usize> = from
                .shape
                .iter()
                .copied()
                .chain((held_lanes > 1).then_some(held_lanes))
                .collect();
            let mut mapping = Mapping::group(held, wanted, lanes);
            if held.is_float() && image.is_some_and(|format| format.channel.is_normalized()) {
                mapping = mapping.rescaled(wanted.int_range().1 as f64);
            }
            (regroup(&scalars, &elem)?, mapping)
        }
        (None, None) => {
            let (held, wanted) = (from.elem.columns(), elem.columns());
            let names: Vec<&str> = held.iter().map(|column| column.name.as_str()).collect();
            let picked: Vec<Column> = match_names(&names, &wanted, &elem)?
                .iter()
                .map(|&at| held[at].clone())
                .collect();
            if let Some((a, b)) = picked
                .iter()
                .zip(&wanted)
                .find(|(a, b)| a.scalar != b.scalar && !convert)
            {
                return Err(mismatch(
                    &format!("`{}` as {}", a.name, a.scalar.name()),
                    b.scalar.name(),
                ));
            }
            (
                from.shape.clone(),
                Mapping::columns(&picked, from.elem.size(), &wanted, elem.size()),
            )
        }
        (held, _) => {
            let held = if held.is_some() {
                "plain numbers"
            } else {
                "records"
            };
            return Err(Error::input(format!("the file holds {held}, but the kernel takes {elem}"))
                .help("a struct takes a structured array with the same field names, and only a struct does"));
        }
    };
    Ok((elem, shape, Conversion::Bytes(mapping)))
}

/// For each of `wanted`, the position of the same name in `names`. A lane may be written as an index.
fn match_names(names: &[&str], wanted: &[Column], elem: &Elem) -> Result<Vec<usize>> {
    let by_name = |fold: fn(&str) -> String| {
        names
            .iter()
            .enumerate()
            .map(|(at, name)| (fold(name), at))
            .collect()
    };
    let exact: HashMap<String, usize> = by_name(str::to_owned);
    let caseless: HashMap<String, usize> = by_name(str::to_lowercase);
    let find = |name: &str| {
        exact
            .get(name)
            .or_else(|| caseless.get(&name.to_lowercase()))
            .copied()
    };
    let as_index = |name: &str| {
        let (vector, lane) = name.rsplit_once('.')?;
        let lane = ["x", "y", "z", "w"]
            .iter()
            .position(|known| *known == lane)
            .or_else(|| usize::from_str_radix(lane.strip_prefix('s')?, 16).ok())?;
        find(&format!("{vector}[{lane}]"))
    };
    let position = |column: &Column| {
        find(&column.name)
            .or_else(|| as_index(&column.name))
            .ok_or_else(|| {
                Error::input(format!(
                    "the file has nothing for `{}` of {elem}",
                    column.name
                ))
                .help(format!(
                    "it has {}",
                    units::join(names.iter().take(20), ", ")
                ))
            })
    };
    wanted.iter().map(position).collect()
}

fn fit_picture(
    picture: &Array,
    elem: Option<Elem>,
    image: Option<ImageFormat>,
    note: &mut Option<String>,
) -> Fit {
    let (held, _) = picture.layout.elem.vector().expect("pictures hold scalars");
    let (channels, shape) = picture
        .layout
        .shape
        .split_last()
        .expect("pictures have a channel axis");
    let elem = elem.unwrap_or(Elem::Vector(held, 4));
    let Some((scalar, lanes @ ..=4)) = elem.vector() else {
        return Err(Error::input(format!("a picture cannot fill {elem}"))
            .help("use a type such as uchar4 or float4"));
    };
    let lanes = match image.map_or(["l", "rg", "rgb", "rgba"][lanes - 1], |format| {
        format.order.lanes()
    }) {
        "r" => "l",
        "rgb" => "rgb_",
        other => other,
    };
    if lanes == "l" && *channels == 4 && image.is_none() {
        let instead = if scalar == Scalar::U32 {
            "packed = true".into()
        } else {
            format!("type = \"{elem}4\"")
        };
        *note = Some(format!(
            "the colour picture is loaded as grey, one {elem} a pixel; for colour, say {instead}"
        ));
    }
    let to_white = Layout {
        elem: elem.clone(),
        shape: Vec::new(),
        image,
    }
    .white();
    // Only 8 and 16 unsigned bits are fractions of white; wider targets and other samples keep their numbers.
    let is_fraction =
        |scalar: Scalar| matches!(scalar, Scalar::U8 | Scalar::U16) || scalar.is_float();
    let scales = is_fraction(held) && (is_fraction(scalar) || to_white != 255.0);
    if scales && held == Scalar::U16 && scalar.size() == 1 {
        *note = Some("the 16-bit picture is loaded with 8 bits".into());
    } else if scales && held.is_float() && !scalar.is_float() {
        *note = Some(format!(
            "the picture's floats are scaled so that 1 is {to_white}, and clamped"
        ));
    }
    let from_white = if is_fraction(held) {
        picture.layout.white()
    } else {
        1.0
    };
    let from = Pixel {
        scalar: held,
        lanes: ["l", "la", "", "rgba"][channels - 1],
        white: from_white,
    };
    let mapping = Mapping::pixels(
        from,
        Pixel {
            scalar,
            lanes,
            white: if scales { to_white } else { from_white },
        },
    );
    let mapping = if scales {
        mapping
    } else {
        mapping.unscaled(matches!(held, Scalar::U8 | Scalar::U16))
    };
    Ok((elem, shape.to_vec(), Conversion::Bytes(mapping)))
}

fn fit_table(table: &CsvTable, elem: Elem) -> Fit {
    let in_order = Conversion::Cells((0..elem.scalars()).collect());
    let rows = vec![table.cells.len() / table.columns];
    match elem {
        Elem::Vector(..) => Ok((elem.clone(), regroup(&table.shape(), &elem)?, in_order)),
        _ if !table.names.is_empty() => {
            let names: Vec<&str> = table.names.iter().map(String::as_str).collect();
            let order = match_names(&names, &elem.columns(), &elem)?;
            Ok((elem, rows, Conversion::Cells(order)))
        }
        _ if table.columns == elem.scalars() => Ok((elem, rows, in_order)),
        _ => Err(Error::input(format!(
            "the file has {}, but {elem} holds {} numbers",
            table.describe(),
            elem.scalars()
        ))
        .help("give a column for each, or a header that names the fields")),
    }
}

fn fit_raw(body: &FileBytes, elem: Elem, shape: Option<&[usize]>) -> Fit {
    let mut mapping = match elem.vector() {
        Some((scalar, lanes)) => Mapping::group(scalar, scalar, lanes),
        None => Mapping::columns(&[], elem.size(), &[], elem.size()),
    };
    let len = body.len() as usize;
    let count = shape.map(|shape| {
        shape
            .iter()
            .fold(1usize, |count, &axis| count.saturating_mul(axis))
    });
    // A dump of device memory holds 3-vectors with their padding; the shape tells it from a packed file.
    if count.is_some_and(|count| count.saturating_mul(elem.size()) == len) {
        mapping.from_size = elem.size();
    }
    match count.map(|count| count.saturating_mul(mapping.from_size)) {
        Some(needed) if needed != len => Err(format!("its shape of {elem} needs {needed}")),
        _ if !len.is_multiple_of(mapping.from_size) => Err(format!(
            "that is no multiple of the {} that one {elem} takes",
            mapping.from_size
        )),
        _ => Ok(()),
    }
    .map_err(|why| {
        Error::input(format!("the file holds {len} bytes, but {why}"))
            .help("check its type and shape")
    })?;
    Ok((
        elem,
        vec![len / mapping.from_size],
        Conversion::Bytes(mapping),
    ))
}

impl Fitted {
    /// Gives `sink` the resource's bytes in order, a whole number of elements at a time.
    pub fn stream(&self, sink: &mut dyn FnMut(&[u8]) -> Result<()>) -> Result<()> {
        let (mut reader, mapping): (Box<dyn std::io::Read>, _) =
            match (&*self.file, &self.conversion) {
                (DataFile::Table(table), Conversion::Cells(order)) => {
                    return self.stream_cells(table, order, sink);
                }
                (DataFile::Array(_, body) | DataFile::Raw(body), Conversion::Bytes(mapping)) => {
                    (body.reader()?, mapping)
                }
                (DataFile::Picture(picture, _), Conversion::Bytes(mapping)) => {
                    (Box::new(&picture.bytes[..]), mapping)
                }
                _ => unreachable!("`fit` pairs tables with cells, and all else with bytes"),
            };
        let mut buffer = Vec::new();
        for run in chunks(self.layout.len(), mapping.from_size.max(mapping.to_size)) {
            buffer.resize(run.len() * mapping.from_size, 0);
            reader.read_exact(&mut buffer).map_err(|why| {
                Error::input(format!("the file changed while it was read: {why}"))
                    .help("run again once it is written")
            })?;
            if mapping.is_identity() {
                sink(&buffer)?;
            } else {
                sink(&mapping.apply(&buffer).map_err(|(index, why)| {
                    Error::input(format!(
                        "element {}: {why}",
                        self.layout.position(run.first + index)
                    ))
                    .help("use a type that holds every value")
                })?)?;
            }
        }
        Ok(())
    }

    fn stream_cells(
        &self,
        table: &CsvTable,
        order: &[usize],
        sink: &mut dyn FnMut(&[u8]) -> Result<()>,
    ) -> Result<()> {
        let (columns, size) = (self.layout.elem.columns(), self.layout.elem.size());
        let stride = table.cells.len() / self.layout.len();
        chunks(self.layout.len(), size).try_for_each(|run| {
            let mut out = vec![0; run.len() * size];
            for (element, index) in out.chunks_exact_mut(size).zip(run.first..) {
                for (column, cell) in columns.iter().zip(order) {
                    let cell = index * stride + cell;
                    write_sample(&self.layout, column, table.cells[cell], element).map_err(
                        |why| {
                            Error::input(format!("{}: {why}", table.position(cell)))
                                .help("correct it, or use another type")
                        },
                    )?;
                }
            }
            sink(&out)
        })
    }

    pub fn to_array(&self) -> Result<Array> {
        let mut bytes = super::reserve(self.layout.size_bytes())?;
        self.stream(&mut |chunk| {
            bytes.extend_from_slice(chunk);
            Ok(())
        })?;
        Ok(Array {
            layout: self.layout.clone(),
            bytes,
        })
    }
}
