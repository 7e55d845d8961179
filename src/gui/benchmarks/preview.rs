//! Each route, from a kernel's end to pixels on the card that are ready to draw.

use super::{percentile, project};
use crate::engine::Control;
use crate::engine::preview::Preview;
use crate::gui::graphics::{self, Graphics};
use crate::gui::view::{Canvas, Renderer};
use crate::model::Region;
use crate::protocol::{LoadOptions, Mouse, Route, Stride};
use std::path::Path;
use std::time::Instant;

pub fn preview(folder: &Path, selector: &str) {
    const FRAMES: usize = 60;
    let instance = wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle());
    let options = wgpu::RequestAdapterOptions {
        power_preference: wgpu::PowerPreference::HighPerformance,
        ..Default::default()
    };
    let adapter = pollster::block_on(instance.request_adapter(&options))
        .expect("there is a graphics adapter");
    let (device, queue) =
        pollster::block_on(adapter.request_device(&graphics::device_descriptor(&adapter)))
            .expect("it opens");
    let graphics = Graphics {
        device,
        queue,
        format: wgpu::TextureFormat::Rgba8Unorm,
        name: adapter.get_info().name,
        all_names: Vec::new(),
    };
    let (renderer, control) = (Renderer::new(graphics.clone()), Control::default());
    let device = super::device(selector);
    println!("{} to {}, 3840 × 2160", device.name(), graphics.name);
    let kernel =
        "kernel void k(write_only image2d_t dst, int frame) { int2 at = (int2)(get_global_id(0), get_global_id(1));
        write_imagef(dst, at, convert_float4((int4)(at + frame, at.x ^ at.y, frame) & 255) / 255); }";
    for (channel, route) in ["UNORM_INT8", "FLOAT"]
        .into_iter()
        .flat_map(|channel| Route::ALL.map(|route| (channel, route)))
    {
        let setup = project(
            folder,
            kernel,
            &format!(
                "images.dst = {{ size = [3840, 2160], channel = '{channel}' }}
                    passes = [{{ kernel = 'k', global = [3840, 2160] }}]"
            ),
        );
        let (mut preview, mut canvas) = (
            Preview::new(graphics.card(), Some(route)),
            Canvas::default(),
        );
        let mut session = preview
            .connect(&device, &control)
            .expect("some route works");
        if let Some((_, why)) = preview
            .status
            .refused
            .iter()
            .find(|(refused, _)| *refused == route)
        {
            println!("{channel:10} {:14} not available: {why}", route.name());
            continue;
        }
        session
            .start(&setup, LoadOptions::default())
            .expect("the project runs");
        let (whole, bytes) = (
            Region::run(0, 3840 * 2160),
            session.layout(0).expect("it is loaded").size_bytes(),
        );
        let mut show = |pixels| {
            let buffer = canvas
                .upload(&renderer, &pixels, bytes)
                .expect("the pixels are there");
            graphics.queue.submit([]);
            graphics
                .device
                .poll(wgpu::PollType::wait_indefinitely())
                .expect("the card answers");
            buffer
        };
        let (mut times, mut are_identical) = (Vec::new(), true);
        for frame in 0..FRAMES {
            session
                .run(Stride::Frames(1), Mouse::default())
                .expect("a frame runs");
            let started = Instant::now();
            let buffer = show(
                preview
                    .present(&mut session, 0, whole)
                    .expect("the route holds"),
            );
            times.push(started.elapsed());
            if frame % 20 == 3 {
                are_identical &=
                    graphics::read_buffer(&graphics.device, &graphics.queue, &buffer, bytes)
                        == session.read_all(0).ok().map(|array| array.bytes);
            }
        }
        // As in the window, one thread runs the next frame while another takes the last.
        let ((send, frames), started) = (std::sync::mpsc::sync_channel(0), Instant::now());
        std::thread::scope(|scope| {
            scope.spawn(move || {
                (0..FRAMES).try_for_each(|_| {
                    send.send(
                        session
                            .run(Stride::Frames(1), Mouse::default())
                            .and_then(|()| preview.present(&mut session, 0, whole))
                            .expect("the route holds"),
                    )
                    .ok()
                })
            });
            for pixels in frames.into_iter().take(FRAMES) {
                show(pixels);
            }
            let rate = FRAMES as f64 / started.elapsed().as_secs_f64();
            println!(
                "{channel:10} {:14} {:.3} ms a frame, {rate:.0} frames a second with the kernel, identical pixels: {are_identical}",
                route.name(),
                percentile(&mut times, 0.5)
            );
        });
    }
}
