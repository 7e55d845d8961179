//! A message names the real cause, in the user's own terms.

use crate::support::*;

const RAMP: &str = "kernel void k(global float* out) { int i = get_global_id(0); out[i] = i; }";
const RUN_RAMP: &str = "run k.cl --global 4";

fn source(text: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("k.cl", text);
    sandbox
}

fn ramp_with_own_cache() -> Sandbox {
    let mut sandbox = source(RAMP);
    sandbox.set_env_to_path("XDG_CACHE_HOME", "cache");
    sandbox.write("tmp/kept", "");
    sandbox.set_env_to_path("TMPDIR", "tmp");
    sandbox
}

#[track_caller]
fn assert_ramp_runs(sandbox: &Sandbox) {
    assert_eq!(sandbox.clpad(0, RUN_RAMP)["outputs"][0]["max"], 3.0);
}

#[test]
fn a_damaged_cache_heals() {
    let sandbox = ramp_with_own_cache();
    assert_ramp_runs(&sandbox);
    for damage in ["truncate -s 0", "truncate -s 600", "shred -x -n 0 -z"] {
        let script = format!("find cache -type f -size +0 -exec {damage} {{}} +");
        sandbox.run("sh", &["-c", &script]);
        assert_ramp_runs(&sandbox);
    }
}

#[test]
fn a_whole_cache_is_left_alone() {
    let sandbox = ramp_with_own_cache();
    let list = || {
        let args = "cache ( -name *.bc -o -name *.so ) -printf %p:%T@\\n".split(' ');
        Printed::by(sandbox.program("find").args(args)).stdout
    };
    assert_ramp_runs(&sandbox);
    let before = list();
    assert_mentions(&before, &["program.bc", "k.so"]);
    assert_ramp_runs(&sandbox);
    assert_eq!(list(), before);
}

#[test]
fn a_read_only_cache_still_runs() {
    let sandbox = ramp_with_own_cache();
    assert_ramp_runs(&sandbox);
    let printed = sandbox.with_own_mounts(&format!(
        "mount --bind cache cache && mount -o remount,bind,ro cache && \"$0\" {RUN_RAMP}"
    ));
    assert_eq!(printed.code, Some(0), "{}", printed.stderr);
    assert_mentions(&printed.stdout, &["max 3"]);
}

#[test]
fn a_cache_that_cannot_be_written_anywhere_is_named() {
    let mut sandbox = ramp_with_own_cache();
    sandbox.write("cache", "a file");
    sandbox.set_env_to_path("TMPDIR", "cache");
    sandbox.fails(4, RUN_RAMP, &["cannot write its cache", "XDG_CACHE_HOME"]);
    sandbox.set_env_to_path("POCL_CACHE_DIR", "k.cl/cache");
    sandbox.fails(4, RUN_RAMP, &["cannot write its cache", "POCL_CACHE_DIR"]);
}

#[test]
fn an_error_about_a_bare_source_quotes_the_flag() {
    let sandbox =
        source("kernel void k(global const int* a, global int* out, uchar n, local int* t) {}");
    sandbox.write("a.csv", "1\nx\n");
    for flag in [
        "--local 3",
        "--global 7/2",
        "--global 1,2,3,4",
        "--arg n=256",
        "--set n=256",
        "--arg n=a.widht",
        "--arg t=0",
        "--arg a=zeros:0",
        "--arg a=a.csv",
        "--arg a=a.csv:flaot",
    ] {
        let line = format!("run k.cl --arg a=range:4 --arg n=1 --arg t=1 {flag}");
        let printed = sandbox.terminal(&line);
        assert_eq!(printed.code, Some(2), "{flag}");
        assert_mentions(&printed.stderr, &["command line", &format!("| {flag}\n")]);
        assert!(!printed.stderr.contains("generated"), "{}", printed.stderr);
    }
}

#[test]
fn a_flag_does_not_move_the_lines_of_a_project() {
    let sandbox = source("kernel void k(global int* out, uchar n) {}");
    let project = "program.sources = 'k.cl'\n[buffers.out]\nshape = [4]\n\
                   [[passes]]\nkernel = 'k'\nglobal = [4]\nargs.n = 256\n";
    sandbox.write("clpad.toml", project);
    sandbox.fails(2, "run . --arg out=range:8", &["clpad.toml:7:10", "256"]);
    let printed = sandbox.terminal("run . --arg n=1 --local 3");
    assert_mentions(
        &printed.stderr,
        &["| --local 3\n", "--global \"round_up(4, 3)\""],
    );
}

const NEEDS_FLAGS: &str = "#ifdef __FAST_RELAXED_MATH__
kernel void k(global int* out) { out[0] = scaled(N); }
#endif";
const BUILD_FLAGS: &str = "--options '-cl-fast-relaxed-math -DN=4 -I inc' --source lib/k.cl";

/// A kernel that gives 12, with the flags above. Its second source has the first one's name.
fn source_that_needs_flags() -> Sandbox {
    let sandbox = source(NEEDS_FLAGS);
    sandbox.write(
        "lib/k.cl",
        "#include <by.h>\nint scaled(int n) { return BY * n; }",
    );
    sandbox.write("inc/by.h", "#define BY 3");
    sandbox
}

#[test]
fn flags_add_options_and_sources() {
    let line = format!("run k.cl --global 1 {BUILD_FLAGS}");
    let result = source_that_needs_flags().clpad(0, &line);
    assert_eq!(result["outputs"][0]["max"], 12);
}

#[test]
fn an_imported_project_keeps_its_options_and_sources() {
    let sandbox = source_that_needs_flags();
    sandbox.write("k.sim", "k.cl k 1 1 1 1 1 1 <size=4 fill=0>");
    sandbox.clpad(0, &format!("import k.sim imported {BUILD_FLAGS}"));
    assert_eq!(sandbox.clpad(0, "run imported")["outputs"][0]["max"], 12);
}

#[test]
fn a_missing_added_source_is_quoted() {
    let printed = source(RAMP).terminal("run k.cl --global 1 --source gone.cl");
    assert_eq!(printed.code, Some(2));
    assert_mentions(&printed.stderr, &["| --source gone.cl\n"]);
}

#[test]
fn import_takes_arguments_of_size_zero() {
    let sandbox =
        source("kernel void k(global int* out, global int* none, local int* t) { *out = !none; }");
    sandbox.write(
        "k.sim",
        "k.cl k 1 1 1 1 1 1 <size=4 fill=0> <size=0 fill=0> <size=0>",
    );
    sandbox.clpad(0, "import k.sim imported");
    assert_eq!(sandbox.clpad(0, "run imported")["outputs"][0]["max"], 1);
}

/// A project whose output of this type and shape counts from 0, checked against a file.
fn counting(elem: &str, shape: &str, expected: &str) -> Sandbox {
    let sandbox = source(&format!(
        "kernel void k(global {elem}* out) {{ *out += 0; }}"
    ));
    let project = format!(
        "program.sources = 'k.cl'
        buffers.out = {{ shape = {shape}, init = 'range' }}
        passes = [{{ kernel = 'k', global = [1] }}]
        checks = [{{ output = 'out', expected = '{expected}' }}]"
    );
    sandbox.write("clpad.toml", project);
    sandbox
}

#[test]
fn a_short_expected_file_checks_the_first_numbers() {
    for (elem, shape, right, wrong) in [
        ("int", "[8]", "0\n1\n2\n", "0\n1\n3\n"),
        ("int", "[4, 2]", "0\n1\n2\n", "0\n1\n3\n"),
        ("int", "[4, 2]", "0,1\n2,3\n", "0,1\n2,4\n"),
        ("float4", "[2]", "0,1,2,3\n", "0,1,2,4\n"),
        ("float4", "[2]", "0\n1\n2\n3\n4\n", "0\n1\n2\n3\n5\n"),
    ] {
        let sandbox = counting(elem, shape, "want.csv");
        sandbox.write("want.csv", right);
        sandbox.clpad(0, "run .");
        sandbox.write("want.csv", wrong);
        sandbox.fails(1, "run .", &["the check of `out` fails"]);
    }
}

#[test]
fn an_expected_file_that_is_longer_or_has_other_rows_is_refused() {
    let sandbox = counting("int", "[3, 3]", "want.npy");
    for array in ["numpy.arange(10)", "numpy.arange(4).reshape(2, 2)"] {
        sandbox.python(&format!("import numpy\nnumpy.save('want.npy', {array})"));
        sandbox.fails(2, "run .", &["want.npy", "int[3, 3] needs 9"]);
    }
}

#[test]
fn the_hinted_channel_type_keeps_the_files_numbers() {
    for (accessor, dtype, value, channel) in [
        ("ui", "u1", 200, "UNSIGNED_INT8"),
        ("ui", "u2", 512, "UNSIGNED_INT16"),
        ("i", "u1", 200, "SIGNED_INT16"),
        ("i", "u2", 40000, "SIGNED_INT32"),
    ] {
        let sandbox = source(&format!(
            "kernel void k(read_only image2d_t src, global int* out) {{
                *out = read_image{accessor}(src, (int2)(0, 0)).x;
            }}"
        ));
        sandbox.python(&format!(
            "import numpy, PIL.Image\n\
             PIL.Image.fromarray(numpy.array([[{value}]], '{dtype}')).save('a.png')"
        ));
        let warned = sandbox.terminal("run k.cl --arg src=a.png").stderr;
        assert_mentions(&warned, &[&format!("FILE:{channel} ")]);
        let result = sandbox.clpad(0, &format!("run k.cl --arg src=a.png:{channel}"));
        assert_eq!(result["outputs"][0]["max"], value);
    }
}

#[test]
fn the_log_is_silent_until_asked_for_and_includes_the_workers() {
    let mut sandbox = source(RAMP);
    assert!(!sandbox.terminal(RUN_RAMP).stderr.contains("clpad::"));
    sandbox.set_env("CLPAD_LOG", "info");
    let printed = sandbox.terminal(RUN_RAMP);
    assert_mentions(&printed.stderr, &["clpad::cli", "clpad::worker::build"]);
    assert!(!printed.stdout.contains("clpad::"), "{}", printed.stdout);
}
