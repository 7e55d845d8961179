//! A project comes back as it was left.

use super::harness::{CTRL, HEAD, PASS_AA, Window};
use crate::model::Override;
use eframe::egui::Key;

fn leave_and_reopen(mut window: Window, meanwhile: impl FnOnce(&Window)) -> Window {
    window.press(CTRL, Key::W);
    window.see_no("after frame 0");
    meanwhile(&window);
    Window::on_file(window.kill(), "clpad.toml")
}

#[test]
fn sliders_views_and_the_cursor_come_back() {
    let mut window = Window::with_project(&[HEAD, PASS_AA]);
    window.set_slider("n", "20");
    window.see("int[20]");
    window.press(CTRL, Key::Backslash);
    window.press(CTRL, Key::G);
    window.answer("2");
    let app = window.harness.state_mut().as_mut().unwrap();
    app.screen.views.show_resource("out");

    let mut window = leave_and_reopen(window, |_| ());
    window.see("int[20]");
    window.see("Keep values");
    let app = window.harness.state().as_ref().unwrap();
    assert_eq!(
        app.screen.views.chosen_resources(),
        [Some("out".into()), None]
    );
    let workspace = app.state.workspace.as_ref().unwrap();
    assert_eq!(workspace.tabs.shown().cursor_line(), 2);
}

#[test]
fn a_save_keeps_the_sliders_through_a_crash() {
    let mut window = Window::with_project(&[HEAD, PASS_AA]);
    window.set_slider("n", "20");
    window.see("int[20]");
    window.press(CTRL, Key::S);
    window.harness.run_steps(3);
    Window::on_file(window.kill(), "clpad.toml").see("int[20]");
}

#[test]
fn a_value_written_since_wins_over_the_slider() {
    let mut window = Window::with_project(&[HEAD, PASS_AA]);
    window.set_slider("n", "20");
    window.see("int[20]");
    let mut window = leave_and_reopen(window, |window| {
        window.put("clpad.toml", &[&HEAD.replace("16", "24"), PASS_AA].concat())
    });
    window.see("int[24]");
    window.see_no("Keep values");
}

#[test]
fn a_value_from_the_command_line_is_not_remembered() {
    let window = Window::with_project_and_flags(&[HEAD, PASS_AA], |setup| {
        setup.set.push(Override::new("n", 20))
    });
    let mut window = leave_and_reopen(window, |_| ());
    window.see("int[16]");
    window.see_no("Keep values");
}
