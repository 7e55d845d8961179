//! Keys and the pointer in a view.

use crate::project::Drag;
use crate::protocol::Mouse;
use eframe::egui::{self, Key, Response};

/// What the pointer did for the project, in a picture's pixels.
#[derive(Default)]
pub struct Gesture {
    pub mouse: Option<Mouse>,
    /// Where the pointer is, from the middle of the picture.
    pub from_middle: [f64; 2],
    pub dragged_x: f64,
    pub dragged_y: f64,
    pub wheel_notches: f64,
}

impl Gesture {
    pub fn amount(&self, drag: Drag) -> f64 {
        match drag {
            Drag::X => self.dragged_x,
            Drag::Y => self.dragged_y,
            Drag::Wheel => self.wheel_notches,
        }
    }

    pub fn is_still(&self) -> bool {
        self.dragged_x == 0.0 && self.dragged_y == 0.0 && self.wheel_notches == 0.0
    }
}

/// Whether the key was pressed while the widget had the focus.
pub fn is_pressed(response: &Response, key: Key) -> bool {
    response.has_focus() && response.ctx.input(|input| input.key_pressed(key))
}

/// 1 for a press of `up`, -1 for one of `down`, or else 0.
pub fn key_direction(response: &Response, down: Key, up: Key) -> i8 {
    i8::from(is_pressed(response, up)) - i8::from(is_pressed(response, down))
}

/// Where the arrow keys point, on the screen.
pub fn arrow_direction(response: &Response) -> egui::Vec2 {
    let x = key_direction(response, Key::ArrowLeft, Key::ArrowRight);
    let y = key_direction(response, Key::ArrowUp, Key::ArrowDown);
    egui::vec2(x.into(), y.into())
}

/// Otherwise the arrows would move the focus to another widget.
pub fn keep_arrow_keys(response: &Response) {
    let filter = egui::EventFilter {
        horizontal_arrows: true,
        vertical_arrows: true,
        ..Default::default()
    };
    response
        .ctx
        .memory_mut(|memory| memory.set_focus_lock_filter(response.id, filter));
}

/// In points, while the pointer is over the widget.
pub fn wheel_delta(response: &Response) -> f32 {
    if response.contains_pointer() {
        response.ctx.input(|input| input.smooth_scroll_delta.y)
    } else {
        0.0
    }
}
