//! The same project on several devices: their speed, and whether they are right and agree.

mod outcome;
mod render;

pub use outcome::{CompareReport, ComparedDevice, ComparedOutput, DeviceRun};

use super::check;
use super::sampling::{self, BenchOptions};
use crate::analysis::{Diff, Tolerance};
use crate::engine::{Control, DeviceRef, Prepared, Session, Setup};
use crate::model::{ErrorKind, Result};
use crate::project::Check;
use crate::protocol::LoadOptions;
use std::sync::Arc;

#[derive(Clone, Debug, Default)]
pub struct CompareOptions {
    /// Runs each device with what its own search found.
    pub applies_winners: bool,
    pub bench: BenchOptions,
    /// How many frames to run before the outputs are checked and compared; at least one runs.
    pub frames: u64,
    /// Between devices, these replace the tolerance of an output's check, or the default one.
    pub rtol: Option<f64>,
    pub atol: Option<f64>,
    /// Keeps every device's outputs, to be looked at.
    pub keep_outputs: bool,
    /// Fails the comparison if a device cannot run the project.
    pub requires_every_device: bool,
}

impl CompareOptions {
    fn tolerance(&self, prepared: &Prepared, output: &str) -> Tolerance {
        let mut checks = prepared.project.checks.iter();
        let check = checks.find(|check| *check.output == output);
        let check_rtol = check.map_or(Check::RTOL, |check| check.rtol);
        let check_atol = check.map_or(Check::ATOL, |check| check.atol);
        Tolerance {
            rtol: self.rtol.unwrap_or(check_rtol),
            atol: self.atol.unwrap_or(check_atol),
            equal_nan: true,
        }
    }
}

/// Runs the devices one at a time. The first that runs and fails no check is the reference.
pub fn compare(
    devices: &[DeviceRef],
    setup: &Setup,
    options: &CompareOptions,
    control: &Control,
) -> Result<CompareReport> {
    let setup = &setup.pinned();
    let file_name = setup.target.file().file_name().unwrap_or_default();
    let mut report = CompareReport {
        title: file_name.to_string_lossy().into(),
        devices: Vec::new(),
        requires_every_device: options.requires_every_device,
    };
    for (position, device) in devices.iter().enumerate() {
        let control = control_for(device, position, devices.len(), control);
        let result = match run_on(device, setup, report.reference(), options, &control) {
            Err(error) if error.kind == ErrorKind::Cancelled => return Err(error),
            result => result,
        };
        setup.check_data()?;
        report.devices.push(ComparedDevice {
            device: device.clone(),
            result,
        });
    }
    compare_earlier_runs(&mut report, options);
    Ok(report)
}

/// Reports one device's progress as a part of the whole comparison's.
fn control_for(device: &DeviceRef, position: usize, count: usize, whole: &Control) -> Control {
    let report_whole = whole.progress.clone();
    let name = device.name();
    let progress = move |what: &str, fraction: f32| {
        let done = position as f32 + fraction.min(1.0);
        report_whole(&format!("{what} on {name}"), done / count as f32);
    };
    Control {
        progress: Arc::new(progress),
        ..whole.silent()
    }
}

fn run_on(
    device: &DeviceRef,
    setup: &Setup,
    reference: Option<&DeviceRun>,
    options: &CompareOptions,
    control: &Control,
) -> Result<DeviceRun> {
    let load = LoadOptions::default();
    let mut session = Session::open(device, control)?;
    let setup = &match options.applies_winners {
        true => super::tune::with_winner(&mut session, setup)?.0,
        false => setup.clone(),
    };
    let prepared = session.start(setup, load)?;
    sampling::require_timed_passes(&prepared)?;
    let upload_ns = session.progress.upload_ns;
    let checks = check::run_and_apply(&mut session, setup, &prepared, options.frames.max(1), load)?;
    let outputs = compare_outputs(&mut session, &prepared, reference, options)?;
    session.load(&prepared, load)?;
    Ok(DeviceRun {
        device: device.clone(),
        timing: sampling::measure_with_transfers(
            &mut session,
            &prepared,
            &options.bench,
            upload_ns,
        )?,
        prepared,
        checks,
        outputs,
    })
}

/// Compares each output with the reference's. While there is no reference, it keeps their values.
fn compare_outputs(
    session: &mut Session,
    prepared: &Prepared,
    reference: Option<&DeviceRun>,
    options: &CompareOptions,
) -> Result<Vec<ComparedOutput>> {
    let mut outputs = Vec::new();
    for resource in prepared.plan().outputs() {
        let name = prepared.plan().resources[resource].name.value.clone();
        let mut diff = None;
        if let Some(want) = reference.and_then(|reference| reference.values(&name)) {
            let tolerance = options.tolerance(prepared, &name);
            let compared = check::diff_with(session, resource, want, tolerance);
            diff = Some(compared.map_err(|error| error.context(format_args!("`{name}`")))?);
        }
        let mut values = None;
        if reference.is_none() || options.keep_outputs {
            values = Some(Arc::new(session.read_all(resource)?));
        }
        outputs.push(ComparedOutput { name, diff, values });
    }
    Ok(outputs)
}

/// Compares the reference, and the runs that failed their checks before it was found.
fn compare_earlier_runs(report: &mut CompareReport, options: &CompareOptions) {
    let Some(reference) = report.reference().cloned() else {
        return;
    };
    let results = report.devices.iter_mut().map(|device| &mut device.result);
    for run in results.flatten() {
        for output in run
            .outputs
            .iter_mut()
            .filter(|output| output.diff.is_none())
        {
            let (Some(got), Some(want)) = (&output.values, reference.values(&output.name)) else {
                continue;
            };
            if Diff::can_compare(&got.layout, &want.layout) {
                let tolerance = options.tolerance(&run.prepared, &output.name);
                output.diff = Some(Diff::of(&got.layout, &got.bytes, &want.bytes, tolerance));
            }
        }
    }
}
