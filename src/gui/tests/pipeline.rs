//! The passes as events, and binding their arguments.

use super::harness::{HEAD, PASS_AA, PASS_BB, Window};
use eframe::egui::Key;

const COPY: &str = "kernel void copy(global const int* from, global int* to) { to[get_global_id(0)] = from[get_global_id(0)] + 1; }";

pub fn with_files(kernels: &str, project: &str) -> Window {
    let folder = tempfile::tempdir().unwrap();
    let project = format!("program.sources = 'k.cl'\n{project}");
    for (name, text) in [
        ("k.cl", kernels),
        ("clpad.toml", &project),
        ("five.txt", "5\n5"),
    ] {
        std::fs::write(folder.path().join(name), text).unwrap();
    }
    Window::on_file(folder, "clpad.toml")
}

#[test]
fn a_pass_shows_the_data_as_it_was_after_it() {
    let mut window = Window::with_project(&[HEAD, PASS_AA, PASS_BB]);
    window.see("min 1, max 11,");
    window.wait_for("out, after aa");
    window.click("Go to pass aa");
    window.see("min 1, max 1,");
    window.see("in frame 0, after pass \"aa\"");
    window.click("Go to pass bb");
    window.see("min 1, max 11,");
    window.see("after frame 0");
}

#[test]
fn in_a_later_frame_the_passes_can_be_visited_in_any_order() {
    let mut window = Window::with_project(&[HEAD, PASS_AA, "repeat = 3\n", PASS_BB]);
    window.key(Key::F5);
    window.see("min 6, max 26,");
    for _ in 0..2 {
        window.click("Go to pass bb");
        window.see("min 9, max 39,");
        window.click("Go to pass aa");
        window.see("min 9, max 29,");
    }
    window.see("in frame 2, after pass \"aa\", round 2");
}

#[test]
fn a_pass_shows_its_output_before_a_swap() {
    let project = "buffers = { from.shape = [4], to.shape = [4] }
        passes = [{ kernel = 'copy', global = [4], repeat = 3, swap = [['from', 'to']] }]";
    let mut window = with_files(COPY, project);
    window.click("Go to pass copy");
    window.see("round 2");
    window.see("min 3, max 3,");
}

#[test]
fn a_pass_has_the_time_that_the_verdict_measured() {
    let mut window = Window::with_project(&[HEAD, PASS_AA]);
    window.until(|window| {
        let device = window.state().devices.current.as_ref().unwrap().name();
        let times = window
            .state()
            .workspace
            .as_ref()
            .unwrap()
            .pass_times(&device);
        let time = crate::model::units::duration(times.first().ok_or("no time")?.stats.median_ns);
        window.texts().contains(&time).then_some(()).ok_or(time)
    });
}

const REVERSED: &str =
    "buffers = { a = { shape = [2], init = 'range' }, last.shape = [2], middle.shape = [2] }
    passes = [
        { name = 'second', kernel = 'copy', global = [2], args = { from = 'middle', to = 'last' } },
        { name = 'first', kernel = 'copy', global = [2], args = { from = 'a', to = 'middle' } },
    ]";

#[test]
fn a_pass_that_reads_too_early_is_named_and_the_result_stays_in_view() {
    let mut window = with_files(COPY, REVERSED);
    window.see("pass \"second\" reads `middle` before pass \"first\" writes it");
    window.click("Move pass first up");
    window.see_no("reads `middle`");
    window.see("min 2, max 3,");
}

#[test]
fn an_argument_takes_a_file_and_leaves_another_passes_result_alone() {
    let mut window = with_files(COPY, REVERSED);
    window.see("after frame 0");
    window.click("Edit pass second");
    window.click("from");
    window.click("From a file…");
    window.see("A new resource for the argument from");
    window.answer(&window.path("five.txt"));
    window.see("after frame 0");
    window.click("last");
    window.see("min 6, max 6,");
    assert!(window.text_of("clpad.toml").contains("middle.shape = [2]"));
}

#[test]
fn a_parameter_that_nothing_uses_is_offered_for_removal() {
    let mut window = Window::with_project(&[HEAD, "params.spare = 3\n", PASS_AA]);
    window.click("Remove spare");
    window.see_no("Nothing uses it");
    assert_eq!(window.text_of("clpad.toml"), [HEAD, PASS_AA].concat());
}
