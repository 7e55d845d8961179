//! Starting long operations, and taking in what they found.

use super::{App, waker};
use crate::engine::{Control, DeviceRef, Draft, Session, Setup};
use crate::gui::arrangement::Pane;
use crate::gui::command::TaskKind;
use crate::gui::disk::DiskEvent;
use crate::gui::panels::{
    ComparePanel, DevicePanel, Panel, ProblemsPanel, ProfilePanel, SweepPanel, TimingPanel,
    TunePanel,
};
use crate::gui::state::{
    Measured, Notice, PartialResults, Results, RunningTask, TaskOutcome, Tuning,
};
use crate::model::{Error, ErrorKind, Result, units};
use crate::ops::bench::{self, BenchOptions, BenchRequest};
use crate::ops::compare::{self, CompareOptions};
use crate::ops::debug::{Debugger, LaunchFilter, Moment};
use crate::ops::devices::test_device;
use crate::ops::host_program::{HostLanguage, export_program};
use crate::ops::job::BackgroundTask;
use crate::ops::peak::Peak;
use crate::ops::profile;
use crate::ops::record::{GifRequest, record_gif};
use crate::ops::sanitize::{SanitizeReport, sanitize};
use crate::ops::sweep::{self, SweepAxis, SweepReport, SweepRequest, SweptDevice};
use crate::ops::tune::{self, TuneOptions, TuneReport};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::mpsc::channel;
use std::time::Duration;

/// The time limit is set for editing. A simulator or a poor candidate needs longer.
const LEAST_FRAME_TIMEOUT: Duration = Duration::from_secs(30);

/// Starting.
impl App {
    pub(super) fn start_task(&mut self, kind: TaskKind) -> Result<()> {
        self.screen.uncover(Pane::Bottom);
        let panels = &mut self.screen.panels;
        panels.bring_forward(match kind {
            TaskKind::Time => TimingPanel::ID,
            TaskKind::Profile => ProfilePanel::ID,
            TaskKind::Compare => ComparePanel::ID,
            TaskKind::Tune => TunePanel::ID,
            TaskKind::Sweep => SweepPanel::ID,
            TaskKind::Sanitize => ProblemsPanel::ID,
            TaskKind::MeasurePeak if panels.active() == TimingPanel::ID => TimingPanel::ID,
            TaskKind::MeasurePeak | TaskKind::TestDevice => DevicePanel::ID,
        });
        match kind {
            TaskKind::Time => self.start_timing(),
            TaskKind::Profile => self.start_profile(),
            TaskKind::Compare => self.start_comparison(),
            TaskKind::Tune => self.start_tuning(),
            TaskKind::Sweep => self.start_sweep(),
            TaskKind::Sanitize => self.start_sanitizer(),
            TaskKind::MeasurePeak => self.spawn(|device, control| {
                Peak::measure(&mut Session::open(device, control)?).map(TaskOutcome::PeakMeasured)
            }),
            TaskKind::TestDevice => self.spawn(|device, control| {
                test_device(device, control).map(TaskOutcome::DeviceTested)
            }),
        }
    }

    /// It replaces a task that is running.
    pub(super) fn spawn(
        &mut self,
        work: impl FnOnce(&DeviceRef, &Control) -> Result<TaskOutcome> + Send + 'static,
    ) -> Result<()> {
        let Some(device) = self.state.devices.current.clone() else {
            return Err(Error::input("there is no device").help("the Device panel says why"));
        };
        let loan = self.live.lend_device();
        let timeout = self.state.frame_timeout().max(LEAST_FRAME_TIMEOUT);
        let work = BackgroundTask::spawn(timeout, waker(&self.ctx), move |control| {
            work(&device, control)
        });
        self.state.task = Some(RunningTask {
            work,
            so_far: None,
            is_debugging: false,
            _loan: loan,
        });
        self.state.notice = None;
        Ok(())
    }

    /// The present text, pinned so that a result can later be checked against it.
    pub(super) fn setup_to_measure(&self) -> Result<Setup> {
        match &self.state.workspace {
            Some(workspace) if workspace.is_trusted => Ok(workspace.snapshot().pinned()),
            _ => {
                Err(Error::input("this folder is not trusted yet").help("say so above the editor"))
            }
        }
    }

    fn results(&mut self) -> Option<&mut Results> {
        Some(&mut self.state.workspace.as_mut()?.results)
    }

    fn bench_options(&self) -> BenchOptions {
        BenchOptions {
            cold: self.state.task_options.cold_cache,
            ..BenchOptions::default()
        }
    }

    fn start_timing(&mut self) -> Result<()> {
        let setup = self.setup_to_measure()?;
        let last = self.results().and_then(|results| results.timing.as_ref());
        let request = BenchRequest {
            baseline: last.and_then(|last| last.report.as_baseline()),
            options: self.bench_options(),
            skips_counting: false,
        };
        self.spawn(move |device, control| {
            let mut session = Session::open(device, control)?;
            let prepared = session.prepare(&setup, &mut Draft::default())?;
            let report = bench::bench(&mut session, &setup, &prepared, &request)?;
            Ok(TaskOutcome::Timed(report.into(), setup))
        })
    }

    /// A pass that was chosen in another project, or has since been renamed, counts as no choice.
    fn start_profile(&mut self) -> Result<()> {
        let mut setup = self.setup_to_measure()?;
        let measured = setup.clone();
        setup.skip_checks = true;
        let mut options = self.state.task_options.profile.clone();
        self.spawn(move |device, control| {
            let mut debugger = Debugger::open(device, control, &setup, Moment::after_frames(1))?;
            if !debugger.has_launch(&options.launch) {
                options.launch = LaunchFilter::default();
            }
            let report = profile::profile(&mut debugger, &options)?;
            Ok(TaskOutcome::Profiled(report.into(), measured))
        })
    }

    fn start_comparison(&mut self) -> Result<()> {
        let setup = self.setup_to_measure()?;
        let devices = self.state.devices.to_compare(&self.state.task_options);
        let options = CompareOptions {
            bench: self.bench_options(),
            frames: 1,
            keep_outputs: true,
            ..CompareOptions::default()
        };
        self.spawn(move |_, control| {
            let report = compare::compare(&devices, &setup, &options, control)?;
            Ok(TaskOutcome::Compared(report.into(), setup))
        })
    }

    fn start_tuning(&mut self) -> Result<()> {
        let setup = self.setup_to_measure()?;
        let trials = Measured::new(TuneReport::default(), setup.clone());
        let chosen = &self.state.task_options;
        let options = TuneOptions {
            budget: Some(Duration::from_secs(chosen.tune_budget_s)),
            fresh: chosen.tune_afresh,
            ..TuneOptions::default()
        };
        let mut others = self.state.devices.identical_others();
        others.retain(|_| chosen.tune_on_identical_devices);
        let (send_trials, trials_so_far) = channel();
        self.spawn(move |device, control| {
            let on_trial = |report: &TuneReport| {
                drop(send_trials.send(PartialResults::Trials(report.clone())))
            };
            let session = Session::open(device, control)?;
            let outcome = tune::search(session, &others, &setup, &options, &on_trial)?;
            Ok(TaskOutcome::Tuned(outcome.into()))
        })?;
        if let (Some(task), Some(workspace)) = (&mut self.state.task, &mut self.state.workspace) {
            task.so_far = Some(trials_so_far);
            workspace.results.tuning = Some(Tuning {
                trials,
                space: None,
            });
        }
        Ok(())
    }

    /// With no values typed, the panel has only come forward to ask for them.
    fn start_sweep(&mut self) -> Result<()> {
        let chosen = &self.state.task_options;
        let axes = chosen
            .sweep_text
            .split(';')
            .filter(|axis| !axis.trim().is_empty());
        let request = SweepRequest {
            axes: axes.map(SweepAxis::parse).collect::<Result<_>>()?,
            bench: BenchRequest {
                options: self.bench_options(),
                ..BenchRequest::default()
            },
            metric: chosen.sweep_metric,
            measures_ceilings: true,
        };
        if request.axes.is_empty() {
            return Ok(());
        }
        let compared = chosen
            .sweep_on_compared_devices
            .then(|| self.state.devices.to_compare(chosen));
        let setup = self.setup_to_measure()?;
        let points = Measured::new(SweepReport::default(), setup.clone());
        let (send_points, points_so_far) = channel();
        self.spawn(move |device, control| {
            let open = |device| {
                Ok(SweptDevice {
                    session: Session::open(device, control)?,
                    setup: setup.clone(),
                })
            };
            let devices = compared.unwrap_or(vec![device.clone()]);
            let devices = devices.iter().map(open).collect::<Result<_>>()?;
            let on_point = |report: &SweepReport| {
                drop(send_points.send(PartialResults::Points(report.clone())))
            };
            sweep::sweep(devices, &request, &on_point).map(TaskOutcome::Swept)
        })?;
        if let (Some(task), Some(workspace)) = (&mut self.state.task, &mut self.state.workspace) {
            task.so_far = Some(points_so_far);
            workspace.results.sweep = Some(points);
        }
        Ok(())
    }

    fn start_sanitizer(&mut self) -> Result<()> {
        let setup = self.setup_to_measure()?;
        self.spawn(|device, control| {
            let report = sanitize(Session::open(device, control)?, &setup, 1)?;
            Ok(TaskOutcome::Sanitized(report, setup))
        })
    }

    pub(super) fn start_export(&mut self, folder: PathBuf, language: HostLanguage) -> Result<()> {
        let setup = self.setup_to_measure()?;
        self.spawn(move |device, control| {
            let mut session = Session::open(device, control)?;
            let prepared = session.prepare(&setup, &mut Draft::default())?;
            let report = export_program(&mut session, &setup, &prepared, &folder, language)?;
            Ok(TaskOutcome::Saved(report.folder))
        })
    }

    pub(super) fn start_recording(&mut self, recording: GifRequest) -> Result<()> {
        let setup = self.setup_to_measure()?;
        self.spawn(move |device, control| {
            record_gif(&mut Session::open(device, control)?, &setup, &recording)?;
            Ok(TaskOutcome::Saved(recording.path))
        })
    }
}

/// Finishing.
impl App {
    pub(super) fn poll_task(&mut self) {
        let Some(task) = &self.state.task else {
            return;
        };
        let result = task.work.poll();
        if let Some(so_far) = task
            .so_far
            .as_ref()
            .and_then(|so_far| so_far.try_iter().last())
        {
            self.take_partial_results(so_far);
        }
        let Some(result) = result else {
            return;
        };
        self.state.task = None;
        match result {
            Ok(outcome) => self.take_outcome(outcome),
            Err(error) if error.kind == ErrorKind::Cancelled => {}
            Err(error) => self.report(error),
        }
        // The text may have been edited while the task ran.
        self.review_results();
    }

    fn take_partial_results(&mut self, so_far: PartialResults) {
        let Some(Results { tuning, sweep, .. }) = self.results() else {
            return;
        };
        match (so_far, tuning, sweep) {
            (PartialResults::Trials(report), Some(tuning), _) => {
                tuning.trials.report = report.into()
            }
            (PartialResults::Points(report), _, Some(sweep)) => sweep.report = report.into(),
            _ => {}
        }
    }

    fn take_outcome(&mut self, outcome: TaskOutcome) {
        match outcome {
            TaskOutcome::Timed(report, setup) => {
                if let Some(results) = self.results() {
                    results.timing = Some(Measured::new(*report, setup));
                }
            }
            TaskOutcome::Profiled(report, setup) => {
                if let Some(results) = self.results() {
                    results.profile = Some(Measured::new(*report, setup));
                    results.heat.get_or_insert_default();
                }
            }
            TaskOutcome::Compared(report, setup) => {
                if let Some(results) = self.results() {
                    results.comparison = Some(Measured::new(*report, setup));
                }
            }
            TaskOutcome::Tuned(outcome) => {
                if let Some(tuning) = self.results().and_then(|results| results.tuning.as_mut()) {
                    tuning.trials.report = outcome.report.into();
                    tuning.space = Some(outcome.space);
                }
            }
            TaskOutcome::Swept(report) => self.take_partial_results(PartialResults::Points(report)),
            TaskOutcome::Sanitized(report, setup) => self.check_sanitizer_report(report, setup),
            TaskOutcome::PeakMeasured(peak) => self.take_peak(peak),
            TaskOutcome::DeviceTested(report) => self.state.devices.tests = report.results,
            TaskOutcome::LaunchesListed(listed) => self.show_launches(*listed),
            TaskOutcome::Captured(report) => self.open_capture(*report),
            TaskOutcome::Saved(path) => self.report_saved(&path),
            TaskOutcome::Debugged(run, purpose) => self.take_recording(*run, purpose),
            TaskOutcome::GroupSampled(values) => self.take_group_values(values),
        }
    }

    fn take_peak(&mut self, peak: Peak) {
        if let Some(timing) = self.results().and_then(|results| results.timing.as_mut())
            && peak.applies_to(&timing.report.timing)
        {
            Arc::make_mut(&mut timing.report).peak = Some(peak.clone());
        }
        self.state.devices.peak = Some(peak);
    }

    /// Findings in a text that has since changed would mark the wrong lines.
    fn check_sanitizer_report(&self, report: SanitizeReport, measured: Setup) {
        let Some(now) = self.state.workspace.as_ref().map(|open| open.snapshot()) else {
            return;
        };
        self.disk.run_for_project(move || {
            if !measured.still_holds(&now) {
                return Err(Error::input("the project changed while the sanitizer ran")
                    .help("run it again"));
            }
            Ok(DiskEvent::SanitizerReportHolds(report))
        });
    }

    pub(super) fn show_sanitizer_report(&mut self, report: SanitizeReport) {
        let found = units::count(report.findings.len(), "problem");
        self.state.notice = Some(Notice::Done(format!("The sanitizer found {found}")));
        if let Some(results) = self.results() {
            results.sanitized = Some(report);
        }
    }
}
