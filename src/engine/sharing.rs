//! Whether a device and the card that draws the window can share memory. Each refusal says why not.

use crate::model::{DeviceInfo, DeviceKind, HandleType};
use crate::protocol::CardIdentity;

/// `None` where the device's driver tells nothing to go by.
fn is_same_card(device: &DeviceInfo, card: &CardIdentity) -> Option<bool> {
    let by_uuid = device.uuid.map(|uuid| uuid == card.uuid);
    let by_bus = device.pci.zip(card.pci).map(|(own, cards)| own == cards);
    // Two drivers of one card may make up different UUIDs for it.
    match by_bus {
        Some(true) => Some(true),
        _ => by_uuid.or(by_bus),
    }
}

pub fn check_same_card(
    device: &DeviceInfo,
    card: &CardIdentity,
    card_name: &str,
) -> Result<(), String> {
    match is_same_card(device, card) {
        Some(true) => Ok(()),
        _ if device.kind != DeviceKind::Gpu => Err("the device is no graphics card".into()),
        Some(false) => Err(format!(
            "the window is drawn by {card_name}, which is not this device; --gpu picks the card"
        )),
        None => Err(format!(
            "the drivers do not say whether the device is {card_name}, which draws the window"
        )),
    }
}

/// How OpenCL can import the memory of a card that is the device itself.
pub fn handle_type(device: &DeviceInfo, card: &CardIdentity) -> Result<HandleType, String> {
    let takes_opaque = device.imports.contains(&HandleType::OpaqueFd);
    let is_same_driver = device.uuid.is_none_or(|uuid| uuid == card.uuid)
        && device
            .driver_uuid
            .is_none_or(|uuid| uuid == card.driver_uuid);
    if takes_opaque && is_same_driver {
        Ok(HandleType::OpaqueFd)
    } else if device.imports.contains(&HandleType::DmaBuf) {
        Ok(HandleType::DmaBuf)
    } else if takes_opaque {
        Err("OpenCL and Vulkan come from different drivers, or different versions of one".into())
    } else {
        Err(
            "the device's driver cannot import memory from a descriptor (cl_khr_external_memory)"
                .into(),
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const CARD: CardIdentity = CardIdentity {
        uuid: [1; 16],
        driver_uuid: [2; 16],
        pci: Some([0, 3, 0, 0]),
    };

    fn gpu(uuid: Option<u8>, bus: Option<u32>) -> DeviceInfo {
        DeviceInfo {
            kind: DeviceKind::Gpu,
            uuid: uuid.map(|byte| [byte; 16]),
            pci: bus.map(|bus| [0, bus, 0, 0]),
            ..DeviceInfo::default()
        }
    }

    #[test]
    fn a_device_is_called_another_card_only_when_that_is_known() {
        let check = |device| check_same_card(&device, &CARD, "Card");
        for same in [
            gpu(Some(1), None),
            gpu(None, Some(3)),
            gpu(Some(9), Some(3)),
        ] {
            assert_eq!(check(same), Ok(()));
        }
        for (device, reason) in [
            (gpu(Some(9), None), "not this device"),
            (gpu(None, Some(4)), "not this device"),
            (gpu(None, None), "do not say"),
            (DeviceInfo::default(), "no graphics card"),
        ] {
            assert!(check(device).unwrap_err().contains(reason), "{reason}");
        }
    }

    #[test]
    fn an_opaque_descriptor_goes_only_to_the_same_driver() {
        use HandleType::{DmaBuf, OpaqueFd};
        let choose = |driver: Option<u8>, kinds: &[HandleType]| {
            let device = DeviceInfo {
                driver_uuid: driver.map(|byte| [byte; 16]),
                imports: kinds.into(),
                ..gpu(Some(1), None)
            };
            handle_type(&device, &CARD)
        };
        assert_eq!(
            choose(Some(2), &[OpaqueFd, DmaBuf]),
            Ok(HandleType::OpaqueFd)
        );
        assert_eq!(choose(None, &[OpaqueFd]), Ok(OpaqueFd));
        assert_eq!(choose(Some(9), &[OpaqueFd, DmaBuf]), Ok(HandleType::DmaBuf));
        assert!(
            choose(Some(9), &[OpaqueFd])
                .unwrap_err()
                .contains("different drivers")
        );
        assert!(choose(Some(2), &[]).unwrap_err().contains("cannot import"));
    }
}
