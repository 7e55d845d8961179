//! What `benches/window.rs` measures. It lives here because it drives the window's own code.

mod frames;
mod preview;
mod reload;
mod soak;
mod support;

pub use {frames::frames, preview::preview, reload::reload, soak::soak};
