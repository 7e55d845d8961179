//! `clpad asm`, with real compilers.

use crate::support::*;
use serde_json::Value;

const KERNELS: &str = "#include \"helper.h\"
kernel void root(global const float* a, global float* out) {
    int i = get_global_id(0);
    float x = a[i];
    out[i] = ratio(x, a[i + 64]);
}
kernel void other(global int* out) {
    local int tile[64];
    tile[get_local_id(0)] = out[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = tile[63 - get_local_id(0)] ^ 0x5a5a5a;
}
";
const PROJECT: &str = "program.sources = 'k.cl'
buffers = { a.shape = [128], out.shape = [64] }
passes = [{ kernel = 'root', global = [64], local = [32] }]";

fn with_sources(sandbox: Sandbox) -> Sandbox {
    sandbox.write("k.cl", KERNELS);
    sandbox.write(
        "helper.h",
        "float ratio(float x, float y) {\n    return x / y;\n}\n",
    );
    sandbox.write("clpad.toml", PROJECT);
    sandbox
}

/// Each file and line that has an instruction with these letters.
fn places_of(kernel: &Value, letters: &str) -> Vec<String> {
    let all = elements(&kernel["instructions"]).iter();
    let found = all.filter(|each| each["text"].as_str().unwrap().contains(letters));
    let place = |each: &Value| {
        let file = each["file"]
            .as_str()
            .unwrap_or("none")
            .rsplit('/')
            .next()
            .unwrap();
        format!("{file}:{}", each["line"])
    };
    let mut places: Vec<String> = found.map(place).collect();
    places.dedup();
    places
}

fn names(report: &Value) -> Vec<&str> {
    elements(&report["kernels"])
        .iter()
        .map(|kernel| kernel["name"].as_str().unwrap())
        .collect()
}

#[test]
fn the_cpu_drivers_give_machine_code_with_the_lines_of_headers_too() {
    let sandbox = with_sources(Sandbox::new().with_intel());
    for device in ["pocl", "intel"] {
        // PoCL's vectoriser gives its instructions the lines of their neighbours.
        let report = sandbox.clpad(0, &format!("asm . -d {device} --local 1"));
        assert_eq!(names(&report), ["root"], "only the passes' kernels");
        let root = &report["kernels"][0];
        assert_eq!(root["language"], "x86-64");
        // So does Intel's, on some processors. Its scalar copy of the kernel keeps them.
        assert_eq!(places_of(root, "divss")[0], "helper.h:2", "{device}");
        assert_eq!(root["local"].is_null(), device == "intel");
    }
}

#[test]
fn a_bare_source_needs_no_arguments_and_a_kernel_is_picked_by_name() {
    let sandbox = with_sources(Sandbox::new());
    assert_eq!(names(&sandbox.clpad(0, "asm k.cl")), ["root", "other"]);
    let other = sandbox.clpad(0, "asm . --kernel other");
    assert_eq!(names(&other), ["other"]);
    assert_eq!(other["kernels"][0]["local_bytes"], 256);
    sandbox.fails(2, "asm . --kernel othr", &["no kernel `othr`"]);
    sandbox.fails(2, "asm . --language sass", &["no SASS"]);
}

#[test]
fn the_local_size_may_come_from_a_member_of_an_array() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "k.cl",
        "kernel void k(global int* out) { out[get_global_id(0)] = 1; }",
    );
    let project = "program.sources = ['k.cl']
        buffers.level = { count = 2, index = 'k', shape = ['16 >> k'] }
        [[passes]]
        kernel = 'k'
        repeat = 2
        index = 'r'
        global = ['level[r].len']
        local = ['level[r].len // 2']
        args.out = 'level[r]'";
    sandbox.write("clpad.toml", project);
    assert_eq!(sandbox.clpad(0, "asm .")["kernels"][0]["local"][0], 8);
}

#[test]
fn pocls_code_keeps_its_lines_at_a_second_local_size() {
    let sandbox = with_sources(Sandbox::new());
    for local in [16, 1] {
        let report = sandbox.clpad(0, &format!("asm . --local {local}"));
        let places = places_of(&report["kernels"][0], "div");
        assert!(places.iter().any(|place| place != "none:null"), "{local}");
    }
}

#[test]
fn pocls_code_is_that_of_the_passs_offset() {
    let sandbox = with_sources(Sandbox::new());
    let plain = sandbox.clpad(0, "asm .");
    sandbox.write(
        "clpad.toml",
        PROJECT.replace("local", "offset = [32], local"),
    );
    let shifted = sandbox.clpad(0, "asm .");
    assert_eq!(shifted["kernels"][0]["local"], plain["kernels"][0]["local"]);
    assert_ne!(
        shifted["kernels"][0]["instructions"],
        plain["kernels"][0]["instructions"]
    );
}

#[test]
fn intel_says_that_lines_change_its_code() {
    let report = Sandbox::new()
        .with_intel()
        .clpad(0, "asm vector-add -d intel");
    assert_mentions(
        report["notes"][0].as_str().unwrap(),
        &["changes the code", "when it runs"],
    );
}

#[test]
fn amds_code_needs_no_driver() {
    let sandbox = with_sources(Sandbox::new());
    std::fs::remove_file(sandbox.path("vendors/1.icd")).unwrap();
    let report = sandbox.clpad(0, "asm k.cl --for gfx1030");
    let [root, other] = elements(&report["kernels"]) else {
        panic!("{report}");
    };
    assert_eq!(places_of(root, "v_rcp"), ["helper.h:2"]);
    assert_eq!(places_of(other, "0x5a5a5a"), ["k.cl:11"]);
    assert_eq!(
        (&other["local_bytes"], &other["spill_bytes"]),
        (&256.into(), &0.into())
    );
    assert!(root["registers"].as_u64() > Some(1) && root["occupancy"]["waves_per_simd"] == 16);
    assert_eq!(
        names(&sandbox.clpad(0, "asm . --for GFX90A --kernel other")),
        ["other"]
    );
}

#[test]
fn what_stops_clang_is_explained() {
    let mut sandbox = with_sources(Sandbox::new());
    sandbox.fails(2, "asm . --for gfx9999", &["does not know the chip"]);
    sandbox.fails(2, "asm . --for sm_90", &["not one of AMD's chips"]);
    sandbox.write(
        "helper.h",
        "float ratio(float x, float y) {\n    return x / z;\n}\n",
    );
    let printed = sandbox.terminal("asm . --for gfx1030");
    assert_eq!(printed.code, Some(3));
    assert_mentions(&printed.stderr, &["helper.h:2:16", "'z'"]);
    sandbox.shell = Some("PATH=/nowhere".into());
    let missing = sandbox.fails(2, "asm . --for gfx1030", &["needs clang"]);
    assert_mentions(
        &missing["error"].to_string(),
        &["apt install clang rocm-device-libs"],
    );
}

#[test]
fn a_diff_shows_only_what_an_edit_changed() {
    let sandbox = with_sources(Sandbox::new());
    let asm = "asm . --for gfx1030 --kernel other";
    sandbox.write("before.json", sandbox.clpad(0, asm).to_string());
    sandbox.write("k.cl", KERNELS.replace("^ 0x5a5a5a", "| 0x5a5a5a"));
    let printed = sandbox.terminal(&format!("{asm} --diff before.json"));
    assert_mentions(
        &printed.stdout,
        &["1 added, 1 removed", "-   v_xor", "+   v_or"],
    );
    assert!(!printed.stdout.contains("s_barrier"), "{}", printed.stdout);
    sandbox.fails(2, &format!("{asm} --diff k.cl"), &["is not compiled code"]);
}

#[test]
fn a_driver_whose_binary_is_unknown_is_named() {
    with_sources(Sandbox::new().with_mesa()).fails(
        2,
        "asm . -d rusticl",
        &["cannot read the binaries of rusticl"],
    );
}

#[test]
#[ignore = "needs an NVIDIA GPU and the CUDA toolkit"]
fn nvidia_gives_ptx_and_sass_with_registers_and_occupancy() {
    let mut sandbox = with_sources(Sandbox::new());
    let report = sandbox.clpad(0, "asm . -d nvidia");
    let [ptx, sass] = elements(&report["kernels"]) else {
        panic!("{report}");
    };
    assert_eq!(places_of(ptx, "div."), ["helper.h:2"]);
    assert_eq!(places_of(sass, "MUFU.RCP"), ["helper.h:2"]);
    assert_eq!(places_of(sass, "STG"), ["k.cl:5"]);
    assert!(sass["registers"].as_u64() > Some(1));
    assert_eq!(sass["occupancy"]["limited_by"], "the size of a group");

    sandbox.set_env("CUDA_PATH", "/nowhere");
    sandbox.script(".bin/ptxas", "echo too old >&2; exit 1");
    sandbox.shell = Some(format!("PATH='{}':$PATH", sandbox.path(".bin").display()));
    let without = sandbox.clpad(0, "asm . -d nvidia");
    assert_eq!(elements(&without["kernels"]).len(), 1);
    assert_mentions(
        without["notes"][0].as_str().unwrap(),
        &["no SASS", "too old"],
    );
}
