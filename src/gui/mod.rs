//! The window. Each panel is given the state that it shows, and returns actions.

mod actions;
mod app;
mod commands;
mod devices;
mod dialogs;
mod editor;
mod graphics;
mod pacing;
mod panels;
mod settings;
mod start;
mod tasks;
#[cfg(test)]
mod tests;
mod theme;
mod toolbar;
mod view;
mod widgets;
mod workspace;

#[cfg(feature = "internals")]
pub mod benchmarks;

use crate::engine::{Start, presets};
use crate::model::{Error, ErrorKind, Result, folders};
use eframe::egui;

pub fn open(start: Start) -> Result<()> {
    let settings = settings::Store::open(folders::settings());
    let mut viewport = egui::ViewportBuilder::default()
        .with_app_id("clpad")
        .with_inner_size(settings.layout.window)
        .with_min_inner_size([1024.0, 640.0]);
    if let Some(icon) = presets::asset("assets/icon.png")
        .and_then(|png| eframe::icon_data::from_png_bytes(&png).ok())
    {
        viewport = viewport.with_icon(icon);
    }
    let mut options = eframe::NativeOptions {
        viewport,
        ..Default::default()
    };
    options.wgpu_options.wgpu_setup = graphics::setup(start.gpu.clone(), settings.gpu.clone());
    let create = |context: &eframe::CreationContext<'_>| {
        let graphics = context
            .wgpu_render_state
            .as_ref()
            .map(graphics::Graphics::of);
        Ok(Box::new(app::App::new(
            &context.egui_ctx,
            graphics,
            settings,
            folders::state(),
            start,
        )) as _)
    };
    eframe::run_native("clpad", options, Box::new(create)).map_err(|why| explain(&why))
}

fn explain(why: &eframe::Error) -> Error {
    let what = match why {
        eframe::Error::Wgpu(_) => "no graphics adapter can draw the window",
        _ => "there is no display to open the window on",
    };
    // winit's errors name a file of its own source.
    let why = why.to_string();
    let cause = why
        .split_once(".rs:")
        .and_then(|(_, rest)| rest.split_once(": "))
        .map_or(&*why, |(_, rest)| rest);
    Error::new(ErrorKind::Device, format!("{what}: {cause}")).help(
        "the window needs a desktop and a Vulkan, Metal or Direct3D 12 driver (on Debian, mesa-vulkan-drivers); \
         the command line needs neither: try `clpad run blur`",
    )
}
