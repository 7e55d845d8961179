//! Getting pixels from the host's memory onto the card.

use crate::data::{COPY_BLOCK_BYTES, copy_blocks};
use crate::gui::graphics::Graphics;
use wgpu::util::StagingBelt;
use wgpu::{BufferSize, BufferUsages, WriteOnly};

/// A buffer on the card, and staging memory that is used again. New memory would fault on every page.
pub struct Upload {
    pub buffer: wgpu::Buffer,
    staging: StagingBelt,
}

/// The shader reads whole words, up to two past a value's first byte.
fn padded_size(len: usize) -> u64 {
    len.next_multiple_of(4) as u64 + 8
}

impl Upload {
    pub fn new(device: &wgpu::Device, len: usize) -> Self {
        let size = padded_size(len);
        let buffer = device.create_buffer(&wgpu::BufferDescriptor {
            label: None,
            size,
            usage: BufferUsages::STORAGE | BufferUsages::COPY_SRC | BufferUsages::COPY_DST,
            mapped_at_creation: false,
        });
        Self {
            buffer,
            staging: StagingBelt::new(device.clone(), size),
        }
    }

    /// Whether it has room, and not far too much.
    pub fn suits(&self, len: usize) -> bool {
        (padded_size(len)..4 * padded_size(len)).contains(&self.buffer.size())
    }

    pub fn write(&mut self, graphics: &Graphics, bytes: &[u8]) {
        let size = BufferSize::new(padded_size(bytes.len())).expect("the padding is not empty");
        let mut encoder = graphics.device.create_command_encoder(&Default::default());
        let mut staged = self
            .staging
            .write_buffer(&mut encoder, &self.buffer, 0, size);
        let (blocks, mut tail) = staged
            .slice(..bytes.len())
            .into_chunks::<COPY_BLOCK_BYTES>();
        let (body, rest) = bytes.split_at(bytes.len() - tail.len());
        copy_blocks(blocks.into_iter(), body, |block, bytes| {
            WriteOnly::<[u8]>::from(block).copy_from_slice(bytes)
        });
        tail.copy_from_slice(rest);
        drop(staged);
        self.staging.finish_and_recall_on_submit(&encoder);
        graphics.queue.submit([encoder.finish()]);
    }
}
