//! Flags and the files that they name mean what they say, and cost no data.

use crate::support::*;

const TWO: &str = "kernel void k(global const int* a, global int* b, global int* c) { *b = *a + 1; *c = *a + 2; }";

#[test]
fn saves_do_not_destroy_each_other_or_what_was_not_loaded() {
    let sandbox = Sandbox::new();
    let python = |code: &str| {
        sandbox.run(
            "/usr/bin/python3",
            &["-c", &format!("import numpy as np; {code}")],
        )
    };
    sandbox.write("k.cl", TWO);
    python("np.savez_compressed('d.npz', a=np.int32([5]), b=[0], labels=['x', 'y'])");
    sandbox.clpad(0, "run k.cl --arg a=d.npz:a --save b=d.npz --save c=d.npz");
    python(
        "d = np.load('d.npz'); assert {n: list(d[n]) for n in d} == dict(a=[5], b=[6], c=[7], labels=['x', 'y'])",
    );
    python("np.savez('state.npz', a=np.int32([0]))");
    for step in 1..=3 {
        assert_eq!(
            sandbox.clpad(0, "run k.cl --arg a=state.npz --save b=state.npz")["outputs"][0]["max"],
            step
        );
    }
    sandbox.clpad(
        0,
        "run k.cl --arg a=state.npz --save a=state.npz --save c=state.npz",
    );
    python("d = np.load('state.npz'); assert {n: list(d[n]) for n in d} == dict(a=[3], c=[5])");
    sandbox.write("cut.npz", "PK");
    sandbox.fails(
        2,
        "run k.cl --arg a=range:1 --save b=cut.npz",
        &["may hold other arrays"],
    );
    sandbox.fails(
        2,
        "run k.cl --arg a=range:1 --save b=o.npy --save c=./o.npy",
        &["`b` and `c` would both"],
    );
    for line in [
        "tune k.cl --csv k.cl",
        "compare k.cl --budget 0.1 --html k.cl",
    ] {
        sandbox.fails(
            2,
            &format!("{line} --arg a=range:1"),
            &["the project reads k.cl"],
        );
    }
    assert_eq!(sandbox.read("k.cl"), TWO);
}

#[test]
fn a_define_does_not_override_a_reference_or_a_candidate() {
    let sandbox = Sandbox::new();
    sandbox.write("k.cl", "kernel void k(global int* b) { *b = V == 4; }");
    let project = "program.sources = 'k.cl'
        params.V = { value = 1, choices = [1, 4], define = true }
        buffers.b.shape = [1]
        passes = [{ kernel = 'k', global = [1] }]
        checks = [{ output = 'b', reference = { V = 1 } }]
        tune.params = ['V']";
    sandbox.write("clpad.toml", project);
    assert!(
        sandbox.clpad(1, "run . -D V=4")["warnings"]
            .to_string()
            .contains("--set V")
    );
    let trials = sandbox.clpad(0, "tune . -D V=1")["trials"].take();
    assert!(
        trials
            .as_array()
            .unwrap()
            .iter()
            .any(|trial| trial["status"] == "wrong"),
        "{trials}"
    );
    // A parameter that is no define has nothing to do with a macro of its name.
    sandbox.write("clpad.toml", project.replace(", define = true", ""));
    sandbox.clpad(0, "run . -D V=4");
    sandbox.clpad(0, "tune . -D V=4");
}

#[test]
fn names_of_built_ins_and_the_largest_numbers_reach_a_kernel() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "k.cl",
        "kernel void step(global ulong* min, ulong length) { *min = length; }",
    );
    for (device, name) in [
        ("pocl", "length"),
        ("oclgrind", "length"),
        ("pocl", "_cl_length"),
    ] {
        let line = format!(
            "run k.cl -d {device} --kernel step --global 1 --arg {name}=0x9E3779B97F4A7C15"
        );
        let output = sandbox.clpad(0, &line)["outputs"][0].take();
        assert!(
            output["name"] == "min" && output["max"] == 0x9E37_79B9_7F4A_7C15_u64,
            "{output}"
        );
    }
    sandbox.fails(
        2,
        "run k.cl --global 1 --arg length=0x9E3779B97F4A7C15+1",
        &["only stand alone"],
    );
}

#[test]
fn a_loop_that_runs_out_of_rounds_and_a_baseline_of_another_size_are_pointed_out() {
    let sandbox = Sandbox::new();
    sandbox.write("k.cl", "kernel void k(global int* b) { *b += 1; }");
    let project = "program.sources = 'k.cl'
        params = { n = 3 }
        buffers.b.shape = [1]
        passes = [{ kernel = 'k', global = [1], repeat = 'n', until = 'b[0] == 3' }]";
    sandbox.write("clpad.toml", project);
    assert_eq!(sandbox.clpad(0, "run .")["warnings"].to_string(), "[]");
    assert!(
        sandbox.clpad(0, "run . --set n=2")["warnings"]
            .to_string()
            .contains("ran out of rounds")
    );

    sandbox.write(
        "old.json",
        sandbox.clpad(0, "bench . --budget 0.1").to_string(),
    );
    let against = "bench . --budget 0.1 --max-regression 1e15 --baseline old.json";
    let notes =
        sandbox.clpad(0, &format!("{against} --arg b=zeros:9 --global 2"))["baseline"]["notes"]
            .to_string();
    assert!(notes.contains("b = int[1], k.global = 1"), "{notes}");
    sandbox.write(
        "old.json",
        sandbox.clpad(2, "bench . --set n=-1").to_string(),
    );
    sandbox.fails(2, against, &["a run that failed"]);
}

#[test]
fn a_picture_is_loaded_whole_and_unchanged_or_something_is_said() {
    let sandbox = Sandbox::new();
    let script = "import numpy as np; from PIL import Image
page = lambda rows, kind: Image.fromarray(np.array(rows, kind))
page([[1, 2, 300]], 'f4').save('float.tif'); page([[-5, 70000]], 'i4').save('int.tif'); page([[200]], 'u1').save('byte.png')
page([[1]], 'u1').save('stack.tif', save_all=True, append_images=[page([[2]], 'u1'), page([[3, 4]], 'u1')])
page([[[1, 2, 3]]], 'u1').save('colour.tif', save_all=True, append_images=[page([[[4, 5, 6]]], 'u1')])
page([[7]], 'u1').save('dark.png'); page([[7]], 'u2').save('deep.png')
page([[1, 2]], 'u1').save('turned.tif', tiffinfo={274: 6})";
    sandbox.run("/usr/bin/python3", &["-c", script]);
    let photo = std::fs::read(repository("assets/coffee.jpg")).unwrap();
    sandbox.write("cut.jpg", &photo[..photo.len() / 2]);
    sandbox.write("trailed.jpg", [&photo[..], b"\xff\xda more"].concat());
    sandbox.write("k.cl", "kernel void k(global T* a) {}");
    let run = |elem: &str, file: &str| format!("run k.cl -D T={elem} --arg a={file}");
    assert_eq!(
        sandbox.clpad(0, &run("int", "float.tif"))["outputs"][0]["max"],
        300
    );
    for (file, is_noted) in [("trailed.jpg", false), ("cut.jpg", true)] {
        assert_eq!(
            sandbox.clpad(0, &run("uchar4", file))["warnings"]
                .to_string()
                .contains("cut short"),
            is_noted
        );
    }
    for (elem, file, opaque) in [
        ("char4", "dark.png", 127),
        ("char4", "deep.png", 127),
        ("short4", "deep.png", 32767),
    ] {
        let result = sandbox.clpad(0, &run(elem, file));
        assert_eq!(
            [&result["outputs"][0]["min"], &result["outputs"][0]["max"]],
            [7, opaque]
        );
        assert!(!result["warnings"].to_string().contains("8 bits"));
    }
    for (elem, file, words) in [("short", "int.tif", "70000"), ("char", "byte.png", "200")] {
        sandbox.fails(2, &run(elem, file), &[words]);
    }
    for (file, words) in [
        ("float", "1 is 255"),
        ("stack", "page 3"),
        ("colour", "first page"),
        ("turned", "orientation"),
    ] {
        let notes = sandbox.clpad(0, &run("uchar", &format!("{file}.tif")))["warnings"].to_string();
        assert!(notes.contains(words), "{notes}");
    }
}
