//! Each route, from a kernel's end to pixels on the card that are ready to draw.

use super::support::{device, percentile_ms, write_project};
use crate::engine::preview::{Pixels, Preview};
use crate::engine::{Control, DeviceRef, Session, Setup};
use crate::gui::graphics::readback::read_buffer;
use crate::gui::graphics::{self, Graphics};
use crate::gui::view::{Canvas, Renderer};
use crate::model::{Region, ResourceId};
use crate::protocol::{LoadOptions, Mouse, Route, Stride};
use std::path::Path;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Instant;

const FRAMES: usize = 60;
const WIDTH: usize = 3840;
const HEIGHT: usize = 2160;
const KERNEL: &str = "kernel void k(write_only image2d_t dst, int frame) {
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    write_imagef(dst, at, convert_float4((int4)(at + frame, at.x ^ at.y, frame) & 255) / 255);
}";

/// The engine's end of a route.
struct FrameSource {
    session: Session,
    preview: Preview,
    image: ResourceId,
}

impl FrameSource {
    fn run_frame(&mut self) {
        let ran = self.session.run(Stride::Frames(1), Mouse::default());
        ran.expect("a frame runs");
    }

    fn present(&mut self) -> Arc<Pixels> {
        let whole = Region::run(0, WIDTH * HEIGHT);
        let pixels = self.preview.present(&mut self.session, self.image, whole);
        pixels.expect("the route holds")
    }
}

/// The window's end.
struct FrameSink<'a> {
    graphics: &'a Graphics,
    canvas: Canvas,
    bytes: usize,
}

impl FrameSink<'_> {
    /// Waits until the card has the pixels.
    fn upload(&mut self, pixels: &Arc<Pixels>) -> wgpu::Buffer {
        let buffer = self.canvas.upload(pixels, self.bytes);
        self.graphics.queue.submit([]);
        let waited = self
            .graphics
            .device
            .poll(wgpu::PollType::wait_indefinitely());
        waited.expect("the card answers");
        buffer.expect("the pixels are there")
    }
}

fn open_graphics() -> Graphics {
    let instance = wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle());
    let options = wgpu::RequestAdapterOptions {
        power_preference: wgpu::PowerPreference::HighPerformance,
        ..Default::default()
    };
    let adapter = pollster::block_on(instance.request_adapter(&options));
    let adapter = adapter.expect("there is a graphics adapter");
    let opened = pollster::block_on(adapter.request_device(&graphics::device_descriptor(&adapter)));
    let (device, queue) = opened.expect("it opens");
    Graphics {
        device,
        queue,
        format: wgpu::TextureFormat::Rgba8Unorm,
        name: adapter.get_info().name,
        all_names: Vec::new(),
    }
}

/// The median time from a frame's end to its pixels, and whether they were the device's own.
fn measure_latency(source: &mut FrameSource, sink: &mut FrameSink<'_>) -> (f64, bool) {
    let mut times = Vec::new();
    let mut are_identical = true;
    for frame in 0..FRAMES {
        source.run_frame();
        let started = Instant::now();
        let buffer = sink.upload(&source.present());
        times.push(started.elapsed());
        if frame % 20 == 3 {
            let Graphics { device, queue, .. } = sink.graphics;
            let on_device = source
                .session
                .read_all(source.image)
                .expect("it can be read");
            are_identical &=
                read_buffer(device, queue, &buffer, sink.bytes) == Some(on_device.bytes);
        }
    }
    (percentile_ms(&mut times, 0.5), are_identical)
}

/// In frames a second. As in the window, one thread runs a frame while another takes the last.
fn measure_rate(source: &mut FrameSource, sink: &mut FrameSink<'_>) -> f64 {
    let (send, frames) = std::sync::mpsc::sync_channel(0);
    let started = Instant::now();
    std::thread::scope(|scope| {
        scope.spawn(move || {
            for _ in 0..FRAMES {
                source.run_frame();
                let _ = send.send(source.present());
            }
        });
        for pixels in frames {
            sink.upload(&pixels);
        }
    });
    FRAMES as f64 / started.elapsed().as_secs_f64()
}

fn measure_route(graphics: &Graphics, device: &DeviceRef, setup: &Setup, route: Route) -> String {
    let mut preview = Preview::new(graphics.card(), Some(route));
    let mut session = preview
        .connect(device, &Control::default())
        .expect("some route works");
    if let Some((_, why)) = preview
        .status
        .refused
        .iter()
        .find(|(refused, _)| *refused == route)
    {
        return format!("not available: {why}");
    }
    session
        .start(setup, LoadOptions::default())
        .expect("the project runs");
    let image = session.resource("dst").expect("the project has it");
    let mut sink = FrameSink {
        graphics,
        canvas: Canvas::new(Rc::new(Renderer::new(graphics.clone()))),
        bytes: session.layout(image).expect("it is loaded").size_bytes(),
    };
    let mut source = FrameSource {
        session,
        preview,
        image,
    };
    let (latency, are_identical) = measure_latency(&mut source, &mut sink);
    let rate = measure_rate(&mut source, &mut sink);
    format!(
        "{latency:.3} ms a frame, {rate:.0} frames a second with the kernel, \
         identical pixels: {are_identical}"
    )
}

pub fn preview(folder: &Path, selector: &str) {
    let graphics = open_graphics();
    let device = device(selector);
    println!("{} to {}, {WIDTH} × {HEIGHT}", device.name(), graphics.name);
    for channel in ["UNORM_INT8", "FLOAT"] {
        let project = format!(
            "images.dst = {{ size = [{WIDTH}, {HEIGHT}], channel = '{channel}' }}
            passes = [{{ kernel = 'k', global = [{WIDTH}, {HEIGHT}] }}]"
        );
        let setup = write_project(folder, KERNEL, &project);
        for route in Route::ALL {
            let result = measure_route(&graphics, &device, &setup, route);
            println!("{channel:10} {:14} {result}", route.name());
        }
    }
}
