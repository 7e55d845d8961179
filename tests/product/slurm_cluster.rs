//! Debian's Slurm as one node of two CPUs on loopback, with a key made for the run.

use crate::support::*;
use std::net::TcpListener;
use std::process::Stdio;

pub struct Cluster {
    pub sandbox: Sandbox,
    _daemons: [Running; 3],
    /// Slurm's own files cannot be in the sandbox, whose path has a space.
    folder: tempfile::TempDir,
}

fn free_port() -> u16 {
    TcpListener::bind("127.0.0.1:0")
        .unwrap()
        .local_addr()
        .unwrap()
        .port()
}

fn output(sandbox: &Sandbox, line: &str) -> String {
    let words = shlex::split(line).unwrap();
    Printed::by(sandbox.program(&words[0]).args(&words[1..]))
        .stdout
        .trim()
        .to_owned()
}

fn configuration(sandbox: &Sandbox, folder: &str) -> String {
    let [host, user] = ["hostname -s", "id -un"].map(|line| output(sandbox, line));
    let [controller_port, node_port] = [free_port(), free_port()];
    format!(
        "ClusterName=test
SlurmctldHost={host}(127.0.0.1)
SlurmctldPort={controller_port}
SlurmdPort={node_port}
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser={user}
SlurmdUser={user}
AuthInfo=socket={folder}/munge
StateSaveLocation={folder}
SlurmdSpoolDir={folder}
SlurmctldPidFile={folder}/controller.pid
SlurmdPidFile={folder}/node.pid
SlurmctldLogFile={folder}/controller.log
SlurmdLogFile={folder}/node.log
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
ReturnToService=2
KillWait=2
NodeName=node NodeAddr=127.0.0.1 NodeHostname={host} CPUs=2
PartitionName=main Nodes=node Default=YES
"
    )
}

fn start_daemon(sandbox: &Sandbox, line: &str) -> Running {
    let words = shlex::split(line).unwrap();
    let mut command = sandbox.program(format!("/usr/sbin/{}", words[0]));
    Running(
        command
            .args(&words[1..])
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .unwrap(),
    )
}

impl Cluster {
    pub fn start() -> Self {
        let mut sandbox = Sandbox::new();
        let folder = tempfile::tempdir().unwrap();
        let here = folder.path().to_str().unwrap();
        std::fs::write(
            folder.path().join("slurm.conf"),
            configuration(&sandbox, here),
        )
        .unwrap();
        sandbox.set_env("SLURM_CONF", &format!("{here}/slurm.conf"));
        sandbox.run("/usr/sbin/mungekey", &["--keyfile", &format!("{here}/key")]);
        let munge = format!(
            "munged -F -f --socket={here}/munge --key-file={here}/key --pid-file={here}/munge.pid --seed-file={here}/seed"
        );
        let munge = start_daemon(&sandbox, &munge);
        wait_for("munged", || {
            folder.path().join("munge").exists().then_some(())
        });
        let [controller, node] =
            ["slurmctld -D", "slurmd -D -N node"].map(|line| start_daemon(&sandbox, line));
        let cluster = Self {
            sandbox,
            _daemons: [node, controller, munge],
            folder,
        };
        wait_for("an idle node", || {
            (cluster.ask("sinfo -h -o %t") == "idle").then_some(())
        });
        cluster
    }

    pub fn ask(&self, line: &str) -> String {
        output(&self.sandbox, line)
    }

    /// The state of every job that there has been, in order.
    pub fn jobs(&self) -> Vec<String> {
        self.ask("squeue -h -t all -S i -o %T")
            .lines()
            .map(Into::into)
            .collect()
    }

    #[track_caller]
    pub fn wait_until_free(&self) {
        wait_for("every job to end", || {
            self.ask("squeue -h").is_empty().then_some(())
        });
    }
}

impl Drop for Cluster {
    fn drop(&mut self) {
        self.ask("scancel --partition=main");
        if std::thread::panicking() {
            for log in ["controller.log", "node.log"] {
                eprintln!(
                    "{}",
                    std::fs::read_to_string(self.folder.path().join(log)).unwrap_or_default()
                );
            }
        }
    }
}
