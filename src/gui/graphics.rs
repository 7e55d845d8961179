//! The card that draws the window: choosing it, and exporting its memory to a worker.

use crate::engine::preview::Card;
use eframe::egui_wgpu::{RenderState, WgpuSetup, WgpuSetupCreateNew};
use std::sync::Arc;

#[derive(Clone)]
pub struct Graphics {
    pub device: wgpu::Device,
    pub queue: wgpu::Queue,
    pub format: wgpu::TextureFormat,
    pub name: String,
    pub all_names: Vec<String>,
}

impl Graphics {
    pub fn of(state: &RenderState) -> Self {
        let all_names = state.available_adapters.iter().map(|adapter| adapter.get_info().name).collect();
        Self {
            device: state.device.clone(),
            queue: state.queue.clone(),
            format: state.target_format,
            name: state.adapter.get_info().name,
            all_names,
        }
    }

    pub fn card(&self) -> Option<Arc<dyn Card>> {
        #[cfg(target_os = "linux")]
        return vulkan::VulkanCard::new(self).map(|card| Arc::new(card) as _);
        #[cfg(not(target_os = "linux"))]
        None
    }
}

/// Views read their data from storage buffers, so those may be as large as the card allows.
pub fn device_descriptor(adapter: &wgpu::Adapter) -> wgpu::DeviceDescriptor<'static> {
    wgpu::DeviceDescriptor { required_limits: adapter.limits(), ..Default::default() }
}

/// `asked` must match a card; `preferred` is a remembered one, which may be gone.
pub fn setup(asked: Option<String>, preferred: Option<String>) -> WgpuSetup {
    let choose = move |adapters: &[wgpu::Adapter], surface: Option<&wgpu::Surface<'_>>| {
        let usable: Vec<&wgpu::Adapter> = adapters
            .iter()
            .filter(|adapter| surface.is_none_or(|surface| adapter.is_surface_supported(surface)))
            .collect();
        let named = |name: &String| match name.parse::<usize>() {
            Ok(index) => usable.get(index),
            Err(_) => {
                usable.iter().find(|adapter| adapter.get_info().name.to_lowercase().contains(&name.to_lowercase()))
            }
        };
        let rank = |adapter: &&&wgpu::Adapter| {
            [wgpu::DeviceType::IntegratedGpu, wgpu::DeviceType::DiscreteGpu]
                .iter()
                .position(|kind| *kind == adapter.get_info().device_type)
        };
        let found =
            asked.as_ref().map_or_else(|| preferred.as_ref().and_then(named).or(usable.iter().max_by_key(rank)), named);
        found.map(|&adapter| adapter.clone()).ok_or_else(|| {
            match usable
                .iter()
                .enumerate()
                .map(|(at, adapter)| format!("{at} {}", adapter.get_info().name))
                .collect::<Vec<_>>()
            {
                names if names.is_empty() => "none was found".into(),
                names => format!("--gpu matches none of: {}", names.join("; ")),
            }
        })
    };
    WgpuSetup::CreateNew(WgpuSetupCreateNew {
        native_adapter_selector: Some(Arc::new(choose)),
        device_descriptor: Arc::new(device_descriptor),
        ..WgpuSetupCreateNew::without_display_handle()
    })
}

/// Copies the start of a buffer to the host, and waits.
#[cfg(any(target_os = "linux", feature = "internals"))]
pub fn read_buffer(device: &wgpu::Device, queue: &wgpu::Queue, buffer: &wgpu::Buffer, bytes: usize) -> Option<Vec<u8>> {
    let (size, usage) = (bytes as u64, wgpu::BufferUsages::COPY_DST | wgpu::BufferUsages::MAP_READ);
    let staging = device.create_buffer(&wgpu::BufferDescriptor { label: None, size, usage, mapped_at_creation: false });
    let mut encoder = device.create_command_encoder(&Default::default());
    encoder.copy_buffer_to_buffer(buffer, 0, &staging, 0, size);
    let (submission_index, (done, mapped)) = (Some(queue.submit([encoder.finish()])), std::sync::mpsc::channel());
    staging.slice(..).map_async(wgpu::MapMode::Read, move |result| drop(done.send(result)));
    device.poll(wgpu::PollType::Wait { submission_index, timeout: None }).ok()?;
    mapped.recv_timeout(std::time::Duration::from_secs(5)).ok()?.ok()?;
    Some(staging.slice(..).get_mapped_range().ok()?.to_vec())
}

#[cfg(target_os = "linux")]
#[allow(unsafe_code)]
mod vulkan {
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
            let (mut id, mut bus) =
                (vk::PhysicalDeviceIDProperties::default(), vk::PhysicalDevicePCIBusInfoPropertiesEXT::default());
            // SAFETY: the handles are only queried, and a driver skips a structure that it does not know.
            unsafe {
                let hal = graphics
                    .device
                    .as_hal::<Vulkan>()
                    .filter(|hal| hal.enabled_device_extensions().contains(&ash::khr::external_memory_fd::NAME))?;
                let mut properties = vk::PhysicalDeviceProperties2::default().push_next(&mut id).push_next(&mut bus);
                hal.shared_instance()
                    .raw_instance()
                    .get_physical_device_properties2(hal.raw_physical_device(), &mut properties);
            }
            Some(Self {
                graphics: graphics.clone(),
                uuid: id.device_uuid,
                pci: [bus.pci_domain, bus.pci_bus, bus.pci_device, bus.pci_function],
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
            const HANDLE: vk::ExternalMemoryHandleTypeFlags = vk::ExternalMemoryHandleTypeFlags::OPAQUE_FD;
            let failed = |why: vk::Result| Error::limit(format!("the window's card cannot export memory: {why}"));
            let size = bytes as u64;
            // SAFETY: the buffer is made on wgpu's device with the usage that wgpu is told of. It and its memory are
            // freed here on failure, and otherwise by wgpu. The new descriptor has no other owner.
            unsafe {
                let hal =
                    self.graphics.device.as_hal::<Vulkan>().ok_or_else(|| failed(vk::Result::ERROR_DEVICE_LOST))?;
                let (instance, device) = (hal.shared_instance().raw_instance(), hal.raw_device());
                let mut external = vk::ExternalMemoryBufferCreateInfo::default().handle_types(HANDLE);
                let usage = vk::BufferUsageFlags::STORAGE_BUFFER
                    | vk::BufferUsageFlags::TRANSFER_SRC
                    | vk::BufferUsageFlags::TRANSFER_DST;
                let raw = device
                    .create_buffer(
                        &vk::BufferCreateInfo::default().size(size).usage(usage).push_next(&mut external),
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
                let info = vk::MemoryAllocateInfo::default().allocation_size(needs.size).push_next(&mut exported);
                let kind = (0..offered.memory_type_count).find(suits).ok_or(vk::Result::ERROR_FEATURE_NOT_PRESENT);
                let memory = kind
                    .and_then(|kind| device.allocate_memory(&info.memory_type_index(kind), None))
                    .inspect_err(|_| device.destroy_buffer(raw, None))
                    .map_err(failed)?;
                let wanted = vk::MemoryGetFdInfoKHR::default().memory(memory).handle_type(HANDLE);
                let descriptor = device
                    .bind_buffer_memory(raw, memory, 0)
                    .and_then(|()| ash::khr::external_memory_fd::Device::new(instance, device).get_memory_fd(&wanted));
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
            let read = buffer
                .downcast_ref()
                .and_then(|buffer| super::read_buffer(&self.graphics.device, &self.graphics.queue, buffer, bytes));
            read.ok_or_else(|| Error::limit("the window's card cannot read the shared memory"))
        }
    }
}
