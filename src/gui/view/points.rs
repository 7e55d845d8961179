//! Data as points in 2-D or 3-D.

use super::eye::Eye;
use super::gpu::{Canvas, Renderer, Uniforms};
use super::tone::Tone;
use crate::engine::Ask;
use crate::gui::theme::palette;
use crate::gui::widgets::{empty, named};
use crate::model::{Column, Region, units};
use eframe::egui::{self, Key, Sense, Ui, Vec2, vec2};

/// Of more points than fit in this, a sample is drawn.
const MOST_BYTES: usize = 64 << 20;
const MOST_REMOTE_BYTES: usize = 4 << 20;

pub struct PointsView {
    /// Yaw and pitch.
    turn: Vec2,
    zoom: f32,
    shift: Vec2,
    /// The middle and half the extent of the values, as they were when last fitted.
    bounds: Option<(f32, f32)>,
}

impl Default for PointsView {
    fn default() -> Self {
        Self {
            turn: vec2(0.5, 0.6),
            zoom: 1.0,
            shift: Vec2::ZERO,
            bounds: None,
        }
    }
}

impl PointsView {
    pub(super) fn show(
        &mut self,
        ui: &mut Ui,
        eye: &mut Eye<'_>,
        gpu: Option<(&Renderer, &mut Canvas)>,
    ) {
        let (mut columns, size) = (eye.layout.elem.columns(), eye.layout.elem.size());
        let group = match eye.layout.shape[..] {
            [_, .., lanes @ 2..=4] if columns.len() == 1 => lanes,
            _ => 1,
        };
        let ranged = (0..columns.len().min(3)).collect();
        if group > 1 {
            columns = (0..group)
                .map(|at| Column {
                    offset: at * size,
                    ..columns[0].clone()
                })
                .collect();
        } else if columns.len() == 1 {
            return empty(
                ui,
                "Points need two or three numbers in each element, or in the last axis.",
            );
        }
        let (total, is_flat) = (eye.layout.len() / group, columns.len() == 2);
        let every = (total * group * size).div_ceil(if eye.is_remote {
            MOST_REMOTE_BYTES
        } else {
            MOST_BYTES
        });
        let count = total.div_ceil(every);
        let region = if group == 1 {
            Region {
                step: every,
                ..Region::run(0, count)
            }
        } else {
            Region {
                first: 0,
                columns: group,
                rows: count,
                step: 1,
                row_step: every * group,
            }
        };
        ui.horizontal(|ui| {
            if ui.button("Fit").clicked() {
                *self = Self::default();
            }
            let part = if every > 1 {
                format!(", one in {every} drawn")
            } else {
                String::new()
            };
            ui.weak(format!(
                "{}{part}; drag to {}",
                units::count(total, "point"),
                if is_flat { "pan" } else { "turn" }
            ));
        });
        if self.bounds.is_none() {
            let range = eye
                .summary(ranged)
                .and_then(|(summary, _)| summary.range)
                .map(|(low, high)| (low.to_f64() as f32, high.to_f64() as f32));
            self.bounds = range.map(|(low, high)| {
                (
                    (low + high) / 2.0,
                    ((high - low) / 2.0).max(f32::MIN_POSITIVE.sqrt()),
                )
            });
        }
        let (rect, response) = ui.allocate_exact_size(
            ui.available_size().max(vec2(1.0, 1.0)),
            Sense::click_and_drag(),
        );
        let key = |key| {
            f32::from(u8::from(
                response.has_focus() && ui.input(|input| input.key_pressed(key)),
            ))
        };
        let moved = response.drag_delta()
            + 20.0
                * vec2(
                    key(Key::ArrowRight) - key(Key::ArrowLeft),
                    key(Key::ArrowDown) - key(Key::ArrowUp),
                );
        if is_flat || response.dragged_by(egui::PointerButton::Secondary) {
            self.shift += moved
        } else {
            self.turn += moved / 120.0
        }
        let scroll = if response.hovered() {
            ui.input(|input| input.smooth_scroll_delta.y)
        } else {
            0.0
        };
        self.zoom = (self.zoom * (scroll / 200.0 + 0.2 * (key(Key::Plus) - key(Key::Minus))).exp())
            .clamp(1e-3, 1e5);
        ui.memory_mut(|memory| {
            memory.set_focus_lock_filter(
                response.id,
                egui::EventFilter {
                    horizontal_arrows: true,
                    vertical_arrows: true,
                    ..Default::default()
                },
            )
        });
        named(response, "Point cloud");
        ui.painter().rect_filled(rect, 0, palette(ui).well);
        let (Some(answer), Some((renderer, canvas)), Some((middle, reach))) =
            (eye.picture(region), gpu, self.bounds)
        else {
            return;
        };
        let ((sin_yaw, cos_yaw), (sin_pitch, cos_pitch)) = if is_flat {
            ((0.0, 1.0), (0.0, 1.0))
        } else {
            (self.turn.x.sin_cos(), self.turn.y.sin_cos())
        };
        let scale = Vec2::splat(0.85 * self.zoom * rect.size().min_elem()) / rect.size();
        let axes = [
            [cos_yaw, sin_yaw * sin_pitch, -sin_yaw * cos_pitch],
            [0.0, cos_pitch, sin_pitch],
            [sin_yaw, -cos_yaw * sin_pitch, cos_yaw * cos_pitch],
        ];
        let [x, y, z] =
            axes.map(|[x, y, z]| [x * scale.x / reach, y * scale.y / reach, z / reach, 0.0]);
        let shift = [
            2.0 * self.shift.x / rect.width(),
            -2.0 * self.shift.y / rect.height(),
            0.0,
            1.0,
        ];
        let offset = std::array::from_fn(|at| {
            shift[at] - middle * (x[at] + y[at] + if is_flat { 0.0 } else { z[at] })
        });
        let drawn: Vec<_> = columns.into_iter().take(3).map(Some).collect();
        let uniforms = Uniforms::new(
            &drawn,
            group * size,
            count,
            &Tone {
                map: 1,
                ..Tone::default()
            },
        );
        let (radius, dim) = if count > 50_000 {
            (1.0, 0.5)
        } else {
            (2.0, 0.9)
        };
        if answer.query.ask == Ask::Picture(region) {
            ui.painter().add(canvas.draw(
                renderer,
                answer,
                rect,
                Uniforms {
                    span: rect.size().into(),
                    radius,
                    dim,
                    clip_from_point: [x, y, z, offset],
                    ..uniforms
                },
                Some(count as u32),
            ));
        }
    }
}
