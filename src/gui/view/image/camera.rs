//! Zooming and panning a picture, and which of its pixels that puts on the screen.

use crate::engine::DataSource;
use crate::gui::view::feed::DataFeed;
use crate::gui::view::input::{Gesture, arrow_direction, is_pressed, key_direction, wheel_delta};
use crate::gui::view::raster::Raster;
use crate::gui::view::viewpoint::Camera;
use crate::model::Region;
use crate::protocol::Mouse;
use eframe::egui::{Key, Pos2, Rect, Response, Vec2};

/// A slice up to this size is fetched whole, so that panning needs no fetch.
const WHOLE_BYTES: usize = 36 << 20;
const WHOLE_REMOTE_BYTES: usize = 1 << 20;
/// wgpu promises storage bindings of 128 MiB, and no more.
const MOST_BOUND_BYTES: usize = 108 << 20;
const POINTS_PER_NOTCH: f64 = 40.0;
const POINTS_PER_ARROW: f32 = 40.0;

/// What the project takes for itself, which then does not move the picture.
#[derive(Clone, Copy)]
pub struct MouseUse {
    pub left_button: bool,
    pub wheel: bool,
}

impl MouseUse {
    fn takes_drag(self, response: &Response) -> bool {
        let is_down = response.ctx.input(|input| input.pointer.primary_down());
        self.left_button && is_down && response.is_pointer_button_down_on()
    }

    pub fn asks_to_fit(self, response: &Response) -> bool {
        response.double_clicked() && !self.left_button || is_pressed(response, Key::Num0)
    }
}

impl Camera {
    pub fn fitting(raster: &Raster, rect: Rect) -> Self {
        let zoom_across = f64::from(rect.width()) / raster.width as f64;
        let zoom_down = f64::from(rect.height()) / raster.height as f64;
        Self {
            zoom: zoom_across.min(zoom_down),
            centre: raster.centre(),
        }
    }
}

/// Converts between the screen and a picture's pixels.
#[derive(Clone, Copy)]
pub struct Projection {
    pub rect: Rect,
    pub camera: Camera,
}

fn wheel_notches(response: &Response) -> f64 {
    f64::from(wheel_delta(response)) / POINTS_PER_NOTCH
}

impl Projection {
    pub fn pixel_at(&self, point: Pos2) -> [f64; 2] {
        let from_middle = point - self.rect.center();
        [0, 1]
            .map(|axis| self.camera.centre[axis] + f64::from(from_middle[axis]) / self.camera.zoom)
    }

    fn point_at(&self, pixel: [usize; 2]) -> Pos2 {
        let Camera { zoom, centre } = self.camera;
        let from_middle = [0, 1].map(|axis| ((pixel[axis] as f64 - centre[axis]) * zoom) as f32);
        self.rect.center() + Vec2::from(from_middle)
    }

    pub fn pixel_rect(&self, [x, y]: [usize; 2]) -> Rect {
        Rect::from_min_max(self.point_at([x, y]), self.point_at([x + 1, y + 1]))
    }

    /// The corners of the box of pixels in view, widened to multiples of `grain`.
    pub fn visible_box(&self, raster: &Raster, grain: usize) -> [[usize; 2]; 2] {
        let low = self.pixel_at(self.rect.min);
        let high = self.pixel_at(self.rect.max);
        let size = [raster.width, raster.height];
        let start = [0, 1].map(|axis| (low[axis] as usize).min(size[axis] - 1) / grain * grain);
        let end = [0, 1].map(|axis| {
            let end = (high[axis].ceil() as usize).min(size[axis]);
            end.next_multiple_of(grain)
                .clamp(start[axis] + 1, size[axis])
        });
        [start, end]
    }

    /// All of a small slice. Of a larger one, what is in view, at about the screen's resolution.
    pub fn region_to_fetch(&self, raster: &Raster, slice: usize, feed: &DataFeed<'_>) -> Region {
        let crosses_network = feed.is_remote && !matches!(feed.source, DataSource::Kept(_));
        let whole_bytes = if crosses_network {
            WHOLE_REMOTE_BYTES
        } else {
            WHOLE_BYTES
        };
        if raster.width * raster.height * raster.pixel_bytes <= whole_bytes {
            return raster.region(slice, [0, 0], [raster.width, raster.height], 1);
        }
        let in_view = |step| {
            let [start, end] = self.visible_box(raster, 64 * step);
            raster.region(slice, start, end, step)
        };
        let pixels_per_point = ((1.0 / self.camera.zoom) as usize).max(1);
        let mut step = 1 << pixels_per_point.ilog2();
        while in_view(step).len() * feed.layout.elem.size() > MOST_BOUND_BYTES && step < 1 << 24 {
            step *= 2;
        }
        in_view(step)
    }

    /// Notes what the pointer did for the project.
    pub fn record_gesture(
        &self,
        response: &Response,
        raster: &Raster,
        mouse_use: MouseUse,
        gesture: &mut Gesture,
    ) {
        let down = mouse_use.takes_drag(response);
        if let Some(pointer) = response.interact_pointer_pos().or(response.hover_pos()) {
            let [x, y] = self.pixel_at(pointer);
            gesture.mouse = Some(Mouse { x, y, down });
            let [middle_x, middle_y] = raster.centre();
            gesture.from_middle = [x - middle_x, y - middle_y];
        }
        if down {
            gesture.dragged_x = f64::from(response.drag_delta().x) / self.camera.zoom;
            gesture.dragged_y = f64::from(response.drag_delta().y) / self.camera.zoom;
        }
        if mouse_use.wheel {
            gesture.wheel_notches += wheel_notches(response);
        }
    }

    /// The camera after this frame's input, if that moved it.
    pub fn moved_camera(
        &self,
        response: &Response,
        mouse_use: MouseUse,
        raster: &Raster,
    ) -> Option<Camera> {
        let factor = zoom_factor(response, mouse_use);
        let mut pan = -POINTS_PER_ARROW * arrow_direction(response);
        if !mouse_use.takes_drag(response) {
            pan += response.drag_delta();
        }
        if factor == 1.0 && pan == Vec2::ZERO {
            return None;
        }
        let fit = Camera::fitting(raster, self.rect).zoom;
        let mut zoomed = *self;
        zoomed.camera.zoom = (self.camera.zoom * factor).clamp(fit.min(1.0) / 4.0, fit.max(400.0));
        // The pixel under the pointer stays under it.
        let pivot = response.hover_pos().unwrap_or(self.rect.center());
        let before = self.pixel_at(pivot);
        let after = zoomed.pixel_at(pivot + pan);
        let size = [raster.width as f64, raster.height as f64];
        let centre = [0, 1].map(|axis| {
            (self.camera.centre[axis] + before[axis] - after[axis]).clamp(0.0, size[axis])
        });
        Some(Camera {
            centre,
            ..zoomed.camera
        })
    }
}

fn zoom_factor(response: &Response, mouse_use: MouseUse) -> f64 {
    let mut steps = f64::from(key_direction(response, Key::Minus, Key::Plus));
    steps += f64::from(is_pressed(response, Key::Equals));
    if !mouse_use.wheel {
        steps += wheel_notches(response);
    }
    let pinch = if response.hovered() {
        response.ctx.input(|input| input.zoom_delta())
    } else {
        1.0
    };
    f64::from(pinch) * 1.25f64.powf(steps)
}
