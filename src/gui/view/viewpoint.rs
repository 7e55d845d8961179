//! Where the user is looking. Data of one size share this, in both views and when switching between them.

use super::raster::Raster;
use std::collections::HashMap;

/// From this zoom on, a pixel's values are written in it.
pub const ZOOM_FOR_VALUES: f64 = 56.0;

#[derive(Clone, Copy, PartialEq)]
pub struct Camera {
    /// Points of the screen to a pixel of the picture.
    pub zoom: f64,
    /// The pixel in the middle of the view.
    pub centre: [f64; 2],
}

#[derive(Clone, Copy, Default, PartialEq)]
pub struct Viewpoint {
    /// `None` fits the picture.
    pub camera: Option<Camera>,
    pub slice: usize,
    /// A slice, and a pixel of it.
    pub selected: Option<(usize, [usize; 2])>,
}

impl Viewpoint {
    pub fn zoom_to(&mut self, element: usize, raster: &Raster) {
        let (slice, pixel) = raster.position_of(element);
        self.slice = slice;
        self.selected = Some((slice, pixel));
        self.camera = Some(Camera {
            zoom: ZOOM_FOR_VALUES * 1.25,
            centre: pixel.map(|at| at as f64 + 0.5),
        });
    }

    pub fn selected_in_slice(&self) -> Option<[usize; 2]> {
        let (slice, pixel) = self.selected?;
        (slice == self.slice).then_some(pixel)
    }
}

#[derive(Default)]
pub struct Viewpoints(HashMap<[usize; 3], Viewpoint>);

impl Viewpoints {
    pub fn of(&mut self, raster: &Raster) -> &mut Viewpoint {
        let size = [raster.width, raster.height, raster.depth];
        self.0.entry(size).or_default()
    }
}
