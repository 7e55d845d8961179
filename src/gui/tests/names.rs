//! Definitions, references and renaming, across files.

use super::harness::{CTRL, Window};
use eframe::egui::{Key, Modifiers};

const HEADER: &str = "// Doubles.\nfloat twice(float v) { return 2 * v; }\n";
const KERNEL: &str = "#include \"twice.h\"
kernel void k(global float* out) { out[0] =
twice(twice(1)); }
";

/// With the cursor on the first use of `twice`.
fn open() -> Window {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("twice.h"), HEADER).unwrap();
    std::fs::write(folder.path().join("k.cl"), KERNEL).unwrap();
    let mut window = Window::on_file(folder, "k.cl");
    window.see("max 4,");
    window.click("k.cl");
    window.press(CTRL, Key::G);
    window.answer("3");
    window
}

#[test]
fn a_definition_in_a_header_is_found_while_the_text_does_not_build() {
    let mut window = open();
    window.write("oops + ");
    window.see("oops");
    window.key(Key::F12);
    window.see("float twice(float v)");
    let shown = window.state().workspace.as_ref().unwrap().tabs.shown();
    assert_eq!((shown.cursor_line(), shown.cursor_column()), (2, 7));
}

#[test]
fn references_are_listed_and_lead_to_their_places() {
    let mut window = open();
    window.press(Modifiers::SHIFT, Key::F12);
    window.see("3 uses of twice");
    window.click("twice.h:2");
    let shown = window.state().workspace.as_ref().unwrap().tabs.shown();
    assert_eq!(shown.document.name(), "twice.h");
}

#[test]
fn a_rename_changes_every_file_and_is_one_step_of_undo_in_each() {
    let mut window = open();
    window.key(Key::F2);
    window.answer("out");
    window.see("`out` is in use already");
    window.answer("doubled");
    window.see("Renamed 3 uses in 2 files");
    assert_eq!(window.text_of("k.cl"), KERNEL.replace("twice(", "doubled("));
    assert_eq!(
        window.text_of("twice.h"),
        HEADER.replace("twice", "doubled")
    );
    window.click("k.cl");
    window.press(CTRL, Key::Z);
    assert_eq!(window.text_of("k.cl"), KERNEL);
}
