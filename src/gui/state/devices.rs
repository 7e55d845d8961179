//! The devices on offer, and which is in use.

use crate::engine::preview::RouteStatus;
use crate::engine::{self, DeviceRef, Host, Platform, Survey, SurveyOptions};
use crate::gui::command::TaskOptions;
use crate::gui::settings::{KnownDevice, Settings};
use crate::model::{Error, Result, TestResult};
use crate::ops::job::{BackgroundTask, TaskProgress};
use crate::ops::peak::Peak;
use std::cmp::Reverse;
use std::time::Duration;

#[derive(Default)]
pub struct Devices {
    pub survey: Survey,
    pub current: Option<DeviceRef>,
    /// Why there is no current device.
    pub problem: Option<Error>,
    pub route: Option<RouteStatus>,
    pub tests: Vec<TestResult>,
    pub peak: Option<Peak>,
    scan: Option<Scan>,
    /// What `--device` or Add host asked for, until a scan has looked for it.
    selector: Option<String>,
    /// Those of the command line, and a Slurm job. They are not remembered.
    passing_hosts: Vec<Host>,
    /// `--remote-clpad`.
    remote_program: Option<String>,
    /// It is remembered only if it connects.
    new_host: Option<Host>,
}

struct Scan {
    task: BackgroundTask<Survey>,
    /// Whether a second scan follows, with the hosts that this one leaves out.
    skips_hosts: bool,
}

pub struct ScanOutcome {
    /// The device to move to. `None` where the one in use stays.
    pub choice: Option<Result<DeviceRef>>,
    pub needs_second_scan: bool,
}

impl Devices {
    pub fn new(selector: Option<String>, hosts: Vec<Host>, remote_program: Option<String>) -> Self {
        Self {
            selector,
            passing_hosts: hosts,
            remote_program,
            ..Self::default()
        }
    }

    pub fn is_scanning(&self) -> bool {
        self.scan.is_some()
    }

    pub fn is_current(&self, device: &DeviceRef) -> bool {
        self.current
            .as_ref()
            .is_some_and(|current| current.is_same(device))
    }

    pub fn current_platform(&self) -> Option<&Platform> {
        let current = self.current.as_ref()?;
        self.survey
            .platforms
            .iter()
            .find(|platform| platform.has_device(current))
    }

    /// The other devices of the current one's kind, which can share a search.
    pub fn identical_others(&self) -> Vec<DeviceRef> {
        let is_like_current =
            |other: &DeviceRef| self.current.as_ref().is_some_and(|own| own.is_like(other));
        self.survey
            .devices()
            .filter(|other| is_like_current(other) && !self.is_current(other))
            .collect()
    }

    /// The ticked devices, with the one in use first, as the reference.
    pub fn to_compare(&self, options: &TaskOptions) -> Vec<DeviceRef> {
        let mut ticked: Vec<DeviceRef> = self
            .survey
            .devices()
            .filter(|device| options.is_compared(device))
            .collect();
        ticked.sort_by_key(|device| !self.is_current(device));
        ticked
    }

    /// Gives the host to remember, if this device is on one that was being added.
    pub fn choose(&mut self, device: DeviceRef) -> Option<Host> {
        let connected = self
            .new_host
            .take_if(|host| device.host.as_ref() == Some(host));
        self.current = Some(device);
        self.selector = None;
        self.problem = None;
        self.route = None;
        self.tests.clear();
        self.peak = None;
        match connected {
            Some(job) if job.is_in_slurm() => {
                self.passing_hosts.retain(|host| !host.is_in_slurm());
                self.passing_hosts.push(job);
                None
            }
            connected => connected,
        }
    }

    /// The next scan moves to the host's first device.
    pub fn try_host(&mut self, name: &str, program: Option<&str>) -> Result<()> {
        self.new_host = Some(Host::new(name, program.or(self.remote_program.as_deref()))?);
        self.selector = Some(format!("{name}/"));
        Ok(())
    }

    /// The next scan asks for a job, and moves to its first device.
    pub fn try_slurm(&mut self, options: &str) -> Result<()> {
        self.new_host = Some(Host::in_slurm(
            options,
            self.remote_program.as_deref(),
            |_| (),
        )?);
        self.selector = Some(format!("{}/", Host::SLURM));
        Ok(())
    }

    /// What a scan is waiting for, once it has said.
    pub fn scan_wait(&self) -> Option<String> {
        let what = self.scan.as_ref()?.task.progress().what;
        (what != TaskProgress::STARTING).then_some(what)
    }

    /// Withdraws a job that is still in the queue. The devices must be scanned again.
    pub fn stop_waiting(&mut self) {
        self.scan = None;
        self.selector = None;
        if self.new_host.take().is_none() {
            self.passing_hosts.retain(|host| !host.is_in_slurm());
        }
    }

    pub fn give_up_new_host(&mut self) {
        self.new_host = None;
    }
}

/// Scanning.
impl Devices {
    fn hosts(&self, settings: &Settings) -> Vec<Host> {
        let mut hosts: Vec<Host> = Vec::new();
        for host in self
            .new_host
            .iter()
            .chain(&self.passing_hosts)
            .chain(&settings.hosts)
        {
            if !hosts.iter().any(|known| known.name == host.name) {
                hosts.push(host.clone());
            }
        }
        hosts
    }

    /// Remembered hosts may be slow or out of reach, so this machine's devices do not wait for them.
    pub fn can_start_without_hosts(&self, settings: &Settings) -> bool {
        let remembered = settings.device.as_ref().map(|known| &known.name);
        let wanted = self.selector.as_ref().or(remembered);
        let hosts = self.hosts(settings);
        let is_wanted =
            |host: &Host| wanted.is_some_and(|name| name.starts_with(&format!("{}/", host.name)));
        let needs_a_host = !self.passing_hosts.is_empty() || hosts.iter().any(is_wanted);
        self.current.is_none() && !hosts.is_empty() && !needs_a_host
    }

    pub fn start_scan(
        &mut self,
        settings: &Settings,
        skips_hosts: bool,
        wake: impl Fn() + Clone + Send + Sync + 'static,
    ) {
        let options = SurveyOptions {
            hosts: if skips_hosts {
                Vec::new()
            } else {
                self.hosts(settings)
            },
            ..SurveyOptions::default()
        };
        let task = BackgroundTask::spawn(Duration::MAX, wake, move |control| {
            Ok(Survey::take(&options, control))
        });
        self.scan = Some(Scan { task, skips_hosts });
    }

    pub fn poll_scan(&mut self, settings: &Settings) -> Option<ScanOutcome> {
        let result = self.scan.as_ref()?.task.poll()?;
        let needs_second_scan = self.scan.take()?.skips_hosts;
        let mut choice = match result {
            Ok(survey) => {
                self.survey = survey;
                self.choice(settings.device.as_ref())
            }
            Err(error) => Some(Err(error)),
        };
        if needs_second_scan {
            // A host may yet have a device.
            choice.take_if(|choice| choice.is_err());
        } else {
            self.selector = None;
        }
        Some(ScanOutcome {
            choice,
            needs_second_scan,
        })
    }

    fn choice(&self, known: Option<&KnownDevice>) -> Option<Result<DeviceRef>> {
        if let Some(selector) = &self.selector {
            return Some(engine::select(&self.survey, selector));
        }
        if self
            .current
            .as_ref()
            .is_some_and(|current| self.survey.has_device(current))
        {
            return None;
        }
        let remembered = known.and_then(|known| self.most_like(known));
        Some(remembered.map_or_else(|| self.default_device(), Ok))
    }

    fn most_like(&self, known: &KnownDevice) -> Option<DeviceRef> {
        let candidates = self
            .survey
            .devices()
            .filter(|device| known.likeness(device).is_some());
        candidates.min_by_key(|device| Reverse(known.likeness(device)))
    }

    /// A host that cannot be reached does not keep the window from this machine's devices.
    fn default_device(&self) -> Result<DeviceRef> {
        let mut reachable = self.survey.clone();
        reachable
            .platforms
            .retain(|platform| platform.host.is_none() || platform.info.problem.is_none());
        engine::default_device(&reachable)
    }
}
