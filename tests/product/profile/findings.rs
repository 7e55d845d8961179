//! Each finding appears where it should, on the kind of device that it is about, and nowhere else.

use super::*;

const FLAGS: &str = "--global 4096 --local 64 --arg a=zeros:262144";

fn kinds(body: &str, flags: &str) -> Vec<(String, u64)> {
    let kernel = format!(
        "kernel void k(global const float* a, global float* out) {{\nint i = get_global_id(0);\n{body}\n}}"
    );
    let report = profile(&kernel, flags);
    findings_of(&report)
        .into_iter()
        .map(|(kind, line)| (kind.into(), line))
        .collect()
}

#[track_caller]
fn assert_findings(body: &str, on_gpu: &[(&str, u64)], on_cpu: &[(&str, u64)]) {
    for (advice, expected) in [("--advice-for gpu", on_gpu), ("", on_cpu)] {
        let found = kinds(body, &format!("{FLAGS} {advice}"));
        let found: Vec<(&str, u64)> = found.iter().map(|(kind, line)| (&**kind, *line)).collect();
        assert_eq!(found, expected, "{advice}: {body}");
    }
}

#[test]
fn a_stride_matters_on_a_cpu_only_if_the_work_item_jumps_too() {
    let strided = [("strided_access", 3)];
    assert_findings("out[i] = a[64 * i];", &strided, &strided);
    assert_findings(
        "float s = 0; for (int k = 0; k < 64; k++) s += a[64 * i + k];\nout[i] = s;",
        &strided,
        &[],
    );
    assert_findings("out[i] = a[i + 1] + a[0];", &[], &[]);
}

#[test]
fn a_cpu_has_no_banks() {
    let body = "local float t[64 * 32];\nt[32 * get_local_id(0)] = a[i];\nbarrier(CLK_LOCAL_MEM_FENCE);\nout[i] = t[0];";
    assert_findings(body, &[("bank_conflict", 4)], &[]);
}

#[test]
fn divergence_is_blamed_on_its_branch_and_a_guard_is_none() {
    let work = "for (int k = 0; k < 50; k++) s = s * s + 1;";
    let parted = [("divergence", 4)];
    assert_findings(
        &format!("float s = a[i];\nif (i % 2)\n{work}\nout[i] = s;"),
        &parted,
        &parted,
    );
    assert_findings(
        &format!("float s = a[i];\nif (i / 32 % 2)\n{work}\nif (i < 4090) out[i] = s;"),
        &[],
        &[],
    );
}

#[test]
fn atomics_are_contended_when_they_share_addresses() {
    let contended = [("contended_atomics", 3)];
    assert_findings("atomic_inc((global int*)out);", &contended, &contended);
    assert_findings("atomic_inc((global int*)out + i);", &[], &[]);
}

#[test]
fn a_double_literal_counts_only_in_float_code() {
    let widened = [("double_literal", 3)];
    assert_findings("out[i] = a[i] * sqrt(2.0);", &widened, &widened);
    assert_findings("out[i] = a[i] * (1.0 / 3) + 1;", &widened, &widened);
    assert_findings(
        "float half_of = 0.5; double d = a[i];\nout[i] = half_of * a[i] + d * 0.5;",
        &[],
        &[],
    );
}

#[test]
fn the_costliest_finding_comes_first() {
    let body = "float s = a[2 * i];\ns += a[64 * i];\nout[i] = s;";
    let both = [("strided_access", 4), ("strided_access", 3)];
    assert_findings(body, &both, &both);
}

#[test]
fn a_launch_that_leaves_the_device_idle_is_told_so() {
    let copy = "out[i] = a[i];";
    let wasted = kinds(
        copy,
        "--global 4000 --local 40 --arg a=zeros:4000 --advice-for gpu",
    );
    assert_eq!(wasted, [("wasted_lanes".into(), 1)]);
    let mut sandbox = Sandbox::new();
    sandbox.set_env("POCL_MAX_PTHREAD_COUNT", "4");
    let report = profile_in(
        &sandbox,
        "kernel void k(global int* out) { out[get_global_id(0)] = 1; }",
        "--global 64 --local 64",
    );
    assert_eq!(findings_of(&report), [("few_groups", 1)]);
    assert_mentions(
        report["findings"][0]["message"].as_str().unwrap(),
        &["1 work-group for 4 compute units"],
    );
}

/// As `docs/performance.md` has them, at a size that a CPU runs quickly.
const TUNED_PRESETS: [&str; 6] = [
    "transpose --set TILE=64 --set ROWS=16",
    "matmul --pass blocked --set ladder=false --set BM=128 --set BN=128 --set TN=16",
    "nbody --set GROUP=256 --set EACH=4",
    "triad",
    "reduction",
    "histogram",
];

#[test]
fn the_tuned_presets_raise_no_finding_about_their_code() {
    let mut sandbox = Sandbox::new();
    sandbox.set_env("POCL_MAX_PTHREAD_COUNT", "2");
    for preset in TUNED_PRESETS {
        for advice in ["gpu", "cpu"] {
            let report = sandbox.clpad(0, &format!("profile {preset} --advice-for {advice}"));
            assert_eq!(
                findings_of(&report),
                [],
                "{preset} for a {advice}: {}",
                report["findings"]
            );
        }
    }
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn on_nvidia_the_tuned_presets_raise_no_finding_at_all() {
    let sizes = [
        "--set n=4096",
        "--set n=4096",
        "--set n=270336",
        "--set mib=256",
        "--set mib=256",
    ];
    for (preset, size) in TUNED_PRESETS.iter().zip(sizes) {
        let report = Sandbox::new().clpad(0, &format!("profile {preset} {size} -d nvidia"));
        assert_eq!(report["findings"], serde_json::json!([]), "{preset}");
    }
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn on_nvidia_spills_and_short_launches_are_found() {
    let sandbox = Sandbox::new();
    let tuned = "nbody --set n=131072 --set EACH=4";
    let spilling = sandbox.clpad(
        0,
        &format!("profile {tuned} -d nvidia --options -cl-nv-maxrregcount=24"),
    );
    assert_eq!(
        spilling["findings"][0]["kind"], "spills",
        "{}",
        spilling["findings"]
    );
    let short = sandbox.clpad(0, "profile vector-add -d nvidia");
    assert_eq!(
        elements(&short["findings"]).last().unwrap()["kind"],
        "short_launch"
    );
}

#[test]
fn a_broadcast_and_masked_lanes_are_no_stride() {
    assert_findings("out[i] = a[i / 16 * 64];", &[], &[]);
    let masked = kinds(
        "if (i % 2) out[i] = a[i];",
        &format!("{FLAGS} --advice-for gpu"),
    );
    assert!(
        masked.iter().all(|(kind, _)| kind != "strided_access"),
        "{masked:?}"
    );
}
