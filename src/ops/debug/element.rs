//! An element, a pixel or a work-item, as the user names it.

use crate::expr::member_name;
use crate::model::{Error, Layout, Result, units};
use crate::plan::Plan;
use std::str::FromStr;

#[derive(Clone, Debug, PartialEq)]
pub struct Element {
    pub resource: String,
    /// One flat index, or one for each axis with the slowest first.
    indices: Vec<usize>,
}

impl FromStr for Element {
    type Err = String;

    /// Reads `out[17]`, `grid[3, 4]`, `grid[3][4]` or `dst(4, 3)`.
    fn from_str(text: &str) -> Result<Self, String> {
        let usage = || "write an element as out[17], or a pixel as dst(x,y)".to_owned();
        let text = text.trim();
        let bracket = text.find('(').or(text.find('['));
        let (resource, rest) = text.split_at(bracket.ok_or_else(usage)?);
        let as_element = rest
            .strip_prefix('[')
            .and_then(|rest| rest.strip_suffix(']'));
        let as_pixel = rest
            .strip_prefix('(')
            .and_then(|rest| rest.strip_suffix(')'));
        let numbers = as_element
            .or(as_pixel)
            .ok_or_else(usage)?
            .replace("][", ",");
        let indices = numbers.split(',').map(|number| number.trim().parse().ok());
        let mut indices: Vec<usize> = indices.collect::<Option<_>>().ok_or_else(usage)?;
        if as_pixel.is_some() {
            indices.reverse();
        }
        let resource = resource.trim().to_owned();
        Ok(Self { resource, indices })
    }
}

/// Reads a work-item's ids, as in `17`, `3,4` or `(3, 4, 0)`.
pub fn parse_item(text: &str) -> Option<[u64; 3]> {
    let mut item = [0; 3];
    for (axis, id) in text.trim().trim_matches(['(', ')']).split(',').enumerate() {
        *item.get_mut(axis)? = id.trim().parse().ok()?;
    }
    Some(item)
}

impl Element {
    pub fn at(resource: &str, index: usize) -> Self {
        Self {
            resource: resource.into(),
            indices: vec![index],
        }
    }

    /// In `level[2][17]`, the first index picks a member if `level` is an array.
    pub fn with_member(&self, plan: &Plan) -> Self {
        let as_member = self.indices.split_first().map(|(member, rest)| Self {
            resource: member_name(&self.resource, member),
            indices: rest.into(),
        });
        let known = as_member.filter(|element| plan.resource(&element.resource).is_some());
        known.unwrap_or_else(|| self.clone())
    }

    pub fn flat_index(&self, layout: &Layout) -> Result<usize> {
        let flat = [layout.len()];
        let bounds = match self.indices.len() {
            1 => &flat[..],
            // The last axis may be a pixel's channels.
            axes => layout.shape.get(..axes).unwrap_or_default(),
        };
        let pairs = || self.indices.iter().zip(bounds);
        if bounds.is_empty() || pairs().any(|(index, bound)| index >= bound) {
            let message = format!("`{}` has no such element: it is {layout}", self.resource);
            return Err(Error::input(message)
                .help("indices count from 0; a pixel is (x,y), and an element [row, column]"));
        }
        let index = pairs().fold(0, |flat, (index, bound)| flat * bound + index);
        Ok(index * (layout.len() / bounds.iter().product::<usize>()))
    }

    /// As the user would write it.
    pub fn text(resource: &str, layout: &Layout, index: usize) -> String {
        if layout.image.is_none() {
            return format!(
                "{resource}[{}]",
                layout.position(index).trim_matches(['[', ']'])
            );
        }
        let at = layout.coordinates(index);
        format!(
            "{resource}({})",
            units::join(&at[..layout.shape.len().min(3)], ",")
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Scalar;

    fn flat_index(text: &str) -> Option<usize> {
        let layout = Layout::new(Scalar::F32.into(), vec![3, 5], None).unwrap();
        text.parse::<Element>().ok()?.flat_index(&layout).ok()
    }

    #[test]
    fn every_spelling_names_the_same_element() {
        for text in ["a[14]", "a[2,4]", " a [2, 4] ", "a[2][4]", "a(4,2)"] {
            assert_eq!(flat_index(text), Some(14), "{text}");
        }
    }

    #[test]
    fn an_element_outside_any_axis_is_refused() {
        for text in [
            "a[15]", "a[0,5]", "a(2,4)", "a[-1]", "a[1,1,1]", "a", "a[]", "a[1)",
        ] {
            assert_eq!(flat_index(text), None, "{text}");
        }
    }
}
