//! Timing a project at every combination of some parameters' values. A point may fail; the rest go on.

mod axis;
mod chart;
mod metric;
mod render;
mod report;
mod svg;

pub use axis::SweepAxis;
pub use chart::{ChartAxis, SweepChart};
pub use metric::SweepMetric;
pub use report::SweepReport;

use super::bench::{BenchReport, BenchRequest, bench};
use super::peak::{Peak, peak};
use super::tune::{ends_search, require_effect};
use crate::engine::{self, Control, DeviceRef, Draft, RestartingSession, Session, Setup};
use crate::model::{Error, ErrorKind, Override, Result, limits, suggest, units};
use crate::plan::Params;
use crate::project::Project;
use report::{DeviceSweep, PointPlace, SweepPoint};
use std::sync::{Arc, Mutex};

#[derive(Clone, Debug, Default)]
pub struct SweepRequest {
    /// The first is along the plot's x axis.
    pub axes: Vec<SweepAxis>,
    pub bench: BenchRequest,
    /// `None` leaves the choice to what was measured.
    pub metric: Option<SweepMetric>,
    /// Measures a device's ceilings if the plot needs them, and they are not remembered.
    pub measures_ceilings: bool,
}

pub struct SweptDevice {
    pub session: Session,
    pub setup: Setup,
}

impl SweepRequest {
    pub fn check(&self) -> Result<()> {
        for (position, axis) in self.axes.iter().enumerate() {
            if self.axes[..position]
                .iter()
                .any(|earlier| earlier.name == axis.name)
            {
                return Err(Error::input(format!("`{}` is swept twice", axis.name))
                    .help("give its values in one list"));
            }
        }
        if self.point_count() > limits::SWEEP_POINTS {
            return Err(axis::too_many_points());
        }
        Ok(())
    }

    fn point_count(&self) -> usize {
        self.axes
            .iter()
            .map(|axis| axis.values.len())
            .fold(1, usize::saturating_mul)
    }

    fn values_at(&self, place: &[usize]) -> Vec<Override> {
        let axes = self.axes.iter().zip(place);
        axes.map(|(axis, &position)| Override::new(&axis.name, &axis.values[position]))
            .collect()
    }

    /// Points that share their defines come together, so that each program is built once.
    fn places_in_running_order(&self, project: &Project) -> Vec<PointPlace> {
        let mut places = vec![PointPlace::new()];
        for axis in &self.axes {
            let longer = |place: &PointPlace| {
                Vec::from_iter((0..axis.values.len()).map(|next| [place, &[next][..]].concat()))
            };
            places = places.iter().flat_map(longer).collect();
        }
        let is_define =
            |axis: &SweepAxis| project.param(&axis.name).is_some_and(|param| param.define);
        places.sort_by_cached_key(|place| {
            let defines = place
                .iter()
                .zip(&self.axes)
                .filter(|(_, axis)| is_define(axis));
            Vec::from_iter(defines.map(|(&position, _)| position))
        });
        places
    }
}

/// Refuses what would fail at every point, or would make every point the same.
fn checked_project(device: &mut SweptDevice, request: &SweepRequest) -> Result<Arc<Project>> {
    let SweptDevice { session, setup } = device;
    let first_point = request.values_at(&vec![0; request.axes.len()]);
    let mut draft = Draft::default();
    let prepared = session.prepare(&setup.with(&first_point), &mut draft);
    let project = match (prepared, draft.project) {
        (Ok(prepared), _) => prepared.project.clone(),
        (Err(error), Some(project)) if !ends_search(&error) && !project.passes.is_empty() => {
            project
        }
        (Err(error), _) => return Err(error),
    };
    for SweepAxis { name, values } in &request.axes {
        let Some(param) = project.param(name) else {
            let help = suggest(name, project.params.iter().map(|param| &param.name.value));
            return Err(
                Error::input(format!("the project has no parameter `{name}` to sweep"))
                    .help(help.unwrap_or("add it under [params]".into())),
            );
        };
        if let Some(programs) = &draft.programs {
            require_effect(param, programs)?;
        }
        let resolve = |value| {
            Params::resolve(
                &project,
                &setup.with(&[Override::new(name, value)]).set,
                &session.device.info,
            )
        };
        if values.iter().all(|value| resolve(value).is_err()) {
            resolve(&values[0])?;
        }
    }
    Ok(project)
}

/// `on_point` sees the results so far.
pub fn sweep(
    devices: Vec<SweptDevice>,
    request: &SweepRequest,
    on_point: &(dyn Fn(&SweepReport) + Sync),
) -> Result<SweepReport> {
    request.check()?;
    let planned_points = devices.len() * request.point_count();
    let report = Mutex::new(SweepReport::new(
        request.axes.clone(),
        request.metric,
        planned_points,
    ));
    for mut device in devices {
        let control = device.session.control.clone();
        (control.progress)("Building", 0.0);
        device.session.control = Control {
            progress: Control::default().progress,
            ..control.silent()
        };
        device.setup = device.setup.pinned();
        let project = checked_project(&mut device, request)?;
        report
            .lock()
            .expect("no holder panics")
            .add_device(DeviceSweep::of(&device.session.device));
        let run = DeviceRun {
            request,
            setup: &device.setup,
            project: &project,
            report: &report,
            on_point: &|report| {
                on_point(report);
                (control.progress)(&report.progress_text(), report.fraction_done());
            },
        };
        let mut worker = run.measure_all(device.session);
        control.cancel.check()?;
        device.setup.check_data()?;
        let mut report = report.lock().expect("no holder panics");
        if request.measures_ceilings && report.lacks_ceiling() {
            (control.progress)("Measuring the device's ceilings", report.fraction_done());
            report.set_peak(measure_peak(&mut worker)?);
        }
    }
    Ok(report.into_inner().expect("no holder panics"))
}

/// A plot can do without.
fn measure_peak(worker: &mut RestartingSession) -> Result<Option<Peak>> {
    match worker.with(|session| peak(session, false)) {
        Err(error) if error.kind == ErrorKind::Cancelled => Err(error),
        measured => Ok(measured.ok().map(|report| report.peak)),
    }
}

/// The points of one device.
struct DeviceRun<'a> {
    request: &'a SweepRequest,
    setup: &'a Setup,
    project: &'a Project,
    report: &'a Mutex<SweepReport>,
    on_point: &'a (dyn Fn(&SweepReport) + Sync),
}

impl DeviceRun<'_> {
    /// The other tasks of a Slurm job each take a share. Gives the session back.
    fn measure_all(&self, session: Session) -> RestartingSession {
        let control = session.control.clone();
        let mut devices = vec![session.device.clone()];
        devices.extend(engine::on_other_tasks(&session.device, &control));
        let processors: Vec<Mutex<()>> = devices.iter().map(|_| Mutex::default()).collect();
        let processor_of = |device: &DeviceRef| {
            let first = devices
                .iter()
                .position(|other| other.shares_processor(device));
            &processors[first.expect("the device itself is in the list")]
        };
        let mut workers = vec![RestartingSession::of(session)];
        workers.extend(
            devices[1..]
                .iter()
                .map(|device| RestartingSession::new(device, &control)),
        );
        let places = self.request.places_in_running_order(self.project);
        std::thread::scope(|scope| {
            for (task, (worker, device)) in workers.iter_mut().zip(&devices).enumerate() {
                let share = places.iter().skip(task).step_by(devices.len());
                let processor = processor_of(device);
                scope.spawn(move || self.measure_share(worker, device, processor, share));
            }
        });
        workers.swap_remove(0)
    }

    fn measure_share<'p>(
        &self,
        worker: &mut RestartingSession,
        device: &DeviceRef,
        processor: &Mutex<()>,
        share: impl Iterator<Item = &'p PointPlace>,
    ) {
        let mut loss: Option<Error> = None;
        for place in share {
            let values = self.request.values_at(place);
            let outcome = match &loss {
                Some(error) => Err(error.clone()),
                None => {
                    let _alone = processor.lock();
                    worker.with(|session| self.measure(session, &values))
                }
            };
            loss = outcome
                .as_ref()
                .err()
                .filter(|error| ends_search(error))
                .cloned();
            if loss
                .as_ref()
                .is_some_and(|error| error.kind == ErrorKind::Cancelled)
            {
                return;
            }
            let mut report = self.report.lock().expect("no holder panics");
            report.add_point(SweepPoint {
                place: place.clone(),
                values,
                measured_on: device.name(),
                outcome,
            });
            (self.on_point)(&report);
        }
    }

    /// A wrong answer has no time.
    fn measure(&self, session: &mut Session, values: &[Override]) -> Result<Arc<BenchReport>> {
        let setup = self.setup.varied(values, self.project);
        let prepared = session.prepare(&setup, &mut Draft::default())?;
        let report = bench(session, &setup, &prepared, &self.request.bench)?;
        if report.checks.any_failed() {
            let reasons = report
                .checks
                .failures()
                .into_iter()
                .map(|failure| failure.message);
            return Err(Error::new(ErrorKind::Check, units::join(reasons, "; ")));
        }
        Ok(report.into())
    }
}
