//! Running the window until it is closed, or until its graphics card is reset.

use super::app::{App, Startup};
use super::graphics::Graphics;
use super::resume::Resume;
use eframe::egui::{Context, Ui};
use std::cell::RefCell;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// The app is kept outside, so that it outlives a panic of the renderer.
struct NativeWindow<'a> {
    app: &'a RefCell<Option<App>>,
    is_lost: Arc<AtomicBool>,
}

impl NativeWindow<'_> {
    fn with_app(&self, work: impl FnOnce(&mut App)) {
        if let Some(app) = &mut *self.app.borrow_mut() {
            work(app);
        }
    }
}

impl eframe::App for NativeWindow<'_> {
    /// This runs while the window is hidden too, so that a save in another editor still reloads.
    fn logic(&mut self, ctx: &Context, _: &mut eframe::Frame) {
        if self.is_lost.load(Relaxed) {
            return ctx.send_viewport_cmd(eframe::egui::ViewportCommand::Close);
        }
        self.with_app(App::update);
    }

    fn ui(&mut self, ui: &mut Ui, _: &mut eframe::Frame) {
        if !self.is_lost.load(Relaxed) {
            self.with_app(|app| app.frame(ui));
        }
    }

    fn on_exit(&mut self) {
        self.with_app(App::close);
    }
}

fn watch_for_loss(graphics: &Graphics, ctx: Context, is_lost: Arc<AtomicBool>) {
    graphics.device.set_device_lost_callback(move |_, why| {
        tracing::info!("the graphics device is lost: {why}");
        is_lost.store(true, Relaxed);
        ctx.request_repaint();
    });
}

/// egui's renderer panics once its device is lost, which is then no news.
fn silence_panics_after_loss(is_lost: Arc<AtomicBool>) {
    let report = panic::take_hook();
    panic::set_hook(Box::new(move |panic| {
        if !is_lost.load(Relaxed) {
            report(panic);
        }
    }));
}

/// Gives what the next window needs, if this one has lost its device.
pub fn run(options: eframe::NativeOptions, startup: Startup) -> eframe::Result<Option<Resume>> {
    let backup_file = startup.backup_file();
    let app = RefCell::new(None);
    let is_lost = Arc::new(AtomicBool::new(false));
    silence_panics_after_loss(is_lost.clone());

    let create: eframe::AppCreator<'_> = Box::new(|context| {
        let graphics = context.wgpu_render_state.as_ref().map(Graphics::of);
        if let Some(graphics) = &graphics {
            watch_for_loss(graphics, context.egui_ctx.clone(), is_lost.clone());
        }
        app.replace(Some(App::new(&context.egui_ctx, graphics, startup)));
        Ok(Box::new(NativeWindow {
            app: &app,
            is_lost: is_lost.clone(),
        }))
    });
    let ran = panic::catch_unwind(AssertUnwindSafe(|| {
        eframe::run_native("clpad", options, create)
    }));

    let mut app = app.into_inner();
    if let Some(app) = app.as_mut().filter(|_| ran.is_err()) {
        app.close();
    }
    match app {
        Some(app) if is_lost.load(Relaxed) && !app.state.is_quitting => {
            Ok(Some(app.end_after_reset(backup_file)))
        }
        _ => ran
            .unwrap_or_else(|panic| panic::resume_unwind(panic))
            .map(|()| None),
    }
}
