//! Typing, finding, and errors in the text.

use super::harness::{CTRL, SCALE, Window};
use eframe::egui::Key;

#[test]
fn a_new_line_is_indented_after_a_brace_and_a_closing_brace_goes_back() {
    let mut window = Window::with_scale();
    window.enter("Editor", "void f() {");
    window.write("g();");
    window.key(Key::Enter);
    window.write("}");
    assert_eq!(window.text_of("k.cl"), "void f() {\n    g();\n}");
}

#[test]
fn a_closing_brace_leaves_a_space_that_is_no_indentation() {
    let mut window = Window::with_scale();
    window.fill("Editor", " \u{a0}");
    window.write("}");
    assert_eq!(window.text_of("k.cl"), " \u{a0}}");
}

#[test]
fn tab_completes_a_builtin_whose_signature_is_shown() {
    let mut window = Window::with_scale();
    window.fill("Editor", "get_global_i");
    window.see("size_t get_global_id(uint axis)");
    window.key(Key::Tab);
    assert_eq!(window.text_of("k.cl"), "get_global_id");
}

#[test]
fn a_comment_mark_goes_after_the_indentation() {
    let mut window = Window::with_scale();
    window.fill("Editor", "    f();");
    window.press(CTRL, Key::Slash);
    assert_eq!(window.text_of("k.cl"), "    // f();");
}

#[test]
fn replace_all_uses_what_was_typed_around_a_shortcut() {
    let mut window = Window::with_scale();
    window.press(CTRL, Key::F);
    window.write("get_glo");
    window.key(Key::F5);
    window.write("bal");
    window.fill("Replace with", "get_local");
    window.click("Replace all");
    assert_eq!(
        window.text_of("k.cl"),
        SCALE.replace("get_global", "get_local")
    );
}

#[test]
fn go_to_line_moves_the_cursor() {
    let mut window = Window::with_scale();
    window.press(CTRL, Key::G);
    window.answer("3");
    window.see("    out[i] = by * i;");
}

#[test]
fn an_error_has_its_place_and_a_reset_does_not_hide_it() {
    let mut window = Window::with_scale();
    window.fill("Editor", &SCALE.replace("by * i", "oops"));
    window.see("k.cl:3:14");
    window.press(CTRL, Key::R);
    window.see("Stale");
}

#[test]
fn an_error_is_marked_in_the_gutter_of_its_line() {
    const LINE_HEIGHT: u32 = 18;
    let mut window = Window::with_kernel(&SCALE.replace("by * i", "oops"));
    window.see("k.cl:3:14");
    let corner = window.rect_of("Editor").min;
    window.until_drawn(|harness| {
        let image = harness.render().unwrap();
        let has_mark = |line: u32| {
            let y = corner.y as u32 + line * LINE_HEIGHT + LINE_HEIGHT / 2;
            let [red, green, ..] = image.get_pixel(corner.x as u32 + 8, y).0;
            red > 200 && green < 130
        };
        let marks = [0, 1, 2, 3].map(has_mark);
        (marks == [false, false, true, false])
            .then_some(())
            .ok_or(format!("the marks are {marks:?}"))
    });
}
