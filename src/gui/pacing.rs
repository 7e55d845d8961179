//! Keeps input in order when frames are slow. egui takes a frame's events as one moment, so text that arrives together
//! with a click or a shortcut would go to the wrong widget, or to none.

use super::menu::MenuItem;
use eframe::egui::{self, Event, Key, Pos2};
use std::collections::VecDeque;

/// A dialog is asked for in one frame, measured in the next, and takes the focus in the third.
const SETTLING_FRAMES: u64 = 3;

pub fn install(ctx: &egui::Context) {
    // Otherwise a slow frame between the press and the release undoes a click.
    ctx.options_mut(|options| options.input_options.max_click_duration = f64::INFINITY);
    ctx.add_plugin(Pacer::default());
}

#[derive(Clone, Copy, PartialEq)]
enum InputStep {
    Typing,
    /// A key that may move the focus or change the text as a whole.
    CommandKey(Key),
    /// The same once its key is up, so that the next press is no repeat.
    CommandKeyReleased,
    Button(Pos2),
}

impl InputStep {
    fn of(event: &Event) -> Option<Self> {
        match *event {
            Event::Key {
                key,
                pressed: true,
                modifiers,
                ..
            } => {
                let is_shortcut = MenuItem::all()
                    .filter_map(MenuItem::shortcut)
                    .any(|shortcut| {
                        shortcut.logical_key == key
                            && modifiers.matches_logically(shortcut.modifiers)
                    });
                let moves_focus = matches!(key, Key::Enter | Key::Tab | Key::Escape);
                Some(if is_shortcut || moves_focus {
                    Self::CommandKey(key)
                } else {
                    Self::Typing
                })
            }
            Event::Text(_) | Event::Ime(_) | Event::Paste(_) | Event::Copy | Event::Cut => {
                Some(Self::Typing)
            }
            Event::PointerButton { pos, .. } => Some(Self::Button(pos)),
            _ => None,
        }
    }

    /// How many frames must lie between this step and an event.
    fn gap_to(self, event: &Event, click_distance: f32) -> u64 {
        match (self, Self::of(event), event) {
            // A button is taken to be where the pointer ends its frame.
            (Self::Button(_), _, Event::PointerMoved(_)) => 1,
            (_, None, _) | (_, _, Event::PointerButton { pressed: false, .. }) => 0,
            (Self::Button(last), Some(Self::Button(next)), _)
                if last.distance(next) <= click_distance =>
            {
                0
            }
            (_, Some(next), _) if next == self => 0,
            (Self::Typing, ..) => 1,
            _ => SETTLING_FRAMES,
        }
    }
}

#[derive(Default)]
struct Pacer {
    waiting: VecDeque<Event>,
    /// The latest step, and its frame.
    last: Option<(InputStep, u64)>,
}

impl Pacer {
    fn next_event(&mut self, frame: u64, click_distance: f32) -> Option<Event> {
        let last = self.last;
        self.waiting.pop_front_if(|event| {
            last.is_none_or(|(step, at)| at + step.gap_to(event, click_distance) <= frame)
        })
    }

    fn note(&mut self, event: &Event, frame: u64) {
        if let Some((InputStep::CommandKey(held), at)) = self.last
            && matches!(*event, Event::Key { key, pressed: false, .. } if key == held)
        {
            self.last = Some((InputStep::CommandKeyReleased, at));
        } else if let Some(step) = InputStep::of(event) {
            self.last = Some((step, frame));
        }
    }
}

impl egui::Plugin for Pacer {
    fn debug_name(&self) -> &'static str {
        "pacer"
    }

    fn input_hook(&mut self, ctx: &egui::Context, input: &mut egui::RawInput) {
        let frame = ctx.cumulative_frame_nr();
        let click_distance = ctx.options(|options| options.input_options.max_click_dist);
        self.waiting.extend(input.events.drain(..));
        while let Some(event) = self.next_event(frame, click_distance) {
            self.note(&event, frame);
            input.events.push(event);
        }
    }

    fn on_end_pass(&mut self, ui: &mut egui::Ui) {
        if !self.waiting.is_empty() {
            ui.ctx().request_repaint();
        }
    }
}
