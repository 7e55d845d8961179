//! Which handles are buffers, images and samplers. That tells them from numbers among a kernel's arguments.

use super::driver::{Address, Handle, Hook, NULL, Slot, info, lock};
use super::journal;
use std::collections::BTreeMap;
use std::sync::Mutex;

#[derive(Clone, Copy)]
pub enum Object {
    /// A handle may be used again, and an id is not.
    Memory { id: u64 },
    Sampler {
        normalized: bool,
        addressing: u32,
        filter: u32,
    },
}

/// It is never held during a call to a driver, which may call `forget`.
static LIVE: Mutex<BTreeMap<Handle, Object>> = Mutex::new(BTreeMap::new());

pub fn find(handle: Handle) -> Option<Object> {
    lock(&LIVE).get(&handle).copied()
}

extern "C" fn forget(handle: Handle, _: Address) {
    lock(&LIVE).remove(&handle);
}

unsafe fn note_memory(handle: Handle) {
    if let Some(journal) = journal::open().filter(|journal| !journal.is_over()) {
        lock(&LIVE).insert(
            handle,
            Object::Memory {
                id: journal.new_memory_id(),
            },
        );
        call!(
            i32,
            Slot::SetMemObjectDestructorCallback,
            handle,
            forget as *const (),
            NULL
        );
    }
}

unsafe fn note_sampler(handle: Handle) {
    const NORMALIZED_ADDRESSING_AND_FILTER: [u32; 3] = [0x1152, 0x1153, 0x1154];
    let [normalized, addressing, filter] = NORMALIZED_ADDRESSING_AND_FILTER
        .map(|name| info::<u32>(handle, Slot::GetSamplerInfo, name));
    lock(&LIVE).insert(
        handle,
        Object::Sampler {
            normalized: normalized != 0,
            addressing,
            filter,
        },
    );
}

pub fn hooks() -> Vec<Hook> {
    vec![
        on_creation!(Slot::CreateBuffer, note_memory, flags: u64, size: usize, host: Address),
        on_creation!(Slot::CreateBufferWithProperties, note_memory, properties: Address, flags: u64, size: usize, host: Address),
        on_creation!(Slot::CreateSubBuffer, note_memory, flags: u64, kind: u32, region: Address),
        on_creation!(Slot::CreateImage, note_memory, flags: u64, format: Address, description: Address, host: Address),
        on_creation!(Slot::CreateImageWithProperties, note_memory,
            properties: Address, flags: u64, format: Address, description: Address, host: Address),
        on_creation!(Slot::CreateImage2D, note_memory,
            flags: u64, format: Address, width: usize, height: usize, pitch: usize, host: Address),
        on_creation!(Slot::CreateImage3D, note_memory,
            flags: u64, format: Address, width: usize, height: usize, depth: usize,
            row_pitch: usize, slice_pitch: usize, host: Address),
        on_creation!(Slot::CreateFromGlBuffer, note_memory, flags: u64, buffer: u32),
        on_creation!(Slot::CreateFromGlTexture, note_memory, flags: u64, target: u32, level: i32, texture: u32),
        on_creation!(Slot::CreateFromGlTexture2D, note_memory, flags: u64, target: u32, level: i32, texture: u32),
        on_creation!(Slot::CreateSampler, note_sampler, normalized: u32, addressing: u32, filter: u32),
        on_creation!(Slot::CreateSamplerWithProperties, note_sampler, properties: Address),
    ]
}
