//! Data as a picture, with its controls above and its numbers below.

mod camera;
mod unreached;
mod values;

pub use camera::MouseUse;

use super::debugging::debug_menu;
use super::feed::DataFeed;
use super::gpu::{Canvas, Geometry, Uniforms};
use super::input::{Gesture, keep_arrow_keys};
use super::raster::{Channels, Raster};
use super::summary_line::summary_line;
use super::tone::{ColourMap, ToneMapping, range_of};
use super::viewpoint::{Camera, Viewpoint};
use crate::data::Summary;
use crate::engine::DataSource;
use crate::gui::theme::palette;
use crate::gui::widgets::{dropdown, form_menu, named};
use crate::model::{Layout, Region, Scalar, units};
use camera::Projection;
use eframe::egui::{self, Align2, Painter, Response, RichText, Sense, StrokeKind, Ui, vec2};
use unreached::UnreachedOverlay;
use values::{ShownSlice, text_over_data};

/// Room for the readout and the legend.
const FOOTER_HEIGHT: f32 = 57.0;
const STALE_BRIGHTNESS: f32 = 0.45;
const MOST_CHANNELS_LISTED: usize = 64;

pub struct PictureOptions {
    pub mouse_use: MouseUse,
    pub is_stale: bool,
    pub caption: Option<String>,
}

#[derive(Default)]
pub struct ImageView {
    pub has_focus: bool,
    values_tone: ToneMapping,
    difference_tone: ToneMapping,
    shows_difference: bool,
    channels: Channels,
    /// It is lent for each frame.
    pub viewpoint: Viewpoint,
    /// For data of one axis.
    row_length: usize,
    unreached: UnreachedOverlay,
}

impl ImageView {
    pub fn new(layout: &Layout, range: Option<(f64, f64)>) -> Self {
        let is_normalized = layout
            .image
            .is_some_and(|format| format.channel.is_normalized());
        let is_colour = is_normalized || layout.elem.vector().is_some_and(|(_, lanes)| lanes >= 3);
        Self {
            values_tone: ToneMapping {
                range: range.unwrap_or((0.0, layout.white())),
                is_automatic: range.is_none() && !is_colour,
                ..ToneMapping::default()
            },
            difference_tone: ToneMapping {
                range: (0.0, 1.0),
                is_automatic: true,
                map: ColourMap::Magma,
                ..ToneMapping::default()
            },
            row_length: layout.len().isqrt().next_power_of_two(),
            ..Self::default()
        }
    }

    /// For vectors that need not be colours.
    pub fn use_automatic_range(&mut self) {
        self.values_tone.is_automatic = true;
    }

    /// The values that are black and white.
    pub fn range(&self) -> (f64, f64) {
        self.values_tone.range
    }

    fn tone(&self) -> &ToneMapping {
        if self.shows_difference {
            &self.difference_tone
        } else {
            &self.values_tone
        }
    }

    fn tone_mut(&mut self) -> &mut ToneMapping {
        if self.shows_difference {
            &mut self.difference_tone
        } else {
            &mut self.values_tone
        }
    }

    fn drawn_channels(&self) -> Channels {
        if self.shows_difference {
            Channels::All
        } else {
            self.channels
        }
    }

    pub fn raster(&mut self, feed: &DataFeed<'_>) -> Raster {
        self.shows_difference = matches!(feed.source, DataSource::Difference(_));
        Raster::of(&feed.layout, self.drawn_channels(), self.row_length)
    }

    pub fn show(
        &mut self,
        ui: &mut Ui,
        feed: &mut DataFeed<'_>,
        canvas: Option<&mut Canvas>,
        options: &PictureOptions,
        gesture: &mut Gesture,
    ) {
        let raster = self.raster(feed);
        let summary = feed.summary(raster.ranged_columns(&feed.layout));
        self.follow_range(summary.map(|(summary, _)| summary));
        ui.horizontal_wrapped(|ui| self.show_controls(ui, &feed.layout, &raster));

        let size = (ui.available_size() - vec2(0.0, FOOTER_HEIGHT)).max(vec2(1.0, 1.0));
        let response = named(
            ui.allocate_response(size, Sense::click_and_drag()),
            "Picture",
        );
        let projection = self.take_input(&response, &raster, options.mouse_use, gesture);
        let shown = ShownSlice {
            raster: &raster,
            slice: self.viewpoint.slice,
            projection,
        };
        let painter = ui.painter_at(response.rect);
        painter.rect_filled(response.rect, 0, palette(ui).well);
        if let Some(canvas) = canvas
            && let Some((region, answer)) =
                feed.picture(projection.region_to_fetch(&raster, self.viewpoint.slice, feed))
        {
            let uniforms = self.uniforms(&shown, &region, &feed.layout, options.is_stale);
            painter.add(canvas.draw(answer, response.rect, uniforms, Geometry::Picture));
        }
        let readout = self.show_values(&painter, &response, &shown, options.mouse_use, feed);
        self.paint_overlays(ui, &painter, &projection, options.caption.as_deref());
        ui.horizontal(|ui| self.show_readout(ui, &shown, &feed.layout, readout));
        if let Some(summary) = summary {
            ui.horizontal(|ui| self.show_legend(ui, &raster, feed, summary));
        }
    }

    /// Gives the readout for the pixel under the pointer. A click selects that pixel, and a right click offers to debug it.
    fn show_values(
        &mut self,
        painter: &Painter,
        response: &Response,
        shown: &ShownSlice<'_>,
        mouse_use: MouseUse,
        feed: &mut DataFeed<'_>,
    ) -> Option<String> {
        let raster = shown.raster;
        let hovered = response
            .hover_pos()
            .and_then(|point| raster.pixel_containing(shown.projection.pixel_at(point)));
        let element_at = |pixel| raster.element_at(shown.slice, pixel);
        debug_menu(response, feed, hovered.map(element_at));
        if response.secondary_clicked() || response.clicked() && !mouse_use.left_button {
            self.viewpoint.selected = hovered.map(|pixel| (shown.slice, pixel));
        }
        let pointed = hovered.or(self.viewpoint.selected_in_slice());
        let readout = shown.show_values(painter, feed, pointed);
        self.unreached.paint(painter, shown, feed);
        let element = pointed
            .map(element_at)
            .filter(|&element| element < feed.layout.len());
        match element {
            Some(element) if !feed.unreached(Region::run(element, 1)).is_empty() => {
                Some("This work-item did not reach the line".into())
            }
            _ => readout,
        }
    }

    fn follow_range(&mut self, summary: Option<&Summary>) {
        let range = match self.drawn_channels() {
            Channels::Packed => Some((0.0, 255.0)),
            Channels::All | Channels::One(_) => summary.and_then(range_of),
        };
        if let Some(range) = range {
            self.tone_mut().follow(range);
        }
    }

    fn show_controls(&mut self, ui: &mut Ui, layout: &Layout, raster: &Raster) {
        if ui
            .selectable_label(self.viewpoint.camera.is_none(), "Fit")
            .clicked()
        {
            self.viewpoint.camera = None;
        }
        if ui.selectable_label(false, "1:1").clicked() {
            self.viewpoint.camera = Some(Camera {
                zoom: 1.0 / f64::from(ui.pixels_per_point()),
                centre: self
                    .viewpoint
                    .camera
                    .map_or(raster.centre(), |camera| camera.centre),
            });
        }
        self.show_channel_choice(ui, layout, raster);
        form_menu(ui, "Range and colours", |ui| {
            self.tone_mut().show_controls(ui, raster.is_colour_mapped())
        });
        if layout.shape.len() == 1 && layout.image.is_none() {
            let length = egui::DragValue::new(&mut self.row_length)
                .range(1..=layout.len())
                .prefix("rows of ");
            named(ui.add(length), "Row length");
        }
        if raster.depth > 1 {
            ui.add(
                egui::Slider::new(&mut self.viewpoint.slice, 0..=raster.depth - 1).text("Slice"),
            );
        }
    }

    fn show_channel_choice(&mut self, ui: &mut Ui, layout: &Layout, raster: &Raster) {
        let default_name = match raster.columns.len() {
            1 => "Value",
            2..=4 if layout.elem.vector().is_some() => "All channels",
            _ => "The first",
        };
        let mut choices = vec![(Channels::All, default_name)];
        if raster.columns.len() > 1 && self.channels != Channels::Packed {
            let columns = raster.columns.iter().take(MOST_CHANNELS_LISTED).enumerate();
            choices.extend(columns.map(|(at, column)| (Channels::One(at), column.name.as_str())));
        }
        if matches!(layout.elem.vector(), Some((Scalar::U32 | Scalar::I32, 1))) {
            choices.push((Channels::Packed, "Packed RGBA8"));
        }
        if choices.len() == 1 {
            return;
        }
        let current = choices.iter().find(|(choice, _)| *choice == self.channels);
        dropdown(
            ui,
            "Channels",
            current.map_or("", |(_, name)| name),
            110.0,
            |ui| {
                for &(choice, name) in &choices {
                    ui.selectable_value(&mut self.channels, choice, name);
                }
            },
        );
    }

    fn take_input(
        &mut self,
        response: &Response,
        raster: &Raster,
        mouse_use: MouseUse,
        gesture: &mut Gesture,
    ) -> Projection {
        if response.clicked() || response.drag_started() {
            response.request_focus();
        }
        self.has_focus = response.has_focus();
        keep_arrow_keys(response);

        let rect = response.rect;
        let fitting = Camera::fitting(raster, rect);
        let before = Projection {
            rect,
            camera: self.viewpoint.camera.unwrap_or(fitting),
        };
        before.record_gesture(response, raster, mouse_use, gesture);
        if mouse_use.asks_to_fit(response) {
            self.viewpoint.camera = None;
            self.viewpoint.selected = None;
        } else if let Some(moved) = before.moved_camera(response, mouse_use, raster) {
            self.viewpoint.camera = Some(moved);
        }
        Projection {
            rect,
            camera: self.viewpoint.camera.unwrap_or(fitting),
        }
    }

    fn uniforms(
        &self,
        shown: &ShownSlice<'_>,
        fetched: &Region,
        layout: &Layout,
        is_stale: bool,
    ) -> Uniforms {
        let Projection { rect, camera } = shown.projection;
        let placement = shown.raster.placement(fetched);
        let corner = shown.projection.pixel_at(rect.min);
        let in_fetched_pixels =
            |axis: usize, pixels: f64| (pixels / placement.step[axis] as f64) as f32;
        let white = if self.drawn_channels() == Channels::Packed {
            255.0
        } else {
            layout.white()
        };
        Uniforms {
            origin: [0, 1]
                .map(|axis| in_fetched_pixels(axis, corner[axis] - placement.origin[axis] as f64)),
            span: [0, 1]
                .map(|axis| in_fetched_pixels(axis, f64::from(rect.size()[axis]) / camera.zoom)),
            size: placement.size.map(|size| size as u32),
            white: white as f32,
            dim: if is_stale { STALE_BRIGHTNESS } else { 1.0 },
            ..Uniforms::new(
                &shown.raster.drawn,
                shown.raster.pixel_bytes,
                placement.count,
                self.tone(),
            )
        }
    }

    fn paint_overlays(
        &self,
        ui: &Ui,
        painter: &Painter,
        projection: &Projection,
        caption: Option<&str>,
    ) {
        let colours = palette(ui);
        if let Some(pixel) = self.viewpoint.selected_in_slice() {
            painter.rect_stroke(
                projection.pixel_rect(pixel),
                0,
                (2.0, colours.warning),
                StrokeKind::Outside,
            );
        }
        if let Some(caption) = caption {
            let corner = projection.rect.left_top() + vec2(6.0, 6.0);
            text_over_data(painter, corner, Align2::LEFT_TOP, caption, 13.0);
        }
        if self.has_focus {
            painter.rect_stroke(
                projection.rect,
                0,
                (1.0, colours.selection),
                StrokeKind::Inside,
            );
        }
    }

    fn show_readout(
        &self,
        ui: &mut Ui,
        shown: &ShownSlice<'_>,
        layout: &Layout,
        readout: Option<String>,
    ) {
        let mut drawn = shown.raster.drawn.iter().flatten();
        if drawn.any(|column| self.tone().is_beyond_shader(column.scalar)) {
            ui.colored_label(palette(ui).warning, "Rough colours")
                .on_hover_text(
                    "Colours are worked out in single precision, which cannot follow this range. \
                 The numbers are exact.",
                );
        }
        let percent = 100.0 * shown.projection.camera.zoom * f64::from(ui.pixels_per_point());
        let text = match readout {
            Some(readout) => RichText::new(readout).monospace(),
            None => RichText::new(format!("{layout} at {}%", units::rounded(percent))).weak(),
        };
        ui.add(egui::Label::new(text).truncate());
    }

    fn show_legend(
        &self,
        ui: &mut Ui,
        raster: &Raster,
        feed: &mut DataFeed<'_>,
        (summary, counts): (&Summary, &[u64]),
    ) {
        let width_with_histogram = match (summary.first_bad, summary.first_bad_elsewhere) {
            (_, Some(_)) => 780.0,
            (Some(_), None) => 480.0,
            (None, None) => 440.0,
        };
        if ui.available_width() > width_with_histogram {
            self.tone()
                .show_legend(ui, summary, counts, raster.is_colour_mapped());
        }
        summary_line(ui, summary, &raster.ranged_columns(&feed.layout), feed);
    }
}
