//! Recording frames as an animated GIF.

use super::guard::WriteGuard;
use crate::data::{to_rgba8, write_bytes};
use crate::engine::{Session, Setup};
use crate::model::{Error, ResourceId, Result};
use crate::protocol::{LoadOptions, Mouse, Stride};
use image::codecs::gif::{GifEncoder, Repeat};
use image::{Delay, Frame};
use std::path::PathBuf;

const FRAMES_A_SECOND: u32 = 60;
/// Players do not keep up with 60 a second, so every third frame is kept.
const FRAMES_A_PICTURE: u32 = 3;
/// From 1, which chooses the best 256 colours, to 30, which is the quickest.
const PALETTE_SPEED: i32 = 20;

#[derive(Clone, Debug, PartialEq)]
pub struct GifRequest {
    pub resource: String,
    /// The values that become black and white.
    pub range: (f64, f64),
    pub seconds: u64,
    pub path: PathBuf,
}

/// Runs from a reset, and writes the file.
pub fn record_gif(session: &mut Session, setup: &Setup, recording: &GifRequest) -> Result<()> {
    let prepared = session.start(setup, LoadOptions::default())?;
    WriteGuard::for_project(setup, Some(&prepared)).claim_new(&recording.path)?;
    let resource = session.resource(&recording.resource)?;
    let gif = encode_frames(session, resource, recording)?;
    write_bytes(&recording.path, &gif)
}

fn encode_frames(
    session: &mut Session,
    resource: ResourceId,
    recording: &GifRequest,
) -> Result<Vec<u8>> {
    let failed = |why: image::ImageError| {
        Error::input(format!("cannot record {}: {why}", recording.path.display()))
    };
    let pictures = recording.seconds * u64::from(FRAMES_A_SECOND / FRAMES_A_PICTURE);
    let delay = Delay::from_numer_denom_ms(1000 * FRAMES_A_PICTURE, FRAMES_A_SECOND);
    let mut gif = Vec::new();
    let mut encoder = GifEncoder::new_with_speed(&mut gif, PALETTE_SPEED);
    encoder.set_repeat(Repeat::Infinite).map_err(failed)?;
    for picture in 0..pictures {
        (session.control.progress)("Recording", picture as f32 / pictures as f32);
        session.run(Stride::Frames(FRAMES_A_PICTURE.into()), Mouse::default())?;
        let pixels = to_rgba8(&session.read_all(resource)?, recording.range)?;
        let frame = Frame::from_parts(pixels, 0, 0, delay);
        encoder.encode_frame(frame).map_err(failed)?;
    }
    drop(encoder);
    Ok(gif)
}
