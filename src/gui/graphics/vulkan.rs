//! Exporting the card's memory to a worker, on Linux.

#![allow(unsafe_code)]

use super::Graphics;
use crate::engine::preview::{Card, GpuBuffer};
use crate::model::{Error, Result};
use ash::vk;
use std::fs::File;
use std::os::fd::FromRawFd;
use wgpu::hal::api::Vulkan;

pub struct VulkanCard {
    graphics: Graphics,
    uuid: [u8; 16],
    pci: [u32; 4],
}

impl VulkanCard {
    pub fn new(graphics: &Graphics) -> Option<Self> {
        let (mut id, mut bus) = (
            vk::PhysicalDeviceIDProperties::default(),
            vk::PhysicalDevicePCIBusInfoPropertiesEXT::default(),
        );
        // SAFETY: the handles are only queried, and a driver skips a structure that it does not know.
        unsafe {
            let hal = graphics.device.as_hal::<Vulkan>().filter(|hal| {
                hal.enabled_device_extensions()
                    .contains(&ash::khr::external_memory_fd::NAME)
            })?;
            let mut properties = vk::PhysicalDeviceProperties2::default()
                .push_next(&mut id)
                .push_next(&mut bus);
            hal.shared_instance()
                .raw_instance()
                .get_physical_device_properties2(hal.raw_physical_device(), &mut properties);
        }
        Some(Self {
            graphics: graphics.clone(),
            uuid: id.device_uuid,
            pci: [
                bus.pci_domain,
                bus.pci_bus,
                bus.pci_device,
                bus.pci_function,
            ],
        })
    }
}

impl Card for VulkanCard {
    fn name(&self) -> String {
        self.graphics.name.clone()
    }

    fn is(&self, uuid: Option<[u8; 16]>, pci: Option<[u32; 4]>) -> bool {
        uuid == Some(self.uuid) || pci == Some(self.pci) && self.pci != [0; 4]
    }

    fn export(&self, bytes: usize) -> Result<(GpuBuffer, File, usize)> {
        const HANDLE: vk::ExternalMemoryHandleTypeFlags =
            vk::ExternalMemoryHandleTypeFlags::OPAQUE_FD;
        let failed = |why: vk::Result| {
            Error::limit(format!("the window's card cannot export memory: {why}"))
        };
        let size = bytes as u64;
        // SAFETY: the buffer is made on wgpu's device with the usage that wgpu is told of. It and its memory are
        // freed here on failure, and otherwise by wgpu. The new descriptor has no other owner.
        unsafe {
            let hal = self
                .graphics
                .device
                .as_hal::<Vulkan>()
                .ok_or_else(|| failed(vk::Result::ERROR_DEVICE_LOST))?;
            let (instance, device) = (hal.shared_instance().raw_instance(), hal.raw_device());
            let mut external = vk::ExternalMemoryBufferCreateInfo::default().handle_types(HANDLE);
            let usage = vk::BufferUsageFlags::STORAGE_BUFFER
                | vk::BufferUsageFlags::TRANSFER_SRC
                | vk::BufferUsageFlags::TRANSFER_DST;
            let raw = device
                .create_buffer(
                    &vk::BufferCreateInfo::default()
                        .size(size)
                        .usage(usage)
                        .push_next(&mut external),
                    None,
                )
                .map_err(failed)?;
            let (needs, offered) = (
                device.get_buffer_memory_requirements(raw),
                instance.get_physical_device_memory_properties(hal.raw_physical_device()),
            );
            let suits = |&at: &u32| {
                needs.memory_type_bits >> at & 1 == 1
                    && offered.memory_types[at as usize]
                        .property_flags
                        .contains(vk::MemoryPropertyFlags::DEVICE_LOCAL)
            };
            let mut exported = vk::ExportMemoryAllocateInfo::default().handle_types(HANDLE);
            let info = vk::MemoryAllocateInfo::default()
                .allocation_size(needs.size)
                .push_next(&mut exported);
            let kind = (0..offered.memory_type_count)
                .find(suits)
                .ok_or(vk::Result::ERROR_FEATURE_NOT_PRESENT);
            let memory = kind
                .and_then(|kind| device.allocate_memory(&info.memory_type_index(kind), None))
                .inspect_err(|_| device.destroy_buffer(raw, None))
                .map_err(failed)?;
            let wanted = vk::MemoryGetFdInfoKHR::default()
                .memory(memory)
                .handle_type(HANDLE);
            let descriptor = device.bind_buffer_memory(raw, memory, 0).and_then(|()| {
                ash::khr::external_memory_fd::Device::new(instance, device).get_memory_fd(&wanted)
            });
            let file = File::from_raw_fd(descriptor.map_err(failed).inspect_err(|_| {
                device.destroy_buffer(raw, None);
                device.free_memory(memory, None);
            })?);
            let described = wgpu::BufferDescriptor {
                label: None,
                size,
                usage: wgpu::BufferUsages::STORAGE | wgpu::BufferUsages::COPY_SRC,
                mapped_at_creation: false,
            };
            let buffer = self.graphics.device.create_buffer_from_hal::<Vulkan>(
                wgpu::hal::vulkan::Buffer::from_raw_managed(raw, memory, 0, needs.size),
                &described,
            );
            Ok((Box::new(buffer), file, needs.size as usize))
        }
    }

    fn read(&self, buffer: &GpuBuffer, bytes: usize) -> Result<Vec<u8>> {
        let read = buffer.downcast_ref().and_then(|buffer| {
            super::read_buffer(&self.graphics.device, &self.graphics.queue, buffer, bytes)
        });
        read.ok_or_else(|| Error::limit("the window's card cannot read the shared memory"))
    }
}
