//! Devices on another machine, through a real sshd.

use crate::sshd::Sshd;
use crate::support::*;
use serde_json::Value;

const BOX: &str = "--host box -d box/pocl";
const ENDLESS: &str = "kernel void k(global volatile int* out) { while (!out[0]) {} }";
const MIB: usize = 1 << 20;

fn connected() -> (Sandbox, Sshd) {
    let mut sandbox = Sandbox::new();
    let sshd = Sshd::start(&mut sandbox);
    (sandbox, sshd)
}

fn wait_until_no_worker_is_left(sshd: &Sshd) {
    wait_for("the workers to end", || {
        sshd.workers().is_empty().then_some(())
    });
}

fn is_on_host(device_name: &Value, host: &str) -> bool {
    let name = device_name.as_str().unwrap();
    name.starts_with(&format!("{host}/"))
}

#[test]
fn a_remote_command_in_the_users_configuration_is_set_aside() {
    let mut sandbox = Sandbox::new();
    let _sshd = Sshd::start(&mut sandbox);
    sandbox.write(
        "ssh_config",
        sandbox.read("ssh_config") + "RemoteCommand tmux attach\n",
    );
    // This is then clpad's own call of ssh, with the test's configuration.
    sandbox.script("own/ssh", r#"exec /usr/bin/ssh -F ssh_config "$@""#);
    sandbox.set_env("CLPAD_SSH", "");
    sandbox.set_env(
        "PATH",
        &format!("{}:/usr/bin:/bin", sandbox.path("own").display()),
    );
    sandbox.clpad(0, "run vector-add --host box --device box/pocl");
}

#[test]
fn a_remote_device_is_compared_with_a_local_one() {
    let (sandbox, sshd) = connected();
    let result = sandbox.clpad(0, &format!("compare blur --budget 0.1 -d pocl {BOX}"));
    let remote = &result["devices"][1];
    assert!(is_on_host(&remote["name"], "box"), "{remote}");
    assert_eq!(remote["matches"], true, "{remote}");
    wait_until_no_worker_is_left(&sshd);
}

#[test]
fn the_sanitizer_finds_a_race_on_a_host() {
    let (sandbox, sshd) = connected();
    let racing = "kernel void k(global int* out) {
        out[get_global_id(0) / 2] = get_global_id(0);
    }";
    sandbox.write("k.cl", racing);
    let findings = sandbox.clpad(1, &format!("sanitize k.cl --global 16 {BOX}"))["findings"].take();
    let is_the_race = |found: &Value| found["kind"] == "race" && found["line"] == 2;
    assert!(elements(&findings).iter().any(is_the_race), "{findings}");
    wait_until_no_worker_is_left(&sshd);
}

#[test]
fn a_host_that_connects_slowly_still_shares_a_search() {
    let (mut sandbox, sshd) = connected();
    sandbox.write(
        "k.cl",
        "kernel void k(global int* out) { out[get_global_id(0)] = 1; }",
    );
    let slow_for_twin = r#"case "$*" in *twin*) sleep 4;; esac; exec ssh -F ssh_config "$@""#;
    sandbox.script("slow", slow_for_twin);
    sandbox.set_env("CLPAD_SSH", "./slow");
    let line = format!("tune k.cl --global 2 {BOX} --host twin -d twin/pocl");
    let trials = sandbox.clpad(0, &line)["trials"].take();
    for host in ["box", "twin"] {
        let ran_there = |trial: &Value| is_on_host(&trial["device"], host);
        assert!(elements(&trials).iter().any(ran_there), "{host}: {trials}");
    }
    wait_until_no_worker_is_left(&sshd);
}

/// A job with a header of 1 MiB and 3 MiB of data, which the host has run once.
struct SentJob {
    sshd: Sshd,
    sandbox: Sandbox,
}

impl SentJob {
    fn new() -> Self {
        let (sandbox, sshd) = connected();
        let job = Self { sshd, sandbox };
        job.sandbox.write("big.h", "// filling\n".repeat(MIB / 11));
        job.write_kernel_that_adds(1);
        job.fill_data_with(1);
        assert_eq!(job.mean_result(), 2.0);
        assert_eq!(job.take_mib_sent(), 4);
        job
    }

    fn write_kernel_that_adds(&self, amount: u8) {
        let kernel =
            format!("kernel void k(global uchar* a) {{ a[get_global_id(0)] += {amount}; }}");
        self.sandbox
            .write("k.cl", format!("#include \"big.h\"\n{kernel}"));
    }

    fn fill_data_with(&self, byte: u8) {
        self.sandbox.write("a.bin", vec![byte; 3 * MIB]);
    }

    fn clpad(&self, command: &str) -> Value {
        self.sandbox
            .clpad(0, &format!("{command} k.cl --arg a=a.bin {BOX}"))
    }

    fn mean_result(&self) -> Value {
        self.clpad("run")["outputs"][0]["mean"].take()
    }

    fn take_mib_sent(&self) -> usize {
        let [sent_bytes, _] = self.sshd.take_traffic();
        sent_bytes / MIB
    }
}

#[test]
fn only_what_has_changed_travels_again() {
    let job = SentJob::new();
    job.write_kernel_that_adds(2);
    job.fill_data_with(1);
    assert_eq!(job.mean_result(), 3.0);
    assert_eq!(job.take_mib_sent(), 0);

    job.clpad("bench --budget 0.1");
    assert_eq!(job.take_mib_sent(), 0);

    job.fill_data_with(5);
    assert_eq!(job.mean_result(), 7.0);
    assert_eq!(job.take_mib_sent(), 3);
}

#[test]
fn a_damaged_copy_on_the_host_is_not_used() {
    let job = SentJob::new();
    let received = job.sandbox.path("remote/clpad/received");
    for copy in received.read_dir().unwrap().flatten() {
        let size = copy.metadata().unwrap().len() as usize;
        std::fs::write(copy.path(), vec![9; size]).unwrap();
    }
    assert_eq!(job.mean_result(), 2.0);
    assert_eq!(job.take_mib_sent(), 4);
}

#[test]
fn a_host_without_clpad_names_the_flag() {
    let (sandbox, _sshd) = connected();
    let line = format!("run blur {BOX} --remote-clpad /no/clpad");
    sandbox.fails(4, &line, &["cannot be run on box", "--remote-clpad"]);
}

#[test]
fn a_host_with_another_version_is_refused() {
    let (sandbox, _sshd) = connected();
    sandbox.script("bin/old", "echo clpad worker 0.0.1; cat >/dev/null");
    let line = format!("run blur {BOX} --remote-clpad old");
    sandbox.fails(4, &line, &["box has clpad 0.0.1", "same version"]);
}

#[test]
fn an_option_of_ssh_is_not_a_hosts_name() {
    let (sandbox, _sshd) = connected();
    sandbox.fails(
        2,
        "run blur --host=-oProxyCommand=x",
        &["not a host's name"],
    );
}

#[test]
fn a_crash_on_a_host_is_not_a_lost_link() {
    let (sandbox, _sshd) = connected();
    sandbox.write(
        "k.cl",
        "kernel void k(global int* out) { out[1L << 44] = 1; }",
    );
    let words = ["pass \"k\"", "on box crashed with a segmentation fault"];
    sandbox.fails(4, &format!("run k.cl --global 1 {BOX}"), &words);
}

#[test]
fn a_hang_on_a_host_times_out() {
    let (sandbox, _sshd) = connected();
    sandbox.write("k.cl", ENDLESS);
    let line = format!("run k.cl --global 1 --timeout 5 {BOX}");
    sandbox.fails(4, &line, &["timed out"]);
}

#[test]
fn losing_ssh_is_explained_and_ends_the_workers() {
    let (sandbox, sshd) = connected();
    sandbox.write("k.cl", ENDLESS);
    let (clpad, mut errors) = sandbox.start_kernel(&format!("run k.cl --global 1 {BOX}"));
    let workers = sshd.workers();
    assert!(workers.len() >= 2, "{workers:?}");
    let parent = clpad.0.id().to_string();
    sandbox.run("pkill", &["-9", "-x", "ssh", "-P", &parent]);
    assert!(errors.any(|line| line.contains("the link to box dropped")));
    drop(clpad);
    wait_until_gone(&workers);
}

#[test]
fn killing_clpad_ends_the_workers_on_a_host() {
    let (sandbox, sshd) = connected();
    sandbox.write("k.cl", ENDLESS);
    let (clpad, _errors) = sandbox.start_kernel(&format!("run k.cl --global 1 {BOX}"));
    let workers = sshd.workers();
    assert!(workers.len() >= 2, "{workers:?}");
    drop(clpad);
    wait_until_gone(&workers);
}

#[test]
fn both_ends_give_up_on_a_silent_link() {
    let (sandbox, sshd) = connected();
    sandbox.write(
        "k.cl",
        "kernel void k(global volatile int* out) { out[0]++; }",
    );
    let line = format!("run k.cl --global 1 --frames 99999999999 {BOX}");
    let (_clpad, mut errors) = sandbox.start_kernel(&line);
    let workers = sshd.workers();
    assert!(!workers.is_empty());
    sshd.fall_silent();
    assert!(errors.any(|line| line.contains("the link to box dropped: nothing came")));
    wait_until_gone(&workers);
}

#[test]
fn a_remote_device_is_profiled_and_its_code_is_shown() {
    let (sandbox, sshd) = connected();
    let profile = sandbox.clpad(0, &format!("profile vector-add {BOX}"));
    assert!(is_on_host(&profile["device"], "box"));
    assert!(profile["totals"]["flops"].as_u64() > Some(0));
    let code = sandbox.clpad(0, &format!("asm vector-add {BOX}"));
    assert!(is_on_host(&code["target"], "box"));
    assert_mentions(&code["kernels"][0]["instructions"].to_string(), &["addps"]);
    wait_until_no_worker_is_left(&sshd);
}

#[test]
fn a_remote_device_is_swept_and_its_tuned_project_is_exported() {
    let (sandbox, sshd) = connected();
    sandbox.write(
        "k.cl",
        "kernel void k(global int* out, int n) { out[get_global_id(0)] = n * get_local_size(0); }",
    );
    let target = format!("k.cl --global 4 --arg n=1 {BOX}");
    let swept = sandbox.clpad(0, &format!("bench {target} --sweep n=1,2 --budget 0.1"));
    let points = elements(&swept["sweep"]);
    assert!(
        points.len() == 2
            && points
                .iter()
                .all(|point| is_on_host(&point["device"], "box"))
    );

    // Only one local size gives these values.
    sandbox.write("twos.csv", "2\n2\n2\n2\n");
    let target = format!("{target} --expect out=twos.csv");
    sandbox.clpad(0, &format!("tune {target}"));
    sandbox.clpad(0, &format!("export {target} --tuned c --to c"));
    sandbox.run(
        "sh",
        &["-c", "cd c && cc main.c -o main -lOpenCL -lm && ./main"],
    );
    assert_eq!(
        std::fs::read(sandbox.path("c/out.bin")).unwrap(),
        [2, 0, 0, 0].repeat(4)
    );
    wait_until_no_worker_is_left(&sshd);
}
