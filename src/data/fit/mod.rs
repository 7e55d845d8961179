//! Fitting a file to the resource that it fills. Nothing is converted unless the project asks.

mod array;
mod fitted;
mod picture;
mod raw;
mod shape;
mod table;

pub use fitted::Fitted;
pub use shape::regroup;

use super::file::DataFile;
use crate::model::{ChannelOrder, ChannelType, Elem, Error, ImageFormat, Result, Scalar};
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

pub fn fit(file: &Arc<DataFile>, want: &Want) -> Result<Fitted> {
    let (Want::Buffer { shape, .. } | Want::Image { shape, .. }) = want;
    let (elem, convert, image) = match want {
        Want::Buffer { elem, convert, .. } => (elem.clone(), *convert, None),
        Want::Image { order, channel, .. } => {
            let format = image_format(file, *order, *channel)?;
            (Some(format.elem()), true, Some(format))
        }
    };
    if let Some(array) = elem.as_ref().filter(|elem| elem.as_array().is_some()) {
        return fit_arrays(file, array, convert, shape.as_deref());
    }
    let mut fitted = match (&**file, elem) {
        (DataFile::Array(held, _), elem) => {
            let elem = elem.unwrap_or_else(|| held.elem.clone());
            array::fit_array(held, elem, convert, image)?.of(file)
        }
        (DataFile::Picture(picture, info), elem) => {
            picture::fit_picture(&picture.layout, info, elem, image)?.of(file)
        }
        (DataFile::Table(table), Some(elem)) => table::fit_table(table, elem, image)?,
        (DataFile::Raw(body), Some(elem)) => {
            raw::fit_raw(body, elem, shape.as_deref(), image)?.of(file)
        }
        (DataFile::Table(_) | DataFile::Raw(_), None) => {
            return Err(Error::input("the file does not say its type")
                .help("give one, as in type = \"float\""));
        }
    };
    if let Some(shape) = shape {
        fitted.layout = shape::reshape(&fitted.layout, shape)?;
    }
    Ok(fitted)
}

/// Fits the file to the items of `array`, and takes the array's bounds from its last axes.
fn fit_arrays(
    file: &Arc<DataFile>,
    array: &Elem,
    convert: bool,
    shape: Option<&[usize]>,
) -> Result<Fitted> {
    let elem = array.as_array().map(|items| items.elem.clone());
    let items = fit(
        file,
        &Want::Buffer {
            elem,
            convert,
            shape: None,
        },
    )?;
    let mut layout = shape::grouped_into_arrays(&items.layout, array)?;
    if let Some(shape) = shape {
        layout = shape::reshape(&layout, shape)?;
    }
    Ok(items.grouped_as(layout))
}

/// Completes an image's format with what suits the file.
fn image_format(
    file: &DataFile,
    order: Option<ChannelOrder>,
    channel: Option<ChannelType>,
) -> Result<ImageFormat> {
    let scalar_of = |elem: &Elem| elem.vector().map(|(scalar, _)| scalar);
    let (scalar, usual_order) = match file {
        DataFile::Picture(picture, _) => (scalar_of(&picture.layout.elem), ChannelOrder::Rgba),
        DataFile::Array(layout, _) => (scalar_of(&layout.elem), ChannelOrder::R),
        DataFile::Table(_) => (Some(Scalar::F32), ChannelOrder::R),
        DataFile::Raw(_) => (None, ChannelOrder::R),
    };
    let Some(channel) = channel.or(scalar.and_then(usual_channel)) else {
        let held = scalar.map_or("this file's contents", Scalar::name);
        return Err(
            Error::input(format!("no image channel type suits {held}")).help(
                "choose one, as in channel = \"FLOAT\" in the project, or FILE:FLOAT after --arg",
            ),
        );
    };
    let order = order.unwrap_or(usual_order);
    Ok(ImageFormat { order, channel })
}

fn usual_channel(scalar: Scalar) -> Option<ChannelType> {
    match scalar {
        Scalar::U8 => Some(ChannelType::UnormInt8),
        Scalar::U16 => Some(ChannelType::UnormInt16),
        Scalar::U32 => Some(ChannelType::UnsignedInt32),
        Scalar::I8 => Some(ChannelType::SignedInt8),
        Scalar::I16 => Some(ChannelType::SignedInt16),
        Scalar::I32 => Some(ChannelType::SignedInt32),
        Scalar::F16 => Some(ChannelType::HalfFloat),
        Scalar::F32 => Some(ChannelType::Float),
        Scalar::I64 | Scalar::U64 | Scalar::F64 => None,
    }
}
