//! `--slurm`, against a real Slurm.

use crate::slurm_cluster::Cluster;
use crate::support::*;
use serde_json::Value;
use std::io::{BufRead, BufReader, Read};
use std::os::unix::process::CommandExt;
use std::process::Stdio;

/// Its kernel crashes where `n` is 2.
fn cluster_with_project() -> Cluster {
    let cluster = Cluster::start();
    let kernel = "kernel void k(global volatile int* out, int n) {
        if (n == 2) out[(long)n << 44] = 1;
        out[get_global_id(0)] = 7;
    }";
    cluster.sandbox.write("k.cl", kernel);
    let project = "program.sources = ['k.cl']
        params.n = { value = 1, min = 1, max = 4 }
        buffers.out.shape = [64]
        passes = [{ kernel = 'k', global = [64] }]
        tune.params = ['n']";
    cluster.sandbox.write("clpad.toml", project);
    cluster
}

/// In a process group of its own, as a terminal starts it.
fn start(cluster: &Cluster, line: &str) -> Running {
    let mut command = cluster.sandbox.program("env");
    command
        .args(["--default-signal=INT", CLPAD])
        .args(shlex::split(line).unwrap());
    Running(
        command
            .stdout(Stdio::null())
            .stderr(Stdio::piped())
            .process_group(0)
            .spawn()
            .unwrap(),
    )
}

fn press_ctrl_c(cluster: &Cluster, clpad: &Running) {
    cluster
        .sandbox
        .run("kill", &["-INT", "--", &format!("-{}", clpad.0.id())]);
}

fn tasks_used(entries: &Value, key: &str) -> Vec<String> {
    let task = |entry: &Value| {
        entry[key]
            .as_str()
            .unwrap()
            .split('/')
            .next()
            .unwrap()
            .to_owned()
    };
    let tasks: std::collections::BTreeSet<String> = elements(entries).iter().map(task).collect();
    tasks.into_iter().collect()
}

#[test]
fn a_search_and_a_sweep_each_take_one_job_and_use_all_its_tasks() {
    let cluster = cluster_with_project();
    let trials = cluster.sandbox.clpad(0, "tune . --slurm '-n 2'")["trials"].take();
    let crashed = elements(&trials)
        .iter()
        .filter(|trial| trial["status"] == "crash");
    assert_eq!(
        Vec::from_iter(crashed.map(|trial| &trial["params"]["n"])),
        [2]
    );
    assert_eq!(elements(&trials).len(), 4);
    assert_eq!(tasks_used(&trials, "device"), ["slurm", "slurm.1"]);
    cluster.wait_until_free();

    let line = "bench . --sweep n=1..4 --budget 0.1 --no-counts --slurm '-n 2' -d slurm/pocl";
    let points = cluster.sandbox.clpad(4, line)["sweep"].take();
    let statuses = elements(&points).iter().map(|point| &point["status"]);
    assert_eq!(Vec::from_iter(statuses), ["ok", "crash", "ok", "ok"]);
    assert_eq!(tasks_used(&points, "measured_on"), ["slurm", "slurm.1"]);
    cluster.wait_until_free();
    assert_eq!(cluster.jobs(), ["COMPLETED", "COMPLETED"]);
}

#[test]
fn inside_an_allocation_no_other_is_taken() {
    let cluster = cluster_with_project();
    let printed = Printed::by(
        cluster
            .sandbox
            .program("salloc")
            .args(["-n2", CLPAD, "run", ".", "--slurm", ""]),
    );
    assert_eq!(printed.code, Some(0), "{printed:?}");
    assert_mentions(&printed.stdout, &["on slurm/", "min 7"]);
    assert_eq!(cluster.jobs().len(), 1);
}

#[test]
fn a_refusal_is_explained_and_options_stay_text() {
    let cluster = cluster_with_project();
    let sandbox = &cluster.sandbox;
    sandbox.fails(
        4,
        "run . --slurm '-p nowhere'",
        &["Slurm refused", "nowhere"],
    );
    sandbox.fails(
        2,
        "run . --slurm '-n1 touch made'",
        &["`touch` is not an option"],
    );
    sandbox.fails(4, "run . --slurm '--exclusive touch'", &["Slurm refused"]);
    sandbox.clpad(0, r#"run . --slurm '-J "$(touch made); x"'"#);
    assert_eq!(
        cluster.ask("squeue -h -t COMPLETING,COMPLETED -o %j"),
        "$(touch made); x"
    );
    assert!(!sandbox.path("made").exists());
    sandbox.fails(
        4,
        "run . --slurm '' --remote-clpad /no/clpad",
        &["`/no/clpad` cannot be run on the node"],
    );
}

#[test]
fn ctrl_c_leaves_the_queue_and_gives_a_job_back() {
    let cluster = cluster_with_project();
    let running = start(&cluster, "run . --watch --slurm -n2");
    wait_for("the first job", || {
        (cluster.jobs() == ["RUNNING"]).then_some(())
    });
    let mut waiting = start(&cluster, "run . --slurm -n1");
    let mut said = BufReader::new(waiting.0.stderr.take().unwrap()).lines();
    assert_mentions(&said.next().unwrap().unwrap(), &["Waiting", "Slurm"]);
    wait_for("the second job", || {
        (cluster.jobs().len() == 2).then_some(())
    });

    press_ctrl_c(&cluster, &waiting);
    wait_for("it to leave", || {
        (cluster.jobs() == ["RUNNING", "CANCELLED"]).then_some(())
    });
    press_ctrl_c(&cluster, &running);
    cluster.wait_until_free();
}

fn stored_trials(sandbox: &Sandbox) -> Vec<Value> {
    let files = sandbox
        .path("state/clpad/tuning")
        .read_dir()
        .into_iter()
        .flatten();
    let texts = files.filter_map(|file| std::fs::read(file.ok()?.path()).ok());
    let searches = texts.filter_map(|text| serde_json::from_slice::<Value>(&text).ok());
    searches
        .flat_map(|search| elements(&search["trials"]).to_vec())
        .collect()
}

/// Ends a search's job with this command, and resumes the search in another.
fn check_search_resumes(ending: &str, words: &str) {
    let cluster = cluster_with_project();
    let sandbox = &cluster.sandbox;
    let endless = sandbox
        .read("clpad.toml")
        .replace("min = 1, max = 4", "min = 3, max = 100000");
    sandbox.write("clpad.toml", endless);
    let mut clpad = start(&cluster, "tune . -j 1 --slurm '-t 5'");
    wait_for("two trials", || {
        (stored_trials(sandbox).len() > 1).then_some(())
    });
    cluster.ask(ending);
    let mut said = String::new();
    clpad
        .0
        .stderr
        .take()
        .unwrap()
        .read_to_string(&mut said)
        .unwrap();
    assert_eq!(clpad.0.wait().unwrap().code(), Some(4), "{said}");
    assert_mentions(&said, &[words, "resumes"]);

    let kept = stored_trials(sandbox);
    assert!(kept.iter().all(|trial| trial["status"] == "ok"), "{kept:?}");
    let resumed = sandbox.clpad(0, "tune . --max-trials 1 --slurm '-t 5'");
    assert_eq!(elements(&resumed["trials"]).len(), kept.len() + 1);
}

#[test]
fn a_search_resumes_after_its_job_is_cancelled() {
    check_search_resumes("scancel 1", "job 1 was cancelled");
}

#[test]
fn a_search_resumes_after_its_time_limit() {
    check_search_resumes(
        "scontrol update JobId=1 EndTime=now+1",
        "job 1 reached its time limit",
    );
}
