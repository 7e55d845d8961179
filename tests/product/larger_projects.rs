//! Several programs, views, copies and arrays of resources, through each command.

use crate::sshd::Sshd;
use crate::support::*;
use serde_json::json;

const KERNELS: &str = "#ifndef GAIN
#define GAIN 1
#endif
kernel void scale(global const int* from, global int* to) {
    int i = get_global_id(0);
    to[i] = GAIN * from[i];
}";

/// Leaves 3 × 2 × (0, 1, 2, …) in `out`.
const EVERYTHING: &str = "program = { sources = ['k.cl'], defines = { GAIN = 2 } }
programs.triple = { sources = ['k.cl'], options = '-DGAIN=3' }
checks = [{ output = 'out', expected = [0, 6, 12] }, { output = 'raw', expected = [0, 0, 0, 0, 1] }]

[buffers]
data = { type = 'int', shape = [512], init = 'range' }
head = { of = 'data', shape = [256] }
tail = { of = 'data', offset = 256 }
raw = { of = 'data', type = 'uchar' }
stage = { count = 2, type = 'int', shape = [256] }
out = { type = 'int', shape = [256] }

[[passes]]
name = 'double'
program = 'main'
kernel = 'scale'
global = [256]
args = { from = 'head', to = 'tail' }

[[passes]]
name = 'triple'
program = 'triple'
kernel = 'scale'
repeat = 2
index = 'r'
global = [256]
args = { from = 'tail', to = 'stage[r]' }

[[passes]]
copy = { from = 'stage[1]', to = 'out' }";

fn project(text: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("k.cl", KERNELS);
    sandbox.write("clpad.toml", text);
    sandbox
}

#[test]
fn it_runs_alike_on_two_drivers_and_on_a_host() {
    let mut sandbox = project(EVERYTHING).with_intel();
    let _sshd = Sshd::start(&mut sandbox);
    let result = sandbox.clpad(
        0,
        "compare . --budget 0.05 -d pocl -d intel --host box -d box/pocl",
    );
    assert!(
        elements(&result["devices"])
            .iter()
            .all(|device| device["matches"] == true)
    );
    sandbox.clpad(
        0,
        "run . -d pocl --frames 2 --save tail=tail.npy --save 'stage[0]=stage.npy'",
    );
    let sums = "import numpy as np; print(np.load('tail.npy').sum(), np.load('stage.npy').sum())";
    assert_eq!(
        sandbox.python(sums),
        format!("{} {}\n", 255 * 256, 3 * 255 * 256)
    );
}

#[test]
fn each_tool_takes_a_pass_with_its_own_program() {
    let sandbox = project(EVERYTHING);
    let passes = sandbox.clpad(0, "bench . --budget 0.05")["passes"].take();
    assert_eq!(passes[1]["launches"], 2);
    assert_eq!(passes[1]["counted"]["distinct_bytes"], 2 * 2 * 1024);
    assert_eq!(sandbox.clpad(0, "sanitize .")["findings"], json!([]));
    assert_eq!(
        sandbox.clpad(0, "inspect .")["kernels"][1]["program"],
        "triple"
    );
    assert_ne!(
        sandbox.clpad(0, "asm .")["kernels"],
        sandbox.clpad(0, "asm . --program triple")["kernels"]
    );
    sandbox.clpad(
        0,
        "debug . --pass triple --probe k.cl:6:GAIN --save probe=probe.txt",
    );
    assert!(sandbox.read("probe.txt").lines().all(|line| line == "3"));
}

#[test]
fn a_writer_is_found_through_a_view_and_in_an_array() {
    let sandbox = project(EVERYTHING);
    for (element, pass, value) in [
        ("data[261]", "double", 10),
        ("tail[5]", "double", 10),
        ("stage[0][5]", "triple", 30),
    ] {
        let found = sandbox.clpad(0, &format!("debug . --writer '{element}'"));
        assert_eq!(
            (&found["pass"], &found["item"][0]),
            (&json!(pass), &json!(5)),
            "{element}"
        );
        assert_eq!(
            elements(&found["steps"]).last().unwrap()["set"]["to[5]"],
            value,
            "{found}"
        );
    }
}

#[test]
fn a_write_past_a_view_is_caught() {
    let past_the_parent = project(&EVERYTHING.replace(
        "'main'\nkernel = 'scale'\nglobal = [256]",
        "'main'\nkernel = 'scale'\nglobal = [257]",
    ));
    past_the_parent.fails(1, "run .", &["element 512 of `data`"]);

    let inside_it = project(&EVERYTHING.replace("offset = 256 }", "offset = 256, shape = [200] }"));
    inside_it.write(
        "clpad.toml",
        inside_it
            .read("clpad.toml")
            .replace("checks =", "# checks ="),
    );
    inside_it.fails(
        1,
        "run .",
        &["element 200 of `tail`, which has 200", "element 255"],
    );
    assert_ne!(inside_it.clpad(1, "sanitize .")["findings"], json!([]));
}

#[test]
fn each_mistake_has_a_place_and_a_way_out() {
    for (good, bad, words) in [
        ("offset = 256", "offset = 257", "must start at a multiple"),
        ("offset = 256", "offset = 512", "starts at element 512"),
        ("offset = 256", "offset = 128", "overlap"),
        ("'stage[1]', to", "'stage[2]', to", "there is no `stage[2]`"),
        ("repeat = 2", "repeat = 3", "there is no `stage[2]`"),
        ("'stage[r]'", "'stage'", "is an array of 2"),
        ("to = 'out'", "to = 'data'", "has 1024 bytes"),
        ("program = 'main'", "", "each have a kernel `scale`"),
        ("program = 'main'", "program = 'mian'", "mian"),
        ("repeat = 2", "swap = [['data', 'out']]\nrepeat = 2", "view"),
    ] {
        let error =
            project(&EVERYTHING.replace(good, bad)).fails(2, "run .", &[words])["error"].take();
        let main = &error["diagnostics"][0];
        assert!(
            main["line"].is_number() && main["help"].is_string(),
            "{bad}: {error}"
        );
    }
}

#[test]
fn an_edit_rebuilds_only_its_own_program() {
    let mut sandbox = project(&EVERYTHING.replace(
        "sources = ['k.cl'], options = '-DGAIN=3' }",
        "sources = ['t.cl'] }\nparams.EXTRA = { value = 0, define = true }",
    ));
    sandbox.write("t.cl", KERNELS.replace("GAIN 1", "GAIN (3 + 0 * EXTRA)"));
    sandbox.set_env("CLPAD_LOG", "debug");
    let builds = |values: &str| {
        let printed = sandbox.terminal(&format!(
            "bench . --budget 0.05 --no-counts --sweep EXTRA={values}"
        ));
        assert_eq!(printed.code, Some(0), "{printed:?}");
        printed.stderr.matches("request=\"BuildProgram\"").count()
    };
    builds("0,1");
    assert_eq!(builds("0,1") - builds("0"), 1);
}

#[test]
fn views_are_swapped_with_their_buffers() {
    let sandbox = project(
        "program = { sources = ['k.cl'], defines = { GAIN = 2 } }
        checks = [{ output = 'a_end', expected = [2048] }]
        passes = [{ kernel = 'scale', global = [1], args = { from = 'a_end', to = 'b_end' }, repeat = 3, swap = [['a', 'b'], ['a_end', 'b_end']] }]
        [buffers]
        a = { type = 'int', shape = [257], init = 'range' }
        b = { type = 'int', shape = [257] }
        a_end = { of = 'a', offset = 256 }
        b_end = { of = 'b', offset = 256 }",
    );
    sandbox.clpad(0, "run . --save a=a.txt");
    assert_eq!(sandbox.read("a.txt").lines().last(), Some("2048"));
}

#[test]
fn data_and_checks_follow_a_parameter() {
    let sandbox = project(
        "program.sources = ['k.cl']
        params = { n = 2, GAIN = { value = 5, define = true } }
        buffers = { from.file = 'in_{n}.txt', to.shape = ['n'] }
        passes = [{ kernel = 'scale', global = ['n'] }]
        checks = [{ output = 'to', expected = 'out_{n}.txt' }]",
    );
    for (name, text) in [
        ("in_2", "1\n2"),
        ("out_2", "5\n10"),
        ("in_3", "3\n4\n5"),
        ("out_3", "15\n20\n25"),
    ] {
        sandbox.write(&format!("{name}.txt"), text);
    }
    sandbox.clpad(0, "bench . --sweep n=2,3 --budget 0.05 --no-counts");
    sandbox.fails(2, "run . --set n=4", &["in_4.txt"]);
}

#[test]
fn a_sources_own_define_becomes_a_parameter() {
    let sandbox = project(
        "program.sources = ['k.cl']
        params.GAIN = { value = 4, choices = [4, 5], overrides_source = true }
        buffers = { from.init = [1], to.shape = [1] }
        passes = [{ kernel = 'scale', global = [1] }]
        checks = [{ output = 'to', expected = [5] }]
        tune.params = ['GAIN']",
    );
    let source = KERNELS.replace(
        "#ifndef GAIN\n#define GAIN 1\n#endif",
        "/* */ #define GAIN \\\n 1 // one\n",
    );
    sandbox.write("k.cl", &source);
    assert_eq!(sandbox.clpad(0, "tune .")["best"]["params"]["GAIN"], 5);
    assert_eq!(sandbox.clpad(0, "debug . --item 0")["steps"][0]["line"], 5);
    assert_eq!(sandbox.read("k.cl"), source);
}

const IMAGE_KERNELS: &str = "kernel void layers(write_only image2d_array_t stack) {
    int4 at = (int4)(get_global_id(0), get_global_id(1), get_global_id(2), 0);
    write_imagef(stack, at, (float4)(at.x + 64 * at.y + 128 * at.z));
}
kernel void line(read_only image1d_buffer_t line, global float* out) {
    out[get_global_id(0)] = 2 * read_imagef(line, (int)get_global_id(0)).x;
}
kernel void plane(read_only image2d_t plane, global float* out) {
    int i = get_global_id(0);
    out[i] += read_imagef(plane, (int2)(i % 64, i / 64)).x;
}";

#[test]
fn images_have_layers_lie_over_buffers_and_are_copied() {
    let text = "program.sources = ['k.cl']
        buffers = { pixels = { type = 'float4', shape = [384] }, out.shape = [384] }
        images = { stack.size = [64, 2, 3], line = { of = 'pixels', size = [384] }, plane.size = [64, 6] }
        passes = [
            { kernel = 'layers', global = [64, 2, 3] },
            { copy = { from = 'stack', to = 'pixels' } },
            { kernel = 'line', global = [384] },
            { copy = { from = 'pixels', to = 'plane' } },
            { kernel = 'plane', global = [384] },
        ]";
    let sandbox = project(text).with_intel();
    sandbox.write("k.cl", IMAGE_KERNELS);
    let over_a_buffer = text.replace(
        "plane.size = [64, 6]",
        "plane = { of = 'pixels', size = [64, 6] }",
    );
    sandbox.write(
        "over.toml",
        over_a_buffer.replace("{ copy = { from = 'pixels', to = 'plane' } },", ""),
    );
    let check = "import numpy as np
print((np.load('out.npy') == 3 * np.arange(384)).all(), np.load('stack.npy')[2, 1, 5, 0])";
    for target in [". -d pocl", ". -d intel", "over.toml -d intel"] {
        sandbox.clpad(
            0,
            &format!("run {target} --save out=out.npy --save stack=stack.npy"),
        );
        assert_eq!(sandbox.python(check), "True 325.0\n", "{target}");
    }
    sandbox.fails(
        2,
        "run over.toml -d pocl",
        &["cannot lay a 2-D image over a buffer"],
    );
    let written = sandbox.clpad(0, "debug . -d pocl --writer 'stack(5,1,2)'");
    assert_eq!(written["item"], json!([5, 1, 2]));
    assert_eq!(
        sandbox.clpad(0, "sanitize . -d pocl")["findings"],
        json!([])
    );
}
