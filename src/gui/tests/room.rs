//! Panels take room only when they need it.

use super::harness::{CTRL, CTRL_SHIFT, HEAD, KERNELS, PASS_AA, Window};
use eframe::egui::Key;

#[test]
fn the_problems_panel_opens_for_a_problem_and_folds_when_it_is_gone() {
    let mut window = Window::with_project(&[HEAD, PASS_AA]);
    window.wait_for("Show the panel");
    window.fill("Editor", &KERNELS.replace("10", "oops"));
    window.see("k.cl:2:");
    window.fill("Editor", KERNELS);
    window.wait_for("Show the panel");
    window.click("Problems panel");
    window.see("No problems");
}

#[test]
fn a_hidden_panel_comes_forward_with_a_result() {
    let mut window = Window::with_scale();
    window.click("Timing panel");
    window.click("Hide the panel");
    window.wait_for("Show the panel");
    window.press(CTRL, Key::T);
    window.wait_for("Hide the panel");
}

#[test]
fn the_sidebar_keeps_its_width_beside_a_long_number_and_can_be_hidden() {
    let mut window = Window::with_scale();
    let left = window.rect_of("Editor").left();
    window.set_slider("by", "-0.0000123456");
    window.harness.run_steps(5);
    assert_eq!(window.rect_of("Editor").left(), left);
    window.press(CTRL_SHIFT, Key::B);
    window.harness.run_steps(2);
    assert!(window.rect_of("Editor").left() < 20.0);
}

#[test]
fn a_pane_is_maximised_until_another_has_something_to_show() {
    let mut window = Window::with_scale();
    let width = window.rect_of("Editor").width();
    window.click("Maximise the editor");
    assert!(window.rect_of("Editor").width() > 2.0 * width);
    assert!(!window.shows("Line plot"));
    window.press(CTRL, Key::T);
    window.wait_for("Hide the panel");
    assert_eq!(window.rect_of("Editor").width(), width);
}

#[test]
fn each_arrangement_keeps_its_own_panels_through_a_restart() {
    let mut window = Window::with_scale();
    window.click("Measuring");
    window.see("Time each pass");
    window.click("Tune panel");
    window.press(CTRL_SHIFT, Key::B);
    window.click("Editing");
    window.wait_for("Add a pass");
    assert!(!window.shows("Time budget"));

    let mut window = Window::on_file(window.kill(), "k.cl");
    window.see("min 0, max 1023,");
    window.press(CTRL, Key::Num3);
    window.see("Time budget");
    assert!(!window.shows("Add a pass"));
}
