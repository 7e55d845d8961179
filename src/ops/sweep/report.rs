//! A sweep's results, which grow as it runs.

use super::axis::SweepAxis;
use super::metric::SweepMetric;
use crate::engine::DeviceRef;
use crate::model::{Error, Override, Result, units};
use crate::ops::bench::BenchReport;
use crate::ops::peak::Peak;
use crate::ops::timing::PassTiming;
use std::sync::Arc;

/// For each axis, the position of a value.
pub(super) type PointPlace = Vec<usize>;

#[derive(Clone, Debug, Default)]
pub struct SweepReport {
    pub axes: Vec<SweepAxis>,
    /// `None` leaves the choice to what was measured.
    pub metric: Option<SweepMetric>,
    pub(super) devices: Vec<DeviceSweep>,
    /// On all devices, once the sweep has ended.
    planned_points: usize,
}

#[derive(Clone, Debug)]
pub(super) struct DeviceSweep {
    pub name: String,
    pub driver: String,
    pub peak: Option<Peak>,
    /// In the order of the axes' values.
    pub points: Vec<SweepPoint>,
}

#[derive(Clone, Debug)]
pub(super) struct SweepPoint {
    pub place: PointPlace,
    pub values: Vec<Override>,
    /// The device, or one like it in another task of a Slurm job.
    pub measured_on: String,
    pub outcome: Result<Arc<BenchReport>>,
}

impl DeviceSweep {
    pub fn of(device: &DeviceRef) -> Self {
        Self {
            name: device.name(),
            driver: device.info.driver_version.clone(),
            peak: Peak::cached(device),
            points: Vec::new(),
        }
    }
}

impl SweepPoint {
    pub fn passes(&self) -> &[PassTiming] {
        self.outcome
            .as_ref()
            .map_or(&[], |report| &report.timing.passes)
    }
}

/// Filling it.
impl SweepReport {
    pub(super) fn new(
        axes: Vec<SweepAxis>,
        metric: Option<SweepMetric>,
        planned_points: usize,
    ) -> Self {
        Self {
            axes,
            metric,
            devices: Vec::new(),
            planned_points,
        }
    }

    pub(super) fn add_device(&mut self, device: DeviceSweep) {
        self.devices.push(device);
    }

    fn last_device(&mut self) -> &mut DeviceSweep {
        self.devices
            .last_mut()
            .expect("a device is added before its points")
    }

    pub(super) fn add_point(&mut self, point: SweepPoint) {
        let points = &mut self.last_device().points;
        points.insert(
            points.partition_point(|known| known.place < point.place),
            point,
        );
    }

    pub(super) fn lacks_ceiling(&self) -> bool {
        let is_unknown = self
            .devices
            .last()
            .is_some_and(|device| device.peak.is_none());
        is_unknown && self.has_times() && self.shown_metric() != SweepMetric::Time
    }

    pub(super) fn set_peak(&mut self, peak: Option<Peak>) {
        self.last_device().peak = peak;
    }
}

impl SweepReport {
    pub(super) fn points(&self) -> impl Iterator<Item = (&DeviceSweep, &SweepPoint)> {
        self.devices
            .iter()
            .flat_map(|device| device.points.iter().map(move |point| (device, point)))
    }

    pub(super) fn failures(&self) -> impl Iterator<Item = (&SweepPoint, &Error)> {
        self.points()
            .filter_map(|(_, point)| Some((point, point.outcome.as_ref().err()?)))
    }

    pub fn is_empty(&self) -> bool {
        self.points().next().is_none()
    }

    pub fn has_times(&self) -> bool {
        self.points().any(|(_, point)| point.outcome.is_ok())
    }

    pub fn shown_metric(&self) -> SweepMetric {
        let usual = || SweepMetric::suited_to(self.points().flat_map(|(_, point)| point.passes()));
        self.metric.unwrap_or_else(usual)
    }

    pub(super) fn fraction_done(&self) -> f32 {
        self.points().count() as f32 / self.planned_points as f32
    }

    pub fn progress_text(&self) -> String {
        let planned = units::count(self.planned_points, "point");
        format!(
            "Ran {} of {planned}; {} failed",
            self.points().count(),
            self.failures().count()
        )
    }
}
