//! Telling a quiet link from a dead one. Over a network each end beats, and gives up on the other's silence.

use std::io::{self, Read};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

pub const BEAT: Duration = Duration::from_secs(2);
pub const SILENCE: Duration = Duration::from_secs(20);

/// When something last happened, shared between threads.
#[derive(Clone)]
pub struct Pulse(Arc<Mutex<Instant>>);

impl Pulse {
    pub fn new() -> Self {
        Self(Arc::new(Mutex::new(Instant::now())))
    }

    pub fn touch(&self) {
        *self.0.lock().expect("no holder panics") = Instant::now();
    }

    /// Leaves a span out of the time that has passed.
    pub fn excuse(&self, span: Duration) {
        let mut last = self.0.lock().expect("no holder panics");
        *last = Instant::now().min(*last + span);
    }

    pub fn elapsed(&self) -> Duration {
        self.0.lock().expect("no holder panics").elapsed()
    }

    /// `input`, with every byte counted as a sign of life: one message may take minutes on a slow link.
    pub fn listen<R: Read>(&self, input: R) -> impl Read + use<R> {
        Listener(input, self.clone())
    }
}

struct Listener<R>(R, Pulse);

impl<R: Read> Read for Listener<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer).inspect(|_| self.1.touch())
    }
}
