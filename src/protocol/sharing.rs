//! What a worker is told of the memory that pictures go into.

use super::socket::SentFile;
use crate::model::HandleType;
use serde::{Deserialize, Serialize};

/// As Vulkan tells it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct CardIdentity {
    pub uuid: [u8; 16],
    pub driver_uuid: [u8; 16],
    /// Domain, bus, device and function.
    pub pci: Option<[u32; 4]>,
}

/// What an importer must know of memory that the window's card has exported.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct CardMemory {
    pub card: CardIdentity,
    pub handle_type: HandleType,
    pub allocated_bytes: usize,
    /// How much of it pictures may fill.
    pub bytes: usize,
    /// Whether it was allocated for one buffer alone.
    pub is_dedicated: bool,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum SlotMemory {
    Host(SentFile),
    Shared(SentFile, CardMemory),
    Gl(SentFile, CardMemory),
}
