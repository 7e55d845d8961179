//! From an element type to the `descr` of a NumPy header.

use super::dtype::type_code;
use crate::model::{Elem, Field, StructType, units};

/// A vector is described by its scalar, since its lanes become an axis.
pub fn describe(elem: &Elem) -> String {
    match elem {
        Elem::Struct(def) => describe_struct(def),
        &Elem::Vector(scalar, _) => {
            let order = if scalar.size() == 1 { '|' } else { '<' };
            format!("'{order}{}'", type_code(scalar))
        }
    }
}

/// A struct keeps its device layout, with unnamed members for the padding, as NumPy writes it.
fn describe_struct(def: &StructType) -> String {
    let padding = |bytes: usize| (bytes > 0).then(|| format!("('', '|V{bytes}')"));
    let mut members = Vec::new();
    let mut end = 0;
    for field in &def.fields {
        members.extend(padding(field.offset - end));
        let (dims, size) = shape_and_size(field);
        let mut parts = vec![python_string(&field.name), describe(&field.elem)];
        if !dims.is_empty() {
            parts.push(python_tuple(&dims));
        }
        members.push(format!("({})", parts.join(", ")));
        end = field.offset + size;
    }
    members.extend(padding(def.size - end));
    format!("[{}]", members.join(", "))
}

/// The axes that a field has in NumPy, lanes included, and the bytes that they cover.
fn shape_and_size(field: &Field) -> (Vec<usize>, usize) {
    let mut dims = field.dims.clone();
    match field.elem.vector() {
        Some((scalar, 3)) if dims.is_empty() => return (vec![3], 3 * scalar.size()),
        // An array of 3-vectors has gaps that no NumPy type can leave out, so it gets four lanes.
        Some((scalar, 2..)) => dims.push(field.elem.size() / scalar.size()),
        _ => {}
    }
    (dims, field.count() * field.elem.size())
}

fn python_string(text: &str) -> String {
    let escape = |c: char| match c {
        '\\' | '\'' => format!("\\{c}"),
        _ if c.is_control() => format!("\\x{:02x}", u32::from(c)),
        _ => c.to_string(),
    };
    format!("'{}'", text.chars().map(escape).collect::<String>())
}

pub fn python_tuple(axes: &[usize]) -> String {
    match axes {
        [only] => format!("({only},)"),
        _ => format!("({})", units::join(axes, ", ")),
    }
}
