//! The start page: recent projects, and the presets as a gallery.

use super::command::Command;
use super::menu::MenuItem;
use super::theme::{TITLE_SIZE, palette};
use super::widgets::named;
use crate::engine::presets::{self, Preset};
use eframe::egui::{self, Rect, Response, RichText, Sense, TextureHandle, Ui, vec2};
use std::collections::HashMap;
use std::path::PathBuf;

const INTRODUCTION: &str = "Edit an OpenCL kernel and see its result, with no host code. \
                            Start from a preset, or drop a .cl file here.";
const THUMBNAIL_SIZE: egui::Vec2 = vec2(204.0, 136.0);
const MOST_RECENT_SHOWN: usize = 5;

#[derive(Default)]
pub struct StartPage {
    /// By the preset's name, decoded when the page is first shown.
    thumbnails: HashMap<String, TextureHandle>,
}

impl StartPage {
    pub fn show(
        &mut self,
        ui: &mut Ui,
        presets: &[Preset],
        recent: &[PathBuf],
        commands: &mut Vec<Command>,
    ) {
        if self.thumbnails.is_empty() {
            self.thumbnails = presets
                .iter()
                .filter_map(|preset| Some((preset.name.clone(), load_thumbnail(ui.ctx(), preset)?)))
                .collect();
        }
        let contents = |ui: &mut Ui| {
            show_introduction(ui, commands);
            show_recent(ui, recent, commands);
            self.show_gallery(ui, presets, commands);
        };
        let area = egui::ScrollArea::vertical().auto_shrink(false);
        area.show(ui, |ui| {
            egui::Frame::new().inner_margin(28).show(ui, contents)
        });
    }

    fn show_gallery(&self, ui: &mut Ui, presets: &[Preset], commands: &mut Vec<Command>) {
        ui.spacing_mut().item_spacing = vec2(14.0, 10.0);
        for group in presets::GROUPS {
            ui.add_space(10.0);
            ui.heading(group.title);
            ui.horizontal_wrapped(|ui| {
                for preset in group.among(presets) {
                    if card(ui, preset, self.thumbnails.get(&preset.name)).clicked() {
                        commands.push(Command::Open(preset.path.clone()));
                    }
                }
            });
        }
    }
}

fn load_thumbnail(ctx: &egui::Context, preset: &Preset) -> Option<TextureHandle> {
    let jpeg = presets::asset(&format!("assets/thumbnails/{}.jpg", preset.name))?;
    let image = image::load_from_memory(&jpeg).ok()?.into_rgb8();
    let size = [image.width() as usize, image.height() as usize];
    let pixels = egui::ColorImage::from_rgb(size, &image);
    Some(ctx.load_texture(&preset.name, pixels, egui::TextureOptions::LINEAR))
}

fn show_introduction(ui: &mut Ui, commands: &mut Vec<Command>) {
    ui.label(RichText::new("clpad").size(TITLE_SIZE).strong());
    ui.weak(INTRODUCTION);
    ui.add_space(6.0);
    ui.horizontal(|ui| {
        for item in [MenuItem::New, MenuItem::Open] {
            item.button(ui, item.text(), commands);
        }
    });
}

fn show_recent(ui: &mut Ui, recent: &[PathBuf], commands: &mut Vec<Command>) {
    if recent.is_empty() {
        return;
    }
    ui.add_space(12.0);
    ui.heading("Recent");
    for path in recent.iter().take(MOST_RECENT_SHOWN) {
        if ui.link(path.to_string_lossy()).clicked() {
            commands.push(Command::Open(path.clone()));
        }
    }
}

fn card(ui: &mut Ui, preset: &Preset, thumbnail: Option<&TextureHandle>) -> Response {
    let colours = palette(ui);
    let (rect, response) = ui.allocate_exact_size(THUMBNAIL_SIZE + vec2(0.0, 64.0), Sense::click());
    let painter = ui.painter();
    painter.rect_filled(rect, 6, colours.panel);
    if let Some(thumbnail) = thumbnail {
        let top_corners = egui::CornerRadius {
            nw: 6,
            ne: 6,
            sw: 0,
            se: 0,
        };
        let image = egui::Image::new(thumbnail).corner_radius(top_corners);
        image.paint_at(ui, Rect::from_min_size(rect.min, THUMBNAIL_SIZE));
    }
    let write = |text: &str, y: f32, size: f32, colour| {
        let font = egui::FontId::proportional(size);
        let galley = painter.layout(text.into(), font, colour, THUMBNAIL_SIZE.x - 18.0);
        painter.galley(rect.min + vec2(9.0, THUMBNAIL_SIZE.y + y), galley, colour);
    };
    write(&preset.title, 7.0, 14.0, colours.text);
    write(&preset.description, 27.0, 11.5, colours.weak);

    let is_lit = response.hovered() || response.has_focus();
    let edge = if is_lit { colours.accent } else { colours.line };
    painter.rect_stroke(rect, 6, (1.0, edge), egui::StrokeKind::Inside);
    if response.gained_focus() {
        response.scroll_to_me(None);
    }
    ui.ctx().accesskit_node_builder(response.id, |node| {
        node.set_role(egui::accesskit::Role::Button)
    });
    named(response, &preset.title).on_hover_cursor(egui::CursorIcon::PointingHand)
}
