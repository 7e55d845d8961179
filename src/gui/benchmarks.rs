//! What `benches/window.rs` measures. It lives here because it drives the window's own code.

use super::app::App;
use super::graphics::{self, Graphics};
use super::settings::Store;
use super::view::{Canvas, Renderer};
use crate::engine::preview::Preview;
use crate::engine::{self, Control, Setup, Start, Target};
use crate::model::Region;
use crate::protocol::{LoadOptions, Mouse, Route, Stride};
use eframe::egui;
use std::path::Path;
use std::time::{Duration, Instant};

fn percentile(times: &mut [Duration], part: f64) -> f64 {
    times.sort();
    times[((times.len() - 1) as f64 * part) as usize].as_secs_f64() * 1e3
}

fn project(folder: &Path, kernel: &str, rest: &str) -> Setup {
    std::fs::write(folder.join("k.cl"), kernel).expect("the folder is writable");
    std::fs::write(folder.join("clpad.toml"), format!("program.sources = 'k.cl'\n{rest}"))
        .expect("the folder is writable");
    Setup::new(Target::find(folder).expect("written above"))
}

/// Each route, from a kernel's end to pixels on the card that are ready to draw.
pub fn preview(folder: &Path, selector: &str) {
    const FRAMES: usize = 60;
    let instance = wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle());
    let options =
        wgpu::RequestAdapterOptions { power_preference: wgpu::PowerPreference::HighPerformance, ..Default::default() };
    let adapter = pollster::block_on(instance.request_adapter(&options)).expect("there is a graphics adapter");
    let (device, queue) =
        pollster::block_on(adapter.request_device(&graphics::device_descriptor(&adapter))).expect("it opens");
    let graphics = Graphics {
        device,
        queue,
        format: wgpu::TextureFormat::Rgba8Unorm,
        name: adapter.get_info().name,
        all_names: Vec::new(),
    };
    let (renderer, control) = (Renderer::new(graphics.clone()), Control::default());
    let device = engine::connect(Some(selector), &[], &control).expect("the device opens").device;
    println!("{} to {}, 3840 × 2160", device.name(), graphics.name);
    let kernel =
        "kernel void k(write_only image2d_t dst, int frame) { int2 at = (int2)(get_global_id(0), get_global_id(1));
        write_imagef(dst, at, convert_float4((int4)(at + frame, at.x ^ at.y, frame) & 255) / 255); }";
    for (channel, route) in
        ["UNORM_INT8", "FLOAT"].into_iter().flat_map(|channel| Route::ALL.map(|route| (channel, route)))
    {
        let setup = project(
            folder,
            kernel,
            &format!(
                "images.dst = {{ size = [3840, 2160], channel = '{channel}' }}\npasses = [{{ kernel = 'k', global = [3840, 2160] }}]"
            ),
        );
        let (mut preview, mut canvas) = (Preview::new(graphics.card(), Some(route)), Canvas::default());
        let mut session = preview.connect(&device, &control).expect("some route works");
        if let Some((_, why)) = preview.status.refused.iter().find(|(refused, _)| *refused == route) {
            println!("{channel:10} {:14} not available: {why}", route.name());
            continue;
        }
        session.start(&setup, LoadOptions::default()).expect("the project runs");
        let (whole, bytes) = (Region::run(0, 3840 * 2160), session.layout(0).expect("it is loaded").size_bytes());
        let mut show = |pixels| {
            let buffer = canvas.upload(&renderer, &pixels, bytes).expect("the pixels are there");
            graphics.queue.submit([]);
            graphics.device.poll(wgpu::PollType::wait_indefinitely()).expect("the card answers");
            buffer
        };
        let (mut times, mut are_identical) = (Vec::new(), true);
        for frame in 0..FRAMES {
            session.run(Stride::Frames(1), Mouse::default()).expect("a frame runs");
            let started = Instant::now();
            let buffer = show(preview.present(&mut session, 0, whole).expect("the route holds"));
            times.push(started.elapsed());
            if frame % 20 == 3 {
                are_identical &= graphics::read_buffer(&graphics.device, &graphics.queue, &buffer, bytes)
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
            frames.into_iter().take(FRAMES).for_each(|pixels| drop(show(pixels)));
            let rate = FRAMES as f64 / started.elapsed().as_secs_f64();
            println!(
                "{channel:10} {:14} {:.3} ms a frame, {rate:.0} frames a second with the kernel, identical pixels: {are_identical}",
                route.name(),
                percentile(&mut times, 0.5)
            );
        });
    }
}

/// The UI thread's own time for a frame, tessellation included, beside that of a frame with no input.
pub fn frames(folder: &Path, selector: &str) {
    let kernel = "kernel void k(global float* out) { out[get_global_id(0)] = get_global_id(0) % 977; }\n";
    let long: String =
        (0..10_000).map(|line| format!("constant float value_{line} = {line}.0f * (3 + 4); // a comment\n")).collect();
    let wheel = |delta| egui::Event::MouseWheel {
        unit: egui::MouseWheelUnit::Point,
        delta,
        phase: egui::TouchPhase::Move,
        source: egui::MouseWheelSource::Unknown,
        modifiers: Default::default(),
    };
    let cases = [
        (
            "typing in 10,000 lines",
            long + kernel,
            1000,
            "table",
            egui::pos2(700.0, 300.0),
            egui::Event::Text("v".into()),
        ),
        (
            "scrolling a table of 100 million",
            kernel.into(),
            100_000_000,
            "table",
            egui::pos2(1100.0, 300.0),
            wheel(egui::vec2(0.0, -900.0)),
        ),
        (
            "scrolling a plot of 100 million",
            kernel.into(),
            100_000_000,
            "plot",
            egui::pos2(1100.0, 300.0),
            wheel(egui::vec2(-1.0, 0.0)),
        ),
    ];
    for (name, source, len, mode, pointer, event) in cases {
        let setup = project(
            folder,
            &source,
            &format!(
                "buffers.out.shape = [{len}]\npasses = [{{ kernel = 'k', global = [{len}] }}]\nview.mode = '{mode}'"
            ),
        );
        let (ctx, mut settings, began) = (egui::Context::default(), Store::open(folder.into()), Instant::now());
        settings.update(|settings| settings.judge_edits = false).expect("the folder is writable");
        let mut app = App::new(
            &ctx,
            None,
            settings,
            folder.join(name),
            Start { setup: Some(setup), device: Some(selector.into()), ..Start::default() },
        );
        let frame = |app: &mut App, events: Vec<egui::Event>| {
            let screen_rect = Some(egui::Rect::from_min_size(egui::Pos2::ZERO, egui::vec2(1400.0, 860.0)));
            std::thread::sleep(Duration::from_millis(8));
            let started = Instant::now();
            let mut output = ctx.run_ui(
                egui::RawInput { screen_rect, events, time: Some(began.elapsed().as_secs_f64()), ..Default::default() },
                |ui| app.show(ui),
            );
            output.textures_delta.clear();
            ctx.tessellate(output.shapes, 1.0);
            started.elapsed()
        };
        while app.workspace.as_ref().is_some_and(|open| {
            open.progress.as_ref().is_none_or(|progress| progress.frame == 0) && open.error.is_none()
        }) || app.busy.is_some()
        {
            frame(&mut app, Vec::new());
        }
        let button = |pressed| egui::Event::PointerButton {
            pos: pointer,
            button: egui::PointerButton::Primary,
            pressed,
            modifiers: Default::default(),
        };
        [egui::Event::PointerMoved(pointer), button(true), button(false)]
            .into_iter()
            .for_each(|event| _ = frame(&mut app, vec![event]));
        let mut idle: Vec<Duration> = (0..150).map(|_| frame(&mut app, Vec::new())).collect();
        let repaints = ctx.has_requested_repaint();
        let mut busy: Vec<Duration> = (0..300).map(|_| frame(&mut app, vec![event.clone()])).collect();
        let [median, worst, base] =
            [percentile(&mut busy, 0.5), percentile(&mut busy, 0.99), percentile(&mut idle, 0.5)];
        println!(
            "{name}: median {median:.2} ms, 99th percentile {worst:.2} ms, {:.1} times a frame without input; idle repaints: {repaints}",
            worst / base
        );
    }
}

/// From a save on disk to the new picture, beside the driver's own build and first launch; then a moved slider.
pub fn reload(folder: &Path, selector: &str) {
    use crate::engine::live::{Command, Event, Live};
    use crate::engine::{Ask, Query, Source};
    let kernel = |n: u32| {
        format!(
            "kernel void k(read_only image2d_t src, write_only image2d_t dst, sampler_t s, float by) {{ int2 at = (int2)(get_global_id(0), get_global_id(1)); write_imagef(dst, at, by * read_imagef(src, s, at) + {n} * 1e-9f); }}"
        )
    };
    let rest = "params.by = 1.0\nimages = { src = { size = [1024, 1024], init = 'random' }, dst.size = [1024, 1024] }\npasses = [{ kernel = 'k', global = [1024, 1024], args.s = {} }]";
    let (setup, (wake, woken)) = (project(folder, &kernel(0), rest), std::sync::mpsc::channel());
    let live = Live::start(None, None, move || _ = wake.send(()));
    let load = |setup: &Setup| live.send(Command::Load { setup: Some(setup.clone().into()), keep_state: false });
    live.send(Command::Device(
        engine::connect(Some(selector), &[], &Control::default()).expect("the device opens").device.into(),
    ));
    live.send(Command::Look(vec![(
        (0, 0),
        Query { source: Source::Resource("dst".into()), ask: Ask::Picture(Region::run(0, 1 << 20)) },
    )]));
    load(&setup);
    // Gives the driver's own time for the next picture.
    let picture = || {
        let mut driver_ns = 0;
        loop {
            woken.recv().expect("the runner lives");
            let news = live.news();
            for event in news.events {
                match event {
                    Event::FilesChanged => load(&setup),
                    Event::Loaded(prepared) => driver_ns = prepared.compiled.build_ns,
                    Event::Failed(error) => panic!("{error}"),
                    _ => {}
                }
            }
            driver_ns += news.progress.map_or(0, |progress| progress.run_ns);
            if !news.answers.is_empty() {
                return Duration::from_nanos(driver_ns);
            }
        }
    };
    picture();
    let (mut drivers, mut extras, mut slides) = (Vec::new(), Vec::new(), Vec::new());
    for edit in 1..=9 {
        let started = Instant::now();
        std::fs::write(folder.join("k.cl"), kernel(std::process::id() * 10 + edit)).expect("the folder is writable");
        let driver = picture();
        extras.push(started.elapsed().saturating_sub(driver));
        drivers.push(driver);
    }
    for by in 2..20 {
        let started = Instant::now();
        load(&setup.with(&[("by".into(), by.to_string())]));
        picture();
        slides.push(started.elapsed());
    }
    let [driver, extra, slide] = [drivers, extras, slides].map(|mut times| percentile(&mut times, 0.5));
    println!("save to picture: {extra:.1} ms more than the driver's {driver:.0} ms; slider to picture: {slide:.1} ms");
}

/// 500 reloads with crashes, hangs, new sizes and switches of device. It needs a CPU driver, where a crash is harmless.
pub fn soak(folder: &Path, selector: &str) {
    use crate::engine::live::{Command, Event, Live};
    use crate::engine::{Ask, Query, Source};
    let device = engine::connect(Some(selector), &[], &Control::default()).expect("the device opens").device;
    assert!(device.info.kind == crate::model::DeviceKind::Cpu, "the soak crashes its kernels on purpose");
    let kernel = "kernel void k(global volatile int* out, int fault) { if (fault == 1) out[1L << 44] = 1; while (fault == 2 && out[0] >= 0) {} out[get_global_id(0)] = V; }";
    let base = project(
        folder,
        kernel,
        "params = { n = 1, fault = 0, V = { value = 0, define = true } }\nbuffers.out.shape = ['n']\npasses = [{ kernel = 'k', global = [64], local = [8] }]",
    );
    let (wake, woken) = std::sync::mpsc::channel();
    let (live, random) =
        (Live::start(None, None, move || _ = wake.send(())), crate::data::Random { seed: 1, range: None });
    let mut longest_stop = Duration::ZERO;
    for round in 0..500 {
        let (n, roll) = (64 + (random.bits(2 * round) % 4_000_000) as usize, random.bits(2 * round + 1) % 20);
        let fault = if roll < 3 { roll } else { 0 };
        if round == 0 || roll == 3 {
            live.send(Command::Device(device.clone().into()));
        }
        let set = [("n", n), ("fault", fault as usize), ("V", round / 4 % 3)]
            .map(|(name, value)| (name.into(), value.to_string()));
        let query = Query { source: Source::Resource("out".into()), ask: Ask::Picture(Region::run(0, n)) };
        live.send(Command::Load { setup: Some(base.with(&set).into()), keep_state: false });
        live.send(Command::Look(vec![((0, 0), query.clone())]));
        let mut stopped: Option<Instant> = None;
        let has_failed = loop {
            let _ = woken.recv_timeout(Duration::from_millis(20));
            let news = live.news();
            if news.events.iter().any(|event| matches!(event, Event::Failed(_))) {
                break true;
            } else if news.answers.values().any(|answer| answer.query == query && answer.result.is_ok()) {
                break false;
            } else if fault == 2
                && stopped.is_none()
                && news.busy.is_some_and(|(what, since)| what == "Running" && since.elapsed().as_millis() > 50)
            {
                stopped = Some(Instant::now());
                live.stop();
            }
        };
        assert_eq!(has_failed, fault > 0, "round {round}");
        longest_stop = longest_stop.max(stopped.map_or(Duration::ZERO, |at| at.elapsed()));
        if round % 100 == 99 {
            let entries = |path: &str| {
                std::fs::read_dir(path).into_iter().flatten().flatten().map(|entry| entry.path()).collect::<Vec<_>>()
            };
            let children = entries("/proc/self/task")
                .iter()
                .flat_map(|task| std::fs::read_to_string(task.join("children")))
                .map(|pids| pids.split_whitespace().count())
                .sum::<usize>();
            let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
            let memory = status.lines().find_map(|line| line.strip_prefix("RssAnon:")).unwrap_or_default().trim();
            println!(
                "{} reloads: {memory}, {} descriptors, {children} workers; the slowest stop took {longest_stop:.0?}",
                round + 1,
                entries("/proc/self/fd").len()
            );
        }
    }
}
