//! One worker process, here or over SSH. Dropping it kills it.

use super::{Cancel, Host};
use crate::model::{Error, ErrorKind, Result};
use crate::protocol::{
    self, Ending, FromWorker, Note, Pulse, RemoteCall, Reply, Request, ToWorker, socket,
};
use std::fs::File;
use std::io::{self, BufReader, Read, Write};
use std::path::PathBuf;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::mpsc::{Receiver, RecvTimeoutError, SyncSender, TrySendError, sync_channel};
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

const POLL: Duration = Duration::from_millis(10);
const MOST_LOG_BYTES: usize = 4 << 20;

fn local_command() -> io::Result<Command> {
    let own = std::env::current_exe()?;
    let program: PathBuf = match own.parent().filter(|folder| folder.ends_with("deps")) {
        // Test and benchmark harnesses live in `deps`, one folder below the binary.
        Some(deps) => deps.with_file_name(format!("clpad{}", std::env::consts::EXE_SUFFIX)),
        // This still works after an upgrade has replaced the file.
        None if cfg!(target_os = "linux") && !own.exists() => "/proc/self/exe".into(),
        None => own,
    };
    let mut command = Command::new(program);
    command.args(["worker", "local"]);
    Ok(command)
}

enum Heard {
    Version(String),
    Message(u64, FromWorker),
}

pub struct Worker {
    child: Child,
    host: Option<Host>,
    /// Written by a thread of its own, so that a dead link cannot block a caller. `None` closes the worker's input.
    requests: Option<SyncSender<(u64, ToWorker)>>,
    heard: Receiver<Heard>,
    /// The last byte from the worker, and the last sign that its work goes on.
    link: Pulse,
    progress: Pulse,
    socket: File,
    log: Arc<Mutex<Vec<u8>>>,
    log_reader: JoinHandle<()>,
    generation: u64,
    has_greeted: bool,
}

/// The limits on one wait.
pub struct WaitLimits<'a> {
    pub timeout: Duration,
    pub cancels: &'a [&'a Cancel],
}

impl WaitLimits<'_> {
    pub fn check_cancels(&self) -> Result<()> {
        self.cancels.iter().try_for_each(|cancel| cancel.check())
    }
}

fn write_requests(
    requests: &Receiver<(u64, ToWorker)>,
    mut to: impl Write,
    is_remote: bool,
) -> io::Result<()> {
    loop {
        match requests.recv_timeout(if is_remote {
            protocol::BEAT
        } else {
            Duration::MAX
        }) {
            Ok((generation, request)) => protocol::send(&mut to, generation, &request)?,
            Err(RecvTimeoutError::Timeout) => protocol::send(&mut to, 0, &ToWorker::Beat)?,
            Err(RecvTimeoutError::Disconnected) => return Ok(()),
        }
    }
}

/// Signs of life are not queued: they come while the caller is busy sending, too.
fn read_messages(from: impl Read, heard: &SyncSender<Heard>, progress: &Pulse) -> io::Result<()> {
    let mut from = BufReader::new(from);
    let mut next = Some(Heard::Version(protocol::read_greeting(&mut from)?));
    progress.touch();
    while next.is_none_or(|message| heard.send(message).is_ok()) {
        next = match protocol::receive(&mut from)? {
            (_, FromWorker::Beat) => None,
            (_, FromWorker::Alive) => {
                progress.touch();
                None
            }
            (generation, message) => Some(Heard::Message(generation, message)),
        };
    }
    Ok(())
}

fn keep_log(mut from: impl Read, log: &Mutex<Vec<u8>>) {
    let mut buffer = [0; 8192];
    while let Ok(len @ 1..) = from.read(&mut buffer) {
        let mut log = log.lock().expect("no holder panics");
        if log.len() < MOST_LOG_BYTES {
            log.extend(&buffer[..len]);
        }
    }
}

fn wait_until(limit: Duration, mut is_done: impl FnMut() -> bool) {
    let started = Instant::now();
    while !is_done() && started.elapsed() < limit {
        thread::sleep(Duration::from_millis(1));
    }
}

impl Worker {
    pub fn spawn(host: Option<&Host>) -> Result<Self> {
        let failed = |why: io::Error| match host {
            Some(_) => Error::new(ErrorKind::Device, format!("cannot start ssh: {why}"))
                .help("install OpenSSH's client, or name another in CLPAD_SSH"),
            None => Error::new(ErrorKind::Device, format!("cannot start a worker: {why}")),
        };
        let mut command = host.map_or_else(|| local_command().map_err(failed), Host::command)?;
        let (socket, output) = socket::pair().map_err(failed)?;
        let (link, progress, log) = (Pulse::new(), Pulse::new(), Arc::<Mutex<Vec<u8>>>::default());
        let messages = link.listen(socket.try_clone().map_err(failed)?);
        let mut child = command
            .stdin(Stdio::piped())
            .stdout(output)
            .stderr(Stdio::piped())
            .spawn()
            .map_err(failed)?;
        let (input, errors) = child
            .stdin
            .take()
            .zip(child.stderr.take())
            .expect("both are piped");
        let ((requests, to_write), (hear, heard)) = (sync_channel(1), sync_channel(16));
        let (is_remote, progressed, kept) = (host.is_some(), progress.clone(), log.clone());
        thread::spawn(move || write_requests(&to_write, input, is_remote));
        thread::spawn(move || read_messages(messages, &hear, &progressed));
        Ok(Self {
            child,
            host: host.cloned(),
            requests: Some(requests),
            heard,
            link,
            progress,
            socket,
            log,
            log_reader: thread::spawn(move || keep_log(errors, &kept)),
            generation: 0,
            has_greeted: false,
        })
    }

    pub fn is_remote(&self) -> bool {
        self.host.is_some()
    }

    fn is_silent(&self) -> bool {
        self.is_remote() && self.has_greeted && self.link.elapsed() > protocol::SILENCE
    }

    /// Whether it died, or its link did, since it was last asked anything.
    pub fn has_ended(&mut self) -> bool {
        self.is_silent() || !matches!(self.child.try_wait(), Ok(None))
    }

    fn check(&self, patience: &WaitLimits<'_>) -> Result<()> {
        patience.check_cancels()?;
        // The worker says that it is alive only every so often.
        let is_late = self.progress.elapsed() > patience.timeout.saturating_add(3 * POLL);
        match &self.host {
            Some(host) if self.is_silent() => Err(host.lost(&format!(
                ": nothing came for {} s",
                protocol::SILENCE.as_secs()
            ))),
            // Only a beat shows that it is the work that is stuck, and not the link.
            Some(_)
                if self.has_greeted
                    && self.link.elapsed() > self.progress.elapsed().min(2 * protocol::BEAT) =>
            {
                Ok(())
            }
            Some(host) if is_late && !self.has_greeted => {
                Err(host.unreached(None, &format!(" in {} s", patience.timeout.as_secs())))
            }
            _ if is_late => Err(Error::new(
                ErrorKind::Timeout,
                format!("timed out after {} s", patience.timeout.as_secs_f64()),
            )),
            _ => Ok(()),
        }
    }

    pub fn send_file(&self, file: &File) -> Result<()> {
        socket::send_file(&self.socket, file)
            .map_err(|why| Error::limit(format!("cannot pass memory to the worker: {why}")))
    }

    /// Sends part of the request in progress, and starts its time limit again.
    pub fn send(&mut self, request: ToWorker, patience: &WaitLimits<'_>) -> Result<()> {
        let mut message = (self.generation, request);
        self.progress.touch();
        loop {
            let Some(requests) = &self.requests else {
                return Err(self.exit_error());
            };
            match requests.try_send(message) {
                Ok(()) => return Ok(()),
                Err(TrySendError::Full(back)) => message = back,
                Err(TrySendError::Disconnected(_)) => return Err(self.exit_error()),
            }
            self.check(patience)?;
            thread::sleep(Duration::from_micros(200));
        }
    }

    pub fn ask(
        &mut self,
        request: Request,
        patience: &WaitLimits<'_>,
        on_note: &mut dyn FnMut(&mut Self, Note) -> Result<()>,
    ) -> Result<Reply> {
        // The log is of one request, but for a run, whose log includes that of its load.
        if self.has_greeted && !matches!(request, Request::Advance(_)) {
            self.log.lock().expect("no holder panics").clear();
        }
        self.generation += 1;
        let reply = self
            .send(ToWorker::Request(request), patience)
            .and_then(|()| self.wait(patience, on_note));
        if reply.as_ref().is_err_and(|error| error.kind.ends_worker()) {
            let _ = self.child.kill();
        }
        reply
    }

    fn wait(
        &mut self,
        patience: &WaitLimits<'_>,
        on_note: &mut dyn FnMut(&mut Self, Note) -> Result<()>,
    ) -> Result<Reply> {
        let mut checked = Instant::now();
        loop {
            match self.heard.recv_timeout(POLL) {
                Ok(Heard::Version(version)) if version == protocol::VERSION => {
                    self.has_greeted = true
                }
                Ok(Heard::Version(version)) => {
                    let whose = self.host.as_ref().map_or("the worker", |host| &host.name);
                    let message = format!(
                        "{whose} has clpad {version:.40}, and this is {}",
                        protocol::VERSION
                    );
                    return Err(Error::new(ErrorKind::Device, message)
                        .help("install the same version on both machines, or restart clpad after an upgrade"));
                }
                Ok(Heard::Message(generation, FromWorker::Reply(reply)))
                    if generation == self.generation =>
                {
                    return reply;
                }
                Ok(Heard::Message(generation, FromWorker::Note(note)))
                    if generation == self.generation =>
                {
                    on_note(self, note)?;
                }
                Ok(Heard::Message(..)) | Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => return Err(self.exit_error()),
            }
            // While clpad was suspended or its output was blocked, the worker could not go on either.
            self.progress.excuse(
                std::mem::replace(&mut checked, Instant::now())
                    .elapsed()
                    .saturating_sub(5 * POLL),
            );
            self.check(patience)?;
        }
    }

    /// Lets the worker end, so that all it wrote to standard error arrives, and gives that with how it ended.
    pub fn finish(&mut self) -> (Option<ExitStatus>, String) {
        self.requests = None;
        let grace = if self.is_remote() {
            protocol::SILENCE
        } else {
            Duration::from_secs(2)
        };
        wait_until(grace, || !matches!(self.child.try_wait(), Ok(None)));
        let status = self.child.try_wait().ok().flatten();
        let _ = self.child.kill();
        // A process that the driver started may hold the pipe open.
        wait_until(Duration::from_millis(300), || self.log_reader.is_finished());
        (
            status,
            String::from_utf8_lossy(&self.log.lock().expect("no holder panics"))
                .trim()
                .into(),
        )
    }

    fn exit_error(&mut self) -> Error {
        let (status, log) = self.finish();
        let last_words = log
            .lines()
            .next_back()
            .map(|line| format!(": {:.300}", line.trim_end_matches(['.', '\r'])))
            .unwrap_or_default();
        let code = status.and_then(|status| status.code());
        let mut error = match &self.host {
            Some(host) if self.has_greeted => host.ended(code, &last_words),
            Some(host) => host.unreached(code, &last_words),
            None => {
                let cause = match status.map(|status| (Ending::of(status), status)) {
                    Some((Some(ending), _)) => ending.text().into(),
                    Some((None, status)) if !status.success() => format!("crashed ({status})"),
                    _ => "stopped answering".into(),
                };
                Error::new(ErrorKind::Crash, format!("the worker {cause}{last_words}"))
            }
        };
        let ending = match self.host {
            Some(_) => code.and_then(Ending::of_exit_code),
            None => status.and_then(Ending::of),
        };
        error = error.caused_by(ending.and_then(Ending::likely_cause));
        error.log = log;
        error
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

pub fn output_of<C: RemoteCall>(reply: Reply) -> Result<C::Output> {
    C::output_of(reply).ok_or_else(super::garbled_reply)
}
