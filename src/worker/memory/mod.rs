//! Buffers and images on the device.

mod first_contents;
mod guard_bands;
mod image_parts;
mod storage;

pub use first_contents::refill;
pub use storage::Memory;
