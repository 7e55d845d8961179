//! Choosing a device from what a person typed.

use super::device::{DeviceRef, Platform};
use super::survey::Survey;
use crate::model::{DeviceKind, Error, ErrorKind, Result, units};

/// The first GPU, else the first real device. A simulator is used only when it is named, and Mesa's software
/// renderer, which gives wrong answers, only when there is nothing else.
pub fn default_device(survey: &Survey) -> Result<DeviceRef> {
    if let Some(lost) = survey
        .platforms
        .iter()
        .find(|platform| platform.is_unreachable_host())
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

fn unreachable_host(platform: &Platform) -> Error {
    Error::new(
        ErrorKind::Device,
        platform.info.problem.clone().unwrap_or_default(),
    )
}

/// Reads `P:D`, `gpu`, `cpu` or part of a name, with `HOST/` before it for a remote device.
pub fn select(survey: &Survey, selector: &str) -> Result<DeviceRef> {
    let search = DeviceSearch::new(survey, selector);
    let mut found = search.matches();
    if found.iter().any(|device| device.host.is_none()) {
        found.retain(|device| device.host.is_none());
    }
    match &found[..] {
        [only] => Ok(only.clone()),
        [] => Err(search.no_match()),
        several => {
            let labels = labels(survey, several.iter().cloned());
            Err(Error::input(format!(
                "`{selector}` matches {} devices: {labels}",
                several.len()
            ))
            .help("pick one by its numbers, as in 0:0"))
        }
    }
}

struct DeviceSearch<'a> {
    survey: &'a Survey,
    selector: &'a str,
    /// Whether the selector starts with a host of the survey.
    names_host: bool,
    /// That host's platforms, or else all.
    platforms: Vec<&'a Platform>,
    /// The rest of the selector, in lower case.
    wanted: String,
}

impl<'a> DeviceSearch<'a> {
    fn new(survey: &'a Survey, selector: &'a str) -> Self {
        let after_host = |platform: &Platform| {
            let host = platform.host.as_ref()?;
            selector.strip_prefix(&*host.name)?.strip_prefix('/')
        };
        let rest = survey.platforms.iter().find_map(after_host);
        let is_searched = |platform: &&Platform| rest.is_none() || after_host(platform).is_some();
        Self {
            survey,
            selector,
            names_host: rest.is_some(),
            platforms: survey.platforms.iter().filter(is_searched).collect(),
            wanted: rest.unwrap_or(selector).trim().to_lowercase(),
        }
    }

    fn devices(&self) -> impl Iterator<Item = DeviceRef> {
        self.platforms
            .iter()
            .flat_map(|platform| platform.devices())
    }

    fn indices(&self) -> Option<(usize, usize)> {
        let (platform, device) = self.wanted.split_once(':')?;
        Some((platform.parse().ok()?, device.parse().ok()?))
    }

    /// The platforms whose own name or whose library's name holds what is wanted.
    fn named_platforms(&self) -> impl Iterator<Item = &'a Platform> {
        self.platforms.iter().copied().filter(|platform| {
            let library = platform
                .info
                .driver
                .as_deref()
                .and_then(|path| path.rsplit('/').next());
            let names = [&platform.info.name, library.unwrap_or_default()];
            names
                .iter()
                .any(|name| name.to_lowercase().contains(&self.wanted))
        })
    }

    fn matches(&self) -> Vec<DeviceRef> {
        if let Some((platform, device)) = self.indices() {
            let platform = self.platforms.get(platform);
            return Vec::from_iter(platform.and_then(|platform| platform.devices().nth(device)));
        }
        match self.wanted.as_str() {
            "" => Vec::from_iter(best(self.devices())),
            kind @ ("gpu" | "cpu") => Vec::from_iter(best(
                self.devices()
                    .filter(|device| device.info.kind.name() == kind),
            )),
            _ => self.matches_by_name(),
        }
    }

    /// A CPU's name holds its maker's, so `intel` means Intel's platform before it means PoCL on
    /// an Intel chip.
    fn matches_by_name(&self) -> Vec<DeviceRef> {
        let name = |device: &DeviceRef| device.info.name.to_lowercase();
        let exact: Vec<_> = self
            .devices()
            .filter(|device| name(device) == self.wanted)
            .collect();
        let by_platform = self.named_platforms().flat_map(Platform::devices).collect();
        let partial = self
            .devices()
            .filter(|device| name(device).contains(&self.wanted))
            .collect();
        [exact, by_platform, partial]
            .into_iter()
            .find(|found| !found.is_empty())
            .unwrap_or_default()
    }

    fn no_match(&self) -> Error {
        if let Some(lost) = self
            .platforms
            .iter()
            .find(|platform| platform.is_unreachable_host())
        {
            return unreachable_host(lost);
        }
        if self.survey.devices().next().is_none() {
            return self.survey.nothing_found();
        }
        let mut message = format!("no device matches `{}`", self.selector);
        let named = match self.indices() {
            Some((platform, _)) => self.platforms.get(platform).copied(),
            None => self.named_platforms().next(),
        };
        if let Some(platform) = named
            && let Some(problem) = &platform.info.problem
        {
            message += &format!(": {}: {problem}", platform.name());
        }
        let mut help = format!("choose from {}", labels(self.survey, self.survey.devices()));
        if let Some((host, _)) = self.selector.split_once('/').filter(|_| !self.names_host) {
            help = format!("add --host {host}, or {help}");
        }
        Error::new(ErrorKind::Device, message).help(help)
    }
}

/// Each device's numbers, name and platform.
fn labels(survey: &Survey, devices: impl Iterator<Item = DeviceRef>) -> String {
    let label = |device: DeviceRef| {
        let platform = survey
            .platforms
            .iter()
            .position(|platform| platform.has_device(&device));
        format!(
            "{}:{} {} ({})",
            platform.unwrap_or(0),
            device.index,
            device.name(),
            device.platform
        )
    };
    units::join(devices.map(label), "; ")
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
