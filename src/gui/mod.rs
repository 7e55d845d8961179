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
mod resume;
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
mod event_loop;

#[cfg(feature = "internals")]
pub mod benchmarks;
#[cfg(test)]
mod tests;

use crate::engine::{self, Start, presets};
use crate::model::{Error, ErrorKind, Result, folders};
use app::Startup;
use eframe::egui::ViewportBuilder;
use eframe::egui_wgpu::WgpuError;
use std::time::{Duration, Instant};

/// How long a card that is still recovering from a reset gets, before the next try.
const RECOVERY_PAUSE: Duration = Duration::from_secs(3);

/// Returns when the window has closed.
pub fn open(flags: Result<Start>) -> Result<()> {
    engine::close_own_console();
    flags.and_then(run).inspect_err(show_if_unread)
}

/// On Windows, a program that Explorer started has nowhere to print.
fn show_if_unread(error: &Error) {
    if !engine::has_standard_error() {
        rfd::MessageDialog::new()
            .set_level(rfd::MessageLevel::Error)
            .set_title("clpad")
            .set_description(error.with_help())
            .show();
    }
}

fn run(flags: Start) -> Result<()> {
    let opened = Instant::now();
    let startup = Startup::read(flags, &folders::settings(), &folders::state());
    let earlier = startup.resumed.clone();
    let mut options = eframe::NativeOptions {
        viewport: viewport(startup.settings.layout.window),
        ..Default::default()
    };
    options.wgpu_options.wgpu_setup =
        graphics::setup(startup.flags.gpu.clone(), startup.settings.gpu.clone());
    match (event_loop::run(options, startup), earlier) {
        (Ok(None), _) => Ok(()),
        (Ok(Some(next)), earlier) => Err(next.following(earlier, opened.elapsed()).restart()),
        (Err(why), None) => Err(explain(&why)),
        (Err(_), Some(mut again)) => {
            std::thread::sleep(RECOVERY_PAUSE);
            again.early_losses += 1;
            Err(again.restart())
        }
    }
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
    const NO_ADAPTER: &str = "no graphics adapter can draw the window";
    let message = match why {
        eframe::Error::Wgpu(WgpuError::CreateSurfaceError(_)) => {
            format!("{NO_ADAPTER}: no driver was found for this display")
        }
        eframe::Error::Wgpu(cause) => format!("{NO_ADAPTER}: {cause}"),
        _ => {
            let why = why.to_string();
            format!(
                "there is no display to open the window on: {}",
                without_source_place(&why)
            )
        }
    };
    let needs = if cfg!(target_os = "linux") {
        "a desktop and a Vulkan driver: install your GPU maker's, or Mesa's \
         (on Debian, libvulkan1 and mesa-vulkan-drivers)"
    } else {
        "a desktop and a Vulkan, Metal or Direct3D 12 driver: install your GPU maker's"
    };
    Error::new(ErrorKind::Device, message).help(format!(
        "the window needs {needs}; the command line needs neither: try `clpad run blur`"
    ))
}

/// winit's errors begin with a file and a line of its own source.
fn without_source_place(error: &str) -> &str {
    let after_file = error.split_once(".rs:").map(|(_, rest)| rest);
    let after_line = after_file.and_then(|rest| rest.split_once(": "));
    after_line.map_or(error, |(_, cause)| cause)
}
