//! Platforms and devices, here or on another machine.

use super::host::Host;
use crate::model::{DeviceInfo, DeviceKind, Key, PlatformInfo};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq)]
pub struct Platform {
    pub host: Option<Host>,
    pub info: PlatformInfo,
}

/// One device, with all that it takes to open it again.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DeviceRef {
    pub host: Option<Host>,
    pub driver: Option<String>,
    pub platform: String,
    pub platform_index: usize,
    pub index: usize,
    pub info: DeviceInfo,
}

fn on_host(host: Option<&Host>, name: &str) -> String {
    host.map_or(name.into(), |host| format!("{}/{name}", host.name))
}

impl Platform {
    pub fn name(&self) -> String {
        on_host(self.host.as_ref(), &self.info.name)
    }

    pub fn devices(&self) -> impl Iterator<Item = DeviceRef> {
        self.info
            .devices
            .iter()
            .enumerate()
            .map(|(index, info)| DeviceRef {
                host: self.host.clone(),
                driver: self.info.driver.clone(),
                platform: self.info.name.clone(),
                platform_index: self.info.index,
                index,
                info: info.clone(),
            })
    }

    pub fn has_device(&self, device: &DeviceRef) -> bool {
        self.devices().any(|own| own.is_same(device))
    }

    /// Whether it only stands for a host that did not answer.
    pub(super) fn is_unreachable_host(&self) -> bool {
        self.host.is_some() && self.info.driver.is_none() && self.info.version.is_empty()
    }
}

impl DeviceRef {
    pub fn name(&self) -> String {
        on_host(self.host.as_ref(), &self.info.name)
    }

    /// What results that belong to this device and driver are kept under.
    pub fn key(&self) -> Key {
        Key::of(&(
            self.name(),
            &self.platform,
            &self.info.driver_version,
            self.info.compute_units,
        ))
    }

    /// Whether times on the one hold for the other.
    pub fn is_like(&self, other: &Self) -> bool {
        self.platform == other.platform
            && self.info.name == other.info.name
            && self.info.compute_units == other.info.compute_units
    }

    /// Whether work on the one disturbs a timing on the other. The CPU devices of a machine are one processor.
    pub fn shares_processor(&self, other: &Self) -> bool {
        let is_gpu = |device: &Self| device.info.kind == DeviceKind::Gpu;
        let is_same_card = (&self.driver, self.platform_index, self.index)
            == (&other.driver, other.platform_index, other.index);
        let [own, others] = [self, other].map(|device| device.host.as_ref().map(Host::machine));
        own == others && (is_same_card || !is_gpu(self) && !is_gpu(other))
    }

    pub fn is_same(&self, other: &Self) -> bool {
        self.host == other.host
            && self.driver == other.driver
            && self.platform_index == other.platform_index
            && self.index == other.index
    }
}
