//! The values of the requests that go through a frame one operation at a time, and run variants of its kernels.

use super::messages::Progress;
use crate::model::{Elem, Key, LaunchId, ResourceId};
use crate::plan::Resolved;
use serde::{Deserialize, Serialize};

/// One list of a plan's operations, in the order that they run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Stage {
    /// The passes that a reset runs.
    Once,
    Frame(u64),
}

/// A launch or a fill.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Operation {
    /// `None` for a fill.
    pub launch: Option<LaunchId>,
    /// The round of each loop around it that has several, outermost first.
    pub rounds: Vec<usize>,
    pub written: Vec<WrittenResource>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct WrittenResource {
    pub resource: ResourceId,
    /// The allocation whose memory the resource has then.
    pub storage: ResourceId,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Replayed {
    /// What ran, if that was asked for.
    pub done: Vec<Operation>,
    /// `None` at the end of the stage.
    pub next: Option<Operation>,
    /// The next launch's sizes and arguments.
    pub sizes: Option<Resolved>,
    pub progress: Progress,
}

/// A buffer that a variant takes after the kernel's own arguments.
#[derive(Debug, Serialize, Deserialize)]
pub struct AddedBuffer {
    /// What it starts with. The rest is undefined.
    #[serde(with = "serde_bytes")]
    pub start: Vec<u8>,
    pub size: usize,
}

/// A rewritten kernel that is tried in place of a launch.
#[derive(Debug, Serialize, Deserialize)]
pub struct TriedVariant {
    pub key: Key,
    pub buffers: Vec<AddedBuffer>,
    /// In place of the launch's own sizes and offset.
    pub sizes: Option<TrialSizes>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct TrialSizes {
    pub global: [usize; 3],
    pub local: [usize; 3],
}

/// How long a tried launch took, by both clocks.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct TrialTime {
    pub event_ns: u64,
    pub wall_ns: u64,
}

/// A variant that runs in place of a launch, and stores one value for each work-item.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ProbeBinding {
    pub launch: LaunchId,
    pub variant: Key,
    pub elem: Elem,
    /// Stands for the expression. The last values stay while that is the same, so that the view does not blink.
    pub subject: Key,
}
