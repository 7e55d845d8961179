use crate::support::*;
use serde_json::json;

const LOOP: &str = "kernel void k(global uint* out, uint n) { uint x = get_global_id(0);
    for (uint i = 0; i < n; i++) x = (x ^ x >> 3) * 33 + i; out[get_global_id(0)] = x; }";

/// Rusticl on llvmpipe silently ends a loop after 65,535 rounds.
const ON_THREE_DRIVERS: &str =
    "compare '<k>.cl' --global 64 --budget 0.1 -d pocl -d intel -d rusticl";

fn loop_on_three_drivers() -> Sandbox {
    let sandbox = Sandbox::new().with_intel().with_mesa();
    sandbox.write("<k>.cl", LOOP);
    sandbox
}

#[test]
fn compare_catches_a_wrong_driver() {
    let sandbox = loop_on_three_drivers();
    sandbox.clpad(0, &format!("{ON_THREE_DRIVERS} --arg n=1000"));
    let long_loop = format!("{ON_THREE_DRIVERS} --arg n=100000");
    let devices = sandbox.clpad(1, &long_loop)["devices"].take();
    assert_eq!(devices[0]["matches"], true);
    assert_eq!(devices[1]["matches"], true);
    assert_eq!(devices[2]["matches"], false);
    assert_eq!(devices[2]["outputs"][0]["diff"]["mismatches"], 64);
    let csv = sandbox
        .terminal(&format!("{long_loop} --format csv"))
        .stdout;
    assert!(csv.ends_with(",false\n"), "{csv}");
}

#[test]
fn a_driver_with_false_events_is_timed_by_the_wall_clock() {
    let line = format!("{ON_THREE_DRIVERS} --arg n=1000");
    let devices = loop_on_three_drivers().clpad(0, &line)["devices"].take();
    assert_eq!(devices[0]["timing"]["timer"], "event");
    assert_eq!(devices[2]["timing"]["timer"], "wall");
}

#[test]
fn a_comparisons_page_stands_alone_and_keeps_names_as_text() {
    let sandbox = loop_on_three_drivers();
    let line = format!("{ON_THREE_DRIVERS} --arg n=100000 --html report.html");
    sandbox.clpad(1, &line);
    let page = sandbox.read("report.html");
    assert_mentions(&page, &["<svg", "&lt;k&gt;.cl"]);
    assert!(!page.contains("<k>") && !page.contains("http"), "{page}");
}

#[test]
fn compare_finishes_past_a_device_that_fails() {
    let sandbox = loop_on_three_drivers();
    let doubles = "kernel void k(global double* out) { out[get_global_id(0)] = sqrt(2.0); }";
    sandbox.write("d.cl", doubles);
    let line = "compare d.cl --global 4 --budget 0.1 -d pocl -d rusticl -d intel";
    let devices = sandbox.clpad(1, line)["devices"].take();
    assert_eq!(devices[1]["median_ns"], json!(null));
    assert_eq!(devices[1]["matches"], json!(null));
    assert_eq!(devices[2]["matches"], true);
}

#[test]
fn every_sample_starts_from_the_same_state() {
    let sandbox = Sandbox::new();
    // It crashes on any state but the first: after its own work, after a swap, or without the `once` pass.
    sandbox.write("k.cl", "kernel void prime(global int* a) { *a += 5; }
        kernel void k(global int* a, global int* b, int k) { if (*a != 5 + k || k == 0 && *b) a[1L << 44] = 1; *b = *a + 1; *a = 9; }");
    sandbox.write(
        "clpad.toml",
        "program.sources = 'k.cl'
        buffers = { a.shape = [1], b.shape = [1] }
        [[passes]]
        kernel = 'prime'
        once = true
        global = [1]
        [[passes]]
        kernel = 'k'
        global = [1]
        repeat = 3
        index = 'k'
        swap = [['a', 'b']]",
    );
    sandbox.fails(4, "run . --frames 2", &["pass \"k\""]);
    for flag in ["", "--cold"] {
        let pass = sandbox.clpad(0, &format!("bench . --budget 0.2 {flag}"))["passes"][0].take();
        assert!(
            pass["samples"].as_u64().unwrap() >= 3 && pass["launches"] == 3 && pass["name"] == "k",
            "{pass}"
        );
    }
}

#[test]
fn a_baseline_of_format_1_gates_a_regression() {
    let sandbox = Sandbox::new();
    sandbox.write("k.cl", LOOP);
    // The frozen baseline took a nanosecond, so any real run is slower.
    let against = format!(
        "bench k.cl --global 64 --arg n=9999 --budget 0.2 --baseline '{}'",
        repository("tests/frozen/baseline-1.json").display()
    );
    let result = sandbox.fails(1, &against, &["pass \"k\" is", "slower"]);
    assert_eq!(
        json!([result["baseline"]["verdict"], result["params"]["n"]]),
        json!(["slower", 9999])
    );
    sandbox.write(
        "own.json",
        sandbox
            .clpad(0, &format!("{against} --max-regression 1e15"))
            .to_string(),
    );
    sandbox.clpad(
        0,
        "bench k.cl --global 64 --arg n=1 --budget 0.2 --baseline own.json",
    );
    sandbox.fails(2, "bench k.cl --baseline k.cl", &["not a baseline"]);
}

#[test]
fn tune_survives_its_candidates_and_resumes() {
    let sandbox = Sandbox::new();
    let body = "#if V == 2
        oops
        #endif
        if (V == 3) out[1L << 44] = 1;
        while (V == 4 && !out[0]) {}
        out[get_global_id(0)] = V == 5 ? 0 : 7;";
    sandbox.write(
        "k.cl",
        format!("kernel void k(global volatile int* out) {{\n{body}\n}}"),
    );
    let project = "program.sources = 'k.cl'
        params.V = { value = 1, min = 1, max = 7, define = true }
        buffers.out.shape = [64]
        tune = { params = ['V'], constraints = ['V < 7'] }
        [[passes]]
        kernel = 'k'
        global = [64]
        local = ['V == 6 ? 48 : 8']";
    sandbox.write("clpad.toml", project);
    assert!(sandbox.terminal("tune . --max-trials 2").stdout.len() > 1);
    let result = sandbox.clpad(0, "tune . --max-trials 4 --t4 t4.json --csv trials.csv");
    let mut trials = elements(&result["trials"]).to_vec();
    trials.sort_by_key(|trial| trial["params"]["V"].as_i64());
    let statuses = Vec::from_iter(trials.iter().map(|trial| trial["status"].as_str().unwrap()));
    assert_eq!(
        statuses,
        ["ok", "build", "crash", "timeout", "wrong", "limit"]
    );
    assert_eq!(result["best"]["params"], json!({ "V": 1 }));
    assert_mentions(&sandbox.read("t4.json"), &["\"compile\""]);
    assert_eq!(sandbox.read("trials.csv").lines().count(), 7);
}

#[test]
fn tune_refuses_a_parameter_that_the_source_defines() {
    let sandbox = Sandbox::new();
    let project = "program.sources = 'k.cl'
        params.V = { value = 1, min = 1, max = 7, define = true }
        buffers.out.shape = [64]
        tune.params = ['V']
        passes = [{ kernel = 'k', global = [64] }]";
    sandbox.write("clpad.toml", project);
    sandbox.write("k.cl", "#define V 1\nkernel void k(global int* out) {}");
    sandbox.fails(2, "tune .", &["k.cl:1:9", "defines `V` itself"]);
}

#[test]
fn tune_searches_the_local_size_of_a_bare_source() {
    let sandbox = Sandbox::new();
    sandbox.write("bare.cl", LOOP);
    assert_eq!(
        sandbox.clpad(0, "tune bare.cl --global 16 --arg n=100")["candidates"],
        5
    );
}

#[test]
fn peak_is_remembered() {
    let sandbox = Sandbox::new();
    let fresh = sandbox.clpad(0, "peak --fresh");
    let again = sandbox.clpad(0, "peak");
    for field in [
        "bandwidth_gb_per_s",
        "single_gflop_per_s",
        "double_gflop_per_s",
        "integer_gop_per_s",
        "upload_gb_per_s",
    ] {
        assert!(
            fresh[field].as_f64().unwrap() > 0.0 && again[field] == fresh[field],
            "{field}"
        );
    }
}

const WRITES_T: &str = "kernel void k(global int* a, global int* b) { *a = *b = T; }";
const TUNES_T: &str = "program.sources = 'k.cl'
    params.T = { choices = [1, 2], define = true }
    tune.params = ['T']
    passes = [{ kernel = 'k', global = [1] }]";

#[test]
fn tune_passes_no_candidate_that_it_could_not_compare() {
    let sandbox = Sandbox::new();
    sandbox.write("k.cl", WRITES_T);
    sandbox.write(
        "clpad.toml",
        format!("{TUNES_T}\nbuffers = {{ a.shape = ['T'], b.shape = ['T'] }}"),
    );
    let trials = sandbox.clpad(0, "tune .")["trials"].take();
    let second = trials
        .as_array()
        .unwrap()
        .iter()
        .find(|trial| trial["params"]["T"] == 2)
        .unwrap();
    assert!(
        second["reason"]
            .as_str()
            .unwrap()
            .contains("cannot be checked"),
        "{second}"
    );
}

#[test]
fn tune_does_not_resume_once_the_expected_values_have_changed() {
    let sandbox = Sandbox::new();
    sandbox.write("k.cl", WRITES_T);
    let checked = "buffers = { a.shape = [1], b.shape = [1] }\nchecks = [{ output = 'a', expected = 'want.txt' }]";
    sandbox.write("clpad.toml", format!("{TUNES_T}\n{checked}"));
    for want in [1, 2] {
        sandbox.write("want.txt", want.to_string());
        assert_eq!(sandbox.clpad(0, "tune .")["best"]["params"]["T"], want);
    }
}

#[test]
fn a_search_that_resumes_keeps_to_its_pass() {
    let sandbox = Sandbox::new();
    sandbox.write("k.cl", LOOP);
    let pass = |name: &str, n: u32| {
        format!("{{ name = '{name}', kernel = 'k', global = [2], args.n = {n} }}")
    };
    let passes = [pass("quick", 1), pass("slow", 30_000_000)].join(", ");
    sandbox.write(
        "clpad.toml",
        format!("program.sources = 'k.cl'\nbuffers.out.shape = [2]\npasses = [{passes}]"),
    );
    assert_eq!(sandbox.clpad(0, "tune . --max-trials 1")["pass"], "slow");
    // As if the other pass had been the slower that day.
    let stored = sandbox
        .path("state/clpad/tuning")
        .read_dir()
        .unwrap()
        .next()
        .unwrap()
        .unwrap()
        .path();
    std::fs::write(
        &stored,
        std::fs::read_to_string(&stored)
            .unwrap()
            .replace("slow", "quick"),
    )
    .unwrap();
    assert_eq!(sandbox.clpad(0, "tune .")["pass"], "quick");
}
