//! What `benches/window.rs` measures. It lives here because it drives the window's own code.

mod frames;
mod preview;
mod reload;
mod soak;

pub use {frames::frames, preview::preview, reload::reload, soak::soak};

use crate::engine::{self, Control, DeviceRef, Setup, Target};
use std::path::Path;
use std::time::Duration;

fn device(selector: &str) -> DeviceRef {
    engine::connect(Some(selector), &[], &Control::default())
        .expect("the device opens")
        .device
}

fn percentile(times: &mut [Duration], part: f64) -> f64 {
    times.sort();
    times[((times.len() - 1) as f64 * part) as usize].as_secs_f64() * 1e3
}

fn project(folder: &Path, kernel: &str, rest: &str) -> Setup {
    std::fs::write(folder.join("k.cl"), kernel).expect("the folder is writable");
    std::fs::write(
        folder.join("clpad.toml"),
        format!("program.sources = 'k.cl'\n{rest}"),
    )
    .expect("the folder is writable");
    Setup::new(Target::find(folder).expect("written above"))
}
