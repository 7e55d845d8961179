//! What the engine and a worker say to each other, over any byte stream.

pub mod calls;
mod ending;
mod envelope;
mod messages;
mod pulse;
mod replay;
mod sharing;
pub mod socket;

pub use calls::{RemoteCall, Reply, Request};
pub use ending::Ending;
pub use envelope::{FromWorker, Need, Note, ToWorker};
pub use messages::*;
pub use pulse::{BEAT, Pulse, SILENCE};
pub use replay::*;
pub use sharing::{CardIdentity, CardMemory, SlotMemory};

use serde::Serialize;
use serde::de::DeserializeOwned;
use std::io::{self, BufRead, Read, Write};

const GREETING: &str = "clpad worker ";
/// Both ends must match exactly. The number after the `+` rises whenever a message changes.
pub const VERSION: &str = concat!(env!("CARGO_PKG_VERSION"), "+11");
const MOST_BYTES_BEFORE_GREETING: u64 = 1 << 20;

pub fn greet(out: &mut impl Write) -> io::Result<()> {
    out.write_all(format!("\n{GREETING}{VERSION}\n").as_bytes())?;
    out.flush()
}

/// The other end's version. A login script may print any text first.
pub fn read_greeting(input: &mut impl BufRead) -> io::Result<String> {
    for line in input.take(MOST_BYTES_BEFORE_GREETING).split(b'\n') {
        if let Some(version) = line?.strip_prefix(GREETING.as_bytes()) {
            return Ok(String::from_utf8_lossy(version).into_owned());
        }
    }
    Err(io::ErrorKind::UnexpectedEof.into())
}

/// Writes a length and a message. A reply carries its request's generation, so that a stale one can be dropped.
pub fn send(out: &mut impl Write, generation: u64, message: &impl Serialize) -> io::Result<()> {
    let mut frame =
        postcard::to_extend(&(generation, message), vec![0; 4]).map_err(io::Error::other)?;
    let len = u32::try_from(frame.len() - 4).map_err(io::Error::other)?;
    frame[..4].copy_from_slice(&len.to_le_bytes());
    out.write_all(&frame)?;
    out.flush()
}

pub fn receive<T: DeserializeOwned>(input: &mut impl Read) -> io::Result<(u64, T)> {
    let mut len = [0; 4];
    input.read_exact(&mut len)?;
    let len = u32::from_le_bytes(len);
    // A worker whose memory a kernel overwrote may claim any length.
    let mut frame = Vec::with_capacity((len as usize).min(2 * crate::data::CHUNK_BYTES));
    input.take(len.into()).read_to_end(&mut frame)?;
    postcard::from_bytes(&frame).map_err(io::Error::other)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn messages_follow_any_banner_and_a_cut_one_is_an_error() {
        let mut stream = b"Welcome \xff".to_vec();
        greet(&mut stream).unwrap();
        send(&mut stream, 7, &ToWorker::Chunk(vec![1, 2, 3])).unwrap();
        let mut whole = &stream[..];
        assert_eq!(read_greeting(&mut whole).unwrap(), VERSION);
        assert!(receive::<ToWorker>(&mut &whole[..whole.len() - 1]).is_err());
        assert!(
            matches!(receive(&mut whole).unwrap(), (7, ToWorker::Chunk(bytes)) if bytes == [1, 2, 3])
        );
    }
}
