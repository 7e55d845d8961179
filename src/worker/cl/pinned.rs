//! Host memory that the driver has locked in place. A card writes to it several times as fast as to any other.

use super::api::Handle;
use super::context::ClContext;
use super::handles::{Mem, Queue};
use super::status::{call, create};
use crate::model::Result;
use opencl3::memory::{CL_MAP_READ, CL_MAP_WRITE, CL_MEM_ALLOC_HOST_PTR};
use std::ptr::{null, null_mut};

/// It stays mapped, since mapping would move its contents each time.
pub struct PinnedMemory {
    buffer: Mem,
    queue: Queue,
    start: Handle,
    len: usize,
}

impl PinnedMemory {
    pub fn new(context: &ClContext, queue: Queue, len: usize) -> Result<Self> {
        let buffer = context.buffer(len, CL_MEM_ALLOC_HOST_PTR)?;
        let flags = CL_MAP_READ | CL_MAP_WRITE;
        let start = create!(
            "map a buffer",
            clEnqueueMapBuffer(queue.0, buffer.0, 1, flags, 0, len, 0, null(), null_mut())
        )?;
        Ok(Self {
            buffer,
            queue,
            start,
            len,
        })
    }

    pub fn bytes(&mut self) -> &mut [u8] {
        // SAFETY: a blocking map gave `len` bytes, which nothing else touches until the drop.
        unsafe { std::slice::from_raw_parts_mut(self.start.cast(), self.len) }
    }

    fn unmap(&self) -> Result<()> {
        call!(
            "unmap a buffer",
            clEnqueueUnmapMemObject(
                self.queue.0,
                self.buffer.0,
                self.start,
                0,
                null(),
                null_mut()
            )
        )?;
        self.queue.finish()
    }
}

impl Drop for PinnedMemory {
    fn drop(&mut self) {
        let _ = self.unmap();
    }
}
