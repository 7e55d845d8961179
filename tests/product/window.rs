//! The real window under Xvfb, driven by keys and the mouse, and judged by its pixels and its files.

use crate::sshd::Sshd;
use crate::support::*;
use std::io::{BufRead, BufReader};
use std::process::Stdio;

struct Desk {
    sandbox: Sandbox,
    _server: Running,
}

impl Desk {
    fn new(mut sandbox: Sandbox) -> Self {
        let mut server = Running(
            sandbox
                .program("Xvfb")
                .args(["-displayfd", "1", "-noreset", "-screen", "0", "1400x860x24"])
                .stdout(Stdio::piped())
                .stderr(Stdio::null())
                .spawn()
                .unwrap(),
        );
        let number = BufReader::new(server.0.stdout.take().unwrap())
            .lines()
            .next()
            .unwrap()
            .unwrap();
        sandbox.env.extend([
            ("DISPLAY".into(), format!(":{number}")),
            (
                "XDG_RUNTIME_DIR".into(),
                sandbox.path("").to_str().unwrap().into(),
            ),
        ]);
        Self {
            sandbox,
            _server: server,
        }
    }

    fn open(&self, args: &[&str]) -> Running {
        let window = Running(
            self.sandbox
                .program(CLPAD)
                .env_remove("WAYLAND_DISPLAY")
                .args(args)
                .spawn()
                .unwrap(),
        );
        wait_for("the window", || {
            self.try_xdotool("search --onlyvisible --name clpad windowfocus")
                .then_some(())
        });
        window
    }

    fn try_xdotool(&self, line: &str) -> bool {
        self.sandbox
            .program("xdotool")
            .args(shlex::split(line).unwrap())
            .output()
            .unwrap()
            .status
            .success()
    }

    fn xdotool(&self, line: &str) {
        assert!(self.try_xdotool(line), "{line}");
    }

    fn click(&self, x: usize, y: usize) {
        self.xdotool(&format!("mousemove {x} {y} sleep 0.5 click 1 sleep 0.7"));
    }

    /// Clicks the entry at this height in the Platform dropdown, once that has opened.
    fn choose_platform(&self, y: usize) {
        let is_selected = |[r, g, b]: [u8; 3]| r < 60 && g < 90 && b > 100;
        self.click(310, 14);
        self.see("the dropdown", [225, 30, 245, 80], 100, is_selected);
        self.click(290, y);
        wait_for("the dropdown to close", || {
            (self.count([225, 30, 245, 80], is_selected) < 50).then_some(())
        });
    }

    /// How many pixels of a box pass a test of their red, green and blue.
    fn count(
        &self,
        [left, top, right, bottom]: [usize; 4],
        test: impl Fn([u8; 3]) -> bool,
    ) -> usize {
        let dump = self
            .sandbox
            .program("xwd")
            .args(["-root", "-silent"])
            .output()
            .unwrap()
            .stdout;
        let pixels = &dump[dump.len() - 1400 * 860 * 4..];
        (top..bottom)
            .flat_map(|y| (left..right).map(move |x| (y * 1400 + x) * 4))
            .filter(|&at| test([pixels[at + 2], pixels[at + 1], pixels[at]]))
            .count()
    }

    #[track_caller]
    fn see(
        &self,
        what: &str,
        area: [usize; 4],
        least: usize,
        test: impl Fn([u8; 3]) -> bool + Copy,
    ) {
        wait_for(what, || (self.count(area, test) >= least).then_some(()));
    }
}

const VIEW: [usize; 4] = [1000, 250, 1200, 450];
const STATUS: [usize; 4] = [0, 836, 900, 858];

fn is_error([r, g, b]: [u8; 3]) -> bool {
    r > 200 && g < 130 && b < 130
}

fn is_coffee([r, _, b]: [u8; 3]) -> bool {
    r > 100 && r / 2 > b
}

#[test]
fn open_switch_edit_break_mend_and_time() {
    let desk = Desk::new(Sandbox::new().with_intel());
    let sandbox = &desk.sandbox;
    sandbox.clpad(0, "new blur --from blur");
    let (_window, kernel) = (desk.open(&["blur"]), sandbox.read("blur/blur.cl"));
    desk.see("the photograph", VIEW, 10_000, is_coffee);

    wait_for("the device to be remembered", || {
        desk.choose_platform(69);
        sandbox
            .read("config/clpad/settings.json")
            .contains("Intel")
            .then_some(())
    });

    sandbox.write(
        "blur/blur.cl",
        kernel.replace("sum / total", "(float4)(0, 1, 0, 1)"),
    );
    desk.see("green", VIEW, 40_000, |pixel| pixel == [0, 255, 0]);

    sandbox.write(
        "blur/blur.cl",
        kernel.replace("float total = 0.0f;", "float total = oops;"),
    );
    let line = kernel
        .lines()
        .position(|line| line.contains("float total"))
        .unwrap();
    desk.see(
        "a mark in the gutter of that line",
        [252, 70 + 18 * line, 266, 86 + 18 * line],
        10,
        is_error,
    );
    desk.see("the last picture, dimmed", VIEW, 40_000, |[r, g, b]| {
        r == 0 && b == 0 && (100..130).contains(&g)
    });

    sandbox.write(
        "blur/blur.cl",
        kernel.replace(
            "total += weight;",
            "total += weight; *(global volatile int*)(long)radius = 1;",
        ),
    );
    desk.see("the crash", [0, 836, 900, 858], 1500, is_error);
    sandbox.write("blur/blur.cl", &kernel);
    desk.see("the photograph again", VIEW, 10_000, is_coffee);
    assert_eq!(desk.count(STATUS, is_error), 0);

    desk.xdotool("key ctrl+t");
    desk.see("the timing's rows", [0, 775, 700, 800], 300, |[r, ..]| {
        r > 150
    });
    wait_for("the timing to be exported", || {
        desk.click(TIMING_EXPORT, 696);
        desk.xdotool("key Return sleep 1");
        sandbox.path("timing.json").exists().then_some(())
    });
    let timing: serde_json::Value = serde_json::from_str(&sandbox.read("timing.json")).unwrap();
    assert!(
        timing["platform"].as_str().unwrap().contains("Intel")
            && timing["passes"][1]["name"] == "down",
        "{timing}"
    );
}

/// Where the Timing pane's Export button is.
const TIMING_EXPORT: usize = 420;

#[test]
fn unsaved_text_outlives_a_killed_window() {
    let desk = Desk::new(Sandbox::new());
    let sandbox = &desk.sandbox;
    sandbox.clpad(0, "new blur --from blur");
    let window = desk.open(&["blur"]);
    desk.see("the photograph", VIEW, 10_000, is_coffee);
    // As during a slow frame, the click and the keys arrive together.
    sandbox.run("kill", &["-STOP", &window.0.id().to_string()]);
    desk.click(700, 560);
    desk.xdotool("type '// precious'");
    sandbox.run("kill", &["-CONT", &window.0.id().to_string()]);
    let backup = || {
        std::fs::read_dir(sandbox.path("state/clpad/unsaved"))
            .ok()?
            .flatten()
            .find(|file| {
                std::fs::read_to_string(file.path()).is_ok_and(|text| text.contains("// precious"))
            })
    };
    wait_for("the backup", backup);
    let workers = children(window.0.id());
    drop(window);
    wait_for("its workers to end", || {
        workers.iter().all(|worker| is_gone(*worker)).then_some(())
    });

    let _window = desk.open(&[]);
    wait_for("the text to be restored and saved", || {
        desk.xdotool("sleep 1 key Return sleep 1 key ctrl+s");
        sandbox
            .read("blur/blur.cl")
            .ends_with("// precious")
            .then_some(())
    });
}

#[test]
fn a_host_is_added_and_previews_and_reloads_with_little_traffic() {
    let mut sandbox = Sandbox::new();
    let sshd = Sshd::start(&mut sandbox);
    let desk = Desk::new(sandbox);
    let kernel = |colour: &str| {
        format!(
            "kernel void k(global uchar4* out) {{ out[get_global_id(1) * 4096 + get_global_id(0)] = (uchar4)({colour}, 255); }}"
        )
    };
    desk.sandbox.write("k.cl", kernel("0, 255, 0"));
    let _window = desk.open(&["k.cl", "--global", "4096,2048"]);
    desk.see("green", VIEW, 30_000, |pixel| pixel == [0, 255, 0]);
    desk.choose_platform(80);
    desk.see("the dialog", VIEW, 30_000, |[r, g, _]| {
        r == 0 && (1..250).contains(&g)
    });
    desk.xdotool("sleep 1 type box");
    desk.xdotool("sleep 1 key Return");
    wait_for("the kernel to reach the host", || {
        desk.sandbox
            .path("remote/clpad/sources")
            .exists()
            .then_some(())
    });
    desk.sandbox.write("k.cl", kernel("0, 0, 255"));
    desk.see("blue", VIEW, 30_000, |pixel| pixel == [0, 0, 255]);
    assert!(
        desk.sandbox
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
    sandbox.write(
        "config/clpad/settings.json",
        r#"{ "hosts": [{ "name": "away", "program": "clpad" }] }"#,
    );
    sandbox.script("ssh", "touch asked; cat >/dev/null");
    sandbox.env.push(("CLPAD_SSH".into(), "./ssh".into()));
    let desk = Desk::new(sandbox);
    let window = desk.open(&["preset:blur"]);
    desk.see("the photograph", VIEW, 10_000, is_coffee);
    let waiting = desk
        .sandbox
        .program("pgrep")
        .args(["-P", &window.0.id().to_string(), "-f", "ssh"])
        .output()
        .unwrap();
    assert!(desk.sandbox.path("asked").exists() && waiting.status.success());
}
