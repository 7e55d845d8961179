use serde::{Deserialize, Serialize};
use std::fmt;

/// A content hash, which names sources, data and cached results.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Key([u8; 16]);

impl Key {
    pub fn of_bytes(bytes: &[u8]) -> Self {
        let mut key = [0; 16];
        blake3::Hasher::new().update(bytes).finalize_xof().fill(&mut key);
        Self(key)
    }

    pub fn of(value: &impl Serialize) -> Self {
        Self::of_bytes(&postcard::to_stdvec(value).expect("plain data always serialises"))
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:032x}", u128::from_be_bytes(self.0))
    }
}
