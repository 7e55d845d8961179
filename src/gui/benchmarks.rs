//! What `benches/window.rs` measures. It lives here because it drives the window's own code.

mod debug;
mod frames;
mod headless;
mod preview;
mod quick;
mod reload;
mod soak;
mod support;

pub use {
    debug::debug, frames::frames, preview::preview, quick::quick, reload::reload, soak::soak,
};
