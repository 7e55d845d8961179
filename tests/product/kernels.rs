//! Sources and projects as people write them, from the first build to the saved result.

use crate::support::*;

/// Byte-order marks, CRLF, Latin-1, spaces in paths, and a define that a shell would split.
fn untidy_project() -> Sandbox {
    let project = r#"[program]
sources = ['a.cl', 'b é.cl']
include = ['my lib']
defines = { WORD = '"a -b; c"' }
[buffers.out]
shape = [1]
[[passes]]
kernel = 'k'
global = [1]
"#;
    let kernel = r#"kernel void k(global int* out) { *out = f(); printf("%s\n", WORD); }"#;
    let sandbox = Sandbox::new();
    sandbox.write(
        "clpad.toml",
        format!("\u{feff}{}", project.replace('\n', "\r\n")),
    );
    sandbox.write("a.cl", b"\xef\xbb\xbf#include <f.h>\r\n// caf\xe9\r\n");
    sandbox.write("b é.cl", format!("\u{feff}{kernel}"));
    sandbox
}

#[test]
fn a_cached_build_keeps_its_warning_and_follows_an_edited_header() {
    let sandbox = untidy_project();
    for value in [1, 2] {
        let header = format!("#warning careful\nint f(void) {{ return {value}; }}");
        sandbox.write("my lib/f.h", header);
        for build in ["fresh", "cached"] {
            let result = sandbox.clpad(0, "run .");
            assert_eq!(result["outputs"][0]["max"], value, "{build}");
            assert_eq!(result["printed"], "a -b; c\n", "{build}");
            assert_eq!(result["warnings"][0]["file"], "my lib/f.h", "{build}");
        }
    }
}

#[test]
fn an_error_in_a_header_has_its_place_on_every_driver() {
    let sandbox = untidy_project().with_intel().with_mesa();
    sandbox.write("my lib/f.h", "\r\nint f(void) { return oops; }");
    for device in ["pocl", "intel", "rusticl", "clover", "oclgrind"] {
        let line = format!("run . -d {device}");
        sandbox.fails(3, &line, &["my lib/f.h:2:22", "oops"]);
    }
}

fn bare_kernel_and_table() -> Sandbox {
    let kernel = "kernel void k(global const float3* a, global float3* out, float by, int frame) {
        int i = get_global_id(0);
        out[i] = by * a[i] + frame;
    }";
    let sandbox = Sandbox::new();
    sandbox.write("k.cl", kernel);
    sandbox.write("a.csv", "Title\n\nx;y;z\n1,5;2;3\n4;5;6\n");
    sandbox
}

#[test]
fn a_bare_kernel_saves_each_frame() {
    let sandbox = bare_kernel_and_table();
    sandbox.clpad(
        0,
        "run k.cl --arg a=a.csv --arg by=2 --frames 2 --save out=seq/{frame:02}.csv",
    );
    assert_eq!(sandbox.read("seq/00.csv"), "3.0,4.0,6.0\n8.0,10.0,12.0\n");
    assert_eq!(sandbox.read("seq/01.csv"), "4.0,5.0,7.0\n9.0,11.0,13.0\n");
}

#[test]
fn an_argument_with_no_value_is_named() {
    let words = ["argument `by` (float) has no value"];
    bare_kernel_and_table().fails(2, "run k.cl --arg a=a.csv", &words);
}

#[test]
fn a_local_size_must_divide_the_global_size() {
    let line = "run k.cl --arg a=a.csv --arg by=1 --global 1000 --local 48";
    let words = ["local size 48 does not divide global size 1000"];
    bare_kernel_and_table().fails(2, line, &words);
}

#[test]
fn an_unknown_flag_is_reported_as_json() {
    bare_kernel_and_table().fails(2, "run k.cl --no-such-flag", &["--no-such-flag"]);
}

#[test]
fn new_does_not_replace_a_project() {
    let sandbox = Sandbox::new();
    sandbox.clpad(0, "new mine --from vector-add");
    sandbox.fails(2, "new mine", &["exists already"]);
}

#[test]
fn a_check_added_to_a_new_project_can_fail() {
    let sandbox = Sandbox::new();
    sandbox.clpad(0, "new mine --from vector-add");
    let check = "[[checks]]\noutput = \"sum\"\nexpected = [7]";
    sandbox.write("mine/clpad.toml", sandbox.read("mine/clpad.toml") + check);
    sandbox.fails(
        1,
        "run mine --set n=4",
        &["1 of 1 element differ", "not 7.0"],
    );
}

#[test]
fn a_project_of_format_1_still_runs() {
    let project = repository("tests/frozen/project-1");
    let result = Sandbox::new().clpad(0, &format!("run '{}'", project.display()));
    assert_eq!(elements(&result["checks"]).len(), 4);
}

/// Launches six work-items in groups of four, under OpenCL C 2.0.
fn opencl_c_2_project(kernel: &str, options: &str) -> Sandbox {
    let kernels = "
        kernel void sizes(global int* out) { out[get_global_id(0)] = get_local_size(0); }
        kernel void piped(global int* out, read_only pipe int p) {}";
    let project = format!(
        "program = {{ sources = 'k.cl', options = '-cl-std=CL2.0 {options}' }}
        buffers.out.shape = [6]
        passes = [{{ kernel = '{kernel}', global = [6], local = [4] }}]
        checks = [{{ output = 'out', expected = [4, 4, 4, 4, 2, 2] }}]"
    );
    let sandbox = Sandbox::new().with_intel();
    sandbox.write("k.cl", kernels);
    sandbox.write("clpad.toml", project);
    sandbox
}

#[test]
fn opencl_c_2_may_have_a_partial_work_group() {
    opencl_c_2_project("sizes", "").clpad(0, "run . -d intel");
}

#[test]
fn the_uniform_option_forbids_a_partial_work_group() {
    let sandbox = opencl_c_2_project("sizes", "-cl-uniform-work-group-size");
    sandbox.fails(2, "run . -d intel", &["does not divide"]);
}

#[test]
fn a_pipe_is_refused() {
    opencl_c_2_project("piped", "").fails(2, "run . -d intel", &["cannot pass pipe"]);
}
