//! Putting pictures into memory that the window holds too.

use super::cl::{Device, Handle, Mem, PinnedMemory, Queue, call, check, create};
use super::gl::GlBuffer;
use super::machine::Machine;
use super::system::hand_over;
use crate::data::{COPY_BLOCK_BYTES, copy_blocks};
use crate::model::{DeviceKind, Error, Result};
use crate::protocol::calls::{AttachSlot, Present, WriteTestPattern};
use crate::protocol::{CardMemory, SlotMemory, test_pattern};
use memmap2::MmapMut;
use opencl3::memory::CL_MEM_READ_WRITE;
use std::collections::HashMap;
use std::fs::File;
use std::ptr::{null, null_mut};

/// The memory that the window has handed over, by the number that it gave each piece.
#[derive(Default)]
pub struct Slots {
    slots: HashMap<usize, Slot>,
    /// Pictures are read back through this.
    pinned: Option<PinnedMemory>,
}

/// A smaller picture is read back directly.
const LEAST_BYTES_PINNED: usize = 1 << 20;

enum Slot {
    Host(MmapMut),
    /// The window's GPU memory, imported directly or through a GL buffer.
    Device {
        mem: Mem,
        import: Import,
        bytes: usize,
    },
}

type Handover =
    unsafe extern "system" fn(Handle, u32, *const Handle, u32, *const Handle, *mut Handle) -> i32;

/// Memory of another API may be used only between acquiring and releasing it.
enum Import {
    External {
        acquire: Handover,
        release: Handover,
    },
    Gl(GlBuffer),
}

impl Import {
    fn external(device: Device) -> Result<Self> {
        let find = |name| {
            let function = device
                .extension(name)
                .ok_or_else(|| Error::limit("the driver has no cl_khr_external_memory"))?;
            // SAFETY: the extension declares both functions with this type.
            Ok(unsafe { std::mem::transmute::<Handle, Handover>(function) })
        };
        Ok(Self::External {
            acquire: find(c"clEnqueueAcquireExternalMemObjectsKHR")?,
            release: find(c"clEnqueueReleaseExternalMemObjectsKHR")?,
        })
    }

    /// Waits until the window can read what `work` put in `mem`.
    fn lend(&self, queue: &Queue, mem: &Mem, work: impl FnOnce() -> Result<()>) -> Result<()> {
        // SAFETY: both handles are live, and no event is given or asked for.
        let hand = |what, function: &Handover| {
            check(
                what,
                Some(unsafe { function(queue.0, 1, &mem.0, 0, null(), null_mut()) }),
            )
        };
        match self {
            Self::External { acquire, release } => {
                hand("take the window's memory", acquire)?;
                let worked = work();
                hand("give back the window's memory", release)?;
                queue.finish().and(worked)
            }
            Self::Gl(buffer) => {
                call!(
                    "take a GL buffer",
                    clEnqueueAcquireGLObjects(queue.0, 1, &mem.0, 0, null(), null_mut())
                )?;
                let worked = work();
                call!(
                    "give back a GL buffer",
                    clEnqueueReleaseGLObjects(queue.0, 1, &mem.0, 0, null(), null_mut())
                )?;
                queue.finish()?;
                buffer.finish();
                worked
            }
        }
    }
}

impl Slots {
    pub fn attach(&mut self, machine: &Machine<'_>, call: AttachSlot) -> Result<()> {
        let receive = |sent| machine.link.receive_file(sent).map_err(cannot_take);
        self.slots.remove(&call.slot);
        let slot = match call.memory {
            // SAFETY: the engine made this memory for one slot, never shrinks it, and reads it only between requests.
            SlotMemory::Host(sent) => {
                Slot::Host(unsafe { MmapMut::map_mut(&receive(sent)?) }.map_err(cannot_take)?)
            }
            SlotMemory::Shared(sent, memory) => import_directly(machine, receive(sent)?, memory)?,
            SlotMemory::Gl(sent, memory) => import_through_gl(machine, receive(sent)?, memory)?,
        };
        self.slots.insert(call.slot, slot);
        Ok(())
    }

    pub fn present(&mut self, machine: &Machine<'_>, call: Present) -> Result<()> {
        let memory = machine.memory(call.resource)?;
        let queue = &machine.queue;
        let len = call.region.len() * memory.layout().elem.size();
        if let Some(Slot::Host(map)) = self.slots.get_mut(&call.slot)
            && let Some(out) = map.get_mut(..len)
            && let Some(staged) = pinned_bytes(&mut self.pinned, machine, len)
        {
            memory.read_region(queue, call.region, staged)?;
            copy_blocks(
                out.chunks_mut(COPY_BLOCK_BYTES),
                staged,
                <[u8]>::copy_from_slice,
            );
            return Ok(());
        }
        let read = |out: &mut [u8]| memory.read_region(queue, call.region, out);
        let copy = |to: &Mem| memory.copy_to_buffer(queue, call.region, to);
        fill(self.slot(call.slot)?, queue, len, read, copy)
    }

    pub fn write_test_pattern(
        &mut self,
        machine: &Machine<'_>,
        call: WriteTestPattern,
    ) -> Result<()> {
        let queue = &machine.queue;
        let buffer = machine.context.buffer(call.bytes, 0)?;
        queue.write(&buffer, 0, &test_pattern(call.seed, call.bytes))?;
        let read = |out: &mut [u8]| queue.read(&buffer, 0, out);
        let copy = |to: &Mem| queue.copy(&buffer, 0, to, call.bytes).map(|()| true);
        fill(self.slot(call.slot)?, queue, call.bytes, read, copy)
    }

    fn slot(&mut self, number: usize) -> Result<&mut Slot> {
        let slot = self.slots.get_mut(&number);
        slot.ok_or_else(|| Error::limit("the slot has no memory"))
    }
}

/// `None` where a direct read is as quick, or the driver has no such memory to spare.
fn pinned_bytes<'a>(
    pinned: &'a mut Option<PinnedMemory>,
    machine: &Machine<'_>,
    len: usize,
) -> Option<&'a mut [u8]> {
    if len < LEAST_BYTES_PINNED || machine.info.kind == DeviceKind::Cpu {
        return None;
    }
    pinned.take_if(|pinned| pinned.bytes().len() < len);
    if pinned.is_none() {
        let queue = machine.context.queue(machine.device, false).ok()?;
        *pinned = PinnedMemory::new(&machine.context, queue, len).ok();
    }
    pinned.as_mut()?.bytes().get_mut(..len)
}

fn cannot_take(why: std::io::Error) -> Error {
    Error::limit(format!("cannot take the window's memory: {why}"))
}

fn import_directly(machine: &Machine<'_>, file: File, memory: CardMemory) -> Result<Slot> {
    // An older driver's table of functions ends before the one that imports.
    if !machine.info.is_at_least(3, 0) {
        return Err(Error::limit("importing memory needs OpenCL 3.0"));
    }
    let import = Import::external(machine.device)?;
    let context = machine.context.raw();
    let mem = hand_over(file, |descriptor| {
        let properties = [memory.handle_type as u64, descriptor as u64, 0];
        create!(
            "import the window's memory",
            clCreateBufferWithProperties(
                context,
                properties.as_ptr(),
                CL_MEM_READ_WRITE,
                memory.allocated_bytes,
                null_mut()
            )
        )
    })?;
    Ok(Slot::Device {
        mem: Mem(mem),
        import,
        bytes: memory.bytes,
    })
}

fn import_through_gl(machine: &Machine<'_>, file: File, memory: CardMemory) -> Result<Slot> {
    let Some(gl) = &machine.gl else {
        return Err(Error::limit("the worker has no GL context"));
    };
    let buffer = gl.import(file, memory)?;
    let mem = create!(
        "share a GL buffer",
        clCreateFromGLBuffer(machine.context.raw(), CL_MEM_READ_WRITE, buffer.name)
    )?;
    Ok(Slot::Device {
        mem: Mem(mem),
        import: Import::Gl(buffer),
        bytes: memory.bytes,
    })
}

/// Fills a slot with `len` bytes, and waits until the window can read them.
/// `copy` fills device memory directly, or says that it cannot; `read` fills host memory.
fn fill(
    slot: &mut Slot,
    queue: &Queue,
    len: usize,
    read: impl Fn(&mut [u8]) -> Result<()>,
    copy: impl Fn(&Mem) -> Result<bool>,
) -> Result<()> {
    let too_small = || Error::limit("the picture is larger than its slot");
    match slot {
        Slot::Host(map) => read(map.get_mut(..len).ok_or_else(too_small)?),
        Slot::Device { bytes, .. } if len > *bytes => Err(too_small()),
        Slot::Device { mem, import, .. } => import.lend(queue, mem, || {
            if copy(mem)? {
                return Ok(());
            }
            let mut bytes = vec![0; len];
            read(&mut bytes)?;
            queue.write(mem, 0, &bytes)
        }),
    }
}
