//! Flags and the files that they name mean what they say, and cost no data.

use crate::support::*;

const TWO_OUTPUTS: &str = "kernel void k(global const int* a, global int* b, global int* c) {
    *b = *a + 1;
    *c = *a + 2;
}";

fn two_outputs() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("k.cl", TWO_OUTPUTS);
    sandbox
}

fn numpy(sandbox: &Sandbox, code: &str) -> String {
    sandbox.python(&format!("import numpy as np\n{code}"))
}

/// Every array in an `.npz` file as NumPy reads it, such as `a=[1] b=[2]`.
fn arrays_in(sandbox: &Sandbox, file: &str) -> String {
    let listing = format!(
        "arrays = np.load('{file}')\n\
         print(*(f'{{name}}={{arrays[name].tolist()}}' for name in sorted(arrays)), end='')"
    );
    numpy(sandbox, &listing)
}

#[test]
fn saves_into_an_archive_keep_each_other_and_what_was_not_loaded() {
    let sandbox = two_outputs();
    numpy(
        &sandbox,
        "np.savez_compressed('d.npz', a=np.int32([5]), b=[0], labels=['x', 'y'])",
    );
    sandbox.clpad(0, "run k.cl --arg a=d.npz:a --save b=d.npz --save c=d.npz");
    assert_eq!(
        arrays_in(&sandbox, "d.npz"),
        "a=[5] b=[6] c=[7] labels=['x', 'y']"
    );
}

#[test]
fn an_archive_of_one_array_can_be_updated_in_place() {
    let sandbox = two_outputs();
    numpy(&sandbox, "np.savez('state.npz', a=np.int32([0]))");
    for step in 1..=3 {
        let result = sandbox.clpad(0, "run k.cl --arg a=state.npz --save b=state.npz");
        assert_eq!(result["outputs"][0]["max"], step);
    }
    sandbox.clpad(
        0,
        "run k.cl --arg a=state.npz --save a=state.npz --save c=state.npz",
    );
    assert_eq!(arrays_in(&sandbox, "state.npz"), "a=[3] c=[5]");
}

#[test]
fn an_archive_that_cannot_be_read_is_not_replaced() {
    let sandbox = two_outputs();
    sandbox.write("cut.npz", "PK");
    let line = "run k.cl --arg a=range:1 --save b=cut.npz";
    sandbox.fails(2, line, &["may hold other arrays"]);
}

#[test]
fn two_saves_to_one_file_are_refused() {
    let line = "run k.cl --arg a=range:1 --save b=o.npy --save c=./o.npy";
    two_outputs().fails(2, line, &["`b` and `c` would both"]);
}

#[test]
fn a_report_does_not_replace_a_source() {
    let sandbox = two_outputs();
    for command in [
        "tune k.cl --csv k.cl",
        "compare k.cl --budget 0.1 --html k.cl",
    ] {
        let line = format!("{command} --arg a=range:1");
        sandbox.fails(2, &line, &["the project reads k.cl"]);
    }
    assert_eq!(sandbox.read("k.cl"), TWO_OUTPUTS);
}

/// The macro `V` changes the result, and the check's reference is the parameter `V` at 1.
fn project_with_macro(is_define: bool) -> Sandbox {
    let define = if is_define { ", define = true" } else { "" };
    let project = format!(
        "program.sources = 'k.cl'
        params.V = {{ value = 1, choices = [1, 4]{define} }}
        buffers.b.shape = [1]
        passes = [{{ kernel = 'k', global = [1] }}]
        checks = [{{ output = 'b', reference = {{ V = 1 }} }}]
        tune.params = ['V']"
    );
    let sandbox = Sandbox::new();
    sandbox.write("k.cl", "kernel void k(global int* b) { *b = V == 4; }");
    sandbox.write("clpad.toml", project);
    sandbox
}

#[test]
fn a_define_does_not_override_a_reference() {
    let result = project_with_macro(true).clpad(1, "run . -D V=4");
    assert_mentions(&result["warnings"].to_string(), &["--set V"]);
}

#[test]
fn a_define_does_not_override_a_candidate() {
    let trials = project_with_macro(true).clpad(0, "tune . -D V=1")["trials"].take();
    let is_wrong = |trial: &serde_json::Value| trial["status"] == "wrong";
    assert!(elements(&trials).iter().any(is_wrong), "{trials}");
}

#[test]
fn a_plain_parameter_has_nothing_to_do_with_a_macro_of_its_name() {
    let sandbox = project_with_macro(false);
    sandbox.clpad(0, "run . -D V=4");
    sandbox.clpad(0, "tune . -D V=4");
}

const NAMED_AS_BUILT_INS: &str =
    "kernel void step(global ulong* min, ulong length) { *min = length; }";

#[test]
fn names_of_built_ins_and_the_largest_numbers_reach_a_kernel() {
    let sandbox = Sandbox::new();
    sandbox.write("k.cl", NAMED_AS_BUILT_INS);
    // PoCL renames `length` to `_cl_length`, and either name works.
    for (device, name) in [
        ("pocl", "length"),
        ("oclgrind", "length"),
        ("pocl", "_cl_length"),
    ] {
        let line = format!(
            "run k.cl -d {device} --kernel step --global 1 --arg {name}=0x9E3779B97F4A7C15"
        );
        let output = sandbox.clpad(0, &line)["outputs"][0].take();
        assert_eq!(output["name"], "min", "{line}");
        assert_eq!(output["max"], 0x9E37_79B9_7F4A_7C15_u64, "{line}");
    }
}

#[test]
fn arithmetic_on_the_largest_numbers_is_exact_or_refused() {
    let sandbox = Sandbox::new();
    sandbox.write("k.cl", NAMED_AS_BUILT_INS);
    let line = "run k.cl --global 1 --arg length=0x9E3779B97F4A7C15";
    let result = sandbox.clpad(0, &format!("{line}+1"));
    assert_eq!(result["outputs"][0]["max"], 0x9E37_79B9_7F4A_7C16_u64);
    sandbox.fails(2, &format!("{line}*2"), &["does not fit in 64 bits"]);
}

/// Counts to 3, in at most `n` rounds.
fn counting_loop() -> Sandbox {
    let project = "program.sources = 'k.cl'
        params = { n = 3 }
        buffers.b.shape = [1]
        passes = [{ kernel = 'k', global = [1], repeat = 'n', until = 'b[0] == 3' }]";
    let sandbox = Sandbox::new();
    sandbox.write("k.cl", "kernel void k(global int* b) { *b += 1; }");
    sandbox.write("clpad.toml", project);
    sandbox
}

#[test]
fn a_loop_that_runs_out_of_rounds_is_pointed_out() {
    let sandbox = counting_loop();
    assert_eq!(sandbox.clpad(0, "run .")["warnings"].to_string(), "[]");
    let warnings = sandbox.clpad(0, "run . --set n=2")["warnings"].to_string();
    assert_mentions(&warnings, &["ran out of rounds"]);
}

const BENCH_AGAINST_OLD: &str = "bench . --budget 0.1 --max-regression 1e15 --baseline old.json";

#[test]
fn a_baseline_of_another_size_is_pointed_out() {
    let sandbox = counting_loop();
    let baseline = sandbox.clpad(0, "bench . --budget 0.1");
    sandbox.write("old.json", baseline.to_string());
    let result = sandbox.clpad(
        0,
        &format!("{BENCH_AGAINST_OLD} --arg b=zeros:9 --global 2"),
    );
    assert_mentions(
        &result["baseline"]["notes"].to_string(),
        &["b = int[1], k.global = 1"],
    );
}

#[test]
fn a_failed_run_is_no_baseline() {
    let sandbox = counting_loop();
    let failure = sandbox.clpad(2, "bench . --set n=-1");
    sandbox.write("old.json", failure.to_string());
    sandbox.fails(2, BENCH_AGAINST_OLD, &["a run that failed"]);
}

#[test]
fn manual_pages_name_the_commands_and_flags() {
    let sandbox = Sandbox::new();
    sandbox.clpad(0, "man pages");
    assert_mentions(&sandbox.read("pages/clpad.1"), &["sanitize"]);
    assert_mentions(&sandbox.read("pages/clpad-run.1"), &["frames"]);
}

#[test]
fn bash_completes_a_flag() {
    let script = r#"source <("$0" completions bash)
        COMP_WORDS=(clpad run --wat) COMP_CWORD=2
        _clpad clpad --wat run
        echo $COMPREPLY"#;
    let sandbox = Sandbox::new();
    let printed = Printed::by(sandbox.program("bash").args(["-c", script, CLPAD]));
    assert_eq!(printed.stdout, "--watch\n", "{}", printed.stderr);
}
