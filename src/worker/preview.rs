//! Putting pictures into memory that the window holds too.

use super::cl::{MEM_READ_WRITE, Mem, Queue, call, create};
use super::gl::GlBuffer;
use super::machine::Machine;
use crate::model::{Error, Region, Result};
use crate::protocol::{Route, test_pattern};
use memmap2::MmapMut;
use std::fs::File;
use std::ptr::{null, null_mut};

pub enum Slot {
    Host(MmapMut),
    /// The window's GPU memory, imported directly or through a GL buffer.
    Device {
        mem: Mem,
        gl: Option<GlBuffer>,
        bytes: usize,
    },
}

/// Gives up a descriptor to a driver, which owns it once an import succeeds.
#[cfg(unix)]
pub fn hand_over<T>(file: File, import: impl FnOnce(i32) -> Result<T>) -> Result<T> {
    import(std::os::fd::AsRawFd::as_raw_fd(&file)).inspect(|_| std::mem::forget(file))
}

#[cfg(not(unix))]
pub fn hand_over<T>(_: File, _: impl FnOnce(i32) -> Result<T>) -> Result<T> {
    Err(Error::limit("sharing is not built for this system"))
}

pub fn attach(machine: &mut Machine<'_>, slot: usize, route: Route, bytes: usize) -> Result<()> {
    // From cl_khr_external_memory_opaque_fd.
    const OPAQUE_FD: u64 = 0x2060;
    let failed = |why: std::io::Error| Error::limit(format!("cannot take the window's memory: {why}"));
    let file = machine.link.receive_file().map_err(failed)?;
    machine.slots.remove(&slot);
    let context = machine.context.0;
    let attached = match (route, &machine.gl) {
        // SAFETY: the engine made this memory for one slot, never shrinks it, and reads it only between requests.
        (Route::Readback, _) => Slot::Host(unsafe { MmapMut::map_mut(&file) }.map_err(failed)?),
        (Route::Shared, _) => hand_over(file, |descriptor| {
            let properties = [OPAQUE_FD, descriptor as u64, 0];
            let mem = create!(
                "import the window's memory",
                clCreateBufferWithProperties(context, properties.as_ptr(), MEM_READ_WRITE, bytes, null_mut())
            )?;
            Ok(Slot::Device { mem: Mem(mem), gl: None, bytes })
        })?,
        (Route::Gl, Some(gl)) => {
            let buffer = hand_over(file, |descriptor| gl.import(descriptor, bytes))?;
            let mem = create!("share a GL buffer", clCreateFromGLBuffer(context, MEM_READ_WRITE, buffer.name))?;
            Slot::Device { mem: Mem(mem), gl: Some(buffer), bytes }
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
    let (mem, gl) = match slot {
        Slot::Host(map) => return read(map.get_mut(..len).ok_or_else(too_small)?),
        Slot::Device { bytes, .. } if len > *bytes => return Err(too_small()),
        Slot::Device { mem, gl, .. } => (&*mem, &*gl),
    };
    if gl.is_some() {
        call!("take a GL buffer", clEnqueueAcquireGLObjects(queue.0, 1, &mem.0, 0, null(), null_mut()))?;
    }
    let copied = copy(mem).and_then(|done| {
        let mut bytes = vec![0; if done { 0 } else { len }];
        if done { Ok(()) } else { read(&mut bytes).and_then(|()| queue.write(mem, 0, &bytes)) }
    });
    if gl.is_some() {
        call!("give back a GL buffer", clEnqueueReleaseGLObjects(queue.0, 1, &mem.0, 0, null(), null_mut()))?;
    }
    queue.finish()?;
    gl.iter().for_each(GlBuffer::finish);
    copied
}

fn with_slot(
    machine: &mut Machine<'_>,
    index: usize,
    work: impl FnOnce(&Machine<'_>, &mut Slot) -> Result<()>,
) -> Result<()> {
    let mut slot = machine.slots.remove(&index).ok_or_else(|| Error::limit("the slot has no memory"))?;
    let result = work(machine, &mut slot);
    machine.slots.insert(index, slot);
    result
}

pub fn present(machine: &mut Machine<'_>, resource: usize, region: Region, slot: usize) -> Result<()> {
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
