//! The render view: one or two panes, each showing data as an image, a table, a plot or points.
//!
//! While it draws, a pane asks for what it needs, and uses the last answer. An answer carries its own region and
//! layout, so an old one is drawn where it belongs and never as something else.

mod gpu;
mod image;
mod plot;
mod points;
mod raster;
mod table;
mod tone;

#[cfg(feature = "internals")]
pub use gpu::{Canvas, Renderer};

use super::actions::Action;
use super::graphics::Graphics;
use super::theme::palette;
use super::widgets::{combo, empty, named};
use crate::data::{Summary, difference_layout};
use crate::engine::live::{Command, Live, Tag};
use crate::engine::{Answer, Ask, Data, Prepared, Query, Source};
use crate::expr::Value;
use crate::model::{Layout, units};
use crate::plan::Expected;
use crate::project::{Drag, ParamValue, ViewMode};
use crate::protocol::{Mouse, Progress};
use eframe::egui::{self, Ui};
use std::collections::HashMap;
use std::rc::Rc;

/// What there is to look at.
pub struct Scene<'a> {
    pub prepared: Option<&'a Prepared>,
    pub progress: Option<&'a Progress>,
    pub is_stale: bool,
    pub has_errors: bool,
}

/// A pane's separate needs, each of which holds one answer.
#[derive(Clone, Copy)]
enum Need {
    Picture,
    Values,
    Summary,
    Buckets,
    Pin,
    Worst,
    WorstSummary,
}

/// A pane's line to the engine for one frame.
struct Eye<'a> {
    pane: usize,
    source: Source,
    layout: Layout,
    answers: &'a HashMap<Tag, Rc<Answer>>,
    queries: &'a mut Vec<(Tag, Query)>,
}

impl<'a> Eye<'a> {
    fn ask_of(&mut self, source: Source, need: Need, ask: Ask) -> Option<&'a Rc<Answer>> {
        self.queries.push(((self.pane, need as usize), Query { source: source.clone(), ask }));
        self.answers.get(&(self.pane, need as usize)).filter(|answer| answer.query.source == source)
    }

    /// The last answer to this need that is of the same source and layout, with what was asked then.
    fn ask(&mut self, need: Need, ask: Ask) -> Option<(&'a Ask, &'a Data)> {
        let answer = self.ask_of(self.source.clone(), need, ask)?;
        answer
            .result
            .as_ref()
            .ok()
            .filter(|(layout, _)| *layout == self.layout)
            .map(|(_, data)| (&answer.query.ask, data))
    }

    fn summary(&mut self, columns: Vec<usize>) -> Option<(&'a Summary, &'a [u64])> {
        match self.ask(Need::Summary, Ask::Summary(columns.clone()))? {
            (Ask::Summary(answered), Data::Summary(summary, counts)) if *answered == columns => Some((summary, counts)),
            _ => None,
        }
    }

    fn picture(&mut self, region: crate::model::Region) -> Option<&'a Rc<Answer>> {
        self.ask(Need::Picture, Ask::Picture(region)).and(self.answers.get(&(self.pane, Need::Picture as usize)))
    }
}

/// What the pointer did in a picture, in its pixels.
#[derive(Default)]
struct Gesture {
    mouse: Option<Mouse>,
    /// Along x, along y, and notches of the wheel.
    moved: [f64; 3],
}

#[derive(Default)]
struct Pane {
    /// A label and its data; `None` follows the project's choice.
    subject: Option<(String, Source)>,
    mode: Option<ViewMode>,
    against: Option<(String, Source)>,
    shows_difference: bool,
    is_peeking: bool,
    /// A pin or a search for the worst element that waits for its answer.
    waiting: Option<Need>,
    /// An element to bring into view.
    goal: Option<usize>,
    /// What was shown last, by which a change of subject is noticed.
    last: Option<(String, Layout, ViewMode)>,
    image: image::ImageView,
    table: table::TableView,
    plot: plot::PlotView,
    points: points::PointsView,
    canvas: gpu::Canvas,
}

pub struct Views {
    renderer: Option<gpu::Renderer>,
    panes: Vec<Pane>,
    answers: HashMap<Tag, Rc<Answer>>,
    asked: Vec<(Tag, Query)>,
    mouse: Mouse,
    /// Each dragged parameter's exact value during a drag.
    dragged: HashMap<String, f64>,
}

impl Views {
    pub fn new(graphics: Option<Graphics>) -> Self {
        let (answers, asked, mouse, dragged) = Default::default();
        Self {
            renderer: graphics.map(gpu::Renderer::new),
            panes: vec![Pane::default()],
            answers,
            asked,
            mouse,
            dragged,
        }
    }

    pub fn forget(&mut self) {
        self.panes.iter_mut().for_each(|pane| pane.canvas.release(self.renderer.as_ref()));
        (self.panes, self.answers, self.asked) = (vec![Pane::default()], HashMap::new(), Vec::new());
    }

    pub fn take_answers(&mut self, answers: HashMap<Tag, Answer>) {
        self.answers.extend(answers.into_iter().map(|(tag, answer)| (tag, Rc::new(answer))));
    }

    pub fn show_resource(&mut self, name: String) {
        self.panes[0].choose(name.clone(), Source::Resource(name));
    }

    /// Shows data that was just added, until the kernel changes and its result matters again.
    pub fn peek(&mut self, name: String) {
        self.show_resource(name);
        self.panes[0].is_peeking = true;
    }

    pub fn end_peek(&mut self) {
        if std::mem::take(&mut self.panes[0].is_peeking) {
            self.panes[0].subject = None;
        }
    }

    pub fn show_pair(&mut self, [a, b]: [(String, Source); 2]) {
        self.panes.resize_with(2, Pane::default);
        for (pane, (own, other)) in self.panes.iter_mut().zip([(a.clone(), b.clone()), (b, a)]) {
            pane.choose(own.0, own.1);
            pane.against = Some(other);
        }
    }

    pub fn toggle_split(&mut self) {
        match self.panes.len() {
            1 => self.panes.push(Pane::default()),
            _ => self.panes.pop().iter_mut().for_each(|pane| pane.canvas.release(self.renderer.as_ref())),
        }
    }

    /// The first pane's subject, and the values that it shows as black and white.
    pub fn shown(&self) -> Option<(String, (f64, f64))> {
        self.panes[0].last.as_ref().map(|(name, ..)| (name.clone(), self.panes[0].image.tone.range))
    }

    pub fn is_picture(&self) -> bool {
        self.panes[0].last.as_ref().is_some_and(|(.., mode)| *mode == ViewMode::Image)
    }

    pub fn show(&mut self, ui: &mut Ui, scene: &Scene<'_>, live: &Live, actions: &mut Vec<Action>) {
        let Some(prepared) = scene.prepared else {
            return empty(
                ui,
                if scene.has_errors {
                    "The result appears here once the problems below are mended."
                } else {
                    "The result appears here after the first run."
                },
            );
        };
        let (mut queries, mut gesture) = (Vec::new(), Gesture::default());
        ui.columns(self.panes.len(), |columns| {
            for (index, (ui, pane)) in columns.iter_mut().zip(&mut self.panes).enumerate() {
                ui.push_id(index, |ui| {
                    ui.set_clip_rect(ui.max_rect().expand(2.0));
                    let Some((label, source, layout)) = pane.subject(index, prepared, scene.progress) else {
                        return empty(ui, "Add a buffer or an image to see it here.");
                    };
                    let mut eye = Eye { pane: index, source, layout, answers: &self.answers, queries: &mut queries };
                    pane.show(ui, &label, &mut eye, scene, self.renderer.as_ref(), &mut gesture);
                });
            }
        });
        if queries != self.asked {
            self.answers.retain(|tag, _| queries.iter().any(|(asked, _)| asked == tag));
            live.send(Command::Look(queries.clone()));
            self.asked = queries;
        }
        let mouse = gesture.mouse.unwrap_or(Mouse { down: false, ..self.mouse });
        if std::mem::replace(&mut self.mouse, mouse) != mouse {
            live.send(Command::Mouse(mouse));
        }
        self.drag_params(prepared, &gesture, actions);
    }

    fn drag_params(&mut self, prepared: &Prepared, gesture: &Gesture, actions: &mut Vec<Action>) {
        if gesture.moved == [0.0; 3] && !self.mouse.down {
            self.dragged.clear();
        }
        for param in &prepared.project.params {
            let (Ok(control), Some(ParamValue::Number(now))) = (&param.source, prepared.params.get(&param.name)) else {
                continue;
            };
            let Some((drag, moved)) =
                control.drag.map(|drag| (drag, gesture.moved[drag as usize])).filter(|(_, moved)| *moved != 0.0)
            else {
                continue;
            };
            let usual = control.min.zip(control.max).map_or(5.0, |(min, max)| max - min)
                / if drag == Drag::Wheel { 50.0 } else { 500.0 };
            let step = control
                .step
                .as_ref()
                .and_then(|step| prepared.plan().value_of(step, &prepared.params).ok())
                .map_or(usual, Value::to_f64);
            let value = self.dragged.entry(param.name.value.clone()).or_insert(now.to_f64());
            *value = (*value + step * moved).max(control.min.unwrap_or(f64::MIN)).min(control.max.unwrap_or(f64::MAX));
            let value = if let Value::Int(_) = now { Value::Int(value.round() as i64) } else { Value::Float(*value) };
            actions.push(Action::Set(param.name.value.clone(), Some(value.to_string())));
        }
    }
}

impl Pane {
    fn choose(&mut self, label: String, source: Source) {
        self.is_peeking = false;
        (self.subject, self.mode, self.against, self.shows_difference) = (Some((label, source)), None, None, false);
    }

    fn subject(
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
        let result =
            || prepared.project.view.show.as_ref().and_then(|name| plan.resource(name)).or(plan.outputs().last());
        let at = chosen
            .or_else(|| if index == 0 { result() } else { (0..plan.resources.len()).find(|&at| Some(at) != result()) })
            .unwrap_or(0);
        let name = plan.resources.get(at)?.name.value.clone();
        let held =
            progress.and_then(|progress| plan.resources.get(*progress.storage.get(at)?)).unwrap_or(&plan.resources[at]);
        Some((name.clone(), Source::Resource(name), held.layout.clone()))
    }

    fn show(
        &mut self,
        ui: &mut Ui,
        label: &str,
        eye: &mut Eye<'_>,
        scene: &Scene<'_>,
        renderer: Option<&gpu::Renderer>,
        gesture: &mut Gesture,
    ) {
        let prepared = scene.prepared.expect("checked by `Views::show`");
        let view = Some(&prepared.project.view)
            .filter(|view| view.show.as_ref().map_or(eye.pane == 0 && self.subject.is_none(), |name| **name == label));
        let usual = match &eye.layout {
            layout if layout.image.is_some() || layout.shape.len() > 1 => ViewMode::Image,
            layout if layout.len() > 32 && layout.elem.vector().is_some() => ViewMode::Plot,
            _ => ViewMode::Table,
        };
        let mode = self.mode.or(view.and_then(|view| view.mode)).unwrap_or(usual);
        if self.last.as_ref().is_none_or(|(name, layout, _)| (name.as_str(), layout) != (label, &eye.layout)) {
            (self.table, self.plot, self.points) = Default::default();
            self.image = image::ImageView::new(&eye.layout, view.and_then(|view| view.range));
        }
        self.last = Some((label.into(), eye.layout.clone(), mode));
        self.header(ui, label, mode, prepared, scene.is_stale);
        if let Some(problem) = self.wait(eye) {
            ui.colored_label(palette(ui).error, problem);
        }
        let is_flipped = ui.input(|input| input.key_down(egui::Key::Space))
            && (self.image.has_focus || ui.memory(|memory| memory.focused().is_none()) && ui.ui_contains_pointer());
        let mut caption = None;
        match &self.against {
            Some((name, other)) if is_flipped => (eye.source, caption) = (other.clone(), Some(name.clone())),
            Some((name, other)) if self.shows_difference => {
                eye.source = Source::Difference(Box::new([eye.source.clone(), other.clone()]));
                (eye.layout, caption) = (difference_layout(&eye.layout), Some(format!("Difference from {name}")));
            }
            _ => {}
        }
        let uses_mouse = prepared.plan().launches.iter().any(|launch| launch.uses("mouse"));
        let drags = |wheel: bool| {
            prepared.project.params.iter().any(|param| {
                param
                    .source
                    .as_ref()
                    .is_ok_and(|control| control.drag.is_some_and(|drag| (drag == Drag::Wheel) == wheel))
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
                self.goal =
                    self.image.show(ui, eye, renderer.map(|renderer| (renderer, &mut self.canvas)), input, gesture)
            }
            ViewMode::Table => self.table.show(ui, eye, input.goal),
            ViewMode::Plot => self.plot.show(ui, eye, input.goal),
            ViewMode::Points => self.points.show(ui, eye, renderer.map(|renderer| (renderer, &mut self.canvas))),
        }
    }

    fn header(&mut self, ui: &mut Ui, label: &str, mode: ViewMode, prepared: &Prepared, is_stale: bool) {
        ui.horizontal_wrapped(|ui| {
            combo(ui, "Shown resource", label, 110.0, |ui| {
                for resource in &prepared.plan().resources {
                    if ui
                        .selectable_label(*resource.name == label, &*resource.name)
                        .on_hover_text(resource.layout.to_string())
                        .clicked()
                    {
                        self.choose(resource.name.value.clone(), Source::Resource(resource.name.value.clone()));
                    }
                }
            });
            for (other, title) in ViewMode::ALL.into_iter().zip(["Image", "Table", "Plot", "Points"]) {
                self.mode = ui.selectable_label(mode == other, title).clicked().then_some(other).or(self.mode);
            }
            let has_expected = prepared
                .planned
                .checks
                .iter()
                .any(|check| *check.check.output == label && !matches!(check.expected, Expected::Reference(_)));
            let menu = ui.menu_button("Against", |ui| {
                self.waiting = ui.button("Pin this result").clicked().then_some(Need::Pin).or(self.waiting);
                if ui.add_enabled(has_expected, egui::Button::new("The check's expected values")).clicked() {
                    self.against = Some(("the expected values".into(), Source::Expected(label.into())));
                }
                if ui.add_enabled(self.against.is_some(), egui::Button::new("Nothing")).clicked() {
                    (self.against, self.shows_difference) = (None, false);
                }
            });
            menu.response.on_hover_text("Compares with other values: hold Space to flip to them");
            if let Some((name, _)) = &self.against {
                ui.toggle_value(&mut self.shows_difference, "Difference")
                    .on_hover_text(format!("From {name}; hold Space to flip"));
                self.waiting = named(ui.button("Worst"), "Go to the worst element")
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
                if let Ok((_, Data::Whole(array))) = &eye.ask_of(eye.source.clone(), Need::Pin, Ask::Whole)?.result {
                    self.against = Some(("the pinned result".into(), Source::Kept(array.clone())));
                }
            }
            (Some(_), Some((_, other))) => {
                let (source, len) =
                    (Source::Difference(Box::new([eye.source.clone(), other.clone()])), eye.layout.len());
                let summary = eye.ask_of(source.clone(), Need::WorstSummary, Ask::Summary(vec![0]));
                let extremes = eye.ask_of(
                    source,
                    Need::Worst,
                    Ask::Buckets { columns: vec![0], run: crate::model::Region::run(0, len), width: len },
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
        let own = eye
            .answers
            .iter()
            .filter(|((pane, _), answer)| *pane == eye.pane && matches!(answer.query.source, Source::Difference(_)));
        own.filter_map(|(_, answer)| answer.result.as_ref().err()).map(|error| error.with_help()).next()
    }
}

/// The range and mean, with a link to the first value that is not finite, whose index it gives when that is clicked.
fn summary_line(ui: &mut Ui, summary: &Summary) -> Option<usize> {
    ui.weak(Summary { nan: 0, infinite: 0, ..summary.clone() }.text());
    let counts = [(summary.nan, "NaN"), (summary.infinite, "infinite")]
        .into_iter()
        .filter(|(count, _)| *count > 0)
        .map(|(count, what)| format!("{count} {what}"));
    let text = egui::RichText::new(units::join(counts, ", ")).color(palette(ui).error);
    summary.first_bad.filter(|_| ui.button(text).on_hover_text("Go to the first").clicked())
}
