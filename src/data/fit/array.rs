//! Fitting a typed array: plain numbers, complex numbers or records.

use super::fitted::BinaryFit;
use super::shape::regrouped_layout;
use crate::data::mapping::Mapping;
use crate::data::names::{NameIndex, lane_number};
use crate::data::picture::is_normalized;
use crate::model::{Column, Elem, Error, ImageFormat, Layout, Result, Scalar};

/// `convert` allows a change of scalar type.
pub fn fit_array(
    held: &Layout,
    elem: Elem,
    convert: bool,
    image: Option<ImageFormat>,
) -> Result<BinaryFit> {
    let picked = match (held.elem.vector(), elem.vector()) {
        (Some((from, _)), Some((to, _))) if from != to && !convert => {
            return Err(wrong_type(from.name(), &elem.to_string(), &elem));
        }
        (Some((from, _)), Some((to, _))) => return fit_numbers(held, from, to, elem, image),
        (Some((_, 2)), None) => complex_parts(&held.elem, &elem)?,
        (Some(_), None) => return Err(wrong_kind("plain numbers", &elem)),
        (None, Some(_)) => record_lanes(&held.elem, &elem)?,
        (None, None) => record_fields(&held.elem, &elem)?,
    };
    let wanted = elem.columns();
    let mut pairs = picked.iter().zip(&wanted);
    if !convert && let Some((from, to)) = pairs.find(|(from, to)| from.scalar != to.scalar) {
        let described = format!("`{}` as {}", to.name, from.scalar.name());
        return Err(wrong_type(&described, to.scalar.name(), &elem));
    }
    let mapping = Mapping::columns(&picked, held.elem.size(), &wanted, elem.size());
    let layout = Layout::new(elem, held.shape.clone(), image).map_err(Error::input)?;
    Ok(scaled_for_image(layout, mapping, picked[0].scalar))
}

fn fit_numbers(
    held: &Layout,
    from: Scalar,
    to: Scalar,
    elem: Elem,
    image: Option<ImageFormat>,
) -> Result<BinaryFit> {
    let mut scalar_shape = held.shape.clone();
    if held.elem.scalars() > 1 {
        scalar_shape.push(held.elem.scalars());
    }
    let mapping = Mapping::group(from, to, elem.scalars());
    let layout = regrouped_layout(&scalar_shape, elem, image)?;
    Ok(scaled_for_image(layout, mapping, from))
}

/// Floats go into a normalized image as `write_imagef` would put them.
fn scaled_for_image(layout: Layout, mut mapping: Mapping, from: Scalar) -> BinaryFit {
    if from.is_float() && is_normalized(&layout) {
        mapping = mapping.scaled_by(layout.white());
    }
    BinaryFit {
        layout,
        mapping,
        notes: Vec::new(),
    }
}

/// The parts of a complex number, in the order of a struct of two floats. The real part is first, unless the fields'
/// names say otherwise.
fn complex_parts(complex: &Elem, pair: &Elem) -> Result<Vec<Column>> {
    let fields = pair.columns();
    if fields.len() != 2 || !fields.iter().all(|field| field.scalar.is_float()) {
        return Err(wrong_kind("complex numbers", pair)
            .help("complex numbers fill a float2, a double2, or a struct of two floats"));
    }
    let mut parts = complex.columns();
    let starts_with_imaginary =
        lane_number(&fields[0].name) == Some(1) || fields[0].name.to_lowercase().starts_with('i');
    if starts_with_imaginary && fields[1].name.to_lowercase().starts_with(['r', 'x']) {
        parts.reverse();
    }
    Ok(parts)
}

/// The fields of a record that stands for a vector, as PyOpenCL's types do.
fn record_lanes(record: &Elem, vector: &Elem) -> Result<Vec<Column>> {
    let mut fields = record.columns();
    fields.retain(|field| !field.name.starts_with("padding"));
    if vector.scalars() == 1 || fields.len() != vector.scalars() {
        return Err(wrong_kind("records", vector));
    }
    record_fields(record, vector)
}

/// The record's scalar for each scalar of `elem`.
fn record_fields(record: &Elem, elem: &Elem) -> Result<Vec<Column>> {
    let fields = record.columns();
    let names: Vec<String> = fields.iter().map(|field| field.name.clone()).collect();
    let positions = NameIndex::new(&names).match_all(elem)?;
    Ok(positions.iter().map(|&at| fields[at].clone()).collect())
}

fn wrong_type(held: &str, wanted: &str, elem: &Elem) -> Error {
    Error::input(format!(
        "the file holds {held}, but the kernel takes {wanted}"
    ))
    .help(format!(
        "convert it with type = \"{elem}\" in the project, or FILE:{elem} after --arg"
    ))
}

fn wrong_kind(held: &str, elem: &Elem) -> Error {
    Error::input(format!("the file holds {held}, but the kernel takes {elem}"))
        .help("a struct takes records with the same field names; a vector takes plain numbers, or records of its lanes")
}
