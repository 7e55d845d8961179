//! Verdicts, timing, comparing, tuning and sanitizing. What they show is of the code that runs.

use super::harness::{CTRL, CTRL_SHIFT, HEAD, KERNELS, PASS_AA, PASS_BB, SCALE, Window};
use eframe::egui::Key;

fn with_first_version() -> Window {
    let mut window = Window::with_scale();
    window.click("History panel");
    window.see("Version 1");
    window
}

#[test]
fn an_edit_gets_a_verdict_on_its_output() {
    let mut window = with_first_version();
    window.fill("Editor", &SCALE.replace("by * i", "i < 37 ? -1 : by * i"));
    window.see("output changed in 37 elements");
}

#[test]
fn an_earlier_version_is_diffed_and_restored() {
    let mut window = with_first_version();
    window.fill("Editor", &SCALE.replace("by * i", "oops"));
    window.click("Diff version 1");
    window.see("-    out[i] = by * i;");
    window.key(Key::Escape);
    window.click("Restore version 1");
    assert_eq!(window.text_of("k.cl"), SCALE);
}

#[test]
fn new_data_is_not_taken_for_an_edit_that_changed_the_output() {
    let project = [
        "program.sources = 'k.cl'\nbuffers.out.file = 'a.txt'\n",
        &PASS_AA.replace("16", "2"),
    ];
    let mut window = Window::with_project(&project);
    window.click("History panel");
    window.see("Version 1");
    window.fill("Editor", &format!("{KERNELS}// An edit."));
    window.see("same output");
    window.put("a.txt", "30\n40");
    window.see("max 41");
    window.see_no("same output");
    window.see_no("output changed");
}

#[test]
fn a_check_that_cannot_be_applied_is_a_problem() {
    let check = "[[checks]]\noutput = 'out'\nreference = { n = 32 }";
    Window::with_project(&[HEAD, PASS_AA, check]).see("but int[32] in the reference");
}

#[test]
fn a_frame_without_passes_has_no_time() {
    Window::with_project(&[HEAD, PASS_AA, "once = true"]).see("no pass to time");
}

#[test]
fn a_timing_is_stale_while_the_project_differs_from_what_was_measured() {
    let mut window = Window::with_project(&[HEAD, PASS_AA]);
    window.press(CTRL, Key::T);
    window.see("Timed by events");
    window.see_no("Stale");
    window.fill("Editor", &KERNELS.replace("+= 1;", "+= 2;"));
    window.see("Stale: the code");
    window.fill("Editor", KERNELS);
    window.see_no("Stale");
    window.put("clpad.toml", &[HEAD, PASS_BB].concat());
    window.see("Stale: the code");
}

#[test]
fn a_comparison_names_its_reference() {
    let mut window = Window::with_scale();
    window.press(CTRL_SHIFT, Key::D);
    window.see("reference");
}

#[test]
fn timing_and_comparing_say_that_a_check_fails() {
    let check = "[[checks]]\noutput = 'out'\nexpected = [7]";
    let mut window = Window::with_project(&[HEAD, PASS_AA, check]);
    window.press(CTRL, Key::T);
    window.see("these are the times of a wrong answer");
    window.press(CTRL_SHIFT, Key::D);
    window.see("the checks fail on");
}

#[test]
fn applying_a_trial_changes_the_launch_and_leaves_the_search_fresh() {
    let mut window = Window::with_scale();
    window.press(CTRL, Key::U);
    window.see("Tried 11 of 11");
    window.wait_for_task();
    window.click("Apply local_x = 64");
    window.open_form("k");
    window.see("in groups of 64");
    window.see_no("Stale");
}

#[test]
fn the_sanitizer_lists_a_race_under_problems() {
    let mut window = Window::with_scale();
    window.fill("Editor", &SCALE.replace("out[i]", "out[i / 2]"));
    window.press(CTRL, Key::B);
    window.see("data race");
}

#[test]
fn the_sanitizers_findings_are_dropped_if_the_text_changes_while_it_runs() {
    let mut window = Window::with_project(&[HEAD, PASS_AA]);
    window.fill("Editor", KERNELS);
    // The edit follows the key by a frame, and the sanitizer needs several builds.
    window.harness.key_press_modifiers(CTRL, Key::B);
    window.write("// An edit.");
    window.see("the project changed while the sanitizer ran");
}

#[test]
fn a_sweep_is_drawn_with_its_failures_and_exported() {
    let mut window = Window::with_project(&[HEAD, PASS_AA]);
    window.click("Sweep panel");
    window.enter("Values to sweep", "n=16,0");
    window.see("Ran 2 of 2 points; 1 failed");
    window.wait_for("Plot of the sweep");
    window.wait_for_task();
    window.click("Export…");
    window.answer(&window.path("sweep.svg"));
    window.see("Saved");
    assert!(window.read("sweep.svg").contains("A cross marks"));
}

#[test]
fn a_cancelled_sweep_keeps_the_points_that_it_has() {
    let mut window = Window::with_project(&[HEAD, PASS_AA]);
    window.click("Sweep panel");
    window.enter("Values to sweep", "n=16..900");
    window.wait_for("Plot of the sweep");
    window.click("Cancel");
    window.wait_for_task();
    window.see("of 885 points");
}
