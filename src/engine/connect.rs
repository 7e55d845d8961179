//! Opening the device that the command line names.
//!
//! Loading every driver takes longer than a small job. So a choice on this machine is remembered
//! for a few minutes, as long as the drivers and the environment stay the same.

use super::cache;
use super::control::Control;
use super::device::DeviceRef;
use super::host::Host;
use super::select::{default_device, select};
use super::session::Session;
use super::survey::{Survey, SurveyOptions, list_drivers};
use crate::model::{Key, Result};
use std::time::{Duration, SystemTime};

const REMEMBERED_FOR: Duration = Duration::from_secs(600);
/// The starts of the names of variables that change which devices there are.
const DRIVER_VARIABLES: [&str; 10] = [
    "OCL", "OPENCL", "POCL", "RUSTICL", "LP_", "CUDA", "GPU", "ROCR", "LD_", "CL_",
];

/// Oclgrind is looked for only when it is asked for.
pub fn names_simulator(selector: &str) -> bool {
    selector.to_lowercase().contains("oclgrind")
}

/// Opens the device that `selector` names, or the default one.
pub fn connect(selector: Option<&str>, hosts: &[Host], control: &Control) -> Result<Session> {
    let with_simulator = selector.is_some_and(names_simulator);
    let key = match hosts {
        [] => choice_key(selector, with_simulator, control),
        _ => None,
    };
    if let Some(device) = key.and_then(remembered_choice)
        && let Ok(session) = Session::open(&device, control)
    {
        return Ok(session);
    }
    let options = SurveyOptions {
        hosts: hosts.into(),
        formats: false,
        with_simulator,
    };
    let survey = Survey::take(&options, control);
    let device = match selector {
        Some(selector) => select(&survey, selector)?,
        None => default_device(&survey)?,
    };
    // A driver that failed may work next time, and be the better choice.
    let all_drivers_answered = survey
        .platforms
        .iter()
        .all(|platform| !platform.info.version.is_empty());
    if let Some(key) = key.filter(|_| all_drivers_answered) {
        cache::put("choices", key, &(SystemTime::now(), &device));
    }
    Session::open(&device, control)
}

fn choice_key(selector: Option<&str>, with_simulator: bool, control: &Control) -> Option<Key> {
    let drivers = list_drivers(None, with_simulator, control).ok()?;
    let affects_drivers = |name: &str| DRIVER_VARIABLES.iter().any(|start| name.starts_with(start));
    let variables: Vec<String> = std::env::vars_os()
        .filter(|(name, _)| affects_drivers(&name.to_string_lossy()))
        .map(|variable| format!("{variable:?}"))
        .collect();
    Some(Key::of(&(selector, drivers, variables)))
}

fn remembered_choice(key: Key) -> Option<DeviceRef> {
    let (chosen_at, device): (SystemTime, DeviceRef) = cache::get("choices", key)?;
    let age = chosen_at.elapsed().ok()?;
    (age < REMEMBERED_FOR).then_some(device)
}
