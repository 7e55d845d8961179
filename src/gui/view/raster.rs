//! How a resource's elements make a picture.

use crate::model::{Column, Layout, Region, Scalar, units};

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Channels {
    #[default]
    All,
    One(usize),
    /// A `uint` read as four bytes of red, green, blue and alpha.
    Packed,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Raster {
    pub width: usize,
    pub height: usize,
    pub depth: usize,
    pub pixel_bytes: usize,
    /// Every number of a pixel.
    pub columns: Vec<Column>,
    /// What is drawn as red, green, blue and alpha; or one number, for a colour map.
    pub drawn: Vec<Option<Column>>,
    /// 3 or 4 where a last axis holds the channels, or else 1.
    elements_per_pixel: usize,
    elements: usize,
}

/// Where the pixels of a region lie in the picture.
pub struct Placement {
    pub origin: [usize; 2],
    pub slice: usize,
    pub step: [usize; 2],
    pub size: [usize; 2],
    pub count: usize,
}

impl Placement {
    /// Of the region's pixel with this index.
    pub fn position(&self, index: usize) -> [usize; 2] {
        let within = [index % self.size[0], index / self.size[0]];
        [0, 1].map(|axis| self.origin[axis] + within[axis] * self.step[axis])
    }
}

/// A pixel of an image is `(x, y)`, and an element of a buffer `[row, column]`, as in a kernel.
pub fn element_name(layout: &Layout, element: usize) -> String {
    match (layout.image, layout.shape.len()) {
        (Some(_), axes) => format!(
            "({})",
            units::join(&layout.coordinates(element)[..axes.min(3)], ", ")
        ),
        (None, 1) => format!("[{element}]"),
        (None, _) => layout.position(element),
    }
}

/// The numbers of an element, with an image's named after its channels.
pub fn named_columns(layout: &Layout) -> Vec<Column> {
    let mut columns = layout.elem.columns();
    let lanes = layout.image.map_or("", |format| format.order.lanes());
    for (column, lane) in columns.iter_mut().zip(lanes.chars()) {
        column.name = lane.into();
    }
    columns
}

/// The width, height and depth, and the elements to a pixel.
fn geometry(layout: &Layout, row_length: usize) -> ([usize; 3], usize) {
    let is_buffer = layout.image.is_none();
    match layout.shape[..] {
        [len] if is_buffer => {
            let width = row_length.clamp(1, len);
            ([width, len.div_ceil(width), 1], 1)
        }
        [height, width, channels @ (3 | 4)] if is_buffer && layout.elem.columns().len() == 1 => {
            ([width, height, 1], channels)
        }
        _ => (layout.extent(), 1),
    }
}

fn colour_columns(scalar: Scalar, count: usize) -> Vec<Column> {
    let names = ["r", "g", "b", "a"].into_iter().take(count).enumerate();
    names
        .map(|(at, name)| Column {
            name: name.into(),
            offset: at * scalar.size(),
            scalar,
        })
        .collect()
}

fn pixel_columns(layout: &Layout, channels: Channels, elements_per_pixel: usize) -> Vec<Column> {
    let columns = named_columns(layout);
    if channels == Channels::Packed && layout.elem.size() == 4 {
        return colour_columns(Scalar::U8, 4);
    }
    if elements_per_pixel > 1 {
        return colour_columns(columns[0].scalar, elements_per_pixel);
    }
    columns
}

fn drawn_columns(layout: &Layout, channels: Channels, columns: &[Column]) -> Vec<Option<Column>> {
    let named = |names: &[&str]| {
        columns
            .iter()
            .find(|column| names.contains(&column.name.as_str()))
            .cloned()
    };
    match channels {
        Channels::One(at) if at < columns.len() => vec![Some(columns[at].clone())],
        _ if (2..=4).contains(&columns.len()) && layout.elem.vector().is_some() => {
            vec![
                named(&["r", "x"]),
                named(&["g", "y"]),
                named(&["b", "z"]),
                named(&["a"]),
            ]
        }
        _ => vec![Some(columns[0].clone())],
    }
}

impl Raster {
    /// Data of one axis is wrapped into rows of `row_length`.
    pub fn of(layout: &Layout, channels: Channels, row_length: usize) -> Self {
        let ([width, height, depth], elements_per_pixel) = geometry(layout, row_length);
        let columns = pixel_columns(layout, channels, elements_per_pixel);
        Self {
            width,
            height,
            depth,
            pixel_bytes: elements_per_pixel * layout.elem.size(),
            drawn: drawn_columns(layout, channels, &columns),
            columns,
            elements_per_pixel,
            elements: layout.len(),
        }
    }

    pub fn is_colour_mapped(&self) -> bool {
        self.drawn.len() == 1
    }

    pub fn centre(&self) -> [f64; 2] {
        [self.width, self.height].map(|size| size as f64 / 2.0)
    }

    pub fn pixel_containing(&self, [x, y]: [f64; 2]) -> Option<[usize; 2]> {
        let is_inside =
            (0.0..self.width as f64).contains(&x) && (0.0..self.height as f64).contains(&y);
        is_inside.then_some([x as usize, y as usize])
    }

    /// The first element of a pixel.
    pub fn element_at(&self, slice: usize, [x, y]: [usize; 2]) -> usize {
        ((slice * self.height + y) * self.width + x) * self.elements_per_pixel
    }

    /// As the table names its elements, but without an axis of channels.
    pub fn name_pixel(&self, layout: &Layout, slice: usize, [x, y]: [usize; 2]) -> String {
        match self.elements_per_pixel {
            1 => element_name(layout, self.element_at(slice, [x, y])),
            _ => format!("[{y}, {x}]"),
        }
    }

    /// An element's slice, and its pixel there.
    pub fn position_of(&self, element: usize) -> (usize, [usize; 2]) {
        let pixel = element / self.elements_per_pixel;
        let row = pixel / self.width;
        (row / self.height, [pixel % self.width, row % self.height])
    }

    /// The element's columns whose range sets black and white.
    pub fn ranged_columns(&self, layout: &Layout) -> Vec<usize> {
        let is_drawn = |column: &Column| {
            let mut colours = self.drawn.iter().take(3).flatten();
            self.elements_per_pixel > 1 || colours.any(|drawn| drawn.offset == column.offset)
        };
        let columns = layout.elem.columns();
        (0..columns.len())
            .filter(|&at| is_drawn(&columns[at]))
            .collect()
    }

    /// The elements of every `step`th pixel of a box in a slice.
    pub fn region(
        &self,
        slice: usize,
        [left, top]: [usize; 2],
        [right, bottom]: [usize; 2],
        step: usize,
    ) -> Region {
        let first = self.element_at(slice, [left, top]);
        // A region has one step along a row, so it cannot skip pixels that are several elements.
        let step_across = if self.elements_per_pixel > 1 { 1 } else { step };
        let region = Region {
            first,
            columns: (right - left).div_ceil(step_across) * self.elements_per_pixel,
            rows: (bottom - top).div_ceil(step),
            step: step_across,
            row_step: step * self.width * self.elements_per_pixel,
        };
        // The last row of wrapped data may be short.
        if region.end() <= self.elements {
            region
        } else if region.is_contiguous() {
            Region::run(
                first.min(self.elements),
                self.elements.saturating_sub(first),
            )
        } else {
            Region {
                rows: region.rows - 1,
                ..region
            }
        }
    }

    pub fn placement(&self, region: &Region) -> Placement {
        let (slice, origin) = self.position_of(region.first);
        let count = region.len() / self.elements_per_pixel;
        if region.is_contiguous() && count >= self.width {
            let size = [self.width, count.div_ceil(self.width)];
            return Placement {
                origin,
                slice,
                step: [1, 1],
                size,
                count,
            };
        }
        let rows_apart = region.row_step / (self.width * self.elements_per_pixel);
        Placement {
            origin,
            slice,
            step: [region.step, rows_apart.max(1)],
            size: [region.columns / self.elements_per_pixel, region.rows],
            count,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    proptest! {
        #![proptest_config(crate::testing::seeded(1024))]

        #[test]
        fn each_fetched_pixel_is_placed_where_it_came_from(
            shape in prop::collection::vec(1..9usize, 1..4),
            row_length in 1..6usize,
            corner: [usize; 3],
            reach: [usize; 2],
            step in 1..4usize,
        ) {
            let layout = Layout::new(Scalar::F32.into(), shape, None).unwrap();
            let raster = Raster::of(&layout, Channels::All, row_length);
            let left = corner[0] % raster.width;
            let top = corner[1] % raster.height;
            let right = left + 1 + reach[0] % (raster.width - left);
            let bottom = top + 1 + reach[1] % (raster.height - top);
            let slice = corner[2] % raster.depth;
            let region = raster.region(slice, [left, top], [right, bottom], step);
            prop_assert!(region.len() == 0 || region.end() <= layout.len());

            let placement = raster.placement(&region);
            for index in 0..placement.count {
                let element = index * raster.elements_per_pixel;
                let fetched = region.first
                    + element / region.columns * region.row_step
                    + element % region.columns * region.step;
                let [x, y] = placement.position(index);
                let placed = (placement.slice * raster.height + y) * raster.width + x;
                prop_assert_eq!(fetched / raster.elements_per_pixel, placed);
            }
        }
    }
}
