use crate::support::*;
use std::io::{BufRead, BufReader};
use std::process::Stdio;
use std::time::Duration;

fn kernel(body: &str) -> String {
    format!(
        "kernel void k(global volatile int* out, int n) {{\nint i = get_global_id(0);\n{body}\n}}\n"
    )
}

const RUN: &str = "run k.cl --global 64 --arg n=3";
const ENDLESS: &str = "while (out[0] < n) out[1] = i;";

#[test]
fn a_crash_and_a_hang_name_the_pass_the_parameters_and_a_cause() {
    let sandbox = Sandbox::new();
    sandbox.write("k.cl", kernel("out[(long)n << 44] = 1;"));
    sandbox.fails(
        4,
        RUN,
        &[
            "pass \"k\" with n = 3",
            "segmentation fault",
            "out of bounds",
        ],
    );
    sandbox.write("k.cl", kernel(ENDLESS));
    sandbox.clpad(0, "run k.cl --global 64 --arg n=0");
    sandbox.fails(
        4,
        &format!("{RUN} --timeout 4"),
        &["pass \"k\" with n = 3", "timed out", "never end"],
    );
    sandbox.write("k.cl", kernel("out[i + n] = 1;"));
    sandbox.fails(
        1,
        RUN,
        &["pass \"k\" wrote element 64 of `out`, which has 64"],
    );
    sandbox.fails(
        2,
        "run k.cl --global 60000000000 --arg n=0",
        &["in one piece"],
    );
}

#[test]
fn a_divergent_barrier_and_running_out_of_memory_are_explained() {
    let mut sandbox = Sandbox::new();
    sandbox.write(
        "k.cl",
        kernel("for (int j = 0; j < i % n; j++) { out[i] += j; barrier(CLK_GLOBAL_MEM_FENCE); }"),
    );
    // The time limit below is not meant for the build.
    sandbox.clpad(0, "run k.cl --global 64 --arg n=1 --local 8");
    sandbox.fails(
        4,
        &format!("{RUN} --local 8 --timeout 6"),
        &["pass \"k\" with n = 3", "barrier"],
    );
    // Each buffer is within the device's limits, and PoCL aborts when it cannot have one.
    sandbox.write("k.cl", kernel("out[i] = n;"));
    sandbox.shell = Some("ulimit -v 2000000".into());
    sandbox
        .env
        .push(("POCL_MAX_PTHREAD_COUNT".into(), "2".into()));
    let words = [
        "for pass \"k\" with n = 3",
        "aborted by the driver",
        "does not fit in the memory",
    ];
    sandbox.fails(4, &format!("{RUN} --arg out=zeros:500000000"), &words);
}

#[test]
fn a_worker_that_is_killed_or_aborts_is_explained() {
    let sandbox = Sandbox::new();
    sandbox.write("k.cl", kernel(ENDLESS));
    for (signal, words) in [("-KILL", "was killed"), ("-ABRT", "aborted by the driver")] {
        let (clpad, mut errors) = sandbox.start_kernel(RUN);
        let worker = children(clpad.0.id())[0];
        // LLVM, inside the driver, catches the first SIGABRT, which abort() then raises again.
        wait_for("the worker to end", || {
            sandbox
                .program("kill")
                .args([signal, &worker.to_string()])
                .output()
                .unwrap();
            is_gone(worker).then_some(())
        });
        assert!(
            errors.any(|line| line.contains("pass \"k\" with n = 3") && line.contains(words)),
            "{signal}"
        );
    }
}

#[test]
fn no_worker_or_temporary_file_outlives_ctrl_c_or_a_kill() {
    let mut sandbox = Sandbox::new();
    sandbox.write(
        "k.cl",
        kernel("if (frame) while (out[0] < n) out[1] = i;").replace("int n", "int n, int frame"),
    );
    std::fs::create_dir(sandbox.path("tmp")).unwrap();
    sandbox.env.push((
        "TMPDIR".into(),
        sandbox.path("tmp").to_str().unwrap().into(),
    ));
    // A terminal sends Ctrl-C to the whole group.
    for (signal, whom) in [("-INT", "-"), ("-INT", ""), ("-KILL", "")] {
        let (clpad, _errors) = sandbox.start_kernel(&format!(
            "{RUN} --frames 2 --timeout 1000 --save out=tmp/{{frame}}.npy"
        ));
        wait_for("the first frame", || {
            std::fs::remove_file(sandbox.path("tmp/0.npy")).ok()
        });
        let processes = [clpad.0.id(), children(clpad.0.id())[0]];
        sandbox.run("kill", &[signal, "--", &format!("{whom}{}", clpad.0.id())]);
        wait_for("both to end", || {
            processes.into_iter().all(is_gone).then_some(())
        });
        assert_eq!(
            sandbox.path("tmp").read_dir().unwrap().count(),
            0,
            "{signal}"
        );
    }
}

#[test]
fn time_spent_suspended_does_not_count_as_a_hang() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "k.cl",
        kernel("for (int j = 0; j < 1000000; j++) out[i] += n;"),
    );
    // The time limit below is not meant for the build.
    sandbox.clpad(0, RUN);
    let (mut clpad, _errors) =
        sandbox.start_kernel(&format!("{RUN} --frames 99999999 --timeout 6"));
    for (signal, seconds) in [("-STOP", 7), ("-CONT", 1)] {
        sandbox.run("kill", &[signal, "--", &format!("-{}", clpad.0.id())]);
        std::thread::sleep(Duration::from_secs(seconds));
    }
    assert_eq!(clpad.0.try_wait().unwrap(), None);
}

#[test]
fn watch_follows_headers_and_data_and_survives_crashes() {
    watch(&Sandbox::new());
}

#[test]
fn watch_can_poll() {
    let mut sandbox = Sandbox::new();
    sandbox.env.push(("CLPAD_POLL".into(), "1".into()));
    watch(&sandbox);
}

fn watch(sandbox: &Sandbox) {
    sandbox.write(
        "k.cl",
        "#include \"lib/f.h\"\nkernel void k(global const int* a, global int* out) { F; }",
    );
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
        output.lines().map_while(Result::ok).try_for_each(|line| {
            send.send(serde_json::from_str::<serde_json::Value>(&line).unwrap())
        })
    });
    let expect = |pointer: &str, want: serde_json::Value| {
        while lines
            .recv_timeout(Duration::from_secs(90))
            .expect(pointer)
            .pointer(pointer)
            != Some(&want)
        {}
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

    // A worker that died while idle is no fault of the next edit.
    while lines.recv_timeout(Duration::from_secs(2)).is_ok() {}
    let worker = children(clpad.0.id())[0];
    sandbox.run("kill", &["-9", &worker.to_string()]);
    wait_for("the worker to end", || is_gone(worker).then_some(()));
    sandbox.write("new", "30");
    std::fs::rename(sandbox.path("new"), sandbox.path("a.csv")).unwrap();
    let results = std::iter::repeat_with(|| lines.recv_timeout(Duration::from_secs(90)).unwrap());
    for result in results.take_while(|result| result["outputs"][0]["max"] != 32) {
        assert!(
            result["outputs"][0]["max"] == 22 || result["error"]["kind"] == "cancelled",
            "{result}"
        );
    }
}

#[test]
fn a_full_disk_and_a_read_only_folder_leave_the_old_file_whole() {
    let sandbox = Sandbox::new();
    sandbox.write("k.cl", kernel("out[i] = i;"));
    let script = r#"mkdir disk && mount -t tmpfs -o size=64k none disk && echo old > disk/a.npy
        "$0" run k.cl --global 100000 --arg n=0 --save out=disk/a.npy; echo $? $(ls -A disk) $(cat disk/a.npy)
        mount -o remount,ro disk
        "$0" run k.cl --global 4 --arg n=0 --save out=disk/a.npy; echo $? $(ls -A disk) $(cat disk/a.npy)"#;
    let output = sandbox
        .program("unshare")
        .args(["--map-root-user", "--mount", "sh", "-c", script, CLPAD])
        .output();
    let [out, errors] = output
        .map(|all| [all.stdout, all.stderr])
        .unwrap()
        .map(|text| String::from_utf8(text).unwrap());
    assert_eq!(out, "2 a.npy old\n2 a.npy old\n", "{errors}");
    assert!(
        errors.contains("free some space") && errors.contains("Read-only file system"),
        "{errors}"
    );
}
