//! The devices on offer, and which is in use.

use super::settings::KnownDevice;
use super::tasks::waker;
use crate::engine::preview::RouteStatus;
use crate::engine::{self, DeviceRef, Host, Survey, SurveyOptions};
use crate::model::{Error, Result, TestResult};
use crate::ops::job::Job;
use crate::ops::peak::Peak;
use eframe::egui;
use std::time::Duration;

#[derive(Default)]
pub struct Devices {
    pub survey: Survey,
    pub listing: Option<Job<Survey>>,
    pub current: Option<DeviceRef>,
    /// Why there is no current device.
    pub problem: Option<Error>,
    pub route: Option<RouteStatus>,
    pub tests: Vec<TestResult>,
    pub peak: Option<Peak>,
    /// What `--device` asked for, until it has been found.
    pub selector: Option<String>,
}

impl Devices {
    pub fn scan(&mut self, ctx: &egui::Context, hosts: Vec<Host>) {
        let options = SurveyOptions { hosts, ..SurveyOptions::default() };
        self.listing = Some(Job::spawn(Duration::MAX, waker(ctx), move |control| Ok(Survey::take(&options, control))));
    }

    /// When a scan ends: the device to move to, unless the one in use is still there.
    pub fn poll(&mut self, known: Option<&KnownDevice>) -> Option<Result<DeviceRef>> {
        self.survey = self.listing.as_ref()?.poll()?.ok()?;
        self.listing = None;
        if let Some(selector) = self.selector.take() {
            return Some(engine::select(&self.survey, &selector));
        } else if self
            .survey
            .devices()
            .any(|device| self.current.as_ref().is_some_and(|current| current.is_same(&device)))
        {
            return None;
        }
        let remembered = self
            .survey
            .devices()
            .filter_map(|device| Some((known?.likeness(&device)?, device)))
            .min_by_key(|(score, _)| std::cmp::Reverse(*score));
        // A host that cannot be reached does not keep the window from this machine's devices.
        let reachable = Survey {
            platforms: self
                .survey
                .platforms
                .iter()
                .filter(|platform| platform.host.is_none() || platform.info.problem.is_none())
                .cloned()
                .collect(),
        };
        Some(remembered.map_or_else(|| engine::default_device(&reachable), |(_, device)| Ok(device)))
    }

    /// The other devices of the current one's kind, which can share a search.
    pub fn twins(&self) -> Vec<DeviceRef> {
        let is_twin =
            |other: &DeviceRef| self.current.as_ref().is_some_and(|own| own.is_like(other) && !own.is_same(other));
        self.survey.devices().filter(is_twin).collect()
    }

    pub fn choose(&mut self, device: DeviceRef) {
        (self.peak, self.tests, self.problem, self.route) = (Peak::cached(&device), Vec::new(), None, None);
        self.current = Some(device);
    }
}
