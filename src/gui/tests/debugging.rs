//! Debugging and probing in the window.

use super::harness::{CTRL, Window};
use crate::gui::theme::UNREACHED;
use eframe::egui::{Event, Key, Modifiers, PointerButton, vec2};

const SUMS: &str = "float twice(float v) {
    return 2 * v;
}
kernel void k(global float* out) {
    int i = get_global_id(0);
    float sum = 0;
    for (int j = 0; j < 4; j++)
        sum += twice(i + j);
    out[1023 - i] = sum;
}
";

const TWO_PASSES: &str = "kernel void fill(global int* a) {
    a[15 - get_global_id(0)] = 10 * get_global_id(0);
}
kernel void flip(global const int* a, global int* out) {
    local int tile[4];
    int id = get_local_id(0);
    tile[id] = a[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = tile[3 - id];
}
";

fn with_two_passes(more: &str) -> Window {
    let folder = tempfile::tempdir().unwrap();
    let project = format!(
        "program.sources = 'k.cl'
        buffers = {{ a.shape = [16], out.shape = [16] }}
        passes = [{{ kernel = 'fill', global = [16] }}, {{ kernel = 'flip', global = [16], local = [4] }}]
        {more}"
    );
    std::fs::write(folder.path().join("k.cl"), TWO_PASSES).unwrap();
    std::fs::write(folder.path().join("clpad.toml"), project).unwrap();
    let mut window = Window::on_file(folder, "clpad.toml");
    window.see("after frame 0");
    window
}

fn debug_item(window: &mut Window, ids: &str) {
    window.see("after frame");
    window.key(Key::F7);
    window.enter("Work-item's ids", ids);
    window.see("Step 0 of");
}

fn debugging_sums() -> Window {
    let mut window = Window::with_kernel(SUMS);
    debug_item(&mut window, "10");
    window
}

fn go_to_line(window: &mut Window, line: usize) {
    window.press(CTRL, Key::G);
    window.answer(&line.to_string());
}

/// Counts the rows from 0, below the header.
fn right_click_row(window: &mut Window, row: usize) {
    let pos = window.rect_of("Rows").left_top() + vec2(40.0, 19.0 * (row as f32 + 1.5));
    window.harness.hover_at(pos);
    window.harness.run_steps(2);
    for pressed in [true, false] {
        window.harness.event(Event::PointerButton {
            pos,
            button: PointerButton::Secondary,
            pressed,
            modifiers: Modifiers::NONE,
        });
        window.harness.run_steps(2);
    }
}

/// Selects the name that starts at this column, and probes it.
fn probe(window: &mut Window, line: usize, column: usize) {
    go_to_line(window, line);
    for _ in 0..column {
        window.key(Key::ArrowRight);
    }
    window.press(CTRL, Key::P);
}

#[test]
fn a_right_click_leads_to_the_work_item_that_wrote_the_row() {
    let mut window = Window::with_kernel(SUMS);
    window.click("Table");
    window.see("8196.0");
    right_click_row(&mut window, 3);
    window.click("Debug out[3]");
    window.see("Work-item 1020 of pass \"k\", frame 0");
    window.see("What k.cl:9 does");
    window.see("out[3] = 8172.0");
}

#[test]
fn the_keys_step_over_into_out_and_back() {
    let mut window = debugging_sums();
    for _ in 0..4 {
        window.key(Key::F10);
    }
    window.see("What k.cl:8 does");
    window.see("round 0 of line 7");
    window.key(Key::F11);
    window.see("v = 10.0");
    window.click("k, at k.cl:8");
    window.see("sum = 0.0");
    window.press(Modifiers::SHIFT, Key::F11);
    window.key(Key::F10);
    window.see("What k.cl:7 does");
    window.press(CTRL, Key::F10);
    window.see("Step 4 of");
    window.key(Key::F5);
    window.see("sum = 92.0");
    window.see("The work-item has ended");
    window.press(Modifiers::SHIFT, Key::F5);
    window.see("Right-click a pixel");
    // The project ran no frame meanwhile.
    window.see("after frame 0");
}

#[test]
fn a_breakpoint_stops_where_its_condition_holds() {
    let mut window = debugging_sums();
    go_to_line(&mut window, 8);
    window.key(Key::F9);
    window.click("Breakpoints");
    window.enter("Condition at k.cl:8", "j == 2 && sum > 41.5f");
    window.key(Key::F5);
    window.see("round 2 of line 7");
    window.see("sum = 42.0");
    window.enter("Condition at k.cl:8", "total > 1");
    window.key(Key::F5);
    window.see("there is no variable `total` here");
}

#[test]
fn an_edit_records_again_and_keeps_the_place() {
    let mut window = debugging_sums();
    go_to_line(&mut window, 8);
    window.key(Key::F9);
    window.key(Key::F5);
    window.key(Key::F5);
    window.see("sum = 20.0");
    go_to_line(&mut window, 7);
    window.write("sum = 100;");
    window.key(Key::Enter);
    window.see("What k.cl:9 does");
    window.see("sum = 120.0");
    window.see("round 1 of line 8");
    window.click("Breakpoints");
    window.see("Condition at k.cl:9");
}

#[test]
fn a_value_leads_to_its_writer_in_the_group_and_then_in_an_earlier_pass() {
    let mut window = with_two_passes("");
    debug_item(&mut window, "5");
    for _ in 0..3 {
        window.key(Key::F10);
    }
    window.click("Who wrote tile[2]?");
    window.see("Work-item 6 of pass \"flip\"");
    window.click("Who wrote a[6]?");
    window.see("Work-item 9 of pass \"fill\"");
    window.see("a[6] = 90");
    window.click("Back");
    window.see("Work-item 6 of pass \"flip\"");
}

#[test]
fn the_group_and_local_memory_are_shown_and_another_work_item_opens_at_the_same_place() {
    let mut window = with_two_passes("");
    debug_item(&mut window, "5");
    for _ in 0..3 {
        window.key(Key::F10);
    }
    window.click("Local memory");
    window.see("tile = [110, 100, 90, 80]");
    window.click("Group");
    window.click("Variable across the group");
    window.click("id");
    window.wait_for_task();
    let session = window
        .state()
        .workspace
        .as_ref()
        .unwrap()
        .debug
        .session
        .as_ref()
        .unwrap();
    let values = session.group.as_ref().unwrap().values.iter().flatten();
    assert_eq!(
        values.map(ToString::to_string).collect::<Vec<_>>(),
        ["0", "1", "2", "3"]
    );
    window.click("Work-item 7");
    window.see("out[7] = 110");
}

#[test]
fn a_failed_check_leads_to_its_first_wrong_element() {
    let mut window = with_two_passes("checks = [{ output = 'out', expected = [120, 130, 141] }]");
    window.click("Debug this problem");
    window.see("out[2] = 140");
}

#[test]
fn an_overrun_and_a_sanitizers_finding_open_at_their_work_item() {
    let mut window = Window::start_page();
    window.click("Find the bug: an overrun");
    window.click("Debug this problem");
    window.see("Stopped: work-item 1000");
    window.press(Modifiers::SHIFT, Key::F5);
    window.run_from_palette("Find the bug: a race");
    window.see("after frame 0");
    window.press(CTRL, Key::B);
    window.see("data race");
    window.click("Debug this problem");
    window.see("of pass \"reverse\"");
    window.see("block[");
}

#[test]
fn the_nan_badge_leads_to_the_line_that_made_it() {
    let mut window = Window::start_page();
    window.click("Find the bug: a NaN");
    window.click("Find the line that made the first NaN");
    window.see("bug-nan.cl:5 first makes a NaN or an infinity, from mirrored.z = -");
    window.see("Variables of shine");
}

#[test]
fn debugging_starts_again_after_it_was_stopped() {
    let mut window = debugging_sums();
    window.click("Stop debugging");
    window.see_no("Step 0 of");
    window.click("Table");
    window.see("8196.0");
    right_click_row(&mut window, 3);
    window.click("Debug out[3]");
    window.see("out[3] = 8172.0");
}

#[test]
fn a_later_frame_is_debugged_as_the_view_shows_it() {
    let mut window =
        Window::with_kernel("kernel void k(global int* out) { out[get_global_id(0)] += 5; }");
    window.see("after frame 0");
    for frame in 1..3 {
        window.key(Key::F5);
        window.see(&format!("after frame {frame}"));
    }
    debug_item(&mut window, "1");
    window.see("out[1] = 15");
    assert!(!window.shows("other values than the view has"));
    window.see("min 15, max 15");
}

#[test]
fn a_probe_follows_edits_and_sliders_and_marks_who_did_not_reach_it() {
    let kernel = "kernel void k(global float* out, float by) {
int i = get_global_id(0);
if (i >= 1000) return;
float wave = by * i;
out[i] += wave;
}";
    let mut window = Window::with_kernel(kernel);
    window.see("after frame 0");
    probe(&mut window, 4, 6);
    window.see("24 work-items did not reach it");
    window.see("min 0, max 999,");
    window.see_colour([UNREACHED.r(), UNREACHED.g(), UNREACHED.b()]);
    go_to_line(&mut window, 4);
    window.write("i += 1;");
    window.key(Key::Enter);
    window.see("after line 5");
    window.see("min 1, max 1000,");
    window.set_slider("by", "2");
    window.see("min 2, max 2000,");
    window.click("Table");
    window.enter("Go to an element", "1000");
    window.see("not reached");
    window.click("End the probe");
    window.see_no("after line");
}

#[test]
fn a_probe_leaves_a_paused_run_as_it_is() {
    let mut window = Window::with_kernel(
        "kernel void k(global int* out) {\nint old = out[get_global_id(0)]++;\n}",
    );
    window.see("after frame 0");
    window.key(Key::F5);
    window.see("min 2, max 2");
    probe(&mut window, 2, 4);
    window.see("after line 2, frame 2");
    window.click("End the probe");
    window.see("min 2, max 2");
    window.see("after frame 1");
}

#[test]
fn a_probe_stays_on_its_line_through_an_edit_that_does_not_build() {
    let mut window = Window::with_kernel(
        "kernel void k(global int* out) {\nint i = get_global_id(0);\ni *= 2;\n}",
    );
    window.see("after frame 0");
    probe(&mut window, 2, 4);
    window.see("min 0, max 1023,");
    go_to_line(&mut window, 2);
    window.write("oops");
    window.key(Key::Enter);
    window.see("does not build");
    assert!(window.shows("after line 2") && window.shows("min 0, max 1023,"));
}
