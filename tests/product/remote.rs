use crate::support::*;

#[test]
fn a_host_works_through_a_real_sshd_and_its_faults_are_explained() {
    let mut sandbox = Sandbox::new();
    for key in ["host", "user"] {
        assert!(
            sandbox
                .program("ssh-keygen")
                .args(["-q", "-t", "ed25519", "-N", "", "-f", key])
                .status()
                .unwrap()
                .success()
        );
    }
    let (here, port) = (
        sandbox.path("").display().to_string(),
        std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port(),
    );
    sandbox.write("sshd_config", format!("ListenAddress 127.0.0.1:{port}\nHostKey \"{here}host\"\nAuthorizedKeysFile \"{here}user.pub\"\nStrictModes no\nPidFile none\nMaxStartups 100\n"));
    sandbox.write("ssh_config", format!("Host box\nHostName 127.0.0.1\nPort {port}\nIdentityFile \"{here}user\"\nUserKnownHostsFile /dev/null\nStrictHostKeyChecking no\nBatchMode yes\nLogLevel error\n"));
    // As root, sshd wants this folder; for another user it does not.
    let _ = std::fs::create_dir_all("/run/sshd");
    let sshd =
        Running(sandbox.program("/usr/sbin/sshd").args(["-D", "-f"]).arg(sandbox.path("sshd_config")).spawn().unwrap());
    wait_for("sshd", || std::net::TcpStream::connect(("127.0.0.1", port)).ok());
    sandbox.env.push(("CLPAD_SSH".into(), "ssh -F ssh_config".into()));
    let script = |name: &str, text: &str| {
        sandbox.write(name, format!("#!/bin/sh\n{text}\n"));
        sandbox.program("chmod").args(["+x", name]).status().unwrap();
        format!("--host box --remote-clpad '{here}{name}' -d box/pocl")
    };
    let cache = std::env::var("XDG_CACHE_HOME").unwrap_or(here.clone());
    let chatty = script(
        "chatty",
        &format!(
            "printf 'Welcome!'\necho $$ > '{here}pid'\nOCL_ICD_VENDORS='{here}vendors' XDG_CACHE_HOME='{cache}' exec '{CLPAD}' \"$@\""
        ),
    );
    let devices = sandbox.clpad(0, &format!("compare blur --budget 0.1 -d pocl {chatty}"))["devices"].take();
    assert!(devices[1]["name"].as_str().unwrap().starts_with("box/") && devices[1]["matches"] == true, "{devices}");
    sandbox.fails(
        4,
        "run blur --host box --remote-clpad /no/clpad -d box/cpu",
        &["cannot be run on box", "--remote-clpad"],
    );
    sandbox.fails(
        4,
        &format!("run blur {}", script("old", "echo clpad worker 0.0.1; cat >/dev/null")),
        &["clpad 0.0.1", "same version"],
    );
    sandbox.fails(2, "run blur --host=-oProxyCommand=x", &["not a host's name"]);

    sandbox.write("k.cl", "kernel void k(global volatile int* out) { while (!out[0]) {} }");
    let mut command = sandbox.program(CLPAD);
    let mut clpad = Running(
        command
            .args(shlex::split(&format!("run k.cl --global 1 {chatty}")).unwrap())
            .stderr(std::process::Stdio::piped())
            .spawn()
            .unwrap(),
    );
    let mut errors =
        std::io::BufRead::lines(std::io::BufReader::new(clpad.0.stderr.take().unwrap())).map(Result::unwrap);
    assert!(errors.next().unwrap().contains("guessed"));
    sandbox.program("kill").args(["-9", &children(clpad.0.id())[0].to_string()]).status().unwrap();
    assert!(errors.any(|line| line.contains("link to it dropped")));
    wait_for("the remote worker to end", || is_gone(sandbox.read("pid").trim().parse().unwrap()).then_some(()));
    drop(sshd);
}
