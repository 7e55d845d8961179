//! OpenCL reads and writes images by boxes, and clpad by runs of pixels.

use crate::worker::cl::Part;

/// The boxes of an image that hold the pixels from `first` up to `end`, in order.
pub fn parts(
    [width, height, _]: [usize; 3],
    mut first: usize,
    end: usize,
) -> impl Iterator<Item = Part> {
    let slice = width * height;
    std::iter::from_fn(move || {
        let origin = [first % width, first / width % height, first / slice];
        let left = end - first;
        let size = match origin {
            [0, 0, _] if left >= slice => [width, height, left / slice],
            [0, y, _] if left >= width => [width, (left / width).min(height - y), 1],
            [x, ..] => [left.min(width - x), 1, 1],
        };
        first += pixels((origin, size));
        (left > 0).then_some((origin, size))
    })
}

pub fn pixels((_, size): Part) -> usize {
    size.iter().product()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    proptest! {
        #![proptest_config(crate::testing::seeded(256))]

        #[test]
        fn parts_cover_a_run_in_order(width in 1..5usize, height in 1..5usize, a in 0..60usize, b in 0..60usize) {
            let mut covered = Vec::new();
            for ([x, y, z], [w, h, d]) in super::parts([width, height, 60], a.min(b), a.max(b)) {
                prop_assert!(x + w <= width && y + h <= height);
                covered.extend((0..w * h * d).map(|at| ((z + at / (w * h)) * height + y + at / w % h) * width + x + at % w));
            }
            prop_assert_eq!(covered, (a.min(b)..a.max(b)).collect::<Vec<_>>());
        }
    }
}
