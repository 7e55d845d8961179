//! The UI thread's own time for a frame, tessellation included, beside that of a frame with no input.

use super::{percentile, project};
use crate::engine::Start;
use crate::gui::app::App;
use crate::gui::settings::Store;
use eframe::egui;
use std::path::Path;
use std::time::{Duration, Instant};

pub fn frames(folder: &Path, selector: &str) {
    let kernel =
        "kernel void k(global float* out) { out[get_global_id(0)] = get_global_id(0) % 977; }\n";
    let long: String = (0..10_000)
        .map(|line| format!("constant float value_{line} = {line}.0f * (3 + 4); // a comment\n"))
        .collect();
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
        let (ctx, mut settings, began) = (
            egui::Context::default(),
            Store::open(folder.into()),
            Instant::now(),
        );
        settings
            .update(|settings| settings.judge_edits = false)
            .expect("the folder is writable");
        let mut app = App::new(
            &ctx,
            None,
            settings,
            folder.join(name),
            Start {
                setup: Some(setup),
                device: Some(selector.into()),
                ..Start::default()
            },
        );
        let frame = |app: &mut App, events: Vec<egui::Event>| {
            let screen_rect = Some(egui::Rect::from_min_size(
                egui::Pos2::ZERO,
                egui::vec2(1400.0, 860.0),
            ));
            std::thread::sleep(Duration::from_millis(8));
            let started = Instant::now();
            let mut output = ctx.run_ui(
                egui::RawInput {
                    screen_rect,
                    events,
                    time: Some(began.elapsed().as_secs_f64()),
                    ..Default::default()
                },
                |ui| app.show(ui),
            );
            output.textures_delta.clear();
            ctx.tessellate(output.shapes, 1.0);
            started.elapsed()
        };
        while app.workspace.as_ref().is_some_and(|open| {
            open.progress
                .as_ref()
                .is_none_or(|progress| progress.frame == 0)
                && open.error.is_none()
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
        for event in [
            egui::Event::PointerMoved(pointer),
            button(true),
            button(false),
        ] {
            frame(&mut app, vec![event]);
        }
        let mut idle: Vec<Duration> = (0..150).map(|_| frame(&mut app, Vec::new())).collect();
        let repaints = ctx.has_requested_repaint();
        let mut busy: Vec<Duration> = (0..300)
            .map(|_| frame(&mut app, vec![event.clone()]))
            .collect();
        let [median, worst, base] = [
            percentile(&mut busy, 0.5),
            percentile(&mut busy, 0.99),
            percentile(&mut idle, 0.5),
        ];
        println!(
            "{name}: median {median:.2} ms, 99th percentile {worst:.2} ms, {:.1} times a frame without input; idle repaints: {repaints}",
            worst / base
        );
    }
}
