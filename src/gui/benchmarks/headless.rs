//! The window without a screen.

use crate::engine::{Setup, Start};
use crate::gui::app::{App, Startup};
use eframe::egui::{self, Event, Pos2, vec2};
use std::path::Path;
use std::time::{Duration, Instant};

const WINDOW_SIZE: egui::Vec2 = vec2(1400.0, 860.0);

pub struct HeadlessWindow {
    pub ctx: egui::Context,
    pub app: App,
    opened: Instant,
}

impl HeadlessWindow {
    pub fn open(setup: Setup, selector: &str, state_folder: &Path) -> Self {
        let flags = Start {
            setup: Some(setup),
            device: Some(selector.into()),
            ..Start::default()
        };
        let mut startup = Startup::read(flags, state_folder, state_folder);
        startup.settings.judge_edits = false;
        let ctx = egui::Context::default();
        Self {
            app: App::new(&ctx, None, startup),
            ctx,
            opened: Instant::now(),
        }
    }

    pub fn time_frame(&mut self, events: Vec<Event>) -> Duration {
        std::thread::sleep(Duration::from_millis(8));
        let started = Instant::now();
        let input = egui::RawInput {
            screen_rect: Some(egui::Rect::from_min_size(Pos2::ZERO, WINDOW_SIZE)),
            events,
            time: Some(self.opened.elapsed().as_secs_f64()),
            ..Default::default()
        };
        let mut output = self.ctx.run_ui(input, |ui| self.app.frame(ui));
        output.textures_delta.clear();
        self.ctx.tessellate(output.shapes, 1.0);
        started.elapsed()
    }

    pub fn has_run(&self) -> bool {
        let state = &self.app.state;
        let run = &state.workspace.as_ref().expect("the project opens").run;
        assert!(run.error.is_none(), "{:?}", run.error);
        state.engine.busy.is_none()
            && run
                .progress
                .as_ref()
                .is_some_and(|progress| progress.frame > 0)
    }

    pub fn click(&mut self, pos: Pos2) {
        self.time_frame(vec![Event::PointerMoved(pos)]);
        for pressed in [true, false] {
            self.time_frame(vec![Event::PointerButton {
                pos,
                button: egui::PointerButton::Primary,
                pressed,
                modifiers: Default::default(),
            }]);
        }
    }
}
