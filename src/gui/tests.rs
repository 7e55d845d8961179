//! The whole window without a display, on a real driver, used through its accessible names.

mod input;
mod truth;
mod window;

use eframe::egui::{self, Key, Modifiers};
use egui_kittest::kittest::Queryable;
use window::{CTRL, Window};

const SCALE: &str = "kernel void k(global float* out, float by) {\n    int i = get_global_id(0);\n    out[i] = by * i;\n}\n";

#[test]
fn the_start_page_opens_a_preset_that_steps_through_its_loops() {
    let mut window = Window::open(None);
    window.click("Bitonic sort");
    window.see("after frame 0");
    window.press(Modifiers::NONE, Key::F10);
    window.see("in frame 1, after pass \"merge_step\", stage = 0, step = 0");
    window.press(Modifiers::NONE, Key::F11);
    window.see("stage = 1, step = 0");
    window.press(CTRL, Key::R);
    window.see("at the start");
    window.click("Device panel");
    window.see("OpenCL C kernels never need them");
    window.click("Test");
    window.see("native kernel passed");
}

#[test]
fn a_bare_kernel_gets_controls_and_becomes_a_project_without_toml() {
    let mut window = Window::open(Some(SCALE));
    window.see("min 0, max 1023,");
    window
        .harness
        .get_by_role(egui::accesskit::Role::SpinButton)
        .focus();
    window.harness.run_steps(2);
    window.press(CTRL, Key::A);
    window.write("2");
    window.press(Modifiers::NONE, Key::Enter);
    window.see("min 0, max 2046,");
    window.fill("global", "16");
    window.press(Modifiers::NONE, Key::Enter);
    window.see("min 0, max 30,");
    window.press(CTRL, Key::Z);
    window.see("min 0, max 2046,");
    window.click("Keep values");
    window.press(CTRL, Key::S);
    window.press(Modifiers::NONE, Key::Enter);
    window.see("clpad.toml");
    assert!(
        std::fs::read_to_string(window.folder.path().join("clpad.toml"))
            .unwrap()
            .contains("by = 2.0")
    );

    std::fs::write(window.folder.path().join("more.csv"), "5\n7\n").unwrap();
    window.see("min 0, max 2046,");
    window.press(CTRL, Key::I);
    window.write(window.folder.path().join("more.csv").to_str().unwrap());
    window.press(Modifiers::NONE, Key::Enter);
    window.see("min 5, max 7,");
}

#[test]
fn edits_get_errors_verdicts_and_a_history() {
    let mut window = Window::open(Some(SCALE));
    window.click("History panel");
    window.see("Version 1");
    window.fill("Editor", &SCALE.replace("by * i", "i < 37 ? -1 : by * i"));
    window.see("output changed in 37 elements");
    window.fill("Editor", &SCALE.replace("by * i", "oops"));
    window.click("Problems panel");
    window.see("k.cl:3:14");
    window.press(CTRL, Key::R);
    window.see("Stale");
    window.click("History panel");
    window.click("Diff version 1");
    window.see("-    out[i] = by * i;");
    window.press(Modifiers::NONE, Key::Escape);
    window.click("Restore version 1");
    assert_eq!(window.text_of(0), SCALE);
}

#[test]
fn the_editor_indents_completes_comments_and_replaces() {
    let mut window = Window::open(Some(SCALE));
    window.see("after frame 0");
    window.fill("Editor", "void f() {");
    window.press(Modifiers::NONE, Key::Enter);
    window.write("get_global_i");
    window.see("size_t get_global_id(uint axis)");
    window.press(Modifiers::NONE, Key::Tab);
    window.press(CTRL, Key::Slash);
    window.press(Modifiers::NONE, Key::Enter);
    window.write("}");
    window.press(CTRL, Key::F);
    window.write("glo");
    window.press(Modifiers::NONE, Key::F5);
    window.write("bal");
    window.fill("Replace with", "local");
    window.click("Replace all");
    assert_eq!(window.text_of(0), "void f() {\n    // get_local_id\n}");
    window.fill("Editor", " \u{a0}");
    window.write("}");
    assert_eq!(window.text_of(0), " \u{a0}}");

    std::fs::write(window.folder.path().join("k.cl"), "// theirs").unwrap();
    window.see("changed on disk");
    window.press(CTRL, Key::W);
    window.click("Cancel");
    window.click("Take the file's text");
    assert_eq!(window.text_of(0), "// theirs");
}

#[test]
fn a_nan_is_found_marked_and_compared_with_a_pin() {
    let mut window = Window::open(Some(&SCALE.replace("by * i", "i == 700 ? NAN : by * i")));
    window.click("Table");
    window.click("1 NaN");
    window.see("700            NaN");
    window.click("Hex");
    window.see("0x442f4000");
    window.click("Image");
    window.see("Histogram");
    window.see_colour([255, 0, 255]);
    window.click("Against");
    window.click("Pin this result");
    window.see("Difference");
    window.click("History panel");
    window.see("Version 1");
    window.fill(
        "Editor",
        &SCALE.replace("by * i", "i == 700 ? NAN : i == 33 ? 0 : by * i"),
    );
    window.see("output changed in 1 element");
    window.click("Go to the worst element");
    window.see("[33] = 0.0");
}

#[test]
fn an_endless_kernel_is_stopped_and_not_run_again_unasked() {
    let endless = SCALE.replace(
        "out[i] = by * i;",
        "while (((global volatile float*)out)[i] < by) {}",
    );
    let mut window = Window::open(Some(&endless));
    window.see("Running…");
    window.click("Stop");
    window.see("pass \"k\" with by = 1.0: stopped");
    window.fill("Editor", SCALE);
    window.see("min 0, max 1023,");
    window.fill("Editor", &endless);
    window.see("this code was not run");
    drop(window.harness);
    Window::open_in(window.folder, Some(&endless)).see("this code was not run");
}

#[test]
fn timing_comparing_tuning_and_sanitizing_fill_their_panels() {
    let mut window = Window::open(Some(SCALE));
    window.see("after frame 0");
    window.press(CTRL, Key::T);
    window.see("Timed by events");
    window.press(CTRL.plus(Modifiers::SHIFT), Key::D);
    window.see("reference");
    window.press(CTRL, Key::U);
    window.see("Tried 11 of 11");
    window.until(|harness| {
        harness
            .query_by_label("Cancel")
            .map_or(Ok(()), |_| Err("the search goes on".into()))
    });
    window.click("Apply local_x = 64");
    window.see("in groups of 64");
    window.see_no("Stale");
    window.fill("Editor", &SCALE.replace("out[i]", "out[i / 2]"));
    window.press(CTRL, Key::B);
    window.see("data race");
}

#[test]
fn each_panel_looks_as_it_did_in_both_themes() {
    use crate::gui::panels::Pane;
    let snapshots = egui_kittest::SnapshotOptions::new()
        .threshold(2.0)
        .max_failed_pixels(200);
    let mut window = Window::open(None);
    window.harness.set_size(egui::vec2(1024.0, 640.0));
    window.click("Find the bug: an overrun");
    window.see("wrote element 1000");
    window.see("min 0, max 1998");
    for theme in ["dark", "light"] {
        for (pane, mode) in Pane::ALL
            .into_iter()
            .zip(["Plot", "Table", "Image", "Points"].into_iter().cycle())
        {
            window.click(&format!("{pane:?} panel"));
            window.click(mode);
            // The devices' names and facts, and the times in the status bar, differ between machines.
            let top = if matches!(pane, Pane::Compare | Pane::Device) {
                452.0
            } else {
                600.0
            };
            window.until(|harness| {
                harness.mask(egui::Rect::from_x_y_ranges(200.0..=440.0, 0.0..=44.0));
                harness.mask(egui::Rect::from_x_y_ranges(0.0..=1024.0, top..=640.0));
                harness
                    .try_snapshot_options(format!("{pane:?}-{theme}").to_lowercase(), &snapshots)
                    .map_err(|error| error.to_string())
            });
        }
        window.press(CTRL.plus(Modifiers::SHIFT), Key::P);
        window.write("dark and light");
        window.press(Modifiers::NONE, Key::Enter);
    }
}

#[test]
fn the_mouse_reaches_kernels_and_dragged_parameters() {
    let drag = |window: &mut Window| {
        window.see("Histogram");
        let centre = window.harness.get_by_label("Picture").rect().center();
        window.harness.hover_at(centre);
        window.harness.drag_at(centre);
        window.harness.run_steps(2);
        window.harness.hover_at(centre + egui::vec2(60.0, 0.0));
        window.harness.run_steps(2);
    };
    let mut window = Window::open(Some(
        "kernel void k(global float* out, float3 mouse) { out[get_global_id(1) * 512 + get_global_id(0)] = mouse.z * (mouse.x > 256); }",
    ));
    window.see("min 0, max 0,");
    drag(&mut window);
    window.press(Modifiers::NONE, Key::F5);
    window.see("min 1, max 1,");

    let mut window = Window::open(None);
    window.click("Volume rendering");
    drag(&mut window);
    window.see("Revert yaw");
    window
        .harness
        .get_all_by_label("density")
        .next()
        .unwrap()
        .click_accesskit();
    window.see("Slice");
    window.press(CTRL, Key::Backslash);
    assert_eq!(window.harness.get_all_by_label("Shown resource").count(), 2);
}

#[test]
fn views_show_points_and_packed_pixels_and_save_what_they_show() {
    let mut window = Window::open(Some(
        "kernel void k(global uint* out) { out[get_global_id(1) * 512 + get_global_id(0)] = 0xff00c811; }",
    ));
    window.click("Channels");
    window.click("Packed RGBA8");
    window.see_colour([0x11, 0xc8, 0]);

    let mut window = Window::open(Some(
        "kernel void k(global float3* out) { int x = get_global_id(0), y = get_global_id(1); out[y * 512 + x] = (float3)(x, y, 0) / 512; }",
    ));
    window.see("Histogram");
    window.press(CTRL, Key::E);
    window.press(Modifiers::NONE, Key::Enter);
    window.see("Saved");
    assert_eq!(
        image::open(window.folder.path().join("out.png"))
            .unwrap()
            .into_rgb8()
            .get_pixel(256, 128)
            .0,
        [128, 64, 0]
    );
    window.press(CTRL, Key::E);
    window.see("That file exists already");
    window.click("Cancel");
    window.click("Points");
    window.see("262144 points");

    let mut window = Window::open(Some(
        "kernel void k(global float* out, int frame) { out[get_global_id(1) * 8 + get_global_id(0)] = frame; }",
    ));
    window.fill("global", "8, 8");
    window.press(Modifiers::NONE, Key::Enter);
    window.click("Edit out");
    window.fill("shape", "8, 8");
    window.press(Modifiers::NONE, Key::Enter);
    window.see("float[8, 8] at");
    window.press(CTRL.plus(Modifiers::SHIFT), Key::P);
    window.write("record");
    window.press(Modifiers::NONE, Key::Enter);
    window.press(Modifiers::NONE, Key::Enter);
    window.see("out.gif");
    window.see("Saved");
    assert_eq!(
        image::open(window.folder.path().join("out.gif"))
            .unwrap()
            .width(),
        8
    );
}

#[test]
fn a_folder_that_is_new_to_clpad_runs_only_once_trusted() {
    let mut window = Window::open(None);
    std::fs::write(window.folder.path().join("k.cl"), SCALE).unwrap();
    window.press(CTRL, Key::O);
    window.write(window.folder.path().join("k.cl").to_str().unwrap());
    window.press(Modifiers::NONE, Key::Enter);
    window.see("Preview: ");
    assert!(
        window
            .harness
            .state()
            .as_ref()
            .unwrap()
            .workspace
            .as_ref()
            .unwrap()
            .draft
            .text
            .is_none()
    );
    window.click("Trust this folder and run");
    window.see("min 0, max 1023,");
    window.press(CTRL, Key::G);
    window.write("3");
    window.press(Modifiers::NONE, Key::Enter);
    window.see("    out[i] = by * i;");
}

#[test]
fn closing_the_window_with_unsaved_edits_asks() {
    use egui::{ViewportCommand, ViewportEvent, ViewportId};
    let mut window = Window::open(Some(SCALE));
    window.see("after frame 0");
    window.fill("Editor", "// mine");
    let close = |window: &mut Window| {
        let root = window
            .harness
            .input_mut()
            .viewports
            .entry(ViewportId::ROOT)
            .or_default();
        root.events.push(ViewportEvent::Close);
        window.harness.step();
        assert!(
            window.harness.output().viewport_output[&ViewportId::ROOT]
                .commands
                .contains(&ViewportCommand::CancelClose)
        );
        window.see("There are unsaved edits in k.cl.");
    };
    let may_close = |window: &Window| window.harness.state().as_ref().unwrap().may_close;
    close(&mut window);
    window.click("Cancel");
    assert!(!may_close(&window) && window.read("k.cl") == SCALE);
    close(&mut window);
    window.click("Save");
    assert!(may_close(&window) && window.read("k.cl") == "// mine");
}
