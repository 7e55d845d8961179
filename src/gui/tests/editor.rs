//! Typing, finding, and errors in the text.

use super::harness::{CTRL, SCALE, Window};
use eframe::egui::{Key, Modifiers};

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
fn enter_completes_part_of_a_name_and_ends_the_line_after_a_whole_one() {
    let mut window = Window::with_scale();
    window.enter("Editor", "get_global_i");
    assert_eq!(window.text_of("k.cl"), "get_global_id");
    window.enter("Editor", "float");
    assert_eq!(window.text_of("k.cl"), "float\n");
}

#[test]
fn lines_move_and_are_duplicated_with_the_cursor_in_them() {
    let mut window = Window::with_scale();
    window.fill("Editor", "é\nbb\nccc");
    window.press(Modifiers::ALT, Key::ArrowDown);
    assert_eq!(window.text_of("k.cl"), "é\nbb\nccc");
    for _ in 0..3 {
        window.press(Modifiers::ALT, Key::ArrowUp);
    }
    assert_eq!(window.text_of("k.cl"), "ccc\né\nbb");
    window.press(Modifiers::ALT, Key::ArrowDown);
    window.press(CTRL, Key::D);
    window.write("!");
    assert_eq!(window.text_of("k.cl"), "é\nccc\nccc!\nbb");
}

#[test]
fn whole_words_are_replaced_and_their_parts_are_not() {
    let mut window = Window::with_scale();
    window.fill("Editor", "int i = i2 + i;");
    window.press(CTRL, Key::F);
    window.write("i");
    window.click("Whole words only");
    window.see("2 matches");
    window.fill("Replace with", "at");
    window.click("Replace all");
    assert_eq!(window.text_of("k.cl"), "int at = i2 + at;");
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

fn type_keys(window: &mut Window, keys: &str) {
    for key in keys.chars() {
        match key {
            '\n' => window.key(Key::Enter),
            '\u{8}' => window.key(Key::Backspace),
            _ => window.write(&key.to_string()),
        }
    }
}

#[test]
fn brackets_close_by_themselves_and_typing_them_too_changes_nothing() {
    let mut window = Window::with_scale();
    window.fill("Editor", "void f");
    type_keys(&mut window, "() {\ng(a[1]");
    assert_eq!(window.text_of("k.cl"), "void f() {\n    g(a[1])\n}");
    type_keys(&mut window, ");[\u{8}\n}");
    assert_eq!(window.text_of("k.cl"), "void f() {\n    g(a[1]);\n}");
}

#[test]
fn a_call_shows_its_parameters_until_it_is_closed() {
    let mut window = Window::with_scale();
    window.fill(
        "Editor",
        "float blend(float low, float high);\nfloat x = blend",
    );
    type_keys(&mut window, "(1,");
    window.see("float blend(float low, float high)");
    type_keys(&mut window, "2)");
    window.see_no("float low");
}

#[test]
fn the_cursor_goes_down_through_the_rows_of_a_wrapped_line() {
    let mut window = Window::with_scale();
    let long = "word ".repeat(100);
    let down_from_the_top = |window: &mut Window| {
        window.fill("Editor", &format!("{long}\nend"));
        window.press(CTRL, Key::Home);
        window.key(Key::ArrowDown);
        window.write("!");
        window.text_of("k.cl").find('!').unwrap()
    };
    let wrapped = down_from_the_top(&mut window);
    assert!(
        (40..120).contains(&wrapped) && wrapped % 5 == 0,
        "{wrapped}"
    );
    window.press(Modifiers::ALT, Key::Z);
    assert_eq!(down_from_the_top(&mut window), long.len() + 1);
}
