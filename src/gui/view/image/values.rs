//! A picture's exact values: inside large pixels, and for the pixel under the pointer.

use super::camera::Projection;
use crate::gui::theme::{SHADE_OVER_DATA, TEXT_OVER_DATA};
use crate::gui::view::feed::DataFeed;
use crate::gui::view::raster::Raster;
use crate::gui::view::viewpoint::ZOOM_FOR_VALUES;
use crate::model::{Column, Layout, Number, units};
use eframe::egui::{Align2, FontId, Painter, Pos2};

const MOST_IN_READOUT: usize = 16;

/// One slice of a picture, as it lies on the screen.
pub struct ShownSlice<'a> {
    pub raster: &'a Raster,
    pub slice: usize,
    pub projection: Projection,
}

impl ShownSlice<'_> {
    /// Writes values inside large pixels, and gives the readout for the `pointed` one.
    pub fn show_values(
        &self,
        painter: &Painter,
        feed: &mut DataFeed<'_>,
        pointed: Option<[usize; 2]>,
    ) -> Option<String> {
        let zoom = self.projection.camera.zoom;
        let is_zoomed_in = zoom >= ZOOM_FOR_VALUES;
        let [start, end] = if is_zoomed_in {
            self.projection.visible_box(self.raster, 1)
        } else {
            [pointed?, pointed?.map(|at| at + 1)]
        };
        let (region, bytes) = feed.values(self.raster.region(self.slice, start, end, 1))?;
        let placement = self.raster.placement(region);
        if placement.slice != self.slice {
            return None;
        }
        // While the pointer moves, the answer is of a pixel that it was just over.
        let is_only_pixel = !is_zoomed_in && placement.count == 1;
        let mut readout = None;
        for (index, pixel) in bytes.chunks_exact(self.raster.pixel_bytes).enumerate() {
            let position = placement.position(index);
            if is_zoomed_in {
                let middle = self.projection.pixel_rect(position).center();
                let font_size = (zoom as f32 / 6.0).min(14.0);
                text_over_data(
                    painter,
                    middle,
                    Align2::CENTER_CENTER,
                    &self.short_text(pixel),
                    font_size,
                );
            }
            if pointed == Some(position) || is_only_pixel {
                readout = Some(self.readout(&feed.layout, position, pixel));
            }
        }
        readout
    }

    fn short_text(&self, pixel: &[u8]) -> String {
        let columns = match &self.raster.drawn[..] {
            [Some(only)] => std::slice::from_ref(only),
            _ => &self.raster.columns,
        };
        let text = |column: &Column| match column.scalar.read(&pixel[column.offset..]) {
            Number::Float(float) => units::significant(float, 4),
            whole => whole.to_string(),
        };
        units::join(columns.iter().map(text), "\n")
    }

    fn readout(&self, layout: &Layout, position: [usize; 2], pixel: &[u8]) -> String {
        let place = self.raster.name_pixel(layout, self.slice, position);
        let text = |column: &Column| {
            column
                .scalar
                .text(column.scalar.read(&pixel[column.offset..]))
        };
        let values = self.raster.columns.iter().take(MOST_IN_READOUT).map(text);
        format!("{place} = {}", units::join(values, "  "))
    }
}

pub fn text_over_data(painter: &Painter, at: Pos2, anchor: Align2, text: &str, font_size: f32) {
    let galley = painter.layout_no_wrap(text.into(), FontId::monospace(font_size), TEXT_OVER_DATA);
    let rect = anchor.anchor_size(at, galley.size());
    painter.rect_filled(rect.expand(2.0), 2, SHADE_OVER_DATA);
    painter.galley(rect.min, galley, TEXT_OVER_DATA);
}
