//! clpad.exe under Wine, for what needs this side's tools: NumPy, a compiler, and the screen.
//! `scripts/test-windows` sets Wine up, and runs these.

use crate::support::*;
use serde_json::Value;
use std::path::PathBuf;

const COMPILER: &str = "x86_64-w64-mingw32-gcc";
const VENDORS_KEY: &str = r"HKLM\SOFTWARE\Khronos\OpenCL\Vendors";
const DISPLAY_CLASS: &str = "{4d36e968-e325-11ce-bfc1-08002be10318}";

fn executable() -> String {
    std::env::var("CLPAD_TEST_EXE").expect("run these with scripts/test-windows")
}

fn prefix() -> PathBuf {
    std::env::var("WINEPREFIX")
        .expect("run these with scripts/test-windows")
        .into()
}

/// Its clpad is the one for Windows, which finds its drivers by itself.
fn windows() -> Sandbox {
    let mut sandbox = Sandbox::new();
    sandbox.env.retain(|(name, _)| !name.starts_with("OCL_"));
    sandbox.script("clpad", &format!("exec wine '{}' \"$@\"", executable()));
    sandbox.binary = sandbox.path("clpad");
    // Windows has one folder for these, whatever the variables say. Unsaved text from another test would be offered.
    let user = prefix().join("drive_c/users").join(
        sandbox
            .python("import getpass; print(getpass.getuser())")
            .trim(),
    );
    for folder in ["AppData/Local/clpad/data", "AppData/Roaming/clpad"] {
        let _ = std::fs::remove_dir_all(user.join(folder));
    }
    sandbox
}

/// As Wine's programs name it.
fn windows_path(sandbox: &Sandbox, name: &str) -> String {
    format!("Z:{}", sandbox.path(name).display()).replace('/', "\\")
}

fn fixture(name: &str) -> String {
    let path = repository("tests/product/fixtures/windows").join(name);
    path.to_str().unwrap().into()
}

/// `fault` is a statement of C.
fn build_driver(sandbox: &Sandbox, name: &str, fault: &str) -> String {
    let define = format!("-DFAULT={fault}");
    sandbox.run(
        COMPILER,
        &["-shared", &fixture("driver.c"), &define, "-o", name],
    );
    windows_path(sandbox, name)
}

/// A value that is removed with this. All tests share the registry, so they run one at a time.
struct RegistryValue<'a>(&'a Sandbox, String, String);

impl<'a> RegistryValue<'a> {
    fn set(sandbox: &'a Sandbox, key: &str, name: &str, kind: &str, data: &str) -> Self {
        sandbox.run(
            "wine",
            &["reg", "add", key, "/v", name, "/t", kind, "/d", data, "/f"],
        );
        Self(sandbox, key.into(), name.into())
    }
}

impl Drop for RegistryValue<'_> {
    fn drop(&mut self) {
        self.0
            .run("wine", &["reg", "delete", &self.1, "/v", &self.2, "/f"]);
    }
}

fn platform_named<'a>(listed: &'a Value, name: &str) -> Option<&'a Value> {
    elements(&listed["platforms"])
        .iter()
        .find(|platform| platform["name"] == name)
}

#[test]
#[ignore = "needs Wine"]
fn drivers_of_adapters_and_vendors_each_get_their_own_process() {
    let sandbox = windows();
    let crashing = build_driver(&sandbox, "crash.dll", "*(volatile int*)8 = 1");
    let hanging = build_driver(&sandbox, "hang.dll", "Sleep(INFINITE)");
    let disabled = build_driver(&sandbox, "off.dll", "abort()");
    let adapter = r"HKLM\SYSTEM\CurrentControlSet\Enum\PCI\VEN_1002&DEV_73BF\0";
    let settings = format!(r"HKLM\SYSTEM\CurrentControlSet\Control\Class\{DISPLAY_CLASS}\0042");
    let _values = [
        (adapter, "ClassGUID", "REG_SZ", DISPLAY_CLASS),
        (
            adapter,
            "Driver",
            "REG_SZ",
            &format!(r"{DISPLAY_CLASS}\0042"),
        ),
        (&settings, "OpenCLDriverName", "REG_MULTI_SZ", &crashing),
        (VENDORS_KEY, &hanging, "REG_DWORD", "0"),
        (VENDORS_KEY, &disabled, "REG_DWORD", "1"),
    ]
    .map(|(key, name, kind, data)| RegistryValue::set(&sandbox, key, name, kind, data));

    let listed = sandbox.clpad(0, "devices");
    for (name, problem) in [("crash.dll", "segmentation fault"), ("hang.dll", "hangs")] {
        assert_mentions(
            &platform_named(&listed, name).unwrap()["problem"].to_string(),
            &[problem],
        );
    }
    assert_eq!(platform_named(&listed, "off.dll"), None);
    assert_eq!(
        platform_named(&listed, "Intel(R) OpenCL").unwrap()["devices"][0]["type"],
        "cpu"
    );
}

#[test]
#[ignore = "needs Wine"]
fn a_driver_cannot_touch_the_link_and_gets_no_time_to_unload() {
    let mut sandbox = windows();
    let driver = build_driver(
        &sandbox,
        "driver.dll",
        r#"ask_about_input(); puts("noise"); fflush(stdout)"#,
    );
    sandbox.set_env("OCL_ICD_VENDORS", &driver);
    sandbox.fails(
        4,
        "run vector-add",
        &["offers no platform", "GPU maker's driver"],
    );
    assert_eq!(sandbox.read("noted.txt"), "no pipe;");
}

#[test]
#[ignore = "needs Wine"]
fn a_changed_variable_reaches_a_drivers_c_runtime() {
    let mut sandbox = windows();
    // The worker removes this one for every driver, as it sets the others for Oclgrind.
    let driver = build_driver(
        &sandbox,
        "driver.dll",
        r#"note(getenv("OCLGRIND_INTERACTIVE"))"#,
    );
    sandbox.set_env("OCL_ICD_VENDORS", &driver);
    sandbox.set_env("OCLGRIND_INTERACTIVE", "1");
    sandbox.fails(4, "run vector-add", &["offers no platform"]);
    assert_eq!(sandbox.read("noted.txt"), "nothing;");
}

fn processes_matching(pattern: &str) -> Vec<u32> {
    let found = Printed::by(std::process::Command::new("pgrep").args(["-f", pattern]));
    found
        .stdout
        .lines()
        .map(|line| line.parse().unwrap())
        .collect()
}

#[test]
#[ignore = "needs Wine"]
fn what_a_worker_started_ends_when_clpad_is_killed() {
    let mut sandbox = windows();
    let driver = build_driver(
        &sandbox,
        "driver.dll",
        "start_endless_helper(); Sleep(INFINITE)",
    );
    sandbox.set_env("OCL_ICD_VENDORS", &driver);
    let clpad = Running(
        sandbox
            .program(&sandbox.binary)
            .arg("devices")
            .spawn()
            .unwrap(),
    );
    // Only the job can end the helper, which reads no pipe of clpad's.
    let helper = wait_for("the helper", || processes_matching("drivers_helper").pop());
    let workers = processes_matching("clpad.exe worker");
    assert!(!workers.is_empty());
    drop(clpad);
    wait_until_gone(&[workers, vec![helper]].concat());
}

#[test]
#[ignore = "needs Wine"]
fn every_preset_matches_its_reference() {
    for case in crate::references::CASES {
        crate::references::check(windows(), &["intel", case]);
    }
}

#[test]
#[ignore = "needs Wine"]
fn the_executable_has_its_icon_and_manifest() {
    let mut windres = std::process::Command::new("x86_64-w64-mingw32-windres");
    let resources = Printed::by(windres.args(["-O", "rc", &executable()]));
    assert_mentions(&resources.stdout, &["RT_GROUP_ICON", "RT_MANIFEST"]);
}

fn build_application(sandbox: &Sandbox, more: &[&str]) {
    sandbox.run(
        "sh",
        &[
            "-c",
            "mkdir -p include && ln -sfn /usr/include/CL include/CL",
        ],
    );
    let source = repository("tests/product/cases/application.c");
    let loader = prefix().join("drive_c/windows/system32/opencl.dll");
    let own = [
        source.to_str().unwrap(),
        "-Iinclude",
        "-o",
        "app.exe",
        loader.to_str().unwrap(),
    ];
    sandbox.run(COMPILER, &[&own, more, &["-l:libpthread.a"]].concat());
}

#[test]
#[ignore = "needs Wine"]
fn a_windows_program_is_captured_and_replays_on_both_systems() {
    let sandbox = windows();
    build_application(&sandbox, &[]);
    sandbox.fails(2, "capture -o out -- ./app.exe loop", &["as administrator"]);

    build_application(&sandbox, &[&fixture("not_elevated.c")]);
    for scene in ["loop", "transfers", "arguments", "images", "threads"] {
        let captured = sandbox.clpad(0, &format!("capture -o out -- app {scene}"));
        assert_eq!(captured["replays"], true, "{captured}");
        let linux = Sandbox::new().with_intel();
        std::fs::rename(sandbox.path("out"), linux.path("moved")).unwrap();
        linux.clpad(0, "run moved --device intel");
    }
}

#[cfg(feature = "gui")]
#[test]
#[ignore = "needs Wine"]
fn the_window_shows_a_preset_and_follows_a_save() {
    use crate::window::{PICTURE_PIXELS, is_coffee};
    let desktop = crate::desktop::Desktop::new(windows());
    let sandbox = &desktop.sandbox;
    // Wine keeps the display that it first started on.
    sandbox.run("wineserver", &["--wait"]);
    sandbox.clpad(0, "new blur --from blur");
    let _window = desktop.open_window(&["blur"]);
    desktop.see("the photograph", PICTURE_PIXELS, is_coffee);
    desktop.save_picture(&PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join("windows.png"));

    let green = sandbox
        .read("blur/blur.cl")
        .replace("sum / total", "(float4)(0, 1, 0, 1)");
    sandbox.write("blur/blur.cl", green);
    desktop.see("green", PICTURE_PIXELS, |pixel| pixel == [0, 255, 0]);
}

#[cfg(feature = "gui")]
#[test]
#[ignore = "needs Wine"]
fn the_window_outlives_a_reset_of_its_card() {
    let desktop = crate::graphics::desktop_that_resets(windows());
    desktop.sandbox.run("wineserver", &["--wait"]);
    crate::graphics::check_reset(&desktop);
}
