//! One worker process, here or on a host. Dropping it kills it.

use super::control::Cancel;
use super::host::Host;
use super::pipes::{self, Incoming, Numbered};
use super::slurm::is_step_summary;
use super::system::{spawn_helper, wait_until};
use crate::model::{Error, ErrorKind, Result};
use crate::protocol::{
    self, Ending, FromWorker, Note, Pulse, RemoteCall, Reply, Request, ToWorker, socket,
};
use std::fs::File;
use std::io;
use std::path::PathBuf;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::mpsc::{Receiver, RecvTimeoutError, SyncSender, TrySendError, sync_channel};
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

const POLL: Duration = Duration::from_millis(10);

pub struct Worker {
    child: Child,
    host: Option<Host>,
    /// `None` closes the worker's input.
    outgoing: Option<SyncSender<Numbered<ToWorker>>>,
    incoming: Receiver<Incoming>,
    /// When the last byte came from the worker.
    link: Pulse,
    /// When it last showed that its work goes on.
    progress: Pulse,
    socket: File,
    stderr: Arc<Mutex<Vec<u8>>>,
    stderr_reader: JoinHandle<()>,
    /// The number of the request in progress. A late reply to an earlier one is dropped.
    generation: u64,
    has_greeted: bool,
}

/// What ends a wait for the worker.
pub struct WaitLimits<'a> {
    pub timeout: Duration,
    pub cancels: &'a [&'a Cancel],
}

impl WaitLimits<'_> {
    pub fn check_cancels(&self) -> Result<()> {
        self.cancels.iter().try_for_each(|cancel| cancel.check())
    }
}

/// Takes what a worker says while it works, and may answer it.
type NoteHandler<'a> = &'a mut dyn FnMut(&mut Worker, Note) -> Result<()>;

pub fn garbled_reply() -> Error {
    let message = "the worker's answer makes no sense, so a kernel may have overwritten its memory";
    Error::new(ErrorKind::Crash, message)
}

pub fn output_of<C: RemoteCall>(reply: Reply) -> Result<C::Output> {
    C::output_of(reply).ok_or_else(garbled_reply)
}

/// The clpad binary.
pub fn own_program() -> io::Result<PathBuf> {
    let own = std::env::current_exe()?;
    Ok(
        match own.parent().filter(|folder| folder.ends_with("deps")) {
            // Test and benchmark harnesses live in `deps`, one folder below the binary.
            Some(deps) => deps.with_file_name(format!("clpad{}", std::env::consts::EXE_SUFFIX)),
            // This still works after an upgrade has replaced the file.
            None if cfg!(target_os = "linux") && !own.exists() => "/proc/self/exe".into(),
            None => own,
        },
    )
}

fn local_command() -> io::Result<Command> {
    let mut command = Command::new(own_program()?);
    command.args(["worker", "local"]);
    Ok(command)
}

impl Worker {
    pub fn spawn(host: Option<&Host>) -> Result<Self> {
        match host {
            Some(host) => {
                Self::start(host.command()?, Some(host)).map_err(|why| host.not_started(&why))
            }
            None => local_command()
                .and_then(|command| Self::start(command, None))
                .map_err(|why| {
                    Error::new(ErrorKind::Device, format!("cannot start a worker: {why}"))
                }),
        }
    }

    fn start(mut command: Command, host: Option<&Host>) -> io::Result<Self> {
        let (socket, output) = socket::pair()?;
        let link = Pulse::new();
        let messages = link.listen(socket.try_clone()?);
        command
            .stdin(Stdio::piped())
            .stdout(output)
            .stderr(Stdio::piped());
        let mut child = spawn_helper(&mut command)?;
        let name = match host {
            Some(host) => format!("worker on {}", host.name),
            None => format!("worker {}", child.id()),
        };
        tracing::debug!("started {name}");

        let input = child.stdin.take().expect("it is piped");
        let is_remote = host.is_some();
        let (outgoing, to_write) = sync_channel(1);
        thread::spawn(move || pipes::write_messages(&to_write, input, is_remote));

        let progress = Pulse::new();
        let readers_progress = progress.clone();
        let (pass_on, incoming) = sync_channel(16);
        thread::spawn(move || pipes::read_messages(messages, &pass_on, &readers_progress, &name));

        let errors = child.stderr.take().expect("it is piped");
        let stderr = Arc::<Mutex<Vec<u8>>>::default();
        let collected = stderr.clone();
        let stderr_reader = thread::spawn(move || pipes::collect_stderr(errors, &collected));

        Ok(Self {
            child,
            host: host.cloned(),
            outgoing: Some(outgoing),
            incoming,
            link,
            progress,
            socket,
            stderr,
            stderr_reader,
            generation: 0,
            has_greeted: false,
        })
    }

    pub fn is_remote(&self) -> bool {
        self.host.is_some()
    }

    fn is_link_silent(&self) -> bool {
        self.is_remote() && self.has_greeted && self.link.elapsed() > protocol::SILENCE
    }

    fn has_exited(&mut self) -> bool {
        !matches!(self.child.try_wait(), Ok(None))
    }

    /// Whether it died, or its link did, since it was last asked anything.
    pub fn has_ended(&mut self) -> bool {
        self.is_link_silent() || self.has_exited()
    }

    fn check_limits(&self, limits: &WaitLimits<'_>) -> Result<()> {
        limits.check_cancels()?;
        // The worker says that it is alive only every so often.
        let is_late = self.progress.elapsed() > limits.timeout.saturating_add(3 * POLL);
        if let Some(host) = &self.host {
            if self.is_link_silent() {
                let seconds = protocol::SILENCE.as_secs();
                return Err(host.lost(&format!(": nothing came for {seconds} s")));
            }
            if !self.has_greeted && is_late {
                return Err(host.unreached(None, &format!(" in {} s", limits.timeout.as_secs())));
            }
            // Only a beat shows that it is the work that is stuck, and not the link.
            let has_beat_lately =
                self.link.elapsed() <= self.progress.elapsed().min(2 * protocol::BEAT);
            if !has_beat_lately {
                return Ok(());
            }
        }
        if is_late {
            let seconds = limits.timeout.as_secs_f64();
            return Err(Error::new(
                ErrorKind::Timeout,
                format!("timed out after {seconds} s"),
            ));
        }
        Ok(())
    }

    pub fn send_file(&self, file: &File) -> Result<socket::SentFile> {
        socket::send_file(&self.socket, &self.child, file)
            .map_err(|why| Error::limit(format!("cannot pass memory to the worker: {why}")))
    }

    /// Sends part of the request in progress, and starts its time limit again.
    pub fn send(&mut self, message: ToWorker, limits: &WaitLimits<'_>) -> Result<()> {
        let mut message = (self.generation, message);
        self.progress.touch();
        loop {
            let Some(outgoing) = &self.outgoing else {
                return Err(self.exit_error());
            };
            match outgoing.try_send(message) {
                Ok(()) => return Ok(()),
                Err(TrySendError::Full(unsent)) => message = unsent,
                Err(TrySendError::Disconnected(_)) => return Err(self.exit_error()),
            }
            self.check_limits(limits)?;
            thread::sleep(Duration::from_micros(200));
        }
    }

    pub fn ask(
        &mut self,
        request: Request,
        limits: &WaitLimits<'_>,
        on_note: NoteHandler<'_>,
    ) -> Result<Reply> {
        // What the driver writes belongs to one request, but a run's includes that of its load.
        if self.has_greeted && !matches!(request, Request::Advance(_)) {
            self.stderr.lock().expect("no holder panics").clear();
        }
        self.generation += 1;
        let name = request.name();
        let started = Instant::now();
        let reply = self
            .send(ToWorker::Request(request), limits)
            .and_then(|()| self.wait(limits, on_note));
        tracing::debug!(request = name, took = ?started.elapsed(), failed = reply.is_err());
        if let Err(error) = &reply
            && error.kind.ends_worker()
        {
            tracing::info!(request = name, "ending the worker: {error}");
            let _ = self.child.kill();
        }
        reply
    }

    fn wait(&mut self, limits: &WaitLimits<'_>, on_note: NoteHandler<'_>) -> Result<Reply> {
        let mut last_check = Instant::now();
        loop {
            match self.incoming.recv_timeout(POLL) {
                Ok(Incoming::Greeting(version)) => self.check_version(&version)?,
                Ok(Incoming::Message((generation, message))) if generation == self.generation => {
                    match *message {
                        FromWorker::Reply(reply) => return *reply,
                        FromWorker::Note(note) => on_note(self, note)?,
                        FromWorker::Beat | FromWorker::Alive | FromWorker::Log(_) => {}
                    }
                }
                Ok(Incoming::Message(_)) | Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => return Err(self.exit_error()),
            }
            // While clpad was suspended or its output was blocked, the worker could not go on either.
            self.progress
                .excuse(last_check.elapsed().saturating_sub(5 * POLL));
            last_check = Instant::now();
            self.check_limits(limits)?;
        }
    }

    fn check_version(&mut self, version: &str) -> Result<()> {
        if version != protocol::VERSION {
            let whose = self.host.as_ref().map_or("the worker", |host| &host.name);
            let message = format!(
                "{whose} has clpad {version:.40}, and this is {}",
                protocol::VERSION
            );
            return Err(Error::new(ErrorKind::Device, message).help(
                "install the same version on both machines, or restart clpad after an upgrade",
            ));
        }
        self.has_greeted = true;
        Ok(())
    }

    /// Lets the worker end, and gives how it ended with all that it wrote to standard error.
    pub fn finish(&mut self) -> (Option<ExitStatus>, String) {
        self.outgoing = None;
        let grace = if self.is_remote() {
            protocol::SILENCE
        } else {
            Duration::from_secs(2)
        };
        wait_until(grace, || self.has_exited());
        let status = self.child.try_wait().ok().flatten();
        let _ = self.child.kill();
        // A process that the driver started may hold the pipe open.
        wait_until(Duration::from_millis(300), || {
            self.stderr_reader.is_finished()
        });
        let stderr = self.stderr.lock().expect("no holder panics");
        (status, String::from_utf8_lossy(&stderr).trim().into())
    }

    /// Why a worker that stopped answering has ended.
    fn exit_error(&mut self) -> Error {
        let (status, stderr) = self.finish();
        let last_line = match stderr.lines().rfind(|line| !is_step_summary(line)) {
            Some(line) => format!(": {:.300}", line.trim_end_matches(['.', '\r'])),
            None => String::new(),
        };
        let code = status.and_then(|status| status.code());
        let mut error = match &self.host {
            Some(host) if self.has_greeted => host.ended(code, &last_line),
            Some(host) => host.unreached(code, &last_line),
            None => local_exit_error(status, &last_line),
        };
        error.log = stderr;
        error
    }
}

fn local_exit_error(status: Option<ExitStatus>, last_line: &str) -> Error {
    let ending = status.and_then(Ending::of);
    let how = match (ending, status) {
        (Some(ending), _) => ending.text().into(),
        (None, Some(status)) if !status.success() => format!("crashed ({status})"),
        (None, _) => "stopped answering".into(),
    };
    Error::new(ErrorKind::Crash, format!("the worker {how}{last_line}"))
        .caused_by(ending.and_then(Ending::likely_cause))
}

impl Drop for Worker {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
