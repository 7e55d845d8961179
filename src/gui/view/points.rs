//! Data as points in 2-D or 3-D.

use super::feed::DataFeed;
use super::gpu::{Canvas, Geometry, Uniforms};
use super::input::{arrow_direction, keep_arrow_keys, key_direction, wheel_delta};
use super::tone::{ColourMap, ToneMapping, range_of};
use crate::gui::theme::palette;
use crate::gui::widgets::{named, placeholder};
use crate::model::{Column, Layout, Region, units};
use eframe::egui::{Key, PointerButton, Rect, Response, Sense, Ui, Vec2, vec2};

/// Of more points than fit in this, a sample is drawn.
const MOST_BYTES: usize = 64 << 20;
const MOST_REMOTE_BYTES: usize = 4 << 20;
/// Above this many, points are small and faint.
const DENSE_COUNT: usize = 50_000;

/// How a resource's elements make points.
struct PointCloud {
    /// Of x, y and perhaps z, within a point.
    coordinates: Vec<Column>,
    /// More than 1 where a last axis holds the coordinates.
    elements_per_point: usize,
    point_bytes: usize,
    total: usize,
    /// One point in this many is drawn.
    sampling: usize,
}

impl PointCloud {
    fn of(layout: &Layout, most_bytes: usize) -> Option<Self> {
        let columns = layout.elem.columns();
        let size = layout.elem.size();
        let (mut coordinates, elements_per_point) = match (&columns[..], &layout.shape[..]) {
            ([only], &[_, .., axes @ 2..=4]) => {
                let coordinate = |axis| Column {
                    offset: axis * size,
                    ..only.clone()
                };
                ((0..axes).map(coordinate).collect(), axes)
            }
            ([_], _) => return None,
            _ => (columns.clone(), 1),
        };
        coordinates.truncate(3);
        Some(Self {
            coordinates,
            elements_per_point,
            point_bytes: elements_per_point * size,
            total: layout.len() / elements_per_point,
            sampling: (layout.len() * size).div_ceil(most_bytes),
        })
    }

    fn is_flat(&self) -> bool {
        self.coordinates.len() == 2
    }

    fn drawn_count(&self) -> usize {
        self.total.div_ceil(self.sampling)
    }

    fn region(&self) -> Region {
        if self.elements_per_point == 1 {
            return Region {
                step: self.sampling,
                ..Region::run(0, self.drawn_count())
            };
        }
        Region {
            first: 0,
            columns: self.elements_per_point,
            rows: self.drawn_count(),
            step: 1,
            row_step: self.sampling * self.elements_per_point,
        }
    }

    fn description(&self) -> String {
        let mut text = units::count(self.total, "point");
        if self.sampling > 1 {
            text += &format!(", one in {} drawn", self.sampling);
        }
        text + if self.is_flat() {
            "; drag to pan"
        } else {
            "; drag to turn"
        }
    }
}

/// The range of the coordinates, as it was when the view was last fitted.
#[derive(Clone, Copy)]
struct CloudBounds {
    middle: f32,
    radius: f32,
}

impl CloudBounds {
    fn measure(feed: &mut DataFeed<'_>) -> Option<Self> {
        let columns = feed.layout.elem.columns().len().min(3);
        let (summary, _) = feed.summary((0..columns).collect())?;
        let (low, high) = range_of(summary)?;
        Some(Self {
            middle: ((low + high) / 2.0) as f32,
            radius: (((high - low) / 2.0) as f32).max(f32::MIN_POSITIVE.sqrt()),
        })
    }
}

pub struct PointsView {
    /// Yaw and pitch, in radians.
    rotation: Vec2,
    zoom: f32,
    pan: Vec2,
    bounds: Option<CloudBounds>,
}

impl Default for PointsView {
    fn default() -> Self {
        Self {
            rotation: vec2(0.5, 0.6),
            zoom: 1.0,
            pan: Vec2::ZERO,
            bounds: None,
        }
    }
}

impl PointsView {
    pub fn show(&mut self, ui: &mut Ui, feed: &mut DataFeed<'_>, canvas: Option<&mut Canvas>) {
        let most_bytes = if feed.is_remote {
            MOST_REMOTE_BYTES
        } else {
            MOST_BYTES
        };
        let Some(cloud) = PointCloud::of(&feed.layout, most_bytes) else {
            return placeholder(
                ui,
                "Points need two or three numbers in each element, or in the last axis.",
            );
        };
        ui.horizontal(|ui| {
            if ui.button("Fit").clicked() {
                *self = Self::default();
            }
            ui.weak(cloud.description());
        });
        self.bounds = self.bounds.or_else(|| CloudBounds::measure(feed));

        let size = ui.available_size().max(vec2(1.0, 1.0));
        let response = named(
            ui.allocate_response(size, Sense::click_and_drag()),
            "Point cloud",
        );
        self.take_input(&response, cloud.is_flat());
        ui.painter().rect_filled(response.rect, 0, palette(ui).well);
        if let Some((region, answer)) = feed.picture(cloud.region())
            && region == cloud.region()
            && let Some(canvas) = canvas
            && let Some(bounds) = self.bounds
        {
            let uniforms = self.uniforms(&cloud, bounds, response.rect);
            let geometry = Geometry::Points(cloud.drawn_count() as u32);
            ui.painter()
                .add(canvas.draw(answer, response.rect, uniforms, geometry));
        }
    }

    fn take_input(&mut self, response: &Response, is_flat: bool) {
        keep_arrow_keys(response);
        let moved = response.drag_delta() + 20.0 * arrow_direction(response);
        if is_flat || response.dragged_by(PointerButton::Secondary) {
            self.pan += moved;
        } else {
            self.rotation += moved / 120.0;
        }
        let keys = f32::from(key_direction(response, Key::Minus, Key::Plus));
        let factor = (wheel_delta(response) / 200.0 + 0.2 * keys).exp();
        self.zoom = (self.zoom * factor).clamp(1e-3, 1e5);
    }

    fn uniforms(&self, cloud: &PointCloud, bounds: CloudBounds, rect: Rect) -> Uniforms {
        let drawn: Vec<_> = cloud.coordinates.iter().cloned().map(Some).collect();
        let tone = ToneMapping {
            map: ColourMap::Viridis,
            ..ToneMapping::default()
        };
        let is_dense = cloud.drawn_count() > DENSE_COUNT;
        Uniforms {
            span: rect.size().into(),
            radius: if is_dense { 1.0 } else { 2.0 },
            dim: if is_dense { 0.5 } else { 0.9 },
            clip_from_point: self.clip_from_point(cloud.is_flat(), bounds, rect),
            ..Uniforms::new(&drawn, cloud.point_bytes, cloud.drawn_count(), &tone)
        }
    }

    /// By columns.
    fn clip_from_point(&self, is_flat: bool, bounds: CloudBounds, rect: Rect) -> [[f32; 4]; 4] {
        let rotation = if is_flat { Vec2::ZERO } else { self.rotation };
        let (sin_yaw, cos_yaw) = rotation.x.sin_cos();
        let (sin_pitch, cos_pitch) = rotation.y.sin_cos();
        let axes = [
            [cos_yaw, sin_yaw * sin_pitch, -sin_yaw * cos_pitch],
            [0.0, cos_pitch, sin_pitch],
            [sin_yaw, -cos_yaw * sin_pitch, cos_yaw * cos_pitch],
        ];
        let scale = Vec2::splat(0.85 * self.zoom * rect.size().min_elem()) / rect.size();
        let [x, y, z] = axes
            .map(|[x, y, z]| [x * scale.x, y * scale.y, z, 0.0].map(|part| part / bounds.radius));

        let pan = [
            2.0 * self.pan.x / rect.width(),
            -2.0 * self.pan.y / rect.height(),
            0.0,
            1.0,
        ];
        let middle_z = if is_flat { 0.0 } else { bounds.middle };
        let translation = std::array::from_fn(|row| {
            pan[row] - bounds.middle * (x[row] + y[row]) - middle_z * z[row]
        });
        [x, y, z, translation]
    }
}
