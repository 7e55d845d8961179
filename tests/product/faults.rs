//! Crashes, hangs, signals and full disks are explained, and leave nothing behind.

use crate::support::*;
use std::time::Duration;

const RUN: &str = "run k.cl --global 64 --arg n=3";
const PASS_AND_PARAMETERS: &str = "pass \"k\" with n = 3";
/// Ends only if `n` is 0.
const ENDLESS: &str = "while (out[0] < n) out[1] = i;";

/// A sandbox whose `k.cl` has a kernel with this body.
fn kernel(body: &str) -> Sandbox {
    let source = format!(
        "kernel void k(global volatile int* out, int n) {{
            int i = get_global_id(0);
            {body}
        }}"
    );
    let sandbox = Sandbox::new();
    sandbox.write("k.cl", source);
    sandbox
}

/// Fills the driver's cache, so that a short time limit is not spent on the build.
fn build_beforehand(sandbox: &Sandbox, flags: &str) {
    sandbox.clpad(0, &format!("run k.cl --global 64 {flags}"));
}

#[test]
fn a_crash_names_the_pass_the_parameters_and_a_cause() {
    let words = [PASS_AND_PARAMETERS, "segmentation fault", "out of bounds"];
    kernel("out[(long)n << 44] = 1;").fails(4, RUN, &words);
}

#[test]
fn a_hang_names_the_pass_the_parameters_and_a_cause() {
    let sandbox = kernel(ENDLESS);
    build_beforehand(&sandbox, "--arg n=0");
    let words = [PASS_AND_PARAMETERS, "timed out", "never end"];
    sandbox.fails(4, &format!("{RUN} --timeout 4"), &words);
}

#[test]
fn an_overrun_names_the_element() {
    let words = ["pass \"k\" wrote element 64 of `out`, which has 64"];
    kernel("out[i + n] = 1;").fails(1, RUN, &words);
}

#[test]
fn a_buffer_past_the_devices_limit_is_refused() {
    let line = "run k.cl --global 60000000000 --arg n=0";
    kernel("out[i + n] = 1;").fails(2, line, &["in one piece"]);
}

#[test]
fn a_divergent_barrier_is_explained() {
    let sandbox =
        kernel("for (int j = 0; j < i % n; j++) { out[i] += j; barrier(CLK_GLOBAL_MEM_FENCE); }");
    build_beforehand(&sandbox, "--arg n=1 --local 8");
    let line = format!("{RUN} --local 8 --timeout 6");
    sandbox.fails(4, &line, &[PASS_AND_PARAMETERS, "barrier"]);
}

#[test]
fn running_out_of_memory_is_explained() {
    // The buffer is within the device's limits, and PoCL aborts when it cannot have it.
    let mut sandbox = kernel("out[i] = n;");
    sandbox.shell = Some("ulimit -v 2000000".into());
    sandbox.set_env("POCL_MAX_PTHREAD_COUNT", "2");
    let words = [
        "for pass \"k\" with n = 3",
        "aborted by the driver",
        "does not fit in the memory",
    ];
    sandbox.fails(4, &format!("{RUN} --arg out=zeros:500000000"), &words);
}

#[track_caller]
fn assert_signal_is_explained(signal: &str, words: &str) {
    let sandbox = kernel(ENDLESS);
    let (clpad, errors) = sandbox.start_kernel(RUN);
    let worker = children(clpad.0.id())[0];
    // LLVM, inside the driver, catches the first SIGABRT, so the signal is repeated.
    wait_for("the worker to end", || {
        Printed::by(sandbox.program("kill").args([signal, &worker.to_string()]));
        is_gone(worker).then_some(())
    });
    let errors: Vec<String> = errors.collect();
    let explains = |line: &String| line.contains(PASS_AND_PARAMETERS) && line.contains(words);
    assert!(errors.iter().any(explains), "{errors:#?}");
}

#[test]
fn a_worker_that_is_killed_is_explained() {
    assert_signal_is_explained("-KILL", "was killed");
}

#[test]
fn a_worker_that_aborts_is_explained() {
    assert_signal_is_explained("-ABRT", "aborted by the driver");
}

enum Recipient {
    Process,
    /// As with Ctrl-C in a terminal.
    ProcessGroup,
}

fn send_signal(sandbox: &Sandbox, signal: &str, recipient: Recipient, clpad: &Running) {
    let pid = clpad.0.id();
    let target = match recipient {
        Recipient::Process => format!("{pid}"),
        Recipient::ProcessGroup => format!("-{pid}"),
    };
    sandbox.run("kill", &[signal, "--", &target]);
}

#[track_caller]
fn assert_no_worker_or_temporary_file_outlives(signal: &str, recipient: Recipient) {
    let hangs_in_second_frame = "kernel void k(global volatile int* out, int n, int frame) {
        if (frame) while (out[0] < n) out[1] = get_global_id(0);
    }";
    let mut sandbox = Sandbox::new();
    sandbox.write("k.cl", hangs_in_second_frame);
    std::fs::create_dir(sandbox.path("tmp")).unwrap();
    sandbox.set_env_to_path("TMPDIR", "tmp");
    let line = format!("{RUN} --frames 2 --timeout 1000 --save out=tmp/{{frame}}.npy");
    let (clpad, _errors) = sandbox.start_kernel(&line);
    wait_for("the first frame", || {
        std::fs::remove_file(sandbox.path("tmp/0.npy")).ok()
    });

    let worker = children(clpad.0.id())[0];
    send_signal(&sandbox, signal, recipient, &clpad);
    wait_until_gone(&[clpad.0.id(), worker]);
    let left: Vec<_> = sandbox.path("tmp").read_dir().unwrap().collect();
    assert!(left.is_empty(), "{left:?}");
}

#[test]
fn nothing_outlives_ctrl_c() {
    assert_no_worker_or_temporary_file_outlives("-INT", Recipient::ProcessGroup);
}

#[test]
fn nothing_outlives_an_interrupt_of_clpad_alone() {
    assert_no_worker_or_temporary_file_outlives("-INT", Recipient::Process);
}

#[test]
fn nothing_outlives_a_kill() {
    assert_no_worker_or_temporary_file_outlives("-KILL", Recipient::Process);
}

#[test]
fn time_spent_suspended_does_not_count_as_a_hang() {
    let sandbox = kernel("for (int j = 0; j < 1000000; j++) out[i] += n;");
    build_beforehand(&sandbox, "--arg n=3");
    let line = format!("{RUN} --frames 99999999 --timeout 6");
    let (mut clpad, _errors) = sandbox.start_kernel(&line);
    send_signal(&sandbox, "-STOP", Recipient::ProcessGroup, &clpad);
    std::thread::sleep(Duration::from_secs(7));
    send_signal(&sandbox, "-CONT", Recipient::ProcessGroup, &clpad);
    std::thread::sleep(Duration::from_secs(1));
    assert_eq!(clpad.0.try_wait().unwrap(), None);
}

/// Saves over a file on a disk of 64 KiB, which must fail and keep that file. Gives the error.
#[track_caller]
fn failed_save(mount_option: &str, elements: usize) -> String {
    let script = format!(
        r#"mkdir disk && mount -t tmpfs -o size=64k none disk && echo old > disk/a.npy
        mount -o remount,{mount_option} disk
        "$0" run k.cl --global {elements} --arg n=0 --save out=disk/a.npy
        echo "exit code $?, files $(ls -A disk), contents $(cat disk/a.npy)""#
    );
    let printed = kernel("out[i] = i;").with_own_mounts(&script);
    let expected = "exit code 2, files a.npy, contents old\n";
    assert_eq!(printed.stdout, expected, "{}", printed.stderr);
    printed.stderr
}

#[test]
fn a_full_disk_leaves_the_old_file_whole() {
    assert_mentions(&failed_save("rw", 100_000), &["free some space"]);
}

#[test]
fn a_read_only_folder_leaves_the_old_file_whole() {
    assert_mentions(&failed_save("ro", 4), &["Read-only file system"]);
}
