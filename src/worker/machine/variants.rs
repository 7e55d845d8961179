//! What a machine keeps for the debugger: rewritten kernels, and the memory that they use.

use crate::model::{Error, Key, ResourceId, Result};
use crate::protocol::{ProbeBinding, ProbeProgress};
use crate::worker::cl::{Kernel, Mem};
use crate::worker::memory::Memory;
use std::collections::HashMap;
use std::rc::Rc;

#[derive(Default)]
pub struct Variants {
    pub kernels: HashMap<Key, Rc<Kernel>>,
    /// The last variant's added buffers, each with its size.
    pub buffers: Vec<(Mem, usize)>,
    /// What the launch that was tried can write, as it was before. Each goes by its allocation.
    pub undo: Vec<(ResourceId, Mem)>,
    pub probe: Option<ActiveProbe>,
}

pub struct ActiveProbe {
    pub binding: ProbeBinding,
    pub kernel: Rc<Kernel>,
    /// `None` until its launch has run.
    pub result: Option<ProbeResult>,
}

pub struct ProbeResult {
    pub values: Memory,
    pub mask: Memory,
    pub frame: u64,
    pub operation: usize,
    pub round: Option<usize>,
}

impl Variants {
    pub fn kernel(&self, key: Key) -> Result<Rc<Kernel>> {
        let found = self.kernels.get(&key).cloned();
        found.ok_or_else(|| Error::input("the rewritten kernel is not built"))
    }

    pub fn probe_result(&self) -> Option<&ProbeResult> {
        self.probe.as_ref()?.result.as_ref()
    }

    pub fn probe_progress(&self) -> Option<ProbeProgress> {
        let probe = self.probe.as_ref()?;
        probe.result.as_ref().map(|result| ProbeProgress {
            launch: probe.binding.launch,
            operation: result.operation,
            round: result.round,
            layout: result.values.layout().clone(),
            frame: result.frame,
        })
    }
}
