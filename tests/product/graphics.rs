//! The window on other displays, without a graphics adapter, and when it loses one.

use crate::desktop::{Desktop, Rgb};
use crate::support::*;
use crate::window::{PICTURE_PIXELS, is_coffee, is_error};
use std::process::Stdio;

#[test]
fn without_a_graphics_adapter_it_says_what_to_install() {
    let mut sandbox = Sandbox::new();
    sandbox.set_env_to_path("VK_ICD_FILENAMES", "none.json");
    // The tests' own crates add GL to the binary, which a release lacks.
    sandbox.set_env("WGPU_BACKEND", "vulkan");
    let printed = Desktop::new(sandbox).sandbox.terminal("blur");
    assert_eq!(printed.code, Some(4), "{printed:?}");
    assert_mentions(
        &printed.stderr,
        &["no graphics adapter", "mesa-vulkan-drivers", "clpad run"],
    );
}

/// Its card is reset when the file `reset` appears.
pub fn desktop_that_resets(mut sandbox: Sandbox) -> Desktop {
    let source = repository("tests/product/fixtures/resetting_vulkan.c");
    sandbox.build_wrapper(&source, "libvulkan_lvp.so", "libresetting.so");
    let driver = serde_json::json!({
        "file_format_version": "1.0.0",
        "ICD": { "library_path": sandbox.path("libresetting.so"), "api_version": "1.3.0" },
    });
    sandbox.write("vulkan.json", driver.to_string());
    sandbox.set_env_to_path("VK_ICD_FILENAMES", "vulkan.json");
    Desktop::new(sandbox)
}

#[test]
fn after_a_reset_the_window_is_back_with_its_edits_and_waits_to_be_asked() {
    check_reset(&desktop_that_resets(Sandbox::new()));
}

pub fn check_reset(desktop: &Desktop) {
    let is_green = |pixel: Rgb| pixel == [0, 255, 0];
    let sandbox = &desktop.sandbox;
    let kernel = "kernel void k(global uchar4* out, int green) {
        out[get_global_id(1) * 512 + get_global_id(0)] = (uchar4)(0, green, 0, 255);
    }\n";
    sandbox.write("k.cl", kernel);
    let mut window = desktop.open_window(&["k.cl", "--global", "512,512", "--arg", "green=255"]);
    desktop.see("green", PICTURE_PIXELS, is_green);
    desktop.click_middle();
    desktop.xdotool("key ctrl+End type '// precious'");
    desktop.xdotool("sleep 2");

    sandbox.write("reset", "");
    desktop.xdotool("mousemove 300 300");
    wait_for("the reason for not running", || {
        (desktop.count(is_error) > 100).then_some(())
    });
    assert!(!sandbox.path("reset").exists());
    assert_eq!(window.0.try_wait().unwrap(), None);
    assert_eq!(desktop.count(is_green), 0);
    assert_eq!(desktop.window_count(), 1);

    desktop.focus_window();
    desktop.xdotool("key F5");
    desktop.see("green again", PICTURE_PIXELS, is_green);
    assert_eq!(sandbox.read("k.cl"), kernel);
    desktop.xdotool("key ctrl+s");
    wait_for("the edit to be saved", || {
        sandbox.read("k.cl").ends_with("// precious").then_some(())
    });
}

/// Sway, with no screen. It will not run as root, so it is told that it is not.
fn start_sway(sandbox: &mut Sandbox, scale: u32) -> Running {
    let config = format!(
        "output HEADLESS-1 resolution {}x{} scale {scale}\ndefault_border none\nxwayland disable\n",
        1100 * scale,
        700 * scale
    );
    sandbox.write("sway.conf", config);
    sandbox.set_env_to_path("XDG_RUNTIME_DIR", "");
    let mut sway = sandbox.program("unshare");
    sway.args([
        "--map-user=1000",
        "--map-group=1000",
        "sway",
        "--unsupported-gpu",
        "-c",
        "sway.conf",
    ]);
    sway.envs([("WLR_BACKENDS", "headless"), ("WLR_RENDERER", "pixman")]);
    let sway = Running(sway.stderr(Stdio::null()).spawn().unwrap());
    wait_for("sway", || sandbox.path("wayland-1").exists().then_some(()));
    sandbox.set_env("WAYLAND_DISPLAY", "wayland-1");
    sway
}

/// How many pixels of the screen show the photograph.
fn coffee_on_wayland(sandbox: &Sandbox) -> usize {
    let picture = sandbox
        .program("grim")
        .args(["-t", "ppm", "-"])
        .output()
        .unwrap()
        .stdout;
    let after_header = picture.splitn(4, |&byte| byte == b'\n').nth(3);
    let (pixels, _) = after_header.unwrap_or_default().as_chunks();
    pixels.iter().filter(|pixel| is_coffee(**pixel)).count()
}

#[test]
fn on_wayland_the_picture_is_drawn_at_each_scale() {
    let shown = [1, 2].map(|scale| {
        let mut sandbox = Sandbox::new();
        let _sway = start_sway(&mut sandbox, scale);
        let mut clpad = sandbox.program(CLPAD);
        let _window = Running(clpad.env_remove("DISPLAY").arg("blur").spawn().unwrap());
        let least = PICTURE_PIXELS / 2 * (scale * scale) as usize;
        let mut before = 0;
        wait_for("the photograph to stand still", || {
            std::thread::sleep(std::time::Duration::from_secs(1));
            let now = coffee_on_wayland(&sandbox);
            (std::mem::replace(&mut before, now) == now && now >= least).then_some(now as f64)
        })
    });
    assert!((3.6..4.4).contains(&(shown[1] / shown[0])), "{shown:?}");
}
