//! Icons, drawn as shapes so that they are sharp at any scale and need no font.

use super::theme::palette;
use super::widgets::named;
use eframe::egui::{Button, Color32, Painter, Pos2, Rect, Shape, Stroke, Ui, Vec2, lerp, pos2};
use std::f32::consts::TAU;

#[derive(Clone, Copy)]
pub enum Icon {
    RunOnce,
    Play,
    Pause,
    Step,
    Reset,
    Stop,
    Clock,
    Bars,
    Pair,
    Sliders,
    Shield,
    Up,
    Down,
    Maximise,
    Restore,
}

/// Draws on a grid of 12 by 12.
struct Pen<'a> {
    painter: &'a Painter,
    rect: Rect,
    colour: Color32,
}

impl Pen<'_> {
    fn points(&self, points: impl IntoIterator<Item = [f32; 2]>) -> Vec<Pos2> {
        let place = |[x, y]: [f32; 2]| {
            pos2(
                lerp(self.rect.x_range(), x / 12.0),
                lerp(self.rect.y_range(), y / 12.0),
            )
        };
        points.into_iter().map(place).collect()
    }

    fn line(&self, points: impl IntoIterator<Item = [f32; 2]>) {
        let stroke = Stroke::new(1.3, self.colour);
        self.painter.add(Shape::line(self.points(points), stroke));
    }

    fn fill(&self, corners: impl IntoIterator<Item = [f32; 2]>) {
        let shape = Shape::convex_polygon(self.points(corners), self.colour, Stroke::NONE);
        self.painter.add(shape);
    }

    fn block(&self, [left, top]: [f32; 2], [right, bottom]: [f32; 2]) {
        self.fill([[left, top], [right, top], [right, bottom], [left, bottom]]);
    }

    fn arrow(&self, left: f32, right: f32) {
        self.fill([[left, 1.0], [right, 6.0], [left, 11.0]]);
    }

    /// Clockwise from the right, in turns.
    fn arc(&self, from: f32, to: f32) {
        let angles = (0..=24).map(|step| TAU * lerp(from..=to, step as f32 / 24.0));
        self.line(angles.map(|angle| [6.0 + 5.0 * angle.cos(), 6.0 + 5.0 * angle.sin()]));
    }
}

impl Icon {
    pub const SIZE: f32 = 12.0;

    /// Says whether it was clicked.
    pub fn button(self, ui: &mut Ui, name: &str) -> bool {
        let size = Vec2::splat(ui.spacing().interact_size.y);
        let response = ui.add(Button::new("").min_size(size).frame_when_inactive(false));
        let rect = Rect::from_center_size(response.rect.center(), Vec2::splat(Self::SIZE));
        self.paint(ui.painter(), rect, palette(ui).weak);
        named(response, name).on_hover_text(name).clicked()
    }

    pub fn paint(self, painter: &Painter, rect: Rect, colour: Color32) {
        let pen = Pen {
            painter,
            rect,
            colour,
        };
        match self {
            Self::RunOnce => pen.arrow(2.0, 11.0),
            Self::Play => {
                pen.arrow(0.0, 6.0);
                pen.arrow(6.0, 12.0);
            }
            Self::Pause => {
                pen.block([2.0, 1.0], [5.0, 11.0]);
                pen.block([7.0, 1.0], [10.0, 11.0]);
            }
            Self::Step => {
                pen.arrow(1.0, 8.0);
                pen.block([9.0, 1.0], [11.0, 11.0]);
            }
            Self::Reset => {
                pen.arc(0.6, 1.45);
                pen.fill([[0.0, 0.5], [4.5, 5.0], [0.0, 5.0]]);
            }
            Self::Stop => pen.block([1.5, 1.5], [10.5, 10.5]),
            Self::Clock => {
                pen.arc(0.0, 1.0);
                pen.line([[6.0, 3.0], [6.0, 6.0], [8.5, 7.5]]);
            }
            Self::Bars => {
                pen.block([1.0, 1.0], [7.0, 3.0]);
                pen.block([1.0, 5.0], [12.0, 7.0]);
                pen.block([1.0, 9.0], [4.0, 11.0]);
            }
            Self::Pair => {
                pen.block([1.0, 5.0], [5.0, 11.0]);
                pen.block([7.0, 1.0], [11.0, 11.0]);
            }
            Self::Sliders => {
                for (y, knob) in [(3.0, 8.0), (9.0, 4.0)] {
                    pen.line([[0.0, y], [12.0, y]]);
                    pen.block([knob - 1.5, y - 2.0], [knob + 1.5, y + 2.0]);
                }
            }
            Self::Up => pen.line([[2.0, 8.0], [6.0, 4.0], [10.0, 8.0]]),
            Self::Down => pen.line([[2.0, 4.0], [6.0, 8.0], [10.0, 4.0]]),
            Self::Maximise => {
                pen.line([[7.0, 1.0], [11.0, 1.0], [11.0, 5.0]]);
                pen.line([[1.0, 7.0], [1.0, 11.0], [5.0, 11.0]]);
            }
            Self::Restore => {
                pen.line([[7.5, 0.5], [7.5, 4.5], [11.5, 4.5]]);
                pen.line([[0.5, 7.5], [4.5, 7.5], [4.5, 11.5]]);
            }
            Self::Shield => {
                let right = [[6.0, 0.5], [10.5, 2.0], [10.0, 8.0], [6.0, 11.5]];
                pen.line(right);
                pen.line(right.map(|[x, y]| [12.0 - x, y]));
            }
        }
    }
}
