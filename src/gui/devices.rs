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
    hosts_to_come: Vec<Host>,
}

impl Devices {
    pub fn new(selector: Option<String>) -> Self {
        Self {
            selector,
            ..Self::default()
        }
    }

    /// With `may_start_here`, this machine's devices do not wait for hosts, which may be slow or out of reach.
    pub fn scan(&mut self, ctx: &egui::Context, mut hosts: Vec<Host>, may_start_here: bool) {
        self.hosts_to_come = if may_start_here && self.current.is_none() {
            std::mem::take(&mut hosts)
        } else {
            Vec::new()
        };
        let options = SurveyOptions {
            hosts,
            ..SurveyOptions::default()
        };
        self.listing = Some(Job::spawn(Duration::MAX, waker(ctx), move |control| {
            Ok(Survey::take(&options, control))
        }));
    }

    /// When a scan ends: the device to move to, unless the one in use is still there.
    pub fn poll(
        &mut self,
        ctx: &egui::Context,
        known: Option<&KnownDevice>,
    ) -> Option<Result<DeviceRef>> {
        self.survey = self.listing.as_ref()?.poll()?.ok()?;
        self.listing = None;
        let chosen = self.choice(known);
        if self.hosts_to_come.is_empty() {
            self.selector = None;
            return chosen;
        }
        let hosts = std::mem::take(&mut self.hosts_to_come);
        self.scan(ctx, hosts, false);
        chosen.filter(Result::is_ok)
    }

    fn choice(&self, known: Option<&KnownDevice>) -> Option<Result<DeviceRef>> {
        if let Some(selector) = &self.selector {
            return Some(engine::select(&self.survey, selector));
        } else if self
            .current
            .as_ref()
            .is_some_and(|current| self.survey.devices().any(|device| current.is_same(&device)))
        {
            return None;
        }
        let scored = self
            .survey
            .devices()
            .filter_map(|device| Some((known?.likeness(&device)?, device)));
        let remembered = scored.min_by_key(|(score, _)| std::cmp::Reverse(*score));
        // A host that cannot be reached does not keep the window from this machine's devices.
        let mut reachable = self.survey.clone();
        reachable
            .platforms
            .retain(|platform| platform.host.is_none() || platform.info.problem.is_none());
        Some(remembered.map_or_else(
            || engine::default_device(&reachable),
            |(_, device)| Ok(device),
        ))
    }

    /// The other devices of the current one's kind, which can share a search.
    pub fn twins(&self) -> Vec<DeviceRef> {
        let is_twin = |other: &DeviceRef| {
            self.current
                .as_ref()
                .is_some_and(|own| own.is_like(other) && !own.is_same(other))
        };
        self.survey.devices().filter(is_twin).collect()
    }

    pub fn choose(&mut self, device: DeviceRef) {
        (self.peak, self.tests, self.problem, self.route) =
            (Peak::cached(&device), Vec::new(), None, None);
        (self.current, self.selector) = (Some(device), None);
    }
}
