use crate::sshd::Sshd;
use crate::support::*;
use serde_json::json;

const BOX: &str = "--host box -d box/pocl";
const ENDLESS: &str = "kernel void k(global volatile int* out) { while (!out[0]) {} }";

fn connected() -> (Sandbox, Sshd) {
    let mut sandbox = Sandbox::new();
    let sshd = Sshd::start(&mut sandbox);
    (sandbox, sshd)
}

#[test]
fn a_host_compares_sanitizes_and_shares_a_search() {
    let (mut sandbox, sshd) = connected();
    let devices =
        sandbox.clpad(0, &format!("compare blur --budget 0.1 -d pocl {BOX}"))["devices"].take();
    assert!(
        devices[1]["name"].as_str().unwrap().starts_with("box/") && devices[1]["matches"] == true,
        "{devices}"
    );

    sandbox.write(
        "k.cl",
        "kernel void k(global int* out) {\n out[get_global_id(0) / 2] = get_global_id(0); }",
    );
    let findings = sandbox.clpad(1, &format!("sanitize k.cl --global 16 {BOX}"))["findings"].take();
    assert!(
        findings
            .as_array()
            .unwrap()
            .iter()
            .any(|found| found["kind"] == "race" && found["line"] == 2)
    );

    sandbox.write(
        "k.cl",
        "kernel void k(global int* out) { out[get_global_id(0)] = 1; }",
    );
    // The first host could try every candidate while the second connects.
    sandbox.script(
        "slow",
        "case \"$*\" in *twin*) sleep 4;; esac; exec ssh -F ssh_config \"$@\"",
    );
    sandbox.env.push(("CLPAD_SSH".into(), "./slow".into()));
    let tuned = sandbox.clpad(
        0,
        &format!("tune k.cl --global 2 {BOX} --host twin -d twin/pocl"),
    );
    for host in ["box/", "twin/"] {
        let is_its =
            |trial: &serde_json::Value| trial["device"].as_str().unwrap().starts_with(host);
        assert!(
            tuned["trials"].as_array().unwrap().iter().any(is_its),
            "{tuned}"
        );
    }
    wait_for("the workers to end", || {
        sshd.workers().is_empty().then_some(())
    });
}

#[test]
fn sources_and_data_travel_once_and_a_damaged_copy_is_not_used() {
    const MIB: usize = 1 << 20;
    let (sandbox, sshd) = connected();
    let kernel = |by: u8| {
        format!(
            "#include \"big.h\"\nkernel void k(global uchar* a) {{ a[get_global_id(0)] += {by}; }}"
        )
    };
    sandbox.write("k.cl", kernel(1));
    sandbox.write("big.h", "// filling\n".repeat(MIB / 11));
    sandbox.write("a.bin", vec![1; 3 * MIB]);
    let run = |command: &str| {
        let result = sandbox.clpad(0, &format!("{command} k.cl --arg a=a.bin {BOX}"));
        (
            result["outputs"][0]["mean"].clone(),
            sshd.take_traffic()[0] / MIB,
        )
    };
    assert_eq!(run("run"), (json!(2.0), 4));
    sandbox.write("k.cl", kernel(2));
    sandbox.write("a.bin", vec![1; 3 * MIB]);
    assert_eq!(run("run"), (json!(3.0), 0));
    assert_eq!(run("bench --budget 0.1").1, 0);

    for copy in sandbox
        .path("remote/clpad/received")
        .read_dir()
        .unwrap()
        .flatten()
    {
        std::fs::write(
            copy.path(),
            vec![9; copy.metadata().unwrap().len() as usize],
        )
        .unwrap();
    }
    assert_eq!(run("run"), (json!(3.0), 4));
    sandbox.write("a.bin", vec![5; 3 * MIB]);
    assert_eq!(run("run"), (json!(7.0), 3));
}

#[test]
fn a_hosts_faults_are_told_apart() {
    let (sandbox, sshd) = connected();
    sandbox.fails(
        4,
        &format!("run blur {BOX} --remote-clpad /no/clpad"),
        &["cannot be run on box", "--remote-clpad"],
    );
    sandbox.script("bin/old", "echo clpad worker 0.0.1; cat >/dev/null");
    sandbox.fails(
        4,
        &format!("run blur {BOX} --remote-clpad old"),
        &["box has clpad 0.0.1", "same version"],
    );
    sandbox.fails(
        2,
        "run blur --host=-oProxyCommand=x",
        &["not a host's name"],
    );
    sandbox.write(
        "k.cl",
        "kernel void k(global int* out) { out[1L << 44] = 1; }",
    );
    sandbox.fails(
        4,
        &format!("run k.cl --global 1 {BOX}"),
        &["pass \"k\"", "on box crashed with a segmentation fault"],
    );

    sandbox.write("k.cl", ENDLESS);
    sandbox.fails(
        4,
        &format!("run k.cl --global 1 --timeout 5 {BOX}"),
        &["timed out"],
    );
    for kills_ssh in [true, false] {
        let (clpad, mut errors) = sandbox.start_kernel(&format!("run k.cl --global 1 {BOX}"));
        let workers = sshd.workers();
        assert!(workers.len() >= 2);
        if kills_ssh {
            sandbox.run(
                "pkill",
                &["-9", "-x", "ssh", "-P", &clpad.0.id().to_string()],
            );
            assert!(errors.any(|line| line.contains("the link to box dropped")));
        }
        drop(clpad);
        wait_for("the workers to end", || {
            workers.iter().all(|&pid| is_gone(pid)).then_some(())
        });
    }
}

#[test]
fn both_ends_give_up_on_a_silent_link() {
    let (sandbox, sshd) = connected();
    sandbox.write("k.cl", ENDLESS.replace("while (!out[0]) {}", "out[0]++;"));
    let (_clpad, mut errors) =
        sandbox.start_kernel(&format!("run k.cl --global 1 --frames 99999999999 {BOX}"));
    let workers = sshd.workers();
    assert!(!workers.is_empty());
    sshd.fall_silent();
    assert!(errors.any(|line| line.contains("the link to box dropped: nothing came")));
    wait_for("the workers to end", || {
        workers.iter().all(|&pid| is_gone(pid)).then_some(())
    });
}
