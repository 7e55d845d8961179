//! All that the window knows. Whatever draws reads this, and only `App` changes it.

mod capture;
mod code;
mod debug;
mod devices;
mod printed;
mod problems;
mod results;
mod run;
mod tabs;
mod task;
mod timer;
mod whole_build;
mod workspace;

pub use capture::CaptureState;
pub use code::{CodeOutcome, CodeState};
pub use debug::{DebugSession, DebuggedRun, GroupValues, OpenProbe, SharedDebugger};
pub use devices::{Devices, ScanOutcome};
pub use problems::debug_command;
pub use results::{Measured, Results, Review, Tuning, VerdictState};
pub use run::{PassPictures, RunState};
pub use task::{DebugPurpose, PartialResults, RunningTask, TaskOutcome};
pub use timer::Timer;
pub use workspace::{References, Workspace};

use super::command::TaskOptions;
use super::menu::MenuContext;
use super::settings::Settings;
use crate::engine::live::LiveStatus;
use crate::engine::presets::{self, Preset};
use crate::model::{Diagnostic, Error, ErrorKind};
use std::time::Duration;

pub struct State {
    pub settings: Settings,
    /// `--timeout`, which wins over the settings.
    timeout_flag: Option<Duration>,
    pub presets: Vec<Preset>,
    pub devices: Devices,
    pub workspace: Option<Workspace>,
    /// The engine's last word on what it is doing.
    pub engine: LiveStatus,
    pub task: Option<RunningTask>,
    pub task_options: TaskOptions,
    pub capture: Option<CaptureState>,
    pub notice: Option<Notice>,
    /// Whether the user has chosen to quit, and has dealt with unsaved edits.
    pub is_quitting: bool,
}

/// The last thing that went well or badly, apart from the project's own problems.
pub enum Notice {
    Done(String),
    Failed(Error),
}

impl Notice {
    pub fn is_about_device(&self) -> bool {
        matches!(self, Self::Failed(error) if error.kind == ErrorKind::Device)
    }

    /// A failed save, for one, still matters after the next keystroke.
    pub fn outlasts_edits(&self) -> bool {
        matches!(self, Self::Failed(_)) && !self.is_about_device()
    }
}

impl State {
    pub fn new(settings: Settings, timeout_flag: Option<Duration>, devices: Devices) -> Self {
        Self {
            settings,
            timeout_flag,
            presets: presets::list(),
            devices,
            workspace: None,
            engine: LiveStatus::default(),
            task: None,
            task_options: TaskOptions::default(),
            capture: None,
            notice: None,
            is_quitting: false,
        }
    }

    pub fn frame_timeout(&self) -> Duration {
        let from_settings = Duration::from_secs_f64(self.settings.timeout_s.clamp(0.1, 1e6));
        self.timeout_flag.unwrap_or(from_settings)
    }

    pub fn problems(&self) -> Vec<Diagnostic> {
        self.workspace
            .as_ref()
            .map(problems::list)
            .unwrap_or_default()
    }

    pub fn menu_context(&self) -> MenuContext {
        match &self.workspace {
            None => MenuContext::StartPage,
            Some(workspace) if workspace.debug.session.is_some() => MenuContext::Debugging,
            Some(_) => MenuContext::Project,
        }
    }

    pub fn has_unsaved_edits(&self) -> bool {
        self.workspace
            .as_ref()
            .is_some_and(|workspace| workspace.tabs.edited().next().is_some())
    }

    pub fn window_title(&self) -> String {
        match &self.workspace {
            None => "clpad".into(),
            Some(workspace) if self.has_unsaved_edits() => {
                format!("• {} – clpad", workspace.title())
            }
            Some(workspace) => format!("{} – clpad", workspace.title()),
        }
    }
}
