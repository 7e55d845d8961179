//! What a worker leaves on its machine's disk, and keeping each part whole and within its limit.

mod folder;
pub mod pocl;
mod received;
pub mod sources;

pub use received::{Receipt, received};
