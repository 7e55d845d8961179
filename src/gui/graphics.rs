//! The card that draws the window.

#[cfg(target_os = "linux")]
mod vulkan;

use crate::engine::preview::Card;
use crate::model::Error;
use eframe::egui_wgpu::{RenderState, WgpuSetup, WgpuSetupCreateNew};
use std::sync::Arc;

#[derive(Clone)]
pub struct Graphics {
    pub device: wgpu::Device,
    pub queue: wgpu::Queue,
    pub format: wgpu::TextureFormat,
    #[cfg_attr(not(target_os = "linux"), allow(dead_code))]
    pub name: String,
    pub all_names: Vec<String>,
}

impl Graphics {
    pub fn of(state: &RenderState) -> Self {
        let all_names = state
            .available_adapters
            .iter()
            .map(|adapter| adapter.get_info().name)
            .collect();
        Self {
            device: state.device.clone(),
            queue: state.queue.clone(),
            format: state.target_format,
            name: state.adapter.get_info().name,
            all_names,
        }
    }

    /// wgpu panics on an error that nobody takes, such as the card's memory running out, and says nothing of a reset.
    pub fn on_error(&self, tell: impl Fn(Error) + Clone + Send + Sync + 'static) {
        let tell_loss = tell.clone();
        self.device.on_uncaptured_error(Arc::new(move |why| {
            tell(
                Error::limit(format!("the graphics card cannot draw this: {why}"))
                    .help("show smaller data"),
            );
        }));
        self.device.set_device_lost_callback(move |_, why| {
            tell_loss(
                Error::limit(format!("the graphics card was reset: {why}"))
                    .help("save, and start clpad again"),
            );
        });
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
    wgpu::DeviceDescriptor {
        required_limits: adapter.limits(),
        ..Default::default()
    }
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
            Err(_) => usable.iter().find(|adapter| {
                adapter
                    .get_info()
                    .name
                    .to_lowercase()
                    .contains(&name.to_lowercase())
            }),
        };
        let rank = |adapter: &&&wgpu::Adapter| {
            [
                wgpu::DeviceType::IntegratedGpu,
                wgpu::DeviceType::DiscreteGpu,
            ]
            .iter()
            .position(|kind| *kind == adapter.get_info().device_type)
        };
        let found = asked.as_ref().map_or_else(
            || {
                preferred
                    .as_ref()
                    .and_then(named)
                    .or(usable.iter().max_by_key(rank))
            },
            named,
        );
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
pub fn read_buffer(
    device: &wgpu::Device,
    queue: &wgpu::Queue,
    buffer: &wgpu::Buffer,
    bytes: usize,
) -> Option<Vec<u8>> {
    let (size, usage) = (
        bytes as u64,
        wgpu::BufferUsages::COPY_DST | wgpu::BufferUsages::MAP_READ,
    );
    let staging = device.create_buffer(&wgpu::BufferDescriptor {
        label: None,
        size,
        usage,
        mapped_at_creation: false,
    });
    let mut encoder = device.create_command_encoder(&Default::default());
    encoder.copy_buffer_to_buffer(buffer, 0, &staging, 0, size);
    let (submission_index, (done, mapped)) = (
        Some(queue.submit([encoder.finish()])),
        std::sync::mpsc::channel(),
    );
    staging
        .slice(..)
        .map_async(wgpu::MapMode::Read, move |result| drop(done.send(result)));
    device
        .poll(wgpu::PollType::Wait {
            submission_index,
            timeout: None,
        })
        .ok()?;
    mapped
        .recv_timeout(std::time::Duration::from_secs(5))
        .ok()?
        .ok()?;
    Some(staging.slice(..).get_mapped_range().ok()?.to_vec())
}
