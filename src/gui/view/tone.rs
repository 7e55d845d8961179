//! How values become colours, and the legend that says so.

use crate::data::Summary;
use crate::gui::theme::palette;
use crate::gui::widgets::named;
use crate::model::{Scalar, units};
use eframe::egui::{self, Color32, Rect, Ui, vec2};

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum ColourMap {
    #[default]
    Grey,
    Viridis,
    Magma,
    Turbo,
    RedToBlue,
}

impl ColourMap {
    const NAMED: [(Self, &str); 5] = [
        (Self::Grey, "Grey"),
        (Self::Viridis, "Viridis"),
        (Self::Magma, "Magma"),
        (Self::Turbo, "Turbo"),
        (Self::RedToBlue, "Red to blue"),
    ];

    /// `level` is from 0 to 1.
    pub fn colour(self, level: f64) -> Color32 {
        let gradient = match self {
            Self::Grey => return Color32::from_gray((255.0 * level).round() as u8),
            Self::Viridis => colorous::VIRIDIS,
            Self::Magma => colorous::MAGMA,
            Self::Turbo => colorous::TURBO,
            Self::RedToBlue => colorous::RED_BLUE,
        };
        let colour = gradient.eval_continuous(level);
        Color32::from_rgb(colour.r, colour.g, colour.b)
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct ToneMapping {
    /// The values that are black and white.
    pub range: (f64, f64),
    pub is_automatic: bool,
    pub exposure: f32,
    /// Whether the values are linear light, which needs sRGB's curve to look right.
    pub is_linear: bool,
    pub map: ColourMap,
}

pub fn range_of(summary: &Summary) -> Option<(f64, f64)> {
    summary
        .range
        .map(|(low, high)| (low.to_f64(), high.to_f64()))
}

impl ToneMapping {
    /// An automatic range follows the data. Data of one value is shown against zero.
    pub fn follow(&mut self, (low, high): (f64, f64)) {
        if !self.is_automatic {
            return;
        }
        self.range = if low < high {
            (low, high)
        } else if high == 0.0 {
            (0.0, 1.0)
        } else {
            (low.min(0.0), high.max(0.0))
        };
    }

    /// Whether the shader's floats cannot hold the range, or round such values by over a shade.
    pub fn is_beyond_shader(&self, scalar: Scalar) -> bool {
        let (black, white) = self.range;
        let span = (white - black).abs();
        let shade = span / 256.0;
        let largest = black.abs().max(white.abs());
        let smallest_float = f64::from(f32::MIN_POSITIVE);

        let is_wide_integer = !scalar.is_float() && largest > f64::from(1 << f32::MANTISSA_DIGITS);
        let is_rounded = scalar == Scalar::F64 || is_wide_integer;
        let is_blurred = is_rounded && shade < largest * f64::from(f32::EPSILON);
        let is_out_of_range = shade < smallest_float || largest.max(span) > smallest_float.recip();
        span > 0.0 && (is_blurred || is_out_of_range)
    }

    pub fn gain(&self) -> f64 {
        f64::from(self.exposure.exp2()) / (self.range.1 - self.range.0)
    }

    /// Where a value falls from black to white, as the shader works it out.
    fn level(&self, value: f64) -> f64 {
        let level = ((value - self.range.0) * self.gain()).clamp(0.0, 1.0);
        if self.is_linear {
            egui::ecolor::gamma_from_linear(level as f32).into()
        } else {
            level
        }
    }

    pub fn show_controls(&mut self, ui: &mut Ui, is_mapped: bool) {
        ui.checkbox(&mut self.is_automatic, "Automatic range");
        ui.horizontal(|ui| {
            let speed = (self.range.1 - self.range.0).abs() / 200.0;
            for (end, name) in [(&mut self.range.0, "Black"), (&mut self.range.1, "White")] {
                ui.label(name);
                if named(ui.add(egui::DragValue::new(end).speed(speed)), name).changed() {
                    self.is_automatic = false;
                }
            }
        });
        ui.add(egui::Slider::new(&mut self.exposure, -8.0..=8.0).text("Exposure"));
        ui.horizontal(|ui| {
            ui.label("The values are");
            ui.selectable_value(&mut self.is_linear, false, "sRGB");
            ui.selectable_value(&mut self.is_linear, true, "Linear");
        });
        if is_mapped {
            ui.horizontal(|ui| {
                for (map, name) in ColourMap::NAMED {
                    ui.selectable_value(&mut self.map, map, name);
                }
            });
        }
    }

    /// A histogram over the data's range, above the colour of each value.
    pub fn show_legend(&self, ui: &mut Ui, summary: &Summary, counts: &[u64], is_mapped: bool) {
        let Some((low, high)) = range_of(summary) else {
            return;
        };
        let size = vec2(ui.available_width().min(192.0), 22.0);
        let (rect, response) = ui.allocate_exact_size(size, egui::Sense::hover());
        let map = if is_mapped { self.map } else { ColourMap::Grey };
        let tallest = counts
            .iter()
            .max()
            .map_or(1.0, |&most| (most as f32).sqrt());
        let bin_width = rect.width() / counts.len() as f32;
        let floor = rect.bottom() - 6.0;
        for (bin, &count) in counts.iter().enumerate() {
            let left = rect.left() + bin as f32 * bin_width;
            let across = left..=left + bin_width;
            let height = 16.0 * (count as f32).sqrt() / tallest;
            let bar = Rect::from_x_y_ranges(across.clone(), floor - height..=floor);
            ui.painter().rect_filled(bar, 0, palette(ui).weak);

            let value = low + (high - low) * (bin as f64 + 0.5) / counts.len() as f64;
            let swatch = Rect::from_x_y_ranges(across, floor + 1.0..=rect.bottom());
            ui.painter()
                .rect_filled(swatch, 0, map.colour(self.level(value)));
        }
        let [low, high] = [low, high].map(units::brief);
        named(response, "Histogram").on_hover_text(format!(
            "The histogram from {low} to {high}, and each value's colour"
        ));
    }
}
