//! Moving about in the data, and views that follow each other.

use super::harness::{CTRL, Window};
use super::pipeline::with_files;
use crate::model::Override;
use eframe::egui::{self, Key, vec2};

fn with_two_images() -> Window {
    let kernel = "kernel void k(write_only image2d_t a, write_only image2d_t b) {
        int2 at = (int2)(get_global_id(0), get_global_id(1));
        write_imagef(a, at, (float4)(at.x, at.y, 0, 1));
        write_imagef(b, at, (float4)(at.x == 5 && at.y % 20 == 3 ? NAN : 7, 8, 9, 1));
    }";
    let project = "images = { a.size = [64, 48], b.size = [64, 48] }
        passes = [{ kernel = 'k', global = [64, 48] }]";
    let mut window = with_files(kernel, project);
    window.see("r, g, b: min 7, max 9,");
    window
}

#[test]
fn a_pixel_stays_selected_in_another_image_and_in_its_table() {
    let mut window = with_two_images();
    window.enter("Go to an element", "40, 30");
    window.see("(40, 30) = 7.0  8.0");
    window.click("a");
    window.see("(40, 30) = 40.0  30.0");
    window.click("Table");
    window.see("(40, 30)           40.0");
    window.see("r, g, b, a: min 0,");
}

#[test]
fn two_views_share_their_zoom_and_selection() {
    let mut window = with_two_images();
    window.press(CTRL, Key::Backslash);
    window.enter("Go to an element", "(9, 2)");
    window.see("(9, 2) = 7.0  8.0");
    window.see("(9, 2) = 9.0  2.0");
}

#[test]
fn a_place_outside_the_data_is_refused() {
    let mut window = with_two_images();
    window.enter("Go to an element", "64, 0");
    window.see("`b` has no such element");
}

#[test]
fn the_nans_are_visited_in_turn_and_round_the_end() {
    let mut window = with_two_images();
    for (button, y) in [
        ("Next", 3),
        ("Next", 23),
        ("Previous", 3),
        ("Previous", 43),
        ("Next", 3),
    ] {
        window.click(&format!("{button} NaN or infinity"));
        window.see(&format!("(5, {y}) = NaN"));
    }
}

#[test]
fn mandelbrot_zooms_on_the_pointer() {
    let mut window = Window::start_page();
    window.click("Mandelbrot");
    window.see("Histogram");
    let picture = window.rect_of("Picture");
    window
        .harness
        .hover_at(picture.center() + vec2(picture.width() / 4.0, 0.0));
    window.harness.event(egui::Event::MouseWheel {
        unit: egui::MouseWheelUnit::Point,
        delta: vec2(0.0, 80.0),
        phase: egui::TouchPhase::Move,
        source: egui::MouseWheelSource::Unknown,
        modifiers: Default::default(),
    });
    window.harness.run_steps(30);
    let set = &window.state().workspace.as_ref().unwrap().setup.set;
    let value = |name| Override::find(set, name).unwrap().parse::<f64>().unwrap();
    assert!(value("span") < 3.0);
    let pointed_before = -0.65 + 3.6 / 4.0;
    assert!((value("centre_x") + value("span") / 4.0 - pointed_before).abs() < 0.005);
}
