//! A pass as an event of the frame: whether the run stands after it, its time, and thumbnails of its data.

use super::form::SidebarInput;
use crate::data::Thumbnail;
use crate::gui::command::Command;
use crate::gui::state::PassPictures;
use crate::gui::theme::palette;
use crate::gui::widgets::named;
use crate::model::{LaunchId, units};
use crate::plan::{Launch, Op};
use crate::project::Pass;
use eframe::egui::{self, Rect, Sense, TextureHandle, Ui, Vec2, vec2};
use std::sync::Arc;

const THUMBNAIL_SIZE: Vec2 = vec2(44.0, 33.0);
const INDENT: f32 = 22.0;

pub struct PassEvent<'a> {
    input: SidebarInput<'a>,
    pub id: LaunchId,
    pub launch: &'a Launch,
}

impl<'a> PassEvent<'a> {
    /// `None` unless the pass is a launch of the version that is loaded.
    pub fn of(input: SidebarInput<'a>, pass: &Pass) -> Option<Self> {
        let prepared = input
            .prepared
            .filter(|prepared| std::ptr::eq(&*prepared.project, input.project))?;
        let mut launches = prepared.plan().launches.iter_enumerated();
        let (id, launch) = launches.find(|(_, launch)| launch.pass == pass.id)?;
        Some(Self { input, id, launch })
    }

    /// Whether it is the last launch that ran.
    pub fn is_current(&self) -> bool {
        let (Some(prepared), Some(progress)) = (self.input.prepared, self.input.progress) else {
            return false;
        };
        let plan = prepared.plan();
        let ended = if progress.frame == 0 {
            &plan.once
        } else {
            &plan.frame
        };
        match &progress.paused {
            Some(paused) => paused.after == Some(self.id),
            None => {
                ended.iter().rfind(|op| matches!(op, Op::Launch(_))) == Some(&Op::Launch(self.id))
            }
        }
    }

    /// Goes to just after it, and shows this resource, or else its first output.
    pub fn select(&self, resource: Option<&str>, commands: &mut Vec<Command>) {
        let plan = self.input.prepared.map(|prepared| prepared.plan());
        let output = plan.zip(self.launch.written().next());
        let output = output.map(|(plan, output)| plan.resources[output].name.as_str());
        commands.push(Command::GoToPass(self.launch.name.clone()));
        commands.extend(
            resource
                .or(output)
                .map(|name| Command::ShowResource(name.into())),
        );
    }

    pub fn show_time(&self, ui: &mut Ui) {
        let mut times = self.input.times.iter();
        if let Some(timed) = times.find(|timed| timed.name == self.launch.name) {
            let launches = units::count(timed.launches, "launch");
            ui.weak(units::duration(timed.stats.median_ns))
                .on_hover_text(format!("The median time of its {launches} in a frame"));
        }
    }

    pub fn show_thumbnails(&self, ui: &mut Ui, commands: &mut Vec<Command>) {
        let Some(PassPictures { inputs, outputs }) = self.input.thumbnails.get(&self.launch.name)
        else {
            return;
        };
        ui.horizontal(|ui| {
            ui.spacing_mut().item_spacing.x = 3.0;
            ui.add_space(INDENT);
            let room = (ui.available_width() - 16.0) / (inputs.len() + outputs.len()) as f32 - 3.0;
            let size = THUMBNAIL_SIZE * (room / THUMBNAIL_SIZE.x).min(1.0);
            ui.set_height(size.y);
            for (name, thumbnail) in inputs {
                self.show_thumbnail(ui, size, thumbnail, (name, "read by"), commands);
            }
            ui.weak("→");
            for (name, thumbnail) in outputs {
                self.show_thumbnail(ui, size, thumbnail, (name, "after"), commands);
            }
        });
    }

    fn show_thumbnail(
        &self,
        ui: &mut Ui,
        size: Vec2,
        thumbnail: &Arc<Thumbnail>,
        (resource, relation): (&str, &str),
        commands: &mut Vec<Command>,
    ) {
        let (rect, response) = ui.allocate_exact_size(size, Sense::click());
        let colours = palette(ui);
        let texture = texture(ui, response.id, thumbnail);
        let fitted = texture.resolution_vec2() * (size / texture.resolution_vec2()).min_elem();
        ui.painter().rect_filled(rect, 2, colours.well);
        egui::Image::new(&texture).paint_at(ui, Rect::from_center_size(rect.center(), fitted));
        let edge = if response.hovered() {
            colours.accent
        } else {
            colours.line
        };
        ui.painter()
            .rect_stroke(rect, 2, (1.0, edge), egui::StrokeKind::Inside);
        let name = format!("{resource}, {relation} {}", self.launch.name);
        if named(response, &name).on_hover_text(&name).clicked() {
            self.select(Some(resource), commands);
        }
    }
}

/// It is made again only for a new thumbnail.
fn texture(ui: &Ui, id: egui::Id, thumbnail: &Arc<Thumbnail>) -> TextureHandle {
    let kept: Option<(Arc<Thumbnail>, TextureHandle)> = ui.data(|data| data.get_temp(id));
    if let Some((_, texture)) = kept.filter(|(drawn, _)| Arc::ptr_eq(drawn, thumbnail)) {
        return texture;
    }
    let image = egui::ColorImage::from_rgba_unmultiplied(thumbnail.size, &thumbnail.rgba);
    let texture = ui
        .ctx()
        .load_texture("thumbnail", image, egui::TextureOptions::LINEAR);
    ui.data_mut(|data| data.insert_temp(id, (thumbnail.clone(), texture.clone())));
    texture
}
