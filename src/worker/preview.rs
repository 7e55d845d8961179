//! Putting pictures into memory that the window holds too.

use super::cl::{Device, Handle, MEM_READ_WRITE, Mem, Queue, call, check, create};
use super::gl::GlBuffer;
use super::machine::Machine;
use super::system::hand_over;
use crate::model::{Error, Region, Result};
use crate::protocol::{Route, test_pattern};
use memmap2::MmapMut;
use std::ptr::{null, null_mut};

pub enum Slot {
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
pub enum Import {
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

pub fn attach(machine: &mut Machine<'_>, slot: usize, route: Route, bytes: usize) -> Result<()> {
    // From cl_khr_external_memory_opaque_fd.
    const OPAQUE_FD: u64 = 0x2060;
    let failed =
        |why: std::io::Error| Error::limit(format!("cannot take the window's memory: {why}"));
    let file = machine.link.receive_file().map_err(failed)?;
    machine.slots.remove(&slot);
    let context = machine.context.raw();
    let attached = match (route, &machine.gl) {
        // SAFETY: the engine made this memory for one slot, never shrinks it, and reads it only between requests.
        (Route::Readback, _) => Slot::Host(unsafe { MmapMut::map_mut(&file) }.map_err(failed)?),
        (Route::Shared, _) => hand_over(file, |descriptor| {
            // An older driver's table of functions ends before the one that imports.
            if !machine.info.is_at_least(3, 0) {
                return Err(Error::limit("importing memory needs OpenCL 3.0"));
            }
            let import = Import::external(machine.device)?;
            let properties = [OPAQUE_FD, descriptor as u64, 0];
            let mem = create!(
                "import the window's memory",
                clCreateBufferWithProperties(
                    context,
                    properties.as_ptr(),
                    MEM_READ_WRITE,
                    bytes,
                    null_mut()
                )
            )?;
            Ok(Slot::Device {
                mem: Mem(mem),
                import,
                bytes,
            })
        })?,
        (Route::Gl, Some(gl)) => {
            let buffer = hand_over(file, |descriptor| gl.import(descriptor, bytes))?;
            let mem = create!(
                "share a GL buffer",
                clCreateFromGLBuffer(context, MEM_READ_WRITE, buffer.name)
            )?;
            Slot::Device {
                mem: Mem(mem),
                import: Import::Gl(buffer),
                bytes,
            }
        }
        (Route::Gl, None) => return Err(Error::limit("the worker has no GL context")),
    };
    machine.slots.insert(slot, attached);
    Ok(())
}

/// Fills a slot with `len` bytes, and waits until the window can read them.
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

fn with_slot(
    machine: &mut Machine<'_>,
    index: usize,
    work: impl FnOnce(&Machine<'_>, &mut Slot) -> Result<()>,
) -> Result<()> {
    let mut slot = machine
        .slots
        .remove(&index)
        .ok_or_else(|| Error::limit("the slot has no memory"))?;
    let result = work(machine, &mut slot);
    machine.slots.insert(index, slot);
    result
}

pub fn present(
    machine: &mut Machine<'_>,
    resource: crate::model::ResourceId,
    region: Region,
    slot: usize,
) -> Result<()> {
    with_slot(machine, slot, |machine, slot| {
        let (memory, queue) = (machine.memory(resource)?, &machine.queue);
        let len = region.len() * memory.layout().elem.size();
        fill(
            slot,
            queue,
            len,
            |out| memory.read_region(queue, region, out),
            |to| memory.copy_to_buffer(queue, region, to),
        )
    })
}

pub fn prove(machine: &mut Machine<'_>, slot: usize, seed: u8, bytes: usize) -> Result<()> {
    with_slot(machine, slot, |machine, slot| {
        let (buffer, queue) = (machine.context.buffer(bytes, 0)?, &machine.queue);
        queue.write(&buffer, 0, &test_pattern(seed, bytes))?;
        fill(
            slot,
            queue,
            bytes,
            |out| queue.read(&buffer, 0, out),
            |to| queue.copy(&buffer, 0, to, bytes).map(|()| true),
        )
    })
}
