use serde::{Deserialize, Serialize};
use std::{fmt, io};

/// A content hash, which names sources, data and cached results.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Key([u8; 16]);

impl Key {
    pub fn of_bytes(bytes: &[u8]) -> Self {
        let mut maker = KeyMaker::default();
        maker.add(bytes);
        maker.finish()
    }

    pub fn of(value: &impl Serialize) -> Self {
        Self::of_bytes(&postcard::to_stdvec(value).expect("plain data always serialises"))
    }
}

/// Makes the key of bytes that come in pieces.
#[derive(Default)]
pub struct KeyMaker(blake3::Hasher);

impl KeyMaker {
    pub fn add(&mut self, bytes: &[u8]) {
        self.0.update(bytes);
    }

    pub fn add_all(&mut self, reader: impl io::Read) -> io::Result<()> {
        self.0.update_reader(reader).map(drop)
    }

    pub fn finish(&self) -> Key {
        let mut key = [0; 16];
        self.0.finalize_xof().fill(&mut key);
        Key(key)
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:032x}", u128::from_be_bytes(self.0))
    }
}
