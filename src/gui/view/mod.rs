//! The render view: one or two views, each showing data as an image, a table, a plot or points.

mod data_view;
mod debugging;
mod dragged_params;
mod feed;
mod gpu;
mod image;
mod input;
mod navigator;
mod plot;
mod points;
mod raster;
mod subject;
mod summary_line;
mod table;
mod tone;
mod upload;
mod viewpoint;

pub use data_view::{Scene, ShownData};
pub use debugging::ProbeScene;
#[cfg(feature = "internals")]
pub use gpu::{Canvas, Renderer};

use super::command::{Command, LabelledData};
use super::graphics::Graphics;
use super::widgets::{heading, padded, placeholder};
use crate::engine::live::QueryId;
use crate::engine::{Answer, ProbeRequest, Query};
use crate::protocol::Mouse;
use data_view::{DataView, Shared};
use dragged_params::DraggedParams;
use eframe::egui::Ui;
use feed::{Answers, DataFeed};
use input::Gesture;
use std::collections::HashMap;
use std::rc::Rc;
use viewpoint::Viewpoints;

pub struct Views {
    renderer: Option<Rc<gpu::Renderer>>,
    first: DataView,
    second: Option<DataView>,
    viewpoints: Viewpoints,
    answers: Answers,
    /// What the engine was last told.
    queries: Vec<(QueryId, Query)>,
    mouse: Mouse,
    dragged_params: DraggedParams,
}

impl Views {
    pub fn new(graphics: Option<Graphics>) -> Self {
        let renderer = graphics.map(|graphics| Rc::new(gpu::Renderer::new(graphics)));
        Self {
            first: DataView::new(renderer.clone()),
            second: None,
            renderer,
            viewpoints: Viewpoints::default(),
            answers: Answers::new(),
            queries: Vec::new(),
            mouse: Mouse::default(),
            dragged_params: DraggedParams::default(),
        }
    }

    pub fn forget_project(&mut self) {
        self.first = DataView::new(self.renderer.clone());
        self.second = None;
        self.viewpoints = Viewpoints::default();
        self.answers.clear();
        self.queries.clear();
    }

    /// Each frame begins with this.
    pub fn take_answers(&mut self, answers: HashMap<QueryId, Answer>) {
        if let Some(renderer) = &self.renderer {
            renderer.release_retired();
        }
        self.answers.extend(
            answers
                .into_iter()
                .map(|(id, answer)| (id, Rc::new(answer))),
        );
    }

    pub fn show_resource(&mut self, name: &str) {
        self.first.subject.choose(LabelledData::of_resource(name));
    }

    /// For each view, the resource that the user has set it to show.
    pub fn chosen_resources(&self) -> Vec<Option<String>> {
        let views = [&self.first].into_iter().chain(&self.second);
        views.map(|view| view.subject.chosen_resource()).collect()
    }

    pub fn choose_resources(&mut self, names: &[Option<String>]) {
        self.second = (names.len() > 1).then(|| DataView::new(self.renderer.clone()));
        let views = [&mut self.first].into_iter().chain(&mut self.second);
        for (view, name) in views.zip(names) {
            view.subject.data = name.as_deref().map(LabelledData::of_resource);
        }
    }

    pub fn show_probe(&mut self, request: &ProbeRequest) {
        self.end_probe();
        self.first.subject.choose(LabelledData::of_probe(request));
    }

    pub fn end_probe(&mut self) {
        for view in [&mut self.first].into_iter().chain(&mut self.second) {
            if view.subject.is_probe() {
                view.subject = Default::default();
            }
        }
    }

    /// Shows data that was just added, until the kernel changes and its result matters again.
    pub fn show_new_resource(&mut self, name: &str) {
        self.show_resource(name);
        self.first.subject.is_temporary = true;
    }

    pub fn program_changed(&mut self) {
        self.first.subject.drop_if_temporary();
    }

    /// Shows two results side by side, each compared with the other.
    pub fn show_pair(&mut self, [left, right]: [LabelledData; 2]) {
        let second = self
            .second
            .get_or_insert_with(|| DataView::new(self.renderer.clone()));
        second.subject.choose(right.clone());
        second.subject.compared_with = Some(left.clone());
        self.first.subject.choose(left);
        self.first.subject.compared_with = Some(right);
    }

    /// Goes back from a pair of results to the project's own data.
    pub fn end_pair(&mut self) {
        for view in [&mut self.first].into_iter().chain(&mut self.second) {
            view.subject.drop_if_kept();
        }
    }

    pub fn toggle_split(&mut self) {
        if self.second.take().is_none() {
            self.second = Some(DataView::new(self.renderer.clone()));
        }
    }

    /// What the first view showed last.
    pub fn shown(&self) -> Option<ShownData> {
        self.first.shown()
    }

    pub fn show(&mut self, ui: &mut Ui, scene: &Scene<'_>, commands: &mut Vec<Command>) {
        let mut queries = Vec::new();
        let mut gesture = Gesture::default();
        let views: Vec<&mut DataView> = [&mut self.first]
            .into_iter()
            .chain(&mut self.second)
            .collect();
        let probed = scene.probe.and_then(|probe| Some(&probe.result?.layout));
        let gap = std::mem::replace(&mut ui.spacing_mut().item_spacing.x, 1.0);
        ui.columns(views.len(), |columns| {
            for (index, (ui, view)) in columns.iter_mut().zip(views).enumerate() {
                ui.spacing_mut().item_spacing.x = gap;
                ui.set_clip_rect(ui.max_rect());
                let Some((data, layout)) =
                    view.subject
                        .resolve(index == 0, scene.prepared, scene.progress, probed)
                else {
                    heading(ui, "Result", |ui| scene.maximiser.show(ui, commands));
                    padded(ui, |ui| {
                        placeholder(ui, "Add a buffer or an image to see it here.")
                    });
                    continue;
                };
                let mut feed = DataFeed {
                    view: index,
                    source: data.source,
                    layout,
                    is_remote: scene.is_remote,
                    answers: &self.answers,
                    queries: &mut queries,
                    debug_request: None,
                    wanted_move: None,
                };
                let shared = Shared {
                    viewpoints: &mut self.viewpoints,
                    gesture: &mut gesture,
                    commands,
                };
                ui.push_id(index, |ui| {
                    view.show(ui, &data.label, &mut feed, scene, shared)
                });
                commands.extend(debugging::command(
                    &feed,
                    scene.prepared,
                    scene.progress,
                    scene.probe,
                ));
            }
        });
        self.send_queries(queries, commands);
        self.send_mouse(gesture.mouse, commands);
        self.dragged_params
            .follow(scene.prepared, &gesture, commands);
    }

    /// The next frame then asks for everything again.
    pub fn forget_queries(&mut self) {
        self.queries.clear();
    }

    fn send_queries(&mut self, queries: Vec<(QueryId, Query)>, commands: &mut Vec<Command>) {
        if queries != self.queries {
            self.answers
                .retain(|id, _| queries.iter().any(|(asked, _)| asked == id));
            commands.push(Command::SetQueries(queries.clone()));
            self.queries = queries;
        }
    }

    /// Outside the picture, the mouse stays where it left, with its button up.
    fn send_mouse(&mut self, in_picture: Option<Mouse>, commands: &mut Vec<Command>) {
        let mouse = in_picture.unwrap_or(Mouse {
            down: false,
            ..self.mouse
        });
        if mouse != self.mouse {
            commands.push(Command::MoveMouse(mouse));
            self.mouse = mouse;
        }
    }
}
