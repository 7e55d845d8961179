//! Data as a picture: zoom, pan, and the exact values.

use super::eye::{Eye, Need};
use super::gpu::{Canvas, Renderer, Uniforms};
use super::raster::{Channels, Raster};
use super::tone::Tone;
use super::{Gesture, summary_line};
use crate::engine::{Ask, Data, Source};
use crate::gui::theme::{OVER_DATA, palette};
use crate::gui::widgets::{combo, named};
use crate::model::{Column, Layout, Number, Region, units};
use crate::protocol::Mouse;
use eframe::egui::{self, Align2, FontId, Key, Pos2, Rect, Response, Sense, Ui, vec2};

/// A slice up to this size is fetched whole, so that panning needs no fetch. Of a larger one, only what is in view.
const WHOLE_BYTES: usize = 36 << 20;
const WHOLE_REMOTE_BYTES: usize = 1 << 20;
/// Points to a pixel, from which its values are written in it.
const ZOOM_FOR_VALUES: f64 = 56.0;

pub struct Input {
    /// Whether the project uses the left button and the wheel.
    pub takes_drag: bool,
    pub takes_wheel: bool,
    pub goal: Option<usize>,
    pub is_stale: bool,
    pub caption: Option<String>,
}

#[derive(Default)]
pub struct ImageView {
    pub tone: Tone,
    pub has_focus: bool,
    difference_tone: Tone,
    channels: Channels,
    /// Points to a pixel, and the pixel at the centre; `None` fits the picture.
    camera: Option<(f64, [f64; 2])>,
    z: usize,
    wrap: usize,
    marked: Option<[usize; 2]>,
}

/// Between the screen and a picture's pixels.
struct Lens {
    rect: Rect,
    zoom: f64,
    centre: [f64; 2],
}

impl Lens {
    fn pixel_at(&self, at: Pos2) -> [f64; 2] {
        [0, 1].map(|axis| {
            self.centre[axis] + f64::from(at[axis] - self.rect.center()[axis]) / self.zoom
        })
    }

    fn screen_at(&self, pixel: [usize; 2]) -> Pos2 {
        self.rect.center()
            + egui::Vec2::from(
                [0, 1].map(|axis| ((pixel[axis] as f64 - self.centre[axis]) * self.zoom) as f32),
            )
    }

    fn cell(&self, [x, y]: [usize; 2]) -> Rect {
        Rect::from_min_max(self.screen_at([x, y]), self.screen_at([x + 1, y + 1]))
    }

    /// The box of pixels in view, widened to multiples of `grain`.
    fn visible(&self, raster: &Raster, grain: usize) -> [[usize; 2]; 2] {
        let (low, high, size) = (
            self.pixel_at(self.rect.min),
            self.pixel_at(self.rect.max),
            [raster.width, raster.height],
        );
        let start = [0, 1].map(|axis| (low[axis] as usize).min(size[axis] - 1) / grain * grain);
        [
            start,
            [0, 1].map(|axis| {
                (high[axis].ceil() as usize)
                    .min(size[axis])
                    .next_multiple_of(grain)
                    .clamp(start[axis] + 1, size[axis])
            }),
        ]
    }

    /// What to fetch of slice `z`: all of a small one, and otherwise what is in view, at about the screen's resolution.
    fn region(&self, raster: &Raster, z: usize, eye: &Eye<'_>) -> Region {
        let is_on_device = !matches!(eye.source, Source::Kept(_));
        let whole_bytes = if eye.is_remote && is_on_device {
            WHOLE_REMOTE_BYTES
        } else {
            WHOLE_BYTES
        };
        if raster.width * raster.height * raster.pixel_bytes <= whole_bytes {
            return raster.region(z, [0, 0], [raster.width, raster.height], 1);
        }
        let in_view = |step| {
            let [start, end] = self.visible(raster, 64 * step);
            raster.region(z, start, end, step)
        };
        let mut step = (((1.0 / self.zoom) as usize + 1).next_power_of_two() / 2).max(1);
        // wgpu promises storage bindings of 128 MiB, and no more.
        while in_view(step).len() * eye.layout.elem.size() > 3 * WHOLE_BYTES && step < 1 << 24 {
            step *= 2;
        }
        in_view(step)
    }
}

impl ImageView {
    pub fn new(layout: &Layout, range: Option<(f64, f64)>) -> Self {
        let is_colour = layout
            .image
            .is_some_and(|format| format.channel.is_normalized())
            || layout.elem.vector().is_some_and(|(_, lanes)| lanes >= 3);
        let tone = Tone {
            range: range.unwrap_or((0.0, layout.white())),
            is_automatic: range.is_none() && !is_colour,
            ..Tone::default()
        };
        let difference_tone = Tone {
            range: (0.0, 1.0),
            is_automatic: true,
            map: 2,
            ..Tone::default()
        };
        Self {
            tone,
            difference_tone,
            wrap: layout.len().isqrt().next_power_of_two(),
            ..Self::default()
        }
    }

    /// Gives an element that the user asked to go to.
    pub(super) fn show(
        &mut self,
        ui: &mut Ui,
        eye: &mut Eye<'_>,
        gpu: Option<(&Renderer, &mut Canvas)>,
        input: Input,
        gesture: &mut Gesture,
    ) -> Option<usize> {
        let is_difference = matches!(eye.source, Source::Difference(_));
        let raster = Raster::of(
            &eye.layout,
            if is_difference {
                Channels::All
            } else {
                self.channels
            },
            self.wrap,
        );
        let ranged = raster.ranged_columns(&eye.layout);
        let summary = eye.summary(ranged.clone());
        let mut tone = if is_difference {
            &self.difference_tone
        } else {
            &self.tone
        }
        .clone();
        match summary {
            _ if self.channels == Channels::Packed && tone.is_automatic && !is_difference => {
                tone.range = (0.0, 255.0)
            }
            Some((summary, _)) => tone.follow(summary),
            None => {}
        }
        self.controls(ui, &eye.layout, &raster, &mut tone);
        if let Some(pixel) = input.goal.map(|index| index / raster.group) {
            let at = [pixel % raster.width, pixel / raster.width % raster.height];
            (self.camera, self.z, self.marked) = (
                Some((ZOOM_FOR_VALUES * 1.25, at.map(|at| at as f64 + 0.5))),
                pixel / (raster.width * raster.height),
                Some(at),
            );
        }
        self.z = self.z.min(raster.depth - 1);
        let (rect, response) = ui.allocate_exact_size(
            (ui.available_size() - vec2(0.0, 53.0)).max(vec2(1.0, 1.0)),
            Sense::click_and_drag(),
        );
        let lens = self.steer(
            ui,
            &named(response.clone(), "Picture"),
            &raster,
            &input,
            gesture,
        );
        let painter = ui.painter_at(rect);
        painter.rect_filled(rect, 0, palette(ui).well);
        if let Some((renderer, canvas)) = gpu
            && let Some(answer) = eye.picture(lens.region(&raster, self.z, eye))
            && let Ask::Picture(region) = &answer.query.ask
        {
            let (placed, corner) = (raster.placement(region), lens.pixel_at(rect.min));
            let origin = [0, 1].map(|axis| {
                ((corner[axis] - placed.origin[axis] as f64) / placed.step[axis] as f64) as f32
            });
            let span = [0, 1].map(|axis| {
                (f64::from(rect.size()[axis]) / lens.zoom / placed.step[axis] as f64) as f32
            });
            let uniforms = Uniforms {
                origin,
                span,
                size: placed.size.map(|size| size as u32),
                ..Uniforms::new(&raster.drawn, raster.pixel_bytes, placed.count, &tone)
            };
            let (dim, white) = (
                if input.is_stale { 0.45 } else { 1.0 },
                if self.channels == Channels::Packed {
                    255.0
                } else {
                    eye.layout.white() as f32
                },
            );
            painter.add(canvas.draw(
                renderer,
                answer,
                rect,
                Uniforms {
                    dim,
                    white,
                    ..uniforms
                },
                None,
            ));
        }
        if let Some(at) = self.marked {
            painter.rect_stroke(
                lens.cell(at),
                0,
                (2.0, palette(ui).warning),
                egui::StrokeKind::Outside,
            );
        }
        if let Some(caption) = &input.caption {
            tag(
                &painter,
                rect.left_top() + vec2(6.0, 6.0),
                Align2::LEFT_TOP,
                caption,
                13.0,
            );
        }
        if response.has_focus() {
            painter.rect_stroke(
                rect,
                0,
                (1.0, palette(ui).selection),
                egui::StrokeKind::Inside,
            );
        }
        let hovered = response
            .hover_pos()
            .map(|at| lens.pixel_at(at))
            .filter(|[x, y]| {
                (0.0..raster.width as f64).contains(x) && (0.0..raster.height as f64).contains(y)
            });
        let readout = self.values(
            &painter,
            eye,
            &raster,
            &lens,
            hovered.map(|at| at.map(|at| at as usize)).or(self.marked),
        );
        ui.horizontal(|ui| {
            if raster.drawn.iter().flatten().any(|column| tone.is_beyond_shader(column.scalar)) {
                ui.colored_label(palette(ui).warning, "Rough colours").on_hover_text(
                    "Colours are worked out in single precision, which cannot follow this range. The numbers are exact.",
                );
            }
            let about =
                format!("{} at {}%", eye.layout, units::rounded(100.0 * lens.zoom * f64::from(ui.pixels_per_point())));
            ui.add(
                egui::Label::new(
                    readout.map_or(egui::RichText::new(about).weak(), |text| egui::RichText::new(text).monospace()),
                )
                .truncate(),
            );
        });
        let legend = |ui: &mut Ui| {
            let (summary, counts) = summary?;
            if ui.available_width()
                > if summary.first_bad_elsewhere.is_some() {
                    680.0
                } else {
                    420.0
                }
            {
                tone.legend(ui, summary, counts, raster.drawn.len() == 1);
            }
            let all = eye.layout.elem.columns();
            if self.channels == Channels::All
                && eye.layout.image.is_none()
                && ranged.len() < all.len()
            {
                ui.weak(format!(
                    "{}:",
                    units::join(ranged.iter().map(|&at| &all[at].name), ", ")
                ));
            }
            summary_line(ui, summary)
        };
        let goal = ui.horizontal(legend).inner;
        *(if is_difference {
            &mut self.difference_tone
        } else {
            &mut self.tone
        }) = tone;
        goal
    }

    fn controls(&mut self, ui: &mut Ui, layout: &Layout, raster: &Raster, tone: &mut Tone) {
        ui.horizontal_wrapped(|ui| {
            if ui.selectable_label(self.camera.is_none(), "Fit").clicked() {
                self.camera = None;
            }
            if ui.selectable_label(false, "1:1").clicked() {
                self.camera = Some((
                    1.0 / f64::from(ui.pixels_per_point()),
                    self.camera.map_or(
                        [raster.width, raster.height].map(|size| size as f64 / 2.0),
                        |(_, centre)| centre,
                    ),
                ));
            }
            let singles = raster
                .columns
                .iter()
                .enumerate()
                .take(64)
                .filter(|_| raster.columns.len() > 1 && self.channels != Channels::Packed)
                .map(|(at, column)| (Channels::One(at), column.name.as_str()));
            let packed = matches!(
                layout.elem.vector(),
                Some((crate::model::Scalar::U32 | crate::model::Scalar::I32, 1))
            )
            .then_some((Channels::Packed, "Packed RGBA8"));
            let usual = match raster.columns.len() {
                1 => "Value",
                2..=4 if layout.elem.vector().is_some() => "All channels",
                _ => "The first",
            };
            let choices: Vec<_> = [(Channels::All, usual)]
                .into_iter()
                .chain(singles)
                .chain(packed)
                .collect();
            if choices.len() > 1 {
                let current = choices
                    .iter()
                    .find(|(choice, _)| *choice == self.channels)
                    .map_or("", |(_, name)| name);
                combo(ui, "Channels", current, 110.0, |ui| {
                    for (choice, name) in &choices {
                        ui.selectable_value(&mut self.channels, *choice, *name);
                    }
                });
            }
            let config = egui::containers::menu::MenuConfig::new()
                .close_behavior(egui::PopupCloseBehavior::CloseOnClickOutside);
            egui::containers::menu::MenuButton::new("Range and colours")
                .config(config)
                .ui(ui, |ui| tone.controls(ui, raster.drawn.len() == 1));
            if layout.shape.len() == 1 && layout.image.is_none() {
                named(
                    ui.add(
                        egui::DragValue::new(&mut self.wrap)
                            .range(1..=layout.len())
                            .prefix("rows of "),
                    ),
                    "Row length",
                );
            }
            if raster.depth > 1 {
                ui.add(egui::Slider::new(&mut self.z, 0..=raster.depth - 1).text("Slice"));
            }
        });
    }

    fn steer(
        &mut self,
        ui: &Ui,
        response: &Response,
        raster: &Raster,
        input: &Input,
        gesture: &mut Gesture,
    ) -> Lens {
        let (rect, size) = (response.rect, [raster.width as f64, raster.height as f64]);
        let fit = (f64::from(rect.width()) / size[0]).min(f64::from(rect.height()) / size[1]);
        let (zoom, centre) = self.camera.unwrap_or((fit, size.map(|size| size / 2.0)));
        let mut lens = Lens { rect, zoom, centre };
        if response.clicked() || response.drag_started() {
            response.request_focus();
        }
        self.has_focus = response.has_focus();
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
        let key = |key| {
            f32::from(u8::from(
                self.has_focus && ui.input(|input| input.key_pressed(key)),
            ))
        };
        let (scroll, pinch, is_down) = ui.input(|input| {
            (
                input.smooth_scroll_delta.y,
                input.zoom_delta(),
                input.pointer.primary_down(),
            )
        });
        let (notches, pinch) = if response.hovered() {
            (f64::from(scroll) / 40.0, f64::from(pinch))
        } else {
            (0.0, 1.0)
        };
        let mut pan = 40.0
            * vec2(
                key(Key::ArrowLeft) - key(Key::ArrowRight),
                key(Key::ArrowUp) - key(Key::ArrowDown),
            );
        let is_kernels = input.takes_drag && is_down && response.is_pointer_button_down_on();
        if let Some([x, y]) = response
            .interact_pointer_pos()
            .or(response.hover_pos())
            .map(|at| lens.pixel_at(at))
        {
            gesture.mouse = Some(Mouse {
                x,
                y,
                down: is_kernels,
            });
        }
        if is_kernels {
            (gesture.moved[0], gesture.moved[1]) = (
                f64::from(response.drag_delta().x) / zoom,
                f64::from(response.drag_delta().y) / zoom,
            );
        } else {
            pan += response.drag_delta();
        }
        gesture.moved[2] += if input.takes_wheel { notches } else { 0.0 };
        let factor = pinch
            * 1.25f64.powf(
                if input.takes_wheel { 0.0 } else { notches }
                    + f64::from(key(Key::Plus) + key(Key::Equals) - key(Key::Minus)),
            );
        if response.double_clicked() && !input.takes_drag || key(Key::Num0) > 0.0 {
            (self.camera, self.marked) = (None, None);
        } else if factor != 1.0 || pan != egui::Vec2::ZERO {
            let pivot = response.hover_pos().unwrap_or(rect.center());
            let held = lens.pixel_at(pivot);
            lens.zoom = (zoom * factor).clamp(fit.min(1.0) / 4.0, fit.max(400.0));
            let slid = lens.pixel_at(pivot + pan);
            lens.centre =
                [0, 1].map(|axis| (centre[axis] + held[axis] - slid[axis]).clamp(0.0, size[axis]));
            self.camera = Some((lens.zoom, lens.centre));
        }
        lens
    }

    /// Writes values inside large pixels, and gives the line for the pixel under the pointer.
    fn values(
        &self,
        painter: &egui::Painter,
        eye: &mut Eye<'_>,
        raster: &Raster,
        lens: &Lens,
        pointed: Option<[usize; 2]>,
    ) -> Option<String> {
        let is_close = lens.zoom >= ZOOM_FOR_VALUES;
        let [start, end] = if is_close {
            lens.visible(raster, 1)
        } else {
            [pointed?, pointed?.map(|at| at + 1)]
        };
        let (Ask::Values(region), Data::Values(bytes)) = eye.ask(
            Need::Values,
            Ask::Values(raster.region(self.z, start, end, 1)),
        )?
        else {
            return None;
        };
        let (placed, mut line) = (raster.placement(region), None);
        for (index, pixel) in bytes
            .chunks_exact(raster.pixel_bytes)
            .enumerate()
            .filter(|_| placed.z == self.z)
        {
            let at = [
                placed.origin[0] + index % placed.size[0],
                placed.origin[1] + index / placed.size[0],
            ];
            let value = |column: &Column| column.scalar.read(&pixel[column.offset..]);
            if is_close {
                let short = |column: &Column| {
                    if let Number::Float(float) = value(column) {
                        units::significant(float, 4)
                    } else {
                        value(column).to_string()
                    }
                };
                let shown: Vec<&Column> = if raster.drawn.len() == 1 {
                    raster.drawn.iter().flatten().collect()
                } else {
                    raster.columns.iter().collect()
                };
                tag(
                    painter,
                    lens.cell(at).center(),
                    Align2::CENTER_CENTER,
                    &units::join(shown.into_iter().map(short), "\n"),
                    (lens.zoom as f32 / 6.0).min(14.0),
                );
            }
            if pointed == Some(at) || !is_close && placed.count == 1 {
                let place = match (eye.layout.shape.len(), raster.depth) {
                    (1, _) => format!("[{}]", at[1] * raster.width + at[0]),
                    (_, 1) => format!("({}, {})", at[0], at[1]),
                    _ => format!("({}, {}, {})", at[0], at[1], self.z),
                };
                line = Some(format!(
                    "{place} = {}",
                    units::join(
                        raster
                            .columns
                            .iter()
                            .take(16)
                            .map(|column| column.scalar.text(value(column))),
                        "  "
                    )
                ));
            }
        }
        line
    }
}

fn tag(painter: &egui::Painter, at: Pos2, anchor: Align2, text: &str, size: f32) {
    let galley = painter.layout_no_wrap(text.into(), FontId::monospace(size), OVER_DATA[0]);
    let rect = anchor.anchor_size(at, galley.size());
    painter.rect_filled(rect.expand(2.0), 2, OVER_DATA[1]);
    painter.galley(rect.min, galley, OVER_DATA[0]);
}
