//! Describing a buffer or an image, and reading all of it.

use super::driver::{Handle, NULL, SUCCESS, Slot, info};
use super::objects::{self, Object};

const BLOCKING: u32 = 1;
const NO_EVENTS: u32 = 0;
const BUFFER: u32 = 0x10F0;
const LAYERS: u32 = 0x10F3;

/// An image, or a buffer with all its sub-buffers.
pub struct Memory {
    pub id: u64,
    handle: Handle,
    pub len: usize,
    /// `None` for a buffer.
    region: Option<[usize; 3]>,
}

mod names {
    pub const TYPE: u32 = 0x1100;
    pub const SIZE: u32 = 0x1102;
    pub const CONTEXT: u32 = 0x1106;
    pub const PARENT: u32 = 0x1107;
    pub const OFFSET: u32 = 0x1108;
    pub const FORMAT: u32 = 0x1110;
    pub const PIXEL_SIZE: u32 = 0x1111;
    pub const WIDTH: u32 = 0x1114;
    pub const HEIGHT: u32 = 0x1115;
    pub const DEPTH: u32 = 0x1116;
    pub const LAYER_COUNT: u32 = 0x1117;
}

impl Memory {
    /// The memory behind an argument, and the argument as JSON.
    pub unsafe fn behind(handle: Handle, id: u64) -> (Self, String) {
        match info(handle, Slot::GetMemObjectInfo, names::TYPE) {
            BUFFER => Self::behind_buffer(handle, id),
            kind => Self::behind_image(handle, id, kind),
        }
    }

    unsafe fn behind_buffer(part: Handle, part_id: u64) -> (Self, String) {
        let [size, offset, parent] = [names::SIZE, names::OFFSET, names::PARENT]
            .map(|name| info::<usize>(part, Slot::GetMemObjectInfo, name));
        let (handle, id, offset) = match objects::find(parent) {
            Some(Object::Memory { id }) => (parent, id, offset),
            _ => (part, part_id, 0),
        };
        let len = info(handle, Slot::GetMemObjectInfo, names::SIZE);
        let json = format!(
            r#"{{"Buffer":{{"memory":{id},"offset":{offset},"size":{size},"whole_size":{len}}}}}"#
        );
        (
            Self {
                id,
                handle,
                len,
                region: None,
            },
            json,
        )
    }

    unsafe fn behind_image(handle: Handle, id: u64, kind: u32) -> (Self, String) {
        let number = |name| info::<usize>(handle, Slot::GetImageInfo, name).max(1);
        let third = if kind == LAYERS {
            names::LAYER_COUNT
        } else {
            names::DEPTH
        };
        let region = [names::WIDTH, names::HEIGHT, third].map(number);
        let [order, channel]: [u32; 2] = info(handle, Slot::GetImageInfo, names::FORMAT);
        let len = region.iter().product::<usize>() * number(names::PIXEL_SIZE);
        let json = format!(
            r#"{{"Image":{{"memory":{id},"kind":{kind},"order":{order},"channel":{channel},"size":{region:?}}}}}"#
        );
        (
            Self {
                id,
                handle,
                len,
                region: Some(region),
            },
            json,
        )
    }

    /// The queue must be idle.
    pub unsafe fn read(&self, queue: Handle) -> Option<Vec<u8>> {
        let mut bytes = Vec::new();
        bytes.try_reserve_exact(self.len).ok()?;
        bytes.resize(self.len, 0);
        let status = match &self.region {
            None => read_buffer(queue, self.handle, &mut bytes),
            Some(region) => call!(
                i32,
                Slot::EnqueueReadImage,
                queue,
                self.handle,
                BLOCKING,
                &[0usize; 3],
                region,
                0usize,
                0usize,
                bytes.as_mut_ptr(),
                NO_EVENTS,
                NULL,
                NULL
            ),
        };
        (status == SUCCESS || self.read_through_copy(queue, &mut bytes)).then_some(bytes)
    }

    /// For memory that the host may not read.
    unsafe fn read_through_copy(&self, queue: Handle, bytes: &mut [u8]) -> bool {
        let context: Handle = info(self.handle, Slot::GetMemObjectInfo, names::CONTEXT);
        let copy = call!(
            Handle,
            Slot::CreateBuffer,
            context,
            0u64,
            self.len,
            NULL,
            NULL
        );
        if copy == NULL {
            return false;
        }
        let copied = match &self.region {
            None => call!(
                i32,
                Slot::EnqueueCopyBuffer,
                queue,
                self.handle,
                copy,
                0usize,
                0usize,
                self.len,
                NO_EVENTS,
                NULL,
                NULL
            ),
            Some(region) => call!(
                i32,
                Slot::EnqueueCopyImageToBuffer,
                queue,
                self.handle,
                copy,
                &[0usize; 3],
                region,
                0usize,
                NO_EVENTS,
                NULL,
                NULL
            ),
        };
        let is_read = copied == SUCCESS
            && call!(i32, Slot::Finish, queue) == SUCCESS
            && read_buffer(queue, copy, bytes) == SUCCESS;
        call!(i32, Slot::ReleaseMemObject, copy);
        is_read
    }
}

unsafe fn read_buffer(queue: Handle, buffer: Handle, bytes: &mut [u8]) -> i32 {
    call!(
        i32,
        Slot::EnqueueReadBuffer,
        queue,
        buffer,
        BLOCKING,
        0usize,
        bytes.len(),
        bytes.as_mut_ptr(),
        NO_EVENTS,
        NULL,
        NULL
    )
}
