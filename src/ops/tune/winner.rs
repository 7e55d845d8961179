//! What the best trial stands for.

use crate::engine::{Draft, Session, Setup};
use crate::model::{DeviceInfo, Result, units};
use crate::plan::{self, Launch, Plan};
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
    fn of(launch: &Launch, plan: &Plan, device: &DeviceInfo) -> Option<Self> {
        let first = plan.first_run_of(launch, device)?;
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
                .filter_map(|launch| LaunchSizes::of(launch, prepared.plan(), &session.device.info))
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
