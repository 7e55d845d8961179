//! What a profile takes the hardware to be.

use crate::model::{DeviceInfo, DeviceKind, Signature};

/// A CPU has no warps. Its figures are for those of most GPUs.
const USUAL_LANES: usize = 32;

/// The kind of device that advice is for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Hardware {
    Gpu,
    Cpu,
}

impl Hardware {
    pub fn of(device: &DeviceInfo) -> Self {
        match device.kind {
            DeviceKind::Cpu => Self::Cpu,
            DeviceKind::Gpu | DeviceKind::Accelerator | DeviceKind::Simulator => Self::Gpu,
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Gpu => "gpu",
            Self::Cpu => "cpu",
        }
    }
}

pub(super) fn own_lanes(device: &DeviceInfo, kernel: Option<&Signature>) -> usize {
    let preferred = kernel.map(|kernel| kernel.limits.preferred_multiple);
    let width =
        preferred.filter(|&lanes| device.kind == DeviceKind::Gpu && (4..=128).contains(&lanes));
    width.unwrap_or(USUAL_LANES)
}
