//! Reading the card's memory, to check that pixels arrived.

use std::time::Duration;

/// Copies the start of a buffer to the host, and waits.
pub fn read_buffer(
    device: &wgpu::Device,
    queue: &wgpu::Queue,
    buffer: &wgpu::Buffer,
    bytes: usize,
) -> Option<Vec<u8>> {
    let size = bytes as u64;
    let staging = device.create_buffer(&wgpu::BufferDescriptor {
        label: None,
        size,
        usage: wgpu::BufferUsages::COPY_DST | wgpu::BufferUsages::MAP_READ,
        mapped_at_creation: false,
    });
    let mut encoder = device.create_command_encoder(&Default::default());
    encoder.copy_buffer_to_buffer(buffer, 0, &staging, 0, size);
    let submission_index = Some(queue.submit([encoder.finish()]));

    let (done, mapped) = std::sync::mpsc::channel();
    let whole = staging.slice(..);
    whole.map_async(wgpu::MapMode::Read, move |result| drop(done.send(result)));
    device
        .poll(wgpu::PollType::Wait {
            submission_index,
            timeout: None,
        })
        .ok()?;
    mapped.recv_timeout(Duration::from_secs(5)).ok()?.ok()?;
    Some(whole.get_mapped_range().ok()?.to_vec())
}
