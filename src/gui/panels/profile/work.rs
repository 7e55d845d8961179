//! How many statements each work-item ran, as a picture.

use crate::gui::command::{Command, DebugCommand};
use crate::gui::widgets::named;
use crate::model::units;
use crate::ops::debug::{ItemTarget, LaunchFilter, Question};
use crate::ops::profile::ProfileReport;
use crate::trace::profile::WorkMap;
use eframe::egui::{
    Color32, ColorImage, Image, RichText, Sense, TextureHandle, TextureOptions, Ui, Vec2, vec2,
};

const LONGEST_SIDE: usize = 384;

#[derive(Default)]
pub struct WorkPicture(Option<TextureHandle>);

/// The colours start at no work, so that equal work looks equal.
fn paint(map: &WorkMap) -> ColorImage {
    let size = [map.width, map.height].map(|side| side.min(LONGEST_SIDE));
    let (_, _, most) = map.spread;
    let shade = |level: u8| {
        let colour = colorous::INFERNO.eval_continuous(0.1 + 0.8 * f64::from(level) / 255.0);
        Color32::from_rgb(colour.r, colour.g, colour.b)
    };
    let shades: Vec<Color32> = (0..=255).map(shade).collect();
    let pixel = |index: usize| {
        let (x, y) = (
            index % size[0] * map.width / size[0],
            index / size[0] * map.height / size[1],
        );
        match map.steps[y * map.width + x] {
            0 => Color32::TRANSPARENT,
            steps => shades[(255 * u64::from(steps) / u64::from(most)) as usize],
        }
    };
    ColorImage::new(size, (0..size[0] * size[1]).map(pixel).collect())
}

impl WorkPicture {
    pub fn show(&mut self, ui: &mut Ui, report: &ProfileReport, commands: &mut Vec<Command>) {
        let map = &report.work;
        let mut caption = report.work_text() + " Brighter is more.";
        if !report.coverage.sample.is_whole() {
            caption += " The sampled groups lie side by side.";
        }
        ui.label(RichText::new(caption).small());
        let load = || {
            ui.ctx()
                .load_texture("work", paint(map), TextureOptions::NEAREST)
        };
        let texture = self.0.get_or_insert_with(load);
        let natural = vec2(map.width as f32, map.height as f32);
        let room = (ui.available_size() - vec2(0.0, 6.0)).max(Vec2::splat(40.0));
        let size = (natural * (room / natural).min_elem()).max(Vec2::splat(24.0));
        let picture = Image::new((texture.id(), size)).sense(Sense::CLICK);
        let response = named(ui.add(picture), "Work of each work-item");

        let Some(pointer) = response.hover_pos() else {
            return;
        };
        let at = ((pointer - response.rect.min) / response.rect.size() * natural)
            .min(natural - Vec2::splat(1.0));
        let pixel = at.y as usize * map.width + at.x as usize;
        let Some(slot) = map.slot(pixel) else {
            return;
        };
        let item = report.coverage.sample.item(&report.grid, slot);
        if response.clicked() {
            let target = ItemTarget::new(LaunchFilter::exactly(&report.run), item);
            commands.push(DebugCommand::AskAfter(1, Question::Item(target)).into());
        }
        let steps = units::count(map.steps[pixel], "statement");
        response.on_hover_text_at_pointer(format!(
            "Work-item {} runs {steps}. Click to debug it.",
            report.run.item_text(item)
        ));
    }
}
