//! What a comparison found, and which device is to blame.

use crate::analysis::Diff;
use crate::data::Array;
use crate::engine::{DeviceRef, Prepared};
use crate::model::{Diagnostic, Error, ErrorKind, Result, units};
use crate::ops::check::CheckResults;
use crate::ops::timing::Timing;
use std::sync::Arc;

#[derive(Clone, Debug)]
pub struct ComparedOutput {
    pub name: String,
    /// From the reference's output. `None` where there is none to compare with.
    pub diff: Option<Diff>,
    /// Always there with `CompareOptions::keep_outputs`.
    pub values: Option<Arc<Array>>,
}

/// The project's run on one device.
#[derive(Clone, Debug)]
pub struct DeviceRun {
    pub device: DeviceRef,
    pub prepared: Arc<Prepared>,
    pub timing: Timing,
    pub checks: CheckResults,
    pub outputs: Vec<ComparedOutput>,
}

#[derive(Clone, Debug)]
pub struct ComparedDevice {
    pub device: DeviceRef,
    pub result: Result<DeviceRun>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum DeviceStanding {
    Reference,
    Matches,
    /// It fails no check, and yet its output is not the reference's.
    Differs,
    FailsChecks,
    DidNotRun,
}

#[derive(Clone, Debug)]
pub struct CompareReport {
    pub title: String,
    /// In the order in which they ran.
    pub devices: Vec<ComparedDevice>,
    pub(super) requires_every_device: bool,
}

/// Two drivers may give one chip the same name, so this adds the platform.
fn label_of(device: &DeviceRef) -> String {
    format!("{} ({})", device.name(), device.platform)
}

impl DeviceRun {
    pub fn label(&self) -> String {
        label_of(&self.device)
    }

    pub fn output(&self, name: &str) -> Option<&ComparedOutput> {
        self.outputs.iter().find(|output| output.name == name)
    }

    pub fn values(&self, output: &str) -> Option<&Arc<Array>> {
        self.output(output)?.values.as_ref()
    }

    fn differs(&self) -> bool {
        let mut diffs = self.outputs.iter().flat_map(|output| &output.diff);
        diffs.any(|diff| !diff.matches())
    }

    /// Whether it fails no check, and agrees with the reference.
    pub fn matches(&self) -> bool {
        !self.checks.any_failed() && !self.differs()
    }
}

impl ComparedDevice {
    pub fn label(&self) -> String {
        label_of(&self.device)
    }
}

impl DeviceStanding {
    pub fn text(self) -> &'static str {
        match self {
            Self::Reference => "reference",
            Self::Matches => "matches",
            Self::Differs => "differs",
            Self::FailsChecks => "fails a check",
            Self::DidNotRun => "failed",
        }
    }
}

impl CompareReport {
    /// The devices that ran. A run's position here is its series in the charts.
    pub fn runs(&self) -> impl Iterator<Item = &DeviceRun> {
        self.devices.iter().flat_map(|device| &device.result)
    }

    /// The first run that fails no check.
    pub fn reference(&self) -> Option<&DeviceRun> {
        self.runs().find(|run| !run.checks.any_failed())
    }

    /// By position, since one device may be listed twice.
    fn is_reference(&self, run: &DeviceRun) -> bool {
        self.reference()
            .is_some_and(|reference| std::ptr::eq(reference, run))
    }

    /// The runs that were compared with the reference.
    pub fn compared_runs(&self) -> impl Iterator<Item = &DeviceRun> {
        let has_reference = self.reference().is_some();
        self.runs()
            .filter(move |run| has_reference && !self.is_reference(run))
    }

    pub fn standing(&self, device: &ComparedDevice) -> DeviceStanding {
        match &device.result {
            Err(_) => DeviceStanding::DidNotRun,
            Ok(run) if run.checks.any_failed() => DeviceStanding::FailsChecks,
            Ok(run) if self.is_reference(run) => DeviceStanding::Reference,
            Ok(run) if run.differs() => DeviceStanding::Differs,
            Ok(_) => DeviceStanding::Matches,
        }
    }

    /// What planning had to say on any device, such as that a check cannot fail.
    pub fn warnings(&self) -> Vec<Diagnostic> {
        let mut warnings = Vec::new();
        for note in self.runs().flat_map(|run| &run.prepared.planned.notes) {
            if !warnings.contains(note) {
                warnings.push(note.clone());
            }
        }
        warnings
    }

    /// The labels of the devices with this standing, if there are any.
    fn labels_with(&self, standing: DeviceStanding) -> Option<String> {
        let devices = self.devices.iter();
        let found = devices.filter(|device| self.standing(device) == standing);
        let labels = units::join(found.map(ComparedDevice::label), ", ");
        (!labels.is_empty()).then_some(labels)
    }

    /// Why the comparison as a whole fails, with the gravest reason first.
    pub(super) fn blame(&self) -> Option<Error> {
        if self.runs().next().is_none() {
            return self.devices.first()?.result.as_ref().err().cloned();
        }
        self.check_failure()
            .or_else(|| self.disagreement())
            .or_else(|| self.missing_device())
    }

    fn check_failure(&self) -> Option<Error> {
        let wrong = self.labels_with(DeviceStanding::FailsChecks)?;
        let help = match self.reference() {
            Some(reference) => format!(
                "{} does not fail them; if the errors are small, they are rounding: raise the check's tolerance",
                reference.label()
            ),
            None => "fix the kernel or the check; --no-checks compares the devices anyway".into(),
        };
        let message = format!("the checks fail on {wrong}");
        let mut error = Error::new(ErrorKind::Check, message).help(help);
        for run in self.runs() {
            for mut failure in run.checks.failures() {
                failure.message = format!("on {}, {}", run.label(), failure.message);
                error.related.push(failure);
            }
        }
        Some(error)
    }

    fn disagreement(&self) -> Option<Error> {
        let differing = self.labels_with(DeviceStanding::Differs)?;
        let reference = self.reference()?.label();
        let message = format!("the output of {differing} differs from that of {reference}");
        Some(Error::new(ErrorKind::Check, message).help(
            "if the errors are small, they are rounding: set --rtol and --atol, or a check's tolerance",
        ))
    }

    fn missing_device(&self) -> Option<Error> {
        let missing = self.labels_with(DeviceStanding::DidNotRun)?;
        let message = format!("{missing} could not be compared");
        self.requires_every_device
            .then(|| Error::new(ErrorKind::Check, message))
    }
}
