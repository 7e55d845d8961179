//! Another machine, reached by the system's OpenSSH or through Slurm.

use super::control::Control;
use super::slurm::SlurmTask;
use super::system;
use crate::model::{Error, ErrorKind, Result};
use crate::protocol::Ending;
use serde::{Deserialize, Serialize};
use std::process::Command;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Host {
    pub name: String,
    /// The clpad binary there.
    pub program: String,
    /// Such a host lasts only as long as its job, and is never stored.
    #[serde(skip)]
    slurm: Option<SlurmTask>,
}

fn own_ssh() -> Option<String> {
    std::env::var("CLPAD_SSH")
        .ok()
        .filter(|ssh| !ssh.trim().is_empty())
}

impl Host {
    pub const SLURM: &str = "slurm";

    pub fn new(name: &str, program: Option<&str>) -> Result<Self> {
        // OpenSSH hands the name to a shell in ProxyCommand and Match exec.
        let is_plain = |c: char| c.is_alphanumeric() || "._-@:%[]+/".contains(c);
        if name.is_empty()
            || name.split('@').any(|part| part.starts_with('-'))
            || !name.chars().all(is_plain)
        {
            return Err(Error::input(format!("`{name}` is not a host's name")).help(
                "give a name as ssh takes it, such as user@box; options go in ~/.ssh/config",
            ));
        }
        Ok(Self {
            name: name.into(),
            program: program.unwrap_or("clpad").into(),
            slurm: None,
        })
    }

    /// The first task of a job that is yet to be asked for. Nodes mostly share their files, so it runs this same binary.
    pub fn in_slurm(
        options: &str,
        program: Option<&str>,
        on_queued: impl Fn(&str) + Send + Sync + 'static,
    ) -> Result<Self> {
        let own = std::env::current_exe().unwrap_or("clpad".into());
        Ok(Self {
            name: Self::SLURM.into(),
            program: program.map_or(own.to_string_lossy().into(), Into::into),
            slurm: Some(SlurmTask::first(options, on_queued)?),
        })
    }

    pub fn is_in_slurm(&self) -> bool {
        self.slurm.is_some()
    }

    /// The same for two hosts that are tasks on one node.
    pub fn machine(&self) -> &str {
        self.slurm
            .as_ref()
            .and_then(SlurmTask::node)
            .unwrap_or(&self.name)
    }

    /// A host for each task of its job: `slurm`, `slurm.1` and so on.
    pub(super) fn tasks(&self) -> Vec<Self> {
        let host = |task: SlurmTask| Self {
            name: match task.number {
                0 => Self::SLURM.into(),
                number => format!("{}.{number}", Self::SLURM),
            },
            program: self.program.clone(),
            slurm: Some(task),
        };
        self.slurm
            .iter()
            .flat_map(SlurmTask::all)
            .map(host)
            .collect()
    }

    pub(super) fn wait_until_ready(&self, control: &Control) -> Result<()> {
        self.slurm
            .as_ref()
            .map_or(Ok(()), |task| task.wait_for_allocation(control))
    }

    pub(super) fn command(&self) -> Result<Command> {
        match &self.slurm {
            Some(task) => task.step(&self.program),
            None => self.ssh_command(),
        }
    }

    fn ssh_command(&self) -> Result<Command> {
        let (home, rest) = self
            .program
            .strip_prefix("~/")
            .map_or(("", &*self.program), |rest| ("~/", rest));
        let program =
            shlex::try_quote(rest).map_err(|_| Error::input("the remote path holds a NUL"))?;
        let mut command = match own_ssh() {
            Some(ssh) => system::user_command(&ssh),
            None => {
                let mut ssh = Command::new("ssh");
                // With a RemoteCommand in the user's configuration, ssh would refuse to take another.
                ssh.args(["-T", "-o", "RemoteCommand=none", "--"]);
                ssh
            }
        };
        command.args([&self.name, &format!("{home}{program} worker")]);
        Ok(command)
    }

    pub(super) fn not_started(&self, why: &std::io::Error) -> Error {
        match self.slurm {
            Some(_) => Error::new(ErrorKind::Device, format!("cannot start srun: {why}")),
            None => Error::new(ErrorKind::Device, format!("cannot start ssh: {why}"))
                .help("install OpenSSH's client, or name another in CLPAD_SSH"),
        }
    }

    /// The end of a job kills its workers, which must not be taken for a kernel's crash.
    fn job_ending(&self) -> Option<Error> {
        self.slurm.as_ref()?.ending()
    }

    pub(super) fn lost(&self, why: &str) -> Error {
        if let Some(ending) = self.job_ending() {
            return ending;
        }
        Error::new(
            ErrorKind::Device,
            format!("the link to {} dropped{why}", self.name),
        )
        .help("check the network and the host; the next run connects again")
    }

    /// Why ssh or srun ended with `code`, before any worker answered. `last_line` is empty, or starts with a colon.
    pub(super) fn unreached(&self, code: Option<i32>, last_line: &str) -> Error {
        let Self { name, program, .. } = self;
        if let Some(ending) = self.job_ending() {
            return ending;
        }
        if self.is_in_slurm() {
            let message = format!(
                "`{program}` cannot be run on the node {}{last_line}",
                self.machine()
            );
            return Error::new(ErrorKind::Device, message).help(
                "put clpad where the nodes can read it, and name it with --remote-clpad PATH",
            );
        }
        match code {
            Some(126 | 127) => Error::new(
                ErrorKind::Device,
                format!("`{program}` cannot be run on {name}{last_line}"),
            )
            .help("install clpad there, or name it with --remote-clpad PATH"),
            _ => Error::new(
                ErrorKind::Device,
                format!("no worker answered on {name}{last_line}"),
            )
            .help(format!(
                "check that `{} {name} {program} --version` works",
                own_ssh().unwrap_or("ssh".into())
            )),
        }
    }

    /// Why ssh or srun ended with `code`, after a worker answered. Their own failures are 255.
    pub(super) fn ended(&self, code: Option<i32>, last_line: &str) -> Error {
        if let Some(ending) = self.job_ending() {
            return ending;
        }
        let ending = code.and_then(Ending::of_exit_code);
        let is_workers_own = code.is_some_and(|code| (1..128).contains(&code));
        if ending.is_none() && !is_workers_own {
            return self.lost(last_line);
        }
        let how = ending.map_or("crashed", Ending::text);
        Error::new(
            ErrorKind::Crash,
            format!("the worker on {} {how}{last_line}", self.name),
        )
        .caused_by(ending.and_then(Ending::likely_cause))
    }
}

#[cfg(test)]
mod tests {
    use super::Host;

    #[test]
    fn a_hosts_name_is_never_an_option_or_a_command() {
        for name in ["-oProxyCommand=x", "me@-x", "a b", "a;b", "$(x)", "`x`", ""] {
            assert!(Host::new(name, None).is_err(), "{name}");
        }
        assert!(Host::new("me@gpu-box.example", None).is_ok());
    }
}
