//! What Windows's registry says of drivers.

use std::ptr::{null, null_mut};
use std::time::Duration;
use windows_registry::{Key, LOCAL_MACHINE};
use windows_sys::Win32::Devices::DeviceAndDriverInstallation::*;
use windows_sys::Win32::Foundation::INVALID_HANDLE_VALUE;
use windows_sys::Win32::System::Registry::KEY_READ;
use windows_sys::core::GUID;

/// The libraries that the loader would load: those of the display adapters, and then the others.
pub fn registered_drivers() -> Vec<String> {
    // A GPU's OpenCL driver may be installed as a software component of its own.
    let keys = [GUID_DEVCLASS_DISPLAY, GUID_DEVCLASS_SOFTWARECOMPONENT].map(driver_keys);
    let names = keys.iter().flatten().flat_map(|key| {
        // It reads a single string as a list of one.
        key.get_multi_string("OpenCLDriverName").unwrap_or_default()
    });
    let mut libraries: Vec<String> = names.filter(|name| !name.is_empty()).collect();
    libraries.extend(vendors().unwrap_or_default());
    libraries
}

/// Each value's name is a library, and any number but 0 switches it off.
fn vendors() -> windows_registry::Result<Vec<String>> {
    let key = LOCAL_MACHINE.open(r"SOFTWARE\Khronos\OpenCL\Vendors")?;
    let names = key.values()?.map(|(name, _)| name);
    Ok(names.filter(|name| key.get_u32(name) == Ok(0)).collect())
}

/// The settings of each device of a class that is plugged in. Those of removed cards stay in the registry.
fn driver_keys(class: GUID) -> Vec<Key> {
    let mut keys = Vec::new();
    let mut device = SP_DEVINFO_DATA {
        cbSize: size_of::<SP_DEVINFO_DATA>() as u32,
        ..Default::default()
    };
    // SAFETY: an invalid list has no devices, and each key that opens has no other owner.
    unsafe {
        let list = SetupDiGetClassDevsW(&class, null(), null_mut(), DIGCF_PRESENT);
        for index in 0.. {
            if SetupDiEnumDeviceInfo(list, index, &mut device) == 0 {
                break;
            }
            let key = SetupDiOpenDevRegKey(list, &device, DICS_FLAG_GLOBAL, 0, DIREG_DRV, KEY_READ);
            if key != INVALID_HANDLE_VALUE {
                keys.push(Key::from_raw(key));
            }
        }
        SetupDiDestroyDeviceInfoList(list);
    }
    keys
}

/// The display driver's limit on a launch.
pub fn watchdog() -> Option<Duration> {
    const USUAL_SECONDS: u32 = 2;
    let key = LOCAL_MACHINE.open(r"SYSTEM\CurrentControlSet\Control\GraphicsDrivers");
    let seconds = key.and_then(|key| key.get_u32("TdrDelay"));
    Some(Duration::from_secs(seconds.unwrap_or(USUAL_SECONDS).into()))
}
