//! The card that draws the window.

#[cfg(target_os = "linux")]
mod exportable;
#[cfg(any(target_os = "linux", feature = "internals"))]
pub mod readback;
#[cfg_attr(not(target_os = "linux"), allow(dead_code))]
mod shared;
#[cfg(target_os = "linux")]
mod vulkan;

pub use shared::SharedBuffer;

use crate::engine::preview::Card;
use crate::model::{Error, units};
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

    /// wgpu panics on an error that nobody takes, such as the card's memory running out.
    pub fn on_error(&self, tell: impl Fn(Error) + Send + Sync + 'static) {
        self.device.on_uncaptured_error(Arc::new(move |why| {
            tell(
                Error::limit(format!("the graphics card cannot draw this: {why}"))
                    .help("show smaller data"),
            );
        }));
    }

    pub fn card(&self) -> Option<Arc<dyn Card>> {
        #[cfg(target_os = "linux")]
        return vulkan::VulkanCard::new(&self.device, &self.queue, &self.name)
            .map(|card| Arc::new(card) as _);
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
        let mut usable = adapters.to_vec();
        usable
            .retain(|adapter| surface.is_none_or(|surface| adapter.is_surface_supported(surface)));
        let found = match (&asked, &preferred) {
            (Some(name), _) => find_adapter(&usable, name),
            (None, Some(name)) => find_adapter(&usable, name).or_else(|| fastest_adapter(&usable)),
            (None, None) => fastest_adapter(&usable),
        };
        found.cloned().ok_or_else(|| match asked {
            Some(_) => no_match_message(&usable),
            None => "none that works was found".into(),
        })
    };
    WgpuSetup::CreateNew(WgpuSetupCreateNew {
        native_adapter_selector: Some(Arc::new(choose)),
        device_descriptor: Arc::new(device_descriptor),
        ..WgpuSetupCreateNew::without_display_handle()
    })
}

/// By its index, or by a part of its name.
fn find_adapter<'a>(adapters: &'a [wgpu::Adapter], name: &str) -> Option<&'a wgpu::Adapter> {
    if let Ok(index) = name.parse::<usize>() {
        return adapters.get(index);
    }
    let wanted = name.to_lowercase();
    adapters
        .iter()
        .find(|adapter| adapter.get_info().name.to_lowercase().contains(&wanted))
}

/// Of equals it takes the first. A card that Windows lists twice is then driven through Vulkan, as on Linux.
fn fastest_adapter(adapters: &[wgpu::Adapter]) -> Option<&wgpu::Adapter> {
    let mut ranked = Vec::from_iter(adapters);
    ranked.sort_by_key(|adapter| match adapter.get_info().device_type {
        wgpu::DeviceType::DiscreteGpu => 0,
        wgpu::DeviceType::IntegratedGpu => 1,
        _ => 2,
    });
    ranked.into_iter().find(|adapter| can_be_opened(adapter))
}

/// Direct3D may list a card on which no device can be made, as it does under Wine.
fn can_be_opened(adapter: &wgpu::Adapter) -> bool {
    adapter.get_info().backend != wgpu::Backend::Dx12
        || pollster::block_on(adapter.request_device(&device_descriptor(adapter))).is_ok()
}

fn no_match_message(adapters: &[wgpu::Adapter]) -> String {
    if adapters.is_empty() {
        return "none was found".into();
    }
    let names = adapters
        .iter()
        .enumerate()
        .map(|(index, adapter)| format!("{index} {}", adapter.get_info().name));
    format!("--gpu matches none of: {}", units::join(names, "; "))
}
