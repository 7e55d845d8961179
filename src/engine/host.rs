//! Another machine, reached by the system's OpenSSH.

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
}

fn own_ssh() -> Option<String> {
    std::env::var("CLPAD_SSH")
        .ok()
        .filter(|ssh| !ssh.trim().is_empty())
}

impl Host {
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
        })
    }

    pub(super) fn command(&self) -> Result<Command> {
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
                ssh.args(["-T", "--"]);
                ssh
            }
        };
        command.args([&self.name, &format!("{home}{program} worker")]);
        Ok(command)
    }

    pub(super) fn lost(&self, why: &str) -> Error {
        Error::new(
            ErrorKind::Device,
            format!("the link to {} dropped{why}", self.name),
        )
        .help("check the network and the host; the next run connects again")
    }

    /// Why ssh ended with `code`, before any worker answered. `last_line` is empty, or starts with a colon.
    pub(super) fn unreached(&self, code: Option<i32>, last_line: &str) -> Error {
        let Self { name, program } = self;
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

    /// Why ssh ended with `code`, after a worker answered. Its own failures are 255.
    pub(super) fn ended(&self, code: Option<i32>, last_line: &str) -> Error {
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
