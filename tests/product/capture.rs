//! `clpad capture`, on an application of our own and on real ones.

use crate::support::*;
use serde_json::{Value, json};
use std::io::{BufRead, BufReader};
use std::os::unix::process::CommandExt;
use std::process::Stdio;

/// With `./app` built in it.
pub fn application() -> Sandbox {
    let sandbox = Sandbox::new();
    let source = repository("tests/product/cases/application.c");
    sandbox.run(
        "cc",
        &[
            source.to_str().unwrap(),
            "-o",
            "app",
            "-lOpenCL",
            "-lpthread",
        ],
    );
    sandbox
}

fn warnings(result: &Value) -> String {
    result["warnings"].to_string()
}

/// Runs the project from another folder, where every check must find identical values. Gives its text.
#[track_caller]
fn replay_elsewhere(sandbox: &Sandbox, folder: &str) -> String {
    let elsewhere = Sandbox::new();
    std::fs::copy(
        sandbox.path("vendors/1.icd"),
        elsewhere.path("vendors/1.icd"),
    )
    .unwrap();
    std::fs::rename(sandbox.path(folder), elsewhere.path("moved")).unwrap();
    let printed = elsewhere.terminal("run moved");
    let text = elsewhere.read("moved/clpad.toml");
    assert_eq!(printed.code, Some(0), "{printed:?}\n{text}");
    let checks = text.matches("[[checks]]").count();
    assert!(
        checks > 0 && printed.stdout.matches("identical").count() == checks,
        "{}\n{text}",
        printed.stdout
    );
    assert!(!text.contains("\"/"), "{text}");
    text
}

#[track_caller]
fn capture_and_replay(sandbox: &Sandbox, flags: &str, command: &str) -> String {
    let result = sandbox.clpad(0, &format!("capture -o out {flags} -- {command}"));
    assert_eq!(
        result["replays"],
        true,
        "{result}\n{}",
        sandbox.read("out/clpad.toml")
    );
    replay_elsewhere(sandbox, "out")
}

fn check_scenes(sandbox: &Sandbox) {
    for (scene, words) in [
        (
            "loop",
            &["repeat = 50", "args.amount = \"1 + 2 * round\""][..],
        ),
        (
            "transfers",
            &[
                "fill = { from = 7 }",
                "copy = { from = \"to\", to = \"from_2\" }",
                "from_2_from_host",
                "offset = 256",
            ],
        ),
        (
            "arguments",
            &[
                "gain = 0.1,",
                "args.tile = 16",
                "\"NULL\"",
                "offset = [16]",
                "type = \"uchar\"",
            ],
        ),
        (
            "images",
            &[
                "order = \"BGRA\"",
                "address = \"REPEAT\", filter = \"LINEAR\"",
            ],
        ),
        ("linked", &["defines.FACTOR = \"2\""]),
        ("threads", &["[program]"]),
        ("in_place", &["defines.LETTER = \"'a'\""]),
    ] {
        let plain = Printed::by(sandbox.program("./app").arg(scene));
        let captured = sandbox.terminal(&format!("capture -o out -- ./app {scene}"));
        assert_eq!(
            (captured.code, &captured.stdout),
            (Some(0), &plain.stdout),
            "{captured:?}"
        );
        assert_mentions(
            &captured.stderr,
            &["ended with code 7", "gives the application's results"],
        );
        assert_mentions(&replay_elsewhere(sandbox, "out"), words);
    }
}

#[test]
fn every_scene_replays_on_pocl() {
    check_scenes(&application());
}

#[test]
fn every_scene_replays_on_intel() {
    let sandbox = application().with_intel();
    std::fs::rename(sandbox.path("vendors/2.icd"), sandbox.path("vendors/1.icd")).unwrap();
    check_scenes(&sandbox);
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn every_scene_replays_on_nvidia() {
    let sandbox = application();
    sandbox.write("vendors/1.icd", "libnvidia-opencl.so.1");
    check_scenes(&sandbox);
}

#[test]
fn an_edit_that_changes_the_answer_fails() {
    let sandbox = application();
    sandbox.clpad(0, "capture -o out -- ./app loop");
    sandbox.write(
        "out/add.cl",
        sandbox
            .read("out/add.cl")
            .replace("+ amount", "+ amount + (i == 300)"),
    );
    sandbox.fails(1, "run out", &["element 300"]);
}

#[test]
fn launches_are_listed_and_chosen_across_processes() {
    let sandbox = application();
    let both = "sh -c './app arguments; ./app loop'";
    let listed = sandbox.clpad(0, &format!("capture --list -- {both}"));
    assert_eq!(listed["launch_count"], 102);
    assert_eq!(listed["application"]["exit_code"], 7);
    let second = &listed["launches"][1];
    assert_eq!(
        [&second["index"], &second["kernel"], &second["global"]],
        [&json!(1), &json!("mixed"), &json!([64])]
    );
    assert!(second["device_ns"].as_u64() > Some(0), "{second}");

    for (flags, indices) in [
        ("--kernel mixed", json!([1])),
        ("--launches 1..4", json!([1, 2, 3])),
        ("--kernel add --launches 1..3", json!([2, 3])),
    ] {
        let result = sandbox.clpad(0, &format!("capture -o out {flags} -- {both}"));
        assert_eq!(
            Value::from_iter(
                elements(&result["launches"])
                    .iter()
                    .map(|launch| launch["index"].clone())
            ),
            indices
        );
        replay_elsewhere(&sandbox, "out");
    }
}

#[test]
fn headers_come_along_although_the_application_deletes_them() {
    let sandbox = application();
    sandbox.write("headers/sub/outer.h", "#include \"../inner.h\"");
    sandbox.write("headers/inner.h", "#define INNER 3");
    let text = capture_and_replay(&sandbox, "", "./app headers");
    assert_mentions(
        &text,
        &[
            "include = [\"include/headers/sub\"",
            "options = \"-cl-mad-enable\"",
        ],
    );
}

#[test]
fn a_cached_binary_keeps_its_source_if_it_was_made_under_clpad() {
    let mut sandbox = application();
    sandbox.set_env_to_path("XDG_CACHE_HOME", "cache");
    sandbox.program("./app").arg("cached").output().unwrap();
    sandbox.fails(
        2,
        "capture -o out -- ./app cached",
        &["has no source", "empty that"],
    );
    assert!(!sandbox.path("out").exists());
    std::fs::remove_file(sandbox.path("cache.bin")).unwrap();
    for _first_and_second_run in 0..2 {
        capture_and_replay(&sandbox, "", "./app cached");
    }
}

#[test]
fn what_cannot_be_repeated_is_named_and_the_rest_is_kept() {
    let sandbox = application();
    let result = sandbox.clpad(0, "capture -o out -- ./app unrepeatable");
    assert_mentions(
        &warnings(&result),
        &["`to` is shared virtual memory", "yet to signal"],
    );
    assert_eq!(elements(&result["launches"]).len(), 2);
    replay_elsewhere(&sandbox, "out");
}

#[test]
fn the_launch_that_crashes_or_is_refused_is_captured() {
    let sandbox = application();
    let result = sandbox.clpad(0, "capture -o crashed -- ./app crash");
    assert_mentions(
        result["application"]["ending"].as_str().unwrap(),
        &["SIGSEGV"],
    );
    assert_mentions(&warnings(&result), &["launch 1 of `wild` never ended"]);
    sandbox.fails(4, "run crashed", &["pass \"wild\"", "segmentation fault"]);

    sandbox.clpad(0, "capture -o refused -- ./app refused");
    sandbox.fails(
        2,
        "run refused",
        &["local size 3 does not divide global size 10"],
    );
}

#[test]
fn past_its_size_a_capture_stops_cleanly() {
    let sandbox = application();
    let result = sandbox.clpad(0, "capture -o out --max-size 1 -- /usr/bin/python3 -c \"import numpy, pyopencl as cl, pyopencl.array as arrays
a = arrays.to_device(cl.CommandQueue(cl.create_some_context(False)), numpy.arange(50_000, dtype='f4'))
for _ in range(20): a += 1\"");
    assert_mentions(&warnings(&result), &["limit of 1", "--launches"]);
    assert!(
        (2..20).contains(&elements(&result["launches"]).len()),
        "{result}"
    );
    replay_elsewhere(&sandbox, "out");
}

#[test]
fn an_empty_capture_says_why_and_no_folder_is_replaced() {
    let sandbox = application();
    for (line, words) in [
        ("-- true", "never started OpenCL"),
        ("-- ./app nothing", "launched no kernel"),
        (
            "--kernel sub -- ./app loop",
            "made 100 launches, of which none is launch 0 of `sub`",
        ),
        ("--launches 100.. -- ./app loop", "made only 100 launches"),
        ("-- ./missing", "cannot run ./missing"),
    ] {
        sandbox.fails(2, &format!("capture -o out {line}"), &[words]);
        assert!(!sandbox.path("out").exists());
    }
    sandbox.write("out/mine.txt", "mine");
    sandbox.fails(2, "capture -o out -- touch ran", &["exists already"]);
    assert!(!sandbox.path("ran").exists());
}

#[test]
fn platforms_keep_their_order() {
    let sandbox = application();
    // Clover and Rusticl offer no device, so no loader has a reason to sort them.
    sandbox.write("vendors/3.icd", "libRusticlOpenCL.so.1");
    sandbox.write("vendors/4.icd", "libMesaOpenCL.so.1");
    for _each_order in 0..2 {
        let plain = Printed::by(sandbox.program("./app").arg("platforms"));
        assert_eq!(plain.stdout.lines().count(), 3);
        assert_eq!(
            sandbox.terminal("capture --list -- ./app platforms").stdout,
            plain.stdout
        );
        let [first, second] = ["vendors/3.icd", "vendors/4.icd"].map(|file| sandbox.read(file));
        sandbox.write("vendors/3.icd", second);
        sandbox.write("vendors/4.icd", first);
    }
}

#[test]
fn ctrl_c_ends_the_application_and_keeps_the_capture() {
    let sandbox = application();
    let mut command = sandbox.program("env");
    command.args([
        "--default-signal=INT",
        CLPAD,
        "capture",
        "-o",
        "out",
        "./app",
        "endless",
    ]);
    let mut clpad = Running(
        command
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .process_group(0)
            .spawn()
            .unwrap(),
    );
    BufReader::new(clpad.0.stdout.take().unwrap())
        .lines()
        .next();
    sandbox.run("kill", &["-INT", "--", &format!("-{}", clpad.0.id())]);
    assert!(clpad.0.wait().unwrap().success());
    replay_elsewhere(&sandbox, "out");
}

#[test]
fn pyopencls_arrays_replay_on_a_first_run_and_a_second() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "arrays.py",
        "import numpy, pyopencl as cl, pyopencl.array as arrays
a = arrays.to_device(cl.CommandQueue(cl.create_some_context(False)), numpy.arange(1000, dtype='f4'))
print(arrays.sum(2 * a + a * a).get())",
    );
    for _first_and_second_run in 0..2 {
        assert_mentions(
            &capture_and_replay(&sandbox, "", "/usr/bin/python3 arrays.py"),
            &["[programs."],
        );
    }
}

#[test]
fn a_filter_of_ffmpeg_replays() {
    let command = "ffmpeg -v error -init_hw_device opencl=o:0.0 -filter_hw_device o -f lavfi -i testsrc=size=64x48 -frames:v 2 \
        -vf format=yuv420p,hwupload,avgblur_opencl,hwdownload,format=yuv420p -f null -";
    assert_mentions(
        &capture_and_replay(&Sandbox::new(), "", command),
        &["avgblur_horiz", "avgblur_vert"],
    );
}
