//! Whole frames of the window, drawn off screen from shared memory, against those drawn after readback.

use super::harness::Window;
use crate::engine::{Setup, Start, Target};
use crate::gui::graphics::Graphics;
use crate::protocol::{CardIdentity, Route};
use eframe::egui_wgpu::{RenderState, RendererOptions};
use egui_kittest::wgpu::create_render_state;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Command, Stdio};

const FRAMES: u64 = 3;
/// The status bar names the route.
const STATUS_BAR_HEIGHT: u32 = 30;
const KERNEL: &str = "kernel void k(write_only image2d_t dst, int frame) {
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    write_imagef(dst, at, convert_float4((int4)(at + 40 * frame, at.x ^ at.y, 255) & 255) / 255);
}";
const PROJECT: &str = "program.sources = 'k.cl'
images.dst = { size = [640, 480], channel = 'UNORM_INT8' }
passes = [{ kernel = 'k', global = [640, 480] }]
view.play = false";

/// The pixels of a few frames in a row, so that each slot is filled more than once.
fn frames_by(route: Route, device: &str, card: &str) -> Vec<Vec<u8>> {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("k.cl"), KERNEL).unwrap();
    std::fs::write(
        folder.path().join("clpad.toml"),
        format!("title = 'Shared'\n{PROJECT}"),
    )
    .unwrap();
    std::fs::write(
        folder.path().join("settings.json"),
        r#"{ "judge_edits": false }"#,
    )
    .unwrap();
    let flags = Start {
        setup: Some(Setup::new(Target::find(folder.path()).unwrap())),
        device: Some(device.into()),
        route: Some(route),
        ..Start::default()
    };
    let mut window = Window::start_with(folder, flags, open_card(card));
    let mut frames = Vec::new();
    for frame in 0..FRAMES {
        window.see(&format!("after frame {frame}"));
        frames.push(still_pixels(&mut window));
        window.key(eframe::egui::Key::F5);
    }
    let status = window.state().devices.route.as_ref().unwrap();
    assert_eq!(status.route, Some(route), "{status:?}");
    frames
}

fn open_card(name: &str) -> RenderState {
    let setup = crate::gui::graphics::setup(Some(name.into()), None);
    create_render_state(setup, RendererOptions::PREDICTABLE)
}

fn still_pixels(window: &mut Window) -> Vec<u8> {
    let mut last = Vec::new();
    window.until_drawn(|harness| {
        let image = harness.render().unwrap();
        let shown = (4 * image.width() * (image.height() - STATUS_BAR_HEIGHT)) as usize;
        let before = std::mem::replace(&mut last, image.as_raw()[..shown].to_vec());
        (before == last)
            .then_some(())
            .ok_or("it keeps changing".into())
    });
    last
}

/// The route's name changes where letters lie in the font's texture, and with that how a few of their pixels round.
fn are_alike(a: &[u8], b: &[u8]) -> bool {
    let gaps = a.iter().zip(b).map(|(a, b)| a.abs_diff(*b));
    gaps.clone().all(|gap| gap <= 1) && gaps.filter(|&gap| gap == 1).count() < 100
}

fn check_routes(device: &str, card: &str) {
    let expected = frames_by(Route::Readback, device, card);
    let changed = expected[0].iter().zip(&expected[1]).filter(|(a, b)| a != b);
    assert!(changed.count() > 100_000, "the picture is not shown");
    for route in [Route::Shared, Route::Gl] {
        for (drawn, expected) in frames_by(route, device, card).iter().zip(&expected) {
            assert!(are_alike(drawn, expected), "{route:?} draws other pixels");
        }
    }
}

#[test]
#[ignore = "needs an NVIDIA GPU, and an X display with its GLX"]
fn on_nvidia_both_shared_routes_draw_what_readback_does() {
    check_routes("nvidia", "nvidia");
}

fn build_stand_in(card: CardIdentity, library: &Path) {
    let source = concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/tests/product/fixtures/drivers/sharing.c"
    );
    let listed = |uuid: [u8; 16]| uuid.map(|byte| byte.to_string()).join(",");
    let mut cc = Command::new("cc");
    cc.args([
        "-shared",
        "-fPIC",
        source,
        "-Wl,--no-as-needed",
        "-l:libpocl.so.2",
    ]);
    cc.arg(format!("-DCARD_UUID={}", listed(card.uuid)));
    cc.arg(format!("-DDRIVER_UUID={}", listed(card.driver_uuid)));
    assert!(cc.arg("-o").arg(library).status().unwrap().success());
}

/// Drivers and layers are chosen by the environment, so the test runs itself again in a process of its own.
#[test]
fn with_a_stand_in_both_shared_routes_draw_what_readback_does_and_break_no_rule() {
    const IS_INNER: &str = "CLPAD_TEST_SHARING";
    const CARD: &str = "llvmpipe";
    if std::env::var_os(IS_INNER).is_some() {
        return check_routes("gpu", CARD);
    }
    let folder = tempfile::tempdir().unwrap();
    let path = |name| folder.path().join(name);
    let card = Graphics::of(&open_card(CARD)).card().unwrap();
    build_stand_in(card.identity(), &path("libpocl-sharing.so"));
    let settings = "khronos_validation.debug_action = VK_DBG_LAYER_ACTION_LOG_MSG
khronos_validation.report_flags = error,warn,info";
    std::fs::write(path("vk_layer_settings.txt"), settings).unwrap();

    let mut xvfb = Command::new("Xvfb");
    let mut xvfb = xvfb
        .args(["-displayfd", "1", "-noreset"])
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let display = BufReader::new(xvfb.stdout.take().unwrap()).lines().next();
    let inner = Command::new(std::env::current_exe().unwrap())
        .args(["--exact", std::thread::current().name().unwrap()])
        .env(IS_INNER, "1")
        .env("DISPLAY", format!(":{}", display.unwrap().unwrap()))
        .env("OCL_ICD_VENDORS", path("libpocl-sharing.so"))
        // Debian 12's layer does not know the language that a shader's debug information names.
        .envs([("WGPU_VALIDATION", "1"), ("WGPU_DEBUG", "0")])
        .env("VK_LAYER_SETTINGS_PATH", folder.path())
        .output();
    xvfb.kill().and_then(|()| xvfb.wait()).unwrap();

    let printed = String::from_utf8_lossy(&inner.unwrap().stdout).into_owned();
    assert!(printed.contains("1 passed"), "{printed}");
    assert!(printed.contains("Validation Layer Active"), "{printed}");
    for complaint in ["Validation Error", "Validation Warning"] {
        assert!(!printed.contains(complaint), "{printed}");
    }
}
