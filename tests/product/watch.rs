//! `clpad run --watch`, with the system's notifications and with polling.

use crate::support::*;
use serde_json::Value;
use std::io::{BufRead, BufReader};
use std::process::Stdio;
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

/// A running `--watch` on a kernel whose body is in a header, and whose input is a table.
struct Watching {
    clpad: Running,
    results: Receiver<Value>,
    sandbox: Sandbox,
}

impl Watching {
    /// Waits for the first result, which is 11.
    fn start(sandbox: Sandbox) -> Self {
        Self::saving(sandbox, "out.csv")
    }

    fn saving(sandbox: Sandbox, output: &str) -> Self {
        let kernel = "#include <f.h>\nkernel void k(global const int* a, global int* out) { F; }";
        sandbox.write("k.cl", kernel);
        sandbox.write("lib/f.h", "#define F *out = *a + 1");
        sandbox.write("a.csv", "10");
        let mut command = sandbox.program(CLPAD);
        command.args("run k.cl --arg a=a.csv -I extra -I lib --watch --json --save".split(' '));
        command.arg(format!("out={output}"));
        let mut clpad = Running(command.stdout(Stdio::piped()).spawn().unwrap());

        let (sender, results) = channel();
        let output = BufReader::new(clpad.0.stdout.take().unwrap());
        std::thread::spawn(move || {
            let mut lines = output.lines().map_while(Result::ok);
            lines.try_for_each(|line| sender.send(serde_json::from_str(&line).unwrap()))
        });
        let watching = Self {
            clpad,
            results,
            sandbox,
        };
        watching.wait_for_output(11);
        watching
    }

    fn polling() -> Self {
        let mut sandbox = Sandbox::new();
        sandbox.set_env("CLPAD_POLL", "1");
        Self::start(sandbox)
    }

    #[track_caller]
    fn next_result(&self) -> Value {
        let result = self.results.recv_timeout(Duration::from_secs(90));
        result.expect("--watch prints another result")
    }

    #[track_caller]
    fn wait_for_output(&self, value: i32) {
        while self.next_result()["outputs"][0]["max"] != value {}
    }

    #[track_caller]
    fn wait_for_error(&self, kind: &str) {
        while self.next_result()["error"]["kind"] != kind {}
    }

    fn wait_until_idle(&self) {
        while self.results.recv_timeout(Duration::from_secs(2)).is_ok() {}
    }

    #[track_caller]
    fn assert_stays_idle(&self) {
        let result = self.results.recv_timeout(Duration::from_secs(3));
        assert!(result.is_err(), "it ran again: {result:?}");
    }

    /// Saves as most editors do.
    fn save_by_renaming(&self, file: &str, text: &str) {
        self.sandbox.write("new", text);
        std::fs::rename(self.sandbox.path("new"), self.sandbox.path(file)).unwrap();
    }
}

fn check_follows_edits_through_failures(watching: Watching) {
    let sandbox = &watching.sandbox;
    sandbox.write("lib/f.h", "#define F out[(long)*a << 42] = 1");
    watching.wait_for_error("crash");
    sandbox.write("lib/f.h", "#define F oops");
    watching.wait_for_error("build");
    watching.save_by_renaming("lib/f.h", "#define F *out = *a + 2");
    watching.wait_for_output(12);
    sandbox.write("a.csv", "20");
    watching.wait_for_output(22);
}

fn check_replaces_an_idle_worker_quietly(watching: Watching) {
    watching.wait_until_idle();
    let worker = children(watching.clpad.0.id())[0];
    watching.sandbox.run("kill", &["-9", &worker.to_string()]);
    wait_until_gone(&[worker]);
    watching.save_by_renaming("a.csv", "30");
    loop {
        let result = watching.next_result();
        let output = &result["outputs"][0]["max"];
        if output == 31 {
            break;
        }
        assert!(
            output == 11 || result["error"]["kind"] == "cancelled",
            "{result}"
        );
    }
}

#[test]
fn follows_headers_and_data_and_survives_crashes() {
    check_follows_edits_through_failures(Watching::start(Sandbox::new()));
}

#[test]
fn polling_follows_headers_and_data_and_survives_crashes() {
    check_follows_edits_through_failures(Watching::polling());
}

#[test]
fn a_worker_that_died_while_idle_is_no_fault_of_the_next_edit() {
    check_replaces_an_idle_worker_quietly(Watching::start(Sandbox::new()));
}

#[test]
fn polling_does_not_blame_the_next_edit_for_a_dead_worker_either() {
    check_replaces_an_idle_worker_quietly(Watching::polling());
}

#[test]
fn a_save_in_place_starts_no_run_but_an_edit_of_that_file_does() {
    let watching = Watching::saving(Sandbox::new(), "a.csv");
    watching.assert_stays_idle();
    assert_eq!(watching.sandbox.read("a.csv"), "11\n");
    watching.save_by_renaming("a.csv", "20");
    watching.wait_for_output(21);
    watching.assert_stays_idle();
}

#[test]
fn a_save_into_a_folder_that_is_searched_for_headers_starts_no_run() {
    let watching = Watching::saving(Sandbox::new(), "extra/{frame}.csv");
    watching.assert_stays_idle();
    watching.sandbox.write("extra/f.h", "#define F *out = 5");
    watching.wait_for_output(5);
}

#[test]
fn ends_when_its_reader_has_gone() {
    let sandbox = Sandbox::new();
    sandbox.write("k.cl", "kernel void k(global int* out) {}");
    let mut command = sandbox.program(CLPAD);
    command.args("run k.cl --global 1 --watch --json".split(' '));
    let mut clpad = Running(command.stdout(Stdio::piped()).spawn().unwrap());
    let first = BufReader::new(clpad.0.stdout.take().unwrap())
        .lines()
        .next();
    assert_mentions(&first.unwrap().unwrap(), &["outputs"]);
    let status = wait_for("--watch to end", || clpad.0.try_wait().unwrap());
    assert!(status.success());
}
