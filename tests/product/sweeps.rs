//! `bench --sweep`, and `--tuned`.

use crate::support::*;
use serde_json::{Value, json};

const QUICK: &str = "--budget 0.05 --no-counts";

/// The answer is wrong where `n` is 3, and the source does not build where `WIDTH` is 7.
fn project() -> Sandbox {
    let sandbox = Sandbox::new();
    let kernel = "#if WIDTH == 7
        #error no sevens
        #endif
        kernel void k(global int* out, int n) { out[get_global_id(0)] = n == 3 ? 0 : WIDTH / WIDTH; }";
    sandbox.write("k.cl", kernel);
    let project = "program.sources = ['k.cl']
        params = { n = 1, WIDTH = { value = 1, choices = [1, 2], define = true } }
        buffers.out.shape = ['64 * n']
        passes = [{ name = '<k> & \"co\"', kernel = 'k', global = ['out.len'], local = ['WIDTH * 2'], bytes = 'out.bytes' }]
        checks = [{ output = 'out', expected = [1] }]
        tune.params = ['WIDTH']";
    sandbox.write("clpad.toml", project);
    sandbox
}

fn field<'a>(points: &'a Value, key: &str) -> Vec<&'a Value> {
    elements(points).iter().map(|point| &point[key]).collect()
}

#[test]
fn points_that_fail_are_marked_and_the_rest_go_on() {
    let line = format!("bench . --sweep n=2..4 --sweep WIDTH=7,2 {QUICK}");
    let words = ["4 points failed", "n = 2, WIDTH = 7"];
    let points = project().fails(3, &line, &words)["sweep"].take();
    assert_eq!(
        field(&points, "status"),
        ["build", "ok", "build", "wrong", "build", "ok"]
    );
    assert_eq!(points[3]["passes"], json!([]));
    let last = &points[5];
    assert_eq!(last["params"], json!({ "n": 4, "WIDTH": 2 }));
    let pass = &last["passes"][0];
    let bytes = pass["gb_per_s"].as_f64().unwrap() * pass["median_ns"].as_f64().unwrap();
    assert_eq!(bytes.round(), 4.0 * 64.0 * 4.0);
}

#[test]
fn only_a_define_causes_a_build() {
    let mut sandbox = project();
    sandbox.set_env("CLPAD_LOG", "debug");
    let builds = |flags: &str| {
        let printed = sandbox.terminal(&format!("bench . {flags} {QUICK}"));
        assert_eq!(printed.code, Some(0), "{printed:?}");
        printed.stderr.matches("request=\"BuildProgram\"").count()
    };
    let for_one = builds("--sweep n=1");
    assert!(for_one > 0);
    assert_eq!(builds("--sweep n=1,2,4"), for_one);
    assert!(builds("--sweep n=1,2,4 --sweep WIDTH=1,2") <= 2 * for_one);
}

#[test]
fn several_devices_give_one_table_and_one_plot() {
    let sandbox = project().with_intel();
    let line = format!(
        "bench . --sweep n=1..4 -d pocl -d intel --format csv --plot p.svg --metric time {QUICK}"
    );
    let printed = sandbox.terminal(&line);
    assert_eq!(printed.code, Some(1), "{printed:?}");
    sandbox.write("points.csv", printed.stdout);
    let read = "import csv, xml.etree.ElementTree as tree
rows = [row for row in csv.DictReader(open('points.csv')) if row['pass'] != 'frame']
print(*[row['n'] + row['status'] for row in rows], len({row['device'] for row in rows}))
print(*[text.strip() for text in tree.parse('p.svg').getroot().itertext()], sep='|')";
    let words = [
        "1ok 2ok 3wrong 4ok 1ok 2ok 3wrong 4ok 2",
        "|<k> & \"co\"|",
        "|n|",
        "|Time (",
        "A cross marks",
    ];
    assert_mentions(&sandbox.python(read), &words);
}

#[test]
fn a_sweep_that_cannot_mean_anything_is_refused() {
    let sandbox = project();
    for (flags, words) in [
        ("--sweep m=1,2", "`m`"),
        ("--sweep n=a,b", "a"),
        ("--sweep n=1 --sweep n=2", "swept twice"),
        ("--sweep n=1..200 --sweep WIDTH=1..200", "limit of 10000"),
        ("--sweep n=1 --plot p.png", "SVG"),
    ] {
        let result = sandbox.fails(2, &format!("bench . {flags}"), &[words]);
        assert!(result.get("sweep").is_none(), "{flags}");
    }
    sandbox.write("k.cl", format!("#define WIDTH 4\n{}", sandbox.read("k.cl")));
    sandbox.fails(2, "bench . --sweep WIDTH=1,2", &["would change nothing"]);
}

#[test]
fn the_winner_is_spelled_out_and_can_be_applied() {
    let sandbox = project();
    sandbox.write(
        "clpad.toml",
        sandbox.read("clpad.toml").replace("[1, 2]", "[2, 7]"),
    );
    sandbox.fails(2, "run . --tuned", &["has not been tuned"]);
    let best = sandbox.clpad(0, "tune .")["best"].take();
    assert_eq!(best["programs"][0]["options"], "-DWIDTH=2");
    assert_eq!(best["launches"][0]["global"], json!([64]));
    assert_eq!(best["launches"][0]["local"], json!([4]));

    assert_eq!(
        sandbox.clpad(0, &format!("bench . --tuned {QUICK}"))["params"]["WIDTH"],
        2
    );
    let swept = sandbox.clpad(
        0,
        &format!("bench . --tuned --no-checks --sweep n=2 {QUICK}"),
    );
    assert_eq!(swept["sweep"][0]["all_params"]["WIDTH"], 2);
    sandbox.write("k.cl", sandbox.read("k.cl") + "\nkernel void more() {}");
    sandbox.fails(2, "run . --tuned", &["has not been tuned"]);
}

#[test]
fn a_tuned_local_size_is_applied() {
    let sandbox = Sandbox::new();
    sandbox.write("k.cl", "kernel void k(global int* out) { out[get_global_id(0)] = 1; if (!get_global_id(0)) printf(\"%d\", (int)get_local_size(0)); }");
    let best = sandbox.clpad(0, "tune k.cl --global 4")["best"].take();
    let printed = sandbox.clpad(0, "run k.cl --global 4 --tuned")["printed"].take();
    assert_eq!(printed, best["params"]["local_x"].to_string());
}

#[test]
fn the_winners_sizes_come_from_members_and_never_from_unread_elements() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "k.cl",
        "kernel void k(global int* out) { out[get_global_id(0)] = 1; }",
    );
    let project = "program.sources = ['k.cl']
        params.n = { value = 1, choices = [1] }
        tune.params = ['n']
        buffers.level = { count = 2, index = 'k', shape = ['16 >> k'] }
        buffers.out.shape = [4]
        passes = [
            { kernel = 'k', repeat = 2, index = 'r', global = ['level[r].len'], args = { out = 'level[r]' } },
            { kernel = 'k', global = ['level[0][0] + 1'] },
        ]";
    sandbox.write("clpad.toml", project);
    let launches = sandbox.clpad(0, "tune .")["best"]["launches"].take();
    assert_eq!(field(&launches, "global"), [&json!([16])]);
}
