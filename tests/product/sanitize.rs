use crate::support::*;

const HEAD: &str = "kernel void k(global const int* src, global int* out, local int* tile) {
    int i = get_global_id(0);
    int id = get_local_id(0);";

/// Each bug is on line 4, with the kind of finding that it must give.
const BUGS: [(&str, &str); 17] = [
    ("overrun", "out[i + 1] = 1;"),
    ("invalid-write", "out[i - 1] = 1;"),
    ("invalid-read", "out[i] = src[i + 1];"),
    ("invalid-read", "out[i] = src[i - 1];"),
    (
        "invalid-write",
        "if (id == 0) tile[src[8]] = 1; barrier(CLK_LOCAL_MEM_FENCE); out[i] = 1;",
    ),
    (
        "invalid-write",
        "int some[4]; for (int j = 0; j <= 4; j++) some[j] = j; out[i] = some[1];",
    ),
    ("race", "out[i / 2] = i;"),
    ("race", "out[i] = 1; out[0] += i;"),
    ("race", "tile[id] = i; out[i] = tile[7 - id];"),
    (
        "race",
        "tile[id] = i; barrier(CLK_LOCAL_MEM_FENCE); out[i] = tile[7 - id]; tile[id] = 0;",
    ),
    (
        "divergence",
        "if (id < 4) barrier(CLK_LOCAL_MEM_FENCE); out[i] = 1;",
    ),
    ("uninitialised", "out[i] = tile[id];"),
    (
        "uninitialised",
        "int some[4]; some[0] = 1; out[i] = some[src[i] % 4];",
    ),
    (
        "uninitialised",
        "int x; if (i > 3) x = 1; if (x) out[i] = 1; else out[i] = 2;",
    ),
    ("uninitialised", "float4 v; v.xyz = i; out[i] = dot(v, v);"),
    ("unsteady", "out[i] = __builtin_readcyclecounter();"),
    ("unwritten", "if (i < 15) out[i] = i;"),
];

#[test]
fn each_planted_bug_is_found() {
    let sandbox = Sandbox::new();
    for (kind, line) in BUGS {
        sandbox.write("k.cl", format!("{HEAD}\n{line}\n}}"));
        let report = sandbox.clpad(
            1,
            "sanitize k.cl --arg src=range:16 --arg tile=8 --local 8 --timeout 20",
        );
        let found = report["findings"]
            .as_array()
            .unwrap()
            .iter()
            .find(|finding| finding["kind"] == kind)
            .unwrap_or_else(|| panic!("{line}: {report}"));
        assert!(
            ["overrun", "unsteady", "unwritten"].contains(&kind)
                || found["line"] == 4 && found["file"] == "k.cl",
            "{line}: {found}"
        );
    }
}

#[test]
fn bugs_between_work_items_are_found_where_no_local_size_is_given() {
    let sandbox = Sandbox::new();
    for (kind, items, line) in [
        (
            "race",
            256,
            "local int t[256]; t[id] = i; out[i] = t[id ? id - 1 : 0];",
        ),
        ("race", 65536, "out[i] = i + 1; if (i % 2) out[i - 1] = 0;"),
        (
            "divergence",
            256,
            "if (id == 0) barrier(CLK_LOCAL_MEM_FENCE); out[i] = 1;",
        ),
    ] {
        sandbox.write("k.cl", format!("{HEAD}\n{line}\n}}"));
        let flags = format!("--arg src=range:{items} --arg tile=1 --timeout 20");
        let findings = sandbox.clpad(1, &format!("sanitize k.cl {flags}"))["findings"].take();
        assert!(
            findings
                .as_array()
                .unwrap()
                .iter()
                .any(|found| found["kind"] == kind),
            "{line}: {findings}"
        );
    }
}

#[test]
fn only_the_presets_named_as_bugs_raise_an_alarm() {
    let sandbox = Sandbox::new();
    for preset in sandbox.clpad(0, "presets")["presets"].as_array().unwrap() {
        let name = preset["name"].as_str().unwrap();
        let report = sandbox.clpad(
            name.starts_with("bug-").into(),
            &format!(
                "sanitize {name} {}",
                match name {
                    "nbody" => "--set n=256",
                    "matmul" => "--set n=64",
                    "reduction" => "--set mib=1",
                    _ => "",
                }
            ),
        );
        assert_eq!(
            report["checked"].to_string().matches("in Oclgrind").count(),
            2,
            "{name}: {report}"
        );
    }
}

#[test]
fn an_uninitialised_sum_is_found_between_images() {
    let sandbox = Sandbox::new();
    let lines = [
        "kernel void k(read_only image2d_t src, write_only image2d_t dst) {",
        "int2 at = (int2)(get_global_id(0), get_global_id(1)); float4 sum; sum += read_imagef(src, at);",
        "write_imagef(dst, at, sum); }",
    ];
    sandbox.write("k.cl", lines.join("\n"));
    let sized = "kernel void k(read_only image3d_t src, global int4* out) { int unset;
        int4 size = get_image_dim(src); *out = size.x == 5 && size.y == 4 && size.z == 3 ? size : unset; }";
    sandbox.write("sized.cl", sized);
    sandbox.clpad(0, "sanitize sized.cl --arg src=random:5x4x3 --global 1");
    sandbox.clpad(1, "sanitize sized.cl --arg src=random:5x4x2 --global 1");
    let findings = sandbox.clpad(1, "sanitize k.cl --arg src=random:4x4")["findings"].take();
    assert!(
        findings
            .as_array()
            .unwrap()
            .iter()
            .any(|found| found["kind"] == "uninitialised" && found["line"] == 3)
    );
}

#[test]
fn what_was_not_checked_is_said() {
    let mut sandbox = Sandbox::new();
    // Oclgrind's record of what is initialised gives up at a built-in that writes through a private pointer.
    sandbox.write(
        "k.cl",
        "kernel void k(global float* out) { float c; *out = sincos(1.0f, &c); }",
    );
    let left_out =
        |sandbox: &Sandbox| sandbox.clpad(0, "sanitize k.cl --global 1")["not_checked"].to_string();
    assert!(
        left_out(&sandbox).contains("local values, because Oclgrind did not finish: it cannot")
    );
    sandbox.write(
        "two.cl",
        "kernel void k(global int* out) { local int unset[2];\n out[0] = out[9];\n out[1] = unset[1]; }",
    );
    assert!(
        sandbox.clpad(1, "sanitize two.cl --global 1 --arg out=zeros:2")["not_checked"]
            .to_string()
            .contains("until")
    );
    // PoCL needs the linker.
    std::fs::create_dir(sandbox.path("bin")).unwrap();
    std::os::unix::fs::symlink("/usr/bin/ld", sandbox.path("bin/ld")).unwrap();
    sandbox.shell = Some("PATH=$PWD/bin".into());
    assert!(left_out(&sandbox).contains("install the package oclgrind"));
}

#[test]
fn a_write_past_a_private_array_is_one_finding_of_a_write() {
    let sandbox = Sandbox::new();
    // The second stays inside its allocation.
    for line in [
        "int a[4] = {0}; a[src[4]] = 1; *out = a[src[0]];",
        "int a[2][4] = {0}; a[0][src[4]] = 1; *out = a[1][src[0]];",
    ] {
        sandbox.write("k.cl", format!("{HEAD}\n{line}\n}}"));
        let findings = sandbox.clpad(1, "sanitize k.cl --global 1 --arg src=range:5 --arg tile=1")
            ["findings"]
            .take();
        let at_line: Vec<_> = findings
            .as_array()
            .unwrap()
            .iter()
            .filter(|found| found["line"] == 4)
            .collect();
        assert!(
            at_line.len() == 1 && at_line[0]["kind"] == "invalid-write" && at_line[0]["count"] == 1,
            "{findings}"
        );
    }
}

#[test]
fn a_sample_raises_no_alarm_of_its_own_and_hides_none() {
    let sandbox = Sandbox::new();
    let kernels = |past: u8| {
        format!(
            "kernel void ends(global int* end, int r) {{ end[get_global_id(0) + r] = get_global_id(0) + r + 1; }}
            kernel void last(global const int* end, global const int* v, global int* out) {{
                out[get_global_id(0)] = v[end[get_global_id(0)] - 1 - {past}]; }}"
        )
    };
    for first in [
        "global = [32768], args.r = 0",
        "global = [1], repeat = 512, index = 'r'",
    ] {
        let passes = format!(
            "passes = [{{ kernel = 'ends', {first} }}, {{ kernel = 'last', global = [512] }}]"
        );
        let buffers =
            "buffers = { end = { shape = [32768], init = 0 }, v.shape = [512], out.shape = [512] }";
        sandbox.write(
            "clpad.toml",
            format!("program.sources = 'k.cl'\n{buffers}\n{passes}"),
        );
        sandbox.write("k.cl", kernels(0));
        assert!(
            sandbox.clpad(0, "sanitize .")["not_checked"]
                .to_string()
                .contains("k.cl:3 that the sample's")
        );
        sandbox.write("k.cl", kernels(1));
        assert_eq!(
            sandbox.clpad(1, "sanitize .")["findings"][0]["kind"],
            "invalid-read"
        );
    }
}

#[test]
fn a_sampled_bug_that_needs_a_buffers_first_contents_is_kept() {
    let sandbox = Sandbox::new();
    let project = "program.sources = 'k.cl'
        buffers = { parent = { shape = [32768], init = -1 }, out.shape = [32768], seen.shape = [1] }
        passes = [{ kernel = 'first', global = [32768] }, { kernel = 'second', global = [32768] }]";
    sandbox.write("clpad.toml", project);
    let kernels = "kernel void first(global const int* parent, global int* out, global int* seen) {
            out[get_global_id(0)] = parent[parent[get_global_id(0)]];
            if (!*seen) *seen = get_global_id(0) + 1; }
        kernel void second(global int* parent, global const int* out) { parent[get_global_id(0)] = *out; }";
    sandbox.write("k.cl", kernels);
    let findings = sandbox.clpad(1, "sanitize .")["findings"].take();
    for (kind, line) in [("invalid-read", 2), ("race", 3)] {
        let is_it = |found: &serde_json::Value| found["kind"] == kind && found["line"] == line;
        assert!(findings.as_array().unwrap().iter().any(is_it), "{findings}");
    }
}

#[test]
fn the_simulator_runs_what_the_device_would_and_its_gaps_are_said() {
    let mut sandbox = Sandbox::new();
    sandbox
        .env
        .push(("POCL_MAX_PTHREAD_COUNT".into(), "2".into()));
    sandbox.write(
        "k.cl",
        "kernel void k(global int* out) { *out = get_global_id(0); }",
    );
    let findings = sandbox.clpad(
        1,
        "sanitize k.cl --arg out=zeros:1 --global device.compute_units",
    )["findings"]
        .take();
    assert!(
        findings
            .as_array()
            .unwrap()
            .iter()
            .any(|found| found["kind"] == "race"),
        "{findings}"
    );

    let shared = "int i = get_global_id(0);\nif (i & 1) o[i] = a[i + 64];\nelse o[i] = a[i / 2];";
    sandbox.write(
        "k.cl",
        format!("kernel void k(global const float* a, global float* o) {{ {shared} }}"),
    );
    let findings = sandbox.clpad(1, "sanitize k.cl --arg a=zeros:64")["findings"].take();
    let reads: Vec<_> = findings
        .as_array()
        .unwrap()
        .iter()
        .filter(|found| found["kind"] == "invalid-read")
        .collect();
    assert!(reads.len() == 1 && reads[0]["line"] == 2, "{findings}");

    sandbox.write(
        "k.cl",
        "kernel void k(read_only image2d_t src, local int* tile) {}",
    );
    let gaps = sandbox.clpad(0, "sanitize k.cl --arg src=zeros:4x4 --arg tile=1")["not_checked"]
        .to_string();
    assert!(
        gaps.contains("outside an image") && gaps.contains("groups of over 64"),
        "{gaps}"
    );
}
