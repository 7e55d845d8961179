//! Looking at results, and saving what is shown.

use super::harness::{CTRL, HEAD, PASS_AA, SCALE, Window};
use eframe::egui::{Key, vec2};
use egui_kittest::kittest::Queryable;

const GRADIENT: &str = "kernel void k(global float3* out) {
    int x = get_global_id(0), y = get_global_id(1);
    out[y * 512 + x] = (float3)(x, y, 0) / 512;
}";

fn with_nan() -> Window {
    Window::with_kernel(&SCALE.replace("by * i", "i == 700 ? NAN : by * i"))
}

fn pin_result(window: &mut Window) {
    window.click("Compare with");
    window.click("Pin this result");
    window.see("Difference");
}

fn drag_in_picture(window: &mut Window) {
    window.see("Histogram");
    let centre = window.rect_of("Picture").center();
    window.harness.hover_at(centre);
    window.harness.drag_at(centre);
    window.harness.run_steps(2);
    window.harness.hover_at(centre + vec2(60.0, 0.0));
    window.harness.run_steps(2);
}

#[test]
fn the_count_of_nans_leads_to_the_first_in_a_table() {
    let mut window = with_nan();
    window.click("Table");
    window.click("1 NaN");
    window.see("[700]            NaN");
    window.click("Hex");
    window.see("0x442f4000");
}

#[test]
fn a_nan_is_magenta_in_a_picture() {
    let mut window = with_nan();
    window.click("Image");
    window.see("Histogram");
    window.see_colour([255, 0, 255]);
}

#[test]
fn a_nan_in_a_channel_that_is_not_drawn_is_pointed_out() {
    let mut window = Window::with_kernel(
        "kernel void k(global float4* out) { out[5] = (float4)(1, 2, 3, NAN); }",
    );
    window.click("Image");
    window.see("x, y, z:");
    window.click("Hidden NaN or inf");
    window.see("= 1.0  2.0  3.0  NaN");
}

#[test]
fn the_worst_difference_from_a_pin_is_found_beside_a_nan_in_both() {
    let mut window = with_nan();
    window.click("Image");
    window.see("Histogram");
    pin_result(&mut window);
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
fn space_flips_a_table_to_the_pinned_result_and_says_so() {
    let mut window = Window::with_project(&[HEAD, PASS_AA]);
    pin_result(&mut window);
    window.key(Key::F5);
    window.see("min 2, max 2,");
    window.key(Key::Escape);
    let in_view = window.rect_of("Shown resource").center() + vec2(0.0, 200.0);
    window.harness.hover_at(in_view);
    window.harness.key_down(Key::Space);
    window.see("the pinned result");
    window.see("min 1, max 1,");
}

#[test]
fn colours_that_single_precision_blurs_are_marked() {
    let kernel = |base: i64| {
        format!(
            "kernel void k(global long* out) {{ int i = get_global_id(0); out[i] = {base} + i % 9; }}"
        )
    };
    let mut window = Window::with_kernel(&kernel(1 << 40));
    window.click("Image");
    window.see("Rough colours");
    window.fill("Editor", &kernel(1 << 23));
    window.see("min 8388608,");
    window.see_no("Rough colours");
}

#[test]
fn the_mouse_reaches_a_kernel() {
    let mut window = Window::with_kernel(
        "kernel void k(global float* out, float3 mouse) {
            out[get_global_id(1) * 512 + get_global_id(0)] = mouse.z * (mouse.x > 256);
        }",
    );
    window.see("min 0, max 0,");
    drag_in_picture(&mut window);
    window.key(Key::F5);
    window.see("min 1, max 1,");
}

#[test]
fn a_drag_moves_a_parameter() {
    let mut window = Window::start_page();
    window.click("Volume rendering");
    drag_in_picture(&mut window);
    window.see("Revert yaw");
}

#[test]
fn a_volume_is_shown_by_slice_and_in_two_views() {
    let mut window = Window::start_page();
    window.click("Volume rendering");
    window.see("Histogram");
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
fn integers_can_be_shown_as_packed_pixels() {
    let mut window = Window::with_kernel(
        "kernel void k(global uint* out) {
            out[get_global_id(1) * 512 + get_global_id(0)] = 0xff00c811;
        }",
    );
    window.click("Channels");
    window.click("Packed RGBA8");
    window.see_colour([0x11, 0xc8, 0]);
}

#[test]
fn vectors_can_be_shown_as_points() {
    let mut window = Window::with_kernel(GRADIENT);
    window.click("Points");
    window.see("262144 points");
}

#[test]
fn the_shown_picture_is_saved_and_the_next_save_warns() {
    let mut window = Window::with_kernel(GRADIENT);
    window.see("Histogram");
    window.press(CTRL, Key::E);
    window.key(Key::Enter);
    window.see("Saved");
    let saved = image::open(window.path("out.png")).unwrap().into_rgb8();
    assert_eq!(saved.get_pixel(256, 128).0, [128, 64, 0]);
    window.press(CTRL, Key::E);
    window.see("That file exists already");
}

#[test]
fn an_animation_is_recorded_at_the_size_of_the_data() {
    let mut window = Window::with_kernel(
        "kernel void k(global float* out, int frame) {
            out[get_global_id(1) * 8 + get_global_id(0)] = frame;
        }",
    );
    window.open_form("k");
    window.enter("global", "8, 8");
    window.click("Edit out");
    window.enter("shape", "8, 8");
    window.see("float[8, 8] at");
    window.run_from_palette("record");
    window.key(Key::Enter);
    window.see(&format!("Saved {}", window.path("out.gif")));
    assert_eq!(image::open(window.path("out.gif")).unwrap().width(), 8);
}
