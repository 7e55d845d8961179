use crate::support::*;
use std::io::{BufRead, BufReader};
use std::process::Stdio;
use std::time::Duration;

fn kernel(body: &str) -> String {
    format!("kernel void k(global volatile int* out, int n) {{\nint i = get_global_id(0);\n{body}\n}}\n")
}

const RUN: &str = "run k.cl --global 64 --arg n=3";
const ENDLESS: &str = "while (out[0] < n) out[1] = i;";

#[test]
fn a_crash_and_a_hang_name_the_pass_the_parameters_and_a_cause() {
    let sandbox = Sandbox::new();
    sandbox.write("k.cl", kernel("out[(long)n << 44] = 1;"));
    sandbox.fails(4, RUN, &["pass \"k\" with n = 3", "segmentation fault", "out of bounds"]);
    sandbox.write("k.cl", kernel(ENDLESS));
    sandbox.clpad(0, "run k.cl --global 64 --arg n=0");
    sandbox.fails(4, &format!("{RUN} --timeout 4"), &["pass \"k\" with n = 3", "timed out", "never end"]);
    sandbox.write("k.cl", kernel("out[i + n] = 1;"));
    sandbox.fails(1, RUN, &["pass \"k\" wrote element 64 of `out`, which has 64"]);
    sandbox.fails(2, "run k.cl --global 60000000000 --arg n=0", &["in one piece"]);
}

#[test]
fn no_worker_outlives_a_killed_clpad_and_a_killed_worker_is_explained() {
    let sandbox = Sandbox::new();
    sandbox.write("k.cl", kernel(ENDLESS));
    for kills_worker in [false, true] {
        let mut clpad = Running(sandbox.program(CLPAD).args(RUN.split(' ')).stderr(Stdio::piped()).spawn().unwrap());
        let mut errors = BufReader::new(clpad.0.stderr.take().unwrap()).lines().map(Result::unwrap);
        assert!(errors.next().unwrap().contains("guessed"));
        let worker = children(clpad.0.id())[0];
        std::thread::sleep(Duration::from_secs(1));
        if kills_worker {
            sandbox.program("kill").args(["-9", &worker.to_string()]).status().unwrap();
            assert!(errors.any(|line| line.contains("was killed")));
        }
        drop(clpad);
        wait_for("the worker to end", || is_gone(worker).then_some(()));
    }
}

#[test]
fn watch_follows_headers_and_data_and_survives_crashes() {
    let sandbox = Sandbox::new();
    sandbox.write("k.cl", "#include \"lib/f.h\"\nkernel void k(global const int* a, global int* out) { F; }");
    sandbox.write("lib/f.h", "#define F *out = *a + 1");
    sandbox.write("a.csv", "10");
    let mut clpad = Running(
        sandbox
            .program(CLPAD)
            .args("run k.cl --arg a=a.csv --watch --json --save out=out.csv".split(' '))
            .stdout(Stdio::piped())
            .spawn()
            .unwrap(),
    );
    let (send, lines) = std::sync::mpsc::channel();
    let output = BufReader::new(clpad.0.stdout.take().unwrap());
    std::thread::spawn(move || {
        output
            .lines()
            .map_while(Result::ok)
            .try_for_each(|line| send.send(serde_json::from_str::<serde_json::Value>(&line).unwrap()))
    });
    let expect = |pointer: &str, want: serde_json::Value| {
        while lines.recv_timeout(Duration::from_secs(90)).expect(pointer).pointer(pointer) != Some(&want) {}
    };
    expect("/outputs/0/max", 11.into());
    sandbox.write("lib/f.h", "#define F out[(long)*a << 42] = 1");
    expect("/error/kind", "crash".into());
    sandbox.write("lib/f.h", "#define F oops");
    expect("/error/kind", "build".into());
    sandbox.write("new", "#define F *out = *a + 2");
    std::fs::rename(sandbox.path("new"), sandbox.path("lib/f.h")).unwrap();
    expect("/outputs/0/max", 12.into());
    sandbox.write("a.csv", "20");
    expect("/outputs/0/max", 22.into());
}

#[test]
fn input_past_a_limit_is_refused() {
    let sandbox = Sandbox::new();
    sandbox.write("big.cl", vec![b' '; 17 << 20]);
    sandbox.fails(2, "inspect big.cl", &["limit of 16 MiB"]);
    (0..70).for_each(|at| sandbox.write(&format!("{at}.cl"), format!("#include \"{}.cl\"", at + 1)));
    sandbox.fails(2, "inspect 0.cl", &["64 nested includes"]);
    let loops: String = (1..20).map(|depth| format!("[[{}]]\n", vec!["passes"; depth].join("."))).collect();
    sandbox.write("deep.toml", format!("program.sources = \"0.cl\"\n{loops}"));
    sandbox.fails(2, "run deep.toml", &["limit of 16"]);
    sandbox.write("k.cl", kernel("for (int j = 0; j < 4000; j++) printf(\"%d some words to fill the line\\n\", j);"));
    let printed = sandbox.clpad(0, &format!("{RUN} --local 1"))["printed"].as_str().unwrap().to_owned();
    assert!(printed.len() < (1 << 20) + 100 && printed.ends_with("limit of 1 MiB]\n"));
}
