//! Choosing a device from what a person typed.

use super::{DeviceRef, Platform, Survey};
use crate::model::{DeviceKind, Error, ErrorKind, Result, units};

/// The first GPU, else the first real device. A simulator is used only when it is named, and Mesa's software
/// renderer, which gives wrong answers, only when there is nothing else.
pub fn default_device(survey: &Survey) -> Result<DeviceRef> {
    if let Some(lost) = survey
        .platforms
        .iter()
        .find(|platform| is_lost_host(platform))
    {
        return Err(unreachable_host(lost));
    }
    best(
        survey
            .devices()
            .filter(|device| device.info.kind != DeviceKind::Simulator),
    )
    .ok_or_else(|| survey.nothing_found())
}

fn best(devices: impl Iterator<Item = DeviceRef>) -> Option<DeviceRef> {
    devices.min_by_key(|device| {
        (
            device.info.kind != DeviceKind::Gpu,
            device.info.kind == DeviceKind::Simulator,
            device.info.name.starts_with("llvmpipe"),
        )
    })
}

fn is_lost_host(platform: &Platform) -> bool {
    platform.host.is_some() && platform.info.driver.is_none() && platform.info.version.is_empty()
}

fn unreachable_host(platform: &Platform) -> Error {
    Error::new(
        ErrorKind::Device,
        platform.info.problem.clone().unwrap_or_default(),
    )
}

pub fn select(survey: &Survey, selector: &str) -> Result<DeviceRef> {
    let on_host = |platform: &Platform| {
        selector
            .strip_prefix(&*platform.host.as_ref()?.name)?
            .strip_prefix('/')
    };
    let remote = survey.platforms.iter().find_map(on_host);
    let wanted = remote.unwrap_or(selector).trim().to_lowercase();
    let platforms: Vec<&Platform> = survey
        .platforms
        .iter()
        .filter(|platform| remote.is_none() || on_host(platform).is_some())
        .collect();
    let devices = || platforms.iter().flat_map(|platform| platform.devices());
    let label = |device: &DeviceRef| {
        let at = survey
            .platforms
            .iter()
            .position(|platform| platform.devices().any(|other| other.is_same(device)));
        format!(
            "{}:{} {} ({})",
            at.unwrap_or(0),
            device.index,
            device.name(),
            device.platform
        )
    };
    let names_platform = |platform: &&&Platform| {
        let driver = platform
            .info
            .driver
            .as_deref()
            .and_then(|path| path.rsplit('/').next())
            .unwrap_or_default();
        [&platform.info.name, driver]
            .iter()
            .any(|name| name.to_lowercase().contains(&wanted))
    };
    let indices = wanted.split_once(':').and_then(|(platform, device)| {
        platform
            .parse::<usize>()
            .ok()
            .zip(device.parse::<usize>().ok())
    });
    let mut found: Vec<DeviceRef> = match (wanted.as_str(), indices) {
        (_, Some((platform, device))) => platforms
            .get(platform)
            .and_then(|platform| platform.devices().nth(device))
            .into_iter()
            .collect(),
        ("", _) => best(devices()).into_iter().collect(),
        ("gpu" | "cpu", _) => best(devices().filter(|device| device.info.kind.name() == wanted))
            .into_iter()
            .collect(),
        // A CPU's name holds its maker's, so `intel` means Intel's platform before it means PoCL on an Intel chip.
        _ => [
            devices()
                .filter(|device| device.info.name.to_lowercase() == wanted)
                .collect::<Vec<_>>(),
            platforms
                .iter()
                .filter(names_platform)
                .flat_map(|platform| platform.devices())
                .collect(),
            devices()
                .filter(|device| device.info.name.to_lowercase().contains(&wanted))
                .collect(),
        ]
        .into_iter()
        .find(|found| !found.is_empty())
        .unwrap_or_default(),
    };
    if found.iter().any(|device| device.host.is_none()) {
        found.retain(|device| device.host.is_none());
    }
    match (
        &found[..],
        platforms.iter().find(|platform| is_lost_host(platform)),
    ) {
        ([only], _) => Ok(only.clone()),
        ([], Some(lost)) => Err(unreachable_host(lost)),
        ([], _) if survey.devices().next().is_none() => Err(survey.nothing_found()),
        ([], _) => {
            let named = indices.map_or_else(
                || platforms.iter().find(names_platform),
                |(platform, _)| platforms.get(platform),
            );
            let why = named
                .and_then(|platform| {
                    Some(format!(
                        ": {}: {}",
                        platform.name(),
                        platform.info.problem.as_ref()?
                    ))
                })
                .unwrap_or_default();
            let lacks_host = selector.split_once('/').filter(|_| remote.is_none());
            let or_host = lacks_host
                .map(|(host, _)| format!("add --host {host}, or "))
                .unwrap_or_default();
            Err(Error::new(
                ErrorKind::Device,
                format!("no device matches `{selector}`{why}"),
            )
            .help(format!(
                "{or_host}choose from {}",
                units::join(survey.devices().map(|device| label(&device)), "; ")
            )))
        }
        (several, _) => Err(Error::input(format!(
            "`{selector}` matches {} devices: {}",
            several.len(),
            units::join(several.iter().map(label), "; ")
        ))
        .help("pick one by its numbers, as in 0:0")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::engine::Host;
    use crate::model::{DeviceInfo, PlatformInfo};

    fn survey() -> Survey {
        let platform = |host: Option<&str>, name: &str, devices: &[(&str, DeviceKind)]| {
            let devices = devices
                .iter()
                .map(|&(name, kind)| DeviceInfo {
                    name: name.into(),
                    kind,
                    ..DeviceInfo::default()
                })
                .collect();
            let info = PlatformInfo {
                name: name.into(),
                driver: Some(format!("lib{name}.so")),
                devices,
                problem: Some("empty".into()),
                ..PlatformInfo::default()
            };
            Platform {
                host: host.map(|host| Host::new(host, None).unwrap()),
                info,
            }
        };
        let platforms = vec![
            platform(None, "Clover", &[]),
            platform(None, "Oclgrind", &[("Simulator", DeviceKind::Simulator)]),
            platform(None, "PoCL", &[("Intel Xeon", DeviceKind::Cpu)]),
            platform(None, "Intel", &[("Intel Xeon Gold", DeviceKind::Cpu)]),
            platform(Some("box"), "NVIDIA", &[("H100", DeviceKind::Gpu)]),
        ];
        Survey { platforms }
    }

    #[test]
    fn selectors_find_one_device_or_say_why_not() {
        let mut survey = survey();
        for (selector, platform) in [
            ("2:0", "PoCL"),
            ("cpu", "PoCL"),
            ("INTEL", "Intel"),
            ("gold", "Intel"),
            ("gpu", "NVIDIA"),
            ("box/0:0", "NVIDIA"),
            ("sim", "Oclgrind"),
        ] {
            assert_eq!(
                select(&survey, selector).unwrap().platform,
                platform,
                "{selector}"
            );
        }
        assert!(
            select(&survey, "xeon")
                .unwrap_err()
                .to_string()
                .contains("2:0 Intel Xeon (PoCL); 3:0")
        );
        assert!(
            select(&survey, "0:0")
                .unwrap_err()
                .to_string()
                .contains("Clover: empty")
        );
        assert_eq!(
            select(&survey, "box/cpu").unwrap_err().kind,
            ErrorKind::Device
        );
        assert_eq!(default_device(&survey).unwrap().platform, "NVIDIA");
        survey.platforms.pop();
        assert_eq!(default_device(&survey).unwrap().platform, "PoCL");
    }
}
