//! The window's loop. State moves one way:
//!
//! 1. `Screen` draws from the `State`, and returns commands.
//! 2. `apply` carries out each command, and sends requests to the engine and the disk.
//! 3. `fold` takes their events into the `State`.
//! 4. `timers` sends what has come due: a reload, a backup, or the timing of an edit.

mod add_data;
mod apply;
mod capture;
mod code;
mod debug;
mod devices;
mod diagnostics;
mod edits;
mod fold;
mod names;
mod open;
mod probe;
mod prompts;
mod recording;
mod reset;
mod revisit;
mod save;
mod startup;
mod tasks;
mod timers;
mod whole_build;

pub use startup::Startup;

use super::dialogs::Dialog;
use super::disk::Disk;
use super::graphics::Graphics;
use super::screen::Screen;
use super::settings::SettingChange;
use super::state::{Devices, Notice, State};
use super::{pacing, theme};
use crate::engine::live::{Live, LiveRequest};
use crate::model::Error;
use eframe::egui::{self, Theme, Ui};
use std::path::Path;
use std::sync::mpsc::{Receiver, channel};

pub struct App {
    pub(super) state: State,
    pub(super) screen: Screen,
    ctx: egui::Context,
    live: Live,
    pub(super) disk: Disk,
    graphics_errors: Receiver<Error>,
}

/// Lets another thread ask for a frame.
fn waker(ctx: &egui::Context) -> impl Fn() + Clone + Send + Sync + 'static {
    let ctx = ctx.clone();
    move || ctx.request_repaint()
}

fn watch_for_errors(ctx: &egui::Context, graphics: Option<&Graphics>) -> Receiver<Error> {
    let (report, errors) = channel();
    let wake = waker(ctx);
    if let Some(graphics) = graphics {
        graphics.on_error(move |error| {
            let _ = report.send(error);
            wake();
        });
    }
    errors
}

impl App {
    pub fn new(ctx: &egui::Context, graphics: Option<Graphics>, startup: Startup) -> Self {
        theme::install(ctx);
        pacing::install(ctx);
        // Ctrl and + zoom the editor, and not the whole window.
        ctx.options_mut(|options| options.zoom_with_keyboard = false);

        let flags = startup.flags;
        let card = graphics.as_ref().and_then(Graphics::card);
        let devices = Devices::new(flags.device, flags.hosts, flags.remote_program);
        let mut app = Self {
            ctx: ctx.clone(),
            live: Live::start(startup.state_folder, card, flags.route, waker(ctx)),
            disk: Disk::start(startup.files, waker(ctx)),
            graphics_errors: watch_for_errors(ctx, graphics.as_ref()),
            screen: Screen::new(graphics, &startup.settings),
            state: State::new(startup.settings, flags.timeout, devices),
        };
        app.follow_settings();
        app.scan_devices();
        match startup.project {
            Some(Ok(project)) => app.install_project(project),
            Some(Err(error)) => app.report(error),
            None => {}
        }
        if let Some(resume) = startup.resumed {
            app.take_over(resume);
        }
        app.screen.dialog = startup
            .abandoned
            .map(|backup| Dialog::Restore(backup.into()));
        app
    }

    pub fn frame(&mut self, ui: &mut Ui) {
        self.update();
        for command in self.screen.show(ui, &mut self.state) {
            if let Err(error) = self.apply(command) {
                self.report(error);
            }
            self.ctx.request_repaint();
        }
        // What was typed or asked for in this frame starts its timers now.
        self.run_timers();
        self.screen.show_title(&self.ctx, self.state.window_title());
    }

    /// Writes all that the next window should find.
    pub fn close(&mut self) {
        // A window that was not closed by its user leaves its unsaved text to be offered.
        if self.state.is_quitting {
            self.disk.back_up(None, None);
        } else {
            self.back_up();
        }
        self.remember_visit();
        self.remember_arrangements();
        self.disk.flush();
    }

    pub fn update(&mut self) {
        self.fold_events();
        self.run_timers();
    }

    fn report(&mut self, error: Error) {
        tracing::info!("{}", error.with_help());
        self.state.notice = Some(Notice::Failed(error));
    }

    fn report_saved(&mut self, path: &Path) {
        self.state.notice = Some(Notice::Done(format!("Saved {}", path.display())));
    }

    fn change_setting(&mut self, change: SettingChange) {
        let before = self.state.settings.clone();
        self.state.settings.apply(change.clone());
        if self.state.settings != before {
            self.disk.store_setting(change, before);
            self.follow_settings();
        }
    }

    fn follow_settings(&self) {
        let theme = if self.state.settings.light {
            Theme::Light
        } else {
            Theme::Dark
        };
        self.ctx.set_theme(theme);
        self.live
            .send(LiveRequest::SetTimeout(self.state.frame_timeout()));
    }
}
