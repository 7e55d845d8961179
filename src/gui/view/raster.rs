//! How a resource's elements make a picture.

use crate::model::{Column, Layout, Region, Scalar};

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
    /// Elements to a pixel: 3 or 4 where a last axis holds the channels.
    pub group: usize,
    pub pixel_bytes: usize,
    pub pixels: usize,
    /// Every number of a pixel.
    pub columns: Vec<Column>,
    /// What is drawn as red, green, blue and alpha; or one number, for a colour map.
    pub drawn: Vec<Option<Column>>,
}

impl Raster {
    /// Data of one axis is wrapped into rows of `wrap`.
    pub fn of(layout: &Layout, channels: Channels, wrap: usize) -> Self {
        let (mut columns, size) = (layout.elem.columns(), layout.elem.size());
        let ([width, height, depth], group) = match layout.shape[..] {
            [len] if layout.image.is_none() => {
                ([wrap.clamp(1, len), len.div_ceil(wrap.clamp(1, len)), 1], 1)
            }
            [height, width, lanes @ (3 | 4)] if layout.image.is_none() && columns.len() == 1 => {
                ([width, height, 1], lanes)
            }
            _ => (layout.extent(), 1),
        };
        let rgba = |scalar: Scalar, count: usize| {
            (0..count)
                .map(|at| Column {
                    name: "rgba"[at..=at].into(),
                    offset: at * scalar.size(),
                    scalar,
                })
                .collect::<Vec<_>>()
        };
        match layout.image {
            _ if channels == Channels::Packed && size == 4 => columns = rgba(Scalar::U8, 4),
            _ if group > 1 => columns = rgba(columns[0].scalar, group),
            Some(format) => {
                for (column, lane) in columns.iter_mut().zip(format.order.lanes().chars()) {
                    column.name = lane.into();
                }
            }
            None => {}
        }
        let named = |names: [&str; 2]| {
            columns
                .iter()
                .find(|column| names.contains(&column.name.as_str()))
                .cloned()
        };
        let drawn = match channels {
            Channels::One(at) if at < columns.len() => vec![Some(columns[at].clone())],
            _ if (2..=4).contains(&columns.len()) && layout.elem.vector().is_some() => {
                [["r", "x"], ["g", "y"], ["b", "z"], ["a", ""]]
                    .map(named)
                    .into()
            }
            _ => vec![Some(columns[0].clone())],
        };
        Self {
            width,
            height,
            depth,
            group,
            pixel_bytes: group * size,
            pixels: layout.len() / group,
            columns,
            drawn,
        }
    }

    /// The element's columns whose range sets black and white.
    pub fn ranged_columns(&self, layout: &Layout) -> Vec<usize> {
        let is_drawn = |column: &Column| {
            self.group > 1
                || self
                    .drawn
                    .iter()
                    .take(3)
                    .flatten()
                    .any(|drawn| drawn.offset == column.offset)
        };
        layout
            .elem
            .columns()
            .iter()
            .enumerate()
            .filter(|(_, column)| is_drawn(column))
            .map(|(at, _)| at)
            .collect()
    }

    /// The elements of every `step`th pixel of a box of slice `z`.
    pub fn region(
        &self,
        z: usize,
        [left, top]: [usize; 2],
        [right, bottom]: [usize; 2],
        step: usize,
    ) -> Region {
        let (first, row) = (
            ((z * self.height + top) * self.width + left) * self.group,
            self.width * self.group,
        );
        // A region has one step, so the elements of a pixel cannot be kept together while pixels are skipped.
        let across = if self.group > 1 { 1 } else { step };
        let mut region = Region {
            first,
            columns: (right - left).div_ceil(across) * self.group,
            rows: (bottom - top).div_ceil(step),
            step: across,
            row_step: step * row,
        };
        let len = self.pixels * self.group;
        if region.end() > len && region.is_contiguous() {
            region = Region::run(first.min(len), len.saturating_sub(first));
        } else if region.end() > len {
            region.rows -= 1;
        }
        region
    }

    /// Where a region's first pixel is, and its steps and size in pixels.
    pub fn placement(&self, region: &Region) -> Placement {
        let (first, is_run) = (
            region.first / self.group,
            region.is_contiguous() && region.len() / self.group >= self.width,
        );
        let size = if is_run {
            [self.width, (region.len() / self.group).div_ceil(self.width)]
        } else {
            [region.columns / self.group, region.rows]
        };
        let step = if is_run {
            [1, 1]
        } else {
            [
                region.step,
                (region.row_step / (self.width * self.group)).max(1),
            ]
        };
        Placement {
            origin: [first % self.width, first / self.width % self.height],
            z: first / (self.width * self.height),
            step,
            size,
            count: region.len() / self.group,
        }
    }
}

pub struct Placement {
    pub origin: [usize; 2],
    pub z: usize,
    pub step: [usize; 2],
    pub size: [usize; 2],
    pub count: usize,
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    proptest! {
        #![proptest_config(crate::testing::seeded(1024))]

        #[test]
        fn each_fetched_pixel_is_placed_where_it_came_from(shape in prop::collection::vec(1..9usize, 1..4), wrap in 1..6usize, corner: [usize; 3], reach: [usize; 2], step in 1..4usize) {
            let layout = Layout::new(Scalar::F32.into(), shape, None).unwrap();
            let raster = Raster::of(&layout, Channels::All, wrap);
            let (left, top, z) = (corner[0] % raster.width, corner[1] % raster.height, corner[2] % raster.depth);
            let end = [left + 1 + reach[0] % (raster.width - left), top + 1 + reach[1] % (raster.height - top)];
            let region = raster.region(z, [left, top], end, step);
            prop_assert!(region.len() == 0 || region.end() <= layout.len());
            let placed = raster.placement(&region);
            for at in 0..placed.count {
                let element = at * raster.group;
                let fetched = region.first + element / region.columns * region.row_step + element % region.columns * region.step;
                let [x, y] = [placed.origin[0] + at % placed.size[0] * placed.step[0], placed.origin[1] + at / placed.size[0] * placed.step[1]];
                prop_assert_eq!(fetched / raster.group, (placed.z * raster.height + y) * raster.width + x);
            }
        }
    }
}
