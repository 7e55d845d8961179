//! How values become colours, and the legend that says so.

use crate::data::Summary;
use crate::gui::theme::palette;
use crate::gui::widgets::named;
use crate::model::{Scalar, units};
use eframe::egui::{self, Color32, Rect, Ui, vec2};

const MAPS: [(&str, Option<colorous::Gradient>); 5] = [
    ("Grey", None),
    ("Viridis", Some(colorous::VIRIDIS)),
    ("Magma", Some(colorous::MAGMA)),
    ("Turbo", Some(colorous::TURBO)),
    ("Red to blue", Some(colorous::RED_BLUE)),
];

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Tone {
    /// The values that are black and white.
    pub range: (f64, f64),
    pub is_automatic: bool,
    pub exposure: f32,
    /// Whether the values are linear light, which needs sRGB's curve to look right.
    pub is_linear: bool,
    pub map: usize,
}

impl Tone {
    pub fn follow(&mut self, summary: &Summary) {
        if let Some((low, high)) = summary
            .range
            .filter(|_| self.is_automatic)
            .map(|(low, high)| (low.to_f64(), high.to_f64()))
        {
            self.range = if low < high {
                (low, high)
            } else {
                (low.min(0.0), if high == 0.0 { 1.0 } else { high.max(0.0) })
            };
        }
    }

    /// Whether the shader's floats cannot hold the range, or round such values by more than a shade of it.
    pub fn is_beyond_shader(&self, scalar: Scalar) -> bool {
        let (span, largest) = (
            (self.range.1 - self.range.0).abs(),
            self.range.0.abs().max(self.range.1.abs()),
        );
        let (shade, least) = (span / 256.0, f64::from(f32::MIN_POSITIVE));
        let is_rounded = scalar == Scalar::F64
            || !scalar.is_float() && largest > f64::from(1 << f32::MANTISSA_DIGITS);
        let is_blurred = is_rounded && shade < largest * f64::from(f32::EPSILON);
        span > 0.0 && (is_blurred || shade < least || largest.max(span) > least.recip())
    }

    pub fn colour(&self, part: f64) -> Color32 {
        MAPS[self.map]
            .1
            .map_or(Color32::from_gray((255.0 * part).round() as u8), |map| {
                let colour = map.eval_continuous(part);
                Color32::from_rgb(colour.r, colour.g, colour.b)
            })
    }

    /// Where a value falls from black to white, as the shader works it out.
    fn part(&self, value: f64) -> f64 {
        let part = ((value - self.range.0) / (self.range.1 - self.range.0)
            * f64::from(self.exposure.exp2()))
        .clamp(0.0, 1.0);
        if self.is_linear {
            egui::ecolor::gamma_from_linear(part as f32).into()
        } else {
            part
        }
    }

    pub fn controls(&mut self, ui: &mut Ui, is_mapped: bool) {
        ui.checkbox(&mut self.is_automatic, "Automatic range");
        ui.horizontal(|ui| {
            let speed = (self.range.1 - self.range.0).abs() / 200.0;
            for (end, name) in [(&mut self.range.0, "Black"), (&mut self.range.1, "White")] {
                ui.label(name);
                self.is_automatic &=
                    !named(ui.add(egui::DragValue::new(end).speed(speed)), name).changed();
            }
        });
        ui.add(egui::Slider::new(&mut self.exposure, -8.0..=8.0).text("Exposure"));
        ui.horizontal(|ui| {
            ui.label("The values are");
            [(false, "sRGB"), (true, "Linear")]
                .map(|(value, name)| ui.selectable_value(&mut self.is_linear, value, name))
        });
        if is_mapped {
            ui.horizontal(|ui| {
                for (at, (name, _)) in MAPS.iter().enumerate() {
                    ui.selectable_value(&mut self.map, at, *name);
                }
            });
        }
    }

    /// A histogram over the data's range, above the colour of each value.
    pub fn legend(&self, ui: &mut Ui, summary: &Summary, counts: &[u64], is_mapped: bool) {
        let Some((low, high)) = summary
            .range
            .map(|(low, high)| (low.to_f64(), high.to_f64()))
        else {
            return;
        };
        let (colours, (rect, response)) = (
            palette(ui),
            ui.allocate_exact_size(
                vec2(ui.available_width().min(192.0), 22.0),
                egui::Sense::hover(),
            ),
        );
        let (most, width) = (
            counts
                .iter()
                .max()
                .map_or(1.0, |&most| (most as f32).sqrt()),
            rect.width() / counts.len() as f32,
        );
        for (at, &count) in counts.iter().enumerate() {
            let (x, part) = (
                rect.left() + at as f32 * width,
                self.part(low + (high - low) * (at as f64 + 0.5) / counts.len() as f64),
            );
            let bar = |top: f32, bottom: f32, colour| {
                ui.painter().rect_filled(
                    Rect::from_x_y_ranges(x..=x + width, top..=bottom),
                    0,
                    colour,
                )
            };
            bar(
                rect.bottom() - 6.0 - 16.0 * (count as f32).sqrt() / most,
                rect.bottom() - 6.0,
                colours.weak,
            );
            bar(
                rect.bottom() - 5.0,
                rect.bottom(),
                if is_mapped {
                    self.colour(part)
                } else {
                    Color32::from_gray((255.0 * part) as u8)
                },
            );
        }
        named(response, "Histogram").on_hover_text(format!(
            "The histogram from {} to {}, and each value's colour",
            units::brief(low),
            units::brief(high)
        ));
    }
}
