//! One view: its header, and the data in the chosen mode.

use super::debugging::ProbeScene;
use super::feed::DataFeed;
use super::gpu::{Canvas, Renderer};
use super::image::{ImageView, MouseUse, PictureOptions};
use super::input::Gesture;
use super::plot::PlotView;
use super::points::PointsView;
use super::subject::Subject;
use super::table::TableView;
use crate::engine::{DataSource, Prepared};
use crate::gui::command::{Command, LabelledData};
use crate::gui::theme::palette;
use crate::gui::widgets::dropdown;
use crate::model::Layout;
use crate::project::{Drag, View, ViewMode};
use crate::protocol::Progress;
use eframe::egui::{Key, Ui};
use std::rc::Rc;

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
    /// An element to bring into view.
    go_to: Option<usize>,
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
        gesture: &mut Gesture,
        commands: &mut Vec<Command>,
    ) {
        let mode = self.follow_subject(label, feed, &scene.prepared.project.view);
        ui.horizontal_wrapped(|ui| self.show_header(ui, label, mode, scene));

        if let Some(probe) = scene.probe.filter(|_| self.subject.is_probe()) {
            ui.horizontal_wrapped(|ui| probe.show_caption(ui, feed, commands));
        }

        let worst = self.subject.continue_pending(feed);
        if let Some(error) = feed.difference_error() {
            ui.colored_label(palette(ui).error, error);
        }
        let caption = self.subject.redirect(feed, self.is_flipped(ui));
        // The line is there while nothing is flipped too, so that the rows below it stay still.
        if mode != ViewMode::Image && self.subject.compared_with.is_some() {
            ui.weak(caption.as_deref().unwrap_or(label));
        }

        let go_to = worst.or(self.go_to.take());
        match mode {
            ViewMode::Image => {
                let options = PictureOptions {
                    mouse_use: mouse_use(scene.prepared),
                    go_to,
                    is_stale: scene.is_stale,
                    caption,
                };
                self.go_to = self
                    .image
                    .show(ui, feed, self.canvas.as_mut(), &options, gesture);
            }
            ViewMode::Table => self.table.show(ui, feed, go_to),
            ViewMode::Plot => self.plot.show(ui, feed, go_to),
            ViewMode::Points => self.points.show(ui, feed, self.canvas.as_mut()),
        }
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

    fn show_header(&mut self, ui: &mut Ui, label: &str, mode: ViewMode, scene: &Scene<'_>) {
        dropdown(ui, "Shown resource", label, 110.0, |ui| {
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
        for (other, title) in MODES {
            if ui.selectable_label(mode == other, title).clicked() {
                self.subject.mode = Some(other);
            }
        }
        self.subject
            .show_comparison_controls(ui, label, scene.prepared);
        if scene.is_stale {
            ui.colored_label(palette(ui).warning, "Stale")
                .on_hover_text("This is from the last version that worked");
        }
    }

    /// Whether Space is held for this view.
    fn is_flipped(&self, ui: &Ui) -> bool {
        let is_nothing_focused = ui.memory(|memory| memory.focused().is_none());
        let is_pointed_at = is_nothing_focused && ui.rect_contains_pointer(ui.max_rect());
        ui.input(|input| input.key_down(Key::Space)) && (self.image.has_focus || is_pointed_at)
    }
}
