//! A buffer of the card's that a worker fills. It belongs to the worker, except while the card reads it.

use crate::engine::preview::{GpuBuffer, Pixels};
use std::sync::Mutex;

#[derive(Clone, Copy)]
pub enum Owner {
    Window,
    Worker,
}

type ChangeOwner = Box<dyn Fn(&wgpu::Buffer, Owner) + Send + Sync>;

pub struct SharedBuffer {
    buffer: wgpu::Buffer,
    /// Puts a change of owner into the card's queue.
    change_owner: ChangeOwner,
    readers: Mutex<usize>,
}

impl SharedBuffer {
    pub fn boxed(buffer: wgpu::Buffer, change_owner: ChangeOwner) -> GpuBuffer {
        Box::new(Self {
            buffer,
            change_owner,
            readers: Mutex::new(0),
        })
    }

    pub fn within(buffer: &GpuBuffer) -> Option<&Self> {
        buffer.downcast_ref()
    }

    pub fn holding(pixels: &Pixels) -> Option<&Self> {
        match pixels {
            Pixels::OnCard(buffer) => Self::within(buffer),
            Pixels::Sent(_) | Pixels::Mapped(_) => None,
        }
    }

    /// Commands that are submitted from now until [`Self::release`] may read it.
    pub fn acquire(&self) -> &wgpu::Buffer {
        let mut readers = self.readers.lock().expect("no holder panics");
        *readers += 1;
        if *readers == 1 {
            (self.change_owner)(&self.buffer, Owner::Window);
        }
        &self.buffer
    }

    /// The worker may write again once the card has done all that was submitted so far.
    pub fn release(&self) {
        let mut readers = self.readers.lock().expect("no holder panics");
        *readers -= 1;
        if *readers == 0 {
            (self.change_owner)(&self.buffer, Owner::Worker);
        }
    }
}
