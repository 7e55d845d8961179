//! Covering the pixels of work-items that did not reach a probe's line.

use super::values::ShownSlice;
use crate::engine::{Answer, QueryData, QueryKind};
use crate::gui::theme::UNREACHED;
use crate::gui::view::feed::{DataFeed, QuerySlot};
use eframe::egui::{Color32, ColorImage, Painter, Rect, TextureHandle, TextureOptions, pos2};
use std::rc::Rc;

/// A texture is made again only for a new answer.
#[derive(Default)]
pub struct UnreachedOverlay(Option<(Rc<Answer>, TextureHandle)>);

impl UnreachedOverlay {
    pub fn paint(
        &mut self,
        painter: &Painter,
        shown: &ShownSlice<'_>,
        feed: &mut DataFeed<'_>,
    ) -> Option<()> {
        let ShownSlice {
            raster, projection, ..
        } = shown;
        let step = ((1.0 / projection.camera.zoom) as usize).max(1);
        let [start, end] = projection.visible_box(raster, 64 * step);
        let wanted = QueryKind::Values(raster.region(shown.slice, start, end, step));
        let answer = feed.ask_about_mask(QuerySlot::ReachedPicture, wanted)?;
        let (QueryKind::Values(region), Ok((_, QueryData::Values(mask)))) =
            (&answer.query.kind, &answer.result)
        else {
            return None;
        };
        let placement = raster.placement(region);
        let [width, height] = placement.size;
        let fits = width.max(height) <= painter.ctx().input(|input| input.max_texture_side);
        if placement.slice != shown.slice || !mask.contains(&0) || !fits {
            return None;
        }
        if !self
            .0
            .as_ref()
            .is_some_and(|(drawn, _)| Rc::ptr_eq(drawn, answer))
        {
            let colour = |pixel: &[u8]| {
                if pixel.contains(&0) {
                    UNREACHED
                } else {
                    Color32::TRANSPARENT
                }
            };
            let mut pixels: Vec<Color32> = mask
                .chunks(mask.len() / placement.count.max(1))
                .map(colour)
                .collect();
            pixels.resize(width * height, Color32::TRANSPARENT);
            let image = ColorImage::new(placement.size, pixels);
            let texture = painter
                .ctx()
                .load_texture("unreached", image, TextureOptions::NEAREST);
            self.0 = Some((answer.clone(), texture));
        }
        let last = [0, 1]
            .map(|axis| placement.origin[axis] + placement.size[axis] * placement.step[axis] - 1);
        let rect = projection
            .pixel_rect(placement.origin)
            .union(projection.pixel_rect(last));
        let whole = Rect::from_min_max(pos2(0.0, 0.0), pos2(1.0, 1.0));
        painter.image(self.0.as_ref()?.1.id(), rect, whole, Color32::WHITE);
        Some(())
    }
}
