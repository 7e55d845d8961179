//! An element's bytes, as a project writes them.

use crate::model::{Elem, units};
use toml_edit::Key;

pub fn literal(elem: &Elem, bytes: &[u8]) -> String {
    array_literal(elem, &[], bytes)
}

/// An array of `elem` with sizes `dims`, or one `elem`.
fn array_literal(elem: &Elem, dims: &[usize], bytes: &[u8]) -> String {
    match (dims, elem) {
        ([count, rest @ ..], _) => {
            let stride = rest.iter().product::<usize>() * elem.size();
            let items = bytes.chunks(stride).take(*count);
            let items = items.map(|item| array_literal(elem, rest, item));
            format!("[{}]", units::join(items, ", "))
        }
        ([], Elem::Vector(scalar, 1)) => {
            let text = scalar.text(scalar.read(bytes)).to_lowercase();
            // TOML's own integers end before a `ulong`'s do.
            match scalar.is_float() || text.parse::<i64>().is_ok() {
                true => text,
                false => format!("\"{text}\""),
            }
        }
        ([], Elem::Vector(scalar, lanes)) => array_literal(&(*scalar).into(), &[*lanes], bytes),
        ([], Elem::Struct(def)) => {
            let fields = def.fields.iter().map(|field| {
                let value = array_literal(&field.elem, &field.dims, &bytes[field.offset..]);
                format!("{} = {value}", Key::new(&field.name))
            });
            format!("{{ {} }}", units::join(fields, ", "))
        }
    }
}
