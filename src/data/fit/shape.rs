//! From the shape that a file has to the shape that a resource takes.

use crate::model::{Elem, Error, ImageFormat, Layout, Result, units};

/// The shape of the vectors that scalars of `shape` make along their last axis.
pub fn regroup(shape: &[usize], elem: &Elem) -> Result<Vec<usize>> {
    match (elem.scalars(), shape) {
        (1, _) => Ok(shape.to_vec()),
        (lanes, [rest @ .., last]) if *last == lanes && !rest.is_empty() => Ok(rest.to_vec()),
        (lanes, [rest @ .., last]) if last % lanes == 0 => Ok([rest, &[last / lanes]].concat()),
        (lanes, _) => {
            let help = format!("{elem} needs a last axis that {lanes} divides");
            Err(cannot_regroup(shape, elem).help(help))
        }
    }
}

/// The layout that scalars of `shape` make.
pub fn regrouped_layout(shape: &[usize], elem: Elem, image: Option<ImageFormat>) -> Result<Layout> {
    let lanes = elem.scalars();
    // Cutting the rows of a grey picture into colour pixels is never meant.
    if image.is_some() && lanes > 1 && shape.len() > 1 && shape.last() != Some(&lanes) {
        let help = format!("an image of {lanes} channels needs a last axis of {lanes}");
        return Err(cannot_regroup(shape, &elem).help(help));
    }
    let shape = regroup(shape, &elem)?;
    Layout::new(elem, shape, image).map_err(Error::input)
}

/// The layout of `items` as elements of `array`: its bounds are their last axes, or it divides their last one.
pub fn grouped_into_arrays(items: &Layout, array: &Elem) -> Result<Layout> {
    let bounds = array.as_array().map_or(&[][..], |array| &array.dims);
    let count: usize = bounds.iter().product();
    let shape = match (items.shape.strip_suffix(bounds), &items.shape[..]) {
        (Some([]), _) => vec![1],
        (Some(rest), _) => rest.to_vec(),
        (None, [rest @ .., last]) if *last == count && !rest.is_empty() => rest.to_vec(),
        (None, [rest @ .., last]) if last % count == 0 => [rest, &[last / count]].concat(),
        _ => {
            let help = format!(
                "{array} needs last axes of [{}], or a last axis that {count} divides",
                units::join(bounds, ", ")
            );
            return Err(cannot_regroup(&items.shape, array).help(help));
        }
    };
    Layout::new(array.clone(), shape, None).map_err(Error::input)
}

fn cannot_regroup(shape: &[usize], elem: &Elem) -> Error {
    let axes = units::join(shape, ", ");
    Error::input(format!("numbers of shape [{axes}] do not make {elem}"))
}

/// Gives `found` the shape that the project asks for. Axes may be joined or split, but not swapped.
pub fn reshape(found: &Layout, shape: &[usize]) -> Result<Layout> {
    let asked =
        Layout::new(found.elem.clone(), shape.to_vec(), found.image).map_err(Error::input)?;
    if asked.len() != found.len() {
        let held = units::count(found.len(), "element");
        let needed = asked.len();
        let message = format!("the file holds {found}, {held}, but {asked} needs {needed}");
        return Err(
            Error::input(message).help("correct the size, or leave it out to take the file's")
        );
    }
    if shape.len() == found.shape.len() && shape != found.shape {
        let message = format!("the file holds {found}, whose axes are not those of {asked}");
        return Err(Error::input(message)
            .help("correct their order, or leave the size out to take the file's"));
    }
    Ok(asked)
}
