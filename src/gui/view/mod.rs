//! The render view: one or two panes, each showing data as an image, a table, a plot or points.

mod eye;
mod gpu;
mod image;
mod pane;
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
use super::widgets::empty;
use crate::data::Summary;
use crate::engine::live::{Command, Live, Tag};
use crate::engine::{Answer, Prepared, Query, Source};
use crate::expr::Value;
use crate::model::units;
use crate::project::{Drag, ParamValue, ViewMode};
use crate::protocol::{Mouse, Progress};
use eframe::egui::{self, Ui};
use eye::Eye;
use pane::Pane;
use std::collections::HashMap;
use std::rc::Rc;

/// What there is to look at.
pub struct Scene<'a> {
    pub prepared: Option<&'a Prepared>,
    pub progress: Option<&'a Progress>,
    pub is_remote: bool,
    pub is_stale: bool,
    pub has_errors: bool,
}

/// What the pointer did in a picture, in its pixels.
#[derive(Default)]
struct Gesture {
    mouse: Option<Mouse>,
    /// Along x, along y, and notches of the wheel.
    moved: [f64; 3],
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
        Self {
            renderer: graphics.map(gpu::Renderer::new),
            panes: vec![Pane::default()],
            answers: HashMap::new(),
            asked: Vec::new(),
            mouse: Mouse::default(),
            dragged: HashMap::new(),
        }
    }

    pub fn forget(&mut self) {
        for pane in &mut self.panes {
            pane.canvas.release(self.renderer.as_ref());
        }
        (self.panes, self.answers, self.asked) =
            (vec![Pane::default()], HashMap::new(), Vec::new());
    }

    pub fn take_answers(&mut self, answers: HashMap<Tag, Answer>) {
        self.answers.extend(
            answers
                .into_iter()
                .map(|(tag, answer)| (tag, Rc::new(answer))),
        );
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

    /// Goes back from a pair of kept results to the project's own.
    pub fn end_pair(&mut self) {
        for pane in self
            .panes
            .iter_mut()
            .filter(|pane| matches!(pane.subject, Some((_, Source::Kept(_)))))
        {
            (pane.subject, pane.against) = (None, None);
        }
    }

    pub fn toggle_split(&mut self) {
        match self.panes.len() {
            1 => self.panes.push(Pane::default()),
            _ => {
                if let Some(mut pane) = self.panes.pop() {
                    pane.canvas.release(self.renderer.as_ref());
                }
            }
        }
    }

    /// The first pane's subject, and the values that it shows as black and white.
    pub fn shown(&self) -> Option<(String, (f64, f64))> {
        self.panes[0]
            .last
            .as_ref()
            .map(|(name, ..)| (name.clone(), self.panes[0].image.tone.range))
    }

    pub fn is_picture(&self) -> bool {
        self.panes[0]
            .last
            .as_ref()
            .is_some_and(|(.., mode)| *mode == ViewMode::Image)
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
                    let Some((label, source, layout)) =
                        pane.subject(index, prepared, scene.progress)
                    else {
                        return empty(ui, "Add a buffer or an image to see it here.");
                    };
                    let mut eye = Eye {
                        pane: index,
                        source,
                        is_remote: scene.is_remote,
                        layout,
                        answers: &self.answers,
                        queries: &mut queries,
                    };
                    pane.show(
                        ui,
                        &label,
                        &mut eye,
                        scene,
                        self.renderer.as_ref(),
                        &mut gesture,
                    );
                });
            }
        });
        if queries != self.asked {
            self.answers
                .retain(|tag, _| queries.iter().any(|(asked, _)| asked == tag));
            live.send(Command::Look(queries.clone()));
            self.asked = queries;
        }
        let mouse = gesture.mouse.unwrap_or(Mouse {
            down: false,
            ..self.mouse
        });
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
            let (Ok(control), Some(ParamValue::Number(now))) =
                (&param.source, prepared.params.get(&param.name))
            else {
                continue;
            };
            let Some((drag, moved)) = control
                .drag
                .map(|drag| (drag, gesture.moved[drag as usize]))
                .filter(|(_, moved)| *moved != 0.0)
            else {
                continue;
            };
            let usual = control
                .min
                .zip(control.max)
                .map_or(5.0, |(min, max)| max - min)
                / if drag == Drag::Wheel { 50.0 } else { 500.0 };
            let step = control
                .step
                .as_ref()
                .and_then(|step| prepared.plan().value_of(step, &prepared.params).ok())
                .map_or(usual, Value::to_f64);
            let value = self
                .dragged
                .entry(param.name.value.clone())
                .or_insert(now.to_f64());
            *value = (*value + step * moved)
                .max(control.min.unwrap_or(f64::MIN))
                .min(control.max.unwrap_or(f64::MAX));
            let value = if let Value::Int(_) = now {
                Value::Int(value.round() as i64)
            } else {
                Value::Float(*value)
            };
            actions.push(Action::Set(
                param.name.value.clone(),
                Some(value.to_string()),
            ));
        }
    }
}

/// The range and mean, with a link to the first value that is not finite, whose index it gives when that is clicked.
fn summary_line(ui: &mut Ui, summary: &Summary) -> Option<usize> {
    ui.weak(
        Summary {
            nan: 0,
            infinite: 0,
            ..summary.clone()
        }
        .text(),
    );
    let counts = [(summary.nan, "NaN"), (summary.infinite, "infinite")]
        .into_iter()
        .filter(|(count, _)| *count > 0)
        .map(|(count, what)| format!("{count} {what}"));
    let text = egui::RichText::new(units::join(counts, ", ")).color(palette(ui).error);
    let elsewhere = egui::RichText::new("Hidden NaN or inf").color(palette(ui).error);
    let mut link = |at: Option<usize>, text, about: &str| {
        at.filter(|_| ui.button(text).on_hover_text(about).clicked())
    };
    link(summary.first_bad, text, "Go to the first").or(link(
        summary.first_bad_elsewhere,
        elsewhere,
        "It is in a channel that is not drawn; go to the first",
    ))
}
