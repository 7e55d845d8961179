//! The window. `app` explains its loop, and `docs/architecture.md` how to add to it.

// Looks.
mod graphics;
mod icons;

mod theme;
mod widgets;

// What the user can ask for.
mod code;
mod command;
mod maximiser;
mod menu;
mod opening;
mod pacing;
mod prompt;
mod revisit;
mod settings;

// What the window knows.
mod editor;
mod state;

// Drawing.
mod dialogs;
mod panels;
mod screen;
mod sidebar;
mod start_page;
mod status_bar;
mod toolbar;
mod view;

// Acting.
mod app;
mod arrangement;
mod charts;
mod disk;

#[cfg(feature = "internals")]
pub mod benchmarks;
#[cfg(test)]
mod tests;

use crate::engine::{Start, presets};
use crate::model::{Error, ErrorKind, Result, folders};
use app::{App, Startup};
use eframe::egui::ViewportBuilder;
use graphics::Graphics;

/// Returns when the window has closed.
pub fn open(flags: Start) -> Result<()> {
    let startup = Startup::read(flags, &folders::settings(), &folders::state());
    let mut options = eframe::NativeOptions {
        viewport: viewport(startup.settings.layout.window),
        ..Default::default()
    };
    options.wgpu_options.wgpu_setup =
        graphics::setup(startup.flags.gpu.clone(), startup.settings.gpu.clone());
    let create: eframe::AppCreator<'_> = Box::new(|context| {
        let graphics = context.wgpu_render_state.as_ref().map(Graphics::of);
        Ok(Box::new(App::new(&context.egui_ctx, graphics, startup)))
    });
    eframe::run_native("clpad", options, create).map_err(|why| explain(&why))
}

fn viewport(size: [f32; 2]) -> ViewportBuilder {
    let viewport = ViewportBuilder::default()
        .with_app_id("clpad")
        .with_inner_size(size)
        .with_min_inner_size([1024.0, 640.0]);
    let png = presets::asset("assets/icon.png").unwrap_or_default();
    match eframe::icon_data::from_png_bytes(&png) {
        Ok(icon) => viewport.with_icon(icon),
        Err(_) => viewport,
    }
}

fn explain(why: &eframe::Error) -> Error {
    let what = match why {
        eframe::Error::Wgpu(_) => "no graphics adapter can draw the window",
        _ => "there is no display to open the window on",
    };
    // winit's errors begin with a file and a line of its own source.
    let why = why.to_string();
    let cause = why
        .split_once(".rs:")
        .and_then(|(_, rest)| rest.split_once(": "))
        .map_or(&*why, |(_, rest)| rest);
    Error::new(ErrorKind::Device, format!("{what}: {cause}")).help(
        "the window needs a desktop and a Vulkan, Metal or Direct3D 12 driver \
         (on Debian, mesa-vulkan-drivers); the command line needs neither: try `clpad run blur`",
    )
}
