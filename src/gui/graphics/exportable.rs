//! Allocating a Vulkan buffer whose memory another process can import.

#![allow(unsafe_code)]

use ash::prelude::VkResult;
use ash::vk;
use std::fs::File;
use std::os::fd::FromRawFd;
use wgpu::hal::vulkan as hal;

pub type HandleFlag = vk::ExternalMemoryHandleTypeFlags;

pub const USAGE: vk::BufferUsageFlags = vk::BufferUsageFlags::from_raw(
    vk::BufferUsageFlags::STORAGE_BUFFER.as_raw()
        | vk::BufferUsageFlags::TRANSFER_SRC.as_raw()
        | vk::BufferUsageFlags::TRANSFER_DST.as_raw(),
);

/// It frees its buffer and its memory, until wgpu takes them.
pub struct ExportableBuffer<'a> {
    hal: &'a hal::Device,
    buffer: vk::Buffer,
    memory: vk::DeviceMemory,
    pub allocated_bytes: u64,
    /// Only where the driver requires it, since OpenCL cannot be told.
    pub is_dedicated: bool,
}

impl<'a> ExportableBuffer<'a> {
    /// `features` are the card's own for this `flag`.
    pub fn new(
        hal: &'a hal::Device,
        flag: HandleFlag,
        features: vk::ExternalMemoryFeatureFlags,
        size: u64,
    ) -> VkResult<Self> {
        let device = hal.raw_device();
        let buffer = create_buffer(device, flag, size)?;
        let (needs, must_be_dedicated) = requirements(device, buffer);
        let mut made = Self {
            hal,
            buffer,
            memory: vk::DeviceMemory::null(),
            allocated_bytes: needs.size,
            is_dedicated: must_be_dedicated
                || features.contains(vk::ExternalMemoryFeatureFlags::DEDICATED_ONLY),
        };
        made.memory = made.allocate(flag, memory_type(hal, needs)?)?;
        // SAFETY: the memory was allocated for this buffer, which has none yet.
        unsafe { device.bind_buffer_memory(buffer, made.memory, 0) }?;
        Ok(made)
    }

    fn allocate(&self, flag: HandleFlag, memory_type: u32) -> VkResult<vk::DeviceMemory> {
        let mut exported = vk::ExportMemoryAllocateInfo::default().handle_types(flag);
        let mut dedicated = vk::MemoryDedicatedAllocateInfo::default().buffer(self.buffer);
        let mut info = vk::MemoryAllocateInfo::default()
            .allocation_size(self.allocated_bytes)
            .memory_type_index(memory_type)
            .push_next(&mut exported);
        if self.is_dedicated {
            info = info.push_next(&mut dedicated);
        }
        // SAFETY: the memory type is one that this device offers.
        unsafe { self.hal.raw_device().allocate_memory(&info, None) }
    }

    pub fn descriptor(&self, flag: HandleFlag) -> VkResult<File> {
        let instance = self.hal.shared_instance().raw_instance();
        let extension = ash::khr::external_memory_fd::Device::new(instance, self.hal.raw_device());
        let wanted = vk::MemoryGetFdInfoKHR::default()
            .memory(self.memory)
            .handle_type(flag);
        // SAFETY: the memory was allocated for export, and the new descriptor has no other owner.
        unsafe { Ok(File::from_raw_fd(extension.get_memory_fd(&wanted)?)) }
    }

    pub fn into_hal(self) -> hal::Buffer {
        let given = std::mem::ManuallyDrop::new(self);
        // SAFETY: the memory is bound to the buffer, and nothing else will free either.
        unsafe {
            hal::Buffer::from_raw_managed(given.buffer, given.memory, 0, given.allocated_bytes)
        }
    }
}

impl Drop for ExportableBuffer<'_> {
    fn drop(&mut self) {
        // SAFETY: no command has used them, and Vulkan ignores a null handle.
        unsafe {
            self.hal.raw_device().destroy_buffer(self.buffer, None);
            self.hal.raw_device().free_memory(self.memory, None);
        }
    }
}

fn create_buffer(device: &ash::Device, flag: HandleFlag, size: u64) -> VkResult<vk::Buffer> {
    let mut external = vk::ExternalMemoryBufferCreateInfo::default().handle_types(flag);
    let info = vk::BufferCreateInfo::default()
        .size(size)
        .usage(USAGE)
        .push_next(&mut external);
    // SAFETY: `info` is complete, and the device has the extension that it names.
    unsafe { device.create_buffer(&info, None) }
}

/// Also gives whether the buffer must have an allocation to itself.
fn requirements(device: &ash::Device, buffer: vk::Buffer) -> (vk::MemoryRequirements, bool) {
    let about = vk::BufferMemoryRequirementsInfo2::default().buffer(buffer);
    let mut dedicated = vk::MemoryDedicatedRequirements::default();
    let mut answer = vk::MemoryRequirements2::default().push_next(&mut dedicated);
    // SAFETY: the buffer is only queried.
    unsafe { device.get_buffer_memory_requirements2(&about, &mut answer) };
    (
        answer.memory_requirements,
        dedicated.requires_dedicated_allocation == vk::TRUE,
    )
}

fn memory_type(hal: &hal::Device, needs: vk::MemoryRequirements) -> VkResult<u32> {
    let instance = hal.shared_instance().raw_instance();
    // SAFETY: the handle is only queried.
    let offered =
        unsafe { instance.get_physical_device_memory_properties(hal.raw_physical_device()) };
    let suits = |&index: &u32| {
        let flags = offered.memory_types[index as usize].property_flags;
        let is_allowed = needs.memory_type_bits >> index & 1 == 1;
        is_allowed && flags.contains(vk::MemoryPropertyFlags::DEVICE_LOCAL)
    };
    (0..offered.memory_type_count)
        .find(suits)
        .ok_or(vk::Result::ERROR_FEATURE_NOT_PRESENT)
}
