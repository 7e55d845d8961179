//! No file is lost or replaced by accident, and a failed write is an error.

use crate::support::*;
use std::fs::File;

const KERNEL: &str = "#include \"twice.txt\"
kernel void k(global const int* a, global int* out) {
    int i = get_global_id(0);
    out[i] = TWICE(a[i]);
}";

const PROJECT: &str = "program.sources = 'k.cl'
buffers = { a.file = 'in1.csv', out.shape = [2] }
passes = [{ kernel = 'k', global = [2] }]
checks = [{ output = 'out', expected = 'want0.csv' }]";

/// Its header has an extension that `--save` takes.
const FILES: [(&str, &str); 5] = [
    ("clpad.toml", PROJECT),
    ("k.cl", KERNEL),
    ("twice.txt", "#define TWICE(x) (2 * (x))"),
    ("in1.csv", "1\n2\n"),
    ("want0.csv", "2\n4\n"),
];

fn doubling() -> Sandbox {
    let sandbox = Sandbox::new();
    for (name, text) in FILES {
        sandbox.write(name, text);
    }
    sandbox
}

#[track_caller]
fn assert_refused(sandbox: &Sandbox, line: &str, words: &[&str]) {
    sandbox.fails(2, line, words);
    for (name, text) in FILES {
        assert_eq!(sandbox.read(name), text, "{line}");
    }
}

#[test]
fn a_report_replaces_no_file_that_the_project_reads() {
    let sandbox = doubling();
    for (name, _) in FILES {
        let reads = format!("the project reads {name}");
        for command in [
            "tune . --csv",
            "tune . --t4",
            "compare . --budget 0.1 --html",
        ] {
            assert_refused(&sandbox, &format!("{command} {name}"), &[&reads]);
        }
    }
}

#[test]
fn a_report_does_not_replace_a_file_that_a_flag_names() {
    let sandbox = doubling();
    sandbox.write("other.csv", "1\n2\n");
    sandbox.write("more.cl", "");
    for flags in [
        "--arg a=other.csv --html other.csv",
        "--arg a=other.csv --html in1.csv",
        "--source more.cl --html more.cl",
    ] {
        let line = format!("compare . --budget 0.1 {flags}");
        assert_refused(&sandbox, &line, &["the project reads"]);
    }
}

#[test]
fn a_save_replaces_neither_a_header_nor_expected_values() {
    let sandbox = doubling();
    assert_refused(&sandbox, "run . --save out=twice.txt", &["reads twice.txt"]);
    for command in ["run .", "run . --no-checks", "bench . --budget 0.1"] {
        let line = format!("{command} --save a=want0.csv");
        assert_refused(&sandbox, &line, &["values that a check expects"]);
    }
}

#[test]
fn a_sequence_that_would_reach_an_input_writes_nothing() {
    let sandbox = doubling();
    let line = "run . --frames 2 --save out=in{frame}.csv";
    assert_refused(&sandbox, line, &["frame 1 of `out`", "reads in1.csv"]);
    assert!(!sandbox.path("in0.csv").exists());
    assert_refused(
        &sandbox,
        "run . --save a=want{frame}.csv",
        &["reads want0.csv"],
    );
    sandbox.clpad(0, "run . --frames 1 --save out=in{frame}.csv");
    assert_eq!(sandbox.read("in0.csv"), "2\n4\n");
}

#[test]
fn an_input_is_known_by_any_of_its_names() {
    let sandbox = doubling();
    sandbox.run("ln", &["-s", "want0.csv", "link.csv"]);
    sandbox.run("ln", &["-s", ".", "here"]);
    for path in ["link.csv", "here/want0.csv", "missing/../want0.csv"] {
        let line = format!("run . --save a={path}");
        assert_refused(&sandbox, &line, &["the project reads"]);
    }
}

#[test]
fn a_plain_save_updates_a_data_file_in_place() {
    let sandbox = doubling();
    for doubled in ["2\n4\n", "4\n8\n"] {
        sandbox.clpad(0, "run . --no-checks --save out=in1.csv");
        assert_eq!(sandbox.read("in1.csv"), doubled);
    }
}

#[test]
fn two_outputs_never_share_a_file() {
    let sandbox = doubling();
    sandbox.run("ln", &["-s", "o.csv", "dangling.csv"]);
    for line in [
        "tune . --csv o.csv --t4 o.csv",
        "compare . --budget 0.1 --html o.csv --save out=o.csv",
        "run . --save a=o.csv --save out=dangling.csv",
        "run . --save a=new/../o.csv --save out=o.csv",
        "run . --frames 2 --save a=o{frame}.csv --save out=o1.csv",
        "run . --frames 2 --save out=o{frame}.npz --save out=o0.npz",
        "run . --frames 11 --save a=o{frame}.csv --save out=o{frame:02}.csv",
    ] {
        assert_refused(&sandbox, line, &["would both be saved"]);
    }
    assert!(!sandbox.path("o.csv").exists());
}

#[test]
fn a_bit_depth_is_no_part_of_the_files_name() {
    let sandbox = Sandbox::new();
    sandbox.write("k.cl", "kernel void k(global float* out) {}");
    let line = "run k.cl --global 2,2 --save out=o.png:16";
    assert_eq!(sandbox.clpad(0, line)["saved"][0], "o.png");
    let twice = format!("{line} --save out=o.png");
    sandbox.fails(2, &twice, &["would both be saved as o.png"]);
}

#[test]
fn sequences_of_two_resources_share_each_frames_archive() {
    let sandbox = doubling();
    sandbox.clpad(
        0,
        "run . --frames 2 --save a=o{frame}.npz --save out=o{frame}.npz",
    );
    let names = sandbox.python("import numpy\nprint(*sorted(numpy.load('o1.npz')))");
    assert_eq!(names, "a out\n");
}

#[test]
fn a_placeholder_that_is_not_understood_is_refused() {
    assert_refused(
        &doubling(),
        "run . --save out=o{frame:x}.csv",
        &["{frame:04}"],
    );
}

#[test]
fn a_folder_is_refused_before_the_work_starts() {
    let sandbox = doubling();
    sandbox.write("trials/kept", "");
    let result = sandbox.fails(2, "tune . --csv trials", &["cannot write trials"]);
    assert!(result.get("trials").is_none(), "{result}");
}

#[test]
fn a_failed_write_to_standard_output_is_an_error() {
    let sandbox = doubling();
    for line in [
        "presets",
        "presets --json",
        "run .",
        "--help",
        "man",
        "completions bash",
    ] {
        let full = File::options().write(true).open("/dev/full").unwrap();
        let printed = Printed::by(sandbox.program(CLPAD).args(line.split(' ')).stdout(full));
        assert_eq!(printed.code, Some(2), "{line}");
        assert_mentions(&printed.stderr, &["cannot write to standard output"]);
    }
}

#[test]
fn a_reader_that_has_seen_enough_is_no_error() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let sandbox = doubling();
    let mut command = sandbox.program(CLPAD);
    let printed = Printed::by(
        command
            .args(["run", ".", "--save", "out=o.csv"])
            .stdout(writer),
    );
    assert_eq!(printed.code, Some(0), "{}", printed.stderr);
    assert_eq!(sandbox.read("o.csv"), "2\n4\n");
}
