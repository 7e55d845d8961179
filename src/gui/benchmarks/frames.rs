//! The time that the window's own thread takes for a frame, tessellation included, beside that of
//! a frame with no input.

use super::headless::HeadlessWindow;
use super::support::{percentile_ms, write_project};
use eframe::egui::{self, Event, Pos2, pos2, vec2};
use std::path::Path;
use std::time::Duration;

const KERNEL: &str =
    "kernel void k(global float* out) { out[get_global_id(0)] = get_global_id(0) % 977; }\n";
const IN_EDITOR: Pos2 = pos2(700.0, 300.0);
const IN_VIEW: Pos2 = pos2(1100.0, 300.0);

struct FrameCase {
    name: &'static str,
    source: String,
    len: usize,
    mode: &'static str,
    pointer: Pos2,
    /// It comes in every frame.
    input: Event,
}

fn cases() -> [FrameCase; 3] {
    let constant =
        |line| format!("constant float value_{line} = {line}.0f * (3 + 4); // a comment\n");
    let scrolling = |name, mode, delta| FrameCase {
        name,
        source: KERNEL.into(),
        len: 100_000_000,
        mode,
        pointer: IN_VIEW,
        input: Event::MouseWheel {
            unit: egui::MouseWheelUnit::Point,
            delta,
            phase: egui::TouchPhase::Move,
            source: egui::MouseWheelSource::Unknown,
            modifiers: Default::default(),
        },
    };
    [
        FrameCase {
            name: "typing in 10,000 lines",
            source: (0..10_000).map(constant).collect::<String>() + KERNEL,
            len: 1000,
            mode: "table",
            pointer: IN_EDITOR,
            input: Event::Text("v".into()),
        },
        scrolling(
            "scrolling a table of 100 million",
            "table",
            vec2(0.0, -900.0),
        ),
        scrolling("scrolling a plot of 100 million", "plot", vec2(-1.0, 0.0)),
    ]
}

pub fn frames(folder: &Path, selector: &str) {
    for case in cases() {
        let FrameCase {
            name, len, mode, ..
        } = case;
        let project = format!(
            "buffers.out.shape = [{len}]
            passes = [{{ kernel = 'k', global = [{len}] }}]
            view.mode = '{mode}'"
        );
        let setup = write_project(folder, &case.source, &project);
        let mut window = HeadlessWindow::open(setup, selector, &folder.join(name));
        while !window.has_run() {
            window.time_frame(Vec::new());
        }
        window.click(case.pointer);

        let mut idle: Vec<Duration> = (0..150).map(|_| window.time_frame(Vec::new())).collect();
        let repaints = window.ctx.has_requested_repaint();
        let mut busy: Vec<Duration> = (0..300)
            .map(|_| window.time_frame(vec![case.input.clone()]))
            .collect();
        let median = percentile_ms(&mut busy, 0.5);
        let worst = percentile_ms(&mut busy, 0.99);
        let ratio = worst / percentile_ms(&mut idle, 0.5);
        println!(
            "{name}: median {median:.2} ms, 99th percentile {worst:.2} ms, \
             {ratio:.1} times a frame without input; idle repaints: {repaints}"
        );
    }
}
