//! `clpad import`, against what Oclgrind makes of the same simulation files.

use crate::support::*;

const KERNEL: &str = "
kernel void k(global T* a, global const int2* b, local int* tmp, uchar by, global int* none) {
    int i = get_global_id(0);
    tmp[0] = by;
    if (!none) a[i] = a[i] * (T)tmp[0] + (T)b[i].y;
}";

/// The arguments after `a`.
const OTHER_ARGUMENTS: &str =
    "<size=32 hex>\n0 a 0 b # more\n0 c 0 0xd\n<size=4>\n<size=1 fill=3>\n<null>\n";

fn kernel_of(element: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("k.cl", KERNEL.replace('T', element));
    sandbox
}

fn numbers<'a>(texts: impl Iterator<Item = &'a str>) -> Vec<f64> {
    texts.map(|text| text.parse().unwrap()).collect()
}

#[test]
fn an_imported_simulation_gives_what_oclgrind_prints() {
    for (element, argument) in [
        ("float", "<size=16 range=0.5:1:3.5 dump>"),
        ("float", "<size=16 dump> 10 1e2 -.5 4"),
        ("double", "<size=32 range=0.75:-0.25:0 dump>"),
        ("uint", "<size=16 fill=-1 dump>"),
        ("char", "<size=4 dump> -3 0 7 20"),
        ("long2", "<size=64 range=-9:2:5 dump>"),
        ("short", "<dump noinit size=8 wo>"),
    ] {
        let sandbox = kernel_of(element);
        let simulation = format!("# a test\nk.cl\nk\n4 1 1\n1 1 1\n{argument}\n{OTHER_ARGUMENTS}");
        sandbox.write("k.sim", simulation);
        sandbox.clpad(0, "import k.sim imported");
        sandbox.clpad(0, "run imported --save a=a.txt");
        let ours = numbers(sandbox.read("a.txt").split_whitespace());

        // Oclgrind prints lines such as `a[0] = 11.5`.
        let dump = Printed::by(sandbox.program("oclgrind-kernel").arg("k.sim")).stdout;
        let theirs = numbers(
            dump.lines()
                .filter_map(|line| Some(line.split_once("] = ")?.1)),
        );
        assert_eq!(ours, theirs, "{argument}");
        assert!(ours.len() >= 4, "{argument}: {dump}");
    }
}

#[test]
fn a_fill_of_zero_needs_no_data_file() {
    let sandbox = kernel_of("short");
    sandbox.write(
        "k.sim",
        format!("k.cl k 4 1 1 1 1 1 <size=16 fill=0>\n{OTHER_ARGUMENTS}"),
    );
    sandbox.clpad(0, "import k.sim imported");
    assert_mentions(&sandbox.read("imported/clpad.toml"), &["init = \"zeros\""]);
}

#[test]
fn a_value_wider_than_its_argument_is_refused() {
    let sandbox = kernel_of("short");
    let arguments = "<size=8 fill=0> <size=32 fill=0> <size=4> <size=8 double> 1.5 <null>";
    sandbox.write("k.sim", format!("k.cl k 4 1 1 1 1 1 {arguments}"));
    sandbox.fails(2, "import k.sim imported", &["uchar takes 1 byte, not 8"]);
}

#[test]
fn a_range_that_does_not_fill_its_buffer_is_refused() {
    let sandbox = kernel_of("short");
    sandbox.write(
        "k.sim",
        format!("k.cl k 4 1 1 1 1 1\n<size=8 range=0:1:2>\n{OTHER_ARGUMENTS}"),
    );
    let words = ["k.sim:2:1", "range gives 3 values, and its size needs 4"];
    sandbox.fails(2, "import k.sim imported", &words);
}

#[test]
fn names_that_differ_only_in_case_get_different_files() {
    let sandbox = Sandbox::new();
    sandbox.write("k.cl", "kernel void k(global uchar* a, global uchar* A) {}");
    sandbox.write(
        "k.sim",
        "k.cl k 1 1 1 1 1 1 <size=1 fill=49> <size=1 fill=50>",
    );
    sandbox.clpad(0, "import k.sim imported");
    assert_eq!(sandbox.read("imported/a.bin"), "1");
    assert_eq!(sandbox.read("imported/A-2.bin"), "2");
}
