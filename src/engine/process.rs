//! One worker process, here or over SSH. Dropping it kills it.

use super::Cancel;
use crate::model::{Error, ErrorKind, Result};
use crate::protocol::{self, Message, Note, Reply, Request, socket};
use serde::{Deserialize, Serialize};
use std::fs::File;
use std::io::{self, BufReader, Read};
use std::path::PathBuf;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::mpsc::{Receiver, RecvTimeoutError, SyncSender, TrySendError, sync_channel};
use std::sync::{Arc, Mutex};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

const POLL: Duration = Duration::from_millis(10);
const MOST_LOG_BYTES: usize = 4 << 20;

/// Another machine, reached by the system's OpenSSH.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Host {
    pub name: String,
    /// The clpad binary there.
    pub program: String,
}

impl Host {
    pub fn new(name: &str, program: Option<&str>) -> Result<Self> {
        // OpenSSH hands the name to a shell in ProxyCommand and Match exec.
        let is_plain = |c: char| c.is_alphanumeric() || "._-@:%[]+/".contains(c);
        if name.is_empty() || name.split('@').any(|part| part.starts_with('-')) || !name.chars().all(is_plain) {
            return Err(Error::input(format!("`{name}` is not a host's name"))
                .help("give a name as ssh takes it, such as user@box; options go in ~/.ssh/config"));
        }
        Ok(Self { name: name.into(), program: program.unwrap_or("clpad").into() })
    }

    fn command(&self) -> Result<Command> {
        let (home, rest) = self.program.strip_prefix("~/").map_or(("", &*self.program), |rest| ("~/", rest));
        let program = shlex::try_quote(rest).map_err(|_| Error::input("the remote path holds a NUL"))?;
        let mut command;
        if let Some(ssh) = std::env::var("CLPAD_SSH").ok().filter(|ssh| !ssh.is_empty()) {
            command = Command::new("sh");
            command.args(["-c", &format!("exec {ssh} \"$@\""), "ssh"]);
        } else {
            command = Command::new("ssh");
            command.args(["-T", "-o", "ServerAliveInterval=5", "--"]);
        }
        command.args([&self.name, &format!("{home}{program} worker")]);
        Ok(command)
    }
}

fn own_program() -> io::Result<PathBuf> {
    let own = std::env::current_exe()?;
    // Test and benchmark harnesses live in `deps`, one folder below the binary.
    match own.parent().filter(|folder| folder.ends_with("deps")) {
        Some(deps) => Ok(deps.with_file_name(format!("clpad{}", std::env::consts::EXE_SUFFIX))),
        // This still works after an upgrade has replaced the file.
        None if cfg!(target_os = "linux") && !own.exists() => Ok("/proc/self/exe".into()),
        None => Ok(own),
    }
}

enum Heard {
    Version(String),
    Message(u64, Message),
}

pub struct Worker {
    child: Child,
    host: Option<Host>,
    /// Written by a thread of its own, so that a dead link cannot block a caller past its time limit.
    requests: SyncSender<(u64, Request)>,
    heard: Receiver<Heard>,
    socket: File,
    log: Arc<Mutex<Vec<u8>>>,
    log_reader: JoinHandle<()>,
    generation: u64,
    has_greeted: bool,
}

/// The limits on one wait.
pub struct Patience<'a> {
    pub timeout: Duration,
    pub cancels: &'a [&'a Cancel],
}

impl Patience<'_> {
    fn check(&self, since: Instant) -> Result<()> {
        self.cancels.iter().try_for_each(|cancel| cancel.check())?;
        // The worker says that it is alive only every so often.
        if since.elapsed() > self.timeout.saturating_add(3 * POLL) {
            return Err(Error::new(ErrorKind::Timeout, format!("timed out after {} s", self.timeout.as_secs_f64())));
        }
        Ok(())
    }
}

impl Worker {
    pub fn spawn(host: Option<&Host>) -> Result<Self> {
        let failed = |why: io::Error| {
            let what = if host.is_some() { "ssh" } else { "a worker" };
            Error::new(ErrorKind::Device, format!("cannot start {what}: {why}"))
        };
        let mut command = match host {
            Some(host) => host.command()?,
            None => {
                let mut command = Command::new(own_program().map_err(failed)?);
                command.arg("worker");
                command
            }
        };
        let (socket, output) = socket::pair().map_err(failed)?;
        let mut child = command.stdin(Stdio::piped()).stdout(output).stderr(Stdio::piped()).spawn().map_err(failed)?;
        let (mut input, mut errors) = child.stdin.take().zip(child.stderr.take()).expect("both are piped");
        let mut output = BufReader::new(socket.try_clone().map_err(failed)?);
        let ((requests, to_write), (hear, heard)) = (sync_channel::<(u64, Request)>(1), sync_channel(16));
        std::thread::spawn(move || {
            to_write.into_iter().try_for_each(|(generation, request)| protocol::send(&mut input, generation, &request))
        });
        std::thread::spawn(move || {
            let mut next = protocol::read_greeting(&mut output).map(Heard::Version);
            while next.is_ok_and(|message| hear.send(message).is_ok()) {
                next = protocol::receive(&mut output).map(|(generation, message)| Heard::Message(generation, message));
            }
        });
        let log = Arc::new(Mutex::new(Vec::new()));
        let kept = log.clone();
        let log_reader = std::thread::spawn(move || {
            let mut buffer = [0; 8192];
            while let Ok(len @ 1..) = errors.read(&mut buffer) {
                let mut log = kept.lock().expect("no holder panics");
                if log.len() < MOST_LOG_BYTES {
                    log.extend(&buffer[..len]);
                }
            }
        });
        Ok(Self {
            child,
            host: host.cloned(),
            requests,
            heard,
            socket,
            log,
            log_reader,
            generation: 0,
            has_greeted: false,
        })
    }

    pub fn send_file(&self, file: &File) -> Result<()> {
        socket::send_file(&self.socket, file)
            .map_err(|why| Error::limit(format!("cannot pass memory to the worker: {why}")))
    }

    /// Sends part of the request in progress.
    pub fn send(&mut self, request: Request, patience: &Patience<'_>) -> Result<()> {
        let (mut message, started) = ((self.generation, request), Instant::now());
        loop {
            match self.requests.try_send(message) {
                Ok(()) => return Ok(()),
                Err(TrySendError::Disconnected(_)) => return Err(self.obituary()),
                Err(TrySendError::Full(back)) => message = back,
            }
            patience.check(started)?;
            std::thread::sleep(Duration::from_micros(200));
        }
    }

    pub fn ask(
        &mut self,
        request: Request,
        patience: &Patience<'_>,
        on_note: &mut dyn FnMut(&mut Self, Note) -> Result<()>,
    ) -> Result<Reply> {
        self.generation += 1;
        self.log
            .lock()
            .expect("no holder panics")
            .retain(|_| matches!(request, Request::Run { .. }) || self.generation <= 1);
        let reply = self.send(request, patience).and_then(|()| self.wait(patience, on_note));
        if reply.as_ref().is_err_and(|error| error.kind.ends_worker()) {
            let _ = self.child.kill();
        }
        reply
    }

    fn wait(
        &mut self,
        patience: &Patience<'_>,
        on_note: &mut dyn FnMut(&mut Self, Note) -> Result<()>,
    ) -> Result<Reply> {
        let mut alive = Instant::now();
        loop {
            match self.heard.recv_timeout(POLL) {
                Ok(Heard::Version(version)) if version == protocol::VERSION => {
                    (self.has_greeted, alive) = (true, Instant::now())
                }
                Ok(Heard::Version(version)) => {
                    return Err(Error::new(
                        ErrorKind::Device,
                        format!("the worker is clpad {version:.40}, and this is {}", protocol::VERSION),
                    )
                    .help("install the same version on both machines, or restart clpad after an upgrade"));
                }
                Ok(Heard::Message(generation, _)) if generation != self.generation => {}
                Ok(Heard::Message(_, Message::Reply(reply))) => return reply,
                Ok(Heard::Message(_, Message::Note(note))) => {
                    let is_progress = matches!(note, Note::Alive | Note::Need(_));
                    on_note(self, note)?;
                    alive = if is_progress { Instant::now() } else { alive };
                }
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => return Err(self.obituary()),
            }
            patience.check(alive)?;
        }
    }

    /// Ends the worker, and gives how it ended and what it wrote to standard error.
    pub fn finish(&mut self, grace: Duration) -> (Option<ExitStatus>, String) {
        let started = Instant::now();
        while self.child.try_wait().is_ok_and(|status| status.is_none()) && started.elapsed() < grace {
            std::thread::sleep(Duration::from_millis(1));
        }
        let status = self.child.try_wait().ok().flatten();
        let _ = self.child.kill();
        // A process that the driver started may hold the pipe open.
        while !self.log_reader.is_finished() && started.elapsed() < grace + Duration::from_millis(300) {
            std::thread::sleep(Duration::from_millis(1));
        }
        (status, String::from_utf8_lossy(&self.log.lock().expect("no holder panics")).trim().into())
    }

    fn obituary(&mut self) -> Error {
        let (status, log) = self.finish(Duration::from_secs(2));
        let last_words = log.lines().next_back().map(|line| format!(": {line:.300}")).unwrap_or_default();
        let mut error = match (&self.host, status.and_then(|status| status.code())) {
            (Some(host), Some(126 | 127)) if !self.has_greeted => {
                Error::new(ErrorKind::Device, format!("`{}` cannot be run on {}{last_words}", host.program, host.name))
                    .help("install clpad there, or name it with --remote-clpad PATH")
            }
            (Some(host), _) if !self.has_greeted => {
                Error::new(ErrorKind::Device, format!("no worker answered on {}{last_words}", host.name))
                    .help(format!("check that `ssh {} {} --version` works", host.name, host.program))
            }
            (Some(host), _) => Error::new(
                ErrorKind::Crash,
                format!("the worker on {} died, or the link to it dropped{last_words}", host.name),
            ),
            (None, _) => Error::new(ErrorKind::Crash, format!("the worker {}{last_words}", cause(status))),
        };
        error.log = log;
        error
    }
}

fn cause(status: Option<ExitStatus>) -> String {
    #[cfg(unix)]
    match status.as_ref().and_then(std::os::unix::process::ExitStatusExt::signal) {
        Some(libc::SIGSEGV | libc::SIGBUS) => return "crashed with a segmentation fault".into(),
        Some(libc::SIGABRT) => return "crashed, aborted by the driver".into(),
        Some(libc::SIGKILL | libc::SIGTERM) => return "was killed, by someone or because memory ran out".into(),
        Some(libc::SIGFPE) => return "crashed on an integer division by zero".into(),
        Some(libc::SIGILL | libc::SIGTRAP) => return "crashed on code that the compiler took to be unreachable".into(),
        _ => {}
    }
    status.map_or("stopped answering".into(), |status| format!("crashed ({status})"))
}

impl Drop for Worker {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
