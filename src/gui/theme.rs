//! Every colour and size, dark and light.

use crate::model::Severity;
use eframe::egui::{self, Color32, Stroke, TextStyle, Theme, Visuals};

pub struct Palette {
    pub panel: Color32,
    /// Behind a pane's header.
    pub band: Color32,
    pub well: Color32,
    pub control: Color32,
    pub hover: Color32,
    pub line: Color32,
    pub text: Color32,
    pub weak: Color32,
    /// What an empty field suggests.
    pub hint: Color32,
    pub accent: Color32,
    pub selection: Color32,
    pub error: Color32,
    pub warning: Color32,
    pub good: Color32,
    pub keyword: Color32,
    pub kind: Color32,
    pub number: Color32,
    pub quoted: Color32,
    pub call: Color32,
    series: [Color32; 6],
}

const fn hex(rgb: u32) -> Color32 {
    Color32::from_rgb((rgb >> 16) as u8, (rgb >> 8) as u8, rgb as u8)
}

const DARK: Palette = Palette {
    panel: hex(0x1d2026),
    band: hex(0x262a32),
    well: hex(0x14161a),
    control: hex(0x323843),
    hover: hex(0x404856),
    line: hex(0x30353e),
    text: hex(0xd8dce4),
    weak: hex(0x8d96a6),
    hint: hex(0x69727f),
    accent: hex(0x62a8ff),
    selection: hex(0x27466e),
    error: hex(0xff7068),
    warning: hex(0xf2b84b),
    good: hex(0x6fcf8f),
    keyword: hex(0xc792ea),
    kind: hex(0x5fcfc4),
    number: hex(0xf5a970),
    quoted: hex(0xa9d37c),
    call: hex(0x7fb6ff),
    series: [
        hex(0x62a8ff),
        hex(0xf5a04a),
        hex(0x6fcf8f),
        hex(0xc792ea),
        hex(0x5fcfc4),
        hex(0xff7068),
    ],
};

const LIGHT: Palette = Palette {
    panel: hex(0xf2f3f6),
    band: hex(0xe7e9ee),
    well: hex(0xffffff),
    control: hex(0xd9dde4),
    hover: hex(0xc8ced9),
    line: hex(0xd3d7de),
    text: hex(0x20242b),
    weak: hex(0x626b7a),
    hint: hex(0x8a92a0),
    accent: hex(0x155fc4),
    selection: hex(0xc3dafa),
    error: hex(0xc4281e),
    warning: hex(0x946200),
    good: hex(0x187a3c),
    keyword: hex(0x8331b5),
    kind: hex(0x0a7870),
    number: hex(0xb04f08),
    quoted: hex(0x3f7a12),
    call: hex(0x155fc4),
    series: [
        hex(0x155fc4),
        hex(0xd06a0c),
        hex(0x187a3c),
        hex(0x8331b5),
        hex(0x0a7870),
        hex(0xc4281e),
    ],
};

const TYPE_SCALE: [(TextStyle, f32); 5] = [
    (TextStyle::Small, 11.0),
    (TextStyle::Monospace, 12.0),
    (TextStyle::Body, 13.0),
    (TextStyle::Button, 13.0),
    (TextStyle::Heading, 17.0),
];
/// Above the scale, for the start page.
pub const TITLE_SIZE: f32 = 26.0;
pub const BAND_HEIGHT: f32 = 29.0;

/// Text over data must read on any colour, whatever the theme.
pub const TEXT_OVER_DATA: Color32 = Color32::WHITE;
pub const SHADE_OVER_DATA: Color32 = Color32::from_black_alpha(170);
/// How pictures mark NaN and infinity; the shader is given the same.
pub const NAN: Color32 = hex(0xff00ff);
pub const INFINITE: Color32 = hex(0x00ffff);
/// Covers the pixels of work-items that did not reach a probe's line.
pub const UNREACHED: Color32 = hex(0x6b4a1e);

pub fn palette(ui: &egui::Ui) -> &'static Palette {
    if ui.visuals().dark_mode {
        &DARK
    } else {
        &LIGHT
    }
}

impl Palette {
    pub fn of_severity(&self, severity: Severity) -> Color32 {
        match severity {
            Severity::Error => self.error,
            Severity::Warning => self.warning,
            Severity::Note => self.accent,
        }
    }

    /// From 0, which is barely seen, to 1.
    pub fn heat(&self, level: f32) -> Color32 {
        let hue = self.warning.lerp_to_gamma(self.error, level);
        hue.gamma_multiply(0.12 + 0.43 * level)
    }

    /// What a source line and its instructions share.
    pub fn tint_of_line(&self, line: usize, is_lit: bool) -> Color32 {
        self.series(line)
            .gamma_multiply(if is_lit { 0.34 } else { 0.09 })
    }

    /// The colour of one of several lines or devices.
    pub fn series(&self, index: usize) -> Color32 {
        self.series[index % self.series.len()]
    }

    fn visuals(&self, mut visuals: Visuals) -> Visuals {
        visuals.panel_fill = self.panel;
        visuals.window_fill = self.panel;
        visuals.extreme_bg_color = self.well;
        visuals.error_fg_color = self.error;
        visuals.warn_fg_color = self.warning;
        visuals.hyperlink_color = self.accent;
        visuals.weak_text_color = Some(self.weak);
        visuals.selection.bg_fill = self.selection;
        visuals.selection.stroke = Stroke::new(1.0, self.text);
        visuals.window_stroke = Stroke::new(1.0, self.hover);
        visuals.slider_trailing_fill = true;

        let widgets = &mut visuals.widgets;
        widgets.noninteractive.bg_stroke = Stroke::new(1.0, self.line);
        let states = [
            (&mut widgets.noninteractive, self.panel),
            (&mut widgets.inactive, self.control),
            (&mut widgets.hovered, self.hover),
            (&mut widgets.open, self.hover),
        ];
        for (widget, fill) in states {
            widget.bg_fill = fill;
            widget.weak_bg_fill = fill;
            widget.fg_stroke.color = self.text;
            widget.corner_radius = 4.into();
        }
        widgets.active.bg_fill = self.hover;
        widgets.active.weak_bg_fill = self.hover;
        widgets.active.bg_stroke.color = self.accent;
        visuals
    }
}

pub fn install(ctx: &egui::Context) {
    ctx.set_visuals_of(Theme::Dark, DARK.visuals(Visuals::dark()));
    ctx.set_visuals_of(Theme::Light, LIGHT.visuals(Visuals::light()));
    ctx.all_styles_mut(|style| {
        style.spacing.item_spacing = egui::vec2(6.0, 5.0);
        style.spacing.button_padding = egui::vec2(7.0, 3.0);
        style.spacing.interact_size.y = 21.0;
        // A blinking cursor would keep an idle window painting.
        style.visuals.text_cursor.blink = false;
        for (name, size) in TYPE_SCALE {
            style
                .text_styles
                .entry(name)
                .and_modify(|font| font.size = size);
        }
    });
    // Only the monospaced font has arrows and a few signs that messages use.
    let mut fonts = egui::FontDefinitions::default();
    let monospace = fonts.families[&egui::FontFamily::Monospace][0].clone();
    fonts
        .families
        .entry(egui::FontFamily::Proportional)
        .or_default()
        .push(monospace);
    ctx.set_fonts(fonts);
}
