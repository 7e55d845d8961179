//! One pane of the view: what it shows, in which mode, and against what.

use super::eye::{Eye, Need};
use super::{Gesture, Scene, gpu, image, plot, points, table};
use crate::data::difference_layout;
use crate::engine::{Ask, Data, Prepared, Source};
use crate::gui::theme::palette;
use crate::gui::widgets::{combo, named};
use crate::model::{Layout, Region};
use crate::plan::Expected;
use crate::project::{Drag, ViewMode};
use crate::protocol::Progress;
use eframe::egui::{self, Ui};

#[derive(Default)]
pub struct Pane {
    /// A label and its data; `None` follows the project's choice.
    pub subject: Option<(String, Source)>,
    mode: Option<ViewMode>,
    pub against: Option<(String, Source)>,
    shows_difference: bool,
    pub is_peeking: bool,
    /// A pin or a search for the worst element that waits for its answer.
    waiting: Option<Need>,
    /// An element to bring into view.
    goal: Option<usize>,
    /// What was shown last, by which a change of subject is noticed.
    pub last: Option<(String, Layout, ViewMode)>,
    pub image: image::ImageView,
    table: table::TableView,
    plot: plot::PlotView,
    points: points::PointsView,
    pub canvas: gpu::Canvas,
}

impl Pane {
    pub(super) fn choose(&mut self, label: String, source: Source) {
        self.is_peeking = false;
        (self.subject, self.mode, self.against, self.shows_difference) =
            (Some((label, source)), None, None, false);
    }

    pub(super) fn subject(
        &self,
        index: usize,
        prepared: &Prepared,
        progress: Option<&Progress>,
    ) -> Option<(String, Source, Layout)> {
        let plan = prepared.plan();
        let chosen = match &self.subject {
            Some((label, source @ Source::Kept(array))) => {
                return Some((label.clone(), source.clone(), array.layout.clone()));
            }
            other => other.as_ref().and_then(|(name, _)| plan.resource(name)),
        };
        // The first pane starts with the result, and the second with an input.
        let result = || {
            prepared
                .project
                .view
                .show
                .as_ref()
                .and_then(|name| plan.resource(name))
                .or(plan.outputs().last())
        };
        let at = chosen
            .or_else(|| {
                if index == 0 {
                    result()
                } else {
                    plan.resources.keys().find(|&at| Some(at) != result())
                }
            })
            .unwrap_or(0.into());
        let name = plan.resources.get(at)?.name.value.clone();
        let held = progress
            .and_then(|progress| plan.resources.get(*progress.storage.get(at)?))
            .unwrap_or(&plan.resources[at]);
        Some((name.clone(), Source::Resource(name), held.layout.clone()))
    }

    pub(super) fn show(
        &mut self,
        ui: &mut Ui,
        label: &str,
        eye: &mut Eye<'_>,
        scene: &Scene<'_>,
        renderer: Option<&gpu::Renderer>,
        gesture: &mut Gesture,
    ) {
        let prepared = scene.prepared.expect("checked by `Views::show`");
        let view = Some(&prepared.project.view).filter(|view| {
            view.show
                .as_ref()
                .map_or(eye.pane == 0 && self.subject.is_none(), |name| {
                    **name == label
                })
        });
        let usual = match &eye.layout {
            layout if layout.image.is_some() || layout.shape.len() > 1 => ViewMode::Image,
            layout if layout.len() > 32 && layout.elem.vector().is_some() => ViewMode::Plot,
            _ => ViewMode::Table,
        };
        let mode = self
            .mode
            .or(view.and_then(|view| view.mode))
            .unwrap_or(usual);
        if self
            .last
            .as_ref()
            .is_none_or(|(name, layout, _)| (name.as_str(), layout) != (label, &eye.layout))
        {
            (self.table, self.plot, self.points) = Default::default();
            self.image = image::ImageView::new(&eye.layout, view.and_then(|view| view.range));
        }
        self.last = Some((label.into(), eye.layout.clone(), mode));
        self.header(ui, label, mode, prepared, scene.is_stale);
        if let Some(problem) = self.wait(eye) {
            ui.colored_label(palette(ui).error, problem);
        }
        let is_flipped = ui.input(|input| input.key_down(egui::Key::Space))
            && (self.image.has_focus
                || ui.memory(|memory| memory.focused().is_none())
                    && ui.rect_contains_pointer(ui.max_rect()));
        let mut caption = None;
        match &self.against {
            Some((name, other)) if is_flipped => {
                (eye.source, caption) = (other.clone(), Some(name.clone()));
                if let Source::Kept(array) = other {
                    eye.layout = array.layout.clone();
                }
            }
            Some((name, other)) if self.shows_difference => {
                eye.source = Source::Difference(Box::new([eye.source.clone(), other.clone()]));
                (eye.layout, caption) = (
                    difference_layout(&eye.layout),
                    Some(format!("Difference from {name}")),
                );
            }
            _ => {}
        }
        // The line is there while nothing is flipped too, so that the rows below it stay still.
        if mode != ViewMode::Image && self.against.is_some() {
            ui.weak(caption.as_deref().unwrap_or(label));
        }
        let uses_mouse = prepared
            .plan()
            .launches
            .iter()
            .any(|launch| launch.uses("mouse"));
        let drags = |wheel: bool| {
            prepared.project.params.iter().any(|param| {
                param.source.as_ref().is_ok_and(|control| {
                    control
                        .drag
                        .is_some_and(|drag| (drag == Drag::Wheel) == wheel)
                })
            })
        };
        let input = image::Input {
            takes_drag: drags(false) || uses_mouse,
            takes_wheel: drags(true),
            goal: self.goal.take(),
            is_stale: scene.is_stale,
            caption,
        };
        match mode {
            ViewMode::Image => {
                self.goal = self.image.show(
                    ui,
                    eye,
                    renderer.map(|renderer| (renderer, &mut self.canvas)),
                    input,
                    gesture,
                )
            }
            ViewMode::Table => self.table.show(ui, eye, input.goal),
            ViewMode::Plot => self.plot.show(ui, eye, input.goal),
            ViewMode::Points => self.points.show(
                ui,
                eye,
                renderer.map(|renderer| (renderer, &mut self.canvas)),
            ),
        }
    }

    fn header(
        &mut self,
        ui: &mut Ui,
        label: &str,
        mode: ViewMode,
        prepared: &Prepared,
        is_stale: bool,
    ) {
        ui.horizontal_wrapped(|ui| {
            combo(ui, "Shown resource", label, 110.0, |ui| {
                for resource in &prepared.plan().resources {
                    if ui
                        .selectable_label(*resource.name == label, &*resource.name)
                        .on_hover_text(resource.layout.to_string())
                        .clicked()
                    {
                        self.choose(
                            resource.name.value.clone(),
                            Source::Resource(resource.name.value.clone()),
                        );
                    }
                }
            });
            for (other, title) in ViewMode::ALL
                .into_iter()
                .zip(["Image", "Table", "Plot", "Points"])
            {
                self.mode = ui
                    .selectable_label(mode == other, title)
                    .clicked()
                    .then_some(other)
                    .or(self.mode);
            }
            let has_expected = prepared.planned.checks.iter().any(|check| {
                *check.check.output == label && !matches!(check.expected, Expected::Reference(_))
            });
            let menu = ui.menu_button("Against", |ui| {
                self.waiting = ui
                    .button("Pin this result")
                    .clicked()
                    .then_some(Need::Pin)
                    .or(self.waiting);
                if ui
                    .add_enabled(
                        has_expected,
                        egui::Button::new("The check's expected values"),
                    )
                    .clicked()
                {
                    self.against =
                        Some(("the expected values".into(), Source::Expected(label.into())));
                }
                if ui
                    .add_enabled(self.against.is_some(), egui::Button::new("Nothing"))
                    .clicked()
                {
                    (self.against, self.shows_difference) = (None, false);
                }
            });
            menu.response
                .on_hover_text("Compares with other values: hold Space to flip to them");
            if let Some((name, _)) = &self.against {
                ui.toggle_value(&mut self.shows_difference, "Difference")
                    .on_hover_text(format!("From {name}; hold Space to flip"));
                self.waiting = named(ui.button("Worst"), "Go to the worst element")
                    .on_hover_text("Goes to the largest absolute difference")
                    .clicked()
                    .then_some(Need::Worst)
                    .or(self.waiting);
            }
            if is_stale {
                ui.colored_label(palette(ui).warning, "Stale")
                    .on_hover_text("This is from the last version that worked");
            }
        });
    }

    /// Carries on with a pin or a search, and gives what went wrong with a comparison.
    fn wait(&mut self, eye: &mut Eye<'_>) -> Option<String> {
        match (self.waiting, &self.against) {
            (Some(Need::Pin), _) => {
                if let Ok((_, Data::Whole(array))) = &eye
                    .ask_of(eye.source.clone(), Need::Pin, Ask::Whole)?
                    .result
                {
                    self.against = Some(("the pinned result".into(), Source::Kept(array.clone())));
                }
            }
            (Some(_), Some((_, other))) => {
                let (source, len) = (
                    Source::Difference(Box::new([eye.source.clone(), other.clone()])),
                    eye.layout.len(),
                );
                let summary = eye.ask_of(source.clone(), Need::WorstSummary, Ask::Summary(vec![0]));
                let extremes = eye.ask_of(
                    source,
                    Need::Worst,
                    Ask::Buckets {
                        columns: vec![0],
                        run: Region::run(0, len),
                        width: len,
                    },
                );
                if let (Ok((_, Data::Summary(summary, _))), Ok((_, Data::Buckets(lines)))) =
                    (&summary?.result, &extremes?.result)
                {
                    self.goal = summary.first_bad.or(lines
                        .concat()
                        .concat()
                        .into_iter()
                        .max_by(|a, b| a.1.total_cmp(&b.1))
                        .map(|(index, _)| index));
                }
            }
            _ => {}
        }
        self.waiting = None;
        let own = eye.answers.iter().filter(|((pane, _), answer)| {
            *pane == eye.pane && matches!(answer.query.source, Source::Difference(_))
        });
        own.filter_map(|(_, answer)| answer.result.as_ref().err())
            .map(|error| error.with_help())
            .next()
    }
}
