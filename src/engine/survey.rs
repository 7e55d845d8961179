//! Listing every driver, each in a process of its own: drivers hide each other, crash and hang.

use super::process::{WaitLimits, Worker};
use super::{Control, Host, Session, cache, default_device, select};
use crate::model::{DeviceInfo, Error, ErrorKind, Key, PlatformInfo, Result};
use crate::protocol::calls::{ListDrivers, ListPlatforms};
use crate::protocol::{Driver, RemoteCall};
use serde::{Deserialize, Serialize};
use std::time::{Duration, SystemTime};

const LISTING_TIMEOUT: Duration = Duration::from_secs(10);
/// Leaves time to type a passphrase.
const LOGIN_TIMEOUT: Duration = Duration::from_secs(60);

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

impl Platform {
    pub fn name(&self) -> String {
        on_host(&self.host, &self.info.name)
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
}

fn on_host(host: &Option<Host>, name: &str) -> String {
    host.as_ref()
        .map_or(name.into(), |host| format!("{}/{name}", host.name))
}

impl DeviceRef {
    pub fn name(&self) -> String {
        on_host(&self.host, &self.info.name)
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
        (&self.platform, &self.info.name, self.info.compute_units)
            == (&other.platform, &other.info.name, other.info.compute_units)
    }

    pub fn is_same(&self, other: &Self) -> bool {
        (&self.host, &self.driver, self.platform_index, self.index)
            == (
                &other.host,
                &other.driver,
                other.platform_index,
                other.index,
            )
    }
}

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

/// A worker that has loaded its driver.
pub(super) struct Listed {
    pub worker: Worker,
    pub platforms: Vec<PlatformInfo>,
}

fn patience<'a>(
    host: Option<&Host>,
    control: &Control,
    cancels: &'a [&'a super::Cancel],
) -> WaitLimits<'a> {
    WaitLimits {
        timeout: if host.is_some() {
            LOGIN_TIMEOUT
        } else {
            LISTING_TIMEOUT.min(control.build_timeout.max(Duration::from_secs(3)))
        },
        cancels,
    }
}

pub(super) fn list(
    host: Option<&Host>,
    driver: Option<String>,
    formats: bool,
    env: Vec<(String, String)>,
    control: &Control,
) -> Result<Listed> {
    let mut worker = Worker::spawn(host)?;
    let call = ListPlatforms {
        driver,
        formats,
        env,
    };
    let platforms = worker
        .ask(
            call.into_request(),
            &patience(host, control, &[&control.cancel]),
            &mut |_, _| Ok(()),
        )
        .and_then(super::process::output_of::<ListPlatforms>)?;
    Ok(Listed { worker, platforms })
}

fn drivers(host: Option<&Host>, with_simulator: bool, control: &Control) -> Result<Vec<Driver>> {
    let call = ListDrivers { with_simulator };
    Worker::spawn(host)?
        .ask(
            call.into_request(),
            &patience(host, control, &[&control.cancel]),
            &mut |_, _| Ok(()),
        )
        .and_then(super::process::output_of::<ListDrivers>)
}

fn side_by_side<I: Sync, T: Send>(items: &[I], work: impl Fn(&I) -> T + Sync) -> Vec<T> {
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

fn failure(name: &str, error: &Error) -> PlatformInfo {
    let problem = match error.kind {
        ErrorKind::Timeout => format!("the driver hangs: it {error}"),
        _ => error.with_help(),
    };
    PlatformInfo {
        name: name.into(),
        problem: Some(problem),
        ..PlatformInfo::default()
    }
}

fn survey_host(
    host: Option<&Host>,
    options: &SurveyOptions,
    control: &Control,
) -> Vec<PlatformInfo> {
    let drivers = match drivers(host, options.with_simulator, control) {
        Ok(drivers) => drivers,
        Err(error) => return vec![failure("no connection", &error)],
    };
    let found = side_by_side(&drivers, |driver| {
        match list(
            host,
            driver.library.clone(),
            options.formats,
            Vec::new(),
            control,
        ) {
            Ok(listed) => listed.platforms,
            Err(error) if driver.is_guess && error.kind == ErrorKind::Device => Vec::new(),
            Err(error) => {
                let name = driver
                    .library
                    .as_deref()
                    .map_or("OpenCL loader", |library| {
                        library.rsplit(['/', '\\']).next().unwrap_or(library)
                    });
                vec![PlatformInfo {
                    driver: driver.library.clone(),
                    ..failure(name, &error)
                }]
            }
        }
    });
    // Two names can lead to one driver.
    let mut platforms: Vec<PlatformInfo> = Vec::new();
    for platform in found.into_iter().flatten() {
        let is_twin = |known: &PlatformInfo| {
            known.driver != platform.driver
                && (&known.name, &known.version, &known.devices)
                    == (&platform.name, &platform.version, &platform.devices)
        };
        if !platforms.iter().any(is_twin) {
            platforms.push(platform);
        }
    }
    platforms
}

impl Survey {
    pub fn take(options: &SurveyOptions, control: &Control) -> Self {
        let hosts: Vec<Option<Host>> = [None]
            .into_iter()
            .chain(options.hosts.iter().cloned().map(Some))
            .collect();
        let found = side_by_side(&hosts, |host| survey_host(host.as_ref(), options, control));
        let platforms = hosts.iter().zip(found).flat_map(|(host, found)| {
            found.into_iter().map(|info| Platform {
                host: host.clone(),
                info,
            })
        });
        Self {
            platforms: platforms.collect(),
        }
    }

    pub fn devices(&self) -> impl Iterator<Item = DeviceRef> {
        self.platforms.iter().flat_map(Platform::devices)
    }

    /// The error for a machine with nothing to run on, which says what to install.
    pub fn nothing_found(&self) -> Error {
        let problems: String = self
            .platforms
            .iter()
            .filter_map(|platform| {
                Some(format!(
                    "; {}: {}",
                    platform.name(),
                    platform.info.problem.as_ref()?
                ))
            })
            .collect();
        Error::new(ErrorKind::Device, format!("no OpenCL device was found{problems}")).help(
            "install the OpenCL loader and a driver: your GPU maker's, or PoCL for the CPU \
             (Debian and Ubuntu: ocl-icd-libopencl1 pocl-opencl-icd; Fedora and Arch: ocl-icd pocl)",
        )
    }
}

/// Opens the device that `selector` names, or the default one.
///
/// Loading every driver takes longer than a small job, so a local choice is remembered for a few minutes, as long
/// as the drivers and the environment stay the same.
pub fn connect(selector: Option<&str>, hosts: &[Host], control: &Control) -> Result<Session> {
    const FRESH: Duration = Duration::from_secs(600);
    let with_simulator =
        selector.is_some_and(|selector| selector.to_lowercase().contains("oclgrind"));
    let steers = |name: &str| {
        [
            "OCL", "OPENCL", "POCL", "RUSTICL", "LP_", "CUDA", "GPU", "ROCR", "LD_", "CL_",
        ]
        .iter()
        .any(|lead| name.starts_with(lead))
    };
    let env: Vec<_> = std::env::vars_os()
        .filter(|(name, _)| steers(&name.to_string_lossy()))
        .map(|pair| format!("{pair:?}"))
        .collect();
    let key = hosts
        .is_empty()
        .then(|| drivers(None, with_simulator, control).ok())
        .flatten()
        .map(|drivers| Key::of(&(selector, drivers, env)));
    let remembered = key.and_then(|key| cache::get::<(SystemTime, DeviceRef)>("choices", key));
    if let Some((_, device)) =
        remembered.filter(|(when, _)| when.elapsed().is_ok_and(|age| age < FRESH))
        && let Ok(session) = Session::open(&device, control)
    {
        return Ok(session);
    }
    let survey = Survey::take(
        &SurveyOptions {
            hosts: hosts.into(),
            formats: false,
            with_simulator,
        },
        control,
    );
    let device = selector.map_or_else(
        || default_device(&survey),
        |selector| select(&survey, selector),
    )?;
    // A driver that failed may work next time, and be the better choice.
    let is_whole = survey
        .platforms
        .iter()
        .all(|platform| !platform.info.version.is_empty());
    if let Some(key) = key.filter(|_| is_whole) {
        cache::put("choices", key, &(SystemTime::now(), &device));
    }
    Session::open(&device, control)
}
