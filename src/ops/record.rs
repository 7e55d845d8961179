//! Recording frames as an animated GIF.

use crate::data::{to_rgba8, write_bytes};
use crate::engine::{Session, Setup};
use crate::model::{Error, Result};
use crate::protocol::{LoadOptions, Mouse, Stride};
use image::codecs::gif::{GifEncoder, Repeat};
use std::path::Path;

/// Players do not keep up with 60 a second, so every third frame is kept.
const FRAMES_A_PICTURE: u64 = 3;

/// Runs from a reset. Values from `range.0` to `range.1` go from black to white.
pub fn record(
    session: &mut Session,
    setup: &Setup,
    name: &str,
    range: (f64, f64),
    seconds: u64,
    path: &Path,
) -> Result<()> {
    let failed =
        |why: image::ImageError| Error::input(format!("cannot record {}: {why}", path.display()));
    let prepared = session.start(setup, LoadOptions::default())?;
    let resource = prepared
        .plan()
        .resource(name)
        .ok_or_else(|| Error::input(format!("there is no `{name}` to record")))?;
    let (mut bytes, pictures) = (Vec::new(), seconds * 60 / FRAMES_A_PICTURE);
    let mut encoder = GifEncoder::new_with_speed(&mut bytes, 20);
    encoder.set_repeat(Repeat::Infinite).map_err(failed)?;
    for picture in 0..pictures {
        (session.control.progress)("Recording", picture as f32 / pictures as f32);
        session.run(Stride::Frames(FRAMES_A_PICTURE), Mouse::default())?;
        let delay = image::Delay::from_numer_denom_ms(1000 * FRAMES_A_PICTURE as u32, 60);
        encoder
            .encode_frame(image::Frame::from_parts(
                to_rgba8(&session.read_all(resource)?, range)?,
                0,
                0,
                delay,
            ))
            .map_err(failed)?;
    }
    drop(encoder);
    write_bytes(path, &bytes)
}
