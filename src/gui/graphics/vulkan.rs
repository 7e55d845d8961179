//! Exporting the card's memory to a worker, on Linux.

#![allow(unsafe_code)]

use super::readback::read_buffer;
use crate::engine::preview::{Card, GpuBuffer};
use crate::model::{Error, Result};
use ash::prelude::VkResult;
use ash::vk;
use std::fs::File;
use std::os::fd::FromRawFd;
use wgpu::hal::api::Vulkan;
use wgpu::hal::vulkan as hal;

const HANDLE_TYPE: vk::ExternalMemoryHandleTypeFlags = vk::ExternalMemoryHandleTypeFlags::OPAQUE_FD;

pub struct VulkanCard {
    device: wgpu::Device,
    queue: wgpu::Queue,
    name: String,
    uuid: [u8; 16],
    pci: [u32; 4],
}

impl VulkanCard {
    pub fn new(device: &wgpu::Device, queue: &wgpu::Queue, name: &str) -> Option<Self> {
        let mut id = vk::PhysicalDeviceIDProperties::default();
        let mut bus = vk::PhysicalDevicePCIBusInfoPropertiesEXT::default();
        // SAFETY: the handles are only queried, and a driver skips a structure that it does not know.
        unsafe {
            let hal = device.as_hal::<Vulkan>()?;
            if !hal
                .enabled_device_extensions()
                .contains(&ash::khr::external_memory_fd::NAME)
            {
                return None;
            }
            let mut properties = vk::PhysicalDeviceProperties2::default()
                .push_next(&mut id)
                .push_next(&mut bus);
            let instance = hal.shared_instance().raw_instance();
            instance.get_physical_device_properties2(hal.raw_physical_device(), &mut properties);
        }
        Some(Self {
            device: device.clone(),
            queue: queue.clone(),
            name: name.into(),
            uuid: id.device_uuid,
            pci: [
                bus.pci_domain,
                bus.pci_bus,
                bus.pci_device,
                bus.pci_function,
            ],
        })
    }

    fn export_buffer(&self, size: u64) -> VkResult<(GpuBuffer, File, usize)> {
        // SAFETY: the buffer is made on wgpu's device, with the usage that wgpu is told of. It and
        // its memory are freed here on failure, and otherwise by wgpu.
        unsafe {
            let hal = self
                .device
                .as_hal::<Vulkan>()
                .ok_or(vk::Result::ERROR_DEVICE_LOST)?;
            let device = hal.raw_device();
            let raw = create_external_buffer(device, size)?;
            let needs = device.get_buffer_memory_requirements(raw);
            let memory = allocate_exportable(&hal, needs)
                .inspect_err(|_| device.destroy_buffer(raw, None))?;
            let file = bind_and_export(&hal, raw, memory).inspect_err(|_| {
                device.destroy_buffer(raw, None);
                device.free_memory(memory, None);
            })?;
            let descriptor = wgpu::BufferDescriptor {
                label: None,
                size,
                usage: wgpu::BufferUsages::STORAGE | wgpu::BufferUsages::COPY_SRC,
                mapped_at_creation: false,
            };
            let managed = hal::Buffer::from_raw_managed(raw, memory, 0, needs.size);
            let buffer = self
                .device
                .create_buffer_from_hal::<Vulkan>(managed, &descriptor);
            Ok((Box::new(buffer), file, needs.size as usize))
        }
    }
}

fn create_external_buffer(device: &ash::Device, size: u64) -> VkResult<vk::Buffer> {
    let mut external = vk::ExternalMemoryBufferCreateInfo::default().handle_types(HANDLE_TYPE);
    let usage = vk::BufferUsageFlags::STORAGE_BUFFER
        | vk::BufferUsageFlags::TRANSFER_SRC
        | vk::BufferUsageFlags::TRANSFER_DST;
    let info = vk::BufferCreateInfo::default()
        .size(size)
        .usage(usage)
        .push_next(&mut external);
    // SAFETY: `info` is complete, and the device has the extension that it names.
    unsafe { device.create_buffer(&info, None) }
}

fn allocate_exportable(
    hal: &hal::Device,
    needs: vk::MemoryRequirements,
) -> VkResult<vk::DeviceMemory> {
    let instance = hal.shared_instance().raw_instance();
    // SAFETY: the handle is only queried.
    let offered =
        unsafe { instance.get_physical_device_memory_properties(hal.raw_physical_device()) };
    let suits = |&index: &u32| {
        let flags = offered.memory_types[index as usize].property_flags;
        let is_allowed = needs.memory_type_bits >> index & 1 == 1;
        is_allowed && flags.contains(vk::MemoryPropertyFlags::DEVICE_LOCAL)
    };
    let memory_type = (0..offered.memory_type_count)
        .find(suits)
        .ok_or(vk::Result::ERROR_FEATURE_NOT_PRESENT)?;
    let mut exported = vk::ExportMemoryAllocateInfo::default().handle_types(HANDLE_TYPE);
    let info = vk::MemoryAllocateInfo::default()
        .allocation_size(needs.size)
        .memory_type_index(memory_type)
        .push_next(&mut exported);
    // SAFETY: the memory type is one that this device offers.
    unsafe { hal.raw_device().allocate_memory(&info, None) }
}

/// # Safety
/// `buffer` must be unbound, and `memory` must come from [`allocate_exportable`] for it.
unsafe fn bind_and_export(
    hal: &hal::Device,
    buffer: vk::Buffer,
    memory: vk::DeviceMemory,
) -> VkResult<File> {
    let device = hal.raw_device();
    let extension =
        ash::khr::external_memory_fd::Device::new(hal.shared_instance().raw_instance(), device);
    let wanted = vk::MemoryGetFdInfoKHR::default()
        .memory(memory)
        .handle_type(HANDLE_TYPE);
    // SAFETY: the caller vouches for the handles, and the new descriptor has no other owner.
    unsafe {
        device.bind_buffer_memory(buffer, memory, 0)?;
        Ok(File::from_raw_fd(extension.get_memory_fd(&wanted)?))
    }
}

impl Card for VulkanCard {
    fn name(&self) -> String {
        self.name.clone()
    }

    fn is(&self, uuid: Option<[u8; 16]>, pci: Option<[u32; 4]>) -> bool {
        uuid == Some(self.uuid) || pci == Some(self.pci) && self.pci != [0; 4]
    }

    fn export(&self, bytes: usize) -> Result<(GpuBuffer, File, usize)> {
        self.export_buffer(bytes as u64)
            .map_err(|why| Error::limit(format!("the window's card cannot export memory: {why}")))
    }

    fn read(&self, buffer: &GpuBuffer, bytes: usize) -> Result<Vec<u8>> {
        let read = buffer
            .downcast_ref()
            .and_then(|buffer| read_buffer(&self.device, &self.queue, buffer, bytes));
        read.ok_or_else(|| Error::limit("the window's card cannot read the shared memory"))
    }
}
