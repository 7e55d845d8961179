//! What the best trial stands for, and using it in a later run.

use super::space::SearchSpace;
use super::store::TrialStore;
use super::trial::Trial;
use crate::engine::{Draft, Session, Setup};
use crate::expr::Value;
use crate::model::{DeviceInfo, Error, Result, units};
use crate::plan::{self, Launch};
use serde::Serialize;

/// All that a host program needs to run as the best trial did.
#[derive(Clone, Debug, PartialEq)]
pub struct WinningLaunch {
    pub programs: Vec<ProgramOptions>,
    pub launches: Vec<LaunchSizes>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct ProgramOptions {
    name: String,
    /// For `clBuildProgram`.
    options: String,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct LaunchSizes {
    pass: String,
    kernel: String,
    global: Vec<usize>,
    local: Option<Vec<usize>>,
    /// Whether they change from launch to launch. They are then the first one's.
    varies: bool,
}

impl LaunchSizes {
    fn of(launch: &Launch, device: &DeviceInfo) -> Option<Self> {
        // The frame, the time and each round are 0 at the first launch.
        let first = launch.resolve(&|_| Ok(Some(Value::Int(0))), device).ok()?;
        Some(Self {
            pass: launch.name.clone(),
            kernel: launch.kernel.value.clone(),
            global: first.global,
            local: first.local,
            varies: launch.fixed_global().is_none(),
        })
    }

    fn text(&self) -> String {
        let local = self
            .local
            .as_ref()
            .map_or("the driver's choice".into(), units::extent);
        let when = if self.varies { ", at first" } else { "" };
        format!(
            "Launch of \"{}\": global {}, local {local}{when}",
            self.pass,
            units::extent(&self.global)
        )
    }
}

impl WinningLaunch {
    pub(super) fn of(session: &mut Session, setup: &Setup) -> Result<Self> {
        let prepared = session.prepare(setup, &mut Draft::default())?;
        let lines = plan::option_lines(&prepared.project, &prepared.params, &setup.build)?;
        let launches = prepared.plan().launches.iter();
        Ok(Self {
            programs: lines
                .into_iter()
                .map(|(name, options)| ProgramOptions { name, options })
                .collect(),
            launches: launches
                .filter_map(|launch| LaunchSizes::of(launch, &session.device.info))
                .collect(),
        })
    }

    pub fn text(&self) -> String {
        let options_text = |program: &ProgramOptions| {
            let options = Some(&*program.options)
                .filter(|options| !options.is_empty())
                .unwrap_or("none");
            match self.programs.len() {
                1 => format!("Build options: {options}"),
                _ => format!("Build options of {}: {options}", program.name),
            }
        };
        let options = self.programs.iter().map(options_text);
        units::join(
            options.chain(self.launches.iter().map(LaunchSizes::text)),
            "\n",
        )
    }
}

/// The setup with the best trial of its search on this device, and that trial.
pub fn with_winner(session: &mut Session, setup: &Setup) -> Result<(Setup, Trial)> {
    // A search that applied the checks also serves a run that leaves them out.
    for skip_checks in [false, true]
        .into_iter()
        .filter(|&skips| setup.skip_checks || !skips)
    {
        let mut searched = setup.clone();
        searched.skip_checks = skip_checks;
        let prepared = match session.prepare(&searched, &mut Draft::default()) {
            Err(_) if skip_checks != setup.skip_checks => continue,
            prepared => prepared?,
        };
        let report = TrialStore::open(session, &searched, &prepared, false)?.report;
        if let Some(best) = report.best() {
            let space = SearchSpace::of(session, &searched, &prepared, report.pass.as_deref())?;
            return Ok((space.setup(setup, &best.params)?, best.clone()));
        }
    }
    let message = format!(
        "this target has not been tuned on {}",
        session.device.name()
    );
    Err(Error::input(message).help("run `clpad tune` with the same flags; a change to the source or the project needs a new search"))
}
