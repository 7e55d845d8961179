//! One view: its header, and the data in the chosen mode.

use super::debugging::ProbeScene;
use super::feed::{DataFeed, Move};
use super::gpu::{Canvas, Renderer};
use super::image::{ImageView, MouseUse, PictureOptions};
use super::input::Gesture;
use super::navigator::Navigator;
use super::plot::PlotView;
use super::points::PointsView;
use super::subject::Subject;
use super::table::TableView;
use super::viewpoint::Viewpoints;
use crate::engine::{DataSource, Prepared};
use crate::gui::command::{Command, LabelledData};
use crate::gui::maximiser::Maximiser;
use crate::gui::theme::palette;
use crate::gui::widgets::{band, dropdown, padded, tab};
use crate::model::{Error, Layout};
use crate::project::{Drag, View, ViewMode};
use crate::protocol::Progress;
use eframe::egui::{self, Key, Ui};
use std::rc::Rc;

const WIDTH_FOR_TABS: f32 = 320.0;
const WIDTH_FOR_TOOLS: f32 = 530.0;

const MODES: [(ViewMode, &str); 4] = [
    (ViewMode::Image, "Image"),
    (ViewMode::Table, "Table"),
    (ViewMode::Plot, "Plot"),
    (ViewMode::Points, "Points"),
];

/// What there is to look at.
pub struct Scene<'a> {
    pub prepared: &'a Prepared,
    pub progress: Option<&'a Progress>,
    pub is_remote: bool,
    /// Whether the data is from the last version that worked.
    pub is_stale: bool,
    pub probe: Option<ProbeScene<'a>>,
    pub maximiser: Maximiser,
}

/// What both views work on in a frame.
pub struct Shared<'a> {
    pub viewpoints: &'a mut Viewpoints,
    pub gesture: &'a mut Gesture,
    pub commands: &'a mut Vec<Command>,
}

pub struct ShownData {
    pub label: String,
    pub mode: ViewMode,
    /// The values that are black and white.
    pub range: (f64, f64),
}

struct LastDrawn {
    label: String,
    layout: Layout,
    mode: ViewMode,
}

#[derive(Default)]
pub struct DataView {
    pub subject: Subject,
    last_drawn: Option<LastDrawn>,
    navigator: Navigator,
    image: ImageView,
    table: TableView,
    plot: PlotView,
    points: PointsView,
    canvas: Option<Canvas>,
}

fn default_mode(DataFeed { layout, source, .. }: &DataFeed<'_>) -> ViewMode {
    if layout.image.is_some() || layout.shape.len() > 1 || *source == DataSource::Probe {
        ViewMode::Image
    } else if layout.len() > 32 && layout.elem.vector().is_some() {
        ViewMode::Plot
    } else {
        ViewMode::Table
    }
}

fn mouse_use(prepared: &Prepared) -> MouseUse {
    let params = prepared.project.params.iter();
    let drags: Vec<Drag> = params.filter_map(|param| param.control()?.drag).collect();
    let reaches_kernel = prepared
        .plan()
        .launches
        .iter()
        .any(|launch| launch.uses("mouse"));
    MouseUse {
        left_button: reaches_kernel || drags.iter().any(|drag| *drag != Drag::Wheel),
        wheel: drags.contains(&Drag::Wheel),
    }
}

impl DataView {
    pub fn new(renderer: Option<Rc<Renderer>>) -> Self {
        Self {
            canvas: renderer.map(Canvas::new),
            ..Self::default()
        }
    }

    pub fn shown(&self) -> Option<ShownData> {
        let last = self.last_drawn.as_ref()?;
        Some(ShownData {
            label: last.label.clone(),
            mode: last.mode,
            range: self.image.range(),
        })
    }

    pub fn show(
        &mut self,
        ui: &mut Ui,
        label: &str,
        feed: &mut DataFeed<'_>,
        scene: &Scene<'_>,
        shared: Shared<'_>,
    ) {
        let mode_before = self.last_drawn.as_ref().map(|last| last.mode);
        let mode = self.follow_subject(label, feed, &scene.prepared.project.view);
        self.show_header(ui, label, mode, feed, scene, shared.commands);
        if let Some(worst) = self.subject.continue_pending(feed) {
            self.navigator.wanted = Some(Move::GoTo(worst));
        }
        padded(ui, |ui| {
            let caption = self.show_remarks(ui, label, mode, feed, scene, shared.commands);
            let raster = self.image.raster(feed);
            let viewpoint = shared.viewpoints.of(&raster);
            let before = *viewpoint;
            let mut selection = self.navigator.select(feed, &raster, viewpoint);
            selection.is_new |= mode == ViewMode::Table && mode_before != Some(mode);
            match mode {
                ViewMode::Image => {
                    let options = PictureOptions {
                        mouse_use: mouse_use(scene.prepared),
                        is_stale: scene.is_stale,
                        caption,
                    };
                    self.image.viewpoint = *viewpoint;
                    self.image
                        .show(ui, feed, self.canvas.as_mut(), &options, shared.gesture);
                    *viewpoint = self.image.viewpoint;
                }
                ViewMode::Table => self.table.show(ui, feed, selection),
                ViewMode::Plot => self.plot.show(ui, feed, selection),
                ViewMode::Points => self.points.show(ui, feed, self.canvas.as_mut()),
            }
            // The other view may have been drawn already.
            if *viewpoint != before || feed.wanted_move.is_some() {
                ui.ctx().request_repaint();
            }
        });
        self.navigator.wanted = feed.wanted_move.or(self.navigator.wanted);
    }

    /// Points the feed at what the data is compared with, if that is to be shown, and then gives a caption.
    fn show_remarks(
        &mut self,
        ui: &mut Ui,
        label: &str,
        mode: ViewMode,
        feed: &mut DataFeed<'_>,
        scene: &Scene<'_>,
        commands: &mut Vec<Command>,
    ) -> Option<String> {
        if let Some(probe) = scene.probe.filter(|_| self.subject.is_probe()) {
            ui.horizontal_wrapped(|ui| probe.show_caption(ui, feed, commands));
        }
        let refusal = self.navigator.error.as_ref().map(Error::with_help);
        if let Some(error) = refusal.or(feed.difference_error()) {
            ui.colored_label(palette(ui).error, error);
        }
        let caption = self.subject.redirect(feed, self.is_flipped(ui));
        // The line is there while nothing is flipped too, so that the rows below it stay still.
        if mode != ViewMode::Image && self.subject.compared_with.is_some() {
            ui.weak(caption.as_deref().unwrap_or(label));
        }
        caption
    }

    /// Starts the modes afresh for new data, and gives the one to use.
    fn follow_subject(
        &mut self,
        label: &str,
        feed: &DataFeed<'_>,
        projects_view: &View,
    ) -> ViewMode {
        let applies = match &projects_view.show {
            Some(name) => **name == label,
            None => feed.view == 0 && self.subject.data.is_none(),
        };
        let projects_view = applies.then_some(projects_view);
        let chosen = self
            .subject
            .mode
            .or(projects_view.and_then(|view| view.mode));
        let mode = chosen.unwrap_or(default_mode(feed));

        let is_same_data = |last: &LastDrawn| last.label == label && last.layout == feed.layout;
        if !self.last_drawn.as_ref().is_some_and(is_same_data) {
            self.image = ImageView::new(&feed.layout, projects_view.and_then(|view| view.range));
            if feed.source == DataSource::Probe {
                self.image.use_automatic_range();
            }
            self.navigator = Navigator::default();
            self.table = TableView::default();
            self.plot = PlotView::default();
            self.points = PointsView::default();
        }
        self.last_drawn = Some(LastDrawn {
            label: label.into(),
            layout: feed.layout.clone(),
            mode,
        });
        mode
    }

    /// What does not fit in the band goes below it.
    fn show_header(
        &mut self,
        ui: &mut Ui,
        label: &str,
        mode: ViewMode,
        feed: &DataFeed<'_>,
        scene: &Scene<'_>,
        commands: &mut Vec<Command>,
    ) {
        let width = ui.available_width();
        let has_tools_in_band =
            width >= WIDTH_FOR_TOOLS && self.subject.compared_with.is_none() && !scene.is_stale;
        band(ui, |ui| {
            scene.maximiser.show(ui, commands);
            if has_tools_in_band {
                self.navigator.show_field(ui, label, &feed.layout);
                self.subject
                    .show_comparison_controls(ui, label, scene.prepared);
            }
            ui.with_layout(egui::Layout::left_to_right(egui::Align::Center), |ui| {
                ui.spacing_mut().item_spacing.x = 2.0;
                self.show_resource_choice(ui, label, scene);
                self.show_mode_choice(ui, mode, width >= WIDTH_FOR_TABS);
            });
        });
        if !has_tools_in_band {
            padded(ui, |ui| {
                _ = ui.horizontal_wrapped(|ui| self.show_tools(ui, label, feed, scene))
            });
        }
    }

    fn show_tools(&mut self, ui: &mut Ui, label: &str, feed: &DataFeed<'_>, scene: &Scene<'_>) {
        self.navigator.show_field(ui, label, &feed.layout);
        self.subject
            .show_comparison_controls(ui, label, scene.prepared);
        if scene.is_stale {
            ui.colored_label(palette(ui).warning, "Stale")
                .on_hover_text("This is from the last version that worked");
        }
    }

    fn show_mode_choice(&mut self, ui: &mut Ui, mode: ViewMode, as_tabs: bool) {
        let mut offer = |ui: &mut Ui| {
            for (other, title) in MODES {
                let button = if as_tabs {
                    tab(ui, mode == other, title)
                } else {
                    ui.selectable_label(mode == other, title)
                };
                if button.clicked() {
                    self.subject.mode = Some(other);
                }
            }
        };
        match MODES.into_iter().find(|(other, _)| *other == mode) {
            Some((_, title)) if !as_tabs => dropdown(ui, "Mode", title, 74.0, offer),
            _ => offer(ui),
        }
    }

    fn show_resource_choice(&mut self, ui: &mut Ui, label: &str, scene: &Scene<'_>) {
        dropdown(ui, "Shown resource", label, 88.0, |ui| {
            for resource in &scene.prepared.plan().resources {
                let item = ui.selectable_label(*resource.name == label, &*resource.name);
                if item.on_hover_text(resource.layout.to_string()).clicked() {
                    self.subject
                        .choose(LabelledData::of_resource(&resource.name));
                }
            }
            if let Some(probe) = scene
                .probe
                .map(|probe| LabelledData::of_probe(probe.request))
                && ui
                    .selectable_label(self.subject.is_probe(), &probe.label)
                    .clicked()
            {
                self.subject.choose(probe);
            }
        });
    }

    /// Whether Space is held for this view.
    fn is_flipped(&self, ui: &Ui) -> bool {
        let is_nothing_focused = ui.memory(|memory| memory.focused().is_none());
        let is_pointed_at = is_nothing_focused && ui.rect_contains_pointer(ui.max_rect());
        ui.input(|input| input.key_down(Key::Space)) && (self.image.has_focus || is_pointed_at)
    }
}
