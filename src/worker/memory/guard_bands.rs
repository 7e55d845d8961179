//! Bands of a known byte on each side of a buffer, which show a write just outside it.

use crate::model::{DeviceInfo, Layout, Result};
use crate::worker::cl::{ClContext, Mem, Queue};

const LEAST_WIDTH: usize = 64 << 10;
/// As a float this is tiny and as an integer huge, so that nearly any write changes it.
const GUARD_BYTE: u8 = 0xa5;

pub struct GuardBands {
    /// It holds a band, the guarded buffer, and another band.
    parent: Mem,
    width: usize,
}

impl GuardBands {
    /// A buffer of `size` bytes between two bands; `None` where the device cannot make one.
    pub fn allocate(
        context: &ClContext,
        queue: &Queue,
        info: &DeviceInfo,
        size: usize,
    ) -> Result<Option<(Mem, Self)>> {
        let width = LEAST_WIDTH.next_multiple_of(info.align_bytes);
        let total = size + 2 * width;
        // Sub-buffers came with OpenCL 1.1.
        if !info.is_at_least(1, 1) || total as u64 > info.max_alloc_bytes {
            return Ok(None);
        }
        let parent = context.buffer(total, 0)?;
        let bands = Self { parent, width };
        bands.paint(queue, 0)?;
        bands.paint(queue, width + size)?;
        Ok(Some((bands.parent.sub_buffer(width, size)?, bands)))
    }

    /// A sub-buffer cannot have one of its own, so a part of the guarded buffer is cut from the same parent.
    pub fn part(&self, offset: usize, size: usize) -> Result<Mem> {
        self.parent.sub_buffer(self.width + offset, size)
    }

    fn paint(&self, queue: &Queue, start: usize) -> Result<()> {
        queue.write(&self.parent, start, &vec![GUARD_BYTE; self.width])
    }

    /// For each band that was written: the first and last element. The band is made whole again.
    pub fn take_overruns(&self, queue: &Queue, layout: &Layout) -> Result<Vec<(i64, i64)>> {
        let mut band = vec![0; self.width];
        let mut overruns = Vec::new();
        for start in [0, self.width + layout.size_bytes()] {
            queue.read(&self.parent, start, &mut band)?;
            // Unlike a search, this has no early exit, and so is vectorised.
            if band.iter().fold(0, |any, byte| any | (byte ^ GUARD_BYTE)) == 0 {
                continue;
            }
            let is_written = |&byte: &u8| byte != GUARD_BYTE;
            let element = |in_band: Option<usize>| {
                let in_buffer = (start + in_band.unwrap_or(0)) as i64 - self.width as i64;
                in_buffer.div_euclid(layout.elem.size() as i64)
            };
            let first = element(band.iter().position(is_written));
            let last = element(band.iter().rposition(is_written));
            overruns.push((first, last));
            self.paint(queue, start)?;
        }
        Ok(overruns)
    }
}
