//! Stepping, playing and stopping, and the devices that do it.

use super::harness::{CTRL, HEAD, KERNELS, PASS_AA, SCALE, Window};
use eframe::egui::{Key, OutputCommand};
use egui_kittest::kittest::Queryable;

#[test]
fn a_preset_from_the_start_page_steps_through_its_loops() {
    let mut window = Window::start_page();
    window.click("Bitonic sort");
    window.see("after frame 0");
    window.key(Key::F10);
    window.see("in frame 1, after pass \"merge_step\", stage = 0, step = 0");
    window.key(Key::F11);
    window.see("stage = 1, step = 0");
    window.press(CTRL, Key::R);
    window.see("at the start");
}

#[test]
fn playing_goes_on_through_an_edit_that_does_not_build() {
    let mut window = Window::with_project(&[HEAD, PASS_AA]);
    window.click("Play");
    window.wait_for("Pause");
    window.fill("Editor", "oops");
    window.see("Stale");
    assert!(window.state().engine.is_playing);
    window.fill("Editor", KERNELS);
    window.click("Pause");
    window.wait_for("Play");
}

#[test]
fn an_endless_kernel_is_stopped_and_not_run_again_unasked() {
    let endless = SCALE.replace(
        "out[i] = by * i;",
        "while (((global volatile float*)out)[i] < by) {}",
    );
    let mut window = Window::with_kernel(&endless);
    window.see("Running…");
    window.click("Stop");
    window.see("pass \"k\" with by = 1.0: stopped");
    window.fill("Editor", SCALE);
    window.see("min 0, max 1023,");
    window.fill("Editor", &endless);
    window.see("this code was not run");
    Window::on_file(window.kill(), "k.cl").see("this code was not run");
}

#[test]
fn the_device_panel_describes_and_tests_the_device() {
    let mut window = Window::with_scale();
    window.click("Device panel");
    window.see("OpenCL C kernels never need them");
    window.click("Test");
    window.see("native kernel passed");
}

#[test]
fn a_device_that_has_gone_is_not_replaced_in_silence() {
    let mut window = Window::with_project(&[HEAD, PASS_AA]);
    let devices = &mut window.harness.state_mut().as_mut().unwrap().state.devices;
    devices.current.as_mut().unwrap().index = 99;
    window.run_from_palette("Look for devices again");
    window.see("is no longer there");
}

#[test]
fn the_platform_dropdown_offers_to_add_a_host() {
    let mut window = Window::with_scale();
    window.click("Platform");
    window.click("Add host…");
    window.see("A name that ssh knows");
}

#[test]
fn diagnostics_name_the_version_the_device_and_the_problem_but_hold_no_source() {
    let mut window = Window::with_kernel(&SCALE.replace("by * i", "oops"));
    window.see("k.cl:3:14");
    window.click("Help");
    window
        .harness
        .get_by_label_contains("Copy diagnostics")
        .click_accesskit();
    window.harness.step();
    let output = &window.harness.output().platform_output.commands;
    let [OutputCommand::CopyText(text)] = &output[..] else {
        panic!("nothing was copied: {output:?}");
    };
    for expected in [
        env!("CARGO_PKG_VERSION"),
        "Portable Computing Language",
        "(in use)",
        "'oops'",
    ] {
        assert!(text.contains(expected), "no `{expected}` in {text}");
    }
    assert!(!text.contains("get_global_id"), "{text}");
}
