//! Exporting the card's memory to a worker, on Linux.

#![allow(unsafe_code)]

use super::exportable::{ExportableBuffer, HandleFlag, USAGE};
use super::readback::read_buffer;
use super::shared::{Owner, SharedBuffer};
use crate::engine::preview::{Card, GpuBuffer};
use crate::model::{Error, HandleType, Result};
use crate::protocol::{CardIdentity, CardMemory};
use ash::vk;
use std::fs::File;
use wgpu::hal::api::Vulkan;
use wgpu::hal::vulkan as hal;

/// The shader reads a little past a picture's end, and Mesa's GL wants some room after a buffer.
const SPARE_BYTES: u64 = 4096;

#[derive(Clone)]
pub struct VulkanCard {
    device: wgpu::Device,
    queue: wgpu::Queue,
    name: String,
    identity: CardIdentity,
}

impl VulkanCard {
    pub fn new(device: &wgpu::Device, queue: &wgpu::Queue, name: &str) -> Option<Self> {
        // SAFETY: it is only queried.
        let hal = unsafe { device.as_hal::<Vulkan>() }?;
        let extensions = hal.enabled_device_extensions();
        extensions
            .contains(&ash::khr::external_memory_fd::NAME)
            .then(|| Self {
                device: device.clone(),
                queue: queue.clone(),
                name: name.into(),
                identity: identity_of(&hal),
            })
    }

    fn export_buffer(
        &self,
        handle_type: HandleType,
        bytes: usize,
    ) -> Result<(wgpu::Buffer, File, CardMemory)> {
        let size = bytes as u64 + SPARE_BYTES;
        let failed = |why| Error::limit(format!("the window's card cannot export memory: {why}"));
        // SAFETY: what is made on it is given to wgpu, or freed here.
        let hal = unsafe { self.device.as_hal::<Vulkan>() }
            .ok_or(vk::Result::ERROR_DEVICE_LOST)
            .map_err(failed)?;
        let (flag, name) = match handle_type {
            HandleType::OpaqueFd => (HandleFlag::OPAQUE_FD, "an opaque descriptor"),
            HandleType::DmaBuf => (HandleFlag::DMA_BUF_EXT, "a DMA-BUF"),
        };
        let features = external_features(&hal, flag);
        if !features.contains(vk::ExternalMemoryFeatureFlags::EXPORTABLE) {
            return Err(Error::limit(format!(
                "the device imports memory as {name}, which the window's graphics driver cannot export"
            )));
        }
        let raw = ExportableBuffer::new(&hal, flag, features, size).map_err(failed)?;
        let file = raw.descriptor(flag).map_err(failed)?;
        let memory = CardMemory {
            card: self.identity,
            handle_type,
            allocated_bytes: raw.allocated_bytes as usize,
            bytes,
            is_dedicated: raw.is_dedicated,
        };
        let descriptor = wgpu::BufferDescriptor {
            label: None,
            size,
            usage: wgpu::BufferUsages::STORAGE | wgpu::BufferUsages::COPY_SRC,
            mapped_at_creation: false,
        };
        // SAFETY: the buffer was made on wgpu's device, with the usage that wgpu is told of.
        let buffer = unsafe {
            self.device
                .create_buffer_from_hal::<Vulkan>(raw.into_hal(), &descriptor)
        };
        Ok((buffer, file, memory))
    }

    /// Submits the barrier that moves a buffer between this queue and the other process.
    fn change_owner(&self, buffer: &wgpu::Buffer, to: Owner) {
        // SAFETY: both are only read. They are missing once the device is lost.
        let (Some(hal), Some(raw)) =
            (unsafe { (self.device.as_hal::<Vulkan>(), buffer.as_hal::<Vulkan>()) })
        else {
            return;
        };
        // SAFETY: the buffer outlives the barrier, as below.
        let barrier = ownership_barrier(unsafe { raw.raw_handle() }, hal.queue_family_index(), to);
        drop(raw);
        let mut encoder = self.device.create_command_encoder(&Default::default());
        let stages = vk::PipelineStageFlags::ALL_COMMANDS;
        // SAFETY: the encoder is open, and holds nothing else.
        unsafe {
            encoder.as_hal_mut::<Vulkan, _, _>(|encoder| {
                let commands = encoder?.raw_handle();
                let device = hal.raw_device();
                device.cmd_pipeline_barrier(
                    commands,
                    stages,
                    stages,
                    Default::default(),
                    &[],
                    &[barrier],
                    &[],
                );
                Some(())
            });
        }
        drop(hal);
        self.queue.submit([encoder.finish()]);
        // wgpu does not know that these commands use the buffer.
        let in_use = buffer.clone();
        self.queue.on_submitted_work_done(move || drop(in_use));
    }
}

/// For a DMA-BUF that goes to another driver, Vulkan asks for the foreign queue family. wgpu does not enable its
/// extension, so the external one stands in.
fn ownership_barrier(
    buffer: vk::Buffer,
    own_family: u32,
    to: Owner,
) -> vk::BufferMemoryBarrier<'static> {
    let barrier = vk::BufferMemoryBarrier::default()
        .buffer(buffer)
        .size(vk::WHOLE_SIZE);
    match to {
        Owner::Window => barrier
            .src_queue_family_index(vk::QUEUE_FAMILY_EXTERNAL)
            .dst_queue_family_index(own_family)
            .dst_access_mask(vk::AccessFlags::MEMORY_READ),
        Owner::Worker => barrier
            .src_queue_family_index(own_family)
            .dst_queue_family_index(vk::QUEUE_FAMILY_EXTERNAL),
    }
}

fn identity_of(hal: &hal::Device) -> CardIdentity {
    let instance = hal.shared_instance().raw_instance();
    let card = hal.raw_physical_device();
    // SAFETY: the handle is only queried.
    let offered = unsafe { instance.enumerate_device_extension_properties(card) };
    let names_bus = |extension: &vk::ExtensionProperties| {
        extension.extension_name_as_c_str() == Ok(ash::ext::pci_bus_info::NAME)
    };
    let tells_bus = offered.iter().flatten().any(names_bus);

    let mut id = vk::PhysicalDeviceIDProperties::default();
    let mut bus = vk::PhysicalDevicePCIBusInfoPropertiesEXT::default();
    let mut properties = vk::PhysicalDeviceProperties2::default().push_next(&mut id);
    if tells_bus {
        properties = properties.push_next(&mut bus);
    }
    // SAFETY: the driver knows each structure.
    unsafe { instance.get_physical_device_properties2(card, &mut properties) };
    CardIdentity {
        uuid: id.device_uuid,
        driver_uuid: id.driver_uuid,
        pci: tells_bus.then_some([
            bus.pci_domain,
            bus.pci_bus,
            bus.pci_device,
            bus.pci_function,
        ]),
    }
}

/// What the card can do with a buffer's memory as this kind of descriptor.
fn external_features(hal: &hal::Device, flag: HandleFlag) -> vk::ExternalMemoryFeatureFlags {
    let extensions = hal.enabled_device_extensions();
    if flag == HandleFlag::DMA_BUF_EXT
        && !extensions.contains(&ash::ext::external_memory_dma_buf::NAME)
    {
        return vk::ExternalMemoryFeatureFlags::empty();
    }
    let wanted = vk::PhysicalDeviceExternalBufferInfo::default()
        .usage(USAGE)
        .handle_type(flag);
    let mut answer = vk::ExternalBufferProperties::default();
    let instance = hal.shared_instance().raw_instance();
    // SAFETY: the handle is only queried.
    unsafe {
        instance.get_physical_device_external_buffer_properties(
            hal.raw_physical_device(),
            &wanted,
            &mut answer,
        )
    };
    answer.external_memory_properties.external_memory_features
}

impl Card for VulkanCard {
    fn name(&self) -> String {
        self.name.clone()
    }

    fn identity(&self) -> CardIdentity {
        self.identity
    }

    fn export(
        &self,
        handle_type: HandleType,
        bytes: usize,
    ) -> Result<(GpuBuffer, File, CardMemory)> {
        let (buffer, file, memory) = self.export_buffer(handle_type, bytes)?;
        let card = self.clone();
        let change_owner = Box::new(move |buffer: &wgpu::Buffer, to| card.change_owner(buffer, to));
        Ok((SharedBuffer::boxed(buffer, change_owner), file, memory))
    }

    fn read(&self, buffer: &GpuBuffer, bytes: usize) -> Result<Vec<u8>> {
        let failed = || Error::limit("the window's card cannot read the shared memory");
        let shared = SharedBuffer::within(buffer).ok_or_else(failed)?;
        let read = read_buffer(&self.device, &self.queue, shared.acquire(), bytes);
        shared.release();
        let released = self.device.poll(wgpu::PollType::wait_indefinitely());
        read.filter(|_| released.is_ok()).ok_or_else(failed)
    }
}
