//! The worker's end of the stream, with kernels' printed text woven in.

use super::system;
use crate::model::{Result, limits, log, units};
use crate::protocol::socket::SentFile;
use crate::protocol::{self, FromWorker, Note, Pulse, Reply, Request, ToWorker};
use std::cell::Cell;
use std::fs::File;
use std::io::{self, BufReader, PipeReader, Read};
use std::sync::mpsc::{Receiver, RecvTimeoutError, channel, sync_channel};
use std::sync::{Arc, Mutex, MutexGuard};
use std::thread;
use std::time::{Duration, Instant};

/// No UTF-8 text holds this byte, so it can mark how far the printed text has been read.
const MARK: u8 = 0xff;

struct Outgoing {
    stream: File,
    generation: u64,
    /// How many more bytes this request may print; `None` once its text is being dropped.
    allowance: Option<usize>,
}

impl Outgoing {
    fn send(&mut self, message: &FromWorker) {
        if protocol::send(&mut self.stream, self.generation, message).is_err() {
            system::exit_now();
        }
    }

    fn print(&mut self, mut text: String) {
        let Some(allowance) = self.allowance.filter(|_| !text.is_empty()) else {
            return;
        };
        self.allowance = allowance.checked_sub(text.len());
        if self.allowance.is_none() {
            let limit = units::bytes(limits::PRINTED_BYTES as u64);
            text.truncate(text.floor_char_boundary(allowance));
            text += &format!("\n[printed text stops at the limit of {limit}]\n");
        }
        self.send(&FromWorker::Note(Note::Printed(text)));
    }
}

pub struct Link {
    pub is_remote: bool,
    out: Arc<Mutex<Outgoing>>,
    requests: Receiver<(u64, ToWorker)>,
    marks: Receiver<()>,
    last_alive: Cell<Instant>,
}

fn lock(out: &Mutex<Outgoing>) -> MutexGuard<'_, Outgoing> {
    out.lock().unwrap_or_else(|_| system::exit_now())
}

/// A link can die without closing. Watching is apart from beating, since a write to such a link waits for ever.
fn keep_pulse(heard: Pulse, out: Arc<Mutex<Outgoing>>) {
    thread::spawn(move || {
        loop {
            thread::sleep(protocol::BEAT);
            lock(&out).send(&FromWorker::Beat);
        }
    });
    thread::spawn(move || {
        while heard.elapsed() < protocol::SILENCE {
            thread::sleep(protocol::BEAT);
        }
        system::exit_now()
    });
}

/// Reads requests on a thread of their own. It sees the parent go, however it went, even while a kernel spins.
fn receive_requests(mut input: impl Read + Send + 'static) -> Receiver<(u64, ToWorker)> {
    let (sender, requests) = sync_channel(2);
    thread::spawn(move || {
        while let Ok((generation, message)) = protocol::receive(&mut input) {
            let is_beat = matches!(message, ToWorker::Beat);
            if !is_beat && sender.send((generation, message)).is_err() {
                break;
            }
        }
        system::exit_now()
    });
    requests
}

/// Sends on what kernels print, and reports each [`MARK`] once all before it has been sent.
fn forward_printed(mut printed: PipeReader, out: Arc<Mutex<Outgoing>>) -> Receiver<()> {
    let (marked, marks) = channel();
    thread::spawn(move || {
        let mut buffer = vec![0; 64 << 10];
        let mut decoder = encoding_rs::UTF_8.new_decoder_without_bom_handling();
        while let Ok(len @ 1..) = printed.read(&mut buffer) {
            for piece in buffer[..len].split_inclusive(|&byte| byte == MARK) {
                let before_mark = piece.strip_suffix(&[MARK]);
                let mut text = String::with_capacity(3 * piece.len() + 4);
                let _ = decoder.decode_to_string(before_mark.unwrap_or(piece), &mut text, false);
                lock(&out).print(text);
                if before_mark.is_some() {
                    let _ = marked.send(());
                }
            }
        }
    });
    marks
}

impl Link {
    pub fn open(is_remote: bool) -> io::Result<Self> {
        system::crash_quietly();
        let streams = system::take_streams()?;
        let mut stream = streams.replies;
        protocol::greet(&mut stream)?;
        let out = Arc::new(Mutex::new(Outgoing {
            stream,
            generation: 0,
            allowance: None,
        }));
        let pulse = Pulse::new();
        let requests = receive_requests(pulse.listen(BufReader::new(streams.requests)));
        if is_remote {
            keep_pulse(pulse, out.clone());
        }
        Ok(Self {
            is_remote,
            marks: forward_printed(streams.printed, out.clone()),
            out,
            requests,
            last_alive: Cell::new(Instant::now()),
        })
    }

    pub fn next(&self) -> ToWorker {
        let (generation, request) = self.requests.recv().unwrap_or_else(|_| system::exit_now());
        let mut out = lock(&self.out);
        if generation != out.generation {
            let prints = matches!(
                request,
                ToWorker::Request(Request::Advance(_) | Request::LoadPlan(_))
            );
            out.generation = generation;
            out.allowance = prints.then_some(limits::PRINTED_BYTES);
            self.last_alive.set(Instant::now());
        }
        request
    }

    /// Sends this process's log to the engine from now on. Nothing may log while it holds `out`.
    pub fn start_log(&self, filter: &str) {
        let out = self.out.clone();
        log::init_with(filter, move |line| {
            lock(&out).send(&FromWorker::Log(line.into()));
        });
    }

    pub fn note(&self, note: Note) {
        lock(&self.out).send(&FromWorker::Note(note));
    }

    /// Restarts the engine's time limit, cheaply enough to call for every frame.
    pub fn alive(&self) {
        if self.last_alive.get().elapsed() > Duration::from_millis(20) {
            self.last_alive.set(Instant::now());
            lock(&self.out).send(&FromWorker::Alive);
        }
    }

    /// Does work that waits for a disk, which the time limit for kernels is not meant for.
    pub fn while_alive<T: Send>(&self, work: impl FnOnce() -> T + Send) -> T {
        let (done, result) = channel();
        thread::scope(|scope| {
            scope.spawn(move || done.send(work()).is_ok());
            loop {
                match result.recv_timeout(Duration::from_millis(50)) {
                    Ok(result) => return result,
                    Err(RecvTimeoutError::Timeout) => self.alive(),
                    Err(RecvTimeoutError::Disconnected) => system::exit_now(),
                }
            }
        })
    }

    /// Waits until all that has been printed is on its way.
    pub fn flush_printed(&self) {
        self.marks.try_iter().for_each(drop);
        system::flush_printed();
        system::print(&[MARK]);
        let _ = self.marks.recv_timeout(Duration::from_secs(5));
    }

    pub fn reply(&self, reply: Result<Reply>) {
        if matches!(
            reply,
            Ok(Reply::LoadPlan(_) | Reply::Advance(_) | Reply::SampleFrames(_)) | Err(_)
        ) {
            self.flush_printed();
        }
        lock(&self.out).send(&FromWorker::Reply(reply.into()));
    }

    pub fn receive_file(&self, sent: SentFile) -> io::Result<File> {
        protocol::socket::receive_file(&lock(&self.out).stream, sent)
    }
}
