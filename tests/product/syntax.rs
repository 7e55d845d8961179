//! The front end against real compilers: their macros, sources printed back, and what they say of a failed build.

use crate::support::*;
use serde_json::Value;

const DRIVERS: [&str; 5] = ["pocl", "intel", "rusticl", "clover", "oclgrind"];

fn with_source(source: impl AsRef<[u8]>) -> Sandbox {
    let sandbox = Sandbox::new().with_intel().with_mesa();
    sandbox.write("k.cl", source);
    sandbox
}

/// The source as clpad reads it, which it must understand in full.
fn expanded(sandbox: &Sandbox, flags: &str) -> String {
    let result = sandbox.clpad(0, &format!("inspect k.cl --expanded {flags}"));
    assert!(
        !result["warnings"].to_string().contains("cannot read"),
        "{result}"
    );
    result["source"].as_str().unwrap().to_owned()
}

/// The next steps that a failed command gives.
fn help(failed: &Value) -> String {
    let diagnostics = elements(&failed["error"]["diagnostics"]).iter();
    diagnostics
        .filter_map(|diagnostic| diagnostic["help"].as_str())
        .collect()
}

#[test]
fn a_source_that_is_printed_back_computes_the_same() {
    let sandbox = with_source(include_str!("cases/language.cl"));
    for device in ["pocl", "intel", "oclgrind"] {
        sandbox.write("back.cl", expanded(&sandbox, &format!("-d {device}")));
        for name in ["k", "back"] {
            sandbox.clpad(
                0,
                &format!(
                    "run {name}.cl -d {device} --global 1 --arg out=zeros:8 --save out={name}.txt"
                ),
            );
        }
        assert_eq!(sandbox.read("back.txt"), sandbox.read("k.txt"), "{device}");
        assert!(sandbox.read("k.txt").starts_with("18\n"), "{device}");
    }
}

#[test]
fn every_preset_is_understood_and_builds_when_printed_back() {
    let sandbox = Sandbox::new();
    for preset in elements(&sandbox.clpad(0, "presets")["presets"]) {
        let name = preset["name"].as_str().unwrap();
        let original = sandbox.clpad(0, &format!("inspect {name} --expanded"));
        assert!(
            !original["warnings"].to_string().contains("cannot read"),
            "{name}"
        );
        sandbox.write("back.cl", original["source"].as_str().unwrap());
        let kernels = sandbox.clpad(0, &format!("inspect {name}"))["kernels"].take();
        assert_eq!(
            sandbox.clpad(0, "inspect back.cl")["kernels"],
            kernels,
            "{name}"
        );
    }
}

/// The compiler reports through the size of a struct which of its fields it compiled.
#[test]
fn conditions_are_decided_by_each_devices_own_macros() {
    let conditions = [
        "__OPENCL_VERSION__ >= 300",
        "__OPENCL_C_VERSION__ == CL_VERSION_1_2",
        "defined(cl_khr_fp64)",
        "defined(cl_intel_subgroups)",
        "defined(__IMAGE_SUPPORT__) && CHAR_BIT == 8",
        "defined(__FAST_RELAXED_MATH__)",
        "defined(M_PI_F)",
        "INT_MAX > 40000",
        "__has_builtin(__builtin_offsetof) || __has_attribute(packed)",
        "defined(NOT_A_MACRO)",
    ];
    let field = |(index, condition)| format!("#if {condition}\nchar f{index};\n#endif\n");
    let fields: String = conditions.iter().enumerate().map(field).collect();
    let sandbox = with_source(format!(
        "typedef struct {{ char always;\n{fields}}} S;\nkernel void k(global S* s) {{}}"
    ));
    let mut sizes = Vec::new();
    for device in DRIVERS {
        for options in ["-w", "-cl-fast-relaxed-math"] {
            let result = sandbox.clpad(0, &format!("inspect k.cl -d {device} --options={options}"));
            let arg = &result["kernels"][0]["args"][0];
            assert_eq!(
                arg["size"],
                elements(&arg["fields"]).len(),
                "{device} {options}"
            );
            sizes.push(arg["size"].as_u64());
        }
    }
    assert!(sizes.iter().any(|size| *size != sizes[0]));
}

#[test]
fn a_macro_that_runs_away_is_refused_at_its_use() {
    let doublings: String = (1..60)
        .map(|level| format!("#define M{level} M{0} M{0}\n", level - 1))
        .collect();
    let sandbox = with_source(format!("#define M0\n{doublings}kernel void k() {{ M59 }}"));
    let failed = sandbox.fails(2, "inspect k.cl -d pocl", &["limit of 8388608 tokens"]);
    assert_eq!(failed["error"]["diagnostics"][0]["line"], 61);
}

#[test]
fn a_runaway_in_a_branch_that_the_device_leaves_out_is_no_fault() {
    let sandbox =
        with_source("#ifndef __OPENCL_VERSION__\n#include \"k.cl\"\n#endif\nkernel void k() {}");
    sandbox.clpad(0, "inspect k.cl -d pocl");
}

#[test]
fn code_too_deep_for_the_tree_still_runs_with_its_types() {
    let deep = "- ".repeat(600);
    let sandbox = with_source(format!(
        "typedef struct {{ int a; }} S;\nkernel void k(S s, global int* out) {{ out[get_global_id(0)] = {deep}s.a; }}"
    ));
    let result = sandbox.clpad(0, "run k.cl -d pocl --global 1 --arg s={a=7}");
    assert_eq!(result["outputs"][0]["max"], 7);
    let warnings = sandbox.clpad(0, "inspect k.cl -d pocl --expanded")["warnings"].take();
    assert_mentions(&warnings.to_string(), &["cannot read", "512 levels"]);
}

#[test]
fn cpp_for_opencl_keeps_the_structs_that_are_plain_c() {
    let sandbox = with_source(
        "template <typename T> T twice(T x) { return x + x; }
        extern \"C\" { struct P { float a; int b; }; }
        kernel void k(P p, global float* out) { out[0] = twice<float>(p.a) + p.b; }",
    );
    let result = sandbox.clpad(
        0,
        "run k.cl -d intel --options=-cl-std=CLC++ --global 1 --arg p={a=0.25,b=2}",
    );
    assert_eq!(result["outputs"][0]["max"], 2.5);
}

#[test]
fn a_built_in_of_a_later_version_names_the_option() {
    for (body, name) in [
        (
            "out[0] = work_group_reduce_add(1);",
            "`work_group_reduce_add`",
        ),
        ("out[0] = get_global_linear_id();", "`get_global_linear_id`"),
        ("atomic_int counter;", "`atomic_int`"),
        ("out[0] = memory_order_relaxed;", "`memory_order_relaxed`"),
    ] {
        let sandbox = with_source(format!("kernel void k(global int* out) {{ {body} }}"));
        for device in DRIVERS {
            let failed = sandbox.clpad(
                3,
                &format!("inspect k.cl -d {device} --options=-cl-std=CL1.1"),
            );
            assert_mentions(&help(&failed), &[name, "-cl-std="]);
        }
    }
}

#[test]
fn the_version_that_the_help_names_builds() {
    let sandbox =
        with_source("kernel void k(global int* out) { out[0] = work_group_reduce_add(1); }");
    assert_mentions(
        &help(&sandbox.clpad(3, "inspect k.cl -d intel")),
        &["--options -cl-std=CL3.0"],
    );
    sandbox.clpad(0, "inspect k.cl -d intel --options -cl-std=CL3.0");
}

#[test]
fn a_misspelt_name_gets_no_hint_about_versions() {
    let sandbox = with_source("kernel void k(global int* out) { out[0] = work_group_size; }");
    assert_eq!(help(&sandbox.clpad(3, "inspect k.cl -d pocl")), "");
}

#[test]
fn a_refused_option_is_named_among_good_ones() {
    let sandbox = with_source("kernel void k() {}");
    for device in DRIVERS {
        for option in ["-cl-no-such-thing", "-cl-std=CL9.9"] {
            let line = format!("inspect k.cl -d {device} --options '-w {option} -cl-mad-enable'");
            sandbox.fails(2, &line, &[&format!("refuses the option `{option}`")]);
        }
    }
}

#[test]
fn an_error_at_the_end_of_a_file_has_a_place() {
    for (source, place) in [
        ("kernel void k() {\n    int a;\n\n", "k.cl:2:"),
        ("kernel void k() {}\nint", "k.cl:2:"),
        ("kernel void k() {}\nstruct S { int a; }\n", "k.cl:2:"),
    ] {
        let sandbox = with_source(source);
        for device in DRIVERS {
            sandbox.fails(3, &format!("inspect k.cl -D A -D B -d {device}"), &[place]);
        }
    }
}

#[test]
fn a_file_that_is_no_source_is_named_by_what_it_is() {
    for (bytes, what) in [
        (&b"\x03\x02\x23\x07\0\0\x01\0"[..], "a SPIR-V module"),
        (b"\x7fELF\x02\x01\x01\0", "an ELF binary"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "a PNG picture"),
    ] {
        let sandbox = with_source(bytes);
        sandbox.fails(2, "inspect k.cl -d pocl", &["k.cl", what]);
        sandbox.write("main.cl", "#include \"k.cl\"");
        sandbox.fails(2, "inspect main.cl -d pocl", &["k.cl", what]);
    }
}
