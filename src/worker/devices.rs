//! Loading one driver, and describing its devices.

use super::cl::{self, ClContext, Device, Handle, number, query, raw, sizes, text};
use super::{caches, system};
use crate::data::icd;
use crate::model::{
    ChannelOrder, ChannelType, DeviceInfo, DeviceKind, Error, ErrorKind, HandleType, ImageFormat,
    PlatformInfo, Result,
};
use cl3::platform::{CL_PLATFORM_NAME, CL_PLATFORM_VERSION};
use opencl3::device::*;
use opencl3::error_codes::CL_DEVICE_NOT_FOUND;
use opencl3::memory::{CL_MEM_READ_ONLY, CL_MEM_READ_WRITE};
use std::error::Error as _;
use std::time::Duration;

// From cl_khr_device_uuid and cl_khr_pci_bus_info.
const UUID: u32 = 0x106A;
const DRIVER_UUID: u32 = 0x106B;
const PCI_BUS_INFO: u32 = 0x410F;
// From cl_khr_external_memory.
const IMPORTED_HANDLE_TYPES: u32 = 0x204F;
// From cl_nv_device_attribute_query and cl_amd_device_attribute_query.
const NVIDIA_PCI: [u32; 3] = [0x400A, 0x4008, 0x4009];
const NVIDIA_HAS_WATCHDOG: u32 = 0x4005;
const AMD_TOPOLOGY: u32 = 0x4037;

/// An assumption, since neither Linux nor macOS tells its limit.
const USUAL_WATCHDOG: Duration = Duration::from_secs(5);

/// A caller that sets Oclgrind up relies on its defaults too: an inherited setting could send its
/// log elsewhere. Where its headers are installed is still the user's to say.
fn drop_inherited_oclgrind_settings(env: &[(String, String)]) {
    let is_setting = |name: &str| name.starts_with("OCLGRIND_") && name != "OCLGRIND_PCH_DIR";
    if env.iter().any(|(name, _)| is_setting(name)) {
        for (name, _) in std::env::vars_os() {
            if is_setting(&name.to_string_lossy()) {
                system::remove_env(name);
            }
        }
    }
    // Its debugger would read the protocol's messages as commands.
    system::remove_env("OCLGRIND_INTERACTIVE");
}

/// The devices of each of the driver's platforms, and their descriptions.
pub fn list(
    driver: Option<String>,
    formats: bool,
    env: &[(String, String)],
) -> Result<(Vec<Vec<Device>>, Vec<PlatformInfo>)> {
    drop_inherited_oclgrind_settings(env);
    for (name, value) in env {
        system::set_env(name, value);
    }
    let platforms = match &driver {
        Some(library) => platforms_of(library)?,
        None => cl::loaders_platforms()?,
    };
    tracing::debug!(?driver, platforms = platforms.len(), "loaded the driver");
    let list_one = |(index, platform): (usize, Handle)| {
        let ask = |name| text(query!(clGetPlatformInfo(platform, name)));
        let name = ask(CL_PLATFORM_NAME);
        let list = |room, out, count| {
            raw!(clGetDeviceIDs(
                platform,
                CL_DEVICE_TYPE_ALL,
                room,
                out,
                count
            ))
        };
        let found = cl::list_handles(list);
        let ids = found.iter().flatten();
        let devices: Vec<Device> = ids.map(|&id| Device { platform, id }).collect();
        let described = devices
            .iter()
            .map(|&device| describe_unopened(device, formats));
        let info = PlatformInfo {
            problem: devices.is_empty().then(|| {
                why_no_device(
                    &name,
                    found.err().filter(|&code| code != CL_DEVICE_NOT_FOUND),
                )
            }),
            name,
            version: ask(CL_PLATFORM_VERSION),
            driver: driver.clone(),
            index,
            devices: described.collect(),
        };
        (devices, info)
    };
    Ok(platforms.into_iter().enumerate().map(list_one).unzip())
}

/// Loads this driver and no other.
fn platforms_of(library: &str) -> Result<Vec<Handle>> {
    let failed = |message: String| Error::new(ErrorKind::Device, message);
    let does_not_load = |why: libloading::Error| {
        let cause = why.source().map(|cause| format!(": {cause}"));
        failed(format!(
            "the driver does not load: {why}{}",
            cause.unwrap_or_default()
        ))
    };
    let platforms = if cfg!(target_os = "linux") {
        // ocl-icd obeys the first, and the Khronos loader the second.
        system::set_env(icd::VENDORS_VARIABLE, library);
        system::set_env(icd::FILENAMES_VARIABLE, library);
        cl::loaders_platforms()?
    } else {
        // Windows's loader cannot be held to one driver, and macOS has none.
        cl::drivers_platforms(library).map_err(does_not_load)?
    };
    if !platforms.is_empty() {
        return Ok(platforms);
    }
    // A loader drops a driver in silence; loading it here gives the reason.
    // SAFETY: its initialisers have already run, and this process is expendable.
    std::mem::forget(unsafe { libloading::Library::new(library) }.map_err(does_not_load)?);
    Err(failed(
        "the driver loads, but offers no platform: its hardware may be missing".into(),
    ))
}

fn why_no_device(platform: &str, status: Option<i32>) -> String {
    if platform == "Portable Computing Language"
        && let Some(problem) = caches::pocl::problem()
    {
        return problem;
    }
    match status {
        Some(code) => cl::explain("list its devices", code).to_string(),
        None if platform == "rusticl" => {
            "it has no device; RUSTICL_ENABLE names the Mesa drivers to use, such as llvmpipe"
                .into()
        }
        None => "it has no device on this machine".into(),
    }
}

/// Image formats need a context, which is slow to make.
fn describe_unopened(device: Device, with_formats: bool) -> DeviceInfo {
    let mut info = describe(device);
    if with_formats && let Ok(context) = ClContext::new(device, &info, &[]) {
        add_formats(&mut info, &context);
    }
    info
}

fn device_kind(name: &str, type_bits: u64) -> DeviceKind {
    // Oclgrind claims to be every type, and Mesa calls its software renderer a GPU.
    if name.contains("Oclgrind") {
        DeviceKind::Simulator
    } else if type_bits & CL_DEVICE_TYPE_CPU != 0 || name.starts_with("llvmpipe") {
        DeviceKind::Cpu
    } else if type_bits & CL_DEVICE_TYPE_GPU != 0 {
        DeviceKind::Gpu
    } else {
        DeviceKind::Accelerator
    }
}

pub fn describe(device: Device) -> DeviceInfo {
    let ask = |name| device.info(name);
    let size = |name| number(ask(name)) as usize;
    let name = text(ask(CL_DEVICE_NAME));
    let mut info = DeviceInfo {
        kind: device_kind(&name, number(ask(CL_DEVICE_TYPE))),
        name,
        vendor: text(ask(CL_DEVICE_VENDOR)),
        version: text(ask(CL_DEVICE_VERSION)),
        c_version: text(ask(CL_DEVICE_OPENCL_C_VERSION)),
        driver_version: text(ask(CL_DRIVER_VERSION)),
        compute_units: number(ask(CL_DEVICE_MAX_COMPUTE_UNITS)),
        clock_mhz: number(ask(CL_DEVICE_MAX_CLOCK_FREQUENCY)),
        max_work_group_size: size(CL_DEVICE_MAX_WORK_GROUP_SIZE),
        max_work_item_sizes: sizes(ask(CL_DEVICE_MAX_WORK_ITEM_SIZES)),
        global_mem_bytes: number(ask(CL_DEVICE_GLOBAL_MEM_SIZE)),
        max_alloc_bytes: number(ask(CL_DEVICE_MAX_MEM_ALLOC_SIZE)),
        cache_bytes: number(ask(CL_DEVICE_GLOBAL_MEM_CACHE_SIZE)),
        local_mem_bytes: number(ask(CL_DEVICE_LOCAL_MEM_SIZE)),
        constant_bytes: number(ask(CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE)),
        align_bytes: (size(CL_DEVICE_MEM_BASE_ADDR_ALIGN) / 8).max(1),
        unified_memory: number(ask(CL_DEVICE_HOST_UNIFIED_MEMORY)) != 0,
        timer_resolution_ns: number(ask(CL_DEVICE_PROFILING_TIMER_RESOLUTION)),
        images: number(ask(CL_DEVICE_IMAGE_SUPPORT)) != 0,
        max_image_2d: [CL_DEVICE_IMAGE2D_MAX_WIDTH, CL_DEVICE_IMAGE2D_MAX_HEIGHT].map(size),
        max_image_3d: [
            CL_DEVICE_IMAGE3D_MAX_WIDTH,
            CL_DEVICE_IMAGE3D_MAX_HEIGHT,
            CL_DEVICE_IMAGE3D_MAX_DEPTH,
        ]
        .map(size),
        native_kernels: number(ask(CL_DEVICE_EXECUTION_CAPABILITIES)) & CL_EXEC_NATIVE_KERNEL != 0,
        extensions: text(ask(CL_DEVICE_EXTENSIONS))
            .split_whitespace()
            .map(Into::into)
            .collect(),
        ..DeviceInfo::default()
    };
    info.fp64 = info.has("cl_khr_fp64") || info.has("cl_amd_fp64");
    add_identity(&mut info, device);
    info.imports = imports(&info, device);
    info.watchdog = watchdog(&info, device);
    info
}

/// Adds what tells one card from another of the same name.
fn add_identity(info: &mut DeviceInfo, device: Device) {
    let ask = |name| device.info(name);
    if info.has("cl_khr_device_uuid") {
        let uuid = |name| {
            ask(name)
                .ok()?
                .try_into()
                .ok()
                .filter(|uuid| *uuid != [0; 16])
        };
        info.uuid = uuid(UUID);
        // NVIDIA repeats the device's, which says nothing of the driver.
        info.driver_uuid = uuid(DRIVER_UUID).filter(|drivers| Some(*drivers) != info.uuid);
    }
    if info.has("cl_khr_pci_bus_info") {
        info.pci = ask(PCI_BUS_INFO)
            .ok()
            .and_then(|bytes| bytemuck::try_pod_read_unaligned(&bytes).ok());
    } else if info.has("cl_nv_device_attribute_query") {
        let [domain, bus, slot] = NVIDIA_PCI.map(|name| number(ask(name)) as u32);
        info.pci = Some([domain, bus, slot >> 3, slot & 7]);
    } else if info.has("cl_amd_device_attribute_query")
        && let Ok([1, 0, 0, 0, .., bus, slot, function]) = ask(AMD_TOPOLOGY).as_deref()
    {
        // The 1 stands for PCI Express. The domain is not told, and is 0 in all but large servers.
        info.pci = Some([0, *bus, *slot, *function].map(u32::from));
    }
}

/// NVIDIA has an extension for each kind, and Intel only answers the query.
fn imports(info: &DeviceInfo, device: Device) -> Vec<HandleType> {
    if !info.has("cl_khr_external_memory") {
        return Vec::new();
    }
    let reply = device.info(IMPORTED_HANDLE_TYPES).unwrap_or_default();
    let listed: Vec<u32> = bytemuck::pod_collect_to_vec(&reply);
    let kinds = [
        (HandleType::OpaqueFd, "cl_khr_external_memory_opaque_fd"),
        (HandleType::DmaBuf, "cl_khr_external_memory_dma_buf"),
    ];
    let is_offered = |(kind, extension): &(HandleType, &str)| {
        listed.contains(&(*kind as u32)) || info.has(extension)
    };
    kinds
        .into_iter()
        .filter(is_offered)
        .map(|(kind, _)| kind)
        .collect()
}

/// How long a launch may take before the display driver resets the GPU.
fn watchdog(info: &DeviceInfo, device: Device) -> Option<Duration> {
    let has_one = match info.has("cl_nv_device_attribute_query") {
        true => number(device.info(NVIDIA_HAS_WATCHDOG)) != 0,
        false => info.kind == DeviceKind::Gpu && cfg!(any(windows, target_os = "macos")),
    };
    has_one.then(|| system::watchdog().unwrap_or(USUAL_WATCHDOG))
}

pub fn add_formats(info: &mut DeviceInfo, context: &ClContext) {
    if info.images {
        let with = |flags| cl::IMAGE_TYPES.map(|kind| image_formats(context, kind, flags));
        info.image_formats = with(CL_MEM_READ_WRITE);
        info.read_only_formats = with(CL_MEM_READ_ONLY);
        for (readable, writable) in info.read_only_formats.iter_mut().zip(&info.image_formats) {
            readable.retain(|format| !writable.contains(format));
        }
    }
}

fn image_formats(context: &ClContext, kind: u32, flags: u64) -> Vec<ImageFormat> {
    let known = |format: &opencl3::types::cl_image_format| {
        let order = *ChannelOrder::ALL
            .iter()
            .find(|order| order.code() == format.image_channel_order)?;
        let channel = *ChannelType::ALL
            .iter()
            .find(|channel| channel.code() == format.image_channel_data_type)?;
        Some(ImageFormat { order, channel })
    };
    context
        .image_formats(kind, flags)
        .iter()
        .filter_map(known)
        .collect()
}
