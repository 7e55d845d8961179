//! Listing every driver, each in a process of its own: drivers hide each other, crash and hang.

use super::control::Control;
use super::device::{DeviceRef, Platform};
use super::host::Host;
use super::process::{WaitLimits, Worker};
use crate::model::{Error, ErrorKind, PlatformInfo, Result};
use crate::protocol::calls::{ListDrivers, ListPlatforms};
use crate::protocol::{Driver, RemoteCall};
use std::time::Duration;

const LISTING_TIMEOUT: Duration = Duration::from_secs(10);
/// However short `--timeout` is, a driver gets this long to load.
const LEAST_LISTING_TIMEOUT: Duration = Duration::from_secs(3);
/// Leaves time to type a passphrase.
const LOGIN_TIMEOUT: Duration = Duration::from_secs(60);

const WHAT_TO_INSTALL: &str = if cfg!(windows) {
    "install your GPU maker's driver, which includes OpenCL, or Intel's CPU Runtime for OpenCL"
} else if cfg!(target_os = "macos") {
    "macOS includes OpenCL, but a virtual machine may have no device; `--host` uses another machine's"
} else {
    "install the OpenCL loader and a driver: your GPU maker's, or PoCL for the CPU \
     (Debian and Ubuntu: ocl-icd-libopencl1 pocl-opencl-icd; Fedora and Arch: ocl-icd pocl)"
};

#[derive(Clone, Debug, Default)]
pub struct SurveyOptions {
    pub hosts: Vec<Host>,
    pub formats: bool,
    /// Looks for Oclgrind even where the environment names other drivers.
    pub with_simulator: bool,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Survey {
    pub platforms: Vec<Platform>,
}

impl Survey {
    pub fn take(options: &SurveyOptions, control: &Control) -> Self {
        let mut hosts = vec![None];
        hosts.extend(options.hosts.iter().map(Some));
        let found = in_parallel(&hosts, |host| survey_host(*host, options, control));
        let mut platforms = Vec::new();
        for (host, infos) in hosts.into_iter().zip(found) {
            platforms.extend(infos.into_iter().map(|info| Platform {
                host: host.cloned(),
                info,
            }));
        }
        Self { platforms }
    }

    pub fn devices(&self) -> impl Iterator<Item = DeviceRef> {
        self.platforms.iter().flat_map(Platform::devices)
    }

    pub fn has_device(&self, device: &DeviceRef) -> bool {
        self.platforms
            .iter()
            .any(|platform| platform.has_device(device))
    }

    /// The error for a machine with nothing to run on, which says what to install.
    pub fn nothing_found(&self) -> Error {
        let mut message = "no OpenCL device was found".to_owned();
        for platform in &self.platforms {
            if let Some(problem) = &platform.info.problem {
                message += &format!("; {}: {problem}", platform.name());
            }
        }
        Error::new(ErrorKind::Device, message).help(WHAT_TO_INSTALL)
    }
}

/// Starts a worker, and gives it with the answer to its first request.
pub(super) fn start_worker<C: RemoteCall>(
    host: Option<&Host>,
    call: C,
    control: &Control,
) -> Result<(Worker, C::Output)> {
    let timeout = match host {
        Some(_) => LOGIN_TIMEOUT,
        None => control
            .build_timeout
            .clamp(LEAST_LISTING_TIMEOUT, LISTING_TIMEOUT),
    };
    let limits = WaitLimits {
        timeout,
        cancels: &[&control.cancel],
    };
    if let Some(host) = host {
        host.wait_until_ready(control)?;
    }
    let mut worker = Worker::spawn(host)?;
    let reply = worker.ask(call.into_request(), &limits, &mut |_, _| Ok(()))?;
    Ok((worker, super::process::output_of::<C>(reply)?))
}

pub(super) fn list_drivers(
    host: Option<&Host>,
    with_simulator: bool,
    control: &Control,
) -> Result<Vec<Driver>> {
    start_worker(host, ListDrivers { with_simulator }, control).map(|(_, drivers)| drivers)
}

/// The libraries that a loader on this machine would load.
pub fn registered_drivers(control: &Control) -> Result<Vec<String>> {
    let drivers = list_drivers(None, false, control)?.into_iter();
    let registered = drivers.filter(|driver| !driver.is_guess);
    Ok(registered.filter_map(|driver| driver.library).collect())
}

fn in_parallel<I: Sync, T: Send>(items: &[I], work: impl Fn(&I) -> T + Sync) -> Vec<T> {
    std::thread::scope(|scope| {
        let threads: Vec<_> = items
            .iter()
            .map(|item| scope.spawn(|| work(item)))
            .collect();
        threads
            .into_iter()
            .map(|thread| thread.join().expect("listing does not panic"))
            .collect()
    })
}

pub(super) fn devices_of(host: &Host, control: &Control) -> Vec<DeviceRef> {
    let platform = |info| Platform {
        host: Some(host.clone()),
        info,
    };
    let infos = survey_host(Some(host), &SurveyOptions::default(), control);
    let survey = Survey {
        platforms: infos.into_iter().map(platform).collect(),
    };
    survey.devices().collect()
}

fn survey_host(
    host: Option<&Host>,
    options: &SurveyOptions,
    control: &Control,
) -> Vec<PlatformInfo> {
    let drivers = match list_drivers(host, options.with_simulator, control) {
        Ok(drivers) => drivers,
        Err(error) => return vec![failed_platform("no connection", &error)],
    };
    let found = in_parallel(&drivers, |driver| {
        survey_driver(host, driver, options.formats, control)
    });
    let mut platforms: Vec<PlatformInfo> = Vec::new();
    for platform in found.into_iter().flatten() {
        if !platforms
            .iter()
            .any(|known| is_same_driver_twice(known, &platform))
        {
            platforms.push(platform);
        }
    }
    platforms
}

fn survey_driver(
    host: Option<&Host>,
    driver: &Driver,
    formats: bool,
    control: &Control,
) -> Vec<PlatformInfo> {
    let call = ListPlatforms {
        driver: driver.library.clone(),
        formats,
        env: Vec::new(),
    };
    match start_worker(host, call, control) {
        Ok((_, platforms)) => platforms,
        Err(error) if driver.is_guess && error.kind == ErrorKind::Device => Vec::new(),
        Err(error) => {
            let library = driver.library.as_deref();
            let file_name = library.and_then(|path| path.rsplit(['/', '\\']).next());
            let failed = failed_platform(file_name.unwrap_or("OpenCL loader"), &error);
            vec![PlatformInfo {
                driver: driver.library.clone(),
                ..failed
            }]
        }
    }
}

/// Two libraries' names can lead to one driver.
fn is_same_driver_twice(a: &PlatformInfo, b: &PlatformInfo) -> bool {
    a.driver != b.driver && a.name == b.name && a.version == b.version && a.devices == b.devices
}

fn failed_platform(name: &str, error: &Error) -> PlatformInfo {
    let problem = match error.kind {
        ErrorKind::Timeout => format!("the driver hangs: it {error}"),
        _ => error.with_help(),
    };
    tracing::info!(name, problem, "a driver cannot be listed");
    PlatformInfo {
        name: name.into(),
        problem: Some(problem),
        ..PlatformInfo::default()
    }
}
