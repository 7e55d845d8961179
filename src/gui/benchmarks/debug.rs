//! The debugger, each part beside its own baseline: a click and an edit, a step and an idle frame, a probed frame and a
//! plain one.

use super::headless::HeadlessWindow;
use super::support::{device, percentile_ms, write_kernel, write_project};
use crate::engine::{Control, ProbeRequest, Session};
use crate::gui::command::DebugCommand;
use crate::gui::state::Workspace;
use crate::ops::debug::{Element, ItemTarget, LaunchFilter, Question};
use crate::protocol::{LoadOptions, Mouse, Stride};
use crate::trace::{Direction, Motion};
use std::path::Path;
use std::time::{Duration, Instant};

const BLUR_PROJECT: &str =
    "images.src = { size = [1920, 1080], init = 'random', channel = 'FLOAT' }
    images.dst = { size = [1920, 1080], channel = 'FLOAT' }
    passes = [{ kernel = 'k', global = [1920, 1080] }]";

/// A 5×5 blur. Each `version` is new to the driver's cache.
fn blur(version: u32) -> String {
    format!(
        "constant sampler_t edge = CLK_ADDRESS_CLAMP_TO_EDGE;
        kernel void k(read_only image2d_t src, write_only image2d_t dst) {{
            int2 at = (int2)(get_global_id(0), get_global_id(1));
            float4 sum = {version} * 1e-12f;
            for (int y = -2; y <= 2; y++)
                for (int x = -2; x <= 2; x++)
                    sum += read_imagef(src, edge, at + (int2)(x, y));
            write_imagef(dst, at, sum / 25);
        }}"
    )
}

const LONG_RUN: &str = "float mix_in(float sum, float value) { return sum * 0.5f + value; }
kernel void k(global float* out) {
    float sum = 0, seen[16];
    for (int i = 0; i < 200000; i++) {
        sum = mix_in(sum, out[i % 4]);
        seen[i % 15] = sum;
    }
    out[0] = seen[3];
}";

pub fn debug(folder: &Path, selector: &str) {
    println!("on {}", device(selector).name());
    first_step(folder, selector);
    stepping(folder, selector);
    probed_frames(folder, selector);
}

fn workspace(window: &HeadlessWindow) -> &Workspace {
    window
        .app
        .state
        .workspace
        .as_ref()
        .expect("the project opens")
}

fn wait_until(window: &mut HeadlessWindow, is_done: impl Fn(&HeadlessWindow) -> bool) {
    while !is_done(window) {
        window.time_frame(Vec::new());
    }
}

fn apply(window: &mut HeadlessWindow, command: DebugCommand) {
    window
        .app
        .apply(command.into())
        .expect("the command applies");
}

fn time_question(window: &mut HeadlessWindow, question: Question) -> Duration {
    let started = Instant::now();
    apply(window, DebugCommand::Ask(question));
    wait_until(window, |window| window.app.state.task.is_none());
    assert!(
        workspace(window).debug.session.is_some(),
        "nothing was recorded"
    );
    started.elapsed()
}

/// The first click after an edit builds the recording kernel. A project's very first also starts the debugger's worker.
fn first_step(folder: &Path, selector: &str) {
    let setup = write_project(folder, &blur(0), BLUR_PROJECT);
    let mut window = HeadlessWindow::open(setup, selector, &folder.join("first step"));
    wait_until(&mut window, HeadlessWindow::has_run);
    let program = |window: &HeadlessWindow| {
        workspace(window)
            .run
            .prepared
            .as_ref()
            .map(|prepared| prepared.programs.key())
    };
    let writer_of = |pixel| Question::Writer(LaunchFilter::default(), Element::at("dst", pixel));

    let mut edits = Vec::new();
    let mut first_clicks = Vec::new();
    let mut later_clicks = Vec::new();
    for version in 1..=6 {
        let old = program(&window);
        let started = Instant::now();
        write_kernel(folder, &blur(std::process::id() * 10 + version));
        wait_until(&mut window, |window| {
            program(window) != old && window.has_run()
        });
        edits.push(started.elapsed());
        first_clicks.push(time_question(&mut window, writer_of(1_000_000)));
        later_clicks.push(time_question(&mut window, writer_of(1_500_000)));
        apply(&mut window, DebugCommand::End);
    }
    let edit = percentile_ms(&mut edits, 0.5);
    println!("an edit of a 5×5 blur at 1080p shows in {edit:.0} ms");
    let (very_first, first_clicks) = first_clicks.split_at_mut(1);
    let kinds = [
        ("a project's very first click", very_first),
        ("the first click after an edit", first_clicks),
        ("the next click", &mut later_clicks),
    ];
    for (name, clicks) in kinds {
        let click = percentile_ms(clicks, 0.5);
        println!(
            "{name}, to its first step: {click:.0} ms, {:.2} times the edit",
            click / edit
        );
    }
}

/// Each time covers the command and the frame that shows its result.
fn stepping(folder: &Path, selector: &str) {
    let setup = write_project(
        folder,
        LONG_RUN,
        "buffers.out.shape = [4]\npasses = [{ kernel = 'k', global = [1] }]",
    );
    let mut window = HeadlessWindow::open(setup, selector, &folder.join("stepping"));
    wait_until(&mut window, HeadlessWindow::has_run);
    let recorded = time_question(
        &mut window,
        Question::Item(ItemTarget::new(LaunchFilter::default(), [0; 3])),
    );
    let session = workspace(&window)
        .debug
        .session
        .as_ref()
        .expect("checked above");
    let steps = session.report().recording.step_count();

    let mut idle: Vec<Duration> = (0..100).map(|_| window.time_frame(Vec::new())).collect();
    let command = |round: usize| match round % 4 {
        0 => DebugCommand::GoTo(round * 7919 % steps),
        1 => DebugCommand::Move(Motion::Into, Direction::Forwards),
        2 => DebugCommand::Move(Motion::Over, Direction::Backwards),
        _ => DebugCommand::Move(Motion::Out, Direction::Forwards),
    };
    let time_step = |round| {
        let started = Instant::now();
        apply(&mut window, command(round));
        started.elapsed() + window.time_frame(Vec::new())
    };
    let mut moves: Vec<Duration> = (0..400).map(time_step).collect();
    let median = percentile_ms(&mut moves, 0.5);
    let worst = percentile_ms(&mut moves, 0.99);
    println!(
        "a step among {steps}, recorded in {recorded:.1?}: median {median:.2} ms, 99th percentile {worst:.2} ms, \
         {:.1} times a frame without input",
        worst / percentile_ms(&mut idle, 0.5)
    );
}

/// Plain and probed frames take turns.
fn probed_frames(folder: &Path, selector: &str) {
    let setup = write_project(folder, &blur(0), BLUR_PROJECT);
    let mut session =
        Session::open(&device(selector), &Control::default()).expect("the device opens");
    let prepared = session
        .start(&setup, LoadOptions::default())
        .expect("it loads");
    let time_frames = |session: &mut Session, times: &mut Vec<Duration>| {
        for _ in 0..8 {
            session
                .run(Stride::Frames(1), Mouse::default())
                .expect("it runs");
            times.push(Duration::from_nanos(session.progress.run_ns));
        }
    };
    for (line, expression) in [(7, "sum"), (8, "sum.x")] {
        let request = ProbeRequest {
            file: folder.join("k.cl"),
            line,
            expression: expression.into(),
            pass: None,
        };
        let mut plain = Vec::new();
        let mut probed = Vec::new();
        for _ in 0..5 {
            session.clear_probe().expect("the worker lives");
            time_frames(&mut session, &mut plain);
            session
                .set_probe(&prepared, &request, 0.into(), None)
                .expect("the probe builds");
            time_frames(&mut session, &mut probed);
        }
        let plain = percentile_ms(&mut plain, 0.5);
        let ratio = percentile_ms(&mut probed, 0.5) / plain;
        println!(
            "a frame that probes `{expression}` at line {line}: {ratio:.2} times the plain {plain:.3} ms"
        );
    }
}
