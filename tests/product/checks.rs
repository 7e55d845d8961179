//! A wrong answer never passes: every command that judges a kernel applies its checks.

use crate::support::*;
use serde_json::{Value, json};

/// Rusticl on llvmpipe silently ends a loop after 65,535 rounds, so there it really is wrong.
const COUNTING: &str = "kernel void k(global volatile uint* out, uint n) {
    for (uint i = 0; i < n; i++) out[get_global_id(0)] += STEP; }";

/// A project whose two outputs should each count to 100,000.
fn counting(check: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("k.cl", COUNTING);
    let project = format!(
        "program.sources = 'k.cl'
        params = {{ n = 100000, STEP = {{ choices = [1, 2], define = true }} }}
        buffers.out = {{ shape = [2], init = 0 }}
        passes = [{{ kernel = 'k', global = [2] }}]
        checks = [{{ output = 'out', {check} }}]
        tune.params = ['STEP']"
    );
    sandbox.write("clpad.toml", project);
    sandbox
}

const EXPECTED: &str = "expected = [100000, 100000]";
const BENCH: &str = "bench . --budget 0.1";
const COMPARE: &str = "compare . --budget 0.1";

fn field_of_each(report: &Value, field: &str) -> Value {
    let devices = elements(&report["devices"]).iter();
    devices.map(|device| device[field].clone()).collect()
}

#[test]
fn bench_applies_each_kind_of_check() {
    for check in [
        EXPECTED,
        "expected = 'want.csv'",
        "reference = { STEP = 2, n = 50000 }",
    ] {
        let sandbox = counting(check);
        sandbox.write("want.csv", "100000\n100000\n");
        assert_eq!(sandbox.clpad(0, BENCH)["checks"][0]["passed"], true);
        let words = ["wrong answer", "the check of `out` fails", "--no-checks"];
        let wrong = sandbox.fails(1, &format!("{BENCH} --set n=3"), &words);
        assert_eq!(wrong["checks"][0]["passed"], false);
    }
}

#[test]
fn a_wrong_answer_is_never_faster_than_a_baseline() {
    let sandbox = counting(EXPECTED);
    sandbox.write("right.json", sandbox.clpad(0, BENCH).to_string());
    let line = format!("{BENCH} --set n=3 --baseline right.json");
    assert_eq!(sandbox.clpad(1, &line)["baseline"], Value::Null);
    assert!(!sandbox.terminal(&line).stdout.contains("faster"));
}

#[test]
fn a_wrong_answer_is_no_baseline() {
    let sandbox = counting(EXPECTED);
    let wrong = sandbox.clpad(1, &format!("{BENCH} --set n=3"));
    sandbox.write("wrong.json", wrong.to_string());
    let line = format!("{BENCH} --baseline wrong.json");
    sandbox.fails(2, &line, &["not a baseline", "failed its checks"]);
}

#[test]
fn no_checks_leaves_them_out_of_every_command() {
    let sandbox = counting("expected = 'missing.npy'");
    for command in ["run .", BENCH, COMPARE, "tune ."] {
        sandbox.fails(2, command, &["missing.npy"]);
        sandbox.clpad(0, &format!("{command} --no-checks"));
    }
}

#[test]
fn a_search_without_checks_is_not_resumed_with_them() {
    let sandbox = counting("expected = [200000]");
    let best = |line| sandbox.clpad(0, line)["best"]["params"]["STEP"].take();
    assert_eq!(best("tune . --no-checks"), 1);
    assert_eq!(best("tune ."), 2);
}

#[test]
fn a_check_that_cannot_fail_is_a_warning_and_no_pass() {
    let sandbox = counting("same_as = 'out'");
    for command in ["run .", BENCH, COMPARE, "tune ."] {
        let printed = sandbox.terminal(command);
        assert_eq!(printed.code, Some(0), "{printed:?}");
        assert_mentions(
            &printed.stderr,
            &["warning: the check of `out` cannot fail"],
        );
        assert!(!printed.stdout.contains("passe"), "{printed:?}");
    }
}

#[test]
fn tune_goes_by_the_default_output_when_the_checks_cannot_fail() {
    let report = counting("same_as = 'out'").clpad(0, "tune .");
    for trial in elements(&report["trials"]) {
        let is_default = trial["params"]["STEP"] == 1;
        assert_eq!(trial["status"], if is_default { "ok" } else { "wrong" });
    }
}

#[test]
fn a_device_that_fails_its_checks_is_blamed_and_is_not_the_reference() {
    let sandbox = counting(EXPECTED).with_mesa();
    let line = format!("{COMPARE} -d rusticl -d pocl --save out=out.csv --html page.html");
    let report = sandbox.fails(1, &line, &["the checks fail on llvmpipe"]);
    assert_eq!(field_of_each(&report, "reference"), json!([false, true]));
    assert_eq!(field_of_each(&report, "matches"), json!([false, true]));
    assert_eq!(
        report["devices"][0]["outputs"][0]["diff"]["first"]["want"],
        "100000"
    );
    assert_eq!(sandbox.read("out.csv"), "100000\n100000\n");
    let words = ["Failed: the checks fail on llvmpipe", "fails a check"];
    assert_mentions(&sandbox.read("page.html"), &words);
}

#[test]
fn devices_that_agree_on_a_wrong_answer_all_fail() {
    let sandbox = counting(EXPECTED).with_intel();
    let line = format!("{COMPARE} -d pocl -d intel --set n=3");
    let report = sandbox.fails(1, &line, &["Portable", "Intel", "--no-checks"]);
    assert_eq!(field_of_each(&report, "reference"), json!([false, false]));
    assert!(!sandbox.terminal(&line).stdout.contains('×'));
}

#[test]
fn compare_says_when_it_ran_on_one_device_only() {
    let sandbox = counting(EXPECTED);
    let note = "ran on only one device";
    assert_mentions(&sandbox.terminal(COMPARE).stderr, &[note]);
    assert_mentions(&sandbox.clpad(0, COMPARE)["notes"].to_string(), &[note]);
    let two = sandbox.clpad(0, &format!("{COMPARE} -d pocl -d pocl"));
    assert!(!two["notes"].to_string().contains(note));
}

/// The rows of a CSV file, as Python's reader sees them.
fn read_csv(sandbox: &Sandbox, text: &str) -> Value {
    sandbox.write("table.csv", text);
    let script = "import csv, json; print(json.dumps(list(csv.DictReader(open('table.csv')))))";
    serde_json::from_str(&sandbox.python(script)).unwrap()
}

#[test]
fn the_csv_of_a_comparison_lists_a_device_that_failed() {
    let sandbox = Sandbox::new().with_mesa();
    sandbox.write(
        "k.cl",
        "kernel void k(global double* out) { *out = sqrt(2.0); }",
    );
    let line = "compare k.cl --global 1 --budget 0.1 -d pocl -d rusticl --format csv";
    let rows = read_csv(&sandbox, &sandbox.terminal(line).stdout);
    let [_pass, frame, failed] = elements(&rows) else {
        panic!("{rows}");
    };
    assert_eq!(frame["matches"], "true");
    assert_eq!(frame["error"], "");
    assert_mentions(failed["device"].as_str().unwrap(), &["llvmpipe"]);
    assert_eq!(failed["median_ns"], "");
    assert_ne!(failed["error"], "");
}

#[test]
fn names_stay_text_in_the_csv_of_each_command() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "k.cl",
        "kernel void k(global int* out, int inf) { *out = 1; }",
    );
    let project = "program.sources = 'k.cl'
        params.inf.choices = [-1, 2]
        buffers.out.shape = [1]
        passes = [{ name = '=1+1', kernel = 'k', global = [1] }, { name = '-007', kernel = 'k', global = [1] }]
        tune.params = ['inf']";
    sandbox.write("clpad.toml", project);
    for command in [BENCH, COMPARE] {
        let printed = sandbox.terminal(&format!("{command} --format csv"));
        let rows = read_csv(&sandbox, &printed.stdout);
        assert_eq!(rows[0]["pass"], "'=1+1", "{printed:?}");
        assert_eq!(rows[1]["pass"], "'-007");
    }
    sandbox.clpad(0, "tune . --csv trials.csv");
    let trials = sandbox.read("trials.csv");
    assert!(
        trials.starts_with("'inf,") && trials.contains("\n-1,ok,"),
        "{trials}"
    );
}
