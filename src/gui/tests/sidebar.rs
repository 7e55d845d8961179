//! The sidebar changes the project's text, and only what it was meant to.

use super::harness::{CTRL, HEAD, KERNELS, PASS_AA, PASS_BB, Window};
use eframe::egui::Key;
use egui_kittest::kittest::{NodeT, Queryable};

#[test]
fn a_bare_kernel_gets_a_slider_whose_value_is_saved_with_a_new_project() {
    let mut window = Window::with_scale();
    window.set_slider("by", "2");
    window.see("min 0, max 2046,");
    window.click("Keep values");
    window.press(CTRL, Key::S);
    window.see("Save as project");
    window.harness.run_steps(2);
    window.key(Key::Enter);
    window.wait_for("clpad.toml");
    assert!(window.read("clpad.toml").contains("by = 2.0"));
    window.see("min 0, max 2046,");
}

#[test]
fn once_is_a_switch() {
    let mut window = Window::with_project(&[HEAD, PASS_AA]);
    let before = window.text_of("clpad.toml").to_owned();
    window.open_form("aa");
    window.click("More");
    window.click("once");
    assert!(window.text_of("clpad.toml").contains("once = true"));
    window.until(|window| {
        let project = window
            .state()
            .workspace
            .as_ref()
            .unwrap()
            .project()
            .unwrap();
        project.passes[0]
            .once
            .then_some(())
            .ok_or("not loaded".into())
    });
    window.click("once");
    assert_eq!(window.text_of("clpad.toml"), before);
}

#[test]
fn a_change_in_a_form_can_be_undone() {
    let mut window = Window::with_scale();
    window.open_form("k");
    window.enter("global", "16");
    window.see("min 0, max 15,");
    window.press(CTRL, Key::Z);
    window.see("min 0, max 1023,");
}

#[test]
fn a_value_typed_into_the_project_wins_over_its_slider() {
    let mut window = Window::with_project(&[HEAD, PASS_AA]);
    window.set_slider("n", "20");
    window.see("int[20]");
    window.put("clpad.toml", &[&HEAD.replace("16", "24"), PASS_AA].concat());
    window.see("int[24]");
    window.see_no("Keep values");
}

#[test]
fn an_integer_that_a_float_cannot_hold_is_shown_exactly() {
    let mut window = Window::with_project(&[HEAD, "params.seed = 9007199254740993\n", PASS_AA]);
    window.see("9007199254740993");
    window.see_no("Keep values");
}

#[test]
fn a_value_being_typed_does_not_go_to_the_next_pass_when_its_own_is_removed() {
    let mut window = Window::with_project(&[HEAD, PASS_AA, PASS_BB]);
    window.open_form("aa");
    window.fill("global", "4");
    window.harness.get_by_label("Remove pass aa").click();
    window.see("min 0, max 10,");
    assert_eq!(window.text_of("clpad.toml"), [HEAD, PASS_BB].concat());
}

#[test]
fn a_value_being_typed_is_saved() {
    let mut window = Window::with_project(&[HEAD, PASS_BB]);
    window.open_form("bb");
    window.fill("global", "5");
    window.press(CTRL, Key::S);
    assert_eq!(
        window.read("clpad.toml"),
        [HEAD, &PASS_BB.replace('8', "5")].concat()
    );
}

#[test]
fn passes_that_are_no_longer_those_of_the_text_cannot_be_edited() {
    let mut window = Window::with_project(&[HEAD, PASS_BB]);
    window.put("clpad.toml", &["titel = 'x'\n", HEAD, PASS_AA].concat());
    window.see("`titel` is not a key");
    let remove = window.harness.get_by_label("Remove pass bb");
    assert!(remove.accesskit_node().is_disabled());
}

#[test]
fn flags_give_way_to_a_form() {
    let mut window = Window::with_project_and_flags(&[HEAD, PASS_AA], |setup| {
        setup.launch.global = Some("4".into());
        setup.launch.local = Some("2".into());
    });
    window.see("flags from the command line override");
    window.open_form("aa");
    window.enter("global", "6");
    window.see("6 work-items in groups of 2");
}

#[test]
fn a_flag_that_repeats_the_project_gives_way_too_while_the_kernel_does_not_build() {
    let mut window = Window::with_project_and_flags(&[HEAD, PASS_AA], |setup| {
        setup.launch.global = Some("16".into())
    });
    window.fill("Editor", "oops");
    window.see("Stale");
    window.open_form("aa");
    window.enter("global", "6");
    window.fill("Editor", KERNELS);
    window.see("6 work-items");
    window.see_no("16 work-items");
}
