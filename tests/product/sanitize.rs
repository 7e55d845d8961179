use crate::support::*;

/// Each bug is on line 4, with the kind of finding that it must give.
const BUGS: [(&str, &str); 13] = [
    ("overrun", "out[i + 1] = 1;"),
    ("invalid-write", "out[i - 1] = 1;"),
    ("invalid-read", "out[i] = src[i + 1];"),
    ("invalid-read", "out[i] = src[i - 1];"),
    ("invalid-write", "if (id == 0) tile[src[8]] = 1; barrier(CLK_LOCAL_MEM_FENCE); out[i] = 1;"),
    ("race", "out[i / 2] = i;"),
    ("race", "out[i] = 1; out[0] += i;"),
    ("race", "tile[id] = i; out[i] = tile[7 - id];"),
    ("race", "tile[id] = i; barrier(CLK_LOCAL_MEM_FENCE); out[i] = tile[7 - id]; tile[id] = 0;"),
    ("divergence", "if (id < 4) barrier(CLK_LOCAL_MEM_FENCE); out[i] = 1;"),
    ("uninitialised", "out[i] = tile[id];"),
    ("uninitialised", "int some[4]; some[0] = 1; out[i] = some[src[i] % 4];"),
    ("unwritten", "if (i < 15) out[i] = i;"),
];

#[test]
fn each_planted_bug_is_found() {
    let sandbox = Sandbox::new();
    for (kind, line) in BUGS {
        sandbox.write("k.cl", format!("kernel void k(global const int* src, global int* out, local int* tile) {{\nint i = get_global_id(0);\nint id = get_local_id(0);\n{line}\n}}"));
        let report = sandbox.clpad(1, "sanitize k.cl --arg src=range:16 --arg tile=8 --local 8 --timeout 20");
        let found = report["findings"]
            .as_array()
            .unwrap()
            .iter()
            .find(|finding| finding["kind"] == kind)
            .unwrap_or_else(|| panic!("{line}: {report}"));
        assert!(
            ["overrun", "unwritten"].contains(&kind) || found["line"] == 4 && found["file"] == "k.cl",
            "{line}: {found}"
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
            &format!("sanitize {name} {}", if name == "nbody" { "--set n=256" } else { "" }),
        );
        assert!(report["checked"].to_string().contains("in Oclgrind"), "{name}: {report}");
    }
}
