//! A resource as a tiny picture, made from a sample of its elements.

use crate::model::{Column, Layout, Region, Result};
use serde::{Deserialize, Serialize};

const MOST_WIDTH: usize = 48;
const MOST_HEIGHT: usize = 36;
const NOT_FINITE: [u8; 4] = [255, 0, 255, 255];
const BAR: [u8; 4] = [120, 160, 215, 255];

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Thumbnail {
    pub size: [usize; 2],
    #[serde(with = "serde_bytes")]
    pub rgba: Vec<u8>,
}

/// The lowest and the highest of the finite values, and 0.
fn range_with_zero(values: &[f64]) -> (f64, f64) {
    let finite = values.iter().filter(|value| value.is_finite());
    finite.fold((0.0, 0.0), |(low, high), &value| {
        (value.min(low), value.max(high))
    })
}

fn share(value: f64, (low, high): (f64, f64)) -> f64 {
    ((value - low) / (high - low).max(f64::MIN_POSITIVE)).clamp(0.0, 1.0)
}

fn numbers(bytes: &[u8], layout: &Layout, columns: &[Column]) -> Vec<f64> {
    let mut numbers = Vec::new();
    for element in bytes.chunks_exact(layout.elem.size()) {
        let read = |column: &Column| column.scalar.read(&element[column.offset..]).to_f64();
        numbers.extend(columns.iter().map(read));
    }
    numbers
}

/// Red, green and blue, or else the element's first number.
fn drawn_columns(layout: &Layout) -> Vec<Column> {
    let columns = layout.elem.columns();
    let lanes = match (layout.image, layout.elem.vector()) {
        (Some(format), _) => format.order.lanes(),
        (None, Some((_, 3 | 4))) => "rgb",
        _ => "",
    };
    let colours = "rgb"
        .chars()
        .map(|lane| columns.get(lanes.find(lane)?).cloned());
    let first = || columns.iter().take(1).cloned().collect();
    colours.collect::<Option<_>>().unwrap_or_else(first)
}

/// An even grid over the middle slice. Of a last axis that holds channels, it has the first.
fn grid(layout: &Layout) -> Region {
    let ([width, height, depth], stride) = match layout.shape[..] {
        [height, width, channels @ (3 | 4)] if layout.image.is_none() => {
            ([width, height, 1], channels)
        }
        _ => (layout.extent(), 1),
    };
    let step = width.div_ceil(MOST_WIDTH).max(height.div_ceil(MOST_HEIGHT));
    Region {
        first: depth / 2 * height * width,
        columns: width.div_ceil(step),
        rows: height.div_ceil(step),
        step: step * stride,
        row_step: step * width * stride,
    }
}

impl Thumbnail {
    pub fn of(layout: &Layout, read: impl FnOnce(Region) -> Result<Vec<u8>>) -> Result<Self> {
        let mut columns = drawn_columns(layout);
        if layout.shape.len() > 1 {
            let region = grid(layout);
            let values = numbers(&read(region)?, layout, &columns);
            let range = match columns.len() {
                3 => (0.0, layout.white()),
                _ => range_with_zero(&values),
            };
            let pixels = values.chunks(columns.len().max(1));
            return Ok(Self {
                size: [region.columns, region.rows],
                rgba: pixels.flat_map(|pixel| colour(pixel, range)).collect(),
            });
        }
        columns.truncate(1);
        let step = layout.len().div_ceil(MOST_WIDTH);
        // A row for each element, so that what lies between them is not read.
        let region = Region {
            rows: layout.len().div_ceil(step),
            row_step: step,
            ..Region::run(0, 1)
        };
        Ok(Self::bars(&numbers(&read(region)?, layout, &columns)))
    }

    fn bars(values: &[f64]) -> Self {
        let range = range_with_zero(values);
        let mut rgba = Vec::new();
        for level in (0..MOST_HEIGHT).rev() {
            for x in 0..MOST_WIDTH {
                rgba.extend(match values.get(x * values.len() / MOST_WIDTH) {
                    Some(value) if !value.is_finite() => NOT_FINITE,
                    Some(&value) if share(value, range) * MOST_HEIGHT as f64 >= level as f64 => BAR,
                    _ => [0; 4],
                });
            }
        }
        Self {
            size: [MOST_WIDTH, MOST_HEIGHT],
            rgba,
        }
    }
}

fn colour(pixel: &[f64], range: (f64, f64)) -> [u8; 4] {
    if !pixel.iter().all(|value| value.is_finite()) {
        return NOT_FINITE;
    }
    let byte = |lane: usize| (255.0 * share(pixel[lane % pixel.len()], range)).round() as u8;
    [byte(0), byte(1), byte(2), 255]
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Scalar;
    use proptest::prelude::*;

    proptest! {
        #![proptest_config(crate::testing::seeded(256))]

        #[test]
        fn any_shape_is_sampled_within_itself(shape in prop::collection::vec(1..200usize, 1..4)) {
            let layout = Layout::new(Scalar::U8.into(), shape, None).unwrap();
            let thumbnail = Thumbnail::of(&layout, |region| {
                assert!(region.end() <= layout.len());
                Ok(vec![7; region.len()])
            }).unwrap();
            let [width, height] = thumbnail.size;
            prop_assert!(width <= MOST_WIDTH && height <= MOST_HEIGHT);
            prop_assert_eq!(thumbnail.rgba.len(), 4 * width * height);
        }
    }
}
