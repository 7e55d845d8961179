//! Snapshots of the terminal's text for people: each command, and the usual errors and warnings.
//! After a deliberate change, `INSTA_UPDATE=always scripts/test terminal::` rewrites them.

use crate::support::*;

const KERNEL: &str = "\
kernel void scale(global const float* src, global float* dst, float gain) {
    int i = get_global_id(0);
    dst[i] = gain * src[i];
}
";

const PROJECT: &str = r#"format = 1

[program]
sources = ["scale.cl"]

[params]
gain = { value = 2.0, choices = [2.0, 3.0] }
group = { value = 4, choices = [4, 48] }

[buffers]
src = { shape = [64], init = { expr = "i" } }
dst = { shape = [64] }

[[passes]]
kernel = "scale"
global = [64]
local = ["group"]
bytes = "2 * src.bytes"

[[checks]]
output = "dst"
expected = [0, 2, 4, 6]

[tune]
params = ["gain", "group"]
"#;

/// A pattern for text that varies between machines or runs, and what stands in its place.
type Mask = (&'static str, &'static str);

const EVERYWHERE: &[Mask] = &[
    (r"\b[\d.]+ (ns|µs|ms|s)\b", "[time]"),
    (r"driver \d[^,\n]*", "driver [version]"),
];

/// A measured table's columns are as wide as its numbers, so this mask comes last.
const COLUMN_WIDTHS: Mask = (r"(\S) {2,}", "$1  ");

const SAMPLING: Mask = (r"(?m)^Timed by .*\. Not", "Timed by [method]. Not");

/// Whether these notes appear depends on how busy the machine is.
const TIMER_NOTE: Mask = (r"note: .*this driver's events gave .*\n", "");
const SHORT_PASS_NOTE: Mask = (r"note: .*is too short to tell .*\n", "");

/// The columns of a CSV from `median_ns` to `driver`.
const TIMING_RECORD: &[Mask] = &[
    (
        r"(?m)^(\w+,\w*),([\d.]+,){5}\d+,",
        "$1,[ns],[ns],[ns],[ns],[ns],[samples],",
    ),
    (r",[\d.e-]+,[\d.e-]+,(event|wall),", ",[rate],[rate],$1,"),
    (r",[\d.e-]+,,(event|wall),", ",[rate],,$1,"),
    (r",(event|wall),([^,]+),[^,]+,", ",[timer],$2,[version],"),
    TIMER_NOTE,
    SHORT_PASS_NOTE,
];

fn project() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("scale.cl", KERNEL);
    sandbox.write("clpad.toml", PROJECT);
    sandbox
}

fn project_with_edit(file: &str, old: &str, new: &str) -> Sandbox {
    let sandbox = project();
    let text = sandbox.read(file);
    assert!(text.contains(old), "{file} has no `{old}`");
    sandbox.write(file, text.replace(old, new));
    sandbox
}

/// `bench` and `peak` print more once any test has measured the device's ceilings.
fn project_with_empty_cache() -> Sandbox {
    let mut sandbox = project();
    sandbox.set_env_to_path("XDG_CACHE_HOME", "cache");
    sandbox
}

fn transcript(sandbox: &Sandbox, line: &str) -> String {
    let printed = sandbox.terminal(line);
    let code = printed.code.expect("no signal ends clpad");
    let Printed { stdout, stderr, .. } = printed;
    format!("$ clpad {line}\n--- stdout\n{stdout}--- stderr\n{stderr}--- exit code {code}\n")
}

/// Compares the text with the snapshot that has the running test's name.
#[track_caller]
fn assert_text(text: &str, masks: &[Mask]) {
    let thread = std::thread::current();
    let test = thread.name().unwrap().trim_start_matches("terminal::");
    let mut settings = insta::Settings::clone_current();
    settings.set_prepend_module_to_snapshot(false);
    settings.set_omit_expression(true);
    settings.set_filters(EVERYWHERE.iter().chain(masks).copied());
    let text = text.replace(DEVICE_NAME.as_str(), "[device]");
    settings.bind(|| insta::assert_snapshot!(test, text));
}

#[track_caller]
fn assert_prints(sandbox: &Sandbox, line: &str, masks: &[Mask]) {
    assert_text(&transcript(sandbox, line), masks);
}

#[test]
fn help_lists_the_commands_and_exit_codes() {
    // Only the window has these flags.
    let window_flags = (r"(?m)^ +--(preview|gpu) .*\n( {20,}.*\n)*", "");
    let mut sandbox = Sandbox::new();
    sandbox.set_env("COLUMNS", "100");
    assert_prints(&sandbox, "--help", &[window_flags]);
}

#[test]
fn devices_lists_properties_and_failed_drivers() {
    let sandbox = Sandbox::new();
    sandbox.write("vendors/2.icd", "libmissing.so");
    let masks = [
        (r"\(OpenCL .*\)", "([version])"),
        (r"(?m)^( +(Version|Language|Driver) +).*", "$1[version]"),
        (r"cpu, by .*", "cpu, by [vendor]"),
        (r"\d+ at \d+ MHz", "[count] at [clock]"),
        (r"[\d.]+ (bytes|[KMGT]iB)", "[size]"),
        (r"\d+( × \d+)+", "[extent]"),
        (r"up to \d+", "up to [count]"),
        (r"(\(fp16\) +)(not )?supported", "$1[support]"),
    ];
    assert_prints(&sandbox, "devices", &masks);
}

#[test]
fn devices_test_lists_each_trial() {
    let version = (r"\(OpenCL .*\)", "([version])");
    assert_prints(&Sandbox::new(), "devices --test", &[version]);
}

#[test]
fn presets_lists_names_and_titles() {
    assert_prints(&Sandbox::new(), "presets", &[]);
}

#[test]
fn new_names_its_files_and_refuses_to_replace_them() {
    let sandbox = Sandbox::new();
    let first = transcript(&sandbox, "new first");
    let second = transcript(&sandbox, "new first");
    assert_text(&(first + &second), &[]);
}

#[test]
fn inspect_lists_arguments() {
    let masks = [
        (r"(up to|multiple of) \d+", "$1 [count]"),
        (r"[\d.]+ (bytes|KiB) private", "[size] private"),
    ];
    assert_prints(&project(), "inspect .", &masks);
}

#[test]
fn run_sums_up_outputs_checks_and_saves() {
    assert_prints(&project(), "run . --save dst=out.csv", &[]);
}

#[test]
fn run_of_a_bare_source_says_what_it_guessed() {
    let line = "run scale.cl --arg src=range:64 --arg gain=2";
    assert_prints(&project(), line, &[]);
}

#[test]
fn run_shows_what_a_kernel_prints() {
    let printing = "if (i == 3) printf(\"item %d\\n\", i);\n    dst[i] =";
    let sandbox = project_with_edit("scale.cl", "dst[i] =", printing);
    assert_prints(&sandbox, "run .", &[]);
}

#[test]
fn bench_prints_a_table_and_notes_a_short_pass() {
    let masks = [
        SAMPLING,
        TIMER_NOTE,
        (r"(\[time\]) +\d+", "$1  [samples]"),
        (r"(\[samples\]) +[\d.]+ +[\d.]+", "$1  [rate]  [rate]"),
        COLUMN_WIDTHS,
    ];
    assert_prints(&project_with_empty_cache(), "bench . --budget 0.1", &masks);
}

#[test]
fn bench_prints_markdown() {
    let masks = [
        SAMPLING,
        TIMER_NOTE,
        SHORT_PASS_NOTE,
        (r"(\[time\]) \| \d+ ", "$1 | [samples] "),
        (
            r"(\[samples\]) \| [\d.]+ \| [\d.]+ ",
            "$1 | [rate] | [rate] ",
        ),
    ];
    let line = "bench . --budget 0.1 --format markdown";
    assert_prints(&project_with_empty_cache(), line, &masks);
}

#[test]
fn bench_prints_csv() {
    let line = "bench . --budget 0.1 --format csv";
    assert_prints(&project(), line, TIMING_RECORD);
}

const COMPARE: &str = "compare . --budget 0.1 -d pocl -d oclgrind";
const COMPARISON: &[Mask] = &[
    (r"[\d.]+×", "[ratio]"),
    TIMER_NOTE,
    SHORT_PASS_NOTE,
    COLUMN_WIDTHS,
];

#[test]
fn compare_prints_speeds_and_differences() {
    assert_prints(&project(), COMPARE, COMPARISON);
}

#[test]
fn compare_prints_markdown() {
    let line = format!("{COMPARE} --format markdown");
    assert_prints(&project(), &line, COMPARISON);
}

#[test]
fn compare_prints_csv() {
    let line = format!("{COMPARE} --format csv");
    assert_prints(&project(), &line, TIMING_RECORD);
}

#[test]
fn tune_lists_the_best_the_wrong_and_the_impossible() {
    let masks = [(r"(\[time\]) +\d+", "$1  [samples]"), COLUMN_WIDTHS];
    assert_prints(&project(), "tune . --jobs 1", &masks);
}

#[test]
fn peak_lists_ceilings_and_remembers_them() {
    let sandbox = project_with_empty_cache();
    let measured = transcript(&sandbox, "peak");
    let remembered = transcript(&sandbox, "peak");
    let masks = [
        (r"(Half precision +).*", "$1[rate, if offered]"),
        (r"[\d.]+ [MGT](B|FLOP|OP)/s", "[rate] $1/s"),
    ];
    assert_text(&(measured + &remembered), &masks);
}

#[test]
fn sanitize_lists_what_it_checked() {
    assert_prints(&project(), "sanitize .", &[]);
}

#[test]
fn sanitize_shows_the_line_of_a_bad_read() {
    let sandbox = project_with_edit("scale.cl", "src[i]", "src[i < 63 ? i : 64]");
    assert_prints(&sandbox, "sanitize .", &[]);
}

#[test]
fn import_names_its_files() {
    let sandbox = project();
    let simulation = "scale.cl\nscale\n4 1 1\n1 1 1\n\
        <size=16 range=0:1:3>\n<size=16 fill=0 dump>\n<size=4> 2\n";
    sandbox.write("scale.sim", simulation);
    assert_prints(&sandbox, "import scale.sim imported", &[]);
}

#[test]
fn man_writes_its_pages_silently() {
    assert_prints(&Sandbox::new(), "man pages", &[]);
}

#[test]
fn completions_lists_the_shells_that_it_knows() {
    assert_prints(&Sandbox::new(), "completions csh", &[]);
}

#[test]
fn a_build_error_shows_its_line() {
    let sandbox = project_with_edit("scale.cl", "gain * src[i]", "gain * src[j]");
    assert_prints(&sandbox, "run .", &[]);
}

#[test]
fn a_compiler_warning_shows_its_line() {
    let sandbox = project_with_edit("scale.cl", "    dst[i] =", "    i == 0;\n    dst[i] =");
    assert_prints(&sandbox, "run .", &[]);
}

#[test]
fn a_launch_that_cannot_work_shows_its_place() {
    assert_prints(&project(), "run . --set group=48", &[]);
}

#[test]
fn a_misspelt_key_gets_a_suggestion() {
    let sandbox = project_with_edit("clpad.toml", "global =", "globl =");
    assert_prints(&sandbox, "run .", &[]);
}

#[test]
fn a_misspelt_parameter_gets_a_suggestion() {
    assert_prints(&project(), "run . --set gian=3", &[]);
}

#[test]
fn a_failed_check_shows_the_first_difference() {
    assert_prints(&project(), "run . --set gain=3", &[]);
}

#[test]
fn an_overrun_names_the_element() {
    let sandbox = project_with_edit("scale.cl", "dst[i]", "dst[i + 1]");
    assert_prints(&sandbox, "run .", &[]);
}

#[test]
fn a_crash_names_the_pass_and_a_cause() {
    let sandbox = project_with_edit("scale.cl", "dst[i]", "dst[(long)gain << 44]");
    assert_prints(&sandbox, "run .", &[]);
}

#[test]
fn a_missing_data_file_is_named() {
    let line = "run scale.cl --arg src=missing.npy --arg gain=2";
    assert_prints(&project(), line, &[]);
}

#[test]
fn a_missing_argument_is_named() {
    assert_prints(&project(), "run scale.cl --arg src=range:64", &[]);
}

#[test]
fn a_save_over_a_source_is_refused() {
    assert_prints(
        &project(),
        "compare . --budget 0.1 --html scale.cl",
        COMPARISON,
    );
}

#[test]
fn an_unknown_preset_gets_a_suggestion() {
    assert_prints(&Sandbox::new(), "run blurr", &[]);
}

#[test]
fn an_unknown_device_gets_the_choices() {
    assert_prints(&project(), "run . --device nothing", &[]);
}

#[test]
fn an_unknown_flag_gets_a_suggestion() {
    assert_prints(&Sandbox::new(), "run blur --frame 2", &[]);
}
