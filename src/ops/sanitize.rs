//! Finding kernels' bugs: first on the real device, and then in the simulator Oclgrind.

mod device;
mod images;
pub mod log;
mod oclgrind;
mod report;
mod retry_loops;
mod sample;

pub use report::{Finding, FindingKind, SanitizeReport};

use crate::data::Array;
use crate::engine::{Control, DeviceRef, Draft, Prepared, Session, Setup, Survey, SurveyOptions};
use crate::model::{DeviceKind, ErrorKind, Result};
use device::DeviceChecks;
use oclgrind::Simulation;
use std::sync::Arc;

pub fn sanitize(mut session: Session, setup: &Setup, frames: u64) -> Result<SanitizeReport> {
    let setup = &setup.pinned();
    let device = session.device.clone();
    let control = &session.control.silent();
    session.control = control.clone();
    let prepared = session.prepare(setup, &mut Draft::default())?;
    super::run::require_passes(&prepared)?;

    let mut report = SanitizeReport::default();
    let real_outputs = check_on_device(session, &prepared, frames, &mut report)?;
    match find_simulator(&device, control) {
        Ok(simulator) => {
            let simulation = Simulation {
                simulator: &simulator,
                real_device: &device.info,
                prepared: &prepared,
                real_outputs: &real_outputs,
                setup,
                frames,
                control,
            };
            simulation.check(&mut report)?;
        }
        Err(why) => report.skipped(format!(
            "reads out of bounds, races, barriers and uninitialised values, which need Oclgrind: {why}"
        )),
    }
    control.cancel.check()?;
    setup.check_data()?;
    Ok(report)
}

/// Gives the outputs of the first run, or none if it did not end.
fn check_on_device(
    mut session: Session,
    prepared: &Arc<Prepared>,
    frames: u64,
    report: &mut SanitizeReport,
) -> Result<Vec<Array>> {
    if session.device.info.kind == DeviceKind::Simulator {
        report.skipped(
            "results that change from run to run, and unwritten elements, which need a real device"
                .into(),
        );
        return Ok(Vec::new());
    }
    let mut checks = DeviceChecks {
        session: &mut session,
        prepared,
        frames,
        report,
    };
    match checks.run_all() {
        Err(mut error) if matches!(error.kind, ErrorKind::Crash | ErrorKind::Timeout) => {
            // Its help is to run the sanitizer.
            error.main.help = None;
            report.found(FindingKind::Crash, error.main.clone());
            let name = session.device.name();
            report.skipped(format!(
                "the rest on {name}, since a run there did not finish"
            ));
            Ok(Vec::new())
        }
        result => result,
    }
}

/// Oclgrind on the device's own machine, or else on this one. The error says what to do.
fn find_simulator(device: &DeviceRef, control: &Control) -> Result<DeviceRef, String> {
    let options = SurveyOptions {
        hosts: device.host.iter().cloned().collect(),
        formats: false,
        with_simulator: true,
    };
    let survey = Survey::take(&options, control);
    let simulators = survey
        .devices()
        .filter(|found| found.info.kind == DeviceKind::Simulator);
    let nearest = simulators.min_by_key(|found| found.host != device.host);
    nearest.ok_or_else(|| why_no_simulator(&survey))
}

fn why_no_simulator(survey: &Survey) -> String {
    let is_oclgrind = |library: &str| library.contains("oclgrind");
    let platforms = survey.platforms.iter();
    let problem = platforms
        .filter(|platform| platform.info.driver.as_deref().is_some_and(is_oclgrind))
        .find_map(|platform| platform.info.problem.as_ref());
    match problem {
        Some(problem) => format!("it does not start: {problem}"),
        None if cfg!(windows) => {
            "unpack Oclgrind's release for Windows, and add its folder bin to PATH".into()
        }
        None => "install the package oclgrind (Debian, Ubuntu, conda-forge, Homebrew)".into(),
    }
}
