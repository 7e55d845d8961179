//! The commands that a queue takes. Reads and writes wait for their end.

use super::api::Handle;
use super::handles::{Event, Kernel, Mem, Queue};
use super::status::{call, create};
use crate::model::Result;
use crate::plan::Resolved;
use std::ptr::{null, null_mut};

/// A box of an image: its origin and its size, in pixels.
pub type Part = ([usize; 3], [usize; 3]);

impl Queue {
    pub fn finish(&self) -> Result<()> {
        call!("finish the work", clFinish(self.0))
    }

    fn enqueue(
        &self,
        kernel: &Kernel,
        global: &[usize],
        local: Option<&[usize]>,
        offset: Option<&[usize]>,
        event: *mut Handle,
    ) -> Result<()> {
        let [local, offset] = [local, offset].map(|sizes| sizes.map_or(null(), <[usize]>::as_ptr));
        call!(
            "launch",
            clEnqueueNDRangeKernel(
                self.0,
                kernel.0,
                global.len() as u32,
                offset,
                global.as_ptr(),
                local,
                0,
                null(),
                event
            )
        )
    }

    pub fn launch(&self, kernel: &Kernel, sizes: &Resolved, timed: bool) -> Result<Option<Event>> {
        let mut event = null_mut();
        self.enqueue(
            kernel,
            &sizes.global,
            sizes.local.as_deref(),
            sizes.offset.as_deref(),
            if timed { &mut event } else { null_mut() },
        )?;
        Ok(timed.then(|| Event(event)))
    }

    /// Launches over one axis, and waits.
    pub fn run(&self, kernel: &Kernel, items: usize) -> Result<Event> {
        self.run_over(kernel, &[items])
    }

    /// Launches with the driver's choice of work-groups, and waits.
    pub fn run_over(&self, kernel: &Kernel, global: &[usize]) -> Result<Event> {
        let mut event = null_mut();
        self.enqueue(kernel, global, None, None, &mut event)?;
        let event = Event(event);
        self.finish().map(|()| event)
    }

    pub fn read(&self, buffer: &Mem, at: usize, out: &mut [u8]) -> Result<()> {
        call!(
            "read a buffer",
            clEnqueueReadBuffer(
                self.0,
                buffer.0,
                1,
                at,
                out.len(),
                out.as_mut_ptr().cast(),
                0,
                null(),
                null_mut()
            )
        )
    }

    pub fn write(&self, buffer: &Mem, at: usize, bytes: &[u8]) -> Result<()> {
        call!(
            "write a buffer",
            clEnqueueWriteBuffer(
                self.0,
                buffer.0,
                1,
                at,
                bytes.len(),
                bytes.as_ptr().cast(),
                0,
                null(),
                null_mut()
            )
        )
    }

    /// `pattern` is 1, 2, 4 … 128 bytes. Needs OpenCL 1.2.
    pub fn fill(&self, buffer: &Mem, pattern: &[u8], bytes: usize) -> Result<()> {
        call!(
            "fill a buffer",
            clEnqueueFillBuffer(
                self.0,
                buffer.0,
                pattern.as_ptr().cast(),
                pattern.len(),
                0,
                bytes,
                0,
                null(),
                null_mut()
            )
        )
    }

    pub fn copy(&self, from: &Mem, at: usize, to: &Mem, bytes: usize) -> Result<()> {
        call!(
            "copy a buffer",
            clEnqueueCopyBuffer(self.0, from.0, to.0, at, 0, bytes, 0, null(), null_mut())
        )
    }

    /// `out` must have exactly the part's size.
    pub fn read_image(&self, image: &Mem, (origin, size): Part, out: &mut [u8]) -> Result<()> {
        call!(
            "read an image",
            clEnqueueReadImage(
                self.0,
                image.0,
                1,
                origin.as_ptr(),
                size.as_ptr(),
                0,
                0,
                out.as_mut_ptr().cast(),
                0,
                null(),
                null_mut()
            )
        )
    }

    /// `bytes` must have exactly the part's size.
    pub fn write_image(&self, image: &Mem, (origin, size): Part, bytes: &[u8]) -> Result<()> {
        call!(
            "write an image",
            clEnqueueWriteImage(
                self.0,
                image.0,
                1,
                origin.as_ptr(),
                size.as_ptr(),
                0,
                0,
                bytes.as_ptr().cast_mut().cast(),
                0,
                null(),
                null_mut()
            )
        )
    }

    pub fn copy_image(&self, from: &Mem, to: &Mem, size: [usize; 3]) -> Result<()> {
        let origin = [0; 3];
        call!(
            "copy an image",
            clEnqueueCopyImage(
                self.0,
                from.0,
                to.0,
                origin.as_ptr(),
                origin.as_ptr(),
                size.as_ptr(),
                0,
                null(),
                null_mut()
            )
        )
    }

    pub fn copy_image_to_buffer(
        &self,
        from: &Mem,
        (origin, size): Part,
        to: &Mem,
        at: usize,
    ) -> Result<()> {
        call!(
            "copy an image",
            clEnqueueCopyImageToBuffer(
                self.0,
                from.0,
                to.0,
                origin.as_ptr(),
                size.as_ptr(),
                at,
                0,
                null(),
                null_mut()
            )
        )
    }

    pub fn copy_buffer_to_image(&self, from: &Mem, to: &Mem, size: [usize; 3]) -> Result<()> {
        let origin = [0; 3];
        call!(
            "copy a buffer to an image",
            clEnqueueCopyBufferToImage(
                self.0,
                from.0,
                to.0,
                0,
                origin.as_ptr(),
                size.as_ptr(),
                0,
                null(),
                null_mut()
            )
        )
    }

    /// Lends `work` a buffer's memory on the host.
    pub fn with_mapped<T>(
        &self,
        buffer: &Mem,
        bytes: usize,
        work: impl FnOnce(&mut [u8]) -> Result<T>,
    ) -> Result<T> {
        let flags = opencl3::memory::CL_MAP_READ | opencl3::memory::CL_MAP_WRITE;
        let start = create!(
            "map a buffer",
            clEnqueueMapBuffer(self.0, buffer.0, 1, flags, 0, bytes, 0, null(), null_mut())
        )?;
        // SAFETY: a blocking map gives `bytes` bytes that nothing else touches until the unmap below.
        let result = work(unsafe { std::slice::from_raw_parts_mut(start.cast(), bytes) });
        call!(
            "unmap a buffer",
            clEnqueueUnmapMemObject(self.0, buffer.0, start, 0, null(), null_mut())
        )
        .and(result)
    }
}
