//! One buffer or image on the device, read and written by flat element index.

use super::guard_bands::GuardBands;
use super::image_parts::{parts, pixels};
use crate::data::{self, CHUNK_BYTES, Mapping, chunks};
use crate::model::{
    BufferAccess, DeviceInfo, DeviceKind, Error, ImageKind, Layout, Region, Result,
};
use crate::plan::Allocation;
use crate::worker::cl::{ClContext, Device, Mem, Queue, number};

pub struct Memory {
    pub allocation: Allocation,
    pub mem: Mem,
    bands: Option<GuardBands>,
    can_fill: bool,
    /// Whether its contents may differ from its first.
    pub dirty: bool,
    /// Its first contents, where making them again would be slow.
    pub first: Option<Mem>,
    /// Its contents when timing began.
    pub snapshot: Option<Mem>,
    /// What an image over a buffer lies on. It is released after the image.
    _under: Option<Mem>,
}

impl Memory {
    pub fn new(
        context: &ClContext,
        queue: &Queue,
        info: &DeviceInfo,
        allocation: Allocation,
        guards: bool,
    ) -> Result<Self> {
        let layout = &allocation.layout;
        let guarded = if guards && layout.image.is_none() {
            GuardBands::allocate(context, queue, info, layout.size_bytes())?
        } else {
            None
        };
        let (mem, bands) = match guarded {
            Some((mem, bands)) => (mem, Some(bands)),
            None => {
                let flags = access_flags(allocation.access, info);
                (allocate_plain(context, &allocation, flags)?, None)
            }
        };
        // Oclgrind takes what a fill wrote to be uninitialised.
        let can_fill = info.is_at_least(1, 2) && info.kind != DeviceKind::Simulator;
        Ok(Self {
            allocation,
            mem,
            bands,
            can_fill,
            dirty: true,
            first: None,
            snapshot: None,
            _under: None,
        })
    }

    /// Another resource over this buffer's memory.
    pub fn view(
        &self,
        context: &ClContext,
        device: Device,
        allocation: Allocation,
        offset: usize,
    ) -> Result<Self> {
        let layout = &allocation.layout;
        let part = || match &self.bands {
            Some(bands) => bands.part(offset, layout.size_bytes()),
            None => self.mem.sub_buffer(offset, layout.size_bytes()),
        };
        let (mem, under) = match layout.image.zip(allocation.image_kind) {
            Some((format, kind)) => {
                check_row_pitch(device, layout)?;
                let part = (offset > 0).then(part).transpose()?;
                let under = part.as_ref().unwrap_or(&self.mem);
                let image = context.image(
                    format,
                    kind,
                    layout.extent(),
                    image_flags(&allocation),
                    Some(under),
                );
                (image.map_err(refused_over_a_buffer)?, part)
            }
            None if layout.size_bytes() == self.layout().size_bytes() => {
                (self.mem.retained()?, None)
            }
            None => (part()?, None),
        };
        Ok(Self {
            allocation,
            mem,
            bands: None,
            can_fill: self.can_fill,
            dirty: false,
            first: None,
            snapshot: None,
            _under: under,
        })
    }

    pub fn is_view(&self) -> bool {
        self.allocation.view.is_some()
    }

    /// Whether it must be saved to save the state of a run. A view is saved with its owner.
    pub fn holds_changes(&self) -> bool {
        self.allocation.changes && !self.is_view()
    }

    /// The same contents with or without guard bands, moved on the device so that nothing is uploaded again.
    pub fn with_guards(
        self,
        context: &ClContext,
        queue: &Queue,
        info: &DeviceInfo,
        guards: bool,
    ) -> Result<Self> {
        if self.layout().image.is_some() {
            return Ok(self);
        }
        let new = Self::new(context, queue, info, self.allocation.clone(), guards)?;
        new.restore(queue, &self.mem)
            .and_then(|()| queue.finish())?;
        Ok(Self {
            dirty: self.dirty,
            first: self.first,
            ..new
        })
    }

    pub fn layout(&self) -> &Layout {
        &self.allocation.layout
    }

    pub fn has_bands(&self) -> bool {
        self.bands.is_some()
    }

    pub fn is_unguarded(&self) -> bool {
        self.bands.is_none() && self.layout().image.is_none() && !self.is_view()
    }

    /// The first and last element of each write outside it, since the last call.
    pub fn take_overruns(&self, queue: &Queue) -> Result<Vec<(i64, i64)>> {
        match &self.bands {
            Some(bands) => bands.take_overruns(queue, self.layout()),
            None => Ok(Vec::new()),
        }
    }

    /// From the resource's own format to its stand-in, and back.
    fn stand_in(&self) -> Option<[Mapping; 2]> {
        let format = self
            .layout()
            .image
            .filter(|_| self.allocation.stand_in.is_some())?;
        let scalar = format.channel.scalar();
        let lanes = format.order.lanes();
        let one = if format.channel.is_normalized() {
            self.layout().white()
        } else {
            1.0
        };
        let own = if lanes == "rgb" { "rgb_" } else { lanes };
        // Luminance is written to the red channel alone.
        let stored = if lanes == "l" { "r___" } else { "rgba" };
        Some([
            Mapping::channels(scalar, own, "rgba", one),
            Mapping::channels(scalar, stored, own, one),
        ])
    }

    fn read_run(&self, queue: &Queue, first: usize, out: &mut [u8]) -> Result<()> {
        let size = self.layout().elem.size();
        if self.layout().image.is_none() {
            return queue.read(&self.mem, first * size, out);
        }
        let Some([_, back]) = self.stand_in() else {
            return self.read_pixels(queue, first, size, out);
        };
        let mut stored = vec![0; out.len() / size * back.from_size];
        self.read_pixels(queue, first, back.from_size, &mut stored)?;
        out.copy_from_slice(&back.apply(&stored).expect("a copy cannot fail"));
        Ok(())
    }

    fn read_pixels(
        &self,
        queue: &Queue,
        first: usize,
        pixel_bytes: usize,
        mut out: &mut [u8],
    ) -> Result<()> {
        let end = first + out.len() / pixel_bytes;
        for part in parts(self.layout().extent(), first, end) {
            let (piece, rest) = out.split_at_mut(pixels(part) * pixel_bytes);
            queue.read_image(&self.mem, part, piece)?;
            out = rest;
        }
        Ok(())
    }

    pub(super) fn write_run(&self, queue: &Queue, first: usize, bytes: &[u8]) -> Result<()> {
        let size = self.layout().elem.size();
        self.check_within(Region::run(first, bytes.len() / size))?;
        if self.layout().image.is_none() {
            return queue.write(&self.mem, first * size, bytes);
        }
        let Some([there, _]) = self.stand_in() else {
            return self.write_pixels(queue, first, size, bytes);
        };
        let stored = there.apply(bytes).expect("a copy cannot fail");
        self.write_pixels(queue, first, there.to_size, &stored)
    }

    fn write_pixels(
        &self,
        queue: &Queue,
        first: usize,
        pixel_bytes: usize,
        mut bytes: &[u8],
    ) -> Result<()> {
        let end = first + bytes.len() / pixel_bytes;
        for part in parts(self.layout().extent(), first, end) {
            let (piece, rest) = bytes.split_at(pixels(part) * pixel_bytes);
            queue.write_image(&self.mem, part, piece)?;
            bytes = rest;
        }
        Ok(())
    }

    fn check_within(&self, region: Region) -> Result<()> {
        if region.end() > self.layout().len() || region.step == 0 {
            let name = &*self.allocation.name;
            let last = region.end() - 1;
            return Err(Error::input(format!("`{name}` has no element {last}")));
        }
        Ok(())
    }

    pub fn read(&self, queue: &Queue, region: Region) -> Result<Vec<u8>> {
        let mut bytes = vec![0; region.len() * self.layout().elem.size()];
        self.read_region(queue, region, &mut bytes)?;
        Ok(bytes)
    }

    pub fn read_region(&self, queue: &Queue, region: Region, out: &mut [u8]) -> Result<()> {
        self.check_within(region)?;
        let size = self.layout().elem.size();
        if region.len() == 0 {
            return Ok(());
        } else if region.is_contiguous() {
            return self.read_run(queue, region.first, out);
        }
        let mut span = Vec::new();
        for (row, out) in out.chunks_exact_mut(region.columns * size).enumerate() {
            for run in chunks(region.columns, size * region.step) {
                let picked = Region {
                    step: region.step,
                    ..Region::run(0, run.len())
                };
                span.resize(picked.end() * size, 0);
                self.read_run(
                    queue,
                    region.first + row * region.row_step + run.first * region.step,
                    &mut span,
                )?;
                data::gather(&span, size, picked, &mut out[run.first * size..]);
            }
        }
        Ok(())
    }

    /// Gives `visit` a run in pieces, each a multiple of `multiple` elements, with each piece's first index.
    pub fn scan(
        &self,
        queue: &Queue,
        run: Region,
        multiple: usize,
        mut visit: impl FnMut(usize, &[u8]),
    ) -> Result<()> {
        self.check_within(run)?;
        let size = self.layout().elem.size();
        let per_piece = (CHUNK_BYTES / size).max(1).next_multiple_of(multiple);
        let mut bytes = Vec::new();
        for first in (run.first..run.end()).step_by(per_piece) {
            bytes.resize(per_piece.min(run.end() - first) * size, 0);
            self.read_run(queue, first, &mut bytes)?;
            visit(first, &bytes);
        }
        Ok(())
    }

    /// Copies a run to the start of a buffer without leaving the device; `false` where that cannot be done.
    pub fn copy_to_buffer(&self, queue: &Queue, run: Region, to: &Mem) -> Result<bool> {
        self.check_within(run)?;
        if !run.is_contiguous() || self.allocation.stand_in.is_some() {
            return Ok(false);
        }
        let size = self.layout().elem.size();
        if self.layout().image.is_none() {
            queue.copy(&self.mem, run.first * size, to, run.len() * size)?;
            return Ok(true);
        }
        let mut at = 0;
        for part in parts(self.layout().extent(), run.first, run.end()) {
            queue.copy_image_to_buffer(&self.mem, part, to, at)?;
            at += pixels(part) * size;
        }
        Ok(true)
    }

    /// After a kernel wrote a stand-in: makes the channels that the real format lacks read as they would there.
    pub fn settle_stand_in(&self, queue: &Queue) -> Result<()> {
        chunks(self.layout().len(), self.layout().elem.size()).try_for_each(|run| {
            let mut bytes = vec![0; run.len() * self.layout().elem.size()];
            self.read_run(queue, run.first, &mut bytes)
                .and_then(|()| self.write_run(queue, run.first, &bytes))
        })
    }

    pub fn fill_with(&self, queue: &Queue, element: &[u8]) -> Result<()> {
        let pattern = if element.iter().all(|byte| *byte == element[0]) {
            &element[..1]
        } else {
            element
        };
        if self.can_fill
            && self.layout().image.is_none()
            && pattern.len().is_power_of_two()
            && pattern.len() <= 128
        {
            return queue.fill(&self.mem, pattern, self.layout().size_bytes());
        }
        let mut bytes = Vec::new();
        chunks(self.layout().len(), element.len()).try_for_each(|run| {
            if bytes.is_empty() {
                bytes = element.repeat(run.len());
            }
            self.write_run(queue, run.first, &bytes[..run.len() * element.len()])
        })
    }

    fn copy(&self, queue: &Queue, from: &Mem, to: &Mem) -> Result<()> {
        match self.layout().image {
            Some(_) => queue.copy_image(from, to, self.layout().extent()),
            None => queue.copy(from, 0, to, self.layout().size_bytes()),
        }
    }

    /// Both hold the same number of bytes.
    pub fn copy_to(&self, queue: &Queue, target: &Self) -> Result<()> {
        let whole = Region::run(0, self.layout().len());
        let are_alike = self.layout() == target.layout()
            && self.allocation.image_kind == target.allocation.image_kind;
        match (self.layout().image, target.layout().image) {
            (_, None) if self.copy_to_buffer(queue, whole, &target.mem)? => Ok(()),
            (Some(_), Some(_)) if are_alike => self.copy(queue, &self.mem, &target.mem),
            (None, Some(_)) if target.allocation.stand_in.is_none() => {
                queue.copy_buffer_to_image(&self.mem, &target.mem, target.layout().extent())
            }
            _ => target.write_run(queue, 0, &self.read(queue, whole)?),
        }
    }

    pub fn duplicate(&self, context: &ClContext, queue: &Queue) -> Result<Mem> {
        let copy = allocate_plain(context, &self.allocation, 0)?;
        self.copy(queue, &self.mem, &copy).map(|()| copy)
    }

    pub fn restore(&self, queue: &Queue, from: &Mem) -> Result<()> {
        self.copy(queue, from, &self.mem)
    }
}

fn refused_over_a_buffer(error: Error) -> Error {
    Error::limit(error.to_string()).help("some drivers need the image at the buffer's start; or remove `of`, and copy the buffer to the image")
}

/// Each row of a 2-D image over a buffer must start at a multiple of the device's own number of pixels.
fn check_row_pitch(device: Device, layout: &Layout) -> Result<()> {
    let [_, width] = layout.shape[..] else {
        return Ok(());
    };
    let answer = device.info(opencl3::device::CL_DEVICE_IMAGE_PITCH_ALIGNMENT);
    let pixels = (number(answer) as usize).max(1);
    if width.is_multiple_of(pixels) {
        return Ok(());
    }
    let message = format!(
        "on this device, an image over a buffer must be a multiple of {pixels} pixels wide"
    );
    Err(Error::limit(message).help("widen it, or remove `of` and copy the buffer to it in a pass"))
}

/// The simulator reports a forbidden access. On a real device its effect would be undefined.
fn access_flags(access: BufferAccess, info: &DeviceInfo) -> u64 {
    let is_simulator = info.kind == DeviceKind::Simulator;
    match access {
        BufferAccess::ReadOnly if is_simulator => opencl3::memory::CL_MEM_READ_ONLY,
        BufferAccess::WriteOnly if is_simulator => opencl3::memory::CL_MEM_WRITE_ONLY,
        _ => 0,
    }
}

/// Drivers have some formats only for images that kernels do not write.
fn image_flags(allocation: &Allocation) -> u64 {
    match allocation.access {
        BufferAccess::ReadOnly => opencl3::memory::CL_MEM_READ_ONLY,
        _ => opencl3::memory::CL_MEM_READ_WRITE,
    }
}

fn allocate_plain(context: &ClContext, allocation: &Allocation, flags: u64) -> Result<Mem> {
    let layout = &allocation.layout;
    match allocation
        .stand_in
        .or(layout.image)
        .zip(allocation.image_kind)
    {
        Some((format, ImageKind::LineOverBuffer)) => {
            let under = context.buffer(layout.size_bytes(), 0)?;
            context.image(
                format,
                ImageKind::LineOverBuffer,
                layout.extent(),
                image_flags(allocation),
                Some(&under),
            )
        }
        Some((format, kind)) => {
            context.image(format, kind, layout.extent(), image_flags(allocation), None)
        }
        None => context.buffer(layout.size_bytes(), flags),
    }
}
