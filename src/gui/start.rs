//! The start page: recent projects, and the presets as a gallery.

use super::actions::Action;
use super::commands::Command;
use super::theme::palette;
use super::widgets::named;
use crate::engine::presets::{self, Preset};
use eframe::egui::{self, RichText, Sense, Ui, vec2};
use std::cell::OnceCell;
use std::path::PathBuf;

const INTRODUCTION: &str = "Edit an OpenCL kernel and see its result, with no host code. Start from a preset, or drop a .cl file here.";
const THUMBNAIL: egui::Vec2 = vec2(204.0, 136.0);

#[derive(Default)]
pub struct Gallery {
    presets: OnceCell<Vec<Preset>>,
    thumbnails: OnceCell<Vec<Option<egui::TextureHandle>>>,
}

fn thumbnail(ctx: &egui::Context, preset: &Preset) -> Option<egui::TextureHandle> {
    let image = image::load_from_memory(&presets::asset(&format!(
        "assets/thumbnails/{}.jpg",
        preset.name
    ))?)
    .ok()?
    .into_rgb8();
    let size = [image.width() as usize, image.height() as usize];
    Some(ctx.load_texture(
        &preset.name,
        egui::ColorImage::from_rgb(size, &image),
        egui::TextureOptions::LINEAR,
    ))
}

impl Gallery {
    pub fn presets(&self) -> &[Preset] {
        self.presets.get_or_init(presets::list)
    }

    pub fn show(&self, ui: &mut Ui, recent: &[PathBuf], actions: &mut Vec<Action>) {
        let thumbnails = self.thumbnails.get_or_init(|| {
            self.presets()
                .iter()
                .map(|preset| thumbnail(ui.ctx(), preset))
                .collect()
        });
        egui::ScrollArea::vertical()
            .auto_shrink(false)
            .show(ui, |ui| {
                egui::Frame::new().inner_margin(28).show(ui, |ui| {
                    ui.label(RichText::new("clpad").size(26.0).strong());
                    ui.weak(INTRODUCTION);
                    ui.add_space(6.0);
                    ui.horizontal(|ui| {
                        [Command::New, Command::Open]
                            .map(|command| command.button(ui, command.text(), actions))
                    });
                    if !recent.is_empty() {
                        ui.add_space(12.0);
                        ui.strong("Recent");
                        for path in recent.iter().take(5) {
                            actions.extend(
                                ui.link(path.to_string_lossy())
                                    .clicked()
                                    .then(|| Action::Open(path.clone())),
                            );
                        }
                    }
                    ui.add_space(12.0);
                    ui.strong("Presets");
                    ui.spacing_mut().item_spacing = vec2(14.0, 14.0);
                    ui.horizontal_wrapped(|ui| {
                        for (preset, thumbnail) in self.presets().iter().zip(thumbnails) {
                            actions.extend(
                                card(ui, preset, thumbnail.as_ref())
                                    .then(|| Action::Open(preset.path.clone())),
                            );
                        }
                    });
                });
            });
    }
}

fn card(ui: &mut Ui, preset: &Preset, thumbnail: Option<&egui::TextureHandle>) -> bool {
    let (colours, (rect, response)) = (
        palette(ui),
        ui.allocate_exact_size(THUMBNAIL + vec2(0.0, 64.0), Sense::click()),
    );
    ui.painter().rect_filled(rect, 6, colours.panel);
    if let Some(thumbnail) = thumbnail {
        egui::Image::new(thumbnail)
            .corner_radius(egui::CornerRadius {
                nw: 6,
                ne: 6,
                sw: 0,
                se: 0,
            })
            .paint_at(ui, egui::Rect::from_min_size(rect.min, THUMBNAIL));
    }
    let mut at = rect.min + vec2(9.0, THUMBNAIL.y + 7.0);
    for (text, size, colour) in [
        (&preset.title, 14.0, colours.text),
        (&preset.description, 11.5, colours.weak),
    ] {
        ui.painter().galley(
            at,
            ui.painter().layout(
                text.clone(),
                egui::FontId::proportional(size),
                colour,
                THUMBNAIL.x - 18.0,
            ),
            colour,
        );
        at.y += 20.0;
    }
    let edge = if response.hovered() || response.has_focus() {
        colours.accent
    } else {
        colours.line
    };
    ui.painter()
        .rect_stroke(rect, 6, (1.0, edge), egui::StrokeKind::Inside);
    if response.gained_focus() {
        response.scroll_to_me(None);
    }
    ui.ctx().accesskit_node_builder(response.id, |node| {
        node.set_role(egui::accesskit::Role::Button)
    });
    named(response, &preset.title)
        .on_hover_cursor(egui::CursorIcon::PointingHand)
        .clicked()
}
