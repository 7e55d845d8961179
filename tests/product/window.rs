//! The real window under Xvfb, judged by its pixels and its files.

use crate::desktop::{Desktop, Rgb};
use crate::sshd::Sshd;
use crate::support::*;

/// Far more than text or a control has, and less than a picture.
pub const PICTURE_PIXELS: usize = 40_000;

pub fn is_error([r, g, b]: Rgb) -> bool {
    r > 200 && g < 130 && b < 130
}

pub fn is_coffee([r, _, b]: Rgb) -> bool {
    r > 100 && r / 2 > b
}

fn is_green(pixel: Rgb) -> bool {
    pixel == [0, 255, 0]
}

/// The window on a copy of the blur preset, once it shows the photograph.
fn open_blur(sandbox: Sandbox) -> (Desktop, Running) {
    sandbox.clpad(0, "new blur --from blur");
    let desktop = Desktop::new(sandbox);
    let window = desktop.open_window(&["blur"]);
    desktop.see("the photograph", PICTURE_PIXELS, is_coffee);
    (desktop, window)
}

#[test]
fn a_save_in_another_editor_reloads_and_an_error_dims_the_last_picture() {
    let (desktop, _window) = open_blur(Sandbox::new());
    let kernel = desktop.sandbox.read("blur/blur.cl");
    let green = kernel.replace("sum / total", "(float4)(0, 1, 0, 1)");
    desktop.sandbox.write("blur/blur.cl", green);
    desktop.see("green", PICTURE_PIXELS, is_green);

    let broken = kernel.replace("float total = 0.0f;", "float total = oops;");
    desktop.sandbox.write("blur/blur.cl", broken);
    desktop.see("the last picture, dimmed", PICTURE_PIXELS, |[r, g, b]| {
        r == 0 && b == 0 && (100..130).contains(&g)
    });
}

#[test]
fn a_kernel_that_crashes_is_reported_and_runs_again_once_mended() {
    let (desktop, _window) = open_blur(Sandbox::new());
    let kernel = desktop.sandbox.read("blur/blur.cl");
    let wild_write = "total += weight; *(global volatile int*)(long)radius = 1;";
    desktop.sandbox.write(
        "blur/blur.cl",
        kernel.replace("total += weight;", wild_write),
    );
    wait_for("the crash", || {
        (desktop.count_in_status_bar(is_error) > 500).then_some(())
    });

    desktop.sandbox.write("blur/blur.cl", &kernel);
    wait_for("the error to go", || {
        (desktop.count_in_status_bar(is_error) == 0).then_some(())
    });
    desktop.see("the photograph again", PICTURE_PIXELS, is_coffee);
}

#[test]
fn another_device_is_remembered_and_timed() {
    let (desktop, _window) = open_blur(Sandbox::new().with_intel());
    let sandbox = &desktop.sandbox;
    desktop.run_command("device intel(r) opencl");
    wait_for("the device to be remembered", || {
        sandbox
            .read("config/clpad/settings.json")
            .contains("Intel")
            .then_some(())
    });

    desktop.xdotool("key ctrl+t");
    wait_for("the timing to be exported", || {
        desktop.run_command("export the timing");
        desktop.xdotool("key Return sleep 2");
        sandbox.path("timing.json").exists().then_some(())
    });
    let timing: serde_json::Value = serde_json::from_str(&sandbox.read("timing.json")).unwrap();
    assert!(
        timing["platform"].as_str().unwrap().contains("Intel"),
        "{timing}"
    );
    assert_eq!(timing["passes"][1]["name"], "down");
}

#[test]
fn unsaved_text_outlives_a_killed_window() {
    let (desktop, window) = open_blur(Sandbox::new());
    let sandbox = &desktop.sandbox;
    let pid = window.0.id();
    // As during a slow frame, the click and the keys arrive together.
    sandbox.run("kill", &["-STOP", &pid.to_string()]);
    desktop.click_middle();
    desktop.xdotool("key ctrl+End type '// precious'");
    sandbox.run("kill", &["-CONT", &pid.to_string()]);
    wait_for("the backup", || {
        let files = std::fs::read_dir(sandbox.path("state/clpad/unsaved")).ok()?;
        let mut texts = files
            .flatten()
            .flat_map(|file| std::fs::read_to_string(file.path()));
        texts.find(|text| text.contains("// precious"))
    });
    let workers = children(pid);
    drop(window);
    wait_for("its workers to end", || {
        workers.iter().all(|worker| is_gone(*worker)).then_some(())
    });

    let _window = desktop.open_window(&[]);
    wait_for("the text to be restored and saved", || {
        desktop.xdotool("sleep 1 key Return sleep 1 key ctrl+s");
        sandbox
            .read("blur/blur.cl")
            .ends_with("// precious")
            .then_some(())
    });
}

#[test]
fn a_host_is_added_and_previews_and_reloads_with_little_traffic() {
    let kernel = |colour: &str| {
        format!(
            "kernel void k(global uchar4* out) {{
                out[get_global_id(1) * 4096 + get_global_id(0)] = (uchar4)({colour}, 255);
            }}"
        )
    };
    let mut sandbox = Sandbox::new();
    let sshd = Sshd::start(&mut sandbox);
    let desktop = Desktop::new(sandbox);
    let sandbox = &desktop.sandbox;
    sandbox.write("k.cl", kernel("0, 255, 0"));
    let _window = desktop.open_window(&["k.cl", "--global", "4096,2048"]);
    desktop.see("green", PICTURE_PIXELS, is_green);

    desktop.run_command("add host");
    desktop.answer("box");
    wait_for("the kernel to reach the host", || {
        sandbox.path("remote/clpad/sources").exists().then_some(())
    });
    sandbox.write("k.cl", kernel("0, 0, 255"));
    desktop.see("blue", PICTURE_PIXELS, |pixel| pixel == [0, 0, 255]);
    assert!(
        sandbox
            .read("config/clpad/settings.json")
            .contains("\"box\"")
    );
    let [_, fetched] = sshd.take_traffic();
    assert!(
        fetched < 4096 * 2048 * 4 / 2,
        "{fetched} bytes are no preview"
    );
}

#[test]
fn a_remembered_host_that_never_answers_does_not_hold_up_this_machine() {
    let mut sandbox = Sandbox::new();
    let settings = r#"{ "hosts": [{ "name": "away", "program": "clpad" }] }"#;
    sandbox.write("config/clpad/settings.json", settings);
    sandbox.script("ssh", "touch asked; cat >/dev/null");
    sandbox.env.push(("CLPAD_SSH".into(), "./ssh".into()));
    let desktop = Desktop::new(sandbox);
    let window = desktop.open_window(&["preset:blur"]);
    desktop.see("the photograph", PICTURE_PIXELS, is_coffee);

    assert!(desktop.sandbox.path("asked").exists());
    let mut pgrep = desktop.sandbox.program("pgrep");
    pgrep.args(["-P", &window.0.id().to_string(), "-f", "ssh"]);
    assert!(
        pgrep.output().unwrap().status.success(),
        "ssh is no longer waiting"
    );
}
