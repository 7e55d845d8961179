//! The threads at a worker's three streams. With them, a dead link blocks no caller.

use crate::model::{limits, log};
use crate::protocol::{self, FromWorker, Pulse, ToWorker};
use std::io::{self, BufReader, Read, Write};
use std::sync::Mutex;
use std::sync::mpsc::{Receiver, RecvTimeoutError, SyncSender};
use std::time::Duration;

/// A message, with the number of the request that it belongs to.
pub type Numbered<T> = (u64, T);

pub enum Incoming {
    /// The worker's version, which comes first.
    Greeting(String),
    Message(Numbered<Box<FromWorker>>),
}

pub fn write_messages(
    messages: &Receiver<Numbered<ToWorker>>,
    mut to: impl Write,
    is_remote: bool,
) -> io::Result<()> {
    protocol::send(&mut to, 0, &ToWorker::StartLog(log::filter()))?;
    let beat = if is_remote {
        protocol::BEAT
    } else {
        Duration::MAX
    };
    loop {
        match messages.recv_timeout(beat) {
            Ok((generation, message)) => protocol::send(&mut to, generation, &message)?,
            Err(RecvTimeoutError::Timeout) => protocol::send(&mut to, 0, &ToWorker::Beat)?,
            Err(RecvTimeoutError::Disconnected) => return Ok(()),
        }
    }
}

/// Signs of life and log lines are not queued, since they also come while nobody is listening.
pub fn read_messages(
    from: impl Read,
    to: &SyncSender<Incoming>,
    progress: &Pulse,
    worker_name: &str,
) -> io::Result<()> {
    let pass_on = |incoming| to.send(incoming).map_err(|_| io::ErrorKind::BrokenPipe);
    let mut from = BufReader::new(from);
    let version = protocol::read_greeting(&mut from)?;
    progress.touch();
    pass_on(Incoming::Greeting(version))?;
    loop {
        match protocol::receive(&mut from)? {
            (_, FromWorker::Beat) => {}
            (_, FromWorker::Alive) => progress.touch(),
            (_, FromWorker::Log(line)) => log::write_line(&format!("{line} [{worker_name}]")),
            (generation, message) => pass_on(Incoming::Message((generation, message.into())))?,
        }
    }
}

pub fn collect_stderr(mut from: impl Read, collected: &Mutex<Vec<u8>>) {
    let mut buffer = [0; 8192];
    while let Ok(len @ 1..) = from.read(&mut buffer) {
        let mut collected = collected.lock().expect("no holder panics");
        if collected.len() < limits::DRIVER_LOG_BYTES {
            collected.extend(&buffer[..len]);
        }
    }
}
