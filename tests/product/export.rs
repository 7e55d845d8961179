//! `clpad export`: both programs must give clpad's own bytes.

use crate::support::*;

const COMPARE: &str = "import glob, os, numpy as np
for path in glob.glob('own/*.npy'):
    own, exported = np.load(path), np.load('python/' + os.path.basename(path))
    assert (own.shape, own.dtype.names) == (exported.shape, exported.dtype.names), (path, own.shape, exported.shape)
    parts = [(own[name], exported[name]) for name in own.dtype.names] if own.dtype.names else [(own, exported)]
    assert all(a.tobytes() == b.tobytes() for a, b in parts), path";

fn build_c(sandbox: &Sandbox) {
    let line = "cd c && cc -std=c99 -O2 -Wall -Wextra -Werror main.c -o main -lOpenCL -lm";
    let built = Printed::by(sandbox.program("sh").args(["-c", line]));
    assert_eq!(
        built.code,
        Some(0),
        "{}\n{}",
        built.stderr,
        sandbox.read("c/main.c")
    );
}

fn run_both(sandbox: &Sandbox, flags: &str) -> [Printed; 2] {
    ["cd c && ./main", "cd python && /usr/bin/python3 main.py"].map(|line| {
        Printed::by(
            sandbox
                .program("sh")
                .args(["-c", &format!("{line} {flags}")]),
        )
    })
}

/// Gives the text of main.c.
#[track_caller]
fn check_export(sandbox: &Sandbox, target: &str, frames: u64) -> String {
    for language in ["c", "python"] {
        sandbox.clpad(0, &format!("export {target} {language} --to {language}"));
    }
    build_c(sandbox);
    let own = sandbox.clpad(0, &format!("run {target}"));
    for printed in run_both(sandbox, &format!("--frames {frames}")) {
        assert_eq!(
            printed.code,
            Some(0),
            "{target}: {printed:?}\n{}",
            sandbox.read("python/main.py")
        );
        let checks = if frames == 1 {
            elements(&own["checks"]).len()
        } else {
            0
        };
        assert_eq!(
            printed.stdout.matches(" passes: ").count(),
            checks,
            "{target}"
        );
    }
    let outputs = Vec::from_iter(
        elements(&own["outputs"])
            .iter()
            .map(|output| output["name"].as_str().unwrap()),
    );
    let saves = String::from_iter(
        outputs
            .iter()
            .map(|name| format!(" --save '{name}=own/{name}.npy' --save '{name}=own/{name}.bin'")),
    );
    sandbox.clpad(
        0,
        &format!("run {target} --no-checks --frames {frames}{saves}"),
    );
    for name in outputs {
        let [own, exported] = ["own", "c"]
            .map(|folder| std::fs::read(sandbox.path(&format!("{folder}/{name}.bin"))).unwrap());
        assert!(own == exported, "{target}: {name} differs in C");
    }
    sandbox.python(COMPARE);
    sandbox.read("c/main.c")
}

/// One preset writes out of bounds, which only clpad's guard bands make safe.
fn check_presets(half: usize) {
    let listed = Sandbox::new().clpad(0, "presets");
    for preset in elements(&listed["presets"]).iter().skip(half).step_by(2) {
        let name = preset["name"].as_str().unwrap();
        let flags = if name == "bug-overrun" {
            " --set n=1024"
        } else {
            ""
        };
        let frames = if ["life", "mandelbrot", "path-tracer", "nbody"].contains(&name) {
            2
        } else {
            1
        };
        check_export(&Sandbox::new(), &format!("{name}{flags}"), frames);
    }
}

#[test]
fn half_of_the_presets_give_clpads_bytes() {
    check_presets(0);
}

#[test]
fn the_other_presets_give_clpads_bytes() {
    check_presets(1);
}

const AWKWARD_KERNELS: &str = r#"#include "sub/note.h"
typedef struct { char on; float3 tint; short taps[2]; } Options;
kernel void step(global long* from, global Options* class, local int* tile, global int* none, Options options, float2 at, long count) {
    size_t i = get_global_id(0);
    tile[0] = sizeof(NOTE) + FACTOR + (none == 0);
    from[i] += count + tile[0] + options.taps[1];
    class[i].tint = options.tint * at.y * GAIN;
}"#;

const AWKWARD_PROJECT: &str = r#"title = "a \"quote\", */ a trigraph ??/\nand a line\\"
program = { sources = ["k.cl"], defines = { NOTE = '"100% \"sure\"??"' } }
programs."2nd" = { sources = ["k.cl"], defines = { NOTE = '""' } }

[params]
int = 3
lambda = "int * -2 + 1"
INT = { value = true }
big = 10000000000
FACTOR = { value = 5, define = true }
GAIN = { value = 2.0, define = true }
tint = [0.1, 0.2, 0.3]

[buffers]
from = { shape = ["2 * errno.len"], init = { random = [-5, 5] } }
errno = { type = "long", shape = [256], init = "range" }
part = { of = "from", offset = 256 }
class = { count = 2, shape = ["errno.len"] }
halves = { type = "half", shape = [4] }
__hidden = { type = "int", shape = [1] }

[images]
unix = { size = [16, 2, 1], channel = "UNORM_INT8" }

[[passes]]
name = "first \"pass\"\\"
program = "main"
kernel = "step"
repeat = 9
index = "for"
until = "from[1] > 40 && !(for % 2) || for >= int"
global = ["round_up(min(200, errno.len), 64)"]
local = [64]
args = { class = "class[for % 2]", tile = "1 << int", none = "NULL", options = { on = 1, tint = "tint", taps = [1, "lambda // 2"] }, at = ["time", "for / 3 + floor(-1.5 * for)"], count = "lambda % 3 + (for ? ceil_div(lambda, 2) : ~for) + abs(lambda) * (INT > 0)" }

[[passes]]
program = "2nd"
kernel = "step"
when = "frame * int || pow(int, 2) == 9"
global = ["class[1].shape[0]"]
args = { from = "part", class = "class[0]", tile = 1, none = "NULL", options = 0, at = "sqrt(int)", count = "max(from[3], 1, frame) + (lambda << 3) + big * 1000000000 % 997" }

[[passes]]
fill = { __hidden = 1, halves = "int / 7", unix = [0.5, 1, 0, 0.25] }

[[passes]]
copy = { from = "part", to = "errno" }

[[checks]]
output = "errno"
same_as = "part"

[[checks]]
output = "halves"
expected = [0.4285]
rtol = 1e-3
"#;

#[test]
fn names_stay_text_and_expressions_keep_their_values() {
    for frames in [1, 3] {
        let sandbox = Sandbox::new();
        sandbox.write("k.cl", AWKWARD_KERNELS);
        sandbox.write("sub/note.h", "// A header.");
        sandbox.write("clpad.toml", AWKWARD_PROJECT);
        assert_mentions(
            &check_export(&sandbox, ".", frames),
            &[
                "#define PARAM_LAMBDA (PARAM_INT",
                "for (int64_t for_index = 0",
            ],
        );
    }
}

#[test]
fn a_captured_project_is_exported() {
    let sandbox = crate::capture::application();
    sandbox.clpad(
        0,
        "capture -o captured -- sh -c './app transfers; ./app images; ./app loop; ./app in_place'",
    );
    check_export(&sandbox, "captured", 1);
}

#[test]
fn the_programs_report_failures_and_follow_their_constants() {
    let sandbox = Sandbox::new();
    check_export(&sandbox, "matmul --set n=64", 1);
    sandbox.fails(2, "export matmul c", &["exists already"]);
    let change = |file: &str, old: &str, new: &str| {
        for path in ["c", "python"]
            .map(|folder| format!("{folder}/{file}"))
            .iter()
            .filter(|path| sandbox.path(path).exists())
        {
            assert_mentions(&sandbox.read(path), &[old]);
            sandbox.write(path, sandbox.read(path).replace(old, new));
        }
    };
    let expect = |flags: &str, code: i32, words: &str| {
        for printed in run_both(&sandbox, flags) {
            assert_eq!(printed.code, Some(code), "{printed:?}");
            assert_mentions(&(printed.stdout + &printed.stderr), &[words]);
        }
    };
    change("main.c", "PARAM_N 64", "PARAM_N 128");
    change("main.py", "PARAM_N = 64", "PARAM_N = 128");
    build_c(&sandbox);
    expect("--device PORTABLE", 0, "0 of 16384 numbers differ");
    expect("--device abacus", 4, "no such device");
    change("kernels/matmul.cl", "void blocked(", "void blocked(oops ");
    expect("", 4, "matmul.cl:");
}

#[test]
fn cmake_builds_it_and_a_wrong_answer_fails() {
    let sandbox = Sandbox::new();
    sandbox.write("k.cl", "kernel void k(global float* out) { out[0] = 2; }");
    sandbox.write("clpad.toml", "program.sources = 'k.cl'\nbuffers.out.shape = [1]\npasses = [{ kernel = 'k', global = [1] }]\nchecks = [{ output = 'out', expected = [2.1] }]");
    sandbox.clpad(0, "export . c");
    sandbox.clpad(0, "export . python --to python");
    let built = Printed::by(
        sandbox
            .program("sh")
            .args(["-c", "cd c && cmake . && cmake --build ."]),
    );
    assert_eq!(built.code, Some(0), "{built:?}");
    for printed in run_both(&sandbox, "") {
        assert_eq!(printed.code, Some(1), "{printed:?}");
        assert_mentions(&printed.stdout, &["FAILS: 1 of 1"]);
    }
}
