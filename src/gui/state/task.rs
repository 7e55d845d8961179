//! The one long operation that may run at a time.

use super::capture::CaptureState;
use super::debug::{DebuggedRun, GroupValues};
use crate::engine::Setup;
use crate::engine::live::DeviceLoan;
use crate::ops::bench::BenchReport;
use crate::ops::capture::CaptureReport;
use crate::ops::compare::CompareReport;
use crate::ops::devices::DeviceTestReport;
use crate::ops::job::BackgroundTask;
use crate::ops::peak::Peak;
use crate::ops::profile::ProfileReport;
use crate::ops::sanitize::SanitizeReport;
use crate::ops::sweep::SweepReport;
use crate::ops::tune::{TuneOutcome, TuneReport};
use std::path::PathBuf;
use std::sync::mpsc::Receiver;

/// Dropping it cancels it, and lets frames play again.
pub struct RunningTask {
    pub work: BackgroundTask<TaskOutcome>,
    pub so_far: Option<Receiver<PartialResults>>,
    /// Whether it ends when debugging does.
    pub is_debugging: bool,
    pub _loan: DeviceLoan,
}

/// What a long task has found, after each of its steps.
pub enum PartialResults {
    Trials(TuneReport),
    Points(SweepReport),
}

/// Each setup is the pinned one that was measured.
pub enum TaskOutcome {
    Timed(Box<BenchReport>, Setup),
    Profiled(Box<ProfileReport>, Setup),
    Compared(Box<CompareReport>, Setup),
    Tuned(Box<TuneOutcome>),
    Swept(SweepReport),
    LaunchesListed(Box<CaptureState>),
    Captured(Box<CaptureReport>),
    Sanitized(SanitizeReport, Setup),
    PeakMeasured(Peak),
    DeviceTested(DeviceTestReport),
    Saved(PathBuf),
    Debugged(Box<DebuggedRun>, DebugPurpose),
    GroupSampled(GroupValues),
}

#[derive(Clone, Copy, PartialEq)]
pub enum DebugPurpose {
    New,
    /// The user can go back from it.
    FollowUp,
    /// The editor stays where the user is typing.
    AfterEdit,
}
