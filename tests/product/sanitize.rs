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
fn only_the_presets_with_a_memory_bug_raise_an_alarm() {
    let sandbox = Sandbox::new();
    for preset in sandbox.clpad(0, "presets")["presets"].as_array().unwrap() {
        let name = preset["name"].as_str().unwrap();
        let report = sandbox.clpad(
            matches!(name, "bug-overrun" | "bug-race").into(),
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

fn left_out(sandbox: &Sandbox) -> String {
    sandbox.clpad(0, "sanitize k.cl --global 1")["not_checked"].to_string()
}

#[test]
fn a_search_that_oclgrind_gave_up_is_not_listed_as_checked() {
    let sandbox = Sandbox::new();
    // Oclgrind's record of what is initialised gives up at a built-in that writes through a private pointer.
    sandbox.write(
        "k.cl",
        "kernel void k(global float* out) { float c; *out = sincos(1.0f, &c); }",
    );

    assert!(
        left_out(&sandbox).contains("local values, because Oclgrind did not finish: it cannot")
    );
}

#[test]
fn an_invalid_read_puts_off_the_search_for_uninitialised_values() {
    let sandbox = Sandbox::new();
    sandbox.write("two.cl",
        "kernel void k(global int* out) { local int unset[2];\n out[0] = out[9];\n out[1] = unset[1]; }",
    );
    assert!(
        sandbox.clpad(1, "sanitize two.cl --global 1 --arg out=zeros:2")["not_checked"]
            .to_string()
            .contains("until")
    );
}

#[test]
fn without_oclgrind_the_report_says_what_to_install() {
    let mut sandbox = Sandbox::new();
    sandbox.write("k.cl", "kernel void k(global int* out) { *out = 1; }");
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
fn the_simulator_runs_what_the_device_would() {
    let mut sandbox = Sandbox::new();
    sandbox.set_env("POCL_MAX_PTHREAD_COUNT", "2");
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
}

#[test]
fn an_access_that_two_branches_share_keeps_its_line() {
    let sandbox = Sandbox::new();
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
}

#[test]
fn the_simulators_gaps_are_said() {
    let sandbox = Sandbox::new();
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

fn kinds_found(report: &serde_json::Value) -> Vec<&str> {
    let findings = elements(&report["findings"]).iter();
    findings
        .map(|found| found["kind"].as_str().unwrap())
        .collect()
}

const LOCAL_RACE: &str = "kernel void k(global int* out) {
    local int x[4]; int l = get_local_id(0); x[l] = 1; out[l] = x[3 - l] > 5; }";

#[test]
fn inherited_settings_of_oclgrind_change_nothing() {
    let report_with = |settings: &[(&str, &str)]| {
        let mut sandbox = Sandbox::new();
        sandbox.write("k.cl", LOCAL_RACE);
        for (name, value) in settings {
            sandbox.set_env(&format!("OCLGRIND_{name}"), value);
        }
        let report = sandbox.clpad(1, "sanitize k.cl --global 4 --local 4 --timeout 20");
        assert!(!sandbox.path("elsewhere.log").exists());
        report
    };
    let usual = report_with(&[]);
    assert!(kinds_found(&usual).contains(&"race"), "{usual}");
    let disturbed = report_with(&[
        ("LOG", "elsewhere.log"),
        ("BUILD_OPTIONS", "-Dx=x[9]"),
        ("DATA_RACES", "0"),
        ("UNIFORM_WRITES", "1"),
        ("UNINITIALIZED", "1"),
        ("INTERACTIVE", "1"),
        ("MAX_ERRORS", "0"),
        ("PLUGINS", "missing.so"),
    ]);
    for field in ["findings", "checked", "not_checked"] {
        assert_eq!(disturbed[field], usual[field]);
    }
}

#[test]
fn an_oclgrind_that_cannot_start_has_checked_nothing() {
    let mut sandbox = Sandbox::new();
    sandbox.write("k.cl", LOCAL_RACE);
    sandbox.set_env("OCLGRIND_MAX_WGSIZE", "many");
    let report = sandbox.clpad(0, "sanitize k.cl --global 4 --local 4");
    assert!(!report["checked"].to_string().contains("Oclgrind"));
    let words = ["need Oclgrind: it does not start", "OCLGRIND_MAX_WGSIZE"];
    assert_mentions(&report["not_checked"].to_string(), &words);
}

#[test]
fn the_checks_that_need_a_real_device_are_listed_when_they_do_not_run() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "k.cl",
        "kernel void k(global int* out, long at) { out[at << 44] = 1; }",
    );
    let simulated = sandbox.clpad(0, "sanitize k.cl --global 1 --arg at=0 -d oclgrind");
    assert_mentions(
        &simulated["not_checked"].to_string(),
        &["need a real device"],
    );
    let crashed = sandbox.clpad(1, "sanitize k.cl --global 1 --arg at=1");
    assert_mentions(
        &crashed["not_checked"].to_string(),
        &["a run there did not finish"],
    );
    assert!(!crashed["checked"].to_string().contains("the same results"));
}

fn import_with_flags(flags: [&str; 2]) -> Sandbox {
    let sandbox = Sandbox::new();
    let source = "kernel void k(global int* to, global int* from) {\n*to =\n*from; }";
    sandbox.write("k.cl", source);
    let [to, from] = flags.map(|flag| format!("<size=4 fill=0 {flag}>"));
    sandbox.write("k.sim", format!("k.cl\nk\n1 1 1\n1 1 1\n{to}\n{from}\n"));
    sandbox.clpad(0, "import k.sim imported");
    sandbox
}

#[test]
fn a_simulation_files_ro_and_wo_are_enforced() {
    let sandbox = import_with_flags(["ro", "wo"]);
    let theirs = Printed::by(sandbox.program("oclgrind-kernel").arg("k.sim")).stderr;
    let report = sandbox.clpad(1, "sanitize imported");
    assert_eq!(kinds_found(&report), ["invalid-read", "invalid-write"]);
    let expected = [
        (3, "read from write-only buffer"),
        (2, "write to read-only buffer"),
    ];
    for (found, (line, words)) in elements(&report["findings"]).iter().zip(expected) {
        assert_eq!(found["line"], line);
        assert_mentions(found["message"].as_str().unwrap(), &[words]);
        assert_mentions(&theirs, &[words]);
    }
    sandbox.clpad(0, "run imported");
}

#[test]
fn a_kernel_that_keeps_to_ro_and_wo_passes() {
    let report = import_with_flags(["wo", "ro"]).clpad(0, "sanitize imported");
    assert_mentions(
        &report["checked"].to_string(),
        &["against a buffer's access"],
    );
}

const SWAP_HELPERS: &str = "
#define RAISE(p, by) { int was; do was = *(p); while (atomic_cmpxchg(p, was, was + (by)) != was); }
float swap_float(volatile global float* p, float want, float put) {
    return as_float(atomic_cmpxchg((volatile global uint*)p, as_uint(want), as_uint(put))); }";

/// Sanitizes a kernel with this body on line 6.
fn sanitize_swaps(code: i32, items: usize, body: &str) -> serde_json::Value {
    let sandbox = Sandbox::new();
    let head = "kernel void k(global int* p, global float* f) { int i = get_global_id(0);";
    sandbox.write("k.cl", format!("{SWAP_HELPERS}\n{head}\n{body}\n}}"));
    let project = format!(
        "program.sources = 'k.cl'
        buffers = {{ p = {{ shape = [2], init = 0 }}, f = {{ shape = [2], init = 0 }} }}
        passes = [{{ kernel = 'k', global = [{items}], local = [4] }}]"
    );
    sandbox.write("clpad.toml", project);
    sandbox.clpad(code, "sanitize .")
}

#[test]
fn the_read_in_a_compare_and_swap_loop_is_no_bug() {
    for body in [
        "int old; do { old = *p; } while (atomic_cmpxchg(p, old, old + i) != old);",
        "int seen = p[1], was; do { was = seen; seen = atomic_cmpxchg(p + 1, was, max(was, i)); } while (seen != was);",
        "union { uint u; float f; } a, b; do { a.f = *f; b.f = a.f + 1; } while (atomic_cmpxchg((global uint*)f, a.u, b.u) != a.u);",
        "for (;;) { int old = *p; if (old >= i) break; if (atomic_cmpxchg(p, old, i) == old) break; }",
        "float old; do old = *f; while (swap_float(f, old, old + 1) != old);",
        "RAISE(p, i); atomic_inc(p);",
        "local int n; if (i % 4 == 0) n = 0; barrier(CLK_LOCAL_MEM_FENCE); int old; do old = n; while (atomic_cmpxchg(&n, old, old + 1) != old);",
    ] {
        let report = sanitize_swaps(0, 8, body);
        assert_mentions(&report["checked"].to_string(), &["races"]);
        let words = ["the compare-and-swap loop at", "k.cl:"];
        assert_mentions(&report["not_checked"].to_string(), &words);
    }
}

#[test]
fn a_read_that_no_retry_protects_is_a_race() {
    for body in [
        "int old = *p; atomic_cmpxchg(p, old, old + 1);",
        "for (int j = 0; j <= i; j++) { int old = *p; atomic_cmpxchg(p, old, old + 1); }",
        "int old = *p; if (atomic_cmpxchg(p, old, old + 1) != old) f[1] = 1;",
        "f[1] = *p > 99; int old = 0, seen; while ((seen = atomic_cmpxchg(p, old, old + 1)) != old) old = seen;",
        "int old = 0, seen; while ((seen = atomic_cmpxchg(p, old, old + 1)) != old) old = seen; old = *p; f[1] = old > 99;",
        "RAISE(p, 1); if (i == 5) *p = 77;",
    ] {
        let report = sanitize_swaps(1, 8, body);
        assert!(kinds_found(&report).contains(&"race"), "{body}: {report}");
    }
}

#[test]
fn harmless_reports_from_many_work_items_hide_no_bug() {
    let clean = sanitize_swaps(0, 2048, "RAISE(p, 1);");
    assert_mentions(&clean["checked"].to_string(), &["races"]);
    let buggy = sanitize_swaps(1, 2048, "RAISE(p, 1); if (i > 2045) f[1] = i;");
    assert!(kinds_found(&buggy).contains(&"race"), "{buggy}");
}
